"""Warn at prediction of numbers and gaps that are unlike any in the training rows."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._table.schema import Schema
from .._table.table import Table
from .._utils.caller import warn_of_unusual_values
from .._utils.typing import Array, Matrix
from .shift import MISSING, ROUNDING, Histograms

# These are round numbers, not tuned ones.
MIN_ROWS = 20  # Fewer rows, in fit or in a batch, tell too little about a column.
RARELY_MISSING = 0.05  # A column that was missing less often is expected to be filled.
# A difference of two float32 values may be off by this share of its range.
ROUNDED_SPAN = 1e-3
MAX_NAMED = 3  # the columns that one warning names


class _Fault(NamedTuple):
    """What is unusual in one feature of some rows."""

    feature: int
    words: str  # to follow the column's name, or empty if nothing is


def warn_if_unusual(schema: Schema, histograms: Histograms, table: Table) -> None:
    """Give one warning for all columns. `Category` itself warns of unseen levels."""
    if not histograms["n_rows"] >= MIN_ROWS:  # or NaN, if it is not known
        return
    faults = chain(
        _faults_of_numbers(schema, histograms, table.numbers),
        _faults_of_levels(schema, histograms, table.levels),
    )
    told = [
        f"{_name(schema, each.feature)} {each.words}" for each in faults if each.words
    ]
    if told:
        n_more = len(told) - MAX_NAMED
        more = f" So it is with {n_more:,} more." if n_more > 0 else ""
        warn_of_unusual_values(
            f"{' '.join(told[:MAX_NAMED])}{more} Those risks may be far off. Check the "
            "units and the source of the data; input_shift(X) compares every column."
        )


def _faults_of_numbers(
    schema: Schema, histograms: Histograms, numbers: Matrix
) -> Iterator[_Fault]:
    if not isinstance(numbers, np.ndarray):
        return
    low, high = histograms["range"]
    if len(numbers) == 1 and ((low <= numbers) & (numbers <= high)).all():
        return  # the usual row is cleared at once, which keeps its prediction fast
    missing_in_fit = histograms["shares"][MISSING]
    is_odd = (numbers < low) | (numbers > high)
    is_odd |= np.isnan(numbers) & (missing_in_fit < RARELY_MISSING)
    for j in np.flatnonzero(is_odd.any(axis=0)).tolist():
        feature = schema.numeric[j]
        if feature in schema.leading:
            yield _Fault(feature, _gaps(np.isnan(numbers[:, j]), missing_in_fit[j]))
        is_plain_number = feature not in schema.features
        if is_plain_number or schema.features[feature].keeps_its_range:
            yield _Fault(feature, _outliers(numbers[:, j], histograms, j))


def _faults_of_levels(
    schema: Schema, histograms: Histograms, levels: Array
) -> Iterator[_Fault]:
    """Yield the categories that had a few gaps in fit. `Category` checks the others."""
    if len(levels) < MIN_ROWS:
        return
    for j, feature in enumerate(schema.categorical):
        missing_in_fit = histograms["levels"][j][MISSING]
        if missing_in_fit and feature in schema.leading:
            missing = schema.first_level[j] + schema.features[feature].n_known
            yield _Fault(feature, _gaps(levels[:, j] == missing, missing_in_fit))


def _name(schema: Schema, feature: int) -> str:
    """Name a feature's column, or the two columns of a difference."""
    first, second = schema.sources[feature]
    less = f" less {schema.labels[second]!r}" if second != first else ""
    return f"Column {schema.labels[first]!r}{less}"


def _gaps(is_missing: Array, in_fit: float) -> str:
    """Describe missing values that were absent or rare in fit, if there are any."""
    n_missing = np.count_nonzero(is_missing)
    n_rows = len(is_missing)
    is_mostly = n_rows >= MIN_ROWS and n_missing > _clear_majority(n_rows)
    if (n_missing and not in_fit) or (is_mostly and in_fit < RARELY_MISSING):
        then = f"in {in_fit:.1%} of those" if in_fit else "never"
        return f"is missing in {n_missing:,} of {n_rows:,} rows, and {then} in fit."
    return ""


def _outliers(values: Array, histograms: Histograms, j: int) -> str:
    """Describe any values far outside the range of fit, or a majority outside it."""
    low, high = histograms["range"][:, j]
    edges = histograms["edges"]
    if len(edges) < 3 or not low < high:  # a sparse fit kept too little
        return ""
    values = values[np.isfinite(values)]
    # The longer a tail was in fit, the farther new values may well lie beyond it.
    first, middle, last = edges[[0, len(edges) // 2, -1], j]
    with np.errstate(all="ignore"):
        tails = np.array([middle - low, high - middle]) / ((last - first) / 2)
        below, above = (high - low) * np.where(np.isfinite(tails), tails, 1).clip(1)
        slack = max(ROUNDING * max(abs(low), abs(high)), ROUNDED_SPAN * (high - low))
        outside = values[(values < low - slack) | (values > high + slack)]
        far = outside[(outside < low - below) | (outside > high + above)]
    n_known = histograms["n_rows"] * (1 - histograms["shares"][MISSING, j])
    if len(values) < MIN_ROWS or len(outside) < _clear_majority(len(values)):
        outside = far
    if n_known < MIN_ROWS or not len(outside):
        return ""
    return (
        f"lies outside its range in fit, {low:.4g} to {high:.4g}, in {len(outside):,} "
        f"of {len(values):,} rows, as at {outside[0]:.4g}."
    )


def _clear_majority(n_rows: int) -> float:
    """Return half of the rows, and two standard errors more."""
    return n_rows / 2 + np.sqrt(n_rows)
