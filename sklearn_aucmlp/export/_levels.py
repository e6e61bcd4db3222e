"""Match a graph's input to the levels of a category, as `Category.match` does."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable

import numpy as np

from .._table.readers.category import Category
from .._utils.spelling import MISSING_WORDS, listed
from .._utils.typing import Array
from ._graph import Graph
from ._spellings import any_of, spellings

EXACT = 2**53  # greater whole numbers may not survive as float64
# The most characters that the levels of one pattern may have together. At about twice
# this, the runtime's regular expressions run out of memory and log that for every row.
MAX_PATTERN_CHARACTERS = 400


def is_text(category: Category) -> bool:
    """Tell whether a category's input is a string, and not a float64."""
    return not category.levels or any(
        isinstance(level, str) or EXACT < abs(level) < np.inf
        for level in category.levels
    )


def written_levels(category: Category) -> Array:
    """Return an input value for each level, for a missing value, and for any other."""
    if is_text(category):
        return np.array([*map(str, category.levels), "", "\ufffd"], dtype=object)
    return np.array([*category.levels, np.nan, np.finfo(float).max], dtype=float)


def add_levels(graph: Graph, column: str, category: Category, name: Hashable) -> str:
    """Return each row's level, in the shape (n_rows, 1)."""
    missing = len(category.levels)
    written = written_levels(category).tolist()
    if twins := [text for text, n in Counter(written[:missing]).items() if n > 1]:
        raise ValueError(
            f"Column {name!r} has {listed(twins)} both as text and as a number, which "
            "one ONNX input cannot tell apart. Give the column one type and fit again."
        )
    exact = {written[-1]: missing} | {key: i for i, key in enumerate(written[:missing])}
    levels = graph.look_up(column, exact, missing)
    if category.by_canonical_form:
        match = _match_text if is_text(category) else _match_numbers
        is_known = graph.op("Less", levels, missing)
        levels = graph.op("Where", is_known, levels, match(graph, column, category))
    if not category.has_other_level:
        return levels
    if is_text(category):
        words = any_of([spellings(word) for word in sorted(MISSING_WORDS)])
        is_missing = graph.op("RegexFullMatch", column, pattern=words)
    else:
        is_missing = graph.op("IsNaN", column)
    is_none = graph.op("Equal", levels, missing)
    is_other = graph.op("And", is_none, graph.op("Not", is_missing))
    return graph.op("Add", levels, graph.cast(is_other, np.int64))


def _match_numbers(graph: Graph, column: str, category: Category) -> str:
    """Match in float32, but in float64 where that would round to a whole number."""
    single = graph.cast(column, np.float32)
    is_whole = graph.op("Equal", graph.op("Floor", single), single)
    key = graph.op("Where", is_whole, column, graph.cast(single, np.float64))
    return graph.look_up(key, category.by_canonical_form, len(category.levels))


def _match_text(graph: Graph, column: str, category: Category) -> str:
    """Match the levels' other spellings.

    A pattern can only say yes or no. To keep the patterns few, the levels are laid out
    in a square, with a pattern for each row and each column. The row and the column
    that match give the level's distance from the level of missing values.
    """
    missing = len(category.levels)
    side = math.isqrt(missing) + 1
    levels = {i: category.levels[i] for i in category.by_canonical_form.values()}
    lines = defaultdict(list)
    for i, level in levels.items():
        across, down = divmod(missing - i, side)
        for step in across * side, down:
            if step:
                lines[step].append(level)
    if max(len(str(line)) for line in lines.values()) > MAX_PATTERN_CHARACTERS:
        cases = str.lower, str.upper, str.title
        forms = {case(str(level)): i for i, level in levels.items() for case in cases}
        return graph.look_up(column, forms, missing)
    found: str | int = missing  # a constant, until a pattern has been tried
    for step, line in lines.items():
        pattern = any_of(list(map(spellings, line)))
        matches = graph.op("RegexFullMatch", column, pattern=pattern)
        found = graph.op("Sub", found, graph.op("Where", matches, step, 0))
    assert isinstance(found, str)
    return found
