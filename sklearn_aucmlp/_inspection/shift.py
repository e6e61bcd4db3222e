"""Measure how far new rows are from the training rows, by histograms kept in fit."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._table.readers.category import Category
from .._table.schema import Schema
from .._table.table import Table
from .._utils.caller import unusual_values_expected
from .._utils.columns import Columns
from .._utils.typing import Array

N_BINS = 10  # the usual number for the population stability index
# Rarer levels than this many share N_BINS bins, or chance would look like a shift.
MAX_LEVELS = 20
SAMPLED_ROWS = 20_000  # This many rows are enough to place the bins of a dense table.
ROUNDING = 2e-7  # Storing a value as float32 moves it by less than this share.

# The training rows in summary:
# - "n_rows": their number, or their effective number if they have weights;
# - "range" (2, n_numbers): the least and the greatest value of each numeric feature;
# - "edges" (n_bins - 1, n_numbers): a bin runs from above one edge up to the next;
# - "shares" (n_bins + 2, n_numbers): the rows in each bin, missing, and out of range;
# - "levels": for each categorical feature, the rows of each level, missing, and other.
Histograms: TypeAlias = dict[str, Any]


def learn_histograms(schema: Schema, table: Table, weight: Array) -> Histograms:
    """Describe the population that the weighted rows stand for."""
    numbers, n_rows = table.numbers, len(weight)
    share = sampled_share = weight / weight.sum()
    if sparse.issparse(numbers):  # negative, zero or positive
        known = sparse.csr_matrix(numbers, dtype=float, copy=True)
        np.nan_to_num(known.data, copy=False)
        limits = sparse.vstack([known.min(axis=0), known.max(axis=0)]).toarray()
        edges, has_gaps = np.array([[np.nextafter(0, -1)], [0]]), False
    else:
        limits = np.array([np.fmin.reduce(numbers), np.fmax.reduce(numbers)], float)
        has_gaps = np.isnan(numbers.min(axis=0))
        if n_rows > SAMPLED_ROWS:
            rows = np.random.default_rng(0).choice(n_rows, SAMPLED_ROWS, replace=False)
            numbers, sampled_share = numbers[rows], share[rows] / share[rows].sum()
        edges = _edges(numbers)
    shares = _number_shares(numbers, edges, limits, sampled_share)
    shares[-2] = np.maximum(shares[-2], has_gaps / n_rows)  # the sample may miss them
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
    psi, *shares = _shift_of_features(schema, histograms, table)
    psi[schema.drifting] = shares[-1][schema.drifting] = 0

    # A column's index is the greatest of its features'. Its shares of missing and
    # unseen values are those of its first feature.
    first, used = schema.leading, schema.sources[schema.leading, 0]
    result = np.zeros((4, schema.n_columns))
    result[0, used] = np.maximum.reduceat(psi, first)
    result[1:, used] = np.array(shares)[:, first]
    names = "feature", "psi", "missing", "missing_in_fit", "unseen"
    return dict(zip(names, (schema.labels, *result), strict=True))


def _shift_of_features(schema: Schema, histograms: Histograms, table: Table) -> Array:
    """Return the four figures of `measure_shift`, of shape (4, n_features)."""
    psi, missing, in_fit, unseen = result = np.full((4, schema.n_features), np.nan)
    numeric, n_rows = schema.numeric, len(table.levels)
    share = np.full(n_rows, 1 / n_rows)

    sizes = histograms["n_rows"], n_rows
    now = _number_shares(table.numbers, histograms["edges"], histograms["range"], share)
    psi[numeric] = stability_index(histograms["shares"], now, *sizes)
    missing[numeric], in_fit[numeric] = now[-2], histograms["shares"][-2]
    unseen[numeric] = np.where(np.isnan(in_fit[numeric]), np.nan, now[-1])
    levels = histograms["levels"], _level_shares(schema, table.levels, share)
    for j, then, now in zip(schema.categorical, *levels, strict=True):
        missing[j], unseen[j], in_fit[j] = now[-2], now[-1], then[-2]
        then, now = _level_bins(then, now, _expected_other(schema, j))
        psi[j] = stability_index(then, now, *sizes)
    return result


def _expected_other(schema: Schema, feature: int) -> float:
    """Return the share of new rows that a feature expects at none of its levels."""
    if feature >= schema.first_feature[-1]:
        return 0.0
    return schema.reader(schema.sources[feature, 0]).levels_reader.expected_other


def _level_bins(then: Array, now: Array, expected_other: float) -> tuple[Array, Array]:
    """Merge the shares of the rare levels. Each array ends in missing and other."""
    bins = np.arange(len(then)) + N_BINS
    rare = np.sort(np.argsort(-then[:-2], kind="stable")[MAX_LEVELS:])
    # They are dealt in turn. By their counts, the rarest would be bound to grow.
    bins[rare] = np.arange(len(rare)) % N_BINS
    # New rows are bound to bring some unseen levels, in the place of rare ones.
    other = np.clip(now[-1], then[-1], max(then[-1], expected_other))
    givers = rare if then[rare].sum() > other - then[-1] else np.arange(len(then) - 2)
    then = then.copy()
    if other > then[-1]:
        then[givers] *= 1 - (other - then[-1]) / then[givers].sum()
        then[-1] = other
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
    n_steps, n_known = is_step.sum(axis=0), (~np.isnan(ordered)).sum(axis=0)
    by_value = is_step.cumsum(axis=0) / (n_steps + 1)
    by_row = np.arange(1, len(ordered))[:, None] / n_known.clip(1)
    progress = np.where(n_steps < N_BINS, by_value, (by_value + by_row) / 2)
    progress = np.maximum.accumulate(progress * is_step)
    aims = np.minimum(np.arange(1, N_BINS)[:, None] / N_BINS - 1e-9, progress[-1])
    below = np.array([(progress < aim).sum(axis=0) for aim in aims])
    lower, upper = (np.take_along_axis(ordered, below + k, axis=0) for k in (0, 1))
    return lower / 2 + upper / 2


def _number_shares(numbers: Any, edges: Array, limits: Array, share: Array) -> Array:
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

        def total(is_counted: Any) -> Array:
            return np.bincount(cells.col, share[cells.row] * is_counted, len(low))

        missing, zero = total(np.isnan(cells.data)), 1 - total(True)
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
    then, now = (np.maximum(shares.astype(np.float32), floor) for shares in (then, now))
    return np.maximum(np.sum((now - then) * np.log(now / then), axis=0) - by_chance, 0)
