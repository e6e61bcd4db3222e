"""What the confidence intervals share: quantiles, effective sizes and two forms."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri

from .._table.target import Target
from .._utils.parameters import check_number
from .._utils.typing import Mask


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


def normal_quantile(confidence: float) -> float:
    """Return how many standard errors a two-sided interval reaches."""
    check_number("confidence", confidence, 0, 1, brackets="()")
    return float(-ndtri((1 - confidence) / 2))


def effective_size(target: Target, rows: Mask) -> float:
    """Return Kish's number of equal, independent units that some rows are worth.

    A group is one unit, as if its rows were copies. The rows must carry weight.
    """
    weight, groups = target.weight, target.groups
    if weight is None and groups is None:
        return float(np.count_nonzero(rows))
    sizes = np.ones(np.count_nonzero(rows)) if weight is None else weight[rows]
    sizes = sizes / sizes.max()
    if groups is not None:
        sizes = np.bincount(groups[rows], sizes)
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
