"""The figures of one score on some rows, each with its interval.

`z` is the normal quantile of the interval. A figure that does not exist is UNDEFINED.
"""

import math

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit, ndtr, stdtrit

from .._table.target import Target
from .._utils.typing import Array
from ..metrics._auc import auc_score, row_errors
from ..metrics._delong import delong
from ..metrics._intervals import UNDEFINED, Estimate, logit_interval, wilson_interval

_SUREST = 2.0**-53  # a probability of 0 or 1 counts as this far from it


def auc_estimate(target: Target, score: Array, z: float) -> Estimate:
    """Return what auc_interval does, but with an interval at an AUC of 0 or 1 too."""
    if not target.has_both_classes:
        return UNDEFINED
    value = auc_score(target.positive, score, sample_weight=target.weight)
    _, variance = delong(row_errors(target, score), target)
    if math.isnan(variance):
        return Estimate(value, 0.0, 1.0)
    if 0 < value < 1:
        return logit_interval(value, z * math.sqrt(variance))
    # n disjoint pairs are all in order with probability AUC ** n.
    bound = float(ndtr(-z)) ** (1 / target.n_rarer)
    return Estimate(1.0, bound, 1.0) if value else Estimate(0.0, 0.0, 1 - bound)


def average_precision(target: Target, score: Array, z: float) -> Estimate:
    """Return the mean precision at the positive rows, with a delta-method interval."""
    if not target.has_both_classes:
        return UNDEFINED
    order = np.argsort(score)[::-1]
    target, score = target.take(order), score[order]
    step = np.append(0, np.cumsum(score[1:] != score[:-1]))  # ties share one
    caught = np.bincount(step, target.weight_or_ones * target.positive)
    flagged = np.cumsum(np.bincount(step, target.weight_or_ones))
    n_positive = caught.sum()
    gain, precision = caught / n_positive, np.cumsum(caught) / flagged
    value = min(float(caught @ precision / n_positive), 1.0)

    # A row counts in the precision at its own score and at every lower one.
    pull = gain / flagged
    as_positive = np.cumsum(pull[::-1])[::-1] + (precision - value) / n_positive
    influence = as_positive[step] * target.positive
    influence -= np.cumsum((pull * precision)[::-1])[::-1][step]
    return _bounded(value, influence, target, z)


def brier(target: Target, probability: Array, z: float) -> Estimate:
    """Return the mean squared error of the probabilities."""
    squares = (probability - target.positive) ** 2
    value = float(np.average(squares, weights=target.weight))
    return _bounded(value, (squares - value) / target.weight_or_ones.sum(), target, z)


def calibration_slope(target: Target, probability: Array, z: float) -> Estimate:
    """Return the slope of a logistic regression of the outcome on the log-odds."""
    odds, positive = _log_odds(probability), target.positive
    if not target.has_both_classes or not (
        odds[positive].min() < odds[~positive].max()
        and odds[~positive].min() < odds[positive].max()
    ):
        return UNDEFINED  # without overlap, no slope is steep enough
    spread = odds.std()
    design = np.stack([(odds - odds.mean()) / spread, np.ones(len(odds))])
    share = target.weight_or_ones / target.weight_or_ones.sum()

    def loss(coefficients: Array) -> tuple[float, Array]:
        linear = coefficients @ design
        value = share @ (np.logaddexp(0, linear) - positive * linear)
        return value, design @ (share * (expit(linear) - positive))

    def hessian(coefficients: Array) -> Array:
        return _information(design, expit(coefficients @ design), share)

    start = [0.0, logit(share @ positive)]
    best = minimize(loss, start, jac=True, hess=hessian, method="trust-exact", tol=1e-7)
    margin = _coefficient_margin(design, expit(best.x @ design), target, z)
    return _symmetric(best.x[0] / spread, margin / spread)


def calibration_intercept(target: Target, probability: Array, z: float) -> Estimate:
    """Return the shift of the log-odds that makes the mean risk the observed share."""
    if not target.has_both_classes:
        return UNDEFINED
    odds, share = (
        _log_odds(probability),
        target.weight_or_ones / target.weight_or_ones.sum(),
    )
    observed = share @ target.positive
    ends = logit(observed) - odds.max() - 1, logit(observed) - odds.min() + 1
    shift = brentq(lambda shift: share @ expit(odds + shift) - observed, *ends)
    design = np.ones((1, len(odds)))
    return _symmetric(
        shift, _coefficient_margin(design, expit(odds + shift), target, z)
    )


def _log_odds(probability: Array) -> Array:
    return logit(np.clip(np.where(probability, probability, _SUREST), 0, 1 - _SUREST))


def _information(design: Array, fitted: Array, weight: Array) -> Array:
    return (design * (weight * fitted * (1 - fitted))) @ design.T


def _coefficient_margin(
    design: Array, fitted: Array, target: Target, z: float
) -> float:
    """Return half the interval of a logistic regression's first coefficient."""
    covariance = np.linalg.pinv(_information(design, fitted, target.weight_or_ones))[0]
    if covariance[0] <= 0:
        return math.inf
    if target.groups is None:
        return z * math.sqrt(covariance[0])
    return _margin(covariance @ design * (target.positive - fitted), target, z)


def _margin(influence: Array, target: Target, z: float) -> float:
    """Return half the interval of a figure that each row moves by its influence."""
    n = target.n_units()
    if n < 2:
        return math.inf
    if target.groups is None:
        return z * math.sqrt(target.weight_or_ones @ influence**2 * n / (n - 1))
    sums = np.bincount(target.groups, target.weight_or_ones * influence)
    return float(-stdtrit(n - 1, ndtr(-z))) * math.sqrt(sums @ sums * n / (n - 1))


def _bounded(value: float, influence: Array, target: Target, z: float) -> Estimate:
    """Return the interval of a figure that lies in [0, 1]."""
    if 1e-12 < value < 1 - 1e-12:
        return logit_interval(value, _margin(influence, target, z))
    # A flawless sample shows no variance, but does not prove a flawless model.
    return wilson_interval(value, target.n_rarer or target.n_units(), z)


def _symmetric(value: float, margin: float) -> Estimate:
    return Estimate(float(value), float(value - margin), float(value + margin))
