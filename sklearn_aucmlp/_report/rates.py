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


class _FinalCut(NamedTuple):
    """Where a fit on all rows would cut some entries."""

    flagged: Mask  # (n_rows,), at the middle one of the fits' cut-offs
    margins: dict[str, float]  # how far each rate may move with the cut-off


def rates_of(evaluation: Evaluation, predictions: Predictions, rows: Mask) -> Rates:
    """Return the counts and the rates of some rows."""
    assert predictions.flagged is not None
    target = evaluation.take(rows)
    level = level_of_rates(evaluation, predictions)
    rates = confusion_rates(target, predictions.flagged[rows], level)
    if (cut := _final_cut(evaluation, predictions, rows)) is None:
        return rates
    final = confusion_rates(target, cut.flagged, level)

    def widened(name: str) -> Estimate:
        return _taking_in(getattr(rates, name), getattr(final, name), cut.margins[name])

    return rates._replace(
        sensitivity=widened("sensitivity"),
        specificity=widened("specificity"),
        ppv=widened("ppv"),
        npv=widened("npv"),
    )


def flagged_share(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> Estimate:
    """Return the share of some rows that are flagged."""
    assert predictions.flagged is not None
    target = evaluation.take(rows)
    level = level_of_rates(evaluation, predictions)
    share = _share(target, predictions.flagged[rows], level)
    if (cut := _final_cut(evaluation, predictions, rows)) is None:
        return share
    return _taking_in(share, _share(target, cut.flagged, level), cut.margins["flagged"])


def level_of_rates(evaluation: Evaluation, predictions: Predictions) -> Level:
    """Return the level of the rates' intervals, which a tuned cut-off widens."""
    level = evaluation.level(predictions)
    if predictions.tuned_cut_off:
        return level._replace(widening=level.widening * _TUNED_WIDENING)
    return level


def _share(target: Target, flagged: Mask, level: Level) -> Estimate:
    if target.class_weight is None:
        return share_interval(target, flagged, np.ones_like(flagged), level)
    limits = mean_interval(target, flagged * 1.0, np.ones((2, 1)), level)
    return Estimate._make(np.clip(limits, 0, 1).tolist())


def _final_cut(
    evaluation: Evaluation, predictions: Predictions, rows: Mask
) -> _FinalCut | None:
    """Return None unless the folds' fits stand in for a fit on all rows."""
    if (cut_offs := compare_cut_offs(evaluation, predictions)) is None:
        return None
    target = evaluation.target.take(rows)
    scores = cut_offs.scores[rows]
    by_fit = [_plain_rates(target, scores >= place) for place in cut_offs.places]
    margins = {}
    for name in ("flagged", *RATES):
        values = np.array([rates[name] for rates in by_fit])
        values = values[~np.isnan(values)]
        margins[name] = cut_offs.reach * values.std(ddof=1) if len(values) > 1 else 0.0
    return _FinalCut(flagged=cut_offs.flagged[rows], margins=margins)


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


def _taking_in(rate: Estimate, final: Estimate, margin: float) -> Estimate:
    """Extend a rate's interval over that at the final cut-off, which may still move."""
    if math.isnan(rate.value):
        return rate
    if math.isnan(final.value):  # as is a PPV if no row is flagged
        final = rate
    down = _combined(final.value - final.lower, margin, room=final.value)
    up = _combined(final.upper - final.value, margin, room=1 - final.value)
    return rate._replace(
        lower=min(rate.lower, final.value - down),
        upper=max(rate.upper, final.value + up),
    )


def _combined(first: float, second: float, room: float) -> float:
    """Add two margins as independent errors, but stay within the `room`."""
    if first >= room:
        return room
    return min(math.sqrt(first**2 + second**2 * (1 - (first / room) ** 2)), room)
