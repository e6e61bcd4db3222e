"""The curves of a report, in a number of points that does not grow with the rows."""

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

RISKS = np.arange(1, 100) / 100
_N_RESAMPLES = 1000
_MAX_BLOCKS = 500
_N_STEPS = 200  # of the log-odds, within each of which a calibration curve is level


def roc_band(
    target: Target, score: Array, roc: ROCPoints, level: Level, seed: int
) -> tuple[Array, Array, Array]:
    """Return false positive rates, and bootstrap limits of the sensitivity at each.

    The rows are first counted between the points that are drawn, so the resampling
    takes the same time for any number of rows.
    """
    rng = np.random.default_rng(seed)
    cuts = roc.scores[kept_points(roc)[1:] - 1]
    cell = np.searchsorted(-cuts, -score) + len(cuts) * target.positive
    n_cells = 2 * len(cuts)
    if target.groups is None:
        counts = np.bincount(cell, target.weight, n_cells)
        drawn = rng.gamma(counts, size=(_N_RESAMPLES, n_cells))
    else:
        # Blocks of independent groups are independent too.
        n_groups = target.groups.max() + 1
        block = rng.permutation(n_groups)[target.groups] % _MAX_BLOCKS
        counts = np.bincount(
            block * n_cells + cell, target.weight, _MAX_BLOCKS * n_cells
        ).reshape(_MAX_BLOCKS, n_cells)
        drawn = rng.exponential(size=(_N_RESAMPLES, _MAX_BLOCKS)) @ counts
    totals = np.pad(drawn.reshape(-1, 2, len(cuts)), [(0, 0), (0, 0), (1, 0)]).cumsum(2)
    rates = totals / np.maximum(totals[..., -1:], np.finfo(float).tiny)
    grid = np.linspace(0, 1, 201) ** 2  # finer where the curve is steep
    sensitivities = [np.interp(grid, fpr, tpr) for fpr, tpr in rates]
    z = level.quantile()
    lower, upper = np.quantile(sensitivities, ndtr([-z, z]), axis=0)
    return grid, lower, upper


def calibration_curve(
    target: Target, risk: Array, level: Level | None = None
) -> tuple[Array, Array]:
    """Return risks, and the smoothed share of positives at each: alone, or with limits.

    It is a logistic regression on a restricted cubic spline of the log-odds.
    """
    odds = np.clip(log_odds(risk), -14, 14)
    step = ((odds - odds.min()) * (_N_STEPS / (np.ptp(odds) or 1))).astype(np.intp)
    step = (np.cumsum(np.bincount(step) > 0) - 1)[step]
    weight = target.population_weight / target.population_weight.sum()
    mass = np.bincount(step, weight)
    places = np.bincount(step, weight * odds) / mass
    observed = np.bincount(step, weight * target.positive) / mass
    # Knots by the rows alone would leave a rare class in the last straight stretch.
    prevalence = mass @ observed
    balanced = (
        np.cumsum(mass * (observed / prevalence + (1 - observed) / (1 - prevalence)))
        / 2
    )
    shares = [0.05, 0.35, 0.65, 0.95] if target.n_rarer >= 100 else [0.1, 0.5, 0.9]
    design = _spline(places, np.unique(places[np.searchsorted(balanced, shares)]))
    ridge = 0.01 * min(prevalence, 1 - prevalence) / max(target.n_rarer, 1)
    curve = logistic_regression(design, observed, mass, ridge) @ design
    shown = slice(*np.searchsorted(balanced, [0.005, 0.995]) + np.array([0, 1]))
    if level is None:
        return expit(places[shown]), expit(curve[None, shown])

    fitted = expit(curve)
    inverse = np.linalg.pinv(
        information(design, fitted, mass) * target.population_weight.sum()
    )
    residuals = target.positive - fitted[step]
    sums, counts = zip(
        *(unit_influence(pull[step] * residuals, target) for pull in inverse @ design),
        strict=True,
    )
    covariance = (np.array(sums) * counts[0]) @ np.transpose(sums)
    errors = np.sqrt(np.einsum("ij,ik,kj->j", design, covariance, design).clip(0))
    margin = level.quantile(target.n_units() - 1) * errors
    return expit(places[shown]), expit([curve, curve - margin, curve + margin])[
        :, shown
    ]


def _spline(x: Array, knots: Array) -> Array:
    """Return terms that are cubic between the knots and straight beyond, and then 1."""
    terms = [x] if len(x) > 1 else []
    if len(knots) > 2:
        cubes = np.maximum(x - knots[:, None], 0) ** 3
        slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        terms += list(slopes[:-1] - slopes[-1])
    return np.array([*((t - t.mean()) / t.std() for t in terms), np.ones(len(x))])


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
    """Return the net benefit of acting from each cut-off, and that of acting on all."""
    share = target.population_weight / target.population_weight.sum()
    n_reached = np.searchsorted(cuts, risk, side="right")
    tp, fp = (
        np.bincount(n_reached, share * kind, len(cuts) + 1)[::-1].cumsum()[::-1]
        for kind in (target.positive, ~target.positive)
    )
    harm = cuts / (1 - cuts)
    return tp[1:] - harm * fp[1:], tp[0] - harm * fp[0]
