"""Pool a model's figures over sites or subgroups, by a random-effects meta-analysis.

Figures on all rows together can hide that a model works at one site and fails at the
next. As Debray and others (2017) advise, each site's figure is taken as a draw from a
normal distribution, on a scale where that is plausible, plus its own sampling error.
"""

import math
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, logit, ndtr, softmax

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array
from ..metrics import _estimates
from ..metrics._intervals import ONE_ERROR, Estimate, Level
from .evaluation import Evaluation, Grouping, Predictions
from .inputs import MISSING

COLUMNS = (
    "model",
    "by",
    "metric",
    "value",
    "lower",
    "upper",
    "i_squared",
    "prediction_lower",
    "prediction_upper",
)
MIN_SITES = 3  # fewer say nothing about the spread of sites
# The scale on which each metric is pooled, and the way back from it.
_SCALES: dict[str, Any] = {
    "auc": (logit, expit),
    "calibration_slope": (np.positive, np.positive),
    "observed_expected": (np.log, np.exp),
}
# A site with no events, or with no misranked pair, counts as having half of one. The
# logarithm of a count has a variance of about 1 / count, which gives this value.
_HALF_EVENT_VARIANCE = 2.0
# A site with more events also gets more weight. That biases the pooled log of
# observed/expected upward by this share of a typical site's variance, which the lower
# limit allows for. The share is 0.5 for identical sites, and more for differing ones in
# benchmarks/validity.py.
_BIAS = 0.75


def pool_models(evaluation: Evaluation) -> Columns:
    """Return the report's ``heterogeneity_``."""
    records = []
    cases = product(evaluation.models.items(), _groupings(evaluation), _SCALES)
    for (model, predictions), grouping, metric in cases:
        if metric != "auc" and not predictions.is_probability:
            continue
        sites = site_estimates(evaluation, predictions, grouping, metric, ONE_ERROR)
        pairs = [_on_scale(estimate, metric) for estimate in sites.values()]
        pairs = [pair for pair in pairs if 0 < pair[1] < math.inf]
        if len(pairs) < MIN_SITES:
            continue
        values, variances = np.transpose(pairs)
        level, back = evaluation.level(predictions), _SCALES[metric][1]
        mean, i_squared, new = random_effects(values, variances, level)
        if metric == "observed_expected":
            mean = mean._replace(lower=mean.lower - _BIAS / np.mean(1 / variances))
        with np.errstate(over="ignore"):
            figures = *back(mean), i_squared, *back(new)
        records.append((model, grouping.title, metric, *figures))
    return as_columns(COLUMNS, records)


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
    # The pooling takes plain standard errors, as other software does.
    estimates, for_pooling = {}, level == ONE_ERROR
    for name, rows in evaluation.divide(evaluation.usable(predictions), grouping):
        if metric == "auc":
            auc = evaluation.auc(predictions, rows & evaluation.ranked(predictions))
            found = auc.interval(level, add_newcombe=not for_pooling)
        else:
            measure = getattr(_estimates, metric)
            if metric == "observed_expected" and not for_pooling:
                measure = partial(_estimates.allowing_for_unseen_errors, measure)
            found = measure(evaluation.take(rows), predictions.score[rows], level)
        if not (math.isnan(found.value) or name.endswith(MISSING)):
            estimates[name] = found
    return estimates


def random_effects(
    values: Array, variances: Array, level: Level
) -> tuple[Estimate, float, tuple[float, float]]:
    """Return the sites' mean, Higgins's I², and the limits for a new site.

    `values` and their sampling `variances` have the shape (n_sites,). Below, tau is the
    standard deviation of the sites' true values.
    """

    def fit(tau: Any) -> tuple[Array, Array, Array, Array]:
        """Return the mean, its variance, Cochran's Q and the restricted likelihood."""
        weight = 1 / np.add.outer(tau**2, variances)
        total = weight.sum(axis=-1)
        mean = weight @ values / total
        q = (weight * np.subtract.outer(mean, values) ** 2).sum(axis=-1)
        return mean, 1 / total, q, (np.log(weight).sum(-1) - np.log(total) - q) / 2

    # The grid runs from far under any site's standard error to far over their range.
    errors, freedom = np.sqrt(variances), len(values) - 1
    taus = np.geomspace(errors.min() / 1e3, 1e3 * (np.ptp(values) + errors.max()), 500)
    means, mean_variances, _, log_likelihood = fit(taus)
    near = taus[np.clip(log_likelihood.argmax() + np.array([-1, 1]), 0, len(taus) - 1)]
    mean, variance, q, _ = fit(minimize_scalar(lambda t: -fit(t)[3], bounds=near).x)

    # Hartung and Knapp's interval allows for an unknown tau. When the sites agree by
    # chance it is too narrow, so it is at least that for identical sites. Only that
    # one is widened for overlapping training folds, whose errors all sites share.
    _, common_variance, common_q, _ = fit(0.0)
    margin = max(
        Level(level.z).quantile(freedom) * math.sqrt(variance * q / freedom),
        level.quantile() * math.sqrt(common_variance),
    )
    i_squared = 1 - freedom / max(float(common_q), freedom)

    # The usual prediction interval takes the estimated tau for the true one, and misses
    # too often when that is 0. This one averages over tau, with a flat prior.
    posterior = softmax(log_likelihood + np.log(taus))  # the grid's steps grow with tau
    spreads = np.sqrt(taus**2 + mean_variances)

    def limit(z: float) -> float:
        """Return a quantile of the mixture, which lies among those of its parts."""
        share, each = ndtr(z), means + z * spreads
        ends = each.min() - 1, each.max() + 1
        return brentq(lambda x: posterior @ ndtr((x - means) / spreads) - share, *ends)

    lower, upper = float(mean - margin), float(mean + margin)
    new_site = min(limit(-level.z), lower), max(limit(level.z), upper)
    return Estimate(float(mean), lower, upper), i_squared, new_site


def _on_scale(found: Estimate, metric: str) -> tuple[float, float]:
    """Return the value and variance, on the scale of the pooling, of a site's figure.

    The limits of `found` are one standard error away.
    """
    with np.errstate(divide="ignore"):
        value, lower, upper = _SCALES[metric][0](found).tolist()
    if math.isinf(value) and (math.isfinite(lower) or math.isfinite(upper)):
        return _SCALES[metric][0]((found.lower + found.upper) / 2), _HALF_EVENT_VARIANCE
    return value, ((upper - lower) / 2) ** 2
