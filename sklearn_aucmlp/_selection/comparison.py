"""Test whether the winner is really ahead of the runner-up, for ``comparison_``."""

import math
import re
from typing import Any

import numpy as np
from scipy import stats

from .._utils.typing import Array
from .candidates import describe
from .criterion import Criterion, criterion_column, criterion_name


def compare(
    results: dict[str, Any], pair: tuple[int, int], criterion: Criterion, overlap: float
) -> dict[str, Any]:
    """Test the lead in the criterion and in AUC, from ``cv_results_``.

    `pair` holds the rows of the winner and the runner-up. `overlap` is the mean size of
    a test fold over that of its training fold.
    """
    leads = fold_differences(results, pair, criterion_column(criterion))
    in_auc = _corrected_t_test(fold_differences(results, pair, "auc"), overlap)
    return {
        "runner_up": describe(results["params"][pair[1]]),
        "runner_up_index": pair[1],
        "criterion": criterion_name(criterion),
        **_corrected_t_test(leads, overlap),
        **{f"auc_{name}": value for name, value in in_auc.items()},
    }


def fold_differences(
    results: dict[str, Any], pair: tuple[int, int], name: str
) -> Array:
    """Return the winner's lead in one metric on each fold that holds both classes."""
    keys = [key for key in results if re.fullmatch(rf"split\d+_test_{name}", key)]
    leads = np.array([results[key][pair[0]] - results[key][pair[1]] for key in keys])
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
    limits = {"lower": lead - margin, "upper": lead + margin}
    return {"difference": lead, **limits, "pvalue": pvalue}
