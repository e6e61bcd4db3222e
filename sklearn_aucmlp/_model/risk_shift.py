"""Keep how the risks were distributed in fit, to compare new rows with."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._inspection.shift import N_BINS, stability_index
from .._utils.typing import Array

MAX_POINTS = 1000  # So the share of flagged rows is kept to a tenth of a percent.


class RiskSummary(NamedTuple):
    """How the held-out rows' risks were distributed in fit.

    Attributes
    ----------
    log_odds : ndarray of shape (n_points,)
        Rising values, each of which stands for some rows with about that risk.
    shares : ndarray of shape (n_points,)
        The share of the population at each value.
    decile_edges : ndarray of shape (n_bins - 1,)
        The scores, before calibration, that cut the population into tenths. Tied
        scores stay in one bin.
    decile_shares : ndarray of shape (n_bins,)
    n_rows : int
        The number of rows, or their effective number if they have weights.
    """

    log_odds: Array
    shares: Array
    decile_edges: Array
    decile_shares: Array
    n_rows: int

    def stability(self, scores: Array) -> float:
        """Return the population stability index of scores, (n_models, n_rows)."""
        bins = self.decile_edges.searchsorted(scores.ravel())
        now = np.bincount(bins, minlength=len(self.decile_shares)) / scores.size
        n_now = scores.shape[1]
        return float(stability_index(self.decile_shares, now, self.n_rows, n_now))


def summarise_risks(score: Array, log_odds: Array, weight: Array) -> RiskSummary:
    """Describe weighted rows by their scores and log-odds. NaN ones have no say."""
    scored = ~np.isnan(score)
    share = weight[scored] / weight[scored].sum()
    scores, first, place = np.unique(
        score[scored], return_index=True, return_inverse=True
    )
    log_odds = log_odds[scored][first]
    shares = np.bincount(place, share)
    quantile = np.cumsum(shares) - shares / 2

    decile = (quantile * N_BINS).astype(np.intp)
    edges = ((scores[:-1] + scores[1:]) / 2)[np.diff(decile) > 0]
    decile_shares = np.bincount(edges.searchsorted(scores), shares, len(edges) + 1)
    if len(scores) > MAX_POINTS:
        # Neighbours are merged at their mean risk, which keeps the overall mean.
        slices = (quantile * MAX_POINTS).astype(np.intp)
        point = np.unique(slices, return_inverse=True)[1]
        totals = np.bincount(point, shares * expit(log_odds))
        shares = np.bincount(point, shares)
        log_odds = logit(np.clip(totals / shares, 1e-300, 1 - 1e-16))
    return RiskSummary(
        log_odds=log_odds,
        shares=shares,
        decile_edges=edges,
        decile_shares=decile_shares,
        n_rows=round(1 / (share @ share)),
    )
