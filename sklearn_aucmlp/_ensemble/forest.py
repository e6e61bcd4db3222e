"""Grow a forest with scikit-learn, and keep it as plain arrays.

Like the networks, each fold's trees are grown without that fold. That gives held-out
scores which respect groups and copies, and no refit on all rows is needed.

The settings were tuned for the AUC of the blend, on the tuning tables of the
benchmarks. The limits on rows and columns keep the cost within a few times that of the
networks at any size.
"""

import math
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from .._model.blend import Blend
from .._model.calibration import fit_line
from .._model.trees import Lookup, Nodes, TreeEncoder, Trees
from .._network.folds import MIN_FOLDS, Folds, deal_folds
from .._table.readers.base import MIN_PEOPLE
from .._table.target import Target
from .._utils.progress import progress_bar
from .._utils.typing import Array
from .data import EncodedRows, undersample
from .fitting import MemberFit, held_out_auc
from .parallel import MIN_ROWS_FOR_WORKERS, thread_pool
from .tree_inputs import Cuts, RankedNumber, learn_lookups, rank_numbers

# The trees of all folds together. A long table gets fewer, so that trees times rows
# stays within its limit. That keeps the nodes of a saved model under 10 MB.
MAX_TREES = 200
MAX_TREES_TIMES_ROWS = 1_000_000
MAX_ROWS = 16_000  # for one fold
# A node tries this share of the inputs, and at most this many. So few make trees that
# rank worse alone, but whose mistakes differ more from the networks'.
TRIED_SHARE = 0.3
MAX_TRIED = 4
# Every other tree cuts at random, as extremely randomised trees do. Those are quicker
# to grow, and the two kinds together rank better than either.
SPLITTERS = "best", "random"
# Few branches get this deep, except on sparse columns, where a cut parts only a few
# rows from the rest and the cost would grow with the square of the rows.
MAX_DEPTH = 32
# Small leaves often vote 0 or 1, which as log-odds is mostly noise. So each vote is
# moved this far toward the overall share of positives.
VOTE_SHRINKAGE = 0.1
MIN_VOTE = 1e-6  # Under extreme weights, a vote could still round to 0 or 1.


class _FoldTrees(NamedTuple):
    """One fold's trees. Their inputs are the numbers and then the lookups."""

    numbers: list[RankedNumber]
    lookups: list[Lookup]
    trees: list[Nodes]


def fit_forest(
    data: EncodedRows,
    folds: Folds,
    *,
    directions: Array | None,
    seed: int,
    n_jobs: int | None,
    verbose: int,
) -> MemberFit:
    """Grow and calibrate the trees. `directions` are the features' constraints."""
    table, target = data.train
    fold_of_row = _fold_of_row(folds, target, data.seed)
    n_folds = max(int(fold_of_row.max()) + 1, 1)
    if directions is None:
        directions = np.zeros(data.schema.n_features, np.int8)
    n_threads = n_jobs if len(target.positive) >= MIN_ROWS_FOR_WORKERS else 1
    with (
        progress_bar(verbose, n_folds, "Growing trees", "fold") as advance,
        thread_pool(n_threads) as (map_folds, _),
    ):

        def grow(fold: int) -> _FoldTrees:
            rng = np.random.default_rng([seed, 0, fold + 1])
            rows = np.flatnonzero(fold_of_row != fold)
            kept, _ = undersample(target.positive[rows], MAX_ROWS, rng)
            grown = _grow_fold(
                data, rows[kept], directions=directions, n_folds=n_folds, rng=rng
            )
            advance("")
            return grown

        member = _join(list(map_folds(grow, range(n_folds))))

    is_held_out = data.validation is not None or n_folds > 1
    scored_rows = data.validation or data.train
    if data.validation or n_folds == 1:
        score = Blend.of_one(member).score(scored_rows.table)
    else:
        score = np.empty(len(fold_of_row))
        for fold, trees in enumerate(member.by_fold):
            rows = np.flatnonzero(fold_of_row == fold)
            score[rows] = Blend.of_one(trees).score(table.take(rows))
    # The line also corrects for any undersampling.
    line = fit_line(score, scored_rows.target)
    return MemberFit(
        member=replace(member, line=line),
        log_odds=line[0] * score + line[1],
        by_network=np.empty((0, 0)),
        auc=held_out_auc(score, scored_rows.target) if is_held_out else math.nan,
    )


def _fold_of_row(folds: Folds, target: Target, seed: int) -> Array:
    """Return each row's fold, or -1 throughout if nothing can be held out.

    Trees fit their training rows far too well to be calibrated on them. So they hold
    out folds even if the networks do not.
    """
    if folds.n_folds:
        return folds.of_row
    dealt = deal_folds(target, max(folds.n_networks, MIN_FOLDS), seed)
    return np.full(len(target.positive), -1) if dealt is None else dealt


