"""Lay a report's figures out as tables of text, for the printout and the page."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ..._utils.columns import Columns, as_records
from ..evaluation import ALL_ROWS, MIN_SHOWN_ROWS, Evaluation
from ..operating_points import FLAG_ALL
from . import cells
from .cells import Cells, Grid, Record, as_grid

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
_CONFUSION = {
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
}
# The titles of the figures that are shown together.
COUNTS = ("Rows", "Positives", *_CONFUSION.values())
RANKING = ("AUC", "Average precision")
RATES = ("Sensitivity", "Specificity", "PPV", "NPV")
CALIBRATION = (
    "Brier score",
    "Calibration slope",
    "Calibration intercept",
    "Observed/expected",
)
PERFORMANCE = (*RANKING, "Cut-off", *RATES, *CALIBRATION)
IN_SUBGROUPS = (
    "Rows",
    "Share flagged",
    "AUC",
    "Sensitivity",
    "Specificity",
    "Observed/expected",
)


class Tables:
    """Every figure of a report as text, to be laid out in grids."""

    def __init__(
        self,
        evaluation: Evaluation,
        *,
        metrics: Columns,
        counts: Columns,
        comparisons: Columns,
        folds: Columns,
        points: Columns,
        leads: Columns,
        bands: Columns,
        heterogeneity: Columns,
        point_titles: Mapping[str, str],
        band_names: Sequence[str],
    ) -> None:
        self.models = list(evaluation.models)
        self.first = evaluation.first_name
        self.baselines = list(evaluation.baselines)
        subgroups = dict.fromkeys(counts["subgroup"])
        self.subgroups = [name for name in subgroups if name != ALL_ROWS]
        self.point_titles = list(point_titles.values())
        self.heterogeneity = heterogeneity
        self._evaluation = evaluation
        self._comparisons = comparisons
        self._folds = folds
        self._bands = bands
        self._band_names = band_names
        self._figures = _write_figures(evaluation, counts, metrics)
        self._points = _write_points(points, leads, point_titles)

    def by_model(self, titles: Sequence[str]) -> Grid:
        """Return some figures of each model that has any of them."""
        return as_grid({m: self._some(titles, m, ALL_ROWS) for m in self.models})

    def by_subgroup(self, titles: Sequence[str], model: str) -> Grid:
        """Return some figures of one model in each subgroup."""
        return as_grid({s: self._some(titles, model, s) for s in self.subgroups})

    def leads(self) -> dict[str, Cells]:
        """Return the first model's comparison with each baseline, on all rows."""
        return {name: self._lead(name, ALL_ROWS) for name in self.baselines}

    def leads_by_subgroup(self, baseline: str) -> Grid:
        return as_grid({s: self._lead(baseline, s) for s in self.subgroups})

    def between_subgroups(self) -> Grid:
        lines = [
            [
                f"{r['subgroup']} minus {r['baseline_subgroup']}",
                cells.difference(r),
                cells.pvalue(r["pvalue"]),
            ]
            for r in as_records(self._comparisons)
            if r["subgroup"] != r["baseline_subgroup"]
        ]
        return Grid(["", "Difference in AUC", "p-value"], lines)

    def at_points(self, model: str) -> Grid:
        """Return one model's figures, with a column for each operating point."""
        found = {t: self._points[model, ALL_ROWS, t] for t in self.point_titles}
        return as_grid(found).transposed()

    def at_point_by_subgroup(self, model: str, title: str) -> Grid:
        """Return one model's figures at one point, with a column for each subgroup."""
        found = {name: self._points[model, name, title] for name in self.subgroups}
        return as_grid(found).transposed()

    def bands(self, model: str) -> Grid:
        """Return one model's bands of scores, unless it has only one."""
        bands = _select(self._bands, model=model)
        lines = []
        for place, band in enumerate(bands if len(bands) > 1 else []):
            span = f"{band['lower']:.3g} to under {band['upper']:.3g}"
            if place == 0:
                span = f"under {band['upper']:.3g}"
            elif place == len(bands) - 1:
                span = f"from {band['lower']:.3g}"
            if len(self._band_names) == len(bands):
                span = f"{self._band_names[place]}: {span}"
            observed = cells.with_limits(
                band["observed"], band["observed_lower"], band["observed_upper"]
            )
            lines.append(
                [
                    span,
                    cells.rate(band["share"]),
                    observed if band["share"] else "",
                    cells.rate(band["likelihood_ratio"]),
                ]
            )
        kind = "Risk" if self._evaluation.models[model].is_probability else "Score"
        return Grid([kind, "Share of rows", "Observed rate", "Likelihood ratio"], lines)

    def by_fold(self) -> Grid:
        """Return the first model's figures in each fold."""
        return as_grid(
            {
                r["site"] or f"Fold {r['fold']}": {
                    "Rows": cells.count(r["n_rows"]),
                    "Positives": cells.count(r["n_positive"]),
                    "AUC": cells.rate(r["auc"]),
                    "Cut-off": cells.cut_off(r["threshold"]),
                    "Sensitivity": cells.rate(r["sensitivity"]),
                    "Specificity": cells.rate(r["specificity"]),
                }
                for r in _select(self._folds, model=self.first)
                if r["n_rows"] >= MIN_SHOWN_ROWS
            }
        )

    def pooled(self, by: str) -> Grid:
        """Return the figures that were pooled over one kind of site."""
        lines = [
            [
                TITLES[r["metric"]] + (f" of {r['model']}" if self.baselines else ""),
                cells.interval(r),
                f"{r['i_squared']:.0%}",
                f"{r['prediction_lower']:z.3f} to {r['prediction_upper']:z.3f}",
            ]
            for r in _select(self.heterogeneity, by=by)
        ]
        return Grid(["", f"Pooled by {by}", "I²", "Prediction interval"], lines)

    def _some(self, titles: Sequence[str], model: str, subgroup: str) -> Cells:
        found = self._figures[model, subgroup]
        return {title: found.get(title, "") for title in titles}

    def _lead(self, baseline: str, subgroup: str) -> Cells:
        """Return the first model's comparison with a baseline in a subgroup."""
        found = _select(self._comparisons, baseline=baseline, subgroup=subgroup)
        if not found:
            return {}
        (record,) = found
        added = record["added_value_pvalue"]
        lead = {
            "AUC lead": cells.difference(record),
            "p-value": cells.pvalue(record["pvalue"]),
            "p-value of added value": "" if math.isnan(added) else cells.pvalue(added),
        }
        n_rows = self._figures[self.first, subgroup]["Rows"]
        if cells.count(record["n_rows"]) != n_rows and not math.isnan(record["auc"]):
            both = f"{record['auc']:.3f} and {record['baseline_auc']:.3f}"
            lead["AUCs on shared rows"] = both
        return lead


