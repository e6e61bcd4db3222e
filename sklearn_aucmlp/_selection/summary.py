"""Turn one candidate's out-of-fold scores into its metrics, cut-off and ROC curve."""

import math
import traceback
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from .._cv.data import Split
from .._cv.fitting import Failure, FoldScores
from .._estimator.decision import resolve_threshold
from .._table.target import Target
from .._utils.typing import Array
from ..metrics import auc_score
from ..metrics._estimates import matching_shift
from ..metrics._kde import Bandwidths, grid_differences
from ..metrics._roc import curve_and_point, roc_points
from ..metrics._rules import Rule
from ..metrics._scorers import measure
from .criterion import Criterion, extra_measure
from .winner import finite_logit, shift_log_odds

# Decision scores and probabilities count as one ranking while their mean AUCs are this
# close. A few probabilities that round to 1 move the AUC by less than this.
SAME_AUC_TOLERANCE = 0.01
# The largest shift of the log-odds toward a prevalence. A model that gives mostly 0 and
# 1 may not reach it by any shift, and a larger one would make its other probabilities
# tie in float64.
MAX_SHIFT = 20.0


class Summary(NamedTuple):
    """What a search keeps of a candidate.

    Attributes
    ----------
    by_fold : dict of ndarray of shape (n_splits,)
        Each metric and time. The metrics of a test fold with one class are NaN.
    threshold : float
        The cut-off, or NaN if the candidate cannot meet the rule.
    rule_error : str or None
        Why it cannot meet the rule.
    cuts_probability : bool
        Whether the cut-off is a probability, and not a decision score.
    rankings_differ : bool
        Whether ``decision_function`` and ``predict_proba`` rank the rows differently.
    shift : float
        What to add to its log-odds so that they suit the prevalence.
    curves : dict of ndarray
        What the plots draw: ``fpr`` and ``tpr`` of shape (n_points,), ``cut_point`` of
        shape (2,), and ``fold_differences`` of shape (n_ranked_folds, 129).
    pooled : ndarray of shape (n_tested,) or None
        The scores of all test folds, end to end, before the shift.
    """

    by_fold: dict[str, Array]
    threshold: float
    rule_error: str | None
    cuts_probability: bool
    rankings_differ: bool
    shift: float
    curves: dict[str, Array]
    pooled: Array | None


Outcome: TypeAlias = FoldScores | Failure  # of one fit
Summaries: TypeAlias = list[Summary | Failure]  # one for each candidate


class _Scores(NamedTuple):
    """Which of a candidate's pooled scores serve for what. See `Summary`."""

    measured: Array  # for classes_[1], of which the ROC metrics are taken
    cut: Array  # for the positive class, before the shift
    cuts_probability: bool = False
    rankings_differ: bool = False
    shift: float = 0.0


