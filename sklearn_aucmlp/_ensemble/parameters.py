"""Check the classifier's parameters that describe a member, and make its `Recipe`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import losses, solvers
from .._network.activations import ACTIVATIONS
from .._network.constraints import check_keeps_order
from .._network.training import Stopping
from .._utils.parameters import (
    check_flag,
    check_integer,
    check_number,
    check_option,
    is_auto,
    is_integer,
)
from .._utils.typing import Array
from .recipe import Recipe

Params = Mapping[str, Any]

MAX_BINS = 250  # a cell's bin is kept in one byte

NAMED: dict[str, Mapping[str, type]] = {
    "solver": {
        "adam": solvers.Adam,
        "bp": solvers.Backprop,
        "rprop": solvers.Rprop,
        "sa": solvers.SimulatedAnnealing,
        "ga": solvers.GeneticAlgorithm,
    },
    "loss": {
        "smooth_auc": losses.SmoothAUC,
        "auc": losses.AUCError,
        "rms": losses.RMSError,
        "log_loss": losses.LogLoss,
    },
}


def make_recipe(params: Params, directions: Array | None) -> Recipe:
    """Check the classifier's parameters that describe a member."""
    _check_scalars(params)
    loss = _resolve("loss", params["loss"], losses.Loss)
    check_integer("The loss's n_outputs", loss.n_outputs, 1)
    check_number("The loss's alpha_scale", loss.alpha_scale, 0)
    loss.auc_tol = params["auc_tol"]
    if directions is not None:
        check_keeps_order(loss)

    def unless_auto(name: str, kind: type) -> Any:
        return None if is_auto(params[name]) else kind(params[name])

    max_iter = int(params["max_iter"])
    return Recipe(
        hidden=_hidden_layers(params["hidden_layer_sizes"]),
        activation=params["activation"],
        solver=_resolve("solver", params["solver"], solvers.Solver),
        loss=loss,
        alpha=unless_auto("alpha", float),
        n_networks=int(params["n_networks"]),
        preprocess=params["preprocessing"] is not None,
        n_bins=unless_auto("n_bins", int),
        column_decay=params["column_decay"],
        column_dropout=float(params["column_dropout"]),
        directions=directions,
        stopping=Stopping(max_iter, params["tol"], params["early_stopping"]),
        patience=unless_auto("n_iter_no_change", int),
    )


def refuse_nested_params(current: Params, new: Params) -> None:
    """Refuse a key such as ``solver__learning_rate`` if the solver is only a name."""
    for key in new:
        part, nested, _ = key.partition("__")
        value = new.get(part, current.get(part))
        if nested and part in NAMED and isinstance(value, str):
            example = NAMED[part].get(value, next(iter(NAMED[part].values())))
            raise ValueError(
                f"Cannot set {key}, because {part}={value!r} is only a name. Pass an "
                f"instance, such as {part}={example.__name__}()."
            )


def _check_scalars(params: Params) -> None:
    check_option("activation", params["activation"], ACTIVATIONS)
    check_option("preprocessing", params["preprocessing"], ("auto", None))
    check_flag("early_stopping", params["early_stopping"])
    for name in ("tol", "auc_tol"):
        check_number(name, params[name], 0)
    for name in ("n_networks", "max_iter"):
        check_integer(name, params[name], 1)
    if not is_auto(params["alpha"]):
        check_number("alpha", params["alpha"], 0)
    check_integer("n_iter_no_change", params["n_iter_no_change"], 1, others=["auto"])
    check_integer("n_bins", params["n_bins"], 1, MAX_BINS, others=["auto"])
    check_number("column_dropout", params["column_dropout"], 0, 1, brackets="[)")
    if not (params["column_decay"] is None or is_auto(params["column_decay"])):
        check_number("column_decay", params["column_decay"], 0)


def _hidden_layers(sizes: Any) -> list[int] | None:
    """Return ``hidden_layer_sizes`` as a list, or None for "auto"."""
    if is_auto(sizes):
        return None
    is_sequence = np.iterable(sizes) and not isinstance(sizes, str | bytes)
    listed = list(sizes) if is_sequence else [sizes]
    if not all(is_integer(size, 1) for size in listed):
        raise ValueError(
            'hidden_layer_sizes must be "auto", a positive integer or a sequence of '
            f"them; got {sizes!r}."
        )
    return [int(size) for size in listed]


def _resolve(part: str, value: Any, base: type) -> Any:
    """Return a fresh instance, so that fitting never changes the user's."""
    if isinstance(value, base):
        return clone(value)
    if isinstance(value, str) and value in NAMED[part]:
        return NAMED[part][value]()
    names = ", ".join(map(repr, NAMED[part]))
    kind = f"an instance of {base.__name__}"
    raise ValueError(f"{part} must be one of {names} or {kind}; got {value!r}.")
