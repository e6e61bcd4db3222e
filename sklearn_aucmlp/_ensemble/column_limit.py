"""Check ``max_columns`` and ``keep_columns``."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from .._table.schema import Schema
from .._utils.parameters import check_integer


class ColumnLimit(NamedTuple):
    """How many columns a model may use, and the positions of those that it must."""

    most: int
    kept: list[int]


def read_column_limit(
    max_columns: int | None, keep_columns: Iterable[Hashable], schema: Schema
) -> ColumnLimit:
    check_integer("max_columns", max_columns, 1, others=[None])
    names = _listed_columns(keep_columns)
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
    most = schema.n_columns if max_columns is None else max_columns
    return ColumnLimit(most=most, kept=kept)


def _listed_columns(keep_columns: Iterable[Hashable]) -> list[Hashable]:
    if isinstance(keep_columns, str):
        return [keep_columns]
    if np.iterable(keep_columns):
        names = list(keep_columns)
        # The entries of a mask would pass for the positions 0 and 1.
        is_mask = any(isinstance(name, bool | np.bool_) for name in names)
        if not is_mask and all(isinstance(name, Hashable) for name in names):
            return names
    raise ValueError(
        "keep_columns must be a list of columns' names or positions; got "
        f"{keep_columns!r}."
    )
