"""Dates and times: a date type, or text that pandas can parse in some format."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..._utils.caller import warn_of_unusual_values
from ..._utils.spelling import listed, tidy_digits
from ..._utils.typing import Array
from ..columns import Column
from . import centuries, zones
from .base import FEW_VALUES, Feature, Reader, sample_of
from .category import Category
from .cells import CLOCK, WITH_DAYS, WITH_SECONDS, parse, split_cell
from .cycles import CYCLES, varying_cycles
from .date_formats import ORDERS, format_of, has_day, order_of, shape, undecorated
from .number import EXACT, mark_all
from .zones import DAY, YEAR, Zone

# These limits were chosen so that the raw tables of the benchmarks and the examples in
# the tests are read as a person would read them.
MIN_PARSED = 0.9  # the share of distinct values with digits that must parse
MAX_DURATIONS = 0.01  # the share of times of day that may be like "47:30" by mistake
MAX_FORMATS = 20  # the most to try on a column that mixes several
MAX_LENGTH = 100  # no date has more characters
# Dates that span this long, as those of birth do, are a number like any other.
LONG_SPAN = 12 * YEAR

_DIGIT = re.compile(r"\d")
_BARE_NUMBER = re.compile(r"\d*\.?\d*")
_FINER_THAN_MICROSECONDS = re.compile(r"(?<=[:.]\d\d\.\d{6})\d+")
_FAR_YEAR = re.compile(r"(?<!\d)(?!1[7-9]|2[01])\d{4}")


class Times(NamedTuple):
    """Each row's seconds from 1970, or NaN."""

    instants: Array  # in UTC, which orders the rows
    clocks: Array  # as written, which gives the weekday and the hour


