"""Bring saved reports from each older format to the next.

A pickle of format 2 names this module and the four classes below, so they stay here.
"""

import math
import re
from typing import Any, Self

import numpy as np

from .._table.target import Target
from .._utils.columns import as_columns
from ..metrics._intervals import confidence_level
from ..metrics._rules import TopShare
from . import bands, columns, heterogeneity, stability
from .evaluation import Evaluation, Grouping
from .metrics import tabulate_folds
from .operating_points import LEAD_COLUMNS, POINT_COLUMNS
from .wording import point_title


class Study:
    """Receives the attributes of a pickled format 2 ``Study``."""


class _Fields(tuple[Any, ...]):
    """Receives the fields of a pickled format 2 named tuple."""

    def __new__(cls, *fields: Any) -> Self:
        return super().__new__(cls, fields)


Sample = Output = Partition = _Fields

_OUTPUT_FIELDS = (
    "score",
    "ranking",
    "is_probability",
    "flagged",
    "threshold",
    "fold_thresholds",
    "cross_validated",
)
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
    outputs = saved.pop("outputs").items()
    saved["models"] = {
        name: dict(zip(_OUTPUT_FIELDS, each, strict=True)) for name, each in outputs
    }
    saved["groupings"] = saved.pop("partitions")
    # As many training rows as tested ones give the widening that its intervals have.
    saved |= {"target": target._asdict(), "n_train": len(np.unique(saved["rows"]))}
    evaluation = Evaluation.from_state(_evaluation_from_4(_evaluation_from_3(saved)))
    state.update(
        _evaluation=saved,
        _methods=_METHODS + _CROSS_VALIDATED * (evaluation.folds is not None),
        folds_=tabulate_folds(evaluation),
        operating_points_=as_columns(POINT_COLUMNS, []),
        net_benefit_leads_=as_columns(LEAD_COLUMNS, []),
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


def report_from_4(state: dict[str, Any]) -> None:
    """Add the tables that format 4 lacked, empty, and the titles of its points."""
    comparisons = state["comparisons_"]
    untested = np.full(len(comparisons["model"]), np.nan)
    points = dict.fromkeys(state["operating_points_"]["point"])
    state.update(
        _evaluation=_evaluation_from_4(state["_evaluation"]),
        comparisons_=comparisons | {"added_value_pvalue": untested},
        bands_=as_columns(bands.COLUMNS, []),
        stability_=as_columns(stability.COLUMNS, []),
        _point_titles={text: point_title(_point_from_4(text)) for text in points},
        _band_names=[],
    )


MIGRATIONS = {2: report_from_2, 3: report_from_3, 4: report_from_4}


def _evaluation_from_3(saved: dict[str, Any]) -> dict[str, Any]:
    """Return the state of a format 3 evaluation in format 4.

    In format 3, weights without groups are repeat counts, and no row counts as a copy.
    """
    target = saved["target"] | {"repeat_counts": saved["target"]["groups"] is None}
    kept = {key: value for key, value in saved.items() if key != "weighted"}
    return kept | {"target": target, "observations": saved["rows"]}


def _evaluation_from_4(saved: dict[str, Any]) -> dict[str, Any]:
    """Return the state of a format 4 evaluation in format 5.

    Its plots keep their bands, and its page still pools every kind of subgroup.
    """
    flags = "cross_validated", "near_chance"
    models = {
        name: {key: value for key, value in model.items() if key not in flags}
        | {"widening": _widening_in_4(saved, model)}
        for name, model in saved["models"].items()
    }
    setup = [f"{key}: {text}" for key, text in saved.get("setup", {}).items()]
    kept = {key: value for key, value in saved.items() if key != "n_train"}
    return kept | {
        "models": models,
        "setup": setup,
        "site_groupings": _pooled_in_4(saved),
    }


def _widening_in_4(saved: dict[str, Any], model: dict[str, Any]) -> float:
    """Return the factor that format 4 put on a model's standard errors."""
    if not model["cross_validated"]:
        return 1.0
    widening = math.sqrt(1 + len(np.unique(saved["rows"])) / saved["n_train"])
    if not saved.get("sites") or model.get("near_chance"):
        return widening
    level = confidence_level(saved["confidence"])
    return max(widening * level.z / level.quantile(len(saved["sites"]) - 1), 1)


def _pooled_in_4(saved: dict[str, Any]) -> list[tuple[Any, ...]]:
    """Return the folds if they are sites, and the subgroups that do not repeat them."""
    groupings = [Grouping(*each) for each in saved["groupings"]]
    if sites := saved.get("sites"):
        groupings = [
            g for g in groupings if not np.array_equal(g.codes, saved["folds"])
        ]
        title = "fold" if any(each.title == "site" for each in groupings) else "site"
        groupings.insert(0, Grouping(list(sites), saved["folds"], title))
    return [tuple(each._replace(widened=False)) for each in groupings]


def _point_from_4(text: str) -> float | TopShare:
    """Read an operating point, which format 4 kept only as text."""
    number = float(re.findall(r"\d[\d.]*(?:e-\d+)?", text.rpartition("(")[2])[0])
    return TopShare(number) if text.startswith("TopShare") else number
