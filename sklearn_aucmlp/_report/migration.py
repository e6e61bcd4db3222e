"""Bring saved reports from each older format to the next, in place."""

import math
import re
from typing import Any, Self

import numpy as np

from .._estimator.base import migrated
from .._table.target import Target
from .._utils.columns import as_columns
from ..metrics._intervals import confidence_level
from ..metrics._rules import TopShare
from .bands import Band
from .columns import ColumnSummary
from .evaluation import Evaluation
from .heterogeneity import Pooled
from .metrics import tabulate_folds
from .operating_points import Lead, PointMetric
from .stability import Stability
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
_GROUPING_FIELDS = ("names", "codes", "title")  # the title came with format 4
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


def current_state(state: dict[str, Any]) -> dict[str, Any]:
    """Return a saved report's state in the current format."""
    state = {"_format_version": 2} | state  # format 2 did not record its number
    migrations = {2: report_from_2, 3: report_from_3, 4: report_from_4}
    return migrated(state, "ROCReport", migrations)


def report_from_2(state: dict[str, Any]) -> None:
    """Turn the saved `Study` into the state of an `Evaluation`."""
    saved = dict(vars(state.pop("_study")))
    classes = np.unique(saved.pop("labels"))
    pos_index = classes.tolist().index(saved.pop("pos_label"))
    positive, weight, groups = saved.pop("sample")
    target = Target(
        positive=positive,
        weight=weight,
        groups=groups,
        classes=classes,
        pos_index=pos_index,
    )
    saved["target"] = target._asdict()
    saved["models"] = {
        name: dict(zip(_OUTPUT_FIELDS, output, strict=True))
        for name, output in saved.pop("outputs").items()
    }
    saved["groupings"] = saved.pop("partitions")
    # As many training rows as tested ones give the widening that its intervals have.
    saved["n_train"] = len(np.unique(saved["rows"]))
    evaluation = Evaluation.from_state(_evaluation_from_4(_evaluation_from_3(saved)))
    state.update(
        _evaluation=saved,
        _methods=_METHODS + ([] if evaluation.folds is None else _CROSS_VALIDATED),
        folds_=tabulate_folds(evaluation),
        operating_points_=as_columns(PointMetric._fields, []),
        net_benefit_leads_=as_columns(Lead._fields, []),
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
        columns_=as_columns(ColumnSummary._fields, []),
        heterogeneity_=as_columns(Pooled._fields, []),
    )


def report_from_4(state: dict[str, Any]) -> None:
    """Add the tables that format 4 lacked, empty, and the titles of its points."""
    comparisons = state["comparisons_"]
    untested = np.full(len(comparisons["model"]), np.nan)
    points = dict.fromkeys(state["operating_points_"]["point"])
    state.update(
        _evaluation=_evaluation_from_4(state["_evaluation"]),
        comparisons_=comparisons | {"added_value_pvalue": untested},
        bands_=as_columns(Band._fields, []),
        stability_=as_columns(Stability._fields, []),
        _point_titles={text: point_title(_point_from_4(text)) for text in points},
        _band_names=[],
    )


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
    dropped = ("n_train", "sites")
    kept = {key: value for key, value in saved.items() if key not in dropped}
    groupings = [
        dict(zip(_GROUPING_FIELDS, grouping, strict=False))
        for grouping in saved["groupings"]
    ]
    return kept | {
        "first_name": next(iter(models)),  # format 4 saved the subject first
        "models": models,
        "groupings": groupings,
        "fold_sites": saved.get("sites", []),
        "setup": setup,
        "site_groupings": _pooled_in_4(saved, groupings),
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


def _pooled_in_4(
    saved: dict[str, Any], groupings: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Return the folds if they are sites, and the subgroups that do not repeat them."""
    if sites := saved.get("sites"):
        folds = saved["folds"]
        others = [g for g in groupings if not np.array_equal(g["codes"], folds)]
        title = "fold" if any(each["title"] == "site" for each in others) else "site"
        groupings = [{"names": list(sites), "codes": folds, "title": title}, *others]
    return [grouping | {"widened": False} for grouping in groupings]


def _point_from_4(text: str) -> float | TopShare:
    """Read an operating point, which format 4 kept only as text."""
    number = float(re.findall(r"\d[\d.]*(?:e-\d+)?", text.rpartition("(")[2])[0])
    return TopShare(number) if text.startswith("TopShare") else number
