"""What only a whole column shows about how its numbers are written."""

import re
from collections import Counter
from typing import NamedTuple

from .cells import (
    BARE,
    MULTIPLIERS,
    SURE_MULTIPLIERS,
    WITH_DAYS,
    WITH_SECONDS,
    Cell,
    Split,
    has_currency,
    parse,
)

# What fewer of the distinct cells have, such as a second number, is a typing error.
MIN_SHARE = 0.02

_LETTER = re.compile(r" ?([a-zA-Z]|bn)(?![^\W\d_])")
_PART = re.compile(r"[^\W\d_]|['\"°]")  # the start of a unit, and not of a separator


class Notation(NamedTuple):
    """How to read the cells that could mean several things."""

    multipliers: tuple[str, ...] = SURE_MULTIPLIERS
    clock: float = 0.0  # the days in the first unit of "47:30", beside other durations
    compound: str = ""  # a unit such as "# h # m", in which "45 m" is 0 and 45

    def parse(self, split: Split) -> Cell:
        cell = parse(split, self.multipliers, self.clock)
        return _filled(cell, self.compound) if self.compound else cell


USUAL = Notation()


def learn_notation(splits: list[Split]) -> Notation:
    """Return the notation of a column's distinct cells."""
    forms = Counter(split.around for split in splits)
    notation = Notation(_multipliers(forms), _clock(forms))
    several = [notation.parse(split) for split in splits if len(split.numbers) > 1]
    counts = Counter(cell.unit for cell in several)
    compounds = [
        unit
        for unit, n_cells in counts.items()
        if n_cells >= MIN_SHARE * len(splits) and _parts(unit)
    ]
    fullest = max(
        compounds, key=lambda unit: (len(_parts(unit)), counts[unit], unit), default=""
    )
    return notation._replace(compound=fullest)


def _clock(forms: Counter[tuple[str, ...]]) -> float:
    """Return the days in the first unit of "47:30", or 0 if nothing shows them."""
    if WITH_DAYS in forms:  # beside "1 day, 3:00:00", it is hours
        return 1 / 24
    if WITH_SECONDS in forms:  # beside "1:02:15", it is minutes
        return 1 / 1440
    return 0.0


def _multipliers(forms: Counter[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the letters that multiply in a column.

    None does beside other letters, as in "45M" and "32F". The doubtful ones do only
    beside a sure one or a currency, as in "£1.2m".
    """
    letters: Counter[str] = Counter()
    for around, n_cells in forms.items():
        found = filter(None, map(_LETTER.match, around[1:]))
        letters.update({match[1]: n_cells for match in found})
    n_others = sum(n for each, n in letters.items() if each.lower() not in MULTIPLIERS)
    is_money = any(has_currency("".join(around)) for around in forms)
    if n_others > MIN_SHARE * forms.total() and not is_money:
        return ()
    if is_money or any(each in letters for each in SURE_MULTIPLIERS):
        return (*SURE_MULTIPLIERS, "m", "b", "B", "Bn", "G", "T")
    return SURE_MULTIPLIERS


def _parts(unit: str) -> list[str]:
    """Return the unit of each number, or nothing unless each has one of its own."""
    opening, *parts = (part.strip(" ,.") for part in unit.split(BARE))
    is_compound = all(map(_PART.match, parts)) and len(set(parts)) == len(parts)
    return [opening + part for part in parts] if is_compound else []


def _filled(cell: Cell, compound: str) -> Cell:
    """Give a cell that leaves out some parts of a compound unit a 0 for each."""
    if cell.unit == compound or not cell.numbers:
        return cell
    own = _parts(cell.unit)
    parts = _parts(compound)
    if not own or not set(own) <= set(parts):
        return cell
    number_of = dict(zip(own, cell.numbers, strict=True))
    numbers = tuple(number_of.get(part, 0.0) for part in parts)
    return Cell(numbers, compound, cell.bound)
