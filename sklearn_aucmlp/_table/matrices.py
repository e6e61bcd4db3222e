"""Read an `X` that is no frame: an array, a list of rows or a sparse matrix."""

import copy
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._utils.typing import Array
from .vectors import is_missing

_FLOATS = np.dtype(np.float64), np.dtype(np.float32)
_PASS_A_FRAME = (
    "Convert it to numbers, or pass a data frame, in which text is a category."
)


def read_matrix(X: Any, name: str) -> Any:
    """Return a float array or CSR matrix. One that is such already is not copied."""
    if not (type(X) is np.ndarray and X.dtype in _FLOATS and X.ndim == 2 and X.size):
        X = _convert(X, name)
    refuse_infinity(X, None, name)
    return X


def refuse_non_tables(X: Any, name: str) -> None:
    """Say what to pass in place of the usual things that are not quite a table."""
    kind = type(X).__name__
    first = X[0] if isinstance(X, list | tuple) and X else None
    if kind == "LazyFrame":
        remedy = f"Pass {name}.collect()."
    elif kind == "Series":
        remedy = (
            "Reshape your data to a data frame: frame.iloc[[i]] or series.to_frame().T "
            "for one row, and series.to_frame() for one column."
        )
    elif isinstance(X, Mapping) and not sparse.issparse(X):  # DOK is a dict
        remedy = (
            f"Pass a data frame: pandas.DataFrame([{name}]) for one row, or "
            f"pandas.DataFrame({name}) for a dict of columns."
        )
    elif isinstance(X, str | os.PathLike):
        remedy = f"If it names a file, pass a data frame: pandas.read_csv({name})."
    elif isinstance(first, Mapping) or getattr(getattr(X, "dtype", 0), "names", None):
        kind = "structured array" if first is None else f"{kind} of dicts"
        remedy = f"Pass a data frame: pandas.DataFrame({name})."
    else:
        return
    raise ValueError(f"{name} is a {kind}, but a table is needed. {remedy}")


def refuse_infinity(numbers: Any, labels: list[Any] | None, name: str) -> None:
    """Name the first column that holds infinity, by its label or its position."""
    values = numbers if isinstance(numbers, np.ndarray) else numbers.data
    if not has_infinity(values):
        return
    places = np.nonzero(np.isinf(values))[-1]
    position = int((places if values is numbers else numbers.indices[places]).min())
    label = position if labels is None else labels[position]
    raise ValueError(
        f"Column {label!r} of {name} contains infinity. Replace it with NaN, which "
        "counts as missing, or with a finite number."
    )


def has_infinity(values: Array) -> bool:
    """Look for infinity, without an array of the size of a large input."""
    if values.size <= 2**16:
        return bool(np.isinf(values).any())
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    return bool(np.isinf(low) or np.isinf(high))


def _convert(X: Any, name: str) -> Any:
    refuse_non_tables(X, name)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    if isinstance(X, np.ndarray) and X.dtype == object:
        # A frame of nullable columns gives pandas.NA, which float() refuses.
        X = np.where(np.vectorize(is_missing, [bool])(X), np.nan, X)
    if getattr(getattr(X, "dtype", None), "kind", "") in ("U", "S", "m", "M"):
        raise ValueError(
            f"{name} holds text or dates (dtype {X.dtype}). {_PASS_A_FRAME}"
        )
    if sparse.issparse(X) and X.format in ("csr", "csc"):
        # The kernels trust the indices. The check may tidy, so it gets a shallow copy.
        try:
            copy.copy(X).check_format()
        except ValueError as error:
            raise ValueError(f"{name} is not a valid sparse matrix: {error}") from error
    narrow = getattr(getattr(X, "dtype", None), "itemsize", 8) <= 2
    try:
        return check_array(
            X,
            accept_sparse="csr",
            dtype=np.float32 if narrow else (np.float64, np.float32),
            ensure_all_finite=False,
            input_name=name,
        )
    except (TypeError, ValueError):
        if isinstance(X, list | tuple) and (cells := np.array(X, object)).ndim == 2:
            return _convert(cells, name)
        if isinstance(X, np.ndarray) and X.dtype == object:
            _refuse_text(X, name)
        raise


def _refuse_text(cells: Array, name: str) -> None:
    """Name the first column of an object array that holds words or dates."""
    for position, column in enumerate(cells.T if cells.ndim == 2 else []):
        for value in column:
            try:
                if isinstance(value, str | bytes) or hasattr(value, "isoformat"):
                    float(value)
            except (TypeError, ValueError):
                raise ValueError(
                    f"Column {position} of {name} holds text or dates, such as "
                    f"{value!r}. {_PASS_A_FRAME}"
                ) from None
