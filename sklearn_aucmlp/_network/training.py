"""The one training loop: stopping, best weights, history, progress and divergence."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._utils.caller import warn_caller
from .._utils.typing import Array

# Far above any useful weight, yet low enough that float32 has not overflowed.
DIVERGED = 1e7


@dataclass(frozen=True)
class Stopping:
    max_iter: int
    tol: float
    on_validation: bool
    patience: int = 10
    min_iter: int = 0
    margin: float = 0.0  # results this close to the best count as equal to it


@dataclass
class History:
    best_weights: Array
    best_epoch: int = 0
    losses: list[float] = field(default_factory=list)
    validation_scores: list[float] = field(default_factory=list)
    diverged: bool = False
    ran_out: bool = False  # of epochs


def train(
    epochs: Iterator[Array],
    start: Array,
    loss_of: Callable[[Array], float] | None,
    validation_score_of: Callable[[Array], float] | None,
    stopping: Stopping,
    advance: Callable[[str], None],
) -> History:
    """Draw weights from a solver until they stop getting better.

    A validation score of minus infinity marks an epoch that was not looked at.
    """
    history = History(start)
    best = to_beat = -math.inf
    last_gain = 0
    with np.errstate(over="ignore", invalid="ignore"):  # reported below, as divergence
        for epoch, weights in enumerate(islice(epochs, stopping.max_iter), start=1):
            weights = _checked_copy(weights, start)
            loss = loss_of(weights) if loss_of else 0.0
            if not (math.isfinite(loss) and np.abs(weights).max() < DIVERGED):
                history.diverged = True
                return history

            history.losses.append(loss)
            result, note = -loss, f"loss {loss:.4f}"
            if validation_score_of is not None:
                score = validation_score_of(weights)
                history.validation_scores.append(score)
                note = f"validation AUC {score if score > -math.inf else best:.4f}"
                result = score if stopping.on_validation else result
            advance(note)

            # Of equal results the later is better: it has had more training.
            best = max(best, result)
            if result >= best - stopping.margin:
                history.best_weights, history.best_epoch = weights, epoch
            if result > to_beat:
                to_beat, last_gain = result + stopping.tol, epoch
            elif epoch - last_gain >= stopping.patience and epoch >= stopping.min_iter:
                break
        else:
            history.ran_out = len(history.losses) == stopping.max_iter

    if not history.losses:
        raise ValueError("The solver's iterate yielded no weights.")
    if not history.best_epoch:
        raise ValueError("The loss's validation_score is NaN in every epoch.")
    return history


def warn_if_unfinished(histories: list[History]) -> None:
    """Give one warning of each kind, however many members it concerns."""
    if members := [i for i, history in enumerate(histories) if history.diverged]:
        n_epochs, which = _first_of(members, histories)
        warn_caller(
            f"Training diverged in epoch {n_epochs + 1}{which}: the weights or the "
            "loss blew up. The best weights from before the divergence are kept. Lower "
            "the solver's learning rate or step.",
            ConvergenceWarning,
        )
    if members := [i for i, history in enumerate(histories) if history.ran_out]:
        n_epochs, which = _first_of(members, histories)
        warn_caller(
            f"Training reached max_iter={n_epochs} while it may still have been "
            f"improving{which}. Raise max_iter to train for longer.",
            ConvergenceWarning,
        )


def _checked_copy(weights: Array, start: Array) -> Array:
    """Copy what a solver yielded, since it may go on to change it in place."""
    if np.shape(weights) != start.shape:
        raise ValueError(
            f"The solver yielded shape {np.shape(weights)}; the weights have the shape "
            f"{start.shape}."
        )
    dtype = np.float32 if np.asarray(weights).dtype == np.float32 else np.float64
    return np.array(weights, dtype, order="C")


def _first_of(members: list[int], histories: list[History]) -> tuple[int, str]:
    """Return the epochs that the first of some members completed, and name them all."""
    numbers = ", ".join(str(index + 1) for index in members)
    which = f" (member {numbers} of {len(histories)})" if len(histories) > 1 else ""
    return len(histories[members[0]].losses), which
