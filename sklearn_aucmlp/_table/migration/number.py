"""Numbers as format 4 read them: with at most one bound and one unit, and no "k"."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._utils.caller import warn_of_unusual_values
from ..._utils.spelling import MISSING_WORDS, TRUTH, listed, normalize_text
from ..._utils.typing import Array
from ..columns import Column
from ..readers.base import Feature
from ..readers.number import EXACT, Number, mark_all

MAX_LENGTH = 60
MAX_TYPING_ERRORS = 0.02

_MONEY = r"(?:[a-z]{0,2}\$|[¢-¥\u20a0-\u20bf]|usd|eur|gbp|chf|jpy|inr|cad|aud)"
_DIGITS = r"(?:\d+(?:[.,' ]\d+)*|[.,]\d+)(?:e[+-]?\d{1,3})?|inf(?:inity)?$"
_CELL = re.compile(
    rf"'?(?P<bound>[<>~]?=?) ?(?P<sign>[-+(]?) ?(?P<money>{_MONEY})? ?"
    rf"(?P<late_sign>[-(]?)(?P<first>{_DIGITS})(?: ?/ ?(?P<second>{_DIGITS}))?"
    # The x's of "606xx" hide the digits of a code, and are no unit.
    rf"(?P<plus>\+?) ?(?P<unit>(?!x+$)(?:[^\W\d_]|[%‰°/*]|{_MONEY})[^,;:]{{0,19}}?)?"
    r"(?P<last_sign>[-)]?)"
)
_DECIMAL_POINT = re.compile(
    r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d+)?(?:e.*)?|inf.*"
)
# The currencies that are written with a decimal point. The Brazilian real is not.
_HAS_DECIMAL_POINT = re.compile(r"(?<![Rr])\$|[£¥₹]")
_AS_READ_CSV_PARSES = re.compile(r"[\s<>=~+-]*\d+\.\d+\s*")
# A minus sign, an en dash and a curly apostrophe, and the signs of bounds.
_SYMBOLS = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u2019": "'", "≤": "<=", "≥": ">="}
)
_SWAP_SEPARATORS = str.maketrans(",.", ".,")
_DURATION = re.compile(r"-?\d{1,5} days?,? \+?\d\d?:\d\d:\d\d(?:\.\d+)?")
_CLOCK = re.compile(r"\d+(?::[0-5]\d){1,2}")  # a duration such as 47:23
_NO_VALUE = MISSING_WORDS | {"unknown", "missing", "unk", "n.a", "n.d", "nd"}


class Cell(NamedTuple):
    """The parts of one parsed value. `first` is NaN if the value holds no number."""

    first: float = math.nan
    second: float = math.nan  # as in "120/80"
    bound: str = ""
    unit: str = ""
    stray: str = ""  # text that is neither a number nor a word for missing


@dataclass(frozen=True)
class NumberOf4(Number):
    """A `Number` that was fitted in format 4. Its unit has no "#"."""

    unit: str | None = ""

    @property
    def features(self) -> list[Feature]:
        features = super().features
        return [
            each._replace(name="mark") if each.n_levels else each for each in features
        ]

    @property
    def detail(self) -> str:
        return super().detail.replace("2 numbers", "two numbers")

    def checked_numbers(self, column: Column) -> list[Array]:
        if column.is_numeric:
            return self.numbers(column)
        cells = _parse_column(column, self.decimal)
        self._warn_of_dropped_units(column, cells)
        cells = self._in_usual_unit(cells)
        self._warn_of_strays(column, cells)
        pairs = np.array([(cell.first, cell.second) for cell in [*cells, Cell()]])
        return list(pairs[column.codes].T)[: len(self.places)]

    def marks_of(self, column: Column) -> Column:
        if column.is_numeric:
            return mark_all(column, EXACT)
        cells = self._in_usual_unit(_parse_column(column, self.decimal))
        return column.recoded(self._marks(cells))

    def _marks(self, cells: list[Cell]) -> list[str | None]:
        """Return each cell's mark, or None if the cell is missing."""
        return [
            cell.stray or None
            if math.isnan(cell.first)
            else f"{cell.bound or EXACT} {cell.unit * (self.unit is None)}".rstrip()
            for cell in cells
        ]

    def _in_usual_unit(self, cells: list[Cell]) -> list[Cell]:
        """Make the cells in another unit missing."""
        if self.unit is None:
            return cells
        units = Counter(cell.unit for cell in cells if cell.unit)
        usual = "", self.unit or max(units, key=units.__getitem__, default="")
        return [c if c.unit in usual else Cell(stray=f"1 {c.unit}") for c in cells]

    def _warn_of_dropped_units(self, column: Column, cells: list[Cell]) -> None:
        if self.unit == "" and (scaled := {c.unit for c in cells} & {"k", "m", "%"}):
            warn_of_unusual_values(
                f"{column} had no unit in fit, and this model was saved by a version "
                f"that drops {listed(sorted(scaled))}. Write it as it was in fit."
            )

    def _warn_of_strays(self, column: Column, cells: list[Cell]) -> None:
        values = column.distinct
        # If there are marks, a stray word is read as a level and nothing is lost. But
        # stray text with digits is probably a number that could not be read.
        strays = [(values[i], cell.stray) for i, cell in enumerate(cells) if cell.stray]
        lost = [value for value, text in strays if not self.marks or _has_digits(text)]
        held = f"numbers in {self.unit!r}" if self.unit else "numbers"
        if len(lost) == len(values) > 1:
            raise ValueError(f"{column} held {held} in fit, but holds {listed(lost)}.")
        if lost:
            warn_of_unusual_values(
                f"{column} is read as {held}, so {listed(lost)} count as missing."
            )


