"""The weights of a blend, from its parts' held-out log-odds."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from .._table.target import Target
from .._utils.typing import Array
from ..metrics._intervals import ALL, effective_size
from .calibration import evidence

PRIOR_ROWS = 20.0  # how strongly the weights are drawn toward their prior
ROWS_PER_RARE = 10  # more rows of the common class tell the parts no further apart


def blend_weights(
    log_odds: Array, target: Target, prior: Array, prior_rows: float = PRIOR_ROWS
) -> Array:
    """Return the weights, at least 0 and with a sum of 1, of the least Brier score.

    The fewer rows there are to tell the parts apart, the closer the weights stay to
    their `prior`. Rows with a NaN have no say.
    """
    if len(log_odds) == 1:
        return np.ones(1)
    scored = ~np.isnan(log_odds.sum(axis=0))
    target = target.take(scored)
    residuals = expit(log_odds[:, scored]) - target.positive
    products = (residuals * target.weight_or_ones) @ residuals.T
    products /= max(products.diagonal().min(), 1e-300)
    n_rows = min(effective_size(target, ALL), ROWS_PER_RARE * evidence(target).min())
    # With a sum of 1, w - prior is linear in w, and so its square a quadratic form.
    away = np.eye(len(products)) - prior[:, None]
    products += prior_rows / n_rows * (away.T @ away + 1e-9 * np.eye(len(products)))
    # The least w'Pw with a sum of 1 is a multiple of the least w'Pw - 2 sum(w).
    root = np.linalg.cholesky(products)
    weights, _ = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))
    return weights / weights.sum()
