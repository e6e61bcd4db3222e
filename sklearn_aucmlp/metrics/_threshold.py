"""Apply a cut-off rule, and express the point that it picks as a threshold."""

import math
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from .._table.target import Target, require_pos_label
from .._utils.typing import Array
from ._rates import is_cut_off
from ._roc import ROCPoints, roc_points
from ._rules import RULES_IN_WORDS, Rule, choose_point, depends_on_pos_label, is_rule
from ._validation import check_ranking, has_both_classes


class OperatingPoint(NamedTuple):
    """A cut-off, and its rates on the rows from which it was found.

    Attributes
    ----------
    threshold : float
        A row is positive when its score is at least this. ``-inf`` calls every row
        positive and ``inf`` none. Integer scores beyond 2**52 get an exact integer.
    sensitivity : float
        The share of positive rows that are called positive.
    specificity : float
        The share of negative rows that are called negative.
    ppv : float
        The share of positive calls that are right; NaN if there are none.
    npv : float
        The share of negative calls that are right; NaN if there are none.
    """

    threshold: float
    sensitivity: float
    specificity: float
    ppv: float
    npv: float


def find_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    rule: Rule = "youden",
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> OperatingPoint:
    """Find where to cut a score.

    The cut-off is the midpoint of two neighbouring scores, or the upper one where no
    float lies between them. Of equally good cut-offs, the highest is returned.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        Scores, higher for the positive class.
    rule : {"youden", "kde"} or a rule object, default="youden"
        "youden" maximises sensitivity + specificity. "kde" does so after smoothing
        at Silverman's bandwidth, which steadies the cut-off on small samples. The
        objects are :class:`MinSensitivity`, :class:`MinSpecificity`,
        :class:`MinPrecision`, :class:`TopShare` and :class:`Cost`.
    pos_label : label, default=None
        The positive class. A rule that treats the classes differently needs it,
        unless the labels say which is positive, as 0 and 1 or "no" and "yes" do.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights. Their scale does not matter.
    groups : array-like of shape (n_samples,), default=None
        Labels, such as patients, of rows that belong together. "kde" and a rule
        with a confidence then count groups, not rows. Other rules ignore them.

    Returns
    -------
    OperatingPoint
        ``threshold, sensitivity, specificity, ppv, npv``. All are NaN, with a
        warning, if there is one class only.

    Examples
    --------
    >>> from sklearn_aucmlp.metrics import MinSensitivity, find_threshold
    >>> point = find_threshold([0, 1, 0, 1], [1, 2, 3, 4], rule=MinSensitivity(0.9))
    >>> point.threshold, point.sensitivity, point.specificity
    (1.5, 1.0, 0.5)
    """
    if not is_rule(rule):
        raise ValueError(f"rule must be {RULES_IN_WORDS}; got {rule!r}.")
    target, score = check_ranking(
        y_true, y_score, pos_label=pos_label, sample_weight=sample_weight, groups=groups
    )
    if not has_both_classes(target):
        return OperatingPoint(
            threshold=math.nan,
            sensitivity=math.nan,
            specificity=math.nan,
            ppv=math.nan,
            npv=math.nan,
        )
    if depends_on_pos_label(rule):
        require_pos_label(target, pos_label, f"the rule {rule}")
    return operating_point(rule, roc_points(target, score))


def cut_off_on(target: Target, score: Array, threshold: Any, name: str) -> float:
    """Turn a user's `threshold`, a rule or a number, into a number. None gives NaN."""
    if is_rule(threshold):
        return operating_point(threshold, roc_points(target, score)).threshold
    if not (threshold is None or is_cut_off(threshold)):
        allowed = f"a number, {RULES_IN_WORDS}"
        raise ValueError(f"{name} must be {allowed}; got {threshold!r}.")
    return math.nan if threshold is None else threshold


def operating_point(rule: Rule, roc: ROCPoints) -> OperatingPoint:
    """Apply a checked rule to a curve."""
    index = choose_point(rule, roc)
    tp = float(roc.tp[index])
    fp = float(roc.fp[index])
    fn = float(roc.tp[-1]) - tp
    tn = float(roc.fp[-1]) - fp
    return OperatingPoint(
        threshold=cut_below(roc.scores, index),
        sensitivity=float(roc.tpr[index]),
        specificity=float(roc.tnr[index]),
        ppv=tp / (tp + fp) if tp + fp else math.nan,
        npv=tn / (tn + fn) if tn + fn else math.nan,
    )


def cut_below(scores: Array, count: int) -> float:
    """Return a cut-off that exactly ``count`` of the descending scores reach."""
    if count == 0:
        return math.inf
    if count == len(scores):
        return -math.inf
    # Python numbers, except for long doubles, which keep their precision.
    upper = scores[count - 1].item()
    lower = scores[count].item()
    if scores.dtype.kind != "f":
        exact_as_float = max(abs(upper), abs(lower)) < 2**52
        return (upper + lower) / 2 if exact_as_float else (upper + lower + 1) // 2
    if lower == -math.inf:
        return upper
    middle = lower / 2 + upper / 2
    # NumPy rounds a Python float to the array's own type before comparing them.
    return middle if lower < scores.dtype.type(middle).item() <= upper else upper
