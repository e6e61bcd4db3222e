"""Tell a column of quantities from one of codes, labels or prose.

All of them may have digits. The limits were chosen so that the raw tables of the
benchmarks and the examples in the tests are read as a person would read them.
"""

import re
from collections import Counter
from typing import Any

import numpy as np

from ..._utils.typing import Array
from ..columns import Column
from .base import FEW_VALUES, MIN_DISTINCT, MIN_PEOPLE, sample_of, sampled_places
from .cells import BARE, MAX_LENGTH, Cell, has_currency, parse, split_cell
from .notation import learn_notation

# This many units must cover half of a column: enough for the names of the months. With
# more, they are just words beside a number, as in addresses.
MAX_UNITS = 15
MIN_CELLS_PER_UNIT = 3
MAX_CODES = 0.01  # the share of distinct cells that may be codes among quantities
MIN_MEASURED = 0.1  # the share of distinct cells that shows numbers to be no accident

# A cell with a currency or a year, such as "USD100" or "FY2019", is no code or label.
_NO_CODE = (
    r"(?!(?i:usd|eur|gbp|chf|jpy|inr|cad|aud)[ ]?\d)"
    r"(?!(?!.*\d{4}\D.*\d{3})(?=.*(?<!\d)(?:19|20)\d\d(?!\d)))"  # and no serial number
)
_LETTER = "[A-Za-zÀ-ÖØ-öø-\u052f]"  # of the alphabets in which codes are written
_CODE = re.compile(
    rf"""
    # V57, FPQ-12766 or 127-KE-T01, but not the month mai-21 or the price Rs.500
    {_NO_CODE} (?!\w[a-zà-ÿ]{{2,}}-\d\d$) (?!\w[a-z]\.\d)
    (?: {_LETTER}+[-_\#/.]? | \S*[-_]{_LETTER}+ ) \d (?: [-\w./]*\d | \d*{_LETTER}* )
    # a masked postcode, 606xx, or a numbered level, 3_low
    | \d+[xX]+ | \d+_\S*
    # a version, 5.7.2
    | {_NO_CODE} \d+(?:\.\d+)* \.\d\d? \.\d+ (?:[. ].*)?
    # an address, and a word before a serial number
    | \S+@\S+ | \w+://\S+ | (?i:id|no|nr)\W+\d+
    # a padded counter, 19-001437-1
    | \S*[-_/]0\d{{3}}\S* | 0\d{{3,}}[-_/]\S*
    # a telephone number: nine digits in groups that are not thousands
    | (?=(?:\D*\d){{9}}) \+?\(?\d+
      (?: (?: - | \)[ ]? | [ ](?!\d{{3}}\b) ) \d+ | [ ]\d+(?=-) ){{2,}}
    """,
    re.VERBOSE,
)
_HAS_SEPARATOR = re.compile(r"\d[.,']\d")
_UNIT = re.compile(r"[^\W\d_]{2}|[%°:]")
_IN_A_SERIES = re.compile(r"([A-Z]\S*) \d+")  # such as the ticket "PC 17599"
# A label numbers things without measuring them, as "Ward 12" and "156D" do.
_LABEL = re.compile(rf"{_NO_CODE}[^\W\d_][^\d$]*\d+(?:[^\W\d_]\S*)?|\d+[A-JLN-Z]")


def are_quantities(column: Column) -> bool:
    """Tell whether the numbers in some text say more than its cells as levels."""
    codes, values = column.factorize()
    if not any(split_cell(value).with_point.numbers for value in sample_of(column)):
        return False
    places = sampled_places(column)
    n_rows = np.bincount(codes[codes >= 0], minlength=len(values))[places]
    sample = [values[place] for place in places]
    splits = [split_cell(value).with_point for value in sample]
    cells = list(map(learn_notation(splits).parse, splits))
    if not _mostly_share_units(cells, n_rows) or _are_codes(sample, cells, n_rows):
        return False
    # A category is as good if its values are few, and better if they are labels. But it
    # can only learn the values that repeat.
    if len(values) <= FEW_VALUES:
        return _few_are_amounts(cells, n_rows, is_labelled=are_labels(column))
    return not are_labels(column) or _labels_are_amounts(cells, n_rows)


def are_labels(column: Column) -> bool:
    """Tell whether most cells are like "Ward 12", whose number may only be a name."""
    sample = list(map(_as_text, sample_of(column)))
    return sum(bool(_LABEL.fullmatch(text)) for text in sample) > len(sample) / 2


def are_measured(column: Column) -> bool:
    """Tell whether most cells have a currency or a unit, as no identifier does."""
    if column.kind != "objects":
        return column.kind == "duration"
    forms = Counter(each.with_point.around for each in column.map(split_cell))
    # An identifier may begin with a word, or end in a letter.
    n_measured = sum(
        n_cells
        for around, n_cells in forms.items()
        if has_currency("".join(around)) or _UNIT.search(" ".join(around[1:]))
    )
    return n_measured > forms.total() / 2


