"""Read `monotonic_cst`: the direction in which each column may move the risk."""

from numbers import Real
from typing import Any

import numpy as np

from .._utils.typing import Array
from .readers.category import Category
from .readers.date import Date
from .readers.text import Text
from .schema import Schema


def read_directions(monotonic_cst: Any, schema: Schema) -> Array:
    """Return 1, -1 or 0 for each column of `X`, in the shape (n_columns,)."""
    if monotonic_cst is None:
        return np.zeros(schema.n_columns, np.int8)
    if hasattr(monotonic_cst, "items"):  # a dict, or a pandas Series
        directions = np.zeros(schema.n_columns, object)
        for j, direction in schema.by_position(monotonic_cst, "monotonic_cst").items():
            directions[j] = direction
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


def feature_directions(monotonic_cst: Any, schema: Schema) -> Array | None:
    """Return 1, -1 or 0 for each feature, or None if no column is constrained.

    The result has the shape (n_features,). A column's direction applies to its first
    feature, which is its value.
    """
    by_column = read_directions(monotonic_cst, schema)
    directions = np.zeros(schema.n_features, np.int8)
    paired = schema.sources[schema.first_pair :] if schema.pairs else ()
    for position in np.flatnonzero(by_column).tolist():
        reader = schema.reader(position)
        name = schema.names[position] if schema.names else position
        if type(reader) in (Category, Text):
            raise ValueError(
                f"monotonic_cst constrains the column {name!r}, whose categories are "
                "fitted without an order. If they have one, pass an ordered "
                "categorical in pandas or a Polars Enum, and fit without warm_start."
            )
        if position in paired or (isinstance(reader, Date) and reader.cycles):
            raise ValueError(
                f"The column {name!r} cannot gain a constraint, because the fitted "
                "model derives other inputs from it. Fit without warm_start."
            )
        if reader.features:
            directions[schema.first_feature[position]] = by_column[position]
    return directions if directions.any() else None
