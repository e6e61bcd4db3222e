"""Give pandas, Polars and Arrow columns one interface. Only pandas is imported."""

import sys
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from .._utils.spelling import plain
from .._utils.typing import Array

T = TypeVar("T")
Cells: TypeAlias = Array | pd.api.extensions.ExtensionArray

# The most text that a column's distinct cells may hold. Reading so much takes a minute.
MAX_CHARACTERS = 10**8

# The results of pandas' `infer_dtype` that mean numbers. Booleans with missing values,
# and decimals from a database, arrive with the object dtype.
_NUMBER_OBJECTS = "boolean", "integer", "floating", "mixed-integer-float", "decimal"


@dataclass(frozen=True, eq=False)
class Column:
    """The cells of one column, in a NumPy array or one of pandas' arrays."""

    array: Cells
    name: Hashable = None
    owner: str = "X"  # the argument that the column is part of

    def __str__(self) -> str:
        return f"Column {self.name!r} of {self.owner}"

    @cached_property
    def kind(self) -> Literal["number", "duration", "date", "category", "objects"]:
        """What the type of the array says about its cells."""
        dtype = self.array.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            return "category"
        held = pd.api.types.infer_dtype(self.array) if dtype.kind == "O" else ""
        if dtype.kind in "biuf" or held in _NUMBER_OBJECTS:
            return "number"
        if dtype.kind == "m" or held == "timedelta":
            return "duration"
        return "date" if dtype.kind == "M" else "objects"

    @property
    def is_numeric(self) -> bool:
        """Tell whether the cells are numbers or durations, and so need no parsing."""
        return self.kind in ("number", "duration")

    def order(self) -> list[Any] | None:
        """Return the plain values of an ordered category, from the lowest."""
        if not (isinstance(self.array, pd.Categorical) and self.array.ordered):
            return None
        return list(map(plain, self.array.categories.tolist()))

    def values(self) -> Array:
        return np.asarray(self.array)

    def numbers(self) -> Array:
        """Return numbers as float64, durations in days, and dates in seconds of UTC."""
        if self.kind == "duration":
            return np.asarray(pd.to_timedelta(self.array) / pd.Timedelta(days=1))
        if self.kind == "date":
            times = pd.DatetimeIndex(self.array)
            return np.where(times.isna(), np.nan, times.as_unit("us").asi8 / 1e6)
        values = self.values()
        if values.dtype != object:
            return values.astype(np.float64)
        return np.where(pd.isna(values), np.nan, values).astype(float)

    @cached_property
    def factorized(self) -> tuple[Array, list[Any]]:
        """Each row's code, of shape (n_rows,), and the values that codes stand for.

        The code of a missing value is -1.
        """
        try:
            codes, values = _factorize(self.array)
        except (TypeError, NotImplementedError) as error:
            raise ValueError(
                f"{self} holds lists or other objects that cannot be read. Convert "
                'it, or give it the type "ignore" in column_types.'
            ) from error
        size = sum(len(value) for value in values if isinstance(value, str | bytes))
        if size > MAX_CHARACTERS:
            raise ValueError(
                f"{self} holds {size:,} characters of text; the limit is "
                f"{MAX_CHARACTERS:,}. Shorten its cells, or pass fewer rows at a time."
            )
        return codes, values

    @property
    def codes(self) -> Array:
        """Each row's place in `distinct`, or -1 for a missing value: (n_rows,)."""
        codes, _ = self.factorized
        return codes

    @cached_property
    def distinct(self) -> list[Any]:
        """The distinct values, each as a number or a string."""
        _, values = self.factorized
        return list(map(plain, values))

    @property
    def n_filled(self) -> int:
        return int(np.count_nonzero(self.codes >= 0))

    def factorize(self) -> tuple[Array, list[Any]]:
        return self.codes, self.distinct

    def map(self, function: Callable[[Any], T]) -> list[T]:
        """Return what a function makes of each distinct value."""
        return self.remember(function, lambda: list(map(function, self.distinct)))

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something of this column once. A fit reads a column several times."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    @cached_property
    def _remembered(self) -> dict[Hashable, Any]:
        return {}

    def cell_keys(self) -> Array:
        """Return numbers, of shape (n_rows,), that only equal cells share.

        Unlike `codes`, this takes cells of any kind and size.
        """
        if self.kind in ("number", "duration", "date"):
            return self.numbers()
        try:
            return pd.factorize(self.array)[0]
        except (TypeError, NotImplementedError):  # lists, dicts or arrays
            return pd.factorize(np.array(list(map(_as_text, self.array)), object))[0]

    def digest(self) -> tuple[str, int]:
        """Return a key that two columns share if they hold the same cells."""
        first = str(self.array[0]) if self.kind in ("category", "objects") else ""
        return first, hash(self.cell_keys().tobytes())

    def recoded(self, values: list[Any]) -> "Column":
        """Return the column with each of its distinct values replaced by another."""
        replacements = np.array([*values, None], dtype=object)
        return Column(replacements[self.codes], self.name, self.owner)


