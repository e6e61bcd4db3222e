"""Measure how much the fits of a cross-validation differ.

Each fold's fit scores the same sample of rows. What differs between the fits is noise,
which a fit on all rows would have too. This one measurement gives a report's
``stability_``, and all that its intervals allow for the fitting.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from .._cv.data import Split
from .._cv.splits import run_forward
from .._table.target import Target
from .._utils.typing import Array, Mask
from ..metrics._estimates import log_odds
from ..metrics._intervals import Level
from ..metrics._rules import MinSensitivity, MinSpecificity, Rule, TopShare
from .evaluation import Evaluation, Predictions

# This many rows of each class measure the share of noise to about a tenth of itself.
_ROWS_PER_CLASS = 200
# If the scores are all noise, a figure's variance is this much greater than on a test
# set. That is the factor of Nadeau and Bengio (2003) for five folds.
_VARIANCE_OF_NOISE = 1.25
# The mean over the folds follows a fit on all rows as far as that depends smoothly on
# the rows. A cut-off that the fit chooses by a rule does not. It jumps a little at a
# quantile, and far at an optimum such as Youden's. So these shares of its variance
# between the fits always count. They were tuned on benchmarks/validity.py.
_SHORT_JUMPS = 0.04
_FAR_JUMPS = 0.3
_ROWS_PER_GRADE = 10  # from this many rows for each distinct value, a score is coarse
_MAX_PLACES = 20  # of many folds' cut-offs, this many quantiles show their spread


class Stability(NamedTuple):
    """A line of ``stability_``."""

    model: str
    risk_sd: float
    decisions_changed: float


def sample_rows(target: Target, splits: list[Split]) -> Array:
    """Return the rows for every fit to score, with both classes well represented."""
    if len(splits) < 2:
        return np.empty(0, np.intp)
    is_eligible = target.weight_or_ones > 0
    if run_forward(splits):
        # An early fit may be unable to read later rows, such as those of a new level.
        used = np.concatenate([np.append(train, test) for train, test in splits])
        times_used = np.bincount(used, minlength=len(is_eligible))
        is_eligible &= times_used == len(splits)
    else:
        tested = np.concatenate([split.test for split in splits])
        is_eligible &= np.bincount(tested, minlength=len(is_eligible)) > 0
    rows = np.random.default_rng(0).permutation(np.flatnonzero(is_eligible))
    positive = target.positive[rows]
    by_class = [rows[positive][:_ROWS_PER_CLASS], rows[~positive][:_ROWS_PER_CLASS]]
    return np.sort(np.concatenate(by_class))


def noise_share(evaluation: Evaluation, by_fit: Array) -> float:
    """Return the share of the variance of some scores that is noise, from 0 to 1.

    `by_fit` has the shape (n_fits, n_sampled). For the ranks of K folds' scores, the
    share is (K - 1)(1 - rho), where rho is their mean correlation.
    """
    between_fits = by_fit.var(axis=0, ddof=1).mean()
    between_rows = by_fit.var(axis=1).mean()
    if between_fits <= 1e-18 * between_rows:  # rounding errors, or no variance at all
        return 0.0
    noise = evaluation.training_ratio * between_fits
    return float(noise / max(between_rows, noise))


def widening(evaluation: Evaluation, by_fit: Array) -> float:
    """Return the factor on the standard error of a figure that rests on some scores."""
    if not evaluation.is_for_final_fit:
        return 1.0
    return math.sqrt(1 + _VARIANCE_OF_NOISE * noise_share(evaluation, by_fit))


def widening_of(evaluation: Evaluation, predictions: Predictions) -> float:
    """Return the factor on the standard errors of all of one model's figures."""
    ranks = ranks_by_fit(predictions)
    return 1.0 if ranks is None else widening(evaluation, ranks[0])


def ranks_by_fit(*models: Predictions) -> Array | None:
    """Return each fit's ranks of the sampled rows that all these models can score.

    The result has the shape (n_models, n_fits, n_sampled). It is None without fits.
    """
    scores = [each.by_fit for each in models if each.by_fit is not None]
    if len(scores) < len(models):
        return None
    stacked = np.array(scores)
    is_known = ~np.isnan(stacked).any(axis=(0, 1))
    return rankdata(stacked[..., is_known], axis=-1) if is_known.any() else None


def level_of_lead(evaluation: Evaluation, a: Predictions, b: Predictions) -> Level:
    """Return the level of the interval of a difference between two models.

    Two stable models may differ by nothing but noise, so its share is measured anew.
    """
    level = evaluation.level(a, b)
    ranks = ranks_by_fit(a, b)
    if ranks is None:
        return level
    ranks_of_a, ranks_of_b = ranks
    own = widening(evaluation, ranks_of_a - ranks_of_b)
    return level._replace(widening=max(level.widening, own))


def linear_scale(predictions: Predictions, score: Array) -> Array:
    """Turn risks into log-odds, on which fits differ by a shift and a factor."""
    score = np.asarray(score, np.float64)
    return log_odds(score) if predictions.is_probability else score


