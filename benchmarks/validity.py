"""Check every interval and test of a report against the truth, on a grid of data.

Each cell of the grid is a kind of study, which is drawn again and again. Of the 95%
intervals that its reports give, at least 90% must hold the truth, and a test must
reject a true null at most 8% of the time, both beyond simulation error. Notes earn no
credit. On ample data, no interval may be withheld or be over 1.2 times as wide as
needed. The script exits with 1 if any of this fails.

A row has two equally good normal markers, whose means differ between the classes. The
first model uses one and the baseline the other, so their true AUCs are equal, as are
those of the subgroups. The true figures are integrals over the marker, which this file
computes without the package.

With --sites, it checks the figures that are pooled over sites instead. Each site has
its own true calibration line, and so its own AUC and observed/expected.
"""

import argparse
import warnings
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri
from scipy.stats import binom, chi2
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import LeaveOneGroupOut, TimeSeriesSplit

from sklearn_aucmlp import ROCReport
from sklearn_aucmlp.metrics import TopShare

MIN_COVERAGE, MAX_FALSE_ALARMS, MAX_WIDTH = 0.90, 0.08, 1.2
CHANCE = 0.05  # that a grid in which every figure just meets its rule is said to fail
# Data is ample if it is a test set that expects 75 independent rows in each class, so
# that 50 are all but sure. Its AUC must also leave it 10 positives' worth of mistakes.
AMPLE = (
    "source == 'test set' and scores == 'true risks' and rows * positives >= 75"
    " and rows * positives * (1 - auc) >= 10"
    " and sampling in ['plain', 'repeats', 'survey', 'prevalence']"
)

DIMENSIONS: dict[str, list[Any]] = {
    "rows": [60, 150, 400, 1000, 2000, 5000, 20_000],
    "positives": [0.005, 0.01, 0.03, 0.1, 0.3, 0.5],
    "auc": [0.55, 0.7, 0.8, 0.9, 0.97],
    "scores": ["true risks"] * 2 + ["overconfident", "shifted", "grades", "yes/no"],
    "sampling": [
        *("plain", "repeats", "survey", "case-control", "prevalence"),
        *("patients", "sites", "subgroup"),
    ],
    "source": [
        *["test set"] * 4,
        *("tuned cut-off", "shuffled folds", "site folds", "time folds"),
    ],
}
BY_CLASS = "case-control", "prevalence"
SITE_SPREAD = 0.25  # of a site's mean markers, against 1 within a class
SHARE = TopShare(0.2)
MARKER = np.linspace(-6, 9, 3001)  # the points of the integrals

Figures = dict[tuple[str, str], Any]  # by figure and subgroup
Risks = Callable[[np.ndarray], np.ndarray]  # from markers


class Cell(NamedTuple):
    """One kind of study."""

    number: int
    rows: int
    positives: float  # their share of the population
    auc: float
    scores: str
    sampling: str
    source: str

    @property
    def distance(self) -> float:
        """How far apart the classes' mean markers are."""
        return np.sqrt(2) * ndtri(self.auc)

    @property
    def cut_off(self) -> float:
        return float(expit(logit(self.positives) + 0.3 * self.distance))

    @property
    def is_coarse(self) -> bool:
        return self.scores in ("grades", "yes/no")

    def risks(self, log_odds: np.ndarray) -> np.ndarray:
        """Turn log-odds into this cell's kind of score."""
        prior, unit = logit(self.positives), self.distance
        evidence = log_odds - prior
        evidence = {
            "true risks": evidence,
            "overconfident": 4 * evidence,
            "shifted": evidence + 1,
            "grades": np.round(evidence / unit).clip(-2, 2) * unit,
            "yes/no": np.where(evidence > 0, unit, -unit),
        }[self.scores]
        return expit((prior + evidence).clip(-30, 30))

    def fixed_risks(self, marker: np.ndarray) -> np.ndarray:
        """Return the scores of a model that knows the true log-odds."""
        evidence = self.distance * (marker - self.distance / 2)
        return self.risks(logit(self.positives) + evidence)


