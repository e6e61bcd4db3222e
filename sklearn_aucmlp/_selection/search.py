"""A search among the user's candidates: fit each on every fold, and refit the best."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

from .._cv.data import FitArguments
from .._cv.fitting import Failure, FoldScores, fit_clone, fit_fold
from .._cv.parallel import in_parallel
from .._cv.splits import make_splits, refuse_split_groups
from .._utils.progress import progress_bar
from .cache import FitCache
from .candidates import Candidate

Outcome: TypeAlias = FoldScores | Failure
# Each candidate's index, and its outcome on every fold.
Finished: TypeAlias = Generator[tuple[int, Sequence[Outcome]], None, None]


@dataclass
class Search:
    """Candidates, with the data and the splits that they are judged on.

    Attributes
    ----------
    fold_models : list
        For each candidate, what is fitted on a fold. It reads the columns as the whole
        table does.
    fitted : dict
        The candidates that have been fitted on all rows, by index.
    """

    candidates: list[Candidate]
    fold_models: list[Any]
    data: FitArguments
    cv: Any
    random_state: Any

    def __post_init__(self) -> None:
        self.splits = make_splits(self.cv, self.data, self.random_state)
        refuse_split_groups(self.splits, self.data.target)
        self.fitted: dict[int, Any] = {}

    def cross_validate(self, memory: Any, n_jobs: int | None, verbose: int) -> Finished:
        """Yield each candidate's index and outcomes as soon as its folds are done.

        The caller can then free the scores, so a long search holds few at a time.
        """
        n_splits = len(self.splits)
        bar = progress_bar(verbose, len(self.candidates) * n_splits, "Selecting", "fit")
        done: defaultdict[int, dict[int, Outcome]] = defaultdict(dict)
        with bar as advance, closing(self._finished_fits(memory, n_jobs)) as fits:
            for index, fold, outcome in fits:
                advance("")
                done[index][fold] = outcome
                if len(done[index]) == n_splits:
                    by_fold = done.pop(index)
                    yield index, [by_fold[fold] for fold in range(n_splits)]

    def refit(self, index: int) -> Any:
        """Return a candidate that is fitted on all rows."""
        if index not in self.fitted:
            self.fitted[index] = fit_clone(self.candidates[index].estimator, self.data)
        return self.fitted[index]

    def _finished_fits(
        self, memory: Any, n_jobs: int | None
    ) -> Generator[tuple[int, int, Outcome], None, None]:
        """Yield the candidate, fold and outcome of the stored fits, then the others."""
        candidates, data, splits = self.candidates, self.data, self.splits
        cache, left = FitCache(memory, candidates, data, splits), []
        for index, fold in product(range(len(candidates)), range(len(splits))):
            if (stored := cache.load(index, fold)) is None:
                left.append((index, fold))
            else:
                yield index, fold, stored
        tasks = ((self.fold_models[i], data, splits[fold]) for i, fold in left)
        with closing(in_parallel(fit_fold, tasks, n_jobs)) as outcomes:
            for number, outcome in outcomes:
                index, fold = left[number]
                if isinstance(outcome, FoldScores):
                    cache.save(index, fold, outcome)
                yield index, fold, outcome
