"""Run every fit of a search, or find it in the cache."""

from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from itertools import product
from typing import Any, TypeAlias

from .._cv.data import FitArguments, Split
from .._cv.parallel import in_parallel
from .._cv.scores import Failure, FoldScores, fit_fold
from .._utils.progress import progress_bar
from .cache import FitCache
from .candidates import Candidate

Outcome: TypeAlias = FoldScores | Failure
Finished: TypeAlias = tuple[int, int, Outcome]  # after the candidate and the fold


def cross_fit(
    candidates: list[Candidate],
    data: FitArguments,
    splits: list[Split],
    *,
    memory: Any,
    n_jobs: int | None,
    verbose: int,
) -> Generator[tuple[int, list[Outcome]], None, None]:
    """Yield each candidate's index and outcomes as soon as all its folds are done.

    The caller can then let the scores go, so a long search holds few at a time.
    """
    cache = FitCache(memory, candidates, data, splits)
    done: defaultdict[int, dict[int, Outcome]] = defaultdict(dict)
    n_fits = len(candidates) * len(splits)
    with (
        progress_bar(verbose, n_fits, "Selecting", "fit") as advance,
        closing(_finished_fits(candidates, data, splits, cache, n_jobs)) as fits,
    ):
        for index, fold, outcome in fits:
            advance("")
            done[index][fold] = outcome
            if len(done[index]) == len(splits):
                by_fold = done.pop(index)
                yield index, [by_fold[fold] for fold in range(len(splits))]


def _finished_fits(
    candidates: list[Candidate],
    data: FitArguments,
    splits: list[Split],
    cache: FitCache,
    n_jobs: int | None,
) -> Generator[Finished, None, None]:
    """Yield the stored fits, then the others as they finish."""
    left = []
    for index, fold in product(range(len(candidates)), range(len(splits))):
        if (stored := cache.load(index, fold)) is None:
            left.append((index, fold))
        else:
            yield index, fold, stored
    if not left:
        return

    tasks = ((candidates[index].estimator, data, splits[fold]) for index, fold in left)
    with closing(in_parallel(fit_fold, tasks, n_jobs)) as outcomes:
        for number, outcome in outcomes:
            index, fold = left[number]
            if isinstance(outcome, FoldScores):
                cache.save(index, fold, outcome)
            yield index, fold, outcome
