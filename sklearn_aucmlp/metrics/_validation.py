"""Turn labels, scores and weights of any usual type into plain arrays.

scikit-learn's validators cost more than a whole AUC, so none is used here.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from .._table import vectors
from .._table.rows import check_same_index
from .._table.target import Target, positive_index, refuse_many_classes
from .._utils.caller import warn_caller
from .._utils.typing import Array


def check_ranking(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    score_name: str = "y_score",
) -> tuple[Target, Array]:
    """Check a metric's input. The scores keep their dtype, the weights their scale."""
    check_same_index(
        y_true=y_true,
        **{score_name: y_score},
        sample_weight=sample_weight,
        groups=groups,
    )
    labels = vectors.as_vector(y_true, "y_true")
    score = vectors.as_scores(y_score, score_name)
    vectors.check_lengths(f"y_true and {score_name}", labels, score)
    if len(labels) == 0:
        raise ValueError(f"y_true and {score_name} are empty: there are no rows.")
    if score.dtype.kind == "f" and np.isnan(score).any():
        raise ValueError(
            f"{score_name} contains NaN or a missing value (or a masked one)."
        )
    weight = vectors.check_weights(sample_weight, len(labels))
    classes = vectors.distinct_labels(labels, "y_true")
    refuse_many_classes(classes, "y_true", "score each class against the rest")
    if len(classes) == 1:
        return Target(np.zeros(len(labels), dtype=bool)), score
    index = positive_index(classes, pos_label)
    target = Target(
        positive=labels == classes[index],
        weight=weight,
        groups=vectors.group_codes(groups, len(labels)),
        classes=classes,
        pos_index=index,
    )
    return target, score


def has_both_classes(target: Target) -> bool:
    """Tell whether both classes carry weight, and warn if they do not."""
    has_both = target.has_both_classes
    if not has_both:
        warn_undefined(
            "Only one class is present in y_true (among rows of non-zero weight). "
            "ROC metrics are not defined in that case."
        )
    return has_both


def warn_undefined(message: str) -> None:
    warn_caller(message, UndefinedMetricWarning)
