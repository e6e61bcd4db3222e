"""Weigh and calibrate fitted members into one blend, by their held-out scores."""

import math
from dataclasses import replace

import numpy as np

from .._table.target import Target
from .._utils.typing import Array
from .blend import Blend
from .calibration import IDENTITY, NO_CURVATURE, fit_calibration, fit_curvature, shifted
from .fitting import MemberFit
from .member import Member
from .weights import blend_weights

# The least share of the prior weights that linear members get, chosen on the tuning
# tables. Their mistakes differ most from the others'.
LINEAR_SHARE = 0.2
# `_stretch` compares the top twentieth of the scores, and its factor is capped, since a
# larger one would mean that the networks hardly agree. Both were set by judgement.
MAX_STRETCH, TOP_ONE_IN = 1.25, 20


def fit_blend(fits: list[MemberFit], target: Target) -> tuple[Blend, Array]:
    """Return the blend, and its log-odds of the rows of `target`, as (n_rows,).

    Those are the rows of `MemberFit.log_odds`. A row that no member held out gets NaN.
    """
    members = [fit.member for fit in fits]
    log_odds = np.array([fit.log_odds for fit in fits])  # (n_members, n_rows)
    # Weights are fitted only to held-out scores. On training rows, the member that
    # overfits most would win.
    held_out = not math.isnan(fits[0].auc)
    weights = _prior_weights(members)
    if held_out:
        weights = blend_weights(log_odds, target, weights)
    odds = weights @ log_odds
    line = fit_calibration(odds, target) if len(members) > 1 else IDENTITY.copy()
    curvature = NO_CURVATURE.copy()
    # A linear model stays linear.
    if held_out and any(len(member.coefs) > 1 for member in members):
        line, curvature = fit_curvature(odds, target, line)
    blend = Blend(members, weights, *shifted(line, curvature, target.prevalence_shift))
    if np.isnan(odds).any():  # members of few networks hold out only some of the rows
        shares = (weights[:, None] + 1e-9) * ~np.isnan(log_odds)
        with np.errstate(invalid="ignore"):
            odds = np.nansum(shares * log_odds, axis=0) / shares.sum(axis=0)
    # New rows are scored by the mean of the networks, so their log-odds are stretched
    # about their mean. The held-out rows were scored by single networks, and are not.
    slope, intercept = blend.calibration
    extra = slope * (_stretch(fits, weights, target) - 1)
    stretched = np.array([slope + extra, intercept - extra * np.nanmean(odds)])
    held_out_odds = blend.adjusted(slope * odds + intercept)
    return replace(blend, calibration=stretched), held_out_odds


def _stretch(fits: list[MemberFit], weights: Array, target: Target) -> float:
    """Averaging networks shrinks extreme scores. Return the factor that undoes it.

    The calibration is fitted on single networks' held-out scores, but is applied to
    their mean. The factor compares the scores at the rarer class's end.
    """
    n_networks = min(len(fit.by_network) for fit in fits)
    if n_networks < 2 or min(fit.by_network.shape[1] for fit in fits) < 2:
        return 1.0
    scores = np.tensordot(weights, [fit.by_network[:n_networks] for fit in fits], 1)
    scores *= 1 if target.positive.mean() < 0.5 else -1
    ordered = np.sort(np.vstack([scores, scores.mean(axis=0)]))
    top = ordered[:, -ordered.shape[1] // TOP_ONE_IN :]
    # How far the top scores lie above the average: for each network, and for the mean.
    reach = top.mean(axis=1) - ordered.mean(axis=1)
    return min(reach[:-1].mean() / reach[-1], MAX_STRETCH) if reach[-1] > 1e-9 else 1.0


def _prior_weights(members: list[Member]) -> Array:
    """Return equal weights, except that linear members get at least `LINEAR_SHARE`."""
    is_linear = np.array([len(member.coefs) == 1 for member in members])
    share = max(LINEAR_SHARE, is_linear.mean()) * is_linear.any()
    counts = np.bincount(is_linear, minlength=2)[is_linear.astype(np.intp)]
    return np.where(is_linear, share, 1 - share) / counts
