"""What a report is computed from: the rows, and what each model notes of them."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from .._table.target import Target
from .._utils.typing import Array, Mask

ALL_ROWS = "all"


class Predictions(NamedTuple):
    """What one model or biomarker notes of each row, toward the positive class."""

    score: Array  # as it was given, with NaN in gaps
    ranking: Array  # the order that ROC curves use, with the same gaps
    is_probability: bool = False
    flagged: Mask | None = None
    threshold: float = math.nan  # on the scale of `score`, where it is known
    fold_thresholds: tuple[float, ...] = ()
    cross_validated: bool = False  # by cross-validation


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
    notes: list[str] = field(default_factory=list)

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
            usable &= ~np.isnan(predictions.ranking)
        return usable

    def subgroups(self) -> dict[str, Mask]:
        """Return the entries of each subgroup, with all rows first."""
        masks = {ALL_ROWS: np.ones(len(self.rows), dtype=bool)}
        for names, codes in self.groupings:
            masks |= {name: codes == code for code, name in enumerate(names)}
        return masks

    def n_rows(self, entries: Mask) -> int:
        """Count the input's rows, which a repeated cv enters several times."""
        return int(np.count_nonzero(np.bincount(self.rows[entries])))
