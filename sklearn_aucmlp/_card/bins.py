"""Cut each feature into bins, the finest parts of a band. No label is used."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._table.readers.base import MIN_PEOPLE
from .._table.readers.cells import DAYS
from .._table.readers.date import Date
from .._table.readers.number import Number
from .._table.readers.zones import DAY
from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array
from .rounding import as_written, round_date, round_minute, round_number

MIN_BAND_ROWS = 10
N_QUANTILES = 16  # A number has about this many edges. Chosen on the tuning tables.
MAX_NAMED_LEVELS = 20  # A band with more names would not fit on a card.
# These count the days of a mean year. A reader could not tell from a calendar on which
# side of an edge a day falls.
SEASONS = "day of year", "day from July"
MAX_COUNT = 2**24  # Every whole number up to this is exact even in float32.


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
        None for a category. They are integers if all training values are whole.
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


class TimeUnit(NamedTuple):
    name: str
    seconds: float


class _Stretch(NamedTuple):
    """An edge is to lie above `low` and up to `high`, and best near `aim`."""

    low: float
    high: float
    aim: float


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
            known = np.sort(values[np.isfinite(values)])
            edges = _edges(known, schema, feature)
            of_row = edges.searchsorted(values, "right").astype(np.uint8)
            of_row[np.isnan(values)] = len(edges) + 1
            all_bins.append(Bins(feature, of_row, edges=edges))
    return all_bins


def feature_name(schema: Schema, feature: int) -> str:
    """Return what kind of value a feature is, such as "number" or "weekday"."""
    return schema.features[feature].name if feature in schema.features else "number"


def unit_of_difference(schema: Schema, feature: int) -> TimeUnit:
    """Return the unit in which a card counts between two times."""
    date = schema.reader(int(schema.sources[feature, 0]))
    assert isinstance(date, Date)
    return TimeUnit("minutes", 60.0) if date.is_time_of_day else TimeUnit("days", DAY)


def is_in_days(schema: Schema, feature: int) -> bool:
    """Tell whether a feature is a duration, which counts days however it is written."""
    reader = schema.reader(int(schema.sources[feature, 0]))
    is_duration = isinstance(reader, Number) and reader.unit == DAYS
    return is_duration and feature in schema.leading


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
    is_number = feature_name(schema, feature).endswith("number")
    stored = _stretches(known)
    written = [_Stretch._make(map(as_written, stretch)) for stretch in stored]
    is_float32 = is_number and written != stored
    stretches = written if is_float32 else stored
    rounded = [_round(stretch, schema, feature) for stretch in stretches]
    edges = np.array([edge for edge in rounded if edge is not None], np.float64)
    if is_float32:  # Its 0.7 is a little under 0.7, but must fall in "0.7 or more".
        return np.minimum(edges, edges.astype(np.float32))
    if is_number and not (known % 1).any() and np.abs(known).max() <= MAX_COUNT:
        return edges.astype(np.int64)
    return edges


def _stretches(known: Array) -> list[_Stretch]:
    """Return the stretches between the quantiles of some sorted values."""
    places = np.linspace(MIN_BAND_ROWS - 1, len(known) - MIN_BAND_ROWS, N_QUANTILES + 1)
    quantiles, counts = np.unique(known[places.astype(np.intp)], return_counts=True)
    # A value that many rows share, such as 0, is also cut off from the next one.
    after_ties = known.searchsorted(quantiles[counts > 1], "right")
    after_ties = after_ties[after_ties <= len(known) - MIN_BAND_ROWS]
    ends = np.union1d(quantiles, known[after_ties])

    stretches = []
    for low, high in pairwise(ends.tolist()):
        middle = (known.searchsorted(low, "right") + known.searchsorted(high)) // 2
        stretches.append(_Stretch(low, high, aim=float(known[middle])))
    return stretches


def _round(stretch: _Stretch, schema: Schema, feature: int) -> float | None:
    """Return a value in a stretch that is round in the feature's own unit."""
    low, high, aim = stretch
    name = feature_name(schema, feature)
    if name == "minute of day":
        return round_minute(low, high, aim)
    if name == "difference":
        seconds = unit_of_difference(schema, feature).seconds
        return seconds * round_number(low / seconds, high / seconds, aim / seconds)
    reader = schema.reader(int(schema.sources[feature, 0]))
    if isinstance(reader, Date) and name == "time":
        return round_date(low, high, reader.zone)
    return round_number(low, high, aim)
