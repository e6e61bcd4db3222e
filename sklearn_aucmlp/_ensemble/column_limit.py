"""Check ``max_columns`` and ``keep_columns``."""

from typing import Any, NamedTuple

import numpy as np

from .._table.schema import Schema
from .._utils.parameters import check_integer


class ColumnLimit(NamedTuple):
    """How many columns a model may use, and the positions of those that it must."""

    most: int
    kept: list[int]


def read_column_limit(
    max_columns: int | None, keep_columns: Any, schema: Schema
) -> ColumnLimit:
    check_integer("max_columns", max_columns, 1, others=[None])
    if not np.iterable(keep_columns):
        raise ValueError(
            "keep_columns must be a list of columns' names or positions; got "
            f"{keep_columns!r}."
        )
    names = [keep_columns] if isinstance(keep_columns, str) else list(keep_columns)
    kept = list(schema.by_position(dict.fromkeys(names), "keep_columns"))
    for position in kept:
        if not (reader := schema.reader(position)).features:
            raise ValueError(
                f"keep_columns names {schema.labels[position]!r}, which the model "
                f"ignores: {reader.detail}. To use it, give its type in column_types."
            )
    if max_columns is not None and len(kept) > max_columns:
        raise ValueError(
            f"keep_columns names {len(kept)} columns, but max_columns={max_columns} "
            "counts them too."
        )
    return ColumnLimit(schema.n_columns if max_columns is None else max_columns, kept)
