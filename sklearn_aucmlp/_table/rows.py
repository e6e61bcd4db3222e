"""Keep the rows of `X`, `y` and the other vectors in step with each other."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_consistent_length

from .._utils.spelling import means_missing
from .._utils.typing import Array, Mask
from .frames import as_frame
from .matrices import refuse_non_tables
from .vectors import as_array


class LabelledRows(NamedTuple):
    """The arguments of a fit that have an entry for each row, as the user gave them."""

    X: Any
    y: Any
    sample_weight: Any
    groups: Any


def usable_rows(
    X: Any, y: Any, sample_weight: Any, groups: Any = None, *, suffix: str = ""
) -> LabelledRows:
    """Return a table, its labels and its other vectors, without their empty rows.

    Messages add the `suffix` to the arguments' names, as in ``y_val``.
    """
    given = LabelledRows(X=X, y=y, sample_weight=sample_weight, groups=groups)._asdict()
    check_same_index(**{name + suffix: values for name, values in given.items()})
    return LabelledRows(**keep_rows(given, filled_rows(X, y)))


def keep_rows(values: Any, is_kept: Mask | None) -> Any:
    """Apply a mask from `filled_rows` to a table, a vector or each value of a dict."""
    if is_kept is not None and isinstance(values, dict):
        return {key: keep_rows(each, is_kept) for key, each in values.items()}
    # Anything of another length is left as it is, for its own check to report.
    if is_kept is None or np.shape(values)[:1] != is_kept.shape:
        return values
    return take_rows(values, np.flatnonzero(is_kept))


def check_same_index(**inputs: Any) -> None:
    """Refuse pandas inputs that hold the same rows in different orders.

    Rows are matched by position, so such inputs would be paired wrongly. Indexes with
    different labels say nothing about the order, and pass.
    """
    indexes = [(name, v.index) for name, v in inputs.items() if hasattr(v, "iloc")]
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        comparable = len(index) == len(first) and index.nlevels == first.nlevels
        differs = comparable and not index.equals(first)
        if differs and index.isin(first).all() and first.isin(index).all():
            raise ValueError(
                f"{first_name} and {name} have the same index in different orders. "
                "Rows are matched by position, so sort them alike if the index names "
                "the rows, and else pass arrays."
            )


def check_row_count(X: Any, labels: Array) -> None:
    """Require a row of `X` for each label. `X` is for any model, so may be no table."""
    # A Series or a list of dicts may be just what a model takes.
    if isinstance(X, Mapping | str) or not hasattr(X, "__len__"):
        refuse_non_tables(X, "X")
    check_consistent_length(X, labels)


def filled_rows(X: Any, y: Any) -> Mask | None:
    """Mark the rows that are not empty in both `X` and `y`.

    Spreadsheets leave empty rows in a file. None means that no row is to be dropped. A
    row with values but no label remains, so that the check of the labels reports it.
    """
    if y is None or (labels := as_array(y)).shape[1:] not in ((), (1,)):
        return None
    is_filled = ~pd.isna(labels).ravel()
    is_table = as_frame(X) is not None or (isinstance(X, np.ndarray) and X.ndim == 2)
    if is_filled.all() or not (is_table and X.shape[0] == len(labels)):
        return None
    cells = np.asarray(take_rows(X, np.flatnonzero(~is_filled)), dtype=object)
    is_filled[~is_filled] = [not all(map(means_missing, row)) for row in cells]
    return is_filled if is_filled.any() and not is_filled.all() else None


def take_rows(values: Any, rows: Array) -> Any:
    """Return some rows of a table or a vector, in a container of the same kind."""
    if values is None or np.isscalar(values):
        return values
    if hasattr(values, "iloc"):
        return _pandas_without_views(values).take(rows)
    if type(values).__module__.startswith("pyarrow"):
        return _without_views(values).take(rows)
    if sparse.issparse(values):
        return (values if values.format in ("csr", "csc") else values.tocsr())[rows]
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    return (values if hasattr(values, "__getitem__") else np.asarray(values))[rows]


def _without_views(values: Any) -> Any:
    """Turn Arrow's views of text, of which it cannot take rows, into ordinary text."""
    if not hasattr(values, "schema"):
        return values.cast(_stored_type(values.type))
    fields = [field.with_type(_stored_type(field.type)) for field in values.schema]
    schema = sys.modules["pyarrow"].schema(fields, values.schema.metadata)
    return values if schema == values.schema else values.cast(schema)


def _pandas_without_views(values: Any) -> Any:
    """Do the same for a pandas frame or Series that holds Arrow's arrays."""
    if values.ndim == 1:
        if not _is_view(values.dtype):
            return values
        array = _without_views(values.array.__arrow_array__())
        return pd.Series(
            pd.arrays.ArrowExtensionArray(array), values.index, name=values.name
        )
    views = [j for j, dtype in enumerate(values.dtypes) if _is_view(dtype)]
    if views:
        values = values.copy(deep=False)
    for position in views:
        values.isetitem(position, _pandas_without_views(values.iloc[:, position]).array)
    return values


def _is_view(dtype: Any) -> bool:
    is_arrow = isinstance(dtype, pd.ArrowDtype)
    return is_arrow and _stored_type(dtype.pyarrow_dtype) != dtype.pyarrow_dtype


def _stored_type(kind: Any) -> Any:
    arrow = sys.modules["pyarrow"]
    if arrow.types.is_string_view(kind):
        return arrow.large_string()
    return arrow.large_binary() if arrow.types.is_binary_view(kind) else kind
