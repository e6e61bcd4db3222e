"""Adjust a calibration to another site or period."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import logit

from .._table.target import Target
from .._utils.typing import Array
from ..metrics._auc import auc_and_errors
from ..metrics._estimates import matching_shift
from .calibration import (
    IDENTITY,
    MIN_SLOPE,
    Calibration,
    base_variance,
    count_independent,
    fit_standardised,
    softened_labels,
)

# The independent rows of each class that a recalibration needs. Five for each fitted
# coefficient is a usual rule of thumb.
MIN_FOR_INTERCEPT = 5
MIN_FOR_SLOPE = 10


def fit_recalibration(
    calibration: Calibration, score: Array, target: Target, *, fits_slope: bool
) -> Calibration:
    """Return the calibration with a new last line. Every row must carry weight."""
    target = target.with_relative_weights()
    _require_enough_rows(target, fits_slope)
    log_odds = replace(calibration, recalibration=IDENTITY).log_odds(score)
    positive = target.positive
    weight = target.weight_or_ones / target.weight_or_ones.sum()
    # Without overlap, no slope would be steep enough.
    overlap = log_odds[positive].min() < log_odds[~positive].max()
    labels = positive if overlap else softened_labels(target)
    line = fit_standardised(log_odds, labels, weight)

    slope, _ = line
    is_flat = slope * log_odds.std() < 2 * MIN_SLOPE
    auc, _ = auc_and_errors(target, log_odds)
    if auc < 0.5 or (fits_slope and is_flat):
        raise ValueError(
            "The model ranks these rows backwards, or not at all: its AUC is "
            f"{auc:.3f}. No recalibration can mend that. Check the labels and the "
            "columns, or fit a new model."
        )
    if not fits_slope:
        line = np.array([1.0, matching_shift(log_odds, target)])
    return replace(calibration, recalibration=line, base_variance=base_variance(target))


def refuse_other_prevalence(prevalence: float | None, target: Target) -> None:
    """Refuse unweighted rows whose class balance is far from the model's prevalence.

    They could come from a new population or be sampled by class, and only the user
    knows which.
    """
    share = target.positive.mean()
    is_far = prevalence and abs(logit(share) - logit(prevalence)) > math.log(2)
    if is_far and target.weight is None:
        raise ValueError(
            f"{share:.1%} of these rows are positive, but the model has "
            f"prevalence={prevalence:g}. If they were sampled by class too, pass "
            "sample_weight that gives the classes their true shares. If they show the "
            "new population as it is, pass sample_weight=1."
        )


def _require_enough_rows(target: Target, fits_slope: bool) -> None:
    n_positive, n_negative = count_independent(target)
    fewest = min(n_positive, n_negative)
    needed = MIN_FOR_SLOPE if fits_slope else MIN_FOR_INTERCEPT
    if fewest >= needed:
        return
    what = "the slope" if fits_slope else "the intercept"
    unit = "rows" if target.groups is None else "rows or groups"
    remedy = "Collect more"
    if fewest >= MIN_FOR_INTERCEPT:
        remedy += ", or pass slope=False"
    raise ValueError(
        f"Too few rows to recalibrate: {what} needs {needed} independent {unit} of "
        f"each class, but {n_positive} are positive and {n_negative} negative. "
        f"{remedy}."
    )
