"""Rank the candidates, build ``cv_results_``, and report those that failed."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.exceptions import FitFailedWarning

from .._cv.fitting import Failure
from .._cv.nested import is_frozen
from .._utils.caller import warn_caller
from .._utils.typing import Array
from ..metrics._scorers import MEASURES
from .candidates import Candidate
from .comparison import Duel, compare
from .criterion import Criterion, criterion_column
from .options import Options
from .summary import Evaluator, Summaries, Summary

MAX_CAUSES_SHOWN = 5  # tracebacks in one message


class AllCandidatesFailed(ValueError, TypeError):
    """All candidates failed. It has both types, since they may have raised either."""


class Standings(NamedTuple):
    """How the single candidates did. An index is a row of `cv_results`."""

    cv_results: dict[str, Any]
    n_splits: int
    best_index: int
    best_score: float
    comparison: dict[str, Any] | None
    ranking: list[int]  # of those that have curves, the best first
    curves: dict[int, dict[str, Array]]  # as in `Summary`


def tabulate(
    candidates: list[Candidate],
    summaries: Summaries,
    evaluator: Evaluator,
    options: Options,
) -> Standings:
    """Rank the candidates, and tell of those that failed."""
    report_failures(candidates, summaries)
    finished = succeeded(summaries)
    ranking = best_first(finished, options)
    table = _results_table(candidates, summaries, evaluator)
    splits = evaluator.splits
    comparison = None
    if len(ranking) > 1:
        duel = Duel(table, len(splits), winner=ranking[0], runner_up=ranking[1])
        overlap = float(np.mean([len(each.test) / len(each.train) for each in splits]))
        comparison = compare(duel, options.criterion, overlap)
    means = table[f"mean_test_{criterion_column(options.criterion)}"]
    return Standings(
        cv_results=table,
        n_splits=len(splits),
        best_index=ranking[0],
        best_score=float(means[ranking[0]]),
        comparison=comparison,
        ranking=ranking,
        curves={index: summary.curves for index, summary in finished.items()},
    )


def untested(candidate: Candidate, criterion: Criterion) -> Standings:
    """Return the standings of a lone candidate that was not cross-validated."""
    return Standings(
        cv_results=_untested_table(candidate, criterion),
        n_splits=0,
        best_index=0,
        best_score=math.nan,
        comparison=None,
        ranking=[],
        curves={},
    )


def succeeded(summaries: Summaries) -> dict[int, Summary]:
    """Return the summaries of the candidates that did not fail, by index."""
    return {i: each for i, each in enumerate(summaries) if isinstance(each, Summary)}


def report_failures(candidates: list[Candidate], summaries: Summaries) -> None:
    """Warn if some candidates failed and raise if all did, showing each cause once."""
    failed = {i: s.traceback for i, s in enumerate(summaries) if isinstance(s, Failure)}
    if not failed:
        return
    example_of = {cause: candidates[index] for index, cause in failed.items()}
    causes = "\n".join(
        f"The candidate {candidate} failed with:\n{cause}"
        for cause, candidate in list(example_of.items())[:MAX_CAUSES_SHOWN]
    )
    if len(failed) == len(candidates):
        raise AllCandidatesFailed(f"All {len(failed)} candidates failed.\n{causes}")
    warn_caller(
        f"{len(failed)} of {len(candidates)} candidates failed on at least one fold. "
        f"Their results are NaN, and they cannot be chosen.\n{causes}",
        FitFailedWarning,
    )


def _results_table(
    candidates: list[Candidate], summaries: Summaries, evaluator: Evaluator
) -> dict[str, Any]:
    """Return ``cv_results_``, with the columns of a multi-metric ``GridSearchCV``.

    The means leave out the test folds that have one class, and so no metrics.
    """
    results: dict[str, Any] = {}
    n_splits = len(evaluator.splits)
    column = criterion_column(evaluator.criterion)
    for name in ("fit_time", "score_time"):
        table = _fold_table(summaries, name, n_splits)
        results[f"mean_{name}"] = table.mean(axis=1)
        results[f"std_{name}"] = table.std(axis=1)

    params = [candidate.params for candidate in candidates]
    for name in dict.fromkeys(name for setting in params for name in setting):
        results[f"param_{name}"] = _parameter_column(params, name)
    results["params"] = params

    for name in dict.fromkeys([*MEASURES, column]):
        table = _fold_table(summaries, name, n_splits)
        for fold in range(n_splits):
            results[f"split{fold}_test_{name}"] = table[:, fold]
        table = table.take(evaluator.ranked_folds, axis=1)
        mean = table.mean(axis=1)
        results[f"mean_test_{name}"] = mean
        results[f"std_test_{name}"] = table.std(axis=1)
        rank = stats.rankdata(np.nan_to_num(-mean, nan=np.inf), method="min")
        results[f"rank_test_{name}"] = rank.astype(np.int32)
    results["var_delta"] = results["std_test_neg_error"] ** 2
    return results


def _untested_table(candidate: Candidate, criterion: Criterion) -> dict[str, Any]:
    """Return the ``cv_results_`` of a lone candidate that was not cross-validated."""
    results: dict[str, Any] = {"params": [candidate.params]}
    for name in candidate.params:
        results[f"param_{name}"] = _parameter_column([candidate.params], name)
    metrics = dict.fromkeys([*MEASURES, criterion_column(criterion)])
    for name in ("fit_time", "score_time", *(f"test_{each}" for each in metrics)):
        results[f"mean_{name}"] = np.full(1, np.nan)
        results[f"std_{name}"] = np.full(1, np.nan)
    for name in metrics:
        results[f"rank_test_{name}"] = np.ones(1, np.int32)
    results["var_delta"] = np.full(1, np.nan)
    return results


def best_first(finished: dict[int, Summary], options: Options) -> list[int]:
    """Sort candidates by their penalised mean over folds, and break ties by index."""
    column = criterion_column(options.criterion)

    def merit(index: int) -> float:
        values = finished[index].by_fold[column]
        values = values[~np.isnan(values)]
        error = stats.sem(values) if len(values) > 1 else 0
        return values.mean() - options.stability * error

    return sorted(finished, key=lambda index: (-merit(index), index))


def check_rule_is_met(
    candidates: list[Candidate], finished: dict[int, Summary], ranking: list[int]
) -> None:
    """Raise if the winner cannot meet the cut-off rule."""
    winner = ranking[0]
    able = [index for index in ranking if finished[index].rule_error is None]
    if winner not in able:
        others = f"{candidates[able[0]]} can" if able else "no other candidate can"
        raise ValueError(
            f"The winner, {candidates[winner]}, cannot meet the threshold on its "
            f"out-of-fold scores; {others}. {finished[winner].rule_error}"
        )


def warn_of_two_rankings(winner: Candidate, cuts_probability: bool) -> None:
    """Say which of the winner's two kinds of score `threshold_` applies to."""
    method = "predict_proba" if cuts_probability else "decision_function"
    caution = ", so threshold_ is a decision score, not one of predict_proba"
    warn_caller(
        f"The winner, {winner}, ranks rows differently by predict_proba and by "
        "decision_function, as when unscaled columns push the probabilities to 0 and "
        f"1. It was judged and cut by {method}{'' if cuts_probability else caution}."
    )


