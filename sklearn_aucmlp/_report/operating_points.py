"""Compute the rates and net benefit at a report's `operating_points`."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._utils.columns import Columns, as_columns
from .._utils.typing import Mask
from ..metrics._estimates import net_benefit
from ..metrics._intervals import Estimate
from ..metrics._rates import is_cut_off, likelihood_ratios
from ..metrics._rules import RULES_IN_WORDS, Rule, is_rule
from .cut_offs import cut
from .evaluation import Evaluation, Predictions
from .rates import flagged_share, rates_of
from .stability import level_of_lead

FLAG_ALL = "(flag all)"
MAX_POINTS = 100  # each takes a column of the page

Point: TypeAlias = float | Rule
# Each model's predictions, cut at each of the points that apply to it.
Cuts: TypeAlias = dict[str, dict[Point, Predictions]]


class PointMetric(NamedTuple):
    """A line of ``operating_points_``."""

    model: str
    subgroup: str
    point: str
    threshold: float
    metric: str
    value: float
    lower: float
    upper: float


class Lead(NamedTuple):
    """A line of ``net_benefit_leads_``."""

    model: str
    subgroup: str
    point: str
    baseline: str
    difference: float
    lower: float
    upper: float


def read_points(points: Point | Iterable[Point] | None) -> list[Point]:
    """Return risks and rules, each once."""
    if points is None:
        return []
    is_many = np.iterable(points) and not isinstance(points, str)
    given: Any = points if is_many else [points]
    checked: list[Point] = []
    for point in given:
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
    lines = []
    for model, at_points in cuts.items():
        usable = evaluation.usable(evaluation.models[model])
        for subgroup, rows in evaluation.subgroups(usable):
            for point, at_point in at_points.items():
                found = _measure(evaluation, at_point, point, subgroup, rows)
                lines += [
                    PointMetric(
                        model=model,
                        subgroup=subgroup,
                        point=str(point),
                        threshold=at_point.threshold,
                        metric=metric,
                        value=estimate.value,
                        lower=estimate.lower,
                        upper=estimate.upper,
                    )
                    for metric, estimate in found.items()
                    if not math.isnan(estimate.value)
                ]
    return as_columns(PointMetric._fields, lines)


def measure_leads(evaluation: Evaluation, points: Sequence[Point]) -> Columns:
    """Return the first model's lead in net benefit at each risk, on shared rows."""
    risks = [point for point in points if isinstance(point, float)]
    has_leads = bool(risks) and evaluation.first.is_probability
    lines = list(_leads(evaluation, risks)) if has_leads else []
    return as_columns(Lead._fields, lines)


def _leads(evaluation: Evaluation, risks: list[float]) -> Iterator[Lead]:
    """Yield the leads. A baseline without risks takes part by its own cut-off."""
    first = evaluation.first
    rivals = evaluation.baselines
    levels = {
        name: level_of_lead(evaluation, first, rival) for name, rival in rivals.items()
    }
    everyone = np.ones(len(first.score), bool)
    rivals[FLAG_ALL] = first._replace(is_probability=False, flagged=everyone)
    levels[FLAG_ALL] = evaluation.level(first)
    for subgroup, members in evaluation.subgroups(evaluation.usable()):
        for risk, (name, rival) in product(risks, rivals.items()):
            rows = members & evaluation.usable(first, rival)
            theirs = rival.score >= risk if rival.is_probability else rival.flagged
            if theirs is None or not evaluation.can_show(rows, subgroup):
                continue
            target = evaluation.take(rows)
            flagged = first.score[rows] >= risk
            lead = net_benefit(target, flagged, risk, levels[name], theirs[rows])
            yield Lead(
                model=evaluation.first_name,
                subgroup=subgroup,
                point=str(risk),
                baseline=name,
                difference=lead.value,
                lower=lead.lower,
                upper=lead.upper,
            )


def _measure(
    evaluation: Evaluation,
    at_point: Predictions,
    point: Point,
    subgroup: str,
    rows: Mask,
) -> dict[str, Estimate]:
    """Return the metrics of some rows at one operating point."""
    assert at_point.flagged is not None
    rates = rates_of(evaluation, at_point, rows)
    positive_lr, negative_lr = likelihood_ratios(rates.sensitivity, rates.specificity)
    found = {
        "flagged": flagged_share(evaluation, at_point, rows),
        "sensitivity": rates.sensitivity,
        "specificity": rates.specificity,
        "ppv": rates.ppv,
        "npv": rates.npv,
        "positive_lr": positive_lr,
        "negative_lr": negative_lr,
    }
    shared = rows & evaluation.with_all_risks()
    if isinstance(point, float) and evaluation.can_show(shared, subgroup):
        target = evaluation.take(shared)
        flagged = at_point.flagged[shared]
        level = evaluation.level(at_point)
        found["net_benefit"] = net_benefit(target, flagged, point, level)
    return found
