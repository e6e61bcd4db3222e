"""Save a reader as plain values, so that a pickle names no reader's module."""

from typing import Any

from ..._utils.columns import fields_of
from .base import Ignored, Reader
from .category import Category, Ranks
from .date import Date
from .number import Number
from .text import Text

_READERS = {cls.__name__: cls for cls in (Category, Date, Ignored, Number, Ranks, Text)}
_NESTED = "marks", "category"  # the fields that may hold another reader


def reader_state(reader: Any) -> dict[str, Any]:
    state = fields_of(reader)
    nested = {key: reader_state(state[key]) for key in _NESTED if state.get(key)}
    return state | nested | {"reader": type(reader).__name__}


def saved_reader(state: dict[str, Any]) -> Reader:
    state = state | {key: saved_reader(state[key]) for key in _NESTED if state.get(key)}
    return _READERS[state.pop("reader")](**state)