def _factorize(array: Cells) -> tuple[Array, list[Any]]:
    if len(array) == 1 and type(array[0]) is str:  # which keeps one row fast
        return np.zeros(1, np.intp), [array[0]]
    codes, values = pd.factorize(array)
    return codes, values.tolist()


def _as_text(cell: Any) -> str:
    """Return a cell as text. NumPy would leave out the middle of a long array."""
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def as_column(values: Any) -> Column | None:
    """Wrap a pandas, Polars or Arrow vector. Return None for anything else."""
    cells = cells_of(values)
    return None if cells is None else Column(cells)


def cells_of(values: Any) -> Cells | None:
    """Return a pandas, Polars or Arrow vector as the array of a `Column`, or None."""
    if isinstance(getattr(values, "dtype", None), pd.ArrowDtype):
        values = pd.array(values, copy=False).__arrow_array__()
    if isinstance(values, pd.Series | pd.Index):
        is_numpy = isinstance(values.dtype, np.dtype) and values.dtype.kind not in "mM"
        return values.to_numpy() if is_numpy else values.array
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return values
    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(values, arrow.Array | arrow.ChunkedArray):
        return _from_arrow(values, arrow)
    polars = sys.modules.get("polars")
    if polars and isinstance(values, polars.Series):
        return _from_polars(values, polars)
    return None


def _from_arrow(values: Any, arrow: ModuleType) -> Cells:
    if arrow.types.is_date(values.type):  # pandas would add a time of day
        return values.to_numpy(zero_copy_only=False)
    if arrow.types.is_integer(values.type) and values.null_count:
        whole = values.fill_null(0).to_numpy(zero_copy_only=False)
        return _with_gaps(whole, values.is_null().to_numpy(zero_copy_only=False))
    if arrow.types.is_nested(values.type):  # pandas cannot convert them all
        return np.fromiter(values.to_pylist(), object)
    if arrow.types.is_dictionary(values.type) and len(values):
        return _from_dictionary(values)
    return cells_of(values.to_pandas())


def _from_dictionary(values: Any) -> pd.Categorical:
    """Return an Arrow category. pandas itself refuses nulls and repeats as levels."""
    levels = []
    cells = []
    for chunk in getattr(values, "chunks", [values]):
        # pandas' own types, such as the intervals of `cut`, would come as dicts.
        is_of_pandas = hasattr(chunk.dictionary.type, "extension_name")
        distinct = chunk.dictionary
        own = distinct.to_pandas().tolist() if is_of_pandas else distinct.to_pylist()
        own = [str(each) if isinstance(each, dict | list) else each for each in own]
        levels += own
        codes = chunk.indices.cast("int64").fill_null(-1).to_numpy()
        cells.append(np.fromiter([*own, None], object)[codes])
    categories = pd.Series(levels, dtype=object).dropna().unique()
    return pd.Categorical(np.concatenate(cells), categories, values.type.ordered)


def _with_gaps(whole: Array, is_null: Array) -> pd.arrays.IntegerArray:
    """Return whole numbers with gaps. As floats, long codes would lose their digits."""
    return pd.arrays.IntegerArray(whole, is_null)


def _from_polars(series: Any, polars: ModuleType) -> Cells:
    """Return a Polars column's cells. Its own ``to_pandas`` would need pyarrow."""
    if isinstance(series.dtype, polars.Enum):
        categories = series.dtype.categories.to_list()
        return pd.Categorical(series.to_numpy(), categories, ordered=True)
    if isinstance(series.dtype, polars.Categorical):
        return pd.Categorical(series.to_numpy())
    if series.dtype == polars.Int128 or series.dtype.is_nested():
        return np.fromiter(series.to_list(), object)  # NumPy has no such types
    if series.dtype.is_integer() and series.null_count():
        return _with_gaps(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if zone := getattr(series.dtype, "time_zone", None):  # NumPy would drop it
        return pd.to_datetime(series.to_numpy(), utc=True).tz_convert(zone).array
    return series.to_numpy()
