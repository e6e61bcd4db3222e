"""Find the keywords under which a model's ``fit`` takes weights or groups.

With scikit-learn's metadata routing on, the model's requests give the answer. With it
off, the answer must come from the model's structure, since a ``fit`` with ``**kwargs``
may pass them on, refuse them or ignore them.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sklearn import get_config
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    get_routing_for_object,
)

from .._estimator.base import DurableEstimator
from .._utils.caller import warn_caller
from .._utils.spelling import listed
from .._utils.typing import Array
from .nested import is_frozen, is_search, last_step, tried_settings

_WEIGHT = "sample_weight"


def keywords_for(model: Any, name: str) -> list[str]:
    """Return the keywords by which ``model.fit`` takes "sample_weight" or "groups".

    For a pipeline without routing, that is ``["<last step>__sample_weight"]``.
    """
    if not (_routing_is_on() and hasattr(model, "get_metadata_routing")):
        return _unrouted_keywords(model, name)
    return [name] if _takes_routed(model, name) else []


def warn_if_unweighted(
    named_models: Iterable[tuple[Any, Any]], weight: Array | None
) -> None:
    """Warn of models that cannot take the weights, unless they declined them."""
    if weight is None:
        return
    unweighted = [
        name
        for name, model in named_models
        if not (is_frozen(model) or keywords_for(model, _WEIGHT))
        and False not in _classifier_requests(model, _WEIGHT)
    ]
    if unweighted:
        warn_caller(
            f"These models take no sample_weight: {listed(unweighted)}. "
            "They are judged with the weights but fitted without them."
        )


def misses_groups(model: Any) -> bool:
    """Tell whether an estimator of this package in a model cannot be given groups.

    Such an estimator would split a patient's rows among its own folds.
    """
    if not _routing_is_on():
        return _misses_unrouted_groups(model)
    routed = list(_routed_parts(model))
    # Routing reaches neither the members of some stacks, nor the models in a grid.
    unreached = [part.estimators for part in routed if _cannot_route_groups(part)]
    unreached += [tried_settings(p) for p in routed if not _takes_routed(p, "groups")]
    return _has_own_folds(unreached)


def request_groups(model: Any) -> None:
    """With routing on, request groups for each part whose request is still unset."""
    for part in _routed_parts(model):
        if _cannot_route_groups(part):
            for member in _routed_parts(part.estimators):
                if "groups" in _own_requests(member):
                    member.set_fit_request(groups=False)
        elif _own_requests(part).get("groups", False) is None:
            part.set_fit_request(groups=True)


def _cannot_route_groups(model: Any) -> bool:
    """Tell whether a model is a stack that fails if any member requests groups.

    A stack hands all metadata to its final estimator, whether that takes it or not.
    """
    is_stack = isinstance(model, StackingClassifier)
    return is_stack and not _fit_has_parameter(model.final_estimator, "groups")


def _misses_unrouted_groups(model: Any) -> bool:
    model = last_step(model)
    if isinstance(model, DurableEstimator):
        return False
    # A search keeps the plain keyword for its splitter.
    kept = ["groups"] if is_search(model) else []
    return _unrouted_keywords(model, "groups") in ([], kept) and _has_own_folds(model)


def _has_own_folds(model: Any) -> bool:
    """Tell whether a model is or holds an estimator of ours that needs groups."""
    if isinstance(model, DurableEstimator):
        return _own_requests(model).get("groups") is not False
    if isinstance(model, list | tuple):
        return any(map(_has_own_folds, model))
    if not hasattr(model, "get_params") or isinstance(model, type | FrozenEstimator):
        return False
    inside = [*model.get_params(deep=False).values(), tried_settings(model)]
    return _has_own_folds(inside)


def _routing_is_on() -> bool:
    return get_config()["enable_metadata_routing"]


def _routing(model: Any) -> MetadataRequest | MetadataRouter | None:
    """Return a model's requests or router; None if routing is off or refused."""
    try:
        return get_routing_for_object(model) if _routing_is_on() else None
    except Exception:  # AdaBoost takes no metadata; a faulty model will fail in fit
        return None


def _takes_routed(model: Any, name: str) -> bool:
    """Tell whether to pass some metadata to a model while routing is on."""
    if (routing := _routing(model)) is None:
        return False
    if routing.consumes("fit", [name]):
        return True
    if isinstance(routing, MetadataRequest) and name not in routing.fit.requests:
        return bool(_unrouted_keywords(model, name))  # a wrapper that knows no routing
    # A request of None is unset. A lone classifier then gets the metadata. For one in a
    # meta-estimator, scikit-learn raises the error that tells how to set the request.
    requests = _classifier_requests(model, name)
    return None in requests or (not requests and _fit_has_parameter(model, name))


