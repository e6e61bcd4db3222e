"""The candidates of one search with their rows: how they are scored, and refitted."""

import time
import warnings
from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from .._cv.clones import fit_clone
from .._cv.data import FitArguments, Split
from .._cv.parallel import off_the_cluster
from .._cv.scores import FoldScores
from .._cv.splits import is_fold_count, make_splits
from .._ensemble.weights import PRIOR_ROWS
from .._utils.typing import Array
from ..metrics._response import Response
from .candidates import Candidate
from .portfolio import PORTFOLIO_ROWS, PRIOR, TableMatrix, list_portfolio
from .search import Outcome, cross_fit


class CandidatePool:
    """The user's own candidates, which get the user's `X`."""

    def __init__(
        self, candidates: list[Candidate], data: FitArguments, splits: list[Split]
    ) -> None:
        self.candidates, self.data, self.splits = candidates, data, splits
        self.prior = np.full(len(candidates), PRIOR_ROWS / len(candidates))
        self.fitted: dict[int, Any] = {}  # on all rows

    def cross_fit(
        self, **running: Any
    ) -> Generator[tuple[int, list[Outcome]], None, None]:
        yield from cross_fit(self.candidates, self.data, self.splits, **running)

    def refit(self, index: int) -> Any:
        """Return a candidate that is fitted on all rows, and takes the user's `X`."""
        if index not in self.fitted:
            self.fitted[index] = fit_clone(self.candidates[index].estimator, self.data)
        return self.fitted[index]


class Portfolio(CandidatePool):
    """The built-in candidates. The classifier is fitted first, and reads the table."""

    def __init__(self, networks: Any, data: FitArguments, cv: Any, seed: int) -> None:
        self._own_data, self._has_own_folds = data, is_fold_count(cv)
        unfitted, (X, target, groups, _) = clone(networks), data
        started = time.perf_counter()
        with off_the_cluster():
            rows, odds = networks._fit(X, target.labels, target.weight, groups)
        self._fit_time = time.perf_counter() - started

        counted = target.weight_or_ones > 0
        self._odds = np.zeros(len(counted))
        self._odds[counted] = odds
        if groups is None and self._has_own_folds and rows.target.groups is not None:
            copies = np.full(len(counted), rows.target.groups.max() + 1)
            copies[counted] = rows.target.groups
            target = target._replace(groups=copies)
        splits = make_splits(cv, data._replace(target=target), seed)
        self._matrix = TableMatrix(networks).fit_table(rows.table)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the classifier has given them
            matrix = self._matrix.transform(X)
        # Like the classifier, the others are not to mind the scale of the weights.
        if target.weight is not None:
            target = target._replace(
                weight=target.weight / target.weight[counted].mean()
            )
        super().__init__(
            list_portfolio(unfitted, target, seed), FitArguments(matrix, target), splits
        )
        self.prior = PORTFOLIO_ROWS * np.array(list(PRIOR.values()))
        self.fitted = {0: networks}

    def cross_fit(
        self, **running: Any
    ) -> Generator[tuple[int, list[Outcome]], None, None]:
        if self._has_own_folds:  # its own held-out scores spare it the other fits
            yield 0, [self._own_scores(test) for _, test in self.splits]
        else:
            yield from cross_fit(
                self.candidates[:1], self._own_data, self.splits, **running
            )
        with closing(
            cross_fit(self.candidates[1:], self.data, self.splits, **running)
        ) as others:
            yield from ((index + 1, outcomes) for index, outcomes in others)

    def refit(self, index: int) -> Any:
        if index not in self.fitted:
            self.fitted[index] = make_pipeline(self._matrix, super().refit(index))
        return self.fitted[index]

    def _own_scores(self, rows: Array) -> Outcome:
        odds = self._odds[rows] * (1 if self.data.target.pos_index == 1 else -1)
        response = Response(odds, expit(np.outer(odds, [-1, 1])))
        return FoldScores(response, self._fit_time / len(self.splits), 0.0)
