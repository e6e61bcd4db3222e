"""Ask a fitted classifier of any kind for its scores, predictions and cut-off."""

import math
from typing import Any

import numpy as np

from .._cv.nested import last_step, own_values
from .._table.target import Target, rows_of_class
from ..metrics._rates import is_cut_off
from ..metrics._response import get_response
from ..metrics._rules import is_rule
from .evaluation import Predictions


def is_model(value: Any) -> bool:
    """Tell a classifier from a vector of scores."""
    return hasattr(type(value), "fit") or hasattr(type(value), "predict")


def check_model(model: Any, name: str) -> None:
    if isinstance(model, type) or not is_model(model):
        raise ValueError(
            f"{name} must be a classifier, such as LogisticRegression(); got "
            f"{model if isinstance(model, type) else type(model).__name__}."
        )


def default_name(model: Any) -> str:
    return type(last_step(model)).__name__


def predict(model: Any, X: Any, target: Target) -> Predictions:
    """Return a fitted classifier's predictions for the report's positive class."""
    response = get_response(model, X)
    column = _positive_column(model, target)
    score = ranking = response.ranking(column)
    if is_probability := response.probabilities is not None:
        score = response.probability(column).clip(0, 1)  # against rounding errors
    calls = model.predict(X)
    flagged = rows_of_class(calls, target.classes, target.pos_index, "predict")

    # A model may cut in ways that no attribute shows, so a threshold is reported only
    # if it reproduces `predict`.
    threshold = _own_cut_off(model, 0.5 if is_probability else 0.0)
    if not ((score >= threshold) == flagged)[score != threshold].all():
        threshold = math.nan
    return Predictions(score, ranking, is_probability, flagged, threshold)


def cut_off_rule(model: Any) -> Any:
    """Return the ``threshold`` parameter of a model or of one it wraps, or None."""
    rules = (getattr(part, "threshold", None) for part in _layers(model))
    return next((rule for rule in rules if is_rule(rule) or is_cut_off(rule)), None)


def describe(models: dict[str, Any]) -> dict[str, str]:
    """Return each model's parameters, and the first one's cut-off rule and seed."""
    first = next(iter(models.values()))
    rule, seeds = cut_off_rule(first), own_values(first, "random_state")
    setup = {f"Model {name!r}": repr(model) for name, model in models.items()} | {
        "Cut-off rule": "the model's own predict" if rule is None else repr(rule),
        "Seed of the model": ", ".join(map(repr, seeds)) or "its default",
    }
    if hasattr(last_step(first), "best_estimator_"):
        setup["Chosen by the search"] = repr(last_step(first).best_estimator_)
    return setup


def _positive_column(model: Any, target: Target) -> int:
    labels = target.classes.tolist()
    known = np.asarray(getattr(model, "classes_", ())).tolist()
    if len(known) != 2 or any(label not in known for label in labels):
        raise ValueError(f"It was fitted on the classes {known}, but y has {labels}.")
    return known.index(labels[target.pos_index])


def _own_cut_off(model: Any, default: float) -> float:
    for part in _layers(model):
        for name in ("threshold_", "best_threshold_", "threshold"):
            if is_cut_off(value := getattr(part, name, None)):
                return float(value)  # type: ignore[arg-type]
    return default


def _layers(model: Any) -> list[Any]:
    """Return a model, and within pipelines and searches the one that predicts."""
    model = last_step(model)
    inner = getattr(model, "best_estimator_", getattr(model, "estimator", None))
    return [model, *_layers(inner)] if is_model(inner) else [model]
