"""The fitted model: members, and the weights with which their log-odds are averaged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from .._encoding.encoder import Encoder, encode
from .._encoding.inputs import Inputs
from .._table.table import Table
from .._table.target import Target
from .._utils.typing import Array
from .calibration import fit_calibration
from .member import Member

PREDICTION_CELLS = 2**18  # encoded at a time
EVENNESS = 20.0  # in rows: how strongly the weights are drawn toward each other


@dataclass(frozen=True, eq=False)
class Blend:
    """Its log-odds are ``slope * (weights @ members' log-odds) + intercept``."""

    members: list[Member]
    weights: Array
    calibration: Array  # the slope and the intercept

    @classmethod
    def of_one(cls, member: Member) -> Self:
        return cls([member], np.ones(1), np.array([1.0, 0.0]))

    def log_odds(self, table: Table) -> Array:
        """Return the log-odds of the positive class, a chunk of rows at a time."""
        parts = [
            sum(
                factor * member.log_odds(inputs)
                for member, factor, inputs in self.terms(chunk)
            )
            for chunk in table.chunks(PREDICTION_CELLS)
        ]
        return np.concatenate(parts) + self.calibration[1]

    def terms(self, table: Table) -> Iterator[tuple[Member, float, Inputs]]:
        """Yield each member that counts, the factor on its log-odds, and its inputs."""
        encoded: dict[Encoder | None, Inputs] = {}
        factors = (self.calibration[0] * self.weights).tolist()
        for member, factor in zip(self.members, factors, strict=True):
            if factor:
                if member.encoder not in encoded:
                    encoded[member.encoder] = encode(member.encoder, table, np.float64)
                yield member, factor, encoded[member.encoder]

    def to_state(self) -> dict[str, Any]:
        """Return dicts, lists, arrays and losses, which name no private class."""
        distinct = list(dict.fromkeys(member.encoder for member in self.members))
        return {
            "features": [
                None if each is None else each.to_state() for each in distinct
            ],
            "features_of_member": [distinct.index(m.encoder) for m in self.members],
            "members": [member.to_state() for member in self.members],
            "weights": self.weights,
            "calibration": self.calibration,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        distinct = [each and Encoder(**each) for each in state["features"]]
        members = [
            Member(distinct[index], **fields)
            for index, fields in zip(
                state["features_of_member"], state["members"], strict=True
            )
        ]
        return cls(members, state["weights"], state["calibration"])


def fit_blend(
    members: list[Member], log_odds: Array, target: Target, *, held_out: bool
) -> tuple[Blend, Array]:
    """Blend members by their `log_odds` (members, rows), and return the blend's too."""
    if len(members) == 1:
        return Blend.of_one(members[0]), log_odds[0]
    # On training rows, the member that had learnt most by heart would win.
    weights = np.full(len(members), 1 / len(members))
    if held_out:
        weights = blend_weights(log_odds, target)
    score = weights @ log_odds
    slope, intercept = calibration = fit_calibration(score, target)
    return Blend(members, weights, calibration), slope * score + intercept


def blend_weights(log_odds: Array, target: Target) -> Array:
    """Return the weights, at least 0 and with a sum of 1, of the least Brier score.

    The fewer rows there are to tell the members apart, the more even the weights.
    """
    scored = ~np.isnan(log_odds).any(axis=0)
    weight = target.weight_or_ones[scored]
    residuals = expit(log_odds[:, scored]) - target.positive[scored]
    products = (residuals * weight) @ residuals.T
    products /= max(products.diagonal().min(), 1e-300)
    if target.groups is not None:
        weight = np.bincount(target.groups[scored], weight)
    n_effective = weight.sum() ** 2 / (weight @ weight)
    products += EVENNESS / n_effective * np.eye(len(products))
    # The least w'Pw with a sum of 1 is a multiple of the least w'Pw - 2 sum(w).
    root = np.linalg.cholesky(products)
    weights, _ = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))
    return weights / weights.sum()
