"""Numbers: a numeric type, a duration, or text such as "$1,200.50" or "2h 39m"."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._utils.caller import warn_of_unusual_values
from ..._utils.spelling import listed
from ..._utils.typing import Array
from ..columns import Column
from .base import Feature, Reader
from .category import Category
from .cells import BARE, DAYS, Cell, has_currency, unit_name
from .notation import MIN_SHARE, USUAL, Notation, learn_notation
from .quantities import are_quantities
from .separators import split_column

EXACT = "="  # stands for no bound in a mark
ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth"

_MONEY = re.compile(r"[^\W\d_]{0,3}[^\w\s]")  # if the last character is a currency's
# A currency's letters, as in "USD 70". The credit or debit of "CR 70" is a sign.
_CURRENCY_FIRST = re.compile(
    r"[-(\s]*(?![cd]r)[^\W\d_]{2,3}\.?[-(\s]*\d[\d.,')\s]*", re.IGNORECASE
)


@dataclass(frozen=True)
class Number(Reader):
    """The numbers in a cell, and a category of the cells' marks if those vary.

    >>> def read(*cells):
    ...     column = Column(np.array(cells, dtype=object))
    ...     reader = Number.learn(column, None)
    ...     return reader and reader.read(column)
    >>> read("$1,475.01", "?", "-$3k")
    [array([ 1475.01,      nan, -3000.  ])]
    >>> read("120/80", "135/90")
    [array([120., 135.]), array([80., 90.])]
    >>> read("1", "2a", "2b") is None
    True
    """

    type = "number"
    decimal: str | None = None  # "." or ",", if the cells of fit showed which
    notation: Notation = USUAL
    places: tuple[int, ...] = (0,)  # which of a cell's numbers are features
    unit: str | None = BARE  # None if it varies, and so is part of the marks
    marks: Category | None = None
    # Whether fit had percentages, mostly above 1. A later 0.12 may then mean 12%.
    doubts_fractions: bool = False

    @classmethod
    def learn(
        cls, column: Column, groups: Array | None, *, is_declared: bool = False
    ) -> Self | None:
        """Accept text that is mostly quantities. A declared column needs only one."""
        if column.kind == "number":
            return cls()
        if column.kind == "duration":
            return cls(notation=Notation(clock=1 / 24), unit=DAYS)
        if is_declared:
            return cls.learn_with_marks(column, groups, decimal=".")
        return cls.learn_with_marks(column, groups) if are_quantities(column) else None

    @classmethod
    def learn_with_marks(
        cls, column: Column, groups: Array | None, decimal: str | None = None
    ) -> Self | None:
        """Accept any text with a number. `decimal` is the separator, if it is known."""
        reader = cls.learn_numbers(column, decimal, MIN_SHARE)
        if reader is None:
            return None
        cells = reader._cells(column)
        units = {cell.unit for cell in cells if cell.numbers}
        reader = replace(reader, unit=units.pop() if len(units) == 1 else None)
        if reader.unit == "#%":
            sizes = [abs(cell.numbers[0]) for cell in cells if cell.numbers]
            reader = replace(reader, doubts_fractions=bool(np.median(sizes) > 1))
        marks = list(map(reader._mark, cells))
        if len(set(marks) - {None}) == 1:
            return reader
        category = Category.learn(column.recoded(marks), groups, "part")
        return replace(reader, marks=category)

    @classmethod
    def learn_numbers(
        cls, column: Column, decimal: str | None, min_share: float
    ) -> Self | None:
        """Learn how to find the numbers, without their marks.

        A number after the first is kept if `min_share` of the distinct cells have it.
        """
        splits, decimal = split_column(column, decimal)
        reader = cls(decimal, learn_notation(splits), unit=None)
        cells = [cell.numbers for cell in reader._cells(column) if cell.numbers]
        if not cells:
            return None
        places = [0]
        for place in range(1, len(ORDINALS)):
            found = [numbers[place] for numbers in cells if len(numbers) > place]
            if len(found) >= min_share * len(cells) and len(set(found)) > 1:
                places.append(place)
        return replace(reader, places=tuple(places))

    def relearn(self, column: Column, groups: Array | None) -> Self:
        if not self.marks:
            return self
        return replace(self, marks=self.marks.relearn(self.marks_of(column), groups))

    @cached_property
    def features(self) -> list[Feature]:
        names = ["number", *(f"{ORDINALS[place]} number" for place in self.places[1:])]
        features = [Feature(name, keeps_its_range=True) for name in names]
        if self.marks:
            [marks] = self.marks.features
            features.append(
                marks._replace(name="unit" if self.unit is None else "mark")
            )
        return features

    @property
    def levels_reader(self) -> Category | None:
        return self.marks

    @property
    def detail(self) -> str:
        parts = []
        if unit := unit_name(self.unit or ""):
            parts.append(unit)
        if len(self.places) > 1:
            parts.append(f"{len(self.places)} numbers")
        if self.decimal == ",":
            parts.append("decimal comma")
        if self.marks:
            parts.append(f"marks: {listed(self.marks.levels) or 'rare'}")
        return "; ".join(parts)

    def read(self, column: Column) -> list[Array]:
        numbers = self.checked_numbers(column)
        if self.doubts_fractions:
            _warn_of_fractions(column, numbers[0])
        return numbers + (self.marks.read(self.marks_of(column)) if self.marks else [])

    def checked_numbers(self, column: Column) -> list[Array]:
        """Return an array (n_rows,) for each number, and warn of doubtful cells."""
        if column.is_numeric:
            return self.numbers(column)
        cells = self._cells(column)
        self._warn_of_units(column, cells)
        return self._by_row(column, list(map(self._in_own_unit, cells)))

    def marks_of(self, column: Column) -> Column:
        """Return the column of the cells' marks."""
        if column.is_numeric:
            unit = DAYS if column.kind == "duration" else BARE
            return mark_all(column, self._mark(Cell((0.0,), unit)))
        cells = map(self._in_own_unit, self._cells(column))
        return column.recoded(list(map(self._mark, cells)))

    def numbers(self, column: Column) -> list[Array]:
        """Return the numbers alone, in whatever unit, and warn of nothing."""
        if not column.is_numeric:
            return self._by_row(column, self._cells(column))
        first = column.numbers()
        return [first, *(np.full(len(first), np.nan) for _ in self.places[1:])]

    def _cells(self, column: Column) -> list[Cell]:
        """Parse the column's distinct values."""

        def compute() -> list[Cell]:
            splits, _ = split_column(column, self.decimal)
            return list(map(self.notation.parse, splits))

        return column.remember((self.decimal, self.notation), compute)

    def _by_row(self, column: Column, cells: list[Cell]) -> list[Array]:
        """Give each row the numbers of its cell, with NaN where it has none."""
        vectors = []
        for place in self.places:
            found = [
                c.numbers[place] if place < len(c.numbers) else np.nan for c in cells
            ]
            vectors.append(np.array([*found, np.nan])[column.codes])
        return vectors

    def _mark(self, cell: Cell) -> str | None:
        """Return a cell's mark, such as "<" or "= kg", or None for a gap."""
        if not cell.numbers:
            return cell.unit or None
        unit = unit_name(cell.unit) if self.unit is None else ""
        return f"{cell.bound or EXACT} {unit}".rstrip()

    def _has_new_unit(self, cell: Cell) -> bool:
        """Tell whether fit had one unit, or none, and a cell has another."""
        is_known = self.unit is None or cell.unit in (self.unit, BARE)
        return bool(cell.numbers) and not is_known

    def _in_own_unit(self, cell: Cell) -> Cell:
        """Make a cell with a new unit missing, unless fit had one bare number."""
        may_be_same = self.unit == BARE and len(cell.numbers) == 1
        return Cell() if self._has_new_unit(cell) and not may_be_same else cell

    def _warn_of_units(self, column: Column, cells: list[Cell]) -> None:
        """Warn of the cells that count as missing, or that may be on another scale."""
        values = column.distinct
        lost = []
        unsure = []
        for value, cell in zip(values, cells, strict=True):
            if self._has_new_unit(cell):
                if not self._in_own_unit(cell).numbers:
                    lost.append(value)
                elif not _keeps_the_scale(value, cell, column):
                    unsure.append(value)
            # If there are marks, a word is read as a level and nothing is lost.
            elif cell.unit and not cell.numbers and not self.marks:
                lost.append(value)
        name = unit_name(self.unit or "")
        held = f"numbers in {name!r}" if name else "numbers"
        if len(lost) == len(values) > 1:
            raise ValueError(f"{column} held {held} in fit, but holds {listed(lost)}.")
        if lost:
            warn_of_unusual_values(
                f"{column} is read as {held}, so {listed(lost)} count as missing."
            )
        if unsure:
            warn_of_unusual_values(
                f"{column} had no unit in fit, but holds {listed(unsure)}. Their "
                "numbers are used as they are written. If fit had another scale, as "
                "with fractions for percentages, convert them."
            )


