"""Repeat the experiment of Ramos-Pollán et al.: the RMS error against the AUC error.

replicate   Plain logistic networks are trained by each solver on each loss, from the
            same initial weights and under the same settings.
epoch-cost  The time of an epoch on the AUC error, against one on the RMS error.
"""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import (
    Fold,
    Options,
    encoded_folds,
    load_tables,
    make_parser,
    run_parts,
    show,
)
from joblib import Parallel, delayed
from scipy.stats import wilcoxon
from sklearn.preprocessing import StandardScaler

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp.losses import AUCError, RMSError
from sklearn_aucmlp.solvers import (
    Backprop,
    GeneticAlgorithm,
    Objective,
    Rprop,
    SimulatedAnnealing,
    Solver,
)


class Trial(NamedTuple):
    """How one solver is tried."""

    epochs: int
    settings: list[Solver]


# sa and ga try 2,000 candidates each.
SOLVERS = {
    "bp": Trial(
        epochs=300,
        settings=[Backprop(rate, momentum=0.9, batch_size=None) for rate in (0.3, 1.5)],
    ),
    "rprop": Trial(
        epochs=300, settings=[Rprop(0.1, max_step=50), Rprop(0.01, max_step=0.1)]
    ),
    "sa": Trial(
        epochs=40,
        settings=[
            SimulatedAnnealing(start, end, n_cycles=50, max_step=0.5)
            for start, end in [(30, 10), (100, 2)]
        ],
    ),
    "ga": Trial(
        epochs=38,
        settings=[
            GeneticAlgorithm(100, mutation_rate=rate, max_step=4, n_generations=1)
            for rate in (0.1, 0.3)
        ],
    ),
}
LOSSES = {
    "rms": RMSError(),
    "printed": AUCError(balanced=False),
    "balanced": AUCError(),
}
TITLES = {
    "bp": "Backpropagation",
    "rprop": "Rprop",
    "sa": "Simulated annealing",
    "ga": "Genetic algorithm",
}
GROUPS = {"all": list(SOLVERS), "bp+rprop": ["bp", "rprop"], "sa+ga": ["sa", "ga"]}

# The paper's Table 4, overall columns: mean AUC with the RMS error and the AUC error.
PUBLISHED = {
    "pgene": (0.742, 0.731),
    "mmass": (0.781, 0.827),
    "heartsl": (0.795, 0.854),
    "liver": (0.622, 0.707),
    "bcwd": (0.900, 0.903),
    "pimadiab": (0.704, 0.741),
    "tictac": (0.733, 0.786),
    "echocard": (0.566, 0.623),
    "haber": (0.629, 0.674),
    "park": (0.840, 0.846),
    "glass": (0.876, 0.899),
    "spectf": (0.673, 0.712),
}


def plain_network(
    shape: tuple[int, ...], epochs: int, **params: Any
) -> AUCMLPClassifier:
    """Return the paper's network, with none of this package's additions."""
    # The epochs are fixed, converged or not, and test rows may be out of range.
    warnings.simplefilter("ignore", UserWarning)
    return AUCMLPClassifier(
        shape,
        activation="logistic",
        alpha=0,
        n_networks=1,
        preprocessing=None,
        early_stopping=False,
        max_iter=epochs,
        n_iter_no_change=epochs,
        **params,
    )


def run_fold(
    fold: Fold, *, name: str, n_features: int, seed: int, tiny: bool
) -> list[dict[str, Any]]:
    """Return the test AUC with each loss, for every solver and configuration."""
    scaler = StandardScaler().fit(fold.X_train)
    X_train = scaler.transform(fold.X_train)
    X_test = scaler.transform(fold.X_test)
    shapes = [(2 * n_features + 1,), (2 * n_features + 1, n_features)]
    records = []
    for solver_name, (epochs, solvers) in SOLVERS.items():
        configurations = [(shape, solver) for shape in shapes for solver in solvers]
        for index, (shape, solver) in enumerate(configurations):
            record = {"set": name, "solver": solver_name, "configuration": index}
            for loss_name, loss in LOSSES.items():
                if loss_name == "balanced" and solver_name in GROUPS["sa+ga"]:
                    # Balancing changes only the gradient, which these never ask for.
                    record[loss_name] = record["printed"]
                    continue
                model = plain_network(
                    shape,
                    2 if tiny else epochs,
                    solver=solver,
                    loss=loss,
                    random_state=seed,
                ).fit(X_train, fold.y_train)
                record[loss_name] = model.score(X_test, fold.y_test)
            records.append(record)
    return records


def gain(table: pd.DataFrame, loss: str) -> pd.Series:
    """The paper's eq. 11, in percent."""
    return 100 * (table[loss] / table["rms"] - 1)


def of_solvers(results: pd.DataFrame, solvers: list[str]) -> pd.DataFrame:
    return results[results.index.isin(solvers, level="solver")]


def table_4(results: pd.DataFrame) -> pd.DataFrame:
    published = pd.DataFrame(PUBLISHED, index=["rms", "printed"]).T
    parts = {}
    for group, solvers in GROUPS.items():
        means = of_solvers(results, solvers).groupby("set").mean()
        parts[group] = means.assign(
            gain_printed=gain(means, "printed"), gain_balanced=gain(means, "balanced")
        )
    table = pd.concat({"paper": published.reindex(parts["all"].index), **parts}, axis=1)
    table.loc["mean"] = table.mean()
    return table


