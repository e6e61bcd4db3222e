"""Read the vectors that come with a report's labels: scores and subgroups."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._cv.data import take_rows
from .._table.vectors import as_vector, distinct_labels, is_missing
from .._utils.caller import warn_caller
from .._utils.typing import Array, Mask
from ..metrics._auc import as_floats
from ..metrics._validation import check_scores
from .evaluation import ALL_ROWS, Grouping

MAX_SUBGROUPS = 100


def named(values: Any, argument: str) -> dict[str, Any] | None:
    """Return a dict's entries or a frame's columns by name; None for anything else."""
    if isinstance(values, Mapping):
        keys = list(values)
    elif hasattr(values, "columns"):
        keys = list(getattr(values, "column_names", values.columns))
    else:
        return None
    repeated = [name for name, n in Counter(map(str, keys)).items() if n > 1]
    if repeated:
        raise ValueError(f"{argument} has the name {repeated[0]!r} more than once.")
    return {str(key): values[key] for key in keys}


def warn_if_reordered(inputs: dict[str, Any]) -> None:
    """Warn of pandas inputs that seem to hold the same rows in different orders."""
    indexes = [(name, v.index) for name, v in inputs.items() if hasattr(v, "iloc")]
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        differs = len(index) == len(first) and not index.equals(first)
        if differs and index.isin(first).all() and first.isin(index).all():
            warn_caller(
                f"{first_name} and {name} have the same index in different orders. "
                "Rows are matched by position, so sort them alike if the index names "
                "the rows, and else pass arrays."
            )
            return


def read_scores(values: Any, name: str, n_rows: int) -> Array:
    """Return scores as floats in the same order, with NaN in the gaps."""
    present = ~_missing(_vector(values, name, n_rows))
    if present.all():
        return as_floats(check_scores(values, name))
    if not present.any():
        raise ValueError(f"{name} has no values: every one is missing.")
    # The rows are taken from the container, which knows the order of its categories.
    known = as_floats(check_scores(_take(values, np.flatnonzero(present)), name))
    score = np.full(n_rows, np.nan, dtype=known.dtype)
    score[present] = known
    return score


def read_subgroups(subgroups: Any, n_rows: int) -> list[Grouping]:
    """Return one grouping for a vector of labels, or one for each named vector."""
    if subgroups is None:
        return []
    columns = named(subgroups, "subgroups")
    if columns is None:
        return [_grouping(subgroups, "subgroups", "", n_rows)]
    return [
        _grouping(values, f"subgroups[{name!r}]", f"{name}: ", n_rows)
        for name, values in columns.items()
    ]


def _grouping(values: Any, name: str, prefix: str, n_rows: int) -> Grouping:
    vector = _vector(values, name, n_rows)
    missing = _missing(vector)
    levels = distinct_labels(vector[~missing], name)
    if len(levels) > MAX_SUBGROUPS:
        raise ValueError(
            f"{name} has {len(levels):,} distinct values, but a report takes at most "
            f"{MAX_SUBGROUPS}. Cut a measurement into ranges, and pass patients as "
            "groups."
        )
    order = _category_order(values, levels)
    codes = np.full(n_rows, len(levels), dtype=np.intp)
    codes[~missing] = np.argsort(order)[np.searchsorted(levels, vector[~missing])]
    names = [prefix + _spell(level) for level in levels[order]]
    unlabelled = prefix + "(missing)"
    names = [repr(n) if n in (ALL_ROWS, unlabelled) else n for n in names]
    return Grouping(names + [unlabelled] * bool(missing.any()), codes)


def _category_order(values: Any, levels: Array) -> Array:
    """Return the order in which to list sorted levels: a categorical's own, if any."""
    dtype = getattr(values, "dtype", None)
    listed = getattr(dtype, "categories", None)
    # A Polars Categorical shares its categories with other columns, in no order.
    if listed is None or not hasattr(listed, "to_list"):
        return np.arange(len(levels))
    places = {category: place for place, category in enumerate(listed.to_list())}
    return np.argsort([places.get(level, 0) for level in levels], kind="stable")


def _spell(level: Any) -> str:
    # One gap turns a column of whole numbers into floats.
    is_float = isinstance(level, float | np.floating)
    return str(level).removesuffix(".0") if is_float else str(level)


def _vector(values: Any, name: str, n_rows: int) -> Array:
    vector = as_vector(values, name)
    if len(vector) != n_rows:
        raise ValueError(f"{name} has {len(vector)} entries, but y has {n_rows}.")
    return vector


def _missing(vector: Array) -> Mask:
    if vector.dtype == object:
        return np.fromiter(map(is_missing, vector), bool, len(vector))
    return vector != vector


def _take(values: Any, rows: Array) -> Any:
    return values.take(rows) if hasattr(values, "type") else take_rows(values, rows)