class Parsed(NamedTuple):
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
    zone: Zone | None = None  # None if no time in fit had one
    is_one_place: bool = False  # whether all times of fit were in that zone
    first_year: int = 1950  # of the hundred in which two-digit years lie
    cycles: tuple[str, ...] = ()
    median: float = 0.0  # of the instants in fit
    spans_decades: bool = False
    marks: Category | None = None  # tells words such as "ongoing" from other gaps

    @classmethod
    def learn(
        cls, column: Column, format: str = "", *, is_declared: bool = False
    ) -> Self | None:
        """Accept a date type, or text whose cells with digits nearly all parse.

        A `format` that the user gave is tried before any is guessed.
        """
        reader = cls(format)
        if column.kind != "date":
            if not (is_declared or _may_be_dates(column)):
                return None
            if (found := reader._learn_format(column)) is None:
                return None
            reader = cls(found)
        clocks, offsets = reader._written(column, warn=False)
        is_known = ~np.isnan(clocks)
        # A year such as 9999 stands for "never", and says nothing of the other dates.
        is_usual = (clocks > zones.EARLIEST) & (clocks < zones.LATEST)
        counted = is_usual if is_usual.sum() > is_known.sum() / 100 else is_known
        first_year = centuries.first_year(clocks[counted], "%y" in reader.format)
        reader = replace(reader, first_year=first_year)

        if zone := getattr(column.array, "tz", None):
            reader = replace(reader, zone=zones.zone_of_type(zone), is_one_place=True)
        elif (has_offset := is_known & ~np.isnan(offsets)).any():
            instants = reader._in_century(clocks) - offsets
            zone, is_one = zones.zone_of_cells(
                instants[has_offset], offsets[has_offset]
            )
            reader = replace(reader, zone=zone, is_one_place=is_one)
        instants, clocks = reader.times(column, warn=False)
        low, median, high = np.quantile(instants[counted], [0.02, 0.5, 0.98]).tolist()
        return replace(
            reader,
            cycles=varying_cycles(clocks[counted]),
            median=median,
            spans_decades=high - low >= LONG_SPAN,
        )

    @property
    def features(self) -> list[Feature]:
        # Later rows may all be from one day, so only the time of day can show a shift.
        cycles = [Feature(name, drifts=name != "minute of day") for name in self.cycles]
        marks = self.marks.features if self.marks else []
        marks = [each._replace(name="mark") for each in marks]
        return [Feature("time", drifts=not self.spans_decades), *cycles, *marks]

    @property
    def levels_reader(self) -> Category | None:
        return self.marks

    @property
    def detail(self) -> str:
        marks = f"; marks: {listed(self.marks.levels)}" if self.marks else ""
        return self.format + marks

    @property
    def is_time_of_day(self) -> bool:
        return bool(self.format) and not has_day(self.format)

    @property
    def has_own_clock(self) -> bool:
        """Tell whether the clocks of `times` can differ from its instants."""
        return self.zone is not None and (self.zone != Zone() or not self.is_one_place)

    def label(self, place: int, value: float) -> str:
        if place > len(self.cycles):  # the marks
            return super().label(place, value)
        if place > 0:
            return CYCLES[self.cycles[place - 1]].label(value)
        if self.zone:
            value += self.zone.offsets_at(np.array(value)).item()
        day, time = str(np.datetime64(round(value / 60), "m")).split("T")
        return time if self.is_time_of_day else f"{day} {time}".removesuffix(" 00:00")

    def read(self, column: Column) -> list[Array]:
        instants, clocks = self.times(column)
        phases = [CYCLES[name].phase(clocks) for name in self.cycles]
        marks = self.marks.read(self.marks_of(column)) if self.marks else []
        return [instants, *phases, *marks]

    def with_marks(self, column: Column, groups: Array | None) -> Self:
        """Add a category of the words among the dates, if they say more than a gap."""
        if column.kind == "date":
            return self
        marks = self.marks_of(column)
        category = Category.learn(marks, groups, "part")
        n_words = sum(level != EXACT for level in category.levels)
        has_gaps = bool((marks.codes < 0).any())
        says_more = n_words > 1 or (n_words == 1 and has_gaps)
        return replace(self, marks=category) if says_more else self

    def relearn(self, column: Column, groups: Array | None) -> Self:
        if not self.marks:
            return self
        return replace(self, marks=self.marks.relearn(self.marks_of(column), groups))

    def marks_of(self, column: Column) -> Column:
        """Return "=" for each cell with digits, and the words of any other."""
        if column.kind == "date":
            return mark_all(column, EXACT)
        values = column.distinct
        pairs = zip(values, column.map(_as_text), strict=True)
        return column.recoded(
            [EXACT if text else _word(value) for value, text in pairs]
        )

    def times(self, column: Column, *, warn: bool = True) -> Times:
        """Return each row's time. One without a zone is in the zone of fit."""
        clocks, offsets = self._written(column, warn=warn)
        clocks = self._in_century(clocks)
        if self.zone is None:
            return Times(clocks, clocks)
        offsets = np.where(np.isnan(offsets), self.zone.offsets_on(clocks), offsets)
        instants = clocks - offsets
        if self.is_one_place:
            # UTC is how times are stored, and not what a clock on the wall showed. So
            # times are turned from it, or into it, to match those of fit.
            is_stored = (offsets == 0) | (self.zone == Zone())
            local = instants + self.zone.offsets_at(instants)
            clocks = np.where(is_stored, local, clocks)
        return Times(instants, clocks)

    def _in_century(self, clocks: Array) -> Array:
        """If fit did not show the century, read 1944 as it reads 44."""
        if "%y" not in self.format:
            return clocks
        return centuries.into_century(clocks, self.first_year)

    def _written(self, column: Column, *, warn: bool) -> tuple[Array, Array]:
        """Return each row's clock and offset, either of which may be NaN."""
        if column.kind == "date":
            seconds = column.numbers()
            if (zone := getattr(column.array, "tz", None)) is None:
                return seconds, np.full(len(seconds), np.nan)
            offsets = zones.offsets_in(zone, seconds)
            return seconds + offsets, offsets
        texts, offsets = self._texts(column)
        key = self.format, self.first_year
        seconds = column.remember(key, lambda: self._parse(column, texts).seconds)
        if warn:
            self._warn_of_strays(column, texts, seconds)
        codes = column.codes
        return np.append(seconds, np.nan)[codes], np.append(offsets, np.nan)[codes]

    def _warn_of_strays(self, column: Column, texts: Array, seconds: Array) -> None:
        if strays := texts[np.isnan(seconds) & (texts != "")].tolist():
            warn_of_unusual_values(
                f"{column} holds dates, so {listed(strays)} count as missing."
            )

    def _texts(self, column: Column) -> tuple[Array, Array]:
        """Return the distinct values without their zones, and their offsets."""
        ends_in_offset = self.format.endswith("%z")

        def compute() -> tuple[Array, Array]:
            texts = column.map(_as_text)
            pairs = [zones.split_offset(text, ends_in_offset) for text in texts]
            offsets = np.array([offset for _, offset in pairs], float)
            return np.array([text for text, _ in pairs], object), offsets

        return column.remember(("zones", ends_in_offset), compute)

    def _learn_format(self, column: Column) -> str | None:
        """Return the commonest format of a column of text, if it holds dates."""
        texts, _ = self._texts(column)
        found = self._parse(column, texts)
        strays = sorted(texts[np.isnan(found.seconds) & (texts != "")])
        if found.n_parsed < max(len(strays), 1):
            return None
        if not has_day(found.format) and _are_durations(strays, found.n_parsed):
            return None
        if found.n_parsed >= MIN_PARSED * np.count_nonzero(texts):
            return self.format or found.format
        # Some months of other languages pass for English. All are read as numbers.
        is_foreign = "%b" in found.format.lower() and not self.format
        if found.n_parsed <= FEW_VALUES or is_foreign or "%d" not in found.format:
            return None
        raise ValueError(
            f"{column} holds dates in the format {found.format!r}, but also "
            f"{listed(strays, 3)}. Convert it with pandas.to_datetime, or give its "
            "type in column_types."
        )

    def _parse(self, column: Column, texts: Array) -> Parsed:
        """Parse in the known format, and guess formats for the cells where it fails.

        Raise a ValueError if two orders of day, month and year both fit the cells but
        give different dates.
        """
        known = self._apply(self.format, texts)
        if not (np.isnan(known) & (texts != "")).any():
            return Parsed(known, self.format)
        readings = self._guess(texts)
        best = max((readings[each] for each in ORDERS), key=lambda each: each.n_parsed)
        if order := order_of(self.format):
            # One stray cell is a typing error, but most cells show another order.
            rivals = [best] if best.n_parsed > readings[order].n_parsed else []
            best = readings[order]._replace(format=self.format)
        elif best.n_parsed >= np.count_nonzero(texts) / 2 or self.format:
            rivals = [readings["dmy"], readings["mdy"]]
            # "31/03/21" could also be year first. That is believed only if it brings
            # the dates closer together.
            year_first = readings["ymd"]
            if year_first.n_parsed == best.n_parsed and year_first.span < best.span:
                rivals.append(year_first)
        else:
            return best  # these are no dates, so their order does not matter
        for rival in rivals:
            _refuse_if_ambiguous(column, texts, best, rival)
        return best._replace(seconds=np.where(np.isnan(known), best.seconds, known))

    def _guess(self, texts: Array) -> dict[str, Parsed]:
        """Parse texts in as many formats as they need, for each order of the fields."""
        texts = np.array(list(map(undecorated, texts)), dtype=object)
        rows_of_shape = defaultdict(list)
        for row, text in enumerate(texts):
            rows_of_shape[shape(text)].append(row)
        return {order: self._in_order(texts, rows_of_shape, order) for order in ORDERS}

    def _in_order(
        self, texts: Array, rows_of_shape: dict[str, list[int]], order: str
    ) -> Parsed:
        """Parse each text in the format of its shape, and name the most useful one."""
        rows_of: defaultdict[str, list[int]] = defaultdict(list)
        for each, rows in rows_of_shape.items():
            format = format_of(each, order)
            if format and not (format == "%Y" and self.is_time_of_day):  # as in "1830"
                rows_of[format] += rows
        seconds = np.full(len(texts), np.nan)
        commonest = sorted(rows_of, key=lambda format: (-len(rows_of[format]), format))
        for format in commonest[:MAX_FORMATS]:
            seconds[rows_of[format]] = self._apply(format, texts[rows_of[format]])
        n_parsed = [np.isfinite(seconds[rows_of[each]]).sum() for each in commonest]
        return Parsed(seconds, commonest[np.argmax(n_parsed)] if commonest else "")

    def _apply(self, format: str, texts: Array) -> Array:
        """Return the clocks of the texts that parse in one format, or else NaN."""
        if not (format := re.sub(" ?%[zZ]", "", format)):
            return np.full(len(texts), np.nan)
        times = pd.to_datetime(texts, format=format, errors="coerce")
        seconds = Column(times.array).numbers()
        # Before version 3, pandas knows only the years 1678 to 2261. Python knows all,
        # but without a day, as in "4711-03", such a year is more likely a code.
        seconds[(seconds < zones.EARLIEST) | (seconds > zones.LATEST)] = np.nan
        if "%Y" in format and "%d" in format:
            for row in np.flatnonzero(np.isnan(seconds)):
                with suppress(ValueError):
                    if _FAR_YEAR.search(texts[row]):
                        time = datetime.strptime(texts[row], format)
                        seconds[row] = (time - datetime(1970, 1, 1)).total_seconds()
        if "%y" in format:
            return centuries.into_century(seconds, self.first_year)
        return seconds


