"""The contract between a solver and the objective that it minimises."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from .._utils.parameters import check_integer, check_number, is_auto

Weights: TypeAlias = NDArray[np.floating[Any]]
BatchSize: TypeAlias = int | Literal["auto"] | None


class Objective(Protocol):
    """What a solver sees: networks, loss, data and regularisers in one object.

    Weights have the shape (n_networks, n_weights), and include any column scales. The
    networks are independent of each other. The work is done in float32 if the weights
    are float32, and otherwise in float64.
    """

    def value(self, weights: Weights) -> NDArray[np.float64]:
        """Return each network's error. Lower is better.

        `weights` may have a leading axis, so that a population of the shape
        (n_members, n_networks, n_weights) takes one call. The result has the
        shape ``weights.shape[:-1]``.
        """

    def gradient(self, weights: Weights) -> Weights:
        """Return the gradient, as a new array of the shape of `weights`.

        For the losses "auc" and "rms" this is the back-propagated error signal of the
        paper, which is not the derivative of :meth:`value`.
        """

    def batches(
        self, size: BatchSize, rng: np.random.Generator
    ) -> Iterable["Objective"]:
        """Split the rows at random into objectives of about `size` rows each.

        Every batch holds both classes, so there are never more batches than rows of
        the smaller class. None gives one batch, and "auto" suits the size to the data.
        With column dropout, each batch leaves out other columns.
        """


class Solver(BaseEstimator, ABC):
    """Base class of solvers. A subclass implements :meth:`iterate`.

    Store the arguments of ``__init__`` unchanged under their own names, as in any
    scikit-learn estimator, and they can be searched as ``solver__<name>``.
    """

    @abstractmethod
    def iterate(
        self, objective: Objective, weights: Weights, rng: np.random.Generator
    ) -> Iterator[Weights]:
        """Yield the weights after each epoch.

        The classifier decides when to stop and keeps the best weights, so the
        generator may run for ever, and may change `weights` in place. It must yield at
        least once, and always in the shape of `weights`; otherwise ``fit`` raises a
        ValueError. Weights that are not finite end the training, with a warning.

        Keep all state in local variables, since one solver may serve several members
        of a blend.

        Parameters
        ----------
        objective : Objective
            What to minimise.
        weights : ndarray of shape (n_networks, n_weights)
            Where to start.
        rng : numpy.random.Generator
            The only source of randomness that a solver may use.
        """

    def _check_number(
        self, name: str, low: float, high: float = math.inf, *, brackets: str = "()"
    ) -> None:
        """Require a parameter to lie in an interval, which is open by default."""
        label = f"{name} of {type(self).__name__}"
        check_number(label, getattr(self, name), low, high, brackets=brackets)

    def _check_integer(
        self, name: str, low: int, *, others: Collection[str | None] = ()
    ) -> None:
        """Require a parameter to be an integer of at least `low`, or in `others`."""
        label = f"{name} of {type(self).__name__}"
        check_integer(label, getattr(self, name), low, others=others)


def resolve_max_step(solver: Solver, weights: Weights, length: float) -> float:
    """Return the `max_step` of a random search as a number.

    "auto" is the step at which a uniform move of all weights has about the Euclidean
    `length`. With a fixed step, moves would grow with the network until none was kept.
    """
    if is_auto(solver.max_step):
        return length * math.sqrt(3 / weights.shape[-1])
    solver._check_number("max_step", 0)
    return float(solver.max_step)
