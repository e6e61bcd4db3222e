"""Train by a genetic algorithm, a random search that needs no gradient."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from .._utils.typing import Array
from ._base import Objective, Solver, Weights, resolve_max_step

MAX_POPULATION_WEIGHTS = 2**29  # 2 GiB in float32
# The length of a mutation under max_step="auto", tuned with the other defaults.
AUTO_MOVE_LENGTH = 0.3


class GeneticAlgorithm(Solver):
    """The genetic algorithm of Ramos-Pollán and others: ``solver="ga"``.

    Each network has a population of its own, which starts as its initial weights and
    mutants of them. In a generation, each of the best members mates with a random one
    of the best twice as many. The parents swap a contiguous third of their weights,
    and their two children replace the worst members.

    Parameters
    ----------
    population_size : int, default=40
        Members in each population. The paper's toolkit used 500.
    mutation_rate : float in [0, 1], default=0.9
        Chance that a child has all its weights moved at random: the paper's
        *mutation-percent*. Its toolkit used 0.1.
    mating_rate : float in (0, 0.5), default=0.25
        Share of the members that are mothers: the paper's *percent-to-mate-with*.
    max_step : float or "auto", default="auto"
        The largest move of a weight in a mutation. "auto" is about
        ``0.5 / sqrt(n_weights)``. The paper's toolkit used 4.
    n_generations : int, default=5
        Generations in each epoch. The paper's epoch is one generation.
    """

    def __init__(
        self,
        population_size: int = 40,
        *,
        mutation_rate: float = 0.9,
        mating_rate: float = 0.25,
        max_step: float | Literal["auto"] = "auto",
        n_generations: int = 5,
    ) -> None:
        self.population_size = population_size
        self.mutation_rate = mutation_rate
        self.mating_rate = mating_rate
        self.max_step = max_step
        self.n_generations = n_generations

    def iterate(
        self, objective: Objective, weights: Weights, rng: np.random.Generator
    ) -> Iterator[Weights]:
        """Yield the best member of each population after each epoch."""
        self._check_integer("population_size", 3)
        self._check_number("mutation_rate", 0, 1, brackets="[]")
        self._check_number("mating_rate", 0, 0.5)
        self._check_integer("n_generations", 1)
        if int(self.population_size) * weights.size > MAX_POPULATION_WEIGHTS:
            raise ValueError(
                f"A population of {self.population_size:,} times {weights.size:,} "
                f"weights exceeds the limit of {MAX_POPULATION_WEIGHTS:,}. Lower "
                "population_size, hidden_layer_sizes or n_networks."
            )
        step = resolve_max_step(self, weights, AUTO_MOVE_LENGTH)

        # The population has the shape (population_size, n_networks, n_weights), and the
        # errors and the ranking the shape (population_size, n_networks).
        population = np.repeat(weights[None], self.population_size, axis=0)
        for member in population[1:]:
            _mutate(member, step, rng)
        errors = objective.value(population)
        networks = np.arange(len(weights))
        while True:
            for _ in range(self.n_generations):
                ranking = np.argsort(errors, axis=0, kind="stable")
                children = self._breed(population, ranking, step, rng)
                worst = ranking[-len(children) :]
                population[worst, networks] = children
                errors[worst, networks] = objective.value(children)
            # Unlike argmin, argsort puts NaN last.
            yield population[np.argsort(errors, axis=0, kind="stable")[0], networks]

    def _breed(
        self, population: Weights, ranking: Array, step: float, rng: np.random.Generator
    ) -> Weights:
        """Return the children, of shape (2 * n_mothers, n_networks, n_weights)."""
        size, n_networks, n_weights = population.shape
        n_mothers = max(1, int(self.mating_rate * size))
        networks = np.arange(n_networks)
        father_ranks = rng.integers(2 * n_mothers, size=(n_mothers, n_networks))
        mothers = population[ranking[:n_mothers], networks]
        fathers = population[ranking[father_ranks, networks], networks]

        third = n_weights // 3
        children = np.stack([mothers, fathers])
        starts = rng.integers(n_weights - third + 1, size=n_mothers)
        for pair, start in enumerate(starts):
            cut = slice(start, start + third)
            children[0, pair, :, cut] = fathers[pair, :, cut]
            children[1, pair, :, cut] = mothers[pair, :, cut]
        children = children.reshape(-1, n_networks, n_weights)
        for child in children:
            if rng.random() < self.mutation_rate:
                _mutate(child, step, rng)
        return children


def _mutate(member: Weights, step: float, rng: np.random.Generator) -> None:
    member += step * (2 * rng.random(member.shape, dtype=np.float32) - 1)
