"""Bring a saved selector's state from each format to the next, in place."""

from typing import Any

import numpy as np
from scipy import stats

from .comparison import compare, fold_differences


def selector_from_1(state: dict[str, Any]) -> None:
    if "best_estimator_" not in state:
        return
    state["_cuts_probability"] = hasattr(state["best_estimator_"], "predict_proba")
    state["oof_scores_"] = None  # they were not kept
    state["_unchecked_names"] = None
    if state["comparison_"] is not None:
        state["comparison_"] = _upgrade_comparison(state)


def selector_from_2(state: dict[str, Any]) -> None:
    state.update(blend="auto", random_state=None)
    if "best_estimator_" in state:
        rows = np.arange(len(state["cv_results_"]["params"]))
        state["blend_weights_"] = 1.0 * (rows == state["best_index_"])


def _upgrade_comparison(state: dict[str, Any]) -> dict[str, Any]:
    """Complete the ``comparison_`` of a selector that was saved in format 1."""
    old, results = state["comparison_"], state["cv_results_"]
    pair = state["best_index_"], old["runner_up_index"]
    # The parameter may have been set anew since the fit.
    criterion = min(
        [state["criterion"], "separation", "youden", "auc"],
        key=lambda c: abs(results[f"mean_test_{c}"][pair[0]] - state["best_score_"]),
    )
    leads = fold_differences(results, *pair, criterion)
    n_splits = len(leads)
    # The folds were not saved, but the width of the old interval tells their overlap.
    overlap = 1 / max(n_splits - 1, 1)
    if old["upper"] > old["lower"] and np.ptp(leads) > 1e-9:
        error = (old["upper"] - old["difference"]) / stats.t.ppf(0.975, n_splits - 1)
        overlap = error**2 / leads.var(ddof=1) - 1 / n_splits
    return compare(results, *pair, criterion, overlap) | old
