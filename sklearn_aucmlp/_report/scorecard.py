"""Take a short model's scorecard and its choice of columns, for the page."""

import re
from collections import Counter
from typing import TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from .._estimator.base import cut_off_of
from .._model.estimator import TableClassifier
from .._utils.columns import Columns
from .._utils.typing import Array
from .classifiers import layers
from .evaluation import Evaluation, Predictions

_LETTER = re.compile(r"[^\W\d_]")  # of any script
_N_COMPARED = 100  # this many rows show whether a model's risks are those of its card
_RISK_ROUNDING = 1e-9

# For each column of X by name, the levels that the page may not show.
HiddenLevels: TypeAlias = dict[str, list[str]]


def card_owner(fitted: BaseEstimator) -> TableClassifier | None:
    """Return the fitted ``ScorecardClassifier`` in a model, or None."""
    return next((part for part in _ours(fitted) if hasattr(part, "card_")), None)


def chosen_columns(fitted: BaseEstimator) -> list[str] | None:
    """Return the columns that a model kept, or None if it makes no such choice."""
    for part in _ours(fitted):
        chooses = hasattr(part, "card_") or getattr(part, "max_columns", None)
        if chooses and hasattr(part, "columns_"):
            is_kept = part.columns_["type"] != "ignore"
            return list(map(str, part.columns_["feature"][is_kept]))
    return None


def count_choices(choices: list[list[str]], hidden: HiddenLevels) -> Columns:
    """Return how many of the fits chose each column, the most often chosen first."""
    counts = Counter(column for choice in choices for column in choice).most_common()
    features = [_without_levels(column, hidden) for column, _ in counts]
    return {
        "feature": np.array(features, dtype=object),
        "n_chosen": np.array([count for _, count in counts]),
        "n_fits": np.full(len(counts), len(choices)),
    }


def enter_card(
    evaluation: Evaluation,
    owner: TableClassifier,
    predictions: Predictions,
    hidden: HiddenLevels,
) -> None:
    """Keep a scorecard for the page, with risks of the report's positive class.

    `predictions` are those of the whole model around the card. If that changes the
    risks, as a further calibration does, the card would mislead and is left out.
    """
    card = owner.card_
    totals = owner.risks_
    if cut_off_of(owner).pos_index != _index_of_positives(evaluation, owner):
        card["observed"] = 1 - card["observed"]
        totals["risk"] = 1 - totals["risk"]
    if not _are_among(predictions.score[:_N_COMPARED], totals["risk"]):
        return
    evaluation.card = _with_levels_hidden(card, hidden)
    # If the cut-off is unknown, it is NaN and marks no total.
    is_flagged = totals["risk"] >= predictions.threshold - _RISK_ROUNDING
    evaluation.card_risks = totals | {"flagged": is_flagged}


def _ours(fitted: BaseEstimator) -> list[TableClassifier]:
    return [part for part in layers(fitted) if isinstance(part, TableClassifier)]


def _index_of_positives(evaluation: Evaluation, owner: TableClassifier) -> int | None:
    """Return the place of the report's positive class among a model's classes."""
    classes = owner.classes_.tolist()
    pos_label = evaluation.target.pos_label
    return classes.index(pos_label) if pos_label in classes else None


def _are_among(risks: Array, possible: Array) -> bool:
    distances = np.abs(np.subtract.outer(risks, possible)).min(axis=1)
    return bool(distances.max() <= _RISK_ROUNDING)


def _with_levels_hidden(card: Columns, hidden: HiddenLevels) -> Columns:
    """Return a ``card_`` whose bands name none of the `hidden` levels."""
    features = []
    bands = []
    n_hidden: Counter[str] = Counter()
    for feature, band in zip(map(str, card["feature"]), card["band"], strict=True):
        if feature in hidden:
            is_hidden = bool(hidden[feature]) and band != "missing"
        else:
            is_hidden = _without_levels(band, hidden) != band
        if is_hidden:
            n_hidden[feature] += 1
            band = f"set {n_hidden[feature]} (levels not shown)"
        features.append(_without_levels(feature, hidden))
        bands.append(band)
    return card | {
        "feature": np.array(features, dtype=object),
        "band": np.array(bands, dtype=object),
    }


def _without_levels(text: str, hidden: HiddenLevels) -> str:
    """Blank the levels in a name that a pipeline's step made, as in "ward_Oak"."""
    if text in hidden:  # a column of X itself
        return text
    found = [level for levels in hidden.values() for level in levels if level in text]
    for level in sorted(filter(_LETTER.search, found), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(level)}(?![^\W_])", "(a level)", text)
    return text
