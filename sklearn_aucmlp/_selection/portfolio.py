"""The search behind ``ROCModelSelector()``: the classifier, extra trees and boosting.

The classifier is fitted first. The trees then train on the table that it made of `X`,
so they get its dates, word scores and pairs. They must not read the training rows
again, because only that table has cross-fitted word scores.
"""

import time
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone

from .._cv.data import FitArguments, Split, split_data
from .._cv.fitting import FoldScores
from .._cv.parallel import off_the_cluster, run_all
from .._cv.splits import is_fold_count, make_splits
from .._ensemble.parallel import MIN_ROWS_FOR_WORKERS
from .._utils.caller import unusual_values_expected
from .._utils.parameters import as_seed
from .._utils.progress import progress_bar
from .._utils.typing import Array
from ..metrics._response import Response, get_response
from .candidates import Candidate
from .migration import TableMatrix  # noqa: F401  (format 3 saved it under this module)
from .search import Finished, Search
from .trees import AveragedTrees, fit_trees
from .winner import both_classes

# The weights that the blend is drawn toward, and how many rows of evidence they count
# as. Both were tuned on the tuning tables of the benchmarks. A strong prior helps,
# since out-of-fold scores come from single folds' models and understate their mean.
PRIOR_WEIGHTS = {"networks": 0.62, "extra trees": 0.32, "boosting": 0.06}
PRIOR_ROWS = 150


def list_portfolio(networks: Any, random_state: Any) -> list[Candidate]:
    """Return the candidates. All three take their settings from `networks`."""
    networks.set_params(random_state=as_seed(random_state))
    return [Candidate({"estimator": name}, networks) for name in PRIOR_WEIGHTS]


class PortfolioSearch(Search):
    """A search in which one fit of the three models gives their out-of-fold scores.

    That holds for an integer `cv`. With a splitter, the whole portfolio is fitted anew
    on each training side, so that nothing learnt from a test fold can reach it.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self.prior = PRIOR_ROWS * np.array(list(PRIOR_WEIGHTS.values()))
        self._has_splitter = not is_fold_count(self.cv)
        if not self._has_splitter:
            self.splits = _without_weightless_rows(self.splits, self.data)

    def cross_validate(self, memory: Any, n_jobs: int | None, verbose: int) -> Finished:
        """Yield each candidate's index and scores. Nothing is kept in `memory`."""
        networks = self.candidates[0].estimator
        splits = _inner_splits(self.data) if self._has_splitter else self.splits
        models, scores = _fit_portfolio(networks, self.data, splits, verbose)
        self.fitted = dict(enumerate(models))
        if self._has_splitter:
            by_split = [self._fit_and_score(split, verbose) for split in self.splits]
            scores = list(map(list, zip(*by_split, strict=True)))
        yield from enumerate(scores)

    def _fit_and_score(self, split: Split, verbose: int) -> list[FoldScores]:
        """Fit the portfolio on a splitter's training side, and score its test side."""
        networks, scores = self.candidates[0].estimator, []
        data, X_test = split_data(networks, self.data, split)
        with unusual_values_expected():
            fitted = _fit_portfolio(networks, data, _inner_splits(data), verbose)
            for model, folds in zip(*fitted, strict=True):
                fit_time, started = sum(f.fit_time for f in folds), time.perf_counter()
                response = get_response(model, X_test, ["predict_proba"])
                score_time = time.perf_counter() - started
                scores.append(FoldScores(response, fit_time, score_time))
        return scores


def _fit_portfolio(
    networks: Any, data: FitArguments, splits: list[Split], verbose: int
) -> tuple[list[Any], list[list[FoldScores]]]:
    """Return the three fitted models, and the scores of each on each test fold."""
    networks, (X, target, groups, _) = clone(networks), data
    started = time.perf_counter()
    try:
        with off_the_cluster():
            rows, odds = networks._fit(X, target.labels, target.weight, groups)
    except ValueError as error:
        if "column_types" in str(error):
            advice = "The portfolio has no column_types: convert such columns first, "
            error.args = (f"{error}\n{advice}as with pandas.to_datetime.",)
        raise
    seconds = (time.perf_counter() - started) / len(splits)

    # The classifier's table leaves out the rows without weight.
    place = np.cumsum(target.weight_or_ones > 0) - 1
    splits = [Split(place[train], place[test]) for train, test in splits]
    jobs = product([False, True], range(len(splits)))  # the extra trees, then boosting
    tasks = [(is_boosting, networks, rows, splits, fold) for is_boosting, fold in jobs]
    n_jobs = networks.n_jobs if len(odds) >= MIN_ROWS_FOR_WORKERS else 1
    bar = progress_bar(verbose, len(tasks), "Growing trees", "fit")
    finished = run_all(fit_trees, tasks, n_jobs, bar, prefer="threads")

    def fold_scores(risk: Array, seconds: float) -> FoldScores:
        response = Response(None, both_classes(risk, target.pos_index))
        return FoldScores(response, seconds, 0.0)

    models = [networks]
    scores = [[fold_scores(expit(odds[test]), seconds) for _, test in splits]]
    for folds in finished[: len(splits)], finished[len(splits) :]:
        models.append(AveragedTrees(networks, [model for model, *_ in folds]))
        scores.append([fold_scores(risk, seconds) for _, risk, seconds in folds])
    return models, scores


def _inner_splits(data: FitArguments) -> list[Split]:
    """Return the folds that the trees are averaged over, if `cv` is a splitter."""
    try:
        splits = make_splits(None, data)
    except ValueError:  # a class has a single row or group, so nothing can be held out
        splits = [Split(*[np.arange(len(data.target.positive))] * 2)]
    return _without_weightless_rows(splits, data)


def _without_weightless_rows(splits: list[Split], data: FitArguments) -> list[Split]:
    counted = data.target.weight_or_ones > 0
    return [Split(*(rows[counted[rows]] for rows in split)) for split in splits]
