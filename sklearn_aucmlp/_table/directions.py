"""Read `monotonic_cst`: the direction in which each column may move the risk."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from .._table.frames import as_frame
from .._table.levels import means_missing
from .._table.schema import Schema
from .._utils.typing import Array


def rank_constrained(schema: Schema, X: Any, monotonic_cst: Any) -> Schema:
    """Return a schema that reads the constrained ordered categories as their ranks."""
    if monotonic_cst is None or not schema.categories or not (frame := as_frame(X)):
        return schema
    directions = _read_directions(monotonic_cst, schema)
    categories, ranked = dict(schema.categories), {}
    for position in schema.categories:
        if directions[position] and (order := frame.column(position).order()):
            seen = set(categories.pop(position))
            levels = [each for each in order if each in seen or not means_missing(each)]
            ranked[position] = np.array(levels, dtype=object)
    return replace(schema, categories=categories, ranked=ranked)


def check_directions(monotonic_cst: Any, schema: Schema) -> Array | None:
    """Return 1, -1 or 0 for each column, or None if no column is constrained."""
    if monotonic_cst is None:
        return None
    directions = _read_directions(monotonic_cst, schema)
    for position in schema.categories:
        if directions[position]:
            name = schema.names[position] if schema.names else position
            raise ValueError(
                f"monotonic_cst constrains the column {name!r}, whose categories are "
                "fitted without an order. If they have one, pass an ordered "
                "categorical in pandas or a Polars Enum, and fit without warm_start."
            )
    return directions if directions.any() else None


def _read_directions(monotonic_cst: Any, schema: Schema) -> Array:
    if hasattr(monotonic_cst, "items"):  # a dict, or a pandas Series
        directions = _by_key(dict(monotonic_cst.items()), schema)
    else:
        directions = np.asarray(monotonic_cst, dtype=object)
        if directions.shape != (schema.n_columns,):
            raise ValueError(
                "monotonic_cst must be a dict by column name, or have one value for "
                f"each of the {schema.n_columns} columns; got {monotonic_cst!r}."
            )
    wrong = [v for v in directions if not isinstance(v, Real) or v not in (-1, 0, 1)]
    if wrong:
        raise ValueError(f"monotonic_cst must hold -1, 0 or 1; got {wrong[0]!r}.")
    return directions.astype(np.int8)


def _by_key(by_key: Mapping[Any, Any], schema: Schema) -> Array:
    """Look keys up as column names. Where no name is a number, numbers are places."""
    names = schema.names or []
    position_of: dict[Any, int] = {}
    if all(isinstance(name, str) for name in names):
        position_of = {position: position for position in range(schema.n_columns)}
    position_of.update({name: position for position, name in enumerate(names)})
    if unknown := [key for key in by_key if key not in position_of]:
        hint = "" if names else " X has no column names, so give positions."
        raise ValueError(
            f"monotonic_cst names {unknown[:5]}, which are not columns of X.{hint}"
        )
    shared = [name for name, n in Counter(names).items() if n > 1 and name in by_key]
    if shared:
        raise ValueError(
            f"monotonic_cst names {shared[0]!r}, which is the name of several columns. "
            "Rename them, or give a list with a value for each column."
        )
    counts = Counter(position_of[key] for key in by_key)
    if twice := [names[position] for position, n in counts.items() if n > 1]:
        raise ValueError(
            f"monotonic_cst gives {twice[0]!r} twice: by name and by position."
        )
    directions = np.zeros(schema.n_columns, object)
    for key, direction in by_key.items():
        directions[position_of[key]] = direction
    return directions
