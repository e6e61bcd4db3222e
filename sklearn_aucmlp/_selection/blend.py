"""Blend any classifiers, in the way that AUCMLPClassifier blends its members.

Each candidate's out-of-fold scores are calibrated to log-odds. Their weighted mean is
calibrated once more, since a mean is less extreme than its parts.
"""

import traceback
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.utils.metaestimators import available_if

from .._cv.fitting import Failure
from .._ensemble import calibration
from .._ensemble.calibration import IDENTITY, NO_CURVATURE, fit_calibration
from .._ensemble.weights import blend_weights
from .._estimator.base import RankingClassifier
from .._network.folds import deal_folds
from .._table.target import Target
from .._utils.columns import Columns
from .._utils.typing import Array, Mask
from .migration import blend_from_3
from .results import report_failures, succeeded
from .search import Search
from .summary import Evaluator, Summaries
from .winner import positive_scores

# The folds on which the blend's own weights are cross-fitted: scikit-learn's default.
N_STACKING_FOLDS = 5
# Trees give probabilities of 0 and 1. Before the logit, each is moved inward by this
# fraction of the rarer class's share, which is small beside any risk that matters.
PROBABILITY_FLOOR = 1 / 50


class BlendedClassifier(RankingClassifier):
    """A selector's fitted blend: the weighted mean of its parts' calibrated log-odds.

    It is made by `ROCModelSelector`, and cannot be fitted by itself. Like any winner,
    it predicts at a probability of 0.5, and not at the selector's cut-off.
    """

    estimators_: list[Any]  # the fitted candidates that have a weight
    _stack: dict[str, Any]  # the fields of their `Stack`
    _recalibration: Array  # a slope and an intercept, for a new site
    _prevalence: float | None
    # The candidate that provides `input_shift` and `columns_`, if any does.
    _reader: Any = None

    _migrations: ClassVar = {3: blend_from_3}

    def fit(self, X: Any, y: Any) -> Self:
        raise ValueError("A blend cannot be fitted alone. Fit the ROCModelSelector.")

    def decision_function(self, X: Any) -> Array:
        """Return the log-odds of ``classes_[1]``."""
        odds = self._recalibration[0] * self._log_odds(X) + self._recalibration[1]
        return odds if self._pos_index == 1 else -odds

    def predict_proba(self, X: Any) -> Array:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def recalibrate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        slope: bool = True,
    ) -> Self:
        """Recalibrate in place, as `AUCMLPClassifier.recalibrate` does."""
        X, target = self._check_new_rows(X, y, sample_weight, groups)
        arguments = self._log_odds(X), target, self._prevalence, slope
        self._recalibration = calibration.fit_recalibration(*arguments)
        return self

    @available_if(lambda blend: blend._reader is not None)
    def input_shift(self, X: Any) -> Columns:
        """Compare new rows with those of fit, as `AUCMLPClassifier` does."""
        return self._reader.input_shift(X)

    @property
    def columns_(self) -> Columns:
        return self._reader.columns_

    @property
    def recalibration_(self) -> dict[str, float]:
        slope, intercept = self._recalibration.tolist()
        return {"intercept": intercept, "slope": slope}

    def _log_odds(self, X: Any) -> Array:
        stack = Stack(**self._stack)
        parts = zip(self.estimators_, stack.is_probability, strict=True)
        scores = [positive_scores(m, X, self._pos_index, kind) for m, kind in parts]
        return stack.log_odds(np.array(scores))


class Stack(NamedTuple):
    """The map from the parts' scores, of shape (n_parts, n_rows), to log-odds.

    Attributes
    ----------
    is_probability : ndarray of shape (n_parts,)
        Which parts give probabilities. The others give decision scores.
    floor : float
        What is added to a probability and its complement before the logit.
    lines : ndarray of shape (n_parts, 2)
        The slope and the intercept that calibrate each part.
    weights : ndarray of shape (n_parts,)
        Each part's share of the mean.
    line, curvature : ndarray of shapes (2,) and (3,)
        The calibration of the mean, as in the classifier.
    """

    is_probability: Mask
    floor: float
    lines: Array
    weights: Array
    line: Array
    curvature: Array

    def log_odds(self, scores: Array) -> Array:
        mean = self.weights @ self.calibrated(scores)
        odds = self.line[0] * mean + self.line[1]
        return calibration.apply_curvature(odds, self.curvature)

    def calibrated(self, scores: Array) -> Array:
        """Return each part's own log-odds, in the shape of `scores`."""
        # Infinite decision scores arrive as the largest float, whose square overflows.
        odds, risk = np.clip(scores, -1e100, 1e100), scores[self.is_probability]
        ratio = (risk + self.floor) / (1 - risk + self.floor)
        odds[self.is_probability] = np.log(ratio)
        return self.lines[:, :1] * odds + self.lines[:, 1:]


