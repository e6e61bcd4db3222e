"""Bring a saved schema, which is plain values, from each format to the next."""

from typing import Any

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
        "plain": {"reader": "NumberOf4"},
        "estimator": "AUCMLPClassifier",
    }


def _reader_from_4(state: dict[str, Any]) -> dict[str, Any]:
    state = dict(state)
    match state["reader"]:
        case "Text":
            state["pattern"] = WORD_OF_4
        case "Number":
            state["reader"] = "NumberOf4"
            state["places"] = (0, 1) if state.pop("has_second") else (0,)
        case "Date":
            state["reader"] = "DateOf4"
            state["zone_name"] = state.pop("zone")
    return state
