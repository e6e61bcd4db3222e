"""Compute the exact AUC, the binned AUC and each row's share of the AUC's errors."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._table.target import Target, require_pos_label
from .._table.vectors import rows_by_code
from .._utils.parameters import check_number
from .._utils.typing import Array, Mask
from ._counting._pairs import count_pairs, count_plain_pairs
from ._roc import roc_points
from ._validation import check_ranking, has_both_classes

_EPSILON = float(np.finfo(np.float64).eps)


class BinnedAUC(NamedTuple):
    """An approximate AUC with bounds that are sure to hold the exact one."""

    auc: float
    lower: float
    upper: float


def auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
) -> float:
    """Compute the exact area under the ROC curve.

    Tied scores count one half, and an inverted ranking is never flipped.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Two labels of any type.
    y_score : array-like of shape (n_samples,)
        Real scores that grow with the evidence for `pos_label`. Infinities are allowed.
    pos_label : label, default=None
        The positive class. None means the greater label, unless the labels say
        otherwise, as "Yes" and "no" do. `max_fpr` needs it, unless the labels say
        which class is positive.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative row weights. Their scale does not matter.
    max_fpr : float in (0, 1], default=None
        If given, the area up to this false positive rate, standardised so that chance
        gives 0.5 and a perfect ranking gives 1, as in
        :func:`sklearn.metrics.roc_auc_score`.

    Returns
    -------
    float
        The AUC, or NaN with a warning if only one class is present.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import auc_score
    >>> auc_score([0, 1, 0, 1], [1, 1, 2, 3])
    0.625
    """
    if max_fpr is not None:
        check_number("max_fpr", max_fpr, 0, 1, brackets="(]")
    if max_fpr is None or max_fpr == 1:
        auc, _ = _auc_and_bound(
            y_true, y_score, pos_label=pos_label, weight=sample_weight, tol=0.0
        )
        return auc
    target, score = check_ranking(y_true, y_score, pos_label, sample_weight)
    if not has_both_classes(target):
        return math.nan
    require_pos_label(target, pos_label, "a partial AUC")
    return partial_auc(target, score, float(max_fpr))


def binned_auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    tol: float = 1e-3,
) -> BinnedAUC:
    """Compute the AUC to within `tol`, without sorting.

    Scores are counted in bins, and bins are refined until the pairs that still share
    one cannot move the AUC by more than `tol`. Small inputs are counted exactly, which
    is faster.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As in :func:`auc_score`.
    tol : float, default=1e-3
        The largest error allowed.

    Returns
    -------
    BinnedAUC
        `auc`, `lower` and `upper`. The exact AUC lies within the bounds, and within
        `tol` of `auc`. They bound the computation's error, not sampling error: for
        that, see :func:`auc_interval`.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import binned_auc
    >>> binned_auc([0, 1, 0, 1], [1, 2, 3, 4])
    BinnedAUC(auc=0.75, lower=0.75, upper=0.75)
    """
    check_number("tol", tol, 0)
    auc, bound = _auc_and_bound(
        y_true, y_score, pos_label=pos_label, weight=sample_weight, tol=tol
    )
    if math.isnan(auc):
        return BinnedAUC(auc, auc, auc)
    if bound > 0 or sample_weight is not None:
        # A count can meet its bound exactly, so leave room for rounding.
        bound = min(bound + 4 * _EPSILON * np.size(y_score), float(tol))
    return BinnedAUC(auc, max(auc - bound, 0.0), min(auc + bound, 1.0))


def auc_errors(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    tol: float = 0.0,
) -> Array:
    """Compute each row's AUC error: the share of the other class that outranks it.

    A positive row is outranked by higher negatives, a negative row by lower positives.
    The mean error, over either class or over all rows, is one minus the AUC.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As in :func:`auc_score`.
    tol : float, default=0.0
        0 gives exact errors. Otherwise `tol` bounds how far off the errors are on
        average, not how far off each one is.

    Returns
    -------
    ndarray of shape (n_samples,)
        Errors in [0, 1], or NaN with a warning if only one class is present.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import auc_errors
    >>> auc_errors([0, 1, 0, 1], [1, 2, 3, 4])
    array([0. , 0.5, 0.5, 0. ])
    """
    check_number("tol", tol, 0)
    target, score = check_ranking(y_true, y_score, pos_label, sample_weight)
    if not has_both_classes(target):
        return np.full(len(score), np.nan)
    errors = np.empty((1, len(score)))
    _count(target, score, tol, errors)
    return errors[0]


def auc_and_errors(
    target: Target, score: Array, folds: Array | None = None
) -> tuple[float, Array]:
    """Return the AUC and the row errors. The AUC is NaN if no rows can be compared.

    `score`, `folds` and the errors have the shape (n_samples,). With `folds`, only rows
    of one fold are ranked against each other. Each fold's AUC is weighted by its number
    of pairs over its number of rows, as in van Elteren's test. The errors are scaled
    by the same weights, so that DeLong's variance applies to them unchanged.
    """
    errors = np.zeros(len(score))
    if not target.has_both_classes:
        return math.nan, errors
    if folds is None:
        auc, _ = _count(target, score, tol=0.0, errors=errors[None])
        return auc, errors

    weight = target.weight_or_ones / target.weight_or_ones.max()
    factor = np.zeros(len(score))
    aucs = []
    sizes = []
    for rows in rows_by_code(folds):
        auc, errors[rows] = auc_and_errors(target.take(rows), score[rows])
        if not math.isnan(auc):
            positive = target.positive[rows]
            n_negative, n_positive = np.bincount(positive, weight[rows])
            n_rows = n_negative + n_positive
            factor[rows] = np.where(positive, n_negative, n_positive) / n_rows
            aucs.append(auc)
            sizes.append(n_negative * n_positive / n_rows)
    if not aucs:
        return math.nan, errors
    auc = aucs[0] if np.ptp(aucs) == 0 else float(np.average(aucs, weights=sizes))
    totals = np.bincount(target.positive, weight)
    factor *= totals[target.positive.astype(np.intp)] / sum(sizes)
    return auc, 1 - auc + factor * (errors - (1 - auc))


def partial_auc(target: Target, score: Array, max_fpr: float) -> float:
    """Return the area up to `max_fpr`, with McClish's standardisation."""
    points = roc_points(target, score)
    stop = int(np.searchsorted(points.fpr, max_fpr))
    last = slice(stop - 1, stop + 1)
    at_end = np.interp(max_fpr, points.fpr[last], points.tpr[last])
    tpr = np.append(points.tpr[:stop], at_end)
    widths = np.diff(np.append(points.fpr[:stop], max_fpr) / max_fpr)
    mean_tpr = float(widths @ (tpr[1:] + tpr[:-1])) / 2
    chance = max_fpr / 2
    return min(0.5 * (1 + (mean_tpr - chance) / (1 - chance)), 1.0)


