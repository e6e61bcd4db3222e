"""Write single figures as text, and hold tables of such cells."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

Cells: TypeAlias = dict[str, str]  # the texts of a line or column, by their titles
Record: TypeAlias = dict[str, Any]  # a line of one of a report's tables


class Grid(NamedTuple):
    """A table of text. A line's first cell is its name, and "" means not applicable."""

    header: list[str]
    lines: list[list[str]]

    def transposed(self) -> "Grid":
        header, *lines = map(list, zip(self.header, *self.lines, strict=True))
        return Grid(header, lines)


def as_grid(lines: Mapping[str, Cells]) -> Grid:
    """Lay out named lines of cells, without the lines and columns that are empty."""
    titles = dict.fromkeys(title for cells in lines.values() for title in cells)
    used = [t for t in titles if any(cells.get(t) for cells in lines.values())]
    body = [[name, *(cells.get(t, "") for t in used)] for name, cells in lines.items()]
    return Grid(["", *used], [line for line in body if any(line[1:])])


def interval(record: Record) -> str:
    """Write the ``value`` of a line of a table, with its limits."""
    return with_limits(record["value"], record["lower"], record["upper"])


def difference(record: Record) -> str:
    """Write the ``difference`` of a line of a table, with its limits and signs."""
    return with_limits(record["difference"], record["lower"], record["upper"], sign="+")


def with_limits(value: float, lower: float, upper: float, *, sign: str = "") -> str:
    """Write a figure with three decimals, or more if its interval needs them."""
    decimals = 3
    if 0 < upper - lower < 0.0002:
        decimals = 5
    elif 0 < upper - lower < 0.002:
        decimals = 4
    form = f"{sign}z.{decimals}f"
    if math.isnan(lower):
        return f"{value:{form}} (withheld)"
    return f"{value:{form}} ({lower:{form}} to {upper:{form}})"


def rate(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.3f}"


def share(value: float) -> str:
    """Write a percentage, with two digits even if it is tiny."""
    if math.isnan(value):
        return ""
    if 0 < value < 0.001:
        return f"{100 * value:.2g}%"
    return f"{value:.2%}" if 0 < value < 0.01 else f"{value:.1%}"


def pvalue(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def count(value: float) -> str:
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def cut_off(threshold: float, by_fold: tuple[float, ...] = ()) -> str:
    if by_fold:
        return f"{min(by_fold):.3g} to {max(by_fold):.3g} (by fold)"
    return "" if math.isnan(threshold) else f"{threshold:.6g}"
