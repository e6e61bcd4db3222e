"""Check every interval and test of a report against the truth, on a grid of data.

Each cell of the grid is a kind of study, which is drawn again and again. Of the 95%
intervals that its reports give, at least 90% must hold the truth, and a test must
reject a true null at most 8% of the time, both beyond simulation error. Notes earn no
credit. With a stable model on ample data, no interval may be withheld or be over 1.15
times as wide as needed, on a test set or under cross-validation. The script exits with
1 if any of this fails.

In most cells, a row has two equally good normal markers, whose means differ between the
classes. The first model uses one and the baseline the other, so their true AUCs are
equal, as are those of the subgroups. The true figures are integrals over the marker,
which this file computes without the package. In every tenth cell, a model such as a
forest learns from many columns, and its true figures are measured on 20,000 new rows.

--sites checks the figures that are pooled over sites instead, and --added-value the
test of added value.
"""

import argparse
import warnings
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri
from scipy.stats import binom, chi2
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, TimeSeriesSplit
from sklearn.tree import DecisionTreeClassifier
from validity_added_value import check_added_value
from validity_sites import check_sites

from sklearn_aucmlp import AUCMLPClassifier, ROCReport, ScorecardClassifier
from sklearn_aucmlp.metrics import MinSensitivity, TopShare

MIN_COVERAGE = 0.90
MAX_FALSE_ALARMS = 0.08
MAX_WIDTH = 1.15
CHANCE = 0.05  # that a grid in which every figure just meets its rule is said to fail
# Data is ample if it expects 75 independent rows in each class, so that 50 are all but
# sure. Its AUC must also leave it 10 positives' worth of mistakes. A fitted model is
# stable if it is a logistic regression on a few columns, whose signal is at least
# about eight standard errors.
AMPLE = (
    "scores == 'true risks' and rows * positives >= 75"
    " and rows * positives * (1 - auc) >= 10"
    " and sampling in ['plain', 'repeats', 'survey', 'prevalence']"
    " and (source == 'test set' or source == 'shuffled folds'"
    " and learner in ['one marker', 'logistic']"
    " and rows * positives * (1 - positives) * (auc - 0.5) ** 2 >= 5)"
)

DIMENSIONS: dict[str, list[Any]] = {
    "rows": [60, 150, 400, 1000, 2000, 5000, 20_000],
    "positives": [0.005, 0.01, 0.03, 0.1, 0.3, 0.5],
    "auc": [0.55, 0.7, 0.8, 0.9, 0.97],
    "scores": ["true risks"] * 2 + ["overconfident", "shifted", "grades", "yes/no"],
    "sampling": [
        "plain",
        "repeats",
        "survey",
        "case-control",
        "prevalence",
        "patients",
        "sites",
        "subgroup",
    ],
    "source": ["test set"] * 4
    + ["tuned cut-off", "shuffled folds", "site folds", "time folds"],
}
BY_CLASS = "case-control", "prevalence"
SITE_SPREAD = 0.25  # of a site's mean markers, against 1 within a class
SHARE = TopShare(0.2)
LEARNERS = {
    "tree": DecisionTreeClassifier(random_state=0),
    "pruned tree": DecisionTreeClassifier(min_samples_leaf=20, random_state=0),
    "forest": RandomForestClassifier(30, min_samples_leaf=3, random_state=0),
    "logistic": LogisticRegression(),
    "wide": LogisticRegression(C=0.1),
    # These two choose their own cut-offs.
    "network": AUCMLPClassifier(threshold="youden", random_state=0),
    "scorecard": ScorecardClassifier(8, threshold=MinSensitivity(0.8), random_state=0),
}


class Study(NamedTuple):
    """The data of a model that learns."""

    learner: str
    rows: int
    columns: int
    positives: float  # their share
    auc: float  # of the best possible model


