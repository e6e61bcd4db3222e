"""Save a reader as plain values, so that a pickle names no reader's module."""

from typing import Any

from ..._utils.columns import fields_of
from .base import Reader
from .notation import Notation
from .zones import Zone

_NESTED = "marks", "category", "number"  # the fields that may hold another reader
_TUPLES = {"notation": Notation, "zone": Zone}  # and those that may hold a named tuple


def reader_state(reader: Reader) -> dict[str, Any]:
    """Return a reader's fields as plain values, and its class's name as "reader"."""
    state = fields_of(reader)
    for key, value in state.items():
        if key in _NESTED and value:
            state[key] = reader_state(value)
        elif key in _TUPLES and value:
            state[key] = value._asdict()
    return state | {"reader": type(reader).__name__}


def saved_reader(state: dict[str, Any]) -> Reader:
    """Return the reader that `reader_state` describes."""
    fields = dict(state)
    make_reader = Reader.by_name[fields.pop("reader")]
    for key, value in fields.items():
        if key in _NESTED and value:
            fields[key] = saved_reader(value)
        elif key in _TUPLES and value:
            fields[key] = _TUPLES[key](**value)
    return make_reader(**fields)
