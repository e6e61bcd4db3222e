"""Recognise a model's own training rows, in any order, without keeping them."""

import numpy as np
from scipy import sparse

from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array, Mask

N_COLUMNS = 16  # The totals of this many numbers and categories are ample.
TOLERANCE = 1e-6  # It allows for a table that was stored as float32.


def take_fingerprint(schema: Schema, table: Table, positive: Mask) -> Array:
    """Return each class's number of rows, and its totals in some columns."""
    # The score of a text differs between fit and prediction, so it is left out.
    steady = np.flatnonzero(~np.isin(schema.numeric, schema.drifting))
    numbers = table.numbers[:, steady[:N_COLUMNS]]
    if sparse.issparse(numbers):
        numbers = numbers.toarray()
    # The limit keeps the totals finite, and makes infinity the end of the range.
    sizes = np.fmin(np.abs(numbers), 1e30)
    sizes[np.isnan(numbers)] = 0
    classes = np.array([positive, ~positive], dtype=np.float64)
    totals = [
        classes.sum(axis=1),
        classes @ sizes,
        classes @ table.levels[:, :N_COLUMNS],
    ]
    return np.column_stack(totals)


def are_same_rows(fingerprint: Array, other: Array) -> bool:
    return bool(np.allclose(fingerprint, other, rtol=TOLERANCE, atol=0))