LEARNING_STUDIES = [
    Study("tree", rows=300, columns=5, positives=0.3, auc=0.9),
    Study("logistic", rows=2000, columns=6, positives=0.3, auc=0.8),
    Study("wide", rows=100, columns=300, positives=0.5, auc=0.97),
    Study("forest", rows=200, columns=10, positives=0.3, auc=0.8),
    Study("pruned tree", rows=1000, columns=10, positives=0.3, auc=0.8),
    Study("logistic", rows=150, columns=20, positives=0.3, auc=0.7),
    Study("wide", rows=60, columns=200, positives=0.3, auc=0.55),
    Study("forest", rows=1000, columns=10, positives=0.1, auc=0.9),
    Study("tree", rows=100, columns=10, positives=0.5, auc=0.7),
    Study("logistic", rows=5000, columns=10, positives=0.1, auc=0.9),
    Study("forest", rows=100, columns=20, positives=0.5, auc=0.55),
    Study("network", rows=300, columns=8, positives=0.3, auc=0.8),
    Study("scorecard", rows=500, columns=8, positives=0.3, auc=0.8),
]
N_SIGNALS = 5  # A learner's first columns share the signal, and the others are noise.
N_NEW_ROWS = 10_000  # of each class, on which a learner's true figures are measured
MARKER = np.linspace(-6, 9, 3001)  # the points of the integrals

Figures = dict[tuple[str, str], Any]  # by figure and subgroup


class Cell(NamedTuple):
    """One kind of study."""

    number: int
    rows: int
    positives: float  # their share of the population
    auc: float
    scores: str
    sampling: str
    source: str
    learner: str = "one marker"
    columns: int = 2

    @property
    def distance(self) -> float:
        """How far apart the classes' mean markers are."""
        return np.sqrt(2) * ndtri(self.auc)

    @property
    def rule(self) -> Any:
        """A cut-off rule that looks at the labels."""
        return "youden" if self.number % 4 > 1 else MinSensitivity(0.8)

    @property
    def cut_off(self) -> float:
        return float(expit(logit(self.positives) + 0.3 * self.distance))

    @property
    def is_coarse(self) -> bool:
        has_few_risks = self.learner in ("tree", "pruned tree", "scorecard")
        return has_few_risks or self.scores in ("grades", "yes/no")

    def risks(self, log_odds: np.ndarray) -> np.ndarray:
        """Turn log-odds into this cell's kind of score."""
        prior = logit(self.positives)
        unit = self.distance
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

    Of every ten, one is an ample test set and one has ample data and shuffled folds,
    which few would by chance. The last has a model that learns.
    """
    rng = np.random.default_rng(seed)
    cells: list[Cell] = []
    while (number := len(cells)) < n_cells:
        if number % 10 == 9:
            cells.append(learning_cell(number))
            continue
        drawn = {name: v[rng.integers(len(v))] for name, v in DIMENSIONS.items()}
        source = {0: "test set", 5: "shuffled folds"}.get(number % 10)
        if source:
            drawn |= {"source": source, "scores": "true risks"}
        cell = Cell(number, **drawn)
        if cell.source == "site folds":
            cell = cell._replace(sampling="sites")
        if source and not pd.DataFrame([cell]).eval(AMPLE)[0]:
            continue
        least = 15 if "folds" in cell.source else 5
        if cell.sampling in BY_CLASS or cell.rows * cell.positives >= least:
            cells.append(cell)
    return cells


def learning_cell(number: int) -> Cell:
    study = LEARNING_STUDIES[number // 10 % len(LEARNING_STUDIES)]
    return Cell(
        number=number,
        scores="true risks",
        sampling="plain",
        source="shuffled folds",
        **study._asdict(),
    )


# Drawing a study


def draw_rows(cell: Cell, rng: np.random.Generator) -> tuple[Any, Any, dict[str, Any]]:
    """Return the columns, markers first, the labels, and the report's arguments."""
    n = cell.rows
    sampling = cell.sampling
    options = {}
    n_drawn = 6 * n if sampling == "survey" else n
    y = rng.random(n_drawn) < cell.positives
    noise = rng.normal(size=(n_drawn, 2))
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
        y = y[kept]
        noise = noise[kept]
        options["sample_weight"] = weight[kept]
    elif sampling == "patients":
        patient = options["groups"] = np.arange(n).repeat(rng.integers(1, 6, n))[:n]
        y = y[patient]
        noise = 0.8 * noise[patient] + 0.6 * rng.normal(size=(n, 2))
    elif sampling == "sites":
        site = options["groups"] = rng.choice(5, n, p=[0.1, 0.15, 0.2, 0.25, 0.3])
        noise *= np.sqrt(1 - SITE_SPREAD**2)
        noise += rng.normal(0, SITE_SPREAD, (5, 2))[site]
    elif sampling == "subgroup":
        options["subgroups"] = np.where(rng.random(n) < 0.15, "small", "rest")
    X = noise + cell.distance * y[:, None]
    if sampling == "repeats" and "folds" in cell.source:  # each row is entered twice
        # Two more columns, without which equal rows of a small table could be chance.
        X = np.c_[X, rng.normal(size=(n, 2))].repeat(2, axis=0)
        y = y.repeat(2)
    elif sampling == "repeats":  # rows that agree to a fine grid get one with a count
        rounded = np.column_stack([y, np.floor(X * 50) / 50 + 0.01])
        rows, counts = np.unique(rounded, axis=0, return_counts=True)
        X = rows[:, 1:]
        y = rows[:, 0] == 1
        options = {"sample_weight": counts, "repeat_counts": True}
    return X, y, options | {"operating_points": [cell.cut_off, SHARE, cell.rule]}


