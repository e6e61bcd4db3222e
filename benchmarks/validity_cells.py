"""The cells of the validity grid: how their rows are drawn, and what is true of them.

A row has two equally good normal markers, whose means differ between the classes. The
first model uses one and the baseline the other, so their true AUCs are equal, as are
those of the subgroups. The truth is computed here, by NumPy and scikit-learn, from a
large population. In cross-validation it is that of a logistic regression on all rows.
"""

from typing import Any, NamedTuple

import numpy as np
from common import penalty
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, TimeSeriesSplit

from sklearn_aucmlp import ROCReport
from sklearn_aucmlp.metrics import TopShare

DIMENSIONS: dict[str, list[Any]] = {
    "rows": [60, 150, 400, 1000, 2000, 5000, 20_000],
    "positives": [0.005, 0.01, 0.03, 0.1, 0.3, 0.5],
    "auc": [0.55, 0.7, 0.8, 0.9, 0.97],
    "scores": [
        "true risks",
        "true risks",
        "overconfident",
        "shifted",
        "grades",
        "yes/no",
    ],
    "sampling": [
        "plain",
        "repeats",
        "case-control",
        "prevalence",
        "patients",
        "sites",
        "subgroup",
    ],
    "source": ["test set"] * 5 + ["shuffled folds", "site folds", "time folds"],
}
BY_CLASS = "case-control", "prevalence"
N_TRUE = 50_000  # rows of each class, spread evenly over its distribution
SITE_SPREAD = 0.25  # of a site's mean markers, against 1 within a class
SHARE = TopShare(0.2)
UNPENALISED = penalty(1e-12)

Figures = dict[tuple[str, str], Any]  # by figure and subgroup


class Cell(NamedTuple):
    number: int
    rows: int
    positives: float  # of the population
    auc: float
    scores: str
    sampling: str
    source: str


def draw_cells(n_cells: int, seed: int) -> list[Cell]:
    """Draw cells that expect at least five positive rows."""
    rng, cells = np.random.default_rng(seed), []
    while len(cells) < n_cells:
        cell = Cell(len(cells), *(v[rng.integers(len(v))] for v in DIMENSIONS.values()))
        if cell.source == "site folds":
            cell = cell._replace(sampling="sites")
        least = 5 if cell.source == "test set" else 15
        if cell.sampling in BY_CLASS or cell.rows * cell.positives >= least:
            cells.append(cell)
    return cells


class Model(ClassifierMixin, BaseEstimator):
    """A logistic regression on one marker, whose log-odds a study turns into scores."""

    def __init__(self, scores: Any, prevalence: float | None) -> None:
        self.scores, self.prevalence = scores, prevalence

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Model":
        fitted = LogisticRegression(solver="newton-cholesky").fit(X, y, sample_weight)
        self.classes_, self.slope_ = fitted.classes_, fitted.coef_[0, 0]
        shift = logit(self.prevalence) - logit(y.mean()) if self.prevalence else 0
        self.intercept_ = fitted.intercept_[0] + shift
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        risk, _ = self.scores(self.slope_ * X[:, 0] + self.intercept_)
        return np.column_stack([1 - risk, risk])

    def predict(self, X: Any) -> np.ndarray:
        risk, cut = self.scores(self.slope_ * X[:, 0] + self.intercept_)
        return risk >= cut


