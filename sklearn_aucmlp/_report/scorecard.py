"""Take a short model's scorecard and its choice of columns, for the page.

Any classifier with the public attributes of ours will do.
"""

import re
from collections import Counter
from typing import Any

import numpy as np

from .._utils.columns import Columns, as_columns
from .classifiers import layers

_WORD = re.compile(r"[^\W\d_]")  # a letter of any script


def card_owner(fitted: Any) -> Any:
    """Return the scorecard that makes a model's predictions, or None."""
    return next((part for part in layers(fitted) if hasattr(part, "card_")), None)


def chosen_columns(fitted: Any) -> list[str] | None:
    """Return the columns that a model kept, or None if it makes no such choice."""
    for part in layers(fitted):
        chooses = hasattr(part, "card_") or getattr(part, "max_columns", None)
        if chooses and hasattr(part, "columns_"):
            is_kept = np.asarray(part.columns_["type"]) != "ignore"
            return list(map(str, np.asarray(part.columns_["feature"])[is_kept]))
    return None


def count_choices(choices: list[list[str]], levels: dict[str, list[str]]) -> Columns:
    """Return how many of the fits chose each column, the most often chosen first.

    `levels` is as `columns.unnamed_levels` gives it.
    """
    counts = Counter(column for choice in choices for column in choice)
    records = [
        (_without_levels(column, levels), count, len(choices))
        for column, count in counts.most_common()
    ]
    return as_columns(("feature", "n_chosen", "n_fits"), records)


def card_to_show(card: Columns, levels: dict[str, list[str]]) -> Columns:
    """Return a copy of ``card_`` that names none of some columns' `levels`."""
    features, bands = [], []
    numbers: Counter[str] = Counter()
    for feature, band in zip(map(str, card["feature"]), card["band"], strict=True):
        if feature in levels:
            is_private = bool(levels[feature]) and band != "missing"
        else:
            is_private = _without_levels(band, levels) != band
        numbers[feature] += is_private
        features.append(_without_levels(feature, levels))
        bands.append(
            f"set {numbers[feature]} (levels not shown)" if is_private else band
        )
    return {name: np.array(column) for name, column in card.items()} | {
        "feature": np.array(features, dtype=object),
        "band": np.array(bands, dtype=object),
    }


def _without_levels(text: str, levels: dict[str, list[str]]) -> str:
    """Blank the levels in a name that a pipeline's step made, as in "ward_Oak"."""
    if text in levels:  # a column of X itself
        return text
    found = [level for each in levels.values() for level in each if level in text]
    for level in sorted(filter(_WORD.search, found), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(level)}(?![^\W_])", "(a level)", text)
    return text
