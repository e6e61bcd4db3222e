"""Check a report's test of added value: ``validity.py --added-value``.

The outcome depends on three known columns, and may depend on a marker, which is one
more standard normal column. The model has all columns, and the baseline only the known
ones. A marker with an odds ratio of 1.57 should be found at least 70% of the time in
400 rows, and a useless one seldom.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit
from scipy.stats import binom
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from sklearn_aucmlp import AUCMLPClassifier, ROCReport

N_ROWS = 400
ODDS_RATIO = 1.57
MIN_POWER = 0.7
KNOWN = np.array([0.8, 0.5, 0.3])  # the log-odds for each unit of a known column
DESIGNS = [
    "fitted baseline",
    "miscalibrated risk",
    "curved measurement",
    "test set",
    "groups",
    "weights",
    "ten more useless columns",
    "networks",
    "forests",
]
# These models differ by their seeds too, and take long. They get a fifth of the runs.
NOISY = {
    "networks": AUCMLPClassifier(),
    "forests": RandomForestClassifier(50, min_samples_leaf=5),
}


def draw_rows(
    design: str, odds_ratio: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Return the columns with the marker fourth, the labels, and a report's options."""
    n_drawn = 4 * N_ROWS if design == "weights" else N_ROWS
    X = rng.normal(size=(n_drawn, 14 if "more" in design else 4))
    odds = X[:, :3] @ KNOWN + np.log(odds_ratio) * X[:, 3] - 0.7
    if design == "curved measurement":
        odds = 0.6 * X[:, 0] ** 2 + np.log(odds_ratio) * X[:, 3] - 1.2
    y = rng.random(n_drawn) < expit(odds)
    if design == "weights":  # a survey that prefers positive rows and a high marker
        weight = 1 + ~y + (X[:, 3] < 0)
        kept = np.flatnonzero(rng.random(n_drawn) < 1 / weight)[:N_ROWS]
        return X[kept], y[kept], {"sample_weight": weight[kept]}
    if design == "groups":  # each patient is measured up to three times, with an error
        patient = np.arange(N_ROWS).repeat(rng.integers(1, 4, N_ROWS))
        errors = rng.normal(0, 0.2, (len(patient), 4))
        return X[patient] + errors, y[patient], {"groups": patient}
    return X, y, {}


def pvalue(design: str, odds_ratio: float, rng: np.random.Generator) -> float:
    """Draw one study, and return its p-value."""
    X, y, options = draw_rows(design, odds_ratio, rng)
    model = NOISY.get(design, LogisticRegression())
    known = make_column_transformer(("passthrough", [0, 1, 2]))
    baseline = make_pipeline(known, model)
    if design == "miscalibrated risk":
        baseline = expit(3 * X[:, :3] @ KNOWN + 1) ** 2
    elif design == "curved measurement":
        curve = make_column_transformer(
            (SplineTransformer(), [0]), ("passthrough", [3])
        )
        model = make_pipeline(curve, model)
        baseline = X[:, 0]
    if design == "test set":
        X_fit, y_fit, _ = draw_rows(design, odds_ratio, rng)
        fitted = LogisticRegression().fit(X_fit, y_fit)
        report = ROCReport.from_estimator(
            fitted, X, y, baselines={"b": X[:, :3] @ KNOWN}
        )
    else:
        report = ROCReport.from_cross_validation(
            model, X, y, baselines={"b": baseline}, **options
        )
    return float(report.comparisons_["added_value_pvalue"][0])


def run(design: str, n_runs: int, seed: int) -> dict[str, Any]:
    """Count how often a real marker and a useless one are found."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng([seed, DESIGNS.index(design)])
    np.random.seed(seed)  # noqa: NPY002 (for the models that have no seed)
    n_runs = max(n_runs // 5, 1) if design in NOISY else n_runs
    found = {
        name: sum(pvalue(design, odds_ratio, rng) < 0.05 for _ in range(n_runs))
        for name, odds_ratio in [("real", ODDS_RATIO), ("useless", 1.0)]
    }
    return {"design": design, "runs": n_runs} | found


def check_added_value(n_runs: int, seed: int, n_jobs: int, alarms: float) -> np.ndarray:
    """Print the shares found, and return their chances if they just meet the aims.

    `alarms` is how often a useless marker may be found.
    """
    tasks = (delayed(run)(design, n_runs, seed) for design in DESIGNS)
    table = pd.DataFrame(Parallel(n_jobs)(tasks)).set_index("design")
    shares = table[["real", "useless"]].div(table["runs"], axis=0)
    print("The share of studies in which a marker is found")
    print(shares.assign(runs=table["runs"]).round(3).to_string())
    # No power is asked of models that dilute the marker with noise.
    stable = table.drop([*NOISY, "ten more useless columns"])
    too_few = binom.cdf(stable["real"], stable["runs"], MIN_POWER)
    return np.append(too_few, binom.sf(table["useless"] - 1, table["runs"], alarms))
