"""Decide which members to fit, from the classifier's parameters.

The parameters describe the first member. Each other member is a dict of changes to
them.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from .._table.directions import feature_directions, read_directions
from .._table.schema import Schema
from .._table.target import Target, require_pos_label
from .._utils.parameters import is_auto
from .._utils.typing import Array
from ..losses import PartialAUC
from .built_in import FIRST_RATIO, MIN_EPOCHS, Changes, OtherMembers, built_in_members
from .data import EncodedRows
from .parameters import Params, make_recipe, refuse_nested_params
from .recipe import Recipe

# While these have their defaults, ``blend="auto"`` adds the built-in members.
NETWORK_PARAMS = (
    "hidden_layer_sizes",
    "activation",
    "solver",
    "loss",
    "alpha",
    "n_networks",
    "preprocessing",
    "n_bins",
    "column_decay",
    "column_dropout",
    "early_stopping",
)
MAY_CHANGE = (*NETWORK_PARAMS, "max_iter", "tol", "n_iter_no_change", "auc_tol")


class Plan:
    """The classifier's parameters, as the recipes of its members."""

    def __init__(self, params: Params, defaults: Params) -> None:
        self._params = params
        # These are the parameters by which the user described a network.
        self._chosen = [
            name for name in NETWORK_PARAMS if _differs(params[name], defaults[name])
        ]
        blend = params["blend"]
        self.has_trees = isinstance(blend, str) and blend == "trees"
        # The user's own members, or None for the built-in ones.
        self.own_members: list[Changes] | None
        if is_auto(blend):
            self.own_members = [] if self._chosen else None
        else:
            self.own_members = None if self.has_trees else _own_members(blend)
        # A network that the user described sees every row, as asked.
        ratio = math.inf if self._chosen else FIRST_RATIO
        self._first = replace(make_recipe(params, None), common_ratio=ratio)

    def column_directions(self, schema: Schema) -> Array:
        """Return the constraint on each column, in the shape (n_columns,)."""
        return read_directions(self._params["monotonic_cst"], schema)

    def directions(self, schema: Schema) -> Array | None:
        """Return the constraint on each feature, or None if there is none."""
        return feature_directions(self._params["monotonic_cst"], schema)

    @property
    def discovers(self) -> bool:
        """Whether to run `discovery`, which only the default blend does."""
        return self.own_members is None and not self._chosen

    def other_members(self, data: EncodedRows) -> OtherMembers:
        """Return the other members' changes, for rows of this size and balance."""
        if self.own_members is not None:
            return OtherMembers(built_in=False, changes=self.own_members)
        target = data.train.target
        encoder = data.encoder(self._first.bins_for(self._first.rows_for(target)))
        return built_in_members(self._first, target, data.inputs(encoder).n_inputs)

    def changes(self, others: OtherMembers) -> list[Changes]:
        """Return each member's changes to the parameters. The first has none."""
        # A solver or loss that the user chose holds for the built-in members too.
        kept = {"solver", "loss"} & set(self._chosen) if others["built_in"] else ()
        return [{}] + [
            {key: value for key, value in changes.items() if key not in kept}
            for changes in others["changes"]
        ]

    def recipes(self, schema: Schema, others: OtherMembers) -> list[Recipe]:
        """Return the recipes of all members that are networks."""
        directions = self.directions(schema)
        first = make_recipe(self._params, directions)
        recipes = [replace(first, common_ratio=self._first.common_ratio)]
        for number, changes in enumerate(self.changes(others)[1:], start=1):
            try:
                params = _changed(self._params, changes)
                recipes.append(make_recipe(params, directions))
            except ValueError as error:
                raise ValueError(f"In entry {number} of blend: {error}") from error
        if self._chosen:  # These two shortcuts were tuned for the default networks.
            return recipes
        for place, ratio in enumerate(others.get("common_ratios", []), start=1):
            recipes[place] = replace(
                recipes[place], common_ratio=ratio, min_epochs=MIN_EPOCHS
            )
        return recipes

    def check_losses(self, target: Target) -> None:
        """A partial AUC covers one end of the ranking, so it needs a positive class."""
        members = [self._params, *(self.own_members or [])]
        if any(isinstance(member.get("loss"), PartialAUC) for member in members):
            require_pos_label(target, self._params["pos_label"], "PartialAUC")


def _differs(value: Any, default: Any) -> bool:
    """Tell whether a value differs from its default, as any instance or array does."""
    return not (np.isscalar(value) or value is None) or value != default


def _own_members(blend: Any) -> list[Changes] | None:
    """Check a `blend` that is no word. Return copies of its dicts, or None for True."""
    if isinstance(blend, bool | np.bool_):
        return None if blend else []
    is_list = isinstance(blend, list | tuple)
    if not (is_list and all(isinstance(each, Mapping) for each in blend)):
        raise ValueError(
            'blend must be "auto", "trees", True, False or a list of dicts of '
            f"parameters; got {blend!r}."
        )
    for key in (key for changes in blend for key in changes):
        if str(key).partition("__")[0] not in MAY_CHANGE:
            raise ValueError(
                f"An entry of blend cannot set {key!r}. Members may differ in "
                f"{', '.join(MAY_CHANGE)}."
            )
    return [clone(dict(changes), safe=False) for changes in blend]


def _changed(params: Params, changes: Changes) -> Changes:
    """Apply changes as ``set_params`` would, ``solver__learning_rate`` and all."""
    refuse_nested_params(params, changes)
    changed = {**params, **changes}
    for key, value in changes.items():
        part, _, name = key.partition("__")
        if name:
            if not hasattr(changed[part], "set_params"):
                raise ValueError(f"Cannot set {key}, because {part} has no parameters.")
            changed[part] = clone(changed[part]).set_params(**{name: value})
    return changed
