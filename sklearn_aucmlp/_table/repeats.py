"""Find rows that are copies of each other, as after a careless join or oversampling."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.caller import unusual_values_expected
from .._utils.typing import Array
from .detection import learn_schema
from .frames import as_frame
from .table import Table

# Equal rows count as copies if the chance of such a match, with independent columns, is
# under this. It is the usual strict significance level.
MAX_CHANCE = 0.01
# These two only bound the time and the memory.
SAMPLED_ROWS = 2000  # These rows show how common each value is.
HASHED_CELLS = 2**16  # This many cells are hashed at a time.


def find_copies(X: Any) -> Array | None:
    """Return `copy_groups` for the user's `X`, or None if it cannot be read."""
    X = as_frame(X) or X
    with unusual_values_expected(), suppress(TypeError, ValueError):
        return copy_groups(learn_schema(X).read(X))
    return None


def copy_groups(table: Table) -> Array | None:
    """Number the rows so that copies share a number, or return None if there are none.

    The result has the shape (n_rows,). Rows that could be equal by chance, as in a
    table of a few yes/no columns, do not count as copies.
    """
    hashes = _hashes(table)
    if np.diff(np.sort(hashes)).all():
        return None
    _, first, kind, counts = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    repeated = np.flatnonzero(counts > 1)
    is_copy = np.zeros(len(first), bool)
    chance = len(hashes) * np.exp(_log_shares(table, first[repeated]))
    is_copy[repeated] = chance < MAX_CHANCE
    if not is_copy.any():
        return None
    owner = np.where(is_copy[kind], first[kind], np.arange(len(hashes)))
    return np.unique(owner, return_inverse=True)[1]


def _hashes(table: Table) -> Array:
    """Return a number for each row, which only equal rows share."""
    rng, (numbers, levels) = np.random.default_rng(0), table
    if sparse.issparse(numbers):
        values = np.arcsinh(np.nan_to_num(numbers.data, nan=np.pi))
        return _with_values(numbers, values) @ rng.normal(size=numbers.shape[1])
    factors = rng.integers(2**63, size=numbers.shape[1] + levels.shape[1], dtype="u8")
    parts = []
    for chunk in table.chunks(HASHED_CELLS):
        bits = np.hstack(chunk, dtype=np.float64).view(np.uint64)
        # A whole number has only high bits, which a product would push out.
        parts.append((bits ^ (bits >> np.uint64(32))) @ factors)
    return np.concatenate(parts)


def _log_shares(table: Table, rows: Array) -> Array:
    """Return the log-probability of each of `rows`, if the columns were independent."""
    numbers = table.numbers
    if sparse.issparse(numbers):
        filled = _with_values(numbers, np.ones(len(numbers.data)))
        shares = np.maximum(np.ravel(filled.sum(axis=0)), 1) / numbers.shape[0]
        total = filled[rows] @ np.log(shares)
        table = table._replace(numbers=numbers[:, shares > 0.5].toarray())
    else:
        total = np.zeros(len(rows))
    step = len(table.levels) // SAMPLED_ROWS + 1
    sampled = table.take(slice(None, None, step))
    for sample, part in zip(sampled, table.take(rows), strict=True):
        for column, values in zip(np.sort(sample.T), part.T, strict=True):
            count = column.searchsorted(values, "right") - column.searchsorted(values)
            # Leave the two equal rows themselves out of the count. A value that the
            # sample lacks still gets a small count, and a finite log.
            others = np.maximum(count - 2 / step, min(0.1 * step, 1))
            total += np.log(others / len(column))
    return total


def _with_values(matrix: Any, values: Array) -> Any:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
