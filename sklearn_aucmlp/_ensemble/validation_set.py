"""`X_val`, `y_val` and their weights: read, checked, and compared with `X`."""

from typing import Any

import numpy as np
from scipy import sparse

from .._table.rows import usable_rows
from .._table.schema import Schema
from .._table.target import Target, rows_of_class
from .._table.vectors import check_lengths, check_weights
from .._utils.typing import Array
from .data import LabelledTable, labelled_table

COMPARED_ROWS, COMPARED_COLUMNS = 1000, 60  # at most, which keeps the check quick
# Between two distributions. Normal ones are this far apart at 0.8 standard deviations,
# and another site or year seldom moves many columns so far.
MIN_DISTANCE = 0.3


def read_validation_set(
    X_val: Any,
    y_val: Any,
    sample_weight_val: Any,
    schema: Schema,
    train: LabelledTable,
) -> LabelledTable | None:
    """Return the validation rows, if any were given."""
    if X_val is None and y_val is None:
        if sample_weight_val is not None:
            raise ValueError("sample_weight_val needs X_val and y_val.")
        return None
    if X_val is None or y_val is None:
        raise ValueError("X_val and y_val must be passed together.")
    X_val, y_val, sample_weight_val = usable_rows(
        X_val=X_val, y_val=y_val, sample_weight_val=sample_weight_val
    )
    try:
        table = schema.read(X_val, "X_val")
    except ValueError as error:
        raise ValueError(f"X_val cannot be used. {error}") from error
    target = train.target
    positive = rows_of_class(y_val, target.classes, target.pos_index, "y_val")
    check_lengths("X_val and y_val", table.levels, positive)
    weight = check_weights(sample_weight_val, len(positive), "sample_weight_val")
    rows = labelled_table(table, Target(positive, weight))
    if not rows.target.has_both_classes:
        cause = "" if weight is None else " with a sample_weight_val above 0"
        raise ValueError(f"y_val has only 1 class{cause}, but both classes are needed.")

    if weight is None and target.weight_or_ones.min() < 1:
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
    """Tell whether most numeric columns, or a third and several, hardly overlap."""
    drifting = [number for number, each in schema.features.items() if each.drifts]
    columns = np.flatnonzero(~np.isin(schema.numeric, drifting))
    columns = columns[:: len(columns) // COMPARED_COLUMNS + 1]
    # Within one class, because the two may mix the classes differently.
    larger = validation.target.positive.mean() > 0.5
    samples = [
        _sample(rows, rows.target.positive == larger, columns)
        for rows in (train, validation)
    ]
    verdicts = []
    for pair in zip(*samples, strict=True):
        a, b = (np.sort(values[~np.isnan(values)]) for values in pair)
        # Flags pass through many scalers unchanged, so their agreement shows nothing.
        if len(a) and len(b) and a[0] < a[-1] and len(np.union1d(a, b)) > 2:
            both = np.concatenate([a, b])
            below_a, below_b = (
                np.searchsorted(v, both, "right") / len(v) for v in (a, b)
            )
            # Kolmogorov and Smirnov's distance, and what chance adds to it.
            chance = 1.4 * np.sqrt(1 / len(a) + 1 / len(b))
            verdicts.append(np.abs(below_a - below_b).max() > MIN_DISTANCE + chance)
    n_far = sum(verdicts)
    return 2 * n_far > len(verdicts) or 3 * n_far >= max(len(verdicts), 9)


def _sample(rows: LabelledTable, chosen: Array, columns: Array) -> Array:
    """Return an even sample of some rows, as (columns, rows)."""
    numbers, index = rows.table.numbers, np.flatnonzero(chosen)
    part = numbers[index[:: len(index) // COMPARED_ROWS + 1]]
    part = part[:, columns]
    return (part.toarray() if sparse.issparse(part) else part).T