def scale_error(evaluation: Evaluation, predictions: Predictions) -> float:
    """Return the standard error of the logarithm of the final fit's confidence.

    A fit whose log-odds are twice as spread out has half the calibration slope.
    """
    if (by_fit := _final_scores(evaluation, predictions)) is None:
        return 0.0
    spreads = by_fit.std(axis=1)
    if not spreads.any():
        return 0.0
    variation = float(spreads.std(ddof=1) / spreads.mean())
    return variation * math.sqrt(noise_share(evaluation, by_fit))


def cut_off_jumps(rule: float | Rule | None) -> float:
    """Return `Predictions.cut_off_jumps` for fits that choose their own cut-offs."""
    is_quantile = isinstance(rule, MinSensitivity | MinSpecificity | TopShare)
    return _SHORT_JUMPS if is_quantile else _FAR_JUMPS


def is_coarse(score: Array) -> bool:
    """Tell whether a score has so many ties that it is a set of grades."""
    return len(np.unique(score)) <= len(score) / _ROWS_PER_GRADE


class CutOffs(NamedTuple):
    """The cut-offs of the folds' fits, on a scale that they all share."""

    scores: Array  # (n_entries,)
    places: Array  # (n_places,) of the cut-offs among the scores
    reach: float  # how many of their standard deviations a final fit may be away
    flagged: Mask  # (n_entries,) at the middle place, the likeliest for a final fit


def compare_cut_offs(
    evaluation: Evaluation, predictions: Predictions
) -> CutOffs | None:
    """Return where the fits cut, if they stand in for a fit on all rows."""
    by_fit = _final_scores(evaluation, predictions)
    if by_fit is None or predictions.final_cut_offs is None:
        return None
    folds = evaluation.folds
    assert folds is not None
    own_scores = linear_scale(predictions, predictions.score)
    own_places = linear_scale(predictions, predictions.final_cut_offs)
    # Each fit has a scale of its own, which its scores of the sampled rows show.
    centres = by_fit.mean(axis=1)
    spreads = by_fit.std(axis=1)
    spreads[spreads == 0] = 1
    scores = (own_scores - centres[folds]) / spreads[folds]
    places = (own_places - centres) / spreads
    flagged = scores >= np.sort(places)[len(places) // 2]
    share = max(noise_share(evaluation, by_fit), predictions.cut_off_jumps)
    if is_coarse(by_fit[0]):
        # Between grades, it matters not where a fit cuts, but how many rows it flags.
        # That jumps by whole grades, so a final fit differs as much as any other.
        share = 1.0
        scores = _shares_of_sample(own_scores, folds, by_fit)
        places = (by_fit < own_places[:, None]).mean(axis=1)
    reach = evaluation.level().quantile(len(places) - 1) * math.sqrt(share)
    if len(places) > _MAX_PLACES:
        levels = (np.arange(_MAX_PLACES) + 0.5) / _MAX_PLACES
        places = np.quantile(places, levels, method="nearest")
    return CutOffs(scores=scores, places=places, reach=reach, flagged=flagged)


def _shares_of_sample(scores: Array, folds: Array, by_fit: Array) -> Array:
    """Return the share of its own fit's sampled scores that each entry outranks.

    Ties are broken at random, so that a grade is spread over all of its share.
    """
    shares = np.random.default_rng(0).random(len(scores))
    for fold, sampled in enumerate(np.sort(by_fit, axis=1)):
        own = folds == fold
        below = np.searchsorted(sampled, scores[own], side="left")
        tied = np.searchsorted(sampled, scores[own], side="right") - below
        shares[own] = (below + shares[own] * tied) / len(sampled)
    return shares


def _final_scores(evaluation: Evaluation, predictions: Predictions) -> Array | None:
    """Return the sampled rows' scores by fit, if those stand in for a final fit's."""
    if predictions.by_fit is None or not evaluation.is_for_final_fit:
        return None
    scores = linear_scale(predictions, predictions.by_fit)
    is_known = np.isfinite(scores).all(axis=0)
    return scores[:, is_known] if is_known.any() else None


def measure_stability(
    name: str, fits: list[Predictions], target: Target, sampled: Array
) -> Stability:
    """Return a model's line of ``stability_``, from its fits' `sampled` predictions.

    `target` is that of all rows, for which the sampled ones are weighted to stand.
    """
    label = target.positive[sampled].astype(np.intp)
    weight = target.population_weight[sampled]
    totals = np.bincount(target.positive, target.population_weight)
    weight = weight * totals[label] / np.bincount(label, weight)[label]
    risk_sd = math.nan
    if all(fit.is_probability for fit in fits):
        variances = np.var([fit.score for fit in fits], axis=0, ddof=1)
        risk_sd = math.sqrt(np.average(variances, weights=weight))
    # The chance that two different fits disagree is twice the variance of the flags.
    flags = np.array([fit.flagged for fit in fits])
    changed = np.average(2 * flags.var(axis=0, ddof=1), weights=weight)
    return Stability(model=name, risk_sd=risk_sd, decisions_changed=float(changed))
