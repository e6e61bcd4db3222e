"""Compute the points of a ROC curve, from which its metrics and cut-offs are read."""

import math
from typing import NamedTuple

import numpy as np

from .._table.target import Target
from .._utils.typing import Array
from ._intervals import effective_size, weight_unit

_MAX_POINTS = 512  # A drawn curve has about one point for each pixel of its width.
_MAX_RATIO = 1e290  # Classes whose weights differ by more would overflow a sum.


class ROCPoints(NamedTuple):
    """A ROC curve. Point ``i`` calls the ``i`` highest distinct scores positive.

    The arrays have the shape (n_points,), except `scores`. `tp` and `fp` are sums of
    weights, which are scaled so that they cannot overflow.
    """

    fpr: Array
    tpr: Array
    tnr: Array  # 1 - fpr without its rounding error
    tp: Array
    fp: Array
    scores: Array  # (n_points - 1,), distinct and descending
    prevalence: float
    effective_positives: float  # Kish's number of independent rows or groups
    effective_negatives: float


def roc_points(target: Target, score: Array) -> ROCPoints:
    """Return the curve from (0, 0) to (1, 1). Both classes must carry weight."""
    counted = np.flatnonzero(target.weight_or_ones)
    order = counted[np.argsort(score[counted])[::-1]]
    positive = target.positive[order]
    weight = target.weight_or_ones[order]
    score = score[order]

    # Each class is summed in a unit of its own, so that no weight can overflow.
    positive_unit = weight_unit(weight[positive])
    negative_unit = weight_unit(weight[~positive])
    weight = weight / np.where(positive, positive_unit, negative_unit)
    last_of_tie = np.append(score[:-1] != score[1:], True)
    tp = np.append(0.0, np.cumsum(weight * positive)[last_of_tie])
    negatives = np.append(0.0, np.cumsum(weight * ~positive)[last_of_tie])
    ratio = negative_unit / positive_unit * math.exp(-target.prevalence_shift)
    fp = negatives * np.clip(ratio, 1 / _MAX_RATIO, _MAX_RATIO)  # in the unit of `tp`
    return ROCPoints(
        fpr=negatives / negatives[-1],
        tpr=tp / tp[-1],
        tnr=(negatives[-1] - negatives) / negatives[-1],
        tp=tp,
        fp=fp,
        scores=score[last_of_tie],
        prevalence=float(tp[-1] / (tp[-1] + fp[-1])),
        effective_positives=effective_size(target, target.positive),
        effective_negatives=effective_size(target, ~target.positive),
    )


def flagged_shares(roc: ROCPoints) -> Array:
    """Return the share of all rows that each point calls positive."""
    return roc.prevalence * roc.tpr + (1 - roc.prevalence) * roc.fpr


def precisions(roc: ROCPoints) -> Array:
    """Return the PPV of each point but the first, which calls no row positive."""
    flagged = np.maximum(flagged_shares(roc)[1:], np.finfo(float).tiny)
    return roc.prevalence * roc.tpr[1:] / flagged


def kept_points(roc: ROCPoints) -> Array:
    """Return the indices of enough points to draw a curve, keeping long runs exact."""
    if len(roc.tpr) <= _MAX_POINTS:
        return np.arange(len(roc.tpr))
    ends = np.searchsorted((roc.tpr + roc.fpr) / 2, np.linspace(0, 1, _MAX_POINTS // 2))
    return np.unique([*ends, *np.maximum(ends - 1, 0), len(roc.tpr) - 1])


def youden(roc: ROCPoints) -> float:
    """Return the greatest TPR - FPR."""
    return float(np.max(roc.tpr - roc.fpr))


def least_error(roc: ROCPoints) -> float:
    """Return the least misclassification rate over all cut-offs."""
    error = roc.prevalence * (1 - roc.tpr) + (1 - roc.prevalence) * roc.fpr
    return float(error.min())


def curve_and_point(roc: ROCPoints, cut: float) -> dict[str, Array]:
    """Return a curve thinned for plots, and its point at a cut-off that may be NaN."""
    at_cut = np.count_nonzero(roc.scores >= cut)
    kept = np.union1d(kept_points(roc), at_cut)
    point = [math.nan] * 2 if math.isnan(cut) else [roc.fpr[at_cut], roc.tpr[at_cut]]
    return {"fpr": roc.fpr[kept], "tpr": roc.tpr[kept], "cut_point": np.array(point)}