def draw_cells(n_cells: int, seed: int) -> list[Cell]:
    """Draw cells that expect at least 5 positive rows, or 15 if models are fitted.

    Every twelfth has ample data, which few would by chance.
    """
    rng, cells = np.random.default_rng(seed), []
    while len(cells) < n_cells:
        cell = Cell(len(cells), *(v[rng.integers(len(v))] for v in DIMENSIONS.values()))
        if cell.source == "site folds":
            cell = cell._replace(sampling="sites")
        if len(cells) % 12 == 0 and not pd.DataFrame([cell]).eval(AMPLE)[0]:
            continue
        least = 15 if "folds" in cell.source else 5
        if cell.sampling in BY_CLASS or cell.rows * cell.positives >= least:
            cells.append(cell)
    return cells


# Drawing a study


def draw_rows(cell: Cell, rng: np.random.Generator) -> tuple[Any, Any, dict[str, Any]]:
    """Return the columns, markers first, the labels, and the report's arguments."""
    n, sampling, options = cell.rows, cell.sampling, {}
    n_drawn = 6 * n if sampling == "survey" else n
    y, noise = rng.random(n_drawn) < cell.positives, rng.normal(size=(n_drawn, 2))
    if sampling in BY_CLASS:
        y = rng.permutation(n) % 2 == 0
        options["prevalence"] = cell.positives
    if sampling == "case-control":
        options = {"sample_weight": np.where(y, cell.positives, 1 - cell.positives) * 2}
    elif sampling == "survey":
        # Whole weights of 20 to 200. Rows with a high marker are less often sampled.
        weight = np.round(
            20 * 10 ** ndtr(0.6 * noise[:, 0] + rng.normal(0, 0.8, 6 * n))
        )
        kept = np.flatnonzero(rng.random(6 * n) < 20 / weight)[:n]
        y, noise, options["sample_weight"] = y[kept], noise[kept], weight[kept]
    elif sampling == "patients":
        patient = options["groups"] = np.arange(n).repeat(rng.integers(1, 6, n))[:n]
        y, noise = y[patient], 0.8 * noise[patient] + 0.6 * rng.normal(size=(n, 2))
    elif sampling == "sites":
        site = options["groups"] = rng.choice(5, n, p=[0.1, 0.15, 0.2, 0.25, 0.3])
        noise *= np.sqrt(1 - SITE_SPREAD**2)
        noise += rng.normal(0, SITE_SPREAD, (5, 2))[site]
    elif sampling == "subgroup":
        options["subgroups"] = np.where(rng.random(n) < 0.15, "small", "rest")
    X = noise + cell.distance * y[:, None]
    if sampling == "repeats" and "folds" in cell.source:  # each row is entered twice
        # Two more columns, without which equal rows of a small table could be chance.
        X, y = np.c_[X, rng.normal(size=(n, 2))].repeat(2, axis=0), y.repeat(2)
    elif sampling == "repeats":  # rows that agree to a fine grid get one with a count
        rounded = np.column_stack([y, np.floor(X * 50) / 50 + 0.01])
        rows, counts = np.unique(rounded, axis=0, return_counts=True)
        X, y = rows[:, 1:], rows[:, 0] == 1
        options = {"sample_weight": counts, "repeat_counts": True}
    return X, y, options | {"operating_points": [cell.cut_off, SHARE]}


