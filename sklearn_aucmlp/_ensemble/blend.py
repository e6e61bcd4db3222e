"""The fitted model: members, and the weights with which their log-odds are averaged."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._encoding.encoder import Encoder, encode
from .._encoding.inputs import Inputs
from .._table.table import Table
from .._utils.columns import fields_of
from .._utils.typing import Array
from .calibration import IDENTITY, NO_CURVATURE, apply_curvature
from .member import Member

PREDICTION_CELLS = 2**18  # Encoding this many cells at a time bounds the memory.


@dataclass(frozen=True, eq=False)
class Blend:
    """A fitted model: the members' weighted mean log-odds, and its calibration.

    The mean passes through `calibration`, `curvature` and `recalibration`, in that
    order.

    Attributes
    ----------
    members : list of Member
    weights : ndarray of shape (n_members,)
        Each member's share of the mean. They sum to 1.
    calibration : ndarray of shape (2,)
        The slope and the intercept of a line.
    curvature : ndarray of shape (3,)
        Its size, knot and width; see `calibration.py`.
    recalibration : ndarray of shape (2,)
        The slope and the intercept for another site.
    """

    members: list[Member]
    weights: Array
    calibration: Array
    curvature: Array = field(default_factory=NO_CURVATURE.copy)
    recalibration: Array = field(default_factory=IDENTITY.copy)

    @classmethod
    def of_one(cls, member: Member) -> Self:
        return cls([member], np.ones(1), IDENTITY.copy())

    def log_odds(self, table: Table) -> Array:
        """Return the log-odds of the positive class, of shape (n_rows,)."""
        slopes, intercept = self.linear_map
        parts = [
            slopes @ [member.total_score(rows) for member, _, rows in self.terms(chunk)]
            for chunk in table.chunks(PREDICTION_CELLS)
        ]
        return self.adjusted(np.concatenate(parts) + intercept)

    def adjusted(self, odds: Array) -> Array:
        """Apply the curvature and the recalibration."""
        slope, intercept = self.recalibration
        return slope * apply_curvature(odds, self.curvature) + intercept

    def secants(self, odds: float, changes: Array) -> Array:
        """Return the slope of `adjusted` between `odds` and ``odds + changes``.

        `changes` and the result have the shape (n_rows,). Explanations multiply by
        these slopes, so that the contributions still add up after the curvature.
        """
        size, knot, width = self.curvature
        before, after = odds - knot, odds - knot + changes
        turn = (before + after) / (np.hypot(before, width) + np.hypot(after, width))
        return self.recalibration[0] * (1 + size * turn)

    def terms(self, table: Table) -> Iterator[tuple[Member, float, Inputs]]:
        """Yield each entry of `factors`, with the table encoded for that member."""
        encoded: dict[Encoder | None, Inputs] = {}
        for member, factor in self.factors:
            if member.encoder not in encoded:
                encoded[member.encoder] = encode(member.encoder, table, np.float64)
            yield member, factor, encoded[member.encoder]

    @cached_property
    def factors(self) -> list[tuple[Member, float]]:
        """Each member of non-zero weight, and the factor on its log-odds."""
        factors = (self.calibration[0] * self.weights).tolist()
        return [pair for pair in zip(self.members, factors, strict=True) if pair[1]]

    @cached_property
    def linear_map(self) -> tuple[Array, float]:
        """The members' calibrations, weights and the blend's line, as one linear map.

        It has a slope on the `total_score` of each member in `factors`, and an
        intercept.
        """
        slopes = [f * m.calibration[0] / len(m.coefs[0]) for m, f in self.factors]
        intercept = sum(f * m.calibration[1] for m, f in self.factors)
        return np.array(slopes), float(self.calibration[1] + intercept)

    def to_state(self) -> dict[str, Any]:
        """Return dicts, lists, arrays and losses, which name no private class."""
        encoders = list(dict.fromkeys(member.encoder for member in self.members))
        return fields_of(self) | {
            "members": [fields_of(member, but="encoder") for member in self.members],
            "features": [encoder and fields_of(encoder) for encoder in encoders],
            "features_of_member": [encoders.index(m.encoder) for m in self.members],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        state = dict(state)
        encoders = [each and Encoder(**each) for each in state.pop("features")]
        saved = zip(state.pop("features_of_member"), state.pop("members"), strict=True)
        return cls([Member(encoders[i], **fields) for i, fields in saved], **state)
