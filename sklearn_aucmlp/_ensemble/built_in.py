"""The built-in members of the blend, as changes to the first member's parameters.

They are chosen so that their mistakes differ from the first member's. Unless a comment
says otherwise, each number was chosen for the mean AUC on the tuning tables of the
benchmarks.
"""

import math
from typing import Any

from .._network.batches import SMALL_TABLE
from .._table.target import Target
from ..solvers import Adam
from .recipe import HUGE_TABLE, LARGE_TABLE, Recipe, count_rarer, epoch_rows

# With this many rows of the rarer class, four held-out folds are enough to weigh a
# member, so the other members train four networks in place of eight.
MANY_RARE = 1000
# With fewer rows of the rarer class, the folds cannot tell a good member from a bad
# one, so only the linear member is added.
FEW_RARE = 5
MAX_INPUTS = 100_000  # With more inputs, further members would need too much memory.
FIRST_RATIO = 30.0  # the `common_ratio` of the first member
# Each other member's `common_ratio`, and the number of rows from which it adds too
# little AUC for its time. A low ratio helps the AUC, and a high one the precision of
# the top risks, so the members have different ones.
RATIO_AND_MAX_ROWS = {
    "coarse": (20.0, 3 * HUGE_TABLE),
    "smooth": (8.0, 5 * LARGE_TABLE),
    "linear": (12.0, 5 * LARGE_TABLE),
    "deep": (30.0, 3 * HUGE_TABLE),
    "fine": (5.0, SMALL_TABLE),
}


def built_in_members(first: Recipe, target: Target, n_inputs: int) -> dict[str, Any]:
    """Return the ``changes`` and ``common_ratios`` of the members that suit a table."""
    n_rows, n_rare = first.rows_for(target), count_rarer(target)
    is_thinned = n_rows < len(target.positive)
    is_long_and_rare = is_thinned and len(target.positive) >= 5 * LARGE_TABLE
    members, ratios = [], []
    for name, (ratio, max_rows) in RATIO_AND_MAX_ROWS.items():
        # On a long table with a rare class, "deep" and "fine" would take half of the
        # time for no gain.
        if n_inputs > MAX_INPUTS or (is_long_and_rare and name in ("deep", "fine")):
            continue
        # If the first member sees every row, undersampling does more harm than good.
        ratio = ratio if is_thinned else math.inf
        own_rows = epoch_rows(target, ratio)
        is_small = (own_rows if name == "fine" else n_rows) < max_rows
        if is_small and (name == "linear" or n_rare >= FEW_RARE):
            alpha = first.alpha_for(own_rows, n_inputs)
            members.append(_changes(name, own_rows, alpha))
            ratios.append(ratio)
            if n_rows >= LARGE_TABLE and n_rare >= MANY_RARE:
                members[-1]["n_networks"] = 4
    return {"changes": members, "common_ratios": ratios}


def _changes(name: str, n_rows: int, alpha: float) -> dict[str, Any]:
    """Return how a member differs from the first, whose weight decay is `alpha`."""
    fine, fast = min(max(n_rows // 100, 12), 48), Adam(0.05)
    names = ["hidden_layer_sizes", "activation", "solver", "n_bins"]
    names += ["alpha", "column_decay", "column_dropout"]
    values = {  # None leaves a parameter as it is.
        "coarse": (16, None, None, 4, 0.3 * alpha, 4, None),
        "smooth": (8, "tanh", fast, 2, 0.7 * alpha, 4, 0.15),
        "linear": ((), None, fast, 2, 10.0, None, None),
        "deep": ((16, 8), None, None, fine, 0.03 * alpha, 1, 0.1),
        # Like a tree in a forest, it is regularised by seeing few columns at a time.
        "fine": (32, None, fast, fine, 0.01 * alpha, None, 0.6),
    }
    changes = zip(names, values[name], strict=True)
    return {"loss": "log_loss"} | {k: v for k, v in changes if v is not None}
