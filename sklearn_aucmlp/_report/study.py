"""Bring saved reports from each older format to the next.

A pickle of format 2 names this module and the four classes below, so they stay here.
"""

from typing import Any, Self

import numpy as np

from .._table.target import Target
from .._utils.columns import as_columns
from . import columns, heterogeneity
from .evaluation import Evaluation, Predictions
from .metrics import tabulate_folds
from .operating_points import measure_leads, measure_points


class Study:
    """Receives the attributes of a pickled format 2 ``Study``."""


class _Fields(tuple[Any, ...]):
    """Receives the fields of a pickled format 2 named tuple."""

    def __new__(cls, *fields: Any) -> Self:
        return super().__new__(cls, fields)


Sample = Output = Partition = _Fields

_METHODS = [
    "This report was saved in format 2. Its AUCs have DeLong's intervals and tests, "
    "with two-sided p-values that are not adjusted for their number. Its rates have "
    "Wilson's intervals, and its other figures Wald's. Any groups were taken as "
    "independent, not their rows. The figures hold for new rows only if no model was "
    "fitted or chosen on the rows that test it."
]
_CROSS_VALIDATED = [
    "Each row was scored and flagged by a fit that did not see it. Fitted models were "
    "ranked within each fold, but plain measurements across folds. The fitted models' "
    "intervals are about 40% wider than on a test set, and those of the rates also "
    "take in how far they differ from fit to fit."
]


def report_from_2(state: dict[str, Any]) -> None:
    """Turn the saved `Study` into the state of an `Evaluation`."""
    saved = dict(vars(state.pop("_study")))
    classes = np.unique(saved.pop("labels"))
    pos_index = classes.tolist().index(saved.pop("pos_label"))
    target = Target(*saved.pop("sample"))._replace(classes=classes, pos_index=pos_index)
    # An output had the first seven fields of `Predictions`.
    outputs = saved.pop("outputs").items()
    saved["models"] = {name: Predictions(*each)._asdict() for name, each in outputs}
    saved["groupings"] = saved.pop("partitions")
    # As many training rows as tested ones give the widening that its intervals have.
    saved |= {"target": target._asdict(), "n_train": len(np.unique(saved["rows"]))}
    evaluation = Evaluation.from_state(_evaluation_from_3(saved))
    state.update(
        _evaluation=saved,
        _methods=_METHODS + _CROSS_VALIDATED * (evaluation.folds is not None),
        folds_=tabulate_folds(evaluation),
        operating_points_=measure_points(evaluation, []),
        net_benefit_leads_=measure_leads(evaluation, []),
    )


def report_from_3(state: dict[str, Any]) -> None:
    """Add the tables that format 3 lacked. They stay empty, so no figure changes."""
    no_sites = np.full(len(state["folds_"]["fold"]), "", dtype=object)
    # A report that was made in format 2 did not keep the two sides of a comparison.
    unknown = np.full(len(state["comparisons_"]["model"]), np.nan)
    for side in "auc", "baseline_auc":
        state["comparisons_"].setdefault(side, unknown)
    state.update(
        _evaluation=_evaluation_from_3(state["_evaluation"]),
        folds_=state["folds_"] | {"site": no_sites},
        columns_=as_columns(columns.COLUMNS, []),
        heterogeneity_=as_columns(heterogeneity.COLUMNS, []),
    )


MIGRATIONS = {2: report_from_2, 3: report_from_3}


def _evaluation_from_3(saved: dict[str, Any]) -> dict[str, Any]:
    """Return the state of a format 3 evaluation in format 4.

    In format 3, weights without groups are repeat counts, and no row counts as a copy.
    """
    target = saved["target"] | {"repeat_counts": saved["target"]["groups"] is None}
    kept = {key: value for key, value in saved.items() if key != "weighted"}
    return kept | {"target": target, "observations": saved["rows"]}