def has_bare_numbers(column: Column) -> bool:
    """Tell whether a good part of the distinct cells are just a number."""
    return _is_a_good_part(_bare_numbers(column), column)


def has_measurements(column: Column) -> bool:
    """Tell whether mostly distinct cells include many fractions, as no key does."""
    if len(column.distinct) <= column.n_filled / 2:
        return False
    fractions = [number for number in _bare_numbers(column) if number % 1]
    return _is_a_good_part(fractions, column)


def _bare_numbers(column: Column) -> list[float]:
    """Return the numbers that stand alone in a cell, in a sample of a column."""
    cells = [parse(split_cell(value).with_point) for value in sample_of(column)]
    return [cell.numbers[0] for cell in cells if cell.unit == BARE]


def _is_a_good_part(found: list[float], column: Column) -> bool:
    return len(found) > max(FEW_VALUES, MIN_MEASURED * len(sample_of(column)))


def _few_are_amounts(cells: list[Cell], n_rows: Array, *, is_labelled: bool) -> bool:
    """Accept "36 months" and "60 months", but no bands, nor doses beside "placebo"."""
    units = {cell.unit for cell in cells if cell.numbers} - {BARE}
    if not units:
        return True
    if is_labelled or any(cell.unit and not cell.numbers for cell in cells):
        return False
    has_ranges = any(unit.count(BARE) > 1 and "/" not in unit for unit in units)
    has_bounds = any(cell.bound for cell in cells)
    return _hardly_repeat(n_rows) or not (has_ranges or has_bounds or len(units) > 1)


def _labels_are_amounts(cells: list[Cell], n_rows: Array) -> bool:
    """Accept "kr 640" or "Age 43" if most rows would be lost to a category."""
    # "Patient 1234" is a name if it never repeats. A currency has fewer letters.
    openings = {cell.unit.partition(BARE)[0] for cell in cells if cell.numbers} - {""}
    has_noun = any(len(opening) > 3 for opening in openings)
    if has_noun and len(cells) > MIN_DISTINCT * n_rows.sum():
        return False
    return bool(n_rows[n_rows < MIN_PEOPLE].sum() > n_rows.sum() / 2)


def _hardly_repeat(n_rows: Array) -> bool:
    return bool(n_rows.mean() < 2)


def _as_text(value: Any) -> str:
    return str(value)[:MAX_LENGTH].strip()


def _mostly_share_units(cells: list[Cell], n_rows: Array) -> bool:
    """Tell whether most cells, or most rows, are numbers in one of a few units.

    Here and below, `cells` are distinct, and `n_rows` says how many rows have each.
    """
    units = Counter(cell.unit for cell in cells if cell.numbers)
    # The sample is sorted, so ties are broken alike in any order of the rows.
    usual = dict(units.most_common(MAX_UNITS))
    # Units of one word, such as currencies, may be any number.
    if all(len(unit.split()) <= unit.count(BARE) + 1 for unit in units):
        usual |= {unit: n for unit, n in units.items() if n >= MIN_CELLS_PER_UNIT}
    if len(usual) > 2:  # a unit that only one cell has is no pattern
        usual = {unit: n for unit, n in usual.items() if n > 1 or unit == BARE}
    n_usual = sum(usual.values())
    if len(usual.keys() - {BARE}) > max(n_usual // MIN_CELLS_PER_UNIT, 1):
        return False
    is_usual = np.array([bool(cell.numbers) and cell.unit in usual for cell in cells])
    is_filled = np.array([bool(cell.unit) for cell in cells])
    n_other_numbers = units.total() - n_usual
    n_phrases = len({cell.unit for cell in cells if cell.unit and not cell.numbers})
    fills_most_rows = n_rows[is_usual].sum() > n_rows[is_filled].sum() / 2
    is_varied = n_usual > max(FEW_VALUES, n_other_numbers / MIN_CELLS_PER_UNIT)
    return n_usual > n_other_numbers + n_phrases or bool(fills_most_rows and is_varied)


def _are_codes(sample: list[Any], cells: list[Cell], n_rows: Array) -> bool:
    """Tell whether a column has more codes than typing errors would explain."""
    texts = list(map(_as_text, sample))
    series = {found[1] for found in map(_IN_A_SERIES.fullmatch, texts) if found}
    if len(series) > MAX_UNITS:
        return True
    codes = [place for place, text in enumerate(texts) if _CODE.fullmatch(text)]
    if len(codes) < min(max(3, MAX_CODES * len(texts)), len(texts) / 2):
        return False
    # Prices such as "R640.67" share their letters, and have cents or thousands.
    units = {cells[place].unit for place in codes}
    is_one_number = all(unit.count(BARE) == 1 for unit in units)
    n_prices = sum(bool(_HAS_SEPARATOR.search(texts[place])) for place in codes)
    are_prices = is_one_number and len(units) <= 3 and n_prices > len(texts) / 2
    return not (are_prices and _hardly_repeat(n_rows))
