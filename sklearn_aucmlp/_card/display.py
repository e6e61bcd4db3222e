"""Show a card and its risks as plain text, or as HTML for a notebook."""

import html
from typing import NamedTuple

import numpy as np

from .._utils.columns import Columns, as_records

MAX_RISKS = 16  # Of more totals, only evenly spaced ones are shown.
MAX_BAND_WIDTH = 44  # A longer list of levels does not widen the other lines.


class _Grid(NamedTuple):
    """Lines of cells, of which the first is the header."""

    lines: list[list[str]]
    n_left: int  # This many columns are words, and the rest are figures.


def card_text(card: Columns, risks: Columns) -> str:
    return f"{_as_text(_card_grid(card))}\n\n{_as_text(_risk_grid(risks))}"


def card_html(card: Columns, risks: Columns) -> str:
    tables = _as_html(_card_grid(card)) + _as_html(_risk_grid(risks))
    # The two classes keep MathJax from taking "$1 to $2" for a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="display: flex; gap: 3em; '
        f'flex-wrap: wrap; align-items: flex-start">{tables}</div>'
    )


def _card_grid(card: Columns) -> _Grid:
    lines = [["feature", "band", "points", "share", "observed"]]
    previous = None
    for row in as_records(card):
        name = " ".join(str(row["feature"]).split())
        lines.append(
            [
                "" if name == previous else name,
                row["band"],
                str(row["points"]),
                _percent(row["share"]),
                _percent(row["observed"]),
            ]
        )
        previous = name
    return _Grid(lines, n_left=2)


def _risk_grid(risks: Columns) -> _Grid:
    points = risks["points"]
    is_shown = np.ones(len(points), bool)
    if len(points) > 2 * MAX_RISKS:
        least = np.ptp(points) / MAX_RISKS
        power = 10 ** int(np.log10(least))
        spacing = next(n * power for n in (1, 2, 5, 10) if n * power >= least)
        # The first total from each round one on is shown, and so are both ends.
        is_shown[1:-1] = np.diff(points // spacing)[:-1] > 0
    shown = zip(points[is_shown].tolist(), risks["risk"][is_shown], strict=True)
    lines = [[str(total), _percent(risk)] for total, risk in shown]
    return _Grid([["points", "risk"], *lines], n_left=0)


def _percent(share: float) -> str:
    """Keep two digits of a rare outcome's share."""
    return f"{100 * share:.2g}%" if 1e-5 < share < 0.01 else f"{share:.1%}"


def _as_text(grid: _Grid) -> str:
    columns = zip(*grid.lines, strict=True)
    widths = [min(max(map(len, column)), MAX_BAND_WIDTH) for column in columns]
    text = []
    for line in grid.lines:
        cells = []
        for place, (cell, width) in enumerate(zip(line, widths, strict=True)):
            cells.append(
                cell.ljust(width) if place < grid.n_left else cell.rjust(width)
            )
        text.append("  ".join(cells))
    return "\n".join(text)


def _as_html(grid: _Grid) -> str:
    rows = []
    for number, line in enumerate(grid.lines):
        tag = "td" if number else "th"
        cells = []
        for place, cell in enumerate(line):
            side = "left" if place < grid.n_left else "right"
            cells.append(
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
            )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>"
