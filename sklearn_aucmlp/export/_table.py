"""Turn the graph's inputs into features, as `Schema.read` does with a table.

A graph parses no text. Its caller passes a number as a float64, a date in seconds, and
free text as its words. Each such input comes with the function that makes it in Python.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from .._table.columns import Column
from .._table.pairs import LEVELS, STRIDE, join_levels
from .._table.readers.base import Reader
from .._table.readers.category import Category, Ranks
from .._table.readers.cycles import CYCLES, Cycle
from .._table.readers.date import Date
from .._table.readers.number import ORDINALS, Number
from .._table.readers.text import Text
from .._table.schema import Schema
from .._utils.typing import Array
from ._graph import Graph
from ._levels import add_levels, is_text, written_levels
from ._sources import Source, join


class Tensors(NamedTuple):
    """A `Table` in a graph."""

    numbers: str | None  # (n_rows, n_numeric_features), if there are any
    levels: list[str]  # (n_rows,) for each categorical feature, each counted from 0
    ones: str  # (n_rows, 1)


def read_columns(graph: Graph, schema: Schema, columns: list[Source]) -> Tensors:
    """Add every column's features and then the pairs, in the order of the schema."""
    features: list[Source] = []
    for position, (source, name) in enumerate(zip(columns, schema.labels, strict=True)):
        features += _ColumnInputs(graph, source, name).features(schema.reader(position))
    if not features:
        raise ValueError("The model ignores every column, so a graph has no input.")
    for pair in schema.pairs:
        left = features[pair.left].read(graph)
        right = features[pair.right].read(graph)
        if pair.operation != LEVELS:
            features.append(Source(graph.op(pair.operation, left, right)))
            continue
        # A graph counts each category's levels from 0, and a table across them all.
        first_left = schema.first_level[schema.place(pair.left)]
        first_right = schema.first_level[schema.place(pair.right)]
        offset = int(join_levels(first_left, first_right))
        both = graph.cast(graph.op("Add", graph.op("Mul", left, STRIDE), right), float)
        known = {each - offset: level for level, each in enumerate(pair.known)}
        features.append(Source(graph.look_up(both, known, len(known))))
    numbers = [features[j] for j in schema.numeric]
    levels = [graph.op("Squeeze", features[j].tensor, [1]) for j in schema.categorical]
    return Tensors(join(graph, numbers) if numbers else None, levels, graph.ones())


class _ColumnInputs:
    """The inputs of one column. All but the first have a suffix after its name."""

    def __init__(self, graph: Graph, source: Source, name: Hashable) -> None:
        self.graph = graph
        self.source = source
        self.name = name

    def features(self, reader: Reader) -> list[Source]:
        """Return the features that a reader makes of this column."""
        if isinstance(reader, Number):
            return self._number(reader)
        if isinstance(reader, Date):
            return self._date(reader)
        if isinstance(reader, Text):
            features = self._score_and_length(reader)
            if reader.category:
                features.append(self._levels(reader.category))
            if number := reader.number:
                features += self._numbered(number.places, number.numbers, start=0)
            return features
        if isinstance(reader, Ranks):
            ranks = np.append(np.arange(len(reader.levels)), np.nan)
            return [Source(self.graph.op("Gather", ranks, self._levels(reader).tensor))]
        return [self._levels(reader)] if isinstance(reader, Category) else []

    def _input(self, suffix: str, dtype: type, make: Callable[[Column], Array]) -> str:
        if not self.source.is_input or self.source.width > 1:
            raise ValueError(
                f"Column {self.name!r} reaches the classifier as a date or as text "
                "that it parses, which can be exported only if no step changes it."
            )
        return self.graph.input_made_by(self.source.tensor, suffix, dtype, make)

    def _number(self, reader: Number) -> list[Source]:
        """Return a number, and any further numbers and mark."""
        if self.source.is_input and self.source.width == 1:
            self._input("", np.float64, lambda c: reader.checked_numbers(c)[0])
        later = self._numbered(reader.places, reader.checked_numbers, start=1)
        made = [self.source, *later]
        return made + self._marks(reader.marks, reader.marks_of)

    def _marks(
        self, marks: Category | None, marks_of: Callable[[Column], Column]
    ) -> list[Source]:
        if marks is None:
            return []
        written = written_levels(marks)
        mark = self._input(":mark", object, lambda c: written[marks.match(marks_of(c))])
        return [Source(add_levels(self.graph, mark, marks, self.name))]

    def _numbered(
        self, places: tuple[int, ...], read: Callable[[Column], list[Array]], start: int
    ) -> list[Source]:
        """Return inputs such as ``:second`` for the numbers of a cell from `start`."""

        def nth(index: int) -> Source:
            suffix = f":{ORDINALS[places[index]]}"
            return Source(self._input(suffix, np.float64, lambda c: read(c)[index]))

        return [nth(index) for index in range(start, len(places))]

    def _date(self, reader: Date) -> list[Source]:
        """Return the time itself and its cycles, which follow the local clock."""
        instant = self._input("", np.float64, lambda c: reader.times(c).instants)
        clock = instant
        if reader.cycles and reader.has_own_clock:
            clock = self._input(":clock", np.float64, lambda c: reader.times(c).clocks)
        phases = (self._phase(clock, CYCLES[name]) for name in reader.cycles)
        numbers = [Source(tensor) for tensor in (instant, *phases)]
        return numbers + self._marks(reader.marks, reader.marks_of)

    def _levels(self, category: Category) -> Source:
        if self.source.is_input and self.source.width == 1:
            written = written_levels(category)
            dtype = object if is_text(category) else np.float64
            self._input("", dtype, lambda column: written[category.match(column)])
        column = self.source.read(self.graph, is_text(category))
        return Source(add_levels(self.graph, column, category, self.name))

    def _phase(self, seconds: str, cycle: Cycle) -> str:
        op = self.graph.op
        since = op("Sub", seconds, cycle.start)
        whole = op("Mul", op("Floor", op("Div", since, cycle.period)), cycle.period)
        return op("Floor", op("Div", op("Sub", since, whole), cycle.step))

    def _score_and_length(self, reader: Text) -> list[Source]:
        """Return the score of a cell's words and their number, as `Text.read` does."""

        def make(column: Column) -> Array:
            cells = [*map(" ".join, reader.words(column)), ""]
            return np.array(cells, dtype=object)[column.codes]

        graph = self.graph
        op = graph.op
        split, count = graph.split_words(self._input(":words", object, make))
        length = graph.cast(count, np.float64)
        length = op("Where", op("Equal", count, 0), np.nan, length)
        # Shorter cells are padded with empty text, which has no weight.
        places = {word: place for place, word in enumerate(["", *reader.vocabulary])}
        weights = np.array([0.0, *(reader.weights[word] for word in reader.vocabulary)])
        total = op("Gather", weights, graph.look_up(split, places, 0))
        total = op("ReduceSum", total, [2], keepdims=0)
        return [Source(op("Div", total, op("Sqrt", length))), Source(length)]
