"""Cross-validation splits on which a ROC curve can be measured."""

import warnings
from collections.abc import Iterator
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
from scipy import stats
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from .._ensemble.folds import deal_folds
from .._table.target import Target
from .._utils.parameters import as_seed, check_integer
from .._utils.typing import Array
from .data import Data, Split

# Folds are unlike if they explain this share of the ranks within the classes, for sure.
_UNLIKE_SHARE, _UNLIKE_PVALUE = 0.1, 1e-4


def is_fold_count(cv: Any) -> bool:
    return cv is None or isinstance(cv, Integral)


def make_splits(cv: Any, data: Data, random_state: Any = None) -> list[Split]:
    """Return a splitter's splits as they are, or that many stratified folds.

    Those are shuffled if there is a `random_state`, and keep each group whole.
    """
    X, target, groups = data
    if is_fold_count(cv):
        n_folds = 5 if cv is None else cv
        check_integer("cv", n_folds, 2)
        seed = None if random_state is None else as_seed(random_state)
        return _automatic_splits(int(n_folds), target, seed)

    rows = np.arange(len(target.positive))  # turns boolean masks into row numbers
    with warnings.catch_warnings():
        # The groups have other uses, and the callers look for overlap themselves.
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        splits = [
            Split(_pick(rows, train), _pick(rows, test))
            for train, test in check_cv(cv).split(X, target.labels, groups)
        ]
    if not splits:
        raise ValueError("cv gave no splits. A generator can be used only once.")
    return splits


def require_both_classes(splits: list[Split], target: Target, *sides: str) -> None:
    for (number, split), side in product(enumerate(splits), sides):
        if not target.take(getattr(split, side)).has_both_classes:
            side = side.replace("train", "training")
            raise ValueError(
                f"The {side} fold of split {number} has only one class, or none, "
                "but a ROC curve needs both. Use a stratified cv or fewer folds."
            )


def known_groups(split: Split, target: Target) -> Array:
    """Return the test rows whose group also has training rows."""
    if target.groups is None:
        return split.test[:0]
    return split.test[np.isin(target.groups[split.test], target.groups[split.train])]


def refuse_split_groups(splits: list[Split], target: Target) -> None:
    """Require whole groups. In splits by time, a group may return later."""
    leaking = [i for i, split in enumerate(splits) if len(known_groups(split, target))]
    if leaking and not _run_forward(splits):
        raise ValueError(
            f"Split {leaking[0]} of cv puts one of the groups on both sides. Use an "
            "integer cv, a group splitter such as StratifiedGroupKFold, or splits by "
            "time."
        )


def are_unlike(splits: list[Split], target: Target, score: Array) -> bool:
    """Tell whether one model's scores differ by test fold (Kruskal and Wallis)."""
    statistic = freedom = 0.0
    for in_class in target.positive, ~target.positive:
        in_class = in_class & (target.weight_or_ones > 0)
        if np.ptp(score[in_class]) > 0:
            parts = [score[test[in_class[test]]] for _, test in splits]
            statistic += stats.kruskal(*parts).statistic
            freedom += len(parts) - 1
    is_large = statistic - freedom > _UNLIKE_SHARE * len(score)
    return is_large and stats.chi2.sf(statistic, freedom) < _UNLIKE_PVALUE


def _run_forward(splits: list[Split]) -> bool:
    """Tell whether no split trains on rows that come after its test rows."""
    if len(splits) == 1:
        return splits[0].train.max() < splits[0].test.min()
    seen = splits[0].train
    for train, test in splits:
        seen = np.union1d(seen, train)
        if np.isin(test, seen).any():
            return False
    return True


def _pick(rows: Array, index: Any) -> Array:
    return rows[np.asarray(index)] if len(index) else rows[:0]


def _automatic_splits(n_folds: int, target: Target, seed: int | None) -> list[Split]:
    for splits in _stratified_attempts(n_folds, target, seed):
        if all(target.take(split.test).has_both_classes for split in splits):
            return splits
    unit = "rows" if target.groups is None else "groups"
    raise ValueError(
        "y cannot be split into folds that hold both classes. Each class needs at "
        f"least 2 {unit} of non-zero weight."
    )


def _stratified_attempts(
    n_folds: int, target: Target, seed: int | None
) -> Iterator[list[Split]]:
    """Yield stratified splits, from the most folds that the smaller class allows."""
    y, groups = target.toward(1).positive, target.groups
    everyone = np.arange(len(y))
    counted = everyone if target.weight is None else np.flatnonzero(target.weight)
    units = (everyone if groups is None else groups)[counted]
    fewest = min(len(np.unique(units[y[counted] == label])) for label in (False, True))

    for n_splits in range(min(n_folds, fewest), 1, -1):
        # Rows without weight may crowd a fold; then the second attempt drops them.
        for rows in [everyone] if len(counted) == len(y) else [everyone, counted]:
            if groups is None:
                splitter = StratifiedKFold(
                    n_splits, shuffle=seed is not None, random_state=seed
                )
                parts = splitter.split(rows, y[rows])
            elif seed is None:
                parts = StratifiedGroupKFold(n_splits).split(
                    rows, y[rows], groups[rows]
                )
            else:  # which that splitter does badly before 1.8, and slowly
                folds = deal_folds(
                    y[rows], groups[rows], n_splits, np.random.default_rng(seed)
                )
                parts = ((folds != k, folds == k) for k in range(n_splits))
            yield [Split(rows[train], rows[test]) for train, test in parts]
