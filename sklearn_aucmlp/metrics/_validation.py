"""Turn labels, scores and weights of any usual type into plain arrays.

scikit-learn's validators cost more than a whole AUC, so none is used here.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from .._table.rows import check_same_index
from .._table.target import Target, positive_index
from .._table.vectors import (
    as_scores,
    as_vector,
    check_weights,
    describe_classes,
    distinct_labels,
    group_codes,
)
from .._utils.typing import Array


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
    vectors = {score_name: y_score, "sample_weight": sample_weight, "groups": groups}
    check_same_index(y_true=y_true, **vectors)
    labels = as_vector(y_true, "y_true")
    score = as_scores(y_score, score_name)
    if len(labels) != len(score):
        raise ValueError(
            f"y_true and {score_name} have unequal lengths: "
            f"{len(labels)} and {len(score)}."
        )
    if len(labels) == 0:
        raise ValueError(f"y_true and {score_name} are empty: there are no rows.")
    if find_nan and score.dtype.kind == "f" and np.isnan(score).any():
        raise ValueError(
            f"{score_name} contains NaN or a missing value (None, NA or masked)."
        )
    weight = check_weights(sample_weight, len(labels))
    classes = distinct_labels(labels, "y_true")
    if len(classes) > 2:
        raise ValueError(
            f"ROC metrics need two classes, but y_true has {describe_classes(classes)}"
        )
    if len(classes) == 1:
        return Target(np.zeros(len(labels), dtype=bool)), score
    index = positive_index(classes, pos_label)
    codes = group_codes(groups, len(labels))
    return Target(labels == classes[index], weight, codes, classes, index), score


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
