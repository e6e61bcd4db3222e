"""Lay a report's figures out as tables of text, for the printout and the page."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._utils.columns import Columns, as_records
from ..evaluation import ALL_ROWS, MIN_SHOWN_ROWS, Evaluation
from ..fold_variance import RATES
from ..operating_points import FLAG_ALL

TITLES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "observed_expected": "Observed/expected",
    "flagged": "Share flagged",
    "positive_lr": "Positive LR",
    "negative_lr": "Negative LR",
    "net_benefit": "Net benefit",
}
CONFUSION = "True positives", "False positives", "False negatives", "True negatives"
_COUNTS = dict(zip(("tp", "fp", "fn", "tn"), CONFUSION, strict=True))
_SHARED = "Both AUCs on shared rows"
_MAX_COLUMNS = 100  # The page shows this many columns of X; ``columns_`` has all.


class Grid(NamedTuple):
    """A table of text. A line's first cell is its name, and "" means not applicable."""

    header: list[str]
    lines: list[list[str]]

    def transposed(self) -> "Grid":
        header, *lines = map(list, zip(self.header, *self.lines, strict=True))
        return Grid(header, lines)


class Tables:
    """Every figure of a report as text, to be laid out in grids."""

    def __init__(self, evaluation: Evaluation, tables: Mapping[str, Columns]) -> None:
        """`tables` holds a report's tables, by the names of its attributes."""
        self.models = list(evaluation.models)
        self.subgroups = list(dict.fromkeys(tables["counts_"]["subgroup"]))[1:]
        self.heterogeneity = tables["heterogeneity_"]
        self._columns = as_records(tables["columns_"])
        # The cells of each model and subgroup, by their titles.
        self._text: dict[tuple[str, str], dict[str, str]] = {}
        for record in as_records(tables["counts_"]):
            cuts = evaluation.models[record["model"]].fold_thresholds
            self._text[record["model"], record["subgroup"]] = {
                "Rows": _count(record["n_rows"]),
                "Positives": _count(record["n_positive"]),
                "Cut-off": _cut_off(record["threshold"], cuts),
                **{title: _count(record[key]) for key, title in _COUNTS.items()},
            }
        for record in as_records(tables["metrics_"]):
            cells = self._text[record["model"], record["subgroup"]]
            cells[TITLES[record["metric"]]] = _interval(record, "value", "")

        self._between_subgroups = []
        for record in as_records(tables["comparisons_"]):
            test = _interval(record, "difference", "+"), _pvalue(record["pvalue"])
            first, second = record["subgroup"], record["baseline_subgroup"]
            if first == second:
                cells = self._text[record["baseline"], first]
                cells["First model's AUC lead"], cells["p-value"] = test
                n_rows = self._text[record["model"], first]["Rows"]
                if _count(record["n_rows"]) != n_rows and not math.isnan(record["auc"]):
                    cells[_SHARED] = "{auc:.3f} and {baseline_auc:.3f}".format(**record)
            else:
                self._between_subgroups.append([f"{first} minus {second}", *test])

        self._folds = as_records(tables["folds_"])
        self._points: dict[tuple[str, str], dict[str, dict[str, str]]] = {}
        for record in as_records(tables["operating_points_"]):
            cells = self._at_point(record)
            cells["Cut-off"] = _cut_off(record["threshold"], ()) or "by fold"
            cells[TITLES[record["metric"]]] = _interval(record, "value", "")
        for record in as_records(tables["net_benefit_leads_"]):
            name, cells = record["baseline"], self._at_point(record)
            name = "flagging all" if name == FLAG_ALL else name
            cells[f"Its lead over {name}"] = _interval(record, "difference", "+")

    def by_model(self, titles: Sequence[str], subgroup: str = ALL_ROWS) -> Grid:
        """Return some figures of each model that has any of them."""
        return self._grid(titles, {m: (m, subgroup) for m in self.models})

    def by_subgroup(self, titles: Sequence[str], model: str) -> Grid:
        """Return some figures of one model in each subgroup."""
        return self._grid(titles, {s: (model, s) for s in self.subgroups})

    def at_points(self, model: str, subgroup: str = ALL_ROWS) -> Grid:
        """Return one model's figures, with a column for each operating point."""
        points = self._points.get((model, subgroup), {})
        titles = dict.fromkeys(title for cells in points.values() for title in cells)
        lines = [[t, *(cells.get(t, "") for cells in points.values())] for t in titles]
        return Grid(["", *points], lines)

    def by_fold(self) -> Grid:
        """Return the first model's figures in each fold."""
        lines = []
        for r in self._folds:
            if r["model"] == self.models[0] and r["n_rows"] >= MIN_SHOWN_ROWS:
                counts = _count(r["n_rows"]), _count(r["n_positive"])
                cut = _cut_off(r["threshold"], ())
                auc, *rates = (_rate(r[key]) for key in ("auc", *RATES[:2]))
                name = r["site"] or f"Fold {r['fold']}"
                lines.append([name, *counts, auc, cut, *rates])
        return Grid(["", *SIZES, "AUC", *AT_CUT_OFF[:3]], lines)

    def pooled(self, by: str) -> Grid:
        """Return the figures that were pooled over one kind of site or subgroup."""
        lines = [
            [
                TITLES[r["metric"]] + f" of {r['model']}" * (len(self.models) > 1),
                _interval(r, "value", ""),
                f"{r['i_squared']:.0%}",
                "{prediction_lower:z.3f} to {prediction_upper:z.3f}".format(**r),
            ]
            for r in as_records(self.heterogeneity)
            if r["by"] == by
        ]
        return Grid(["", f"Pooled by {by}", "I²", "Prediction interval"], lines)

    def by_column(self) -> tuple[str, Grid]:
        """Return a title, and the description of the columns of X."""
        lines = [
            [
                *(str(r["feature"]), r["type"], r["negative"], r["positive"]),
                *(f"{r['missing']:.1%}", _rate(r["auc"])),
            ]
            for r in self._columns[:_MAX_COLUMNS]
        ]
        which = "" if len(lines) == len(self._columns) else f"first {_MAX_COLUMNS} "
        titles = "Read as", "Negative rows", "Positive rows", "Missing", "AUC alone"
        title = f"The {which}columns: median (quartiles) or commonest levels"
        return title, Grid(["", *titles], lines)

    def between_subgroups(self) -> Grid:
        return Grid(["", "Difference in AUC", "p-value"], self._between_subgroups)

    def _at_point(self, record: dict[str, Any]) -> dict[str, str]:
        """Return the cells of a record's operating point, which is "0.1" or a rule."""
        share = re.search(r"[\d.]+(e-\d+)?", record["point"])
        assert share is not None
        kind = "Top" if record["point"].startswith("TopShare") else "Risk from"
        points = self._points.setdefault((record["model"], record["subgroup"]), {})
        return points.setdefault(f"{kind} {100 * float(share[0]):.10g}%", {})

    def _grid(self, titles: Sequence[str], keys: dict[str, tuple[str, str]]) -> Grid:
        """Return a line for each (model, subgroup) of `keys`, and no empty columns."""
        found = {name: self._text.get(key, {}) for name, key in keys.items()}
        titles = [t for t in titles if any(cells.get(t) for cells in found.values())]
        lines = [[name, *(c.get(t, "") for t in titles)] for name, c in found.items()]
        return Grid(["", *titles], [line for line in lines if any(line[1:])])


