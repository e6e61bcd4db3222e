"""Checks of vectors that have one entry for each row."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._utils.spelling import listed, lookalikes
from .._utils.typing import Array


def check_weights(
    weights: ArrayLike | None, n_rows: int, name: str = "sample_weight"
) -> Array | None:
    """Return finite, non-negative float64 weights, one for each row, or None."""
    if weights is None:
        return None
    refuse_masked(weights, name)
    try:
        weight = np.asarray(weights, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error
    if weight.ndim == 0:
        weight = np.full(n_rows, weight)
    if weight.shape != (n_rows,):
        raise ValueError(
            f"{name} must have the shape ({n_rows},), one weight for each row; "
            f"got {weight.shape}."
        )
    least, most = weight.min(), weight.max()
    if not (np.isfinite(least) and np.isfinite(most)):
        raise ValueError(f"{name} contains NaN or infinity.")
    if least < 0:
        raise ValueError(f"{name} contains a negative weight: {least:g}.")
    if most == 0:
        raise ValueError(f"{name} must contain a non-zero weight; all are zero.")
    return weight


def refuse_masked(values: Any, name: str) -> None:
    """Refuse masked values, whose mask ``np.asarray`` would silently drop."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has missing (masked) values.")


def as_vector(values: ArrayLike, name: str) -> Array:
    """Return ``values`` as a contiguous vector. A single column is accepted."""
    refuse_masked(values, name)
    vector = np.asarray(values, order="C")
    if vector.dtype.kind in "US" and isinstance(values, list | tuple):
        # NumPy would spell a NaN among strings as the label "nan".
        vector = np.asarray(values, dtype=object)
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


def is_missing(value: Any) -> bool:
    """Tell whether one object is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def distinct_labels(labels: Array, name: str) -> Array:
    """Return the sorted labels of a vector, refusing missing ones."""
    if labels.dtype.kind in "biuf" and len(labels):
        # The usual case of two numbers takes a tenth of np.unique's time.
        ends = np.array([labels.min(), labels.max()], labels.dtype)
        if ends[0] < ends[1] and ((labels == ends[0]) | (labels == ends[1])).all():
            return ends
    distinct: Any = (
        set(labels.tolist()) if labels.dtype == object else np.unique(labels)
    )
    if any(map(is_missing, distinct)):
        rows = [row for row, label in enumerate(labels) if is_missing(label)]
        raise ValueError(
            f"{name} contains a missing label (NaN, None or NA) in {len(rows):,} of "
            f"{len(labels):,} rows, at position {listed(rows)}. Drop such rows. In a "
            "file they may be empty rows, a row of units, or a title above the header."
        )
    try:
        return np.array(sorted(distinct), dtype=labels.dtype)
    except TypeError as error:
        raise ValueError(f"{name} mixes labels of different types: {error}") from error


def describe_classes(classes: Array, otherwise: str = "") -> str:
    """List too many classes, and point out those that are one label spelt two ways."""
    labels = classes.tolist()
    text = f"{len(labels):,} classes: {listed(labels, 8)}."
    if alike := lookalikes(labels[:100]):
        return (
            f"{text} Of these, {listed(alike[0])} differ only in case, spaces or the "
            "way a number is written: spell them alike."
        )
    return f"{text} {otherwise}".rstrip()


def group_codes(groups: Any, n_rows: int) -> Array | None:
    """Number the groups, such as patients, from 0."""
    if groups is None:
        return None
    vector = as_vector(groups, "groups")
    if len(vector) != n_rows:
        raise ValueError(f"groups has {len(vector)} entries, but y has {n_rows}.")
    return np.searchsorted(distinct_labels(vector, "groups"), vector)


def check_lengths(names: str, first: Array, second: Array) -> None:
    if len(first) != len(second):
        raise ValueError(
            f"{names} have inconsistent numbers of samples: "
            f"{len(first)} and {len(second)}."
        )
