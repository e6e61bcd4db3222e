"""Numbers: a numeric type, a duration, or text such as "$1,200.50" or "<0.04"."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..._utils.caller import warn_of_unusual_values
from ..._utils.spelling import MISSING_WORDS, TRUTH, listed, normalize_text
from ..._utils.typing import Array
from ..columns import Column
from .base import FEW_VALUES, Feature, Reader, sample_of
from .category import Category

# The three limits below, and those in `_are_numbers`, were chosen so that the raw
# tables of the benchmarks and the examples in the tests are read as a person would.
#
# No number has more characters, and matching long text is slow.
MAX_LENGTH = 60
# With more distinct units, they are just words after a number, as in addresses.
MAX_UNITS = 10
MAX_TYPING_ERRORS = 0.02  # the share of cells with a misplaced separator
EXACT = "="  # the mark of a number without a bound such as "<"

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
_CODE = re.compile(r"[a-z]{1,3}\d[\d.]*")  # such as the diagnosis V57
_NO_VALUE = MISSING_WORDS | {"unknown", "missing", "unk", "n.a", "n.d", "nd"}


class Cell(NamedTuple):
    """The parts of one parsed value. `first` is NaN if the value holds no number."""

    first: float = math.nan
    second: float = math.nan  # as in "120/80"
    bound: str = ""
    unit: str = ""
    stray: str = ""  # text that is neither a number nor a word for missing


@dataclass(frozen=True)
class Number(Reader):
    """A number as it is written, and a category of its marks if those vary.

    A *mark* is a cell's bound and unit, or the stray word that it holds.

    >>> def read(*cells):
    ...     column = Column(np.array(cells, dtype=object))
    ...     reader = Number.learn(column, None)
    ...     return reader and reader.read(column)
    >>> read("$1,475.01", "?", "-$3")
    [array([1475.01,     nan,   -3.  ])]
    >>> read("120/80", "135/90")
    [array([120., 135.]), array([80., 90.])]
    >>> read("1", "2a", "2b") is None
    True
    """

    type = "number"
    decimal: str | None = None  # "." or ",", if the cells of fit showed which
    unit: str | None = ""  # None if it varies, and so is part of the marks
    has_second: bool = False
    marks: Category | None = None

    @classmethod
    def learn(
        cls, column: Column, groups: Array | None, *, is_declared: bool = False
    ) -> Self | None:
        """Accept text that is mostly numbers. A declared column needs only one."""
        if column.kind in ("number", "duration"):
            return cls(unit="day" if column.kind == "duration" else "")
        values = column.factorize()[1]
        sample = sample_of(values)
        if not (is_declared or _are_numbers([_parse(v, ".") for v in sample])):
            return None
        cells, decimal = _parse_column(column, "." if is_declared else None)
        numbers = [cell for cell in cells if not math.isnan(cell.first)]
        if not numbers:
            return None
        units = {cell.unit for cell in numbers} - {""}
        has_second = any(not math.isnan(cell.second) for cell in numbers)
        reader = cls(decimal, None if len(units) > 1 else "".join(units), has_second)
        marks = reader._marks(cells)
        if len(set(marks) - {None}) == 1:
            return reader
        if len(values) <= FEW_VALUES and units and not is_declared:
            return None  # a few doses beside "placebo" make a better category
        category = Category.learn(column.recoded(marks), groups, "part")
        return replace(reader, marks=category)

    def relearn(self, column: Column, groups: Array | None) -> Self:
        if not self.marks:
            return self
        return replace(self, marks=self.marks.relearn(self.split(column)[1], groups))

    @property
    def features(self) -> list[Feature]:
        numbers = [Feature("number"), Feature("second number")][: 1 + self.has_second]
        marks = self.marks.features if self.marks else []
        return numbers + [each._replace(name="mark") for each in marks]

    @property
    def detail(self) -> str:
        parts = [
            self.unit,
            "two numbers" * self.has_second,
            "decimal comma" * (self.decimal == ","),
            f"marks: {listed(self.marks.levels) or 'rare'}" if self.marks else "",
        ]
        return "; ".join(filter(None, parts))

    def read(self, column: Column) -> list[Array]:
        numbers, marks = self.split(column)
        return numbers + (self.marks.read(marks) if self.marks else [])

    def split(self, column: Column) -> tuple[list[Array], Column]:
        """Return one or two arrays of numbers, of shape (n_rows,), and the marks."""
        if column.kind in ("number", "duration"):
            first = column.numbers()
            numbers = [first, np.full(len(first), np.nan)]
            mark_of_row = pd.Categorical.from_codes(-1 * np.isnan(first), [EXACT])
            marks = replace(column, array=mark_of_row)
        else:
            cells = self._check(column, _parse_column(column, self.decimal)[0])
            pairs = np.array([cell[:2] for cell in [*cells, Cell()]], float)
            numbers = list(pairs[column.factorized[0]].T)
            marks = column.recoded(self._marks(cells))
        return numbers[: 1 + self.has_second], marks

    def _marks(self, cells: list[Cell]) -> list[str | None]:
        """Return each cell's mark, or None if the cell is missing."""
        return [
            cell.stray or None
            if math.isnan(cell.first)
            else f"{cell.bound or EXACT} {cell.unit * (self.unit is None)}".rstrip()
            for cell in cells
        ]

    def _check(self, column: Column, cells: list[Cell]) -> list[Cell]:
        """Make the cells in another unit missing, and warn of all unreadable cells."""
        if self.unit is not None:
            units = Counter(cell.unit for cell in cells if cell.unit)
            usual = "", self.unit or max(units, key=units.__getitem__, default="")
            cells = [c if c.unit in usual else Cell(stray=f"1 {c.unit}") for c in cells]
        values = column.factorize()[1]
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
        return cells