def fit_line(x: Any, positive: Any, negative: Any, penalty: float = 0.0) -> np.ndarray:
    """Return the slope and intercept of a logistic regression, by Newton's method.

    `positive` and `negative` are the weight of each class at each `x`.
    """
    design, ridge = np.stack([x, np.ones(len(x))]), np.array([penalty, 0])

    def loss(line: np.ndarray) -> float:
        odds = line @ design
        fit = (positive + negative) @ np.logaddexp(0, odds) - positive @ odds
        return fit + ridge @ line**2 / 2

    line = np.array([0, np.log(positive.sum() / negative.sum())])
    for _ in range(50):
        expected = (positive + negative) * (risk := expit(line @ design))
        hessian = (design * expected * (1 - risk)) @ design.T + np.diag(ridge)
        step = np.linalg.solve(hessian, design @ (expected - positive) + ridge * line)
        if np.abs(step).max() < 1e-6:
            break
        while loss(line - step) > loss(line):
            step /= 2
        line = line - step
    return line


class Model(ClassifierMixin, BaseEstimator):
    """A logistic regression on the first marker, with its cell's kind of score."""

    def __init__(self, cell: dict[str, Any]) -> None:
        self.cell = cell

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Model":
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        self.cell_, self.classes_ = Cell(**self.cell), np.unique(y)
        self.slope_, self.intercept_ = fit_line(X[:, 0], weight * y, weight * ~y, 1.0)
        if self.cell_.sampling == "prevalence":
            self.intercept_ += logit(self.cell_.positives) - logit(y.mean())
        return self

    def risks(self, marker: np.ndarray) -> np.ndarray:
        return self.cell_.risks(self.slope_ * marker + self.intercept_)

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.column_stack([1 - (risk := self.risks(X[:, 0])), risk])

    def predict(self, X: Any) -> np.ndarray:
        return self.risks(X[:, 0]) >= self.cell_.cut_off


def report_on_test_set(cell: Cell, X: Any, y: Any, options: Any) -> tuple[Any, Any]:
    """Return the report on a test set, and the true rates at the cut-offs it chose."""
    scores = {"a": cell.fixed_risks(X[:, 0]), "b": cell.fixed_risks(X[:, 1])}
    rule = "youden" if cell.source == "tuned cut-off" else cell.cut_off
    report = ROCReport.from_predictions(y, scores, threshold=rule, **options)
    points, risk = report.operating_points_, cell.fixed_risks(MARKER)
    at_share = points["threshold"][points["point"] == str(SHARE)][0]
    true = true_rates(masses(cell), risk >= report.counts_["threshold"][0])
    true |= true_rates(masses(cell), risk >= at_share, " at a share")
    return report, true | {"lead in net benefit": 0.0, "paired test": 0.0}


def cross_validate(cell: Cell, X: Any, y: Any, options: Any) -> tuple[Any, Any]:
    """Return the cross-validated report, and the true figures.

    With folds by time, these are the figures of the folds' own models. Otherwise they
    are those of a fit on all rows.
    """
    cv = {"site folds": LeaveOneGroupOut(), "time folds": TimeSeriesSplit(4)}
    report = ROCReport.from_cross_validation(
        Model(cell._asdict()),
        X,
        y,
        cv=cv.get(cell.source, 5),
        name="a",
        baselines={"b": cell.fixed_risks(X[:, 1])},
        **options,
    )
    trained = [np.arange(len(y))]
    if cell.source == "time folds":
        trained = [train for train, _ in cv[cell.source].split(X)]
    weight = options.get("sample_weight", np.ones(len(y)))
    fits = [Model(cell._asdict()).fit(X[t], y[t], weight[t]) for t in trained]
    true = true_figures(cell, [fit.risks for fit in fits])
    # The lead is 0 only for fits that rank as the marker does.
    if not cell.is_coarse and min(fit.slope_ for fit in fits) > 0:
        true["paired test"] = 0.0
    return report, true


