"""Compute average precision, calibration and net benefit, each with its interval.

The input has been checked, and all arrays have the shape (n_samples,) unless a
docstring gives another. A metric that does not exist on the rows given is UNDEFINED.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

from .._table.target import Target
from .._utils.logistic import information, logistic_regression
from .._utils.typing import Array, Mask
from ._intervals import (
    FEW_UNITS,
    UNDEFINED,
    Estimate,
    Level,
    class_sizes,
    logit_interval,
    row_sizes,
    sandwich_margin,
    wilson_interval,
)

_EPSILON = 2.0**-53  # the gap under 1 in float64: a risk of 0 or 1 is moved by this


def average_precision(
    target: Target, score: Array, level: Level, n_folds: int = 1
) -> Estimate:
    """Return the mean precision at the positive rows, with a delta-method interval.

    `n_folds` is the number of folds within which `score` ranks the rows.
    """
    if not target.has_both_classes:
        return UNDEFINED
    order = np.argsort(score)[::-1]
    target = target.take(order)
    score = score[order]
    weight = target.population_weight
    step = np.append(0, np.cumsum(score[1:] != score[:-1]))  # ties share one
    caught = np.bincount(step, weight * target.positive)
    flagged = np.cumsum(np.bincount(step, weight))
    n_positive = caught.sum()
    gain = caught / n_positive
    precision = np.cumsum(caught) / flagged
    value = min(float(caught @ precision / n_positive), 1.0)

    # A row counts in the precision at its own score and at every lower one.
    pull = gain / flagged
    as_positive = np.cumsum(pull[::-1])[::-1] + (precision - value) / n_positive
    influence = as_positive[step] * target.positive
    influence -= np.cumsum((pull * precision)[::-1])[::-1][step]
    found = _bounded(value, influence, target, level)
    if (n_units := class_sizes(target)[1]) < FEW_UNITS:
        # Few positives may all rank alike by chance. Their mean varies like a share.
        _, lower, upper = wilson_interval(value, n_units, level.quantile())
        found = Estimate(value, min(found.lower, lower), max(found.upper, upper))

    # If each sampled control stands for many negatives, the sample may well have missed
    # one that outranks all positives, in each fold. The lower limit allows for it.
    missed = (level.quantile() + n_folds - 1) * _excess_sizes(target)[0]
    least = caught @ (np.cumsum(caught) / (flagged + missed)) / n_positive
    return found._replace(lower=_lowered(found, least)) if missed else found


def _lowered(found: Estimate, least: float) -> float:
    """Return the lower limit, widened by the fall from the value to `least`.

    The two distances are added in quadrature on the log scale, as independent errors.
    """
    if not found.lower:
        return 0.0
    to_lower = math.log(found.value / found.lower)
    to_least = math.log(found.value / least)
    return found.value / math.exp(math.hypot(to_lower, to_least))


def brier(target: Target, risk: Array, level: Level) -> Estimate:
    """Return the mean squared error of the risks."""
    squares = (risk - target.positive) ** 2
    weight = target.population_weight
    value = float(np.average(squares, weights=weight))
    return _bounded(value, (squares - value) / weight.sum(), target, level)


def calibration_slope(target: Target, risk: Array, level: Level) -> Estimate:
    """Return the slope of a logistic regression of the outcome on the log-odds."""
    if not _can_be_calibrated(target, risk):
        return UNDEFINED
    odds = log_odds(risk)
    positive = target.positive
    if any(odds[rows].min() >= odds[~rows].max() for rows in (positive, ~positive)):
        return UNDEFINED  # without overlap, no slope is steep enough
    spread = odds.std()
    weight = target.population_weight
    design = np.stack([(odds - odds.mean()) / spread, np.ones(len(odds))])
    coefficients = logistic_regression(design, positive, weight / weight.sum())
    fitted = expit(coefficients @ design)
    margin = _margin_of_first(design, fitted, target, level)
    return _symmetric(coefficients[0] / spread, margin / spread)


def calibration_intercept(target: Target, risk: Array, level: Level) -> Estimate:
    """Return the shift of the log-odds that makes the mean risk the observed share."""
    if not _can_be_calibrated(target, risk):
        return UNDEFINED
    odds = log_odds(risk)
    shift = matching_shift(odds, target)
    design = np.ones((1, len(odds)))
    margin = _margin_of_first(design, expit(odds + shift), target, level)
    return _symmetric(shift, margin)


def observed_expected(target: Target, risk: Array, level: Level) -> Estimate:
    """Return the positives over the sum of the risks, with an interval of its log."""
    weight = target.population_weight
    observed = float(weight @ target.positive)
    expected = float(weight @ risk)
    if not expected:
        return UNDEFINED
    if not observed:
        most = wilson_interval(0, class_sizes(target).sum(), level.quantile()).upper
        return Estimate(0.0, 0.0, most * weight.sum() / expected)
    influence = target.positive / observed - risk / expected
    margin = sandwich_margin(influence, target, level)
    ratio = observed / expected
    with np.errstate(over="ignore"):
        lower, upper = (ratio * np.exp([-margin, margin])).tolist()
    return Estimate(ratio, lower, upper)


def allowing_for_unseen_errors(
    metric: Callable[[Target, Array, Level], Estimate],
    target: Target,
    risk: Array,
    level: Level,
) -> Estimate:
    """Return a metric of risks, with limits that allow for errors not in the sample.

    One row whose risk is far off moves such a metric a lot. A sample can easily contain
    none if a class has few rows, or if each row stands for many, as controls do. So the
    limits are extended to the value that the metric would have with a few such rows
    added.
    """
    value, lower, upper = metric(target, risk, level)
    unseen = -math.log(2 * ndtr(-level.z))  # 3 rows at 95%: the "rule of three"
    is_small = class_sizes(target) < FEW_UNITS
    added = unseen * np.where(is_small, row_sizes(target), _excess_sizes(target))
    worst = np.clip([risk.max(), risk.min()], _EPSILON, 1 - _EPSILON)
    for label in np.flatnonzero(added):
        weight = np.append(target.population_weight, added[label])
        more = Target(np.append(target.positive, bool(label)), weight)
        moved = metric(more, np.append(risk, worst[label]), level).value
        lower = min(lower, moved)
        upper = max(upper, moved)
    return Estimate(value, lower, upper)


def net_benefit(
    target: Target, flagged: Mask, risk: float, level: Level, over: Mask | None = None
) -> Estimate:
    """Return the net benefit of acting on the `flagged` rows, at the threshold `risk`.

    With `over`, return its lead over that of flagging those rows instead.
    """
    worth = np.array([-risk / (1 - risk), 1.0])
    change = flagged.astype(int)
    kinds = [1]  # the changes that can occur
    if over is not None:
        change -= over
        # Against flagging all, a row can only lose its flag.
        kinds = [-1] if over.all() else [1, -1]
    values = change * worth[target.positive.astype(np.intp)]
    return mean_interval(target, values, np.outer(worth, kinds), level)


def mean_interval(
    target: Target, values: Array, kinds: Array, level: Level
) -> Estimate:
    """Return the mean of values that are 0, or one of a few `kinds` for each class.

    `kinds` has the shape (2, n_kinds), with the negative class first. The interval is
    found as if each class had one more row of each kind, and one of 0 (Agresti and
    Caffo, 2000). So it allows for a kind that is rare and did not occur.
    """
    weight = target.population_weight
    value = float(np.average(values, weights=weight))
    margin = sandwich_margin((values - value) / weight.sum(), target, level)
    share = row_sizes(target)[:, None] / weight.sum()
    centres = np.full((2, 1), value)
    if target.has_known_prevalence:
        totals = np.bincount(target.positive, weight)
        centres[:, 0] = np.bincount(target.positive, weight * values) / totals
    extra = share * (np.pad(kinds, [(0, 0), (0, 1)]) - centres)
    centre = value + extra.sum()
    margin = math.hypot(margin, level.quantile() * np.linalg.norm(extra))
    return Estimate(value, min(centre - margin, value), max(centre + margin, value))


def log_odds(risk: Array) -> Array:
    """Return the logit, with finite values for risks of 0 and 1."""
    return logit(np.clip(np.where(risk, risk, _EPSILON), 0, 1 - _EPSILON))


def matching_shift(odds: Array, target: Target) -> float:
    """Return the shift of log-odds that makes the mean risk the share of positives."""
    share = target.population_weight / target.population_weight.sum()
    observed = share @ target.positive
    least = logit(observed) - odds.max() - 1
    most = logit(observed) - odds.min() + 1
    return brentq(lambda shift: share @ expit(odds + shift) - observed, least, most)


def _excess_sizes(target: Target) -> Array:
    """Return how much more a row of each class weighs than two rows of the other.

    The result has the shape (2,), with the negative class first, and is at least 0.
    """
    sizes = row_sizes(target)
    return np.maximum(sizes - 2 * sizes[::-1], 0)


def _can_be_calibrated(target: Target, risk: Array) -> bool:
    """Tell whether there are both classes, and no row's risk rules out its outcome."""
    return target.has_both_classes and not (risk == ~target.positive).any()


