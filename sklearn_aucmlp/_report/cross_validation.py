"""Cross-validate a report's models, and join the folds' predictions."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from .._cv.data import FitArguments, Split, split_data
from .._cv.fitting import fit_clone
from .._cv.parallel import run_all
from .._cv.splits import known_groups, run_forward
from .._table.rows import take_rows
from .._utils.caller import unusual_values_expected
from .._utils.columns import as_columns
from .._utils.progress import progress_bar
from .._utils.typing import Array
from ..metrics._rules import Rule
from . import stability
from .classifiers import cut_off_rule, predict, predict_more
from .evaluation import Evaluation, Grouping, Predictions
from .inputs import spell_label, with_own_title
from .scorecard import card_owner, chosen_columns


class FoldFit(NamedTuple):
    """What a report keeps of one fold's fit."""

    tested: Predictions  # of the fold's test rows
    sampled: Predictions | None  # of the rows that every fit scores, if there are any
    chosen: list[str] | None  # the columns that it kept, if it makes such a choice
    has_card: bool
    rule: float | Rule | None  # its cut-off rule, if it names one


class _Task(NamedTuple):
    """The arguments of `_fit_fold`."""

    name: str
    model: BaseEstimator
    data: FitArguments
    split: Split
    sampled: Array


Fits: TypeAlias = dict[str, list[FoldFit]]  # for each model, the fit of each split


def fit_folds(
    models: dict[str, BaseEstimator],
    data: FitArguments,
    *,
    splits: list[Split],
    sampled: Array,
    n_jobs: int | None,
    verbose: int,
) -> Fits:
    """Fit each of the named `models` on each split, and predict its test rows.

    Each fit also predicts the `sampled` rows.
    """
    tasks = [
        _Task(name=name, model=model, data=data, split=split, sampled=sampled)
        for name, model in models.items()
        for split in splits
    ]
    bar = progress_bar(verbose, len(tasks), "Cross-validating", "fit")
    fits: Fits = {name: [] for name in models}
    for task, fit in zip(tasks, run_all(_fit_fold, tasks, n_jobs, bar), strict=True):
        fits[task.name].append(fit)
    return fits


def enter_folds(
    evaluation: Evaluation,
    data: FitArguments,
    *,
    splits: list[Split],
    sampled: Array,
    fits: Fits,
) -> None:
    """Put the folds' predictions into an evaluation, which keeps only tested rows."""
    by_fit = _compare_fits(evaluation, sampled, fits) if len(sampled) else {}
    order, tested = _keep_tested(evaluation, splits)
    if returning := sum(len(known_groups(split, data.target)) for split in splits):
        evaluation.remarks.append(
            f"{returning:,} test rows belong to a group that was seen earlier. The "
            "figures are for such a mix of returning and new groups."
        )
    # With folds by time, or a single split, each fold is a true test set of its own
    # model. Early models may differ much from a fit on all rows, so the report is then
    # about the folds' own models, and its intervals need no widening.
    is_prospective = run_forward(splits) and len(np.unique(tested)) == len(tested)
    if is_prospective:
        evaluation.remarks.append(
            "Each fold tests on rows that no fit had met, so the figures are those of "
            "the folds' own models, not of a fit on all rows."
        )
    evaluation.is_for_final_fit = not is_prospective
    if data.groups is not None:
        evaluation.fold_sites = _site_names(evaluation, data.groups[tested])
    if evaluation.fold_sites and not is_prospective:  # months are no sample of sites
        _add_folds_as_sites(evaluation)

    for name, found in evaluation.models.items():
        if name in fits:
            found = _join_folds([fit.tested for fit in fits[name]], order)
            if name in by_fit and not is_prospective:
                found = _with_final_cut_offs(found, fits[name])
        else:
            found = found._replace(
                score=found.score[tested], ranking=found.ranking[tested]
            )
        found = _rank_in_folds(evaluation, found)._replace(by_fit=by_fit.get(name))
        widening = stability.widening_of(evaluation, found)
        evaluation.models[name] = found._replace(widening=widening)


def _compare_fits(
    evaluation: Evaluation, sampled: Array, fits: Fits
) -> dict[str, Array]:
    """Enter the models' stability, and return each fit's scores of the sampled rows."""
    n_fits = len(fits[evaluation.first_name])
    by_fit = {}
    lines = []
    for name, given in evaluation.models.items():
        if name in fits:
            found = [fit.sampled for fit in fits[name] if fit.sampled is not None]
            by_fit[name] = np.array([each.score for each in found])
            lines.append(
                stability.measure_stability(name, found, evaluation.target, sampled)
            )
        else:  # a measurement is the same for every fit
            by_fit[name] = np.tile(given.score[sampled], (n_fits, 1))
    evaluation.stability = as_columns(stability.Stability._fields, lines)
    return by_fit


def _with_final_cut_offs(joined: Predictions, fits: list[FoldFit]) -> Predictions:
    cuts = np.array([_cut_off_of(f.sampled) for f in fits if f.sampled is not None])
    jumps = stability.cut_off_jumps(fits[0].rule) if joined.fold_thresholds else 0.0
    return joined._replace(final_cut_offs=cuts, cut_off_jumps=jumps)


