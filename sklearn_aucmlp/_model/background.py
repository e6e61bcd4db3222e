"""Draw synthetic rows whose columns are each distributed as in training.

These *background* rows stand in for the training rows, which a model does not keep. The
encoder knows the quantiles and frequencies of most columns, and a *profile* describes
the rest.
"""

import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy import sparse

from .._encoding._columns import CLIP
from .._encoding.encoder import Encoder, input_features
from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array, Matrix
from .member import Profile

PROFILED_ROWS = 4096  # enough for the distances of a dense table
# The background has about this many cells, which can be explained in a moment.
CELLS = 2**19
MIN_ROWS = 128
MAX_ROWS = 2048

# The rows, and a factor of shape (n_features,) on the contributions. A rare column of a
# sparse table gets at least one value, and its factor corrects for that.
Background: TypeAlias = tuple[Table, Array]


def learn_profile(encoders: list[Encoder | None], numbers: Matrix) -> Profile:
    """Describe the training columns, unless the networks' encoders do so in full.

    A dense table gets "centre", the columns' means, and their mean "distance" from it.
    A sparse one gets the "columns" that are not empty, the mean "distance" of their
    values from 0, and the "shares" of negative, positive and missing values, in the
    shape (3, n_columns).
    """
    if not sparse.issparse(numbers):
        if all(encoders):
            return {}
        centre = numbers.mean(axis=0, dtype=np.float64)
        # Rounding must not move the mean of a constant column off its value.
        centre = np.where(np.isclose(centre, numbers[0], 1e-9, 0), numbers[0], centre)
        sample = numbers[:: len(numbers) // PROFILED_ROWS + 1]
        return {"centre": centre, "distance": np.abs(sample - centre).mean(axis=0)}
    n_rows, n_columns = numbers.shape
    index = numbers.indices[: numbers.nnz]
    values = numbers.data[: numbers.nnz]
    n_negative = np.bincount(index[values < 0], minlength=n_columns)
    n_positive = np.bincount(index[values > 0], minlength=n_columns)
    n_missing = np.bincount(index[np.isnan(values)], minlength=n_columns)
    counts = np.array([n_negative, n_positive, n_missing])
    total = np.bincount(index, np.fmax(np.abs(values), 0), n_columns)
    columns = np.flatnonzero(counts.any(axis=0))
    return {
        "columns": columns,
        "distance": total[columns] / np.maximum(n_negative + n_positive, 1)[columns],
        "shares": np.minimum(counts[:, columns] / n_rows, 1),
    }


def draw_background(
    encoders: list[Encoder | None], schema: Schema, profile: Profile
) -> Background:
    """Draw the rows with a fixed seed, so that importances are always the same."""
    rng = np.random.default_rng(0)
    known = [encoder for encoder in encoders if encoder]
    encoder = max(known, key=lambda each: len(each.knots), default=None)
    if "columns" in profile:
        return _draw_sparse(encoder, schema, profile, rng)
    n_rows = _enough_rows(schema.n_features)
    if encoder:
        return _draw_dense(encoder, schema, n_rows, rng), np.ones(schema.n_features)
    signs = np.where(_quantiles(n_rows, schema.n_features, rng) < 0.5, -1, 1)
    numbers = profile["centre"] + signs.T * profile["distance"]
    return Table.of_numbers(numbers), np.ones(schema.n_features)


def _enough_rows(n_columns: int) -> int:
    return min(max(CELLS // max(n_columns, 1), MIN_ROWS), MAX_ROWS)


def _quantiles(n_rows: int, n_columns: int, rng: np.random.Generator) -> Array:
    """Return even quantiles as (n_columns, n_rows), each column shuffled separately."""
    even = (np.arange(n_rows) + 0.5) / n_rows
    return rng.permuted(np.tile(even, (n_columns, 1)), axis=1)


def _pick(values: Array, shares: Array, quantiles: Array) -> Array:
    """Return the values at some quantiles, given the share that each value has."""
    ends = np.cumsum(np.maximum(shares, 0))
    return values[np.searchsorted(ends / ends[-1], quantiles)]


def _draw_dense(
    encoder: Encoder, schema: Schema, n_rows: int, rng: np.random.Generator
) -> Table:
    """Draw the dense columns and the categories."""
    shares = encoder.mean / np.where(encoder.gain, encoder.gain, 1)
    numbers = np.zeros((len(encoder.dense_columns), n_rows))
    quantiles = _quantiles(n_rows, len(numbers), rng)
    for column, values, own_shares in _distributions(encoder, shares):
        numbers[column] = _pick(values, own_shares, quantiles[column])

    levels = _quantiles(n_rows, len(schema.categorical), rng)
    is_level = np.isin(input_features(encoder, schema), schema.categorical)
    shares = shares[is_level]
    first = 0
    for drawn, count in zip(levels, schema.level_counts, strict=True):
        own = first + np.arange(count)
        drawn[:] = _pick(own, shares[own], drawn)
        first = own[-1] + 1
    return Table(numbers.T, levels.T.astype(np.int32))


def _distributions(
    encoder: Encoder, shares: Array
) -> Iterator[tuple[int, Array, Array]]:
    """Yield each dense column that varies, some of its values, and their shares."""
    first_flag = len(encoder.knots)
    n_flags = len(encoder.flag_columns)
    of_gaps = shares[first_flag + n_flags :]
    missing_shares = dict(zip(encoder.gap_columns, of_gaps, strict=False))
    for j, values in enumerate(encoder.knot_values()):
        column = encoder.curve_columns[j]
        own = slice(encoder.first_knot[j], encoder.first_knot[j + 1])
        missing = missing_shares.pop(column, 0.0)
        knots = encoder.knots[own]
        half_centre, half_scale, median = encoder.curve_scaling[j]
        # A ramp's mean is the share of rows beyond it. Gaps counted as the median.
        z = (median / 2 - half_centre) / half_scale
        z /= math.hypot(1, z / CLIP)
        at_median = np.clip((z - knots[:-1]) / np.diff(knots), 0, 1)
        beyond = np.r_[1 - missing, shares[own][1:] - missing * at_median, 0]
        yield column, np.append(values, np.nan), np.append(-np.diff(beyond), missing)
    for j, column in enumerate(encoder.flag_columns):
        if column in encoder.curve_columns:  # a step between far codes
            continue
        rare = shares[first_flag + j]
        missing = missing_shares.pop(column, 0.0)
        values = np.append(encoder.flag_values[j], np.nan)
        yield column, values, np.array([1 - rare - missing, rare, missing])
    for column, missing in missing_shares.items():
        yield column, np.array([0, np.nan]), np.array([1 - missing, missing])


def _draw_sparse(
    encoder: Encoder | None, schema: Schema, profile: Profile, rng: np.random.Generator
) -> Background:
    """Give each sparse column its typical size, in its share of the rows."""
    columns = profile["columns"]
    size = profile["distance"]
    shares = profile["shares"]
    n_dense = len(encoder.dense_columns) if encoder else 0
    if encoder:
        shares = shares[:, np.searchsorted(columns, encoder.sparse_columns)]
        columns = encoder.sparse_columns
        size = encoder.sparse_scale
    filled = shares.sum(axis=0)
    n_rows = _enough_rows(n_dense + int(filled.sum()))
    if len(filled):  # so that a value for every column at most doubles a row's values
        n_rows = max(n_rows, int(1 / filled.mean()))
    counts = np.minimum(np.ceil(filled * n_rows), n_rows).astype(np.intp)
    factors = np.ones(schema.n_features)
    factors[columns] = filled * n_rows / counts

    own = np.arange(len(columns)).repeat(counts)  # the column of each drawn value
    # Equal steps from a random start, so that no column meets a row twice.
    steps = (np.arange(len(own)) + rng.random(len(columns))[own]) / counts[own]
    rows = ((steps + rng.random(len(columns))[own]) % 1 * n_rows).astype(np.intp)
    up_to_negative, up_to_positive, _ = (shares.cumsum(axis=0) / filled)[:, own]
    draws = rng.random(len(own))
    signs = np.select(
        [draws <= up_to_negative, draws <= up_to_positive], [-1, 1], np.nan
    )
    shape = n_rows, schema.n_features
    numbers = sparse.csr_array((signs * size[own], (rows, columns[own])), shape=shape)
    if encoder:
        dense = sparse.coo_array(_draw_dense(encoder, schema, n_rows, rng).numbers)
        places = dense.row, encoder.dense_columns[dense.col]
        numbers += sparse.csr_array((dense.data, places), shape=shape)
    return Table.of_numbers(numbers), factors