def reported_figures(report: ROCReport) -> Figures:
    """Return the first model's figures, in all rows and in the small subgroup."""

    def records(table: dict[str, np.ndarray]) -> list[dict[str, Any]]:
        rows = zip(*table.values(), strict=True)
        return [dict(zip(table, row, strict=True)) for row in rows]

    found = {}
    for r in records(report.metrics_) + records(report.operating_points_):
        if r["model"] == "a":
            at = {None: "", str(SHARE): " at a share"}.get(r.get("point"), " at a risk")
            found[r["metric"] + at, r["subgroup"]] = r["value"], r["lower"], r["upper"]
    for r in records(report.net_benefit_leads_):
        name = "lead in net benefit" + " over all" * (r["baseline"] != "b")
        found[name, r["subgroup"]] = r["difference"], r["lower"], r["upper"]
    for r in records(report.comparisons_):
        is_paired = r["baseline"] == "b"
        key = (
            ("paired test", r["subgroup"]) if is_paired else ("subgroup test", "small")
        )
        found[key] = r["difference"], r["lower"], r["upper"]
    return {key: figure for key, figure in found.items() if key[1] != "rest"}


# The truth


def masses(cell: Cell, spread: float = 1.0) -> np.ndarray:
    """Return the population's negatives and positives at each marker, (2, n_points)."""
    density = np.exp(-(((MARKER - np.array([[0], [cell.distance]])) / spread) ** 2) / 2)
    shares = np.array([[1 - cell.positives], [cell.positives]])
    return shares * density / density.sum(axis=1, keepdims=True)


def true_rates(mass: np.ndarray, flagged: np.ndarray, at: str = "") -> dict[str, float]:
    (fp, tp), (tn, fn) = mass @ flagged, mass @ ~flagged
    sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
    rates = {
        "flagged": tp + fp,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": tp / (tp + fp),
        "npv": tn / (tn + fn),
        "positive_lr": sensitivity / (fp / (tn + fp)),
        "negative_lr": fn / (tp + fn) / specificity,
    }
    return {name + at: rate for name, rate in rates.items()}


def true_figures(cell: Cell, models: list[Risks]) -> dict[str, float]:
    """Return the population's figures if each model scores an equal part of it."""
    # In folds by site, rows are ranked only within their site.
    spread = np.sqrt(1 - SITE_SPREAD**2) if cell.source == "site folds" else 1.0
    aucs, precisions, tops, ranked = [], [], [], masses(cell, spread)
    for model in models:
        step = np.unique(-model(MARKER), return_inverse=True)[1]
        negative, positive = (np.bincount(step, each) for each in ranked)
        caught, flagged = positive.cumsum(), (negative + positive).cumsum()
        aucs.append(negative @ (caught - positive / 2) / negative.sum() / caught[-1])
        precisions.append(positive @ (caught / flagged) / caught[-1])
        tops.append((flagged - (negative + positive) / 2 <= SHARE.share)[step])

    risk = np.concatenate([model(MARKER) for model in models])
    negative, positive = mass = np.tile(masses(cell), len(models)) / len(models)
    odds, cut = logit(risk), cell.cut_off
    gain = positive - negative * cut / (1 - cut)
    true = {
        "auc": np.mean(aucs),
        "average_precision": np.mean(precisions),
        "brier": negative @ risk**2 + positive @ (1 - risk) ** 2,
        "calibration_intercept": brentq(
            lambda shift: mass.sum(0) @ expit(odds + shift) - positive.sum(), -60, 60
        ),
        "observed_expected": positive.sum() / (mass.sum(0) @ risk),
        "net_benefit at a risk": gain @ (risk >= cut),
        "lead in net benefit over all": -gain @ (risk < cut),
        "subgroup test": 0.0,
        **true_rates(mass, risk >= cut),
        **true_rates(mass, risk >= cut, " at a risk"),
    }
    if np.cov(odds, aweights=mass.sum(0)) > 1e-9:
        true["calibration_slope"] = fit_line(odds, positive, negative)[0]
    if not cell.is_coarse:  # which grades fit into a share varies between samples
        in_folds = np.tile(ranked, len(models)) / len(models)
        true |= true_rates(in_folds, np.concatenate(tops), " at a share")
    return true


# Judging the reports


