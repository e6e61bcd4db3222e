"""Write a report's notes: what was left out and why, and what looks like a mistake."""

import math
from collections.abc import Iterator

import numpy as np

from .._utils.columns import Columns, as_records
from .._utils.spelling import listed
from ..metrics._intervals import Estimate
from .evaluation import ALL_ROWS, MIN_SHOWN_ROWS, Evaluation
from .heterogeneity import MIN_SITES


def write_notes(evaluation: Evaluation, metrics: Columns) -> list[str]:
    """Return what a reader should know before quoting a figure."""
    notes = [
        *evaluation.notes,
        *_about_groupings(evaluation),
        *_about_folds(evaluation),
    ]
    lines = [line for line in as_records(metrics) if line["subgroup"] == ALL_ROWS]
    for name in evaluation.models:
        found = {
            line["metric"]: Estimate(line["value"], line["lower"], line["upper"])
            for line in lines
            if line["model"] == name
        }
        notes += _about_gaps(evaluation, name)
        notes += _about_results(evaluation, name, found)
    return notes


def _about_groupings(evaluation: Evaluation) -> Iterator[str]:
    """Yield notes on the subgroups and sites that lack some or all figures."""
    if count := sum(each.names.count(None) for each in evaluation.groupings):
        yield f"Subgroups left out for having under {MIN_SHOWN_ROWS} rows: {count}."
    if count := sum(each.names.count(None) for each in evaluation.site_groupings):
        yield f"Sites left out for having under {MIN_SHOWN_ROWS} rows: {count}."
    for sites in evaluation.site_groupings:
        if len(sites.names) - sites.names.count(None) < MIN_SITES:
            yield f"Nothing is pooled by {sites.title}, which needs {MIN_SITES} sites."
    names = [
        name
        for name, rows in evaluation.subgroups(evaluation.usable())
        if not evaluation.target.take(rows).has_both_classes
    ]
    if names:
        yield f"No AUC for subgroups without both classes: {listed(names, len(names))}."


def _about_folds(evaluation: Evaluation) -> Iterator[str]:
    folds = evaluation.by_fold(evaluation.usable())
    count = sum(not evaluation.target.take(rows).has_both_classes for rows in folds)
    if count:
        yield (
            f"Only one class is in {count} of the {len(folds)} test folds. Their rows "
            "have no part in the AUC, the average precision and their curves."
        )


def _about_gaps(evaluation: Evaluation, name: str) -> Iterator[str]:
    predictions = evaluation.models[name]
    n_rows = evaluation.n_rows(evaluation.usable())
    n_known = evaluation.n_rows(evaluation.usable(predictions))
    if n_known < n_rows:
        note = (
            f"{name!r} is missing in {n_rows - n_known:,} of {n_rows:,} rows. Its "
            f"figures and its comparison use the other {n_known:,}."
        )
        if predictions.is_probability:
            note += " So does every model's net benefit."
        yield note


def _about_results(
    evaluation: Evaluation, name: str, metrics: dict[str, Estimate]
) -> Iterator[str]:
    """Yield notes on one model's results that suggest a mistake."""
    predictions = evaluation.models[name]
    usable = evaluation.usable(predictions)
    if metrics["auc"].upper < 0.5:
        yield (
            f"{name!r} ranks worse than chance. If its low values mean the label "
            f"{evaluation.target.pos_label!r}, negate it; else check pos_label."
        )
    elif metrics["auc"].value == 1:
        yield f"{name!r} ranks without a mistake. Check for a leak."
    if predictions.flagged is not None:
        if predictions.flagged[usable].all():
            yield f"The cut-off of {name!r} flags every row."
        elif not predictions.flagged[usable].any():
            yield f"The cut-off of {name!r} flags no row."
    slope = metrics.get("calibration_slope")
    if slope is not None and math.isnan(slope.lower):
        yield (
            f"The AUC of {name!r} cannot be told from chance, so a fit on all rows "
            "could have any calibration slope. Its interval is withheld."
        )
    risk_if_surely_wrong = np.where(evaluation.target.positive, 0, 1)
    is_surely_wrong = usable & (predictions.score == risk_if_surely_wrong)
    if predictions.is_probability and is_surely_wrong.any():
        yield (
            f"{name!r} gives a risk of exactly 0 or 1 to rows that prove it wrong. "
            "Their log-odds are infinite, so it has no calibration slope or intercept."
        )
