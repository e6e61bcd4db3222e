"""Cross-validation splits on which a ROC curve can be measured."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from .._table.target import Target
from .._utils.parameters import check_integer
from .._utils.typing import Array
from .data import Data, Split


def make_splits(cv: Any, data: Data) -> list[Split]:
    """Return splits with both classes on both sides, and no group on both."""
    X, target, groups = data
    codes = target.groups
    if cv is None or isinstance(cv, Integral):
        n_folds = 5 if cv is None else cv
        check_integer("cv", n_folds, 2)
        return _automatic_splits(int(n_folds), target, codes)

    rows = np.arange(len(target.positive))  # turns boolean masks into row numbers
    splits = [
        Split(_pick(rows, train), _pick(rows, test))
        for train, test in check_cv(cv).split(X, target.labels, groups)
    ]
    if not splits:
        raise ValueError("cv gave no splits. A generator can be used only once.")
    for number, split in enumerate(splits):
        for side, part in zip(("training", "test"), split, strict=True):
            if not target.take(part).has_both_classes:
                raise ValueError(
                    f"The {side} fold of split {number} has only one class, or none, "
                    "but a ROC curve needs both. Use a stratified cv or fewer folds."
                )
        if codes is not None and np.isin(codes[split.test], codes[split.train]).any():
            raise ValueError(
                f"Split {number} of cv puts one of the groups on both sides. Use an "
                "integer cv or a group splitter such as StratifiedGroupKFold."
            )
    return splits


def _pick(rows: Array, index: Any) -> Array:
    return rows[np.asarray(index)] if len(index) else rows[:0]


def _automatic_splits(
    n_folds: int, target: Target, groups: Array | None
) -> list[Split]:
    for splits in _stratified_attempts(n_folds, target, groups):
        if all(target.take(split.test).has_both_classes for split in splits):
            return splits
    unit = "rows" if groups is None else "groups"
    raise ValueError(
        "y cannot be split into folds that hold both classes. Each class needs at "
        f"least 2 {unit} of non-zero weight."
    )


def _stratified_attempts(
    n_folds: int, target: Target, groups: Array | None
) -> Iterator[list[Split]]:
    """Yield stratified splits, from the most folds that the smaller class allows."""
    y = target.toward(1).positive
    everyone = np.arange(len(y))
    counted = everyone if target.weight is None else np.flatnonzero(target.weight)
    units = (everyone if groups is None else groups)[counted]
    fewest = min(len(np.unique(units[y[counted] == label])) for label in (False, True))

    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    for n_splits in range(min(n_folds, fewest), 1, -1):
        # Rows without weight may crowd a fold; then the second attempt drops them.
        for rows in [everyone] if len(counted) == len(y) else [everyone, counted]:
            row_groups = None if groups is None else groups[rows]
            parts = splitter(n_splits).split(rows, y[rows], row_groups)
            yield [Split(rows[train], rows[test]) for train, test in parts]
