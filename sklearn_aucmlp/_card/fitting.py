"""Fit a card to a classifier's risks, and calibrate it on cards that held rows out."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._ensemble.data import undersample
from .._ensemble.narrowing import narrow
from .._ensemble.shortening import as_if_held_out
from .._ensemble.trainer import Fit, Trainer
from .._model.blend import Blend
from .._model.calibration import IDENTITY, Calibration, fit_calibration
from .._table.readers.base import Ignored
from .._table.readers.category import Category
from .._table.readers.number import Number
from .._table.readers.text import Text
from .._table.schema import Schema
from .._table.target import Target
from .._utils.caller import warn_caller
from .._utils.typing import Array
from .bins import MIN_BAND_ROWS, Bins, cut_features
from .card import Card, Item, Scale, scaled_card, whole_points
from .search import Lesson, Rules, Step, find_steps

FREE_TEXT = "free text has no place on a card"
NO_POINTS = "it has no points on the card"
MAX_ROWS = 16_000  # A longer table is thinned for the search.
# Without a scale, the widest item gets the fewest points at which rounding loses under
# this share of the variance of the log-odds, and at most MAX_POINTS.
MAX_ROUNDING_LOSS = 0.005
MAX_POINTS = 20


def schema_for_card(schema: Schema) -> Schema:
    """Leave out free text, and tell unseen levels apart from missing values."""
    readers = dict(schema.readers)
    for position, reader in schema.readers.items():
        if isinstance(reader, Text):
            readers[position] = Ignored(FREE_TEXT)
        elif type(reader) is Category:
            readers[position] = replace(reader, has_other_level=True)
        elif isinstance(reader, Number) and reader.marks:
            marks = replace(reader.marks, has_other_level=True)
            readers[position] = replace(reader, marks=marks)
    changed = replace(schema, readers=readers)
    # The features behind a text column are numbered anew. Only dates are paired so far.
    pairs = []
    for pair, sources in zip(
        schema.pairs, schema.sources[schema.first_feature[-1] :], strict=True
    ):
        left, right = changed.first_feature[sources].tolist()
        pairs.append(pair._replace(left=left, right=right))
    return replace(changed, pairs=pairs)


class _Curve(NamedTuple):
    """One feature's steps, added up."""

    bins: Bins
    values: Array  # (n_bins,): log-odds
    first_step: Step
    is_kept: bool  # whether it is of one of the keep_columns


def fit_card(
    trainer: Trainer, teacher: Fit, rules: Rules, scale: Scale | None
) -> tuple[Card, Fit]:
    """Return the card, and the fit that has it as its only member.

    The card may use the features that the `rules` know. Any after them are pairs that
    the teacher found, which a reader could not work out at a glance.
    """
    data = teacher.data
    target = trainer.held_out_target(data)
    hidden = data.schema.numeric[teacher.hidden]
    features = np.setdiff1d(np.arange(len(rules.sources)), hidden).tolist()
    all_bins = cut_features(data.schema, data.train.table, features)
    lesson, fold_lessons = _lessons(teacher, target)

    steps, intercept = find_steps(all_bins, lesson, rules)
    _check_steps(steps, rules, data.schema)
    score = _log_odds(steps, intercept, len(target.positive))
    honest_score = score.copy()
    for fold, fold_lesson in enumerate(fold_lessons):
        is_held_out = teacher.folds.of_row == fold
        fold_steps, fold_intercept = find_steps(all_bins, fold_lesson, rules)
        fold_score = _log_odds(fold_steps, fold_intercept, len(score))
        honest_score[is_held_out] = fold_score[is_held_out]

    def calibrate(own_score: Array) -> Array:
        honest = as_if_held_out(own_score, honest_score, trainer.seed)
        return fit_calibration(honest, target, may_curve=False).line

    curves = _curves(steps, rules)
    items = [_item(curve, target) for curve in curves]
    if scale:
        slope, shift = calibrate(score)
        least = abs(scale.line[0]) / slope
        values = [slope * _at_least(least, curve) for curve in curves]
        card = scaled_card(items, values, slope * intercept + shift, scale)
    else:
        card = _small_card(items, curves)
    card, fit = _as_fit(card, teacher)
    if not scale:
        card = replace(card, line=calibrate(fit.score))
        card, fit = _as_fit(card, fit)
    log_odds = as_if_held_out(fit.score, honest_score, trainer.seed)
    return card, fit._replace(score=log_odds, log_odds=log_odds)


