"""Turn scores into log-odds, by maps that keep their order.

A *line* is an array of a slope and an intercept, as in Platt's scaling. A *curvature*
is an array of a size, a knot and a width. It adds ``size * hypot(x - knot, width)`` to
the line's log-odds x, which makes them steeper on one side of the knot.
"""

import math

import numpy as np
from scipy.special import expit, logit

from .._table.target import Target
from .._table.vectors import check_lengths
from .._utils.logistic import information, logistic_regression
from .._utils.parameters import check_flag
from .._utils.typing import Array
from ..metrics._auc import auc_and_errors
from ..metrics._estimates import matching_shift

IDENTITY = np.array([1.0, 0.0])
NO_CURVATURE = np.array([0.0, 0.0, 1.0])
# The least slope, in log-odds per standard deviation of the score. A flat or falling
# line would lose the ranking.
MIN_SLOPE = 1e-3
MAX_CURVATURE = 0.7  # The map rises for any size under 1, and this leaves a margin.
MIN_CURVATURE_EVIDENCE = 4.0  # a squared z-value, so two standard errors
# In simulations, a line understated the top risks of a class this rare. With this many
# rows of it, the curvature is used even if it is not significant.
RARE_SHARE, RARE_COUNT = 0.01, 100
# The independent rows of each class that a recalibration needs. Five for each fitted
# coefficient is a usual rule of thumb.
MIN_TO_RECALIBRATE = {"the intercept": 5, "the slope": 10}


def fit_calibration(score: Array, target: Target) -> Array:
    """Return a positive slope and an intercept that turn scores into log-odds.

    Rows with a score of NaN have no say.
    """
    score, labels, weight, shift = _balanced(score, target)
    return _fit_line(score, labels, weight) + np.array([0, shift])


def fit_curvature(score: Array, target: Target, line: Array) -> tuple[Array, Array]:
    """Fit a curvature on top of a `line`. Return the refitted line and the curvature.

    A network's score is bounded, so a line alone leaves the top risks too low. The knot
    is at the median of the rarer class. The size is shrunk toward 0 by its variance.
    """
    counts = count_independent(target.take(~np.isnan(score)))
    odds, labels, weight, shift = _balanced(line[0] * score + line[1], target)
    odds, positive = odds - shift, labels > labels.mean()
    rarer = positive == (positive.mean() < 0.5)
    knot, width = np.median(odds[rarer]), max(odds.std() / 2, 1e-6)
    # A logistic regression on the line and the curve gives the size and its variance.
    design = np.stack([np.hypot(odds - knot, width), odds, np.ones(len(odds))])
    size, slope, _ = coefficients = logistic_regression(design, labels, weight)
    fitted = expit(coefficients @ design)
    precision = counts.sum() * information(design, fitted, weight)
    variance = np.linalg.pinv(precision)[0, 0]
    if slope <= 0 or not variance > 0:
        return line, NO_CURVATURE
    is_expected = counts.min() >= RARE_COUNT and rarer.mean() < RARE_SHARE
    if is_expected and (size > 0) == positive[rarer][0]:
        size /= slope
    elif size**2 > MIN_CURVATURE_EVIDENCE * variance:
        size *= (1 - variance / size**2) / slope
    else:
        return line, NO_CURVATURE
    size = np.clip(size, -MAX_CURVATURE, MAX_CURVATURE)
    slope, intercept = _fit_line(odds + size * design[0], labels, weight)
    line = slope * line + np.array([0, intercept + shift - slope * shift])
    return line, np.array([size, slope * knot + intercept + shift, slope * width])


def apply_curvature(odds: Array, curvature: Array) -> Array:
    size, knot, width = curvature
    return odds + size * np.hypot(odds - knot, width) if size else odds


def shifted(line: Array, curvature: Array, shift: float) -> tuple[Array, Array]:
    """Return the line and the curvature that give log-odds greater by `shift`."""
    return line + np.array([0, shift]), curvature + np.array([0, shift, 0])


