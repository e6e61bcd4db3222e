"""What a model knows about the columns of `X`, and the reading of rows by it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .._utils.caller import warn_caller
from .._utils.spelling import listed
from .._utils.typing import Array
from . import header
from .columns import Column
from .frames import UNNAMED_INDEX, Frame, as_frame
from .levels import count_values, learn_levels, match_levels, means_missing
from .matrices import has_infinity, read_matrix, refuse_infinity, refuse_non_tables
from .table import Table
from .text import DATE_REMEDY, text_fault, truth_value, unparsed

MAX_COLUMNS = 2**24

_FAULTS = {
    "date": f"holds dates or times. {DATE_REMEDY}",
    "other": "holds neither real numbers nor categories. Convert it or drop it.",
    "category": "is categorical, but held numbers in fit. Convert it to numbers.",
}


@dataclass
class Schema:
    """The columns of fit. They are known by position, and every field is plain."""

    n_columns: int
    names: list[Any] | None = None  # None for an array
    categories: dict[int, Array] = field(default_factory=dict)  # each one's levels
    blank: list[int] = field(default_factory=list)  # no values, so no type, in fit
    # These two tell how many rows of unseen levels to expect.
    n_rows: int = 0
    n_lone_levels: dict[int, int] = field(default_factory=dict)
    # Ordered categories that are read as numbers: the places of their levels.
    ranked: dict[int, Array] = field(default_factory=dict)
    worded: list[int] = field(default_factory=list)  # "true" and "false" as text
    # Categories in which a gap has a meaning of its own, which unseen values must not
    # get.
    with_gaps: list[int] = field(default_factory=list)

    @property
    def feature_names(self) -> Array | None:
        """The names as ``feature_names_in_`` holds them: only if all are strings."""
        if not header.are_strings(self.names):
            return None
        return np.array(self.names, dtype=object)

    @property
    def labels(self) -> Array:
        """The names of any kind, or "x0", "x1" and so on."""
        names = self.names or (f"x{j}" for j in range(self.n_columns))
        return np.fromiter(names, object, self.n_columns)

    @property
    def level_counts(self) -> list[int]:
        """Each categorical column's levels: known, missing and, if apart, unseen."""
        apart = set(self.with_gaps)
        return [len(known) + 1 + (j in apart) for j, known in self.categories.items()]

    @property
    def numeric(self) -> Array:
        """The positions of the columns that a `Table` holds as numbers."""
        return np.delete(np.arange(self.n_columns), list(self.categories))

    def with_blank_columns(self, table: Table) -> Self:
        """Add the columns of a frame that had a numeric type in fit, but no values."""
        if self.names is None or not isinstance(numbers := table.numbers, np.ndarray):
            return self
        maybe = np.flatnonzero(np.isnan(numbers[0]))
        empty = [j for j in maybe if np.isnan(numbers[:, j]).all()]
        return replace(self, blank=sorted({*self.blank, *self.numeric[empty].tolist()}))

    def read(self, X: Any, name: str = "X") -> Table:
        """Check `X` against the schema, and split it into numbers and levels."""
        frame = as_frame(X)
        if frame is None:
            numbers = self._read_matrix(X, name)
            return Table(numbers, np.empty((numbers.shape[0], 0), np.int32))
        header.check_names(header.plain_names(frame.labels), self.names, name)
        _refuse_empty(frame, name)
        self._check_width(frame.shape[1], name)
        return Table(self._read_numbers(frame, name), self._read_levels(frame, name))

    def to_state(self) -> dict[str, Any]:
        """Return the schema as plain values, for a saved model."""
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)

    @classmethod
    def from_format_1(
        cls, categories: dict[int, Array], n_columns: int, feature_names: Array | None
    ) -> Self:
        if feature_names is None:
            return cls(n_columns, None, categories)
        # Format 1 counted an Arrow table's row labels, but did not read them.
        names = [name for name in feature_names if not UNNAMED_INDEX.fullmatch(name)]
        return cls(len(names), names, categories)

    def _check_width(self, n_columns: int, name: str) -> None:
        if n_columns != self.n_columns:
            raise ValueError(
                f"{name} has {n_columns} features, but {header.ESTIMATOR} is expecting "
                f"{self.n_columns} features as input."
            )

    def _read_matrix(self, X: Any, name: str) -> Any:
        if self.categories or self.ranked:
            refuse_non_tables(X, name)
            header.check_names(_foreign_names(X), self.names, name)
            raise ValueError(
                f"{name} must be a data frame, because the model was fitted on one "
                "with categorical columns."
            )
        numbers = read_matrix(X, name)
        header.check_names(_foreign_names(X), self.names, name)
        self._check_width(numbers.shape[1], name)
        return numbers

    def _read_numbers(self, frame: Frame, name: str) -> Array:
        """Read the numeric types in one block, and any others one at a time."""
        singly = set(frame.outside_block()).difference(self.categories)
        singly.update(self.ranked)
        positions: Any = range(self.n_columns)
        if self.categories:
            positions = [j for j in positions if j not in self.categories]
        if not positions:
            return np.empty((frame.shape[0], 0), np.float32)
        if singly:
            numbers = self._read_mixed(frame, positions, singly, name)
        else:
            numbers = frame.block(positions if self.categories else None)
        if has_infinity(numbers):
            refuse_infinity(numbers, [frame.labels[j] for j in positions], name)
        return numbers

    def _read_mixed(
        self, frame: Frame, positions: list[int], singly: set[int], name: str
    ) -> Array:
        numbers = np.full((frame.shape[0], len(positions)), np.nan, order="F")
        if block := [i for i, j in enumerate(positions) if j not in singly]:
            numbers[:, block] = frame.block([positions[i] for i in block])
        for i, j in enumerate(positions):
            if j in self.ranked:
                places = self._match(frame, j, self.ranked[j], name)
                numbers[:, i] = np.where(places < len(self.ranked[j]), places, np.nan)
            elif j in singly and j in self.blank:
                if frame.column(j).kind() in ("text", "category"):
                    self._match(frame, j, np.empty(0), name)  # for its warning
            elif j in singly:
                numbers[:, i] = _read_as_numbers(
                    frame.column(j), name, j in self.worded
                )
        return numbers

    def _read_levels(self, frame: Frame, name: str) -> Array:
        levels = np.empty((frame.shape[0], len(self.categories)), np.int32)
        first = 0
        for i, (j, count) in enumerate(
            zip(self.categories, self.level_counts, strict=True)
        ):
            found = self._match(frame, j, self.categories[j], name)
            levels[:, i] = first + np.minimum(found, count - 1)
            first += count
        return levels

    def _match(self, frame: Frame, position: int, known: Array, name: str) -> Array:
        rarity = self.n_rows, self.n_lone_levels.get(position, 0)
        is_average = position in self.with_gaps and position in self.categories
        counts_as = "an average one" if is_average else "missing"
        return match_levels(frame.column(position), known, *rarity, name, counts_as)


