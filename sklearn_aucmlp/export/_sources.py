"""Where in a graph each column of a table is found."""

from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from .._utils.spelling import listed
from ._graph import Graph

OUTPUTS = ("label", "probabilities")


class Source(NamedTuple):
    """One column of a tensor (rows, width)."""

    tensor: str
    place: int = 0
    width: int = 1
    is_input: bool = False  # it is declared on use, which tells its type

    def read(self, graph: Graph, as_text: bool = False) -> str:
        if self.width > 1:
            return join(graph, [self])
        if self.is_input:
            graph.input(self.tensor, object if as_text else np.float64, 1)
        return self.tensor


def input_sources(names: list[Any] | None, n_columns: int) -> list[Source]:
    """Return the matrix ``X`` for an array, and an input for each column of a frame."""
    if names is None:
        return [Source("X", j, n_columns, True) for j in range(n_columns)]
    return [Source(name, is_input=True) for name in _input_names(names)]


def split(tensor: str, width: int) -> list[Source]:
    return [Source(tensor, place, width) for place in range(width)]


def join(graph: Graph, columns: list[Source]) -> str:
    """Return some columns as one matrix of numbers."""
    parts = []
    for tensor, run in groupby(columns, lambda source: source.tensor):
        first, *_ = sources = list(run)
        if first.is_input:
            graph.input(tensor, np.float64, first.width)
        places = [source.place for source in sources]
        is_whole = places == list(range(first.width))
        parts.append(tensor if is_whole else graph.columns(tensor, np.array(places)))
    return parts[0] if len(parts) == 1 else graph.op("Concat", *parts, axis=1)


def _input_names(columns: list[Any]) -> list[str]:
    names = list(map(str, columns))
    counts = Counter([*names, *OUTPUTS, ""])
    if unusable := [name for name, count in counts.items() if count > 1]:
        raise ValueError(
            f"The column names {listed(unusable)} cannot name ONNX inputs, which must "
            f"not be empty, repeat, or be an output's name ({listed(OUTPUTS)}). Rename "
            "those columns and fit again."
        )
    return names
