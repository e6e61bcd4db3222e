"""Blend any classifiers, in the way that AUCMLPClassifier blends its members.

Each candidate's out-of-fold scores are calibrated to log-odds. Their weighted mean is
calibrated once more, since a mean is less extreme than its parts.
"""

import traceback
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from .._cv.fitting import Failure
from .._ensemble.weights import blend_weights
from .._estimator.decision import DEFAULT_THRESHOLD
from .._model.calibration import Calibration, fit_calibration, fit_line
from .._model.estimator import RiskClassifier
from .._network.folds import deal_folds
from .._table.target import Target
from .._utils.columns import Columns, fields_of
from .._utils.typing import Array, Mask
from . import migration
from .results import report_failures, succeeded
from .search import Search
from .summary import Summaries
from .winner import positive_scores

# The folds on which the blend's own weights are cross-fitted: scikit-learn's default.
N_STACKING_FOLDS = 5
# Trees give probabilities of 0 and 1. Before the logit, each is moved inward by this
# fraction of the rarer class's share, which is small beside any risk that matters.
PROBABILITY_FLOOR = 1 / 50


class Stack(NamedTuple):
    """The map from the parts' scores, of shape (n_parts, n_rows), to the blend's.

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
    """

    is_probability: Mask
    floor: float
    lines: Array
    weights: Array

    def score(self, scores: Array) -> Array:
        unbounded = _unbounded(scores, self.is_probability, self.floor)
        return self.weights @ _along_lines(unbounded, self.lines)

    def take(self, parts: Array) -> Self:
        return self._replace(
            is_probability=self.is_probability[parts],
            lines=self.lines[parts],
            weights=self.weights[parts],
        )


@dataclass(frozen=True, eq=False)
class CandidateBlend:
    """Fitted candidates, their `Stack`, and the calibration of its score."""

    estimators: list[BaseEstimator]
    pos_index: int
    stack: Stack
    calibration: Calibration

    def score(self, X: Any) -> Array:
        parts = zip(self.estimators, self.stack.is_probability, strict=True)
        scores = [
            positive_scores(model, X, self.pos_index, probability=is_probability)
            for model, is_probability in parts
        ]
        return self.stack.score(np.array(scores))


class BlendedClassifier(RiskClassifier):
    """A selector's fitted blend: the weighted mean of its parts' calibrated log-odds.

    It is made by `ROCModelSelector`, and cannot be fitted by itself. Like any winner,
    it predicts at a probability of 0.5, and not at the selector's cut-off.
    """

    threshold = threshold_ = DEFAULT_THRESHOLD
    _model: CandidateBlend
    # The candidate that provides `input_shift` and `columns_`, if any does.
    _reader: Any = None
    _migrations: ClassVar = migration.BLEND

    @classmethod
    def of(cls, model: CandidateBlend, target: Target) -> Self:
        blend = cls()
        blend._model = model
        blend.prevalence = target.prevalence
        blend.classes_ = target.classes
        blend._pos_index = target.pos_index
        for estimator in reversed(model.estimators):  # So the first one prevails.
            if hasattr(estimator, "input_shift"):
                blend._reader = estimator
            if hasattr(estimator, "n_features_in_"):
                blend.n_features_in_ = estimator.n_features_in_
        return blend

    def fit(self, X: Any, y: Any) -> Self:
        raise ValueError("A blend cannot be fitted alone. Fit the ROCModelSelector.")

    @available_if(lambda blend: blend._reader is not None)
    def input_shift(self, X: Any) -> Columns:
        """Compare new rows with those of fit, as `AUCMLPClassifier` does."""
        return self._reader.input_shift(X)

    @property
    def estimators_(self) -> list[BaseEstimator]:
        """The fitted candidates that have a weight."""
        return self._model.estimators

    @property
    def columns_(self) -> Columns:
        return self._reader.columns_

    def __getstate__(self) -> dict[str, Any]:
        model = fields_of(self._model) | {
            "stack": self._model.stack._asdict(),
            "calibration": fields_of(self._model.calibration),
        }
        return super().__getstate__() | {"_model": model}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        saved = vars(self)["_model"]
        self._model = CandidateBlend(
            estimators=saved["estimators"],
            pos_index=saved["pos_index"],
            stack=Stack(**saved["stack"]),
            calibration=Calibration(**saved["calibration"]),
        )


