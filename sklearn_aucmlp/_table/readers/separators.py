"""Decide whether a column writes its decimals after a point or after a comma."""

import re

from ..columns import Column
from .base import FEW_VALUES
from .cells import Split, Splits, split_cell

MAX_TYPING_ERRORS = 0.02  # the share of cells with a misplaced separator

# The currencies that are written with a decimal point. The Brazilian real is not.
_HAS_DECIMAL_POINT = re.compile(r"(?<![Rr])\$|[£¥₹₩₦₱₪฿円元원]")
_AS_READ_CSV_PARSES = re.compile(r"[\s<>=~+-]*\d+\.\d+\s*")
_GROUP = re.compile(r"\d([.,])(\d{3})")


def split_column(column: Column, known: str | None) -> tuple[list[Split], str | None]:
    """Split the distinct values. Return them, and the decimal separator if it shows.

    Only a cell such as "1,200" can be read in two ways. The unambiguous cells vote on
    the separator, and decide if they are too many to be typing errors. Otherwise the
    separator that is `known` from before applies.
    """
    cells = column.map(split_cell)
    unsure = {
        text: cell
        for text, cell in zip(column.distinct, cells, strict=True)
        if cell.with_point is not cell.with_comma
        and cell.with_point.numbers != cell.with_comma.numbers
    }
    votes = 0  # for the point, less those for the comma
    for cell in cells:
        if lead := cell.lead_of_point:
            # Nobody types "1,200,000" or "1,200.50" by mistake, so one is enough.
            weight = len(cells) if abs(lead) > 1 and not known else 1
            votes += weight if lead > 0 else -weight
    decimal = known or ("." if any(map(_HAS_DECIMAL_POINT.search, unsure)) else None)
    if abs(votes) > len(unsure) * (1 if decimal else MAX_TYPING_ERRORS):
        decimal = "." if votes > 0 else ","
    elif unsure and not decimal:
        decimal = _shown_by_zeros(list(unsure), cells)
        if decimal is None:
            text = min(unsure)
            point = unsure[text].with_point.numbers[0]
            comma = unsure[text].with_comma.numbers[0]
            raise ValueError(
                f"{column} is ambiguous: {text!r} may be {point:.12g} or {comma:.12g}. "
                'For the first, fit with the type "number" in column_types. For the '
                "second, remove any unit and read the file with decimal=',' and "
                "thousands='.'."
            )
    is_comma = decimal == ","
    return [cell.with_comma if is_comma else cell.with_point for cell in cells], decimal


def _shown_by_zeros(unsure: list[str], cells: list[Splits]) -> str | None:
    """Return the decimal separator of cells that all have three digits after theirs."""
    if all(map(_AS_READ_CSV_PARSES.fullmatch, unsure)):
        return "."
    groups = [group for text in unsure for group in _GROUP.findall(text)]
    separators = {separator for separator, _ in groups}
    if len(separators) != 1 or any(cell.lead_of_point for cell in cells):
        return None
    # No fraction is ",000" throughout.
    is_round = len(unsure) > 1 and all(digits == "000" for _, digits in groups)
    # A program that pads "1,2" to "1,200" would also pad "950" to "950,000".
    sure = (cell.with_point for cell in cells if cell.with_point == cell.with_comma)
    n_hundreds = sum(100 <= number < 1000 for each in sure for number in each.numbers)
    is_padded = any(digits.endswith("0") for _, digits in groups)
    if is_round or (is_padded and n_hundreds > 2 and len(unsure) > FEW_VALUES):
        return "." if separators == {","} else ","
    return None
