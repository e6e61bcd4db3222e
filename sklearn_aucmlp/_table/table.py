"""The one form in which arrays, sparse matrices and data frames reach the model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._utils.typing import Array


class Table(NamedTuple):
    """Rows to learn from or to score."""

    numbers: Any  # a float array or CSR matrix; NaN marks a gap
    levels: Array  # one column per categorical column; levels are numbered across them

    def take(self, rows: Array | slice) -> "Table":
        return Table(self.numbers[rows], self.levels[rows])

    def chunks(self, n_cells: int) -> Iterator["Table"]:
        """Yield runs of rows that hold about `n_cells` stored values each."""
        n_rows = len(self.levels)
        size = max(
            n_cells * n_rows // (self.numbers.size + self.levels.size + n_rows), 1
        )
        for start in range(0, n_rows, size):
            yield self if size >= n_rows else self.take(slice(start, start + size))
