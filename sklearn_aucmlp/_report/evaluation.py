"""What a report is computed from: the rows, and what each model predicts for them."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from .._table.target import Target
from .._utils.typing import Array, Mask
from ..metrics._delong import Area, measure_auc
from ..metrics._intervals import Level, confidence_level

ALL_ROWS = "all"


class Predictions(NamedTuple):
    """What one model or biomarker says of each row, toward the positive class."""

    score: Array  # as it was given, with NaN in gaps
    ranking: Array  # the order that ROC curves use; NaN too in a fold of one class
    is_probability: bool = False
    flagged: Mask | None = None
    threshold: float = math.nan  # on the scale of `score`, where it is known
    fold_thresholds: tuple[float, ...] = ()
    cross_validated: bool = False  # fitted anew on each fold


class Grouping(NamedTuple):
    """One way to divide the rows into subgroups."""

    names: list[str]
    codes: Array  # each row's place in `names`


@dataclass
class Evaluation:
    """Checked input of a report. The first model is the one that it is about."""

    target: Target
    models: dict[str, Predictions]
    groupings: list[Grouping]
    confidence: float
    source: str  # where the scores come from, in a few words
    rows: Array  # each entry's position in the input
    folds: Array | None = None
    grouped: bool = False  # by the user: a repeated cv makes groups of its own
    weighted: bool = False  # likewise
    notes: list[str] = field(default_factory=list)  # what not to trust
    remarks: list[str] = field(default_factory=list)  # how the input was understood
    n_train: float = math.inf  # the mean number of training rows of a fold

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
        usable = self.target.weight_or_ones > 0
        for predictions in models:
            usable &= ~np.isnan(predictions.score)
        return usable

    def ranked(self, *models: Predictions) -> Mask:
        """Mark the usable entries that all these models can rank."""
        ranked = self.usable()
        for predictions in models:
            ranked &= ~np.isnan(predictions.ranking)
        return ranked

    def take(self, entries: Mask) -> Target:
        """Return some entries' target. Within one group, rows count as independent."""
        if entries.all() and self.target.groups is None:
            return self.target
        target = self.target.take(entries)
        if self.is_one_group(entries):
            return target._replace(groups=self.rows[entries])
        return target

    def is_one_group(self, entries: Mask) -> bool:
        return self.grouped and self.target.n_units(entries) == 1

    def area(self, predictions: Predictions, entries: Mask) -> Area:
        """Return the AUC of some entries. Only those of one fold are compared."""
        folds = None if self.folds is None else self.folds[entries]
        return measure_auc(self.take(entries), predictions.ranking[entries], folds)

    def level(self, *models: Predictions) -> Level:
        """Return the level of the intervals of these models' figures.

        Folds share their training rows, so a fitted model's figures vary more than
        those of a fixed one (Nadeau and Bengio, 2003).
        """
        if not any(predictions.cross_validated for predictions in models):
            return confidence_level(self.confidence)
        overlap = self.n_rows(slice(None)) / self.n_train
        return confidence_level(self.confidence, math.sqrt(1 + overlap))

    def by_fold(self, entries: Mask) -> list[Mask]:
        """Divide some entries by their fold. Without folds, they stay together."""
        if self.folds is None:
            return [entries]
        return [entries & (self.folds == k) for k in np.unique(self.folds[entries])]

    def subgroups(self) -> dict[str, Mask]:
        """Return the entries of each subgroup, with all rows first."""
        masks = {ALL_ROWS: np.ones(len(self.rows), dtype=bool)}
        for names, codes in self.groupings:
            masks |= {name: codes == code for code, name in enumerate(names)}
        return masks

    def n_rows(self, entries: Mask | slice) -> int:
        """Count the input's rows, which a repeated cv enters several times."""
        return int(np.count_nonzero(np.bincount(self.rows[entries])))
