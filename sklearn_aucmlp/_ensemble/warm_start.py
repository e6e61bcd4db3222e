"""Refuse a warm start that cannot continue the model that there is."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
from sklearn.base import BaseEstimator

from .._estimator.base import cut_off_of
from .._model.estimator import fitted_model
from .._model.networks import Networks
from .._table.target import Target
from .._utils.parameters import is_auto
from .built_in import OtherMembers
from .plan import Plan
from .recipe import Recipe


def check_can_continue(
    classifier: Any, plan: Plan, target: Target, earlier: OtherMembers
) -> None:
    """Compare a fitted classifier with its present parameters and the new labels."""
    blend = fitted_model(classifier).blend
    if plan.has_trees or len(blend.networks) < len(blend.members):
        raise ValueError(
            'warm_start cannot continue with blend="trees", because a tree is grown '
            "whole and has no epochs. Set warm_start=False."
        )
    if classifier.max_columns is not None:
        raise ValueError(
            "warm_start cannot continue with max_columns, because the columns were "
            "chosen on the rows that would calibrate it. Set warm_start=False."
        )
    if not np.array_equal(target.classes, classifier.classes_):
        _refuse(["the classes of y"])
    if target.pos_index != cut_off_of(classifier).pos_index:
        _refuse(["pos_label"])
    if plan.own_members is None:
        has_same_members = earlier["built_in"]
    else:
        has_same_members = _are_equal(plan.own_members, earlier["changes"])
    if not (has_same_members or is_auto(classifier.blend)):
        _refuse(["blend"])


def check_same_shape(recipe: Recipe, member: Networks) -> None:
    sizes = member.network.sizes
    unchanged = {
        "hidden_layer_sizes": recipe.hidden in (None, sizes[1:-1]),
        "n_networks": recipe.n_networks == member.n_networks,
        "the loss's number of outputs": recipe.loss.n_outputs == sizes[-1],
        "preprocessing": recipe.preprocess == (member.encoder is not None),
        "n_bins": not recipe.preprocess or recipe.n_bins in (None, member.n_bins),
    }
    if changed := [name for name, same in unchanged.items() if not same]:
        _refuse(changed)


def _are_equal(a: Any, b: Any) -> bool:
    """Compare parameters. Solvers and losses have no ==, so theirs are compared."""
    if isinstance(a, BaseEstimator):
        return type(a) is type(b) and _are_equal(a.get_params(), b.get_params())
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(_are_equal(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_are_equal, a, b))
    return np.array_equal(a, b)


def _refuse(changed: list[str]) -> NoReturn:
    raise ValueError(
        f"warm_start cannot continue, because {' and '.join(changed)} changed since "
        "the last fit. Set warm_start=False to start afresh."
    )
