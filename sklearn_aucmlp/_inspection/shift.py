"""How far new rows differ from the training rows, of which only counts are kept."""

import warnings
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._table.schema import Schema
from .._table.table import Table
from .._utils.caller import warn_caller
from .._utils.columns import Columns
from .._utils.typing import Array

N_BINS = 10  # of equal size, for a column of numbers
MOST_LEVELS = 20  # the rarer ones share a bin, or chance would look like a shift
SAMPLED_ROWS = 20_000  # that the bins of a dense table are learnt from
FEWEST_ROWS, CHECKED_ROWS = 20, 256  # of a batch that `predict` looks at
COLUMNS = "feature", "psi", "missing", "missing_in_fit", "unseen"

# "n_rows"; for the numeric columns their "range" (2, columns), the "edges" of their
# bins (bins - 1, columns) and the "shares" (bins + 2, columns), the last two being
# those of missing and unseen values; and for each categorical column such shares, in
# "levels".
Histograms: TypeAlias = dict[str, Any]


def learn_histograms(schema: Schema, table: Table) -> Histograms:
    numbers, n_rows = table.numbers, len(table.levels)
    if sparse.issparse(numbers):  # negative, zero or positive
        known = sparse.csr_array(
            (np.nan_to_num(numbers.data), numbers.indices, numbers.indptr),
            numbers.shape,
            copy=True,
        )
        limits = np.array(
            [np.ravel(end(axis=0).toarray()) for end in (known.min, known.max)], float
        )
        edges = np.array([[np.nextafter(0, -1)], [0]])
    else:
        limits = np.array([np.fmin.reduce(numbers), np.fmax.reduce(numbers)], float)
        if n_rows > SAMPLED_ROWS:
            numbers = numbers[
                np.random.default_rng(0).choice(n_rows, SAMPLED_ROWS, replace=False)
            ]
        edges = _edges(numbers, limits[1])
    return {
        "n_rows": n_rows,
        "range": limits,
        "edges": edges,
        "shares": _number_shares(numbers, edges, limits).astype(np.float32),
        "levels": _level_shares(schema, table.levels),
    }


def measure_shift(schema: Schema, histograms: Histograms | None, X: Any) -> Columns:
    """Return a line for each column. Without histograms, much of it is NaN."""
    schema = replace(schema, with_gaps=list(schema.categories))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Column .* has values that match no")
        table = schema.read(X)
    psi, missing, in_fit, unseen = np.full((4, schema.n_columns), np.nan)
    levels = dict(
        zip(schema.categories, _level_shares(schema, table.levels), strict=True)
    )
    for j, shares in levels.items():
        missing[j], unseen[j] = shares[-2:]
    numeric = schema.numeric
    if histograms is None:
        no_limits = np.full((2, len(numeric)), np.nan)
        missing[numeric] = _number_shares(table.numbers, no_limits, no_limits)[-2]
    else:
        # An empty bin counts as half a row, or the index would be infinite.
        floor = np.clip(0.5 / min(histograms["n_rows"], len(table.levels)), 1e-4, 0.01)
        now = _number_shares(table.numbers, histograms["edges"], histograms["range"])
        missing[numeric], unseen[numeric] = now[-2:]
        psi[numeric] = _psi(histograms["shares"], now, floor)
        in_fit[numeric] = histograms["shares"][-2]
        for (j, now), then in zip(levels.items(), histograms["levels"], strict=True):
            rare = np.argsort(-then[:-2], kind="stable")[MOST_LEVELS:]
            then, now = (
                np.append(s[rare].sum(), np.delete(s, rare)) for s in (then, now)
            )
            psi[j], in_fit[j] = _psi(then, now, floor), then[-2]
    return dict(
        zip(COLUMNS, (schema.labels, psi, missing, in_fit, unseen), strict=True)
    )


