"""DeLong's variance of the AUC: an interval for one score, a paired test for two."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr, stdtr

from .._table.target import Target
from .._utils.parameters import check_option
from .._utils.typing import Array
from . import _intervals
from ._auc import auc_and_errors
from ._intervals import Estimate, Level, class_sizes, confidence_level, effective_size
from ._validation import check_ranking, has_both_classes, warn_undefined

# With fewer units than this in a class, the paired test uses Student's distribution
# instead of the normal one. With 5 to 15 positives, the normal one finds a difference
# where there is none in up to 22% of the trials of benchmarks/validity.py. With more
# units, the test is DeLong's own, as in pROC.
_STUDENT_BELOW = 30
_NO_VARIANCE = 1e-28  # what rounding errors leave of a variance of 0
_MAX_Z = 8.0  # a normal tail beyond this is lost in rounding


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
    repeat_counts: bool = False,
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
        "logit" is symmetric on the log-odds scale, and at an AUC of 0 or 1 gives an
        exact bound. With under 50 rows in a class, it is extended to take in
        Newcombe's (2006) score interval. "wald" is symmetric about the AUC and clipped
        to [0, 1], as in pROC. It is too narrow for few rows and for high AUCs.
    pos_label : label, default=None
        The positive class. None means the greater label, unless the labels say
        otherwise, as "Yes" and "no" do.
    sample_weight : array-like of shape (n_samples,), default=None
        Sampling weights. Each row is one observation, and their scale does not matter.
    repeat_counts : bool, default=False
        If True, a weight of 3 stands for three rows.
    groups : array-like of shape (n_samples,), default=None
        Labels, such as patients, of rows that belong together. The variance then
        takes the groups as independent, not the rows (Obuchowski, 1997).

    Returns
    -------
    AUCInterval
        ``auc, lower, upper, variance``.

    Warns
    -----
    UndefinedMetricWarning
        With one class, all fields are NaN. With one row or group in a class, the
        variance is NaN and the interval is [0, 1]. With "wald", constant scores or an
        AUC of 0 or 1 give a variance of 0, and the interval is a point.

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
    target, score = check_ranking(
        y_true, y_score, pos_label=pos_label, sample_weight=sample_weight, groups=groups
    )
    if not has_both_classes(target):
        return AUCInterval(
            auc=math.nan, lower=math.nan, upper=math.nan, variance=math.nan
        )

    area = measure_auc(target.for_intervals(repeat_counts), score)
    auc, lower, upper = area.interval(level)
    if math.isnan(area.variance):
        warn_undefined(_too_few(area.target))
    elif method == "wald":
        margin = level.quantile(area.freedom) * math.sqrt(area.variance)
        lower = max(auc - margin, 0.0)
        upper = min(auc + margin, 1.0)
    if lower == upper:
        warn_undefined(
            f"The AUC is {auc:g} and DeLong's variance is 0, so the interval is a "
            "single point. The default method allows for that."
        )
    return AUCInterval(auc=auc, lower=lower, upper=upper, variance=area.variance)


def compare_auc(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    *,
    confidence: float = 0.95,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    repeat_counts: bool = False,
    groups: ArrayLike | None = None,
) -> AUCComparison:
    """Test whether two scores of the same rows differ in AUC (paired DeLong test).

    With under 30 rows in a class, the test uses Student's distribution.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes. Without `groups`, the rows must be independent.
    score_a, score_b : array-like of shape (n_samples,)
        Scores, higher for the positive class. Their scales may differ.
    confidence : float, default=0.95
        The level of the interval of the difference, in (0, 1).
    pos_label : label, default=None
        The positive class. None means the greater label, unless the labels say
        otherwise, as "Yes" and "no" do.
    sample_weight : array-like of shape (n_samples,), default=None
        Sampling weights. Each row is one observation, and their scale does not matter.
    repeat_counts : bool, default=False
        If True, a weight of 3 stands for three rows.
    groups : array-like of shape (n_samples,), default=None
        Labels, such as patients, of rows that belong together. The variance then
        takes the groups as independent, not the rows (Obuchowski, 1997).

    Returns
    -------
    AUCComparison
        ``difference, lower, upper, statistic, pvalue``. Scores that rank the rows
        alike have the difference 0 and the p-value 1.

    Warns
    -----
    UndefinedMetricWarning
        With one class, all fields are NaN. With one row or group in a class, the
        interval is [-1, 1] and the test is NaN. The same holds if the AUCs differ but
        the variance of the difference is 0.

    See Also
    --------
    auc_interval : The interval of one AUC.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import compare_auc
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> result = compare_auc(y, [1, 2, 4, 3, 5, 6], [1, 5, 4, 3, 2, 6])
    >>> print(f"{result.difference:.2f}, p = {result.pvalue:.2f}")
    0.33, p = 0.35
    """
    level = confidence_level(confidence)
    target, a = check_ranking(
        y_true,
        score_a,
        pos_label=pos_label,
        sample_weight=sample_weight,
        groups=groups,
        score_name="score_a",
    )
    _, b = check_ranking(y_true, score_b, pos_label, score_name="score_b")
    if not has_both_classes(target):
        return _untested(math.nan)._replace(lower=math.nan, upper=math.nan)

    target = target.for_intervals(repeat_counts)
    first = measure_auc(target, a)
    test = paired_test(first, measure_auc(target, b), level)
    if math.isnan(first.variance):
        warn_undefined(_too_few(target))
    elif math.isnan(test.pvalue):
        warn_undefined("DeLong's variance of the difference is 0, so there is no test.")
    return test


class MeasuredAUC(NamedTuple):
    """An AUC, with all that its interval and its tests need."""

    value: float
    variance: float  # DeLong's; NaN if a class has a single row or group
    freedom: float  # the degrees of freedom of the variance
    errors: Array  # (n_samples,), as `auc_errors` gives them
    target: Target
    sizes: Array  # (2,): the independent rows that each class is worth, negatives first

    def interval(self, level: Level, *, add_newcombe: bool = True) -> Estimate:
        """Return the interval that `auc_interval` gives by default."""
        auc = self.value
        if math.isnan(self.variance):
            return Estimate(auc, 0.0, 1.0)
        if 0 < auc < 1:
            margin = level.quantile(self.freedom) * math.sqrt(self.variance)
            _, lower, upper = _intervals.logit_interval(auc, margin)
        else:
            # n disjoint pairs are all in order with probability AUC ** n.
            bound = float(ndtr(-level.quantile())) ** (1 / self.target.n_rarer)
            lower, upper = (bound, 1.0) if auc else (0.0, 1 - bound)
        sizes = self.sizes
        is_small = class_sizes(self.target).min() < _intervals.FEW_UNITS
        if (add_newcombe and is_small) or self.variance < _NO_VARIANCE:
            # The formula is symmetric, so one function gives both limits.
            lower = min(lower, _newcombe_lower(auc, sizes, level.quantile()))
            upper = max(upper, 1 - _newcombe_lower(1 - auc, sizes, level.quantile()))
        return Estimate(auc, lower, upper)

    def by_group(self, n_groups: int) -> Array:
        """Return each group's influence on the AUC, of shape (n_groups,)."""
        target = self.target
        assert target.groups is not None
        label = target.positive.astype(np.intp)
        share = target.weight_or_ones / np.bincount(label, target.weight_or_ones)[label]
        influence = share * (1 - self.value - self.errors)
        return np.bincount(target.groups, influence, n_groups)


