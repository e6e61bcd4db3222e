"""Decide when two values are the same apart from their spelling or type."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

# A longer exponent, as in the hash "12e34567", would overflow, and so is text.
_NUMBER = r"[+-]?(?:(?:\d{1,40}(?:\.\d*)?|\.\d+)(?:e[+-]?[0-2]?\d{1,2})?|inf)"
_IS_NUMBER = re.compile(_NUMBER)
INTERVAL = re.compile(rf"([(\[]) ?({_NUMBER}) ?, ?({_NUMBER}) ?([)\]])")
INVISIBLE = re.compile("[\0\xad\u200b\ufeff]")  # left by exports and by pasting
# `read_csv` leaves the quotes in a cell that starts with a space. They also occur in
# Excel's ="007" and in Python's b'bytes'.
_QUOTED = re.compile(r"""[=b]?(["']) ?(.*?) ?\1""")
_RAISED_OR_FRACTION = re.compile("[²³¹¼-¾⁰⁴-⁹₀-₉⅐-⅞]")
_STAND_IN = "\ue000"  # a character for private use, which normalising leaves alone
_SIGNS = str.maketrans(
    {"≤": "<=", "≥": ">=", "≈": "~", "\u066b": ".", "\u066c": "'"}  # Arabic separators
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2019\u2032", "'")
    | dict.fromkeys("\u201d\u2033", '"')
    | dict.fromkeys("\u061c\u200e\u200f", "")  # they set the direction of writing
)
TRUTH = {"false": 0, "true": 1}
SPELT_APART = "differ only in case, spaces or the way a number is written"
MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})


def plain(value: Any) -> Any:
    """Return a number or a string, so that a saved model holds no library's objects."""
    if type(value) is str:
        return value
    value = value.value if isinstance(value, Enum) and isinstance(value, str) else value
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, Real) else str(value)


def tidy_text(text: str) -> str:
    """Remove invisible marks, spare spaces, enclosing quotes and final full stops.

    Full-width letters and other variant forms become the ordinary ones.
    """
    text = " ".join(unicodedata.normalize("NFKC", INVISIBLE.sub("", text)).split())
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[2]
    return text.rstrip(". ")


def tidy_digits(text: str) -> str:
    """Return `tidy_text` with ASCII for digits, dashes, separators and quotes.

    Fractions and powers stay as they are, or "1½" and "10³" would become other numbers.
    """
    if text.isascii():
        return tidy_text(text)
    kept = iter(_RAISED_OR_FRACTION.findall(text))
    text = tidy_text(_RAISED_OR_FRACTION.sub(_STAND_IN, text).translate(_SIGNS))
    text = re.sub(_STAND_IN, lambda found: next(kept, found[0]), text)
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)


def normalize_text(text: str) -> str:
    """Return `tidy_text` without letter case."""
    return tidy_text(text).casefold()


def is_missing(value: Any) -> bool:
    """Tell whether one object is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def means_missing(value: Any) -> bool:
    """Tell whether a value is missing, or is a usual way to write that."""
    if isinstance(value, str):
        return normalize_text(value) in MISSING_WORDS
    return is_missing(value)


def canonical(value: Any) -> Any:
    """Return the form that all spellings of a `plain` value share.

    It is a number for numbers and truth values, and normalised text for the rest.
    """
    if not isinstance(value, str):
        return _rounded(value)
    text = normalize_text(value)
    if text in TRUTH:
        return TRUTH[text]
    if _IS_NUMBER.fullmatch(text):
        return _parsed(text)
    if interval := INTERVAL.fullmatch(text):
        opening, low, high, closing = interval.groups()
        return f"{opening}{_parsed(low)}, {_parsed(high)}{closing}"
    return text.removesuffix(" 00:00:00")  # a date may come as its midnight


def lookalikes(values: Iterable[Any]) -> list[list[Any]]:
    """Return the sets of two or more values that have the same canonical form."""
    alike: dict[Any, list[Any]] = {}
    for value in values:
        alike.setdefault(canonical(plain(value)), []).append(value)
    return [each for each in alike.values() if len(each) > 1]


def listed(values: Iterable[Any], most: int = 5) -> str:
    """Return the first few values, quoted for a message."""
    values = list(values)
    shown = [repr(value) for value in values[:most]]
    text = ", ".join(each if len(each) <= 60 else f"{each[:57]}..." for each in shown)
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"


def _parsed(text: str) -> Any:
    return int(text) if text.lstrip("+-").isdigit() else _rounded(float(text))


def _rounded(number: Any) -> Any:
    """Keep whole numbers exact, as they may be codes. Round others to float32."""
    if number % 1 == 0:
        return int(number)
    single = float(np.float32(number))
    # 250000.001 must not pass for the code 250000.
    return float(number) if single % 1 == 0 else single
