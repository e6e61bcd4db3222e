"""Write a report as HTML that needs no other file and runs no script."""

import base64
import io
import os
import shutil
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..._utils.columns import Columns
from ..evaluation import Evaluation
from . import opening
from .cells import Grid, as_grid
from .forest import write_forests
from .markup import folded, heading, paragraph, table
from .methods import source_and_level
from .plots import PANELS, Plots
from .tables import (
    CALIBRATION,
    COUNTS,
    IN_SUBGROUPS,
    PERFORMANCE,
    RANKING,
    RATES,
    Tables,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_SIDE_BY_SIDE = 4  # this many figures with intervals fit on a printed page


class Contents(NamedTuple):
    """All that a page shows."""

    evaluation: Evaluation
    tables: Tables
    columns: Columns
    stability: Columns
    notes: list[str]
    methods: list[str]
    seed: int  # of the ROC curve's band
    title: str
    outcome: str | None  # the positive class, in the user's words


def write_fragment(contents: Contents) -> str:
    """Return the report as one element, whose styles touch nothing around it.

    It follows a paper: the participants, the model, its performance, and the rest.
    """
    evaluation = contents.evaluation
    tables = contents.tables
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    notes = "".join(f"<li>{escape(note)}</li>" for note in contents.notes)
    parts = [
        f'<div class="roc-report"><style>{style}</style>',
        heading(contents.title, 1),
        f'<ul class="notes">{notes}</ul>' if notes else "",
        *opening.participants(evaluation, contents.columns, contents.outcome),
        *opening.model(evaluation, contents.stability, contents.outcome),
        *_performance(evaluation, tables, contents.seed),
        *_across_sites(evaluation, tables),
        *_details(tables, contents.methods),
        "</div>",
    ]
    return "\n".join(filter(None, parts))


def write_document(fragment: str, title: str) -> str:
    """Wrap the report's element in a whole page."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n</head>\n"
        f"<body>\n{fragment}\n</body>\n</html>\n"
    )


def save_document(document: str, path: str | os.PathLike[str]) -> None:
    """Write a page, and only then put it in the place of any older one."""
    path = Path(path).resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_text(document, encoding="utf-8", errors="xmlcharrefreplace")
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _performance(evaluation: Evaluation, tables: Tables, seed: int) -> Iterator[str]:
    first = tables.first
    source = source_and_level(evaluation)
    yield '<div class="opening">'
    yield heading("Performance")
    yield paragraph(f"{source[0].upper()}{source[1:]}.")
    yield from (paragraph(remark, "remark") for remark in evaluation.remarks)
    yield "</div>"
    yield from _in_parts("", tables.by_model(PERFORMANCE).transposed())
    leads = {f"{first} over {name}": lead for name, lead in tables.leads().items()}
    remark = "Added value is what a model knows beyond a baseline, even without a lead."
    yield table("Comparisons", as_grid(leads), remark)
    yield _plots(evaluation, seed)
    yield from _in_parts(f"Operating points of {first}", tables.at_points(first))
    yield table(f"Bands of {first}", tables.bands(first))
    yield table(f"Subgroups of {first}", tables.by_subgroup(IN_SUBGROUPS, first))


def _across_sites(evaluation: Evaluation, tables: Tables) -> Iterator[str]:
    for grouping in evaluation.site_groupings:
        if pooled := table("", tables.pooled(grouping.title)):
            forests = write_forests(evaluation, tables.heterogeneity, grouping)
            yield heading(f"Pooled by {grouping.title}")
            yield pooled
            yield f'<div class="forests">{"".join(forests)}</div>'


def _details(tables: Tables, methods: list[str]) -> Iterator[str]:
    """Yield what few readers need, folded away."""
    first = tables.first
    yield heading("Details")
    yield folded("Methods", list(map(paragraph, methods)), is_printed=True)
    yield folded("Counts", [table("", tables.by_model(COUNTS))])
    yield folded(f"Folds of {first}", [table("", tables.by_fold())])
    between = table("Differences between subgroups", tables.between_subgroups())
    yield folded(f"Subgroups of {first}", [between, *_in_subgroups(tables, first)])
    for name in tables.baselines:
        leads = tables.leads_by_subgroup(name)
        parts = [
            *_in_parts("Operating points", tables.at_points(name)),
            table("Bands", tables.bands(name)),
            table(f"{first} over {name}, by subgroup", leads),
            *_in_subgroups(tables, name),
        ]
        yield folded(f"More on {name}", parts)


def _in_subgroups(tables: Tables, model: str) -> Iterator[str]:
    topics = {
        "Ranking": RANKING,
        "Rates": RATES,
        "Calibration": CALIBRATION,
        "Counts": COUNTS,
    }
    for topic, titles in topics.items():
        yield table(f"{topic}, by subgroup", tables.by_subgroup(titles, model))
    if model != tables.first:
        return
    for point in tables.point_titles:
        grid = tables.at_point_by_subgroup(model, point)
        yield from _in_parts(f"{point}, by subgroup", grid)


def _in_parts(title: str, grid: Grid) -> Iterator[str]:
    """Yield a table of any width as several that fit the page."""
    for start in range(1, len(grid.header), _MAX_SIDE_BY_SIDE):
        part = slice(start, start + _MAX_SIDE_BY_SIDE)
        lines = [[line[0], *line[part]] for line in grid.lines if any(line[part])]
        header = [grid.header[0], *grid.header[part]]
        yield table(title if start == 1 else "", Grid(header, lines))


def _plots(evaluation: Evaluation, seed: int) -> str:
    """Return the plots as images, under one key of the models' names."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        return "<p>Install matplotlib to see the plots here.</p>"
    plots = Plots(evaluation, seed)
    # The browser writes the names, since it can wrap them and has every alphabet.
    key = "".join(
        f'<li><i style="border-top-color: {line.style["color"]}; border-top-style: '
        f'{line.style["linestyle"]}"></i>{escape(line.name)}</li>'
        for line in plots.lines
    )
    images = "".join(
        # Without pyplot, which would keep the figure and show it in a notebook.
        _image(Figure((4.6, 4.1), layout="constrained"), plots, panel)
        for panel in plots.available()
    )
    return (
        f'<figure><ul class="key">{key}</ul><div class="plots">{images}</div></figure>'
    )


def _image(figure: "Figure", plots: Plots, panel: str) -> str:
    """Draw a plot, and return it as an element that holds the SVG itself."""
    from matplotlib import rc_context

    title = PANELS[panel]
    plots.draw(panel, figure.subplots())
    svg = io.BytesIO()
    # Without a salt, the same figure would get other names for its parts each time.
    with rc_context({"svg.hashsalt": title}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    encoded = base64.b64encode(svg.getvalue()).decode("ascii")
    return f'<img alt="{title}" src="data:image/svg+xml;base64,{encoded}">'
