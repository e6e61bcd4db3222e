"""Compute the points of a ROC curve, from which its metrics and cut-offs are read."""

import math
from typing import NamedTuple

import numpy as np

from .._table.target import Target
from .._utils.typing import Array
from ._intervals import effective_size, weight_unit

_MAX_POINTS = 512  # of a curve that is drawn: about one for each pixel of its width


class ROCPoints(NamedTuple):
    """A ROC curve. Point ``i`` calls the ``i`` highest distinct scores positive.

    The arrays have the shape (n_points,), except `scores`. `tp` and `fp` are each
    divided by a unit of their own, so that extreme weights cannot overflow.
    """

    fpr: Array
    tpr: Array
    tnr: Array  # 1 - fpr without its rounding error
    tp: Array
    fp: Array
    fp_unit: float  # the population weight of a unit of `fp`, in units of `tp`
    scores: Array  # (n_points - 1,), distinct and descending
    prevalence: float
    effective_positives: float  # Kish's number of independent rows or groups
    effective_negatives: float


def roc_points(target: Target, score: Array) -> ROCPoints:
    """Return the curve from (0, 0) to (1, 1). Both classes must carry weight."""
    positive, weight = target.positive, target.weight
    effective = [effective_size(target, rows) for rows in (positive, ~positive)]
    if weight is None:
        weight = np.ones(len(score))
    elif not weight.all():
        counted = weight > 0
        positive, score, weight = positive[counted], score[counted], weight[counted]

    order = np.argsort(score)[::-1]
    positive, score, weight = positive[order], score[order], weight[order]
    last_of_tie = np.append(score[:-1] != score[1:], True)

    tp, tp_unit = _running_total(weight * positive, last_of_tie)
    fp, fp_unit = _running_total(weight * ~positive, last_of_tie)
    unit_ratio = fp_unit / tp_unit
    if target.class_weight is not None:
        unit_ratio *= float(target.class_weight[0] / target.class_weight[1])
    negatives_per_positive = unit_ratio * float(fp[-1] / tp[-1])
    return ROCPoints(
        fpr=fp / fp[-1],
        tpr=tp / tp[-1],
        tnr=(fp[-1] - fp) / fp[-1],
        tp=tp,
        fp=fp,
        fp_unit=unit_ratio,
        scores=score[last_of_tie],
        prevalence=1 / (1 + negatives_per_positive),
        effective_positives=effective[0],
        effective_negatives=effective[1],
    )


def flagged_shares(roc: ROCPoints) -> Array:
    """Return the share of all rows that each point calls positive."""
    return roc.prevalence * roc.tpr + (1 - roc.prevalence) * roc.fpr


def precisions(roc: ROCPoints) -> Array:
    """Return the PPV of each point but the first, which calls no row positive."""
    flagged = np.maximum(flagged_shares(roc)[1:], np.finfo(float).tiny)
    return roc.prevalence * roc.tpr[1:] / flagged


def kept_points(roc: ROCPoints) -> Array:
    """Return enough points to draw a curve, in which long straight runs stay exact."""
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


def _running_total(weight: Array, kept: Array) -> tuple[Array, float]:
    """Return a cumulative sum that starts at 0 and cannot overflow, and its unit."""
    unit = weight_unit(weight)
    return np.append(0.0, np.cumsum(weight / unit)[kept]), unit


def curve_and_point(roc: ROCPoints, cut: float) -> dict[str, Array]:
    """Return a curve thinned for plots, and its point at a cut-off that may be NaN."""
    at_cut = np.count_nonzero(roc.scores >= cut)
    kept = np.union1d(kept_points(roc), at_cut)
    point = [math.nan] * 2 if math.isnan(cut) else [roc.fpr[at_cut], roc.tpr[at_cut]]
    return {"fpr": roc.fpr[kept], "tpr": roc.tpr[kept], "cut_point": np.array(point)}
