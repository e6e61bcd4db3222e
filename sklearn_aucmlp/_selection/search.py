"""Fit each candidate on every fold, and summarise its scores."""

from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from itertools import product
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator

from .._cv.data import FitArguments, check_data
from .._cv.fitting import Failure, FoldScores, fit_clone, fit_fold
from .._cv.parallel import in_parallel
from .._cv.reading import decide_readings
from .._cv.splits import make_splits, refuse_split_groups
from .._utils.progress import progress_bar
from . import settings
from .cache import FitCache
from .candidates import Candidate
from .options import Options
from .results import best_first
from .summary import Evaluator, Outcome, Summaries, Summary


class _Fit(NamedTuple):
    """The outcome of one candidate on one fold."""

    candidate: int
    fold: int
    outcome: Outcome


class Search:
    """Candidates, with the data and the splits that they are judged on.

    Making one checks all that can be checked before any fit.
    """

    def __init__(
        self, candidates: list[Candidate], data: FitArguments, cv: Any, options: Options
    ) -> None:
        estimators = [candidate.estimator for candidate in candidates]
        readings = decide_readings(estimators, data.X, data.target)
        self.candidates = candidates
        self.options = options
        self.data = check_data(data.X, data.target, data.groups, readings)
        settings.check_candidates(candidates, self.data, options)
        self.splits = make_splits(cv, self.data, options.random_state)
        refuse_split_groups(self.splits, self.data.target)
        self.evaluator = Evaluator(
            target=self.data.target,
            splits=self.splits,
            criterion=options.criterion,
            threshold=options.threshold,
            bandwidths=options.bandwidths,
        )
        # What is fitted on a fold reads the columns as the whole table does.
        self._fold_models = [reading.fold_model for reading in readings]
        self._refitted: dict[int, BaseEstimator] = {}

    def cross_validate(self) -> Summaries:
        """Return the summary or the failure of each candidate."""
        summaries: dict[int, Summary | Failure] = {}
        with_scores: dict[int, Summary] = {}
        # Closing the generator stops the workers on Ctrl-C.
        with closing(self._finished_candidates()) as finished:
            for index, outcomes in finished:
                knows_prevalence = settings.is_ours(self.candidates[index])
                summary = self.evaluator.summarise(outcomes, knows_prevalence)
                summaries[index] = summary
                if isinstance(summary, Summary):
                    with_scores[index] = summary
                # Without a blend, only the best candidate so far needs its scores.
                # Dropping the others' bounds the memory of a long search.
                if not self.options.blends and len(with_scores) > 1:
                    loser = best_first(with_scores, self.options)[-1]
                    summaries[loser] = with_scores.pop(loser)._replace(pooled=None)
        return [summaries[index] for index in range(len(self.candidates))]

    def refit(self, index: int) -> BaseEstimator:
        """Return a candidate that is fitted on all rows."""
        if index not in self._refitted:
            estimator = self.candidates[index].estimator
            self._refitted[index] = fit_clone(estimator, self.data)
        return self._refitted[index]

    def _finished_candidates(self) -> Generator[tuple[int, list[Outcome]], None, None]:
        """Yield each candidate's index and outcomes as soon as its folds are done."""
        n_splits = len(self.splits)
        n_fits = len(self.candidates) * n_splits
        bar = progress_bar(self.options.verbose, n_fits, "Selecting", "fit")
        done: defaultdict[int, dict[int, Outcome]] = defaultdict(dict)
        with bar as advance, closing(self._finished_fits()) as fits:
            for fit in fits:
                advance("")
                done[fit.candidate][fit.fold] = fit.outcome
                if len(done[fit.candidate]) == n_splits:
                    by_fold = done.pop(fit.candidate)
                    yield fit.candidate, [by_fold[fold] for fold in range(n_splits)]

    def _finished_fits(self) -> Generator[_Fit, None, None]:
        """Yield the fits that `memory` has kept, and then the others as they finish."""
        cache = FitCache(self.options.memory, self.candidates, self.data, self.splits)
        missing = []
        for index, fold in product(
            range(len(self.candidates)), range(len(self.splits))
        ):
            if (stored := cache.load(index, fold)) is None:
                missing.append((index, fold))
            else:
                yield _Fit(candidate=index, fold=fold, outcome=stored)
        tasks = (
            (self._fold_models[index], self.data, self.splits[fold])
            for index, fold in missing
        )
        with closing(in_parallel(fit_fold, tasks, self.options.n_jobs)) as outcomes:
            for number, outcome in outcomes:
                index, fold = missing[number]
                if isinstance(outcome, FoldScores):
                    cache.save(index, fold, outcome)
                yield _Fit(candidate=index, fold=fold, outcome=outcome)
