"""Find rows that are copies of each other, as after a careless join or oversampling."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import HashingVectorizer

from .._utils.caller import unusual_values_expected
from .._utils.typing import Array
from .columns import Column
from .detection import detect_schema
from .frames import Frame
from .matrices import any_as_frame, check_sparse_format
from .readers.base import Reader, Unreadable
from .schema import PLAIN, Schema
from .table import Table

# Equal rows count as copies if the chance of such a match, with independent columns, is
# under this. It is the usual strict significance level.
MAX_CHANCE = 0.01
# These two only bound the time and the memory.
SAMPLED_ROWS = 2000  # These rows show how common each value is.
HASHED_CELLS = 2**16  # This many cells are hashed at a time.
# Groups that share a copy are joined up to this share of the rows. Larger ones, such as
# sites that chance has linked, would leave too few to deal into folds.
MAX_JOINED = 0.1


def find_copies(X: Any, schemas: Iterable[Schema | None] = (None,)) -> Array | None:
    """Return `copy_groups` for any `X`, in the columns that some schema reads.

    Two rows are copies if they are so under any of the `schemas`. None stands for the
    schema that would be detected.
    """
    if sparse.issparse(X):
        check_sparse_format(X, "X")
        return copy_groups(Table.of_numbers(sparse.csr_array(X, dtype=np.float64)))
    frame = any_as_frame(X)
    if frame is None:
        return _copies_of_objects(X)
    distinct: list[Schema] = []
    with unusual_values_expected():
        for schema in schemas:
            schema = schema or detect_schema(frame)
            if schema not in distinct:
                distinct.append(schema)
        found = [copy_groups(_comparable(frame, schema)) for schema in distinct]
    numberings = [each for each in found if each is not None]
    return _linked(numberings) if numberings else None


def linked_groups(groups: Array | None, copies: Array | None) -> Array | None:
    """Join the groups that share a copy, unless that would make them very large.

    All three arrays number the rows from 0, and have the shape (n_rows,).
    """
    if groups is None or copies is None:
        return copies if groups is None else groups
    joined = _linked([groups, copies])
    is_large = np.bincount(joined)[joined] > MAX_JOINED * len(joined)
    return pd.factorize(np.where(is_large, -1 - groups, joined))[0]


def independent_units(table: Table, groups: Array | None) -> Array | None:
    """Number the rows that one fold must hold together: each group, and all copies."""
    copies = copy_groups(table)
    units = linked_groups(groups, copies)
    if units is None or copies is None:
        return units
    # Where groups were too large to be joined, a copy goes with its first row.
    first_row = np.unique(copies, return_index=True)[1]
    return pd.factorize(units[first_row[copies]])[0]


def _linked(numberings: list[Array]) -> Array:
    """Give one number to the rows that any chain of shared numbers links."""
    n_rows = len(numberings[0])
    firsts = []
    for numbers in numberings:
        _, first, inverse = np.unique(numbers, return_index=True, return_inverse=True)
        firsts.append(first[inverse])
    rows = np.tile(np.arange(n_rows, dtype=np.int32), len(numberings))
    ends = rows, np.concatenate(firsts).astype(np.int32)
    links = sparse.csr_array((np.ones(len(rows)), ends), shape=(n_rows, n_rows))
    return pd.factorize(connected_components(links, directed=False)[1])[0]


def _comparable(frame: Frame, schema: Schema) -> Table:
    """Return the features of the columns that are read, all as numbers."""
    outside = {*frame.outside_block(), *schema.readers}
    vectors = [
        vector
        for position in sorted(outside)
        for vector in _vectors(schema.reader(position), frame.column(position))
    ]
    if not outside:
        return Table.of_numbers(frame.block(None))
    if plain := [j for j in range(schema.n_columns) if j not in outside]:
        vectors += list(frame.block(plain).T)
    return Table.of_numbers(np.array(vectors, float).reshape(-1, frame.shape[0]).T)


def _vectors(reader: Reader, column: Column) -> list[Array]:
    """Return a column's features or, if it cannot be read, its cells as they are."""
    if isinstance(reader, Unreadable) or reader == PLAIN:
        return [column.cell_keys()]
    try:
        return reader.read(column)
    except ValueError:  # as in a row without weight, which the schema has not seen
        return [column.cell_keys()]


def _copies_of_objects(X: Any) -> Array | None:
    """Compare rows that are texts, dicts, images or other objects."""
    if len(getattr(X, "shape", ())) > 2:
        return find_copies(np.reshape(np.asarray(X), (len(X), -1)))
    rows = X.to_pylist() if hasattr(X, "to_pylist") else X
    rows = list(rows) if hasattr(rows, "__iter__") else []
    if not rows:
        return None
    if all(isinstance(row, Mapping) for row in rows):
        return find_copies(pd.DataFrame(list(map(dict, rows))))
    words = HashingVectorizer(norm=None, alternate_sign=False)
    return find_copies(words.transform(map(str, rows)))


def copy_groups(table: Table) -> Array | None:
    """Number the rows so that copies share a number, or return None if there are none.

    The result has the shape (n_rows,). Rows that could be equal by chance, as in a
    table of a few yes/no columns, do not count as copies.
    """
    if not table.numbers.shape[1] + table.levels.shape[1]:
        return None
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
    numbers, levels = table
    rng = np.random.default_rng(0)
    if sparse.issparse(numbers):
        values = np.arcsinh(np.nan_to_num(numbers.data, nan=np.pi))
        return _with_values(numbers, values) @ rng.normal(size=numbers.shape[1])
    factors = rng.integers(2**63, size=numbers.shape[1] + levels.shape[1], dtype="u8")
    parts = []
    for chunk in table.chunks(HASHED_CELLS):
        cells = np.hstack(chunk, dtype=np.float64)
        # Zero and NaN each have several patterns of bits.
        bits = np.where(np.isnan(cells), np.nan, cells + 0.0).view(np.uint64)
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


def _with_values(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    """Return a matrix with other values in the same cells."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
