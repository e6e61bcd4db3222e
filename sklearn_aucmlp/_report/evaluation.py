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
    tuned_cut_off: bool = False  # whether a rule chose it by these rows' labels
    has_one_scale: bool = True  # whether the scores of different folds are comparable
    # (n_fits, n_sampled): each fold's scores of one sample of rows. See stability.py.
    by_fit: Array | None = None
    widening: float = 1.0  # the factor on its standard errors, for the noise of a fit
    # (n_fits,): where a final fit may cut, if it were like each fold's. They stand in
    # for one, so they may differ from the cut-offs that flagged the entries.
    final_cut_offs: Array | None = None
    # The share of their variance that counts even if the fits rank alike.
    cut_off_jumps: float = 0.0


class Grouping(NamedTuple):
    """One way to divide the entries into subgroups or sites."""

    names: list[str | None]  # None for a subgroup that is too small to be named
    codes: Array  # (n_entries,) positions in `names`
    title: str = "subgroup"
    widened: bool = True  # whether a site's own interval allows for the noise of a fit


@dataclass
class Evaluation:
    """The checked input of a report.

    The methods select entries by masks of shape (n_entries,).
    """

    target: Target
    first_name: str  # of the report's subject; the other models are its baselines
    models: dict[str, Predictions]
    groupings: list[Grouping]
    confidence: float
    source: str  # where the scores come from, in a few words
    rows: Array  # (n_entries,) positions in the input
    observations: Array  # (n_entries,) like `rows`, but copies of a row share a number
    grouped: bool = False  # whether `target.groups` are the user's own
    folds: Array | None = None  # (n_entries,)
    training_ratio: float = 0.0  # a fit's training rows for each row that it leaves out
    # Whether the folds' fits stand in for one fit on all rows, which widens intervals.
    is_for_final_fit: bool = False
    fold_sites: list[str] = field(default_factory=list)  # empty unless they are by site
    site_groupings: list[Grouping] = field(default_factory=list)  # what may be pooled
    setup: list[str] = field(default_factory=list)  # the models and folds, in sentences
    columns: Columns = field(default_factory=dict)  # the description of X
    stability: Columns = field(default_factory=dict)
    chosen: Columns = field(default_factory=dict)  # how many fits read each column
    card: Columns = field(default_factory=dict)  # the first model's scorecard
    card_risks: Columns = field(default_factory=dict)  # the risk of its points
    notes: list[str] = field(default_factory=list)  # what looks like a mistake
    remarks: list[str] = field(default_factory=list)  # how the input was understood

    def to_state(self) -> dict[str, Any]:
        """Return arrays and built-in values, which name no class of this package."""
        return vars(self) | {
            "target": self.target._asdict(),
            "models": {name: each._asdict() for name, each in self.models.items()},
            "groupings": [each._asdict() for each in self.groupings],
            "site_groupings": [each._asdict() for each in self.site_groupings],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            "target": Target(**state["target"]),
            "models": {k: Predictions(**each) for k, each in state["models"].items()},
            "groupings": [Grouping(**each) for each in state["groupings"]],
            "site_groupings": [Grouping(**each) for each in state["site_groupings"]],
        }
        return cls(**state | parts)

    @property
    def first(self) -> Predictions:
        """The predictions of the report's subject."""
        return self.models[self.first_name]

    @property
    def baselines(self) -> dict[str, Predictions]:
        """The predictions of the other models, by name."""
        return {
            name: predictions
            for name, predictions in self.models.items()
            if name != self.first_name
        }

    @property
    def n_folds(self) -> int:
        return 0 if self.folds is None else int(self.folds.max()) + 1

    def usable(self, *models: Predictions) -> Mask:
        """Mark the entries that carry weight and have a score in all these models."""
        return self._known(predictions.score for predictions in models)

    def with_all_risks(self) -> Mask:
        """Mark the entries that net benefits are compared on: those with every risk."""
        models = self.models.values()
        return self._known(each.score for each in models if each.is_probability)

    def ranked(self, *models: Predictions) -> Mask:
        """Mark the usable entries that all these models can rank."""
        return self._known(predictions.ranking for predictions in models)

    def _known(self, scores: Iterable[Array]) -> Mask:
        is_known = self.target.weight_or_ones != 0
        for score in scores:
            is_known &= ~np.isnan(score)
        return is_known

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
        if not self.fold_sites or self.is_one_group(entries):
            return auc
        # A site that is ranked only against itself shifts the errors of both classes,
        # so DeLong's variance between the sites would count its deviation twice.
        errors = (auc.errors + 1 - auc.value) / 2
        return auc._replace(errors=errors, variance=auc.variance / 4)

    def level(self, *models: Predictions) -> Level:
        """Return the level of the intervals of these models' figures."""
        widening = max((each.widening for each in models), default=1.0)
        return confidence_level(self.confidence)._replace(widening=widening)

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
        return self.n_observed(entries) >= MIN_SHOWN_ROWS

    def n_observed(self, entries: Mask) -> float:
        """Count some entries' observations: copies once, and repeat counts in full."""
        if self.target.repeat_counts:
            return float(self.target.row_counts[entries].sum())
        return float(np.count_nonzero(np.bincount(self.observations[entries])))

    def forget_small_subgroups(self) -> None:
        """Blank the labels that may not be shown, so that they are not saved either."""
        for grouping in self.groupings + self.site_groupings:
            shown = dict(self.divide(self.usable(), grouping))
            grouping.names[:] = [n if n in shown else None for n in grouping.names]

    def n_rows(self, entries: Mask) -> int:
        """Count the input's rows, which a repeated cv enters several times."""
        return int(np.count_nonzero(np.bincount(self.rows[entries])))
