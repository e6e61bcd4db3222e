"""Measure what ROCModelSelector gains over plain ROC/Youden selection.

Each selection draws training rows from a data set, chooses one of five classifiers and
a cut-off by five-fold cross-validation, and measures sensitivity + specificity - 1 on
rows that it has not seen. Every method gets the same rows and the same folds.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import Fold, encode, load_sets, make_parser, penalty, show, show_machine
from sklearn.base import clone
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

from sklearn_aucmlp import ROCModelSelector
from sklearn_aucmlp.metrics import find_threshold

MAX_TRAIN, MAX_TEST = 500, 5000
SHRUNK = penalty(100)
CANDIDATES = [
    ("logistic", make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))),
    ("shrunk logistic", make_pipeline(StandardScaler(), LogisticRegression(**SHRUNK))),
    ("naive Bayes", GaussianNB()),
    ("shallow tree", DecisionTreeClassifier(max_depth=3, random_state=0)),
    ("deep tree", DecisionTreeClassifier(min_samples_leaf=10, random_state=0)),
]
PLAIN, DEFAULT = ("youden", "youden"), ("separation", "kde")


def achieved_youden(y: np.ndarray, predicted: np.ndarray) -> float:
    return predicted[y == 1].mean() - predicted[y == 0].mean()


def draws(X: pd.DataFrame, y: np.ndarray, repeats: int, seed: int) -> Iterator[Fold]:
    n_train = min(MAX_TRAIN, 2 * len(y) // 3)
    n_test = min(MAX_TEST, len(y) - n_train)
    splitter = StratifiedShuffleSplit(
        repeats, train_size=n_train, test_size=n_test, random_state=seed
    )
    for train, test in splitter.split(X, y):
        yield encode(X, y, train, test)


def try_cut_offs(model: Any, fold: Fold, cv: Any) -> dict[str, float]:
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


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=40, help="per set and seed")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    show_machine()

    sets = load_sets(args.data_dir, "paper") | load_sets(args.data_dir, "large")
    rows = {
        (name, seed, repeat): select_once(fold)
        for name, (X, y) in sets.items()
        for seed in args.seeds
        for repeat, fold in enumerate(draws(X, y, args.repeats, seed))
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


if __name__ == "__main__":
    main()
