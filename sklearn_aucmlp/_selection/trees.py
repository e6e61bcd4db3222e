"""The portfolio's tree models: extra trees and boosting, each a mean over folds.

Like a member of the classifier, each is one model for each fold, trained without that
fold. That gives out-of-fold scores which respect groups and copies, and no refit on all
rows is needed.

The settings were tuned for the AUC of the blend, on the tuning tables of the
benchmarks. The limits on rows and columns keep the cost within a few times that of the
classifier at any size.
"""

import math
import time
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

from .._cv.data import Split
from .._ensemble.data import LabelledTable
from .._table.table import Table
from .._utils.typing import Array
from .tree_inputs import MAX_COLUMNS, TreeInputs, learn_inputs
from .winner import both_classes, shift_log_odds

# The extra trees of all folds together. A long table gets fewer, so that trees times
# rows stays within its limit, and a saved model within about 150 MB.
MAX_EXTRA_TREES, MAX_TREES_TIMES_ROWS = 200, 1_600_000
MAX_EXTRA_TREES_ROWS = 16_000  # for one fold
# A node of either kind of tree tries this share of the columns, and one of an extra
# tree at most this many.
TRIED_SHARE, MAX_TRIED_COLUMNS = 0.3, 16
# Few branches get this deep, except on sparse columns, where a cut parts only a few
# rows from the rest and the cost would grow with the square of the rows.
MAX_DEPTH = 32
MAX_BOOSTING_ROWS, MAX_BOOSTING_CELLS = 32_000, 1_500_000  # for one fold
# On a small or wide table, boosting spends its time on searching the bins for a cut.
SMALL_TABLE_ROWS, WIDE_TABLE_COLUMNS = 1500, 50
# A few fully grown trees often vote 0 or 1, which as log-odds is mostly noise. So their
# vote is moved this far toward the overall share of positives.
VOTE_SHRINKAGE = 0.3
CHUNK_ROWS = 10_000  # Prediction makes this many rows dense at a time.

# Finding the loaded libraries takes milliseconds, so it is done once.
_thread_pools = cache(ThreadpoolController)


class FoldModel(NamedTuple):
    """Trees that were trained without one fold. Saved portfolios hold these fields.

    The estimator's probability is moved toward the `overall` share of positives by the
    fraction `shrinkage`. The `shift` of its log-odds then corrects for any
    undersampling and for any prevalence.
    """

    inputs: TreeInputs
    estimator: Any
    shift: float
    shrinkage: float = 0.0
    overall: float = 0.0

    def risk(self, table: Table) -> Array:
        """Return each row's probability of the positive class."""
        parts = []
        for start in range(0, len(table.levels), CHUNK_ROWS):
            matrix = self.inputs.transform(table.take(slice(start, start + CHUNK_ROWS)))
            parts.append(self.estimator.predict_proba(matrix)[:, 1])
        risk = np.concatenate(parts)
        return shift_log_odds(risk + self.shrinkage * (self.overall - risk), self.shift)


