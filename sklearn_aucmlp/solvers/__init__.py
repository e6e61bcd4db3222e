"""The solvers that train the networks, and the base class for your own."""

from ._adam import Adam
from ._annealing import SimulatedAnnealing
from ._backprop import Backprop
from ._base import Objective, Solver
from ._genetic import GeneticAlgorithm
from ._rprop import Rprop

__all__ = [
    "Adam",
    "Backprop",
    "GeneticAlgorithm",
    "Objective",
    "Rprop",
    "SimulatedAnnealing",
    "Solver",
]
