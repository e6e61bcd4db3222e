"""One view of pandas, Polars and Arrow frames, without importing any of them."""

import re
import sys
from typing import Any

import numpy as np

from .._utils.typing import Array
from .columns import ArrowColumn, Column, PolarsColumn, as_column

FEW_ROWS = 64  # up to here, pandas converts all cells faster than it picks columns

# Arrow's name for the row labels of a pandas frame, if they had no name of their own.
UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


class PandasFrame:
    """A pandas DataFrame."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.shape = frame.shape
        self.labels = frame.columns.tolist()
        self._dtypes = frame.dtypes.tolist()

    def column(self, position: int) -> Column:
        column = as_column(self.frame.iloc[:, position])
        assert column is not None
        return column

    def outside_block(self) -> list[int]:
        """Return the positions of the columns that `block` cannot read."""
        return [j for j, dtype in enumerate(self._dtypes) if dtype.kind not in "biuf"]

    def block(self, positions: list[int] | None) -> Array:
        """Return some columns, or all, as floats: without a copy, if they are such."""
        whole = positions is None
        dtypes = {self._dtypes[j] for j in positions or range(self.shape[1])}
        native = all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if native and not whole and self.shape[0] <= FEW_ROWS:
            cells = self.frame.to_numpy(dtype=object)
            return cells[:, positions].astype(float_type(*dtypes))
        part = self.frame if whole else self.frame.iloc[:, positions]
        if native:
            return part.to_numpy(dtype=float_type(*dtypes))
        return part.to_numpy(dtype=np.float64, na_value=np.nan)


class PolarsFrame:
    """A Polars DataFrame."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.shape = frame.shape
        self.labels = frame.columns

    def column(self, position: int) -> PolarsColumn:
        return PolarsColumn(self.frame.to_series(position))

    def outside_block(self) -> list[int]:
        """Return the positions of the columns that `block` cannot read."""
        types = list(map(type, self.frame.dtypes))
        others = {each for each in set(types) if each.__name__ not in _POLARS_BLOCK}
        return [j for j, each in enumerate(types) if each in others] if others else []

    def block(self, positions: list[int] | None) -> Array:
        """Return some columns, or all, as floats."""
        part = self.frame if positions is None else self.frame[:, positions]
        numbers = part.to_numpy()
        return numbers.astype(float_type(numbers.dtype), copy=False)


class ArrowFrame:
    """An Arrow Table or RecordBatch."""

    def __init__(self, table: Any) -> None:
        names = table.schema.names
        kept = [j for j, name in enumerate(names) if not UNNAMED_INDEX.fullmatch(name)]
        self.table = table.select(kept)
        self.shape = self.table.num_rows, len(kept)
        self.labels = self.table.schema.names

    def column(self, position: int) -> ArrowColumn:
        return ArrowColumn(self.table.column(position), self.labels[position])

    def outside_block(self) -> list[int]:
        """Return the positions of the columns that `block` cannot read."""
        return [j for j in range(self.shape[1]) if self.column(j).kind() != "number"]

    def block(self, positions: list[int] | None) -> Array:
        """Return some columns, or all, as floats."""
        chosen = positions or range(self.shape[1])
        return np.array([self.column(j).numbers() for j in chosen]).T


# The types that Polars can join in one NumPy array without loss.
_POLARS_BLOCK = {
    *("Boolean", "Float32", "Float64"),
    *("Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32"),
}

Frame = PandasFrame | PolarsFrame | ArrowFrame


def as_frame(X: Any) -> Frame | None:
    """Return a view of a frame, or None if `X` is no frame."""
    if isinstance(X, np.ndarray):
        return None
    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(X, arrow.Table | arrow.RecordBatch):
        return ArrowFrame(X)
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        return PandasFrame(X)
    if (polars := sys.modules.get("polars")) and isinstance(X, polars.DataFrame):
        return PolarsFrame(X)
    return None


def float_type(*dtypes: Any) -> type:
    """Return float32 if it holds all values of these types, and otherwise float64."""
    single = all(np.can_cast(dtype, np.float32) for dtype in dtypes)
    return np.float32 if single else np.float64
