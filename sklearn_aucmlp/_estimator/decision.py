"""Check `threshold`, turn it into a cut-off, and warn if that cut-off is useless.

All estimators use these functions, so that they treat the parameter alike.
"""

import math
from numbers import Real
from typing import Any

import numpy as np

from .._table.target import Target
from .._utils.caller import warn_caller
from .._utils.parameters import check_number
from .._utils.typing import Array, Mask
from ..metrics._roc import roc_points
from ..metrics._rules import (
    RULES_IN_WORDS,
    MinSensitivity,
    MinSpecificity,
    Rule,
    is_rule,
)
from ..metrics._threshold import operating_point

# A rule's cut-off has drifted if the odds of a row being flagged change by this factor,
# and enough rows change sides to rule out chance. A test on weak signals checks that
# these limits catch nearly all failed cut-offs, and seldom warn of a good one.
_DRIFT_FACTOR = 2.5
_DRIFT_ROWS = 10
_TRIED_ROWS = 5000  # enough to see what share a cut-off flags

# It may well flag no row of a rare class, so it is never warned of.
DEFAULT_THRESHOLD = 0.5

Scored = tuple[Mask, Array]  # some rows' classes and scores, each of shape (n_rows,)


def check_threshold(threshold: Any, *, probability: bool = True) -> None:
    """Require a cut-off rule or a number, which for probabilities lies in [0, 1]."""
    if is_rule(threshold):
        return
    if not isinstance(threshold, Real):
        raise ValueError(
            f"threshold must be a number, {RULES_IN_WORDS}; got {threshold!r}."
        )
    low, high = (0, 1) if probability else (-math.inf, math.inf)
    check_number("threshold", threshold, low, high)


def resolve_threshold(
    threshold: float | Rule,
    target: Target,
    score: Array,
    *,
    probability: bool = True,
    rows: Array | None = None,
) -> float:
    """Return a numeric `threshold` unchanged, or the cut-off that a rule picks.

    `score` has the shape (n_scores,), and `target` must hold both classes. If a
    repeated cross-validation scored some rows several times, `rows` gives the row of
    each score. The scale of the weights does not matter, and only a rule with a
    confidence uses the groups.
    """
    if not isinstance(threshold, Rule):
        return float(threshold)
    if target.groups is None or not getattr(threshold, "confidence", None):
        target = target._replace(groups=rows)
    roc = roc_points(target, score)
    cut = float(operating_point(threshold, roc).threshold)
    # Distances from an infinite cut-off would lose the ranking, so stop at the edge.
    if cut == -math.inf:
        return 0.0 if probability else float(roc.scores[-1])
    if cut == math.inf:
        above_all = math.nextafter(roc.scores[0], math.inf)
        return max(above_all, 1.0) if probability else above_all
    return cut


def fit_threshold(threshold: float | Rule, target: Target, risk: Array) -> float:
    """Return the cut-off for a final model's risks, and warn if it is useless."""
    cut = resolve_threshold(threshold, target, risk)
    if threshold != DEFAULT_THRESHOLD:
        warn_if_threshold_fails(threshold, cut, tried=(target.positive, risk))
    return cut


def rows_to_try(target: Target) -> Array:
    """Return a sample of the training rows, on which to try a cut-off."""
    counted = np.flatnonzero(target.weight_or_ones)
    return np.sort(np.random.default_rng(0).permutation(counted)[:_TRIED_ROWS])


def warn_if_threshold_fails(
    threshold: float | Rule, cut: float, tried: Scored, found: Scored | None = None
) -> None:
    """Warn if a cut-off is useless on the final model's scores.

    `tried` holds those scores of some training rows, and `found` the held-out scores on
    which the cut-off was chosen. Any cut-off fails if it flags every row or none. A
    rule that aims at a rate also fails if it flags far fewer rows than it allows, or a
    share far from that in `found`. That happens when the final model's scores are on
    another scale than those of the folds' models.
    """
    positive, score = tried
    is_number = not isinstance(threshold, Rule)
    flagged = score >= cut
    if flagged.all() or not flagged.any():
        fault = (
            f"flags {'every' if flagged.all() else 'no'} training row: the fitted "
            f"model's scores run from {score.min():.4g} to {score.max():.4g}"
        )
    elif not isinstance(threshold, Rule) or isinstance(threshold, str):
        return  # Numbers and the named rules aim at no rate.
    elif _wastes_its_allowance(threshold, flagged, positive):
        fault = f"flags {flagged.mean():.1%} of the training rows, far from its aim"
    elif found is None:
        return
    else:
        was_positive, held_out_score = found
        was_flagged = held_out_score >= cut
        if not _has_drifted(flagged, positive, was_flagged, was_positive):
            return
        fault = (
            f"flagged {was_flagged.mean():.1%} of the held-out rows on which it was "
            f"found, but flags {flagged.mean():.1%} of the training rows"
        )
    advice = (
        "Choose a threshold among those scores, or a rule such as 'youden'."
        if is_number
        else "The signal may be too weak, or a class too small, for this rule."
    )
    warn_caller(
        f"The cut-off {cut:.4g} from threshold={threshold!r} {fault}. Do not rely on "
        f"predict; the ranking is not affected. {advice}"
    )


def signed_decision(margin: Array, is_positive: Mask, pos_index: int) -> Array:
    """Return values that are above 0 exactly where ``classes_[1]`` is predicted.

    ``margin`` grows with the score of ``pos_label`` and is about 0 at the cut-off.
    ``is_positive``, the exact ``score >= threshold_``, settles the sign there.
    """
    if pos_index == 0:
        margin = -margin
        is_positive = ~is_positive
    tiny = np.finfo(margin.dtype).tiny
    return np.where(is_positive, np.maximum(margin, tiny), np.minimum(margin, 0.0))


def _wastes_its_allowance(rule: Rule, flagged: Mask, positive: Mask) -> bool:
    """Tell whether most of a class is missed, though the rule allows far more flags."""
    match rule:
        case MinSpecificity(specificity=rate, confidence=None):
            wanted = positive
        case MinSensitivity(sensitivity=rate, confidence=None):
            flagged = ~flagged
            wanted = ~positive
        case _:
            return False
    allowed = (1 - rate) * len(flagged)
    return bool(
        max(_DRIFT_FACTOR * flagged.sum(), flagged.sum() + _DRIFT_ROWS) < allowed
        and 2 * flagged[wanted].sum() < wanted.sum()
    )


def _has_drifted(
    flagged: Mask, positive: Mask, was_flagged: Mask, was_positive: Mask
) -> bool:
    """Tell whether the flagged share has moved too far from the held-out rows'."""
    now = flagged.mean()
    before = was_flagged.mean()
    if now > before:  # the same fault, seen from the other class
        return _has_drifted(~flagged, ~positive, ~was_flagged, ~was_positive)
    # A model that overfits also flags fewer training rows, because it has fewer false
    # positives there. So it counts as drift only if the sensitivity has not risen.
    return bool(
        _DRIFT_FACTOR * now * (1 - before) < before * (1 - now)
        and (before - now) * len(flagged) >= _DRIFT_ROWS
        and positive.any()
        and flagged[positive].mean() <= was_flagged[was_positive].mean()
        and not flagged[positive].all()
    )