def _refuse_if_ambiguous(
    column: Column, texts: Array, best: Parsed, rival: Parsed
) -> None:
    """Refuse a rival that parses as many texts otherwise, or one that `best` cannot."""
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


def _as_text(value: Any) -> str:
    """Return a `plain` value as text, or "" if it cannot be a date."""
    # A gap turns whole numbers such as 20200131 into floats.
    text = str(value).removesuffix(".0")
    if len(text) > MAX_LENGTH or not _DIGIT.search(text):
        return ""
    return _FINER_THAN_MICROSECONDS.sub("", tidy_digits(text))


def _word(value: Any) -> str | None:
    """Return a cell without digits in its standard spelling, or None for a gap."""
    return parse(split_cell(value).with_point).unit or None


def _may_be_dates(column: Column) -> bool:
    """Tell whether a good part of a sample has the shape of a date."""
    sample = sample_of(column)
    texts = [zones.split_offset(text)[0] for text in map(_as_text, sample) if text]
    # A bare number is a date only if the user says so.
    shapes = [shape(undecorated(t)) for t in texts if not _BARE_NUMBER.fullmatch(t)]
    n_dates = sum(format_of(each, "dmy") is not None for each in shapes)
    return n_dates > max(len(texts) / 3, len(sample) / 10)


def _are_durations(strays: list[str], n_times: int) -> bool:
    """Tell whether the cells that are no time of day show the rest to be durations."""
    forms = [split_cell(text).with_point.around for text in strays]
    n_clocks = forms.count(CLOCK) + forms.count(WITH_SECONDS)
    return WITH_DAYS in forms or n_clocks > MAX_DURATIONS * n_times
