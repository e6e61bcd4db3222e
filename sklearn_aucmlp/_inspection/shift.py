"""Measure how far new rows are from the training rows, by histograms kept in fit."""

from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .._table.readers.category import Category
from .._table.schema import Schema
from .._table.table import Table
from .._utils.caller import unusual_values_expected
from .._utils.columns import Columns
from .._utils.typing import Array, Mask, Matrix

N_BINS = 10  # the usual number for the population stability index
# Rarer levels than this many share N_BINS bins, or chance would look like a shift.
MAX_LEVELS = 20
SAMPLED_ROWS = 20_000  # This many rows are enough to place the bins of a dense table.
ROUNDING = 2e-7  # Storing a value as float32 moves it by less than this share.

# A histogram of numbers or of levels ends in two more bins, at these places.
MISSING = -2
UNSEEN = -1  # a new level, or a number outside the range of fit

# The training rows in summary:
# - "n_rows": their number, or their effective number if they have weights;
# - "range" (2, n_numbers): the least and the greatest value of each numeric feature;
# - "edges" (n_bins - 1, n_numbers): a bin runs from above one edge up to the next;
# - "shares" (n_bins + 2, n_numbers): the rows in each bin, missing, and out of range;
# - "levels": for each categorical feature, the rows of each level, missing, and other.
Histograms: TypeAlias = dict[str, Any]


def learn_histograms(schema: Schema, table: Table, weight: Array) -> Histograms:
    """Describe the population that the weighted rows stand for."""
    numbers = table.numbers
    n_rows = len(weight)
    share = weight / weight.sum()
    sampled_share = share
    if sparse.issparse(numbers):  # negative, zero or positive
        known = sparse.csr_matrix(numbers, dtype=float, copy=True)
        np.nan_to_num(known.data, copy=False)
        limits = sparse.vstack([known.min(axis=0), known.max(axis=0)]).toarray()
        edges = np.array([[np.nextafter(0, -1)], [0]])
        has_gaps = False
    else:
        limits = np.array([np.fmin.reduce(numbers), np.fmax.reduce(numbers)], float)
        has_gaps = np.isnan(numbers.min(axis=0))
        if n_rows > SAMPLED_ROWS:
            rows = np.random.default_rng(0).choice(n_rows, SAMPLED_ROWS, replace=False)
            numbers = numbers[rows]
            sampled_share = share[rows] / share[rows].sum()
        edges = _edges(numbers)
    shares = _number_shares(numbers, edges, limits, sampled_share)
    # The sample may have missed a column's few gaps.
    shares[MISSING] = np.maximum(shares[MISSING], has_gaps / n_rows)
    return {
        "n_rows": round(1 / (share @ share)),
        "range": limits,
        "edges": edges,
        "shares": shares.astype(np.float32),
        "levels": _level_shares(schema, table.levels, share),
    }


def measure_shift(schema: Schema, histograms: Histograms, X: Any) -> Columns:
    """Return the result of ``input_shift``, with an entry for each column of `X`."""
    # Unseen levels are to be counted apart from missing ones.
    readers = {
        j: replace(each, has_other_level=True) if type(each) is Category else each
        for j, each in schema.readers.items()
    }
    schema = replace(schema, readers=readers)
    with unusual_values_expected():
        table = schema.read(X)
    shift = _shift_of_features(schema, histograms, table)
    shift.psi[schema.drifting] = 0
    shift.unseen[schema.drifting] = 0

    # A column's index is the greatest of its features'. Its shares of missing and
    # unseen values are those of its first feature.
    first = schema.leading

    def by_column(values: Array) -> Array:
        """Spread values of the used columns over all. An ignored one gets 0."""
        result = np.zeros(schema.n_columns)
        result[schema.sources[first, 0]] = values
        return result

    return {
        "feature": schema.labels,
        "psi": by_column(np.maximum.reduceat(shift.psi, first)),
        "missing": by_column(shift.missing[first]),
        "missing_in_fit": by_column(shift.missing_in_fit[first]),
        "unseen": by_column(shift.unseen[first]),
    }


class _Shift(NamedTuple):
    """The figures of ``input_shift``, each of the shape (n_features,)."""

    psi: Array
    missing: Array
    missing_in_fit: Array
    unseen: Array


def _shift_of_features(schema: Schema, histograms: Histograms, table: Table) -> _Shift:
    psi = np.empty(schema.n_features)
    missing = np.empty(schema.n_features)
    missing_in_fit = np.empty(schema.n_features)
    unseen = np.empty(schema.n_features)
    n_then = histograms["n_rows"]
    n_now = len(table.levels)
    share = np.full(n_now, 1 / n_now)

    numeric = schema.numeric
    then = histograms["shares"]
    now = _number_shares(table.numbers, histograms["edges"], histograms["range"], share)
    psi[numeric] = stability_index(then, now, n_then, n_now)
    missing[numeric] = now[MISSING]
    missing_in_fit[numeric] = then[MISSING]
    # A model of an older format may not have kept its histograms.
    unseen[numeric] = np.where(np.isnan(then[MISSING]), np.nan, now[UNSEEN])

    levels_now = _level_shares(schema, table.levels, share)
    for j, then, now in zip(
        schema.categorical, histograms["levels"], levels_now, strict=True
    ):
        missing[j] = now[MISSING]
        missing_in_fit[j] = then[MISSING]
        unseen[j] = now[UNSEEN]
        then, now = _level_bins(then, now, _expected_other(schema, j))
        psi[j] = stability_index(then, now, n_then, n_now)
    return _Shift(
        psi=psi, missing=missing, missing_in_fit=missing_in_fit, unseen=unseen
    )


