"""Convert between records and dicts of arrays, such as ``cv_results_``.

`fields_of` also turns a dataclass into a dict, for saving.
"""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np

from .typing import Array

Columns: TypeAlias = dict[str, Array]


def as_columns(names: Sequence[str], records: Sequence[Sequence[Any]]) -> Columns:
    """Turn records into columns. Text gets the object dtype, as in ``cv_results_``."""
    columns = {}
    for place, name in enumerate(names):
        values = [record[place] for record in records]
        is_text = bool(values) and isinstance(values[0], str)
        columns[name] = np.array(values, dtype=object if is_text else None)
    return columns


def as_records(columns: Columns) -> list[dict[str, Any]]:
    """Turn columns into rows."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def fields_of(instance: Any, but: str = "") -> dict[str, Any]:
    """Return a dataclass's fields as a dict, leaving out the one named `but`.

    Unlike ``dataclasses.asdict`` it copies nothing, and unlike ``vars`` it omits cached
    properties.
    """
    return {f.name: vars(instance)[f.name] for f in fields(instance) if f.name != but}
