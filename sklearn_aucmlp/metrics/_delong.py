"""DeLong's variance of the AUC: an interval for one score, a paired test for two."""

import math
import warnings
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr, stdtr
from sklearn.exceptions import UndefinedMetricWarning

from .._table.target import Target
from .._utils.parameters import check_option
from .._utils.typing import Array
from ._auc import auc_and_errors
from ._intervals import (
    ALL,
    Estimate,
    Level,
    confidence_level,
    effective_size,
    logit_interval,
)
from ._validation import check_ranking, has_both_classes

_ONE = 1 + 1e-9  # weights scaled to sum to 1 may pass it by rounding
_NO_VARIANCE = 1e-28  # what rounding leaves of none
_SUREST_Z = 8.0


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
        AUCs; at an AUC of 0 or 1 it gives an exact bound. "wald" is symmetric about
        the AUC and clipped to [0, 1], as in pROC.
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
        variance is NaN and the interval is [0, 1]. With constant scores, or with "wald"
        at an AUC of 0 or 1, the variance is 0 and the interval is a point.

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
    level = confidence_level(confidence)
    check_option("method", method, ("logit", "wald"))
    target, score = check_ranking(y_true, y_score, pos_label, sample_weight, groups)
    if not has_both_classes(target):
        return AUCInterval(*[math.nan] * 4)

    area = measure_auc(target, score)
    auc, variance = area.value, area.variance
    limits = area.interval(level)[1:]
    if math.isnan(variance):
        _warn(_too_few(target))
    elif method == "wald":
        margin = level.quantile(area.freedom) * math.sqrt(variance)
        limits = max(auc - margin, 0.0), min(auc + margin, 1.0)
    if limits[0] == limits[1]:
        alike = "The scores are constant" if groups is None else "The groups are alike"
        cause = f"The AUC is {auc:g}" if auc in (0, 1) else alike
        _warn(
            f"{cause}, so DeLong's variance is 0 and the interval is a single point, "
            "which understates the uncertainty."
        )
    return AUCInterval(auc, *limits, variance)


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
        interval is [-1, 1] and the test is NaN. So they are with a difference but no
        variance.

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
    level = confidence_level(confidence)
    target, a = check_ranking(
        y_true, score_a, pos_label, sample_weight, groups, score_name="score_a"
    )
    _, b = check_ranking(y_true, score_b, pos_label, score_name="score_b")
    if not has_both_classes(target):
        return AUCComparison(*[math.nan] * 5)

    first, second = measure_auc(target, a), measure_auc(target, b)
    test = paired_test(first, second, level)
    if math.isnan(first.variance):
        _warn(_too_few(target))
    elif math.isnan(test.pvalue):
        _warn("DeLong's variance of the difference is 0, so there is no test.")
    return test


class Area(NamedTuple):
    """An AUC, with all that its interval and its tests need."""

    value: float
    variance: float
    freedom: float
    n_rarer: float
    errors: Array
    target: Target

    def interval(self, level: Level) -> Estimate:
        """Return the limits, symmetric in log-odds."""
        if math.isnan(self.variance):
            return Estimate(self.value, 0.0, 1.0)
        if 0 < self.value < 1:
            margin = level.quantile(self.freedom) * math.sqrt(self.variance)
            return logit_interval(self.value, margin)
        # n disjoint pairs are all in order with probability AUC ** n.
        bound = float(ndtr(-level.quantile())) ** (1 / self.n_rarer)
        return (
            Estimate(1.0, bound, 1.0) if self.value else Estimate(0.0, 0.0, 1 - bound)
        )

    def by_group(self, n_groups: int) -> Array:
        """Return how far each group moves the AUC."""
        target, label = self.target, self.target.positive.astype(np.intp)
        assert target.groups is not None
        share = target.weight_or_ones / np.bincount(label, target.weight_or_ones)[label]
        return np.bincount(
            target.groups, share * (1 - self.value - self.errors), n_groups
        )


def measure_auc(target: Target, score: Array, folds: Array | None = None) -> Area:
    """Return the AUC of checked input, within any `folds`. Without pairs it is NaN."""
    auc, errors = auc_and_errors(target, score, folds)
    if math.isnan(auc):
        return Area(auc, math.nan, math.inf, 0.0, errors, target)
    # Sites, unlike patients, are often too few for a normal quantile.
    freedom = effective_size(target, ALL) - 1 if target.has_mixed_groups else math.inf
    return Area(auc, delong(errors, target), freedom, target.n_rarer, errors, target)


def paired_test(a: Area, b: Area, level: Level) -> AUCComparison:
    """Compare two AUCs of the same rows."""
    difference, variance = a.value - b.value, delong(b.errors - a.errors, a.target)
    if variance < _NO_VARIANCE and abs(difference) < 1e-12:
        return AUCComparison(0.0, 0.0, 0.0, 0.0, 1.0)
    if not variance >= _NO_VARIANCE:  # too few rows to show any
        return AUCComparison(difference, -1.0, 1.0, math.nan, math.nan)
    margin = level.quantile(a.freedom) * math.sqrt(variance)
    statistic = difference / (level.widening * math.sqrt(variance))
    tail = (ndtr if a.freedom == math.inf else partial(stdtr, max(a.freedom, 1)))(
        -abs(statistic)
    )
    limits = max(difference - margin, -1.0), min(difference + margin, 1.0)
    return AUCComparison(difference, *limits, statistic, float(2 * tail))


def unpaired_test(a: Area, b: Area, level: Level, shared: float) -> AUCComparison:
    """Compare the AUCs of other rows, from each one's interval (Zou and Donner, 2008).

    `shared` is the part of their two variances that cancels in the difference.
    The p-value is the level at which the interval of the difference reaches 0.
    """
    difference = a.value - b.value
    if math.isnan(a.variance + b.variance):
        return AUCComparison(difference, -1.0, 1.0, math.nan, math.nan)

    def margin(falling: Area, rising: Area, z: float) -> float:
        at = level._replace(z=z)
        down = falling.value - falling.interval(at).lower
        up = rising.interval(at).upper - rising.value
        return math.hypot(down, up) * math.sqrt(max(1 - shared, 0))

    def excess(z: float) -> float:
        return margin(*((a, b) if difference > 0 else (b, a)), z) - abs(difference)

    z = 0.0
    if excess(0) < 0:
        z = _SUREST_Z if excess(_SUREST_Z) <= 0 else brentq(excess, 0, _SUREST_Z)
    return AUCComparison(
        difference,
        max(difference - margin(a, b, level.z), -1.0),
        min(difference + margin(b, a, level.z), 1.0),
        math.copysign(z, difference),
        float(2 * ndtr(-z)),
    )


def delong(errors: Array, target: Target) -> float:
    """Return the variance of the mean of row errors.

    It is NaN if a class has no more than one row or group.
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
    return variance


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
