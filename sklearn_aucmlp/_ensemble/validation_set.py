"""Read `X_val`, `y_val` and their weights, and check that they are like `X`."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._table.rows import usable_rows
from .._table.schema import Schema
from .._table.target import check_new_target
from .._table.vectors import check_lengths
from .._utils.typing import Array
from .data import LabelledTable, labelled_table

# At most so many are compared, which keeps the check quick.
COMPARED_ROWS = 1000
COMPARED_COLUMNS = 60
# The least Kolmogorov-Smirnov distance at which a column counts as different. Two
# normal distributions are this far apart at 0.8 standard deviations, and another site
# or year seldom moves many columns so far.
MIN_DISTANCE = 0.3
CHANCE_DISTANCE = 1.4  # about that test's critical value at the 5% level


class ValidationSet(NamedTuple):
    """The arguments of `fit` that have these names, as the user gave them."""

    X_val: Any
    y_val: Any
    sample_weight_val: Any


def read_validation_set(
    given: ValidationSet, schema: Schema, train: LabelledTable
) -> LabelledTable | None:
    """Read the validation rows, or return None if there are none."""
    if all(value is None for value in given):
        return None
    if given.X_val is None or given.y_val is None:
        raise ValueError("X_val and y_val go together; sample_weight_val needs both.")
    X_val, y_val, weight, _ = usable_rows(
        given.X_val, given.y_val, given.sample_weight_val, suffix="_val"
    )
    try:
        table = schema.read(X_val, "X_val")
    except ValueError as error:
        raise ValueError(f"X_val cannot be used. {error}") from error
    target = check_new_target(
        y_val,
        classes=train.target.classes,
        pos_index=train.target.pos_index,
        weight=weight,
        groups=None,
        suffix="_val",
    )
    check_lengths("X_val and y_val", table.levels, target.positive)
    rows = labelled_table(table, target)
    if weight is None and train.target.weight_or_ones.min() < 1:
        raise ValueError(
            "sample_weight was passed without sample_weight_val. The probabilities and "
            "the cut-off come from X_val alone, and would ignore the weights. Pass "
            "sample_weight_val, as ones if that is what you mean."
        )
    if _are_on_other_scales(schema, train, rows):
        raise ValueError(
            "The numbers in X_val are distributed very differently from those in X. If "
            "X went through a transformer, X_val must too: in a Pipeline, set "
            'transform_input=["X_val"]. If they are from another population, fit '
            "without them, and then pass them to recalibrate."
        )
    return rows


def _are_on_other_scales(
    schema: Schema, train: LabelledTable, validation: LabelledTable
) -> bool:
    """Tell whether too many numeric columns are distributed unlike those in training.

    That is over half of them, or at least a third and at least three.
    """
    columns = np.flatnonzero(~np.isin(schema.numeric, schema.drifting))
    columns = columns[:: len(columns) // COMPARED_COLUMNS + 1]
    # Compare within one class, because the two sets may differ in class balance.
    larger = bool(validation.target.positive.mean() > 0.5)
    in_training = _sample(train, larger, columns)
    in_validation = _sample(validation, larger, columns)
    n_compared = 0
    n_far = 0
    for known, given in zip(in_training, in_validation, strict=True):
        known = np.sort(known[~np.isnan(known)])
        given = np.sort(given[~np.isnan(given)])
        varies = len(known) and known[0] < known[-1]
        # Flags pass through many scalers unchanged, so their agreement shows nothing.
        if varies and len(given) and len(np.union1d(known, given)) > 2:
            n_compared += 1
            n_far += _are_far_apart(known, given)
    return n_far > n_compared / 2 or n_far >= max(n_compared / 3, 3)


def _are_far_apart(a: Array, b: Array) -> bool:
    """Compare two sorted samples by their Kolmogorov-Smirnov distance."""
    # SciPy's test would spend most of its time on a p-value that is not used.
    both = np.concatenate([a, b])
    below_a = a.searchsorted(both, "right") / len(a)
    below_b = b.searchsorted(both, "right") / len(b)
    chance = CHANCE_DISTANCE * np.sqrt(1 / len(a) + 1 / len(b))
    return bool(np.abs(below_a - below_b).max() > MIN_DISTANCE + chance)


def _sample(rows: LabelledTable, label: bool, columns: Array) -> Array:
    """Return an even sample of one class's rows, of shape (n_columns, n_rows)."""
    index = np.flatnonzero(rows.target.positive == label)
    part = rows.table.numbers[index[:: len(index) // COMPARED_ROWS + 1]][:, columns]
    return (part.toarray() if sparse.issparse(part) else part).T
