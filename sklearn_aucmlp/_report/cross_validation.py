"""Cross-validate a report's models, and join the folds' predictions."""

import math
from typing import Any

import numpy as np

from .._cv.data import FitArguments, Split, split_data
from .._cv.fitting import fit_clone
from .._cv.parallel import run_all
from .._cv.splits import known_groups, run_forward
from .._utils.caller import unusual_values_expected
from .._utils.progress import progress_bar
from .._utils.typing import Array
from .classifiers import predict
from .evaluation import Evaluation, Predictions
from .inputs import spell_label

Fits = dict[str, list[Predictions]]  # for each model, the predictions of each split


def fit_folds(
    models: dict[str, Any],
    data: FitArguments,
    splits: list[Split],
    n_jobs: int | None,
    verbose: int,
) -> Fits:
    """Fit each of the named `models` on each split, and predict its test rows."""
    tasks = [(*model, data, split) for model in models.items() for split in splits]
    bar = progress_bar(verbose, len(tasks), "Cross-validating", "fit")
    results = iter(run_all(_fit_fold, tasks, n_jobs, bar))
    return {name: [next(results) for _ in splits] for name in models}


def enter_folds(
    evaluation: Evaluation, data: FitArguments, splits: list[Split], fits: Fits
) -> None:
    """Put the folds' predictions into an evaluation, which keeps only tested rows."""
    order, tested = _keep_tested(evaluation, splits)
    if data.groups is not None:
        evaluation.sites = _site_names(evaluation, data.groups[tested])
    if returning := sum(len(known_groups(split, data.target)) for split in splits):
        evaluation.remarks.append(
            f"{returning:,} test rows belong to a group that was seen earlier. The "
            "figures are for such a mix of returning and new groups."
        )
    # With folds by time, or a single split, each fold is a true test set of its own
    # model. Early models may differ much from a fit on all rows, so the report is then
    # about the folds' own models, and its intervals need no widening.
    if is_prospective := run_forward(splits) and np.diff(tested).all():
        evaluation.remarks.append(
            "Each fold tests on rows that no fit had met, so the figures are those of "
            "the folds' own models, not of a fit on all rows."
        )
    for name, found in evaluation.models.items():
        if name in fits:
            found = _join_folds(fits[name], order)
            found = found._replace(cross_validated=not is_prospective)
        else:
            score, ranking = found.score[tested], found.ranking[tested]
            found = found._replace(score=score, ranking=ranking)
        found = _rank_in_folds(evaluation, found)
        if found.cross_validated:
            auc = evaluation.auc(found, evaluation.ranked(found))
            widest = evaluation.level(found._replace(near_chance=True))
            found = found._replace(near_chance=auc.interval(widest).lower < 0.5)
        evaluation.models[name] = found


def _keep_tested(evaluation: Evaluation, splits: list[Split]) -> tuple[Array, Array]:
    """Give the evaluation one entry for each time that a row was tested.

    The entries are in the order of the rows. Return two arrays of shape (n_entries,):
    each entry's position among the test folds laid end to end, and its row.
    """
    tests, n_splits = [split.test for split in splits], len(splits)
    order = np.argsort(np.concatenate(tests), kind="stable")
    tested = np.concatenate(tests)[order]
    if untested := np.count_nonzero(np.delete(evaluation.usable(), tested)):
        evaluation.remarks.append(f"{untested:,} rows are in no test fold.")
    target, times = evaluation.target.take(tested), np.bincount(tested)[tested]
    source = f"{n_splits}-fold cross-validation" if n_splits > 1 else "one split"
    if times.max() > 1:
        # Testing a row again does not enlarge the sample, so its entries share its
        # weight and form one group.
        groups = tested if target.groups is None else target.groups
        target = target._replace(weight=target.weight_or_ones / times, groups=groups)
        source = f"cross-validation on {n_splits} splits"
    evaluation.source = source
    evaluation.target = target.at_prevalence(target.prevalence)
    evaluation.rows = evaluation.rows[tested]
    evaluation.observations = evaluation.observations[tested]
    evaluation.folds = np.repeat(np.arange(n_splits), list(map(len, tests)))[order]
    evaluation.n_train = float(np.mean([len(split.train) for split in splits]))
    groupings = evaluation.groupings
    groupings[:] = [each._replace(codes=each.codes[tested]) for each in groupings]
    return order, tested


def _site_names(evaluation: Evaluation, groups: Array) -> list[str]:
    """Return each fold's site if the folds are by site, and else an empty list.

    Sites are groups that hold both classes. One that is too small to show gets "".
    """
    if not evaluation.target.has_mixed_groups:
        return []
    folds = evaluation.by_fold(np.ones(len(evaluation.rows), dtype=bool))
    labels = [set(groups[fold].tolist()) for fold in folds]
    if {len(each) for each in labels} != {1} or len(set.union(*labels)) < len(folds):
        return []
    return [
        spell_label(*label) if evaluation.can_show(fold & evaluation.usable()) else ""
        for label, fold in zip(labels, folds, strict=True)
    ]


def _join_folds(folds: list[Predictions], order: Array) -> Predictions:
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
    )


def _fit_fold(name: str, model: Any, data: FitArguments, split: Split) -> Predictions:
    try:
        training, X_test = split_data(model, data, split)
        model = fit_clone(model, training)
        with unusual_values_expected():
            return predict(model, X_test, data.target)
    except ValueError as error:
        raise ValueError(
            f"{name!r} failed on a fold with {len(split.train)} training rows. {error}"
        ) from error


def _rank_in_folds(evaluation: Evaluation, predictions: Predictions) -> Predictions:
    """Rank each row by the share of its own fold that outranks it.

    The scores of different fits, or of different sites, need not be on one scale, but
    these shares are. The classes are weighted to the same balance in every fold.
    Otherwise the positives of a fold that has many would outrank each other, and so
    rank below those of other folds.
    """
    target, usable = evaluation.target, evaluation.usable(predictions)
    balance = np.bincount(target.positive[usable], target.population_weight[usable], 2)
    middles, ends = np.full(len(usable), np.nan), []
    for rows in evaluation.by_fold(usable):
        if not (fold := target.take(rows)).has_both_classes:
            continue
        totals = np.bincount(fold.positive, fold.weight_or_ones)
        factor = balance / balance.sum() / totals
        step = np.unique(-predictions.ranking[rows], return_inverse=True)[1]
        mass = np.bincount(step, fold.weight_or_ones * factor[fold.positive * 1])
        ends.append(np.round(np.cumsum(mass), 12))  # equal shares must tie
        middles[rows] = np.round(np.cumsum(mass) - mass / 2, 12)[step]
    if not ends:
        raise ValueError("A baseline has values for both classes in no test fold.")
    # With a coarse score, the rows of one grade get a slightly different share in each
    # fold. Rounding up to the next share at which any fold can be cut ties them again.
    cuts = np.append(np.unique(np.concatenate(ends)), np.nan)
    return predictions._replace(ranking=1 - cuts[np.searchsorted(cuts, middles)])
