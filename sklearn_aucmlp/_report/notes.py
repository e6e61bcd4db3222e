"""Write a report's notes: what was left out and why, and what looks like a mistake."""

from collections.abc import Iterator

import numpy as np

from .._utils.columns import Columns, as_records
from .._utils.spelling import listed
from .evaluation import ALL_ROWS, MIN_SHOWN_ROWS, Evaluation
from .heterogeneity import MIN_SITES


def write_notes(evaluation: Evaluation, metrics: Columns) -> list[str]:
    """Return what a reader should know before quoting a figure."""
    found = *_about_rows(evaluation), *_about_models(evaluation, metrics)
    return [*evaluation.notes, *found]


def _about_rows(evaluation: Evaluation) -> Iterator[str]:
    """Yield notes on the subgroups and folds that lack some or all figures."""
    usable, target = evaluation.usable(), evaluation.target
    if count := sum(grouping.names.count(None) for grouping in evaluation.groupings):
        yield f"Subgroups left out for having under {MIN_SHOWN_ROWS} rows: {count}."
    if count := sum(each.names.count(None) for each in evaluation.site_groupings):
        yield f"Sites left out for having under {MIN_SHOWN_ROWS} rows: {count}."
    for sites in evaluation.site_groupings:
        if len(sites.names) - sites.names.count(None) < MIN_SITES:
            yield f"Nothing is pooled by {sites.title}, which needs {MIN_SITES} sites."
    subgroups = evaluation.subgroups(usable)
    if names := [n for n, rows in subgroups if not target.take(rows).has_both_classes]:
        yield f"No AUC for subgroups without both classes: {listed(names, len(names))}."
    folds = evaluation.by_fold(usable)
    if count := sum(not target.take(rows).has_both_classes for rows in folds):
        yield (
            f"Only one class is in {count} of the {len(folds)} test folds. Their rows "
            "have no part in the AUC, the average precision and their curves."
        )


def _about_models(evaluation: Evaluation, metrics: Columns) -> Iterator[str]:
    """Yield notes on missing scores, and on results that suggest a mistake."""
    overall = [r for r in as_records(metrics) if r["subgroup"] == ALL_ROWS]
    aucs = {record["model"]: record for record in overall if record["metric"] == "auc"}
    slopes = [record for record in overall if record["metric"] == "calibration_slope"]
    withheld = [record["model"] for record in slopes if np.isnan(record["lower"])]
    n_rows = evaluation.n_rows(evaluation.usable())
    for name, predictions in evaluation.models.items():
        usable = evaluation.usable(predictions)
        if (n_known := evaluation.n_rows(usable)) < n_rows:
            yield (
                f"{name!r} is missing in {n_rows - n_known:,} of {n_rows:,} rows. Its "
                f"figures and its comparison use the other {n_known:,}."
            ) + " So does every model's net benefit." * predictions.is_probability
        if aucs[name]["upper"] < 0.5:
            yield (
                f"{name!r} ranks worse than chance. If its low values mean the label "
                f"{evaluation.target.pos_label!r}, negate it; else check pos_label."
            )
        elif aucs[name]["value"] == 1:
            yield f"{name!r} ranks without a mistake. Check for a leak."
        flagged = predictions.flagged
        if flagged is not None and len(calls := np.unique(flagged[usable])) == 1:
            yield f"The cut-off of {name!r} flags {'every' if calls[0] else 'no'} row."
        if name in withheld:
            yield (
                f"The AUC of {name!r} cannot be told from chance, so a fit on all rows "
                "could have any calibration slope. Its interval is withheld."
            )
        risk, positive = predictions.score[usable], evaluation.target.positive[usable]
        if predictions.is_probability and (risk == ~positive).any():
            yield (
                f"{name!r} gives a risk of exactly 0 or 1 to rows that prove it wrong. "
                "Their log-odds are infinite, so it has no calibration slope or "
                "intercept."
            )
