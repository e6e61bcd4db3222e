"""Train by resilient propagation, which uses only the signs of the gradient."""

from collections.abc import Iterator

import numpy as np

from ._base import Objective, Solver, Weights


class Rprop(Solver):
    """Resilient propagation (iRPROP-) on all rows at once: ``solver="rprop"``.

    Each weight moves against the sign of its gradient by a step of its own. The step
    grows while the sign holds. When the sign flips, the step shrinks and the weight
    rests for one epoch.

    Parameters
    ----------
    initial_step : float, default=0.01
        Every weight's first step. The paper's toolkit used 0.1.
    max_step : float, default=0.1
        The largest step. The paper's toolkit used 50.
    min_step : float, default=1e-6
        The smallest step.
    growth : float above 1, default=1.2
        Factor on a step whose sign held.
    shrinkage : float in (0, 1), default=0.5
        Factor on a step whose sign flipped.
    """

    def __init__(
        self,
        initial_step: float = 0.01,
        *,
        max_step: float = 0.1,
        min_step: float = 1e-6,
        growth: float = 1.2,
        shrinkage: float = 0.5,
    ) -> None:
        self.initial_step = initial_step
        self.max_step = max_step
        self.min_step = min_step
        self.growth = growth
        self.shrinkage = shrinkage

    def iterate(
        self, objective: Objective, weights: Weights, rng: np.random.Generator
    ) -> Iterator[Weights]:
        """Yield the weights after each step."""
        self._check_number("initial_step", 0)
        self._check_number("max_step", 0)
        self._check_number("min_step", 0, self.max_step, brackets="[]")
        self._check_number("growth", 1)
        self._check_number("shrinkage", 0, 1)

        step = np.full_like(weights, self.initial_step)
        previous = np.zeros_like(weights)
        while True:
            sign = np.sign(objective.gradient(weights))
            held = sign * previous > 0
            flipped = sign * previous < 0
            step = np.where(held, np.minimum(step * self.growth, self.max_step), step)
            shrunk = np.maximum(step * self.shrinkage, self.min_step)
            step = np.where(flipped, shrunk, step)
            previous = sign * ~flipped
            weights = weights - step * previous
            yield weights