SIZES = ("Rows", "Positives")
RANKING = ("AUC", "First model's AUC lead", "p-value", _SHARED, "Average precision")
AT_CUT_OFF = ("Cut-off", *(TITLES[metric] for metric in RATES))
_OF_RISKS = "brier", "calibration_slope", "calibration_intercept", "observed_expected"
CALIBRATION = tuple(TITLES[metric] for metric in _OF_RISKS)


def _interval(record: dict[str, Any], key: str, sign: str) -> str:
    """Write a figure with three decimals, or more if its interval needs them."""
    numbers = record[key], record["lower"], record["upper"]
    width = record["upper"] - record["lower"]
    decimals = 3 + (0 < width < 0.002) + (0 < width < 0.0002)
    value, lower, upper = (f"{number:{sign}z.{decimals}f}" for number in numbers)
    return f"{value} (withheld)" if "nan" in lower else f"{value} ({lower} to {upper})"


def _rate(rate: float) -> str:
    return "" if math.isnan(rate) else f"{rate:.3f}"


def _pvalue(pvalue: float) -> str:
    if math.isnan(pvalue):
        return "undefined"
    return "<0.001" if pvalue < 0.001 else f"{pvalue:.3f}"


def _count(count: float) -> str:
    if math.isnan(count):
        return ""
    return f"{count:,.0f}" if count >= 1000 else f"{count:.4g}"


def _cut_off(threshold: float, by_fold: tuple[float, ...]) -> str:
    if by_fold:
        return f"{min(by_fold):.3g} to {max(by_fold):.3g} (by fold)"
    return "" if math.isnan(threshold) else f"{threshold:.6g}"
