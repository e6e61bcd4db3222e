"""Turn a table, as the classifier has read it, into a dense matrix for trees.

Extra trees draw their cuts uniformly over a column's range, so numbers become ranks. A
category becomes one column, the share of positives at each level. One cut can then part
the risky levels from the safe ones, which would take many cuts of one-hot columns.

This encoding uses the labels, so it is learnt anew from each fold's training rows.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_selection import r_regression

from .._table.table import Table
from .._utils.typing import Array, Mask

# These bound the cost. If there are more than MAX_COLUMNS numbers or categories, those
# most correlated with the outcome are kept.
MAX_COLUMNS = 200
SAMPLED_ROWS = 10_000  # from which correlations and quantiles are taken
N_QUANTILES = 64  # between which ranks are interpolated

# The settings below were tuned with those of the trees, in trees.py.
# Ranks run from 0 to 1. A gap lies well below them, so that a random cut can find it.
GAP_RANK = -0.25
# A level's share of positives is drawn toward the overall one, as by this many rows.
PRIOR_ROWS = 20
# A rarer level gets the overall share, since its own would leak its rows' labels.
MIN_LEVEL_ROWS = 10
# A category with more levels also gets the frequency of each as a column.
MANY_LEVELS = 12


class TreeInputs(NamedTuple):
    """How the matrix is made. Saved portfolios hold these fields.

    Attributes
    ----------
    numbers, categories, counted : ndarray of int
        The columns of a table's numbers that become ranks, and those of its levels that
        become shares and frequencies.
    ranks : list of (ndarray, ndarray, float)
        For each of `numbers`: its quantiles, their ranks, and the rank of a gap.
    shares, log_counts : ndarray of shape (n_levels,)
        Each level's share of positives, and the logarithm of its number of rows.
    """

    numbers: Array
    categories: Array
    counted: Array
    ranks: list[tuple[Array, Array, float]]
    shares: Array
    log_counts: Array

    def transform(self, table: Table) -> Array:
        """Return a float32 matrix of shape (n_rows, n_inputs), without NaN."""
        columns = _dense_columns(table.numbers, self.numbers)
        ranked = [
            np.where(np.isnan(column), gap, np.interp(column, quantiles, ranks))
            for column, (quantiles, ranks, gap) in zip(columns, self.ranks, strict=True)
        ]
        shares = self.shares[table.levels[:, self.categories]]
        log_counts = self.log_counts[table.levels[:, self.counted]]
        return np.column_stack([*ranked, shares, log_counts]).astype(np.float32)


def learn_inputs(table: Table, positive: Mask, level_counts: list[int]) -> TreeInputs:
    """Learn the inputs from training rows. `level_counts` is the schema's."""
    levels, n_levels, overall = table.levels, sum(level_counts), positive.mean()
    counts = np.bincount(levels.ravel(), minlength=n_levels)
    positives = np.bincount(levels[positive].ravel(), minlength=n_levels)
    shares = (positives + PRIOR_ROWS * overall) / (counts + PRIOR_ROWS)
    shares[counts < MIN_LEVEL_ROWS] = overall

    step = slice(None, None, len(positive) // SAMPLED_ROWS + 1)
    sample = table.take(step)
    numbers = _strongest_columns(sample.numbers, positive[step])
    categories = _strongest_columns(shares[sample.levels], positive[step])
    counted = categories[np.array(level_counts)[categories] > MANY_LEVELS]
    ranks = list(map(_learn_ranks, _dense_columns(sample.numbers, numbers)))
    return TreeInputs(numbers, categories, counted, ranks, shares, np.log1p(counts))


def _strongest_columns(matrix: Any, positive: Mask) -> Array:
    """Return the positions of up to MAX_COLUMNS columns of a dense or CSR matrix."""
    if matrix.shape[1] <= MAX_COLUMNS:
        return np.arange(matrix.shape[1])
    matrix = matrix.astype(np.float64)
    values = matrix.data if sparse.issparse(matrix) else matrix
    values[:] = np.arcsinh(np.nan_to_num(values))  # so that no outlier decides
    with np.errstate(all="ignore"):  # a constant column has no correlation
        strength = np.nan_to_num(np.abs(r_regression(matrix, 1.0 * positive)), posinf=0)
    return np.sort(np.argsort(-strength, kind="stable")[:MAX_COLUMNS])


def _learn_ranks(column: Array) -> tuple[Array, Array, float]:
    """Return a column's quantiles, their ranks, and the rank of a missing value."""
    known = np.sort(column[~np.isnan(column)])
    # If fit saw no gap, a later one is taken for the median.
    gap = GAP_RANK if len(known) < len(column) else 0.5
    if not len(known):
        return np.zeros(1), np.zeros(1), gap
    places = np.linspace(0, len(known) - 1, N_QUANTILES).astype(np.intp)
    quantiles = np.unique(known[places])
    # Tied values get the middle of the ranks that they span.
    ends = known.searchsorted(quantiles) + known.searchsorted(quantiles, "right")
    return quantiles, ends / (2 * len(known)), gap


def _dense_columns(numbers: Any, columns: Array) -> Array:
    """Return some columns of a table's numbers, in the shape (n_columns, n_rows)."""
    kept = numbers[:, columns]
    return (kept.toarray() if sparse.issparse(kept) else kept).T
