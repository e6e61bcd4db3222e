"""Save a reader as plain values, so that a pickle names no reader's module."""

from typing import Any

from ..._utils.columns import fields_of
from .base import Ignored, Reader
from .category import Category, Ranks
from .date import Date
from .format_4.date import DateOf4
from .format_4.number import NumberOf4
from .notation import Notation
from .number import Number
from .text import Text
from .zones import Zone

_CLASSES = Category, Date, DateOf4, Ignored, Number, NumberOf4, Ranks, Text
_READERS = {cls.__name__: cls for cls in _CLASSES}
_NESTED = "marks", "category", "number"  # the fields that may hold another reader
_TUPLES = {"notation": Notation, "zone": Zone}  # and those that may hold a named tuple


def reader_state(reader: Any) -> dict[str, Any]:
    state = fields_of(reader)
    nested = {key: reader_state(state[key]) for key in _NESTED if state.get(key)}
    tuples = {key: state[key]._asdict() for key in _TUPLES if state.get(key)}
    return state | nested | tuples | {"reader": type(reader).__name__}


def saved_reader(state: dict[str, Any]) -> Reader:
    nested = {key: saved_reader(state[key]) for key in _NESTED if state.get(key)}
    tuples = {key: _TUPLES[key](**state[key]) for key in _TUPLES if state.get(key)}
    state = state | nested | tuples
    return _READERS[state.pop("reader")](**state)
