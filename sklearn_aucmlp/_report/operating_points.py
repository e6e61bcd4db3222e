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
from ..metrics._rules import RULES_IN_WORDS, Rule, is_rule
from .cut_offs import cut
from .evaluation import Evaluation, Predictions
from .rates import RATES, flagged_share, rates_of
from .stability import level_of_lead

_WHERE = ("model", "subgroup", "point")
POINT_COLUMNS = (*_WHERE, "threshold", "metric", "value", "lower", "upper")
LEAD_COLUMNS = (*_WHERE, "baseline", "difference", "lower", "upper")
FLAG_ALL = "(flag all)"
MAX_POINTS = 100  # each takes a column of the page

Point: TypeAlias = float | Rule
# Each model's predictions, cut at each of the points that apply to it.
Cuts: TypeAlias = dict[str, dict[Point, Predictions]]


def read_points(points: Any) -> list[Point]:
    """Return risks and rules, each once."""
    if points is None:
        return []
    is_many = np.iterable(points) and not isinstance(points, str)
    checked: list[Point] = []
    for point in points if is_many else [points]:
        is_risk = is_cut_off(point) and 0 < point < 1
        if not (is_risk or is_rule(point)):
            raise ValueError(
                "operating_points must list risks in (0, 1), such as 0.1 for 10%, or "
                f"the rules {RULES_IN_WORDS}; got {point!r}."
            )
        checked.append(float(point) if is_risk else point)
        if len(checked) > MAX_POINTS:
            raise ValueError(f"A report takes at most {MAX_POINTS} operating_points.")
    return list(dict.fromkeys(checked))


def cut_at_points(evaluation: Evaluation, points: Sequence[Point]) -> Cuts:
    """Cut each model at each point. A risk needs probabilities.

    A rule that the first model cannot meet is an error. A baseline gets a note.
    """
    has_risks = any(each.is_probability for each in evaluation.models.values())
    if not has_risks and any(isinstance(point, float) for point in points):
        raise ValueError(
            "operating_points holds a risk, but no model gives probabilities. Use "
            "a rule, or cut a measurement with threshold."
        )
    cuts: Cuts = {model: {} for model in evaluation.models}
    for (model, predictions), point in product(evaluation.models.items(), points):
        if isinstance(point, float) and not predictions.is_probability:
            continue
        try:
            cuts[model][point] = cut(evaluation, predictions, point)
        except ValueError as error:
            fault = f"{model!r} has no operating point {point}. {error}"
            if model == evaluation.first_name:
                raise ValueError(fault) from error
            evaluation.notes.append(fault)
    return cuts


def measure_points(evaluation: Evaluation, cuts: Cuts) -> Columns:
    """Return each model's metrics at each of its points."""
    records = []
    for model, at_points in cuts.items():
        usable = evaluation.usable(evaluation.models[model])
        for subgroup, rows in evaluation.subgroups(usable):
            records += [
                (model, subgroup, str(point), each.threshold, metric, *estimate)
                for point, each in at_points.items()
                for metric, estimate in _measure(
                    evaluation, each, point, subgroup, rows
                )
                if not math.isnan(estimate.value)
            ]
    return as_columns(POINT_COLUMNS, records)


def measure_leads(evaluation: Evaluation, points: Sequence[Point]) -> Columns:
    """Return the first model's lead in net benefit at each risk, on shared rows.

    A baseline without probabilities takes part by its cut-off, if it has one.
    """
    (model, first), *baselines = evaluation.models.items()
    risks = [p for p in points if isinstance(p, float) and first.is_probability]
    if not risks:
        return as_columns(LEAD_COLUMNS, [])
    levels = {
        name: level_of_lead(evaluation, first, other) for name, other in baselines
    }
    levels[FLAG_ALL] = evaluation.level(first)
    everyone = first._replace(
        is_probability=False, flagged=np.ones(len(first.score), bool)
    )
    records = []
    subgroups = evaluation.subgroups(evaluation.usable())
    for (subgroup, members), risk in product(subgroups, risks):
        for name, other in [*baselines, (FLAG_ALL, everyone)]:
            rows = members & evaluation.usable(first, other)
            theirs = other.score >= risk if other.is_probability else other.flagged
            if theirs is not None and evaluation.can_show(rows, subgroup):
                target = evaluation.take(rows)
                flagged = first.score[rows] >= risk
                lead = net_benefit(target, flagged, risk, levels[name], theirs[rows])
                records.append((model, subgroup, str(risk), name, *lead))
    return as_columns(LEAD_COLUMNS, records)


def _measure(
    evaluation: Evaluation,
    at_point: Predictions,
    point: Point,
    subgroup: str,
    rows: Mask,
) -> Iterator[tuple[str, Estimate]]:
    """Yield the metrics of the rows that are flagged at one operating point."""
    assert at_point.flagged is not None
    rates = rates_of(evaluation, at_point, rows)
    yield "flagged", flagged_share(evaluation, at_point, rows)
    yield from ((name, getattr(rates, name)) for name in RATES)
    ratios = likelihood_ratios(rates.sensitivity, rates.specificity)
    yield from zip(("positive_lr", "negative_lr"), ratios, strict=True)
    shared = rows & evaluation.with_all_risks()
    if isinstance(point, float) and evaluation.can_show(shared, subgroup):
        target = evaluation.take(shared)
        level = evaluation.level(at_point)
        yield "net_benefit", net_benefit(target, at_point.flagged[shared], point, level)
