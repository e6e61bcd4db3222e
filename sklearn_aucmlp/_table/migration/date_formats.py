"""Guess the format of one date, as format 4 did."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import product

from pandas.tseries.api import guess_datetime_format

# A weekday, the "st" of "1st", the "t" of "Sept", and a zone such as "EST".
_DECORATIONS = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b"
    r"|(?<=:\d\d) [a-z]{2,3}t$",
    re.IGNORECASE,
)
_DAY_AND_TIME = re.compile(r"(.*?)([, ]*|:(?=\d\d:\d\d:))(\b\d{1,2}:\d\d.*)?")
_SHORT_YEAR = re.compile(r"^(\w{1,3}\W+\w+\W+|[a-zA-Z]+ \d+\W+)\d\d$")
_FIELD = re.compile(r"%[dmyY]")
_OTHER_DAYS = (
    "",
    "%d%b%Y",
    "%d%b%y",
    "%Y年%m月%d日",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
    "%b-%y",
    "%m/%Y",
    "%Y/%m",
    "%Y-%m",
)
_TIMES = "", "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"
# pandas warns if it must put a day before the month. The order is set later, so it is
# shown a 12 in the place of such a day.
_DAY_FIRST = re.compile(
    r"(?:(?<![\d:./-])|(?<=^\d{4}[-/.]))(?:1[3-9]|2\d|3[01])(?=[-/. ]+\d\d?(?![\d:]))"
)


def undecorated(text: str) -> str:
    return _DECORATIONS.sub("", text)


def guess_format(text: str, order: str) -> str | None:
    """Return a format that parses an `undecorated` text, with its fields in `order`."""
    for format in _candidates(text):
        fields = _FIELD.findall(format)
        if len(fields) == 3:
            year = "%y" if "%y" in fields else "%Y"
            # Nobody writes the day between a full year and the month.
            letters = "ymd" if fields[0] == "%Y" else order
            ordered = [f"%{letter}".replace("%y", year) for letter in letters]
            format = _FIELD.sub("{}", format).format(*ordered)
        with suppress(ValueError, re.error):
            datetime.strptime(text, format)
            return format
    return None


def _candidates(text: str) -> Iterator[str]:
    """Yield pandas' guess, and then its guesses for the day alone, with each time."""
    parts = _DAY_AND_TIME.fullmatch(text)
    if parts is None or "{" in text or "}" in text:
        return
    day, gap, time = parts.groups()
    whole = _pandas_guess(text.upper())
    # pandas guesses only four-digit years, and months with a capital.
    guess = _pandas_guess(_SHORT_YEAR.sub(r"\g<1>1996", day).title())
    if whole.count("%") > 1:
        yield whole
    days = [guess, guess.replace("%Y", "%y")] if guess.count("%") > 1 else []
    for first, second in product([*days, *_OTHER_DAYS], _TIMES):
        if bool(first) == bool(day) and bool(second) == bool(time):
            yield first + gap + second
    yield "%b %d %H:%M:%S %Y"  # as C's asctime writes it


def _pandas_guess(text: str) -> str:
    has_named_month = re.search("[a-zA-Z]{3}", text.partition(":")[0])
    shown = text if has_named_month else _DAY_FIRST.sub("12", text, count=1)
    return guess_datetime_format(shown) or ""
