"""The built-in members of the blend, as changes to the first member's parameters.

They are chosen so that their mistakes differ from the first member's. Unless a comment
says otherwise, each number was chosen for the mean AUC on the tuning tables of the
benchmarks.
"""

import math
from typing import Any, NamedTuple, NotRequired, TypedDict

from .._network.batches import SMALL_TABLE
from .._table.target import Target
from ..solvers import Adam
from .recipe import HUGE_TABLE, LARGE_TABLE, Recipe, count_rarer, epoch_rows

Changes = dict[str, Any]

# With this many rows of the rarer class, four held-out folds are enough to weigh a
# member, so the other members train four networks in place of eight.
MANY_RARE = 1000
# With fewer rows of the rarer class, the folds cannot tell a good member from a bad
# one, so only the linear member is added.
FEW_RARE = 5
MAX_INPUTS = 100_000  # With more inputs, further members would need too much memory.
FIRST_RATIO = 30.0  # the `common_ratio` of the first member
# On a small table, the other members take larger steps than the first, and so need
# fewer epochs.
MIN_EPOCHS = 20


class OtherMembers(TypedDict):
    """The members besides the first. A classifier keeps this for a warm start."""

    built_in: bool
    changes: list[Changes]
    common_ratios: NotRequired[list[float]]  # only the built-in members have them


class Suits(NamedTuple):
    """How a member samples a rare outcome, and up to what size it earns its time.

    A low ratio helps the AUC, and a high one the precision of the top risks, so the
    members have different ones.
    """

    common_ratio: float
    max_rows: int


MEMBERS = {
    "coarse": Suits(common_ratio=20.0, max_rows=3 * HUGE_TABLE),
    "smooth": Suits(common_ratio=8.0, max_rows=5 * LARGE_TABLE),
    "linear": Suits(common_ratio=12.0, max_rows=5 * LARGE_TABLE),
    "deep": Suits(common_ratio=30.0, max_rows=3 * HUGE_TABLE),
    "fine": Suits(common_ratio=5.0, max_rows=SMALL_TABLE),
}


def built_in_members(first: Recipe, target: Target, n_inputs: int) -> OtherMembers:
    """Return the members that suit a table."""
    n_rows = first.rows_for(target)
    n_rare = count_rarer(target)
    is_thinned = n_rows < len(target.positive)
    all_changes = []
    ratios = []
    for name in _affordable_members(target, n_inputs, is_thinned):
        # If the first member sees every row, undersampling does more harm than good.
        ratio = MEMBERS[name].common_ratio if is_thinned else math.inf
        own_rows = epoch_rows(target, ratio)
        judged_rows = own_rows if name == "fine" else n_rows
        if judged_rows >= MEMBERS[name].max_rows:
            continue
        changes = _changes(name, own_rows, first.alpha_for(own_rows, n_inputs))
        if n_rows >= LARGE_TABLE and n_rare >= MANY_RARE:
            changes["n_networks"] = 4
        all_changes.append(changes)
        ratios.append(ratio)
    return OtherMembers(built_in=True, changes=all_changes, common_ratios=ratios)


def _affordable_members(target: Target, n_inputs: int, is_thinned: bool) -> list[str]:
    if n_inputs > MAX_INPUTS:
        return []
    if count_rarer(target) < FEW_RARE:
        return ["linear"]
    if is_thinned and len(target.positive) >= 5 * LARGE_TABLE:
        # On a long table with a rare class, "deep" and "fine" would take half of the
        # time for no gain.
        return ["coarse", "smooth", "linear"]
    return list(MEMBERS)


def _changes(name: str, n_rows: int, alpha: float) -> Changes:
    """Return how a member differs from the first, whose weight decay is `alpha`."""
    fine_bins = min(max(n_rows // 100, 12), 48)
    is_small = n_rows < SMALL_TABLE
    usual_rate = 0.04 if is_small else 0.03
    high_rate = 0.065 if is_small else 0.05
    by_name: dict[str, Changes] = {
        "coarse": {
            "hidden_layer_sizes": 16,
            "solver": Adam(usual_rate),
            "n_bins": 4,
            "alpha": 0.3 * alpha,
            "column_decay": 4,
        },
        "smooth": {
            "hidden_layer_sizes": 8,
            "activation": "tanh",
            "solver": Adam(high_rate),
            "n_bins": 2,
            "alpha": 0.7 * alpha,
            "column_decay": 4,
            "column_dropout": 0.15,
        },
        "linear": {
            "hidden_layer_sizes": (),
            "solver": Adam(high_rate),
            "n_bins": 2,
            "alpha": 10.0,
        },
        "deep": {
            "hidden_layer_sizes": (16, 8),
            "solver": Adam(usual_rate),
            "n_bins": fine_bins,
            "alpha": 0.03 * alpha,
            "column_decay": 1,
            "column_dropout": 0.1,
        },
        # Like a tree in a forest, it is regularised by seeing few columns at a time.
        "fine": {
            "hidden_layer_sizes": 32,
            "solver": Adam(high_rate),
            "n_bins": fine_bins,
            "alpha": 0.01 * alpha,
            "column_dropout": 0.6,
        },
    }
    return {"loss": "log_loss", **by_name[name]}
