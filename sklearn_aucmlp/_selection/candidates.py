"""Turn `estimator` and `param_grid` into a checked list of unfitted classifiers."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from sklearn.base import BaseEstimator
from sklearn.model_selection import ParameterGrid

from .._cv.nested import fresh_copy, is_named

NamedEstimators: TypeAlias = Sequence[tuple[str, BaseEstimator]]
Estimators: TypeAlias = BaseEstimator | NamedEstimators | Literal["auto"]
# One grid or a list of them, as in GridSearchCV, or such grids by candidate's name.
Grids: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Candidate(NamedTuple):
    """An unfitted classifier, and its entry in ``cv_results_["params"]``."""

    params: dict[str, Any]
    estimator: BaseEstimator

    def __repr__(self) -> str:
        return str(self.params or self.estimator)


def list_candidates(estimator: Estimators, param_grid: Grids | None) -> list[Candidate]:
    """Return the candidates in the order of the list, then of ``GridSearchCV``."""
    if isinstance(estimator, list | tuple):
        return _from_list(estimator, param_grid)
    return _from_grid(estimator, {} if param_grid is None else param_grid)


def describe(params: dict[str, Any]) -> str:
    """Return a candidate's name, if it has one, and its settings."""
    settings = dict(params)
    name = ""
    if isinstance(settings.get("estimator"), str):
        name = settings.pop("estimator")
    text = ", ".join(f"{key}={value}" for key, value in settings.items())
    if name and text:
        return f"{name} ({text})"
    return name or text or "default settings"


def _from_list(entries: NamedEstimators, grids: Any) -> list[Candidate]:
    """Return the candidates of (name, classifier) pairs, each with its own grid."""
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
    candidates = []
    for name, model in models.items():
        for params, estimator in _from_grid(model, (grids or {}).get(name, {})):
            # The key "estimator" is needed for the candidate's name, so a
            # meta-estimator's own parameter of that name is renamed.
            if "estimator" in params:
                params["estimator__estimator"] = params.pop("estimator")
            candidates.append(Candidate({"estimator": name, **params}, estimator))
    return candidates


def _from_grid(estimator: BaseEstimator, param_grid: Grids) -> list[Candidate]:
    """Return a copy of one classifier for each setting of a grid."""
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
        copied = fresh_copy(value)
    except Exception:  # its fits will fail with this error, and the others go on
        return copy.deepcopy(value)
    # The clone of a FrozenEstimator is itself.
    return copy.copy(value) if copied is value else copied
