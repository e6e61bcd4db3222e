"""Ask a fitted classifier of any kind for its scores, predictions and cut-off."""

import math
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._cv.nested import last_step, own_values
from .._table.target import Target, rows_of_class
from .._utils.typing import Mask
from ..metrics._rates import is_cut_off
from ..metrics._response import get_response
from ..metrics._rules import Rule, is_rule
from .evaluation import Predictions


def is_model(value: object) -> bool:
    """Tell a classifier from a vector of scores."""
    return hasattr(type(value), "fit") or hasattr(type(value), "predict")


def check_model(model: object, name: str) -> None:
    if isinstance(model, type) or not is_model(model):
        raise ValueError(
            f"{name} must be a classifier, such as LogisticRegression(); got "
            f"{model if isinstance(model, type) else type(model).__name__}."
        )


def default_name(model: BaseEstimator) -> str:
    return type(last_step(model)).__name__


def predict(model: BaseEstimator, X: Any, target: Target) -> Predictions:
    """Return a fitted classifier's predictions for the report's positive class."""
    response = get_response(model, X)
    column = _positive_column(model, target)
    ranking = response.ranking(column)
    score = ranking
    if is_probability := response.probabilities is not None:
        score = response.probability(column).clip(0, 1)  # against rounding errors
    found = Predictions(
        score=score,
        ranking=ranking,
        is_probability=is_probability,
        flagged=_flagged(model, X, target),
    )

    # A model may cut in ways that no attribute shows, so a threshold is reported only
    # if it reproduces `predict`.
    threshold = _own_cut_off(model, _default_cut_off(found))
    if not ((score >= threshold) == found.flagged)[score != threshold].all():
        threshold = math.nan
    return found._replace(threshold=threshold)


def predict_more(
    model: BaseEstimator, X: Any, target: Target, known: Predictions
) -> Predictions:
    """Return the scores and flags of further rows, with as few calls as it can."""
    method = "predict_proba" if known.is_probability else "decision_function"
    response = get_response(model, X, [method])
    score = response.ranking(_positive_column(model, target))
    if math.isnan(known.threshold):
        flagged = _flagged(model, X, target)
    else:
        flagged = score >= known.threshold
    return known._replace(score=score, ranking=score, flagged=flagged)


def _flagged(model: BaseEstimator, X: Any, target: Target) -> Mask:
    return rows_of_class(model.predict(X), target.classes, target.pos_index, "predict")


def cut_off_rule(model: BaseEstimator) -> float | Rule | None:
    """Return the ``threshold`` parameter of a model or of one it wraps, or None."""
    rules = (getattr(part, "threshold", None) for part in layers(model))
    return next((rule for rule in rules if is_rule(rule) or is_cut_off(rule)), None)


def threshold_to_share(
    model: BaseEstimator, predictions: Predictions
) -> float | Rule | None:
    """Return a model's rule, or the risk at which it was told to cut, or None."""
    threshold = cut_off_rule(model)
    if threshold is None or is_rule(threshold):
        return threshold
    # The parameter may have changed since the fit, so take the cut-off in use.
    in_use = predictions.threshold
    is_chosen = not math.isnan(in_use) and in_use != _default_cut_off(predictions)
    return in_use if is_chosen and predictions.is_probability else None


def takes_threshold(
    model: BaseEstimator | None, predictions: Predictions, threshold: float | Rule
) -> bool:
    """Tell whether a baseline should be cut by another model's `threshold`.

    `model` is None for a vector of scores.
    """
    if not (is_rule(threshold) or predictions.is_probability):
        return False
    if model is None:  # a yes-or-no test leaves no cut-off to choose
        return len(pd.unique(predictions.score[~np.isnan(predictions.score)])) > 2
    is_default = predictions.threshold == _default_cut_off(predictions)
    return is_default and not own_values(model, "threshold")


def layers(model: BaseEstimator) -> list[BaseEstimator]:
    """Return a model, and within pipelines and searches the one that predicts."""
    model = last_step(model)
    for name in ("best_estimator_", "estimator_", "estimator"):
        if is_model(inner := getattr(model, name, None)):
            return [model, *layers(inner)]
    return [model]


def _default_cut_off(predictions: Predictions) -> float:
    return 0.5 if predictions.is_probability else 0.0


def _positive_column(model: BaseEstimator, target: Target) -> int:
    labels = target.classes.tolist()
    known = np.asarray(getattr(model, "classes_", ())).tolist()
    if len(known) != 2 or any(label not in known for label in labels):
        raise ValueError(f"It was fitted on the classes {known}, but y has {labels}.")
    return known.index(labels[target.pos_index])


def _own_cut_off(model: BaseEstimator, default: float) -> float:
    for part in layers(model):
        for name in ("threshold_", "best_threshold_", "threshold"):
            value = getattr(part, name, math.nan)
            if is_cut_off(value):
                return float(value)
    return default