def _grow_fold(
    data: EncodedRows,
    rows: Array,
    directions: Array,
    n_folds: int,
    rng: np.random.Generator,
) -> _FoldTrees:
    """Learn the inputs from some training rows, and grow trees on them."""
    table = data.train.table.take(rows)
    target = data.train.target.take(rows)
    numbers = rank_numbers(table, target.positive, directions[data.schema.numeric])
    lookups = learn_lookups(table.levels, target.positive, data.schema.level_counts)
    columns = table.numbers[:, [number.place for number in numbers]]
    columns = columns.toarray() if sparse.issparse(columns) else columns
    inputs = [number.values(columns[:, j]) for j, number in enumerate(numbers)]
    inputs += [lookup.values(table.levels) for lookup in lookups]
    # scikit-learn needs a column, even if the table has none that varies.
    matrix = np.array(inputs or [np.zeros(len(rows))], np.float32).T

    constraints = [number.direction for number in numbers] + [0] * len(lookups)
    weight = target.weight_or_ones / target.weight_or_ones.mean()
    labels = target.positive.astype(np.float64)
    overall = np.average(labels, weights=weight)
    # On labels of 0 and 1, a regression tree splits as a classifier with Gini's index.
    grower = DecisionTreeRegressor(
        max_depth=MAX_DEPTH,
        min_samples_leaf=MIN_PEOPLE,
        max_features=min(math.ceil(TRIED_SHARE * matrix.shape[1]), MAX_TRIED),
        monotonic_cst=constraints if any(constraints) else None,
        random_state=np.random.RandomState(rng.integers(2**31)),
    )
    n_trees = min(MAX_TREES, MAX_TREES_TIMES_ROWS / len(rows))
    cuts = Cuts(numbers)
    trees = []
    # The checks would take longer than growing a small tree.
    with config_context(skip_parameter_validation=True):
        for splitter in islice(cycle(SPLITTERS), math.ceil(n_trees / n_folds)):
            grower.splitter = splitter
            # This is Rubin's Bayesian bootstrap. Unlike drawing rows, it leaves every
            # row in the tree, so that a leaf's rows are all different ones.
            drawn = weight * rng.exponential(size=len(weight))
            grower.fit(matrix, labels, sample_weight=drawn, check_input=False)
            trees.append(_as_nodes(grower.tree_, cuts, overall))
    return _FoldTrees(numbers, lookups, trees)


def _as_nodes(tree: Any, cuts: Cuts, overall: float) -> Nodes:
    """Copy one of scikit-learn's trees, with each node's children side by side."""
    parents = np.flatnonzero(tree.children_left >= 0)
    splits = cuts.translate(tree.feature[parents], tree.threshold[parents])
    children = np.column_stack([tree.children_left, tree.children_right])[parents]
    children[splits.is_mirrored] = children[splits.is_mirrored, ::-1]
    order = np.append(0, children)

    def by_node(of_parents: Array, dtype: type) -> Array:
        values: Array = np.zeros(tree.node_count, dtype)
        values[parents] = of_parents
        return values[order]

    vote = tree.value[order, 0, 0]
    return Nodes(
        child=by_node(1 + 2 * np.arange(len(parents)), np.int32),
        column=by_node(tree.feature[parents], np.int32),
        threshold=by_node(splits.threshold, np.float64),
        missing_goes_right=by_node(splits.missing_goes_right, bool),
        value=np.clip(vote + VOTE_SHRINKAGE * (overall - vote), MIN_VOTE, 1 - MIN_VOTE),
    )


def _join(folds: list[_FoldTrees]) -> Trees:
    """Join the folds' trees. They share the numbers, but each has its own lookups."""
    places = sorted({number.place for fold in folds for number in fold.numbers})
    lookups: list[Lookup] = []
    by_fold = []
    for fold in folds:
        # These are the member's inputs that stand for the fold's.
        inputs = np.append(
            np.searchsorted(places, [number.place for number in fold.numbers]),
            len(places) + len(lookups) + np.arange(len(fold.lookups)),
        )
        lookups += fold.lookups
        if not len(inputs):
            inputs = np.zeros(1, np.intp)
        by_fold.append([t._replace(column=inputs[t.column]) for t in fold.trees])
    # Undersampling may have left the folds different numbers of trees.
    n_trees = min(map(len, by_fold))
    return Trees.of(
        TreeEncoder.of(places, lookups),
        [trees[:n_trees] for trees in by_fold],
        averages_risks=True,
    )