class FittedBlend(NamedTuple):
    """What `blend_candidates` returns."""

    classifier: BlendedClassifier
    weights: Array  # (n_candidates,)
    out_of_fold_risk: Array  # (n_samples,)


def blend_candidates(search: Search, summaries: Summaries) -> FittedBlend:
    """Weigh the candidates, and refit those that have a weight.

    A candidate whose refit fails drops out, and its summary becomes a `Failure`.
    """
    alive = succeeded(summaries)
    if not alive:
        report_failures(search.candidates, summaries)
    pooled = [each.pooled for each in alive.values() if each.pooled is not None]
    scores = np.array([search.evaluator.by_row(each) for each in pooled])
    is_probability = np.array([each.cuts_probability for each in alive.values()])
    target = search.data.target
    rows = ~np.isnan(scores[0]) & (target.weight_or_ones > 0)
    stack, calibration = fit_stack(scores[:, rows], is_probability, target.take(rows))

    weights = np.zeros(len(summaries))
    weights[list(alive)] = stack.weights
    estimators = []
    for index in np.flatnonzero(weights).tolist():
        try:
            estimators.append(search.refit(index))
        except Exception:
            summaries[index] = Failure(traceback.format_exc())
            return blend_candidates(search, summaries)
    model = CandidateBlend(
        estimators=estimators,
        pos_index=target.pos_index,
        stack=stack.take(np.flatnonzero(stack.weights)),
        calibration=calibration,
    )
    log_odds = calibration.log_odds(stack.score(scores))
    log_odds[rows] = cross_fit(scores[:, rows], is_probability, target.take(rows))
    return FittedBlend(
        classifier=BlendedClassifier.of(model, target),
        weights=weights,
        out_of_fold_risk=expit(log_odds),
    )


def fit_stack(
    scores: Array, is_probability: Mask, target: Target
) -> tuple[Stack, Calibration]:
    """Calibrate each part's out-of-fold scores, weigh them, and calibrate the mean.

    `scores` has the shape (n_parts, n_rows), and `is_probability` (n_parts,).
    """
    share = np.average(target.positive, weights=target.population_weight)
    floor = PROBABILITY_FLOOR * min(share, 1 - share)
    unbounded = _unbounded(scores, is_probability, floor)
    lines = np.array([fit_line(part, target) for part in unbounded])
    log_odds = _along_lines(unbounded, lines)
    equal = np.full(len(scores), 1 / len(scores))
    weights = blend_weights(log_odds, target, equal)
    calibration = fit_calibration(weights @ log_odds, target, may_curve=True)
    stack = Stack(
        is_probability=is_probability, floor=floor, lines=lines, weights=weights
    )
    return stack, calibration


def cross_fit(scores: Array, is_probability: Mask, target: Target) -> Array:
    """Return log-odds of shape (n_rows,), each from a stack fitted without its row."""
    folds = deal_folds(target, N_STACKING_FOLDS, seed=0)
    if folds is None:  # One class is a single row or group.
        stack, calibration = fit_stack(scores, is_probability, target)
        return calibration.log_odds(stack.score(scores))
    log_odds = np.empty(len(folds))
    for fold in range(folds.max() + 1):
        held = folds == fold
        others = target.take(~held)
        stack, calibration = fit_stack(scores[:, ~held], is_probability, others)
        log_odds[held] = calibration.log_odds(stack.score(scores[:, held]))
    return log_odds


def _along_lines(scores: Array, lines: Array) -> Array:
    """Give each part's scores its own slope and intercept."""
    slopes, intercepts = lines.T
    return slopes[:, None] * scores + intercepts[:, None]


def _unbounded(scores: Array, is_probability: Mask, floor: float) -> Array:
    """Turn the parts' probabilities into log-odds, and keep their decision scores."""
    # Infinite decision scores arrive as the largest float, whose square overflows.
    unbounded = np.clip(scores, -1e100, 1e100)
    risk = scores[is_probability]
    unbounded[is_probability] = np.log((risk + floor) / (1 - risk + floor))
    return unbounded
