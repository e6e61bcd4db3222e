"""Look inside a classifier that may be a pipeline, a search or another wrapper."""

import inspect
from typing import Any

from sklearn.base import clone
from sklearn.ensemble import BaseEnsemble
from sklearn.frozen import FrozenEstimator
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import Pipeline

# These show their members the labels as 0 and 1, so a member's pos_label is not about
# the user's labels.
_RECODING = (BaseEnsemble, OneVsOneClassifier, OneVsRestClassifier)


def fresh_copy(model: Any) -> Any:
    """Return an unfitted copy, also of a model that fails the checks of ``clone``.

    CatBoost's ``get_params`` returns copies, so ``clone`` refuses any list parameter.
    """
    try:
        return clone(model, safe=False)
    except RuntimeError:
        if isinstance(model, list | tuple):  # such as a pipeline's steps
            return type(model)(map(fresh_copy, model))
        params = model.get_params(deep=False)
        return type(model)(**{key: fresh_copy(each) for key, each in params.items()})


def last_step(model: Any) -> Any:
    """Return the classifier at the end of a pipeline, or any other model itself."""
    return last_step(model.steps[-1][1]) if isinstance(model, Pipeline) else model


def is_frozen(model: Any) -> bool:
    """Tell whether a model's classifier was fitted before, and ignores ``fit``."""
    return isinstance(last_step(model), FrozenEstimator)


def is_search(model: Any) -> bool:
    """Tell whether a model is a GridSearchCV or the like.

    Their base class is private, so they are known by their parameters.
    """
    return hasattr(model, "return_train_score") and hasattr(model, "estimator")


def tried_settings(model: Any) -> list[tuple[str, Any]]:
    """Return each key of a search's grid with each value that is listed for it."""
    if not is_search(model):
        return []
    space = getattr(model, "param_grid", getattr(model, "param_distributions", []))
    grids = space if isinstance(space, list | tuple) else [space]
    settings = []
    for grid in grids:
        if not isinstance(grid, dict):  # the search's own fit will refuse it
            continue
        for key, values in grid.items():
            if isinstance(values, list | tuple):  # and no distribution to draw from
                settings += [(key, value) for value in values]
    return settings


def templates(estimator: Any) -> list[Any]:
    """Return the classifiers in an `estimator` parameter, which may be invalid."""
    if not isinstance(estimator, list | tuple):
        return [estimator]
    return [entry[1] for entry in estimator if is_named(entry)]


def is_named(entry: Any) -> bool:
    """Tell whether an entry of a list is a (name, classifier) pair."""
    is_pair = isinstance(entry, list | tuple) and len(entry) == 2
    return is_pair and isinstance(entry[0], str)


def own_pos_label(estimator: Any) -> Any:
    """Return the one positive class that a model or those it wraps name, or None."""
    labels = own_values(estimator, "pos_label")
    return labels[0] if labels and all(x == labels[0] for x in labels) else None


def own_values(model: Any, name: str) -> list[Any]:
    """Return the values of a parameter in a model, or else in the models it wraps.

    Defaults are left out. There may be several values, since a search tries several.
    """
    model = last_step(model)
    own = getattr(model, name, None)
    if _is_set(model, name, own):
        return [own]
    wrapped = getattr(model, "estimator", None)
    if wrapped is None or isinstance(model, _RECODING):
        return []
    parts = templates(wrapped)
    values = []
    for key, value in tried_settings(model):
        path, _, setting = key.rpartition("__")
        if hasattr(value, "predict"):  # it replaces a step of a pipeline
            parts.append(value)
        elif setting == name:
            owner = wrapped.get_params().get(path, wrapped)
            if hasattr(owner, "predict") and _is_set(owner, name, value):
                values.append(value)
    return values + [value for part in parts for value in own_values(part, name)]


def _is_set(model: Any, name: str, value: Any) -> bool:
    """Tell whether a model has a parameter, and the value is not its default."""
    parameter = inspect.signature(type(model).__init__).parameters.get(name)
    if parameter is None or value is None:
        return False
    # In a model without pos_label, such as SelfTrainingClassifier, `threshold` does not
    # mean a cut-off.
    if name == "threshold" and not hasattr(model, "pos_label"):
        return False
    # The types are compared first, since an array has no single answer to "==".
    return not (type(value) is type(parameter.default) and value == parameter.default)
