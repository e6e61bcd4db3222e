"""Bring a saved classifier's state from each format to the next, in place."""

import math
from typing import Any

import numpy as np

from .._table.frames import UNNAMED_INDEX
from .._table.migration import schema_from_4
from .._table.schema import Schema
from .._utils.typing import Array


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
    # Format 1 counted an Arrow table's row labels, but did not read them.
    names = state.get("feature_names_in_", [])
    names = [name for name in names if not UNNAMED_INDEX.fullmatch(name)]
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
    state["_schema"] = {
        "n_columns": len(names) if names else state["n_features_in_"],
        "names": names or None,
        "categories": state.pop("_categories"),
    }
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
    """Add the prevalence, the newer calibrations and ``members_``.

    Format 2 kept the epochs of the first member only, so the others' are NaN.
    """
    state["prevalence"] = None
    if "coefs_" not in state:
        return
    state["_histograms"] = None  # they were not kept
    state["_blend"]["bend"] = np.array([0.0, 0.0, 1.0])
    state["_blend"]["recalibration"] = np.array([1.0, 0.0])
    others = state.pop("_companions")
    state["_other_members"] = others
    # A solver or loss that the user chose held for the built-in members too.
    usual = {"solver": "adam", "loss": "smooth_auc"} if others["built_in"] else {}
    chosen = [name for name, default in usual.items() if state[name] != default]
    params: list[dict[str, Any]] = [{}]
    for changes in others["changes"]:
        params.append({key: changes[key] for key in changes if key not in chosen})
    not_kept = [math.nan] * len(others["changes"])
    state["members_"] = {
        "params": np.array(params),
        "weight": state["blend_weights_"].copy(),
        "auc": np.full(len(params), math.nan),
        "n_iter": np.array([state["n_iter_"], *not_kept]),
        "best_iter": np.array([state["best_iter_"], *not_kept]),
    }


def classifier_from_3(state: dict[str, Any]) -> None:
    """Give each column its reader. Formats 1 and 2 lack some of the keys read here."""
    state["column_types"] = None
    if "coefs_" not in state:
        return
    state["_blend"]["curvature"] = state["_blend"].pop("bend")
    old = state["_schema"]
    readers: dict[int, dict[str, Any]] = {}
    for j, levels in old["categories"].items():
        n_lone = old.get("n_lone_levels", {}).get(j, 0)
        lone_share = n_lone / max(old.get("n_rows", 0), 1)
        has_gaps = j in old.get("with_gaps", [])
        readers[j] = _category_of_4("Category", levels, has_gaps, lone_share)
    for j, levels in old.get("ranked", {}).items():
        readers[j] = _category_of_4("Ranks", levels)
    if blank := old.get("blank"):
        numeric = np.delete(np.arange(old["n_columns"]), list(old["categories"]))
        _drop_numbers(state, numeric.searchsorted(sorted(blank)))
        readers |= {j: {"reader": "Ignored", "reason": "empty"} for j in blank}
    state["_schema"] = {
        "n_columns": old["n_columns"],
        "names": old["names"],
        "readers": readers,
        "pairs": [],
    }
    schema = Schema.from_state(schema_from_4(state["_schema"]))
    state["_histograms"] = state["_histograms"] or _unknown_histograms(schema)
    # Up to format 3, a profile of None means either that none is needed or that none
    # was kept. Format 4 writes the first case as an empty dict.
    encoders = state["_blend"]["features"]
    n_dense = [encoder and len(encoder["dense_columns"]) for encoder in encoders]
    if state["_profile"] is None and set(n_dense) == {len(schema.numeric)}:
        state["_profile"] = {}


def classifier_from_4(state: dict[str, Any]) -> None:
    """Gather the fitted state into one model. What format 4 did not keep is None."""
    state.update(max_columns=None, keep_columns=())
    if "coefs_" not in state:
        return
    old = state.pop("_blend")
    members = []
    for fields, encoder in zip(old["members"], old["features_of_member"], strict=True):
        member = fields | {"kind": "networks", "encoder": encoder}
        member["line"] = member.pop("calibration")
        member["offsets"] = np.zeros(len(member["coefs"][0]))
        members.append(member)
    encoders = [each and each | {"kind": "encoder"} for each in old["features"]]
    state["_model"] = {
        "schema": schema_from_4(state.pop("_schema")),
        "blend": {"encoders": encoders, "members": members, "weights": old["weights"]},
        "calibration": {
            "line": old["calibration"],
            "curvature": old["curvature"],
            "recalibration": old["recalibration"],
            "base_variance": math.nan,
        },
        "n_folds": None,
        "profile": state.pop("_profile"),
        "histograms": state.pop("_histograms"),
        "risks": None,
        "fingerprint": None,
    }


CLASSIFIER = {
    1: classifier_from_1,
    2: classifier_from_2,
    3: classifier_from_3,
    4: classifier_from_4,
}


def _category_of_4(
    reader: str, levels: Array, has_other_level: bool = False, lone_share: float = 0.0
) -> dict[str, Any]:
    """Return a category's reader as format 4 saved it."""
    return {
        "reader": reader,
        "levels": levels.tolist(),
        "has_other_level": has_other_level,
        "expected_other": lone_share,
        "expects_gaps": True,
    }


def _unknown_histograms(schema: Schema) -> dict[str, Any]:
    """Return histograms of NaN, so that `input_shift` gives NaN and nothing warns."""
    n_numbers = len(schema.numeric)
    sizes = [schema.features[j].n_known + 2 for j in schema.categorical]
    return {
        "n_rows": math.nan,
        "range": np.full((2, n_numbers), np.nan),
        "edges": np.full((1, n_numbers), np.nan),
        "shares": np.full((4, n_numbers), np.nan),  # two bins, missing and out of range
        "levels": [np.full(size, np.nan) for size in sizes],
    }


def _drop_numbers(state: dict[str, Any], dropped: Array) -> None:
    """Take empty columns out of a table's numbers. They gave the networks no input."""
    for encoder in state["_blend"]["features"]:
        encoder["dense_columns"] = encoder["dense_columns"][: -len(dropped)]
        for key in "curve_columns", "flag_columns", "gap_columns":
            encoder[key] = encoder[key] - dropped.searchsorted(encoder[key])
    if histograms := state["_histograms"]:
        for key in "range", "edges", "shares":
            histograms[key] = np.delete(histograms[key], dropped, axis=1)
