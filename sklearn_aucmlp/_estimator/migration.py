"""Bring a saved classifier's state from each format to the next, in place."""

import math
from typing import Any

import numpy as np

from .._table.schema import Schema
from .._utils.columns import as_columns

MEMBER_COLUMNS = "params", "weight", "auc", "n_iter", "best_iter"


def classifier_from_1(state: dict[str, Any]) -> None:
    """Add the newer parameters, and make the fitted networks a blend of one member."""
    state.update(
        n_bins="auto",
        column_decay="auto",
        column_dropout=0.0,
        blend="auto",
        monotonic_cst=None,
    )
    if "coefs_" not in state:
        return
    schema = Schema.from_format_1(
        state.pop("_categories"),
        state["n_features_in_"],
        state.get("feature_names_in_"),
    )
    member = {
        "coefs": state["coefs_"],
        "intercepts": state["intercepts_"],
        "activation": state.pop("_activation"),
        "loss": state.pop("_loss"),
        "calibration": state.pop("_calibration"),
        "n_bins": None,  # it was not kept
        "scales": np.empty((len(state["coefs_"][0]), 0), np.float32),
    }
    state["blend_weights_"] = np.ones(1)
    state["_schema"] = schema.to_state()
    state["_profile"] = None  # it was not kept
    state["_companions"] = {"built_in": False, "changes": []}
    state["_blend"] = {
        "features": [state.pop("_features")],
        "features_of_member": [0],
        "members": [member],
        "weights": state["blend_weights_"],
        "calibration": np.array([1.0, 0.0]),
    }


def classifier_from_2(state: dict[str, Any]) -> None:
    """Add what is new, and list the members. Only the first one's epochs were kept."""
    state["prevalence"] = None
    if "coefs_" not in state:
        return
    state["_histograms"] = None  # they were not kept
    straight = {
        "bend": np.array([0.0, 0.0, 1.0]),
        "recalibration": np.array([1.0, 0.0]),
    }
    state["_blend"] = state["_blend"] | straight
    others = state["_other_members"] = state.pop("_companions")
    # A solver or loss that the user chose held for the built-in members too.
    usual = {"solver": "adam", "loss": "smooth_auc"} if others["built_in"] else {}
    chosen = [name for name, default in usual.items() if state[name] != default]
    weights = state["blend_weights_"]
    rows: list[Any] = [
        ({}, weights[0], math.nan, state["n_iter_"], state["best_iter_"])
    ]
    for changes, weight in zip(others["changes"], weights[1:], strict=True):
        params = {key: value for key, value in changes.items() if key not in chosen}
        rows.append((params, weight, math.nan, math.nan, math.nan))
    state["members_"] = as_columns(MEMBER_COLUMNS, rows)
