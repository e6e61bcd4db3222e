"""Dates and times: a date type, or text that a format parses.

pandas guesses the formats and does the parsing. This module helps it with a few
spellings that it cannot guess, and settles the order of the day and the month.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..._utils.caller import warn_of_unusual_values
from ..._utils.spelling import listed, tidy_text
from ..._utils.typing import Array
from ..columns import Column
from .base import Feature, Reader

DAY = 86_400.0  # seconds
YEAR = 365.2425 * DAY
MIN_PARSED = 0.9  # of the distinct values with digits; the rest may be typing errors
MAX_GUESSES = 8  # of a format, for a column that was typed in several
MAX_LENGTH = 60  # of a cell; no date is longer, and long text is slow to guess from
LATEST_MIDDLE_YEAR = 2039  # two-digit years around a later one are a century earlier


class Cycle(NamedTuple):
    """A feature that tells how far a time is through a period."""

    period: float  # in seconds
    start: float = 0.0  # of one period, in seconds from 1970
    step: float = 1.0  # the feature counts whole steps of this many seconds


# The end of a year is no edge, so the season is measured from two starts. The first
# Monday of 1970 was its fifth day.
CYCLES = {
    "day of year": Cycle(YEAR, step=DAY),
    "day from July": Cycle(YEAR, YEAR / 2, DAY),
    "weekday": Cycle(7 * DAY, 4 * DAY, DAY),
    "minute of day": Cycle(DAY, step=60.0),
}

_DECORATIONS = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=\d)(?:st|nd|rd|th)\b", re.I
)
_DAY_AND_TIME = re.compile(r"(.*?)([, ]*)(\d{1,2}:\d\d.*)?")
_SHORT_YEAR = re.compile(r"^(\w{1,3}\W+\w+\W+|[a-zA-Z]+ \d+\W+)\d\d$")
_FIELD = re.compile(r"%[dmyY]")
_OTHER_DAYS = (
    *("", "%d%b%Y", "%d%b%y", "%Y年%m月%d日"),
    *("%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%m/%Y", "%Y/%m"),
)
_TIMES = "", "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"


@dataclass(frozen=True)
class Date(Reader):
    """The time itself in seconds from 1970, and its place in each cycle that varies.

    A time with a zone is converted to UTC. One without is taken as it is.

    >>> def learn(*cells):
    ...     return Date.learn(Column(np.array(cells, dtype=object), "seen"))
    >>> learn("31-Mar-21", "1-Apr-21", "unknown").format
    '%d-%b-%y'
    >>> learn("120/80", "135/90") is None
    True
    """

    type = "date"
    format: str = ""  # empty if fit had a date type
    middle_year: int = 2000  # a two-digit year gets the century nearest to this
    cycles: tuple[str, ...] = ()

    @classmethod
    def learn(cls, column: Column, format: str = "") -> Self | None:
        """Accept text whose cells with digits nearly all parse, in `format` if any."""
        reader = cls(format)
        if column.kind != "date":
            texts = _texts(column)
            has_digits = np.count_nonzero(texts)
            # A bare number is a date only if the user says so.
            is_number = [bool(re.fullmatch(r"\d*\.?\d*", text)) for text in texts]
            if not has_digits or (not format and np.mean(is_number) > MIN_PARSED):
                return None
            seconds, found = reader._parse(column, texts)
            n_parsed = np.count_nonzero(~np.isnan(seconds))
            if n_parsed < max(MIN_PARSED * has_digits - 1, len(texts) / 2):
                return None
            reader = cls(format or found)
        seconds = reader.seconds(column, warn=False)
        seconds = seconds[~np.isnan(seconds)]
        years = np.unique(1970 + seconds // YEAR)
        reader = replace(reader, middle_year=_middle(years, "%y" in reader.format))
        # A season can be told from a trend only if a good part of the year repeats.
        cycles = [
            name
            for name, cycle in CYCLES.items()
            if np.ptp(phase(seconds, cycle)) > 0
            and (cycle.period < YEAR or np.ptp(seconds) > 1.5 * YEAR)
        ]
        return replace(reader, cycles=tuple(cycles))

    @property
    def features(self) -> list[Feature]:
        # Later rows may well all be from one day, so only the clock can show a shift.
        names = "time", *self.cycles
        return [Feature(name, drifts=name != "minute of day") for name in names]

    @property
    def detail(self) -> str:
        return self.format

    @property
    def is_time_of_day(self) -> bool:
        return bool(self.format) and not _FIELD.search(self.format)

    def read(self, column: Column) -> list[Array]:
        seconds = self.seconds(column)
        return [seconds, *(phase(seconds, CYCLES[name]) for name in self.cycles)]

    def seconds(self, column: Column, *, warn: bool = True) -> Array:
        """Return each row's seconds from 1970, or NaN."""
        if column.kind == "date":
            return _to_seconds(pd.to_datetime(column.array, utc=True))
        texts = _texts(column)
        seconds, _ = self._parse(column, texts)
        if warn and (strays := texts[np.isnan(seconds) & (texts != "")].tolist()):
            warn_of_unusual_values(
                f"{column} holds dates, so {listed(strays)} count as missing."
            )
        return np.append(seconds, np.nan)[column.factorized[0]]

    def _parse(self, column: Column, texts: Array) -> tuple[Array, str]:
        """Return the seconds of some texts, and the format that most of them have."""
        known = self._apply(self.format, texts)
        if not (np.isnan(known) & (texts != "")).any():
            return known, self.format
        cleaned = np.array([_DECORATIONS.sub("", text) for text in texts], object)
        readings = {
            order: self._guess(cleaned, order) for order in ("dmy", "mdy", "ymd")
        }
        n_parsed = {
            order: np.count_nonzero(~np.isnan(seconds))
            for order, (seconds, _) in readings.items()
        }
        own = "".join(_FIELD.findall(self.format)).replace("%", "")
        own = own.lower() if own in ("dmy", "dmY", "mdy", "mdY", "ymd") else ""
        best = own or max(n_parsed, key=n_parsed.__getitem__)
        seconds, format = readings.pop(best)
        seconds = np.where(np.isnan(known), seconds, known)
        if n_parsed[best] < len(texts) / 2 and not self.format:
            return seconds, format  # these are no dates, so their order is no matter
        for order, (others, other_format) in readings.items():
            # "31/03/21" can also be read year first, which is believed only if it
            # brings the dates closer together.
            if "ymd" in (order, best) and (
                own
                or n_parsed[order] < n_parsed[best]
                or _span(others) > _span(seconds)
            ):
                continue
            if own:  # one stray cell is a typing error, but more are another order
                differs = np.isnan(seconds) & ~np.isnan(others)
                differs &= n_parsed[order] > n_parsed[best]
            elif n_parsed[order] < n_parsed[best]:
                differs = np.isnan(seconds) & ~np.isnan(others)
            else:
                differs = ~np.isnan(others) & (others != seconds)
            if differs.any():
                at = differs.argmax()
                raise ValueError(
                    f"{column} is ambiguous: {texts[at]!r} is {_show(seconds[at])} in "
                    f"the format {(own and self.format) or format!r}, and "
                    f"{_show(others[at])} in the format {other_format!r}. Give fit its "
                    "format in column_types, and write all its dates in that."
                )
        return seconds, format

    def _guess(self, texts: Array, order: str) -> tuple[Array, str]:
        """Parse texts in as many formats as they need, all in one order of fields."""
        seconds = np.full(len(texts), np.nan)
        is_open = texts != ""
        used: Counter[str] = Counter()
        for _ in range(MAX_GUESSES):
            if not len(rows := np.flatnonzero(is_open)):
                break
            # In a sorted column, the odd cells are often at the ends.
            tried = rows[len(rows) // 2]
            if format := _guess_format(texts[tried], order):
                seconds[rows] = self._apply(format, texts[rows])
                is_open &= np.isnan(seconds)
                used[format] += len(rows) - int(is_open.sum())
            is_open[tried] = False
        return seconds, max(used, key=used.__getitem__, default="")

    def _apply(self, format: str, texts: Array) -> Array:
        if not format:
            return np.full(len(texts), np.nan)
        times = pd.to_datetime(texts, format=format, errors="coerce", utc=True)
        if "%y" in format:
            centuries = np.round((self.middle_year - times.year) / 100)
            for shift in (-1, 1):
                moved = times + pd.DateOffset(years=100 * shift)
                times = times.where(centuries != shift, moved)
        return _to_seconds(times)


def phase(seconds: Array, cycle: Cycle) -> Array:
    """Count the whole steps since the start of the period, as the ONNX graph does."""
    since = seconds - cycle.start
    return np.floor(
        (since - np.floor(since / cycle.period) * cycle.period) / cycle.step
    )


def _texts(column: Column) -> Array:
    """Return the distinct values as text, which is empty if it cannot be a date."""
    texts = (str(value).removesuffix(".0") for value in column.factorize()[1])
    return np.array(
        [
            tidy_text(text)
            if len(text) <= MAX_LENGTH and re.search(r"\d", text)
            else ""
            for text in texts
        ],
        dtype=object,
    )


def _guess_format(text: str, order: str) -> str | None:
    """Return a format for one cell. If its day is all digits, they are in `order`."""
    for format in _candidate_formats(text):
        fields = _FIELD.findall(format)
        if len(fields) == 3 and fields[0] == "%Y":
            format = _reorder(format, ["%Y", "%m", "%d"])
        elif len(fields) == 3:
            year = "%y" if "%y" in fields else "%Y"
            ordered = [f"%{letter}".replace("%y", year) for letter in order]
            format = _reorder(format, ordered)
        with suppress(ValueError, re.error):
            datetime.strptime(text, format)
            return format
    return None


def _candidate_formats(text: str) -> Iterator[str]:
    """Yield pandas' guess, and then its guesses for the day alone, with each time."""
    parts = _DAY_AND_TIME.fullmatch(text)
    assert parts is not None
    day, gap, _ = parts.groups()
    with warnings.catch_warnings(action="ignore"):  # of the order, which is set later
        whole = guess_datetime_format(text.upper()) or ""
        # pandas guesses only four-digit years, and months with a capital.
        guess = guess_datetime_format(_SHORT_YEAR.sub(r"\g<1>1996", day).title()) or ""
    if whole.count("%") > 1:
        yield whole
    days = [guess, guess.replace("%Y", "%y")] if guess.count("%") > 1 else []
    for first, second in product([*days, *_OTHER_DAYS], _TIMES):
        if bool(first) == bool(day) and bool(second) == bool(parts[3]):
            yield first + gap + second


def _reorder(format: str, fields: list[str]) -> str:
    remaining = iter(fields)
    return _FIELD.sub(lambda _: next(remaining), format)


def _middle(years: Array, has_two_digits: bool) -> int:
    """Return the middle of sorted years. Two-digit ones end before their widest gap."""
    if not has_two_digits:
        return int(years[0] + years[-1]) // 2
    years = np.unique(years % 100)
    gaps = np.diff(years, append=years[0] + 100)
    middle = years[gaps.argmax()] - (100 - gaps.max()) // 2
    return int(LATEST_MIDDLE_YEAR - (LATEST_MIDDLE_YEAR - middle) % 100)


def _to_seconds(times: pd.DatetimeIndex) -> Array:
    return np.where(times.isna(), np.nan, times.as_unit("us").asi8 / 1e6)


def _span(seconds: Array) -> float:
    return float(np.fmax.reduce(seconds) - np.fmin.reduce(seconds))


def _show(seconds: float) -> str:
    return (
        "no date" if np.isnan(seconds) else str(np.datetime64(int(seconds // DAY), "D"))
    )