def warn_of_gross_shift(
    schema: Schema, histograms: Histograms | None, table: Table
) -> None:
    """Warn if most of a column is outside its range, or missing as it never was."""
    n_rows = len(table.levels)
    if histograms is None or min(n_rows, histograms["n_rows"]) < FEWEST_ROWS:
        return
    if n_rows > CHECKED_ROWS:
        table = table.take(np.linspace(0, n_rows - 1, CHECKED_ROWS).astype(np.intp))
    missing, in_fit = np.zeros((2, schema.n_columns))
    faults = {}
    if not sparse.issparse(numbers := table.numbers):
        numeric, (low, high) = schema.numeric, histograms["range"]
        missing[numeric] = np.isnan(numbers).mean(axis=0)
        in_fit[numeric] = histograms["shares"][-2]
        n_known = len(numbers) * (1 - missing[numeric])
        n_known_in_fit = histograms["n_rows"] * (1 - in_fit[numeric])
        n_less = np.minimum(n_known, n_known_in_fit).clip(1)
        outside = ((numbers < low) | (numbers > high)).sum(axis=0)
        is_far = (outside > n_known * (0.5 + n_less**-0.5)) & (
            n_less >= FEWEST_ROWS / 2
        )
        for i in np.flatnonzero(is_far & (low < high)).tolist():
            faults[numeric[i]] = (
                f"lies outside its range in fit, {low[i]:.4g} to {high[i]:.4g}, in "
                f"{outside[i] / n_known[i]:.0%} of the rows"
            )
    first = 0
    for i, (j, count) in enumerate(
        zip(schema.categories, schema.level_counts, strict=True)
    ):
        missing[j] = np.mean(table.levels[:, i] == first + len(schema.categories[j]))
        in_fit[j], first = histograms["levels"][i][-2], first + count
    for j in np.flatnonzero(
        (missing > 0.5 + len(table.levels) ** -0.5) & (in_fit < 0.05)
    ).tolist():
        faults[j] = (
            f"is missing or unseen in {missing[j]:.0%} of the rows, against "
            f"{in_fit[j]:.0%} in fit"
        )
    if faults:
        told = [
            f"Column {schema.labels[j]!r} {fault}."
            for j, fault in list(faults.items())[:3]
        ]
        more = f" So it is with {len(faults) - 3:,} more." if len(faults) > 3 else ""
        warn_caller(
            f"{' '.join(told)}{more} The risks may be far off. Check the units and the "
            "source of the data; input_shift(X) compares every column."
        )


def _edges(numbers: Array, highest: Array) -> Array:
    """Return deciles. A bin takes the values above one edge, up to the next."""
    ordered, n_known = np.sort(numbers, axis=0), (~np.isnan(numbers)).sum(axis=0)
    places = (np.arange(1, N_BINS)[:, None] * (n_known - 1).clip(0)) // N_BINS
    edges = np.take_along_axis(ordered, places, axis=0).astype(np.float64)
    # A value that fills a bin, or is the highest, must not share one with those below.
    opens = np.vstack([np.ones_like(edges[:1], bool), edges[1:] != edges[:-1]])
    fills = np.vstack([~opens[1:], np.zeros_like(opens[:1])]) | (edges == highest)
    return np.where(opens & fills, np.nextafter(edges, -np.inf), edges)


def _number_shares(numbers: Any, edges: Array, limits: Array) -> Array:
    """Return the share of rows in each bin, missing, and outside the limits."""
    n_rows, n_columns = numbers.shape
    low, high = limits
    cuts = np.vstack(
        [
            np.nextafter(low, -np.inf),
            np.clip(edges, np.nextafter(low, -np.inf), high),
            high,
        ]
    )
    if sparse.issparse(numbers):
        index, values = numbers.indices[: numbers.nnz], numbers.data[: numbers.nnz]
        n_zeros = n_rows - np.bincount(index, minlength=n_columns)
        n_missing = np.bincount(index, np.isnan(values), n_columns)
        above = [
            np.bincount(index, values > cut[index], n_columns) + n_zeros * (cut < 0)
            for cut in cuts
        ]
    else:
        n_missing = np.isnan(numbers).sum(axis=0)
        above = [np.count_nonzero(numbers > cut, axis=0) for cut in cuts]
    inside = -np.diff(above, axis=0)
    return (
        np.vstack([inside, n_missing, n_rows - n_missing - inside.sum(axis=0)]) / n_rows
    )


def _level_shares(schema: Schema, levels: Array) -> list[Array]:
    counts, sizes = schema.level_counts, map(len, schema.categories.values())
    return [
        np.bincount(column - first, minlength=size + 2) / len(column)
        for column, first, size in zip(
            levels.T, np.cumsum([0, *counts]), sizes, strict=False
        )
    ]


def _psi(then: Array, now: Array, floor: float) -> Array:
    then, now = (np.maximum(shares.astype(np.float32), floor) for shares in (then, now))
    return np.sum((now - then) * np.log(now / then), axis=0)
