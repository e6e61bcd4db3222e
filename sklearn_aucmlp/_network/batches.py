"""Split the rows of an epoch into mini-batches.

A batch is an array of row numbers. Its shape is (1, n_batch_rows) if all networks take
the same rows, and (n_networks, n_batch_rows) if each takes its own. In the second case
every network has the same class in the same position, because a loss takes one vector
of labels.
"""

import math

import numpy as np

from .._encoding.inputs import Inputs
from .._utils.typing import Array, Mask

# The sizes below were tuned together with the other defaults, in _ensemble/recipe.py.

# With fewer rows, a step on all of them costs little more than a step on a batch.
SMALL_TABLE = 1500
MIN_BATCH_ROWS = 256
MAX_BATCH_ROWS = 2048
STEPS_PER_EPOCH = 64
# A step updates every weight, but a sparse row touches only a few. So a batch of sparse
# rows is made large enough to touch each input about this many times.
TOUCHES_PER_INPUT = 4
# One network needs no more rows than this in an epoch. On a larger table the networks
# take different subsets of the rows, and others in the next epoch.
ROWS_PER_NETWORK = 12_500


def auto_batch_size(n_rows: int, inputs: Inputs) -> int | None:
    """Return the rows of a batch for ``batch_size="auto"``. None means all rows."""
    if n_rows < SMALL_TABLE:
        return None
    if_sparse = int(TOUCHES_PER_INPUT * inputs.n_inputs / (inputs.terms_per_row + 1))
    if_dense = min(n_rows // STEPS_PER_EPOCH, MAX_BATCH_ROWS)
    return max(MIN_BATCH_ROWS, if_dense, if_sparse)


def count_subsets(n_rows: int, n_networks: int) -> int:
    """Return the number of subsets into which the networks divide an epoch's rows."""
    return max(min(n_rows // ROWS_PER_NETWORK, n_networks), 1)


def stratified_batches(
    by_class: list[Array], n_batches: int, n_subsets: int, n_networks: int
) -> list[Array]:
    """Split the shuffled rows of each class into batches that all hold both classes.

    With several subsets, each pair of networks takes one of them in turn. A step then
    uses several batches at once, so the epoch has fewer steps.
    """
    if not 1 < n_subsets <= n_batches:
        # Taking every n-th row of one class after the other stratifies the batches.
        rows = np.concatenate(by_class)
        return [rows[None, i::n_batches].copy() for i in range(n_batches)]
    count = n_batches // n_subsets * n_subsets
    # These batches must be equally long, so `resize` repeats a few rows at the end.
    parts = [np.resize(c, (math.ceil(len(c) / count), count)) for c in by_class]
    steps = np.vstack(parts).T.reshape(count // n_subsets, n_subsets, -1)
    return list(steps.take(_pair_of(n_networks), axis=1, mode="wrap"))


def _pair_of(n_networks: int) -> Array:
    """Return each network's pair.

    The two networks of a pair take the same rows, since on a large table it takes
    longer to fetch a row from memory than to train on it.
    """
    return np.arange(n_networks) // 2


class Undersampler:
    """Give each network the whole rare class, and a sample of the common class.

    Every epoch samples anew, so training sees all rows although an epoch has few.

    Parameters
    ----------
    positive : ndarray of shape (n_samples,)
        Whether each row is positive.
    n_rows : int
        The rows of an epoch, of both classes together.
    rng : numpy.random.Generator
        Shuffles the common class.
    """

    def __init__(self, positive: Mask, n_rows: int, rng: np.random.Generator) -> None:
        self.n_rows = n_rows
        self._is_common = positive == (positive.mean() > 0.5)
        self._rare = np.flatnonzero(~self._is_common)
        self._common = rng.permutation(np.flatnonzero(self._is_common))

    def weights(self, weight: Array) -> Array:
        """Return the sample weights to train with, of shape (n_samples,).

        Sampling already favours the rare class. If the user's weights favour it too,
        raise those of the common class, so that it is not lowered twice.
        """
        drawn = (self.n_rows - len(self._rare)) / len(self._common)
        ratio = weight[self._rare].mean() / weight[self._common].mean()
        return np.where(self._is_common, weight * np.clip(ratio, 1, 1 / drawn), weight)

    def batches(
        self, size: int | None, n_networks: int, rng: np.random.Generator
    ) -> list[Array]:
        """Return an epoch's batches, each of shape (n_networks, n_batch_rows)."""
        n_rare = len(self._rare)
        n_subsets = count_subsets(self.n_rows, n_networks)
        n_batches = min(self.n_rows / (size or self.n_rows), n_rare)
        n_steps = math.ceil(n_batches / n_subsets)

        def draw(rows: Array, count: int) -> Array:
            # Each pair reads the shuffled rows from a random start of its own.
            run = np.arange(n_steps * math.ceil(count / n_subsets / n_steps))
            starts = rng.integers(len(rows), size=(n_networks, 1))[_pair_of(n_networks)]
            return rows.take(run.reshape(n_steps, 1, -1) + starts, mode="wrap")

        rare = draw(rng.permutation(self._rare), n_rare)
        common = draw(self._common, self.n_rows - n_rare)
        return list(np.concatenate([rare, common], axis=2))
