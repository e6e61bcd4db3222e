"""Split rows into folds, in the same way for the selector and the report.

An integer `cv` deals shuffled, stratified folds as the classifier does, and keeps each
group whole. A splitter's folds are taken as they are. Either way, no model is tested on
a copy of a row that it was trained on.
"""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit, check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from .._network.folds import deal_folds
from .._table.repeats import linked_groups
from .._table.target import Target
from .._utils.parameters import as_seed, check_integer
from .._utils.typing import Array, Mask
from .data import FitArguments, Split


def is_fold_count(cv: Any) -> bool:
    """Tell whether `cv` is a number of folds. None means 5, as in scikit-learn."""
    return cv is None or isinstance(cv, Integral)


def make_splits(cv: Any, data: FitArguments, random_state: Any = None) -> list[Split]:
    """Return the splits of `cv`, or raise an error if they allow no ROC curve.

    Every training side holds both classes. A test side may hold only one, as a quiet
    month or a small site does, but at least one of them holds both.

    A `random_state` of None is a fixed seed, so the same call gives the same folds.
    """
    target = data.target
    copies = data.copies
    if is_fold_count(cv):
        n_folds = 5 if cv is None else cv
        check_integer("cv", n_folds, 2)
        seed = 0 if random_state is None else as_seed(random_state)
        units = linked_groups(target.groups, copies)
        splits = _dealt_splits(int(n_folds), target._replace(groups=units), seed)
    else:
        splits = _splitter_splits(cv, data)

    for number, (train, test) in enumerate(splits):
        if np.isin(test, train).any():
            raise ValueError(f"Split {number} of cv tests on rows that it trains on.")
        cause = ""
        if copies is not None and (leaks := np.isin(copies[train], copies[test])).any():
            splits[number] = Split(train[~leaks], test)
            cause = ", once the copies of its test rows are left out"
        if not target.take(splits[number].train).has_both_classes:
            raise ValueError(
                f"The training fold of split {number} has only one class, or none"
                f"{cause}, but a fit needs both. Use fewer folds, or an integer cv."
            )
    if not any(target.take(test).has_both_classes for _, test in splits):
        raise ValueError(
            "Every test fold of cv has only one class, but only the rows of one fold "
            "can be ranked against each other. Use a stratified cv or fewer folds."
        )
    return [split for split in splits if len(split.test)]


def renumber_splits(cv: Any, is_kept: Mask | None) -> Any:
    """Return `cv` for the kept rows alone. Only splits that list rows must change."""
    pairs = cv.split() if isinstance(cv, PredefinedSplit) else cv
    if is_kept is None or is_fold_count(cv) or hasattr(pairs, "split"):
        return cv
    rows = np.arange(len(is_kept))
    kept = rows[is_kept]
    return [[np.isin(kept, rows[side]) for side in pair] for pair in pairs]


def known_groups(split: Split, target: Target) -> Array:
    """Return the test rows whose group also has training rows."""
    if target.groups is None:
        return split.test[:0]
    return split.test[np.isin(target.groups[split.test], target.groups[split.train])]


def refuse_split_groups(splits: list[Split], target: Target) -> None:
    """Refuse a group on both sides of a split, unless the splits are by time."""
    leaking = [i for i, split in enumerate(splits) if len(known_groups(split, target))]
    # A single split counts as by time only if its test rows follow its training rows.
    train, test = splits[0]
    may_be_by_time = len(splits) > 1 or train.max() < test.min()
    if leaking and not (may_be_by_time and run_forward(splits)):
        raise ValueError(
            f"Split {leaking[0]} of cv puts one of the groups on both sides. Use an "
            "integer cv, a group splitter such as StratifiedGroupKFold, or splits by "
            "time."
        )


def run_forward(splits: list[Split]) -> bool:
    """Tell whether no split tests on a row that it or an earlier one trained on."""
    seen = splits[0].train
    for train, test in splits:
        seen = np.union1d(seen, train)
        if np.isin(test, seen).any():
            return False
    return True


def _dealt_splits(n_folds: int, target: Target, seed: int) -> list[Split]:
    """Deal rows or groups into `n_folds`, or fewer if a class cannot fill them."""
    rows = np.arange(len(target.positive))
    unit = rows if target.groups is None else target.groups
    counted = target.weight_or_ones > 0
    # The class of the first row is dealt first, so that neither the spelling of the
    # labels nor pos_label changes the folds.
    in_first_class = target.positive[counted] == target.positive[counted][0]
    dealt = deal_folds(Target(in_first_class, groups=unit[counted]), n_folds, seed)
    if dealt is None:
        units = "rows" if target.groups is None else "groups, or rows that differ,"
        raise ValueError(
            "y cannot be split into folds that hold both classes. Each class needs at "
            f"least 2 {units} of non-zero weight."
        )
    # Rows without weight were left out above. Each joins its group's fold if the group
    # has one, and the rest are spread over the folds.
    n_folds = dealt.max() + 1
    fold_of_unit = np.arange(unit.max() + 1) % n_folds
    fold_of_unit[unit[counted]] = dealt
    fold = fold_of_unit[unit]
    return [Split(rows[fold != k], rows[fold == k]) for k in range(n_folds)]


def _splitter_splits(cv: Any, data: FitArguments) -> list[Split]:
    """Return a splitter's splits, or a user's list of them, as row numbers."""
    rows = np.arange(len(data.target.positive))
    splitter = check_cv(cv)
    groups = None if _ignores_groups(splitter) else data.groups
    pairs = list(splitter.split(data.X, data.target.labels, groups))
    if not pairs:
        raise ValueError("cv gave no splits. A generator can be used only once.")

    def row_numbers(side: Array) -> Array:
        """Turn a boolean mask or a list into an array, even if it is empty."""
        return rows[np.asarray(side)] if len(side) else rows[:0]

    return [Split(row_numbers(train), row_numbers(test)) for train, test in pairs]


def _ignores_groups(splitter: Any) -> bool:
    """Tell whether a splitter is one of scikit-learn's that warn if given groups.

    The groups have other uses, and the callers look for overlap themselves. A user's
    own ``split`` may take groups without requesting them.
    """
    is_stock = type(splitter).split.__module__.startswith("sklearn.")
    routing = get_routing_for_object(splitter) if is_stock else None
    return routing is not None and not routing.consumes("split", ["groups"])
