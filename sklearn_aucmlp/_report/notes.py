"""A report's notes: what not to trust, and what a reader could get wrong."""

import numpy as np

from .._utils.columns import Columns, as_records
from .._utils.spelling import listed
from .evaluation import ALL_ROWS, Evaluation
from .fold_variance import uneven_rates

FEW = 30  # in a class: the interval of a rate is then wider than about ±0.15
TOO_FEW = 10  # in a class: the intervals themselves cover too rarely


def write_notes(evaluation: Evaluation, metrics: Columns) -> list[str]:
    """Say what is too small to trust, and what else a reader could get wrong."""
    records = as_records(metrics)
    overall = {
        (r["model"], r["metric"]): r for r in records if r["subgroup"] == ALL_ROWS
    }
    notes = [*evaluation.notes, *_about_size(evaluation), *_about_weights(evaluation)]
    notes += _about_folds(evaluation)
    n_rows = evaluation.n_rows(evaluation.usable())
    for name, predictions in evaluation.models.items():
        usable = evaluation.usable(predictions)
        if (n_known := evaluation.n_rows(usable)) < n_rows:
            notes.append(
                f"{name!r} is missing in {n_rows - n_known:,} of {n_rows:,} rows. Its "
                f"figures and its comparison use the other {n_known:,}."
            )
        area = overall.get((name, "auc"))
        if area and area["upper"] < 0.5:
            notes.append(
                f"{name!r} ranks worse than chance. If its low values mean the label "
                f"{evaluation.target.pos_label!r}, negate it; else check pos_label."
            )
        elif area and area["value"] == 1:
            notes.append(f"{name!r} ranks without a mistake. Check for a leak.")
        if (
            predictions.flagged is not None
            and np.ptp(predictions.flagged[usable] * 1) == 0
        ):
            which = "every" if predictions.flagged[usable][0] else "no"
            notes.append(f"The cut-off of {name!r} flags {which} row.")
        if predictions.is_probability:
            wrong = predictions.score[usable] == ~evaluation.target.positive[usable]
            if wrong.any():
                notes.append(
                    f"{name!r} gives a risk of exactly 0 or 1 to rows that prove it "
                    "wrong, so its calibration slope and intercept mean little."
                )
    return list(dict.fromkeys(notes))


def _about_size(evaluation: Evaluation) -> list[str]:
    usable, positive = evaluation.usable(), evaluation.target.positive
    unit = "groups" if evaluation.grouped else "rows"
    notes = []
    for kind, members in ("positive", positive), ("negative", ~positive):
        if (count := evaluation.target.n_units(usable & members)) < FEW:
            advice = "Read the intervals, not the figures."
            if count < TOO_FEW:
                advice = "That is too few to trust even the intervals."
            notes.append(f"Few {unit} are {kind}: {count:.3g}. {advice}")

    subgroups = list(evaluation.subgroups().items())[1:]
    sizes = {
        name: evaluation.target.take(usable & rows).n_rarer for name, rows in subgroups
    }
    if lone := [name for name, size in sizes.items() if size == 0]:
        notes.append(f"No AUC for subgroups without both classes: {listed(lone, 10)}.")
    if small := [name for name, size in sizes.items() if 0 < size < TOO_FEW]:
        notes.append(
            f"Too small to trust, with under {TOO_FEW} {unit} in a class: "
            f"{listed(small, 10)}."
        )
    return notes


def _about_folds(evaluation: Evaluation) -> list[str]:
    name, predictions = next(iter(evaluation.models.items()))
    return [
        f"The {rate} of {name!r} runs from {lowest:.2f} to {highest:.2f} between "
        "folds, more than chance explains. Either the fits differ, or the rows are in "
        "some order. If that order does not matter, shuffle the folds: random_state=0."
        for rate, (lowest, highest) in uneven_rates(evaluation, predictions).items()
    ]


def _about_weights(evaluation: Evaluation) -> list[str]:
    if not evaluation.weighted or evaluation.target.groups is not None:
        return []
    n_rows = evaluation.target.n_units()
    return [
        f"The weights count as repeats, {n_rows:,.6g} rows in all. "
        "If they are sampling or class weights, the intervals are wrong: pass "
        "groups=range(len(y))."
    ]
