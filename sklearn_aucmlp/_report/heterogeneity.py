"""Pool a model's figures over sites or subgroups, by a random-effects meta-analysis.

Figures on all rows together can hide that a model works at one site and fails at the
next. As Debray and others (2017) advise, each site's figure is taken as a draw from a
normal distribution, on a scale where that is plausible, plus its own sampling error.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, logit, ndtr, softmax

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array, Mask
from ..metrics._estimates import (
    allowing_for_unseen_errors,
    calibration_slope,
    observed_expected,
)
from ..metrics._intervals import ONE_ERROR, Estimate, Level
from .evaluation import Evaluation, Grouping, Predictions
from .inputs import MISSING

MIN_SITES = 3  # fewer say nothing about the spread of sites
# A site with no events, or with no misranked pair, counts as having half of one. The
# logarithm of a count has a variance of about 1 / count, which gives this value.
_HALF_EVENT_VARIANCE = 2.0
# A site with more events also gets more weight. That biases the pooled log of
# observed/expected upward by this share of a typical site's variance, which the lower
# limit allows for. The share is 0.5 for identical sites, and more for differing ones in
# benchmarks/validity.py.
_BIAS = 0.75


class _Scale(NamedTuple):
    """The scale on which a metric is pooled."""

    forward: Callable[[Any], Any]
    back: Callable[[Any], Any]


_SCALES = {
    "auc": _Scale(forward=logit, back=expit),
    "calibration_slope": _Scale(forward=np.asarray, back=np.asarray),
    "observed_expected": _Scale(forward=np.log, back=np.exp),
}


class Pooled(NamedTuple):
    """A line of ``heterogeneity_``."""

    model: str
    by: str
    metric: str
    value: float
    lower: float
    upper: float
    i_squared: float
    prediction_lower: float
    prediction_upper: float


class RandomEffects(NamedTuple):
    """The result of a meta-analysis."""

    mean: Estimate
    i_squared: float  # Higgins's share of the variance that is not sampling error
    new_site: tuple[float, float]  # the limits of the prediction interval


class _AtTau(NamedTuple):
    """A meta-analysis at some values of tau. Each field has their shape."""

    mean: Array
    variance: Array  # of the mean
    q: Array  # Cochran's
    log_likelihood: Array  # the restricted one


def pool_models(evaluation: Evaluation) -> Columns:
    """Return the report's ``heterogeneity_``."""
    cases = product(evaluation.models, _groupings(evaluation), _SCALES)
    lines = [
        _pool(evaluation, model, grouping, metric) for model, grouping, metric in cases
    ]
    return as_columns(Pooled._fields, [line for line in lines if line is not None])


def _pool(
    evaluation: Evaluation, model: str, grouping: Grouping, metric: str
) -> Pooled | None:
    """Pool one metric of one model, if enough sites have it."""
    predictions = evaluation.models[model]
    if metric != "auc" and not predictions.is_probability:
        return None
    scale = _SCALES[metric]
    sites = site_estimates(evaluation, predictions, grouping, metric, ONE_ERROR)
    on_scale = [_on_scale(estimate, scale) for estimate in sites.values()]
    values, variances = np.reshape(on_scale, (-1, 2)).T
    is_usable = (variances > 0) & np.isfinite(variances)
    if is_usable.sum() < MIN_SITES:
        return None
    values = values[is_usable]
    variances = variances[is_usable]

    pooled = random_effects(values, variances, evaluation.level(predictions))
    mean = pooled.mean
    if metric == "observed_expected":
        mean = mean._replace(lower=mean.lower - _BIAS / np.mean(1 / variances))
    with np.errstate(over="ignore"):
        value, lower, upper = scale.back(mean)
        prediction_lower, prediction_upper = scale.back(pooled.new_site)
    return Pooled(
        model=model,
        by=grouping.title,
        metric=metric,
        value=value,
        lower=lower,
        upper=upper,
        i_squared=pooled.i_squared,
        prediction_lower=prediction_lower,
        prediction_upper=prediction_upper,
    )


def _groupings(evaluation: Evaluation) -> list[Grouping]:
    """Return the sites, and the subgroups that do not repeat them."""
    sites = evaluation.site_groupings
    return sites + [
        grouping
        for grouping in evaluation.groupings
        if not any(np.array_equal(grouping.codes, each.codes) for each in sites)
    ]


