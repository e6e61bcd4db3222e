"""Turn the chosen steps into a card of whole points."""

import math
from typing import NamedTuple

import numpy as np

from .._model.calibration import IDENTITY
from .._table.target import Target
from .._utils.typing import Array
from .bins import Bins
from .card import Card, Item, Scale, scaled_card, whole_points
from .search import Choice, Rules, Step

# Without a scale, the widest item gets the fewest points at which rounding loses under
# this share of the variance of the log-odds, and at most MAX_POINTS.
MAX_ROUNDING_LOSS = 0.005
MAX_POINTS = 20


class Curve(NamedTuple):
    """One feature's steps, added up."""

    bins: Bins
    log_odds: Array  # (n_bins,)
    first_step: Step
    is_kept: bool  # whether it is of one of the keep_columns


def add_up_steps(choice: Choice, rules: Rules) -> list[Curve]:
    """Return a curve for each feature that has steps, in the order of the features."""
    curves = []
    for feature in sorted({step.bins.feature for step in choice.steps}):
        own = [step for step in choice.steps if step.bins.feature == feature]
        curve = Curve(
            bins=own[0].bins,
            log_odds=np.sum([step.coefficient * step.holds for step in own], axis=0),
            first_step=own[0],
            is_kept=rules.keeps(feature),
        )
        curves.append(curve)
    return curves


def card_on_scale(
    curves: list[Curve], target: Target, scale: Scale, *, slope: float, intercept: float
) -> Card:
    """Put curves on the lenders' scale, given the line from their sum to log-odds."""
    per_point, _ = scale.line
    one_point = abs(per_point) / slope
    log_odds = [slope * _widened(curve, one_point) for curve in curves]
    items = [_item_of_bins(curve.bins, target) for curve in curves]
    return scaled_card(items, log_odds, intercept, scale)


def small_card(curves: list[Curve], target: Target) -> Card:
    """Round curves to points that are as small as they can be. The line is not set."""
    items = []
    for curve, points in zip(curves, _smallest_points(curves), strict=True):
        item = _item_of_bins(curve.bins, target).with_points(points)
        if len(item.points) > 1:
            items.append(item)
    return Card(items, IDENTITY)


def _smallest_points(curves: list[Curve]) -> list[Array]:
    """Return each curve's points, of shape (n_bins,)."""
    if not curves:
        return []
    widest = max(np.ptp(curve.log_odds) for curve in curves) or 1.0
    exact = _totals(curves, [curve.log_odds for curve in curves])
    best: list[Array] = []
    least_loss = math.inf
    for most_points in range(1, MAX_POINTS + 1):
        unit = widest / most_points
        points = [whole_points(_widened(curve, unit) / unit) for curve in curves]
        loss = _unexplained(exact, _totals(curves, points))
        if loss < MAX_ROUNDING_LOSS:
            return points
        if loss < least_loss:
            best = points
            least_loss = loss
    return best


def _totals(curves: list[Curve], by_bin: list[Array]) -> Array:
    """Give each training row the sum of its bins' values."""
    pairs = zip(curves, by_bin, strict=True)
    return np.sum([values[curve.bins.of_row] for curve, values in pairs], axis=0)


def _unexplained(exact: Array, rounded: Array) -> float:
    """Return the share of the variance that no line through `rounded` explains."""
    if not (np.ptp(exact) and np.ptp(rounded)):
        return 1.0
    return float(1 - np.corrcoef(exact, rounded)[0, 1] ** 2)


def _widened(curve: Curve, one_point: float) -> Array:
    """Return a curve's log-odds. Those of a kept column must earn at least a point."""
    if not curve.is_kept or np.ptp(curve.log_odds) >= one_point:
        return curve.log_odds
    step = curve.first_step
    return math.copysign(one_point, step.direction or step.coefficient) * step.holds


def _item_of_bins(bins: Bins, target: Target) -> Item:
    """Return an item with a band for each bin, and no points yet."""
    if bins.of_level is None:
        band_of = np.arange(bins.n_bins)
        is_named = None
    else:
        band_of = bins.of_level
        is_named = bins.of_level < bins.n_bins - 1
    share = target.population_weight / target.population_weight.sum()
    return Item(
        feature=bins.feature,
        edges=bins.edges,
        band_of=band_of,
        is_named=is_named,
        points=np.zeros(bins.n_bins, np.int64),
        shares=np.bincount(bins.of_row, share, bins.n_bins),
        positive_shares=np.bincount(bins.of_row, share * target.positive, bins.n_bins),
    )
