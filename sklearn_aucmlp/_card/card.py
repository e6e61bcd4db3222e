"""`Card`: the bands of a few features, their whole points, and the risk of a total."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .._model.blend import Blend
from .._model.trees import Lookup, Nodes, TreeEncoder, Trees
from .._table.schema import Schema
from .._utils.columns import fields_of
from .._utils.typing import Array, Mask


class Scale(NamedTuple):
    """The lenders' scale, on which the points fall as the risk rises."""

    points: float
    odds: float  # the negatives for each positive, at that many points
    points_to_double: float

    @property
    def line(self) -> Array:
        """The slope and the intercept from points to the log-odds of a positive."""
        slope = -math.log(2) / self.points_to_double
        return np.array([slope, -math.log(self.odds) - slope * self.points])


@dataclass(frozen=True, eq=False)
class Item:
    """One feature on a card.

    Attributes
    ----------
    feature : int
    edges : ndarray of shape (n_edges,) or None
        A number's bands run from one edge to under the next. The edges are integers if
        all its training values were whole. None for a category.
    band_of : ndarray of int
        The band of each level of a category. For a number, it is that of each interval
        between the edges, which count up from 0, and then that of missing values.
    is_named : ndarray of shape (n_levels,) or None
        The levels that the card lists. The rest are "other". None for a number.
    points : ndarray of shape (n_bands,)
    shares, positive_shares : ndarray of shape (n_bands,)
        The share of the training population that is in a band, and is positive too.
    """

    feature: int
    edges: Array | None
    band_of: Array
    is_named: Mask | None
    points: Array
    shares: Array
    positive_shares: Array

    @property
    def missing_band(self) -> int:
        """The band of a number's missing values."""
        return int(self.band_of[-1])

    @property
    def mean_points(self) -> float:
        return float(self.shares @ self.points)

    def with_points(self, points: Array) -> Self:
        """Give the bands other points, and join those that then say the same."""
        # In both cases, `joined` holds the new band of each old one.
        if self.edges is None:
            edges = None
            _, joined = np.unique(points, return_inverse=True)
            band_of = joined[self.band_of]
        else:
            edges, joined = _join_intervals(self.edges, points)
            band_of = np.append(np.arange(len(edges) + 1), joined[self.missing_band])
        joined_points = np.zeros(joined.max() + 1, np.int64)
        joined_points[joined] = points
        return replace(
            self,
            edges=edges,
            band_of=band_of,
            points=joined_points,
            shares=np.bincount(joined, self.shares),
            positive_shares=np.bincount(joined, self.positive_shares),
        )


