"""Fit a logistic regression on a few terms, as calibrations need."""

import numpy as np
from scipy.special import expit, logit

from .typing import Array

MAX_STEPS = 50  # Newton's method usually needs under ten.


def logistic_regression(
    design: Array,
    target: Array,
    weight: Array,
    ridge: Array | float = 0.0,
    start: Array | None = None,
) -> Array:
    """Return the coefficients, of shape (n_terms,).

    `design` has the shape (n_terms, n_rows), and its last term is the constant 1.
    `target` and `weight` have the shape (n_rows,). The targets may lie between 0 and 1,
    and the weights sum to 1. A `start` near the result saves steps.

    It uses Newton's method, because scikit-learn's estimator would take as long as the
    rest of a fit on a small table.
    """

    def loss(coefficients: Array) -> float:
        odds = coefficients @ design
        softplus = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))
        return weight @ (softplus - target * odds) + np.sum(ridge * coefficients**2) / 2

    coefficients = start
    if coefficients is None:
        coefficients = np.append(np.zeros(len(design) - 1), logit(weight @ target))
    current = loss(coefficients)
    for _ in range(MAX_STEPS):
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
        coefficients = coefficients - step
        current = candidate
    return coefficients


def information(design: Array, fitted: Array, weight: Array) -> Array:
    """Return Fisher's information, of shape (n_terms, n_terms)."""
    return (design * (weight * fitted * (1 - fitted))) @ design.T
