"""Deal rows into stratified folds, and record which fold each network holds out."""

from typing import NamedTuple

import numpy as np

from .._table.target import Target
from .._utils.caller import warn_caller
from .._utils.typing import Array, Mask

MIN_FOLDS = 5  # so that even a lone network trains on four fifths of the rows


class Folds(NamedTuple):
    """Each row's fold. Network ``k`` holds out the fold ``k % n_folds``."""

    of_row: Array  # (n_samples,)
    n_folds: int  # 0 if nothing is held out
    n_networks: int
    # Whether each fold's networks see each feature, (n_folds, n_features). None is all.
    shown: Mask | None = None

    @property
    def held_out_by(self) -> Array:
        """Each network's fold, of shape (n_networks,); -1 if it trains on all rows."""
        if not self.n_folds:
            return np.full(self.n_networks, -1, np.int32)
        return np.arange(self.n_networks, dtype=np.int32) % self.n_folds

    def trains_on(self, rows: Array) -> Mask:
        """Return whether each network trains on each row: (n_networks, n_rows)."""
        return self.of_row[rows] != self.held_out_by[:, None]

    def held_out_rows(self, among: Array) -> tuple[Array, Mask]:
        """Return the rows of `among` that each network holds out.

        Folds differ in size, so the lists are padded with row 0, and a mask tells the
        real entries from the padding. Both have the shape (n_networks, longest list).
        """
        of_row = self.of_row[among]
        lists = [among[of_row == fold] for fold in self.held_out_by]
        lengths = np.array([len(rows) for rows in lists])
        is_real = np.arange(lengths.max()) < lengths[:, None]
        rows = np.zeros(is_real.shape, np.intp)
        rows[is_real] = np.concatenate(lists)
        return rows, is_real


def choose_folds(target: Target, n_networks: int, hold_out: bool, seed: int) -> Folds:
    """Give each network a fold to hold out, if that is wanted and possible."""
    if hold_out:
        dealt = deal_folds(target, max(n_networks, MIN_FOLDS), seed)
        if dealt is not None:
            return Folds(dealt, int(dealt.max()) + 1, n_networks)
        cause = "has a single row" if target.groups is None else "is in a single group"
        warn_caller(
            f"One class {cause}, so nothing can be held out. Stopping, calibration "
            "and the cut-off use the training rows."
        )
    return Folds(np.zeros(len(target.positive), np.int32), 0, n_networks)


def deal_folds(target: Target, n_folds: int, seed: int) -> Array | None:
    """Return each row's fold, or None if not even two can hold both classes.

    Groups stay whole. There are fewer than `n_folds` if a class cannot fill them.
    """
    positive = target.positive
    rng = np.random.default_rng(seed)
    unit = np.arange(len(positive)) if target.groups is None else target.groups
    size = np.bincount(unit)
    n_positive = np.bincount(unit[positive], minlength=len(size))
    has_positive = n_positive > 0
    has_negative = n_positive < size
    n_folds = min(n_folds, has_positive.sum(), has_negative.sum())
    if n_folds < 2:
        return None

    # Order the groups positive, mixed, negative, so that dealing them in turn
    # stratifies. Sorting each kind by size keeps the folds of about one size.
    mixed = has_positive & has_negative
    kinds = has_positive & ~mixed, mixed, has_negative & ~mixed
    parts = []
    for is_of_kind in kinds:
        shuffled = rng.permutation(np.flatnonzero(is_of_kind))
        parts.append(shuffled[np.argsort(size[shuffled], kind="stable")])
    order = np.concatenate(parts)
    fold_of_unit = np.zeros(len(size), np.int32)
    fold_of_unit[order] = np.arange(len(order)) % n_folds
    return fold_of_unit[unit]
