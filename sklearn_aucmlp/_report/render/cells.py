"""Write single figures as text, and hold tables of such cells."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

Cells = dict[str, str]  # the texts of one line or column, by their titles


class Grid(NamedTuple):
    """A table of text. A line's first cell is its name, and "" means not applicable."""

    header: list[str]
    lines: list[list[str]]

    def transposed(self) -> "Grid":
        header, *lines = map(list, zip(self.header, *self.lines, strict=True))
        return Grid(header, lines)


def as_grid(lines: Mapping[str, Cells], corner: str = "") -> Grid:
    """Lay out named lines of cells, without the lines and columns that are empty."""
    titles = dict.fromkeys(title for cells in lines.values() for title in cells)
    used = [t for t in titles if any(cells.get(t) for cells in lines.values())]
    body = [[name, *(cells.get(t, "") for t in used)] for name, cells in lines.items()]
    return Grid([corner, *used], [line for line in body if any(line[1:])])


def interval(record: dict[str, Any], key: str = "value", sign: str = "") -> str:
    """Write a figure with three decimals, or more if its interval needs them."""
    width = record["upper"] - record["lower"]
    decimals = 3 + (0 < width < 0.002) + (0 < width < 0.0002)
    value, lower, upper = (
        f"{record[each]:{sign}z.{decimals}f}" for each in (key, "lower", "upper")
    )
    if math.isnan(record["lower"]):
        return f"{value} (withheld)"
    return f"{value} ({lower} to {upper})"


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