class Study:
    """Draws the rows of one cell again and again."""

    def __init__(self, cell: Cell, rng: np.random.Generator) -> None:
        self.cell, self.rng = cell, rng
        self.distance = np.sqrt(2) * ndtri(cell.auc)
        self.prior = logit(cell.positives)
        n_true = N_TRUE if cell.source == "test set" else N_TRUE // 5
        self.y = np.repeat([False, True], n_true)
        self.weight = np.where(self.y, cell.positives, 1 - cell.positives) / n_true
        self.noise = np.tile(ndtri((np.arange(n_true) + 0.5) / n_true), 2)
        self.cut = self.scores(np.zeros(1))[1]
        self.risk = self.scores(self.log_odds(self.noise + self.distance * self.y))[0]
        self.fixed = self.truth(lambda x: self.scores(self.log_odds(x))[0])

    def log_odds(self, marker: np.ndarray) -> np.ndarray:
        return self.prior + self.distance * (marker - self.distance / 2)

    def scores(self, log_odds: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the cell's kind of score, and the cut-off for it."""
        evidence, unit = log_odds - self.prior, self.distance
        evidence = {
            "true risks": evidence,
            "overconfident": 4 * evidence,
            "shifted": evidence + 1,
            "grades": np.round(evidence / unit).clip(-2, 2) * unit,
            "yes/no": np.where(evidence > 0, unit, -unit),
        }[self.cell.scores]
        return expit((self.prior + evidence).clip(-30, 30)), float(
            expit(self.prior + 0.3 * unit)
        )

    def draw(self) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """Return two markers, the labels, and the report's arguments."""
        cell, rng = self.cell, self.rng
        n, sampling, options = cell.rows, cell.sampling, {}
        y, noise = rng.random(n) < cell.positives, rng.normal(size=(n, 2))
        if sampling in BY_CLASS:
            y = rng.permutation(n) % 2 == 0
            options["prevalence"] = cell.positives
        if sampling == "case-control":
            weight = np.where(y, cell.positives, 1 - cell.positives) * 2
            options = {"sample_weight": weight, "groups": np.arange(n)}
        elif sampling == "patients":
            patient = np.arange(n).repeat(rng.integers(1, 6, n))[:n]
            y, noise = y[patient], 0.8 * noise[patient] + 0.6 * rng.normal(size=(n, 2))
            options["groups"] = patient
        elif sampling == "sites":
            site = options["groups"] = rng.choice(5, n, p=[0.1, 0.15, 0.2, 0.25, 0.3])
            noise = (
                noise * np.sqrt(1 - SITE_SPREAD**2)
                + rng.normal(0, SITE_SPREAD, (5, 2))[site]
            )
        elif sampling == "subgroup":
            options["subgroups"] = np.where(rng.random(n) < 0.15, "small", "rest")
        X = noise + self.distance * y[:, None]
        if sampling == "repeats" and cell.source == "test set":
            # Rows that agree to a fine grid are entered once, with their count.
            rows, options["sample_weight"] = np.unique(
                np.column_stack([y, np.floor(X * 50) / 50 + 0.01]),
                axis=0,
                return_counts=True,
            )
            X, y = rows[:, 1:], rows[:, 0] == 1
        return X, y, options

    def repeat(self) -> tuple[ROCReport, Figures, Figures]:
        """Return a report on fresh rows, its figures, and the true ones."""
        cell = self.cell
        while True:
            X, y, options = self.draw()
            options["operating_points"] = [self.cut, SHARE]
            try:
                if cell.source == "test set":
                    risks = {
                        k: self.scores(self.log_odds(X[:, i]))[0]
                        for i, k in enumerate("ab")
                    }
                    report = ROCReport.from_predictions(
                        y, risks, threshold=self.cut, **options
                    )
                    return (
                        report,
                        self.figures(report),
                        self.fixed | self._at_share(report),
                    )
                return self._cross_validate(X, y, options)
            except ValueError as error:
                if "class" not in str(error):  # too few positive rows were drawn
                    raise

    def _at_share(self, report: ROCReport) -> Figures:
        """Return the true rates at the cut-off that a test set's top share gave."""
        table = report.operating_points_
        cut = table["threshold"][table["point"] == str(SHARE)][0]
        rates = _rates(self.y, self.weight, self.risk >= cut)
        return _in_both({f"{name} at a share": value for name, value in rates.items()})

    def _cross_validate(
        self, X: Any, y: Any, options: Any
    ) -> tuple[ROCReport, Figures, Figures]:
        cv = {"site folds": LeaveOneGroupOut(), "time folds": TimeSeriesSplit(4)}
        model = Model(_Shared(self.scores), options.get("prevalence"))
        baseline = self.scores(self.log_odds(X[:, 1]))[0]
        report = ROCReport.from_cross_validation(
            model,
            X[:, :1],
            y,
            cv=cv.get(self.cell.source, 5),
            name="a",
            baselines={"b": baseline},
            **options,
        )
        model.fit(X[:, :1], y, options.get("sample_weight"))
        truth = self.truth(lambda x: model.predict_proba(x[:, None])[:, 1])
        # The lead is 0 only for a fit that ranks as the marker does.
        if self.cell.scores in ("grades", "yes/no") or model.slope_ <= 0:
            del truth["paired test", "all"], truth["paired test", "small"]
        return report, self.figures(report), truth

    def figures(self, report: ROCReport) -> Figures:
        """Return the first model's figures, in all rows and in the small subgroup."""
        found = {}
        for table in report.metrics_, report.operating_points_:
            for r in _records(table):
                if r["model"] == "a" and r["subgroup"] != "rest":
                    at = {None: "", str(SHARE): " at a share"}.get(
                        r.get("point"), " at a risk"
                    )
                    found[r["metric"] + at, r["subgroup"]] = (
                        r["value"],
                        r["lower"],
                        r["upper"],
                    )
        for r in _records(report.net_benefit_leads_):
            if r["subgroup"] != "rest":
                name = "lead in net benefit" + (
                    " over all" if r["baseline"] != "b" else ""
                )
                found[name, r["subgroup"]] = r["difference"], r["lower"], r["upper"]
        for r in _records(report.comparisons_):
            key = (
                ("paired test", r["subgroup"])
                if r["baseline"] == "b"
                else ("subgroup test", "small")
            )
            found[key] = r["difference"], r["lower"], r["upper"], r["pvalue"]
        return found

    def truth(self, score_of: Any) -> Figures:
        """Return the figures of a score in the population."""
        y, weight = self.y, self.weight
        risk = ranking = score_of(self.noise + self.distance * y)
        is_coarse = self.cell.scores in ("grades", "yes/no")
        if self.cell.source == "site folds":  # rows are ranked within a site
            ranking = score_of(
                self.noise * np.sqrt(1 - SITE_SPREAD**2) + self.distance * y
            )
        odds = logit(risk)
        true = {
            "auc": roc_auc_score(y, ranking),
            "average_precision": average_precision_score(
                y, ranking, sample_weight=weight
            ),
            "brier": weight @ (risk - y) ** 2,
            "calibration_intercept": brentq(
                lambda a: weight @ (expit(odds + a) - y), -60, 60
            ),
            "observed_expected": weight @ y / (weight @ risk),
            "paired test": 0.0,
            "subgroup test": 0.0,
        }
        if np.ptp(odds) > 0:
            fit = LogisticRegression(**UNPENALISED, solver="newton-cholesky", tol=1e-8)
            true["calibration_slope"] = fit.fit(odds[:, None], y, weight).coef_[0, 0]
        at_risk = _rates(y, weight, risk >= self.cut)
        harm = self.cut / (1 - self.cut)
        benefit = at_risk["net_benefit"] = weight @ (
            (risk >= self.cut) * np.where(y, 1, -harm)
        )
        true["lead in net benefit over all"] = benefit - weight @ np.where(y, 1, -harm)
        if self.cell.source == "test set":
            true["lead in net benefit"] = 0.0
        true |= at_risk | {
            f"{name} at a risk": value for name, value in at_risk.items()
        }
        # Which grades fit into a share varies from sample to sample.
        if self.cell.source != "test set" and not is_coarse:
            order = np.argsort(-ranking)
            top = np.zeros(len(y), bool)
            top[order] = np.cumsum(weight[order]) <= SHARE.share
            true |= {f"{k} at a share": v for k, v in _rates(y, weight, top).items()}
        return _in_both(true)


class _Shared:
    """Keeps ``clone`` from copying a whole study."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __sklearn_clone__(self) -> "_Shared":
        return self


def _in_both(true: dict[str, float]) -> Figures:
    known = {name: value for name, value in true.items() if np.isfinite(value)}
    return {(name, rows): v for name, v in known.items() for rows in ("all", "small")}


def _rates(y: np.ndarray, weight: np.ndarray, flagged: np.ndarray) -> dict[str, float]:
    tn, fn, fp, tp = np.bincount(2 * flagged + y, weight, 4)
    with np.errstate(all="ignore"):
        sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
        return {
            "flagged": tp + fp,
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": tp / (tp + fp),
            "npv": tn / (tn + fn),
            "positive_lr": sensitivity / (1 - specificity),
            "negative_lr": (1 - sensitivity) / specificity,
        }


def _records(table: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    return [
        dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)
    ]
