"""Remember how each column of `X` was read in fit, and read later rows alike.

Each column's reader turns it into *features*, the columns of a `Table`. Features are
numbered in the order of the columns that they come from, and pairs come last.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.columns import Columns
from .._utils.typing import Array, Matrix
from . import header
from .frames import Frame, as_frame
from .matrices import matrix_as_frame, read_matrix
from .pairs import LEVELS, Pair
from .readers.base import Feature, Ignored, Reader
from .readers.category import Category, Ranks
from .readers.date import Date
from .readers.number import Number
from .readers.state import reader_state, saved_reader
from .readers.text import Text
from .table import Table

R = TypeVar("R", bound=Reader)
PLAIN = Number()  # the reader of a column that holds nothing but numbers
OTHER = "(other)"  # how pooled and unseen levels are shown


@dataclass(frozen=True)
class Schema:
    """How each column of fit is read. Columns are identified by their position."""

    n_columns: int
    names: list[Any] | None = None  # None for an array
    # `PLAIN` readers are left out, as a sparse matrix may have millions of columns.
    readers: dict[int, Reader] = field(default_factory=dict)
    pairs: list[Pair] = field(default_factory=list)
    plain: Reader = PLAIN  # which differs in a model of an older format
    estimator: str = "the model"  # what messages call the schema's owner

    def reader(self, position: int) -> Reader:
        return self.readers.get(position, self.plain)

    def of_type(self, kind: type[R]) -> dict[int, R]:
        """Return the readers of one type, by the positions of their columns."""
        return {j: each for j, each in self.readers.items() if isinstance(each, kind)}

    def by_position(self, settings: Any, argument: str) -> dict[int, Any]:
        """Key a user's dict, such as ``column_types``, by the columns' positions.

        Its keys are names, or positions if no column has a number as its name.
        """
        names = self.names or []
        keys = dict(settings.items())
        position_of = {name: position for position, name in enumerate(names)}
        if header.are_strings(names):
            position_of |= {position: position for position in range(self.n_columns)}
        if unknown := [key for key in keys if key not in position_of]:
            hint = "" if names else " X has no column names, so give positions."
            raise ValueError(
                f"{argument} names {unknown[:5]}, which are not columns of X.{hint}"
            )
        if shared := [k for k, n in Counter(names).items() if n > 1 and k in keys]:
            raise ValueError(
                f"{argument} names {shared[0]!r}, which is the name of several "
                "columns. Rename them, or give positions."
            )
        counts = Counter(position_of[key] for key in keys)
        if twice := [names[position] for position, n in counts.items() if n > 1]:
            raise ValueError(f"{argument} has {twice[0]!r} twice, by name and place.")
        return {position_of[key]: value for key, value in keys.items()}

    def as_column_types(self) -> dict[Any, Reader]:
        """Return the ``column_types`` with which another fit reads columns alike."""
        if self.names and len(set(self.names)) == self.n_columns:
            return {name: self.reader(j) for j, name in enumerate(self.names)}
        return {j: self.reader(j) for j in range(self.n_columns)}

    @property
    def labels(self) -> Array:
        """The columns' names, or "x0", "x1" and so on, as an object array."""
        names = self.names or (f"x{j}" for j in range(self.n_columns))
        return np.fromiter(names, object, self.n_columns)

    @cached_property
    def first_feature(self) -> Array:
        """The number of each column's first feature, of shape (n_columns + 1,).

        The last entry is the number of the first pair.
        """
        counts = np.ones(self.n_columns, np.intp)
        counts[list(self.readers)] = [len(r.features) for r in self.readers.values()]
        return np.append(0, np.cumsum(counts))

    @property
    def first_pair(self) -> int:
        """The number of the first pair, which follows all the columns' features."""
        return int(self.first_feature[-1])

    @property
    def n_features(self) -> int:
        return self.first_pair + len(self.pairs)

    @cached_property
    def features(self) -> dict[int, Feature]:
        """The features that do not come from a `PLAIN` column, by their numbers."""
        features: dict[int, Feature] = {}
        for position, reader in self.readers.items():
            features.update(
                enumerate(reader.features, int(self.first_feature[position]))
            )
        features.update(
            enumerate((pair.feature for pair in self.pairs), self.first_pair)
        )
        return features

    @cached_property
    def leading(self) -> Array:
        """The first feature of each column that has any. It shows the column's gaps."""
        return self.first_feature[:-1][np.diff(self.first_feature) > 0]

    @cached_property
    def drifting(self) -> list[int]:
        """The features in which later rows are bound to differ from those of fit."""
        return sorted(j for j, each in self.features.items() if each.drifts)

    @cached_property
    def categorical(self) -> list[int]:
        """The features that a `Table` holds as levels."""
        return sorted(j for j, each in self.features.items() if each.n_levels)

    @cached_property
    def numeric(self) -> Array:
        """The features that a `Table` holds as numbers."""
        return np.delete(np.arange(self.n_features), self.categorical)

    @cached_property
    def level_counts(self) -> list[int]:
        return [self.features[number].n_levels for number in self.categorical]

    @cached_property
    def first_level(self) -> Array:
        """Where the levels of each categorical feature start, among all levels."""
        return np.cumsum([0, *self.level_counts], dtype=np.int32)[:-1]

    @cached_property
    def sources(self) -> Array:
        """The two columns of `X` behind each feature: (n_features, 2).

        Only a pair has two different ones.
        """
        own = np.arange(self.n_columns).repeat(np.diff(self.first_feature))
        operands = np.array(
            [(pair.left, pair.right) for pair in self.pairs], np.intp
        ).reshape(-1, 2)
        return np.vstack([np.column_stack([own, own]), own[operands]])

    def place(self, feature: int) -> int:
        """Return where a feature is among a table's `numbers` or among its `levels`."""
        n_before = bisect_left(self.categorical, feature)
        return n_before if feature in self.categorical else feature - n_before

    def label(self, feature: int, value: float) -> str:
        """Return a value of a column's feature in words, such as "Monday" or "rent".

        A level is counted from 0 within its feature. A pair's value is just a number.
        """
        if feature >= self.first_pair:
            return PLAIN.label(0, value)
        position = int(self.sources[feature, 0])
        place = feature - int(self.first_feature[position])
        return self.reader(position).label(place, value)

    def first_number(self, position: int) -> int:
        """Return where a column's first feature is among a table's `numbers`."""
        return self.place(int(self.first_feature[position]))

    def add_up_by_column(self, values: Matrix) -> Matrix:
        """Sum values of shape (n_rows, n_features) into (n_rows, n_columns).

        A pair's value is split equally between its two columns.
        """
        if not (self.readers or self.pairs):
            return values
        features = np.arange(self.n_features).repeat(2)
        shares = np.full(len(features), 0.5), (features, self.sources.ravel())
        return values @ sparse.csr_array(shares, (self.n_features, self.n_columns))

    def describe(self) -> Columns:
        """Return the classifier's ``columns_``."""
        readers = list(map(self.reader, range(self.n_columns)))
        return {
            "feature": self.labels,
            "type": np.array([reader.type for reader in readers], dtype=object),
            "detail": np.array([reader.detail for reader in readers], dtype=object),
        }

    def locate(self, X: Any, name: str = "X") -> tuple[Frame, list[int]]:
        """Return `X` as a frame, and the position in it of each column of fit.

        An ignored column that is absent gets -1.
        """
        if frame := as_frame(X, name):
            names = header.names_of(frame)
        else:  # an array has no names, but the frame of another library may
            frame = matrix_as_frame(X, name)
            names = header.names_of(X)
        places = self._match(names, frame.shape[1], name)
        header.refuse_empty(frame)
        return frame, list(range(self.n_columns)) if places is None else places

    def read(self, X: Any, name: str = "X") -> Table:
        """Check `X` against the schema, and split it into numbers and levels."""
        frame = as_frame(X, name)
        if frame is None and not self.readers:
            numbers = read_matrix(X, name)
            if places := self._match(header.names_of(X), numbers.shape[1], name):
                numbers = numbers[:, places]
            return self.with_pairs(Table.of_numbers(numbers))
        frame, places = self.locate(frame or X, name)
        if self.readers or frame.outside_block():
            return self.with_pairs(self._read_by_column(frame, places))
        numbers = frame.block(None if places == list(range(frame.shape[1])) else places)
        return self.with_pairs(Table.of_numbers(numbers))

    def values(self, X: Any, position: int) -> pd.Series | None:
        """Return one column as it is read, for the report and the plots.

        It holds floats, times or levels, with pooled levels shown as "(other)". The
        result is None for an ignored column, and for text that does not repeat.
        """
        frame, places = self.locate(X)
        reader = self.reader(position)
        if isinstance(reader, Text) and reader.category:
            reader = reader.category
        if isinstance(reader, Ignored | Text):
            return None
        column = frame.column(places[position])
        if isinstance(reader, Category):
            known = list(map(str, reader.levels))
            levels = pd.Categorical(
                np.array([*known, None, OTHER], dtype=object)[reader.match(column)],
                categories=list(dict.fromkeys([*known, OTHER])),
                ordered=isinstance(reader, Ranks),
            )
            return pd.Series(levels).cat.remove_unused_categories()
        if isinstance(reader, Date):
            clocks = reader.times(column).clocks
            return pd.Series((clocks * 1e3).astype("datetime64[ms]"))
        return pd.Series(reader.read(column)[0])

    def with_pairs(self, table: Table) -> Table:
        """Compute and append the pair features that a table does not have yet."""
        if not self.pairs:
            return table
        numbers, levels = table
        n_absent = self.n_features - numbers.shape[1] - levels.shape[1]
        numbers = numbers.toarray() if sparse.issparse(numbers) else numbers
        new_numbers = [numbers]
        new_levels = [levels]
        for feature in range(self.n_features - n_absent, self.n_features):
            pair = self.pairs[feature - self.first_pair]
            left = self.place(pair.left)
            right = self.place(pair.right)
            if pair.operation == LEVELS:
                first = self.first_level[self.place(feature)]
                new_levels.append(
                    first + pair.compute(levels[:, left], levels[:, right])
                )
            else:
                new_numbers.append(pair.compute(numbers[:, left], numbers[:, right]))
        levels = np.column_stack(new_levels).astype(np.int32)
        return Table(np.column_stack(new_numbers), levels)

    def to_state(self) -> dict[str, Any]:
        """Return the schema as plain values, for a saved model."""
        return {
            "n_columns": self.n_columns,
            "names": self.names,
            "readers": {j: reader_state(each) for j, each in self.readers.items()},
            "pairs": list(map(tuple, self.pairs)),
            "plain": reader_state(self.plain),
            "estimator": self.estimator,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(
            n_columns=state["n_columns"],
            names=state["names"],
            readers={j: saved_reader(each) for j, each in state["readers"].items()},
            pairs=[Pair(*pair) for pair in state["pairs"]],
            plain=saved_reader(state["plain"]),
            estimator=state["estimator"],
        )

    def _match(
        self, names: list[Any] | None, width: int, name: str
    ) -> list[int] | None:
        """Return where `X` has each column of fit, or None if they are in place."""
        if names == self.names and width == self.n_columns:
            return None
        places = header.match_names(
            names,
            self.names,
            optional=set(self.of_type(Ignored)),
            name=name,
            estimator=self.estimator,
        )
        if places is None and width != self.n_columns:
            raise ValueError(
                f"{name} has {width} features, but {self.estimator} is expecting "
                f"{self.n_columns} features as input."
            )
        return places

    def _read_by_column(self, frame: Frame, places: list[int]) -> Table:
        """Read the plain numbers in one block, and the other columns one at a time."""
        numbers: list[Array | None] = []  # None stands for a column of the block
        levels: list[Array] = []
        in_block = []
        outside = set(frame.outside_block())
        for position, place in enumerate(places):
            reader = self.reader(position)
            if reader is self.plain and place not in outside:
                numbers.append(None)
                in_block.append(place)
            elif features := reader.features:
                vectors = reader.read(frame.column(place))
                for feature, vector in zip(features, vectors, strict=True):
                    if feature.n_levels:
                        levels.append(vector)
                    else:
                        numbers.append(vector)

        n_rows = frame.shape[0]
        matrix = frame.block(in_block) if in_block else np.empty((n_rows, 0))
        if len(in_block) < len(numbers):
            block = iter(matrix.T)
            matrix = np.array([next(block) if v is None else v for v in numbers]).T
        codes = np.array(levels, np.int32).reshape(-1, n_rows).T
        return Table(matrix, np.add(codes, self.first_level[: len(levels)], order="C"))
