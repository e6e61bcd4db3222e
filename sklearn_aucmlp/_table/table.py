"""The one form in which arrays, sparse matrices and data frames reach the model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._utils.typing import Array, Matrix


class Table(NamedTuple):
    """Rows to learn from or to score.

    Attributes
    ----------
    numbers : ndarray or CSR matrix of shape (n_rows, n_numeric_features)
        Floats, with NaN for a missing value.
    levels : ndarray of shape (n_rows, n_categorical_features)
        Each row's levels. They are numbered across all features, so that no two
        features share a number.
    """

    numbers: Matrix
    levels: Array

    @classmethod
    def of_numbers(cls, numbers: Matrix) -> "Table":
        return cls(numbers, np.empty((numbers.shape[0], 0), np.int32))

    def take(self, rows: Array | slice) -> "Table":
        return Table(self.numbers[rows], self.levels[rows])

    def without_infinity(self) -> "Table":
        """Replace infinity by the nearest end of its column's finite values."""
        numbers = self.numbers
        if not (isinstance(numbers, np.ndarray) and numbers.size):
            return self
        ends = np.fmin.reduce(numbers, axis=None), np.fmax.reduce(numbers, axis=None)
        if not np.isinf(ends).any():
            return self
        finite = np.where(np.isinf(numbers), np.nan, numbers)
        low = np.fmin.reduce(finite)
        high = np.fmax.reduce(finite)
        return self._replace(numbers=np.clip(numbers, low, high))

    def chunks(self, n_cells: int) -> Iterator["Table"]:
        """Yield runs of rows that hold about `n_cells` stored values each."""
        n_rows = len(self.levels)
        n_stored = self.numbers.size + self.levels.size + n_rows
        size = max(n_cells * n_rows // n_stored, 1)
        for start in range(0, n_rows, size):
            yield self if size >= n_rows else self.take(slice(start, start + size))


def dense_column(numbers: Matrix, place: int) -> Array:
    """Return one column of a dense or sparse matrix, in float64."""
    if sparse.issparse(numbers):
        return numbers[:, [place]].toarray()[:, 0].astype(np.float64)
    return numbers[:, place].astype(np.float64)
