"""Adapt a fitted candidate to the selector's class, prevalence, cut-off and columns."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator

from .._cv.nested import own_pos_label
from .._estimator.base import CutOff, RankingClassifier, cut_off_of
from .._estimator.decision import signed_decision
from .._model.estimator import TableClassifier, fitted_model
from .._model.explanation import Explanation
from .._table.header import match_names
from .._utils.typing import Array
from ..metrics._response import get_response


class Winner(NamedTuple):
    """The fitted classifier that a selector predicts by, and how it does so.

    Attributes
    ----------
    estimator : classifier
        The winner or the blend, fitted on all rows.
    pos_index : int
        The position of the selector's positive class among the classes.
    threshold : float
        The selector's cut-off.
    cuts_probability : bool
        Whether that is a probability, and not a decision score.
    shift : float
        What to add to the estimator's log-odds so that they suit the prevalence.
    column_names : list of str or None
        The columns to take from a later frame, unless the estimator does that itself.
    """

    estimator: BaseEstimator
    pos_index: int
    threshold: float
    cuts_probability: bool = True
    shift: float = 0.0
    column_names: list[str] | None = None

    def select_columns(self, X: Any) -> Any:
        """Return the columns of fit from a later data frame, in their order.

        The estimator cannot be trusted to check. LightGBM takes columns by position,
        and so does scikit-learn if their names are numbers.
        """
        if not self.column_names or not (labels := column_labels(X)):
            return X
        positions = match_names(
            list(map(str, labels)),
            self.column_names,
            optional=set(),
            name="X",
            estimator="ROCModelSelector",
        )
        if positions is None:
            return X
        if _is_arrow(X):
            return X.select(positions)
        return getattr(X, "iloc", X)[:, positions]

    def scores(self, X: Any) -> Array:
        """Return the scores of the positive class, on the scale of the cut-off."""
        score = positive_scores(
            self.estimator,
            self.select_columns(X),
            self.pos_index,
            probability=self.cuts_probability,
        )
        return shift_log_odds(score, self.shift) if self.cuts_probability else score

    def decision_function(self, X: Any) -> Array:
        score = self.scores(X)
        if self.cuts_probability:
            # A plain difference would round all tiny probabilities to one value.
            margin = finite_logit(score) - finite_logit(self.threshold)
        else:
            with np.errstate(over="ignore"):
                margin = np.nan_to_num(score - self.threshold)
        return signed_decision(margin, score >= self.threshold, self.pos_index)

    def predict_proba(self, X: Any) -> Array:
        both = self.estimator.predict_proba(self.select_columns(X))
        if not self.shift:
            return both
        risk = shift_log_odds(both[:, self.pos_index], self.shift)
        return both_classes(risk, self.pos_index)

    def explain(self, X: Any, classes: Array) -> Explanation:
        found = self.estimator.explain(self.select_columns(X))
        sign = 1 if self._has_same_positive_class(classes) else -1
        if isinstance(found, Explanation):
            return found.rescaled(sign, self.shift)
        base_value = sign * found.base_value + self.shift
        return type(found)(sign * found.values, base_value, found.feature_names)

    def risk_range(self, X: Any, classes: Array, confidence: float) -> Array:
        limits = self.estimator.risk_range(
            self.select_columns(X), confidence=confidence
        )
        if not self._has_same_positive_class(classes):
            limits = 1 - limits[:, ::-1]
        return shift_log_odds(limits, self.shift)

    def risk_shift(self, X: Any) -> dict[str, float]:
        cut_off = CutOff(
            pos_index=self.pos_index,
            threshold=self.threshold,
            is_probability=self.cuts_probability,
        )
        risk = expit(cut_log_odds(cut_off, cut_off_of(self.estimator)))
        return fitted_model(self.estimator).risk_shift(X, float(risk))

    def _has_same_positive_class(self, classes: Array) -> bool:
        """Tell whether the estimator agrees, which a frozen or wrapped one need not."""
        if isinstance(self.estimator, RankingClassifier):
            return cut_off_of(self.estimator).pos_index == self.pos_index
        label = own_pos_label(self.estimator)
        return self.pos_index == (1 if label is None else classes.tolist().index(label))


def columns_to_match(estimator: BaseEstimator, X: Any) -> list[str] | None:
    """Return `Winner.column_names` for an estimator that was fitted on `X`."""
    # Our classifiers match columns themselves, and can do without ignored ones.
    if isinstance(estimator, TableClassifier) or not (labels := column_labels(X)):
        return None
    return list(map(str, labels))


def positive_scores(
    model: BaseEstimator, X: Any, pos_index: int, *, probability: bool
) -> Array:
    """Return the probability of the positive class, or else its decision score."""
    method = "predict_proba" if probability else "decision_function"
    return get_response(model, X, [method]).ranking(pos_index)


def both_classes(risk: Array, pos_index: int) -> Array:
    """Turn risks of shape (n_rows,) into the (n_rows, 2) of ``predict_proba``."""
    return np.column_stack([1 - risk, risk] if pos_index else [risk, 1 - risk])


def shift_log_odds(probability: Array, shift: float) -> Array:
    """Return the probabilities whose log-odds are greater by `shift`."""
    return expit(finite_logit(probability) + shift) if shift else probability


def cut_log_odds(selector: CutOff, winner: CutOff) -> float:
    """Return a selector's cut-off as log-odds, if its winner is one of ours."""
    if selector.is_probability:
        return float(logit(min(selector.threshold, 1.0)))
    # The selector cuts decision_function, which starts at the winner's own cut-off.
    start = float(logit(np.clip(winner.threshold, 1e-300, 1 - 1e-16)))
    is_same_class = selector.pos_index == winner.pos_index
    return selector.threshold + (start if is_same_class else -start)


def column_labels(X: Any) -> list[Any] | None:
    """Return the column labels of a data frame, or None if `X` is no frame."""
    # The `columns` of an Arrow table are its values.
    labels = getattr(X, "column_names" if _is_arrow(X) else "columns", None)
    return None if labels is None else list(labels)


def finite_logit(probability: Array | float) -> Array:
    """Return the logit, with finite values for 0 and 1 that keep the order."""
    tiniest = np.finfo(np.float64).smallest_subnormal
    # One less for 0 keeps it under the tiniest probability.
    log_p = np.log(np.maximum(probability, tiniest)) - np.less_equal(probability, 0)
    return log_p - np.log(np.maximum(1 - probability, 2.0**-54))


def _is_arrow(X: Any) -> bool:
    return type(X).__module__.startswith("pyarrow")
