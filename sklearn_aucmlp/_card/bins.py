"""Cut each feature into bins, the finest parts of a band. No label is used."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._table.readers.base import MIN_PEOPLE
from .._table.readers.date import Date
from .._table.readers.zones import DAY
from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array
from .rounding import round_date, round_minute, round_number

MIN_BAND_ROWS = 10
N_QUANTILES = 16  # A number has about this many edges. Chosen on the tuning tables.
MAX_NAMED_LEVELS = 20  # A band with more names would not fit on a card.
# These count the days of a mean year. A reader could not tell from a calendar on which
# side of an edge a day falls.
SEASONS = "day of year", "day from July"


class Bins(NamedTuple):
    """One feature's bins, and the bin of each training row.

    A number has a bin below its first edge, one from each edge on, and a last one for
    missing values. A category has one for each named level, one for missing values if
    they are common enough, and a last one for all else.

    Attributes
    ----------
    feature : int
    of_row : ndarray of shape (n_rows,)
    edges : ndarray of shape (n_bins - 2,) or None
        None for a category.
    of_level : ndarray of shape (n_levels,) or None
        None for a number.
    """

    feature: int
    of_row: Array
    edges: Array | None = None
    of_level: Array | None = None

    @property
    def n_bins(self) -> int:
        if self.of_level is not None:
            return int(self.of_level.max()) + 1
        assert self.edges is not None
        return len(self.edges) + 2


def cut_features(schema: Schema, table: Table, features: list[int]) -> list[Bins]:
    """Return the bins of those of some features that a card can show."""
    all_bins = []
    for feature in features:
        place = schema.place(feature)
        if feature in schema.categorical:
            levels = table.levels[:, place] - schema.first_level[place]
            of_level = _name_levels(levels, schema.level_counts[place])
            of_row = of_level[levels].astype(np.uint8)
            all_bins.append(Bins(feature, of_row, of_level=of_level))
        elif feature_name(schema, feature) not in SEASONS:
            values = table.numbers[:, place].astype(np.float64)
            edges = _edges(np.sort(values[np.isfinite(values)]), schema, feature)
            of_row = edges.searchsorted(values, "right").astype(np.uint8)
            of_row[np.isnan(values)] = len(edges) + 1
            all_bins.append(Bins(feature, of_row, edges=edges))
    return all_bins


def feature_name(schema: Schema, feature: int) -> str:
    """Return what kind of value a feature is, such as "number" or "weekday"."""
    return schema.features[feature].name if feature in schema.features else "number"


def unit_of_difference(schema: Schema, feature: int) -> tuple[str, float]:
    """Return the unit in which a card counts between two times, and its seconds."""
    date = schema.reader(int(schema.sources[feature, 0]))
    assert isinstance(date, Date)
    return ("minutes", 60.0) if date.is_time_of_day else ("days", DAY)


def _name_levels(levels: Array, n_levels: int) -> Array:
    """Give the common levels a bin each. The last level stands for unseen values."""
    counts = np.bincount(levels, minlength=n_levels)[:-1]
    commonest = np.argsort(-counts, kind="stable")[:MAX_NAMED_LEVELS]
    named = np.sort(commonest[counts[commonest] >= MIN_PEOPLE])
    of_level = np.full(n_levels, len(named))
    of_level[named] = np.arange(len(named))
    return of_level


def _edges(known: Array, schema: Schema, feature: int) -> Array:
    """Return round values that cut sorted values into about equal parts."""
    if len(known) < 2 * MIN_BAND_ROWS:
        return np.empty(0)
    places = np.linspace(MIN_BAND_ROWS - 1, len(known) - MIN_BAND_ROWS, N_QUANTILES + 1)
    quantiles, counts = np.unique(known[places.astype(np.intp)], return_counts=True)
    # A value that many rows share, such as 0, is also cut off from the next one.
    after_ties = known.searchsorted(quantiles[counts > 1], "right")
    after_ties = after_ties[after_ties <= len(known) - MIN_BAND_ROWS]
    ends = np.union1d(quantiles, known[after_ties])

    ranks = known.searchsorted(ends, "right")
    aims = known[(ranks[:-1] + known.searchsorted(ends[1:])) // 2]
    edges = []
    for (low, high), aim in zip(pairwise(ends.tolist()), aims.tolist(), strict=True):
        edge = _round(low, high, aim, schema=schema, feature=feature)
        if edge is not None:
            edges.append(edge)
    return np.array(edges, np.float64)


def _round(
    low: float, high: float, aim: float, schema: Schema, feature: int
) -> float | None:
    """Return a value above `low` and up to `high` that is round in its own unit."""
    name = feature_name(schema, feature)
    if name == "minute of day":
        return round_minute(low, high, aim)
    if name == "difference":
        _, seconds = unit_of_difference(schema, feature)
        return seconds * round_number(low / seconds, high / seconds, aim / seconds)
    reader = schema.reader(int(schema.sources[feature, 0]))
    if isinstance(reader, Date) and name == "time":
        return round_date(low, high, reader.zone)
    return round_number(low, high, aim)
