"""The one form in which arrays, sparse matrices and data frames reach the model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._utils.typing import Array


class Table(NamedTuple):
    """Rows to learn from or to score."""

    numbers: Any  # (rows, numeric features): floats or a CSR matrix; NaN marks a gap
    levels: Array  # (rows, categorical features); levels are numbered across them all

    @classmethod
    def of_numbers(cls, numbers: Any) -> "Table":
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
        low, high = np.fmin.reduce(finite), np.fmax.reduce(finite)
        return self._replace(numbers=np.clip(numbers, low, high))

    def chunks(self, n_cells: int) -> Iterator["Table"]:
        """Yield runs of rows that hold about `n_cells` stored values each."""
        n_rows = len(self.levels)
        size = max(
            n_cells * n_rows // (self.numbers.size + self.levels.size + n_rows), 1
        )
        for start in range(0, n_rows, size):
            yield self if size >= n_rows else self.take(slice(start, start + size))
