"""What the winner has most of: a measure of the ROC curve, or a metric of scores."""

import inspect
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.metrics import average_precision_score

from .._table.target import Target
from .._utils.caller import warn_caller
from .._utils.typing import Array

Criterion: TypeAlias = str | Callable[..., float]

_NAMES = ("separation", "youden", "auc", "average_precision")


def check_criterion(criterion: Any, *, weighted: bool) -> None:
    """Require a name or a metric, and warn if the metric cannot take the weights."""
    if isinstance(criterion, str) and criterion in _NAMES:
        return
    # A scorer, which takes (estimator, X, y), is the likely mistake.
    if not (callable(criterion) and _can_take(criterion, None, None)):
        raise ValueError(
            f"criterion must be one of {', '.join(map(repr, _NAMES))}, or a function "
            f"of (y_true, y_score); got {criterion!r}."
        )
    if weighted and not _takes_weights(criterion):
        warn_caller(
            f"The criterion {criterion_name(criterion)} takes no sample_weight, so the "
            "candidates are compared without the weights."
        )


def criterion_name(criterion: Criterion) -> str:
    """Return what to call a criterion."""
    function = getattr(criterion, "func", criterion)  # that of a partial
    return getattr(function, "__name__", str(function))


def criterion_column(criterion: Criterion) -> str:
    """Return its name in ``cv_results_``; "score" for a function, as in a search."""
    return criterion if isinstance(criterion, str) else "score"


def extra_measure(
    criterion: Criterion, target: Target, score: Array
) -> dict[str, float]:
    """Return a fold's criterion, unless it is one of the measures of every search."""
    positive, weight = target.positive, target.weight
    if criterion == "average_precision":
        criterion_of = average_precision_score
    elif callable(criterion):
        criterion_of = criterion
    else:
        return {}
    weighted = weight is not None and _takes_weights(criterion_of)
    keywords = {"sample_weight": weight} if weighted else {}
    value = float(criterion_of(positive.astype(np.intp), score.copy(), **keywords))
    if not math.isfinite(value):
        raise ValueError(f"The criterion gave {value}, but must give a finite number.")
    return {criterion_column(criterion): value}


def _takes_weights(function: Callable[..., Any]) -> bool:
    try:
        return "sample_weight" in inspect.signature(function).parameters
    except ValueError:  # compiled, without a signature
        return False


def _can_take(function: Callable[..., Any], *arguments: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # compiled, without a signature
        pass
    return True
