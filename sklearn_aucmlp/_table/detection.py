"""Choose a reader for each column of the training table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._utils.caller import warn_of_unusual_values
from .._utils.spelling import canonical, listed, means_missing
from .._utils.typing import Array
from . import header, identifiers
from .columns import Column
from .directions import read_directions
from .frames import Frame, as_frame
from .matrices import matrix_as_frame, read_matrix
from .pairs import Pair
from .readers.base import FEW_VALUES, Ignored, Reader, Unreadable, sample_of
from .readers.category import Category, Ranks
from .readers.date import Date
from .readers.number import Number
from .readers.quantities import are_labels, are_measured, has_measurements
from .readers.text import Text
from .readers.words import words
from .schema import PLAIN, Schema
from .target import Target

MAX_COLUMNS = 2**24  # so that one number for each column still takes little memory
# A column may hold people's names if its distinct cells have at most this many words on
# average. Longer cells that repeat are taken for copied messages.
MAX_WORDS_IN_A_NAME = 5
# Each date is paired with this many later ones. That is every pair of up to four dates,
# and keeps the cost of more dates in proportion to their number.
DATE_PARTNERS = 3
TYPES = "number", "category", "date", "text", "ignore"
# Why a column is ignored, unless it is an identifier.
EMPTY = "empty"
CONSTANT = "constant"
DECLARED = "column_types says so"


def learn_schema(
    X: Any,
    target: Target | None = None,
    column_types: Any = None,
    monotonic_cst: Any = None,
    *,
    keep_numbers: bool = False,
    estimator: str = "AUCMLPClassifier",
) -> Schema:
    """Learn how to read each column. One error lists all that cannot be read.

    With `keep_numbers`, no column of a numeric type is ignored unless declared so.
    `estimator` is the name that later messages give to the fitted model.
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
    if frame is not None:
        _warn_of_rare_codes(schema, frame)
    return replace(schema, estimator=estimator)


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
    schema = Schema(
        _count_columns(frame or X, column_types), header.names_of(frame or X)
    )
    declared = _declared_types(column_types, schema)
    if frame is None:  # types are detected only in a frame
        if not declared:
            return schema
        frame = matrix_as_frame(X, "X")
        keep_numbers = True
    directions = read_directions(monotonic_cst, schema)

    # All other columns are plain numbers.
    positions = {*frame.outside_block(), *declared}
    if not keep_numbers and len(declared) < schema.n_columns:
        positions.update(_suspect_numbers(frame, target))
    readers: dict[int, Reader] = {}
    for position in sorted(positions):
        kind = declared.get(position)
        if isinstance(kind, Ignored):  # a fold does not even look at its cells
            readers[position] = kind
        elif kind != PLAIN:
            reader = _learn_reader(
                frame.column(position),
                kind,
                target,
                is_constrained=bool(directions[position]),
            )
            if reader != PLAIN:
                readers[position] = reader
    schema = replace(schema, readers=readers)
    return replace(schema, pairs=_date_differences(schema, directions))


def _count_columns(X: Any, column_types: Any) -> int:
    """Return the width of any table, and refuse too wide a one."""
    shape = tuple(getattr(X, "shape", ()))
    if len(shape) != 2:  # a list of rows, which may hold text only if it has types
        shape = (np.array(X, object) if column_types else read_matrix(X, "X")).shape
    if shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has {shape[1]:,} columns; the limit is {MAX_COLUMNS:,}. Drop the "
            "empty ones, or hash into fewer."
        )
    return shape[1]


def _learn_reader(
    column: Column,
    kind: str | Reader | None,
    target: Target | None,
    *,
    is_constrained: bool,
) -> Reader:
    """Return a column's reader, given its entry in ``column_types`` if it has one."""
    try:
        if kind is None:
            reader = _detect_reader(column, target, is_constrained)
        elif isinstance(kind, Reader):
            reader = kind.relearn(column, target.groups if target else None)
        else:
            reader = _declared_reader(column, kind, target)
        return _constrain(reader, column) if is_constrained else reader
    except ValueError as error:
        return Unreadable(str(error))


def _declared_types(column_types: Any, schema: Schema) -> dict[int, str | Reader]:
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
            # These checks are made again, but asking a frame for a column is slow.
            cells = numbers[:, j]
            name = frame.labels[positions[j]]
            is_identifier = identifiers.numeric_identifier(cells, name, target)
            if is_identifier or identifiers.are_codes(cells, name):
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
        return _marked_reader(column, groups)
    if column.kind in ("date", "objects") and (date := Date.learn(column)):
        return date.with_marks(column, groups)
    if number := Number.learn(column, groups):
        if is_constrained or are_measured(column):
            return number
        if reason := _identifies(number, column, target):
            text = Text.learn(column, groups) if column.kind == "objects" else None
            return replace(text, number=None) if text else Ignored(reason)
        # Under a header such as "Flight #", "402/46" is a code.
        is_code = len(number.places) > 1 and identifiers.says_number(column.name)
        first = number.numbers(column)[0]
        if not (is_code or identifiers.are_codes(first, column.name)):
            return number
    return _reader_of_words(column, target)


