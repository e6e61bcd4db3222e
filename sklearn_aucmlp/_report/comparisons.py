"""Differences in AUC: between models on the same rows, and between subgroups."""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array, Mask
from ..metrics._auc import row_errors
from ..metrics._delong import delong
from ..metrics._intervals import normal_quantile
from .evaluation import Evaluation, Predictions
from .fold_variance import widening

_COLUMNS = (
    *("model", "subgroup", "baseline", "baseline_subgroup"),
    *("n_rows", "difference", "lower", "upper", "pvalue"),
)
_ALL_PAIRS_UP_TO = 5


class _Area(NamedTuple):
    """One subgroup's AUC."""

    value: float
    variance: float
    n_rows: int
    by_group: Array  # how far each group moves the value


def compare_all(evaluation: Evaluation) -> Columns:
    """Compare the first model with each baseline, and its subgroups with each other."""
    z = normal_quantile(evaluation.confidence)
    (model, first), *baselines = evaluation.models.items()
    subgroups = evaluation.subgroups()
    records = []
    for subgroup, members in subgroups.items():
        for baseline, other in baselines:
            rows = members & evaluation.usable(first, other)
            if paired := _paired(evaluation, first, other, rows):
                names = model, subgroup, baseline, subgroup
                test = _test(*paired, widening(first, other), z)
                records.append((*names, evaluation.n_rows(rows), *test))

    usable = evaluation.usable(first)
    for grouping in evaluation.groupings:
        areas = {
            name: area
            for name in grouping.names
            if (area := _area(evaluation, first, subgroups[name] & usable))
        }
        for name, other_name in _pairs(areas):
            a, b = areas[name], areas[other_name]
            # A group with rows in both subgroups ties their AUCs together.
            variance = a.variance + b.variance - 2 * float(a.by_group @ b.by_group)
            test = _test(a.value - b.value, variance, widening(first), z)
            records.append((model, name, model, other_name, a.n_rows + b.n_rows, *test))
    return as_columns(_COLUMNS, records)


def _paired(
    evaluation: Evaluation, first: Predictions, other: Predictions, rows: Mask
) -> tuple[float, float] | None:
    target = evaluation.target.take(rows)
    if not target.has_both_classes:
        return None
    a, b = (
        row_errors(target, predictions.ranking[rows]) for predictions in (first, other)
    )
    return delong(b - a, target)


def _area(evaluation: Evaluation, predictions: Predictions, rows: Mask) -> _Area | None:
    target = evaluation.target.take(rows)
    if not target.has_both_classes:
        return None
    errors = row_errors(target, predictions.ranking[rows])
    error, variance = delong(errors, target)
    by_group: Array = np.zeros(0)
    if target.groups is not None and evaluation.target.groups is not None:
        is_positive = target.positive.astype(np.intp)
        share = (
            target.weight_or_ones
            / np.bincount(is_positive, target.weight_or_ones)[is_positive]
        )
        n_groups = evaluation.target.groups.max() + 1
        by_group = np.bincount(target.groups, share * (error - errors), n_groups)
    return _Area(1 - error, variance, evaluation.n_rows(rows), by_group)


def _pairs(areas: dict[str, _Area]) -> Iterable[tuple[str, str]]:
    """Pair a few subgroups in every way, and many with the largest."""
    if len(areas) <= _ALL_PAIRS_UP_TO:
        return combinations(areas, 2)
    largest = max(areas, key=lambda name: areas[name].n_rows)
    return [(name, largest) for name in areas if name != largest]


def _test(
    difference: float, variance: float, factor: float, z: float
) -> tuple[float, float, float, float]:
    """Return the difference, its limits and its p-value."""
    if variance > 0:
        spread = factor * math.sqrt(variance)
        limits = max(difference - z * spread, -1.0), min(difference + z * spread, 1.0)
        return difference, *limits, float(2 * ndtr(-abs(difference) / spread))
    if variance == 0 and difference == 0:
        return 0.0, 0.0, 0.0, 1.0
    return difference, -1.0, 1.0, math.nan  # too few rows to show any variance
