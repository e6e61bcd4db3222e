"""Open a report of format 2, whose pickle names this module and these four classes."""

from typing import Any, Self

import numpy as np


class Study:
    """Takes the saved attributes."""


class _Fields(tuple[Any, ...]):
    """Takes the fields of a saved named tuple."""

    def __new__(cls, *fields: Any) -> Self:
        return super().__new__(cls, fields)


Sample = Output = Partition = _Fields

_OUTPUT = (
    *("score", "ranking", "is_probability", "flagged"),
    *("threshold", "fold_thresholds", "cross_validated"),
)


def report_from_2(state: dict[str, Any]) -> None:
    """Turn the saved `Study` into the state of an `Evaluation`."""
    saved = dict(vars(state.pop("_study")))
    target = dict(
        zip(("positive", "weight", "groups"), saved.pop("sample"), strict=True)
    )
    target["classes"] = classes = np.unique(saved.pop("labels"))
    target["pos_index"] = classes.tolist().index(saved.pop("pos_label"))
    saved["models"] = {
        name: dict(zip(_OUTPUT, fields, strict=True))
        for name, fields in saved.pop("outputs").items()
    }
    saved["groupings"] = saved.pop("partitions")
    state["_evaluation"] = saved | {"target": target}