def _parse_column(column: Column, known: str | None) -> tuple[list[Cell], str | None]:
    """Parse the distinct values. Return them, and the decimal separator if known.

    Only a cell such as "1,200" can be read in two ways. The unambiguous cells vote on
    the separator, and decide if they are too many to be typing errors. Otherwise the
    separator that is `known` from before applies.
    """
    values = column.factorize()[1]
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
    return [_parse(value, decimal or ".") for value in values], decimal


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
            first, second = (_float(found[key], separator) for key in Cell._fields[:2])
            if not math.isnan(first):
                # Accountants put a negative amount in parentheses, or its minus last.
                signs = found["sign"] + found["late_sign"] + found["last_sign"]
                is_negative = signs in ("-", "()")
                unit = (found["money"] or "") + (found["unit"] or "")
                unit = unit.removesuffix("s") if len(unit) > 2 else unit  # a plural
                bound = found["bound"].removeprefix(EXACT) + found["plus"]
                return Cell(-first if is_negative else first, second, bound, unit)
    return Cell(stray=text)


def _float(digits: str | None, decimal: str) -> float:
    """Read digits with one decimal separator, or return NaN if they do not fit it."""
    if digits and decimal == ",":
        digits = digits.translate(_SWAP_SEPARATORS)
    if digits and _DECIMAL_POINT.fullmatch(digits):
        return float(re.sub("[,' ]", "", digits))
    return math.nan


def _are_numbers(cells: list[Cell]) -> bool:
    """Tell whether cells are numbers with some stray text, and not codes or words."""
    numbers = [cell for cell in cells if not math.isnan(cell.first)]
    strays = [cell.stray for cell in cells if cell.stray]
    n_units = len({cell.unit for cell in numbers} - {""})
    # A few strays with digits are typing errors. More of them make a column of codes.
    with_digits = [text for text in strays if _has_digits(text)]
    return (
        len(numbers) > len(strays)
        and n_units <= min(MAX_UNITS, max(len(numbers) // 3, 1))
        and len(with_digits) <= len(numbers) // 10
        and len([text for text in with_digits if _CODE.fullmatch(text)]) < 3
    )
