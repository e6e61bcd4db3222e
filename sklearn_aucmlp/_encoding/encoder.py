"""The built-in preprocessing: learn what each column becomes, and encode rows.

The inputs of the first layer are, in this order:

- for a column of more than two values, a *curve*: its standardised, smoothly clipped
  value, and a ramp for each quantile bin;
- for a column of two values, a *flag* that marks the rarer one;
- for two far codes side by side, such as 998 and 999, a flag that steps between them;
- for a numeric column with gaps, a flag that marks them;
- one input for each level of each categorical column, missing and unseen included;
- each mostly empty column of a sparse matrix, scaled and smoothly clipped, and a flag
  if it has gaps.

Every input is centred, through the bias, so that sparse data stays sparse.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array, Arrays, Matrix
from ._columns import CLIP, describe, fit_curves, list_entries, locate
from .inputs import Basis, Entries, Inputs, LookupInputs, input_means, raw_inputs

SAMPLE_SIZE = 20_000  # rows for the scales and knots; quantiles are steady by then
# A *far code* is a value such as 999999999 that stands for "unknown". In a sparse
# column, it is a value above 100 times the median of the distinct absolute values.
FAR_LOG_RATIO = np.log(100)
# In a dense column it lies this many standard deviations out, where the smooth clip is
# nearly flat, and fills at least this share of the rows.
FAR_CODE = 5.0
CODE_SHARE = 0.005
# A ramp's height is (FULL_GAIN_BINS / n_bins) ** 0.25. Many ramps of height 1 would
# outweigh the other inputs. The rule was tuned together with the defaults.
FULL_GAIN_BINS = 16


@dataclass(frozen=True, eq=False)
class Encoder:
    """What was learnt about a table's `numbers`. Every field is a plain array."""

    # The positions among the table's numbers of the columns that are read as dense. The
    # curve, flag and gap columns are positions in this list.
    dense_columns: Array  # (n_dense,)
    curve_columns: Array  # (n_curves,)
    # The centre and the scale are halved, so that their differences cannot overflow.
    curve_scaling: Array  # (n_curves, 3): half the centre, half the scale, the median
    first_knot: Array  # (n_curves + 1,): where each curve's knots start
    knots: Array  # (n_knots,), after standardising and clipping
    flag_columns: Array  # (n_flags,)
    flag_values: Array  # (n_flags, 2): the usual value, and the one that is flagged
    gap_columns: Array  # (n_gap_flags,): the columns that had missing values
    sparse_columns: Array  # (n_sparse,): the mostly empty columns of a sparse matrix
    sparse_scale: Array  # (n_sparse,): the typical size of a value
    sparse_gap_columns: Array  # positions in `sparse_columns` of those with gaps
    gain: Array  # (n_inputs,): the height of a ramp, or the factor on another input
    mean: Array = field(repr=False)  # (n_inputs,): each input's mean in training

    def encode(self, table: Table, dtype: type) -> Inputs:
        """Return the rows of a table as inputs of the given precision."""
        dense = _dense_part(table.numbers, self.dense_columns)
        fraction: Array = np.empty((len(dense), len(self.curve_columns)), dtype)
        knot = np.empty(fraction.shape, np.uint8)
        locate(
            numbers=dense,
            columns=self.curve_columns,
            scaling=self.curve_scaling,
            first=self.first_knot,
            knots=self.knots,
            knot=knot,
            fraction=fraction,
        )
        entries = self._list_entries(dense, table.levels, dtype)
        if len(self.sparse_columns):
            entries = self._append_sparse(entries, table.numbers)
        basis = Basis(self.first_knot, self.knots, self.gain, self.mean)
        return LookupInputs(basis, knot, fraction, entries)

    def input_features(self, schema: Schema) -> Array:
        """Return the feature that each input comes from, in the shape (n_inputs,)."""
        categorical = np.array(schema.categorical, np.intp)
        numeric = schema.numeric
        dense = numeric[self.dense_columns]
        mostly_empty = numeric[self.sparse_columns]
        parts = [
            dense[self.curve_columns].repeat(np.diff(self.first_knot)),
            dense[self.flag_columns],
            dense[self.gap_columns],
            categorical.repeat(np.array(schema.level_counts, np.intp)),
            mostly_empty,
            mostly_empty[self.sparse_gap_columns],
        ]
        return np.concatenate(parts)

    def input_directions(self) -> Array:
        """Return whether each input rises with its column (1), falls (-1) or neither.

        The result has the shape (n_inputs,).
        """
        directions = np.zeros(len(self.gain), np.int8)
        n_knots = len(self.knots)
        usual, rare = self.flag_values.T
        directions[:n_knots] = 1
        directions[n_knots : n_knots + len(rare)] = np.where(rare > usual, 1, -1)
        stop = len(directions) - len(self.sparse_gap_columns)
        directions[stop - len(self.sparse_columns) : stop] = 1
        return directions

    def knot_values(self) -> list[Array]:
        """Return each curve's knots in the units of its column."""
        standard = self.knots / np.sqrt(np.maximum(1 - (self.knots / CLIP) ** 2, 1e-17))
        by_knot = self.curve_scaling.repeat(np.diff(self.first_knot), axis=0)
        half_centre, half_scale, _ = by_knot.T
        with np.errstate(over="ignore"):
            values = np.nan_to_num(2 * (half_centre + half_scale * standard))
        return np.split(values, self.first_knot[1:])[:-1]

    def centre_levels(self, coef: Array, schema: Schema) -> None:
        """Change first-layer weights so that an unseen level is an average known one.

        `coef` has the shape (n_networks, n_inputs, n_units). Each row has exactly one
        level of a category, and the inputs are centred. So subtracting a constant from
        all of a category's weights changes nothing for the levels of the training rows.
        """
        first = len(self.knots) + len(self.flag_columns) + len(self.gap_columns)
        for j in schema.categorical:
            n_levels = schema.features[j].n_levels
            n_known = schema.features[j].n_known
            shares = self.mean[first : first + n_known]
            own = coef[:, first : first + n_levels]
            if n_levels > n_known + 1 and shares.any():
                own -= (shares / shares.sum() @ own[:, :n_known])[:, None]
            first += n_levels

    def _list_entries(self, dense: Array, levels: Array, dtype: type) -> Entries:
        """Return the flags and levels as the entries of `LookupInputs`.

        The kernel runs twice: first to count the entries, and then to fill them in.
        """
        start = np.zeros(len(dense) + 1, np.int64)
        index = np.empty(0, np.int32)
        value: Array = np.empty(0, dtype)
        if len(self.flag_columns) or len(self.gap_columns) or levels.shape[1]:
            run = partial(
                list_entries,
                numbers=dense,
                flag_columns=self.flag_columns,
                flag_values=self.flag_values,
                gap_columns=self.gap_columns,
                levels=np.ascontiguousarray(levels),
                first_input=len(self.knots),
                start=start,
            )
            run(index=index, value=value)
            index = np.empty(start[-1], np.int32)
            value = np.empty(start[-1], dtype)
            run(index=index, value=value)
        return Entries(start, index, value)

    def _append_sparse(self, entries: Entries, numbers: Matrix) -> Entries:
        """Add the mostly empty columns to the entries, and then their missing flags."""
        start, index, value = entries
        part = _sparse_part(numbers, self.sparse_columns)
        gaps = part[:, self.sparse_gap_columns]
        gaps.data = np.isnan(gaps.data).astype(value.dtype)
        part.data[np.isnan(part.data)] = 0  # the column's median
        with np.errstate(over="ignore"):
            z = np.clip(part.data / self.sparse_scale[part.indices], -1e9, 1e9)
        part.data = (z / np.sqrt(1 + (z / CLIP) ** 2)).astype(value.dtype)
        shape = len(start) - 1, len(self.gain) - part.shape[1] - gaps.shape[1]
        head = sparse.csr_array((value, index, start), shape=shape)
        whole = sparse.hstack([head, part, gaps], format="csr")
        return Entries(whole.indptr, whole.indices, whole.data)


