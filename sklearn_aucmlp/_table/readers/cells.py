"""Take a cell apart into its numbers and its *mark*, which is all that surrounds them.

A mark has a *bound*, such as "<", and a *unit*, which is the rest, with "#" for each
number. A sign, a multiplier such as "k" and the separators belong to the number.

>>> for text in "-$1,200.50", "<0.04 mg", "$123k-$140k", "Q3 1958", "pending":
...     print(parse(split_cell(text).with_point))
Cell(numbers=(-1200.5,), unit='$#', bound='')
Cell(numbers=(0.04,), unit='# mg', bound='<')
Cell(numbers=(123000.0, 140000.0), unit='$#-$#', bound='')
Cell(numbers=(3.0, 1958.0), unit='q # #', bound='')
Cell(numbers=(), unit='pending', bound='')
"""

import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

from ..._utils.spelling import MISSING_WORDS, TRUTH, normalize_text, tidy_digits

MAX_LENGTH = 200  # A longer cell is prose, whose numbers have no fixed meaning.
BARE = "#"  # the unit of a number that stands alone
DAYS = "# day"  # the unit of a duration
# What stands around the number of "47:30", of "1:02:15" and of "1 day, 3:00:00".
CLOCK = ("", ":")
WITH_SECONDS = ("", " day")
WITH_DAYS = ("", " days")

MULTIPLIERS = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9, "g": 1e9, "t": 1e12}
# The others may as well be metres, bytes, grams or tonnes.
SURE_MULTIPLIERS = "k", "K", "M", "bn"

_FRACTION = "[¼-¾⅐-⅞]"
_NUMBER = r"""
    (?P<whole>(?<!\d{point})
        (?: [1-9]\d{{0,2}} (?:{group}\d\d)* (?P<gap>[{group}' ]) \d{{3}}
            (?:(?P=gap)\d{{3}})* (?!\d)
          | \d+
          | (?<![\w.,]) (?={point}\d+(?!{point}?\d)) ))
    (?: {point} (?P<decimals>\d+) (?!{point}?\d) | [ ]? (?P<fraction>{fraction}) )?
    (?P<exponent>e[+-]?\d{{1,3}}(?!\d))?
    | \d+ | {fraction} | \binf(?:inity)?\b
"""
_WITH_POINT = re.compile(
    _NUMBER.format(point=r"\.", group=",", fraction=_FRACTION),
    re.VERBOSE | re.IGNORECASE,
)
_WITH_COMMA = re.compile(
    _NUMBER.format(point=",", group=r"\.", fraction=_FRACTION),
    re.VERBOSE | re.IGNORECASE,
)
# Most cells are like this, and mean the same with either separator.
_SIMPLE = re.compile(r"\d+(\.(?:\d\d?|\d{4,}))?", re.ASCII)
_SEPARATOR = re.compile(r"[.,]\d")
_DURATION = re.compile(
    r"(?:(?P<days>-?\d+)(?: ?d(?:ays?)?,? \+?|\.)|(?P<minus>-))?"
    r"(?P<clock>\d+(?::[0-5]\d){1,2}(?:\.\d+)?)",
    re.IGNORECASE,
)
_NO_VALUE = MISSING_WORDS | {"unknown", "missing", "unk", "n.a", "n.d", "nd"}

_SUFFIX = re.compile(r" ?([a-zA-Z]{1,2})(?!\w)")
_BOUND = re.compile(r"'?([<>~]?=?) ?")  # Excel puts an apostrophe before text
# A dash is a minus if it opens the cell, or follows a separator and touches its number.
_FIRST_SIGN = re.compile(r"^([-+]) ?(?=[^\s-]{0,3} ?$)|(?<!\w)([-+])(?=[^\w\s-]?$)")
_LATER_SIGN = re.compile(r"(?<=[\s,;:(\[/=~-])([-+])(?=[^\w\s-]?$)")
# In "See ASN-93", the digits belong to a name.
_REFERENCE = re.compile(r"[ (][^\W\d_]{2,}[-_#]$")
_PIECE = re.compile(r"[^\W\d_]+|\S")


class Split(NamedTuple):
    """The unsigned numbers of a cell, and the texts before, between and after them."""

    numbers: tuple[float, ...] = ()
    around: tuple[str, ...] = ("",)


