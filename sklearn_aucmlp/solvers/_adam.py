"""The default solver: Adam, with a running average of the weights."""

import math
from collections.abc import Iterator

import numpy as np

from ._adam_step import adam_step
from ._base import BatchSize, Objective, Solver, Weights


class Adam(Solver):
    """Adam (Kingma and Ba, 2015) with averaged weights: ``solver="adam"``.

    Parameters
    ----------
    learning_rate : float, default=0.03
        About the largest move of a weight in one step.
    beta_1 : float in [0, 1), default=0.85
        Decay of the running mean of the gradient.
    beta_2 : float in [0, 1), default=0.99
        Decay of the running mean of its square.
    epsilon : float, default=1e-8
        Added to the divisor of each step.
    batch_size : int, "auto" or None, default="auto"
        Rows in each step. None takes all rows; "auto" does so on small tables.
    averaging : float in [0, 1), default=0.75
        With several batches or column dropout, an epoch yields an exponential moving
        average of the weights, which removes their noise. This is the factor by which
        that average decays in one epoch. 0 yields the latest weights.
    """

    def __init__(
        self,
        learning_rate: float = 0.03,
        *,
        beta_1: float = 0.85,
        beta_2: float = 0.99,
        epsilon: float = 1e-8,
        batch_size: BatchSize = "auto",
        averaging: float = 0.75,
    ) -> None:
        self.learning_rate = learning_rate
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.batch_size = batch_size
        self.averaging = averaging

    def iterate(
        self, objective: Objective, weights: Weights, rng: np.random.Generator
    ) -> Iterator[Weights]:
        """Yield the weights after each pass over the rows."""
        self._check_number("learning_rate", 0)
        self._check_number("epsilon", 0)
        for name in ("beta_1", "beta_2", "averaging"):
            self._check_number(name, 0, 1, brackets="[)")
        self._check_integer("batch_size", 1, others=("auto", None))

        weights = np.array(weights, order="C")
        mean, square, average = np.zeros((3, *weights.shape), weights.dtype)
        n_steps = 0
        while True:
            batches = list(objective.batches(self.batch_size, rng))
            # A lone batch that is not the objective itself has a new dropout mask.
            is_noisy = len(batches) > 1 or batches[0] is not objective
            decay = self.averaging ** (1 / len(batches)) if is_noisy else 0.0
            for batch in batches:
                n_steps += 1
                # All three averages start at 0. Dividing by 1 - factor**n_steps
                # corrects that bias, and is folded into the arguments.
                root = math.sqrt(1 - self.beta_2**n_steps)
                adam_step(
                    weights,
                    np.ascontiguousarray(batch.gradient(weights), weights.dtype),
                    mean=mean,
                    square=square,
                    average=average,
                    rate=self.learning_rate * root / (1 - self.beta_1**n_steps),
                    beta_1=self.beta_1,
                    beta_2=self.beta_2,
                    epsilon=self.epsilon * root,
                    new_share=(1 - decay) / (1 - decay**n_steps),
                )
            yield average.copy()
