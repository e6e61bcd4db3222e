"""What the estimators inherit: all-or-nothing fits, a saved format, and ``score``."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags

from .._table.header import are_strings
from .._table.target import rows_of_class
from .._table.vectors import check_lengths
from .._utils.typing import Array
from ..metrics._auc import auc_score

# Raise this whenever fitted state changes its shape or meaning. Then add a migration
# from the previous format, and add pickles of the new one to tests/saved.
FORMAT_VERSION = 5

# For each older format, the function that updates a state in place to the next one.
Migrations: TypeAlias = Mapping[int, Callable[[dict[str, Any]], None]]


class DurableEstimator(BaseEstimator):
    """An estimator whose fitted state survives failed fits and later versions."""

    _migrations: ClassVar[Migrations] = {}

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put every attribute back if the block fails or is interrupted."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrated(state, type(self).__name__, self._migrations))


class RankingClassifier(ClassifierMixin, DurableEstimator):
    """A two-class classifier that predicts and scores by its ``decision_function``."""

    classes_: Array
    threshold_: float
    _pos_index: int  # the position of the positive class in `classes_`
    _cuts_probability = True  # False if `threshold_` is a decision score

    def predict(self, X: Any) -> Array:
        """Give `pos_label` to the rows whose score is at least `threshold_`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows of the kind given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.
        """
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(np.intp)]

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the ROC AUC, not the accuracy. It does not depend on the cut-off.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows of the kind given to `fit`.
        y : array-like of shape (n_samples,)
            Their labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.

        Returns
        -------
        float
            The AUC of `decision_function`.
        """
        decision = self.decision_function(X)
        is_second = rows_of_class(y, self.classes_, 1, "y")
        check_lengths("X and y", decision, is_second)
        return auc_score(is_second, decision, sample_weight=sample_weight)

    def _was_fitted_on(self, X: Any, y: Any) -> bool:
        """Tell whether these are the training rows, if the estimator can tell."""
        return False

    def _set_feature_names(self, names: list[Any] | None) -> None:
        """Set ``feature_names_in_`` only if all are strings, as scikit-learn does."""
        self.__dict__.pop("feature_names_in_", None)
        if are_strings(names):
            self.feature_names_in_ = np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class CutOff(NamedTuple):
    """Where a fitted estimator cuts, and for which class."""

    pos_index: int
    threshold: float
    is_probability: bool  # False if the threshold is a decision score


def cut_off_of(estimator: RankingClassifier) -> CutOff:
    return CutOff(
        pos_index=estimator._pos_index,
        threshold=estimator.threshold_,
        is_probability=estimator._cuts_probability,
    )


def was_fitted_on(model: Any, X: Any, y: Any) -> bool:
    """Tell whether a fitted model of any kind is known to have had just these rows.

    Only our own estimators can tell, also inside a pipeline, a search or a cut-off.
    """
    if isinstance(model, Pipeline):
        last = model.steps[-1][1]
        can_tell = isinstance(last, RankingClassifier | Pipeline)
        if can_tell and len(model.steps) > 1:
            X = model[:-1].transform(X)
        return can_tell and was_fitted_on(last, X, y)
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return was_fitted_on(getattr(model, "estimator_", model.estimator), X, y)
    if hasattr(model, "best_estimator_"):
        return was_fitted_on(model.best_estimator_, X, y)
    return isinstance(model, RankingClassifier) and model._was_fitted_on(X, y)


def migrated(
    state: dict[str, Any], name: str, migrations: Migrations
) -> dict[str, Any]:
    """Return a saved state, fitted or not, in the current format."""
    state = dict(state)
    version = state.pop("_format_version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This {name} was saved in format {version}, but this version of "
            f"sklearn-aucmlp reads formats up to {FORMAT_VERSION}. "
            "Upgrade sklearn-aucmlp."
        )
    for older in sorted(migrations):
        if version <= older:
            migrations[older](state)
    return state
