"""Boil one candidate's held-out scores down to its measures, cut-off and curve."""

import math
import traceback
from typing import Any, NamedTuple

import numpy as np

from .._cv.data import FitArguments, Split
from .._cv.scores import Failure, FoldScores
from .._estimator.decision import resolve_threshold
from .._table.target import Target
from .._utils.typing import Array
from ..metrics import auc_score
from ..metrics._kde import Bandwidths, grid_differences
from ..metrics._roc import curve_and_point, roc_points
from ..metrics._rules import Rule
from ..metrics._scorers import measure
from .criterion import Criterion, extra_measure

# Two kinds of score are one ranking while their mean AUCs are this close. A few sure
# rows whose probabilities round to 1 make less of a difference.
_SAME_AUC = 0.01


class Summary(NamedTuple):
    """What a search keeps of a candidate."""

    by_fold: dict[str, Array]
    threshold: float  # NaN if the rule cannot be met
    unmet: str | None  # and then, why not
    cuts_probability: bool
    rankings_differ: bool  # those of decision_function and predict_proba
    curves: dict[str, Array]  # for the plots
    pooled: Array | None  # the scores that were cut, fold after fold


class Evaluator:
    """Applies one search's criterion and cut-off rule to each of its candidates."""

    def __init__(
        self,
        data: FitArguments,
        splits: list[Split],
        *,
        criterion: Criterion,
        threshold: float | Rule,
        bandwidths: Bandwidths,
    ) -> None:
        self.criterion, self.threshold = criterion, threshold
        self.bandwidths = bandwidths
        self.target = data.target
        self.tests = [split.test for split in splits]
        self.rows = rows = np.concatenate(self.tests)
        tested = data.target.take(rows)
        # A repeated cv scores a row several times, which does not enlarge the sample.
        weight = 1 / np.bincount(rows)[rows] * tested.weight_or_ones
        self.tested = tested._replace(weight=weight)
        # If even perfect scores cannot meet the rule, say so before any fit.
        self.cut(self.tested.positive.astype(np.float64), probability=True)

    def summarise(self, outcomes: list[FoldScores | Failure]) -> Summary | Failure:
        """Return a candidate's summary, or its first failure."""
        folds = []
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                return outcome
            folds.append(outcome)
        try:
            return self._summary(folds)
        except Exception:  # a user's criterion may refuse one candidate's scores
            return Failure(traceback.format_exc())

    def curves_of(self, pooled: Array, threshold: float) -> dict[str, Array]:
        """Return what the plots draw of some pooled scores for `pos_label`."""
        toward_second = pooled if self.target.pos_index == 1 else -pooled
        by_fold = np.split(toward_second, np.cumsum(list(map(len, self.tests)))[:-1])
        differences = [
            grid_differences(roc_points(*fold)) for fold in self._by_fold(by_fold, 1)
        ]
        curve = curve_and_point(roc_points(self.tested, pooled), threshold)
        return {**curve, "fold_differences": np.array(differences)}

    def by_row(self, pooled: Any) -> Array:
        """Return each row's mean pooled score; NaN if it was in no test fold."""
        counts = np.bincount(self.rows, minlength=len(self.target.positive))
        mean = np.bincount(self.rows, pooled / counts[self.rows], len(counts))
        return np.where(counts > 0, mean, np.nan)

    def _summary(self, folds: list[FoldScores]) -> Summary:
        decisions = _if_all([fold.response.decision for fold in folds])
        probabilities = _if_all([fold.response.probabilities for fold in folds])
        pos_index = self.target.pos_index

        # As the scorers do, measure the scores for classes_[1], decision scores first:
        # equal rounding makes the choice among equals the same as a grid search's.
        measured_scores = decisions or [both[:, 1] for both in probabilities]
        cut = [both[:, pos_index] for both in probabilities]
        toward_second = [score if pos_index == 1 else -score for score in cut]
        differ = bool(cut) and self._ranks_apart(measured_scores, toward_second)
        # A number, or a user's metric, may mean nothing for a decision score.
        any_scale = isinstance(self.threshold, Rule) and not callable(self.criterion)
        probability = bool(cut) and not (differ and decisions and any_scale)
        if not probability:
            cut = [fold.response.ranking(pos_index) for fold in folds]
        elif differ:
            measured_scores = toward_second

        by_fold, differences = self._measure(measured_scores, cut)
        by_fold["fit_time"] = np.array([fold.fit_time for fold in folds])
        by_fold["score_time"] = np.array([fold.score_time for fold in folds])
        pooled = np.concatenate(cut)
        try:
            threshold, unmet = self.cut(pooled, probability), None
        except ValueError as error:  # it matters only if this candidate wins
            threshold, unmet = math.nan, str(error)
        roc = roc_points(self.tested, pooled)
        curves = {**curve_and_point(roc, threshold), "fold_differences": differences}
        differ = differ and bool(decisions)
        return Summary(by_fold, threshold, unmet, probability, differ, curves, pooled)

    def _by_fold(
        self, scores: list[Array], pos_index: int
    ) -> list[tuple[Target, Array]]:
        targets = map(self.target.toward(pos_index).take, self.tests)
        return list(zip(targets, scores, strict=True))

    def _ranks_apart(self, first: list[Array], second: list[Array]) -> bool:
        aucs = [
            [
                auc_score(t.positive, s, sample_weight=t.weight)
                for t, s in self._by_fold(scores, 1)
            ]
            for scores in (first, second)
        ]
        return bool(np.ptp(np.mean(aucs, axis=1)) > _SAME_AUC)

    def _measure(
        self, measured_scores: list[Array], cut: list[Array]
    ) -> tuple[dict[str, Array], Array]:
        measured, differences = [], []
        for_pos_label = self._by_fold(cut, self.target.pos_index)
        for second, fold in zip(
            self._by_fold(measured_scores, 1), for_pos_label, strict=True
        ):
            roc = roc_points(*second)
            extra = extra_measure(self.criterion, *fold)
            measured.append(measure(*second, roc, self.bandwidths) | extra)
            differences.append(grid_differences(roc))
        by_fold = {name: np.array([m[name] for m in measured]) for name in measured[0]}
        return by_fold, np.array(differences)

    def cut(self, pooled: Array, probability: bool) -> float:
        return resolve_threshold(
            self.threshold,
            self.tested,
            pooled,
            probability=probability,
            rows=self.rows,
        )


def _if_all(by_fold: list[Any]) -> list[Array]:
    """Return one kind of score if every fold's fit has it, and else nothing."""
    return [] if any(score is None for score in by_fold) else by_fold
