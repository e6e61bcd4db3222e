"""Scorers for ``scoring=``. The selector measures its candidates the same way."""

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
from ._roc import least_error, roc_points, youden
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


def measure(target: Target, score: Array, bandwidths: Bandwidths) -> dict[str, float]:
    """Return each of ``MEASURES`` for a ranking."""
    roc = roc_points(target, score)
    return {
        "auc": auc_score(target.positive, score, sample_weight=target.weight),
        "youden": youden(roc),
        "separation": separation(roc, bandwidths),
        "neg_error": -least_error(roc),
    }


class _Scorer:
    """A scorer that receives weights whether metadata routing is on or off.

    ``make_scorer`` would not do: it cannot return several metrics from one prediction,
    and it takes ``classes_[1]`` as positive even where the labels say otherwise.
    """

    def __init__(self, name: str, weight_request: bool | str | None = True) -> None:
        self._name = name
        self._weight_request = weight_request
        self._metric, self.__doc__ = _METRICS[name]

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> float | dict[str, float]:
        try:
            score = ranking_scores(estimator, X)
            return self._metric(y_true, score, sample_weight=sample_weight)
        except Exception as error:
            if self._metric is not _all_measures:
                raise
            # A search cannot put its error_score in the place of a dict of scores, so
            # one candidate's error would end it.
            cause = f"{type(error).__name__}: {error}"
            warnings.warn(f"Scoring failed, so {self} gives NaN. {cause}", stacklevel=2)
            return dict.fromkeys(MEASURES, math.nan)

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
        _Scorer(self._name, sample_weight).get_metadata_routing()  # checks the value
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Request ``sample_weight``, unless told otherwise."""
        request = MetadataRequest(owner=self._name)
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        # With routing off, a search asks this of each scorer in a dict.
        return True

    def __repr__(self) -> str:
        return self._name

    def __reduce__(self) -> tuple[Any, ...]:
        return _scorer_with_request, (self._name, self._weight_request)


def _scorer_with_request(name: str, request: bool | str | None) -> _Scorer:
    """Load a scorer. Saved searches name this function, so it must keep its name."""
    return _Scorer(name, request)


def _all_measures(
    y_true: ArrayLike, y_score: Array, sample_weight: ArrayLike | None
) -> dict[str, float]:
    target, score = check_ranking(y_true, y_score, sample_weight=sample_weight)
    if not has_both_classes(target):
        return dict.fromkeys(MEASURES, math.nan)
    return measure(target, score, DEFAULT_BANDWIDTHS)


# Each scorer's metric, and its docstring.
_METRICS: dict[str, tuple[Callable[..., Any], str]] = {
    "auc_scorer": (auc_score, "Scorer for :func:`auc_score`, equal to ``'roc_auc'``."),
    "youden_scorer": (youden_index, "Scorer for :func:`youden_index`."),
    "separation_scorer": (separation_score, "Scorer for :func:`separation_score`."),
    "roc_scorer": (_all_measures, f"Scorer for all of {', '.join(MEASURES)}."),
}
auc_scorer = _Scorer("auc_scorer")
youden_scorer = _Scorer("youden_scorer")
separation_scorer = _Scorer("separation_scorer")
roc_scorer = _Scorer("roc_scorer")