def mark_all(column: Column, mark: str | None) -> Column:
    """Return one mark for all filled cells of a column of numbers or dates."""
    marks = np.full(len(column.array), mark, dtype=object)
    marks[np.isnan(column.numbers())] = None
    return replace(column, array=marks)


def _warn_of_fractions(column: Column, numbers: Array) -> None:
    """Warn of a column of percentages that now holds bare numbers, all up to 1."""
    sizes = np.abs(numbers[~np.isnan(numbers)])
    if sizes.any() and sizes.max() <= 1 and (sizes % 1).any():
        cells = column.distinct
        if not any("%" in str(cell) for cell in cells):
            warn_of_unusual_values(
                f"{column} held percentages in fit, so {listed(cells)} are read as at "
                "most 1%. If they are fractions, multiply them by 100."
            )


def _keeps_the_scale(value: Any, cell: Cell, column: Column) -> bool:
    """Tell whether a unit is just a currency, or one that the column's name gives."""
    unit = unit_name(cell.unit)
    is_money = _MONEY.fullmatch(unit) and has_currency(unit)
    is_named = re.search(
        rf"(?<![a-z]){re.escape(unit)}s?(?![a-z])", str(column.name), re.I
    )
    return bool(is_money or is_named or _CURRENCY_FIRST.fullmatch(value))