def _cut_off_of(sampled: Predictions) -> float:
    """Return a fit's cut-off or, if it does not say, one that flags as many rows."""
    if not math.isnan(sampled.threshold):
        return sampled.threshold
    assert sampled.flagged is not None
    n_flagged = sampled.flagged.sum()
    return float(np.sort(sampled.score)[-n_flagged]) if n_flagged else math.inf


def _keep_tested(evaluation: Evaluation, splits: list[Split]) -> tuple[Array, Array]:
    """Give the evaluation one entry for each time that a row was tested.

    The entries are in the order of the rows. Return two arrays of shape (n_entries,):
    each entry's position among the test folds laid end to end, and its row.
    """
    n_rows = len(evaluation.rows)
    n_splits = len(splits)
    tests = [split.test for split in splits]
    order = np.argsort(np.concatenate(tests), kind="stable")
    tested = np.concatenate(tests)[order]
    if untested := np.count_nonzero(np.delete(evaluation.usable(), tested)):
        evaluation.remarks.append(f"{untested:,} rows are in no test fold.")
    target = evaluation.target.take(tested)
    times = np.bincount(tested)[tested]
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
    n_train = np.mean([len(split.train) for split in splits])
    evaluation.training_ratio = float(n_train / (n_rows - n_train))
    for groupings in (evaluation.groupings, evaluation.site_groupings):
        groupings[:] = [each._replace(codes=each.codes[tested]) for each in groupings]
    return order, tested


def _site_names(evaluation: Evaluation, groups: Array) -> list[str]:
    """Return each fold's site if the folds are by site, and else an empty list.

    Sites are groups that hold both classes. One that is too small to show gets "".
    """
    if not evaluation.target.has_mixed_groups:
        return []
    folds = evaluation.by_fold(np.ones(len(evaluation.rows), dtype=bool))
    in_folds = [groups[fold].tolist() for fold in folds]
    sites = [labels[0] for labels in in_folds if len(set(labels)) == 1]
    if len(set(sites)) < len(folds):  # a fold has several sites, or two share one
        return []
    return [
        spell_label(site) if evaluation.can_show(fold & evaluation.usable()) else ""
        for site, fold in zip(sites, folds, strict=True)
    ]


def _add_folds_as_sites(evaluation: Evaluation) -> None:
    """Pool over the folds too, unless the user's own sites are the same."""
    assert evaluation.folds is not None
    sites = evaluation.site_groupings
    if not any(np.array_equal(each.codes, evaluation.folds) for each in sites):
        names = [name or None for name in evaluation.fold_sites]
        folds = Grouping(names=names, codes=evaluation.folds, title="site")
        sites.insert(0, with_own_title(folds, sites + evaluation.groupings, "fold"))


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
        has_one_scale=is_probability,
    )


def _fit_fold(
    name: str, model: BaseEstimator, data: FitArguments, split: Split, sampled: Array
) -> FoldFit:
    scored = np.append(split.test, sampled)
    test_places, sampled_places = np.split(np.arange(len(scored)), [len(split.test)])
    try:
        training, X_scored = split_data(model, data, Split(split.train, scored))
        model = fit_clone(model, training)
        with unusual_values_expected():
            tested = predict(model, take_rows(X_scored, test_places), data.target)
            more = None
            if len(sampled):
                X_sampled = take_rows(X_scored, sampled_places)
                more = predict_more(model, X_sampled, data.target, tested)
    except ValueError as error:
        raise ValueError(
            f"{name!r} failed on a fold with {len(split.train)} training rows. {error}"
        ) from error
    return FoldFit(
        tested=tested,
        sampled=more,
        chosen=chosen_columns(model),
        has_card=card_owner(model) is not None,
        rule=cut_off_rule(model),
    )


def _rank_in_folds(evaluation: Evaluation, predictions: Predictions) -> Predictions:
    """Rank each row by the share of its own fold that outranks it.

    The scores of different fits, or of different sites, need not be on one scale, but
    these shares are. The classes are weighted to the same balance in every fold.
    Otherwise the positives of a fold that has many would outrank each other, and so
    rank below those of other folds.
    """
    target = evaluation.target
    usable = evaluation.usable(predictions)
    weight = target.population_weight
    balance = np.bincount(target.positive[usable], weight[usable], minlength=2)
    middles = np.full(len(usable), np.nan)
    ends = []
    for rows in evaluation.by_fold(usable):
        if not (fold := target.take(rows)).has_both_classes:
            continue
        totals = np.bincount(fold.positive, fold.weight_or_ones)
        factor = (balance / balance.sum() / totals)[fold.positive.astype(np.intp)]
        step = np.unique(-predictions.ranking[rows], return_inverse=True)[1]
        mass = np.bincount(step, fold.weight_or_ones * factor)
        ends.append(np.round(np.cumsum(mass), 12))  # equal shares must tie
        middles[rows] = np.round(np.cumsum(mass) - mass / 2, 12)[step]
    if not ends:
        raise ValueError("A baseline has values for both classes in no test fold.")
    # With a coarse score, the rows of one grade get a slightly different share in each
    # fold. Rounding up to the next share at which any fold can be cut ties them again.
    cuts = np.append(np.unique(np.concatenate(ends)), np.nan)
    return predictions._replace(ranking=1 - cuts[np.searchsorted(cuts, middles)])
