"""The values of the parameters that are "auto", and the built-in members.

They depend only on the size of the table and of its classes. Unless a comment says
otherwise, each number was chosen for the mean AUC on the benchmarks' tuning tables.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._encoding.inputs import Inputs
from .._network.batches import SMALL
from .._network.training import Stopping
from .._table.target import Target
from ..solvers import Adam

LARGE, HUGE = 10_000, 100_000  # rows
# With this many rows of the rarer class, four held-out folds are enough to weigh a
# member, so the other members train four networks in place of eight.
MANY_RARE = 1000
FEW_RARE = 5  # rows; with fewer, folds cannot tell a good member from a bad one
# Where one class is rare, an epoch undersamples the common one. The *common ratio* is
# the number of common rows that a member then sees for each rare row.
FIRST_RATIO = 30.0  # that of the first member
MIN_ROWS = 300  # of an epoch that undersamples
MAX_INPUTS = 100_000  # for a blend; more would strain the memory
# Each built-in member's common ratio, and the number of rows from which it adds too
# little AUC for its time.
_BUILT_IN = {
    "coarse": (20.0, 3 * HUGE),
    "smooth": (8.0, 5 * LARGE),
    "linear": (12.0, 5 * LARGE),
    "deep": (30.0, 3 * HUGE),
    "fine": (5.0, SMALL),
}


def count_rarer(target: Target) -> int:
    return int(np.bincount(target.positive, minlength=2).min())


def auto_rows(target: Target, common_ratio: float) -> int:
    """Return the rows of an epoch: all, unless undersampling saves a fifth or more."""
    n_rows = len(target.positive)
    enough = max(count_rarer(target) * (1 + common_ratio), MIN_ROWS)
    return int(enough) if 1.25 * enough < n_rows else n_rows


def auto_alpha(n_rows: int, n_inputs: int) -> float:
    """Return the weight decay: the fewer rows and the more inputs, the stronger."""
    # On larger tables, the noise of the batches does part of the work.
    alpha = 140 / math.sqrt(n_rows) if n_rows < SMALL else 2000 / n_rows
    return min(max(alpha, 3 * n_inputs / n_rows), 15.0)


def auto_column_decay(n_rows: int) -> float | None:
    """Give large tables column scales, with which they need half as many epochs."""
    return 4.0 if n_rows >= LARGE else None


def is_wide(inputs: Inputs) -> bool:
    """Tell whether inputs are so many that centring them leaks a held-out row."""
    return 10 * inputs.n_inputs >= inputs.n_rows


def auto_bins(n_rows: int) -> int:
    return min(max(n_rows // 200, 4), 48)


def auto_hidden_layers(n_rows: int, n_inputs: int) -> list[int]:
    if n_inputs > 20_000:
        return [8]  # for the sake of memory
    return [16 if n_rows < 3 * HUGE else 32]


def auto_stopping(stopping: Stopping, n_rows: int, n_held_out: int) -> Stopping:
    """Fill in the patience. `n_held_out` counts the smaller class in held-out folds."""
    if not stopping.on_validation:
        return stopping
    patience = 6 if n_rows < 2 * SMALL else 4 if n_rows < HUGE else 2
    min_iter, margin = (30, 0.3) if n_rows < SMALL else (0, 0.15)
    # A held-out AUC peaks early by luck, and later, settled weights rank better. So
    # allow for its standard error, which is at most 0.5 / sqrt(n_held_out).
    margin = margin / math.sqrt(n_held_out) if n_held_out else 0.0
    return replace(stopping, patience=patience, min_iter=min_iter, margin=margin)


def built_in_members(
    target: Target,
    n_inputs: int,
    alpha_for: Callable[[int], float],
    *,
    undersample: bool,
) -> list[tuple[dict[str, Any], float]]:
    """Return members that make other mistakes than the first, and their common ratios.

    A low ratio helps the AUC, and a high one the precision of the top risks. So the
    members have different ones.
    `alpha_for` gives the first member's weight decay on a number of rows.
    """
    if n_inputs > MAX_INPUTS:
        return []
    n_rows = auto_rows(target, FIRST_RATIO if undersample else math.inf)
    is_thinned = n_rows < len(target.positive)
    is_long_and_rare = is_thinned and len(target.positive) >= 5 * LARGE
    members = []
    for name, (ratio, max_rows) in _BUILT_IN.items():
        if is_long_and_rare and name in ("deep", "fine"):
            continue  # they would take half of the time, for no gain
        # Where the first member sees every row, thinning does more harm than good.
        ratio = ratio if is_thinned else math.inf
        own_rows = auto_rows(target, ratio)
        is_small = (own_rows if name == "fine" else n_rows) < max_rows
        if is_small and (name == "linear" or count_rarer(target) >= FEW_RARE):
            changes = _changes(own_rows, alpha_for(own_rows))[name]
            if n_rows >= LARGE and count_rarer(target) >= MANY_RARE:
                changes["n_networks"] = 4
            members.append(({"loss": "log_loss", **changes}, ratio))
    return members


def _changes(n_rows: int, alpha: float) -> dict[str, dict[str, Any]]:
    """Return how each built-in member differs from the first."""
    fine_bins = min(max(n_rows // 100, 12), 48)
    return {
        "coarse": {
            "hidden_layer_sizes": 16,
            "n_bins": 4,
            "alpha": 0.3 * alpha,
            "column_decay": 4,
        },
        "smooth": {
            "hidden_layer_sizes": 8,
            "activation": "tanh",
            "solver": Adam(0.05),
            "n_bins": 2,
            "alpha": 0.7 * alpha,
            "column_decay": 4,
            "column_dropout": 0.15,
        },
        "linear": {
            "hidden_layer_sizes": (),
            "solver": Adam(0.05),
            "n_bins": 2,
            "alpha": 10.0,
        },
        "deep": {
            "hidden_layer_sizes": (16, 8),
            "n_bins": fine_bins,
            "alpha": 0.03 * alpha,
            "column_decay": 1,
            "column_dropout": 0.1,
        },
        # Like a tree in a forest, it is held back only by seeing few columns at a time.
        "fine": {
            "hidden_layer_sizes": 32,
            "solver": Adam(0.05),
            "n_bins": fine_bins,
            "alpha": 0.01 * alpha,
            "column_dropout": 0.6,
        },
    }
