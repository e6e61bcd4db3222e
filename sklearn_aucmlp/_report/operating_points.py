"""Compute the rates and net benefit at a report's `operating_points`."""

import math
from collections.abc import Iterator, Sequence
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
MAX_POINTS = 100  # each takes a column of the page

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
            point: _cut(evaluation, predictions, point)
            for point in points
            if predictions.is_probability or isinstance(point, TopShare)
        }
        for subgroup, rows in evaluation.subgroups(evaluation.usable(predictions)):
            records += [
                (model, subgroup, str(point), cut.threshold, metric, *estimate)
                for point, cut in cuts.items()
                for metric, estimate in _measure(evaluation, cut, point, subgroup, rows)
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
    subgroups = evaluation.subgroups(evaluation.usable()) if risks else []
    for (subgroup, members), risk in product(subgroups, risks):
        everyone = first._replace(is_probability=False, flagged=np.ones_like(members))
        for name, other in [*baselines, (FLAG_ALL, everyone)]:
            rows = members & evaluation.usable(first, other)
            theirs = other.score >= risk if other.is_probability else other.flagged
            if theirs is not None and evaluation.can_show(rows, subgroup):
                target, level = evaluation.take(rows), evaluation.level(first, other)
                flagged = first.score[rows] >= risk
                lead = net_benefit(target, flagged, risk, level, theirs[rows])
                records.append((model, subgroup, str(risk), name, *lead))
    return as_columns(LEAD_COLUMNS, records)


def _cut(evaluation: Evaluation, predictions: Predictions, point: Point) -> Predictions:
    """Flag the rows whose risk reaches a point, or the top share of each fold."""
    score, weight = predictions.score, evaluation.target.population_weight
    predictions = predictions._replace(fold_thresholds=(), tuned_cut_off=False)
    if isinstance(point, float):
        return predictions._replace(flagged=score >= point, threshold=point)
    flagged, cuts = np.zeros(len(score), bool), []
    for rows in evaluation.by_fold(evaluation.usable(predictions)):
        distinct, step = np.unique(-score[rows], return_inverse=True)
        shares = np.cumsum(np.bincount(step, weight[rows])) / weight[rows].sum()
        count = int(np.count_nonzero(shares <= point.share + ROUNDING))
        flagged[rows] = step < count
        cuts.append(cut_below(-distinct, count))
    threshold = cuts[0] if len(set(cuts)) == 1 else math.nan
    # A cut-off for each fold is itself fitted, and gets the intervals of a fit.
    is_fitted = predictions.cross_validated or len(cuts) > 1
    cut = predictions._replace(flagged=flagged, threshold=threshold)
    return cut._replace(cross_validated=is_fitted, near_chance=False)


def _measure(
    evaluation: Evaluation, cut: Predictions, point: Point, subgroup: str, rows: Mask
) -> Iterator[tuple[str, Estimate]]:
    """Yield the metrics of the rows that are flagged at one operating point."""
    assert cut.flagged is not None
    rates = rates_of(evaluation, cut, rows)
    yield "flagged", flagged_share(evaluation, cut, rows)
    yield from ((name, getattr(rates, name)) for name in RATES)
    ratios = likelihood_ratios(rates.sensitivity, rates.specificity)
    yield from zip(("positive_lr", "negative_lr"), ratios, strict=True)
    shared = rows & evaluation.with_all_risks()
    if isinstance(point, float) and evaluation.can_show(shared, subgroup):
        target, level = evaluation.take(shared), evaluation.level(cut)
        yield "net_benefit", net_benefit(target, cut.flagged[shared], point, level)
