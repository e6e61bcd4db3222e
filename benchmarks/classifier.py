"""Measure what the classifier's ingredients and options do.

ablation     The test AUC when one thing changes in a single member.
hard-cases   Three kinds of table on which a single member does poorly.
partial-auc  The partial AUC that each loss reaches.
shapley      How well the contributions agree with exact Shapley values.
constraints  What monotonic constraints cost in AUC.
risk-range   How often risk_range holds the mean risk over separate samples.
trees        The size of a saved model with trees, and its time for one row.
"""

import math
import pickle
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from common import (
    Fold,
    Maker,
    Options,
    Tables,
    as_categories,
    best_seconds,
    classifier,
    encoded_folds,
    load_tables,
    make_parser,
    run_parts,
    show,
    splits,
)
from joblib import Parallel, delayed
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp.losses import PartialAUC

SINGLE = "blend=False"
BLEND = "the default blend"
VARIANTS = {
    SINGLE: classifier(blend=False),
    BLEND: classifier(),
    "n_bins=1": classifier(n_bins=1),
    "standardised columns only": lambda seed: make_pipeline(
        StandardScaler(), classifier(preprocessing=None)(seed)
    ),
    "column_decay=4": classifier(column_decay=4),
    "column_dropout=0.3": classifier(column_dropout=0.3),
    "alpha=0": classifier(alpha=0),
    "n_networks=1": classifier(n_networks=1),
    "no hidden layer": classifier(hidden_layer_sizes=()),
    "n_iter_no_change=10": classifier(blend=False, n_iter_no_change=10),
    "early_stopping=False": classifier(early_stopping=False),
    **{f"loss={name}": classifier(loss=name) for name in ("log_loss", "rms", "auc")},
    **{
        f"solver={name}": classifier(solver=name)
        for name in ("bp", "rprop", "sa", "ga")
    },
}
MAX_FPR = 0.02
# Columns with which the risk is known to rise, by group and table.
RISING = {
    ("large", "adult"): ["age", "education_num", "hours_per_week"],
    ("paper", "pimadiab"): ["glucose", "bmi", "diabetes_pedigree"],
}


def mean_score(
    make: Maker, folds: list[Fold], n_seeds: int = 1, metric: Callable = roc_auc_score
) -> float:
    """Return a model's test score, averaged over folds and seeds."""
    # Defaults stay as they are, converged or not, and test rows may be out of range.
    warnings.simplefilter("ignore", UserWarning)
    scores = [
        metric(y_test, make(seed).fit(X, y).predict_proba(X_test)[:, 1])
        for X, y, X_test, y_test in folds
        for seed in range(n_seeds)
    ]
    return float(np.mean(scores))


def n_seeds(options: Options) -> int:
    return 1 if options.tiny else 3


def ablation(options: Options) -> None:
    auc = pd.DataFrame(columns=list(VARIANTS), dtype=float)
    for name, (X, y) in load_tables(options, "paper").items():
        folds = encoded_folds(X, y, 10, options)
        auc.loc[name] = Parallel(options.n_jobs)(
            delayed(mean_score)(make, folds, n_seeds(options))
            for make in VARIANTS.values()
        )
    change = auc.sub(auc[SINGLE], axis=0)
    summary = {"AUC": auc.mean(), "change": change.mean(), "s.e.": change.sem()}
    show("Mean test AUC; the standard error is over tables", pd.DataFrame(summary), 4)


def checkerboard(n_rows: int, rng: np.random.Generator) -> tuple:
    X = rng.uniform(0, 4, (n_rows, 2))
    return X, np.floor(X).sum(axis=1) % 2 == 1


def few_useful(n_rows: int, rng: np.random.Generator) -> tuple:
    X = rng.normal(size=(n_rows, 200))
    return X, X[:, :3].sum(axis=1) + rng.normal(0, 0.5, n_rows) > 0


def hard_cases(options: Options) -> None:
    cases = {}
    made_up = {"4 x 4 checkerboard": (checkerboard, 500), "3 of 200": (few_useful, 300)}
    for name, (draw, n) in made_up.items():
        seeds = range(1 if options.tiny else 6)
        tables = [draw(n + 5000, np.random.default_rng(seed)) for seed in seeds]
        folds = [Fold(X[:n], y[:n], X[n:], y[n:]) for X, y in tables]
        cases[f"{name}: AUC"] = folds, roc_auc_score
    for name, (X, y) in load_tables(options, "large", "mammography").items():
        folds = encoded_folds(X, y, 5, options)
        cases[f"{name}: average precision"] = folds, average_precision_score
    means = {
        model: {
            name: mean_score(VARIANTS[model], folds, metric=metric)
            for name, (folds, metric) in cases.items()
        }
        for model in (BLEND, SINGLE)
    }
    show("Means over six draws, or over five folds", pd.DataFrame(means))


def partial_auc(options: Options) -> None:
    makers = {
        "smooth_auc": VARIANTS[SINGLE],
        "PartialAUC": classifier(loss=PartialAUC(MAX_FPR)),
        "log_loss": classifier(loss="log_loss"),
        BLEND: VARIANTS[BLEND],
    }
    metric = partial(roc_auc_score, max_fpr=MAX_FPR)
    tables = load_tables(options, "large", "mammography", "spambase")
    means = {}
    for name, (X, y) in tables.items():
        folds = encoded_folds(X, y, 5, options)
        means[name] = {
            label: mean_score(make, folds, metric=metric)
            for label, make in makers.items()
        }
    title = f"Standardised partial AUC up to a false positive rate of {MAX_FPR}"
    show(title, pd.DataFrame(means).T)


