"""The classifier's cut-off: found on held-out scores, and tried on the final model."""

from typing import Any

import numpy as np
from scipy.special import expit

from .._estimator.decision import resolve_threshold, warn_if_threshold_fails
from .._table.target import Target
from .._utils.typing import Array
from .blend import Blend
from .data import EncodedRows

TRIED_ROWS = 5000  # of the training rows; enough to see what share a cut-off flags


def fit_threshold(
    threshold: Any, blend: Blend, log_odds: Array, target: Target, data: EncodedRows
) -> float:
    """Resolve `threshold` on the validation rows' log-odds, which may be NaN."""
    if isinstance(threshold, float) and threshold == 0.5:
        return threshold  # the default, which may well flag no row of a rare class
    scored = ~np.isnan(log_odds)
    target = target.take(scored)
    risk = expit(log_odds[scored])
    cut = resolve_threshold(threshold, target, risk)

    table, positive = data.train.table, data.train.target.positive
    tried = np.random.default_rng(0).permutation(len(positive))[:TRIED_ROWS]
    warn_if_threshold_fails(
        threshold,
        cut,
        expit(blend.log_odds(table.take(tried))),
        positive=positive[tried],
        held_out=None if data.validation else (target.positive, risk),
    )
    return cut
