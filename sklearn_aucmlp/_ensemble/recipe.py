"""How to build and train one member, with the values of the parameters that are "auto".

Those values depend only on the size of the table and of its classes. Unless a comment
says otherwise, each number was chosen for the mean AUC on the tuning tables of the
benchmarks. The manual lists them in its section on "auto".
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .._network.batches import SMALL_TABLE
from .._network.training import Stopping
from .._table.target import Target
from .._utils.typing import Array
from ..losses import LogLoss, Loss
from ..solvers import Solver

LARGE_TABLE = 10_000  # rows
HUGE_TABLE = 100_000  # rows
MIN_EPOCH_ROWS = 300  # Undersampling leaves an epoch at least this many rows.
ROWS_PER_BIN = 200
FEWEST_BINS = 4
MOST_BINS = 48
# For n rows, the weight decay is SMALL_ALPHA / sqrt(n) on a small table. On a larger
# one it is LARGE_ALPHA / n, since the noise of the batches does part of the work. It is
# at least ALPHA_PER_INPUT * n_inputs / n.
SMALL_ALPHA = 140
LARGE_ALPHA = 2000
ALPHA_PER_INPUT = 3
MAX_ALPHA = 15.0
AUTO_COLUMN_DECAY = 4.0
# With m rows of the rarer class, a held-out AUC counts as equal to its peak if it is
# within noise / sqrt(m).
SMALL_NOISE = 0.3
LARGE_NOISE = 0.15
# The patience in epochs, for tables under each number of rows.
PATIENCE = {2 * SMALL_TABLE: 6, HUGE_TABLE: 4, math.inf: 2}
AUTO_UNITS = 16
MANY_INPUTS = 20_000  # With more, the hidden layer is halved to save memory.


@dataclass(frozen=True)
class Recipe:
    """How to build and train a member. None stands for "auto"."""

    hidden: list[int] | None
    activation: str
    solver: Solver
    loss: Loss
    alpha: float | None
    n_networks: int
    preprocess: bool
    n_bins: int | None
    column_decay: float | Literal["auto"] | None  # here None means no column scales
    column_dropout: float
    directions: Array | None  # (n_features,); here None means no constraints
    stopping: Stopping
    patience: int | None
    # Where one class is rare, an epoch sees this many common rows for each rare row.
    common_ratio: float = math.inf
    min_epochs: int = 30  # on a small table, where an epoch is a single step

    def rows_for(self, target: Target) -> int:
        """Return the number of rows in an epoch, on which the "auto" values depend."""
        return epoch_rows(target, self.common_ratio)

    def bins_for(self, n_rows: int) -> int | None:
        """Return the number of bins, or None without preprocessing."""
        auto = min(max(n_rows // ROWS_PER_BIN, FEWEST_BINS), MOST_BINS)
        return (self.n_bins or auto) if self.preprocess else None

    def sizes_for(self, n_rows: int, n_inputs: int) -> list[int]:
        """Return the number of inputs, of units in each layer, and of outputs."""
        if n_inputs > MANY_INPUTS:
            auto = AUTO_UNITS // 2
        elif n_rows < 3 * HUGE_TABLE:
            auto = AUTO_UNITS
        else:
            auto = 2 * AUTO_UNITS
        hidden = [auto] if self.hidden is None else self.hidden
        return [n_inputs, *hidden, self.loss.n_outputs]

    def alpha_for(self, n_rows: int, n_inputs: int) -> float:
        """Return the weight decay: the fewer rows and the more inputs, the stronger."""
        is_small = n_rows < SMALL_TABLE
        auto = SMALL_ALPHA / math.sqrt(n_rows) if is_small else LARGE_ALPHA / n_rows
        auto = min(max(auto, ALPHA_PER_INPUT * n_inputs / n_rows), MAX_ALPHA)
        return self.loss.alpha_scale * auto if self.alpha is None else self.alpha

    def column_decay_for(self, n_rows: int) -> float | None:
        """Return the column decay. "auto" gives column scales to large tables only.

        With the scales, those need half as many epochs.
        """
        auto = AUTO_COLUMN_DECAY if self.preprocess and n_rows >= LARGE_TABLE else None
        return auto if self.column_decay == "auto" else self.column_decay

    def stopping_for(self, n_rows: int, n_held_out: int) -> Stopping:
        """Fill in the patience. `n_held_out` counts the rarer class's held-out rows."""
        if self.patience or not self.stopping.on_validation:
            return replace(self.stopping, patience=self.patience or Stopping.patience)
        patience = max(n for most, n in PATIENCE.items() if n_rows < most)
        is_small = n_rows < SMALL_TABLE
        min_iter = self.min_epochs if is_small else 0
        if self.hidden == [] and isinstance(self.loss, LogLoss):
            min_iter //= 2  # A convex problem settles sooner.
        # A held-out AUC peaks early by luck, and later, settled weights rank better. So
        # allow for its standard error, which is at most 0.5 / sqrt(n_held_out).
        noise = SMALL_NOISE if is_small else LARGE_NOISE
        margin = noise / math.sqrt(n_held_out) if n_held_out else 0.0
        return replace(
            self.stopping, patience=patience, min_iter=min_iter, margin=margin
        )


def count_rarer(target: Target) -> int:
    return int(np.bincount(target.positive, minlength=2).min())


def epoch_rows(target: Target, common_ratio: float) -> int:
    """Return the rows of an epoch: all, unless undersampling saves a fifth or more."""
    n_rows = len(target.positive)
    enough = max(count_rarer(target) * (1 + common_ratio), MIN_EPOCH_ROWS)
    return int(enough) if 1.25 * enough < n_rows else n_rows
