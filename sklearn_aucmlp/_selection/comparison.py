"""Test whether the winner is really ahead of the runner-up, for ``comparison_``."""

import math
from typing import Any

import numpy as np
from scipy import stats

from .._utils.typing import Array
from .candidates import describe
from .criterion import Criterion, criterion_column, criterion_name


def compare(
    results: dict[str, Any],
    winner: int,
    runner_up: int,
    criterion: Criterion,
    overlap: float,
) -> dict[str, Any]:
    """Test the lead in the criterion and in AUC, from ``cv_results_``.

    ``overlap`` is the mean size of a test fold over that of its training fold.
    """
    in_criterion = fold_differences(
        results, winner, runner_up, criterion_column(criterion)
    )
    in_auc = _corrected_t_test(
        fold_differences(results, winner, runner_up, "auc"), overlap
    )
    return {
        "runner_up": describe(results["params"][runner_up]),
        "runner_up_index": runner_up,
        "criterion": criterion_name(criterion),
        **_corrected_t_test(in_criterion, overlap),
        **{f"auc_{name}": value for name, value in in_auc.items()},
    }


def fold_differences(
    results: dict[str, Any], winner: int, runner_up: int, name: str
) -> Array:
    """Return the winner's lead in one metric on each fold that holds both classes."""
    n_splits = sum(k.startswith("split") and k.endswith("_test_auc") for k in results)
    table = np.array([results[f"split{fold}_test_{name}"] for fold in range(n_splits)])
    leads = table[:, winner] - table[:, runner_up]
    return leads[~np.isnan(leads)]


def _corrected_t_test(leads: Array, overlap: float) -> dict[str, float]:
    """Apply Nadeau and Bengio's corrected paired t-test."""
    lead, margin, pvalue = float(leads.mean()), math.nan, math.nan
    if len(leads) > 1:
        # Folds share training rows, so their results vary less than independent ones.
        error = math.sqrt(leads.var(ddof=1) * (1 / len(leads) + overlap))
        student = stats.t(len(leads) - 1)
        margin = float(student.ppf(0.975)) * error
        pvalue = float(2 * student.sf(abs(lead) / error) if error else lead == 0)
    return {
        "difference": lead,
        "lower": lead - margin,
        "upper": lead + margin,
        "pvalue": pvalue,
    }