@dataclass(frozen=True, eq=False)
class Card:
    """Items whose points add up to a total, and the line from totals to log-odds.

    A card without items gives every row its `base_points`. Otherwise those are 0,
    because they are spread over the items.
    """

    items: list[Item]
    line: Array
    scale: Scale | None = None
    base_points: int = 0

    def totals(self) -> Array:
        """Return every total that a row can get, in rising order."""
        totals = np.array([self.base_points])
        for item in self.items:
            totals = np.unique(totals[:, None] + item.points)
        return totals

    def rescaled(self, slope: float, intercept: float) -> "Card":
        """Return the card that keeps its scale for recalibrated log-odds."""
        assert self.scale is not None
        per_point, at_zero = self.line
        by_item = [slope * per_point * item.points for item in self.items]
        rest = slope * (per_point * self.base_points + at_zero) + intercept
        return scaled_card(self.items, by_item, rest, self.scale)

    def as_blend(self, schema: Schema) -> Blend:
        """Return the card as a blend of one member, with a tree for each item."""
        numeric = [item for item in self.items if item.edges is not None]
        categorical = [item for item in self.items if item.edges is None]
        lookups = []
        for item in categorical:
            place = schema.place(item.feature)
            lookups.append(Lookup(place, schema.first_level[place], item.band_of))
        places = [schema.place(item.feature) for item in numeric]
        encoder = TreeEncoder.of(places, lookups)
        items = numeric + categorical  # This is the order of the encoder's columns.
        trees = [_chain(item, column) for column, item in enumerate(items)]
        if not trees:
            trees = [_leaves(1, column=0, value=self.base_points)]
        member = Trees.of(encoder, [trees], averages_risks=False)
        return Blend.of_one(replace(member, line=self.line))

    def to_state(self) -> dict[str, Any]:
        return fields_of(self) | {
            "items": [fields_of(item) for item in self.items],
            "scale": None if self.scale is None else tuple(self.scale),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(
            items=[Item(**fields) for fields in state["items"]],
            line=state["line"],
            scale=None if state["scale"] is None else Scale._make(state["scale"]),
            base_points=state["base_points"],
        )


def whole_points(values: Array) -> Array:
    """Count from the least value, and round. Half a point always goes up."""
    return np.floor(values - values.min() + 0.5).astype(np.int64)


def scaled_card(
    items: list[Item], log_odds: list[Array], intercept: float, scale: Scale
) -> Card:
    """Put each item's log-odds, one for each band, on the lenders' scale."""
    per_point, at_zero = scale.line
    mean_log_odds = intercept
    rounded = []
    for item, values in zip(items, log_odds, strict=True):
        mean_log_odds += item.shares @ values
        rounded.append(item.with_points(whole_points(values / per_point)))
    rounded = [item for item in rounded if len(item.points) > 1]
    # The base points keep the mean of the log-odds, and so undo any bias of rounding.
    mean_points = sum(item.mean_points for item in rounded)
    base_points = round((mean_log_odds - at_zero) / per_point - mean_points)
    if not rounded:
        return Card([], scale.line, scale=scale, base_points=base_points)
    each, extra = divmod(base_points, len(rounded))
    spread = [
        replace(item, points=item.points + each + (place < extra))
        for place, item in enumerate(rounded)
    ]
    return Card(spread, scale.line, scale)


def _join_intervals(edges: Array, points: Array) -> tuple[Array, Array]:
    """Join neighbours with equal points. Return the edges, and each band's new one."""
    n_intervals = len(edges) + 1
    of_intervals = points[:n_intervals]
    is_cut = np.diff(of_intervals) != 0
    joined = np.append(0, np.cumsum(is_cut))
    if len(points) > n_intervals:
        # Missing values keep their own band, unless an interval has their points.
        alike = joined[of_intervals == points[-1]]
        joined = np.append(joined, alike[0] if len(alike) else joined[-1] + 1)
    return edges[is_cut], joined


def _chain(item: Item, column: int) -> Nodes:
    """Return a tree in which each split has a band on its left, and the rest right."""
    n_bands = len(item.points)
    if item.edges is None:  # The input is the number of the band.
        thresholds = np.arange(n_bands - 1) + 0.5
        missing_band = 0
    else:
        # A value at an edge goes right. No value is above the last threshold, which
        # parts off a band of missing values alone.
        just_under_edges = np.nextafter(item.edges, -np.inf)
        thresholds = np.append(just_under_edges, np.inf)[: n_bands - 1]
        missing_band = item.missing_band
    n_nodes = 2 * n_bands - 1
    splits = np.arange(0, n_nodes - 1, 2)
    nodes = _leaves(n_nodes, column=column, value=item.mean_points)
    nodes.child[splits] = splits + 1
    nodes.threshold[splits] = thresholds
    nodes.missing_goes_right[splits] = missing_band > np.arange(n_bands - 1)
    nodes.value[np.append(splits + 1, n_nodes - 1)] = item.points
    return nodes


def _leaves(n_nodes: int, *, column: int, value: float) -> Nodes:
    """Return nodes that do not split yet."""
    return Nodes(
        child=np.zeros(n_nodes, np.int32),
        column=np.full(n_nodes, column),
        threshold=np.zeros(n_nodes),
        missing_goes_right=np.zeros(n_nodes, bool),
        value=np.full(n_nodes, float(value)),
    )
