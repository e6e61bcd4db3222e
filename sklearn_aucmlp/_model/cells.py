"""What a reason says about its cell: the value as the user gave it, and a direction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._inspection.shift import Histograms
from .._table.readers.date import Date
from .._table.readers.text import Text
from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array

# Directions are kept as positions in this array, which takes one byte for each cell.
WORDS = np.array(["", "missing", "low", "high", "early", "late"], dtype=object)
NONE, MISSING, LOW, HIGH, EARLY, LATE = range(len(WORDS))


@dataclass(frozen=True, eq=False)
class Cells:
    """A copy of the explained rows, and the direction of each of their cells.

    Attributes
    ----------
    columns : dict or CSR matrix
        The cells of each used column by its position in fit, or a sparse `X` itself.
    directions : ndarray of shape (n_rows, n_columns) or None
        Positions in `WORDS`. They are None for a sparse `X`, and found when asked for.
    medians : ndarray of shape (n_columns,)
        Those of the numeric columns in training.
    """

    columns: Any
    directions: Array | None
    medians: Array

    def describe(self, rows: Array, positions: Array) -> tuple[Array, Array]:
        """Return the values and the directions of some cells, as object arrays."""
        values = np.empty(len(rows), dtype=object)
        if self.directions is None:
            numbers = np.ravel(self.columns[rows, positions]) if len(rows) else rows
            values[:] = numbers.tolist()
            return values, WORDS[_sides(numbers, self.medians[positions])]
        for position in np.unique(positions).tolist():
            chosen = positions == position
            cells = self.columns[position][rows[chosen]]
            values[chosen] = np.fromiter(_as_objects(cells), object)
        return values, WORDS[self.directions[rows, positions]]


def describe_cells(
    X: Any, table: Table, by_feature: Any, schema: Schema, histograms: Histograms
) -> Cells:
    """Note what reasons need. `by_feature` holds the contributions to the features."""
    medians = np.full(schema.n_columns, np.nan)
    is_leading = np.isin(schema.numeric, schema.leading)
    numeric_columns = schema.sources[schema.numeric[is_leading], 0]
    medians[numeric_columns] = _training_medians(histograms)[is_leading]
    if sparse.issparse(X):
        return Cells(sparse.csr_matrix(X, copy=True), None, medians)

    frame, places = schema.locate(X)
    directions = np.zeros((frame.shape[0], schema.n_columns), np.uint8)
    columns = {}
    for feature in schema.leading.tolist():
        position = int(schema.sources[feature, 0])
        columns[position] = frame.column(places[position]).array.copy()
        directions[:, position] = _directions(
            table, by_feature, schema, position=position, median=medians[position]
        )
    return Cells(columns, directions, medians)


def _directions(
    table: Table, by_feature: Array, schema: Schema, position: int, median: float
) -> Array:
    """Return the directions of one column's cells, of shape (n_rows,)."""
    first, stop = schema.first_feature[position : position + 2].tolist()
    place = schema.place(first)
    if first in schema.categorical:
        missing = schema.first_level[place] + schema.features[first].n_known
        return np.where(table.levels[:, place] == missing, MISSING, NONE)

    sides = _sides(table.numbers[:, place], median)
    is_missing = sides == MISSING
    reader = schema.reader(position)
    if isinstance(reader, Text):
        return np.where(is_missing, MISSING, NONE)
    if isinstance(reader, Date):
        sides = np.select([sides == LOW, sides == HIGH], [EARLY, LATE], sides)
        # A date's contribution may well come from its distance to another date.
        own = np.flatnonzero((schema.sources == position).any(axis=1))
    else:
        own = np.arange(first, stop)
    # "Late" or "high" would mislead if it is the weekday or the unit that counts.
    value_leads = np.abs(by_feature[:, own]).argmax(axis=1) == 0
    value_matters = value_leads & (by_feature[:, first] != 0)
    is_alone = len(own) == 1
    return np.where(is_missing | is_alone | value_matters, sides, NONE)


def _sides(numbers: Array, median: Array | float) -> Array:
    """Compare numbers with a median, which is NaN if an older model did not keep it."""
    cases = [np.isnan(numbers), numbers > median, numbers <= median]
    return np.select(cases, [MISSING, HIGH, LOW], NONE)


def _training_medians(histograms: Histograms) -> Array:
    """Interpolate each numeric feature's median in its histogram.

    With ties, it lies beside the commonest value and toward the others. So both values
    of a flag get a direction of their own.
    """
    low, high = histograms["range"]
    edges = np.fmin(np.maximum(histograms["edges"], low), high)
    limits = np.vstack([low, edges, high])
    in_bins = histograms["shares"][: len(limits) - 1].astype(np.float64)
    ends = np.cumsum(in_bins, axis=0)
    half = ends[-1] / 2
    middle_bin = (ends < half).sum(axis=0)
    feature = np.arange(len(half))
    with np.errstate(all="ignore"):
        beyond = (ends[middle_bin, feature] - half) / in_bins[middle_bin, feature]
        lower = limits[middle_bin, feature]
        upper = limits[middle_bin + 1, feature]
        return beyond * lower + (1 - beyond) * upper


def _as_objects(cells: Any) -> list[Any]:
    """Return cells as Python's own values. NumPy would turn times into integers."""
    is_time = isinstance(cells, np.ndarray) and cells.dtype.kind in "mM"
    return list(cells) if is_time else cells.tolist()
