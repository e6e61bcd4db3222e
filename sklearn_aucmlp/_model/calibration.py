"""Turn scores into log-odds, by maps that keep their order.

A *line* is an array of a slope and an intercept, as in Platt's scaling. A *curvature*
is an array of a size, a knot and a width. It adds ``size * hypot(x - knot, width)`` to
the line's log-odds x, which makes them steeper on one side of the knot.
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from .._table.target import Target
from .._utils.logistic import information, logistic_regression
from .._utils.typing import Array, Mask

IDENTITY = np.array([1.0, 0.0])
NO_CURVATURE = np.array([0.0, 0.0, 1.0])
# The least slope, in log-odds per standard deviation of the score. A flat or falling
# line would lose the ranking.
MIN_SLOPE = 1e-3
MAX_CURVATURE = 0.7  # The map rises for any size under 1, and this leaves a margin.
MIN_CURVATURE_EVIDENCE = 4.0  # a squared z-value, so two standard errors
# In simulations, a line understated the top risks of a class this rare. With this many
# rows of it, the curvature is used even if it is not significant.
RARE_SHARE = 0.01
RARE_COUNT = 100


@dataclass(frozen=True, eq=False)
class Calibration:
    """The map from a model's score to its log-odds.

    Attributes
    ----------
    line : ndarray of shape (2,)
        It is applied first.
    curvature : ndarray of shape (3,)
        It is applied to the result of the line.
    recalibration : ndarray of shape (2,)
        A last line, for another site.
    base_variance : float
        The sampling variance of the base rate's log-odds, in the rows that last set it.
    """

    line: Array
    curvature: Array = field(default_factory=NO_CURVATURE.copy)
    recalibration: Array = field(default_factory=IDENTITY.copy)
    base_variance: float = 0.0

    def log_odds(self, score: Any) -> Any:
        """Apply all three maps to a score, or to an array of them."""
        slope, intercept = self.line.tolist()
        log_odds = slope * score + intercept
        size, knot, width = self.curvature.tolist()
        if size:
            log_odds = log_odds + size * np.hypot(log_odds - knot, width)
        return self.recalibrated(log_odds)

    @property
    def is_curved(self) -> bool:
        size, _, _ = self.curvature
        return bool(size)

    def recalibrated(self, log_odds: Any) -> Any:
        """Apply only the recalibration, to log-odds from the time of the fit."""
        slope, intercept = self.recalibration.tolist()
        return slope * log_odds + intercept

    def secants(self, score: float, changes: Array) -> Array:
        """Return the slope of `log_odds` between `score` and ``score + changes``.

        `changes` and the result have the shape (n_rows,). Explanations multiply by
        these slopes, so that the contributions still add up after the curvature.
        """
        slope, intercept = self.line
        size, knot, width = self.curvature
        last_slope, _ = self.recalibration
        before = slope * score + intercept - knot
        after = before + slope * changes
        # This is the secant of the hypot, in a form that holds for a change of 0 too.
        turn = (before + after) / (np.hypot(before, width) + np.hypot(after, width))
        return last_slope * (1 + size * turn) * slope

    def followed_by(self, slope: float, intercept: float) -> Self:
        """Return the calibration whose log-odds pass through a rising line as well."""
        size, knot, width = self.curvature
        return replace(
            self,
            line=slope * self.line + np.array([0, intercept]),
            curvature=np.array([size, slope * knot + intercept, slope * width]),
        )


def fit_calibration(
    score: Array, target: Target, *, may_curve: bool, line: Array | None = None
) -> Calibration:
    """Calibrate a blend's held-out scores, for the target's prevalence if it has one.

    Pass the `line` if it is known already.
    """
    line = fit_line(score, target) if line is None else line
    curvature = NO_CURVATURE
    if may_curve:
        line, curvature = fit_curvature(score, target, line)
    calibration = Calibration(line, curvature, base_variance=base_variance(target))
    # So far the risks suit the rows as they were sampled.
    shift = target.at_prevalence(target.prevalence).prevalence_shift
    return calibration.followed_by(slope=1.0, intercept=shift)


def base_variance(target: Target) -> float:
    """Return the sampling variance of the log-odds of the share of positives.

    For plain rows it is 1 / positives + 1 / negatives. A prevalence is taken as exact.
    """
    if target.prevalence is not None:
        return 0.0
    positive = target.positive
    weight = target.weight_or_ones
    totals = np.where(positive, weight[positive].sum(), -weight[~positive].sum())
    influence = weight / totals
    if target.groups is not None:
        influence = np.bincount(target.groups, influence)
    return float(influence @ influence)


def fit_line(score: Array, target: Target) -> Array:
    """Return a positive slope and an intercept that turn scores into log-odds.

    Rows with a score of NaN have no say.
    """
    rows = _balance(score, target)
    line = fit_standardised(rows.score, rows.labels, rows.weight)
    return line + np.array([0, rows.shift])


def fit_curvature(score: Array, target: Target, line: Array) -> tuple[Array, Array]:
    """Fit a curvature on top of a `line`. Return the refitted line and the curvature.

    A network's score is bounded, so a line alone leaves the top risks too low. The knot
    is at the median of the rarer class.
    """
    slope, intercept = line
    rows = _balance(slope * score + intercept, target)
    shift = rows.shift
    log_odds = rows.score - shift  # These suit the balanced weights.
    knot = np.median(log_odds[rows.is_rarer])
    width = max(log_odds.std() / 2, 1e-6)
    curve = np.hypot(log_odds - knot, width)
    size = _size_of_curve(curve, log_odds, rows)
    if not size:
        return line, NO_CURVATURE

    # The curved log-odds get a line of their own, which is then merged with the first.
    curved = log_odds + size * curve
    slope, intercept = fit_standardised(curved, rows.labels, rows.weight)
    line = slope * line + np.array([0, intercept + shift - slope * shift])
    return line, np.array([size, slope * knot + intercept + shift, slope * width])


class _Balanced(NamedTuple):
    """The rows that have a score, with each class's weights scaled to the same mean.

    Attributes
    ----------
    score, labels, weight : ndarray of shape (n_rows,)
        The labels are softened, and the weights sum to 1.
    shift : float
        It takes fitted log-odds back to the class balance of the original weights.
    target : Target
        That of these rows, with the original weights.
    """

    score: Array
    labels: Array
    weight: Array
    shift: float
    target: Target

    @property
    def is_rarer(self) -> Mask:
        positive = self.target.positive
        return positive if positive.mean() < 0.5 else ~positive


def _balance(score: Array, target: Target) -> _Balanced:
    """Even out the weights, since labels are softened by the numbers of rows."""
    scored = ~np.isnan(score)
    if not scored.all():
        score = score[scored]
        target = target.take(scored)
    positive = target.positive
    weight = target.weight_or_ones
    of_positives = weight[positive].mean()
    of_negatives = weight[~positive].mean()
    return _Balanced(
        score=score,
        labels=softened_labels(target),
        weight=weight / np.where(positive, of_positives, of_negatives) / len(weight),
        shift=float(np.log(of_positives / of_negatives)),
        target=target,
    )


def _size_of_curve(curve: Array, log_odds: Array, rows: _Balanced) -> float:
    """Return how much of a curve to add to the log-odds, or 0 without evidence."""
    # A logistic regression on both gives the curve's coefficient and its variance.
    design = np.stack([curve, log_odds, np.ones(len(log_odds))])
    coefficients = logistic_regression(design, rows.labels, rows.weight)
    size, slope, _ = coefficients
    fitted = expit(coefficients @ design)
    counts = count_independent(rows.target)
    precision = counts.sum() * information(design, fitted, rows.weight)
    variance = np.linalg.pinv(precision)[0, 0]
    if slope <= 0 or not variance > 0:
        return 0.0

    is_very_rare = counts.min() >= RARE_COUNT and rows.is_rarer.mean() < RARE_SHARE
    steepens_rare_end = (size > 0) == (rows.target.positive.mean() < 0.5)
    if is_very_rare and steepens_rare_end:
        size /= slope
    elif size**2 > MIN_CURVATURE_EVIDENCE * variance:
        size *= (1 - variance / size**2) / slope  # Its variance shrinks it toward 0.
    else:
        return 0.0
    return float(np.clip(size, -MAX_CURVATURE, MAX_CURVATURE))


def fit_standardised(score: Array, labels: Array, weight: Array) -> Array:
    """Fit a logistic regression on the standardised score. The weights sum to 1."""
    centre = weight @ score
    spread = np.sqrt(weight @ (score - centre) ** 2)
    spread = spread if spread > 1e-12 else 1.0
    design = np.stack([(score - centre) / spread, np.ones(len(score))])
    slope, intercept = logistic_regression(design, labels, weight)
    if slope < MIN_SLOPE:
        slope = MIN_SLOPE
        intercept = logit(weight @ labels)
    return np.array([slope / spread, intercept - slope * centre / spread])


def softened_labels(target: Target) -> Array:
    """Draw the labels toward their mean: the less evidence there is, the further.

    That keeps the slope finite when the classes are separable. For classes of equal
    size these are Platt's targets. Unlike his, they preserve the mean of the labels at
    any class balance.
    """
    doubt = (1 / (count_independent(target) + 2)).sum()
    return (1 - doubt) * target.positive + doubt * target.positive.mean()


def count_independent(target: Target) -> Array:
    """Count the independent observations of the positive and the negative class.

    The result has the shape (2,), with the positive class first. A group of one class,
    such as a patient, counts once. In a group of both classes, such as a hospital, each
    row counts.
    """
    classes = target.positive, ~target.positive
    if target.groups is None:
        return np.count_nonzero(classes, axis=1)
    n_rows = np.array([np.bincount(target.groups, rows) for rows in classes], int)
    has_class = n_rows > 0  # (2, n_groups)
    is_mixed = has_class.all(axis=0)
    return np.where(is_mixed, n_rows, has_class).sum(axis=1)
