"""Compute a report's curves and bands, on a bounded number of points."""

import numpy as np
from scipy.special import expit, ndtr

from .._table.target import Target
from .._utils.columns import Columns, as_columns
from .._utils.logistic import information, logistic_regression
from .._utils.typing import Array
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
_THREE_KNOTS, _FOUR_KNOTS = (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95)


def roc_band(
    target: Target, score: Array, roc: ROCPoints, level: Level, seed: int
) -> tuple[Array, Array, Array]:
    """Return false positive rates, and bootstrap limits of the sensitivity at each.

    The bootstrap is the Bayesian one, which gives each unit an exponential weight. The
    rows are first counted in cells, by class and between the points that are drawn, so
    the resampling takes the same time for any number of rows.

    The three results have the shape (201,).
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
    totals = np.pad(drawn.reshape(-1, 2, len(cuts)), [(0, 0), (0, 0), (1, 0)]).cumsum(2)
    rates = totals / np.maximum(totals[..., -1:], np.finfo(float).tiny)
    grid = np.linspace(0, 1, 201) ** 2  # finer where the curve is steep
    sensitivities = [np.interp(grid, fpr, tpr) for fpr, tpr in rates]
    z = level.quantile(target.n_units() - 1)
    lower, upper = np.quantile(sensitivities, ndtr([-z, z]), axis=0)
    return grid, lower, upper


def calibration_curve(
    target: Target, risk: Array, level: Level | None = None
) -> tuple[Array, Array]:
    """Return risks, (n_points,), and the smoothed share of positives at each.

    The shares have the shape (1, n_points). With a `level`, two more rows hold their
    lower and upper limits. The curve is a logistic regression on a restricted cubic
    spline of the log-odds.
    """
    odds = np.clip(log_odds(risk), -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    step = ((odds - odds.min()) * (_N_STEPS / (np.ptp(odds) or 1))).astype(np.intp)
    step = (np.cumsum(np.bincount(step) > 0) - 1)[step]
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
    shown = slice(*np.searchsorted(balanced, [0.005, 0.995]) + np.array([0, 1]))
    if level is None:
        return expit(places[shown]), expit(curve[None, shown])

    # The band comes from the sandwich covariance of the spline's coefficients.
    fitted, total = expit(curve), target.population_weight.sum()
    inverse = np.linalg.pinv(information(design, fitted, mass) * total)
    residuals = target.positive - fitted[step]
    terms = [unit_influence(p[step] * residuals, target) for p in inverse @ design]
    sums, counts = zip(*terms, strict=True)
    covariance = (np.array(sums) * counts[0]) @ np.transpose(sums)
    errors = np.sqrt(np.einsum("ij,ik,kj->j", design, covariance, design).clip(0))
    margin = level.quantile(target.n_units() - 1) * errors
    with_limits = expit([curve, curve - margin, curve + margin])
    return expit(places[shown]), with_limits[:, shown]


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
    records, rows = [], evaluation.with_all_risks()
    for model, predictions in evaluation.models.items():
        if predictions.is_probability and rows.any():
            target, risk = evaluation.take(rows), predictions.score[rows]
            curves = decision_curve(target, risk, RISKS)
            records += [(model, *each) for each in zip(RISKS, *curves, strict=True)]
    return as_columns(("model", "threshold", "net_benefit", "treat_all"), records)


def decision_curve(target: Target, risk: Array, cuts: Array) -> tuple[Array, Array]:
    """Return the net benefit of acting from each cut-off, and that of acting on all.

    `cuts` must be sorted. It and both results have the shape (n_cuts,).
    """
    share = target.population_weight / target.population_weight.sum()
    n_reached = np.searchsorted(cuts, risk, side="right")
    tp, fp = (
        np.bincount(n_reached, share * kind, len(cuts) + 1)[::-1].cumsum()[::-1]
        for kind in (target.positive, ~target.positive)
    )
    harm = cuts / (1 - cuts)
    return tp[1:] - harm * fp[1:], tp[0] - harm * fp[0]
