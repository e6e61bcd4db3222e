"""Measure the selector's choices, and the promises of cut-offs and reports.

gain        What the selector gains over plain ROC/Youden selection.
confidence  How often MinSensitivity(0.9, confidence=0.95) holds on new rows.
noise       What the report of a selector over 15 candidates finds in pure noise.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import (
    Fold,
    Options,
    encode,
    load_tables,
    make_parser,
    penalty,
    run_parts,
    show,
)
from scipy.special import ndtri
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    StratifiedKFold,
    StratifiedShuffleSplit,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport
from sklearn_aucmlp.metrics import MinSensitivity, find_threshold

MAX_TRAIN = 500
MAX_TEST = 5000
SHRUNK = penalty(100)
CANDIDATES = [
    ("logistic", make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))),
    ("shrunk logistic", make_pipeline(StandardScaler(), LogisticRegression(**SHRUNK))),
    ("naive Bayes", GaussianNB()),
    ("shallow tree", DecisionTreeClassifier(max_depth=3, random_state=0)),
    ("deep tree", DecisionTreeClassifier(min_samples_leaf=10, random_state=0)),
]
PLAIN = ("youden", "youden")
DEFAULT = ("separation", "kde")


def achieved_youden(y: np.ndarray, predicted: np.ndarray) -> float:
    return predicted[y == 1].mean() - predicted[y == 0].mean()


def draws(X: pd.DataFrame, y: np.ndarray, repeats: int, seed: int) -> Iterator[Fold]:
    n_train = min(MAX_TRAIN, 2 * len(y) // 3)
    n_test = min(MAX_TEST, len(y) - n_train)
    splitter = StratifiedShuffleSplit(
        repeats, train_size=n_train, test_size=n_test, random_state=seed
    )
    for split in splitter.split(X, y):
        yield encode(X, y, split)


def try_cut_offs(
    model: BaseEstimator, fold: Fold, cv: StratifiedKFold
) -> dict[str, float]:
    """Return one classifier's test Youden index under each way to cut its score."""
    X, y, X_test, y_test = fold
    # This scorer is 2 * balanced accuracy - 1: the tuner's default aim, only faster.
    tuner = TunedThresholdClassifierCV(
        clone(model), scoring=make_scorer(achieved_youden), cv=cv
    ).fit(X, y)
    held_out = cross_val_predict(model, X, y, cv=cv, method="predict_proba")[:, 1]
    probability = tuner.predict_proba(X_test)[:, 1]
    predictions = {
        rule: probability >= find_threshold(y, held_out, rule=rule).threshold
        for rule in ("youden", "kde")
    }
    predictions["TunedThresholdClassifierCV"] = tuner.predict(X_test)
    predictions["0.5"] = probability >= 0.5
    return {name: achieved_youden(y_test, p) for name, p in predictions.items()}


def select_once(fold: Fold) -> dict[tuple[str, str], float]:
    """Return the test Youden index for each criterion and cut-off."""
    cv = StratifiedKFold(5)  # the rows are already in random order
    selector = ROCModelSelector(CANDIDATES, cv=cv).fit(fold.X_train, fold.y_train)
    winners = {
        criterion: selector.cv_results_[f"rank_test_{criterion}"].argmin()
        for criterion in ("youden", "auc", "separation")
    }
    tried = {i: try_cut_offs(CANDIDATES[i][1], fold, cv) for i in set(winners.values())}
    results = {
        (criterion, cut_off): value
        for criterion, index in winners.items()
        for cut_off, value in tried[index].items()
    }
    # The headline figure comes from the selector itself.
    results[DEFAULT] = achieved_youden(fold.y_test, selector.predict(fold.X_test))
    return results


def summarise(gains: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "gain": gains.mean(),
            "s.e. over selections": gains.sem(),
            "s.e. over sets": gains.groupby(level=0).mean().sem(),
        }
    )


