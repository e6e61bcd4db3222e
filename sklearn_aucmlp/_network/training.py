"""Run a solver epoch by epoch, keep its best weights, and decide when to stop."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._utils.caller import warn_caller
from .._utils.typing import Array
from ..losses._base import as_float

# Training has diverged if a weight passes this. It is far above any useful weight, yet
# low enough that float32 has not overflowed.
MAX_ABS_WEIGHT = 1e7

_DIVERGED = (
    "Training diverged in epoch {next}{which}: the weights or the loss blew up. The "
    "best weights from before the divergence are kept. Lower the solver's learning "
    "rate or step."
)
_REACHED_MAX_ITER = (
    "Training reached max_iter={done} while it may still have been improving{which}. "
    "Raise max_iter to train for longer."
)


@dataclass(frozen=True)
class Stopping:
    """When to stop. An epoch's *result* is its validation score, or minus its loss."""

    max_iter: int
    tol: float  # A result must improve by more than this to count as a gain.
    on_validation: bool  # whether the result is the validation score
    patience: int = 10  # the epochs without a gain after which training stops
    min_iter: int = 0  # Training never stops for lack of gain before this epoch.
    margin: float = 0.0  # Results this close to the best count as equal to it.


@dataclass
class History:
    """What happened in training. The lists have an entry for each epoch."""

    best_weights: Array  # (n_networks, n_parameters)
    best_epoch: int = 0  # counted from 1
    losses: list[float] = field(default_factory=list)
    validation_scores: list[float] = field(default_factory=list)
    warning: str | None = None  # set if training diverged or reached max_iter


def train(
    epochs: Iterator[Array],
    start: Array,
    loss_of: Callable[[Array], float] | None,
    validation_score_of: Callable[[Array], float] | None,
    stopping: Stopping,
    advance: Callable[[str], None],
) -> History:
    """Draw weights from a solver until they stop getting better.

    `epochs` yields weights in the shape of `start`. `loss_of` may be None if stopping
    does not follow the loss. `validation_score_of` returns minus infinity for an epoch
    that it skips. `advance` moves the progress bar, and takes a note to show.
    """
    history = History(start)
    best = -math.inf
    to_beat = -math.inf
    last_gain = 0
    with np.errstate(over="ignore", invalid="ignore"):  # It is caught as divergence.
        for epoch, weights in enumerate(islice(epochs, stopping.max_iter), start=1):
            if np.shape(weights) != start.shape:
                shapes = f"{np.shape(weights)}; expected {start.shape}"
                raise ValueError(f"The solver yielded shape {shapes}.")
            weights = as_float(weights).copy()  # The solver may change its own array.
            loss = loss_of(weights) if loss_of else 0.0
            if not (math.isfinite(loss) and np.abs(weights).max() < MAX_ABS_WEIGHT):
                history.warning = _DIVERGED
                return history

            history.losses.append(loss)
            result = -loss
            note = f"loss {loss:.4f}"
            if validation_score_of is not None:
                score = validation_score_of(weights)
                history.validation_scores.append(score)
                note = f"validation AUC {score if score > -math.inf else best:.4f}"
                result = score if stopping.on_validation else result
            advance(note)

            # Among equal results keep the latest, which has had the most training.
            best = max(best, result)
            if result >= best - stopping.margin:
                history.best_weights = weights
                history.best_epoch = epoch
            if result > to_beat:
                to_beat = result + stopping.tol
                last_gain = epoch
            elif epoch - last_gain >= stopping.patience and epoch >= stopping.min_iter:
                break
        else:
            is_cut_short = len(history.losses) == stopping.max_iter
            history.warning = _REACHED_MAX_ITER if is_cut_short else None

    if not history.losses:
        raise ValueError("The solver's iterate yielded no weights.")
    if not history.best_epoch:
        raise ValueError("The loss's validation_score is NaN in every epoch.")
    return history


def warn_if_unfinished(histories: list[History]) -> None:
    """Give one warning of each kind, however many members it concerns."""
    for message in _DIVERGED, _REACHED_MAX_ITER:
        members = [i for i, each in enumerate(histories) if each.warning == message]
        if not members:
            continue
        numbers = ", ".join(str(i + 1) for i in members)
        total = len(histories)
        which = f" (member {numbers} of {total})" if total > 1 else ""
        done = len(histories[members[0]].losses)
        text = message.format(done=done, next=done + 1, which=which)
        warn_caller(text, ConvergenceWarning)
