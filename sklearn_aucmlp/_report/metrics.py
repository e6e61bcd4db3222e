"""A report's tables of metrics, counts and predictions, as dicts of columns."""

import math
from collections.abc import Sequence

import numpy as np

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array, Mask
from ..metrics._estimates import (
    auc_estimate,
    average_precision,
    brier,
    calibration_intercept,
    calibration_slope,
)
from ..metrics._intervals import Estimate, normal_quantile
from ..metrics._rates import Rates, confusion_rates
from .evaluation import Evaluation, Predictions
from .fold_variance import widened_rates, widening

_METRICS = ("model", "subgroup", "metric", "value", "lower", "upper")
_COUNTS = ("model", "subgroup", "n_rows", "n_positive", "threshold", *Rates._fields[:4])


def measure_models(evaluation: Evaluation) -> tuple[Columns, Columns]:
    """Return the metrics and the counts of each model in each subgroup."""
    metrics, counts = [], []
    subgroups = evaluation.subgroups()
    for model, predictions in evaluation.models.items():
        z = normal_quantile(evaluation.confidence) * widening(predictions)
        usable = evaluation.usable(predictions)
        for subgroup, members in subgroups.items():
            rows = usable & members
            if not rows.any():
                continue
            found, confusion = _measure(evaluation, predictions, rows, z)
            metrics += [
                (model, subgroup, metric, *estimate)
                for metric, estimate in found.items()
                if not math.isnan(estimate.value)
            ]
            sizes = (
                evaluation.n_rows(rows),
                evaluation.n_rows(rows & evaluation.target.positive),
            )
            counts.append((model, subgroup, *sizes, predictions.threshold, *confusion))
    return as_columns(_METRICS, metrics), as_columns(_COUNTS, counts)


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
    if predictions.flagged is None:
        return np.full(len(predictions.score), np.nan)
    return np.where(np.isnan(predictions.ranking), np.nan, predictions.flagged)


def _measure(
    evaluation: Evaluation, predictions: Predictions, rows: Mask, z: float
) -> tuple[dict[str, Estimate], Sequence[float]]:
    target = evaluation.target.take(rows)
    score, ranking = predictions.score[rows], predictions.ranking[rows]
    found = {
        "auc": auc_estimate(target, ranking, z),
        "average_precision": average_precision(target, ranking, z),
    }
    confusion: Sequence[float] = [math.nan] * 4
    if predictions.flagged is not None:
        rates = confusion_rates(target, predictions.flagged[rows], z)
        confusion = rates[:4]
        found |= widened_rates(rates, evaluation, predictions, rows)
    if predictions.is_probability:
        found["brier"] = brier(target, score, z)
        found["calibration_slope"] = calibration_slope(target, score, z)
        found["calibration_intercept"] = calibration_intercept(target, score, z)
    return found, confusion
