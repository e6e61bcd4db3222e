"""DeLong's variance of the AUC: an interval for one score, a paired test for two."""

import math
import warnings
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr
from sklearn.exceptions import UndefinedMetricWarning

from .._table.target import Target
from .._utils.parameters import check_option
from .._utils.typing import Array
from ._auc import row_errors
from ._intervals import logit_interval, normal_quantile
from ._validation import check_ranking, has_both_classes

_ONE = 1 + 1e-9  # weights scaled to sum to 1 may pass it by rounding


class AUCInterval(NamedTuple):
    """An AUC with its confidence interval.

    Attributes
    ----------
    auc : float
        The exact AUC.
    lower : float
        The lower limit, at least 0.
    upper : float
        The upper limit, at most 1.
    variance : float
        DeLong's estimate of the variance of ``auc``.
    """

    auc: float
    lower: float
    upper: float
    variance: float


class AUCComparison(NamedTuple):
    """The paired comparison of two AUCs.

    Attributes
    ----------
    difference : float
        The first score's AUC minus the second's.
    lower : float
        The lower confidence limit of the difference.
    upper : float
        The upper confidence limit of the difference.
    statistic : float
        The difference in standard errors.
    pvalue : float
        The two-sided p-value for equal AUCs.
    """

    difference: float
    lower: float
    upper: float
    statistic: float
    pvalue: float


def auc_interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    confidence: float = 0.95,
    method: Literal["logit", "wald"] = "logit",
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> AUCInterval:
    """Compute the AUC with DeLong's confidence interval.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes. Without `groups`, the rows must be independent.
    y_score : array-like of shape (n_samples,)
        Scores, higher for the positive class.
    confidence : float, default=0.95
        The interval's level, in (0, 1).
    method : {"logit", "wald"}, default="logit"
        "logit" is symmetric on the log-odds scale, which suits small samples and high
        AUCs. "wald" is symmetric about the AUC and clipped to [0, 1], as in pROC.
    pos_label : label, default=None
        The positive class. None means the greater label.
    sample_weight : array-like of shape (n_samples,), default=None
        Repeat counts: a weight of 2 stands for two independent rows.
    groups : array-like of shape (n_samples,), default=None
        Labels, such as patients, of rows that belong together. The variance then
        takes the groups as independent, not the rows (Obuchowski, 1997), and the
        scale of the weights does not matter.

    Returns
    -------
    AUCInterval
        ``auc, lower, upper, variance``.

    Warns
    -----
    UndefinedMetricWarning
        With one class, all fields are NaN. With one row or group in a class, the
        variance is NaN and the interval is [0, 1]. With an AUC of 0 or 1, or constant
        scores, the variance is 0 and the interval is a point.

    See Also
    --------
    compare_auc : Compare two scores on the same rows.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import auc_interval
    >>> result = auc_interval([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6])
    >>> print(f"{result.auc:.2f} ({result.lower:.2f} to {result.upper:.2f})")
    0.89 (0.26 to 0.99)
    """
    z = normal_quantile(confidence)
    check_option("method", method, ("logit", "wald"))
    target, score = check_ranking(y_true, y_score, pos_label, sample_weight, groups)
    if not has_both_classes(target):
        return AUCInterval(*[math.nan] * 4)

    error, variance = delong(row_errors(target, score), target)
    auc = min(max(1 - error, 0.0), 1.0)
    if math.isnan(variance):
        _warn(_too_few(target))
        return AUCInterval(auc, 0.0, 1.0, variance)
    if variance == 0 or auc in (0, 1):
        alike = "The scores are constant" if groups is None else "The groups are alike"
        cause = f"The AUC is {auc:g}" if auc in (0, 1) else alike
        _warn(
            f"{cause}, so DeLong's variance is 0 and the interval is a single point, "
            "which understates the uncertainty."
        )
        return AUCInterval(auc, auc, auc, variance)

    margin = z * math.sqrt(variance)
    if method == "wald":
        return AUCInterval(
            auc, max(auc - margin, 0.0), min(auc + margin, 1.0), variance
        )
    return AUCInterval(*logit_interval(auc, margin), variance)


