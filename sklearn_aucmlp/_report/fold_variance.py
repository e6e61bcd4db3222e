"""Widen intervals by what varies between the fits of a cross-validation.

The folds' mean averages that away, but the model that is used is a single fit.
"""

import math
from statistics import fmean, variance
from typing import Any

import numpy as np
from scipy.special import chdtrc

from .._utils.typing import Mask
from ..metrics._estimates import log_odds, mean_interval
from ..metrics._intervals import Estimate, Level, wilson_interval
from ..metrics._rates import Rates, confusion_rates, share_interval
from .evaluation import Evaluation, Predictions

RATES = Rates._fields[4:]
_ONE_ERROR = Level(1.0)  # half of such an interval is a standard error
# Under these, differences between folds widen an interval, and get a note.
_EXCESS_PVALUE, _UNEVEN_PVALUE = 0.01, 0.001


def rates_of(evaluation: Evaluation, predictions: Predictions, rows: Mask) -> Rates:
    """Return the rates, with how far the true ones vary from fit to fit.

    Where each fit chose its cut-off, all rows are tried at each of those. Else it shows
    in how much more the folds' own rates differ than chance explains.
    """
    assert predictions.flagged is not None
    target, level = evaluation.take(rows), evaluation.level(predictions)
    rates = confusion_rates(target, predictions.flagged[rows], level)
    if not predictions.cross_validated:
        return rates
    score, cuts = predictions.score[rows], predictions.fold_thresholds
    by_cut = [confusion_rates(target, score >= cut, _ONE_ERROR) for cut in cuts]
    by_fit = by_cut or _rates_by_fold(evaluation, predictions, rows)
    scale = _jackknife(evaluation) if by_cut else None
    widened: dict[str, Any] = {
        name: _widened(
            getattr(rates, name), _margin(evaluation, _defined(by_fit, name), scale)
        )
        for name in RATES
    }
    return rates._replace(**widened)


def flagged_share(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> Estimate:
    """Return the share of rows that are flagged, with how far the fits differ in it."""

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
    by_fold = [measure(fold, _ONE_ERROR) for fold in evaluation.by_fold(rows)]
    return _widened(share, _margin(evaluation, by_fold))


def _margin(
    evaluation: Evaluation, by_fit: list[Estimate], scale: float | None = None
) -> float:
    """Return the margin for `scale` times the fits' variance, or for its excess."""
    seen, excess, _ = _heterogeneity(by_fit)
    between_fits = excess if scale is None else scale * seen
    return evaluation.level().quantile(len(by_fit) - 1) * math.sqrt(between_fits)


def widened_slope(
    slope: Estimate, evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> Estimate:
    """Add to a calibration slope how far the spread of the log-odds varies by fit."""
    if not predictions.cross_validated:
        return slope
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
    between_fits = _jackknife(evaluation) * _heterogeneity(spreads)[1]
    factor = math.exp(min(evaluation.level().z * math.sqrt(between_fits), 9))
    value, lower, upper = slope
    down, up = sorted([value / factor, value * factor])
    return Estimate(
        value,
        value - math.hypot(value - lower, value - down),
        value + math.hypot(upper - value, up - value),
    )


def _jackknife(evaluation: Evaluation) -> float:
    """Return the variance of a fit on new rows, over that between the folds' fits."""
    assert evaluation.folds is not None
    n_folds = int(evaluation.folds.max()) + 1
    return evaluation.n_train / len(evaluation.folds) * (n_folds - 1)


def uneven_rates(
    evaluation: Evaluation, predictions: Predictions
) -> dict[str, tuple[float, float]]:
    """Return the range of each class's rate, if chance does not explain it."""
    by_fold = _rates_by_fold(evaluation, predictions, evaluation.usable(predictions))
    ranges = {}
    for name in "sensitivity", "specificity":
        rates = _defined(by_fold, name)
        if _heterogeneity(rates)[2] < _UNEVEN_PVALUE:
            ranges[name] = min(rates).value, max(rates).value
    return ranges


def _rates_by_fold(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> list[Rates]:
    if evaluation.folds is None or predictions.flagged is None:
        return []
    return [
        confusion_rates(
            evaluation.target.take(fold), predictions.flagged[fold], _ONE_ERROR
        )
        for fold in evaluation.by_fold(rows)
    ]


def _defined(rates: list[Rates], name: str) -> list[Estimate]:
    found = (getattr(each, name) for each in rates)
    return [rate for rate in found if not math.isnan(rate.value)]


def _heterogeneity(estimates: list[Estimate]) -> tuple[float, float, float]:
    """Return their variance, what of it is clearly beyond chance, and its p-value."""
    if (freedom := len(estimates) - 1) < 1:
        return 0.0, 0.0, 1.0
    seen = variance(each.value for each in estimates)
    chance = fmean((each.upper - each.lower) ** 2 / 4 for each in estimates)
    pvalue = float(chdtrc(freedom, freedom * seen / chance)) if chance else 1.0
    return seen, seen - chance if pvalue < _EXCESS_PVALUE else 0.0, pvalue


def _widened(rate: Estimate, margin: float) -> Estimate:
    """Add an independent error to a Wilson interval, as if it had fewer rows."""
    value, lower, upper = rate
    inner, centre = lower if value > 0.5 else upper, (lower + upper) / 2
    if margin == 0 or not 0 < inner < 1:
        return rate
    # Either limit solves (value - limit) ** 2 = limit * (1 - limit) * z ** 2 / n.
    per_row = (value - inner) ** 2 / (inner * (1 - inner))
    wide = wilson_interval(
        value, 1 / (per_row + margin**2 / (centre * (1 - centre))), 1
    )
    return Estimate(value, min(lower, wide.lower), max(upper, wide.upper))
