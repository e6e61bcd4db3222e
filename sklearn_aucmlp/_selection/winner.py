"""Ask a fitted candidate for scores and explanations, in the selector's terms.

Those terms are the selector's positive class, its prevalence and its columns.
"""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._cv.nested import own_pos_label
from .._estimator.decision import signed_decision
from .._table.target import Target
from .._utils.spelling import listed
from .._utils.typing import Array
from ..metrics._response import get_response


def positive_scores(model: Any, X: Any, pos_index: int, probability: bool) -> Array:
    """Return the probability of the positive class, or else its decision score."""
    method = "predict_proba" if probability else "decision_function"
    return get_response(model, X, [method]).ranking(pos_index)


def both_classes(risk: Array, pos_index: int) -> Array:
    """Turn probabilities of the positive class into those of ``predict_proba``."""
    return np.column_stack([1 - risk, risk] if pos_index else [risk, 1 - risk])


def shift_log_odds(probability: Array, shift: float) -> Array:
    """Return the probabilities whose log-odds are greater by `shift`."""
    return expit(finite_logit(probability) + shift) if shift else probability


def prevalence_shift(target: Target, prevalence: float | None) -> float:
    """Return what turns log-odds that suit these rows into those of the population."""
    share = np.average(target.positive, weights=target.weight)
    return 0.0 if prevalence is None else float(logit(prevalence) - logit(share))


def distance(score: Array, cut: float, pos_index: int, probability: bool) -> Array:
    """Return the selector's ``decision_function`` for scores of the positive class."""
    if probability:
        # A plain difference would round all tiny probabilities to one value.
        margin = finite_logit(score) - finite_logit(cut)
    else:
        with np.errstate(over="ignore"):
            margin = np.nan_to_num(score - cut)
    return signed_decision(margin, score >= cut, pos_index)


def explain(model: Any, X: Any, classes: Array, pos_index: int, shift: float) -> Any:
    """Return a model's explanation, as one of the selector's log-odds."""
    found = model.explain(X)
    label = own_pos_label(model)
    own_index = 1 if label is None else classes.tolist().index(label)
    sign = 1 if getattr(model, "_pos_index", own_index) == pos_index else -1
    base_value = sign * found.base_value + shift
    return type(found)(sign * found.values, base_value, found.feature_names)


def column_labels(X: Any) -> list[Any] | None:
    """Return the column labels of a data frame, or None if `X` is no frame."""
    # The `columns` of an Arrow table are its values.
    labels = getattr(X, "column_names" if _is_arrow(X) else "columns", None)
    return None if labels is None else list(labels)


def select_columns(X: Any, fitted: list[str] | None) -> Any:
    """Return the columns of fit from a later data frame, in their order.

    The winner cannot be trusted to check. LightGBM takes columns by position, and so
    does scikit-learn if their names are numbers.
    """
    names = list(map(str, column_labels(X) or ())) if fitted else []
    if not fitted or names in ([], fitted):
        return X
    counts = Counter(names)
    if unmatched := [name for name in fitted if counts[name] != 1]:
        raise ValueError(
            "The feature names should match those that were passed during fit, but X "
            f"lacks or repeats {listed(unmatched)}."
        )
    position_of = {name: position for position, name in enumerate(names)}
    positions = [position_of[name] for name in fitted]
    return X.select(positions) if _is_arrow(X) else getattr(X, "iloc", X)[:, positions]


def finite_logit(probability: Array | float) -> Array:
    """Return the logit, with those of 0 and 1 just beyond that of any other float."""
    tiniest = np.finfo(np.float64).smallest_subnormal
    log_p = np.log(np.maximum(probability, tiniest)) - np.less_equal(probability, 0)
    return log_p - np.log(np.maximum(1 - probability, 2.0**-54))


def _is_arrow(X: Any) -> bool:
    return type(X).__module__.startswith("pyarrow")
