"""What follows from acting at a stated risk, or on a stated share of the rows."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from .._utils.columns import Columns, as_columns
from .._utils.typing import Mask
from ..metrics._estimates import net_benefit
from ..metrics._intervals import Estimate
from ..metrics._rates import is_cut_off, likelihood_ratios
from ..metrics._rules import ROUNDING, TopShare
from ..metrics._threshold import cut_below
from .evaluation import Evaluation, Predictions
from .fold_variance import RATES, flagged_share, rates_of

_WHERE = ("model", "subgroup", "point")
POINT_COLUMNS = (*_WHERE, "threshold", "metric", "value", "lower", "upper")
LEAD_COLUMNS = (*_WHERE, "baseline", "difference", "lower", "upper")
FLAG_ALL = "(flag all)"
MAX_POINTS = 100

Point: TypeAlias = float | TopShare


def read_points(points: Any) -> list[Point]:
    """Return risks and TopShare rules, each once."""
    if points is None:
        return []
    is_many = np.iterable(points) and not isinstance(points, str)
    checked: list[Point] = []
    for point in points if is_many else [points]:
        is_risk = is_cut_off(point) and 0 < point < 1
        if not (is_risk or isinstance(point, TopShare)):
            raise ValueError(
                "operating_points must list risks in (0, 1), such as 0.1 for 10%, or "
                f"TopShare rules; got {point!r}. Other rules look at the labels, which "
                "would flatter their rates."
            )
        checked.append(float(point) if is_risk else point)
        if len(checked) > MAX_POINTS:
            raise ValueError(f"A report takes at most {MAX_POINTS} operating_points.")
    return list(dict.fromkeys(checked))


def measure_points(evaluation: Evaluation, points: Sequence[Point]) -> Columns:
    """Return each model's metrics at each point. A risk needs probabilities."""
    has_risks = any(each.is_probability for each in evaluation.models.values())
    if not has_risks and any(isinstance(point, float) for point in points):
        raise ValueError(
            "operating_points holds a risk, but no model gives probabilities. Use "
            "TopShare, or cut a measurement with threshold."
        )
    records = []
    for model, predictions in evaluation.models.items():
        cuts = {
            point: _cut_at(evaluation, predictions, point)
            for point in points
            if predictions.is_probability or isinstance(point, TopShare)
        }
        for subgroup, members in evaluation.subgroups().items() if cuts else []:
            rows = members & evaluation.usable(predictions)
            records += [
                (model, subgroup, str(point), cut.threshold, metric, *estimate)
                for point, cut in cuts.items()
                if rows.any()
                for metric, estimate in _measure(evaluation, cut, rows, point).items()
                if not math.isnan(estimate.value)
            ]
    return as_columns(POINT_COLUMNS, records)


def measure_leads(evaluation: Evaluation, points: Sequence[Point]) -> Columns:
    """Return the first model's lead in net benefit at each risk, on shared rows.

    A baseline without probabilities takes part by its cut-off, if it has one.
    """
    (model, first), *baselines = evaluation.models.items()
    risks = [p for p in points if isinstance(p, float) and first.is_probability]
    records = []
    for (subgroup, members), risk in product(evaluation.subgroups().items(), risks):
        everyone = first._replace(is_probability=False, flagged=np.ones_like(members))
        for name, other in [*baselines, (FLAG_ALL, everyone)]:
            rows = members & evaluation.usable(first, other)
            theirs = other.score >= risk if other.is_probability else other.flagged
            if theirs is not None and rows.any():
                target, level = evaluation.take(rows), evaluation.level(first, other)
                lead = net_benefit(
                    target, first.score[rows] >= risk, risk, level, theirs[rows]
                )
                records.append((model, subgroup, str(risk), name, *lead))
    return as_columns(LEAD_COLUMNS, records)


def _cut_at(
    evaluation: Evaluation, predictions: Predictions, point: Point
) -> Predictions:
    """Flag the rows from a risk, or the top share of each fold."""
    score, weight = predictions.score, evaluation.target.population_weight
    if isinstance(point, float):
        return predictions._replace(
            flagged=score >= point, threshold=point, fold_thresholds=()
        )
    flagged, cuts = np.zeros(len(score), bool), []
    for rows in evaluation.by_fold(evaluation.usable(predictions)):
        distinct, step = np.unique(-score[rows], return_inverse=True)
        shares = np.cumsum(np.bincount(step, weight[rows])) / weight[rows].sum()
        count = int(np.count_nonzero(shares <= point.share + ROUNDING))
        flagged[rows] = step < count
        cuts.append(cut_below(-distinct, count))
    threshold = cuts[0] if len(set(cuts)) == 1 else math.nan
    return predictions._replace(
        flagged=flagged, threshold=threshold, fold_thresholds=()
    )


def _measure(
    evaluation: Evaluation, cut: Predictions, rows: Mask, point: Point
) -> dict[str, Estimate]:
    assert cut.flagged is not None
    target, level = evaluation.take(rows), evaluation.level(cut)
    rates = rates_of(evaluation, cut, rows)
    share = flagged_share(evaluation, cut, rows)
    found = {"flagged": share, **{name: getattr(rates, name) for name in RATES}}
    found["positive_lr"], found["negative_lr"] = likelihood_ratios(*rates[4:6])
    if isinstance(point, float):
        found["net_benefit"] = net_benefit(target, cut.flagged[rows], point, level)
    return found
