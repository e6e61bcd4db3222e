"""The graph's inputs, read as `Schema.read` reads a table."""

import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from .._table.levels import MISSING_WORDS
from .._table.schema import Schema
from .._utils.caller import warn_caller
from .._utils.spelling import canonical, listed
from .._utils.typing import Array
from ._graph import Graph
from ._sources import Source, join
from ._spellings import any_of, spellings

EXACT = 2**53  # greater whole numbers may not survive as float64


class Tensors(NamedTuple):
    """A `Table` in a graph."""

    numbers: str | None  # (rows, numeric columns), if there are any
    levels: list[str]  # (rows,) for each categorical column, counted from 0 in each
    ones: str  # (rows, 1)


def read_columns(graph: Graph, schema: Schema, columns: list[Source]) -> Tensors:
    numbers, levels = [], []
    for position, source in enumerate(columns):
        known = schema.categories.get(position, schema.ranked.get(position))
        if known is None:
            numbers.append(source)
            continue
        column = source.read(graph, _is_text(known))
        found = _read_levels(graph, column, schema.labels[position], known)
        if position in schema.ranked:
            ranks = np.append(np.arange(len(known)), np.nan)
            numbers.append(Source(graph.op("Gather", ranks, found)))
            continue
        if position in schema.with_gaps:
            found = _mark_unseen(graph, column, known, found)
        levels.append(graph.op("Squeeze", found, [1]))
    return Tensors(join(graph, numbers) if numbers else None, levels, graph.ones())


def _read_levels(graph: Graph, column: str, name: Any, known: Array) -> str:
    """Return a column's levels as `match_levels` would."""
    is_text = _is_text(known)
    missing = len(known)
    if not missing:
        return graph.look_up(column, {"": 0}, 0)
    written = list(map(str, known)) if is_text else known.tolist()
    if len(set(written)) < missing:
        twins = [text for text, count in Counter(written).items() if count > 1]
        raise ValueError(
            f"Column {name!r} has {listed(twins)} both as text and as a number, which "
            "one ONNX input cannot tell apart. Give the column one type and fit again."
        )
    if "" in written:  # only format 1 made a level of it
        warn_caller(
            f"Empty text is a category of column {name!r}, so it does not mean a "
            "missing value there. For that, pass any text that is no category."
        )
    counts = Counter(map(canonical, known))
    distinct = {
        i: level for i, level in enumerate(known) if counts[canonical(level)] == 1
    }
    exact = graph.look_up(column, {key: i for i, key in enumerate(written)}, missing)
    if not distinct:
        return exact
    match = _match_text if is_text else _match_numbers
    is_known = graph.op("Less", exact, missing)
    return graph.op("Where", is_known, exact, match(graph, column, distinct, missing))


def _is_text(known: Array) -> bool:
    return not len(known) or any(
        isinstance(level, str) or EXACT < abs(level) < np.inf for level in known
    )


def _mark_unseen(graph: Graph, column: str, known: Array, levels: str) -> str:
    """Move the values that match no level, and are not missing, to the last level."""
    if _is_text(known):
        words = any_of([spellings(word) for word in sorted(MISSING_WORDS)])
        is_missing = graph.op("RegexFullMatch", column, pattern=words)
    else:
        is_missing = graph.op("IsNaN", column)
    is_none = graph.op("Equal", levels, len(known))
    is_unseen = graph.op("And", is_none, graph.op("Not", is_missing))
    return graph.op("Add", levels, graph.cast(is_unseen, np.int64))


def _match_numbers(graph: Graph, column: str, levels: dict[int, Any], none: int) -> str:
    """Match in float32, except for what would round to a whole number: a code."""
    single = graph.cast(column, np.float32)
    is_whole = graph.op("Equal", graph.op("Floor", single), single)
    key = graph.op("Where", is_whole, column, graph.cast(single, np.float64))
    return graph.look_up(key, {canonical(each): i for i, each in levels.items()}, none)


def _match_text(graph: Graph, column: str, levels: dict[int, Any], none: int) -> str:
    """Match the levels' other spellings.

    A pattern says only yes or no. So the levels are laid out in a square, with a
    pattern for each line across and down. A level's two lines lead to it from `none`.
    """
    side = math.isqrt(none) + 1
    lines = defaultdict(list)
    for i, level in levels.items():
        across, down = divmod(none - i, side)
        for step in filter(None, (across * side, down)):
            lines[step].append(spellings(level))
    found: Any = none
    for step, patterns in lines.items():
        matches = graph.op("RegexFullMatch", column, pattern=any_of(patterns))
        found = graph.op("Sub", found, graph.op("Where", matches, step, 0))
    return found
