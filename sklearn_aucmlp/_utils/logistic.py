"""A logistic regression on a few terms."""

import numpy as np
from scipy.special import expit, logit

from .typing import Array


def logistic_regression(
    design: Array, target: Array, weight: Array, ridge: Array | float = 0.0
) -> Array:
    """Return the coefficients of a `design` (terms, rows) whose last term is 1.

    The weights sum to 1. This is Newton's method: scikit-learn's would take as long
    as the rest of a small fit.
    """

    def loss(coefficients: Array) -> float:
        odds = coefficients @ design
        softplus = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))
        return weight @ (softplus - target * odds) + np.sum(ridge * coefficients**2) / 2

    coefficients = np.zeros(len(design))
    coefficients[-1] = logit(weight @ target)
    current = loss(coefficients)
    for _ in range(50):
        fitted = expit(coefficients @ design)
        gradient = design @ (weight * (fitted - target)) + ridge * coefficients
        hessian = information(design, fitted, weight)
        step = np.linalg.solve(
            hessian + (ridge + 1e-12) * np.eye(len(design)), gradient
        )
        if step @ gradient < 1e-10 * current:
            return coefficients - step
        while (candidate := loss(coefficients - step)) > current + 1e-12:
            step /= 2
        coefficients, current = coefficients - step, candidate
    return coefficients


def information(design: Array, fitted: Array, weight: Array) -> Array:
    return (design * (weight * fitted * (1 - fitted))) @ design.T
