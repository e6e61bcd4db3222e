"""Give pandas, Polars and Arrow frames one interface. Only pandas is imported.

Columns of numbers are read together as one *block*, which is fast and often needs no
copy. All others are read one at a time.
"""

import re
import sys
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._utils.typing import Array
from .columns import Cells, Column, cells_of

# Up to this many rows, pandas converts the whole frame faster than it selects columns.
FEW_ROWS = 64

# Arrow's name for the row labels of a pandas frame, if they had no name of their own.
UNNAMED_INDEX = re.compile(r"__index_level_\d+__")

# The types that Polars can join in one NumPy array without loss.
_POLARS_BLOCK = re.compile(r"Boolean|Float(32|64)|U?Int(8|16|32)|Int64")


class Frame:
    """A data frame of any library, whose columns are accessed by position.

    This class reads an Arrow table, one column at a time. The subclasses for pandas and
    Polars read their numbers faster.
    """

    def __init__(self, frame: Any, labels: list[Any], name: str) -> None:
        self.frame = frame
        self.labels = labels
        self.name = name  # of the argument, for messages
        self.shape = frame.shape
        self._columns: dict[int, Column] = {}  # a fit reads a column more than once

    def column(self, position: int) -> Column:
        if position not in self._columns:
            self._columns[position] = Column(
                self._array(position), self.labels[position], self.name
            )
        return self._columns[position]

    def outside_block(self) -> list[int]:
        """Return the positions of the columns that `block` cannot read."""
        return [j for j in range(self.shape[1]) if self.column(j).kind != "number"]

    def block(self, positions: list[int] | None) -> Array:
        """Return some columns, or all, as floats of the shape (n_rows, n_columns)."""
        chosen = positions or range(self.shape[1])
        return np.array([self.column(j).numbers() for j in chosen]).T

    def _array(self, position: int) -> Cells:
        """Return a column's cells, in an array of NumPy or of pandas."""
        return cells_of(self.frame.column(position))


class PandasFrame(Frame):
    """A pandas frame. Its numeric dtypes make up the block."""

    def outside_block(self) -> list[int]:
        return [j for j, dtype in enumerate(self._dtypes) if dtype.kind not in "biuf"]

    def block(self, positions: list[int] | None) -> Array:
        dtypes = {self._dtypes[j] for j in positions or range(self.shape[1])}
        are_numpy = all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if are_numpy and positions is not None and self._few_rows is not None:
            return self._few_rows[:, positions].astype(float_type(dtypes))
        part = self.frame if positions is None else self.frame.iloc[:, positions]
        if are_numpy:
            return part.to_numpy(dtype=float_type(dtypes))
        return part.to_numpy(dtype=np.float64, na_value=np.nan)

    def _array(self, position: int) -> Cells:
        dtype = self._dtypes[position]
        # Among objects, each cell keeps its type. Among floats, a long code would not.
        if self._few_rows is not None and self._few_rows.dtype == object:
            if isinstance(dtype, pd.StringDtype):
                return self._few_rows[:, position]
            if isinstance(dtype, np.dtype) and dtype.kind in "biufO":
                return self._few_rows[:, position].astype(dtype)
        return cells_of(self.frame.iloc[:, position])

    @cached_property
    def _few_rows(self) -> Array | None:
        """All cells in one array, if the rows are few."""
        try:
            return self.frame.to_numpy() if self.shape[0] <= FEW_ROWS else None
        except NotImplementedError:  # pandas cannot convert all of Arrow's types
            return None

    @cached_property
    def _dtypes(self) -> list[Any]:
        # For one row, asking pandas for the types would be a quarter of a prediction.
        row = self._few_rows if self.shape[0] == 1 else None
        if row is not None and row.dtype.kind == "f":
            return [row.dtype] * self.shape[1]
        return self.frame.dtypes.tolist()


class PolarsFrame(Frame):
    """A Polars frame."""

    def outside_block(self) -> list[int]:
        types = list(map(type, self.frame.dtypes))
        others = {t for t in set(types) if not _POLARS_BLOCK.fullmatch(t.__name__)}
        return [j for j, each in enumerate(types) if each in others] if others else []

    def block(self, positions: list[int] | None) -> Array:
        part = self.frame if positions is None else self.frame[:, positions]
        numbers = part.to_numpy()
        return numbers.astype(float_type([numbers.dtype]), copy=False)

    def _array(self, position: int) -> Cells:
        return cells_of(self.frame.to_series(position))


def as_frame(X: Any, name: str = "X") -> Frame | None:
    """Return a view of a frame, or None if `X` is no frame."""
    if isinstance(X, np.ndarray):  # first, which keeps the prediction of one row fast
        return None
    if isinstance(X, pd.DataFrame):
        return PandasFrame(X, X.columns.tolist(), name)
    if (polars := sys.modules.get("polars")) and isinstance(X, polars.DataFrame):
        return PolarsFrame(X, X.columns, name)
    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(X, arrow.Table | arrow.RecordBatch):
        names = X.schema.names
        kept = [j for j, label in enumerate(names) if not UNNAMED_INDEX.match(label)]
        return Frame(X.select(kept), [names[j] for j in kept], name)
    return X if isinstance(X, Frame) else None


def float_type(dtypes: Iterable[np.dtype]) -> type:
    """Return float32 if it holds all values of these types, and otherwise float64."""
    single = all(np.can_cast(dtype, np.float32) for dtype in dtypes)
    return np.float32 if single else np.float64