def site_estimates(
    evaluation: Evaluation,
    predictions: Predictions,
    grouping: Grouping,
    metric: str,
    level: Level,
) -> dict[str, Estimate]:
    """Return a metric in each site that has it."""
    estimates = {}
    for name, rows in evaluation.divide(evaluation.usable(predictions), grouping):
        found = _site_estimate(evaluation, predictions, rows, metric, level)
        if not (math.isnan(found.value) or name.endswith(MISSING)):
            estimates[name] = found
    return estimates


def _site_estimate(
    evaluation: Evaluation,
    predictions: Predictions,
    rows: Mask,
    metric: str,
    level: Level,
) -> Estimate:
    # The pooling takes plain standard errors, as other software does.
    is_plain = level == ONE_ERROR
    if metric == "auc":
        auc = evaluation.auc(predictions, rows & evaluation.ranked(predictions))
        return auc.interval(level, add_newcombe=not is_plain)
    target = evaluation.take(rows)
    risk = predictions.score[rows]
    if metric == "calibration_slope":
        return calibration_slope(target, risk, level)
    if is_plain:
        return observed_expected(target, risk, level)
    return allowing_for_unseen_errors(observed_expected, target, risk, level)


def random_effects(values: Array, variances: Array, level: Level) -> RandomEffects:
    """Pool the sites' `values`, which have these sampling `variances`.

    Both have the shape (n_sites,). Below, tau is the standard deviation of the sites'
    true values.
    """

    def at(tau: Array | float) -> _AtTau:
        weight = 1 / np.add.outer(tau**2, variances)
        total = weight.sum(axis=-1)
        mean = weight @ values / total
        q = (weight * np.subtract.outer(mean, values) ** 2).sum(axis=-1)
        log_likelihood = (np.log(weight).sum(axis=-1) - np.log(total) - q) / 2
        return _AtTau(mean=mean, variance=1 / total, q=q, log_likelihood=log_likelihood)

    # The grid runs from far under any site's standard error to far over their range.
    errors = np.sqrt(variances)
    taus = np.geomspace(errors.min() / 1e3, 1e3 * (np.ptp(values) + errors.max()), 500)
    grid = at(taus)
    peak = int(grid.log_likelihood.argmax())
    bounds = (taus[max(peak - 1, 0)], taus[min(peak + 1, len(taus) - 1)])
    best = at(minimize_scalar(lambda tau: -at(tau).log_likelihood, bounds=bounds).x)

    # Hartung and Knapp's interval allows for an unknown tau. When the sites agree by
    # chance it is too narrow, so it is at least that for identical sites. Only that
    # one is widened for overlapping training folds, whose errors all sites share.
    freedom = len(values) - 1
    identical = at(0.0)
    margin = max(
        Level(level.z).quantile(freedom) * math.sqrt(best.variance * best.q / freedom),
        level.quantile() * math.sqrt(identical.variance),
    )
    mean = float(best.mean)
    lower = mean - margin
    upper = mean + margin

    # The usual prediction interval takes the estimated tau for the true one, and misses
    # too often when that is 0. This one averages over tau, with a flat prior. The
    # logarithm allows for the grid's steps, which grow with tau.
    posterior = softmax(grid.log_likelihood + np.log(taus))
    spreads = np.sqrt(taus**2 + grid.variance)

    def limit(z: float) -> float:
        """Return a quantile of the mixture, which lies among those of its parts."""
        of_parts = grid.mean + z * spreads
        return brentq(
            lambda x: posterior @ ndtr((x - grid.mean) / spreads) - ndtr(z),
            of_parts.min() - 1,
            of_parts.max() + 1,
        )

    return RandomEffects(
        mean=Estimate(mean, lower, upper),
        i_squared=1 - freedom / max(float(identical.q), freedom),
        new_site=(min(limit(-level.z), lower), max(limit(level.z), upper)),
    )


def _on_scale(found: Estimate, scale: _Scale) -> tuple[float, float]:
    """Return the value and variance of a site's figure, on the scale of the pooling.

    The limits of `found` are one standard error away.
    """
    with np.errstate(divide="ignore"):
        value, lower, upper = scale.forward(found).tolist()
    if math.isinf(value) and (math.isfinite(lower) or math.isfinite(upper)):
        return scale.forward((found.lower + found.upper) / 2), _HALF_EVENT_VARIANCE
    return value, ((upper - lower) / 2) ** 2
