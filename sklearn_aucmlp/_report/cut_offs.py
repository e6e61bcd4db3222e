"""Cut a model's scores at a number, or by a rule."""

import math

import numpy as np

from .._utils.typing import Array, Mask
from ..metrics._rules import ROUNDING, Rule, TopShare
from ..metrics._threshold import cut_below, cut_off_on
from .evaluation import Evaluation, Predictions


def cut(
    evaluation: Evaluation, predictions: Predictions, threshold: float | Rule
) -> Predictions:
    """Return the predictions with another cut-off.

    A rule raises a ValueError if it cannot be met.
    """
    found = predictions._replace(fold_thresholds=(), tuned_cut_off=False)
    if not isinstance(threshold, Rule):
        found = found._replace(flagged=found.score >= threshold, threshold=threshold)
    elif isinstance(threshold, TopShare):
        found = _top_of_each_fold(evaluation, found, threshold)
    elif evaluation.n_folds > 1:
        found = _by_the_other_folds(evaluation, found, threshold)
    else:
        at = rule_cut_off(evaluation, found, threshold, evaluation.usable(found))
        found = found._replace(
            flagged=found.score >= at, threshold=at, tuned_cut_off=True
        )
    return found._replace(
        final_cut_offs=_final_cut_offs(evaluation, found, threshold),
        cut_off_jumps=0.0,
    )


def _final_cut_offs(
    evaluation: Evaluation, found: Predictions, threshold: float | Rule
) -> Array | None:
    """Return where a fit on all rows would be cut, once for each fold.

    For a rule, that is the cut-off that it gives on all held-out scores.
    """
    if not evaluation.is_for_final_fit:
        return None
    if not isinstance(threshold, Rule):
        return np.full(evaluation.n_folds, threshold)
    shares_a_scale = found.has_one_scale and not evaluation.fold_sites
    if isinstance(threshold, TopShare) and not shares_a_scale:
        return None  # Each site or fit flags its own top share.
    at = rule_cut_off(evaluation, found, threshold, evaluation.usable(found))
    return np.full(evaluation.n_folds, at)


def rule_cut_off(
    evaluation: Evaluation, predictions: Predictions, rule: Rule, rows: Mask
) -> float:
    """Return the cut-off that a rule chooses on some rows."""
    target = evaluation.target.take(rows)
    if not target.has_both_classes:
        raise ValueError(f"The rule {rule} needs both classes to choose a cut-off.")
    return float(cut_off_on(target, predictions.score[rows], rule, "The rule"))


def _by_the_other_folds(
    evaluation: Evaluation, predictions: Predictions, rule: Rule
) -> Predictions:
    """Cut each fold where the rule cuts the held-out scores of all other rows."""
    assert evaluation.folds is not None
    usable = evaluation.usable(predictions)
    observations = evaluation.observations
    cuts = []
    for fold in range(evaluation.n_folds):
        # A repeated cv also tests this fold's rows in other folds.
        is_own = np.isin(observations, observations[evaluation.folds == fold])
        cuts.append(rule_cut_off(evaluation, predictions, rule, usable & ~is_own))
    flagged = predictions.score >= np.array(cuts)[evaluation.folds]
    if len(set(cuts)) == 1:
        return predictions._replace(flagged=flagged, threshold=cuts[0])
    return predictions._replace(
        flagged=flagged, threshold=math.nan, fold_thresholds=tuple(cuts)
    )


def _top_of_each_fold(
    evaluation: Evaluation, predictions: Predictions, rule: TopShare
) -> Predictions:
    """Flag the top share of each fold. That needs no labels, and no common scale."""
    score = predictions.score
    weight = evaluation.target.population_weight
    flagged = np.zeros(len(score), bool)
    cuts = []
    for rows in evaluation.by_fold(evaluation.usable(predictions)):
        distinct, step = np.unique(-score[rows], return_inverse=True)
        shares = np.cumsum(np.bincount(step, weight[rows])) / weight[rows].sum()
        count = int(np.count_nonzero(shares <= rule.share + ROUNDING))
        flagged[rows] = step < count
        cuts.append(cut_below(-distinct, count))
    threshold = cuts[0] if len(set(cuts)) == 1 else math.nan
    return predictions._replace(flagged=flagged, threshold=threshold)
