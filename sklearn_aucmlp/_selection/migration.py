"""Bring saved selectors and blends from each format to the next, in place.

`TableMatrix` is here because only portfolios that were saved in format 3 use it.
"""

from typing import Any

import numpy as np
from scipy import sparse, stats
from sklearn.base import TransformerMixin

from .._estimator.base import DurableEstimator
from .._table.readers.base import Ignored
from .._utils.typing import Array
from .comparison import compare, fold_differences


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


SELECTOR = {1: selector_from_1, 2: selector_from_2, 3: selector_from_3}


def blend_from_3(state: dict[str, Any]) -> None:
    """Note that the blend was calibrated to the rows as they were sampled."""
    state["_prevalence"] = None
    state["_stack"]["curvature"] = state["_stack"].pop("bend")


class TableMatrix(TransformerMixin, DurableEstimator):
    """The inputs of the scikit-learn models in a portfolio that was saved in format 3.

    Their trees split on exactly these columns, so it cannot be migrated to
    `TreeInputs`. Numbers are centred and scaled, with a flag for gaps. A category has a
    flag for each of its 20 commonest levels, and their frequency if it has more.
    """

    networks: Any

    def fit(self, X: Any, y: Any = None) -> None:
        raise ValueError("This step cannot be fitted anew. Fit the ROCModelSelector.")

    def transform(self, X: Any) -> Array:
        schema = self.networks._schema
        numbers, levels = schema.read(X)
        # Format 3 kept a column of gaps for each column that was empty in fit.
        if places := [schema.first_number(j) for j in sorted(schema.of_type(Ignored))]:
            numbers = np.insert(numbers, places, np.nan, axis=1)
        numbers = numbers[:, self.columns_]
        numbers = numbers.toarray() if sparse.issparse(numbers) else numbers
        with np.errstate(over="ignore"):
            scaled = (numbers.astype(np.float64) / 2 - self.centres_) / self.scales_
        scaled = np.nan_to_num(scaled.clip(-1e30, 1e30))
        parts = [scaled, np.isnan(numbers[:, self.gaps_])]
        for column, known in zip(levels.T, self.levels_, strict=True):
            parts.append(column[:, None] == known[: 1 if len(known) == 2 else 20])
            if len(known) > 20:
                parts.append(np.log1p(self.counts_[column, None]))
        return np.hstack(parts, dtype=np.float32)


def _upgrade_comparison(state: dict[str, Any]) -> dict[str, Any]:
    """Complete the ``comparison_`` of a selector that was saved in format 1."""
    old, results = state["comparison_"], state["cv_results_"]
    pair = state["best_index_"], old["runner_up_index"]
    # The parameter may have been set anew since the fit.
    criterion = min(
        [state["criterion"], "separation", "youden", "auc"],
        key=lambda c: abs(results[f"mean_test_{c}"][pair[0]] - state["best_score_"]),
    )
    leads = fold_differences(results, pair, criterion)
    n_splits = len(leads)
    # The folds were not saved, but the width of the old interval tells their overlap.
    overlap = 1 / max(n_splits - 1, 1)
    if old["upper"] > old["lower"] and np.ptp(leads) > 1e-9:
        error = (old["upper"] - old["difference"]) / stats.t.ppf(0.975, n_splits - 1)
        overlap = error**2 / leads.var(ddof=1) - 1 / n_splits
    return compare(results, pair, criterion, overlap) | old
