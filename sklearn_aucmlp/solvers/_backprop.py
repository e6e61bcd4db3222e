"""Train by gradient descent with momentum."""

from collections.abc import Iterator

import numpy as np

from ._base import BatchSize, Objective, Solver, Weights


class Backprop(Solver):
    """Back-propagation with momentum: ``solver="bp"``.

    Each step is `learning_rate` times the downhill gradient, plus `momentum` times the
    previous step. The gradient is a mean over rows, so a rate suits any number of them.

    Parameters
    ----------
    learning_rate : float, default=0.3
        Length of a step, relative to the gradient.
    momentum : float in [0, 1), default=0.9
        Share of the previous step that is repeated.
    batch_size : int, "auto" or None, default="auto"
        Rows in each step. None takes all rows, as in the paper; "auto" does so on
        small tables.
    """

    def __init__(
        self,
        learning_rate: float = 0.3,
        *,
        momentum: float = 0.9,
        batch_size: BatchSize = "auto",
    ) -> None:
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.batch_size = batch_size

    def iterate(
        self, objective: Objective, weights: Weights, rng: np.random.Generator
    ) -> Iterator[Weights]:
        """Yield the weights after each pass over the rows."""
        self._check_number("learning_rate", 0)
        self._check_number("momentum", 0, 1, brackets="[)")
        self._check_integer("batch_size", 1, others=("auto", None))

        step = np.zeros_like(weights)
        while True:
            for batch in objective.batches(self.batch_size, rng):
                step *= self.momentum
                step -= self.learning_rate * batch.gradient(weights)
                weights = weights + step
            yield weights
