"""Put a card's features and bands into words."""

import json
from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._model.model import FittedModel
from .._table.readers.category import Category
from .._table.schema import Schema
from .._utils.columns import Columns
from .bins import feature_name, is_in_days, unit_of_difference
from .card import Card, Item
from .rounding import as_written

MISSING = "missing"
OTHER = "other"
MAX_NAMES_BESIDE_OTHER = 6


class LevelBands(NamedTuple):
    """The bands of a category."""

    listed: dict[int, int]  # from each level that the card names to its band
    missing: int
    other: int  # the band of all other levels


class _Line(NamedTuple):
    """One row of ``card_``."""

    feature: Hashable
    band: str
    points: int
    share: float
    observed: float


def describe_card(card: Card, model: FittedModel, positive_share: float) -> Columns:
    """Return ``card_``. An empty card has one line, with the `positive_share`."""
    lines = [line for item in card.items for line in _lines(item, model)]
    if not lines:
        only_line = _Line(
            feature="every row",
            band="any",
            points=card.base_points,
            share=1.0,
            observed=positive_share,
        )
        lines = [only_line]
    return {
        "feature": np.fromiter((line.feature for line in lines), object),
        "band": np.array([line.band for line in lines], object),
        "points": np.array([line.points for line in lines]),
        "share": np.array([line.share for line in lines]),
        "observed": np.array([line.observed for line in lines]),
    }


def category_of(item: Item, schema: Schema) -> Category | None:
    """Return the reader of an item's levels, or None if it has numbers."""
    if item.edges is not None and feature_name(schema, item.feature) != "rank":
        return None
    return schema.reader(int(schema.sources[item.feature, 0])).levels_reader


def bands_of_levels(item: Item, category: Category) -> LevelBands:
    n_known = len(category.levels)
    if item.edges is not None:  # An ordered category is read as its ranks.
        bands = item.edges.searchsorted(np.arange(n_known), "right").tolist()
        listed = dict(enumerate(bands))
        return LevelBands(listed, missing=item.missing_band, other=item.missing_band)
    assert item.is_named is not None
    named = np.flatnonzero(item.is_named[:n_known]).tolist()
    listed = {level: int(item.band_of[level]) for level in named}
    missing, other = item.band_of[n_known:].tolist()
    return LevelBands(listed, missing=missing, other=other)


def number_words(value: float) -> str:
    """Return the fewest digits that give a number exactly."""
    if value and not 1e-6 <= abs(value) < 1e15:
        return repr(float(value))
    return np.format_float_positional(value, trim="-")


def _lines(item: Item, model: FittedModel) -> list[_Line]:
    """Return a line for each of an item's bands."""
    if category := category_of(item, model.schema):
        words = _category_words(item, category)
    else:
        words = _interval_words(item, model)
        if item.missing_band == len(words):
            words.append(MISSING)
        else:
            words[item.missing_band] += f", or {MISSING}"
    observed = item.positive_shares / np.maximum(item.shares, 1e-300)
    return [
        _Line(
            feature=_feature_words(item.feature, model.schema),
            band=words[band],
            points=item.points[band],
            share=item.shares[band],
            observed=observed[band],
        )
        for band in range(len(words))
    ]


def _feature_words(feature: int, schema: Schema) -> Hashable:
    """Return a column's name, or what a derived feature is."""
    first, second = schema.labels[schema.sources[feature]]
    if feature >= schema.first_feature[-1]:
        return f"{unit_of_difference(schema, feature).name} from {second} to {first}"
    if feature in schema.leading:
        return first
    return f"{first}: {feature_name(schema, feature)}"


def _category_words(item: Item, category: Category) -> list[str]:
    """Return the list of levels for each band."""
    bands = bands_of_levels(item, category)
    names: list[list[str]] = [[] for _ in item.points]
    for level, band in bands.listed.items():
        names[band].append(_level_words(category.levels[level]))
    names[bands.missing].append(MISSING)
    names[bands.other].append(OTHER)
    # Many names would only say at length what "other" says.
    if len(names[bands.other]) > MAX_NAMES_BESIDE_OTHER:
        takes_missing = bands.missing == bands.other
        names[bands.other] = [MISSING, OTHER] if takes_missing else [OTHER]
    return [", ".join(each) for each in names]


def _level_words(level: object) -> str:
    """Quote a level that could be taken for a list, or for one of the card's words."""
    text = str(level)
    is_unclear = text.strip().casefold() in (MISSING, OTHER) or text.startswith('"')
    if is_unclear or "," in text or not text.isprintable():
        return json.dumps(text, ensure_ascii=False)
    return text


def _interval_words(item: Item, model: FittedModel) -> list[str]:
    """Return the words for each interval between a number's edges."""
    assert item.edges is not None
    schema = model.schema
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
        seconds = unit_of_difference(schema, item.feature).seconds
        edges = [float(f"{edge / seconds:.12g}") for edge in edges]

    ends = [number_words(as_written(edge)) for edge in edges]
    if is_in_days(schema, item.feature):
        return _spans([f"{end} day" if end == "1" else f"{end} days" for end in ends])
    if np.issubdtype(item.edges.dtype, np.integer):
        least, most = model.histograms["range"][:, schema.place(item.feature)]
        return _count_words(edges, least, most)
    return _spans(ends)


def _count_words(edges: list[int], least: float, most: float) -> list[str]:
    """Word a column of whole numbers. A band of only one of them shows just that."""
    if most - least == 1:  # The column is a flag.
        return [number_words(least), number_words(most)]
    words = _spans([str(edge) for edge in edges])
    if least == 0 and edges[0] == 1:
        words[0] = "0"
    for band, (start, stop) in enumerate(pairwise(edges), start=1):
        if stop - start == 1:
            words[band] = str(start)
    return words


def _spans(
    ends: list[str], *, under: str = "under", more: str = "or more"
) -> list[str]:
    between = [f"{low} to {under} {high}" for low, high in pairwise(ends)]
    return [f"{under} {ends[0]}", *between, f"{ends[-1]} {more}"]


def _weekday_words(feature: int, edges: list[float], schema: Schema) -> list[str]:
    words = []
    for start, stop in pairwise([0, *edges, 7]):
        first = schema.label(feature, start)
        last = schema.label(feature, stop - 1)
        words.append(first if first == last else f"{first} to {last}")
    return words
