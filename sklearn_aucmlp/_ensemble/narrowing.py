"""Make a fit's rows and schema ignore all but some columns, without reading anew."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._table.pairs import LEVELS, join_levels
from .._table.readers.base import Ignored
from .._table.schema import Schema
from .._utils.typing import Array, Mask
from .data import EncodedRows, LabelledTable


class Narrowed(NamedTuple):
    """Some of a fit's columns."""

    data: EncodedRows
    features: Array  # (n_features,): the number that each feature had before


def narrow(
    data: EncodedRows,
    columns: Collection[int],
    reason: str,
    pairs: Collection[int] | None = None,
) -> Narrowed:
    """Keep the columns at some positions, and ignore the others for a `reason`.

    `pairs` are the features' numbers of the pairs to keep. None keeps all whose two
    columns stay.
    """
    wide = data.schema
    first_pair = int(wide.first_feature[-1])
    is_kept = features_of(wide, columns)
    if pairs is not None:
        is_kept[first_pair:] &= np.isin(range(first_pair, len(is_kept)), list(pairs))
    features = np.flatnonzero(is_kept)

    used = set(wide.sources[:first_pair, 0].tolist())
    dropped = dict.fromkeys(used.difference(columns), Ignored(reason))
    schema = replace(wide, readers=wide.readers | dropped, pairs=[])
    renumbered = []
    for feature in features[features >= first_pair].tolist():
        pair = wide.pairs[feature - first_pair]
        left, right = features.searchsorted([pair.left, pair.right]).tolist()
        known = pair.known
        if pair.operation == LEVELS:  # Its levels go by those of its two categories.
            before = _first_cell(wide, pair.left, pair.right)
            shift = _first_cell(schema, left, right) - before
            known = tuple(cell + shift for cell in known)
        renumbered.append(pair._replace(left=left, right=right, known=known))
    schema = replace(schema, pairs=renumbered)

    def take_features(rows: LabelledTable) -> LabelledTable:
        categories = is_kept[wide.categorical]
        levels = (rows.table.levels - wide.first_level)[:, categories]
        table = rows.table._replace(
            numbers=rows.table.numbers[:, is_kept[wide.numeric]],
            levels=np.add(levels, schema.first_level, dtype=np.int32, order="C"),
        )
        return rows._replace(table=table)

    validation = data.validation and take_features(data.validation)
    narrowed = EncodedRows(schema, take_features(data.train), validation, data.seed)
    return Narrowed(narrowed, features)


def features_of(schema: Schema, columns: Collection[int]) -> Mask:
    """Mark the features that come from these columns alone."""
    is_among = np.isin(schema.sources, list(columns))
    return is_among[:, 0] & is_among[:, 1]


def _first_cell(schema: Schema, left: int, right: int) -> int:
    """Return the number that joins the first levels of two categories."""
    first_left = schema.first_level[[schema.place(left)]]
    first_right = schema.first_level[[schema.place(right)]]
    return int(join_levels(first_left, first_right)[0])
