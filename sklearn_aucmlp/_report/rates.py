"""Give the rates at a cut-off, with intervals that allow for how it came about."""

import math
from typing import NamedTuple

import numpy as np

from .._table.target import Target
from .._utils.typing import Mask
from ..metrics._estimates import mean_interval
from ..metrics._intervals import Estimate, Level
from ..metrics._rates import Rates, confusion_rates, share_interval
from .evaluation import Evaluation, Predictions
from .stability import compare_cut_offs

RATES = ("sensitivity", "specificity", "ppv", "npv")
# A rule that chose a cut-off by these rows' labels flatters the rates at it. With this
# factor on their standard errors, they keep their coverage in benchmarks/validity.py.
_TUNED_WIDENING = 1.2


class _Movement(NamedTuple):
    """How a rate moves between the cut-offs of the folds' fits."""

    centre: float  # its mean over those cut-offs
    margin: float  # how far from there a final fit's cut-off may take it


def rates_of(evaluation: Evaluation, predictions: Predictions, rows: Mask) -> Rates:
    """Return the counts and the rates of some rows."""
    assert predictions.flagged is not None
    target = evaluation.take(rows)
    level = level_of_rates(evaluation, predictions)
    rates = confusion_rates(target, predictions.flagged[rows], level)
    moves = _movements(evaluation, predictions, rows)
    return rates._replace(
        sensitivity=_widened(rates.sensitivity, moves.get("sensitivity")),
        specificity=_widened(rates.specificity, moves.get("specificity")),
        ppv=_widened(rates.ppv, moves.get("ppv")),
        npv=_widened(rates.npv, moves.get("npv")),
    )


def flagged_share(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> Estimate:
    """Return the share of some rows that are flagged."""
    assert predictions.flagged is not None
    target = evaluation.take(rows)
    flagged = predictions.flagged[rows]
    level = level_of_rates(evaluation, predictions)
    if target.class_weight is None:
        share = share_interval(target, flagged, np.ones_like(flagged), level)
    else:
        limits = mean_interval(target, flagged * 1.0, np.ones((2, 1)), level)
        share = Estimate._make(np.clip(limits, 0, 1).tolist())
    moves = _movements(evaluation, predictions, rows)
    return _widened(share, moves.get("flagged"))


def level_of_rates(evaluation: Evaluation, predictions: Predictions) -> Level:
    """Return the level of the rates' intervals, which a tuned cut-off widens."""
    level = evaluation.level(predictions)
    if predictions.tuned_cut_off:
        return level._replace(widening=level.widening * _TUNED_WIDENING)
    return level


def _movements(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> dict[str, _Movement]:
    """Return how each rate moves with the cut-off, if the fits' cut-offs differ."""
    if (cut_offs := compare_cut_offs(evaluation, predictions)) is None:
        return {}
    target = evaluation.target.take(rows)
    scores = cut_offs.scores[rows]
    by_fit = [_plain_rates(target, scores >= place) for place in cut_offs.places]
    moves = {}
    for name in ("flagged", *RATES):
        values = np.array([rates[name] for rates in by_fit])
        values = values[~np.isnan(values)]
        if len(values) > 1:
            margin = cut_offs.reach * values.std(ddof=1)
            moves[name] = _Movement(centre=values.mean(), margin=margin)
    return moves


def _plain_rates(target: Target, flagged: Mask) -> dict[str, float]:
    cells = 2 * flagged + target.positive
    tn, fn, fp, tp = np.bincount(cells, target.population_weight, minlength=4)
    with np.errstate(invalid="ignore"):
        return {
            "flagged": (tp + fp) / (tp + fp + tn + fn),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "ppv": tp / (tp + fp),
            "npv": tn / (tn + fn),
        }


def _widened(rate: Estimate, movement: _Movement | None) -> Estimate:
    """Add to a rate's interval how far it moves with the cut-off."""
    if movement is None or math.isnan(rate.value):
        return rate
    value = rate.value
    centre, margin = movement
    down = _combined(value - rate.lower, margin + value - centre, room=value)
    up = _combined(rate.upper - value, margin + centre - value, room=1 - value)
    return Estimate(value, value - down, value + up)


def _combined(first: float, second: float, room: float) -> float:
    """Add two margins as independent errors, but stay within the `room`."""
    if second <= 0 or room == 0:
        return first
    return min(math.sqrt(first**2 + second**2 * (1 - (first / room) ** 2)), room)