def fit_encoder(
    table: Table, n_levels: int, n_bins: int, rng: np.random.Generator
) -> tuple[Encoder, Inputs]:
    """Learn what each column becomes, and encode the table for training."""
    dense_columns, mostly_empty = _split_by_density(table.numbers)
    dense = _dense_part(table.numbers, dense_columns)
    low, high, n_low, n_high, n_missing = np.empty((5, dense.shape[1]))
    describe(dense, low=low, high=high, n_low=n_low, n_high=n_high, n_missing=n_missing)

    is_curve = n_low + n_high + n_missing < len(dense)
    is_flag = (low < high) & ~is_curve
    curve_columns = np.flatnonzero(is_curve)
    flag_values = np.where(n_low >= n_high, [low, high], [high, low]).T[is_flag]
    gap_columns = np.flatnonzero((n_missing > 0) & (n_missing < len(dense)))
    extremes = np.array([low[is_curve], high[is_curve]])
    ordered = _sorted_sample(dense, curve_columns, extremes, rng)
    scaling, first, knots = _learn_curves(ordered, n_bins)
    code_curves, code_values = _far_codes(ordered, scaling)
    flag_columns = np.append(np.flatnonzero(is_flag), curve_columns[code_curves])
    flag_values = np.vstack([flag_values, code_values])

    first_level = len(knots) + len(flag_values) + len(gap_columns)
    n_sparse = len(mostly_empty.columns) + len(mostly_empty.gap_columns)
    gain = np.ones(first_level + n_levels + n_sparse)
    gain[: len(knots)] = (FULL_GAIN_BINS / n_bins) ** 0.25
    gain[first[:-1]] = 0  # a curve's linear input is no ramp
    encoder = Encoder(
        dense_columns=dense_columns,
        curve_columns=curve_columns,
        curve_scaling=scaling,
        first_knot=first,
        knots=knots,
        flag_columns=flag_columns,
        flag_values=np.ascontiguousarray(flag_values),
        gap_columns=gap_columns,
        sparse_columns=mostly_empty.columns,
        sparse_scale=mostly_empty.scale,
        sparse_gap_columns=mostly_empty.gap_columns,
        gain=gain,
        mean=np.zeros(len(gain)),
    )
    inputs = encoder.encode(table, np.float32)
    # The inputs share these two arrays, so the rows need not be encoded again.
    encoder.mean[:] = input_means(inputs, np.full((1, len(dense)), 1 / len(dense)))[0]
    # A level that never occurs would keep its random first weights.
    levels = slice(first_level, first_level + n_levels)
    encoder.gain[levels] *= encoder.mean[levels] > 0
    return encoder, inputs


