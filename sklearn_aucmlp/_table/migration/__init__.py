"""Bring a saved schema, which is plain values, from each format to the next.

The modules beside this one parse numbers and dates as formats 1 to 4 did. Those models
learnt from these readings, faults included, so they must not change. No new fit uses
them.
"""

from typing import Any

from .date import DateOf4
from .number import NumberOf4

_IDEOGRAPHS = "\u3040-\u30ff\u4e00-\u9fff"
WORD_OF_4 = rf"[^\W_{_IDEOGRAPHS}]+|[{_IDEOGRAPHS}]"


def schema_from_4(schema: dict[str, Any]) -> dict[str, Any]:
    """Return the state of a format 4 schema in format 5.

    It must give the same features as it did, in the same order, since the saved
    members and histograms refer to them by number.
    """
    readers = {j: _reader_from_4(each) for j, each in schema["readers"].items()}
    return schema | {
        "readers": readers,
        # A column of plain numbers has no reader, but may later arrive as text.
        "plain": {"reader": NumberOf4.__name__},
        "estimator": "AUCMLPClassifier",
    }


def _reader_from_4(state: dict[str, Any]) -> dict[str, Any]:
    state = dict(state)
    match state["reader"]:
        case "Text":
            state["pattern"] = WORD_OF_4
        case "Number":
            state["reader"] = NumberOf4.__name__
            state["places"] = (0, 1) if state.pop("has_second") else (0,)
        case "Date":
            state["reader"] = DateOf4.__name__
            state["zone_name"] = state.pop("zone")
    return state