def shapley_values(model: Any, row: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Try every set of columns. Those outside it take each background row's values."""
    n = len(row)
    sets = np.arange(2**n)
    inside = (sets[:, None] >> np.arange(n) & 1).astype(bool)
    mixed = np.where(inside[:, None], row, background).reshape(-1, n)
    worth = logit(model.predict_proba(mixed)[:, 1]).reshape(len(sets), -1).mean(axis=1)
    weight = np.array([1 / (n * math.comb(n - 1, size)) for size in range(n)])
    values = np.empty(n)
    for j in range(n):
        without = sets[~inside[:, j]]
        gains = worth[without + 2**j] - worth[without]
        values[j] = weight[inside[without].sum(axis=1)] @ gains
    return values


def shapley(options: Options) -> None:
    ((name, (frame, y)),) = load_tables(options, "paper", "pimadiab").items()
    X = frame.to_numpy()[:, :8]  # as many as pimadiab has; each more doubles the work
    n_explained = 2 if options.tiny else 50
    records = {}
    for blend, seed in product(("auto", "trees"), range(n_seeds(options))):
        model = AUCMLPClassifier(blend=blend, random_state=seed).fit(X, y)
        rows = np.random.default_rng(seed).permutation(X)[:n_explained]
        exact = np.array([shapley_values(model, row, X) for row in rows])
        found = model.explain(rows).values
        sizes = np.abs(model.explain(X).values).sum(axis=0)
        errors = np.abs(model.feature_importances_ - sizes / sizes.sum())
        records[blend, seed] = {
            "correlation with Shapley values": np.corrcoef(exact.flat, found.flat)[
                0, 1
            ],
            "largest error of an importance": errors.max(),
        }
    table = pd.DataFrame(records).T
    show(f"{name}, {n_explained} rows for each seed", table, 4)


def constraints(options: Options) -> None:
    means = {}
    for (group, wanted), rising in RISING.items():
        ((name, (X, y)),) = load_tables(options, group, wanted).items()
        X = as_categories(X)
        folds = [Fold(X.iloc[a], y[a], X.iloc[b], y[b]) for a, b in splits(y, 5)]
        directions = dict.fromkeys(rising if name == wanted else X.columns[:1], 1)
        for kind in AUCMLPClassifier, HistGradientBoostingClassifier:
            means[name, kind.__name__] = [
                mean_score(
                    lambda seed, kind=kind, cst=cst: kind(
                        monotonic_cst=cst, random_state=seed
                    ),
                    folds[: 1 if options.tiny else None],
                    n_seeds(options),
                )
                for cst in (None, directions)
            ]
    table = pd.DataFrame(means, index=["free", "constrained"]).T
    table["cost"] = table["free"] - table["constrained"]
    show("Mean test AUC over five folds and three seeds", table, 4)


def populations(options: Options) -> Tables:
    """Return two made-up tables, and the large ones."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300 if options.tiny else 20_000, 10)))
    log_odds = {"linear": X[0] + X[1] / 2 - 2, "curved": X[0] * X[1] + X[2] ** 2 - 2}
    tables = {
        name: (X, rng.random(len(X)) < expit(each.to_numpy()))
        for name, each in log_odds.items()
    }
    return tables | load_tables(options, "large")


def risk_range(options: Options) -> None:
    """Test on a tenth of a table, and fit on up to 20 separate samples of the rest."""
    coverage: dict[str, dict[str, float]] = {"auto": {}, "trees": {}}
    for (name, (X, y)), blend in product(populations(options).items(), coverage):
        X = as_categories(X)
        rest, test = next(splits(y, 10))
        n_samples = 2 if options.tiny else min(20, len(rest) // 400)
        samples = np.array_split(np.random.default_rng(0).permutation(rest), n_samples)
        risks = []
        ranges = []
        for seed, rows in enumerate(samples):
            model = AUCMLPClassifier(blend=blend, random_state=seed)
            model.fit(X.iloc[rows], y[rows])
            with warnings.catch_warnings(action="ignore"):  # of unseen levels
                risks.append(model.predict_proba(X.iloc[test])[:, 1])
                ranges.append(model.risk_range(X.iloc[test]))
        mean_risk = np.mean(risks, axis=0)
        lower, upper = np.moveaxis(ranges, 2, 0)
        coverage[blend][name] = np.mean((lower <= mean_risk) & (mean_risk <= upper))
    show("The share of 95% ranges that hold the mean risk", pd.DataFrame(coverage))


def trees(options: Options) -> None:
    warnings.simplefilter("ignore", UserWarning)  # of ignored columns
    tables = load_tables(options, "raw") | load_tables(options, "large")
    rows = {}
    for name, (X, y) in tables.items():
        models = {
            blend: AUCMLPClassifier(blend=blend, random_state=0).fit(X, y)
            for blend in ("auto", "trees")
        }
        calls = {
            blend: partial(model.predict_proba, X[:1])
            for blend, model in models.items()
        }
        seconds = best_seconds(calls, 1 if options.tiny else 5)
        rows[name] = {
            "MB at the default": len(pickle.dumps(models["auto"])) / 1e6,
            "MB with trees": len(pickle.dumps(models["trees"])) / 1e6,
            "time for one row": seconds["trees"] / seconds["auto"],
        }
    show("The time is a multiple of the default's", pd.DataFrame(rows).T, 1)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--n-jobs", type=int, default=-1, help="for the ablation")
    run_parts(
        parser,
        ablation,
        hard_cases,
        partial_auc,
        shapley,
        constraints,
        risk_range,
        trees,
    )
