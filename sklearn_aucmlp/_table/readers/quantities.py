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
from .base import FEW_VALUES, MIN_PEOPLE, sample_of, sampled_places
from .cells import BARE, Cell, has_currency, split_cell
from .notation import learn_notation

# This many units must cover half of a column: enough for the names of the months. With
# more, they are just words beside a number, as in addresses.
MAX_UNITS = 15
MIN_CELLS_PER_UNIT = 3
MAX_CODES = 0.01  # the share of distinct cells that may be codes among quantities

_MONEY = r"(?i:usd|eur|gbp|chf|jpy|inr|cad|aud) ?\d"
_LETTER = "[a-zà-öø-\u052f]"  # of the alphabets in which codes are written
_LETTERED_CODE = re.compile(
    rf"(?!{_MONEY})(?!.*(?<!\d)(?:19|20)\d\d(?!\d))"
    rf"(?:{_LETTER}+[-_#/.]?|\S*[-_]{_LETTER}+)\d(?:\S*\d|\d*{_LETTER}*)",
    re.IGNORECASE,
)
_DIGIT_CODE = re.compile(
    r"""\d+x+ | \d+_\S*                       # 606xx, a masked postcode, or 3_low
      | \d+(?:\.\d+)*\.\d\d?\.\d+(?:[. ].*)?  # a version: 5.7.2
      | \S*[-_/]0\d{3}\S* | 0\d{3,}[-_/]\S*   # a padded counter: 19-001437-1
      | (?=(?:\D*\d){9})\+?\(?\d+(?:(?:-|\)[ ]?|[ ](?!\d{3}\b))\d+|[ ]\d+(?=-)){2,}
    """,  # the last is a telephone number
    re.IGNORECASE | re.VERBOSE,
)
_UNIT = re.compile(r"[^\W\d_]{2}|[%°:]")
_IN_A_SERIES = re.compile(r"([A-Z]\S*) \d+")  # such as the ticket "PC 17599"
# A label numbers things without measuring them, as "Ward 12" and "156D" do.
_LABEL = re.compile(rf"(?!{_MONEY})[^\W\d_][^\d$]*\d+(?:[^\W\d_]\S*)?|\d+[A-JLN-Z]")


def is_code(value: Any) -> bool:
    """Tell whether a cell looks like "V57", "FPQ-12766", "606xx" or "5.7.2"."""
    text = str(value).strip()
    return bool(_LETTERED_CODE.fullmatch(text) or _DIGIT_CODE.fullmatch(text))


def are_quantities(column: Column) -> bool:
    """Tell whether the numbers in some text say more than its cells as levels."""
    codes, values = column.factorize()
    places = sampled_places(values)
    n_rows = np.bincount(codes[codes >= 0], minlength=len(values))[places]
    sample = [values[place] for place in places]
    splits = [split_cell(value).with_point for value in sample]
    cells = list(map(learn_notation(splits).parse, splits))
    hardly_repeat = bool(n_rows.sum() < 2 * len(sample))
    if not _mostly_share_units(cells, n_rows) or _are_codes(
        sample, cells, hardly_repeat
    ):
        return False

    # A category is as good if its values are few, and better if they are labels. But it
    # can only learn the values that repeat.
    units = {cell.unit for cell in cells if cell.numbers} - {BARE}
    has_words = any(cell.unit and not cell.numbers for cell in cells)
    is_labelled = are_labels(column)
    if len(values) > FEW_VALUES:
        is_rare = n_rows < MIN_PEOPLE
        return not is_labelled or bool(n_rows[is_rare].sum() > n_rows.sum() / 2)
    if units and (has_words or is_labelled):  # such as a few doses beside "placebo"
        return False
    are_bands = any(unit.count(BARE) > 1 and "/" not in unit for unit in units)
    return not (are_bands or len(units) > 1) or hardly_repeat


def are_labels(column: Column) -> bool:
    """Tell whether most cells are like "Ward 12", whose number may only be a name."""
    sample = [str(value).strip() for value in sample_of(column.factorize()[1], 100)]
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


def _mostly_share_units(cells: list[Cell], n_rows: Array) -> bool:
    """Tell whether most cells, or most rows, are numbers in one of a few units."""
    units = Counter(cell.unit for cell in cells if cell.numbers)
    # The sample is sorted, so ties are broken alike in any order of the rows.
    usual = dict(units.most_common(MAX_UNITS))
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


def _are_codes(sample: list[Any], cells: list[Cell], hardly_repeat: bool) -> bool:
    """Tell whether a column has more codes than typing errors would explain."""
    series = (_IN_A_SERIES.fullmatch(str(value).strip()) for value in sample)
    if len({found[1] for found in series if found}) > MAX_UNITS:
        return True
    codes = [cell for value, cell in zip(sample, cells, strict=True) if is_code(value)]
    if len(codes) < min(max(3, MAX_CODES * len(cells)), len(cells) / 2):
        return False
    # Prices such as "R640.67" have cents, and share their letters.
    n_prices = sum(len(cell.numbers) == 1 and cell.numbers[0] % 1 > 0 for cell in codes)
    are_prices = len({cell.unit for cell in codes}) <= 3 and n_prices > len(cells) / 2
    return not (are_prices and hardly_repeat)
