"""Score each row by a fit of the whole procedure that did not see it."""

import math
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from .._cv.clones import fit_clone
from .._cv.data import Data, Split, split_data
from .._cv.parallel import in_parallel
from .._cv.splits import known_groups, make_splits, require_both_classes
from .._utils.progress import progress_bar
from .._utils.spelling import listed
from .._utils.typing import Array
from .classifiers import predict
from .evaluation import Evaluation, Grouping, Predictions


def choose_splits(cv: Any, data: Data, random_state: Any) -> list[Split]:
    """Return the splits. Those of an integer are shuffled, since files come sorted."""
    splits = make_splits(cv, data, 0 if random_state is None else random_state)
    require_both_classes(splits, data.target, "train")
    for number, (train, test) in enumerate(splits):
        if np.isin(test, train).any():
            raise ValueError(f"Split {number} of cv tests on rows that it trains on.")
    if not any(data.target.take(test).has_both_classes for _, test in splits):
        raise ValueError(
            "Every test fold of cv has only one class, but only the rows of one fold "
            "can be ranked against each other. Use a stratified cv or fewer folds."
        )
    return [split for split in splits if len(split.test)]


def keep_tested(evaluation: Evaluation, splits: list[Split]) -> Array:
    """Leave an entry for each time that a row was tested, in the order of the rows.

    Return where each entry stands among the test folds, laid end to end.
    """
    evaluation.notes += _about_splits(evaluation, splits)
    tests = [split.test for split in splits]
    order = np.argsort(np.concatenate(tests), kind="stable")
    tested = np.concatenate(tests)[order]
    target, times = evaluation.target.take(tested), np.bincount(tested)[tested]
    n_splits = len(splits)
    evaluation.source = (
        f"{n_splits}-fold cross-validation" if n_splits > 1 else "one split"
    )
    if times.max() > 1:
        # Testing a row again does not enlarge the sample.
        groups = tested if target.groups is None else target.groups
        target = target._replace(weight=target.weight_or_ones / times, groups=groups)
        evaluation.source = f"cross-validation on {n_splits} splits"
    evaluation.target = target.at_prevalence(target.prevalence)
    evaluation.rows = tested
    evaluation.folds = np.repeat(np.arange(n_splits), list(map(len, tests)))[order]
    evaluation.n_train = float(np.mean([len(split.train) for split in splits]))
    evaluation.groupings = [
        Grouping(n, codes[tested]) for n, codes in evaluation.groupings
    ]
    return order


def _about_splits(evaluation: Evaluation, splits: list[Split]) -> Iterator[str]:
    target, tests = evaluation.target, [split.test for split in splits]
    counted = evaluation.rows[evaluation.usable()]
    if untested := len(np.setdiff1d(counted, np.concatenate(tests))):
        # The fits' errors then do not average out to those of a fit on all rows.
        yield (
            f"{untested:,} rows are in no test fold, and left out. For a model fitted "
            "on all rows, the sensitivity, specificity, share flagged, calibration "
            "intercept and observed/expected ratio may lie outside their intervals."
        )
    lone = [k for k, test in enumerate(tests) if not target.take(test).has_both_classes]
    if lone:
        yield (
            f"Test folds with only one class: {listed(lone, 10)}. Their rows are left "
            "out of the AUC, the average precision and their curves."
        )
    known = np.concatenate([known_groups(split, target) for split in splits])
    if len(known):
        yield (
            f"The groups overlap: {len(known) / sum(map(len, tests)):.0%} of the test "
            "rows belong to a group that their fit was also trained on. The figures "
            "hold for such a mix of returning and new groups, and may flatter a model "
            "on new ones."
        )


def fit_folds(
    models: dict[str, Any],
    data: Data,
    splits: list[Split],
    n_jobs: int | None,
    verbose: int,
) -> dict[str, list[Predictions]]:
    """Return each model's predictions on the test rows of each split."""
    tasks = [
        (name, model, data, split) for name, model in models.items() for split in splits
    ]
    finished = {}
    with (
        progress_bar(verbose, len(tasks), "Cross-validating", "fit") as advance,
        closing(in_parallel(_fit_fold, tasks, n_jobs)) as results,
    ):
        for number, predictions in results:
            finished[number] = predictions
            advance(tasks[number][0])
    in_order = (finished[number] for number in range(len(tasks)))
    return {name: [next(in_order) for _ in splits] for name in models}


def pool(folds: list[Predictions], order: Array) -> Predictions:
    """Join the predictions of a model's folds, and put their entries in `order`."""
    cuts = np.array([fold.threshold for fold in folds])
    is_probability = all(fold.is_probability for fold in folds)
    one_scale = is_probability or not any(fold.is_probability for fold in folds)
    varies = one_scale and np.ptp(cuts) > 0  # False if any is NaN
    return Predictions(
        score=np.concatenate([fold.score for fold in folds])[order],
        ranking=np.concatenate([fold.ranking for fold in folds])[order],
        is_probability=is_probability,
        flagged=np.concatenate([fold.flagged for fold in folds])[order],
        threshold=float(cuts[0]) if np.ptp(cuts) == 0 else math.nan,
        fold_thresholds=tuple(cuts.tolist()) if varies else (),
        cross_validated=True,
    )


def _fit_fold(name: str, estimator: Any, data: Data, split: Split) -> Predictions:
    try:
        training, X_test = split_data(estimator, data, split)
        model = fit_clone(estimator, training)
        return predict(model, X_test, data.target, len(split.test))
    except ValueError as error:
        raise ValueError(
            f"{name!r} failed on a fold with {len(split.train)} training rows. {error}"
        ) from error


def rank_in_folds(evaluation: Evaluation, predictions: Predictions) -> Predictions:
    """Rank each row by the share of its own fold that outranks it.

    Different fits, like different sites, need not share a scale, but these shares do.
    The classes are weighted to one balance in all folds, or a fold with many positives
    would push some of them down.
    """
    target, usable = evaluation.target, evaluation.usable(predictions)
    balance = np.bincount(target.positive[usable], target.population_weight[usable], 2)
    middles, ends = np.full(len(usable), np.nan), []
    for rows in evaluation.by_fold(usable):
        if not (fold := target.take(rows)).has_both_classes:
            continue
        factor = (
            balance / balance.sum() / np.bincount(fold.positive, fold.weight_or_ones)
        )
        step = np.unique(-predictions.ranking[rows], return_inverse=True)[1]
        mass = np.bincount(step, fold.weight_or_ones * factor[fold.positive * 1])
        ends.append(np.round(np.cumsum(mass), 12))  # equal shares must tie
        middles[rows] = np.round(np.cumsum(mass) - mass / 2, 12)[step]
    if not ends:
        raise ValueError("A baseline has values for both classes in no test fold.")
    # A grade holds a slightly different share in each fold. Its rows tie again once
    # each is moved on to the next share at which any fold can be cut.
    cuts = np.append(np.unique(np.concatenate(ends)), np.nan)
    return predictions._replace(ranking=1 - cuts[np.searchsorted(cuts, middles)])
