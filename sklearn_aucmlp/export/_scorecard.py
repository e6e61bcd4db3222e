"""An additive model as a table, from which a reader can work out a risk by hand."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._classifier import AUCMLPClassifier
from .._estimator.base import cut_off_of
from .._model.blend import Blend
from .._model.estimator import fitted_model
from .._model.model import FittedModel
from .._scorecard import ScorecardClassifier
from .._table.readers.category import Category
from .._table.readers.date import DAY, Date
from .._table.readers.text import Text
from .._table.schema import Schema
from .._table.table import Table
from .._utils.columns import Columns
from .._utils.typing import Array

POINTS_PER_LOG_ODDS = 20 / math.log(2)  # 20 points double the odds
# The error allowed in a row's log-odds. A risk changes by at most a quarter as much, so
# it stays within 0.01.
MAX_TOTAL_ERROR = 0.039
# GRID holds the fractions of the way between two knots at which a curve's error is
# measured. It is dense near both ends, since that is where a long tail bends.
_NEAR = np.geomspace(1e-6, 0.1, 21)
GRID = np.r_[_NEAR, np.linspace(0, 1, 21), 1 - _NEAR]
OTHER = "(other)"


def to_scorecard(model: Any) -> Columns:
    """Write an additive model out as a table. See the :ref:`manual <additive>`.

    Add up the intercept and one ``log_odds`` for each feature, and a row's risk of the
    positive class is within 0.01 of the model's.

    Parameters
    ----------
    model : AUCMLPClassifier, ScorecardClassifier or ROCModelSelector
        A classifier that was fitted with ``hidden_layer_sizes=()``, or a selector whose
        winner is one. For a :class:`~sklearn_aucmlp.ScorecardClassifier`, the result is
        its ``card_``.

    Returns
    -------
    dict of arrays
        ``feature``, ``value``, ``log_odds`` and ``points``. The first row is the
        intercept. A category has a row for each level. A number has a few values,
        between which ``log_odds`` is linear and beyond which it is flat. A value of
        None stands for missing. The points are whole, and 20 of them double the odds.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_aucmlp import AUCMLPClassifier
    >>> from sklearn_aucmlp.export import to_scorecard
    >>> X = pd.DataFrame({"smoker": ["yes", "no"] * 50})
    >>> model = AUCMLPClassifier(hidden_layer_sizes=()).fit(X, [1, 0, 1, 0, 0] * 20)
    >>> to_scorecard(model)["value"].tolist()
    [None, 'no', 'yes', None]
    """
    winner = getattr(model, "best_estimator_", model)
    if isinstance(winner, ScorecardClassifier):
        return winner.card_
    classifier = _additive_classifier(model)
    fitted = fitted_model(classifier)
    schema = fitted.schema
    sign = 1 if cut_off_of(model).pos_index == cut_off_of(classifier).pos_index else -1
    knots, curved = _knots(fitted.blend)
    tolerance = MAX_TOTAL_ERROR / max(len(curved), 1)
    start = _log_odds(fitted, None, np.zeros(1))[0]
    intercept = sign * start
    rows = []
    for feature, (name, unit, show) in enumerate(_describe_features(schema)):

        def effect(values: Array, feature: int = feature, unit: float = unit) -> Array:
            return sign * (_log_odds(fitted, feature, values * unit) - start)

        if feature in schema.categorical:
            values = np.arange(schema.features[feature].n_levels)
        elif (own := knots.get(schema.place(feature))) is not None:
            # Undoing the scaling leaves noise in the last digits.
            values = np.unique([float(f"{knot:.11g}") for knot in own / unit])
            if schema.place(feature) in curved:
                values, bias = _round_values(effect, values, tolerance)
                intercept += bias
            values = np.append(values, np.nan)
        else:
            continue  # the model does not use it
        effects = effect(values)
        intercept += effects.min()  # so that no row has negative points
        for value, size in zip(values.tolist(), effects - effects.min(), strict=True):
            rows.append((name, None if math.isnan(value) else show(value), size))

    names, shown, log_odds = zip(("intercept", None, intercept), *rows, strict=True)
    return {
        "feature": np.fromiter(names, object),
        "value": np.fromiter(shown, object),
        "log_odds": np.array(log_odds),
        "points": np.round(POINTS_PER_LOG_ODDS * np.array(log_odds)).astype(int),
    }


def _additive_classifier(model: Any) -> AUCMLPClassifier:
    """Return the classifier in a model, if its log-odds are a sum over columns."""
    classifier = getattr(model, "best_estimator_", model)
    if isinstance(classifier, AUCMLPClassifier) and hasattr(model, "threshold"):
        fitted = fitted_model(classifier)
        schema = fitted.schema
        texts = {schema.labels[j]: "ignore" for j in schema.of_type(Text)}
        is_additive = all(member.is_additive for member in fitted.blend.members)
        for encoder in fitted.blend.network_encoders:
            if encoder is None or len(encoder.sparse_columns):
                is_additive = False
        if is_additive and not texts:
            return classifier
        if is_additive:
            raise ValueError(
                "A scorecard cannot hold free text. Fit with "
                f'column_types={texts!r}, or with "category" in place of "ignore".'
            )
    raise ValueError(
        "to_scorecard needs an additive model, with no steps before it. Fit a "
        "ScorecardClassifier, or else "
        "AUCMLPClassifier(hidden_layer_sizes=()) on a dense table, and leave blend, "
        "loss and preprocessing at their defaults."
    )


def _describe_features(schema: Schema) -> Iterator[tuple[Any, float, Callable]]:
    """Yield each feature's name, its unit, and a function that formats its values."""
    for position, label in enumerate(schema.labels):
        reader = schema.reader(position)
        for place, feature in enumerate(reader.features):
            name = f"{label}: {feature.name}" if place else label
            category = getattr(reader, "marks", None) if feature.n_levels else None
            if isinstance(category := category or reader, Category):
                levels = [*category.levels, None, OTHER]
                yield name, 1, lambda value, levels=levels: levels[int(value)]
            elif isinstance(reader, Date) and not place:
                yield name, DAY, lambda days: np.datetime64(round(days * DAY), "s")
            else:
                yield name, 1, float
    for left, right in schema.labels[schema.sources[schema.first_feature[-1] :]]:
        yield f"days from {right} to {left}", DAY, float


