"""The solvers on objectives that have no network or loss in them."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_aucmlp.solvers import (
    Adam,
    Backprop,
    GeneticAlgorithm,
    Rprop,
    SimulatedAnnealing,
)

START = np.array([[1.0, -2.0]])


class Bowl:
    """Half the squared length of the weights. It records what it is asked about."""

    def __init__(self, n_batches=1):
        self.n_batches = n_batches
        self.asked = []

    def value(self, weights):
        self.asked.append(weights.copy())
        return 0.5 * (weights**2).sum(axis=-1)

    def asked_about(self, n_members):
        """Return the one population of some size whose errors were asked for."""
        [population] = [each for each in self.asked if len(each) == n_members]
        return population

    def gradient(self, weights):
        return weights.copy()

    def batches(self, size, rng):
        return [self] * self.n_batches


def run(solver, n_epochs, start=START, objective=None):
    epochs = solver.iterate(objective or Bowl(), start.copy(), np.random.default_rng(0))
    return np.array([weights.copy() for weights in islice(epochs, n_epochs)])


def test_backprop_steps():
    # The second step is -0.1 * 0.9 + 0.5 * -0.1 = -0.14 times the start.
    assert_allclose(run(Backprop(0.1, momentum=0.5), 2), [0.9 * START, 0.76 * START])


def test_rprop_grows_caps_rests_and_shrinks():
    path = run(Rprop(0.1, max_step=0.13), 6, np.array([[0.3, -9.0]]))[:, 0]
    assert_allclose(path[:, 0], [0.2, 0.08, -0.05, -0.05, 0.015, 0.015])
    assert_allclose(path[:3, 1], [-8.9, -8.78, -8.65])


def test_adam_steps():
    first, second = run(Adam(0.1, beta_1=0.9, beta_2=0.99), 2)
    assert_allclose(first, [[0.9, -1.9]])
    mean = (0.09 * START + 0.1 * first) / 0.19
    square = (0.0099 * START**2 + 0.01 * first**2) / 0.0199
    assert_allclose(second, first - 0.1 * mean / np.sqrt(square))


def test_adam_averages_over_batches():
    first, second = run(Adam(averaging=0), 2)
    (averaged,) = run(Adam(averaging=0.25), 1, objective=Bowl(n_batches=2))
    assert_allclose(averaged, (0.5 * first + second) / 1.5)


def test_annealing_cools_and_keeps_only_gains():
    start = np.array([[1.0, -2.0], [0.3, 0.1], [0.0, 0.0]])
    solver = SimulatedAnnealing(8, 2, n_cycles=3, max_step=0.5)
    draws = np.random.default_rng(0).random((3, 3, 2)) - 0.5
    expected = start.copy()
    for temperature, draw in zip([8, 4, 2], draws, strict=True):
        for network in range(3):
            candidate = expected[network] + draw[network] * temperature / 8
            if candidate @ candidate < expected[network] @ expected[network]:
                expected[network] = candidate
    assert (expected != start).any()
    assert_allclose(run(solver, 1, start)[0], expected)


def test_genetic_parents_swap_a_contiguous_third():
    bowl = Bowl()
    solver = GeneticAlgorithm(12, mutation_rate=0, mating_rate=0.25, n_generations=1)
    (best,) = run(solver, 1, np.ones((1, 9)), bowl)
    population = bowl.asked_about(12)[:, 0]
    children = bowl.asked_about(6)[:, 0]
    ranked = population[np.argsort((population**2).sum(axis=1))]

    for mother, daughter, son in zip(ranked, children[:3], children[3:], strict=False):
        father = np.where(daughter == mother, son, daughter)
        assert (ranked[:6] == father).all(axis=1).any()
        swapped = np.flatnonzero(daughter != mother)
        if (father != mother).any():
            assert_array_equal(swapped, swapped[0] + np.arange(3))
            assert_array_equal(son[swapped], mother[swapped])
    survivors = np.vstack([ranked[:6], children])
    assert_array_equal(best[0], survivors[(survivors**2).sum(axis=1).argmin()])


def test_genetic_mutation_moves_every_weight_within_its_step():
    bowl = Bowl()
    solver = GeneticAlgorithm(12, mutation_rate=1, max_step=4, n_generations=1)
    run(solver, 1, np.zeros((1, 300)), bowl)
    population = bowl.asked_about(12)
    children = bowl.asked_about(6)
    assert 3.9 < abs(population).max() <= 4 < abs(children).max() <= 8
    assert not np.isin(children, population).any()


@pytest.mark.parametrize(
    "solver", [Adam(), Backprop(), Rprop(), SimulatedAnnealing(), GeneticAlgorithm()]
)
def test_every_solver_finds_the_bottom_in_float32(solver):
    path = run(solver, 300, np.float32([[1, -2, 0.5], [0, 1, 1]]))
    assert path.dtype == np.float32
    assert abs(path[-1]).max() < 0.05


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        (Adam(learning_rate=0), "learning_rate of Adam"),
        (Adam(True), "learning_rate of Adam"),
        (Adam(np.True_), "learning_rate of Adam"),
        (Backprop(batch_size=True), "batch_size"),
        (Rprop(True), "initial_step"),
        (SimulatedAnnealing(max_step=True), "max_step"),
        (GeneticAlgorithm(mutation_rate=True), "mutation_rate"),
        (Adam(beta_2=1), "beta_2"),
        (Backprop(momentum="high"), "momentum"),
        (Backprop(batch_size=0), "batch_size"),
        (Rprop(growth=0.9), "growth"),
        (SimulatedAnnealing(1, 2), "end_temperature"),
        (GeneticAlgorithm(mating_rate=0.5), "mating_rate"),
        (GeneticAlgorithm(10**9), "Lower population_size"),
    ],
)
def test_bad_parameter_is_named(solver, message):
    with pytest.raises(ValueError, match=message):
        run(solver, 1)