def draw_columns(cell: Cell, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a learner's columns, which together are as good as one marker."""
    X = rng.normal(size=(len(y), cell.columns))
    X[y, :N_SIGNALS] += cell.distance / np.sqrt(N_SIGNALS)
    return X


def fit_line(x: Any, positive: Any, negative: Any, penalty: float = 0.0) -> np.ndarray:
    """Return the slope and intercept of a logistic regression, by Newton's method.

    `positive` and `negative` are the weight of each class at each `x`.
    """
    design = np.stack([x, np.ones(len(x))])
    ridge = np.array([penalty, 0])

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
        self.cell_ = Cell(**self.cell)
        self.classes_ = np.unique(y)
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


def study_test_set(cell: Cell, rng: np.random.Generator) -> tuple[Any, Any]:
    """Return the report on a test set, and the true rates at the cut-offs it chose."""
    X, y, options = draw_rows(cell, rng)
    scores = {"a": cell.fixed_risks(X[:, 0]), "b": cell.fixed_risks(X[:, 1])}
    rule = "youden" if cell.source == "tuned cut-off" else cell.cut_off
    report = ROCReport.from_predictions(y, scores, threshold=rule, **options)
    points = report.operating_points_
    risk = cell.fixed_risks(MARKER)
    true = true_rates(masses(cell), risk >= report.counts_["threshold"][0])
    for point, name in (SHARE, " at a share"), (cell.rule, " at a rule"):
        cut = points["threshold"][points["point"] == str(point)][0]
        true |= true_rates(masses(cell), risk >= cut, name)
    return report, true | {"lead in net benefit": 0.0, "paired test": 0.0}


def study_folds(cell: Cell, rng: np.random.Generator) -> tuple[Any, Any]:
    """Return the cross-validated report, and the true figures.

    With folds by time, these are the figures of the folds' own models. Otherwise they
    are those of a fit on all rows, with the cut-offs that its held-out scores give.
    """
    X, y, options = draw_rows(cell, rng)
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
    risks = [fit.risks(MARKER) for fit in fits]
    # In folds by site, rows are ranked only within their site. Five shuffled folds that
    # keep five sites whole are by site too.
    is_by_site = cell.sampling == "sites" and cell.source != "time folds"
    spread = np.sqrt(1 - SITE_SPREAD**2) if is_by_site else 1.0
    true = true_figures(cell, risks, masses(cell), masses(cell, spread))
    true |= true_at_rules(cell, report, weight, risks, masses(cell))
    # The lead is 0 only for fits that rank as the marker does.
    if not cell.is_coarse and min(fit.slope_ for fit in fits) > 0:
        true["paired test"] = 0.0
    return report, true


def study_learner(cell: Cell, rng: np.random.Generator) -> tuple[Any, Any]:
    """Return a learner's report, and the figures of its fit on all rows.

    The baseline is the first column, whose true AUC is known.
    """
    y = rng.random(cell.rows) < cell.positives
    X = draw_columns(cell, y, rng)
    model = LEARNERS[cell.learner]
    report = ROCReport.from_cross_validation(
        model,
        X,
        y,
        name="a",
        baselines={"b": X[:, 0]},
        operating_points=[cell.cut_off, SHARE, cell.rule],
    )
    X_new, y_new = new_rows(cell)
    fit = clone(model).fit(X, y)
    risk = fit.predict_proba(X_new)[:, 1]
    mass = (
        np.array([~y_new * (1 - cell.positives), y_new * cell.positives]) / N_NEW_ROWS
    )
    true = true_figures(cell, [risk], mass, mass)
    true |= true_rates(mass, fit.predict(X_new))
    true |= true_at_rules(cell, report, np.ones(len(y)), [risk], mass)
    true["lead in AUC"] = true["auc"] - ndtr(cell.distance / np.sqrt(2 * N_SIGNALS))
    return report, true


@lru_cache(1)
def new_rows(cell: Cell) -> tuple[np.ndarray, np.ndarray]:
    y = np.arange(2 * N_NEW_ROWS) < N_NEW_ROWS
    return draw_columns(cell, y, np.random.default_rng(cell.number)), y


def reported_figures(cell: Cell, report: ROCReport) -> Figures:
    """Return the first model's figures, in all rows and in the small subgroup."""

    def records(table: dict[str, np.ndarray]) -> list[dict[str, Any]]:
        rows = zip(*table.values(), strict=True)
        return [dict(zip(table, row, strict=True)) for row in rows]

    found = {}
    at_points = {None: "", str(SHARE): " at a share", str(cell.rule): " at a rule"}
    for r in records(report.metrics_) + records(report.operating_points_):
        if r["model"] == "a":
            at = at_points.get(r.get("point"), " at a risk")
            found[r["metric"] + at, r["subgroup"]] = r["value"], r["lower"], r["upper"]
    for r in records(report.net_benefit_leads_):
        name = "lead in net benefit"
        if r["baseline"] != "b":
            name += " over all"
        found[name, r["subgroup"]] = r["difference"], r["lower"], r["upper"]
    paired = "paired test" if cell.learner == "one marker" else "lead in AUC"
    for r in records(report.comparisons_):
        is_paired = r["baseline"] == "b"
        key = (paired, r["subgroup"]) if is_paired else ("subgroup test", "small")
        found[key] = r["difference"], r["lower"], r["upper"]
    return {key: figure for key, figure in found.items() if key[1] != "rest"}


# The truth


def masses(cell: Cell, spread: float = 1.0) -> np.ndarray:
    """Return the population's negatives and positives at each marker, (2, n_points)."""
    density = np.exp(-(((MARKER - np.array([[0], [cell.distance]])) / spread) ** 2) / 2)
    shares = np.array([[1 - cell.positives], [cell.positives]])
    return shares * density / density.sum(axis=1, keepdims=True)


def true_rates(mass: np.ndarray, flagged: np.ndarray, at: str = "") -> dict[str, float]:
    (fp, tp) = mass @ flagged
    (tn, fn) = mass @ ~flagged
    sensitivity = tp / (tp + fn)
    specificity = tn / (tn + fp)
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


def true_figures(
    cell: Cell, risks: list[np.ndarray], population: np.ndarray, ranked: np.ndarray
) -> dict[str, float]:
    """Return the population's figures if each model scores an equal part of it.

    `population` holds the negatives and positives at each point at which the models'
    `risks` are given. `ranked` holds those that are ranked against each other.
    """
    aucs = []
    precisions = []
    tops = []
    for risk in risks:
        step = np.unique(-risk, return_inverse=True)[1]
        negative, positive = (np.bincount(step, each) for each in ranked)
        caught = positive.cumsum()
        flagged = (negative + positive).cumsum()
        aucs.append(negative @ (caught - positive / 2) / negative.sum() / caught[-1])
        precisions.append(positive @ (caught / flagged) / caught[-1])
        tops.append((flagged - (negative + positive) / 2 <= SHARE.share)[step])

    risk = np.concatenate(risks)
    negative, positive = mass = np.tile(population, len(risks)) / len(risks)
    odds = logit(risk)
    cut = cell.cut_off
    gain = positive - negative * cut / (1 - cut)
    true = {
        "auc": np.mean(aucs),
        "average_precision": np.mean(precisions),
        "brier": negative @ risk**2 + positive @ (1 - risk) ** 2,
        "observed_expected": positive.sum() / (mass.sum(0) @ risk),
        "net_benefit at a risk": gain @ (risk >= cut),
        "lead in net benefit over all": -gain @ (risk < cut),
        "subgroup test": 0.0,
        **true_rates(mass, risk >= cut),
        **true_rates(mass, risk >= cut, " at a risk"),
    }
    if np.isfinite(odds).all():
        true["calibration_intercept"] = brentq(
            lambda shift: mass.sum(0) @ expit(odds + shift) - positive.sum(), -60, 60
        )
        if np.cov(odds, aweights=mass.sum(0)) > 1e-9:
            true["calibration_slope"] = fit_line(odds, positive, negative)[0]
    # Each site flags its own top share. Which grades fit in varies between samples.
    if cell.sampling == "sites" and not cell.is_coarse:
        in_folds = np.tile(ranked, len(risks)) / len(risks)
        true |= true_rates(in_folds, np.concatenate(tops), " at a share")
    return true


def true_at_rules(
    cell: Cell, report: Any, weight: Any, risks: list[np.ndarray], mass: np.ndarray
) -> dict[str, float]:
    """Return the true rates at the cut-offs that rules give on held-out scores."""
    held_out = pd.DataFrame(report.predictions_).query("model == 'a'")
    y = held_out["y_true"].to_numpy(bool)
    score = held_out["score"].to_numpy()
    weight = weight[held_out["row"]]
    if cell.sampling == "prevalence":
        weight = np.where(
            y, cell.positives / y.sum(), (1 - cell.positives) / (~y).sum()
        )
    # By time, each fold has a model of its own. Its top share is taken of its own rows,
    # and any other rule is applied to the other folds.
    is_by_time = cell.source == "time folds"
    folds = [held_out["fold"].to_numpy() == k for k in range(len(risks))]
    choosing = {
        " at a share": (SHARE, folds if is_by_time else [slice(None)]),
        " at a rule": (cell.rule, [~f for f in folds] if is_by_time else [slice(None)]),
    }
    if cell.is_coarse or cell.sampling == "sites":
        del choosing[" at a share"]
    true = {}
    for name, (rule, parts) in choosing.items():
        flagged = [
            risk >= true_cut_off(rule, y[rows], score[rows], weight[rows])
            for risk, rows in zip(risks, parts, strict=True)
        ]
        shared = np.tile(mass, len(risks)) / len(risks)
        true |= true_rates(shared, np.concatenate(flagged), name)
    return true


def true_cut_off(rule: Any, y: Any, score: Any, weight: Any) -> float:
    """Return the midpoint of the two scores between which a rule cuts."""
    distinct, step = np.unique(-score, return_inverse=True)
    tp, fp = (np.append(0, np.bincount(step, weight * c).cumsum()) for c in (y, ~y))
    if rule == SHARE:
        count = np.flatnonzero(tp + fp <= (rule.share + 1e-12) * weight.sum())[-1]
    elif rule == "youden":
        count = np.argmax(np.round(tp / tp[-1] - fp / fp[-1], 12))
    else:
        enough = np.argmax(tp / tp[-1] >= rule.sensitivity - 1e-12)
        count = np.flatnonzero(fp == fp[enough])[-1]
    return -np.r_[-np.inf, (distinct[1:] + distinct[:-1]) / 2, np.inf][count]


# Judging the reports


def run(cell: Cell, n_runs: int, seed: int) -> pd.DataFrame:
    """Return one line for each figure of a cell."""
    warnings.simplefilter("ignore")  # a true rate without rows is 0 / 0
    rng = np.random.default_rng([seed, cell.number])
    study = study_folds if cell.learner == "one marker" else study_learner
    fixed = {}
    if "folds" not in cell.source:
        study = study_test_set
        risks = [cell.fixed_risks(MARKER)]
        fixed = true_figures(cell, risks, masses(cell), masses(cell))
    lines = []
    refusals = []
    most_refusals = 3 + n_runs // 4
    while n_runs:
        try:
            report, true = study(cell, rng)
        except ValueError as error:
            # Now and then, a draw has too few positive rows for a report.
            refusals.append(str(error))
            if len(refusals) > most_refusals:
                raise
            continue
        n_runs -= 1
        true = fixed | true
        for (figure, rows), found in reported_figures(cell, report).items():
            value, lower, upper = found
            if np.isfinite(truth := true.get(figure, np.nan)):
                # An interval that is withheld without a reason counts as a miss.
                given = not (np.isnan(lower) and "withheld" in " ".join(report.notes_))
                missed = given and not lower - 1e-9 <= truth <= upper + 1e-9
                lines.append(
                    {
                        "figure": figure,
                        "subgroup": rows,
                        "given": given,
                        "missed": missed,
                        "truth": truth,
                        "error": value - truth,
                        "width": upper - lower,
                    }
                )
    for message, count in Counter(refusals).items():
        print(f"Cell {cell.number} replaced {count} draws: {message}")
    by_figure = pd.DataFrame(lines).groupby(["figure", "subgroup"])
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
    # On a test set, a rule's cut-off is chosen on the rows that judge it, and its rates
    # are widened on purpose.
    ample &= ~table.eval(
        "source == 'test set' and figure.str.endswith('at a rule')", engine="python"
    )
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
    """Print each metric's coverage and width, and the figures that fail."""
    table = table.assign(metric=table["figure"].str.split(" at ").str[0])
    # A share of a few intervals says little, so the columns of shares leave it out.
    often = table[table["given"] >= table["runs"].max() / 2]
    summary = often.groupby("metric")["held"].agg(median="median", lowest="min")
    for source, ample in table[table["ample"]].groupby("source"):
        widths = ample.groupby("metric")["width"]
        summary[f"width, {source}"] = widths.median()
        summary[f"greatest, {source}"] = widths.max()
    totals = table.groupby("metric")[["given", "runs", "fails"]].sum()
    summary["withheld"] = 1 - totals["given"] / totals["runs"]
    summary["fails"] = totals["fails"]
    print(f"{len(table):,} figures. The share of intervals that hold the truth, and")
    print("their width over that needed, with a stable model on ample data")
    print(summary.round(3).to_string())

    learning = often[often["learner"] != "one marker"]
    study = ["learner", "rows", "columns"]
    by_study = learning.groupby(study)["held"].agg(median="median", lowest="min")
    of_auc = learning[learning["figure"] == "auc"].set_index(study)[["held", "width"]]
    print("\nModels that learn: all figures, and the AUC")
    print(by_study.join(of_auc).round(2).to_string())
    at_rules = often[often["figure"].str.endswith("at a rule")]
    print("\nRates at a cut-off that a rule chose by the labels")
    print(at_rules.groupby("source")[["held", "width"]].median().round(2).to_string())
    if table["fails"].any():
        print("\nFailures", table[table["fails"]].round(2).to_string(), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=130)
    parser.add_argument("--runs", type=int, default=80, help="in each cell")
    parser.add_argument("--seed", type=int, default=7731)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--results", type=Path, help="CSV file to save every line in")
    parser.add_argument("--sites", action="store_true", help="check the pooling")
    parser.add_argument("--added-value", action="store_true", help="check that test")
    args = parser.parse_args()
    if args.sites or args.added_value:
        if args.sites:
            chance = check_sites(args.runs, args.seed, args.jobs, MIN_COVERAGE)
        else:
            chance = check_added_value(
                args.runs, args.seed, args.jobs, MAX_FALSE_ALARMS
            )
        raise SystemExit(int((chance < CHANCE / chance.size).any()))
    cells = draw_cells(args.cells, args.seed)
    tasks = (delayed(run)(cell, args.runs, args.seed) for cell in cells)
    table = judge(pd.concat(Parallel(args.jobs)(tasks), ignore_index=True))
    if args.results:
        table.to_csv(args.results, index=False)
    summarise(table)
    raise SystemExit(int(table["fails"].any()))


if __name__ == "__main__":
    main()
