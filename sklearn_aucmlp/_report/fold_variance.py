"""Widen intervals by what varies between the fits of a cross-validation."""

import math
from statistics import fmean, variance

import numpy as np
from scipy.special import chdtrc

from .._utils.typing import Mask
from ..metrics._intervals import Estimate, normal_quantile, wilson_interval
from ..metrics._rates import Rates, confusion_rates
from .evaluation import Evaluation, Predictions

RATES = Rates._fields[4:]
# Each of two rows trains the fit that tests the other, so a chance likeness counts
# twice. On a weak signal, that about doubles the variance of one fixed model's figure.
# benchmarks/report_coverage.py measures the coverage.
_WIDENING = math.sqrt(2)
_UNEVEN_PVALUE = 0.001


def widening(*models: Predictions) -> float:
    """Return the factor on the standard error of a figure of these models."""
    return (
        _WIDENING if any(predictions.cross_validated for predictions in models) else 1.0
    )


def widened_rates(
    rates: Rates, evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> dict[str, Estimate]:
    """Add to each rate's interval how far the true rate varies from fit to fit.

    The folds' mean averages that away, but the model that is used is a single fit.
    Where each fit chose its cut-off, the rate of all rows is tried at each of those.
    Else it shows in how much more the folds' own rates differ than chance explains.
    """
    found = {name: getattr(rates, name) for name in RATES}
    if not predictions.cross_validated:
        return found
    z = normal_quantile(evaluation.confidence)
    target, score = evaluation.target.take(rows), predictions.score[rows]
    by_cut = [
        confusion_rates(target, score >= cut, 1) for cut in predictions.fold_thresholds
    ]
    by_fit = by_cut or _rates_by_fold(evaluation, predictions, rows)
    for name, rate in found.items():
        seen, chance = _variances(_defined(by_fit, name))
        # A few fits show a variance only roughly, and they share most of their rows.
        between_fits = 3 * seen if by_cut else 2 * max(seen - chance, 0)
        found[name] = _widened(rate, z * math.sqrt(between_fits))
    return found


def uneven_rates(
    evaluation: Evaluation, predictions: Predictions
) -> dict[str, tuple[float, float]]:
    """Return the range of each class's rate, if chance does not explain it."""
    by_fold = _rates_by_fold(evaluation, predictions, evaluation.usable(predictions))
    ranges = {}
    for name in "sensitivity", "specificity":
        rates = _defined(by_fold, name)
        (seen, chance), freedom = _variances(rates), len(rates) - 1
        if chance and chdtrc(freedom, freedom * seen / chance) < _UNEVEN_PVALUE:
            ranges[name] = min(rates).value, max(rates).value
    return ranges


def _rates_by_fold(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> list[Rates]:
    if evaluation.folds is None or predictions.flagged is None:
        return []
    parts = (
        rows & (evaluation.folds == fold) for fold in np.unique(evaluation.folds[rows])
    )
    # With a quantile of 1, half of an interval is a standard error.
    return [
        confusion_rates(evaluation.target.take(part), predictions.flagged[part], 1)
        for part in parts
    ]


def _defined(rates: list[Rates], name: str) -> list[Estimate]:
    found = (getattr(each, name) for each in rates)
    return [rate for rate in found if not math.isnan(rate.value)]


def _variances(rates: list[Estimate]) -> tuple[float, float]:
    """Return the variance between some rates, and the mean variance of one."""
    if len(rates) < 2:
        return 0.0, 0.0
    chance = fmean((rate.upper - rate.lower) ** 2 / 4 for rate in rates)
    return variance(rate.value for rate in rates), chance


def _widened(rate: Estimate, margin: float) -> Estimate:
    """Add an independent error to a Wilson interval, as if it had fewer rows."""
    value, lower, upper = rate
    inner, centre = lower if value > 0.5 else upper, (lower + upper) / 2
    if margin == 0 or not 0 < inner < 1:
        return rate
    # Either limit solves (value - limit) ** 2 = limit * (1 - limit) * z ** 2 / n.
    per_row = (value - inner) ** 2 / (inner * (1 - inner))
    return wilson_interval(
        value, 1 / (per_row + margin**2 / (centre * (1 - centre))), 1
    )
