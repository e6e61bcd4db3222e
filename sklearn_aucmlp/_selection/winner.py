"""Ask the refitted winner for scores and explanations, in the selector's terms."""

from itertools import zip_longest
from typing import Any

import numpy as np

from .._cv.nested import own_pos_label
from .._estimator.decision import signed_decision
from .._utils.caller import warn_caller
from .._utils.spelling import listed
from .._utils.typing import Array
from ..metrics._response import METHODS, get_response


def cut_scores(model: Any, X: Any, pos_index: int, probability: bool) -> Array:
    """Return the scores for ``pos_label``, on the scale of the cut-off."""
    return get_response(model, X, [METHODS[int(probability)]]).ranking(pos_index)


def distance(score: Array, cut: float, pos_index: int, probability: bool) -> Array:
    """Return the ``decision_function`` of such scores."""
    if probability:
        # A plain difference would round all tiny probabilities to one value.
        margin = _log_odds(score) - _log_odds(cut)
    else:
        with np.errstate(over="ignore"):
            margin = np.nan_to_num(score - cut)
    return signed_decision(margin, score >= cut, pos_index)


def explain(model: Any, X: Any, classes: Array, pos_index: int) -> Any:
    """Return a model's explanation, turned if it is of the other class."""
    found = model.explain(X)
    label = own_pos_label(model)
    own_index = 1 if label is None else classes.tolist().index(label)
    if getattr(model, "_pos_index", own_index) == pos_index:
        return found
    return type(found)(-found.values, -found.base_value, found.feature_names)


def unchecked_names(model: Any, X: Any) -> list[str] | None:
    """Return the column names of fit, if the model has not noted them itself.

    scikit-learn ignores names that are numbers and, before 1.9, those of Polars 2.
    """
    return None if hasattr(model, "feature_names_in_") else _column_names(X)


def warn_of_other_names(X: Any, fitted: list[str] | None) -> None:
    """Warn, and do not refuse: the model may yet pick its columns by name."""
    names = None if fitted is None else _column_names(X)
    if fitted is None or names is None or names == fitted:
        return
    changes = [(now, then) for now, then in zip_longest(names, fitted) if now != then]
    now, then = zip(*changes, strict=True)
    warn_caller(
        f"The feature names should match those of fit, but X has {listed(now)} in the "
        f"place of {listed(then)}. The winner may take its columns by position."
    )


def _column_names(X: Any) -> list[str] | None:
    labels = getattr(X, "columns", None)
    if hasattr(X, "num_rows"):  # Arrow's columns are the values
        labels = getattr(X, "column_names", None)
    return None if labels is None else list(map(str, labels))


def _log_odds(probability: Array | float) -> Array:
    """Return the logit, with 0 and 1 just beyond every other float's."""
    tiniest = np.finfo(np.float64).smallest_subnormal
    log_p = np.log(np.maximum(probability, tiniest)) - np.less_equal(probability, 0)
    return log_p - np.log(np.maximum(1 - probability, 2.0**-54))
