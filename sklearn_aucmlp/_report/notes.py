"""A report's notes: what not to trust, and what a reader could get wrong."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from .._table.target import Target
from .._utils.columns import Columns, as_records
from .._utils.spelling import listed
from ..metrics._intervals import effective_size
from .evaluation import ALL_ROWS, Evaluation
from .fold_variance import uneven_rates
from .inputs import MAX_SUBGROUPS

# Independent rows or groups in a class. benchmarks/validity.py shows what holds.
FEW = 50  # the intervals that lean on a few extreme rows may be too narrow
TOO_FEW = 10  # any may be
_FRAGILE = (
    "The intervals of the average precision, Brier score, calibration slope, "
    "calibration intercept and observed/expected ratio may be too narrow"
)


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
        slope = overall.get((name, "calibration_slope"))
        if predictions.cross_validated and slope and slope["lower"] < 0:
            notes.append(
                f"The calibration slope of {name!r} cannot be told from 0. A single "
                "fit's slope, sensitivity, specificity and share flagged may lie "
                "outside their intervals."
            )
        if predictions.is_probability:
            wrong = predictions.score[usable] == ~evaluation.target.positive[usable]
            if wrong.any():
                notes.append(
                    f"{name!r} gives a risk of exactly 0 or 1 to rows that prove it "
                    "wrong, so its calibration slope and calibration intercept mean "
                    "little."
                )
    return list(dict.fromkeys(notes))


def _about_size(evaluation: Evaluation) -> Iterator[str]:
    usable = evaluation.usable()
    subgroups = {name: usable & rows for name, rows in evaluation.subgroups().items()}
    sizes = {
        name: _class_sizes(evaluation.take(rows)) for name, rows in subgroups.items()
    }
    lone = [name for name, rows in subgroups.items() if evaluation.is_one_group(rows)]
    unit = "groups" if evaluation.grouped and ALL_ROWS not in lone else "rows"
    for kind, count in zip(("positive", "negative"), sizes.pop(ALL_ROWS), strict=True):
        if count < FEW:
            yield f"Few {unit} are {kind}: {count}. " + (
                "That is too few to trust any interval or test."
                if count < TOO_FEW
                else f"Read the intervals, not the figures. {_FRAGILE}."
            )
    for text, counts in (
        ("No AUC for subgroups without both classes", [0]),
        (
            f"Too small to trust any interval or test, with under {TOO_FEW} in a class",
            range(1, TOO_FEW),
        ),
        (f"{_FRAGILE} in subgroups with under {FEW} in a class", range(TOO_FEW, FEW)),
    ):
        if names := [name for name, pair in sizes.items() if min(pair) in counts]:
            yield f"{text}: {listed(names, MAX_SUBGROUPS)}."
    if lone:
        yield (
            "Within a single group, the intervals take the rows as independent, and "
            f"hold for that group alone: {listed(lone, MAX_SUBGROUPS)}."
        )


def _class_sizes(target: Target) -> list[int]:
    """Return how many independent units each class is worth, the positive first."""
    count = target.n_units if target.groups is None else partial(effective_size, target)
    classes = target.positive, ~target.positive
    return [max(round(count(rows)), 1) if rows.any() else 0 for rows in classes]


def _about_folds(evaluation: Evaluation) -> list[str]:
    name, predictions = next(iter(evaluation.models.items()))
    return [
        f"The {rate} of {name!r} runs from {lowest:.2f} to {highest:.2f} between "
        "folds, more than chance explains. Either the fits differ, or the folds do, as "
        "sites and periods may. folds_ shows each one."
        for rate, (lowest, highest) in uneven_rates(evaluation, predictions).items()
    ]


def describe_weights(evaluation: Evaluation) -> Iterator[str]:
    """Say how the weights and the prevalence were understood."""
    target = evaluation.target
    if evaluation.weighted and evaluation.grouped:
        yield (
            "Rows are weighted. The weights are taken as sampling weights, whose scale "
            "does not matter, because there are groups."
        )
    elif evaluation.weighted:
        yield (
            f"Rows are weighted. The weights count as repeats, {target.n_units():,.6g} "
            "rows in all. For sampling weights, pass groups=range(len(y))."
        )
    if target.prevalence is not None:
        yield (
            "The classes are weighted to a prevalence of "
            f"{100 * target.prevalence:g}%. All figures but the counts are for that "
            "population."
        )


def _about_weights(evaluation: Evaluation) -> list[str]:
    if not evaluation.weighted or evaluation.target.groups is not None:
        return []
    target = evaluation.target.take(evaluation.usable())
    weight = target.weight_or_ones
    by_class = all(np.ptp(weight[c]) == 0 for c in (target.positive, ~target.positive))
    if not ((weight % 1).any() or (by_class and np.ptp(weight) > 0)):
        return []
    return [
        "The weights look like sampling or class weights, but count as repeats, so do "
        "not trust any interval or test. Pass groups=range(len(y)), or for cases and "
        "controls the prevalence in the place of weights."
    ]