def gain(options: Options) -> None:
    """Choose a classifier and a cut-off on some rows, and judge them on others.

    The choice is by five-fold cross-validation, and is judged by sensitivity +
    specificity - 1. Every method gets the same rows and the same folds.
    """
    seeds, repeats = ([0], 2) if options.tiny else ([0, 1, 2], 40)
    sets = load_tables(options, "paper") | load_tables(options, "large")
    rows = {
        (name, seed, repeat): select_once(fold)
        for name, (X, y) in sets.items()
        for seed in seeds
        for repeat, fold in enumerate(draws(X, y, repeats, seed))
    }
    results = pd.DataFrame.from_dict(rows, orient="index")
    results.columns.names = ["criterion", "cut-off"]
    gains = results.sub(results[PLAIN], axis=0)

    table = summarise(gains)
    table.insert(0, "test Youden", results.mean())
    show(f"{len(results)} selections on {len(sets)} sets", table, decimals=4)
    over_tuner = results[DEFAULT] - results["auc", "TunedThresholdClassifierCV"]
    title = "The default's gain over AUC with TunedThresholdClassifierCV"
    show(title, summarise(over_tuner.to_frame("default")), decimals=4)
    by_seed = gains[DEFAULT].groupby(level=1).agg(["mean", "sem"])
    show("The default's gain over plain selection, by seed", by_seed, decimals=4)
    by_set = gains[DEFAULT].groupby(level=0).agg(["mean", "sem"])
    show("The default's gain over plain selection, by set", by_set, decimals=4)


def draw_rows(rng: np.random.Generator, y: np.ndarray, best_auc: float) -> np.ndarray:
    """Draw ten normal columns, whose sum ranks the classes with the AUC `best_auc`."""
    shift = ndtri(best_auc) * np.sqrt(2 / 10)
    return rng.normal(shift * y[:, None], size=(len(y), 10))


def true_sensitivities(scores: str, rule: MinSensitivity, n_runs: int) -> np.ndarray:
    """Choose cut-offs on 100 positives and 200 negatives, and try them on new rows."""
    rng = np.random.default_rng(0)
    X_new = draw_rows(rng, np.ones(20_000), 0.85)
    found = []
    for seed in range(n_runs):
        y = rng.permutation(300) < 100
        X = draw_rows(rng, y, 0.85)
        if scores == "fixed":
            cut = find_threshold(y, X.sum(axis=1), rule=rule).threshold
            flagged = X_new.sum(axis=1) >= cut
        elif scores == "selector":
            selector = ROCModelSelector(LogisticRegression(), threshold=rule)
            flagged = selector.fit(X, y).predict(X_new)
        else:
            model = AUCMLPClassifier(threshold=rule, random_state=seed)
            flagged = model.fit(X, y).predict(X_new)
        found.append(flagged.mean())
    return np.array(found)


def confidence(options: Options) -> None:
    rows = {}
    for scores, n_runs in {"fixed": 2000, "selector": 200, "classifier": 200}.items():
        for level in None, 0.95:
            rule = MinSensitivity(0.9, confidence=level)
            found = true_sensitivities(scores, rule, 2 if options.tiny else n_runs)
            rows[scores, str(level)] = len(found), np.mean(found >= 0.9), found.mean()
    table = pd.DataFrame(rows, index=["runs", "held", "mean"]).T
    title = "True sensitivity, from 100 positives and 200 negatives"
    show(title, table.rename_axis(["scores", "confidence"]))


def noise(options: Options) -> None:
    # On noise, a cut-off may flag no row. Such a run counts like any other.
    warnings.filterwarnings("ignore", "The cut-off")
    rng = np.random.default_rng(0)
    rows = []
    grid = {"max_depth": [1, 2, 3, 5, 8], "min_samples_leaf": [1, 5, 15]}
    tree = DecisionTreeClassifier(random_state=0)
    selector = ROCModelSelector(tree, grid, criterion="auc")
    for _ in range(2 if options.tiny else 50):
        y = rng.random(100) < 0.5
        X = draw_rows(rng, y, 0.5)
        metrics = ROCReport.from_cross_validation(selector, X, y).metrics_
        value = dict(zip(metrics["metric"], metrics["value"], strict=True))
        rows.append(
            {
                "report's AUC": value["auc"],
                "report's Youden": value["sensitivity"] + value["specificity"] - 1,
                "selector's own AUC": selector.fit(X, y).best_score_,
            }
        )
    summary = pd.DataFrame(rows).agg(["mean", "sem"])
    show(f"100 rows of noise, {len(rows)} runs", summary)


if __name__ == "__main__":
    run_parts(make_parser(__doc__), gain, confidence, noise)