def table_5(results: pd.DataFrame, skew: pd.Series, loss: str) -> pd.DataFrame:
    columns = {}
    for label, solvers in {**{s: [s] for s in SOLVERS}, "all": list(SOLVERS)}.items():
        by_set = of_solvers(results, solvers).groupby("set")
        mean = by_set.mean()
        spread = by_set.std()
        improvement = gain(mean, loss)
        columns[label] = {
            "gain vs class skew": improvement.corr(skew),
            "gain vs RMS mean": improvement.corr(mean["rms"]),
            "gain vs RMS spread": improvement.corr(spread["rms"]),
            "RMS spread vs AUC-error spread": spread["rms"].corr(spread[loss]),
            "RMS mean vs AUC-error mean": mean["rms"].corr(mean[loss]),
        }
    return pd.DataFrame(columns)


def paired_tests(results: pd.DataFrame) -> pd.DataFrame:
    """Test over the data sets, since the folds of one set are not independent."""
    rows = {}
    for solver in SOLVERS:
        means = of_solvers(results, [solver]).groupby("set").mean()
        for loss in ("printed", "balanced"):
            rows[solver, loss] = {
                "rms": means["rms"].mean(),
                "AUC error": means[loss].mean(),
                "sets won": (means[loss] > means["rms"]).sum(),
                "Wilcoxon p": wilcoxon(means[loss], means["rms"]).pvalue,
            }
    return pd.DataFrame(rows).T


def plot(results: pd.DataFrame, path: Path) -> None:
    figure, axes = plt.subplots(
        1, 4, figsize=(10, 3), sharex=True, sharey=True, layout="constrained"
    )
    for ax, solver in zip(axes, SOLVERS, strict=True):
        means = of_solvers(results, [solver]).groupby("set").mean()
        ax.axline((0.8, 0.8), slope=1, color="0.7", linewidth=1)
        ax.plot(means["rms"], means["printed"], "o", label="as printed")
        if solver in GROUPS["bp+rprop"]:
            ax.plot(means["rms"], means["balanced"], "x", label="balanced")
        ax.set(title=TITLES[solver], xlabel="Test AUC, RMS error")
    axes[0].set_ylabel("Test AUC, AUC error")
    axes[0].legend(loc="upper left")
    figure.savefig(path, dpi=90)


def replicate(options: Options) -> None:
    sets = load_tables(options, "paper")
    batches = Parallel(options.n_jobs)(
        delayed(run_fold)(
            fold, name=name, n_features=X.shape[1], seed=seed, tiny=options.tiny
        )
        for name, (X, y) in sets.items()
        for seed, fold in enumerate(encoded_folds(X, y, 10, options))
    )
    records = pd.DataFrame([record for batch in batches for record in batch])
    results = records.groupby(["set", "solver", "configuration"]).mean()
    skew = pd.Series(
        {name: np.bincount(y).max() / len(y) for name, (_, y) in sets.items()}
    )

    show("Table 4: mean test AUC, and gain in percent", table_4(results))
    for loss in ("printed", "balanced"):
        show(f"Table 5: correlations, eq. 10 {loss}", table_5(results, skew, loss))
    show("Paired tests", paired_tests(results), 4)
    if options.plot:
        plot(results, options.plot)


class Timed(Solver):
    """Note the time at the end of each epoch of another solver."""

    # The classifier trains with a clone of its solver, so the times live on the class.
    times: ClassVar[list[float]] = []

    def __init__(self, solver: Solver) -> None:
        self.solver = solver

    def iterate(
        self, objective: Objective, weights: np.ndarray, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        self.times.clear()
        for epoch in self.solver.iterate(objective, weights, rng):
            self.times.append(time.perf_counter())
            yield epoch


def epoch_cost(options: Options) -> None:
    solvers = {  # each with the epochs to time
        "bp": (Backprop(batch_size=None), 40),
        "rprop": (Rprop(), 40),
        "sa": (SimulatedAnnealing(), 4),
        "ga": (GeneticAlgorithm(), 4),
    }
    records = []
    for table, (X, y) in load_tables(options, "paper").items():
        fold = encoded_folds(X, y, 10, options)[0]
        scaled = StandardScaler().fit_transform(fold.X_train)
        shape = (2 * scaled.shape[1] + 1,)
        for name, (solver, epochs) in solvers.items():
            for loss in ["auc", "rms"] * (1 if options.tiny else 5):
                model = plain_network(
                    shape, epochs, solver=Timed(solver), loss=loss, random_state=0
                )
                model.fit(scaled, fold.y_train)
                records.append((table, name, loss, np.median(np.diff(Timed.times))))
    times = pd.DataFrame(records, columns=["set", "solver", "loss", "seconds"])
    best = times.pivot_table("seconds", "set", ["loss", "solver"], "min")
    ratios = best["auc"] / best["rms"]
    ratios["mean"] = ratios.mean(axis=1)
    ratios.loc["mean"] = ratios.mean()
    show('Time of an epoch on "auc" as a multiple of one on "rms"', ratios, 2)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--n-jobs", type=int, default=-1)
    parser.add_argument("--plot", type=Path, help="file to save the figure in")
    run_parts(parser, replicate, epoch_cost)