def _parse_column(column: Column, known: str | None) -> list[Cell]:
    """Parse the distinct values.

    Only a cell such as "1,200" can be read in two ways. The unambiguous cells vote on
    the separator, and decide if they are too many to be typing errors. Otherwise the
    separator that is `known` from before applies.
    """
    values = column.distinct
    unsure: list[str] = []
    votes = 0.0  # for the point, less those for the comma
    for text in values:
        if isinstance(text, str) and (n_marks := text.count(",") + text.count(".")):
            point, comma = (_parse(text, each, strict=True).first for each in ".,")
            if math.isnan(point) != math.isnan(comma):
                # Nobody types "1,200,000" or "1,200.50" by mistake.
                weight = len(values) if n_marks > 1 and not known else 1
                votes += -weight if math.isnan(point) else weight
            elif point != comma and not math.isnan(point):
                unsure.append(text)
    decimal = known or ("." if any(map(_HAS_DECIMAL_POINT.search, unsure)) else None)
    if abs(votes) > len(unsure) * (1 if decimal else MAX_TYPING_ERRORS):
        decimal = "." if votes > 0 else ","
    elif unsure and not decimal:
        if not all(map(_AS_READ_CSV_PARSES.fullmatch, unsure)):
            point, comma = (_parse(unsure[0], each).first for each in ".,")
            raise ValueError(
                f"{column} is ambiguous: {unsure[0]!r} may be {point:.12g} or "
                f'{comma:.12g}. For the first, fit with the type "number" in '
                "column_types. For the second, remove any unit and read the file with "
                "decimal=',' and thousands='.'."
            )
        decimal = "."
    return [_parse(value, decimal or ".") for value in values]


def _has_digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def _parse(value: Any, decimal: str, *, strict: bool = False) -> Cell:
    """Read a `plain` value. Unless `strict`, the other separator is tried as well."""
    if not isinstance(value, str):
        return Cell(float(value))
    text = normalize_text(value[: MAX_LENGTH + 1]).translate(_SYMBOLS)
    if text in TRUTH:
        return Cell(TRUTH[text])
    if text in _NO_VALUE or not text.strip("-*?_/ "):
        return Cell()
    if _DURATION.fullmatch(text):
        return Cell(pd.Timedelta(text) / pd.Timedelta(days=1), unit="day")
    if _CLOCK.fullmatch(text):  # it is counted in its first unit
        return Cell(sum(int(v) / 60**k for k, v in enumerate(text.split(":"))))
    if len(value) <= MAX_LENGTH and (found := _CELL.fullmatch(text)):
        for separator in decimal if strict else decimal + ".,":
            first = _float(found["first"], separator)
            second = _float(found["second"], separator)
            if not math.isnan(first):
                # Accountants put a negative amount in parentheses, or its minus last.
                signs = found["sign"] + found["late_sign"] + found["last_sign"]
                is_negative = signs in ("-", "()")
                unit = (found["money"] or "") + (found["unit"] or "")
                unit = unit.removesuffix("s") if len(unit) > 2 else unit  # a plural
                bound = found["bound"].removeprefix(EXACT) + found["plus"]
                return Cell(
                    first=-first if is_negative else first,
                    second=second,
                    bound=bound,
                    unit=unit,
                )
    return Cell(stray=text)


def _float(digits: str | None, decimal: str) -> float:
    """Read digits with one decimal separator, or return NaN if they do not fit it."""
    if digits and decimal == ",":
        digits = digits.translate(_SWAP_SEPARATORS)
    if digits and _DECIMAL_POINT.fullmatch(digits):
        return float(re.sub("[,' ]", "", digits))
    return math.nan