def _margin_of_first(
    design: Array, fitted: Array, target: Target, level: Level
) -> float:
    """Return the half-width of the interval of a logistic fit's first coefficient.

    `design` has the shape (n_terms, n_samples), and `fitted` holds the fitted risks.
    """
    weight = target.population_weight
    inverse = np.linalg.pinv(information(design, fitted, weight))[0]
    if inverse[0] <= 0:
        return math.inf
    pull = inverse @ design  # how far a row's residual moves the coefficient
    leverage = pull**2 * fitted * (1 - fitted) / inverse[0]
    margin = sandwich_margin(pull * (target.positive - fitted), target, level, leverage)
    is_fragile = class_sizes(target).min() < FEW_UNITS or _excess_sizes(target).any()
    if len(design) == 1 or not is_fragile:
        return margin
    # With few or heavy rows, the sandwich variance of a slope is often too small. So
    # use at least the model-based variance, which without weights and groups is Wald's.
    size = row_sizes(target) @ [fitted, 1 - fitted]
    implied = inverse[0] * weight @ (leverage * size)
    return max(margin, level.quantile() * math.sqrt(implied))


def _bounded(value: float, influence: Array, target: Target, level: Level) -> Estimate:
    """Return the interval of a metric that lies in [0, 1]."""
    if 1e-12 < value < 1 - 1e-12:
        return logit_interval(value, sandwich_margin(influence, target, level))
    # At 0 or 1 the sample variance is 0, so use Wilson's interval, which has a width.
    return wilson_interval(value, target.n_rarer or target.n_units(), level.quantile())


def _symmetric(value: float, margin: float) -> Estimate:
    return Estimate(float(value), float(value - margin), float(value + margin))