def compare_auc(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    *,
    confidence: float = 0.95,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> AUCComparison:
    """Test whether two scores of the same rows differ in AUC (paired DeLong test).

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes. Without `groups`, the rows must be independent.
    score_a, score_b : array-like of shape (n_samples,)
        Scores, higher for the positive class. Their scales may differ.
    confidence : float, default=0.95
        The level of the interval of the difference, in (0, 1).
    pos_label : label, default=None
        The positive class. None means the greater label.
    sample_weight : array-like of shape (n_samples,), default=None
        Repeat counts: a weight of 2 stands for two independent rows.
    groups : array-like of shape (n_samples,), default=None
        Labels, such as patients, of rows that belong together. The variance then
        takes the groups as independent, not the rows (Obuchowski, 1997), and the
        scale of the weights does not matter.

    Returns
    -------
    AUCComparison
        ``difference, lower, upper, statistic, pvalue``. Scores that rank the rows
        alike have the difference 0 and the p-value 1.

    Warns
    -----
    UndefinedMetricWarning
        With one class, all fields are NaN. With one row or group in a class, the
        interval is [-1, 1] and the test is NaN. With a difference but no variance, p
        is 0.

    See Also
    --------
    auc_interval : The interval of one AUC.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import compare_auc
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> result = compare_auc(y, [1, 2, 4, 3, 5, 6], [1, 5, 4, 3, 2, 6])
    >>> print(f"{result.difference:.2f}, p = {result.pvalue:.2f}")
    0.33, p = 0.22
    """
    z = normal_quantile(confidence)
    target, a = check_ranking(
        y_true, score_a, pos_label, sample_weight, groups, score_name="score_a"
    )
    _, b = check_ranking(y_true, score_b, pos_label, score_name="score_b")
    if not has_both_classes(target):
        return AUCComparison(*[math.nan] * 5)

    difference, variance = delong(row_errors(target, b) - row_errors(target, a), target)
    if math.isnan(variance):
        _warn(_too_few(target))
        return AUCComparison(difference, -1.0, 1.0, math.nan, math.nan)
    spread = math.sqrt(variance)
    if spread > 0:
        statistic = difference / spread
    elif difference == 0:
        statistic = 0.0
    else:
        _warn("DeLong's variance of the difference is 0, so p = 0 overstates the case.")
        statistic = math.copysign(math.inf, difference)
    return AUCComparison(
        difference=difference,
        lower=max(difference - z * spread, -1.0),
        upper=min(difference + z * spread, 1.0),
        statistic=statistic,
        pvalue=float(2 * ndtr(-abs(statistic))),
    )


def delong(errors: Array, target: Target) -> tuple[float, float]:
    """Return the mean of row errors, the same in both classes, and its variance.

    The variance is NaN if a class has no more than one row or group.
    """
    groups, variance, group_sums = target.groups, 0.0, []
    for rows, share, count in _classes(target).values():
        values = errors[rows]
        mean = float(np.average(values, weights=share))
        deviation = values - mean if np.ptp(values) > 0 else np.zeros(len(values))
        if count <= _ONE:
            variance = math.nan
        elif groups is None:
            variance += float(share @ deviation**2) / (count - 1)
        else:
            sums = np.bincount(groups[rows], share * deviation, groups.max() + 1)
            variance += float(sums @ sums) * count / (count - 1)
            group_sums.append(sums)
    if groups is not None and not math.isnan(variance):
        # A group with rows of both classes ties their errors together.
        count = float(np.count_nonzero(np.bincount(groups, target.weight)))
        covariance = float(group_sums[0] @ group_sums[1]) * count / (count - 1)
        variance = max(variance + 2 * covariance, 0.0)
    return mean, variance


def _classes(target: Target) -> dict[str, tuple[Array, Array, float]]:
    """Return each class's rows, their shares of it, and its independent units."""
    weight = target.weight_or_ones
    classes = {}
    for name, rows in ("negative", ~target.positive), ("positive", target.positive):
        rows = rows & (weight > 0)
        unit = float(weight[rows].max())
        relative = weight[rows] / unit
        total = float(relative.sum())
        count = total * unit if target.groups is None else target.n_units(rows)
        classes[name] = rows, relative / total, count
    return classes


def _too_few(target: Target) -> str:
    counts = {name: count for name, (*_, count) in _classes(target).items()}
    name = min(counts, key=counts.__getitem__)
    if target.groups is not None:
        return f"DeLong's variance needs more than one group with {name} rows."
    return (
        f"DeLong's variance needs more than one {name} row; got {counts[name]:g} "
        "(sample_weight counts as repeats)."
    )


def _warn(message: str) -> None:
    warnings.warn(message, UndefinedMetricWarning, stacklevel=3)
