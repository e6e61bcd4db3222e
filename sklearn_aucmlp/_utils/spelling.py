"""When two values are the same but for their spelling or type."""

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
TRUTH = {"false": 0, "true": 1}


def plain(value: Any) -> Any:
    """Return a number or a string, so that a saved model needs no pandas to load."""
    value = value.value if isinstance(value, Enum) and isinstance(value, str) else value
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, Real) else str(value)


def fold(text: str) -> str:
    """Return text without letter case, invisible marks, or outer or repeated spaces."""
    text = INVISIBLE.sub("", text)
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def canonical(value: Any) -> Any:
    """Return what all spellings of a `plain` value share: a number or folded text."""
    if not isinstance(value, str):
        return _rounded(value)
    text = fold(value)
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


def describe_lookalikes(owner: str, alike: list[list[Any]]) -> str:
    sets = "; ".join(listed(map(plain, values)) for values in alike[:3])
    return (
        f"{owner} has categories that differ only in case, spaces or the way a number "
        f"is written: {sets}. They are kept apart. If they mean the same, spell them "
        "alike."
    )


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