def _marked_reader(column: Column, groups: Array | None) -> Reader:
    """Read a categorical type, which may also be just a compact way to store text."""
    if len(column.distinct) <= FEW_VALUES:
        return Category.learn(column, groups, "marked")
    is_mostly_distinct = len(column.distinct) > column.n_filled / 2
    try:
        if date := Date.learn(column):
            return date.with_marks(column, groups)
    except ValueError:  # as levels, dates that repeat need no format
        if is_mostly_distinct:
            raise
    are_whole = all(isinstance(form, int) for form in column.map(canonical))
    may_measure = is_mostly_distinct and not (are_whole or are_labels(column))
    number = Number.learn(column, groups) if may_measure else None
    return number or Category.learn(column, groups, "marked")


def _identifies(number: Number, column: Column, target: Target | None) -> str | None:
    """Return the reason to ignore a column's numbers, if one of them is a key."""
    for numbers in number.numbers(column):
        if reason := identifiers.numeric_identifier(numbers, column.name, target):
            return reason
    return None


def _reader_of_words(column: Column, target: Target | None) -> Reader:
    """Tell names, free text, categories and identifiers apart."""
    groups = target.groups if target else None
    codes = column.codes
    n_words = np.mean([len(words(value)) for value in sample_of(column)])
    is_short = n_words <= MAX_WORDS_IN_A_NAME
    if is_short and (reason := identifiers.names_people(codes, target)):
        return Ignored(reason)
    if text := Text.learn(column, groups):
        has_key = text.number and _identifies(text.number, column, target)
        return replace(text, number=None) if has_key else text
    if has_measurements(column):
        number = Number.learn_with_marks(column, groups)
        assert number is not None  # it has just been seen to hold numbers
        return number
    if reason := identifiers.distinct_text(codes):
        return Ignored(reason)
    category = Category.learn(column, groups)
    if not (category.levels or category.expects_gaps):
        return Ignored(identifiers.ALL_RARE)
    # The spellings of one value may have made a constant look like several values.
    n_kinds = len(category.levels) + category.has_other_level + category.expects_gaps
    return Ignored(CONSTANT) if n_kinds == 1 else category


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
        date = Date.learn(column, "" if kind == "date" else kind, is_declared=True)
        reader = date and date.with_marks(column, groups)
    if reader is None:
        raise ValueError(
            f"{column} cannot be read as {kind!r}, which column_types says it is. It "
            f"holds {listed(column.distinct, 3)}."
        )
    return reader


def _lacks_information(column: Column) -> str | None:
    """Return EMPTY or CONSTANT for such a column, and None for any other."""
    if column.kind in ("number", "duration", "date"):
        numbers = column.numbers()
        is_empty = bool(np.isnan(numbers).all())
        is_constant = bool((numbers == numbers[0]).all())
        if is_constant and abs(numbers[0]) >= identifiers.EXACT:
            is_constant = len(column.distinct) == 1
    else:
        is_empty = all(map(means_missing, column.distinct))
        is_constant = not column.codes.any()
    if is_empty:
        return EMPTY
    return CONSTANT if is_constant else None


def _constrain(reader: Reader, column: Column) -> Reader:
    """Adapt a reader to a monotonic constraint, by keeping only ordered features."""
    if isinstance(reader, Date):
        return replace(reader, cycles=(), marks=None)
    if isinstance(reader, Number):
        return replace(reader, marks=None)
    if isinstance(reader, Category) and (order := column.order()):
        return Ranks([v for v in order if v in reader.levels or not means_missing(v)])
    return reader


def _date_differences(schema: Schema, directions: Array) -> list[Pair]:
    """Pair each unconstrained date column with the next ones in time."""
    dates = {j: date for j, date in schema.of_type(Date).items() if not directions[j]}
    if len(dates) < 2:
        return []
    ordered = sorted(dates, key=lambda j: dates[j].median)
    time_of = {j: int(schema.first_feature[j]) for j in dates}
    return [
        Pair("Sub", left=time_of[later], right=time_of[earlier])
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


def _warn_of_rare_codes(schema: Schema, frame: Frame) -> None:
    """Warn of categories with digits, if most of their rows can teach nothing."""
    found = []
    for position, reader in schema.of_type(Category).items():
        if reader.role != "found" or not reader.has_other_level:
            continue
        column = frame.column(position)
        with_digits = [each for each in column.distinct if re.search(r"\d", str(each))]
        if len(with_digits) > max(FEW_VALUES, column.n_filled / 2):
            found.append(schema.labels[position])
    if found:
        warn_of_unusual_values(
            f"The model ignores the rare values of these columns of X, which are most "
            f"of their cells: {listed(found, 10)}. They were taken for codes. Give the "
            'type "number" in column_types to use their digits, or another type to '
            "confirm it."
        )
