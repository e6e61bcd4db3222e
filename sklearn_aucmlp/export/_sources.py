"""Keep track of which tensor of a graph holds each column of a table."""

from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.spelling import listed
from ._graph import Graph, is_same_gap

OUTPUTS = ("label", "probabilities")


class Source(NamedTuple):
    """One column of a tensor of shape (n_rows, width)."""

    tensor: str
    place: int = 0
    width: int = 1
    is_input: bool = False  # An input is declared on first use, which sets its type.
    is_text: bool = False  # This applies only to a column that a step made.
    is_computed: bool = False  # by arithmetic, whose rounding depends on the type

    def read(self, graph: Graph, as_text: bool = False) -> str:
        """Return the column as a tensor of shape (n_rows, 1)."""
        self.declare(graph, as_text)
        if self.width > 1:
            return graph.columns(self.tensor, np.array([self.place]))
        return self.tensor

    def declare(self, graph: Graph, as_text: bool) -> None:
        """Give an input its type, or check the type of a column that a step made."""
        if self.is_input:
            graph.input(self.tensor, object if as_text else np.float64, self.width)
        elif as_text != self.is_text:
            raise ValueError(
                "A column is text in one step of the pipeline and numbers in the next. "
                "Give each SimpleImputer a fill_value of its columns' own type."
            )


def input_sources(names: list[Any] | None, n_columns: int) -> list[Source]:
    """Return the matrix ``X`` for an array, and an input for each column of a frame."""
    if names is None:
        return [
            Source("X", place=j, width=n_columns, is_input=True)
            for j in range(n_columns)
        ]
    return [Source(name, is_input=True) for name in _input_names(names)]


def split(tensor: str, width: int) -> list[Source]:
    return [Source(tensor, place, width, is_computed=True) for place in range(width)]


def join(graph: Graph, columns: list[Source]) -> str:
    """Return some columns as one matrix of numbers."""
    parts = []
    for tensor, run in groupby(columns, lambda source: source.tensor):
        sources = list(run)
        first = sources[0]
        first.declare(graph, as_text=False)
        places = [source.place for source in sources]
        is_whole = places == list(range(first.width))
        parts.append(tensor if is_whole else graph.columns(tensor, np.array(places)))
    return parts[0] if len(parts) == 1 else graph.op("Concat", *parts, axis=1)


def spell_cell(cell: Any, gap: Any = pd.NA) -> str:
    """Return a cell of a text column as the graph takes it.

    Empty text stands for `gap`, which is the input's entry in `Graph.gaps`. The default
    means any missing value. To a step that knows only one kind, such as NaN, the other
    kinds are unseen levels. A zero-width space keeps None apart from a level "None".
    """
    if not pd.isna(cell) and cell != "":
        return str(cell)
    is_gap = pd.isna(cell) if gap is pd.NA else is_same_gap(cell, gap)
    return "" if is_gap else f"\u200b{cell}"


def _input_names(columns: list[Any]) -> list[str]:
    """Return the columns' names as text, if each can name an input."""
    names = list(map(str, columns))
    counts = Counter([*names, *OUTPUTS, ""])
    if unusable := [name for name, count in counts.items() if count > 1]:
        raise ValueError(
            f"The column names {listed(unusable)} cannot name ONNX inputs, which must "
            f"not be empty, repeat, or be an output's name ({listed(OUTPUTS)}). Rename "
            "those columns and fit again."
        )
    return names