def batch_auc(
    score: Array, positive: Mask, weight: Array, tol: float, errors: Array | None = None
) -> Array:
    """Return the AUC of each row of `score`, unchecked, for use in training.

    `score` and `weight` have the shape (n_rankings, n_samples). `positive` has that
    shape or (n_samples,). A ranking with a NaN score or with only one class gets NaN.
    `errors`, if given, has the shape of `score` and receives the row errors.
    """
    result = np.empty((len(score), 2))
    labels = np.atleast_2d(np.ascontiguousarray(positive, bool)).view(np.uint8)
    weight = np.ascontiguousarray(weight, dtype=np.float64)
    count_pairs(
        np.ascontiguousarray(score),
        labels,
        weight,
        tol=tol,
        result=result,
        errors=errors,
    )
    return result[:, 0]


def _auc_and_bound(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any,
    weight: ArrayLike | None,
    tol: float,
) -> tuple[float, float]:
    """Return the AUC of unchecked input, and a bound on its error."""
    # Plain arrays of 0/1 labels go straight to the kernel, which checks them itself.
    if (
        type(y_true) is np.ndarray
        and type(y_score) is np.ndarray
        and pos_label is None
        and weight is None
        and (result := count_plain_pairs(y_true, y_score, tol))
    ):
        return result
    target, score = check_ranking(y_true, y_score, pos_label, weight)
    if not has_both_classes(target):
        return math.nan, math.nan
    return _count(target, score, tol)


def _count(
    target: Target, score: Array, tol: float, errors: Array | None = None
) -> tuple[float, float]:
    """Run the kernel on one ranking, and return the AUC and a bound on its error."""
    weights = None
    if target.weight is not None:
        weights = _rescaled_weights(target.weight, target.positive)[None]
    labels = target.positive.view(np.uint8)[None]
    result = np.empty((1, 2))
    is_valid = count_pairs(
        as_floats(score)[None], labels, weights, tol=tol, result=result, errors=errors
    )
    if not is_valid:
        raise ValueError("y_score contains NaN.")
    return float(result[0, 0]), float(result[0, 1])


def as_floats(score: Array) -> Array:
    """Return float32 or float64 scores with exactly the same order and ties.

    The result may hold ranks in place of the values, so use only its order.
    """
    if score.dtype in (np.float32, np.float64):
        return np.require(score, requirements=["C", "A"])
    if score.itemsize <= (8 if score.dtype.kind == "f" else 4):
        return score.astype(np.float64)
    if score.dtype.kind != "f" and max(int(score.max()), -int(score.min())) <= 2**53:
        return score.astype(np.float64)
    # Wide integers and long doubles do not fit a float64, but their ranks do.
    ranks = np.unique(score, return_inverse=True)[1]
    return np.where(score == score, ranks, np.nan)


def _rescaled_weights(weight: Array, positive: Mask) -> Array:
    """Rescale each class's weights if their products could leave the float range."""
    if weight.max() < 1e100 and not ((weight < 1e-100) & (weight > 0)).any():
        return weight
    heaviest_positive = weight.max(where=positive, initial=0) or 1
    heaviest_negative = weight.max(where=~positive, initial=0) or 1
    return weight / np.where(positive, heaviest_positive, heaviest_negative)
