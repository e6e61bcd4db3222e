"""Compute a report's tables of metrics, counts, folds and predictions."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array, Mask
from ..metrics import _estimates
from ..metrics._auc import auc_and_errors
from ..metrics._estimates import allowing_for_unseen_errors, average_precision
from ..metrics._intervals import ONE_ERROR, Estimate
from ..metrics._rates import Rates, confusion_rates
from .evaluation import ALL_ROWS, Evaluation, Predictions
from .rates import RATES, rates_of
from .stability import is_coarse, scale_error


class Metric(NamedTuple):
    """A line of ``metrics_``."""

    model: str
    subgroup: str
    metric: str
    value: float
    lower: float
    upper: float


class Counts(NamedTuple):
    """A line of ``counts_``. Without a cut-off, the last four are NaN."""

    model: str
    subgroup: str
    n_rows: int
    n_positive: int
    threshold: float
    tp: float = math.nan
    fp: float = math.nan
    fn: float = math.nan
    tn: float = math.nan


class Fold(NamedTuple):
    """A line of ``folds_``."""

    model: str
    fold: int
    n_rows: int
    n_positive: int
    auc: float
    threshold: float
    sensitivity: float
    specificity: float
    site: str


def measure_models(evaluation: Evaluation) -> tuple[Columns, Columns]:
    """Return the metrics and the counts of each model in each subgroup."""
    metrics = []
    counts = []
    for model, predictions in evaluation.models.items():
        is_near_chance = False
        for subgroup, rows in evaluation.subgroups(evaluation.usable(predictions)):
            rates = None
            if predictions.flagged is not None:
                rates = rates_of(evaluation, predictions, rows)
            counts.append(_count(evaluation, model, subgroup, rows, rates))
            found = _measure(evaluation, predictions, rows, rates)
            if subgroup == ALL_ROWS and _stands_in_for_a_fit(evaluation, model):
                is_near_chance = found["auc"].lower < 0.5
            if is_near_chance and predictions.is_probability:
                # A fit that finds next to no signal can have any slope.
                slope = found["calibration_slope"].value
                found["calibration_slope"] = Estimate(slope, math.nan, math.nan)
            metrics += [
                Metric(model=model, subgroup=subgroup, metric=name, **each._asdict())
                for name, each in found.items()
                if not math.isnan(each.value)
            ]
    return as_columns(Metric._fields, metrics), as_columns(Counts._fields, counts)


def _count(
    evaluation: Evaluation, model: str, subgroup: str, rows: Mask, rates: Rates | None
) -> Counts:
    counts = Counts(
        model=model,
        subgroup=subgroup,
        n_rows=evaluation.n_rows(rows),
        n_positive=evaluation.n_rows(rows & evaluation.target.positive),
        threshold=evaluation.models[model].threshold,
    )
    if rates is None:
        return counts
    return counts._replace(tp=rates.tp, fp=rates.fp, fn=rates.fn, tn=rates.tn)


def _stands_in_for_a_fit(evaluation: Evaluation, model: str) -> bool:
    """Tell whether a model's figures are meant for its fit on all rows."""
    is_fitted = model in evaluation.stability.get("model", ())
    return is_fitted and evaluation.is_for_final_fit


def tabulate_folds(evaluation: Evaluation) -> Columns:
    """Return one line for each model and each test fold."""
    if evaluation.folds is None:
        return as_columns(Fold._fields, [])
    lines = [
        _measure_fold(evaluation, model, int(evaluation.folds[rows][0]), rows)
        for model, predictions in evaluation.models.items()
        for rows in evaluation.by_fold(evaluation.usable(predictions))
    ]
    return as_columns(Fold._fields, lines)


def _measure_fold(evaluation: Evaluation, model: str, fold: int, rows: Mask) -> Fold:
    predictions = evaluation.models[model]
    target = evaluation.target.take(rows)
    auc, _ = auc_and_errors(target, predictions.ranking[rows])
    sensitivity = specificity = math.nan
    if predictions.flagged is not None:
        rates = confusion_rates(target, predictions.flagged[rows], ONE_ERROR)
        sensitivity = rates.sensitivity.value
        specificity = rates.specificity.value
    cuts = predictions.fold_thresholds
    return Fold(
        model=model,
        fold=fold,
        n_rows=len(target.positive),
        n_positive=int(target.positive.sum()),
        auc=auc,
        threshold=cuts[fold] if cuts else predictions.threshold,
        sensitivity=sensitivity,
        specificity=specificity,
        site=evaluation.fold_sites[fold] if evaluation.fold_sites else "",
    )


def list_predictions(evaluation: Evaluation) -> Columns:
    """Return one line for each model and each row that it was tested on."""
    names = np.array(list(evaluation.models), dtype=object)
    models = list(evaluation.models.values())
    table = {
        "model": names.repeat(len(evaluation.rows)),
        "row": np.tile(evaluation.rows, len(models)),
    }
    if evaluation.folds is not None:
        table["fold"] = np.tile(evaluation.folds, len(models))
    return table | {
        "y_true": np.tile(evaluation.target.labels, len(models)),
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
    evaluation: Evaluation, predictions: Predictions, rows: Mask, rates: Rates | None
) -> dict[str, Estimate]:
    """Return one model's metrics on some rows, with its `rates` if it has a cut-off."""
    level = evaluation.level(predictions)
    ranked = rows & evaluation.ranked(predictions)
    found = {
        "auc": evaluation.auc(predictions, ranked).interval(level),
        "average_precision": _average_precision(evaluation, predictions, ranked),
    }
    if rates is not None:
        found |= {name: getattr(rates, name) for name in RATES}
    if predictions.is_probability:
        found |= _calibration(evaluation, predictions, rows)
    return found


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
    ranking = predictions.ranking
    level = evaluation.level(predictions)
    folds = evaluation.by_fold(rows)
    found = average_precision(evaluation.take(rows), ranking[rows], level, len(folds))
    if len(folds) < 2 or not is_coarse(ranking[rows]):
        return found
    # The folds cut a coarse score's grades at different ranks, so together they look
    # finer than any of them is. The lower limit drops by what that adds. Without this,
    # the interval of grades that were pooled over sites covered 76% in simulations.
    own = [average_precision(evaluation.take(f), ranking[f], level) for f in folds]
    gain = found.value - np.mean([each.value for each in own])
    return found._replace(lower=max(found.lower - gain, 0)) if gain > 0 else found
