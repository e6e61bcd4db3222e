"""Get a fitted candidate's scores and explanations for the selector.

These functions adapt them to the selector's positive class, prevalence and columns.
"""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._cv.nested import own_pos_label
from .._estimator.base import CutOff, RankingClassifier, cut_off_of
from .._estimator.decision import signed_decision
from .._model.explanation import Explanation
from .._table.header import match_names
from .._utils.typing import Array
from ..metrics._response import get_response


def positive_scores(model: Any, X: Any, pos_index: int, probability: bool) -> Array:
    """Return the probability of the positive class, or else its decision score."""
    method = "predict_proba" if probability else "decision_function"
    return get_response(model, X, [method]).ranking(pos_index)


def both_classes(risk: Array, pos_index: int) -> Array:
    """Turn risks of shape (n_rows,) into the (n_rows, 2) of ``predict_proba``."""
    return np.column_stack([1 - risk, risk] if pos_index else [risk, 1 - risk])


def shift_log_odds(probability: Array, shift: float) -> Array:
    """Return the probabilities whose log-odds are greater by `shift`."""
    return expit(finite_logit(probability) + shift) if shift else probability


def distance(score: Array, cut: float, pos_index: int, probability: bool) -> Array:
    """Return the selector's ``decision_function`` for scores of the positive class."""
    if probability:
        # A plain difference would round all tiny probabilities to one value.
        margin = finite_logit(score) - finite_logit(cut)
    else:
        with np.errstate(over="ignore"):
            margin = np.nan_to_num(score - cut)
    return signed_decision(margin, score >= cut, pos_index)


def cut_log_odds(selector: CutOff, winner: CutOff) -> float:
    """Return a selector's cut-off as log-odds, if its winner is one of ours."""
    if selector.is_probability:
        return float(logit(min(selector.threshold, 1.0)))
    # The selector cuts decision_function, which starts at the winner's own cut-off.
    start = float(logit(np.clip(winner.threshold, 1e-300, 1 - 1e-16)))
    is_same_class = selector.pos_index == winner.pos_index
    return selector.threshold + (start if is_same_class else -start)


def explain(model: Any, X: Any, classes: Array, pos_index: int, shift: float) -> Any:
    """Return a model's explanation, for the selector's class and prevalence."""
    found = model.explain(X)
    sign = 1 if own_pos_index(model, classes) == pos_index else -1
    if isinstance(found, Explanation):
        return found.rescaled(sign, shift)
    base_value = sign * found.base_value + shift
    return type(found)(sign * found.values, base_value, found.feature_names)


def own_pos_index(model: Any, classes: Array) -> int:
    """Return the position of the class that a fitted model takes for positive."""
    if isinstance(model, RankingClassifier):
        return cut_off_of(model).pos_index
    label = own_pos_label(model)
    return 1 if label is None else classes.tolist().index(label)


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
    if not names:
        return X
    positions = match_names(
        names, fitted, optional=set(), name="X", estimator="ROCModelSelector"
    )
    if positions is None:
        return X
    return X.select(positions) if _is_arrow(X) else getattr(X, "iloc", X)[:, positions]


def finite_logit(probability: Array | float) -> Array:
    """Return the logit, with finite values for 0 and 1 that keep the order."""
    tiniest = np.finfo(np.float64).smallest_subnormal
    log_p = np.log(np.maximum(probability, tiniest)) - np.less_equal(probability, 0)
    return log_p - np.log(np.maximum(1 - probability, 2.0**-54))


def _is_arrow(X: Any) -> bool:
    return type(X).__module__.startswith("pyarrow")
