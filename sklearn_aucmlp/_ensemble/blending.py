"""Weigh and calibrate fitted members into one blend, by their held-out scores."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._model.blend import Blend
from .._model.calibration import IDENTITY, Calibration, fit_calibration
from .._model.networks import Networks
from .._table.target import Target
from .._utils.typing import Array
from .fitting import MemberFit
from .weights import blend_weights

# The least share of the prior weights that linear members get, chosen on the tuning
# tables. Their mistakes differ most from the others'.
LINEAR_SHARE = 0.2
# The trees' share of the prior weights, and how many rows of evidence that counts as.
# Both were chosen on the tuning tables. A strong prior helps, since held-out scores
# come from single folds' models and understate their mean.
TREES_SHARE = 0.25
TREES_PRIOR_ROWS = 100
# `_stretch` compares the top twentieth of the scores, and its factor is capped, since a
# larger one would mean that the networks hardly agree. Both were set by judgement.
TOP_ONE_IN = 20
MAX_STRETCH = 1.25


class BlendFit(NamedTuple):
    """A blend, its calibration, and the scores that set them."""

    blend: Blend
    calibration: Calibration
    # These are of the rows of `MemberFit.log_odds`, and NaN where no member has one.
    score: Array  # (n_rows,)
    log_odds: Array  # (n_rows,)


def fit_blend(
    networks: list[MemberFit], target: Target, trees: MemberFit | None = None
) -> BlendFit:
    """Weigh the networks among themselves, then against any trees, and calibrate."""
    # Weights are fitted only to held-out scores. On training rows, the member that
    # overfits most would win.
    is_held_out = not math.isnan(networks[0].auc)
    is_linear = np.array([_is_linear(fit) for fit in networks])
    log_odds = np.array([fit.log_odds for fit in networks])  # (n_members, n_rows)
    weights = _prior_weights(is_linear)
    if is_held_out:
        weights = blend_weights(log_odds, target, weights)
    stretch = _stretch(networks, weights, target)

    fits = networks
    if trees:
        shares = np.array([1 - TREES_SHARE, TREES_SHARE])
        if is_held_out:
            both = np.array([weights @ log_odds, trees.log_odds])
            shares = blend_weights(both, target, shares, TREES_PRIOR_ROWS)
        fits = [*networks, trees]
        log_odds = np.vstack([log_odds, trees.log_odds])
        weights = np.append(shares[0] * weights, shares[1])
        stretch = shares[0] * stretch + shares[1]

    score = weights @ log_odds
    calibration = fit_calibration(
        score,
        target,
        # A linear model stays linear.
        may_curve=is_held_out and not is_linear.all(),
        # A lone member is calibrated already.
        line=IDENTITY if len(fits) == 1 else None,
    )
    if np.isnan(score).any():  # Members of few networks hold out only some of the rows.
        score = _mean_of_present(log_odds, weights)
    # New rows are scored by the mean of the networks, so their log-odds are stretched
    # about their mean. The held-out rows were scored by single networks, and are not.
    return BlendFit(
        blend=Blend([fit.member for fit in fits], weights),
        calibration=_stretched(calibration, stretch, about=np.nanmean(score)),
        score=score,
        log_odds=calibration.log_odds(score),
    )


def _mean_of_present(log_odds: Array, weights: Array) -> Array:
    """Average each row over the members that scored it. It is NaN if none did."""
    present = (weights[:, None] + 1e-9) * ~np.isnan(log_odds)
    with np.errstate(invalid="ignore"):
        return np.nansum(present * log_odds, axis=0) / present.sum(axis=0)


def _stretched(calibration: Calibration, factor: float, about: float) -> Calibration:
    """Make the line steeper by a factor, and keep its value at the score `about`."""
    slope, intercept = calibration.line
    extra = slope * (factor - 1)
    line = np.array([slope + extra, intercept - extra * about])
    return replace(calibration, line=line)


def _is_linear(fit: MemberFit) -> bool:
    return isinstance(fit.member, Networks) and not fit.member.has_hidden_layers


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
    reach_of_mean = _reach(scores.mean(axis=0))
    if not reach_of_mean > 1e-9:
        return 1.0
    return min(_reach(scores).mean() / reach_of_mean, MAX_STRETCH)


def _reach(scores: Array) -> Any:
    """Return how far the top scores lie above the average, along the last axis."""
    ordered = np.sort(scores)
    top = ordered[..., -ordered.shape[-1] // TOP_ONE_IN :]
    return top.mean(axis=-1) - ordered.mean(axis=-1)


def _prior_weights(is_linear: Array) -> Array:
    """Return equal weights, except that linear members get at least `LINEAR_SHARE`."""
    n_linear = np.count_nonzero(is_linear)
    n_others = len(is_linear) - n_linear
    if not (n_linear and n_others):
        return np.full(len(is_linear), 1 / len(is_linear))
    share = max(LINEAR_SHARE, is_linear.mean())
    return np.where(is_linear, share / n_linear, (1 - share) / n_others)
