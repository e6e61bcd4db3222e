"""Compute a report's tables of metrics, counts, folds and predictions."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array, Mask
from ..metrics import _estimates
from ..metrics._auc import auc_and_errors
from ..metrics._estimates import allowing_for_unseen_errors, average_precision
from ..metrics._intervals import ONE_ERROR, Estimate
from ..metrics._rates import confusion_rates
from .evaluation import ALL_ROWS, Evaluation, Predictions
from .rates import RATES, rates_of
from .stability import scale_error

_METRICS = ("model", "subgroup", "metric", "value", "lower", "upper")
_SIZES = "n_rows", "n_positive"
_COUNTS = "model", "subgroup", *_SIZES, "threshold", "tp", "fp", "fn", "tn"
_FOLDS = "model", "fold", *_SIZES, "auc", "threshold", *RATES[:2], "site"
# A score with this many rows per distinct value is treated as a set of grades. Without
# the correction for those in `_average_precision`, the interval of a graded score that
# was pooled over sites covered the truth only 76% of the time in simulations.
_COARSE_TIES = 10


def measure_models(evaluation: Evaluation) -> tuple[Columns, Columns]:
    """Return the metrics and the counts of each model in each subgroup."""
    metrics, counts = [], []
    for model, predictions in evaluation.models.items():
        is_near_chance = False
        for subgroup, rows in evaluation.subgroups(evaluation.usable(predictions)):
            found, confusion = _measure(evaluation, predictions, rows)
            if subgroup == ALL_ROWS and _stands_in_for_a_fit(evaluation, model):
                is_near_chance = found["auc"].lower < 0.5
            if is_near_chance and predictions.is_probability:
                # A fit that finds next to no signal can have any slope.
                slope = found["calibration_slope"].value
                found["calibration_slope"] = Estimate(slope, math.nan, math.nan)
            metrics += [
                (model, subgroup, metric, *estimate)
                for metric, estimate in found.items()
                if not math.isnan(estimate.value)
            ]
            sizes = map(evaluation.n_rows, (rows, rows & evaluation.target.positive))
            counts.append((model, subgroup, *sizes, predictions.threshold, *confusion))
    return as_columns(_METRICS, metrics), as_columns(_COUNTS, counts)


def _stands_in_for_a_fit(evaluation: Evaluation, model: str) -> bool:
    """Tell whether a model's figures are meant for its fit on all rows."""
    is_fitted = model in evaluation.stability.get("model", ())
    return is_fitted and evaluation.is_for_final_fit


def tabulate_folds(evaluation: Evaluation) -> Columns:
    """Return one line for each model and each test fold."""
    records = []
    for model, predictions in evaluation.models.items():
        if evaluation.folds is None:
            break
        for rows in evaluation.by_fold(evaluation.usable(predictions)):
            fold, target = int(evaluation.folds[rows][0]), evaluation.target.take(rows)
            cuts, rates = predictions.fold_thresholds, [math.nan] * 2
            if predictions.flagged is not None:
                found = confusion_rates(target, predictions.flagged[rows], ONE_ERROR)
                rates = [found.sensitivity.value, found.specificity.value]
            sizes = len(target.positive), int(target.positive.sum())
            auc, _ = auc_and_errors(target, predictions.ranking[rows])
            cut = cuts[fold] if cuts else predictions.threshold
            site = evaluation.sites[fold] if evaluation.sites else ""
            records.append((model, fold, *sizes, auc, cut, *rates, site))
    return as_columns(_FOLDS, records)


def list_predictions(evaluation: Evaluation) -> Columns:
    """Return one line for each model and each row that it was tested on."""
    models, n = list(evaluation.models.values()), len(evaluation.rows)
    shared = {
        "row": evaluation.rows,
        "fold": evaluation.folds,
        "y_true": evaluation.target.labels,
    }
    return {
        "model": np.array(list(evaluation.models), dtype=object).repeat(n),
        **{k: np.tile(v, len(models)) for k, v in shared.items() if v is not None},
        "score": np.concatenate([predictions.score for predictions in models]),
        "ranking": np.concatenate([predictions.ranking for predictions in models]),
        "flagged": np.concatenate([_flags(predictions) for predictions in models]),
    }


def _flags(predictions: Predictions) -> Array:
    """Return 1 or 0 for each entry, and NaN where there is no score or cut-off."""
    if predictions.flagged is None:
        return np.full(len(predictions.score), np.nan)
    return np.where(np.isnan(predictions.score), np.nan, predictions.flagged)


def _measure(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> tuple[dict[str, Estimate], Sequence[float]]:
    """Return one model's metrics on some rows, and its four confusion counts."""
    level, ranked = evaluation.level(predictions), rows & evaluation.ranked(predictions)
    auc = evaluation.auc(predictions, ranked)
    found = {
        "auc": auc.interval(level),
        "average_precision": _average_precision(evaluation, predictions, ranked),
    }
    confusion: Sequence[float] = [math.nan] * 4
    if predictions.flagged is not None:
        rates = rates_of(evaluation, predictions, rows)
        confusion = rates[:4]
        found |= {name: getattr(rates, name) for name in RATES}
    if predictions.is_probability:
        found |= _calibration(evaluation, predictions, rows)
    return found, confusion


def _calibration(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> dict[str, Estimate]:
    """Return the metrics of a model's risks."""
    target = evaluation.take(rows)
    risk = predictions.score[rows]
    level = evaluation.level(predictions)

    def measure(metric: Callable[..., Estimate]) -> Estimate:
        return allowing_for_unseen_errors(metric, target, risk, level)

    slope = _estimates.calibration_slope(target, risk, level)
    factor = math.exp(level.z * scale_error(evaluation, predictions))
    return {
        "brier": measure(_estimates.brier),
        "calibration_slope": _uncertain_by(factor, slope),
        "calibration_intercept": measure(_estimates.calibration_intercept),
        "observed_expected": measure(_estimates.observed_expected),
    }


def _uncertain_by(factor: float, estimate: Estimate) -> Estimate:
    """Widen an interval for a figure that may also be off by a factor, either way."""
    if factor == 1:
        return estimate
    value, lower, upper = estimate
    least, most = sorted([value / factor, value * factor])
    down = math.hypot(value - lower, value - least)
    up = math.hypot(upper - value, most - value)
    return Estimate(value, value - down, value + up)


def _average_precision(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> Estimate:
    """Return the average precision of the rows' ranks within their folds."""
    ranking, level = predictions.ranking, evaluation.level(predictions)
    folds = evaluation.by_fold(rows)
    found = average_precision(evaluation.take(rows), ranking[rows], level, len(folds))
    if len(folds) < 2 or len(np.unique(ranking[rows])) > rows.sum() / _COARSE_TIES:
        return found
    # The folds cut a coarse score's grades at different ranks, so together they look
    # finer than any of them is. The lower limit drops by what that adds.
    own = [average_precision(evaluation.take(f), ranking[f], level) for f in folds]
    gain = found.value - np.mean([each.value for each in own])
    return found._replace(lower=max(found.lower - gain, 0)) if gain > 0 else found
