"""Scorers for ``scoring=``. The selector measures its candidates the same way."""

import copy
import math
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRequest

from .._table.target import Target, positive_index
from .._utils.typing import Array
from ._auc import auc_score
from ._kde import DEFAULT_BANDWIDTHS, Bandwidths, separation
from ._response import METHODS, get_response
from ._roc import ROCPoints, least_error, roc_points, youden
from ._separation import separation_score, youden_index
from ._validation import check_ranking, has_both_classes

MEASURES = ("auc", "youden", "separation", "neg_error")


def ranking_scores(estimator: Any, X: Any) -> Array:
    """Return a fitted classifier's scores for the class that metrics call positive."""
    n_classes = len(getattr(estimator, "classes_", ()))
    if n_classes != 2:
        raise ValueError(
            "ROC scorers need a classifier that was fitted on two classes; this "
            f"{type(estimator).__name__} has {n_classes}."
        )
    method = next((m for m in METHODS if hasattr(estimator, m)), METHODS[0])
    index = positive_index(np.asarray(estimator.classes_), None)
    return get_response(estimator, X, [method]).ranking(index)


def measure(
    target: Target, score: Array, roc: ROCPoints, bandwidths: Bandwidths
) -> dict[str, float]:
    """Return each of ``MEASURES`` for a ranking and its curve."""
    positive, weight = target.positive, target.weight
    return {
        "auc": auc_score(positive, score, sample_weight=weight),
        "youden": youden(roc),
        "separation": separation(roc, bandwidths),
        "neg_error": -least_error(roc),
    }


class _Scorer:
    """A picklable scorer that receives weights with metadata routing on or off."""

    def __init__(self, name: str, metric: Callable[..., Any], doc: str) -> None:
        self._name = name
        self._metric = metric
        self._weight_request: bool | str | None = True
        self.__doc__ = doc

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> Any:
        score = ranking_scores(estimator, X)
        return self._metric(y_true, score, sample_weight=sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None = True) -> Self:
        """Say whether, or under which name, to ask a router for ``sample_weight``.

        As with scikit-learn's scorers, this needs metadata routing, changes the scorer
        and returns it. ``copy.copy`` gives a scorer of your own to change.
        """
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "This method is only available when metadata routing is enabled, with "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        self._request(sample_weight)  # checks it
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Request ``sample_weight``, unless told otherwise."""
        return self._request(self._weight_request)

    def _request(self, alias: bool | str | None) -> MetadataRequest:
        request = MetadataRequest(owner=self._name)
        request.score.add_request(param="sample_weight", alias=alias)
        return request

    def _accept_sample_weight(self) -> bool:
        # With routing off, a search asks this of each scorer in a dict.
        return True

    def __repr__(self) -> str:
        return self._name

    def __copy__(self) -> Self:
        twin = type(self)(self._name, self._metric, self.__doc__ or "")
        twin._weight_request = self._weight_request
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)

    def __reduce__(self) -> Any:
        # Saved searches hold the scorer's name, not its insides.
        shared = globals()[self._name]
        if self is shared and self._weight_request is True:
            return self._name
        return _scorer_with_request, (self._name, self._weight_request)


def _scorer_with_request(name: str, request: bool | str | None) -> _Scorer:
    """Load a scorer whose request was set. Pickles name this function."""
    scorer = copy.copy(globals()[name])
    scorer._weight_request = request
    return scorer


class _MultiScorer(_Scorer):
    """A scorer of several metrics, which a search cannot replace by error_score."""

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> Any:
        try:
            return super().__call__(estimator, X, y_true, sample_weight)
        except Exception as error:  # one candidate's error would end the whole search
            warnings.warn(
                f"Scoring failed, so {self!r} gives NaN. "
                f"{type(error).__name__}: {error}",
                stacklevel=2,
            )
            return dict.fromkeys(MEASURES, math.nan)


def _all_measures(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None
) -> dict[str, float]:
    target, score = check_ranking(y_true, y_score, None, sample_weight)
    if not has_both_classes(target):
        return dict.fromkeys(MEASURES, math.nan)
    return measure(target, score, roc_points(target, score), DEFAULT_BANDWIDTHS)


auc_scorer = _Scorer(
    "auc_scorer", auc_score, "Scorer for :func:`auc_score`; it equals ``'roc_auc'``."
)
youden_scorer = _Scorer(
    "youden_scorer", youden_index, "Scorer for :func:`youden_index`."
)
separation_scorer = _Scorer(
    "separation_scorer",
    separation_score,
    "Scorer for :func:`separation_score` at its default bandwidths.",
)
roc_scorer = _MultiScorer(
    "roc_scorer",
    _all_measures,
    "Scorer for ``auc``, ``youden``, ``separation`` and ``neg_error`` at once.",
)