def _select(table: Columns, **wanted: str) -> list[Record]:
    """Return the lines of a table that have some values."""
    return [
        record
        for record in as_records(table)
        if all(record[name] == value for name, value in wanted.items())
    ]


def _write_figures(
    evaluation: Evaluation, counts: Columns, metrics: Columns
) -> dict[tuple[str, str], Cells]:
    """Return the cells of each model and subgroup."""
    figures: dict[tuple[str, str], Cells] = defaultdict(dict)
    for r in as_records(counts):
        by_fold = evaluation.models[r["model"]].fold_thresholds
        figures[r["model"], r["subgroup"]] = {
            "Rows": cells.count(r["n_rows"]),
            "Positives": cells.count(r["n_positive"]),
            "Cut-off": cells.cut_off(r["threshold"], by_fold),
            "Share flagged": cells.rate(_share_flagged(evaluation, r)),
            **{title: cells.count(r[key]) for key, title in _CONFUSION.items()},
        }
    for r in as_records(metrics):
        figures[r["model"], r["subgroup"]][TITLES[r["metric"]]] = cells.interval(r)
    return figures


def _share_flagged(evaluation: Evaluation, counts: Record) -> float:
    """Return the share of the population that a line of ``counts_`` flags."""
    factors = evaluation.target.class_weight
    factors = np.ones(2) if factors is None else factors
    flagged = factors @ [counts["fp"], counts["tp"]]
    others = factors @ [counts["tn"], counts["fn"]]
    return float(flagged / (flagged + others))


def _write_points(
    points: Columns, leads: Columns, titles: Mapping[str, str]
) -> dict[tuple[str, str, str], Cells]:
    """Return the cells of each model, subgroup and operating point."""
    figures: dict[tuple[str, str, str], Cells] = defaultdict(dict)
    for r in as_records(points):
        found = figures[r["model"], r["subgroup"], titles[r["point"]]]
        found["Cut-off"] = cells.cut_off(r["threshold"]) or "by fold"
        found[TITLES[r["metric"]]] = cells.interval(r)
    for r in as_records(leads):
        found = figures[r["model"], r["subgroup"], titles[r["point"]]]
        name = "flagging all" if r["baseline"] == FLAG_ALL else r["baseline"]
        found[f"Its lead over {name}"] = cells.difference(r)
    return figures
