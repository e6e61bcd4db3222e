"""Dates as format 4 read them: fewer spellings, and with their cycles in UTC."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._utils.spelling import tidy_text
from ..._utils.typing import Array
from ..columns import Column
from ..readers.date import Date, Parsed, Times
from ..readers.date_formats import ORDERS
from .date_formats import guess_format, undecorated

MAX_GUESSES = 8
_COULD_BE_DATE = re.compile(r"(?=.*\d).{1,60}", re.DOTALL)


@dataclass(frozen=True)
class DateOf4(Date):
    """A `Date` that was fitted in format 4."""

    zone_name: str = "UTC"  # the zone that times without one get
    middle_year: int = 2000  # a two-digit year gets the century nearest to this

    def times(self, column: Column, *, warn: bool = True) -> Times:
        if column.kind == "date":
            seconds = self._to_seconds(pd.DatetimeIndex(column.array))
            return Times(seconds, seconds)
        values = (str(value).removesuffix(".0") for value in column.distinct)
        tidy = [tidy_text(v) if _COULD_BE_DATE.fullmatch(v) else "" for v in values]
        texts = np.array(tidy, dtype=object)
        seconds = self._parse(column, texts).seconds
        if warn:
            self._warn_of_strays(column, texts, seconds)
        seconds = np.append(seconds, np.nan)[column.codes]
        return Times(seconds, seconds)

    def _guess(self, texts: Array) -> dict[str, Parsed]:
        texts = np.array(list(map(undecorated, texts)), dtype=object)
        return {order: self._guess_in_order(texts, order) for order in ORDERS}

    def _guess_in_order(self, texts: Array, order: str) -> Parsed:
        seconds = np.full(len(texts), np.nan)
        is_open = texts != ""
        used: Counter[str] = Counter()
        for _ in range(MAX_GUESSES):
            if not len(rows := np.flatnonzero(is_open)):
                break
            tried = rows[len(rows) // 2]
            if format := guess_format(texts[tried], order):
                seconds[rows] = self._apply(format, texts[rows])
                is_open &= np.isnan(seconds)
                used[format] += len(rows) - int(is_open.sum())
            is_open[tried] = False
        return Parsed(seconds, max(used, key=used.__getitem__, default=""))

    def _apply(self, format: str, texts: Array) -> Array:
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
        if times.tz is None and self.zone_name != "UTC":
            times = times.tz_localize(self.zone_name, False, "shift_forward")
        return Column(times.array).numbers()
