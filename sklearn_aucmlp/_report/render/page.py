"""Write a report as HTML that needs no other file and runs no script."""

import base64
import io
import os
import re
import shutil
from collections.abc import Callable, Iterator
from html import escape
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..evaluation import Evaluation
from ..heterogeneity import site_groupings
from .forest import write_forests
from .methods import headline
from .plots import Plots
from .tables import AT_CUT_OFF, CALIBRATION, CONFUSION, RANKING, SIZES, Grid, Tables

Texts = list[str]


def write_fragment(
    evaluation: Evaluation, tables: Tables, notes: Texts, methods: Texts, seed: int
) -> str:
    """Return the report as one element, whose styles touch nothing around it."""
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    models, setup = tables.models, evaluation.setup.items()
    parts = [
        f'<div class="roc-report"><style>{style}</style>',
        f"<h1>ROC report: {escape(tables.models[0])}</h1>",
        f"<p>{escape(headline(evaluation))}.</p>",
        *(f'<p class="remark">{escape(remark)}</p>' for remark in evaluation.remarks),
        f'<ul class="notes">{items}</ul>' if notes else "",
        _section("Ranking", tables.by_model(RANKING)),
        _section("At the cut-off", tables.by_model(AT_CUT_OFF)),
        _section("Calibration", tables.by_model(CALIBRATION)),
        _plots(evaluation, seed),
        *_across_sites(evaluation, tables),
        *(_section(f"Operating points: {m}", tables.at_points(m)) for m in models),
        _section(f"Folds: {tables.models[0]}", tables.by_fold()),
        _section("Counts", tables.by_model(SIZES + CONFUSION)),
        *_subgroups(tables),
        _section(*tables.by_column()),
        "<h2>Methods</h2><dl>",
        *(f"<dt>{escape(key)}</dt><dd>{escape(text)}</dd>" for key, text in setup),
        "</dl>",
        *(f"<p>{escape(paragraph)}</p>" for paragraph in methods),
        "</div>",
    ]
    return "\n".join(filter(None, parts))


def write_document(fragment: str, name: str) -> str:
    """Wrap the report's element in a whole page."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>ROC report: {escape(name)}</title>\n</head>\n"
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


def _across_sites(evaluation: Evaluation, tables: Tables) -> Iterator[str]:
    for grouping in site_groupings(evaluation):
        yield _section(f"Pooled by {grouping.title}", tables.pooled(grouping.title))
        if plots := "".join(write_forests(evaluation, tables.heterogeneity, grouping)):
            yield f'<div class="forests">{plots}</div>'


def _subgroups(tables: Tables) -> Iterator[str]:
    """Yield the sections on subgroups: the first model's, then the baselines'."""
    if not tables.subgroups:
        return

    def topics(model: str) -> str:
        titles = RANKING, AT_CUT_OFF[1:], CALIBRATION, SIZES + CONFUSION
        return "".join(_table(tables.by_subgroup(each, model)) for each in titles)

    first, *baselines = tables.models
    yield f"<h2>Subgroups: {escape(first)}</h2>{topics(first)}"
    yield _section("Differences between subgroups", tables.between_subgroups())
    for name in tables.subgroups:
        yield _section(f"Operating points in {name}", tables.at_points(first, name))
    for name in baselines:
        yield f"<h2>Subgroups: {escape(name)}</h2>{topics(name)}"


def _section(title: str, grid: Grid) -> str:
    return f"<h2>{escape(title)}</h2>{_table(grid)}" if grid.lines else ""


def _table(grid: Grid) -> str:
    if not grid.lines:
        return ""
    head = "".join(f'<th scope="col">{escape(title)}</th>' for title in grid.header)
    titles = grid.header[1:]
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>'
        f"{''.join(map(_cell, titles, line))}</tr>"
        for name, *line in grid.lines
    )
    return (
        f'<div class="scroll"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def _cell(title: str, text: str) -> str:
    """Write a figure on one line with its interval in grey, or other text as it is."""
    text = escape(text)
    if figure := re.fullmatch(r"([^(,]*) (\([^(]*\))", text):
        text = f"{figure[1].replace(' ', '&nbsp;')} <span>{figure[2]}</span>"
    # On a phone, each cell stands on a line of its own, after its title.
    return f'<td data-title="{escape(title)}">{text}</td>'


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
        _image(Figure((4.6, 4.1), layout="constrained"), title, draw)
        for title, draw in plots.available().items()
    )
    return f'<ul class="key">{key}</ul><div class="plots">{images}</div>'


def _image(figure: Any, title: str, draw: Callable[[Any], None]) -> str:
    """Draw a plot, and return it as an element that holds the SVG itself."""
    ax = figure.subplots()
    draw(ax)
    ax.set_title(title)
    svg = io.BytesIO()
    # Without a salt, the same figure would get other names for its parts each time.
    with import_module("matplotlib").rc_context({"svg.hashsalt": title}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    encoded = base64.b64encode(svg.getvalue()).decode("ascii")
    return f'<img alt="{title}" src="data:image/svg+xml;base64,{encoded}">'
