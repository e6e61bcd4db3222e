"""Deal the training rows into the folds that all members share."""

import numpy as np

from .._network.folds import Folds
from .._table.target import Target
from .._utils.caller import warn_caller
from .._utils.typing import Array, Mask

MIN_FOLDS = 5  # so that even a lone network trains on four fifths of the rows


def choose_folds(target: Target, n_networks: int, hold_out: bool, seed: int) -> Folds:
    """Give each network a fold to hold out, if that is wanted and possible."""
    if hold_out:
        rng = np.random.default_rng(seed)
        dealt = deal_folds(
            target.positive, target.groups, max(n_networks, MIN_FOLDS), rng
        )
        if dealt is not None:
            return Folds(dealt, int(dealt.max()) + 1, n_networks)
        cause = "has a single row" if target.groups is None else "is in a single group"
        warn_caller(
            f"One class {cause}, so nothing can be held out. Stopping, calibration "
            "and the cut-off use the training rows."
        )
    return Folds(np.zeros(len(target.positive), np.int32), 0, n_networks)


def deal_folds(
    positive: Mask, groups: Array | None, n_folds: int, rng: np.random.Generator
) -> Array | None:
    """Return each row's fold, or None if not even two can hold both classes.

    Groups stay whole. There are fewer than `n_folds` if a class cannot fill them.
    """
    unit = np.arange(len(positive)) if groups is None else groups
    size = np.bincount(unit)
    n_positive = np.bincount(unit[positive], minlength=len(size))
    has_positive, has_negative = n_positive > 0, n_positive < size
    n_folds = min(n_folds, has_positive.sum(), has_negative.sum())
    if n_folds < 2:
        return None

    # Order the groups positive, mixed, negative, so that dealing them in turn
    # stratifies. Sorting each kind by size keeps the folds of about one size.
    mixed = has_positive & has_negative
    kinds = has_positive & ~mixed, mixed, has_negative & ~mixed
    piles = [rng.permutation(np.flatnonzero(kind)) for kind in kinds]
    deck = np.concatenate(
        [pile[np.argsort(size[pile], kind="stable")] for pile in piles]
    )
    fold_of_unit = np.zeros(len(size), np.int32)
    fold_of_unit[deck] = np.arange(len(deck)) % n_folds
    return fold_of_unit[unit]
