"""Give the rates at a cut-off, with intervals that allow for how it came about."""

import math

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

Margins = dict[str, tuple[float, float]]  # by the names of the rates


def rates_of(evaluation: Evaluation, predictions: Predictions, rows: Mask) -> Rates:
    """Return the counts and the rates of some rows."""
    assert predictions.flagged is not None
    target = evaluation.take(rows)
    level = level_of_rates(evaluation, predictions)
    rates = confusion_rates(target, predictions.flagged[rows], level)
    margins = _margins_of_cut_off(evaluation, predictions, rows)
    widened = {name: _widened(getattr(rates, name), margins, name) for name in RATES}
    return rates._replace(**widened)  # type: ignore[arg-type]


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
        share = Estimate(*np.clip(limits, 0, 1).tolist())
    return _widened(
        share, _margins_of_cut_off(evaluation, predictions, rows), "flagged"
    )


def level_of_rates(evaluation: Evaluation, predictions: Predictions) -> Level:
    """Return the level of the rates' intervals, which a tuned cut-off widens."""
    level = evaluation.level(predictions)
    if predictions.tuned_cut_off:
        return level._replace(widening=level.widening * _TUNED_WIDENING)
    return level


def _margins_of_cut_off(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> Margins:
    """Return the mean of each rate over the fits' cut-offs, and how far it may move."""
    if (cut_offs := compare_cut_offs(evaluation, predictions)) is None:
        return {}
    target = evaluation.target.take(rows)
    scores = cut_offs.scores[rows]
    by_fit = [_plain_rates(target, scores >= place) for place in cut_offs.places]
    margins = {}
    for name in "flagged", *RATES:
        values = np.array([rates[name] for rates in by_fit])
        if len(values := values[~np.isnan(values)]) > 1:
            margins[name] = values.mean(), cut_offs.reach * values.std(ddof=1)
    return margins


def _plain_rates(target: Target, flagged: Mask) -> dict[str, float]:
    cells = 2 * flagged + target.positive
    tn, fn, fp, tp = np.bincount(cells, target.population_weight, 4)
    with np.errstate(invalid="ignore"):
        return {
            "flagged": (tp + fp) / (tp + fp + tn + fn),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "ppv": tp / (tp + fp),
            "npv": tn / (tn + fn),
        }


def _widened(rate: Estimate, margins: Margins, name: str) -> Estimate:
    """Add to a rate's interval how far it moves with the cut-off."""
    if name not in margins or math.isnan(rate.value):
        return rate
    value = rate.value
    centre, margin = margins[name]
    down = _combined(value - rate.lower, margin + value - centre, room=value)
    up = _combined(rate.upper - value, margin + centre - value, room=1 - value)
    return Estimate(value, value - down, value + up)


def _combined(first: float, second: float, room: float) -> float:
    """Add two margins as independent errors, but stay within the `room`."""
    if second <= 0 or room == 0:
        return first
    return min(math.sqrt(first**2 + second**2 * (1 - (first / room) ** 2)), room)
