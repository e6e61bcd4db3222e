"""Widen intervals by how much the fits of a cross-validation differ.

The mean over the folds averages those differences away. But the deployed model is a
single fit, so the intervals of its rates and calibration slope must include them.
"""

import math
from statistics import fmean, variance
from typing import Any

import numpy as np
from scipy.special import chdtrc

from .._utils.typing import Mask
from ..metrics._estimates import log_odds, mean_interval
from ..metrics._intervals import ONE_ERROR, Estimate, Level, wilson_interval
from ..metrics._rates import Rates, confusion_rates, share_interval
from .evaluation import Evaluation, Predictions

RATES = Rates._fields[4:]
# Folds differ by more than chance if the p-value of their variance is under this. It is
# strict, so that a stable model's intervals are seldom widened for nothing.
_EXCESS_PVALUE = 0.01
# A rule that chose a cut-off by these rows' labels flatters the rates at it. With this
# factor on their standard errors, they keep their coverage in benchmarks/validity.py.
_TUNED_WIDENING = 1.2


def rates_of(evaluation: Evaluation, predictions: Predictions, rows: Mask) -> Rates:
    """Return the rates, with intervals that allow for how the cut-off came about."""
    flagged = predictions.flagged
    assert flagged is not None
    target, level = evaluation.take(rows), evaluation.level(predictions)
    if predictions.tuned_cut_off:
        level = level._replace(widening=_TUNED_WIDENING)
    rates = confusion_rates(target, flagged[rows], level)
    if not predictions.cross_validated:
        return rates
    # If each fit chose its own cut-off, trying every one on all rows shows how the fits
    # differ, free of sampling noise. Otherwise only the folds' own rates can show it.
    score, cuts = predictions.score[rows], predictions.fold_thresholds
    by_fit = [confusion_rates(target, score >= cut, ONE_ERROR) for cut in cuts] or [
        confusion_rates(evaluation.target.take(fold), flagged[fold], ONE_ERROR)
        for fold in evaluation.by_fold(rows)
    ]
    widened: dict[str, Any] = {}
    for name in RATES:
        estimates = [getattr(each, name) for each in by_fit]
        rate = getattr(rates, name)
        widened[name] = _widened(rate, estimates, evaluation, predictions)
    return rates._replace(**widened)


def flagged_share(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> Estimate:
    """Return the share of rows that are flagged, allowing for how the fits differ."""

    def measure(rows: Mask, level: Level) -> Estimate:
        assert predictions.flagged is not None
        target, flagged = evaluation.take(rows), predictions.flagged[rows]
        if target.class_weight is None:
            return share_interval(target, flagged, np.ones_like(flagged), level)
        limits = mean_interval(target, flagged * 1.0, np.ones((2, 1)), level)
        return Estimate(*np.clip(limits, 0, 1).tolist())

    share = measure(rows, evaluation.level(predictions))
    if not predictions.cross_validated:
        return share
    by_fold = [measure(fold, ONE_ERROR) for fold in evaluation.by_fold(rows)]
    return _widened(share, by_fold, evaluation, predictions)


def widened_slope(
    slope: Estimate, evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> Estimate:
    """Widen a calibration slope's interval by how the fits differ in confidence.

    A fit whose log-odds are twice as spread out has half the slope. So the logarithm of
    that spread is compared between the folds, which is far less noisy than the slope.
    """
    if not predictions.cross_validated:
        return slope
    if predictions.near_chance:  # a fit with almost no spread can have any slope
        return Estimate(slope.value, math.nan, math.nan)
    spreads = []
    for fold in evaluation.by_fold(rows):
        target, odds = evaluation.target.take(fold), log_odds(predictions.score[fold])
        if np.ptp(odds) > 1e-9:
            share = target.population_weight / target.population_weight.sum()
            squares = (odds - share @ odds) ** 2
            relative = squares / (share @ squares) - 1
            error = math.sqrt(share**2 @ relative**2) / 2
            value = math.log(share @ squares) / 2
            spreads.append(Estimate(value, value - error, value + error))
    between_fits = _new_fit_factor(evaluation) * _excess_variance(spreads)
    # The cap only prevents an overflow: such an interval says nothing either way.
    factor = math.exp(min(evaluation.level().z * math.sqrt(between_fits), 9))
    value, lower, upper = slope
    down, up = sorted([value / factor, value * factor])
    lower = value - math.hypot(value - lower, value - down)
    return Estimate(value, lower, value + math.hypot(upper - value, up - value))


def _new_fit_factor(evaluation: Evaluation) -> float:
    """Return the variance of a new fit, divided by that between the folds' fits.

    The folds' fits share most of their rows, so they differ less than fits on
    independent samples would.
    """
    assert evaluation.folds is not None
    n_folds = int(evaluation.folds.max()) + 1
    return evaluation.n_train / len(evaluation.folds) * (n_folds - 1)


def _excess_variance(by_fold: list[Estimate]) -> float:
    """Return the variance between the folds that is clearly more than sampling noise.

    The limits of each estimate are one standard error away.
    """
    if (freedom := len(by_fold) - 1) < 1:
        return 0.0
    seen = variance(each.value for each in by_fold)
    noise = fmean((each.upper - each.lower) ** 2 / 4 for each in by_fold)
    is_clear = noise and chdtrc(freedom, freedom * seen / noise) < _EXCESS_PVALUE
    return seen - noise if is_clear else 0.0


def _widened(
    rate: Estimate, by_fit: list[Any], evaluation: Evaluation, predictions: Predictions
) -> Estimate:
    """Add the variance between fits to a Wilson interval, as if it had fewer rows."""
    by_fit = [each for each in by_fit if not math.isnan(each.value)]
    if len(by_fit) < 2:
        return rate
    between_fits = variance(each.value for each in by_fit)
    if predictions.fold_thresholds:
        between_fits *= _new_fit_factor(evaluation)
    elif not predictions.near_chance:  # such fits differ even where no test shows it
        between_fits = _excess_variance(by_fit)
    margin = evaluation.level().quantile(len(by_fit) - 1) * math.sqrt(between_fits)

    value, lower, upper = rate
    if predictions.near_chance:  # a fit may flag no row, which Wilson's form rules out
        lower, upper = max(lower - margin, 0.0), min(upper + margin, 1.0)
        return Estimate(value, lower, upper)
    inner, centre = lower if value > 0.5 else upper, (lower + upper) / 2
    if margin == 0 or not 0 < inner < 1:
        return rate
    # Either limit solves (value - limit) ** 2 = limit * (1 - limit) * z ** 2 / n.
    per_row = (value - inner) ** 2 / (inner * (1 - inner))
    n = 1 / (per_row + margin**2 / (centre * (1 - centre)))
    wide = wilson_interval(value, n, 1)
    return Estimate(value, min(lower, wide.lower), max(upper, wide.upper))
