"""Dates and times: a date type, or text that pandas can parse in some format."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ..._utils.caller import warn_of_unusual_values
from ..._utils.spelling import listed, tidy_text
from ..._utils.typing import Array
from ..columns import Column
from .base import FEW_VALUES, Feature, Reader
from .date_formats import ORDERS, guess_format, has_day, order_of, undecorated

DAY = 86_400.0  # seconds
YEAR = 365.2425 * DAY
# These limits were chosen so that the raw tables of the benchmarks and the examples in
# the tests are read as a person would read them.
MIN_PARSED = 0.9  # the share of distinct values with digits that must parse
MAX_GUESSES = 8  # the most formats to try on a column that mixes several
# No date has more characters, and guessing the format of long text is slow.
MAX_LENGTH = 60
# A season can be told from a trend only if a good part of the year repeats.
MIN_SEASON_SPAN = 1.5 * YEAR


class Cycle(NamedTuple):
    """A feature that tells how far a time is through a period."""

    period: float  # in seconds
    start: float = 0.0  # of one period, in seconds from 1970
    step: float = 1.0  # the feature counts whole steps of this many seconds

    def phase(self, seconds: Array) -> Array:
        """Count the steps since the period began, with the operators that ONNX has."""
        since = seconds - self.start
        since = since - np.floor(since / self.period) * self.period
        return np.floor(since / self.step)


# The day of the year jumps at New Year although the season does not, so it is also
# counted from July. Weeks start on Monday, which first came on 5 January 1970.
CYCLES = {
    "day of year": Cycle(YEAR, step=DAY),
    "day from July": Cycle(YEAR, YEAR / 2, DAY),
    "weekday": Cycle(7 * DAY, 4 * DAY, DAY),
    "minute of day": Cycle(DAY, step=60.0),
}


class Reading(NamedTuple):
    """The result of parsing some texts as dates."""

    seconds: Array  # (n_texts,): seconds from 1970, or NaN where a text did not parse
    format: str

    @property
    def n_parsed(self) -> int:
        return int(np.isfinite(self.seconds).sum())

    @property
    def span(self) -> float:
        return np.fmax.reduce(self.seconds) - np.fmin.reduce(self.seconds)

    def show(self, place: int) -> str:
        day = (self.seconds[place] / DAY).astype("datetime64[D]")
        return f"{'no date' if np.isnat(day) else day} in the format {self.format!r}"


@dataclass(frozen=True)
class Date(Reader):
    """The time itself in seconds from 1970, and its place in each cycle that varies.

    >>> def learn(*cells):
    ...     return Date.learn(Column(np.array(cells, dtype=object), "seen"))
    >>> learn("31-Mar-21", "1-Apr-21", "unknown").format
    '%d-%b-%y'
    >>> learn("120/80", "135/90") is None
    True
    """

    type = "date"
    format: str = ""  # empty if fit had a date type
    zone: str = "UTC"  # the zone of the column in fit, which times without one get
    middle_year: int = 2000  # a two-digit year gets the century nearest to this
    cycles: tuple[str, ...] = ()

    @classmethod
    def learn(cls, column: Column, format: str = "") -> Self | None:
        """Accept a date type, or text whose cells with digits nearly all parse.

        A `format` that the user gave is tried before any is guessed.
        """
        reader = cls(format, str(getattr(column.array, "tz", None) or "UTC"))
        if column.kind != "date":
            texts = _texts(column)
            # A bare number is a date only if the user says so.
            is_number = [bool(re.fullmatch(r"\d*\.?\d*", text)) for text in texts]
            if not format and np.mean(is_number) > MIN_PARSED:
                return None
            found = reader._parse(column, texts)
            if found.n_parsed < max(len(texts) / 2, 1):
                return None
            if found.n_parsed < MIN_PARSED * np.count_nonzero(texts):
                if found.n_parsed > FEW_VALUES and has_day(found.format):
                    strays = texts[np.isnan(found.seconds) & (texts != "")]
                    raise ValueError(
                        f"{column} holds dates in the format {found.format!r}, but "
                        f"also {listed(strays, 3)}. Convert it with "
                        "pandas.to_datetime, or give its type in column_types."
                    )
                return None
            reader = cls(format or found.format)
        seconds = reader.seconds(column, warn=False)
        seconds = seconds[~np.isnan(seconds)]
        cycles = tuple(
            name
            for name, cycle in CYCLES.items()
            if np.ptp(cycle.phase(seconds)) > 0
            and (cycle.period < YEAR or np.ptp(seconds) > MIN_SEASON_SPAN)
        )
        middle = _middle_year(1970 + seconds // YEAR, "%y" in reader.format)
        return replace(reader, middle_year=middle, cycles=cycles)

    @property
    def features(self) -> list[Feature]:
        # Later rows may all be from one day, so only the time of day can show a shift.
        names = "time", *self.cycles
        return [Feature(name, drifts=name != "minute of day") for name in names]

    @property
    def detail(self) -> str:
        return self.format

    @property
    def is_time_of_day(self) -> bool:
        return bool(self.format) and not has_day(self.format)

    def read(self, column: Column) -> list[Array]:
        seconds = self.seconds(column)
        return [seconds, *(CYCLES[name].phase(seconds) for name in self.cycles)]

    def seconds(self, column: Column, *, warn: bool = True) -> Array:
        """Return each row's seconds from 1970 in UTC, or NaN."""
        if column.kind == "date":
            return self._to_seconds(pd.DatetimeIndex(column.array))
        texts = _texts(column)
        seconds = self._parse(column, texts).seconds
        if warn and (strays := texts[np.isnan(seconds) & (texts != "")].tolist()):
            warn_of_unusual_values(
                f"{column} holds dates, so {listed(strays)} count as missing."
            )
        return np.append(seconds, np.nan)[column.factorized[0]]

    def _parse(self, column: Column, texts: Array) -> Reading:
        """Parse in the known format, and guess formats for the cells where it fails.

        Raise a ValueError if two orders of day, month and year both fit the cells but
        give different dates.
        """
        known = self._apply(self.format, texts)
        if not (np.isnan(known) & (texts != "")).any():
            return Reading(known, self.format)
        bare = np.array(list(map(undecorated, texts)), dtype=object)
        readings = {order: self._guess(bare, order) for order in ORDERS}
        best = max(readings.values(), key=lambda each: each.n_parsed)
        if order := order_of(self.format):
            # One stray cell is a typing error, but most cells show another order.
            rivals = [best] if best.n_parsed > readings[order].n_parsed else []
            best = readings[order]._replace(format=self.format)
        elif best.n_parsed >= len(texts) / 2 or self.format:
            rivals = [readings["dmy"], readings["mdy"]]
            # "31/03/21" could also be year first. That is believed only if it brings
            # the dates closer together.
            if (last := readings["ymd"]).n_parsed == best.n_parsed:
                rivals += [last] if last.span < best.span else []
        else:
            return best  # these are no dates, so their order does not matter
        for rival in rivals:
            differs = ~np.isnan(rival.seconds) & (rival.seconds != best.seconds)
            if rival.n_parsed != best.n_parsed:
                differs &= np.isnan(best.seconds)
            if differs.any():
                at = int(differs.argmax())
                raise ValueError(
                    f"{column} is ambiguous: {texts[at]!r} is {best.show(at)}, and "
                    f"{rival.show(at)}. Give fit its format in column_types, and write "
                    "all its dates in that."
                )
        return best._replace(seconds=np.where(np.isnan(known), best.seconds, known))

    def _guess(self, texts: Array, order: str) -> Reading:
        """Parse texts in as many formats as they need, all in one order of fields."""
        seconds = np.full(len(texts), np.nan)
        is_open = texts != ""
        used: Counter[str] = Counter()
        for _ in range(MAX_GUESSES):
            if not len(rows := np.flatnonzero(is_open)):
                break
            tried = rows[len(rows) // 2]  # sorting puts the odd cells at the ends
            if format := guess_format(texts[tried], order):
                seconds[rows] = self._apply(format, texts[rows])
                is_open &= np.isnan(seconds)
                used[format] += len(rows) - int(is_open.sum())
            is_open[tried] = False
        return Reading(seconds, max(used, key=used.__getitem__, default=""))

    def _apply(self, format: str, texts: Array) -> Array:
        """Return the seconds of the texts that parse in one format, or else NaN."""
        if not format:
            return np.full(len(texts), np.nan)
        has_zone = "%z" in format.lower()
        times = pd.to_datetime(texts, format=format, errors="coerce", utc=has_zone)
        if "%y" in format:
            centuries = np.round((self.middle_year - times.year) / 100)
            for shift in (-1, 1):
                moved = times + pd.DateOffset(years=100 * shift)
                times = times.where(centuries != shift, moved)
        return self._to_seconds(times)

    def _to_seconds(self, times: pd.DatetimeIndex) -> Array:
        if times.tz is None and self.zone != "UTC":
            times = times.tz_localize(self.zone, False, "shift_forward")
        return np.where(times.isna(), np.nan, times.as_unit("us").asi8 / 1e6)


def _texts(column: Column) -> Array:
    """Return the distinct values as text, with "" for those that cannot be dates."""
    # A gap turns whole numbers such as 20200131 into floats.
    texts = (str(value).removesuffix(".0") for value in column.factorize()[1])
    could_be = re.compile(rf"(?=.*\d).{{1,{MAX_LENGTH}}}", re.DOTALL).fullmatch
    return np.array([tidy_text(t) if could_be(t) else "" for t in texts], dtype=object)


def _middle_year(years: Array, has_two_digits: bool) -> int:
    """Return the middle of some years, whose century may be unknown."""
    if not has_two_digits:
        return int(years.min() + years.max()) // 2
    # Arrange the two-digit years on a circle, and cut it at its widest gap. If they
    # fill the whole century, as birth years may, let them end in the current year.
    years, now = np.unique(years % 100), date.today().year
    gaps = np.diff(years, append=years[0] + 100)
    if gaps.max() < FEW_VALUES:
        return now - 49
    middle = years[gaps.argmax()] - (100 - gaps.max()) // 2
    # Take the latest century that puts the middle at most ten years from now.
    return int(now + 10 - (now + 10 - middle) % 100)
