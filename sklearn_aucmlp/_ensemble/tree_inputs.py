"""Turn a fold's training rows into the matrix that scikit-learn grows trees on.

scikit-learn cuts in float32, which would merge close or huge numbers, so numbers become
ranks. A category becomes the share of positives at each level. One cut can then part
the risky levels from the safe ones, which would take many cuts of one-hot columns.

Each input knows how to turn a cut of its ranks into a cut of the number itself. So the
fitted trees need no ranks, and a row at a split goes the same way in every runtime.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._model.trees import Lookup
from .._table.table import Table, dense_column
from .._utils.typing import Array, Mask, Matrix

# These bound the cost. If there are more than MAX_COLUMNS numbers or categories, those
# most correlated with the outcome are kept.
MAX_COLUMNS = 200
SAMPLED_ROWS = 10_000  # from which correlations and quantiles are taken
MAX_BINS = 256  # A number can be cut between this many quantiles.

# The settings below were tuned with those of the trees, in forest.py.
# Ranks run from 0 to 1. A gap lies below them.
GAP_RANK = -0.25
# A level's share of positives is drawn toward the overall one, as by this many rows.
PRIOR_ROWS = 20
# A rarer level gets the overall share, since its own would leak its rows' labels.
MIN_LEVEL_ROWS = 10
# A category with more levels also gets the frequency of each as an input.
MANY_LEVELS = 12


class RankedNumber(NamedTuple):
    """A number, as the rank of its bin.

    Attributes
    ----------
    place : int
        Its position among a table's numbers.
    edges : ndarray of shape (n_bins - 1,)
        A bin runs from above one edge up to the next.
    ranks : ndarray of shape (n_bins,), float32
    gap_rank : float
        The rank of a missing value.
    direction : int
        Its monotonic constraint.
    """

    place: int
    edges: Array
    ranks: Array
    gap_rank: float
    direction: int = 0

    def values(self, column: Array) -> Array:
        ranks = self.ranks[self.edges.searchsorted(column)]
        return np.where(np.isnan(column), np.float32(self.gap_rank), ranks)


class Splits(NamedTuple):
    """Splits as `Trees` keeps them. Each field has the shape (n_splits,)."""

    threshold: Array
    missing_goes_right: Mask
    is_mirrored: Mask  # whether the node's two children must change places


class Cuts:
    """Turns cuts of ranks into cuts of the numbers themselves."""

    # Each number's ranks are moved up by this times its position, so that one sorted
    # array holds them all.
    SPACING = 2.0

    def __init__(self, numbers: list[RankedNumber]) -> None:
        keys = [np.empty(0)]
        upper_edges = [np.empty(0)]
        for position, number in enumerate(numbers):
            # The first entry stands for a cut below all known values.
            ranks = np.append(2 * GAP_RANK, number.ranks.astype(np.float64))
            keys.append(self.SPACING * position + ranks)
            upper_edges.append(np.concatenate([[-np.inf], number.edges, [np.inf]]))
        self._keys = np.concatenate(keys)
        self._upper_edges = np.concatenate(upper_edges)
        self._gap_ranks = np.array([number.gap_rank for number in numbers])

    def translate(self, inputs: Array, cuts: Array) -> Splits:
        """Translate cuts of some inputs. Those of lookups stay as they are."""
        is_number = inputs < len(self._gap_ranks)
        keys = self.SPACING * inputs[is_number] + cuts[is_number]
        threshold = cuts.copy()
        bin_below = self._keys.searchsorted(keys, "right") - 1
        threshold[is_number] = self._upper_edges[bin_below]
        gap_ranks = self._gap_ranks[inputs[is_number]]
        missing_goes_right = np.zeros(len(inputs), bool)
        missing_goes_right[is_number] = gap_ranks > cuts[is_number]
        # No threshold sends minus infinity to the right. So a split that has only the
        # gaps on its left is mirrored.
        is_mirrored = threshold == -np.inf
        threshold[is_mirrored] = np.inf
        return Splits(threshold, missing_goes_right | is_mirrored, is_mirrored)


def rank_numbers(table: Table, positive: Mask, directions: Array) -> list[RankedNumber]:
    """Learn the inputs that come from numbers. `directions` has one for each number."""
    step = slice(None, None, len(positive) // SAMPLED_ROWS + 1)
    sample = table.numbers[step]
    inputs = []
    for place in _strongest_columns(sample, positive[step]).tolist():
        column = dense_column(sample, place)
        known = np.sort(column[~np.isnan(column)])
        has_gaps = 0 < len(known) < len(column)
        edges, ranks = _bins(known)
        direction = int(directions[place])
        if has_gaps and direction:
            # A gap has no place in a constraint's order, so it gets a flag of its own.
            only_bin = np.zeros(1, np.float32)
            inputs.append(RankedNumber(place, np.empty(0), only_bin, gap_rank=1.0))
        # Otherwise a later gap is taken for the median.
        gap_rank = GAP_RANK if has_gaps and not direction else 0.5
        if len(edges) or gap_rank == GAP_RANK:
            inputs.append(
                RankedNumber(
                    place, edges, ranks, gap_rank=gap_rank, direction=direction
                )
            )
    return inputs


def learn_lookups(
    levels: Array, positive: Mask, level_counts: list[int]
) -> list[Lookup]:
    """Learn the inputs that come from categories. `level_counts` is the schema's."""
    n_levels = sum(level_counts)
    overall = positive.mean()
    counts = np.bincount(levels.ravel(), minlength=n_levels)
    positives = np.bincount(levels[positive].ravel(), minlength=n_levels)
    shares = (positives + PRIOR_ROWS * overall) / (counts + PRIOR_ROWS)
    shares[counts < MIN_LEVEL_ROWS] = overall

    step = slice(None, None, len(positive) // SAMPLED_ROWS + 1)
    first_levels = np.cumsum([0, *level_counts]).tolist()
    lookups = []
    for place in _strongest_columns(shares[levels[step]], positive[step]).tolist():
        first, stop = first_levels[place : place + 2]
        by_level = [shares[first:stop]]
        if stop - first > MANY_LEVELS:
            by_level.append(np.log1p(counts[first:stop]))
        lookups += [Lookup(place, first, each.astype(np.float32)) for each in by_level]
    return lookups


def _bins(known: Array) -> tuple[Array, Array]:
    """Return the edges of the bins of some sorted values, and the bins' mean ranks."""
    if not len(known):
        return np.empty(0), np.full(1, 0.5, np.float32)
    aims = np.linspace(0, len(known) - 1, MAX_BINS).astype(np.intp)
    # A bin ends with the last row that ties with one of the quantiles.
    ends = np.unique(known.searchsorted(known[aims], "right"))
    below = known[ends[:-1] - 1]
    above = known[ends[:-1]]
    middle = below / 2 + above / 2
    # Two neighbouring floats have nothing between them.
    edges = np.where(middle < above, middle, below)
    starts = np.append(0, ends[:-1])
    return edges, ((starts + ends) / (2 * len(known))).astype(np.float32)


def _strongest_columns(matrix: Matrix, positive: Mask) -> Array:
    """Return the positions of up to MAX_COLUMNS columns of a dense or CSR matrix."""
    if matrix.shape[1] <= MAX_COLUMNS:
        return np.arange(matrix.shape[1])
    is_sparse = sparse.issparse(matrix)
    matrix = (sparse.csr_array(matrix) if is_sparse else matrix).astype(np.float64)
    values = matrix.data if is_sparse else matrix
    values[:] = np.arcsinh(np.nan_to_num(values))  # So no outlier decides.
    covariance = (positive - positive.mean()) @ matrix
    variance = (matrix * matrix).mean(axis=0) - matrix.mean(axis=0) ** 2
    strength = np.abs(covariance) / np.sqrt(np.maximum(variance, 1e-12))
    return np.sort(np.argsort(-strength, kind="stable")[:MAX_COLUMNS])