def run(cell: Cell, n_runs: int, seed: int) -> pd.DataFrame:
    """Return one line for each figure of a cell."""
    warnings.simplefilter("ignore")  # a true rate without rows is 0 / 0
    rng, lines = np.random.default_rng([seed, cell.number]), []
    fixed = {} if "folds" in cell.source else true_figures(cell, [cell.fixed_risks])
    study = cross_validate if "folds" in cell.source else report_on_test_set
    while n_runs:
        try:
            report, true = study(cell, *draw_rows(cell, rng))
        except ValueError as error:
            if "class" in str(error):  # too few positive rows were drawn
                continue
            raise
        n_runs, true = n_runs - 1, fixed | true
        for (figure, rows), (value, lower, upper) in reported_figures(report).items():
            if np.isfinite(truth := true.get(figure, np.nan)):
                # An interval that is withheld without a reason counts as a miss.
                given = not (np.isnan(lower) and "withheld" in " ".join(report.notes_))
                missed = given and not lower - 1e-9 <= truth <= upper + 1e-9
                error, width = value - truth, upper - lower
                lines.append((figure, rows, given, missed, truth, error, width))
    names = "figure", "subgroup", "given", "missed", "truth", "error", "width"
    by_figure = pd.DataFrame(lines, columns=names).groupby(["figure", "subgroup"])
    table = by_figure[["given", "missed"]].sum().assign(runs=by_figure.size())
    table["truth"] = by_figure["truth"].mean()
    # An interval of 3.92 standard errors is as wide as is needed.
    table["width"] = by_figure["width"].median() / (3.92 * by_figure["error"].std())
    return table.reset_index().assign(**cell._asdict())


def judge(table: pd.DataFrame) -> pd.DataFrame:
    """Add each figure's coverage, and whether it breaks a rule beyond chance."""
    is_test = table["figure"].str.endswith("test")
    allowed = np.where(is_test, MAX_FALSE_ALARMS, 1 - MIN_COVERAGE)
    chance = binom.sf(table["missed"] - 1, table["given"], allowed)
    # A rate next to 1 hardly varies, but its interval must allow for a few mistakes.
    is_share = table["figure"].str.contains("sensitivity|specificity|pv")
    ample = table.eval(AMPLE) & ~(is_share & (table["truth"] > 0.97))
    # The spread of the estimates, to which a width is compared, is itself estimated.
    freedom = table["runs"] - 1
    least = np.sqrt(chi2.ppf(CHANCE / max(ample.sum(), 1), freedom) / freedom)
    too_wide = (table["width"] * least > MAX_WIDTH) | (table["given"] < table["runs"])
    return table.assign(
        held=1 - table["missed"] / table["given"],
        ample=ample,
        fails=(chance < CHANCE / len(table)) | (ample & too_wide),
    )


def summarise(table: pd.DataFrame) -> None:
    """Print each metric's coverage over the cells, and the figures that fail."""
    metric = table["figure"].str.split(" at ").str[0].rename("metric")
    # A share of a few intervals says little, so the columns of shares leave it out.
    often = table[table["given"] >= table["runs"].max() / 2].groupby(metric)["held"]
    totals = table.groupby(metric)[["given", "runs", "fails"]].sum()
    widths = table[table["ample"]].groupby(metric)["width"]
    summary = {
        "median": often.median(),
        "lowest": often.min(),
        "withheld": 1 - totals["given"] / totals["runs"],
        "ample width": widths.median(),
        "greatest": widths.max(),
        "fails": totals["fails"],
    }
    print("Share of intervals that hold the truth, and their width over that needed")
    print(pd.DataFrame(summary).round(3).to_string())
    strong = table.query("figure == 'auc' and auc >= 0.7 and rows * positives >= 75")
    print("\nThe AUC's width over that needed, with a clear signal and 75 positives")
    print(strong.groupby("source")["width"].median().round(2).to_string())
    if table["fails"].any():
        print("\nFailures", table[table["fails"]].round(2).to_string(), sep="\n")


# Pooling over sites


