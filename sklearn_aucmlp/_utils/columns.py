"""Convert between rows and dicts: tables like ``cv_results_``, and saved fields."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np

from .typing import Array

Columns: TypeAlias = dict[str, Array]


def as_columns(names: Sequence[str], records: Sequence[Sequence[Any]]) -> Columns:
    """Turn rows into columns. Text stays Python's, as in ``cv_results_``."""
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
    """Return a dataclass's fields, without its cached properties and without copies."""
    return {f.name: vars(instance)[f.name] for f in fields(instance) if f.name != but}
