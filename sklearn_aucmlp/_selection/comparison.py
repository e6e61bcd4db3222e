"""Test whether the winner is really ahead of the runner-up, for ``comparison_``."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from .._utils.typing import Array
from .candidates import describe
from .criterion import Criterion, criterion_column, criterion_name


class Duel(NamedTuple):
    """Two rows of ``cv_results_``."""

    cv_results: dict[str, Any]
    n_splits: int
    winner: int
    runner_up: int

    def leads(self, metric: str) -> Array:
        """Return the winner's lead on each fold that holds both classes."""
        keys = [f"split{fold}_test_{metric}" for fold in range(self.n_splits)]
        by_fold = np.array([self.cv_results[key] for key in keys])
        leads = by_fold[:, self.winner] - by_fold[:, self.runner_up]
        return leads[~np.isnan(leads)]


def compare(duel: Duel, criterion: Criterion, overlap: float) -> dict[str, Any]:
    """Test the lead in the criterion and in AUC.

    `overlap` is the mean size of a test fold over that of its training fold.
    """
    in_criterion = _corrected_t_test(duel.leads(criterion_column(criterion)), overlap)
    in_auc = _corrected_t_test(duel.leads("auc"), overlap)
    return {
        "runner_up": describe(duel.cv_results["params"][duel.runner_up]),
        "runner_up_index": duel.runner_up,
        "criterion": criterion_name(criterion),
        **in_criterion,
        **{f"auc_{name}": value for name, value in in_auc.items()},
    }


def _corrected_t_test(leads: Array, overlap: float) -> dict[str, float]:
    """Apply Nadeau and Bengio's corrected paired t-test."""
    lead = float(leads.mean())
    margin = pvalue = math.nan
    if len(leads) > 1:
        # Folds share training rows, so their results vary less than independent ones.
        error = math.sqrt(leads.var(ddof=1) * (1 / len(leads) + overlap))
        student = stats.t(len(leads) - 1)
        margin = float(student.ppf(0.975)) * error
        if error:
            pvalue = float(2 * student.sf(abs(lead) / error))
        else:  # The lead is the same on every fold.
            pvalue = 0.0 if lead else 1.0
    return {
        "difference": lead,
        "lower": lead - margin,
        "upper": lead + margin,
        "pvalue": pvalue,
    }
