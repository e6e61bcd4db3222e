"""Fit a card to a classifier's risks, and calibrate it on cards that held rows out."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from .._ensemble.data import EncodedRows, undersample
from .._ensemble.narrowing import narrow
from .._ensemble.shortening import as_if_held_out
from .._ensemble.trainer import Fit, Trainer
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
from .card import Card, Scale
from .points import add_up_steps, card_on_scale, small_card
from .search import Choice, Lesson, Rules, choose_steps

FREE_TEXT = "free text has no place on a card"
NO_POINTS = "it has no points on the card"
MAX_ROWS = 16_000  # A longer table is thinned for the search.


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
    paired_columns = schema.sources[schema.first_feature[-1] :]
    pairs = []
    for pair, columns in zip(schema.pairs, paired_columns, strict=True):
        left, right = changed.first_feature[columns].tolist()
        pairs.append(pair._replace(left=left, right=right))
    return replace(changed, pairs=pairs)


def fit_card(
    trainer: Trainer, teacher: Fit, rules: Rules, scale: Scale | None
) -> tuple[Card, Fit]:
    """Return the card, and the fit that has it as its only member."""
    target = trainer.held_out_target(teacher.data)
    n_rows = len(target.positive)
    all_bins = _usable_bins(teacher, rules)
    lesson, fold_lessons = _lessons(teacher, target)
    choice = choose_steps(all_bins, lesson, rules)
    _check_steps(choice, rules, teacher.data.schema)

    # An honest score of a row comes from steps that were chosen without its fold.
    honest_score = choice.log_odds(n_rows)
    for fold, fold_lesson in enumerate(fold_lessons):
        is_held_out = teacher.folds.of_row == fold
        fold_choice = choose_steps(all_bins, fold_lesson, rules)
        honest_score[is_held_out] = fold_choice.log_odds(n_rows)[is_held_out]

    def line_to_log_odds(score: Array) -> Array:
        held_out = as_if_held_out(score, honest_score, trainer.seed)
        return fit_calibration(held_out, target, may_curve=False).line

    # A scale fixes what a point is worth, so there the calibration must come before the
    # rounding. Small points are rounded first, and their totals are then calibrated.
    curves = add_up_steps(choice, rules)
    if scale:
        slope, shift = line_to_log_odds(choice.log_odds(n_rows))
        intercept = slope * choice.intercept + shift
        card = card_on_scale(curves, target, scale, slope=slope, intercept=intercept)
        card, data = _without_unused_columns(card, teacher.data)
    else:
        card, data = _without_unused_columns(small_card(curves, target), teacher.data)
        totals = card.as_blend(data.schema).score(data.train.table)
        card = replace(card, line=line_to_log_odds(totals))

    blend = card.as_blend(data.schema)
    log_odds = as_if_held_out(blend.score(data.train.table), honest_score, trainer.seed)
    return card, teacher._replace(
        data=data,
        hidden=[],
        folds=teacher.folds._replace(n_folds=0),
        members=[],
        blend=blend,
        calibration=Calibration(IDENTITY),
        score=log_odds,
        log_odds=log_odds,
    )


def _usable_bins(teacher: Fit, rules: Rules) -> list[Bins]:
    """Cut the features that the `rules` know and that the teacher was shown.

    Any later features are pairs that the teacher found, which a reader could not work
    out at a glance.
    """
    data = teacher.data
    hidden = data.schema.numeric[teacher.hidden]
    features = np.setdiff1d(np.arange(len(rules.sources)), hidden).tolist()
    return cut_features(data.schema, data.train.table, features)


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


def _check_steps(choice: Choice, rules: Rules, schema: Schema) -> None:
    columns = {int(rules.sources[step.bins.feature, 0]) for step in choice.steps}
    for position in rules.limit.kept:
        if position not in columns:
            raise ValueError(
                f"keep_columns names {schema.labels[position]!r}, but no step on it "
                f"leaves {MIN_BAND_ROWS} rows on either side."
            )
    if not choice.steps:
        warn_caller(
            "The card is empty, and gives every row the same risk. No column has a "
            f"step that leaves {MIN_BAND_ROWS} rows on either side and keeps any "
            "constraint."
        )


def _without_unused_columns(card: Card, data: EncodedRows) -> tuple[Card, EncodedRows]:
    """Ignore the columns that a card lacks, and number its features anew."""
    features = [item.feature for item in card.items]
    columns = set(data.schema.sources[features].ravel().tolist())
    narrowed = narrow(data, columns, NO_POINTS, pairs=features)
    items = [
        replace(item, feature=int(narrowed.features.searchsorted(item.feature)))
        for item in card.items
    ]
    return replace(card, items=items), narrowed.data
