"""Read an `X` that is not a data frame: an array, a list or a sparse matrix."""

import copy
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .._utils.typing import Array, Matrix
from .frames import Frame, PandasFrame, as_frame

_FLOATS = np.dtype(np.float64), np.dtype(np.float32)
_PASS_A_FRAME = "Convert it to numbers, or pass a data frame, which may hold both."


def read_matrix(X: Any, name: str) -> Matrix:
    """Return `X` as a float array or CSR matrix. It is copied only if it must be."""
    if not (type(X) is np.ndarray and X.dtype in _FLOATS and X.ndim == 2 and X.size):
        X = _convert(X, name)
    if sparse.issparse(X) and np.isinf(X.data).any():
        raise ValueError(
            f"Column {X.indices[np.isinf(X.data)].min()} of {name} contains infinity, "
            "which a sparse matrix must not. Replace it with NaN or a finite number."
        )
    return X


def matrix_as_frame(X: Any, name: str) -> Frame:
    """Return a matrix as a frame, for a model whose columns have readers."""
    refuse_non_tables(X, name)
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
    if not (_holds_objects(cells) and cells.ndim == 2):
        cells = read_matrix(X, name)
    if sparse.issparse(cells):
        raise ValueError(
            f"{name} is sparse, but its columns have types. Pass a data frame."
        )
    return _numbered_frame(pd.DataFrame(cells), name)


def any_as_frame(X: Any) -> Frame | None:
    """Return any dense table as a frame, whatever its cells hold, or else None."""
    if frame := as_frame(X):
        return None if 0 in frame.shape else frame
    if sparse.issparse(X):
        return None
    if isinstance(X, list | tuple):
        if not all(isinstance(row, list | tuple | np.ndarray) for row in X):
            return None
        if len(set(map(np.shape, map(_as_objects, X)))) > 1:
            return None
    cells = _as_objects(X) if isinstance(X, list | tuple) else np.asarray(X)
    if cells.ndim != 2 or not cells.size or cells.dtype.kind in "cV":
        return None
    table = pd.DataFrame(cells, copy=False)
    if _holds_objects(cells):
        table = table.infer_objects()
    return _numbered_frame(table, "X")


def _numbered_frame(table: pd.DataFrame, name: str) -> Frame:
    return PandasFrame(table, list(range(table.shape[1])), name)


def _as_objects(values: Any) -> Array:
    return np.array(values, dtype=object)


def refuse_non_tables(X: Any, name: str) -> None:
    """Refuse common inputs that are not tables, and say what to pass instead."""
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


def check_sparse_format(X: Any, name: str) -> None:
    """Refuse a sparse matrix with invalid indices, which the kernels do not check."""
    if sparse.issparse(X) and X.format in ("csr", "csc"):
        # `check_format` may replace the matrix's arrays, so it gets a shallow copy.
        try:
            copy.copy(X).check_format()
        except ValueError as error:
            raise ValueError(f"{name} is not a valid sparse matrix: {error}") from error


def _convert(X: Any, name: str) -> Matrix:
    """Do what ``check_array`` does, with messages that say what to pass instead."""
    refuse_non_tables(X, name)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    if _holds_objects(X):
        # A frame of nullable columns gives pandas.NA, which float() refuses.
        X = np.where(pd.isna(X), np.nan, X)
    if getattr(getattr(X, "dtype", None), "kind", "") in ("U", "S", "m", "M"):
        raise ValueError(f"{name} holds text or dates ({X.dtype}). {_PASS_A_FRAME}")
    check_sparse_format(X, name)
    narrow = getattr(getattr(X, "dtype", None), "itemsize", 8) <= 2
    dtype = np.float32 if narrow else _FLOATS
    try:
        return check_array(X, "csr", dtype=dtype, ensure_all_finite=False)
    except (TypeError, ValueError):
        if isinstance(X, list | tuple) and (cells := np.array(X, object)).ndim == 2:
            return _convert(cells, name)
        if _holds_objects(X):
            _refuse_text(X, name)
        raise


def _holds_objects(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype == object


def _refuse_text(cells: Array, name: str) -> None:
    """Name the first column of an object array that holds words or dates."""
    for (position, _), value in np.ndenumerate(cells.T) if cells.ndim == 2 else ():
        try:
            if isinstance(value, str | bytes) or hasattr(value, "isoformat"):
                float(value)
        except (TypeError, ValueError):
            where = f"Column {position} of {name}"
            message = f"{where} holds text or dates, such as {value!r}. {_PASS_A_FRAME}"
            raise ValueError(message) from None
