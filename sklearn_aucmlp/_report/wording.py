"""Say in words what the models are, how they are cut, and where the folds are from."""

import inspect
import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from .._cv.nested import is_named, last_step
from .._cv.splits import is_fold_count
from ..metrics._rules import (
    Cost,
    MinPrecision,
    MinSensitivity,
    MinSpecificity,
    Rule,
    TopShare,
)
from .classifiers import cut_off_rule
from .evaluation import Predictions

_MAX_ITEMS = 8  # A longer list of settings is only counted.


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def point_title(point: float | Rule) -> str:
    """Return the heading of an operating point."""
    match point:
        case TopShare(share):
            return f"Top {percent(share)}"
        case MinSensitivity(rate):
            return f"Sensitivity {percent(rate)}{_confidence(point)}"
        case MinSpecificity(rate):
            return f"Specificity {percent(rate)}{_confidence(point)}"
        case MinPrecision(rate):
            return f"PPV {percent(rate)}"
        case Cost(false_positive, false_negative):
            return f"Costs {false_positive:.10g} to {false_negative:.10g}"
        case "youden":
            return "Youden"
        case "kde":
            return "Smoothed Youden"
    return f"Risk from {percent(float(point))}"


def band_names(points: Sequence[float | Rule]) -> list[str]:
    """Name the three bands around a cut-off for ruling out and one for ruling in."""
    n_ruling_out = sum(isinstance(point, MinSensitivity) for point in points)
    n_ruling_in = sum(isinstance(p, MinSpecificity | MinPrecision) for p in points)
    is_triage = len(points) == 2 and n_ruling_out == n_ruling_in == 1
    return ["Rule-out", "Grey zone", "Rule-in"] if is_triage else []


def rule_in_words(rule: Rule) -> str:
    """Return what a rule aims at, to follow "chosen for"."""
    match rule:
        case TopShare(share):
            return f"flagging at most {percent(share)} of the rows"
        case MinSensitivity(rate):
            return f"a sensitivity of at least {percent(rate)}{_confidence(rule)}"
        case MinSpecificity(rate):
            return f"a specificity of at least {percent(rate)}{_confidence(rule)}"
        case MinPrecision(rate):
            return f"a PPV of at least {percent(rate)}"
        case Cost(false_positive, false_negative):
            return (
                f"the least cost, at {false_positive:g} for a false positive and "
                f"{false_negative:g} for a false negative"
            )
    smoothed = ", after smoothing" if rule == "kde" else ""
    return f"the greatest sum of sensitivity and specificity{smoothed}"


def _confidence(rule: MinSensitivity | MinSpecificity) -> str:
    if rule.confidence is None:
        return ""
    return f" with {percent(rule.confidence)} confidence"


def describe_model(
    name: str, model: BaseEstimator, predictions: Predictions, *, in_folds: bool
) -> str:
    """Say what a classifier is, and how it flags rows."""
    sentences = [f"{name!r} is {model_in_words(model)}."]
    if not in_folds and hasattr(last_step(model), "best_estimator_"):
        winner = model_in_words(last_step(model).best_estimator_)
        sentences.append(f"Its search chose {winner}.")
    if in_folds and isinstance(rule := cut_off_rule(model), Rule):
        aim = rule_in_words(rule)
        sentences.append(f"Each fit chose its cut-off on its training rows, for {aim}.")
    else:
        own = "Its own predictions say which rows are flagged."
        sentences.append(_cut_off_in_words(predictions) or own)
    return " ".join(sentences)


def describe_scores(name: str, predictions: Predictions) -> str:
    """Say what some given scores are, and how they flag rows."""
    kind = "risk" if predictions.is_probability else "score"
    given = f"{name!r} is a {kind} that was given for each row."
    return f"{given} {_cut_off_in_words(predictions)}".rstrip()


def describe_folds(cv: Any, seed: object) -> str:
    """Say where the folds came from."""
    if is_fold_count(cv):
        seed = 0 if seed is None else seed
        how = f"the seed {seed}" if isinstance(seed, Real) else "a generator"
        return f"The folds were stratified, and shuffled with {how}."
    if hasattr(cv, "split"):
        return f"The folds were made by {model_in_words(cv)}."
    return "The folds were given as a list."


def _cut_off_in_words(predictions: Predictions) -> str:
    kind = "risk" if predictions.is_probability else "score"
    if cuts := predictions.fold_thresholds:
        span = f"{min(cuts):.3g} to {max(cuts):.3g}"
        return f"It flags a row from a {kind} of {span}, depending on the fold."
    if math.isnan(predictions.threshold):
        return ""
    return f"It flags a row from a {kind} of {predictions.threshold:.6g}."


def model_in_words(model: object) -> str:
    """Name a model, with the settings that differ from its defaults.

    Its cut-off is left out, since the parameter may have changed since the fit.
    """
    if isinstance(model, Pipeline):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return ", then ".join(map(model_in_words, steps))
    settings = _changed_settings(model)
    if hasattr(model, "predict") and hasattr(model, "pos_label"):
        settings.pop("threshold", None)
    parts = [f"{name}: {_value_in_words(value)}" for name, value in settings.items()]
    return type(model).__name__ + (f" ({'; '.join(parts)})" if parts else "")


def _changed_settings(model: Any) -> dict[str, Any]:
    """Return the parameters of an estimator or splitter that are not its defaults."""
    parameters = inspect.signature(type(model).__init__).parameters
    if hasattr(model, "get_params"):
        values = model.get_params(deep=False)
    else:
        values = {name: vars(model)[name] for name in parameters if name in vars(model)}
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    return {
        name: value
        for name, value in values.items()
        if _value_in_words(value) != _value_in_words(defaults.get(name))
    }


def _value_in_words(value: Any) -> str:
    if isinstance(value, str | Real) or value is None:
        return str(value)
    if isinstance(value, Rule):
        return rule_in_words(value)
    if hasattr(value, "__name__"):  # a function or a class
        return str(value.__name__)
    if hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
        return model_in_words(value)
    if not hasattr(value, "__len__") or getattr(value, "ndim", 1) != 1:
        return type(value).__name__
    if not 0 < len(value) <= _MAX_ITEMS:
        return f"{len(value):,} values" if len(value) else "none"
    if isinstance(value, dict):
        return ", ".join(f"{key} = {_value_in_words(v)}" for key, v in value.items())
    if is_named(value) and hasattr(value[1], "fit"):
        return _value_in_words(value[1])
    return ", ".join(map(_value_in_words, value))