def _newcombe_lower(auc: float, sizes: Array, z: float) -> float:
    """Return the lower limit of Newcombe's (2006) score interval, his method 5.

    The observed AUC lies `z` standard errors above this limit, by Hanley and McNeil's
    variance. That variance needs only the two class `sizes`, so it stays valid when the
    few rows that were drawn happen to look alike.
    """

    def excess(true: float) -> float:
        spread = 1 + (sizes.mean() - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return auc - true - z * math.sqrt(true * (1 - true) * spread / sizes.prod())

    highest = min(auc, 1 - 1e-12)  # at an AUC of 1, 1 itself is a root too
    return brentq(excess, 0, highest) if excess(highest) < 0 else auc


def measure_auc(
    target: Target, score: Array, folds: Array | None = None
) -> MeasuredAUC:
    """Return the AUC of checked input, within any `folds`. Without pairs it is NaN."""
    auc, errors = auc_and_errors(target, score, folds)
    if math.isnan(auc):
        return MeasuredAUC(
            value=auc,
            variance=math.nan,
            freedom=math.inf,
            errors=errors,
            target=target,
            sizes=np.zeros(2),
        )
    # Sites, unlike patients, are often too few for a normal quantile.
    freedom = effective_size(target) - 1 if target.has_mixed_groups else math.inf
    return MeasuredAUC(
        value=auc,
        variance=delong(errors, target),
        freedom=freedom,
        errors=errors,
        target=target,
        sizes=_independent_rows(target, score),
    )


def _independent_rows(target: Target, score: Array) -> Array:
    """Return how many independent rows each class is worth, for Newcombe's interval.

    A patient's rows are worth one if their scores are equal, and more as they differ.
    How alike they are is measured on the ranks within the class. Those vary even where
    nearly all rows are ranked without a mistake.
    """
    sizes = class_sizes(target)
    if (
        target.groups is None
        or sizes.min() >= _intervals.FEW_UNITS
        or target.has_mixed_groups
    ):
        return sizes
    for label in 0, 1:
        rows = (target.positive == label) & (target.weight_or_ones > 0)
        share = target.weight_or_ones[rows] / target.weight_or_ones[rows].max()
        share /= share.sum()
        step = np.unique(score[rows], return_inverse=True)[1]
        mass = np.bincount(step, share)
        centred = (np.cumsum(mass) - mass / 2)[step] - 0.5
        by_group = np.bincount(target.groups[rows], share * centred)
        variance_of_mean = by_group @ by_group
        if variance_of_mean > _NO_VARIANCE and sizes[label] > 1:
            # The variance of one row's rank, over that of the mean rank.
            ratio = (share @ centred**2) / variance_of_mean
            worth = ratio * (1 - 1 / sizes[label]) + 1
            n_rows = target.row_counts[rows].sum()
            sizes[label] = max(min(worth, n_rows), sizes[label])
    return sizes


def paired_test(a: MeasuredAUC, b: MeasuredAUC, level: Level) -> AUCComparison:
    """Compare two AUCs of the same rows."""
    difference = a.value - b.value
    variance = delong(b.errors - a.errors, a.target)
    if variance < _NO_VARIANCE and abs(difference) < 1e-12:
        return AUCComparison(
            difference=0.0, lower=0.0, upper=0.0, statistic=0.0, pvalue=1.0
        )
    if not variance >= _NO_VARIANCE:  # too few rows to show any
        return _untested(difference)
    fewest = class_sizes(a.target).min()
    freedom = min(a.freedom, fewest - 1) if fewest < _STUDENT_BELOW else a.freedom
    margin = level.quantile(freedom) * math.sqrt(variance)
    statistic = difference / (level.widening * math.sqrt(variance))
    return AUCComparison(
        difference=difference,
        lower=max(difference - margin, -1.0),
        upper=min(difference + margin, 1.0),
        statistic=statistic,
        pvalue=float(2 * stdtr(max(freedom, 1), -abs(statistic))),
    )


def _untested(difference: float) -> AUCComparison:
    """Return a difference of which the rows show no variance."""
    return AUCComparison(
        difference=difference,
        lower=-1.0,
        upper=1.0,
        statistic=math.nan,
        pvalue=math.nan,
    )


def unpaired_test(
    a: MeasuredAUC, b: MeasuredAUC, level: Level, shared: float
) -> AUCComparison:
    """Compare AUCs of different rows, from their intervals (Zou and Donner, 2008).

    `shared` is the share of their summed variances that cancels in the difference,
    because some groups have rows on both sides.
    The p-value is the level at which the interval of the difference reaches 0.
    """
    difference = a.value - b.value
    if math.isnan(a.variance + b.variance):
        return _untested(difference)

    def margin(falling: MeasuredAUC, rising: MeasuredAUC, z: float) -> float:
        at = level._replace(z=z)
        down = falling.value - falling.interval(at).lower
        up = rising.interval(at).upper - rising.value
        return math.hypot(down, up) * math.sqrt(max(1 - shared, 0))

    def excess(z: float) -> float:
        toward_zero = margin(a, b, z) if difference > 0 else margin(b, a, z)
        return toward_zero - abs(difference)

    z = 0.0
    if excess(0) < 0:
        z = _MAX_Z if excess(_MAX_Z) <= 0 else brentq(excess, 0, _MAX_Z)
    return AUCComparison(
        difference=difference,
        lower=max(difference - margin(a, b, level.z), -1.0),
        upper=min(difference + margin(b, a, level.z), 1.0),
        statistic=math.copysign(z, difference),
        pvalue=float(2 * ndtr(-z)),
    )


def delong(errors: Array, target: Target) -> float:
    """Return DeLong's variance of an AUC, from row errors of shape (n_samples,).

    It is NaN if a class has no more than one row or group.
    """
    groups = target.groups
    weight = target.weight_or_ones
    variance = 0.0
    group_sums = []
    for rows in ~target.positive & (weight > 0), target.positive & (weight > 0):
        relative = weight[rows] / weight[rows].max()  # so that the sum cannot overflow
        share = relative / relative.sum()
        values = errors[rows]
        count = target.n_units(rows)
        mean = float(np.average(values, weights=share))
        deviation = values - mean if np.ptp(values) > 0 else np.zeros(len(values))
        if count <= 1 + 1e-9:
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


def _too_few(target: Target) -> str:
    name = "positive" if target.n_units(target.positive) < 2 else "negative"
    return f"DeLong's variance needs more than one {name} row or group."
