"""Hold what a report is computed from: the rows, and each model's predictions.

The arrays have one entry for each time that a row was tested. That is one for each
row, except in a cross-validation that skips some rows or tests them several times.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from .._table.target import Target
from .._utils.columns import Columns
from .._utils.typing import Array, Mask
from ..metrics._delong import MeasuredAUC, measure_auc
from ..metrics._intervals import Level, confidence_level

ALL_ROWS = "all"
# No subgroup, site or level with fewer rows is named or given figures, since those
# could identify people. Ten is a common limit in health statistics.
MIN_SHOWN_ROWS = 10


class Predictions(NamedTuple):
    """One model's or measurement's scores of each entry, for the positive class."""

    score: Array  # (n_entries,) as it was given, with NaN where it is missing
    ranking: Array  # (n_entries,) for ROC curves; NaN too in a fold of one class
    is_probability: bool = False
    flagged: Mask | None = None  # (n_entries,), if there is a cut-off
    threshold: float = math.nan  # on the scale of `score`, where it is known
    fold_thresholds: tuple[float, ...] = ()  # if they differ between the folds
    # Whether the folds' fits stand in for one fit on all rows, which widens intervals.
    cross_validated: bool = False
    near_chance: bool = False  # whether such fits' AUC cannot be told from 0.5
    tuned_cut_off: bool = False  # whether a rule chose it by these rows' labels


class Grouping(NamedTuple):
    """One way to divide the entries into subgroups."""

    names: list[str | None]  # None for a subgroup that is too small to be named
    codes: Array  # (n_entries,) positions in `names`
    title: str = "subgroup"


@dataclass
class Evaluation:
    """The checked input of a report. The first model is the report's subject.

    The methods select entries by masks of shape (n_entries,).
    """

    target: Target
    models: dict[str, Predictions]
    groupings: list[Grouping]
    confidence: float
    source: str  # where the scores come from, in a few words
    rows: Array  # (n_entries,) positions in the input
    observations: Array  # (n_entries,) like `rows`, but copies of a row share a number
    grouped: bool = False  # whether `target.groups` are the user's own
    folds: Array | None = None  # (n_entries,)
    n_train: float = math.inf  # the mean number of training rows of a fold
    sites: list[str] = field(default_factory=list)  # each fold's site, or empty
    setup: dict[str, str] = field(default_factory=dict)  # the model, rule and seeds
    columns: Columns = field(default_factory=dict)  # the description of X
    notes: list[str] = field(default_factory=list)  # what looks like a mistake
    remarks: list[str] = field(default_factory=list)  # how the input was understood

    def to_state(self) -> dict[str, Any]:
        """Return arrays and built-in values, which name no class of this package."""
        return vars(self) | {
            "target": self.target._asdict(),
            "models": {name: each._asdict() for name, each in self.models.items()},
            "groupings": list(map(tuple, self.groupings)),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            "target": Target(**state["target"]),
            "models": {k: Predictions(**each) for k, each in state["models"].items()},
            "groupings": [Grouping(*each) for each in state["groupings"]],
        }
        return cls(**state | parts)

    def usable(self, *models: Predictions) -> Mask:
        """Mark the entries that carry weight and have a score in all these models."""
        return self._known(predictions.score for predictions in models)

    def with_all_risks(self) -> Mask:
        """Mark the entries that net benefits are compared on: those with every risk."""
        return self.usable(*(m for m in self.models.values() if m.is_probability))

    def ranked(self, *models: Predictions) -> Mask:
        """Mark the usable entries that all these models can rank."""
        return self._known(predictions.ranking for predictions in models)

    def _known(self, scores: Iterable[Array]) -> Mask:
        gaps = [self.target.weight_or_ones == 0, *map(np.isnan, scores)]
        return ~np.any(gaps, axis=0)

    def take(self, entries: Mask) -> Target:
        """Return some entries' target. Within one group, rows count as independent."""
        target = self.target.take(entries)
        if self.is_one_group(entries):
            units = None if target.repeat_counts else self.observations[entries]
            return target._replace(groups=units)
        return target

    def is_one_group(self, entries: Mask) -> bool:
        return self.grouped and self.target.n_units(entries) == 1

    def auc(self, predictions: Predictions, entries: Mask) -> MeasuredAUC:
        """Return the AUC of some entries. Only those of one fold are compared."""
        folds = None if self.folds is None else self.folds[entries]
        auc = measure_auc(self.take(entries), predictions.ranking[entries], folds)
        if not self.sites or self.is_one_group(entries):
            return auc
        # A site that is ranked only against itself shifts the errors of both classes,
        # so DeLong's variance between the sites would count its deviation twice.
        errors = (auc.errors + 1 - auc.value) / 2
        return auc._replace(errors=errors, variance=auc.variance / 4)

    def level(self, *models: Predictions) -> Level:
        """Return the level of the intervals of these models' figures.

        Folds share their training rows, so a fitted model's figures vary more than
        those of a fixed one (Nadeau and Bengio, 2003).
        """
        level = confidence_level(self.confidence)
        if not any(predictions.cross_validated for predictions in models):
            return level
        widening = math.sqrt(1 + self.n_rows(slice(None)) / self.n_train)
        if self.sites and not any(predictions.near_chance for predictions in models):
            # Over a few sites, Student's quantile already reaches that far, and the
            # variance between sites includes that between their fits.
            widening = max(widening * level.z / level.quantile(len(self.sites) - 1), 1)
        return level._replace(widening=widening)

    def by_fold(self, entries: Mask) -> list[Mask]:
        """Divide some entries by their fold. Without folds, they stay together."""
        if self.folds is None:
            return [entries]
        return [entries & (self.folds == k) for k in np.unique(self.folds[entries])]

    def subgroups(self, entries: Mask) -> Iterator[tuple[str, Mask]]:
        """Yield some entries as a whole, then each subgroup that may be shown."""
        yield ALL_ROWS, entries
        for grouping in self.groupings:
            yield from self.divide(entries, grouping)

    def divide(self, entries: Mask, grouping: Grouping) -> Iterator[tuple[str, Mask]]:
        """Yield the parts of some entries that are large enough to be shown."""
        for code, name in enumerate(grouping.names):
            part = entries & (grouping.codes == code)
            if name is not None and self.can_show(part):
                yield name, part

    def can_show(self, entries: Mask, subgroup: str = "") -> bool:
        """Tell whether some entries of a subgroup are enough to be given figures."""
        if subgroup == ALL_ROWS:
            return bool(entries.any())
        if self.target.repeat_counts:
            n_rows = self.target.row_counts[entries].sum()
        else:
            n_rows = np.count_nonzero(np.bincount(self.observations[entries]))
        return bool(n_rows >= MIN_SHOWN_ROWS)

    def forget_small_subgroups(self) -> None:
        """Blank the labels that may not be shown, so that they are not saved either."""
        for grouping in self.groupings:
            shown = dict(self.divide(self.usable(), grouping))
            grouping.names[:] = [n if n in shown else None for n in grouping.names]

    def n_rows(self, entries: Mask | slice) -> int:
        """Count the input's rows, which a repeated cv enters several times."""
        return int(np.count_nonzero(np.bincount(self.rows[entries])))
