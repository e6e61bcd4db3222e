"""Building blocks of the confidence intervals: levels, variances and sample sizes.

A "unit" is what was sampled independently: a group if there are groups, and else a
row. Weights without groups are repeat counts here; see `Target.for_intervals`.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri, stdtrit

from .._table.target import Target
from .._utils.parameters import check_number
from .._utils.typing import Array, Mask


class Estimate(NamedTuple):
    """A figure with its confidence interval.

    Attributes
    ----------
    value : float
        The figure on the rows given.
    lower : float
        The lower confidence limit.
    upper : float
        The upper confidence limit.
    """

    value: float
    lower: float
    upper: float


UNDEFINED = Estimate(math.nan, math.nan, math.nan)
# With fewer units than this in a class, the sample often understates a variance. So
# intervals are then extended to cover one that depends only on the class sizes. The
# limit was chosen with benchmarks/validity.py.
FEW_UNITS = 50
# Leverages are capped, since the correction for a leverage of 1 would be infinite.
MAX_LEVERAGE = 0.9


class Level(NamedTuple):
    """A confidence level, as the number of standard errors on either side."""

    z: float  # the normal quantile
    widening: float = 1.0  # a factor on every standard error

    def quantile(self, freedom: float = math.inf) -> float:
        """Return Student's quantile for these degrees of freedom, times `widening`."""
        if freedom == math.inf:
            return self.widening * self.z
        return self.widening * float(-stdtrit(max(freedom, 1), ndtr(-self.z)))


ONE_ERROR = Level(1.0)  # the limits of such an interval are one standard error away


def confidence_level(confidence: float) -> Level:
    check_number("confidence", confidence, 0, 1, brackets="()")
    return Level(float(-ndtri((1 - confidence) / 2)))


def effective_size(target: Target, rows: Mask | slice = slice(None)) -> float:
    """Return Kish's number of equal, independent units that some rows are worth.

    A group is one unit, as if its rows were copies. The rows must carry weight.
    """
    sizes = target.weight_or_ones[rows]
    if target.weight is None and target.groups is None:
        return float(len(sizes))
    sizes = sizes / sizes.max()
    if target.groups is not None:
        sizes = np.bincount(target.groups[rows], sizes)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def wilson_interval(share: float, n: float, quantile: float) -> Estimate:
    """Return Wilson's score interval for a share of `n` trials."""
    pull = quantile**2 / (n + quantile**2)  # toward one half
    centre = share + pull * (0.5 - share)
    margin = math.sqrt(pull * (1 - pull) * share * (1 - share) + pull**2 / 4)
    lower = max(centre - margin, 0.0) if share > 0 else 0.0
    upper = min(centre + margin, 1.0) if share < 1 else 1.0
    return Estimate(share, min(lower, share), max(upper, share))


def logit_interval(value: float, margin: float) -> Estimate:
    """Turn ``value ± margin``, within (0, 1), into limits symmetric in log-odds."""
    margin /= value * (1 - value)  # the slope of the logit
    lower, upper = expit([logit(value) - margin, logit(value) + margin]).tolist()
    return Estimate(value, min(lower, value), max(upper, value))


def ratio_interval(a: Estimate, b: Estimate) -> Estimate:
    """Return the ratio of two independent shares, by MOVER (Donner and Zou, 2012)."""

    def lower(a: Estimate, b: Estimate) -> float:
        product = a.value * b.value
        least = a.lower * (2 * a.value - a.lower)
        root = math.sqrt(max(product**2 - least * b.upper * (2 * b.value - b.upper), 0))
        return least / (product + root) if least else 0.0

    if math.isnan(a.value + b.value) or a.value == b.value == 0:
        return UNDEFINED
    least_inverse = lower(b, a)
    return Estimate(
        value=a.value / b.value if b.value else math.inf,
        lower=lower(a, b),
        upper=1 / least_inverse if least_inverse else math.inf,
    )


def sandwich_margin(
    influence: Array, target: Target, level: Level, leverage: Array | None = None
) -> float:
    """Return the half-width of a figure's interval, from each row's `influence`.

    `influence` and `leverage` are as in `unit_influence`. A variance that rests on a
    few rows is itself uncertain, so the quantile is Student's, with Satterthwaite's
    degrees of freedom.
    """
    sums, count = unit_influence(influence, target, leverage)
    n_units = count.sum() if target.groups is None else effective_size(target)
    if target.n_units() < 2:
        return math.inf
    if (size := np.abs(sums).max()) == 0:
        return 0.0
    squares = (sums / size) ** 2  # scaled, so that their squares cannot underflow
    variance = float(count @ squares)
    excess = max(float(count @ squares**2) / variance**2 - 1 / count.sum(), 1e-12)
    return level.quantile(min(2 / excess, n_units - 1)) * size * math.sqrt(variance)


def unit_influence(
    influence: Array, target: Target, leverage: Array | None = None
) -> tuple[Array, Array]:
    """Return how far each independent unit moves a figure, and how often it occurs.

    `influence` and `leverage` have the shape (n_samples,), and are for a population
    weight of 1. The results have the shape (n_units,). A unit pulls the figure toward
    itself by its leverage, and so looks less extreme than it is. Its influence is
    enlarged to undo that (Bell and McCaffrey, 2002). The leverages sum to 1, and are
    equal unless given.
    """
    weight = target.weight_or_ones
    if leverage is None:
        leverage = np.full(len(weight), 1 / target.population_weight.sum())
    if target.class_weight is not None:
        factor = target.class_weight[target.positive.astype(np.intp)]
        influence = influence * factor
        leverage = leverage * factor
    if target.has_known_prevalence:  # the sizes of the classes did not come by chance
        for rows in target.positive, ~target.positive:
            influence[rows] -= np.average(influence[rows], weights=weight[rows])
    if target.groups is not None:
        influence = np.bincount(target.groups, weight * influence)
        leverage = np.bincount(target.groups, weight * leverage)
        weight = (np.bincount(target.groups, weight) > 0).astype(np.float64)
    return influence / np.sqrt(1 - np.minimum(leverage, MAX_LEVERAGE)), weight


def unit_sizes(target: Target) -> Array:
    """Return the weight of a typical unit of each class, of shape (2,)."""
    if target.groups is None:
        return np.ones(2)
    weight = target.weight_or_ones
    sizes = np.full(2, weight.max())  # for a class without rows
    for label in np.unique(target.positive[weight > 0]):
        rows = (weight > 0) & (target.positive == label)
        sizes[int(label)] = weight[rows].sum() / effective_size(target, rows)
    return sizes


def row_sizes(target: Target) -> Array:
    """Return the population weight of a typical row or patient of each class.

    The result has the shape (2,), with the negative class first.
    """
    sizes = unit_sizes(target)
    if target.has_mixed_groups:  # a row, not a whole site
        counts = np.bincount(target.positive, target.row_counts)
        sizes = np.bincount(target.positive, target.weight_or_ones) / counts
    return sizes if target.class_weight is None else sizes * target.class_weight


def class_sizes(target: Target) -> Array:
    """Return each class's effective number of rows or patients, negatives first."""
    totals = np.bincount(target.positive, target.population_weight, 2)
    return np.round(totals / row_sizes(target), 9)  # so that 50 rows are not 49.999...


def weight_unit(weight: Array) -> float:
    """Return a power of two near the greatest weight.

    Dividing by it prevents overflow and causes no rounding error.
    """
    return math.ldexp(0.5, math.frexp(weight.max())[1])
