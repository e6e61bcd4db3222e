"""Write the elements of a page. Every text that goes in is escaped here."""

import re
from html import escape

from .cells import Grid

_MAX_INLINE = 3


def heading(text: str, level: int = 2) -> str:
    return f"<h{level}>{escape(text)}</h{level}>"


def paragraph(text: str, kind: str = "") -> str:
    return f'<p class="{kind}">{escape(text)}</p>' if kind else f"<p>{escape(text)}</p>"


def folded(title: str, parts: list[str], *, is_printed: bool = False) -> str:
    """Return some elements behind a title that opens them, unless all are empty.

    On paper they appear only if the reader has opened them, or if `is_printed`.
    """
    if not (inside := "".join(parts)):
        return ""
    tag = '<details class="printed">' if is_printed else "<details>"
    return f"{tag}<summary>{escape(title)}</summary>{inside}</details>"


def table(title: str, grid: Grid, remark: str = "") -> str:
    """Return a table between its title and a remark, or nothing if it has no lines."""
    if not grid.lines:
        return ""
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in grid.header)
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>'
        f"{''.join(map(_cell, grid.header[1:], line))}</tr>"
        for name, *line in grid.lines
    )
    # Many intervals side by side only fit if each stands under its figure.
    n_intervals = sum(cell.endswith(")") for cell in grid.lines[-1][1:])
    kind = "scroll stacked" if n_intervals > _MAX_INLINE else "scroll"
    return (
        f'<figure>{heading(title, 3) if title else ""}<div class="{kind}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        f"{paragraph(remark, 'remark') if remark else ''}</figure>"
    )


def _cell(title: str, text: str) -> str:
    """Write a figure with its interval in grey, and a list's parts on own lines."""
    parts = []
    for part in map(escape, text.split("; ")):
        if figure := re.fullmatch(r"([^(]*) (\([^(]*\))", part):
            part = f"{figure[1]} <span>{figure[2]}</span>"
        parts.append(part)
    inside = f"<div>{'<br>'.join(parts)}</div>" if len(parts) > 1 else parts[0]
    # On a phone, each cell stands on a line of its own, after its title.
    return f'<td data-title="{escape(title)}">{inside}</td>'