def fit_stack(
    scores: Array, is_probability: Mask, target: Target, prior: Array
) -> Stack:
    """Calibrate each part's out-of-fold scores, weigh them, and calibrate the mean.

    `scores` has the shape (n_parts, n_rows), and `is_probability` and `prior` the shape
    (n_parts,). The sum of `prior` is the number of rows that it counts as.
    """
    share = np.average(target.positive, weights=target.population_weight)
    lines = np.tile(IDENTITY, (len(scores), 1))
    floor = PROBABILITY_FLOOR * min(share, 1 - share)
    # Until its lines are fitted, the stack only turns probabilities into log-odds.
    stack = Stack(is_probability, floor, lines, prior, IDENTITY, NO_CURVATURE)
    lines = np.array([fit_calibration(raw, target) for raw in stack.calibrated(scores)])
    log_odds = stack._replace(lines=lines).calibrated(scores)
    weights = blend_weights(log_odds, target, prior / prior.sum(), prior.sum())
    mean = weights @ log_odds
    maps = calibration.fit_curvature(mean, target, fit_calibration(mean, target))
    # So far the risks suit the rows as they were sampled.
    shift = target.at_prevalence(target.prevalence).prevalence_shift
    line, curvature = calibration.shifted(*maps, shift)
    return stack._replace(lines=lines, weights=weights, line=line, curvature=curvature)


def cross_fit(
    scores: Array, is_probability: Mask, target: Target, prior: Array
) -> Array:
    """Return log-odds of shape (n_rows,), each from a stack fitted without its row."""
    folds = deal_folds(target, N_STACKING_FOLDS, seed=0)
    if folds is None:  # one class is a single row or group
        return fit_stack(scores, is_probability, target, prior).log_odds(scores)
    odds = np.empty(len(folds))
    for fold in range(folds.max() + 1):
        held = folds == fold
        stack = fit_stack(scores[:, ~held], is_probability, target.take(~held), prior)
        odds[held] = stack.log_odds(scores[:, held])
    return odds


def _join(stack: Stack, models: dict[int, Any], target: Target) -> BlendedClassifier:
    """Join the fitted `models`, whose keys are their places in the stack."""
    blend, parts = BlendedClassifier(), np.flatnonzero(stack.weights)
    blend.estimators_ = [models[part] for part in parts.tolist()]
    blend._stack = stack._asdict()
    for field in ("is_probability", "lines", "weights"):
        blend._stack[field] = blend._stack[field][parts]
    blend._recalibration, blend._prevalence = IDENTITY.copy(), target.prevalence
    blend.classes_, blend._pos_index = target.classes, target.pos_index
    for model in reversed(models.values()):  # so that the first one prevails
        if hasattr(model, "input_shift"):
            blend._reader = model
        if hasattr(model, "n_features_in_"):
            blend.n_features_in_ = model.n_features_in_
    return blend


def blend_candidates(
    search: Search, summaries: Summaries, evaluator: Evaluator
) -> tuple[BlendedClassifier, Array, Array]:
    """Return the blend, each candidate's weight, and each row's out-of-fold risk.

    A candidate whose refit fails drops out, and its summary becomes a `Failure`.
    """
    alive, target = succeeded(summaries), search.data.target
    if not alive:
        report_failures(search.candidates, summaries)
    scores = np.array([evaluator.by_row(each.pooled) for each in alive.values()])
    rows = ~np.isnan(scores[0]) & (target.weight_or_ones > 0)
    is_probability = np.array([each.cuts_probability for each in alive.values()])
    prior = search.prior[list(alive)]
    prior *= search.prior.sum() / prior.sum()
    arguments = scores[:, rows], is_probability, target.take(rows), prior
    stack, models = fit_stack(*arguments), {}
    for place, index in enumerate(alive):
        try:
            if stack.weights[place] or index in search.fitted:
                models[place] = search.refit(index)
        except Exception:
            summaries[index] = Failure(traceback.format_exc())
            return blend_candidates(search, summaries, evaluator)
    weights = np.zeros(len(summaries))
    weights[list(alive)] = stack.weights
    odds = stack.log_odds(scores)
    odds[rows] = cross_fit(*arguments)
    return _join(stack, models, target), weights, expit(odds)