def fit_recalibration(
    odds: Array, target: Target, prevalence: float | None, slope: bool
) -> Array:
    """Return the line that adjusts a model's log-odds to another site or period.

    `prevalence` is the one that the model was fitted for, if any.
    """
    check_flag("slope", slope)
    check_lengths("X and y", odds, target.positive)
    _refuse_other_prevalence(prevalence, target)
    counted = target.weight_or_ones > 0
    odds, target = odds[counted], target.take(counted).with_relative_weights()
    counts, what = count_independent(target), "the slope" if slope else "the intercept"
    if counts.min() < MIN_TO_RECALIBRATE[what]:
        would_do = counts.min() >= MIN_TO_RECALIBRATE["the intercept"]
        remedy = "Collect more, or pass slope=False" if would_do else "Collect more"
        unit = "rows" if target.groups is None else "rows or groups"
        raise ValueError(
            f"Too few rows to recalibrate: {what} needs {MIN_TO_RECALIBRATE[what]} "
            f"independent {unit} of each class, but {counts[0]} are positive and "
            f"{counts[1]} negative. {remedy}."
        )
    auc, _ = auc_and_errors(target, odds)
    weight = target.weight_or_ones / target.weight_or_ones.sum()
    positive = target.positive
    # Without overlap, no slope would be steep enough.
    overlap = odds[positive].min() < odds[~positive].max()
    line = _fit_line(odds, positive if overlap else _softened_labels(target), weight)
    if auc < 0.5 or (slope and line[0] * odds.std() < 2 * MIN_SLOPE):
        raise ValueError(
            "The model ranks these rows backwards, or not at all: its AUC is "
            f"{auc:.3f}. No recalibration can mend that. Check the labels and the "
            "columns, or fit a new model."
        )
    return line if slope else np.array([1.0, matching_shift(odds, target)])


def _refuse_other_prevalence(prevalence: float | None, target: Target) -> None:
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


def _balanced(score: Array, target: Target) -> tuple[Array, Array, Array, float]:
    """Drop the rows without a score. Return scores, soft labels, weights and a shift.

    How far labels are softened depends on the numbers of rows, not on their weights.
    So each class's weights are scaled to a mean of 1 here. The shift that is returned
    takes the fitted log-odds back to the class balance of the original weights.
    """
    if (scored := ~np.isnan(score)).sum() < len(score):
        score, target = score[scored], target.take(scored)
    positive, weight = target.positive, target.weight_or_ones
    mean_weights = weight[positive].mean(), weight[~positive].mean()
    weight = weight / np.where(positive, *mean_weights) / len(weight)
    shift = float(np.log(mean_weights[0] / mean_weights[1]))
    return score, _softened_labels(target), weight, shift


def _fit_line(score: Array, labels: Array, weight: Array) -> Array:
    """Fit a logistic regression on the standardised score. The weights sum to 1."""
    centre = weight @ score
    spread = np.sqrt(weight @ (score - centre) ** 2)
    spread = spread if spread > 1e-12 else 1.0
    design = np.stack([(score - centre) / spread, np.ones(len(score))])
    slope, intercept = logistic_regression(design, labels, weight)
    if slope < MIN_SLOPE:
        slope, intercept = MIN_SLOPE, logit(weight @ labels)
    return np.array([slope / spread, intercept - slope * centre / spread])


def _softened_labels(target: Target) -> Array:
    """Draw the labels toward their mean: the less evidence there is, the further.

    That keeps the slope finite when the classes are separable. For classes of equal
    size these are Platt's targets. Unlike his, they preserve the mean of the labels at
    any class balance.
    """
    doubt = (1 / (count_independent(target) + 2)).sum()
    return (1 - doubt) * target.positive + doubt * target.positive.mean()


def count_independent(target: Target) -> Array:
    """Count the independent observations of the positive and the negative class.

    The result has the shape (2,), with the positive class first. A group of one class,
    such as a patient, counts once. In a group of both classes, such as a hospital, each
    row counts.
    """
    classes = target.positive, ~target.positive
    if target.groups is None:
        return np.count_nonzero(classes, axis=1)
    by_group = np.array([np.bincount(target.groups, rows) for rows in classes], int)
    return np.where(by_group.all(axis=0), by_group, by_group > 0).sum(axis=1)
