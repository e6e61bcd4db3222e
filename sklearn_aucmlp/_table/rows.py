"""Keep the rows of `X`, `y` and the other vectors in step with each other."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils.spelling import means_missing
from .._utils.typing import Array
from .frames import as_frame
from .vectors import as_array, missing_rows


def usable_rows(**inputs: Any) -> list[Any]:
    """Return a table, its labels and any other vectors, without their empty rows."""
    check_same_index(**inputs)
    X, y, *_ = values = list(inputs.values())
    if (rows := filled_rows(X, y)) is None:
        return values
    # A vector of another length is left as it is, for its own check to report.
    return [take_rows(v, rows) if np.shape(v)[:1] == (len(y),) else v for v in values]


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


def filled_rows(X: Any, y: Any) -> Array | None:
    """Return the rows that remain without those that are empty in both `X` and `y`.

    Spreadsheets leave such rows in a file. None means that no row is to be dropped. A
    row with values but no label remains, so that the check of the labels reports it.
    """
    if y is None or (labels := as_array(y)).shape[1:] not in ((), (1,)):
        return None
    unlabelled = np.flatnonzero(missing_rows(labels))
    is_table = as_frame(X) is not None or (isinstance(X, np.ndarray) and X.ndim == 2)
    if not (len(unlabelled) and is_table and X.shape[0] == len(labels)):
        return None
    cells = np.asarray(take_rows(X, unlabelled), dtype=object)
    is_empty = [all(map(means_missing, row)) for row in cells]
    kept = np.delete(np.arange(len(labels)), unlabelled[is_empty])
    return kept if 0 < len(kept) < len(labels) else None


def take_rows(values: Any, rows: Array) -> Any:
    """Return some rows of a table or a vector, in a container of the same kind."""
    if values is None or np.isscalar(values):
        return values
    if hasattr(values, "iloc") or type(values).__module__.startswith("pyarrow"):
        return values.take(rows)
    if sparse.issparse(values):
        return (values if values.format in ("csr", "csc") else values.tocsr())[rows]
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    return (values if hasattr(values, "__getitem__") else np.asarray(values))[rows]
