"""An additive model as a table, from which a reader can work out a risk by hand."""

import math
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._classifier import AUCMLPClassifier
from .._estimator.base import cut_off_of
from .._model.blend import Blend
from .._model.estimator import TableClassifier, fitted_model
from .._model.model import FittedModel
from .._scorecard import ScorecardClassifier
from .._selector import ROCModelSelector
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


class _Description(NamedTuple):
    """How the table shows a feature."""

    name: Hashable
    unit: float = 1  # what the model reads for a listed value of 1
    show: Callable[[float], object] = float


class _Line(NamedTuple):
    """One row of the table."""

    feature: Hashable
    value: object
    log_odds: float


class _Knots(NamedTuple):
    """Where the networks' functions bend. Numbers go by their positions in a table."""

    of_number: dict[int, Array]  # It lacks the numbers that the model does not use.
    curved: set[int]  # These bend between their knots too. The others are flags.


def to_scorecard(model: TableClassifier | ROCModelSelector) -> Columns:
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
    # A selector may have another positive class than its winner.
    is_same_class = cut_off_of(model).pos_index == cut_off_of(classifier).pos_index
    lines = _list_lines(fitted_model(classifier), sign=1 if is_same_class else -1)
    log_odds = np.array([line.log_odds for line in lines])
    return {
        "feature": np.fromiter((line.feature for line in lines), object),
        "value": np.fromiter((line.value for line in lines), object),
        "log_odds": log_odds,
        "points": np.round(POINTS_PER_LOG_ODDS * log_odds).astype(int),
    }


def _additive_classifier(model: TableClassifier | ROCModelSelector) -> AUCMLPClassifier:
    """Return the classifier in a model, if its log-odds are a sum over columns."""
    classifier = model
    if isinstance(model, ROCModelSelector):
        check_is_fitted(model)
        classifier = model.best_estimator_
    is_ours = isinstance(classifier, AUCMLPClassifier)
    if not (is_ours and _is_additive(fitted_model(classifier).blend)):
        raise ValueError(
            "to_scorecard needs an additive model, with no steps before it. Fit a "
            "ScorecardClassifier, or else AUCMLPClassifier(hidden_layer_sizes=()) on a "
            "dense table, and leave blend, loss and preprocessing at their defaults."
        )
    schema = fitted_model(classifier).schema
    if texts := {schema.labels[j]: "ignore" for j in schema.of_type(Text)}:
        raise ValueError(
            "A scorecard cannot hold free text. Fit with "
            f'column_types={texts!r}, or with "category" in place of "ignore".'
        )
    return classifier


def _is_additive(blend: Blend) -> bool:
    """Tell whether a blend is a sum of curves whose knots are known."""
    has_knots = all(
        encoder is not None and not len(encoder.sparse_columns)
        for encoder in blend.network_encoders
    )
    return has_knots and all(member.is_additive for member in blend.members)


def _list_lines(model: FittedModel, sign: int) -> list[_Line]:
    """Return the intercept and each feature's lines, for `sign` times the log-odds."""
    schema = model.schema
    knots = _find_knots(model.blend)
    tolerance = MAX_TOTAL_ERROR / max(len(knots.curved), 1)
    (at_start,) = _log_odds(model, None, np.zeros(1))

    def effect_of(feature: int, unit: float, values: Array) -> Array:
        return sign * (_log_odds(model, feature, values * unit) - at_start)

    intercept = sign * at_start
    lines = []
    for feature, (name, unit, show) in enumerate(_describe_features(schema)):
        effect = partial(effect_of, feature, unit)
        place = schema.place(feature)
        if feature in schema.categorical:
            values = np.arange(schema.features[feature].n_levels)
        elif place in knots.of_number:
            # Undoing the scaling leaves noise in the last digits.
            own_knots = knots.of_number[place] / unit
            values = np.unique([float(f"{knot:.11g}") for knot in own_knots])
            if place in knots.curved:
                values, bias = _round_values(effect, values, tolerance)
                intercept += bias
            values = np.append(values, np.nan)
        else:
            continue
        # Each feature counts from its least effect, so that no points are negative.
        effects = effect(values)
        intercept += effects.min()
        for value, size in zip(values.tolist(), effects - effects.min(), strict=True):
            lines.append(_Line(name, None if math.isnan(value) else show(value), size))
    return [_Line("intercept", None, intercept), *lines]


def _describe_features(schema: Schema) -> Iterator[_Description]:
    """Yield a description of each feature, in their order."""
    for position, label in enumerate(schema.labels):
        reader = schema.reader(position)
        category = reader.levels_reader
        for place, feature in enumerate(reader.features):
            name = f"{label}: {feature.name}" if place else label
            if category and (feature.n_levels or feature.name == "rank"):
                levels = [*category.levels, None, OTHER]
                yield _Description(name, show=partial(_level_at, levels))
            elif isinstance(reader, Date) and place == 0:
                yield _Description(name, unit=DAY, show=_date_at)
            else:
                yield _Description(name)
    paired_columns = schema.sources[schema.first_feature[-1] :]
    for left, right in schema.labels[paired_columns]:
        yield _Description(f"days from {right} to {left}", unit=DAY)


def _level_at(levels: list[Any], place: float) -> object:
    return levels[int(place)]


def _date_at(days: float) -> np.datetime64:
    return np.datetime64(round(days * DAY), "s")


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


def _find_knots(blend: Blend) -> _Knots:
    """Join the knots of all members."""
    knots: dict[int, Array] = {}
    curved: set[int] = set()
    for encoder in blend.network_encoders:
        assert encoder is not None
        curves = encoder.dense_columns[encoder.curve_columns].tolist()
        flags = encoder.dense_columns[encoder.flag_columns].tolist()
        curved.update(curves)
        own_knots = [*encoder.knot_values(), *encoder.flag_values]
        for place, values in zip(curves + flags, own_knots, strict=True):
            knots[place] = np.union1d(knots.get(place, values), values)
        # A number with gaps may have only one value besides.
        for place in encoder.dense_columns[encoder.gap_columns].tolist():
            knots.setdefault(place, np.zeros(1))
    return _Knots(knots, curved)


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
    bias = (errors(chosen).max() + errors(chosen).min()) / 2
    return grid[sorted(chosen)] + 0.0, bias  # Adding 0 turns -0.0 into 0.0.
