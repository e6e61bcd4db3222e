"""Write a report as plain text."""

import textwrap

from ..evaluation import Evaluation
from .methods import headline
from .tables import AT_CUT_OFF, CALIBRATION, RANKING, Grid, Tables

_WIDTH = 100  # characters, which most terminals and notebooks show without wrapping


def write_text(evaluation: Evaluation, tables: Tables, notes: list[str]) -> str:
    """Return the headline, the main figures and the notes."""
    overall = tables.by_model([*RANKING, *AT_CUT_OFF, *CALIBRATION]).transposed()
    blocks = [_wrapped([headline(evaluation), *evaluation.remarks]), *_blocks(overall)]
    blocks += _blocks(tables.at_points(tables.models[0]))
    for by in dict.fromkeys(tables.heterogeneity["by"]):
        blocks += _blocks(tables.pooled(by))
    if tables.subgroups:
        titles = "Rows", "AUC", "Sensitivity", "Specificity"
        grid = tables.by_subgroup(titles, tables.models[0])
        grid.header[0] = "First model in" if tables.models[1:] else "Subgroup"
        blocks += _blocks(grid) + _blocks(tables.between_subgroups())
    if notes:
        blocks.append(_wrapped([f"- {note}" for note in notes], indent="  "))
    return "\n\n".join(blocks)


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