class _MostlyEmpty(NamedTuple):
    """The encoder's fields that begin with ``sparse_``."""

    columns: Array
    scale: Array
    gap_columns: Array


def _split_by_density(numbers: Matrix) -> tuple[Array, _MostlyEmpty]:
    """Divide the columns into dense and mostly empty ones.

    A column that is at least half full counts as dense, since it takes no more memory
    that way.
    """
    n_rows, n_columns = numbers.shape
    if not sparse.issparse(numbers):
        none = np.arange(0)
        return np.arange(n_columns), _MostlyEmpty(none, np.empty(0), gap_columns=none)
    part = _sparse_part(numbers, np.arange(n_columns))
    filled = np.bincount(part.indices, minlength=n_columns)
    columns = np.flatnonzero((filled > 0) & (2 * filled < n_rows))
    known = ~np.isnan(part.data)
    index = part.indices[known]
    size = np.abs(part.data[known])
    n_known = np.bincount(index, minlength=n_columns)[columns]
    scale = _typical_sizes(index, size, n_columns)[columns]
    with_missing = np.flatnonzero(n_known < filled[columns])
    mostly_empty = _MostlyEmpty(columns, scale, with_missing)
    return np.flatnonzero(2 * filled >= n_rows), mostly_empty


def _typical_sizes(column: Array, size: Array, n_columns: int) -> Array:
    """Return the geometric mean of each column's absolute values, as (n_columns,).

    `column` and `size` have one entry for each stored value. A geometric mean cannot
    overflow. Far codes, such as 999999999, are left out however many rows hold them.
    """
    logs = np.log(size)
    if len(logs) and np.ptp(logs) > FAR_LOG_RATIO:
        order = np.lexsort((logs, column))
        column = column[order]
        logs = logs[order]
        is_new = np.append(True, (np.diff(column) != 0) | (np.diff(logs) != 0))
        n_distinct = np.bincount(column[is_new], minlength=n_columns)
        middle = np.cumsum(n_distinct) - n_distinct + (n_distinct - 1) // 2
        is_near = logs <= logs[is_new][middle[column]] + FAR_LOG_RATIO
        column = column[is_near]
        logs = logs[is_near]
    count = np.bincount(column, minlength=n_columns)
    return np.exp(np.bincount(column, logs, n_columns) / np.maximum(count, 1))


