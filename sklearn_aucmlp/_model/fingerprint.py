"""Recognise a model's own training rows, in any order, without keeping them."""

import numpy as np

from .._table.schema import Schema
from .._table.table import Table, dense_column
from .._utils.typing import Array, Mask

N_COLUMNS = 16  # The totals of this many numbers and categories are ample.
TOLERANCE = 1e-6  # It allows for a table that was stored as float32.


def take_fingerprint(schema: Schema, table: Table, positive: Mask) -> Array:
    """Return each class's number of rows, and its totals in some columns."""
    # The score of a text differs between fit and prediction, so it is left out.
    steady = np.flatnonzero(~np.isin(schema.numeric, schema.drifting))
    totals = [np.bincount(positive, minlength=2)]
    for place in steady[:N_COLUMNS].tolist():
        column = dense_column(table.numbers, place)
        # The limit keeps the totals finite, and makes infinity the end of the range.
        sizes = np.where(np.isnan(column), 0, np.minimum(np.abs(column), 1e30))
        totals.append(np.bincount(positive, sizes, minlength=2))
    for levels in table.levels.T[:N_COLUMNS]:
        totals.append(np.bincount(positive, levels, minlength=2))
    return np.column_stack(totals).astype(np.float64)


def are_same_rows(fingerprint: Array, other: Array) -> bool:
    return bool(np.allclose(fingerprint, other, rtol=TOLERANCE, atol=0))
