"""Platt scaling: a strictly increasing map from scores to log-odds."""

import numpy as np
from scipy.special import expit, logit

from .._table.target import Target
from .._utils.typing import Array, Mask

MIN_SLOPE = 1e-3  # log-odds per standard deviation: never flat, never reversed


def fit_calibration(score: Array, target: Target) -> Array:
    """Return a positive slope and an intercept that turn scores into log-odds.

    Rows with a score of NaN have no say.
    """
    scored = ~np.isnan(score)
    score, target = score[scored], target.take(scored)
    positive, weight = target.positive, target.weight_or_ones
    # The targets suit the row counts. So fit at the counts' class balance, and move
    # to that of the weights afterwards.
    mean_weights = weight[positive].mean(), weight[~positive].mean()
    shift = np.log(mean_weights[0] / mean_weights[1])
    weight = weight / np.where(positive, *mean_weights) / len(weight)

    centre = weight @ score
    spread = np.sqrt(weight @ (score - centre) ** 2)
    spread = spread if spread > 1e-12 else 1.0
    design = np.stack([(score - centre) / spread, np.ones(len(score))])

    labels = _softened_labels(positive, target.groups)
    slope, intercept = _logistic_regression(design, labels, weight)
    if slope < MIN_SLOPE:
        slope, intercept = MIN_SLOPE, logit(weight @ labels)
    return np.array([slope / spread, intercept + shift - slope * centre / spread])


def _softened_labels(positive: Mask, groups: Array | None) -> Array:
    """Draw the labels toward their mean: the less evidence there is, the further.

    That keeps the slope finite when the classes are separable. For classes of equal
    size these are Platt's targets; unlike his, they always keep the mean risk.
    """
    counts = np.array([positive.sum(), (~positive).sum()])
    if groups is not None:
        # A group of one class, such as a patient, is one piece of evidence. In a group
        # of both, such as a hospital, each row is.
        by_group = np.stack(
            [np.bincount(groups, positive), np.bincount(groups, ~positive)]
        )
        counts = np.where(by_group.all(axis=0), by_group, by_group > 0).sum(axis=1)
    doubt = (1 / (counts + 2)).sum()
    return (1 - doubt) * positive + doubt * positive.mean()


def _logistic_regression(design: Array, target: Array, weight: Array) -> Array:
    """Newton's method. scikit-learn's would take as long as the rest of a small fit."""

    def loss(coefficients: Array) -> float:
        odds = coefficients @ design
        return weight @ (np.logaddexp(0, odds) - target * odds)

    coefficients = np.array([0.0, logit(weight @ target)])
    current = loss(coefficients)
    for _ in range(50):
        fitted = expit(coefficients @ design)
        gradient = design @ (weight * (fitted - target))
        hessian = (design * (weight * fitted * (1 - fitted))) @ design.T
        step = np.linalg.solve(hessian + 1e-12 * np.eye(2), gradient)
        if step @ gradient < 1e-10:
            break
        while (candidate := loss(coefficients - step)) > current + 1e-12:
            step /= 2
        coefficients, current = coefficients - step, candidate
    return coefficients
