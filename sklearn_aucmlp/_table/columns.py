"""One view of a pandas, Polars or Arrow column, without importing any of them."""

import re
import sys
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np

from .._utils.spelling import plain
from .._utils.typing import Array

Kind = Literal["number", "category", "empty", "text", "date", "other"]


_ARROW_TEXT = re.compile(r"(?:large_)?(string|binary)(?:_view)?")


class PandasColumn:
    """A pandas Series."""

    def __init__(self, series: Any) -> None:
        self.series = series
        self.name = series.name

    def kind(self) -> Kind:
        dtype = self.series.dtype
        if dtype.name == "category":
            return "category"
        if dtype.kind in "biuf":
            return "number"
        if dtype.kind in "mM" or dtype.name.startswith("period"):
            return "date"
        if dtype.type is str:
            return "text"
        # Booleans with gaps, and decimals from a database, come as objects.
        types = set(map(type, self.series.dropna().to_numpy()))
        if not types:
            return "empty"
        if all(issubclass(each, Real | Decimal | np.bool_) for each in types):
            return "number"
        if any(issubclass(each, str | bytes) for each in types):
            return "text"
        return "date" if any(hasattr(each, "isoformat") for each in types) else "other"

    def order(self) -> list[Any] | None:
        """Return the plain values of an ordered category, from the lowest."""
        dtype = self.series.dtype
        if not getattr(dtype, "ordered", False):
            return None
        return list(map(plain, dtype.categories.tolist()))

    def values(self) -> Array:
        return np.asarray(self.series)

    def numbers(self) -> Array:
        if self.series.dtype.kind in "biuf":
            return self.series.to_numpy(dtype=np.float64, na_value=np.nan)
        return self.series.to_numpy(dtype=object, na_value=np.nan).astype(np.float64)

    def factorize(self) -> tuple[Array, list[Any]]:
        """Return codes, -1 for a gap, and the plain values that they stand for."""
        try:
            codes, values = self.series.array.factorize()
        except (TypeError, NotImplementedError) as error:
            raise _no_categories(self.name) from error
        return codes, list(map(plain, values.tolist()))


class PolarsColumn:
    """A Polars Series."""

    def __init__(self, series: Any) -> None:
        self.series = series
        self.name = series.name

    def kind(self) -> Kind:
        polars, dtype = sys.modules["polars"], self.series.dtype
        if isinstance(dtype, polars.Categorical | polars.Enum):
            return "category"
        if dtype.is_numeric() or dtype == polars.Boolean:
            return "number"
        if dtype.is_temporal():
            return "date"
        if self.series.null_count() == len(self.series):
            return "empty"
        return "text" if dtype == polars.String else "other"

    def order(self) -> list[Any] | None:
        """Return the values of an Enum, from the lowest."""
        dtype = self.series.dtype
        is_enum = isinstance(dtype, sys.modules["polars"].Enum)
        return dtype.categories.to_list() if is_enum else None

    def values(self) -> Array:
        return self.series.to_numpy()

    def numbers(self) -> Array:
        return self.series.cast(sys.modules["polars"].Float64).to_numpy()

    def factorize(self) -> tuple[Array, list[Any]]:
        """Return codes, -1 for a gap, and the plain values that they stand for."""
        polars, series, kind = sys.modules["polars"], self.series, self.kind()
        if kind == "other":
            raise _no_categories(self.name)
        if len(series) == 1 or kind == "empty":  # a query costs more than a prediction
            values = [] if series[0] is None else [plain(series[0])]
            return np.full(len(series), len(values) - 1), values
        if kind in ("category", "text"):
            series = series.cast(polars.String)
            found = series.drop_nulls().unique(maintain_order=True)
            codes = series.cast(polars.Enum(found)).to_physical().cast(int)
            return codes.fill_null(-1).to_numpy(), found.to_list()
        codes = series.rank("dense").cast(int).fill_null(0).to_numpy() - 1
        return codes, list(map(plain, series.drop_nulls().unique().sort()))


class ArrowColumn:
    """An Arrow array, whole or in chunks."""

    def __init__(self, array: Any, name: Any = None) -> None:
        self.arrow = sys.modules["pyarrow"]
        self.array = (
            array if hasattr(array, "chunks") else self.arrow.chunked_array([array])
        )
        self.name = name

    def kind(self) -> Kind:
        types, dtype = self.arrow.types, self.array.type
        if types.is_dictionary(dtype):
            return "category"
        if types.is_temporal(dtype):
            return "date"
        if self.array.null_count == len(self.array):
            return "empty"
        if types.is_primitive(dtype) or types.is_decimal(dtype):
            return "number"
        return "text" if _ARROW_TEXT.fullmatch(str(dtype)) else "other"

    def order(self) -> list[Any] | None:
        """Return the plain values of an ordered dictionary, from the lowest."""
        if not getattr(self.array.type, "ordered", False):
            return None
        listed = (
            v for chunk in self.array.chunks for v in chunk.dictionary.to_pylist()
        )
        return [plain(value) for value in dict.fromkeys(listed) if value is not None]

    def values(self) -> Array:
        return self._decoded().to_numpy(zero_copy_only=False)

    def numbers(self) -> Array:
        numbers = self.array.cast("float64", safe=False)
        return numbers.to_numpy(zero_copy_only=False)

    def factorize(self) -> tuple[Array, list[Any]]:
        """Return codes, -1 for a gap, and the plain values that they stand for."""
        if self.array.null_count == len(self.array):
            return np.full(len(self.array), -1), []
        if self.kind() == "other":
            raise _no_categories(self.name)
        encoded = self._decoded().dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy()
        return codes, list(map(plain, encoded.dictionary.to_pylist()))

    def _decoded(self) -> Any:
        """Return the values themselves. A dictionary's nulls hide in two places."""

        def decode(chunk: Any) -> Any:
            if hasattr(chunk, "dictionary"):
                return decode(chunk.dictionary).take(chunk.indices)
            if text := _ARROW_TEXT.fullmatch(str(chunk.type)):  # views have few kernels
                return chunk.cast(f"large_{text[1]}")
            return chunk

        chunks = self.array.chunks or [self.arrow.nulls(0)]
        return self.arrow.concat_arrays(list(map(decode, chunks)))


Column = PandasColumn | PolarsColumn | ArrowColumn


def as_column(values: Any) -> Column | None:
    """Return a view of a library's vector, or None if `values` is no such thing."""
    if pandas := sys.modules.get("pandas"):
        if isinstance(values, pandas.Index | pandas.api.extensions.ExtensionArray):
            values = pandas.Series(values)
        if isinstance(values, pandas.Series):
            if isinstance(values.dtype, pandas.ArrowDtype):
                return ArrowColumn(values.array.__arrow_array__(), values.name)
            return PandasColumn(values)
    if (polars := sys.modules.get("polars")) and isinstance(values, polars.Series):
        return PolarsColumn(values)
    arrow = sys.modules.get("pyarrow")
    is_arrow = arrow and isinstance(values, arrow.Array | arrow.ChunkedArray)
    return ArrowColumn(values) if is_arrow else None


def _no_categories(name: Any) -> ValueError:
    return ValueError(
        f"Column {name!r} holds lists or other objects that cannot be categories. "
        "Convert it or drop it."
    )
