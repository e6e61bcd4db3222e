"""A report's figures as tables of text, for both the printout and the page."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..._utils.columns import Columns, as_records
from ..evaluation import ALL_ROWS, Evaluation
from ..fold_variance import RATES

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
}
_COUNTS = {
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
}


class Grid(NamedTuple):
    """A table of text. The first cell of a line names it, and "" does not apply."""

    header: list[str]
    lines: list[list[str]]

    def turned(self) -> "Grid":
        header, *lines = map(list, zip(self.header, *self.lines, strict=True))
        return Grid(header, lines)


class Tables:
    """Every figure of a report as text, to be laid out in grids."""

    def __init__(
        self,
        evaluation: Evaluation,
        metrics: Columns,
        counts: Columns,
        comparisons: Columns,
    ) -> None:
        self.models = list(evaluation.models)
        self.subgroups = list(evaluation.subgroups())[1:]
        self._text: dict[tuple[str, str], dict[str, str]] = {}
        for record in as_records(counts):
            cuts = evaluation.models[record["model"]].fold_thresholds
            self._text[record["model"], record["subgroup"]] = {
                "Rows": _count(record["n_rows"]),
                "Positives": _count(record["n_positive"]),
                "Cut-off": _cut_off(record["threshold"], cuts),
                **{title: _count(record[key]) for key, title in _COUNTS.items()},
            }
        for record in as_records(metrics):
            tables = self._text[record["model"], record["subgroup"]]
            tables[TITLES[record["metric"]]] = _interval(record, "value", "")

        self._between_subgroups = []
        for record in as_records(comparisons):
            test = _interval(record, "difference", "+"), _pvalue(record["pvalue"])
            first, second = record["subgroup"], record["baseline_subgroup"]
            if first == second:
                tables = self._text[record["baseline"], first]
                tables["First model's AUC lead"], tables["p-value"] = test
            else:
                self._between_subgroups.append([f"{first} minus {second}", *test])

    def by_model(self, titles: Sequence[str], subgroup: str = ALL_ROWS) -> Grid:
        """Return some figures of each model that has any of them."""
        return self._grid(titles, {m: (m, subgroup) for m in self.models})

    def by_subgroup(self, titles: Sequence[str], model: str) -> Grid:
        """Return some figures of one model in each subgroup."""
        return self._grid(titles, {s: (model, s) for s in self.subgroups})

    def between_subgroups(self) -> Grid:
        return Grid(["", "Difference in AUC", "p-value"], self._between_subgroups)

    def _grid(self, titles: Sequence[str], keys: dict[str, tuple[str, str]]) -> Grid:
        found = {name: self._text.get(key, {}) for name, key in keys.items()}
        titles = [t for t in titles if any(tables.get(t) for tables in found.values())]
        lines = [[name, *(c.get(t, "") for t in titles)] for name, c in found.items()]
        return Grid(["", *titles], [line for line in lines if any(line[1:])])


def _titles(metrics: Iterable[str]) -> tuple[str, ...]:
    return tuple(TITLES[metric] for metric in metrics)


SIZES = ("Rows", "Positives")
RANKING = ("AUC", "First model's AUC lead", "p-value", "Average precision")
AT_CUT_OFF = ("Cut-off", *_titles(RATES))
CONFUSION = tuple(_COUNTS.values())
CALIBRATION = _titles(("brier", "calibration_slope", "calibration_intercept"))


def _interval(record: dict[str, Any], key: str, sign: str) -> str:
    """Write a figure with three decimals, or four if its interval needs them."""
    numbers = record[key], record["lower"], record["upper"]
    width = record["upper"] - record["lower"]
    decimals = 4 if 0 < width < 0.002 else 3
    value, lower, upper = (f"{number:{sign}z.{decimals}f}" for number in numbers)
    return f"{value} ({lower} to {upper})"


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