def _log_odds(model: FittedModel, feature: int | None, values: Array) -> Array:
    """Score rows that are alike but for the `values` of one feature, if any."""
    schema = model.schema
    numbers = np.full((len(values), len(schema.numeric)), np.nan)
    table = Table(numbers, np.tile(schema.first_level, (len(values), 1)))
    if feature in schema.categorical:
        table.levels[:, schema.place(feature)] += values.astype(np.int32)
    elif feature is not None:
        numbers[:, schema.place(feature)] = values
    return model.log_odds(table)


def _knots(blend: Blend) -> tuple[dict[int, Array], set[int]]:
    """Return the knots of each used number, and the numbers that bend between theirs.

    The others are flags. Both go by a number's position in a table.
    """
    knots: dict[int, Array] = {}
    curved: set[int] = set()
    for encoder in blend.network_encoders:
        assert encoder is not None
        curved.update(encoder.dense_columns[encoder.curve_columns].tolist())
        columns = *encoder.curve_columns, *encoder.flag_columns
        by_column = *encoder.knot_values(), *encoder.flag_values
        for column, values in zip(columns, by_column, strict=True):
            place = int(encoder.dense_columns[column])
            knots[place] = np.union1d(knots.get(place, values), values)
        for column in encoder.dense_columns[encoder.gap_columns].tolist():
            knots.setdefault(column, np.zeros(1))  # one value, or missing
    return knots, curved


def _round_values(
    effect: Callable[[Array], Array], knots: Array, tolerance: float
) -> tuple[Array, float]:
    """Choose a few round values between which linear interpolation follows a curve.

    Return them, and the constant to add so that the error is within `tolerance` on
    either side.
    """
    if len(knots) < 2:
        return knots, 0.0
    grid = np.unique(knots[:-1] + np.outer(GRID, np.diff(knots)))
    if not (knots % 1).any():  # a count or a grade has no values in between
        grid = np.unique(grid.round())
    # The roundest numbers come first, so that they win where others do as well.
    coarsest = -math.ceil(math.log10(knots[-1] - knots[0]))
    rounded = [grid.round(digits) for digits in range(coarsest + 1, coarsest + 5)]
    grid, first = np.unique(np.concatenate([*rounded, grid]), return_index=True)
    # Each further digit makes a value count a tenth less.
    favour = 1 - 0.1 * (first // len(rounded[0]))
    curve = effect(grid)

    def errors(chosen: list[int]) -> Array:
        return curve - np.interp(grid, grid[sorted(chosen)], curve[sorted(chosen)])

    # Add the value of the worst error until the lines are close enough. Then drop any
    # value that later ones have made needless.
    chosen = [int(favour.argmax())]
    while np.ptp(errors(chosen)) > 2 * tolerance:
        chosen.append(int((favour * np.abs(errors(chosen))).argmax()))
    for each in sorted(chosen, key=favour.__getitem__):
        others = [place for place in chosen if place != each]
        if others and np.ptp(errors(others)) <= 2 * tolerance:
            chosen = others
    return grid[sorted(chosen)] + 0.0, (errors(chosen).max() + errors(chosen).min()) / 2
