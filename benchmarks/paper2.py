"""Repeat the experiment of Mwitondi, Moustafa and Hadi on pimadiab and liver.

The paper gives neither its trees nor its split. Each tree here is the one on the
cost-complexity path whose training error is nearest to the paper's minimum error. The
other training figures, the cross-validated ones and the picks are free to differ.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import load_tables, make_parser, show
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import ROCModelSelector
from sklearn_aucmlp.metrics import roc_scorer
from sklearn_aucmlp.plotting import ROCCurvesDisplay, ROCDifferencesDisplay

TREES = ["DT-1", "DT-2", "DT-3"]
CRITERIA = ["youden", "auc", "separation"]
TABLE_3 = {
    "pimadiab": {
        "youden": [0.7838, 0.7392, 0.5907],
        "auc": [0.9273, 0.9086, 0.8556],
        "error": [0.0911, 0.1146, 0.1797],
    },
    "liver": {
        "youden": [0.8128, 0.7169, 0.4583],
        "auc": [0.9527, 0.9069, 0.7487],
        "error": [0.0899, 0.1333, 0.2580],
    },
}
PAPER_PICKS = {"pimadiab": "DT-2", "liver": "DT-1"}


def make_tree(alpha: float) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(ccp_alpha=alpha, random_state=0)


def make_folds(seed: int = 0) -> StratifiedKFold:
    return StratifiedKFold(10, shuffle=True, random_state=seed)


def pruning_path(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """Return the size and the errors of each tree on the cost-complexity path."""
    knots = np.unique(make_tree(0).cost_complexity_pruning_path(X, y).ccp_alphas)
    rows = []
    for alpha in np.sqrt(knots[:-1] * knots[1:]):  # the middle of each tree's range
        tree = make_tree(alpha).fit(X, y)
        accuracy = cross_val_score(tree, X, y, cv=make_folds()).mean()
        rows.append((alpha, tree.get_n_leaves(), 1 - tree.score(X, y), 1 - accuracy))
    return pd.DataFrame(rows, columns=["alpha", "leaves", "training", "validation"])


def table_3(
    name: str, selector: ROCModelSelector, X: np.ndarray, y: np.ndarray
) -> pd.DataFrame:
    """Return the paper's, the training and the cross-validated figures."""
    training = pd.DataFrame(
        roc_scorer(t.fit(X, y), X, y) for _, t in selector.estimator
    )
    columns = {}
    for measure in ("youden", "auc", "error", "separation"):
        key, sign = ("neg_error", -1) if measure == "error" else (measure, 1)
        if measure in TABLE_3[name]:
            columns[measure, "paper"] = TABLE_3[name][measure]
        columns[measure, "train"] = sign * training[key].to_numpy()
        columns[measure, "cv"] = sign * selector.cv_results_[f"mean_test_{key}"]
    columns["1000 var_delta", "cv"] = 1000 * selector.cv_results_["var_delta"]
    return pd.DataFrame(columns, index=TREES)


def picks(
    table: pd.DataFrame,
    trees: list[tuple[str, DecisionTreeClassifier]],
    X: np.ndarray,
    y: np.ndarray,
    n_shuffles: int,
) -> pd.DataFrame:
    """Return each rule's pick, and how often it picks each tree under other folds."""
    reruns = [
        ROCModelSelector(trees, cv=make_folds(seed)).fit(X, y).cv_results_
        for seed in range(n_shuffles)
    ]
    rows = {}
    for criterion in CRITERIA:
        winners = [results[f"rank_test_{criterion}"].argmin() for results in reruns]
        counts = np.bincount(winners, minlength=len(TREES))
        best = [table[criterion, rows_used].idxmax() for rows_used in ("train", "cv")]
        rows[criterion] = [*best, *counts]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["train", "cv", *TREES])


def plot_errors(ax: plt.Axes, path: pd.DataFrame, chosen: pd.DataFrame) -> None:
    ax.plot(path["leaves"], path["training"], "k--", label="training")
    ax.plot(path["leaves"], path["validation"], "k-", label="cross-validated")
    for tree, leaves in zip(TREES, chosen["leaves"], strict=True):
        ax.axvline(leaves, color="0.6", linestyle=":")
        ax.text(leaves, 0.005, f" {tree}", rotation=90, ha="right", va="bottom")
    ax.set(xlabel="Leaves", ylabel="Error", ylim=(0, None))
    ax.legend(loc="center right", framealpha=1)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--figures", type=Path, help="folder to save the figures in")
    args = parser.parse_args()
    tables = load_tables(args, "paper", *TABLE_3)
    if tables.keys() != TABLE_3.keys() and not args.tiny:
        parser.error("The paper's tables need --data-dir.")
    n_shuffles = 1 if args.tiny else 20

    overview, axes = plt.subplots(2, 2, figsize=(9.5, 8.5), layout="constrained")
    figures = {"paper2_trees": overview}
    for name, (frame, y), (roc_ax, error_ax) in zip(
        TABLE_3, tables.values(), axes, strict=True
    ):
        X = frame.to_numpy()
        path = pruning_path(X, y)
        nearest = [
            (path["training"] - e).abs().idxmin() for e in TABLE_3[name]["error"]
        ]
        chosen = path.loc[nearest].set_axis(TREES)
        trees = [(tree, make_tree(alpha)) for tree, alpha in chosen["alpha"].items()]
        selector = ROCModelSelector(trees, cv=make_folds()).fit(X, y)

        table = table_3(name, selector, X, y)
        show(f"{name}: the trees", chosen, decimals=4)
        show(f"{name}: Table 3", table)
        show(
            f"{name}: picks, and counts over {n_shuffles} shuffles of the folds "
            f"(the paper picks {PAPER_PICKS[name]})",
            picks(table, trees, X, y, n_shuffles),
        )
        show("The winner's lead", pd.DataFrame([selector.comparison_]))

        ROCCurvesDisplay.from_estimator(selector, ax=roc_ax)
        plot_errors(error_ax, path, chosen)
        roc_ax.set_title(f"{name}: out-of-fold ROC curves")
        error_ax.set_title(f"{name}: error against tree size")
        densities = ROCDifferencesDisplay.from_estimator(selector).figure_
        densities.suptitle(name)
        figures[f"paper2_{name}"] = densities

    if args.figures:
        args.figures.mkdir(parents=True, exist_ok=True)
        for name, figure in figures.items():
            figure.savefig(args.figures / f"{name}.png", dpi=75)


if __name__ == "__main__":
    main()