class Splits(NamedTuple):
    """A cell under each decimal separator. If only one fits, both fields have that."""

    with_point: Split
    with_comma: Split
    # How many more numbers the comma would break the cell into than the point.
    lead_of_point: int = 0


class Cell(NamedTuple):
    """A parsed cell. A missing one has no numbers and an empty unit."""

    numbers: tuple[float, ...] = ()
    unit: str = ""
    bound: str = ""


def split_cell(value: Any) -> Splits:
    """Find the numbers in a `plain` value."""
    if not isinstance(value, str):
        return _sure(Split((float(value),), ("", "")))
    if simple := _SIMPLE.fullmatch(value):
        return _sure(
            Split((float(value),), ("", "")), lead_of_point=1 if simple[1] else 0
        )
    if len(value) > MAX_LENGTH:
        return _sure(Split((), (normalize_text(value[:MAX_LENGTH]),)))
    text = tidy_digits(value)
    if (lower := text.casefold()) in TRUTH:
        return split_cell(TRUTH[lower])
    if lower in _NO_VALUE or not text.strip("-*?_/ "):
        return _sure(Split())
    if duration := _DURATION.fullmatch(text):
        return _sure(_split_duration(duration))
    point = _split(text, _WITH_POINT)
    comma = _split(text, _WITH_COMMA) if _SEPARATOR.search(text) else point
    if lead := len(comma.numbers) - len(point.numbers):
        return _sure(point if lead > 0 else comma, lead)
    if text[0] in ".,":  # as in ".5", where only one of the two is part of the number
        return _sure(point, 1) if text[0] == "." else _sure(comma, -1)
    return Splits(point, comma)


def parse(
    split: Split, multipliers: tuple[str, ...] = SURE_MULTIPLIERS, clock: float = 0.0
) -> Cell:
    """Apply a cell's signs and multipliers, and spell its mark in a standard way.

    `clock` is the days in the first unit of "47:30". With 0, that is a bare 47.5.
    """
    if split.around == ("", ""):
        return Cell(split.numbers, BARE)
    if split.around == CLOCK:
        return Cell((split.numbers[0] * (clock or 1),), DAYS if clock else BARE)
    factors, unit, bound = _read_around(split.around, multipliers)
    if not factors:
        return Cell((), unit)
    numbers = list(map(_times, split.numbers, factors))
    # In the range "120-140k", the multiplier is meant for both ends.
    is_range = len(factors) == 2 and split.around[1].lstrip().startswith("-")
    if is_range and factors[0] == 1 < factors[1] and numbers[0] <= split.numbers[1]:
        numbers[0] = _times(numbers[0], factors[1])
    return Cell(tuple(numbers), unit, bound)


def unit_name(unit: str) -> str:
    """Return a unit as it is shown. That of a single number needs no "#"."""
    return unit if unit.count(BARE) > 1 else " ".join(unit.replace(BARE, "").split())


def has_currency(text: str) -> bool:
    return any(unicodedata.category(each) == "Sc" for each in text)


def _sure(split: Split, lead_of_point: int = 0) -> Splits:
    """Return the splits of a cell that can be read in only one way."""
    return Splits(split, split, lead_of_point)


def _split(text: str, pattern: re.Pattern[str]) -> Split:
    """Cut a text at the numbers that a pattern finds."""
    numbers = []
    around = []
    end = 0
    for found in pattern.finditer(text):
        numbers.append(_value(found))
        around.append(text[end : found.start()])
        end = found.end()
    return Split(tuple(numbers), (*around, text[end:]))


def _value(found: re.Match[str]) -> float:
    if found["whole"] is None:
        is_fraction = len(found[0]) == 1
        return unicodedata.numeric(found[0]) if is_fraction else float(found[0])
    whole = re.sub(r"\D", "", found["whole"]) if found["gap"] else found["whole"]
    value = float(f"0{whole}.{found['decimals'] or 0}{found['exponent'] or ''}")
    return value + unicodedata.numeric(found["fraction"] or "0")