def _expected_other(schema: Schema, feature: int) -> float:
    """Return the share of new rows that a feature expects at none of its levels."""
    if feature >= schema.first_pair:
        return 0.0
    category = schema.reader(schema.sources[feature, 0]).levels_reader
    assert category is not None
    return category.expected_other


def _level_bins(then: Array, now: Array, expected_other: float) -> tuple[Array, Array]:
    """Merge the shares of the rare levels, in a histogram of fit and in a later one."""
    bins = np.arange(len(then)) + N_BINS
    known = np.arange(len(then))[:MISSING]
    rare = np.sort(np.argsort(-then[known], kind="stable")[MAX_LEVELS:])
    # They are dealt in turn. By their counts, the rarest would be bound to grow.
    bins[rare] = np.arange(len(rare)) % N_BINS
    # New rows are bound to bring some unseen levels, in the place of rare ones.
    expected = np.clip(now[UNSEEN], then[UNSEEN], max(then[UNSEEN], expected_other))
    gain = expected - then[UNSEEN]
    if gain > 0:
        givers = rare if then[rare].sum() > gain else known
        then = then.copy()
        then[givers] *= 1 - gain / then[givers].sum()
        then[UNSEEN] = expected
    return np.bincount(bins, then), np.bincount(bins, now)


def _edges(numbers: Array) -> Array:
    """Return the edges of each column's bins, midway between two of its values.

    The result has the shape (N_BINS - 1, n_columns). The edges are the deciles if all
    values are distinct. With ties, they follow the mean of the ranks by row and by
    distinct value, or only the latter if the values are few. So rare grades get bins of
    their own.
    """
    ordered = np.sort(numbers, axis=0).astype(np.float64)
    is_step = ordered[1:] > ordered[:-1]
    n_steps = is_step.sum(axis=0)
    n_known = (~np.isnan(ordered)).sum(axis=0)
    by_value = is_step.cumsum(axis=0) / (n_steps + 1)
    by_row = np.arange(1, len(ordered))[:, None] / n_known.clip(1)
    progress = np.where(n_steps < N_BINS, by_value, (by_value + by_row) / 2)
    progress = np.maximum.accumulate(progress * is_step)
    aims = np.minimum(np.arange(1, N_BINS)[:, None] / N_BINS - 1e-9, progress[-1])
    below = np.array([(progress < aim).sum(axis=0) for aim in aims])
    lower = np.take_along_axis(ordered, below, axis=0)
    upper = np.take_along_axis(ordered, below + 1, axis=0)
    return lower / 2 + upper / 2


def _number_shares(numbers: Matrix, edges: Array, limits: Array, share: Array) -> Array:
    """Add up the rows' `share` in each bin, where missing, and outside the limits.

    `edges`, `limits` and the result are laid out as "edges", "range" and "shares" in
    `Histograms`. `share` has the shape (n_rows,).
    """
    with np.errstate(over="ignore"):
        low, high = limits + [[-ROUNDING], [ROUNDING]] * np.abs(limits)
    low = np.nextafter(low, -np.inf)
    cuts = np.vstack([low, np.fmin(np.maximum(edges, low), high), high])
    if sparse.issparse(numbers):
        cells = numbers.tocoo()

        def total(is_counted: Mask | bool) -> Array:
            return np.bincount(cells.col, share[cells.row] * is_counted, len(low))

        missing = total(np.isnan(cells.data))
        zero = 1 - total(True)
        above = [total(cells.data > cut[cells.col]) + zero * (cut < 0) for cut in cuts]
    else:
        missing = np.einsum("i,ij->j", share, np.isnan(numbers))
        above = [np.einsum("i,ij->j", share, numbers > cut) for cut in cuts]
    inside = -np.diff(above, axis=0)
    # Rounding removes floating-point error, so that an empty bin is exactly 0.
    return np.vstack([inside, missing, 1 - missing - inside.sum(axis=0)]).round(9) + 0.0


def _level_shares(schema: Schema, levels: Array, share: Array) -> list[Array]:
    """Add up the rows' `share` at each level, where missing, and at other levels."""
    sizes = [schema.features[j].n_known + 2 for j in schema.categorical]
    columns = zip((levels - schema.first_level).T, sizes, strict=True)
    return [np.bincount(column, share, size).round(9) for column, size in columns]


def stability_index(then: Array, now: Array, n_then: int, n_now: int) -> Array:
    """Return the population stability index, less what chance gives on average."""
    n_bins = (then > 0).sum(axis=0)
    by_chance = (n_bins - 1) * (1 / n_then + 1 / n_now)
    # An empty bin counts as half a row, or the index would be infinite.
    floor = np.clip(0.5 / min(n_then, n_now), 1e-4, 0.01)
    then = np.maximum(then.astype(np.float32), floor)
    now = np.maximum(now.astype(np.float32), floor)
    return np.maximum(np.sum((now - then) * np.log(now / then), axis=0) - by_chance, 0)
