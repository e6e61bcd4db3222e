"""Train by simulated annealing, a random search that needs no gradient."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from ._base import Objective, Solver, Weights, resolve_max_step

# The length of a move under max_step="auto", tuned together with the other defaults.
AUTO_MOVE_LENGTH = 0.5


class SimulatedAnnealing(Solver):
    """Simulated annealing as in Ramos-Pollán and others: ``solver="sa"``.

    An epoch is one cooling run. The temperature falls geometrically over its cycles.
    In each cycle every weight moves at random, in proportion to the temperature, and a
    network keeps the move only if its error fell: there is no Metropolis rule.

    Parameters
    ----------
    start_temperature : float, default=10.0
        Temperature of the first cycle.
    end_temperature : float, default=2.0
        Temperature of the last cycle. Only the ratio of the two matters.
    n_cycles : int, default=50
        Moves tried in each epoch.
    max_step : float or "auto", default="auto"
        The largest move of a weight at the start temperature. "auto" is about
        ``0.9 / sqrt(n_weights)``. The paper's toolkit used 0.5.
    """

    def __init__(
        self,
        start_temperature: float = 10.0,
        end_temperature: float = 2.0,
        *,
        n_cycles: int = 50,
        max_step: float | Literal["auto"] = "auto",
    ) -> None:
        self.start_temperature = start_temperature
        self.end_temperature = end_temperature
        self.n_cycles = n_cycles
        self.max_step = max_step

    def iterate(
        self, objective: Objective, weights: Weights, rng: np.random.Generator
    ) -> Iterator[Weights]:
        """Yield the weights after each cooling run."""
        self._check_number("start_temperature", 0)
        self._check_number("end_temperature", 0, self.start_temperature, brackets="(]")
        self._check_integer("n_cycles", 1)
        step = resolve_max_step(self, weights, AUTO_MOVE_LENGTH)

        cooling = self.end_temperature / self.start_temperature
        limits = (step * np.geomspace(1, cooling, self.n_cycles)).tolist()
        error = objective.value(weights)
        while True:
            for limit in limits:
                move = rng.uniform(-limit, limit, weights.shape).astype(weights.dtype)
                candidate = weights + move
                candidate_error = objective.value(candidate)
                better = candidate_error < error
                weights = np.where(better[:, None], candidate, weights)
                error = np.where(better, candidate_error, error)
            yield weights