def _dense_part(numbers: Matrix, columns: Array) -> Array:
    part = numbers if len(columns) == numbers.shape[1] else numbers[:, columns]
    return part.toarray() if sparse.issparse(part) else part


def _sparse_part(numbers: Matrix, columns: Array) -> Matrix:
    """Return a tidy copy of some columns, without stored zeros."""
    part = sparse.csr_array(numbers[:, columns], dtype=np.float64)
    part.sum_duplicates()
    part.eliminate_zeros()
    return part


def _sorted_sample(
    dense: Array, columns: Array, extremes: Array, rng: np.random.Generator
) -> Array:
    """Return some rows' values as (n_columns, n_rows), each column sorted."""
    if len(dense) < SAMPLE_SIZE:
        sample = dense[:, columns]
    else:
        rows = rng.choice(len(dense), SAMPLE_SIZE, replace=False)
        sample = np.vstack([dense[np.ix_(rows, columns)], extremes])
    ordered = np.array(sample.T, np.float64, order="C")
    ordered.sort()
    return ordered


def _far_codes(ordered: Array, scaling: Array) -> tuple[Array, Array]:
    """Find pairs of frequent values so far out that the smooth clip would merge them.

    Return the curve of each pair, (n_pairs,), and its two values, (n_pairs, 2).
    """
    step = max(int(CODE_SHARE * ordered.shape[1]), 4)
    values = ordered[:, ::step]  # A frequent value occurs twice in a row here.
    half_centre, half_scale, _ = scaling.T
    with np.errstate(over="ignore"):
        z = (values[:, 1:] / 2 - half_centre[:, None]) / half_scale[:, None]
    is_code = (values[:, 1:] == values[:, :-1]) & (np.abs(z) > FAR_CODE)
    curve, place = np.nonzero(is_code)
    code = values[curve, place]
    side = z[curve, place] > 0
    on_one_side = (np.diff(curve) == 0) & ~np.diff(side)
    pairs = np.flatnonzero(on_one_side & (code[1:] > code[:-1]))
    return curve[pairs], np.column_stack([code[pairs], code[pairs + 1]])


def _learn_curves(ordered: Array, n_bins: int) -> Arrays:
    """Return the encoder's `curve_scaling`, `first_knot` and `knots`."""
    scaling = np.empty((len(ordered), 3))
    first = np.empty(len(ordered) + 1, np.int32)
    knots = np.empty(len(ordered) * (n_bins + 3))
    fit_curves(ordered, n_bins, scaling=scaling, first=first, knots=knots)
    return scaling, first, knots[: first[-1]].copy()


def encode(encoder: Encoder | None, table: Table, dtype: type) -> Inputs:
    """Return a table as inputs. Without an encoder, its numbers are the inputs."""
    if encoder is None:
        return raw_inputs(table.numbers, dtype)
    return encoder.encode(table, dtype)


def input_features(encoder: Encoder | None, schema: Schema) -> Array:
    """Return the feature that each input of the first layer comes from."""
    if encoder is None:
        return np.arange(schema.n_features)
    return encoder.input_features(schema)
