"""Choose a reader for each column of the training table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._utils.caller import unusual_values_expected, warn_of_unusual_values
from .._utils.spelling import listed, means_missing
from .._utils.typing import Array
from . import header, identifiers
from .columns import Column
from .directions import read_directions
from .frames import Frame, as_frame
from .matrices import matrix_as_frame, read_matrix
from .pairs import Pair
from .readers.base import Ignored, Reader, Unreadable
from .readers.category import Category, Ranks
from .readers.date import Date
from .readers.number import Number
from .readers.text import Text, words
from .schema import PLAIN, Schema
from .target import Target

MAX_COLUMNS = 2**24  # so that one number for each column still takes little memory
# A column may hold people's names if its first NAMES_TRIED distinct cells have at most
# this many words on average. Longer cells that repeat are taken for copied messages.
MAX_WORDS_IN_A_NAME, NAMES_TRIED = 5, 100
# Each date is paired with this many later ones. That is every pair of up to four dates,
# and keeps the cost of more dates in proportion to their number.
DATE_PARTNERS = 3
TYPES = "number", "category", "date", "text", "ignore"
EMPTY, CONSTANT, DECLARED = "empty", "constant", "column_types says so"


def learn_schema(
    X: Any,
    target: Target | None = None,
    column_types: Any = None,
    monotonic_cst: Any = None,
    *,
    keep_numbers: bool = False,
) -> Schema:
    """Learn how to read each column. One error lists all that cannot be read.

    With `keep_numbers`, no column of a numeric type is ignored unless declared so.
    """
    frame = as_frame(X)
    if frame is not None:
        header.refuse_empty(frame)
        header.refuse_misread(frame)
    schema = detect_schema(
        frame or X, target, column_types, monotonic_cst, keep_numbers=keep_numbers
    )
    if faults := schema.of_type(Unreadable):
        raise ValueError("\n".join(each.reason for each in faults.values()))
    _warn_of_identifiers(schema)
    return schema


def detect_schema(
    X: Any,
    target: Target | None = None,
    column_types: Any = None,
    monotonic_cst: Any = None,
    *,
    keep_numbers: bool = False,
) -> Schema:
    """Do what `learn_schema` does, but let a faulty column be `Unreadable`."""
    frame = as_frame(X)
    shape: Any = getattr(frame or X, "shape", ())
    if len(shape) != 2:
        shape = (read_matrix(X, "X") if not column_types else np.array(X, object)).shape
    if shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has {shape[1]:,} columns; the limit is {MAX_COLUMNS:,}. Drop the "
            "empty ones, or hash into fewer."
        )
    schema = Schema(shape[1], header.names_of(frame or X))
    declared = _declared_types(column_types, schema)
    if frame is None and not declared:
        return schema
    keep_numbers = keep_numbers or frame is None
    frame = frame or matrix_as_frame(X, "X")
    directions = read_directions(monotonic_cst, schema)
    groups = target.groups if target else None

    is_all_declared = len(declared) == schema.n_columns
    suspects = (
        [] if keep_numbers or is_all_declared else _suspect_numbers(frame, target)
    )
    readers = {}
    for position in sorted({*frame.outside_block(), *declared, *suspects}):
        kind = declared.get(position)
        if isinstance(kind, Ignored) or kind == PLAIN:  # nothing is learnt of these
            readers[position] = kind
            continue
        column = frame.column(position)
        is_constrained = bool(directions[position])
        try:
            if kind is None:
                reader = _detect_reader(column, target, is_constrained)
            elif isinstance(kind, Reader):
                reader = kind.relearn(column, groups)
            else:
                reader = _declared_reader(column, kind, target)
            readers[position] = _constrain(reader, column) if is_constrained else reader
        except ValueError as error:
            readers[position] = Unreadable(str(error))
    schema = replace(schema, readers={j: r for j, r in readers.items() if r != PLAIN})
    return replace(schema, pairs=_date_differences(schema, frame, directions))


def _declared_types(column_types: Any, schema: Schema) -> dict[int, Any]:
    """Check ``column_types``, and return its types by the columns' positions.

    For a fold, the types are the whole table's readers. See `_cv/reading.py`.
    """
    if column_types is None:
        return {}
    if not hasattr(column_types, "items"):
        raise ValueError(
            "column_types must be a dict from a column's name or position to its "
            f"type; got {column_types!r}."
        )
    # The steps of a pipeline may make other columns of a fold than of the whole table.
    present = {*(schema.names or []), *range(schema.n_columns)}
    column_types = {
        key: kind
        for key, kind in column_types.items()
        if key in present or not isinstance(kind, Reader)
    }
    declared = schema.by_position(column_types, "column_types")
    for kind in declared.values():
        is_known = isinstance(kind, str) and (kind in TYPES or "%" in kind)
        if not (is_known or isinstance(kind, Reader)):
            raise ValueError(
                f"column_types must hold {listed(TYPES)} or a date format such as "
                f"'%d/%m/%Y'; got {kind!r}."
            )
    return declared


def _suspect_numbers(frame: Frame, target: Target | None) -> Iterator[int]:
    """Yield the numeric columns that may be constants or identifiers."""
    others = frame.outside_block()
    positions = np.delete(np.arange(frame.shape[1]), others)
    if len(positions):
        numbers = frame.block(positions.tolist() if others else None)
        head = numbers[: identifiers.SCREENED_ROWS]
        is_flat = (head == head[0]).all(axis=0) | np.isnan(head).all(axis=0)
        yield from positions[is_flat].tolist()
        for j in identifiers.may_be_identifiers(numbers):
            if identifiers.numeric_identifier(numbers[:, j], target):
                yield int(positions[j])


def _detect_reader(
    column: Column, target: Target | None, is_constrained: bool
) -> Reader:
    """Try each type of column in turn, and return the first reader that accepts it.

    A numeric column with a monotonic constraint is never taken for an identifier.
    """
    groups = target.groups if target else None
    if reason := _lacks_information(column):
        return Ignored(reason)
    if column.kind == "category":
        return Category.learn(column, groups, "marked")
    if column.kind in ("date", "objects") and (date := Date.learn(column)):
        return date
    if number := Number.learn(column, groups):
        # An identifier may end in a letter, but has no currency or other unit.
        if is_constrained or not re.fullmatch("[a-z]?", number.unit or ""):
            return number
        with unusual_values_expected():  # `Schema.read` warns of them later
            reason = identifiers.numeric_identifier(number.read(column)[0], target)
        return Ignored(reason) if reason else number

    codes, values = column.factorize()
    n_words = np.mean([words(value).count(" ") + 1 for value in values[:NAMES_TRIED]])
    is_short = n_words <= MAX_WORDS_IN_A_NAME
    if is_short and (reason := identifiers.names_people(codes, target)):
        return Ignored(reason)
    if text := Text.learn(column, groups):
        return text
    category = Category.learn(column, groups)
    if reason := identifiers.distinct_text(codes):
        return Ignored(reason)
    if not (category.levels or category.expects_gaps):
        return Ignored(identifiers.ALL_RARE)
    # The spellings of one value may have made a constant look like several values.
    is_constant = len(category.levels) == 1 and not category.has_other_level
    return Ignored(CONSTANT) if is_constant else category


def _declared_reader(column: Column, kind: str, target: Target | None) -> Reader:
    """Return the reader of the type that the user gave, or raise if it cannot read."""
    groups = target.groups if target else None
    if kind == "ignore":
        return Ignored(DECLARED)
    if _lacks_information(column) == EMPTY:
        return Ignored(EMPTY)
    reader: Reader | None
    if kind == "category":
        reader = Category.learn(column, groups, "marked")
    elif kind == "number":
        reader = Number.learn(column, groups, is_declared=True)
    elif kind == "text":
        reader = Text.learn(column, groups, is_declared=True)
    else:
        reader = Date.learn(column, "" if kind == "date" else kind)
    if reader is None:
        raise ValueError(
            f"{column} cannot be read as {kind!r}, which column_types says it is. It "
            f"holds {listed(column.factorize()[1], 3)}."
        )
    return reader


def _lacks_information(column: Column) -> str | None:
    """Return EMPTY or CONSTANT for such a column, and None for any other."""
    if column.kind in ("number", "duration"):
        numbers = column.numbers()
        is_empty = bool(np.isnan(numbers).all())
        is_constant = bool((numbers == numbers[0]).all())
    else:
        codes, values = column.factorize()
        is_empty, is_constant = all(map(means_missing, values)), not codes.any()
    return EMPTY if is_empty else CONSTANT if is_constant else None


def _constrain(reader: Reader, column: Column) -> Reader:
    """Adapt a reader to a monotonic constraint, by keeping only ordered features."""
    if isinstance(reader, Date):
        return replace(reader, cycles=())
    if isinstance(reader, Number):
        return replace(reader, marks=None)
    if isinstance(reader, Category) and (order := column.order()):
        return Ranks([v for v in order if v in reader.levels or not means_missing(v)])
    return reader


def _date_differences(schema: Schema, frame: Frame, directions: Array) -> list[Pair]:
    """Pair each unconstrained date column with the next ones in time."""
    dates = {j: date for j, date in schema.of_type(Date).items() if not directions[j]}
    if len(dates) < 2:
        return []
    seconds = {j: dates[j].seconds(frame.column(j), warn=False) for j in dates}
    ordered = sorted(dates, key=lambda j: np.nanmedian(seconds[j]))
    return [
        Pair("Sub", *schema.first_feature[[later, earlier]].tolist())
        for place, earlier in enumerate(ordered, start=1)
        for later in ordered[place : place + DATE_PARTNERS]
        if dates[earlier].is_time_of_day == dates[later].is_time_of_day
    ]


def _warn_of_identifiers(schema: Schema) -> None:
    found = [
        f"{schema.labels[position]!r} ({reader.reason})"
        for position, reader in schema.of_type(Ignored).items()
        if reader.reason not in (EMPTY, CONSTANT, DECLARED)
    ]
    if found:
        warn_of_unusual_values(
            f"The model ignores these columns of X: {', '.join(found)}. To use one, or "
            "to ignore it without this warning, give its type in column_types. If a "
            "person has several rows, pass groups."
        )