def _lessons(teacher: Fit, target: Target) -> tuple[Lesson, list[Lesson]]:
    """Return the teacher's risks, and each fold's risks of its own training rows."""
    rng = np.random.default_rng(teacher.data.seed)
    rows, chances = undersample(target.positive, MAX_ROWS, rng)
    table = teacher.data.train.table.take(rows)
    weight = target.weight_or_ones[rows] / chances

    def risk(score: Array) -> Array:
        # The weights give the rows' own class balance, and so must the risks.
        log_odds = teacher.calibration.log_odds(score) - target.prevalence_shift
        return expit(log_odds.clip(-30, 30))

    by_fold = []
    if n_folds := teacher.folds.n_folds:
        for fold, score in enumerate(teacher.blend.fold_scores(table, n_folds)):
            own = teacher.folds.of_row[rows] != fold
            by_fold.append(Lesson(rows[own], risk(score[own]), weight[own]))
    return Lesson(rows, risk(teacher.blend.score(table)), weight), by_fold


def _check_steps(steps: list[Step], rules: Rules, schema: Schema) -> None:
    columns = {int(rules.sources[step.bins.feature, 0]) for step in steps}
    for position in rules.limit.kept:
        if position not in columns:
            raise ValueError(
                f"keep_columns names {schema.labels[position]!r}, but no step on it "
                f"leaves {MIN_BAND_ROWS} rows on either side."
            )
    if not steps:
        warn_caller(
            "The card is empty, and gives every row the same risk. No column has a "
            f"step that leaves {MIN_BAND_ROWS} rows on either side and keeps any "
            "constraint."
        )


def _log_odds(steps: list[Step], intercept: float, n_rows: int) -> Array:
    total = np.full(n_rows, intercept)
    for step in steps:
        total += step.coefficient * step.holds[step.bins.of_row]
    return total


def _curves(steps: list[Step], rules: Rules) -> list[_Curve]:
    """Add up the steps of each feature, in the order of the features."""
    curves = []
    for feature in sorted({step.bins.feature for step in steps}):
        own = [step for step in steps if step.bins.feature == feature]
        values = np.sum([step.coefficient * step.holds for step in own], axis=0)
        is_kept = rules.sources[feature, 0] in rules.limit.kept
        curves.append(_Curve(own[0].bins, values, own[0], is_kept))
    return curves


def _at_least(size: float, curve: _Curve) -> Array:
    """Return a curve's values. A kept column's are widened until they earn a point."""
    if not curve.is_kept or np.ptp(curve.values) >= size:
        return curve.values
    step = curve.first_step
    return math.copysign(size, step.direction or step.coefficient) * step.holds


def _item(curve: _Curve, target: Target) -> Item:
    """Return an item with a band for each bin, and no points yet."""
    bins = curve.bins
    share = target.population_weight / target.population_weight.sum()
    of_level = bins.of_level
    return Item(
        feature=bins.feature,
        edges=bins.edges,
        band_of=np.arange(bins.n_bins) if of_level is None else of_level,
        is_named=None if of_level is None else of_level < of_level[-1],
        points=np.zeros(bins.n_bins, np.int64),
        shares=np.bincount(bins.of_row, share, bins.n_bins),
        positive_shares=np.bincount(bins.of_row, share * target.positive, bins.n_bins),
    )


def _small_card(items: list[Item], curves: list[_Curve]) -> Card:
    """Round the curves to points that are as small as they can be."""
    if not items:
        return Card([], IDENTITY)
    widest = max(np.ptp(curve.values) for curve in curves) or 1.0
    exact = np.sum([curve.values[curve.bins.of_row] for curve in curves], axis=0)
    tried = []
    for most_points in range(1, MAX_POINTS + 1):
        unit = widest / most_points
        points = [whole_points(_at_least(unit, curve) / unit) for curve in curves]
        by_row = [p[curve.bins.of_row] for p, curve in zip(points, curves, strict=True)]
        loss = _unexplained(exact, np.sum(by_row, axis=0))
        tried.append((loss, points))
        if loss < MAX_ROUNDING_LOSS:
            break
    _, points = min(tried, key=lambda each: each[0])
    rounded = [item.with_points(own) for item, own in zip(items, points, strict=True)]
    return Card([item for item in rounded if len(item.points) > 1], IDENTITY)


def _unexplained(exact: Array, rounded: Array) -> float:
    """Return the share of the variance that no line through `rounded` explains."""
    if not (np.ptp(exact) and np.ptp(rounded)):
        return 1.0
    return float(1 - np.corrcoef(exact, rounded)[0, 1] ** 2)


def _as_fit(card: Card, fit: Fit) -> tuple[Card, Fit]:
    """Make a card the fit's only member, and ignore the columns that it lacks."""
    features = [item.feature for item in card.items]
    columns = set(fit.data.schema.sources[features].ravel().tolist())
    data, before = narrow(fit.data, columns, NO_POINTS, pairs=features)
    items = [
        replace(item, feature=int(before.searchsorted(item.feature)))
        for item in card.items
    ]
    card = replace(card, items=items)
    blend = Blend.of_one(card.as_trees(data.schema))
    return card, fit._replace(
        data=data,
        hidden=[],
        folds=fit.folds._replace(n_folds=0),
        members=[],
        blend=blend,
        calibration=Calibration(IDENTITY),
        score=blend.score(data.train.table),
    )
