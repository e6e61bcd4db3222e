"""Read the vectors that come with a report's labels: scores, risks and subgroups."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._table.vectors import (
    as_scores,
    as_vector,
    category_order,
    distinct_labels,
    missing_rows,
)
from .._utils.caller import warn_caller
from .._utils.spelling import describe_lookalikes, lookalikes, plain
from .._utils.typing import Array
from ..metrics._auc import as_floats
from .evaluation import ALL_ROWS, Grouping, Predictions

MAX_SUBGROUPS = 100  # more are no longer subgroups that a reader compares
MISSING = "(missing)"  # names the rows without a subgroup's label
# How far rounding, in float32 too, can push a computed risk below 0 or above 1.
_RISK_ROUNDING = 1e-6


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


def read_scores(values: Any, name: str, n_rows: int) -> Predictions:
    """Return a copy of some scores, as float64 with NaN in the gaps."""
    given = _check_length(as_scores(values, name), name, n_rows)
    score = given.astype(np.float64)
    if np.isnan(score).all():
        raise ValueError(f"{name} has no values: every one is missing.")
    # Wide integers and long doubles may differ where their float64 values tie.
    is_narrow = given.dtype.kind == "f" and given.itemsize <= 8
    return Predictions(score, score if is_narrow else as_floats(given))


def with_risks(predictions: Predictions, probability: Any, name: str) -> Predictions:
    """Mark scores as risks, if `probability` is True or is "auto" and they look so."""
    known = predictions.score[~np.isnan(predictions.score)]
    in_range = known.min() >= -_RISK_ROUNDING and known.max() <= 1 + _RISK_ROUNDING
    if isinstance(probability, str) and probability == "auto":
        # Scores of only 0 and 1 are a yes-or-no test, and tiny scores of both
        # signs are on some other scale.
        is_test = np.isin(known.clip(0, 1), (0, 1)).all()
        probability = in_range and not is_test and -known.min() < known.max() / 1000
    elif not isinstance(probability, bool | np.bool_):
        raise ValueError(
            f"probability must be 'auto', True or False; got {probability!r}."
        )
    if not probability:
        return predictions
    if not in_range:
        raise ValueError(f"{name} has values outside [0, 1], so is no probability.")
    return predictions._replace(score=predictions.score.clip(0, 1), is_probability=True)


def read_subgroups(subgroups: Any, n_rows: int) -> list[Grouping]:
    """Return one grouping for a vector of labels, or one for each named vector."""
    if subgroups is None:
        return []
    columns = named(subgroups, "subgroups")
    if columns is None:
        return [_grouping(subgroups, "subgroups", "", n_rows)]
    return [
        _grouping(values, f"subgroups[{name!r}]", f"{name}: ", n_rows)._replace(
            title=name
        )
        for name, values in columns.items()
    ]


def _grouping(values: Any, name: str, prefix: str, n_rows: int) -> Grouping:
    vector = _check_length(as_vector(values, name), name, n_rows)
    missing = missing_rows(vector)
    levels = distinct_labels(vector[~missing], name)
    if len(levels) > MAX_SUBGROUPS:
        raise ValueError(
            f"{name} has {len(levels):,} distinct values, but a report takes at most "
            f"{MAX_SUBGROUPS}. Cut a measurement into ranges, and pass patients as "
            "groups."
        )
    if alike := lookalikes(levels):
        warn_caller(describe_lookalikes(name, alike))
    place = {category: i for i, category in enumerate(category_order(values))}
    order = np.argsort([place.get(plain(level), 0) for level in levels], kind="stable")
    codes = np.full(n_rows, len(levels), dtype=np.intp)
    codes[~missing] = np.argsort(order)[np.searchsorted(levels, vector[~missing])]
    names = [prefix + spell_label(level) for level in levels[order]]
    unlabelled = prefix + MISSING
    names = [repr(n) if n in (ALL_ROWS, unlabelled) else n for n in names]
    return Grouping([*names, *[unlabelled] * bool(missing.any())], codes)


def spell_label(level: Any) -> str:
    """Write a label without the ".0" that one gap gives a column of whole numbers."""
    is_float = isinstance(level, float | np.floating)
    return str(level).removesuffix(".0") if is_float else str(level)


def _check_length(vector: Array, name: str, n_rows: int) -> Array:
    if len(vector) != n_rows:
        raise ValueError(f"{name} has {len(vector)} entries, but y has {n_rows}.")
    return vector