def _split_duration(found: re.Match[str]) -> Split:
    """Return "1 day, 3:00:00" or "14:22:07" in days, and "47:30" in its first unit."""
    fields = list(map(float, found["clock"].split(":")))
    sign = -1 if found["minus"] else 1
    if len(fields) == 2 and not found["days"]:
        return Split((sign * (fields[0] + fields[1] / 60),), CLOCK)
    seconds = sum(field * 60 ** (2 - place) for place, field in enumerate(fields))
    seconds += int(found["days"] or 0) * 86_400
    return Split(
        (sign * seconds / 86_400,), WITH_DAYS if found["days"] else WITH_SECONDS
    )


def _times(number: float, factor: float) -> float:
    """Multiply, and round so that "2.1M" is exactly 2,100,000."""
    return number * factor if abs(factor) == 1 else float(f"{number * factor:.15g}")


class _Around(NamedTuple):
    """What the texts around a cell's numbers say."""

    factors: tuple[float, ...]  # on each number; none if the digits are no numbers
    unit: str
    bound: str = ""


@lru_cache(maxsize=4096)  # a column has many numbers, but few ways to write them
def _read_around(around: tuple[str, ...], multipliers: tuple[str, ...]) -> _Around:
    """Take the multipliers, the bound and the signs out. What is left is the unit."""
    if len(around) == 1:
        return _Around(factors=(), unit=around[0].casefold())
    if _REFERENCE.search(around[0]):
        return _Around(factors=(), unit=_spell_unit(list(around)))
    texts = list(around)
    factors = [1.0] * (len(around) - 1)
    for place in range(1, len(texts)):
        # The "M" of "M2" is no multiplier, so the next number's digit is put back.
        next_digit = "0" if place < len(factors) else ""
        suffix = _SUFFIX.match(texts[place] + next_digit)
        if suffix and suffix[1] in multipliers:
            factors[place - 1] = MULTIPLIERS[suffix[1].lower()]
            texts[place] = texts[place][suffix.end() :]

    opening = _BOUND.match(texts[0])
    assert opening is not None  # it matches empty text too
    bound = opening[1].removeprefix("=")
    texts[0] = texts[0][opening.end() :]
    for place, text in enumerate(texts[:-1]):
        if sign := (_LATER_SIGN if place else _FIRST_SIGN).search(text):
            if "-" in sign[0]:
                factors[place] *= -1
            texts[place] = text[: sign.start()] + text[sign.end() :]
    if len(factors) > 1:
        return _Around(tuple(factors), _spell_unit(texts), bound)
    before, after = texts
    return _read_around_one(before, after, factor=factors[0], bound=bound)


def _read_around_one(before: str, after: str, *, factor: float, bound: str) -> _Around:
    """Apply the customs that hold only for a cell with a single number."""
    after = re.sub(r"^[.,]--?", "", after)  # a price without cents, as in "5,-"
    if after.startswith("+"):
        after = after[1:]
        bound += "+"
    # Accountants put a negative amount in parentheses, or its minus last.
    if "(" in before and ")" in after and len(before) <= len("USD ("):
        before = before.replace("(", "", 1)
        after = after.replace(")", "", 1)
        factor = -abs(factor)
    elif (after.endswith("-") or after.startswith("- ")) and len(after) <= len(" USD-"):
        after = after.replace("-", "", 1)
        factor = -factor
    unit = _spell_unit(_placed(before.strip(), after.strip()))
    return _Around((factor,), unit, bound)


def _placed(before: str, after: str) -> list[str]:
    """Put a currency's sign before the number, and its letters after it."""
    if not before and len(after) == 1 and has_currency(after):
        return [after, ""]
    letters = before.removesuffix(".")
    if letters.isalpha() and len(letters) <= 3:
        return ["", f"{letters} {after}"]
    return [before, after]


def _spell_unit(texts: list[str]) -> str:
    """Join the texts with "#", in lower case, without plurals and with even spaces."""
    pieces = _PIECE.findall(BARE.join(text.replace(BARE, "") for text in texts))
    unit = ""
    for piece in map(str.casefold, pieces):
        is_word = piece[0].isalpha() or piece == BARE
        follows_word = unit[-1:].isalpha() or unit[-1:] in (BARE, ",", ";")
        if is_word and follows_word:
            unit += " "
        unit += piece.removesuffix("s") if len(piece) > 2 else piece
    return unit
