"""Turn `estimator` and `param_grid` into a checked list of unfitted classifiers."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn.base import ClassifierMixin, clone
from sklearn.model_selection import ParameterGrid

from .._cv.fit_keywords import misses_groups, misses_weights
from .._cv.nested import is_named, is_search, last_step, tried_settings
from .._utils.caller import warn_caller


class Candidate(NamedTuple):
    """An unfitted classifier, and its entry in ``cv_results_["params"]``."""

    params: dict[str, Any]
    estimator: Any

    def __str__(self) -> str:
        return str(self.params or self.estimator)


def list_candidates(estimator: Any, param_grid: Any) -> list[Candidate]:
    """Return the candidates in the order of the list, then of ``GridSearchCV``."""
    if isinstance(estimator, list | tuple):
        candidates = _from_list(estimator, param_grid)
    else:
        candidates = _from_grid(estimator, {} if param_grid is None else param_grid)
    for candidate in candidates:
        model = candidate.estimator
        scores = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
        if not (scores or _may_score_once_fitted(model)):
            raise ValueError(
                f"The candidate {candidate} has neither decision_function nor "
                "predict_proba, so it gives no scores to rank."
            )
    return candidates


def describe(params: dict[str, Any]) -> str:
    """Return a candidate's name, if it has one, and its settings."""
    named = isinstance(params.get("estimator"), str)
    settings = ", ".join(
        f"{key}={value}"
        for key, value in params.items()
        if not (named and key == "estimator")
    )
    if not named:
        return settings or "default settings"
    return f"{params['estimator']} ({settings})" if settings else params["estimator"]


def warn_if_unweighted(candidates: list[Candidate]) -> None:
    """Warn about candidates that cannot be fitted with weights."""
    unweighted = [c for c in candidates if misses_weights(c.estimator)]
    if unweighted:
        warn_caller(
            f"{len(unweighted)} of the candidates, such as {unweighted[0]}, take no "
            "sample_weight. They are scored with the weights but fitted without them."
        )


def refuse_ungrouped(candidates: list[Candidate]) -> None:
    """Refuse a candidate whose inner folds would split the groups."""
    for candidate in candidates:
        if misses_groups(candidate.estimator):
            raise ValueError(
                f"The candidate {candidate} cannot pass groups on to an estimator "
                "inside it, whose own folds would split them and make it "
                "overconfident. Use that estimator as a candidate by itself or at the "
                "end of a pipeline. Most other wrappers need metadata routing."
            )


def _from_list(entries: Any, grids: Any) -> list[Candidate]:
    if not entries:
        raise ValueError("estimator is an empty list: there are no candidates.")
    models = {}
    for entry in entries:
        if not is_named(entry):
            raise ValueError(
                f"estimator must list (name, classifier) pairs; got {entry!r}."
            )
        name, model = entry
        if name in models:
            raise ValueError(f"estimator has two candidates with the name {name!r}.")
        models[name] = model
    by_name = isinstance(grids, Mapping) and grids and grids.keys() <= models.keys()
    if not (grids is None or by_name):
        raise ValueError(
            "When estimator is a list, param_grid must be None or give a grid to some "
            f"of the names {list(models)}, as {{name: grid}}; got {grids!r}."
        )
    return [
        Candidate({"estimator": name, **_rename_estimator_key(params)}, estimator)
        for name, model in models.items()
        for params, estimator in _from_grid(model, (grids or {}).get(name, {}))
    ]


def _rename_estimator_key(params: dict[str, Any]) -> dict[str, Any]:
    """Rename a meta-estimator's own ``estimator``, since that key holds the name."""
    return {
        "estimator__estimator" if key == "estimator" else key: value
        for key, value in params.items()
    }


def _from_grid(estimator: Any, param_grid: Any) -> list[Candidate]:
    is_estimator = hasattr(estimator, "fit") and hasattr(estimator, "get_params")
    if isinstance(estimator, type) or not is_estimator:
        raise ValueError(
            "estimator must be 'auto', a classifier instance or a list of (name, "
            f"classifier) pairs; got {estimator!r}."
        )
    try:
        grid = ParameterGrid(param_grid)
    except TypeError as error:
        raise ValueError(f"param_grid is not valid: {error}") from error
    if len(grid) == 0:
        raise ValueError("param_grid is an empty list: there are no candidates.")
    candidates = []
    for params in grid:
        model = _own_copy(estimator)
        if params:
            # The values may be estimators, which the grid's other keys then change.
            model.set_params(**{key: _own_copy(v) for key, v in params.items()})
        candidates.append(Candidate(params, model))
    return candidates


def _own_copy(value: Any) -> Any:
    """Return a copy on which parameters can be set without touching the user's."""
    try:
        copied = clone(value, safe=False)
    except Exception:  # its fits will fail with this error, and the others go on
        return copy.deepcopy(value)
    # The clone of a FrozenEstimator is itself.
    return copy.copy(value) if copied is value else copied


def _may_score_once_fitted(model: Any) -> bool:
    """Tell whether a classifier offers scores only if what it fits inside has them."""
    model = last_step(model)
    if is_search(model):
        steps = [value for _, value in tried_settings(model)]
        return any(map(_may_score_once_fitted, [model.estimator, *steps]))
    methods = ("decision_function", "predict_proba")
    is_classifier = isinstance(model, ClassifierMixin)
    return is_classifier and any(hasattr(type(model), name) for name in methods)
