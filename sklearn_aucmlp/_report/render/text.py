"""Write a report as plain text."""

import textwrap

from ..evaluation import Evaluation
from .cells import Grid
from .methods import headline
from .tables import IN_SUBGROUPS, PERFORMANCE, Tables

_WIDTH = 100  # characters, which most terminals and notebooks show without wrapping


def write_text(evaluation: Evaluation, tables: Tables, notes: list[str]) -> str:
    """Return the headline, the main figures and the notes."""
    first = tables.first
    blocks = [_wrapped([headline(evaluation), *evaluation.remarks])]
    blocks += _blocks(_overall(tables))
    blocks += _blocks(tables.at_points(first))
    if len(tables.at_points(first).header) > 2:  # one point's bands say nothing new
        blocks += _blocks(tables.bands(first))
    for grouping in evaluation.site_groupings:
        blocks += _blocks(tables.pooled(grouping.title))
    if tables.subgroups:
        grid = tables.by_subgroup(IN_SUBGROUPS, first)
        grid.header[0] = "First model in" if tables.baselines else "Subgroup"
        blocks += _blocks(grid) + _blocks(tables.between_subgroups())
    if notes:
        blocks.append(_wrapped([f"- {note}" for note in notes], indent="  "))
    return "\n\n".join(blocks)


def _overall(tables: Tables) -> Grid:
    """Return a column for each model, with the first one's leads under its AUC."""
    grid = tables.by_model(PERFORMANCE).transposed()
    blanks = [""] * len(tables.baselines)
    leads = [
        [
            f"{title} over {baseline}" if title == "AUC lead" else f"- {title}",
            text,
            *blanks,
        ]
        for baseline, lead in tables.leads().items()
        for title, text in lead.items()
    ]
    lines = []
    for line in grid.lines:
        lines.append(line)
        if line[0] == "AUC":
            lines += leads
    return Grid(grid.header, lines)


def _wrapped(texts: list[str], indent: str = "") -> str:
    return "\n".join(textwrap.fill(t, _WIDTH, subsequent_indent=indent) for t in texts)


def _blocks(grid: Grid) -> list[str]:
    """Align a grid, in several blocks if its columns do not fit side by side."""
    if not grid.lines:
        return []
    names, *columns = (_padded(c) for c in zip(grid.header, *grid.lines, strict=True))
    blocks = [[names]]
    for column in columns:
        used = sum(len(other[0]) + 2 for other in blocks[-1])
        if len(blocks[-1]) > 1 and used + len(column[0]) > _WIDTH:
            blocks.append([names])
        blocks[-1].append(column)
    return ["\n".join(_filled_lines(block)) for block in blocks]


def _filled_lines(columns: list[list[str]]) -> list[str]:
    lines = [line for line in zip(*columns, strict=True) if "".join(line[1:]).strip()]
    return ["  ".join(line).rstrip() for line in lines]


def _padded(column: tuple[str, ...]) -> list[str]:
    cells = [" ".join(cell.split()) for cell in column]
    width = max(map(len, cells))
    return [cell.ljust(width) for cell in cells]
