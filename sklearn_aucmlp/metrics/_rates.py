"""Count the outcomes at a cut-off, and give the four rates with their intervals."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from .._table.target import Target, require_pos_label
from .._utils.typing import Mask
from ._intervals import (
    MAX_LEVERAGE,
    UNDEFINED,
    Estimate,
    Level,
    confidence_level,
    effective_size,
    ratio_interval,
    unit_sizes,
    weight_unit,
    wilson_interval,
)
from ._validation import check_ranking, has_both_classes


class Rates(NamedTuple):
    """The counts and rates at a cut-off. With weights, counts are sums of weights.

    Attributes
    ----------
    tp : int or float
        Positive rows that are flagged.
    fp : int or float
        Negative rows that are flagged.
    fn : int or float
        Positive rows that are not flagged.
    tn : int or float
        Negative rows that are not flagged.
    sensitivity : Estimate
        ``tp / (tp + fn)``, as ``value, lower, upper``.
    specificity : Estimate
        ``tn / (tn + fp)``.
    ppv : Estimate
        ``tp / (tp + fp)``; NaN if no row is flagged.
    npv : Estimate
        ``tn / (tn + fn)``; NaN if every row is flagged.
    """

    tp: float
    fp: float
    fn: float
    tn: float
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate


def rates_at(
    y_true: ArrayLike,
    y_score: ArrayLike,
    threshold: float,
    *,
    confidence: float = 0.95,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    repeat_counts: bool = False,
    groups: ArrayLike | None = None,
    prevalence: float | None = None,
) -> Rates:
    """Compute sensitivity, specificity, PPV and NPV with Wilson's intervals.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes. Without `groups`, the rows must be independent.
    y_score : array-like of shape (n_samples,)
        Scores, higher for the positive class.
    threshold : float
        A row is flagged when its score is at least this. The intervals
        assume that it was not chosen on these rows. Ordered categories are cut by
        their place, from 0, unless they are rising numbers.
    confidence : float, default=0.95
        The intervals' level, in (0, 1).
    pos_label : label, default=None
        The positive class. It is required unless the labels say which is positive, as
        0 and 1 or "no" and "yes" do.
    sample_weight : array-like of shape (n_samples,), default=None
        Sampling weights. Each row is one observation, and their scale does not matter.
    repeat_counts : bool, default=False
        If True, a weight of 3 stands for three rows.
    groups : array-like of shape (n_samples,), default=None
        Labels, such as patients, of rows that belong together. Each interval then
        takes its sample size from the variance between groups, and a t quantile.
    prevalence : float, default=None
        The share of `pos_label` in the population, if the classes were sampled apart.
        PPV and NPV are then those in the population, with the intervals of the
        likelihood ratios. Weights still count within each class, and the four counts
        stay those of the rows.

    Returns
    -------
    Rates
        ``tp, fp, fn, tn, sensitivity, specificity, ppv, npv``. Each rate has
        ``value, lower, upper``. All are NaN, with a warning, if there is one class.

    See Also
    --------
    find_threshold : Choose the cut-off.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import rates_at
    >>> rates = rates_at([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6], 4.5)
    >>> rates.tp, rates.fn
    (2, 1)
    >>> print("{:.2f} ({:.2f} to {:.2f})".format(*rates.sensitivity))
    0.67 (0.21 to 0.94)
    """
    level = confidence_level(confidence)
    if not is_cut_off(threshold):
        raise ValueError(
            f"threshold must be a number; got {threshold!r}. find_threshold turns a "
            "rule into one."
        )
    target, score = check_ranking(
        y_true, y_score, pos_label=pos_label, sample_weight=sample_weight, groups=groups
    )
    if not has_both_classes(target):
        return Rates(
            tp=math.nan,
            fp=math.nan,
            fn=math.nan,
            tn=math.nan,
            sensitivity=UNDEFINED,
            specificity=UNDEFINED,
            ppv=UNDEFINED,
            npv=UNDEFINED,
        )
    if score.dtype.kind == "f" and score.itemsize < 8:  # or NumPy rounds the threshold
        score = score.astype(np.float64)
    require_pos_label(target, pos_label, "each rate")
    target = target.for_intervals(repeat_counts).at_prevalence(prevalence)
    return confusion_rates(target, score >= threshold, level)


def is_cut_off(threshold: Any) -> bool:
    """Tell whether a value is a valid numeric cut-off: any real number but NaN."""
    is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
    return is_number and not math.isnan(threshold)


def confusion_rates(target: Target, flagged: Mask, level: Level) -> Rates:
    """Return the rates of checked predictions. A rate without rows is NaN."""
    positive = target.positive

    def count(rows: Mask) -> float:
        return (rows if target.weight is None else target.weight[rows]).sum().item()

    return Rates(
        tp=count(flagged & positive),
        fp=count(flagged & ~positive),
        fn=count(~flagged & positive),
        tn=count(~flagged & ~positive),
        sensitivity=share_interval(target, flagged, among=positive, level=level),
        specificity=share_interval(target, ~flagged, among=~positive, level=level),
        ppv=predictive_value(target, flagged, label=True, level=level),
        npv=predictive_value(target, ~flagged, label=False, level=level),
    )


def likelihood_ratios(sensitivity: Estimate, specificity: Estimate) -> list[Estimate]:
    """Return the positive and the negative likelihood ratio."""
    return [
        ratio_interval(sensitivity, _complement(specificity)),
        ratio_interval(_complement(sensitivity), specificity),
    ]


def _complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.value, lower=1 - share.upper, upper=1 - share.lower)


def predictive_value(
    target: Target, called: Mask, label: bool, level: Level
) -> Estimate:
    """Return the share of the `called` rows whose class is `label`: PPV or NPV.

    If one class's rows weigh more, as controls do, a single wrong call among them moves
    the share a lot, and the sample may hold none. So the interval is found as if both
    classes' rows weighed the same, and its odds are then scaled back.
    """
    right = target.positive == label
    if target.groups is None and target.class_weight is None:
        return share_interval(target, right, called, level)
    weight = target.population_weight
    if not weight[called].any():
        return UNDEFINED
    if target.has_known_prevalence:  # the odds are the prior's times a likelihood ratio
        ratio = ratio_interval(
            share_interval(target, called, right, level),
            share_interval(target, called, ~right, level),
        )
        odds = np.array([ratio.lower, ratio.upper])
        scale = weight[right].sum() / weight[~right].sum()
    else:
        units = unit_sizes(target)
        factor = (units.max() / units)[target.positive.astype(np.intp)]
        even = target.weight_or_ones * factor
        shares = share_interval(target._replace(weight=even), right, called, level)
        odds = np.exp(logit([shares.lower, shares.upper]))
        if target.class_weight is not None:
            units *= target.class_weight
        scale = units[int(label)] / units[int(not label)]
    value = float(weight[called & right].sum() / weight[called].sum())
    with np.errstate(divide="ignore"):
        lower, upper = (1 / (1 + 1 / (scale * odds))).tolist()
    return Estimate(value, min(lower, value), max(upper, value))


def share_interval(target: Target, hit: Mask, among: Mask, level: Level) -> Estimate:
    """Return the share of the rows `among` that are hits, with Wilson's interval.

    With groups, the interval is for the number of independent rows that would give the
    variance seen between the groups (Korn and Graubard, 1998).

    `hit` and `among` are masks of shape (n_samples,).
    """
    groups = target.groups
    among = among & (target.weight_or_ones > 0)
    if not among.any():
        return UNDEFINED
    hit = hit[among]
    weight = target.weight_or_ones[among]
    unit = weight_unit(weight)
    relative = weight / unit
    total = float(relative.sum())
    share = min(float(relative[hit].sum()) / total, 1.0)
    if groups is None:
        return wilson_interval(share, total * unit, level.quantile())

    sizes = np.bincount(groups[among], relative) / total
    hits = np.bincount(groups[among], relative * hit)[sizes > 0] / total
    sizes = sizes[sizes > 0]
    # Groups of one weight that are all hits or all misses behave as single rows do.
    if np.ptp(sizes) < 1e-15 and ((hits == 0) | (hits == sizes)).all():
        return wilson_interval(share, len(sizes), level.quantile())
    if len(sizes) == 1:
        return Estimate(share, 0.0, 1.0)
    sums = hits - share * sizes
    variance = float(sums**2 @ (1 / (1 - np.minimum(sizes, MAX_LEVERAGE))))
    if share in (0, 1):
        # Nothing shows how alike a group's rows are, so assume the worst.
        n = effective_size(target, among)
    else:
        n_rows = target.row_counts[among].sum()  # groups never add information
        n = min(share * (1 - share) / variance, n_rows) if variance else n_rows
    return wilson_interval(share, n, level.quantile(1 / float(sizes @ sizes) - 1))