def warn_if_frozen(candidates: list[Candidate], weights: Array) -> None:
    """Warn if a frozen candidate was chosen or blended over ones that are refitted."""
    frozen = np.array([is_frozen(candidate.estimator) for candidate in candidates])
    if weights[frozen].any() and not frozen.all():
        warn_caller(
            f"The chosen {candidates[np.argmax(weights * frozen)]} is a "
            "FrozenEstimator, which is not fitted anew on each fold. If it was fitted "
            "on these rows, it won on rows that it had seen."
        )


def _fold_table(summaries: Summaries, name: str, n_splits: int) -> Array:
    """Return one metric or time as an array of shape (n_candidates, n_splits)."""
    missing = np.full(n_splits, np.nan)
    rows = [missing if isinstance(s, Failure) else s.by_fold[name] for s in summaries]
    return np.array(rows)


def _parameter_column(params: list[dict[str, Any]], name: str) -> Array:
    """Return one parameter's values, masked where a candidate does not set it."""
    values = {i: setting[name] for i, setting in enumerate(params) if name in setting}
    numeric = all(isinstance(value, Real) for value in values.values())
    dtype = np.array(list(values.values())).dtype if numeric else object
    column = np.ma.array(np.zeros(len(params), dtype=dtype), mask=True)
    for index, value in values.items():
        column[index] = value
    return column