@dataclass
class Evaluator:
    """Applies one search's criterion and cut-off rule to each of its candidates.

    Attributes
    ----------
    rows : ndarray of shape (n_tested,)
        The row numbers of all test folds, end to end. *Pooled* scores are in this
        order.
    tested : Target
        The labels and weights of those rows.
    ranked_folds : list of int
        The test folds that hold both classes. The others have no metrics, but their
        rows count toward the cut-off.
    """

    target: Target
    splits: list[Split]
    criterion: Criterion
    threshold: float | Rule
    bandwidths: Bandwidths

    def __post_init__(self) -> None:
        target = self.target
        self.tests = [split.test for split in self.splits]
        is_ranked = [target.take(test).has_both_classes for test in self.tests]
        self.ranked_folds = np.flatnonzero(is_ranked).tolist()
        rows = np.concatenate(self.tests)
        self.rows = rows
        # A repeated cv scores a row several times, which does not enlarge the sample.
        weight = target.weight_or_ones[rows] / np.bincount(rows)[rows]
        tested = target.take(rows)._replace(weight=weight)
        self.tested = tested.at_prevalence(target.prevalence)
        # If even perfect scores cannot meet the rule, say so before any fit.
        self.find_cut_off(self.tested.positive.astype(np.float64), probability=True)

    def summarise(
        self, outcomes: list[Outcome], knows_prevalence: bool
    ) -> Summary | Failure:
        """Return the summary of a candidate's folds, or its first failure.

        Unless the candidate `knows_prevalence` itself, its log-odds are shifted so that
        its mean probability is the prevalence. The shift is fitted to the scores, not
        derived from the class balance, since a wrapper or a class weight may have moved
        them.
        """
        if failures := [each for each in outcomes if isinstance(each, Failure)]:
            return failures[0]
        folds = [each for each in outcomes if isinstance(each, FoldScores)]
        try:
            return self._summary(folds, knows_prevalence)
        except Exception:  # a user's criterion may refuse one candidate's scores
            return Failure(traceback.format_exc())

    def find_cut_off(self, pooled: Array, probability: bool) -> float:
        """Apply the cut-off rule to pooled scores of the positive class."""
        return resolve_threshold(
            self.threshold, self.tested, pooled, probability=probability, rows=self.rows
        )

    def curves(self, pooled: Array, threshold: float) -> dict[str, Array]:
        """Return `Summary.curves` for pooled scores of the positive class."""
        by_fold = self._folds(self._for_second_class(pooled), 1)
        differences = [
            grid_differences(roc_points(target, score)) for target, score in by_fold
        ]
        curve = curve_and_point(roc_points(self.tested, pooled), threshold)
        return {**curve, "fold_differences": np.array(differences)}

    def by_row(self, pooled: Array) -> Array:
        """Return each row's mean pooled score, or NaN if it was in no test fold."""
        counts = np.bincount(self.rows, minlength=len(self.target.positive))
        mean = np.bincount(self.rows, pooled / counts[self.rows], len(counts))
        return np.where(counts > 0, mean, np.nan)

    def _summary(self, folds: list[FoldScores], knows_prevalence: bool) -> Summary:
        chosen = self._choose_scores(folds, knows_prevalence)
        scores = chosen.cut
        if chosen.cuts_probability:
            scores = shift_log_odds(scores, chosen.shift)
        by_fold = self._measure(chosen.measured, scores)
        by_fold["fit_time"] = np.array([fold.fit_time for fold in folds])
        by_fold["score_time"] = np.array([fold.score_time for fold in folds])
        threshold = math.nan
        rule_error = None
        try:
            threshold = self.find_cut_off(scores, chosen.cuts_probability)
        except ValueError as error:  # It matters only if this candidate wins.
            rule_error = str(error)
        return Summary(
            by_fold=by_fold,
            threshold=threshold,
            rule_error=rule_error,
            cuts_probability=chosen.cuts_probability,
            rankings_differ=chosen.rankings_differ,
            shift=chosen.shift,
            curves=self.curves(scores, threshold),
            pooled=chosen.cut,
        )

    def _choose_scores(
        self, folds: list[FoldScores], knows_prevalence: bool
    ) -> _Scores:
        """Decide which of a candidate's scores to measure, and which to cut.

        Decision scores are measured if there are any, as by the scorers, so that ties
        are broken as in a grid search. Probabilities are cut if there are any. The
        exception is a model whose two kinds of score rank the rows differently, as when
        probabilities round to 0 and 1. One kind then serves for both.
        """
        decision = _pool([fold.response.decision for fold in folds])
        probabilities = _pool([fold.response.probabilities for fold in folds])
        if probabilities is None:
            if decision is None:
                raise ValueError(
                    "Its fits on the folds have no kind of score in common."
                )
            return _Scores(measured=decision, cut=self._for_second_class(decision))

        risk = probabilities[:, self.target.pos_index]
        shift = 0.0
        if self.target.prevalence is not None and not knows_prevalence:
            shift = matching_shift(finite_logit(risk), self.tested)
            shift = float(np.clip(shift, -MAX_SHIFT, MAX_SHIFT))
        usual = _Scores(
            measured=probabilities[:, 1] if decision is None else decision,
            cut=risk,
            cuts_probability=True,
            shift=shift,
        )
        by_risk = self._for_second_class(risk)
        if abs(self._auc(usual.measured) - self._auc(by_risk)) <= SAME_AUC_TOLERANCE:
            return usual
        # A number as the cut-off, or a user's metric, may need probabilities.
        needs_risks = callable(self.criterion) or not isinstance(self.threshold, Rule)
        if decision is None or needs_risks:
            return usual._replace(
                measured=by_risk, rankings_differ=decision is not None
            )
        return usual._replace(
            cut=self._for_second_class(decision),
            cuts_probability=False,
            rankings_differ=True,
        )

    def _measure(self, measured: Array, scores: Array) -> dict[str, Array]:
        """Return the ROC metrics of `measured`, and any other criterion of `scores`."""
        by_fold: dict[str, Array] = {}
        for fold, (target, score), (own_target, own_score) in zip(
            self.ranked_folds,
            self._folds(measured, 1),
            self._folds(scores, self.target.pos_index),
            strict=True,
        ):
            metrics = measure(target, score, self.bandwidths)
            metrics |= extra_measure(self.criterion, own_target, own_score)
            for name, value in metrics.items():
                by_fold.setdefault(name, np.full(len(self.tests), np.nan))[fold] = value
        return by_fold

    def _auc(self, pooled: Array) -> float:
        """Return the mean AUC over folds of scores for ``classes_[1]``."""
        folds = self._folds(pooled, 1)
        aucs = [auc_score(t.positive, s, sample_weight=t.weight) for t, s in folds]
        return float(np.mean(aucs))

    def _folds(self, pooled: Array, pos_index: int) -> list[tuple[Target, Array]]:
        """Return each ranked fold's target and scores, with `pos_index` as positive."""
        target = self.target.with_positive_class(pos_index)
        scores = np.split(pooled, np.cumsum([len(test) for test in self.tests])[:-1])
        return [(target.take(self.tests[k]), scores[k]) for k in self.ranked_folds]

    def _for_second_class(self, score: Array) -> Array:
        """Turn a ranking for the positive class into one for classes_[1], or back."""
        return score if self.target.pos_index == 1 else -score


def _pool(by_fold: list[Array | None]) -> Array | None:
    """Join one kind of score over the folds, or return None if any fit lacks it."""
    known = [scores for scores in by_fold if scores is not None]
    return np.concatenate(known) if len(known) == len(by_fold) else None
