"""The `criterion` by which candidates are ranked: a named metric, or a function."""

import inspect
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.metrics import average_precision_score

from .._table.target import Target
from .._utils.typing import Array
from ..metrics._scorers import MEASURES

Criterion: TypeAlias = str | Callable[..., float]

_NAMES = ("separation", "youden", "auc", "average_precision")


def check_criterion(criterion: Criterion, target: Target) -> None:
    """Require a known name, or a function that can take what it will be given."""
    if isinstance(criterion, str) and criterion in _NAMES:
        return
    # A scorer, which takes (estimator, X, y), is the likely mistake.
    if not (callable(criterion) and _can_take(criterion)):
        raise ValueError(
            f"criterion must be one of {', '.join(map(repr, _NAMES))}, or a function "
            f"of (y_true, y_score); got {criterion!r}."
        )
    if not _can_take(criterion, **_weights(target)):
        raise ValueError(
            f"The criterion {criterion_name(criterion)} takes no sample_weight, so it "
            "would ignore the weights or the prevalence. Give it that parameter."
        )


def criterion_name(criterion: Criterion) -> str:
    """Return the name of a criterion in messages and in ``comparison_``."""
    function = getattr(criterion, "func", criterion)  # that of a partial
    return getattr(function, "__name__", str(function))


def criterion_column(criterion: Criterion) -> str:
    """Return its name in ``cv_results_``, which for a function is "score"."""
    return criterion if isinstance(criterion, str) else "score"


def extra_measure(
    criterion: Criterion, target: Target, score: Array
) -> dict[str, float]:
    """Return a fold's criterion by its name, or {} if it is among `MEASURES`."""
    if criterion in MEASURES:
        return {}
    metric = criterion if callable(criterion) else average_precision_score
    y_true = target.positive.astype(np.intp)
    value = float(metric(y_true, score.copy(), **_weights(target)))
    if not math.isfinite(value):
        raise ValueError(f"The criterion gave {value}, but must give a finite number.")
    return {criterion_column(criterion): value}


def _weights(target: Target) -> dict[str, Array]:
    """Return the keywords that a criterion gets."""
    is_plain = target.weight is None and target.prevalence is None
    return {} if is_plain else {"sample_weight": target.population_weight}


def _can_take(function: Callable[..., Any], **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind("y_true", "y_score", **keywords)
    except TypeError:
        return False
    except ValueError:  # a compiled function may have no signature
        pass
    return True