def true_site(intercept: float, slope: float) -> list[float]:
    """Return a site's figures on the scales of the pooling.

    The marker is standard normal, and the model's log-odds are the marker less 1.5.
    """
    x = np.linspace(-6, 6, 601)
    density, risk = np.exp(-(x**2) / 2), expit(intercept + slope * x)
    positive, negative = density * risk, density * (1 - risk)
    auc = (
        positive @ (negative.cumsum() - negative / 2) / positive.sum() / negative.sum()
    )
    return [logit(auc), slope, np.log(positive.sum() / (density @ expit(x - 1.5)))]


def run_sites(
    n_sites: int, rows: int, spread: float, n_runs: int, seed: int
) -> pd.DataFrame:
    """Return how often the sites' mean and a new site lie within their intervals."""
    rng, lines = np.random.default_rng([seed, n_sites, rows]), []

    def draw_lines(n: int) -> np.ndarray:
        return rng.normal([-1.5, 1], [spread, spread / 2], (n, 2))

    mean = np.mean([true_site(*line) for line in draw_lines(10_000)], axis=0)
    for _ in range(n_runs):
        sizes = (rows * rng.uniform(0.4, 1.6, n_sites)).astype(int)
        site, x = np.arange(n_sites).repeat(sizes), rng.normal(size=sizes.sum())
        intercept, slope = draw_lines(n_sites)[site].T
        y = rng.random(len(x)) < expit(intercept + slope * x)
        found = ROCReport.from_predictions(y, expit(x - 1.5), subgroups=site)
        pooled, new = pd.DataFrame(found.heterogeneity_), true_site(*draw_lines(1)[0])
        for k, scale in enumerate([logit, np.positive, np.log]):
            metric, value, lower, upper, _, low, high = pooled.iloc[k, 2:]
            value, lower, upper, low, high = scale([value, lower, upper, low, high])
            held = lower <= mean[k] <= upper, low <= new[k] <= high
            lines.append((metric, *held, upper - lower, value))
    names = "metric", "mean", "new site", "width", "value"
    by_metric = pd.DataFrame(lines, columns=names).groupby("metric")
    table = by_metric[["mean", "new site"]].mean()
    table["width"] = by_metric["width"].median() / (3.92 * by_metric["value"].std())
    return table.assign(sites=n_sites, rows=rows, spread=spread).reset_index()


def check_sites(n_runs: int, seed: int, n_jobs: int) -> bool:
    """Print the coverage of each design, and tell whether any falls short."""
    designs = product([5, 10, 20], [100, 500], [0.0, 0.15, 0.4])
    tasks = (delayed(run_sites)(*design, n_runs, seed) for design in designs)
    table = pd.concat(Parallel(n_jobs)(tasks), ignore_index=True)
    print(table.round(3).to_string(index=False))
    held = table[["mean", "new site", "width"]]
    print(held.groupby(table["sites"]).agg(["min", "median", "max"]).round(3))
    chance = binom.cdf(np.round(held.iloc[:, :2] * n_runs), n_runs, MIN_COVERAGE)
    return bool((chance < CHANCE / chance.size).any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=120)
    parser.add_argument("--runs", type=int, default=100, help="in each cell")
    parser.add_argument("--seed", type=int, default=8821)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--results", type=Path, help="CSV file to save every line in")
    parser.add_argument("--sites", action="store_true", help="check the pooling")
    args = parser.parse_args()
    if args.sites:
        raise SystemExit(int(check_sites(args.runs, args.seed, args.jobs)))
    cells = draw_cells(args.cells, args.seed)
    tasks = (delayed(run)(cell, args.runs, args.seed) for cell in cells)
    table = judge(pd.concat(Parallel(args.jobs)(tasks), ignore_index=True))
    if args.results:
        table.to_csv(args.results, index=False)
    summarise(table)
    raise SystemExit(int(table["fails"].any()))


if __name__ == "__main__":
    main()
