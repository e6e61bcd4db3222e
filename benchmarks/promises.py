"""Check what reports and cut-offs promise when a model is fitted to the rows.

confidence  How often MinSensitivity(0.9, confidence=0.95) holds on new rows.
noise       What the report of a selector over 15 candidates finds in pure noise.

Rows have ten normal columns, whose means differ between the classes. A true figure is
one on 20,000 new rows.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from common import show
from scipy.special import ndtri
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport
from sklearn_aucmlp.metrics import MinSensitivity, find_threshold

N_COLUMNS, N_NEW = 10, 20_000
MODELS: dict[str, Callable[..., Any]] = {
    "selector": lambda seed, **rule: ROCModelSelector(LogisticRegression(), **rule),
    "classifier": lambda seed, **rule: AUCMLPClassifier(random_state=seed, **rule),
}


def draw(
    rng: np.random.Generator, y: np.ndarray, best_auc: float
) -> tuple[np.ndarray, np.ndarray]:
    shift = ndtri(best_auc) * np.sqrt(2 / N_COLUMNS)
    return rng.normal(shift * y[:, None], size=(len(y), N_COLUMNS)), y


def figures(report: ROCReport) -> pd.DataFrame:
    return pd.DataFrame(report.metrics_).set_index("metric")


def confidence(name: str, rule: MinSensitivity, n_runs: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    X_new, _ = draw(rng, np.ones(N_NEW), 0.85)
    true = []
    for seed in range(n_runs):
        X, y = draw(rng, rng.permutation(300) < 100, 0.85)
        if name == "fixed score":
            cut = find_threshold(y, X.sum(axis=1), rule=rule).threshold
            true.append(np.mean(X_new.sum(axis=1) >= cut))
        else:
            model = MODELS[name](seed, threshold=rule)
            true.append(model.fit(X, y).predict(X_new).mean())
    return {
        "runs": n_runs,
        "held": np.mean(np.array(true) >= 0.9),
        "mean": np.mean(true),
    }


def noise(n_runs: int) -> pd.DataFrame:
    rng, lines = np.random.default_rng(0), []
    tree = DecisionTreeClassifier(random_state=0)
    grid = {"max_depth": [1, 2, 3, 5, 8], "min_samples_leaf": [1, 5, 15]}
    selector = ROCModelSelector(tree, grid, criterion="auc")
    for _ in range(n_runs):
        X, y = draw(rng, rng.random(100) < 0.5, 0.5)
        value = figures(ROCReport.from_cross_validation(selector, X, y))["value"]
        lines.append(
            {
                "report's AUC": value["auc"],
                "report's Youden": value["sensitivity"] + value["specificity"] - 1,
                "selector's own AUC": selector.fit(X, y).best_score_,
            }
        )
    return pd.DataFrame(lines).agg(["mean", "sem"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["confidence", "noise"])
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    n_runs = arguments.runs
    # On noise, a cut-off may flag no row. Such a run counts like any other.
    warnings.filterwarnings("ignore", "The cut-off")

    if arguments.part == "confidence":
        runs = {"fixed score": 10 * n_runs}
        runs |= dict.fromkeys(MODELS, n_runs)
        lines = {
            (name, str(level)): confidence(
                name, MinSensitivity(0.9, confidence=level), n
            )
            for name, n in runs.items()
            for level in (None, 0.95)
        }
        table = pd.DataFrame(lines).T.rename_axis(["scores", "confidence"])
        show("True sensitivity, from 100 positives and 200 negatives", table)
    else:
        show(f"100 rows of noise, {n_runs} runs", noise(n_runs))


if __name__ == "__main__":
    main()
