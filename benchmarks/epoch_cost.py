"""Time an epoch on the AUC error against one on the RMS error, for each paper solver.

The network is one plain logistic layer of 2d + 1 units, for d input columns.
"""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import folds, load_sets, make_parser, show, show_machine
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp.solvers import (
    Backprop,
    GeneticAlgorithm,
    Objective,
    Rprop,
    SimulatedAnnealing,
    Solver,
)

SOLVERS = {
    "bp": (Backprop(batch_size=None), 40),
    "rprop": (Rprop(), 40),
    "sa": (SimulatedAnnealing(), 4),
    "ga": (GeneticAlgorithm(), 4),
}


class Timed(Solver):
    """Clocks whole epochs, the classifier's share included, but not the set-up."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver

    def iterate(
        self, objective: Objective, weights: np.ndarray, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        TICKS.clear()
        for epoch in self.solver.iterate(objective, weights, rng):
            TICKS.append(time.perf_counter())
            yield epoch


# The classifier trains with a clone of its solver, so the clock is kept outside it.
TICKS: list[float] = []


def epoch_seconds(X: np.ndarray, y: np.ndarray, name: str, loss: str) -> float:
    solver, epochs = SOLVERS[name]
    AUCMLPClassifier(
        2 * X.shape[1] + 1,
        activation="logistic",
        solver=Timed(solver),
        loss=loss,
        alpha=0,
        n_networks=1,
        preprocessing=None,
        early_stopping=False,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=0,
    ).fit(X, y)
    return float(np.median(np.diff(TICKS)))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    show_machine()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the epochs are fixed

    records = []
    with threadpool_limits(1):
        for name, (X, y) in load_sets(args.data_dir, "paper").items():
            fold = next(folds(X, y, 10))
            scaled = StandardScaler().fit_transform(fold.X_train)
            records += [
                (name, solver, loss, epoch_seconds(scaled, fold.y_train, solver, loss))
                for solver in SOLVERS
                for _ in range(args.rounds)
                for loss in ("auc", "rms")
            ]
    table = pd.DataFrame(records, columns=["set", "solver", "loss", "seconds"])
    best = table.pivot_table("seconds", "set", ["loss", "solver"], "min")
    ratios = best["auc"] / best["rms"]
    ratios["mean"] = ratios.mean(axis=1)
    ratios.loc["mean"] = ratios.mean()
    show('Time of an epoch on "auc" as a multiple of one on "rms"', ratios, 2)


if __name__ == "__main__":
    main()
