"""Find the weights of a blend from its parts' held-out log-odds."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from .._model.calibration import count_independent
from .._table.target import Target
from .._utils.typing import Array
from ..metrics._intervals import effective_size

# The prior weights count as this many rows of evidence. Chosen on the tuning tables.
PRIOR_ROWS = 20.0
# At most this many rows count as evidence for each row of the rarer class, since
# further common rows do not help to compare the parts. Set by judgement.
ROWS_PER_RARE = 10


def blend_weights(
    log_odds: Array, target: Target, prior: Array, prior_rows: float = PRIOR_ROWS
) -> Array:
    """Return the weights that minimise the Brier score, shrunk toward a `prior`.

    `log_odds` has the shape (n_parts, n_rows), and rows with a NaN are left out.
    `prior` and the result have the shape (n_parts,), are at least 0 and sum to 1. The
    prior counts as `prior_rows` rows, so it matters more on a small table.
    """
    if len(log_odds) == 1:
        return np.ones(1)
    scored = ~np.isnan(log_odds.sum(axis=0))
    target = target.take(scored)
    residuals = expit(log_odds[:, scored]) - target.positive
    products = (residuals * target.weight_or_ones) @ residuals.T
    products /= max(products.diagonal().min(), 1e-300)
    n_rare = count_independent(target).min()
    n_rows = min(effective_size(target), ROWS_PER_RARE * n_rare)
    # The Brier score is w'Pw for these products P. Because w sums to 1, w - prior is
    # `away @ w`, so the penalty on its square can be added to P.
    away = np.eye(len(products)) - prior[:, None]
    products += prior_rows / n_rows * (away.T @ away + 1e-9 * np.eye(len(products)))
    # The w >= 0 that minimises w'Pw - 2 sum(w) is a non-negative least squares
    # solution. Scaled to a sum of 1, it minimises w'Pw under that constraint.
    root = np.linalg.cholesky(products)
    weights, _ = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))
    return weights / weights.sum()