def learn_schema(X: Any, weight: Array | None) -> Schema:
    """Learn the columns of `X`, and refuse those that a fit cannot use.

    Only rows with weight give levels. Infinity is left for `Schema.read` to find.
    """
    frame = as_frame(X)
    shape: Any = getattr(frame or X, "shape", ())
    if len(shape) != 2:
        shape = read_matrix(X, "X").shape
    if shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has {shape[1]:,} columns; the limit is {MAX_COLUMNS:,}. Drop the "
            "empty ones, or hash into fewer."
        )
    if frame is None:
        return Schema(shape[1], _foreign_names(X))

    _refuse_empty(frame, "X")
    names = header.plain_names(frame.labels)
    n_rows = shape[0] if weight is None else int(np.count_nonzero(weight))
    schema = Schema(len(names), names, n_rows=n_rows)
    others = frame.outside_block()
    misread = header.misreading(names)
    for position in others:
        column = frame.column(position)
        if fault := _learn_column(schema, position, column, weight):
            raise ValueError(f"{misread} Column {column.name!r} of X {fault}".lstrip())
    if misread:
        warn_caller(misread)
    header.warn_of_row_numbers(frame, names, others)
    return schema


def _learn_column(
    schema: Schema, position: int, column: Column, weight: Array | None
) -> str | None:
    """Enter a column in the schema, or return what is wrong with it."""
    kind = column.kind()
    if kind not in ("category", "text", "empty"):
        return _FAULTS.get(kind)
    codes, values = column.factorize()
    counts = count_values(codes, values, weight)
    if kind != "category":
        if not counts:
            schema.blank.append(position)
            return None
        if all(truth_value(value) is not None for value in counts):
            schema.worded.append(position)
            return None
        if fault := text_fault(counts, values):
            return fault
    schema.categories[position] = learn_levels(counts, column.name)
    if counts.total() < schema.n_rows:
        schema.with_gaps.append(position)
    schema.n_lone_levels[position] = list(counts.values()).count(1)
    return None


def _read_as_numbers(column: Column, name: str, is_worded: bool) -> Array | float:
    """Read a column that held numbers or booleans in fit, but has another type."""
    kind = column.kind()
    if kind == "number":
        return column.numbers()
    if kind == "empty":
        return np.nan
    fault = _FAULTS.get(kind)
    if kind == "text":
        codes, values = column.factorize()
        numbers = [np.nan if means_missing(v) else truth_value(v) for v in values]
        strays = [
            v for v, number in zip(values, numbers, strict=True) if number is None
        ]
        if strays and is_worded:
            warn_caller(
                f"Column {column.name!r} of {name} was true or false in fit, so "
                f"{listed(strays)} count as missing."
            )
        if is_worded or not strays:
            return np.array([*numbers, np.nan], float)[codes]
        fault = f"was numeric or empty in fit, but holds text{unparsed(values)}"
    raise ValueError(f"Column {column.name!r} of {name} {fault}")


def _refuse_empty(frame: Frame, name: str) -> None:
    if 0 in frame.shape:
        raise ValueError(f"{name} is empty: its shape is {frame.shape}.")


def _foreign_names(X: Any) -> list[Any] | None:
    """Return the names of another library's frame, which is read as an array."""
    labels = getattr(X, "columns", None)
    return None if labels is None else header.plain_names(list(labels))
