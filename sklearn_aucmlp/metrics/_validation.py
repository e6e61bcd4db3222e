"""Turn labels, scores and weights of any usual type into plain arrays.

scikit-learn's validators cost more than a whole AUC, so none is used here.
"""

import sys
import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from .._table.target import Target, positive_index
from .._table.vectors import (
    as_vector,
    check_weights,
    describe_classes,
    distinct_labels,
    group_codes,
    is_missing,
)
from .._utils.typing import Array, Mask


def check_ranking(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    score_name: str = "y_score",
    find_nan: bool = True,
) -> tuple[Target, Array]:
    """Check a metric's input. The scores keep their dtype, the weights their scale.

    ``find_nan=False`` leaves the search for NaN scores to the counting kernel.
    """
    labels = as_vector(y_true, "y_true")
    score = check_scores(y_score, score_name)
    if len(labels) != len(score):
        raise ValueError(
            f"y_true and {score_name} have unequal lengths: "
            f"{len(labels)} and {len(score)}."
        )
    if len(labels) == 0:
        raise ValueError(f"y_true and {score_name} are empty: there are no rows.")
    if find_nan and score.dtype.kind == "f" and np.isnan(score).any():
        raise ValueError(f"{score_name} contains NaN.")
    weight = check_weights(sample_weight, len(labels))
    positive = _positive_rows(labels, pos_label)
    return Target(positive, weight, group_codes(groups, len(labels))), score


def has_both_classes(target: Target) -> bool:
    """Tell whether both classes carry weight, and warn if they do not."""
    if target.has_both_classes:
        return True
    warn_one_class()
    return False


def warn_one_class() -> None:
    """Warn, as scikit-learn does, that a ROC metric is undefined."""
    warnings.warn(
        "Only one class is present in y_true (among rows of non-zero weight). "
        "ROC metrics are not defined in that case.",
        UndefinedMetricWarning,
        stacklevel=4,
    )


def _positive_rows(labels: Array, pos_label: Any) -> Mask:
    classes = distinct_labels(labels, "y_true")
    if len(classes) > 2:
        raise ValueError(
            f"ROC metrics need two classes, but y_true has {describe_classes(classes)}"
        )
    if len(classes) == 1:
        return np.zeros(len(labels), dtype=bool)
    return labels == classes[positive_index(classes, pos_label)]


def check_scores(y_score: ArrayLike, name: str) -> Array:
    """Return scores as a vector of real numbers. Ordered categories give ranks."""
    ranks = None if isinstance(y_score, np.ndarray) else _ranks(y_score, name)
    score = as_vector(y_score if ranks is None else ranks, name)
    if score.dtype.kind in "fiub":
        return score
    if score.dtype != object:
        raise ValueError(f"{name} must hold real numbers; got dtype {score.dtype}.")
    values = score.tolist()
    if any(map(is_missing, values)):
        raise ValueError(f"{name} contains NaN or a missing value.")
    if any(isinstance(value, str | bytes) for value in values):
        raise ValueError(
            f"{name} must hold real numbers; got text. Pass grades as an ordered "
            "categorical in pandas, or as an Enum in Polars."
        )
    whole = all(isinstance(value, Integral) for value in values)
    try:
        return score.astype(np.int64 if whole else np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from error


def _ranks(values: Any, name: str) -> Array | None:
    """Return each row's place among ordered categories, or None for other values."""
    if hasattr(values, "column_names") and values.shape[1] == 1:  # an Arrow table
        values = values[0]
    elif hasattr(values, "columns") and getattr(values, "shape", ())[1:] == (1,):
        values = values.iloc[:, 0] if hasattr(values, "iloc") else values[:, 0]
    dtype: Any = getattr(values, "dtype", None)
    polars = sys.modules.get("polars")
    if polars and isinstance(dtype, polars.Enum):
        codes = values.to_physical().cast(int).fill_null(-1).to_numpy()
    elif getattr(dtype, "ordered", False):
        grades = dtype.categories.tolist()
        if all(isinstance(grade, Real) for grade in grades) and grades == sorted(
            grades
        ):
            return None  # the numbers rank alike, and cut-offs stay on their scale
        codes = np.asarray(getattr(values, "cat", values).codes)
    elif getattr(getattr(dtype, "pyarrow_dtype", None), "ordered", False):
        return _ranks(values.array.__arrow_array__(), name)
    elif getattr(getattr(values, "type", None), "ordered", False):  # an Arrow array
        return _ranks(values.to_pandas(), name)
    else:
        return None
    if (codes < 0).any():
        raise ValueError(f"{name} contains NaN or a missing value.")
    return codes.astype(np.intp)
