"""Measure the default classifier and its peers: AUC, and fit time on one thread."""

import time
import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from common import N_FOLDS, folds, load_sets, make_parser, show, show_machine
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from sklearn_aucmlp import AUCMLPClassifier

# Takes a seed and returns an unfitted classifier.
Maker = Callable[[int], Any]

OURS = "AUCMLPClassifier"
PEERS: dict[str, Maker] = {
    "MLPClassifier": lambda seed: make_pipeline(
        StandardScaler(), MLPClassifier(random_state=seed)
    ),
    "histogram boosting": lambda seed: HistGradientBoostingClassifier(
        random_state=seed
    ),
    "random forest": lambda seed: RandomForestClassifier(random_state=seed),
    "logistic regression": lambda seed: make_pipeline(
        StandardScaler(), LogisticRegression()
    ),
}
if find_spec("catboost"):
    PEERS["CatBoost"] = lambda seed: import_module("catboost").CatBoostClassifier(
        random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False
    )


def classifier(**params: Any) -> Maker:
    return lambda seed: AUCMLPClassifier(random_state=seed, **params)


def measure(
    makers: dict[str, Maker],
    seeds: dict[str, int],
    sets: dict,
    group: str,
    n_folds: int | None = None,
    max_fpr: float | None = None,
) -> pd.DataFrame:
    """Return one record for each fit. Models take turns, so noise hits them all."""
    warnings.simplefilter("ignore", ConvergenceWarning)  # defaults stay as they are
    records = []
    with threadpool_limits(1):
        for name, (X, y) in sets.items():
            for index, fold in enumerate(islice(folds(X, y, N_FOLDS[group]), n_folds)):
                for label, make in makers.items():
                    for seed in range(seeds.get(label, 1)):
                        model = make(seed)
                        start = time.perf_counter()
                        model.fit(fold.X_train, fold.y_train)
                        seconds = time.perf_counter() - start
                        score = model.predict_proba(fold.X_test)[:, 1]
                        auc = roc_auc_score(fold.y_test, score, max_fpr=max_fpr)
                        records.append((label, name, index, seed, auc, seconds))
    return pd.DataFrame(
        records, columns=["model", "set", "fold", "seed", "auc", "seconds"]
    )


def by_set(records: pd.DataFrame, column: str) -> pd.DataFrame:
    table = records.pivot_table(column, "set", "model", sort=False)
    table.loc["mean"] = table.mean()
    return table


def plot(auc: pd.Series, seconds: pd.Series, title: str, path: Path) -> None:
    figure, ax = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for label in auc.index:
        ax.plot(seconds[label], auc[label], "*" if label == OURS else "o", label=label)
    ax.set(
        xscale="log", xlabel="Mean seconds per fit", ylabel="Mean test AUC", title=title
    )
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--group", choices=list(N_FOLDS), default="paper")
    parser.add_argument("--folds", type=int, help="use only the first folds")
    parser.add_argument("--seeds", type=int, default=3, help=f"seeds for {OURS}")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--plot", type=Path, help="file to save the figure in")
    args = parser.parse_args()
    show_machine()

    makers = {OURS: classifier(), **{name: PEERS[name] for name in args.peers}}
    sets = load_sets(args.data_dir, args.group)
    records = measure(makers, {OURS: args.seeds}, sets, args.group, args.folds)
    auc, seconds = by_set(records, "auc"), by_set(records, "seconds")
    show("Test AUC", auc, 4)
    show(f"Fit time as a multiple of {OURS}'s", seconds.div(seconds[OURS], axis=0), 2)
    show("Seconds per fit", seconds.loc[["mean"]])
    ours = records[records["model"] == OURS]
    show(f"Mean AUC of {OURS} by seed", ours.groupby("seed")[["auc"]].mean().T, 4)
    if args.plot:
        plot(auc.loc["mean"], seconds.loc["mean"], f"{len(sets)} data sets", args.plot)


if __name__ == "__main__":
    main()
