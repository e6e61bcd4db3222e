"""Fit the classifier on its best few columns.

The columns are chosen with the labels, so the short model's own held-out scores flatter
it. Its calibration and cut-off therefore come from a second short fit, in which each
fold's networks see only the columns that were chosen without that fold.
"""

import numpy as np
from scipy import sparse

from .._model.calibration import fit_calibration
from .._utils.typing import Array
from .column_limit import ColumnLimit
from .data import EncodedRows
from .narrowing import features_of, narrow
from .trainer import Fit, Trainer

NOT_CHOSEN = "it is not among the max_columns that were chosen"
JUDGED_ROWS = 2000  # The contributions to this many rows are enough to choose by.


def fit_within_limit(trainer: Trainer, data: EncodedRows, limit: ColumnLimit) -> Fit:
    """Fit on all columns. If those are too many, choose some and fit on them."""
    if limit.most >= len(data.schema.leading):
        return trainer.fit(data)
    if sparse.issparse(data.train.table.numbers):
        raise ValueError(
            "max_columns needs a dense table, and X is sparse. Pass X.toarray(), or "
            "put SelectKBest before the classifier in a pipeline."
        )
    full = trainer.fit_networks_with_pairs(data)
    columns, by_fold = _choose_columns(full, limit)

    short = _fit_on(trainer, full, [columns])
    if trainer.plan.has_trees:
        short = trainer.add_trees(short)
    if all(choice == columns for choice in by_fold):
        return short
    honest = _fit_on(trainer, full, by_fold)
    score = as_if_held_out(short.score, honest.score, trainer.seed)
    target = trainer.held_out_target(data)
    calibration = fit_calibration(score, target, may_curve=short.calibration.is_curved)
    log_odds = calibration.log_odds(score)
    return short._replace(calibration=calibration, score=score, log_odds=log_odds)


def as_if_held_out(score: Array, honest_score: Array, seed: int) -> Array:
    """Deal out a model's scores of its own rows in the order of honest scores.

    The result is distributed as the model's scores are, and so suits its calibration
    and its cut-off. But it tells the classes apart only as well as the honest scores
    do. All three have the shape (n_rows,), and are NaN in the same rows.
    """
    scored = np.flatnonzero(~np.isnan(honest_score))
    # Ties are broken at random, since a file may be sorted by its labels.
    scored = np.random.default_rng(seed).permutation(scored)
    order = scored[np.argsort(honest_score[scored], kind="stable")]
    dealt = np.full(len(score), np.nan)
    dealt[order] = np.sort(score[scored])
    return dealt


def _choose_columns(full: Fit, limit: ColumnLimit) -> tuple[set[int], list[set[int]]]:
    """Return the columns that the whole model chooses, and those of each fold's."""
    schema = full.data.schema
    table, target = full.data.train
    rng = np.random.default_rng(full.data.seed)
    rows = np.sort(rng.permutation(len(target.positive))[:JUDGED_ROWS])
    table = table.take(rows)
    weight = target.weight_or_ones[rows]
    usable = schema.sources[schema.leading, 0]
    profile = full.profile()

    n_models = min(full.folds.n_folds, full.folds.n_networks)
    blends = [full.blend.of_fold(fold) for fold in range(n_models)] or [full.blend]
    total = np.zeros((len(rows), schema.n_columns))
    by_fold = []
    for fold, blend in enumerate(blends):
        by_feature, _ = blend.contributions(table, schema, profile)
        contributions = schema.add_up_by_column(by_feature)
        total += contributions
        if n_models:
            is_trained_on = full.folds.of_row[rows] != fold
            own = weight * is_trained_on
            by_fold.append(_best_columns(contributions, own, usable, limit))
    return _best_columns(total, weight, usable, limit), by_fold


def _best_columns(
    contributions: Array, weight: Array, usable: Array, limit: ColumnLimit
) -> set[int]:
    """Add, one by one, the column that best reproduces the rest of the log-odds.

    Unlike the top importances, this does not choose two measures of one thing.
    """
    centred = contributions - np.average(contributions, axis=0, weights=weight)
    columns = centred * np.sqrt(weight)[:, None]
    residual = columns.sum(axis=1)
    floor = 1e-6 * (columns**2).sum(axis=0) + 1e-300
    chosen: list[int] = []
    while len(chosen) < limit.most:
        sizes = (columns**2).sum(axis=0) + floor
        if len(chosen) < len(limit.kept):
            best = limit.kept[len(chosen)]
        else:
            left = np.setdiff1d(usable, chosen)
            gains = (residual @ columns) ** 2 / sizes
            best = int(left[gains[left].argmax()])
        chosen.append(best)
        # What the chosen column explains is taken out of the rest, and of the others.
        direction = columns[:, best] / np.sqrt(sizes[best])
        residual = residual - direction * (direction @ residual)
        columns = columns - np.outer(direction, direction @ columns)
    return set(chosen)


def _fit_on(trainer: Trainer, full: Fit, choices: list[set[int]]) -> Fit:
    """Fit networks on one choice of columns, or each fold's on a choice of its own."""
    columns = {column for choice in choices for column in choice}
    data, features = narrow(full.data, columns, NOT_CHOSEN)
    was_hidden = np.isin(features, full.data.schema.numeric[full.hidden])
    hidden = np.flatnonzero(was_hidden[data.schema.numeric]).tolist()
    shown_by_fold = None
    if len(choices) > 1:
        shown_by_fold = np.array([features_of(data.schema, each) for each in choices])
    return trainer.fit_networks(data, hidden, shown_by_fold=shown_by_fold)
