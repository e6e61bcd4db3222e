"""Run this once for each new format. It adds that format's models to tests/saved."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ScorecardClassifier
from sklearn_aucmlp._estimator.base import FORMAT_VERSION
from sklearn_aucmlp.losses import AUCError, LogLoss, PartialAUC, SmoothAUC
from sklearn_aucmlp.metrics import (
    Cost,
    MinPrecision,
    MinSensitivity,
    MinSpecificity,
    TopShare,
)
from sklearn_aucmlp.solvers import (
    Adam,
    Backprop,
    GeneticAlgorithm,
    Rprop,
    SimulatedAnnealing,
)

SAVED = Path(__file__).parent / "saved"
# A blend of candidates is neither explained nor exported.
NETWORKS = sorted(p for p in SAVED.glob("*/*.pkl") if "selector_blend" not in p.stem)
METHODS = ("decision_function", "predict_proba", "predict")


def rows(name):
    """Return a saved model's rows. Never change them: old results need them."""
    index = np.arange(60)
    numbers = np.sin(np.outer(index, [1.0, 2.3, 3.7]))
    y = np.where(numbers[:, 0] + numbers[:, 1] ** 2 > 0.6, "ill", "well")
    if name.endswith("frame"):
        frame = pd.DataFrame(numbers, columns=["a", "b", "c"])
        frame["c"] = frame["c"].where(index % 7 > 0)
        frame["flag"] = index % 3 == 0
        frame["site"] = pd.Categorical(["north", "south", None, "east"] * 15)
        if "ordered" in name:
            grades = ["low", "middle", "high"]
            frame["grade"] = pd.Categorical(grades * 20, grades, ordered=True)
        if "raw" in name:
            frame["id"] = [f"P{i}" for i in index]
            frame["dose"] = [f"{'' if i % 4 else '<'}{i % 13},5 mg" for i in index]
            frame["seen"] = [f"{1 + i % 28}/{1 + i % 12}/{2010 + i % 7}" for i in index]
            frame["born"] = np.datetime64("1960-01-01") + 150 * index.astype("m8[D]")
            frame["note"] = [f"feels {label} on day {i}" for i, label in enumerate(y)]
        return frame, y
    if name.endswith("sparse"):
        return sparse.csr_matrix(numbers * (numbers > [-1, 0.5, 0.5])), y
    return numbers, y


def load(path):
    """Open a saved model, and name the positive class that a new fit may ask for."""
    model = pickle.loads(path.read_bytes())
    if model.pos_label is None:
        model.pos_label = model.classes_[model._pos_index].item()
    for _, candidate in model.estimator if "blend" in path.stem else []:
        candidate.pos_label = model.pos_label
    return model


def network(hidden=3, **params):
    return AUCMLPClassifier(
        hidden, n_networks=2, pos_label="ill", random_state=0, **params
    )


def unfitted_models():
    """Between them, they hold every class and every kind of state that can be saved."""
    candidates = [
        ("sa", network(solver=SimulatedAnnealing(), loss="rms")),
        ("ga", network(solver=GeneticAlgorithm(), loss=LogLoss())),
    ]
    return {
        "classifier_frame": network(threshold=MinSensitivity(0.9)),
        "classifier_raw_frame": network(column_types={"site": "category"}),
        "classifier_sparse": network(solver=Adam(), loss=PartialAUC(0.5)),
        "classifier_plain": network(
            (3, 2),
            activation="logistic",
            solver=Rprop(),
            loss=AUCError(),
            preprocessing=None,
            threshold=MinSpecificity(0.8),
        ),
        "classifier_default_frame": AUCMLPClassifier(
            threshold=MinSensitivity(0.7, confidence=0.9),
            pos_label="ill",
            random_state=0,
        ),
        "classifier_ordered_frame": network(
            blend=[{"loss": SmoothAUC(), "column_decay": 1, "column_dropout": 0.2}],
            monotonic_cst={"a": -1, "grade": 1},
            threshold=TopShare(0.3),
        ),
        "classifier_trees_raw_frame": AUCMLPClassifier(
            blend="trees", monotonic_cst={"a": -1}, pos_label="ill", random_state=0
        ),
        "classifier_short_frame": network(max_columns=2, keep_columns=["c"]),
        "scorecard_raw_frame": ScorecardClassifier(
            keep_columns=["c"], pos_label="ill", random_state=0
        ),
        "scorecard_ordered_frame": ScorecardClassifier(
            scale=(600, 50, 20),
            keep_columns=["c", "grade", "site"],
            monotonic_cst={"grade": 1},
            pos_label="ill",
            random_state=0,
        ),
        "selector_portfolio_frame": ROCModelSelector(pos_label="ill", random_state=0),
        "selector_grids": ROCModelSelector(
            [("small", network()), ("linear", network(()))],
            {"small": {"n_bins": [1, 3]}},
            criterion="average_precision",
            threshold=MinPrecision(0.7),
            cv=2,
        ),
        "selector_blend_frame": ROCModelSelector(
            [("small", network(prevalence=0.1)), ("linear", network(()))],
            blend=True,
            cv=2,
            random_state=0,
        ),
        "selector_frame": ROCModelSelector(candidates, cv=2, pos_label="ill"),
        "selector_plain": ROCModelSelector(
            network(solver=Backprop(), activation="tanh"),
            {"alpha": [0.1, 1]},
            threshold=Cost(false_positive=1, false_negative=2),
            cv=2,
        ),
    }


if __name__ == "__main__":
    folder = SAVED / f"format_{FORMAT_VERSION}"
    folder.mkdir(parents=True)  # fails rather than rewrite a released format
    for name, model in unfitted_models().items():
        X, y = rows(name)
        model.fit(X, y)
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(model, protocol=4))
        results = {method: getattr(model, method)(X) for method in METHODS}
        np.savez(folder / f"{name}.npz", **results)