class AveragedTrees:
    """The mean of the folds' models, on rows that the portfolio's classifier reads.

    It is made by `ROCModelSelector`, and cannot be fitted by itself. Saved portfolios
    hold its attributes.
    """

    def __init__(self, networks: Any, models: list[FoldModel]) -> None:
        self.networks, self.models = networks, models
        self.classes_, self.n_features_in_ = networks.classes_, networks.n_features_in_

    def predict_proba(self, X: Any) -> Array:
        table = self.networks._schema.read(X)
        risk = np.mean([model.risk(table) for model in self.models], axis=0)
        return both_classes(risk, self.networks._pos_index)

    def predict(self, X: Any) -> Array:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def fit_trees(
    is_boosting: bool,
    networks: Any,
    rows: LabelledTable,
    splits: list[Split],
    fold: int,
) -> tuple[FoldModel, Array, float]:
    """Train extra trees or boosting on one fold of the `rows` that `networks` read.

    Return the model, its risks of the test rows, and the seconds that it took.
    """
    started, (table, target) = time.perf_counter(), rows
    rng = np.random.default_rng([networks.random_state, fold, is_boosting])
    width = sum(min(part.shape[1], MAX_COLUMNS) for part in table)
    boosting_rows = min(MAX_BOOSTING_ROWS, MAX_BOOSTING_CELLS // max(width, 1))
    max_rows = boosting_rows if is_boosting else MAX_EXTRA_TREES_ROWS
    # Undersample a long table. The rarer class keeps all its rows, up to half of those
    # allowed. The held-out rows that stop the boosting are thinned alike.
    counts = np.bincount(target.positive[splits[fold].train])
    rates = np.minimum(1, max(max_rows // 2, max_rows - counts.min()) / counts)
    is_kept = rng.random(len(target.positive)) < rates[target.positive.astype(np.intp)]
    train, held_out = (side[is_kept[side]] for side in splits[fold])

    levels = networks._schema.level_counts
    inputs = learn_inputs(table.take(train), target.positive[train], levels)
    X, y, weight = _fit_arguments(inputs, rows, train)
    seed = int(rng.integers(2**31))
    population = target.at_prevalence(networks.prevalence)
    shift = np.log(rates[0] / rates[1]) + population.prevalence_shift
    # It is for n_jobs to say how many cores to use, but boosting would take them all.
    with _thread_pools().limit(limits=1, user_api="openmp"):
        if is_boosting:
            X_val, y_val, w_val = _fit_arguments(inputs, rows, held_out)
            trees = _boosting(X, seed)
            trees.fit(X, y, weight, X_val=X_val, y_val=y_val, sample_weight_val=w_val)
            model = FoldModel(inputs, trees, shift)
        else:
            trees = _extra_trees(X, len(splits), seed).fit(X, y, weight)
            share = np.average(y, weights=weight)
            model = FoldModel(inputs, trees, shift, VOTE_SHRINKAGE, share)
        risk = model.risk(table.take(splits[fold].test))
    return model, risk, time.perf_counter() - started


def _fit_arguments(
    inputs: TreeInputs, rows: LabelledTable, chosen: Array
) -> tuple[Any, ...]:
    """Return the matrix, labels and weights of some rows."""
    table, target = rows.table.take(chosen), rows.target.take(chosen)
    # As in the classifier, the scale of the weights must not matter.
    weight = target.weight_or_ones / target.weight_or_ones.mean()
    return inputs.transform(table), target.positive, weight if np.ptp(weight) else None


def _extra_trees(X: Array, n_splits: int, seed: int) -> ExtraTreesClassifier:
    n_rows, n_columns = X.shape
    # Alone, fully grown trees rank worse than trees with larger leaves. But they are
    # the least like the networks, and so add the most to the blend.
    return ExtraTreesClassifier(
        math.ceil(min(MAX_EXTRA_TREES, MAX_TREES_TIMES_ROWS / n_rows) / n_splits),
        criterion="entropy",
        max_depth=MAX_DEPTH,
        max_features=min(math.ceil(TRIED_SHARE * n_columns), MAX_TRIED_COLUMNS),
        random_state=seed,
    )


def _boosting(X: Array, seed: int) -> HistGradientBoostingClassifier:
    # A lower rate with more trees gained the blend too little for its time.
    is_small, is_wide = len(X) < SMALL_TABLE_ROWS, X.shape[1] > WIDE_TABLE_COLUMNS
    return HistGradientBoostingClassifier(
        learning_rate=0.1,
        max_iter=100 if is_small else 200,
        max_leaf_nodes=8 if is_small else 20,
        max_bins=63 if is_small or is_wide else 255,
        max_features=TRIED_SHARE,
        l2_regularization=5,
        early_stopping=True,
        n_iter_no_change=10,
        random_state=seed,
    )