def _classifier_requests(model: Any, name: str) -> list[Any]:
    """Return what each classifier in a model requests: True, False, None or a name."""
    classifiers = (part for part in _routed_parts(model) if hasattr(part, "predict"))
    return [asked[name] for asked in map(_own_requests, classifiers) if name in asked]


def _own_requests(model: Any) -> dict[str, Any]:
    """Return the requests of a model's own ``fit``, without those of its parts."""
    routing = _routing(model)
    if isinstance(routing, MetadataRouter):  # which may also use metadata itself
        own = dict(iter(routing)).get("$self_request")
        routing = None if own is None else own.router
    return routing.fit.requests if isinstance(routing, MetadataRequest) else {}


def _routed_parts(model: Any) -> Iterator[Any]:
    """Yield a model, and the estimators in it to which it routes."""
    if isinstance(model, list | tuple):
        for item in model:
            yield from _routed_parts(item)
    elif hasattr(model, "fit") and not isinstance(model, type | FrozenEstimator):
        yield model
        if isinstance(_routing(model), MetadataRouter):
            yield from _routed_parts(list(model.get_params(deep=False).values()))


def _unrouted_keywords(model: Any, name: str) -> list[str]:
    """Return the keywords for some metadata while routing is off."""
    if isinstance(model, FrozenEstimator) or not hasattr(model, "fit"):
        return []
    if isinstance(model, Pipeline):
        step, last = model.steps[-1]
        return [f"{step}__{keyword}" for keyword in _unrouted_keywords(last, name)]
    if isinstance(model, VotingClassifier | StackingClassifier | AdaBoostClassifier):
        # They hand sample_weight to every member, under that name, and nothing else.
        members = [member for _, member in getattr(model, "estimators", [])]
        members += [getattr(model, a, None) for a in ("estimator", "final_estimator")]
        members = [m for m in members if not isinstance(m, FrozenEstimator)]
        fitted = [member for member in members if hasattr(member, "fit")]
        taken = all(name in _unrouted_keywords(member, name) for member in fitted)
        return [name] if taken and name == _WEIGHT else []
    if is_search(model):
        return _search_keywords(model, name)
    if isinstance(model, RFECV):
        return [name] if _splits_by(model.cv, name) else []
    own = [name] if _fit_has_parameter(model, name) else []
    if not _passes_keywords_on(model, name):
        return own
    return list(dict.fromkeys(own + _unrouted_keywords(model.estimator, name)))


def _search_keywords(search: Any, name: str) -> list[str]:
    """Return what a search such as GridSearchCV can pass to all that it tries."""
    keywords = _unrouted_keywords(search.estimator, name)
    for key, value in tried_settings(search):
        if hasattr(value, "predict"):  # it replaces a step of a pipeline
            prefix = f"{key}__"
            taken = [prefix + k for k in _unrouted_keywords(value, name)]
            keywords = [k for k in keywords if k in taken or not k.startswith(prefix)]
    if name == "groups":  # that keyword goes to the splitter alone
        keywords = [keyword for keyword in keywords if keyword != name]
        if _splits_by(search.cv, name):
            keywords.append(name)
    return keywords


def _passes_keywords_on(model: Any, name: str) -> bool:
    """Tell whether ``fit`` hands its ``**kwargs`` to ``model.estimator``."""
    if not hasattr(model, "estimator") or not _has_kwargs(model.fit):
        return False
    if model.fit.__module__.startswith("sklearn."):  # the others need routing
        return isinstance(model, RFE | CalibratedClassifierCV)
    return name == _WEIGHT


def _fit_has_parameter(model: Any, name: str) -> bool:
    """Tell whether ``fit``, or one to which it passes ``**kwargs``, has a name."""
    for cls in type(model).__mro__:
        if "fit" in vars(cls) and callable(fit := getattr(cls, "fit", None)):
            if name in inspect.signature(fit).parameters:
                return True
            if not _has_kwargs(fit):
                break
    return False


def _has_kwargs(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)


def _splits_by(cv: Any, name: str) -> bool:
    """Tell whether a splitter uses some metadata, as GroupKFold uses groups."""
    return bool(get_routing_for_object(cv).consumes("split", [name]))
