"""The parameters that describe one member, checked and with their names resolved."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NoReturn

import numpy as np
from sklearn.base import clone

from .._network.activations import ACTIVATIONS
from .._network.constraints import check_keeps_order
from .._network.training import Stopping
from .._table.target import Target
from .._utils.parameters import (
    check_flag,
    check_integer,
    check_number,
    check_option,
    is_auto,
    is_integer,
)
from .._utils.typing import Array
from ..losses import AUCError, LogLoss, Loss, RMSError, SmoothAUC
from ..solvers import (
    Adam,
    Backprop,
    GeneticAlgorithm,
    Rprop,
    SimulatedAnnealing,
    Solver,
)
from . import defaults
from .member import Member

MAX_BINS = 250  # a cell's bin is kept in one byte

NAMED: dict[str, Mapping[str, type]] = {
    "solver": {
        "adam": Adam,
        "bp": Backprop,
        "rprop": Rprop,
        "sa": SimulatedAnnealing,
        "ga": GeneticAlgorithm,
    },
    "loss": {
        "smooth_auc": SmoothAUC,
        "auc": AUCError,
        "rms": RMSError,
        "log_loss": LogLoss,
    },
}


@dataclass(frozen=True)
class Recipe:
    """How to build and train a member. None stands for "auto"."""

    hidden: list[int] | None
    activation: str
    solver: Solver
    loss: Loss
    alpha: float | None
    n_networks: int
    preprocess: bool
    n_bins: int | None
    column_decay: float | Literal["auto"] | None  # here None means no column scales
    column_dropout: float
    directions: Array | None  # here None means no constraints
    stopping: Stopping
    patience: int | None
    common_ratio: float = math.inf  # the most common rows that it sees for a rare one

    def rows_for(self, target: Target) -> int:
        """Return the rows of an epoch, which the "auto" values follow."""
        return defaults.auto_rows(target, self.common_ratio)

    def bins_for(self, n_rows: int) -> int | None:
        """Return the number of bins, or None without preprocessing."""
        return self.n_bins or defaults.auto_bins(n_rows) if self.preprocess else None

    def sizes_for(self, n_rows: int, n_inputs: int) -> list[int]:
        hidden = self.hidden
        if hidden is None:
            hidden = defaults.auto_hidden_layers(n_rows, n_inputs)
        return [n_inputs, *hidden, self.loss.n_outputs]

    def alpha_for(self, n_rows: int, n_inputs: int) -> float:
        if self.alpha is not None:
            return self.alpha
        auto = defaults.auto_alpha(n_rows, n_inputs)
        return self.loss.alpha_scale * auto

    def column_decay_for(self, n_rows: int) -> float | None:
        if self.column_decay != "auto":
            return self.column_decay
        return defaults.auto_column_decay(n_rows) if self.preprocess else None

    def stopping_for(self, n_rows: int, n_held_out: int) -> Stopping:
        if self.patience is not None:
            return replace(self.stopping, patience=self.patience)
        stopping = defaults.auto_stopping(self.stopping, n_rows, n_held_out)
        is_convex = self.hidden == [] and isinstance(self.loss, LogLoss)
        if is_convex:  # it settles sooner
            return replace(stopping, min_iter=stopping.min_iter // 2)
        return stopping

    def check_can_continue(self, member: Member) -> None:
        sizes = member.network.sizes
        unchanged = {
            "hidden_layer_sizes": self.hidden in (None, sizes[1:-1]),
            "n_networks": self.n_networks == len(member.coefs[0]),
            "the loss's number of outputs": self.loss.n_outputs == sizes[-1],
            "preprocessing": self.preprocess == (member.encoder is not None),
            "n_bins": not self.preprocess or self.n_bins in (None, member.n_bins),
        }
        if changed := [name for name, same in unchanged.items() if not same]:
            refuse_warm_start(changed)


def refuse_warm_start(changed: list[str]) -> NoReturn:
    raise ValueError(
        f"warm_start cannot continue, because {' and '.join(changed)} changed since "
        "the last fit. Set warm_start=False to start afresh."
    )


def make_recipe(params: Mapping[str, Any], directions: Array | None) -> Recipe:
    """Check the classifier's parameters that describe a member."""
    _check_scalars(params)
    loss = _resolve("loss", params["loss"], Loss)
    check_integer("The loss's n_outputs", loss.n_outputs, 1)
    check_number("The loss's alpha_scale", loss.alpha_scale, 0)
    loss.auc_tol = params["auc_tol"]
    if directions is not None:
        check_keeps_order(loss)

    def unless_auto(name: str, kind: type) -> Any:
        return None if is_auto(params[name]) else kind(params[name])

    return Recipe(
        hidden=_hidden_layers(params["hidden_layer_sizes"]),
        activation=params["activation"],
        solver=_resolve("solver", params["solver"], Solver),
        loss=loss,
        alpha=unless_auto("alpha", float),
        n_networks=int(params["n_networks"]),
        preprocess=params["preprocessing"] is not None,
        n_bins=unless_auto("n_bins", int),
        column_decay=params["column_decay"],
        column_dropout=float(params["column_dropout"]),
        directions=directions,
        stopping=Stopping(
            int(params["max_iter"]), params["tol"], params["early_stopping"]
        ),
        patience=unless_auto("n_iter_no_change", int),
    )


def refuse_parameters_of_names(
    current: Mapping[str, Any], new: Mapping[str, Any]
) -> None:
    """Explain that ``solver__learning_rate`` needs an instance to be set on."""
    for key in new:
        part, nested, _ = key.partition("__")
        if nested and part in NAMED:
            value = new.get(part, current[part])
            if isinstance(value, str):
                example = NAMED[part].get(value, next(iter(NAMED[part].values())))
                raise ValueError(
                    f"Cannot set {key}, because {part}={value!r} is only a name. "
                    f"Pass an instance, such as {part}={example.__name__}()."
                )


def _check_scalars(params: Mapping[str, Any]) -> None:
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
    raise ValueError(
        f"{part} must be one of {names} or an instance of {base.__name__}; "
        f"got {value!r}."
    )
