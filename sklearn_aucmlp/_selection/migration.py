"""Bring saved selectors and blends from each format to the next, in place."""

import math
from typing import Any

import numpy as np
from scipy import stats

from .comparison import Duel, compare

# A portfolio of format 3 that format 4 saved again names this class by this module.
from .saved_portfolios import TableMatrix  # noqa: F401


def selector_from_1(state: dict[str, Any]) -> None:
    """Note the scale of the cut-off, and add the AUC to ``comparison_``."""
    if "best_estimator_" not in state:
        return
    state["_cuts_probability"] = hasattr(state["best_estimator_"], "predict_proba")
    state["oof_scores_"] = None  # they were not kept
    state["_unchecked_names"] = None
    if state["comparison_"] is not None:
        state["comparison_"] = _upgrade_comparison(state)


def selector_from_2(state: dict[str, Any]) -> None:
    """Add `blend`, under which a single winner has all the weight."""
    state.update(blend="auto", random_state=None)
    if "best_estimator_" in state:
        rows = np.arange(len(state["cv_results_"]["params"]))
        state["blend_weights_"] = 1.0 * (rows == state["best_index_"])


def selector_from_3(state: dict[str, Any]) -> None:
    """Add `prevalence`, and keep the column names to match later frames by."""
    state["prevalence"] = None
    if "best_estimator_" in state:
        state["_log_odds_shift"] = 0.0
        # The names were kept only for a winner that had none of its own to check.
        state["_column_names"] = state.pop("_unchecked_names")


def selector_from_4(state: dict[str, Any]) -> None:
    """Add `column_types`, and the ranking, which was the order of the curves."""
    state["column_types"] = None
    if "best_estimator_" in state:
        state["_ranking"] = list(state["_curves"])


SELECTOR = {
    1: selector_from_1,
    2: selector_from_2,
    3: selector_from_3,
    4: selector_from_4,
}


def blend_from_3(state: dict[str, Any]) -> None:
    """Note that the blend was calibrated to the rows as they were sampled."""
    state["_prevalence"] = None
    state["_stack"]["curvature"] = state["_stack"].pop("bend")


def blend_from_4(state: dict[str, Any]) -> None:
    """Gather the parts into one model, with the classifier's kind of calibration."""
    stack = dict(state.pop("_stack"))
    calibration = {
        "line": stack.pop("line"),
        "curvature": stack.pop("curvature"),
        "recalibration": state.pop("_recalibration"),
        "base_variance": math.nan,
    }
    state["_model"] = {
        "estimators": state.pop("estimators_"),
        "pos_index": state["_pos_index"],
        "stack": stack,
        "calibration": calibration,
    }
    state["prevalence"] = state.pop("_prevalence")


BLEND = {3: blend_from_3, 4: blend_from_4}


def _upgrade_comparison(state: dict[str, Any]) -> dict[str, Any]:
    """Complete the ``comparison_`` of a selector that was saved in format 1."""
    old = state["comparison_"]
    results = state["cv_results_"]
    best = state["best_index_"]
    duel = Duel(
        results, state["n_splits_"], winner=best, runner_up=old["runner_up_index"]
    )
    # The parameter may have been set anew since the fit.
    criterion = min(
        [state["criterion"], "separation", "youden", "auc"],
        key=lambda c: abs(results[f"mean_test_{c}"][best] - state["best_score_"]),
    )
    leads = duel.leads(criterion)
    n_splits = len(leads)
    # The folds were not saved, but the width of the old interval tells their overlap.
    overlap = 1 / max(n_splits - 1, 1)
    if old["upper"] > old["lower"] and np.ptp(leads) > 1e-9:
        error = (old["upper"] - old["difference"]) / stats.t.ppf(0.975, n_splits - 1)
        overlap = error**2 / leads.var(ddof=1) - 1 / n_splits
    return compare(duel, criterion, overlap) | old
