"""Test whether a model's scores tell anything that a baseline's do not.

This is a score test for adding the model to a regression of the outcome on the
baseline. Both the outcome and the model's score are freed of what the baseline says
about them, and the test asks whether the rest of one rises with the rest of the other.
It uses only ranks, so neither score has to be calibrated.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from .._table.target import Target
from .._table.vectors import rows_by_code
from .._utils.typing import Array, Mask
from ..metrics._intervals import class_sizes, effective_size, unit_influence
from .curves import spline_basis
from .evaluation import Evaluation, Predictions
from .stability import ranks_by_fit, widening

# The quantiles of five knots, as in Harrell's Regression Modeling Strategies.
_KNOTS = ndtri(np.array([0.05, 0.275, 0.5, 0.725, 0.95]))
# On many rows, the least bend that the spline misses would pass for added value. So
# rows are only compared within runs of this many neighbours, which costs 5% of them.
_NEIGHBOURS = 20
# Fits differ less on the sampled rows, which most of them were trained on, than on new
# ones. With this factor, two forests raise few false alarms in benchmarks/validity.py.
_NOISE_ON_NEW_ROWS = 2.0


class _Allowances(NamedTuple):
    """What the test allows for the noise in the folds' fits."""

    widening: float  # the factor on the standard error, for noise in what is added
    # How much of the baseline's own noise the model cancels. Two forests improve on
    # each other in this way, though they know the same.
    cancelled: float


def added_value_pvalue(
    evaluation: Evaluation, model: Predictions, baseline: Predictions, rows: Mask
) -> float:
    """Return the one-sided p-value on some rows, which both must be able to rank."""
    # An association does not depend on the prevalence, and weights would cost power.
    target = evaluation.take(rows)._replace(prevalence=None, class_weight=None)
    if target.n_rarer < 2:
        return math.nan
    weight = target.weight_or_ones / target.weight_or_ones.max()
    folds = np.zeros(len(weight), np.intp)
    if evaluation.folds is not None:
        folds = evaluation.folds[rows]
    own = _shares_below(model.ranking[rows], weight, folds)
    theirs = _shares_below(baseline.ranking[rows], weight, folds)
    if np.allclose(own, theirs, rtol=0, atol=1e-12):
        return 1.0
    runs = _runs_of_neighbours(theirs, folds, evaluation.n_observed(rows))
    if folds.any() and model.has_one_scale and baseline.has_one_scale:
        # Ranks among all rows keep more of the scores than ranks within a fold.
        own = _shares_below(model.score[rows], weight, np.zeros_like(folds))
        theirs = _shares_below(baseline.score[rows], weight, np.zeros_like(folds))

    known = ndtri(theirs)
    outcome, added = _beyond(known, [target.positive, ndtri(own)], weight)
    added -= _means(added, weight, runs)[runs]
    # The folds may be sites, whose outcomes are more or less common.
    outcome -= _means(outcome, weight, folds)[folds]
    if np.abs(added).max() < 1e-9 or np.abs(outcome).max() < 1e-9:
        return 1.0
    covariance, error = _mean_and_error(outcome * added, target)
    noise = _noise_of_fits(evaluation, model, baseline)
    slope = np.cov(target.positive, known, aweights=weight, ddof=0)[0, 1]
    excess = covariance - max(slope, 0) * noise.cancelled
    if not error:
        return math.nan
    return float(stdtr(_freedom(target), -excess / (noise.widening * error)))


def _mean_and_error(values: Array, target: Target) -> tuple[float, float]:
    """Return a weighted mean, and its standard error between the independent units."""
    weight = target.weight_or_ones
    mean = float(np.average(values, weights=weight))
    sums, counts = unit_influence((values - mean) / weight.sum(), target)
    return mean, math.sqrt(counts @ sums**2)


def _freedom(target: Target) -> float:
    """Return the degrees of freedom: those of the rarer class, or of a few sites."""
    n_units = class_sizes(target).min()
    if target.has_mixed_groups:
        n_units = min(n_units, effective_size(target))
    return max(float(n_units) - 1, 1)


def _shares_below(score: Array, weight: Array, folds: Array) -> Array:
    """Return the share of its fold that each row outranks, with half of any ties."""
    shares = np.empty(len(score))
    for rows in rows_by_code(folds):
        step = np.unique(score[rows], return_inverse=True)[1]
        mass = np.bincount(step, weight[rows]) / weight[rows].sum()
        shares[rows] = (np.cumsum(mass) - mass / 2)[step]
    return shares.clip(1e-12, 1 - 1e-12)


def _beyond(baseline: Array, values: list[Array], weight: Array) -> Array:
    """Return what a smooth curve of the baseline leaves of each of some vectors."""
    design = spline_basis(baseline, _KNOTS)
    weighted = design * weight
    moments = weighted @ np.transpose(values)
    coefficients = np.linalg.lstsq(weighted @ design.T, moments, rcond=1e-10)[0]
    return values - coefficients.T @ design


def _runs_of_neighbours(shares: Array, folds: Array, n_rows: float) -> Array:
    """Number runs of rows that are in one fold, and next to each other in `shares`."""
    n_runs = max(int(n_rows / len(np.unique(folds)) / _NEIGHBOURS + 1e-9), 1)
    run_in_fold = np.minimum(shares * n_runs + 1e-9, n_runs - 1).astype(np.intp)
    return folds * n_runs + run_in_fold


def _means(values: Array, weight: Array, codes: Array) -> Array:
    """Return the weighted mean of the values that have each code."""
    totals = np.bincount(codes, weight)
    return np.bincount(codes, weight * values) / np.where(totals > 0, totals, 1)


def _noise_of_fits(
    evaluation: Evaluation, model: Predictions, baseline: Predictions
) -> _Allowances:
    ranks = ranks_by_fit(model, baseline)
    if ranks is None or not evaluation.is_for_final_fit:
        return _Allowances(widening=1.0, cancelled=0.0)
    own, theirs = ndtri((ranks - 0.5) / ranks.shape[-1])
    equal = np.ones(ranks.shape[-1])
    added = [_beyond(b, [a], equal)[0] for a, b in zip(own, theirs, strict=True)]
    n_fits = len(theirs)
    noise = theirs - theirs.mean(axis=0)
    covariance = np.mean(noise * added) * n_fits / (n_fits - 1)
    return _Allowances(
        widening=widening(evaluation, np.round(added, 9)),
        cancelled=max(-covariance, 0.0) * _NOISE_ON_NEW_ROWS,
    )
