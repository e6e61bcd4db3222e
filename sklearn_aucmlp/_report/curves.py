"""Compute a report's curves and bands, on a bounded number of points."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from .._table.target import Target
from .._utils.columns import Columns, as_columns
from .._utils.logistic import information, logistic_regression
from .._utils.typing import Array, Mask
from ..metrics._estimates import log_odds
from ..metrics._intervals import Level, unit_influence
from ..metrics._roc import ROCPoints, kept_points
from .evaluation import Evaluation

RISKS = np.arange(1, 100) / 100  # at which ``net_benefit_`` is given
# These three keep the time of a curve constant, and are finer than a plot can show.
_N_RESAMPLES = 1000
_MAX_BLOCKS = 500  # Groups are merged into this many blocks for resampling.
_N_STEPS = 200  # A calibration curve is fitted to this many bins of log-odds.
_MAX_LOG_ODDS = 14  # a risk of one in a million; surer ones would stretch the bins
# The ridge penalty is this, divided by the size of the rarer class. It is too weak to
# move a curve, but keeps it finite where the classes do not overlap.
_RIDGE = 0.01
# The quantiles of a spline's knots, for few rows and for 100 or more in each class, as
# in Harrell's Regression Modeling Strategies.
_THREE_KNOTS = (0.1, 0.5, 0.9)
_FOUR_KNOTS = (0.05, 0.35, 0.65, 0.95)


class Limits(NamedTuple):
    """A pointwise confidence band. Each field has the shape (n_points,)."""

    x: Array
    lower: Array
    upper: Array


class CalibrationCurve(NamedTuple):
    """The smoothed share of positives at each of some risks."""

    risk: Array  # (n_points,)
    observed: Array  # (n_points,)
    limits: Limits | None = None


class NetBenefit(NamedTuple):
    """A line of ``net_benefit_``."""

    model: str
    threshold: float
    net_benefit: float
    treat_all: float


def roc_band(
    target: Target, score: Array, *, roc: ROCPoints, level: Level, seed: int
) -> Limits:
    """Return false positive rates, and bootstrap limits of the sensitivity at each.

    The bootstrap is the Bayesian one, which gives each unit an exponential weight. The
    rows are first counted in cells, by class and between the points that are drawn, so
    the resampling takes the same time for any number of rows.
    """
    rng = np.random.default_rng(seed)
    cuts = roc.scores[kept_points(roc)[1:] - 1]
    cell = np.searchsorted(-cuts, -score) + len(cuts) * target.positive
    n_cells = 2 * len(cuts)
    if target.groups is None:
        # The sum of a cell's exponential weights has a gamma distribution.
        counts = np.bincount(cell, target.weight, n_cells)
        drawn = rng.gamma(counts, size=(_N_RESAMPLES, n_cells))
    else:
        # Blocks of independent groups are independent too.
        n_groups = target.groups.max() + 1
        block = rng.permutation(n_groups)[target.groups] % _MAX_BLOCKS
        by_block = np.zeros((_MAX_BLOCKS, n_cells))
        np.add.at(by_block, (block, cell), target.weight_or_ones)
        drawn = rng.exponential(size=(_N_RESAMPLES, _MAX_BLOCKS)) @ by_block
    by_class = drawn.reshape(_N_RESAMPLES, 2, len(cuts))
    totals = np.insert(by_class, 0, 0, axis=-1).cumsum(axis=-1)  # curves start at 0
    rates = totals / np.maximum(totals[..., -1:], np.finfo(float).tiny)
    grid = np.linspace(0, 1, 201) ** 2  # finer where the curve is steep
    sensitivities = [np.interp(grid, fpr, tpr) for fpr, tpr in rates]
    z = level.quantile(target.n_units() - 1)
    lower, upper = np.quantile(sensitivities, ndtr([-z, z]), axis=0)
    return Limits(x=grid, lower=lower, upper=upper)


def calibration_curve(
    target: Target, risk: Array, level: Level | None = None
) -> CalibrationCurve:
    """Fit a logistic regression on a restricted cubic spline of the log-odds.

    The curve has limits only with a `level`.
    """
    odds = np.clip(log_odds(risk), -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    step = ((odds - odds.min()) * (_N_STEPS / (np.ptp(odds) or 1))).astype(np.intp)
    step = (np.cumsum(np.bincount(step) > 0) - 1)[step]  # without the empty bins
    weight = target.population_weight / target.population_weight.sum()
    mass = np.bincount(step, weight)
    places = np.bincount(step, weight * odds) / mass
    observed = np.bincount(step, weight * target.positive) / mass
    # The knots are quantiles with both classes weighted alike. Quantiles of the rows
    # would leave nearly all of a rare class beyond the last knot.
    prevalence = mass @ observed
    factor = (observed / prevalence + (1 - observed) / (1 - prevalence)) / 2
    balanced = np.cumsum(mass * factor)
    shares = _FOUR_KNOTS if target.n_rarer >= 100 else _THREE_KNOTS
    knots = np.unique(places[np.searchsorted(balanced, shares)])
    design = spline_basis(places, knots)
    ridge = _RIDGE * min(prevalence, 1 - prevalence) / max(target.n_rarer, 1)
    curve = logistic_regression(design, observed, mass, ridge) @ design
    # The outermost 1% of the rows would draw long tails that rest on nothing.
    first, last = np.searchsorted(balanced, [0.005, 0.995])
    shown = slice(first, last + 1)
    found = CalibrationCurve(risk=expit(places[shown]), observed=expit(curve[shown]))
    if level is None:
        return found

    # The band comes from the sandwich covariance of the spline's coefficients.
    fitted = expit(curve)
    total = target.population_weight.sum()
    inverse = np.linalg.pinv(information(design, fitted, mass) * total)
    residuals = target.positive - fitted[step]
    terms = [unit_influence(p[step] * residuals, target) for p in inverse @ design]
    sums, counts = zip(*terms, strict=True)
    covariance = (np.array(sums) * counts[0]) @ np.transpose(sums)
    errors = np.sqrt(np.einsum("ij,ik,kj->j", design, covariance, design).clip(0))
    margin = level.quantile(target.n_units() - 1) * errors
    lower = expit(curve - margin)[shown]
    upper = expit(curve + margin)[shown]
    return found._replace(limits=Limits(x=found.risk, lower=lower, upper=upper))


def spline_basis(x: Array, knots: Array) -> Array:
    """Return a restricted cubic spline basis, (n_terms, n_points), ending in a 1."""
    terms = [x]
    if len(knots) > 2:
        cubes = np.maximum(x - knots[:, None], 0) ** 3
        slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        terms += list(slopes[:-1] - slopes[-1])
    scaled = [
        (term - term.mean()) / term.std() for term in terms if np.ptp(term) > 1e-12
    ]
    return np.array([*scaled, np.ones(len(x))])


def net_benefits(evaluation: Evaluation) -> Columns:
    """Return each model's net benefit at each of `RISKS`, all on the same rows."""
    rows = evaluation.with_all_risks()
    lines = []
    for model, predictions in evaluation.models.items():
        if predictions.is_probability and rows.any():
            target = evaluation.take(rows)
            benefit, treat_all = decision_curve(target, predictions.score[rows], RISKS)
            lines += [
                NetBenefit(
                    model=model,
                    threshold=risk,
                    net_benefit=benefit[k],
                    treat_all=treat_all[k],
                )
                for k, risk in enumerate(RISKS)
            ]
    return as_columns(NetBenefit._fields, lines)


def decision_curve(target: Target, risk: Array, cuts: Array) -> tuple[Array, Array]:
    """Return the net benefit of acting from each cut-off, and that of acting on all.

    `cuts` must be sorted. It and both results have the shape (n_cuts,).
    """
    share = target.population_weight / target.population_weight.sum()
    n_reached = np.searchsorted(cuts, risk, side="right")

    def reaching_each_cut(rows: Mask) -> Array:
        mass = np.bincount(n_reached, share * rows, minlength=len(cuts) + 1)
        return mass[::-1].cumsum()[::-1]

    # The first place holds all rows, whether or not they reach any cut-off.
    tp = reaching_each_cut(target.positive)
    fp = reaching_each_cut(~target.positive)
    harm = cuts / (1 - cuts)
    return tp[1:] - harm * fp[1:], tp[0] - harm * fp[0]
