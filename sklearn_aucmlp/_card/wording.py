"""Put a card's features and bands into words."""

import json
from itertools import pairwise
from typing import Any

import numpy as np

from .._table.readers.category import Category
from .._table.schema import Schema
from .._utils.columns import Columns, as_columns
from .bins import feature_name, unit_of_difference
from .card import Card, Item

COLUMNS = "feature", "band", "points", "share", "observed"
MISSING = "missing"
OTHER = "other"
MAX_NAMES_BESIDE_OTHER = 6


def describe_card(card: Card, schema: Schema, positive_share: float) -> Columns:
    """Return ``card_``. An empty card has one line, with the `positive_share`."""
    names: list[Any] = []
    records = []
    for item in card.items:
        observed = item.positive_shares / np.maximum(item.shares, 1e-300)
        for band, words in enumerate(band_words(item, schema)):
            names.append(feature_words(item.feature, schema))
            records.append(
                (words, item.points[band], item.shares[band], observed[band])
            )
    if not records:
        names = ["every row"]
        records = [("any", card.base_points, 1.0, positive_share)]
    return {"feature": np.fromiter(names, object), **as_columns(COLUMNS[1:], records)}


def feature_words(feature: int, schema: Schema) -> Any:
    """Return a column's name, or what a derived feature is."""
    first, second = schema.labels[schema.sources[feature]]
    if feature >= schema.first_feature[-1]:
        unit, _ = unit_of_difference(schema, feature)
        return f"{unit} from {second} to {first}"
    if feature in schema.leading:
        return first
    return f"{first}: {feature_name(schema, feature)}"


def category_of(item: Item, schema: Schema) -> Category | None:
    """Return the reader of an item's levels, or None if it has numbers."""
    if item.edges is not None and feature_name(schema, item.feature) != "rank":
        return None
    return schema.reader(int(schema.sources[item.feature, 0])).levels_reader


def bands_of_levels(item: Item, category: Category) -> tuple[dict[int, int], int, int]:
    """Return the band of each listed level, of missing values, and of all others."""
    n_known = len(category.levels)
    if item.edges is not None:  # An ordered category is read as its ranks.
        bands = item.edges.searchsorted(np.arange(n_known), "right").tolist()
        return dict(enumerate(bands)), int(item.band_of[-1]), int(item.band_of[-1])
    assert item.is_named is not None
    named = np.flatnonzero(item.is_named[:n_known]).tolist()
    missing, other = item.band_of[n_known:].tolist()
    return {level: int(item.band_of[level]) for level in named}, missing, other


def band_words(item: Item, schema: Schema) -> list[str]:
    """Return the words for each band. Every value fits exactly one of them."""
    if category := category_of(item, schema):
        listed, missing, other = bands_of_levels(item, category)
        names: list[list[str]] = [[] for _ in item.points]
        for level, band in listed.items():
            names[band].append(_level_words(category.levels[level]))
        names[missing].append(MISSING)
        names[other].append(OTHER)
        # Many names would only say at length what "other" says.
        if len(names[other]) > MAX_NAMES_BESIDE_OTHER:
            names[other] = [MISSING, OTHER] if missing == other else [OTHER]
        return [", ".join(each) for each in names]

    words = _interval_words(item, schema)
    missing = item.band_of[-1]
    if missing == len(words):
        return [*words, MISSING]
    words[missing] += f", or {MISSING}"
    return words


def number_words(value: float) -> str:
    """Return the fewest digits that give a number exactly."""
    if value and not 1e-6 <= abs(value) < 1e15:
        return repr(float(value))
    return np.format_float_positional(value, trim="-")


def _level_words(level: Any) -> str:
    """Quote a level that could be taken for a list, or for one of the card's words."""
    text = str(level)
    is_unclear = text.strip().casefold() in (MISSING, OTHER) or text.startswith('"')
    if is_unclear or "," in text or not text.isprintable():
        return json.dumps(text, ensure_ascii=False)
    return text


def _interval_words(item: Item, schema: Schema) -> list[str]:
    assert item.edges is not None
    edges = item.edges.tolist()
    if not edges:
        return ["any value"]
    name = feature_name(schema, item.feature)
    if name == "weekday":
        return _weekday_words(item.feature, edges, schema)
    if name in ("time", "minute of day"):
        ends = [schema.label(item.feature, edge) for edge in edges]
        return _spans(ends, under="before", more="or later")
    if name == "difference":
        _, seconds = unit_of_difference(schema, item.feature)
        edges = [float(f"{edge / seconds:.12g}") for edge in edges]
    return _spans([number_words(edge) for edge in edges], under="under", more="or more")


def _spans(ends: list[str], *, under: str, more: str) -> list[str]:
    between = [f"{low} to {under} {high}" for low, high in pairwise(ends)]
    return [f"{under} {ends[0]}", *between, f"{ends[-1]} {more}"]


def _weekday_words(feature: int, edges: list[float], schema: Schema) -> list[str]:
    words = []
    for start, stop in pairwise([0, *edges, 7]):
        first = schema.label(feature, start)
        last = schema.label(feature, stop - 1)
        words.append(first if first == last else f"{first} to {last}")
    return words
