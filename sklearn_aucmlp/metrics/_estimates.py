"""The metrics of one score on checked rows, each with its interval.

A metric that does not exist is UNDEFINED.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from .._table.target import Target
from .._utils.logistic import information, logistic_regression
from .._utils.typing import Array, Mask
from ._intervals import (
    UNDEFINED,
    Estimate,
    Level,
    logit_interval,
    row_sizes,
    sandwich_margin,
    wilson_interval,
)

_SUREST = 2.0**-53  # a probability of 0 or 1 counts as this far from it


def average_precision(target: Target, score: Array, level: Level) -> Estimate:
    """Return the mean precision at the positive rows, with a delta-method interval."""
    if not target.has_both_classes:
        return UNDEFINED
    order = np.argsort(score)[::-1]
    target, score = target.take(order), score[order]
    weight = target.population_weight
    step = np.append(0, np.cumsum(score[1:] != score[:-1]))  # ties share one
    caught = np.bincount(step, weight * target.positive)
    flagged = np.cumsum(np.bincount(step, weight))
    n_positive = caught.sum()
    gain, precision = caught / n_positive, np.cumsum(caught) / flagged
    value = min(float(caught @ precision / n_positive), 1.0)

    # A row counts in the precision at its own score and at every lower one.
    pull = gain / flagged
    as_positive = np.cumsum(pull[::-1])[::-1] + (precision - value) / n_positive
    influence = as_positive[step] * target.positive
    influence -= np.cumsum((pull * precision)[::-1])[::-1][step]
    found = _bounded(value, influence, target, level)
    negative, positive = row_sizes(target)
    if negative < 2 * positive:
        return found
    # A sampled control stands for many. One that outranks all may well have been
    # missed.
    lowest_precision = np.cumsum(caught) / (flagged + level.quantile() * negative)
    least = caught @ lowest_precision / n_positive
    return found._replace(lower=_lowered(found, least))


def _lowered(found: Estimate, least: float) -> float:
    """Add the fall to `least` to the lower margin, as an independent error."""
    if not found.lower:
        return 0.0
    falls = math.log(found.value / found.lower), math.log(found.value / least)
    return found.value / math.exp(math.hypot(*falls))


def brier(target: Target, risk: Array, level: Level) -> Estimate:
    """Return the mean squared error of the risks."""
    squares, weight = (risk - target.positive) ** 2, target.population_weight
    value = float(np.average(squares, weights=weight))
    return _bounded(value, (squares - value) / weight.sum(), target, level)


def calibration_slope(target: Target, risk: Array, level: Level) -> Estimate:
    """Return the slope of a logistic regression of the outcome on the log-odds."""
    odds, positive = log_odds(risk), target.positive
    if not target.has_both_classes or not (
        odds[positive].min() < odds[~positive].max()
        and odds[~positive].min() < odds[positive].max()
    ):
        return UNDEFINED  # without overlap, no slope is steep enough
    spread, weight = odds.std(), target.population_weight
    design = np.stack([(odds - odds.mean()) / spread, np.ones(len(odds))])
    coefficients = logistic_regression(design, positive, weight / weight.sum())
    fitted = expit(coefficients @ design)
    margin, variance = _first_coefficient(design, fitted, target, level)
    if target.groups is None and target.class_weight is None:
        # On few rows the sandwich is too narrow. The model's own variance is not.
        margin = max(margin, level.quantile() * math.sqrt(variance))
    return _symmetric(coefficients[0] / spread, margin / spread)


def calibration_intercept(target: Target, risk: Array, level: Level) -> Estimate:
    """Return the shift of the log-odds that makes the mean risk the observed share."""
    if not target.has_both_classes:
        return UNDEFINED
    odds = log_odds(risk)
    shift = matching_shift(odds, target)
    design = np.ones((1, len(odds)))
    margin, _ = _first_coefficient(design, expit(odds + shift), target, level)
    return _symmetric(shift, margin)


def observed_expected(target: Target, risk: Array, level: Level) -> Estimate:
    """Return the positives over the sum of the risks, with an interval of its log."""
    weight = target.population_weight
    observed, expected = float(weight @ target.positive), float(weight @ risk)
    if not (observed and expected):
        return UNDEFINED
    margin = sandwich_margin(
        target.positive / observed - risk / expected, target, level
    )
    with np.errstate(over="ignore"):
        return Estimate(*(observed / expected * np.exp([0, -margin, margin])).tolist())


def net_benefit(
    target: Target, flagged: Mask, risk: float, level: Level, over: Mask | None = None
) -> Estimate:
    """Return the net benefit of acting from a risk, or its lead `over` other flags."""
    worth = np.array([-risk / (1 - risk), 1.0])
    change = flagged * 1 if over is None else flagged * 1 - over
    kinds = [1] if over is None else [1, -1] if not over.all() else [-1]
    values = change * worth[target.positive.astype(np.intp)]
    return mean_interval(target, values, np.outer(worth, kinds), level)


def mean_interval(
    target: Target, values: Array, kinds: Array, level: Level
) -> Estimate:
    """Return the mean of values that are 0, or one of a few `kinds` for each class.

    The interval is found as if there were one more row of each kind, and of 0 (Agresti
    and Caffo, 2000), so it allows for a kind that is rare and did not occur.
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
    return logit(np.clip(np.where(risk, risk, _SUREST), 0, 1 - _SUREST))


def matching_shift(odds: Array, target: Target) -> float:
    """Return what to add to log-odds for the mean risk to be the share of positives."""
    share = target.population_weight / target.population_weight.sum()
    observed = share @ target.positive
    ends = logit(observed) - odds.max() - 1, logit(observed) - odds.min() + 1
    return brentq(lambda shift: share @ expit(odds + shift) - observed, *ends)


def _first_coefficient(
    design: Array, fitted: Array, target: Target, level: Level
) -> tuple[float, float]:
    """Return a logistic regression's sandwich margin, and its model-based variance."""
    inverse = np.linalg.pinv(information(design, fitted, target.population_weight))[0]
    if inverse[0] <= 0:
        return math.inf, math.inf
    pull = inverse @ design
    leverage = pull**2 * fitted * (1 - fitted) / inverse[0]
    influence = pull * (target.positive - fitted)
    return sandwich_margin(influence, target, level, leverage), inverse[0]


def _bounded(value: float, influence: Array, target: Target, level: Level) -> Estimate:
    """Return the interval of a metric that lies in [0, 1]."""
    if 1e-12 < value < 1 - 1e-12:
        return logit_interval(value, sandwich_margin(influence, target, level))
    # A flawless sample shows no variance, but does not prove a flawless model.
    return wilson_interval(value, target.n_rarer or target.n_units(), level.quantile())


def _symmetric(value: float, margin: float) -> Estimate:
    return Estimate(float(value), float(value - margin), float(value + margin))
