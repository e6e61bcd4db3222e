"""Score each row by a fit of the whole procedure that did not see it."""

import math
from contextlib import closing
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._cv.clones import fit_clone
from .._cv.data import Data, Split, split_data
from .._cv.parallel import in_parallel
from .._cv.splits import make_splits
from .._table.target import Target
from .._utils.parameters import is_integer
from .._utils.progress import progress_bar
from .._utils.typing import Array
from .classifiers import predict
from .evaluation import Predictions


def choose_splits(cv: Any, data: Data, random_state: Any) -> list[Split]:
    """Return the selector's splits. With a seed, automatic ones are shuffled."""
    target, groups = data.target, data.target.groups
    if random_state is None or not (cv is None or is_integer(cv, 2)):
        splits = make_splits(cv, data)
    else:
        rng, n_rows = check_random_state(random_state), len(target.labels)
        order = rng.permutation(n_rows)
        if groups is not None:  # the splitter takes groups in the order of their labels
            groups = rng.permutation(n_rows)[groups][order]
        target = target.take(order)._replace(
            groups=None if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        splits = [
            Split(np.sort(order[train]), np.sort(order[test]))
            for train, test in make_splits(cv, Data(None, target))
        ]
    for number, (train, test) in enumerate(splits):
        if np.isin(test, train).any():
            raise ValueError(f"Split {number} of cv tests on rows that it trains on.")
    return splits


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


def pool(folds: list[Predictions], targets: list[Target], order: Array) -> Predictions:
    """Join the predictions of a model's folds, and put their entries in `order`."""
    prevalence = sum(s.weight_or_ones @ s.positive for s in targets) / sum(
        s.weight_or_ones.sum() for s in targets
    )
    ranks = [
        _rank_in_fold(fold.ranking, target, prevalence)
        for fold, target in zip(folds, targets, strict=True)
    ]
    cuts = np.array([fold.threshold for fold in folds])
    is_probability = all(fold.is_probability for fold in folds)
    one_scale = is_probability or not any(fold.is_probability for fold in folds)
    varies = one_scale and np.ptp(cuts) > 0  # False if any is NaN
    return Predictions(
        score=np.concatenate([fold.score for fold in folds])[order],
        ranking=np.concatenate(ranks)[order],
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


def _rank_in_fold(score: Array, target: Target, prevalence: float) -> Array:
    """Return the share of its fold that each row outranks, ties counting one half.

    Different fits need not share a scale, but these shares do, and their pooled AUC
    is about the mean of the folds' AUCs. The classes are weighted to one balance in
    all folds, or a fold with many positives would push some of them down.
    """
    is_positive = target.positive.astype(np.intp)
    scale = np.array([1 - prevalence, prevalence])
    scale /= np.bincount(is_positive, target.weight_or_ones)
    step = np.unique(score, return_inverse=True)[1]
    mass = np.bincount(step, target.weight_or_ones * scale[is_positive])
    return np.round(np.cumsum(mass) - mass / 2, 12)[step]  # equal shares must tie
