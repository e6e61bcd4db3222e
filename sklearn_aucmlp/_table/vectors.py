"""Read labels, scores, weights and groups from a list, array or frame's column."""

from collections.abc import Sized
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._utils.spelling import is_missing, listed, plain
from .._utils.typing import Array
from .columns import as_column
from .frames import as_frame

_NUMBER = int | float | np.integer | np.floating | np.bool_


def check_weights(
    weights: ArrayLike | None, n_rows: int, name: str = "sample_weight"
) -> Array | None:
    """Return finite, non-negative float64 weights, one for each row, or None."""
    if weights is None:
        return None
    try:
        weight = np.asarray(_as_numbers(as_array(weights)), np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error
    if weight.ndim == 0:
        weight = np.full(n_rows, weight)
    if weight.shape != (n_rows,):
        raise ValueError(
            f"{name} must have the shape ({n_rows},), one weight for each row; "
            f"got {weight.shape}."
        )
    least = weight.min()
    most = weight.max()
    if not (np.isfinite(least) and np.isfinite(most)):
        raise ValueError(f"{name} contains NaN or infinity, or a missing value.")
    if least < 0:
        raise ValueError(f"{name} contains a negative weight: {least:g}.")
    if most == 0:
        raise ValueError(f"{name} must contain a non-zero weight; all are zero.")
    return weight


def as_array(values: Any) -> Array:
    """Return an array of numbers or strings if possible, and else one of objects.

    What is missing stays missing, as NaN or None.
    """
    if type(values) is np.ndarray and values.dtype.kind not in "OT":
        return values
    if column := as_column(values):
        array = column.values()
    elif (frame := as_frame(values)) and frame.shape[1] == 1:
        return as_array(frame.column(0).values())[:, None]
    elif np.ma.is_masked(values):
        array = np.where(values.mask, np.array(None), values.data.astype(object))
    else:
        array = np.asarray(values)
        if array.dtype.kind in "US" and isinstance(values, list | tuple):
            # NumPy would spell a NaN among strings as the label "nan".
            objects = np.asarray(values, dtype=object)
            is_text = all(isinstance(value, str | bytes) for value in objects.flat)
            return array if is_text else objects
    if array.dtype.kind == "T":  # NumPy's searches misread long strings of this type
        array = array.astype(object)
    if array.dtype == object and array.size and isinstance(array.flat[0], _NUMBER):
        types = set(map(type, array.flat))
        if all(issubclass(each, _NUMBER) for each in types):
            return np.array(array.tolist())
    return array


def as_vector(values: ArrayLike, name: str) -> Array:
    """Return ``values`` as a contiguous vector. A single column is accepted."""
    vector = np.asarray(as_array(values), order="C")
    if vector.ndim == 1:
        return vector
    if vector.ndim == 2 and vector.shape[1] == 1:
        return vector[:, 0]
    hint = ""
    if isinstance(values, str):
        hint = f" Pass the column itself, such as table[{values!r}]."
    elif vector.ndim == 2 and not name.startswith(("y_true", "groups", "subgroups")):
        hint = " Pass the positive class's column, such as predict_proba(X)[:, 1]."
    raise ValueError(f"{name} must be one-dimensional; got shape {vector.shape}.{hint}")


def as_scores(values: Any, name: str) -> Array:
    """Return real numbers, with NaN in the gaps. Ordered categories give ranks."""
    if not isinstance(values, np.ndarray) and (ranks := _ranks(values)) is not None:
        return ranks
    score = as_vector(values, name)
    if score.dtype.kind in "fiub":
        return score
    if score.dtype.kind not in "OUS":
        raise ValueError(f"{name} must hold real numbers; got dtype {score.dtype}.")
    if any(isinstance(value, str | bytes) for value in score):
        raise ValueError(
            f"{name} must hold real numbers; got text. Pass grades as an ordered "
            "categorical in pandas, or as an Enum in Polars."
        )
    try:
        if all(isinstance(value, Integral) for value in score):
            return score.astype(np.int64)
        return _as_numbers(score)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from error


def category_order(values: Any) -> list[Any]:
    """Return the categories of a pandas categorical or an Enum, in their own order."""
    if (column := as_column(values)) and (order := column.order()):
        return order
    categories = getattr(getattr(values, "dtype", None), "categories", None)
    # A Polars Categorical shares its categories with other columns, in no order.
    if categories is None or not isinstance(categories, pd.Index):
        return []
    return list(map(plain, categories))


def _ranks(values: Any) -> Array | None:
    """Return each row's place among ordered categories, or None for other values."""
    frame = as_frame(values)
    column = frame.column(0) if frame and frame.shape[1] == 1 else as_column(values)
    if column is None or not (order := column.order()):
        return None
    if all(isinstance(grade, Real) for grade in order) and order == sorted(order):
        return None  # the numbers rank alike, and cut-offs stay on their scale
    codes, grades = column.factorize()
    place = {grade: rank for rank, grade in enumerate(order)}
    return np.array([*(place[grade] for grade in grades), np.nan])[codes]


def _as_numbers(array: Array) -> Array:
    if array.dtype == object:
        return np.where(pd.isna(array), np.nan, array).astype(np.float64)
    return array


def distinct_labels(labels: Array, name: str) -> Array:
    """Return the sorted labels of a vector, refusing missing ones."""
    if labels.dtype.kind in "biuf" and len(labels):
        # The usual case of two numbers takes a tenth of np.unique's time.
        ends = np.array([labels.min(), labels.max()], labels.dtype)
        if ends[0] < ends[1] and ((labels == ends[0]) | (labels == ends[1])).all():
            return ends
    distinct = list(set(labels) if labels.dtype == object else np.unique(labels))
    if any(map(is_missing, distinct)):
        rows = np.flatnonzero(pd.isna(labels)).tolist()
        raise ValueError(
            f"{name} contains a missing label (NaN, None, NA or masked) in "
            f"{len(rows):,} of {len(labels):,} rows, at position {listed(rows)}. Drop "
            "such rows. In a file they may be empty rows, a row of units, or a title "
            "above the header."
        )
    try:
        return np.array(sorted(distinct), dtype=labels.dtype)
    except TypeError as error:
        raise ValueError(f"{name} mixes labels of different types: {error}") from error


def group_codes(groups: Any, n_rows: int) -> Array | None:
    """Number the groups, such as patients, from 0."""
    if groups is None:
        return None
    vector = one_for_each_row(as_vector(groups, "groups"), "groups", n_rows)
    return np.searchsorted(distinct_labels(vector, "groups"), vector)


def one_for_each_row(vector: Array, name: str, n_rows: int) -> Array:
    """Check that a vector is as long as `y`, and return it."""
    if len(vector) != n_rows:
        raise ValueError(f"{name} has {len(vector)} entries, but y has {n_rows}.")
    return vector


def check_lengths(names: str, first: Sized, second: Sized) -> None:
    if len(first) != len(second):
        lengths = f"{len(first)} and {len(second)}"
        raise ValueError(f"{names} have inconsistent numbers of samples: {lengths}.")


def rows_by_code(codes: Array) -> list[Array]:
    """Return an array of row numbers for each code that occurs, in order of code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
