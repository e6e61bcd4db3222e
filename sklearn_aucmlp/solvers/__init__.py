"""Solvers: rules that improve weights, blind to the network and to the loss."""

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
