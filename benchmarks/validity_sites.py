"""Check the figures that a report pools over sites: ``validity.py --sites``.

Each site has its own true calibration line, and so its own AUC and observed/expected.
"""

from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, logit
from scipy.stats import binom

from sklearn_aucmlp import ROCReport


def true_site(intercept: float, slope: float) -> list[float]:
    """Return a site's figures on the scales of the pooling.

    The marker is standard normal, and the model's log-odds are the marker less 1.5.
    """
    x = np.linspace(-6, 6, 601)
    density, risk = np.exp(-(x**2) / 2), expit(intercept + slope * x)
    positive, negative = density * risk, density * (1 - risk)
    auc = (
        positive @ (negative.cumsum() - negative / 2) / positive.sum() / negative.sum()
    )
    return [logit(auc), slope, np.log(positive.sum() / (density @ expit(x - 1.5)))]


def run_sites(
    n_sites: int, rows: int, spread: float, n_runs: int, seed: int
) -> pd.DataFrame:
    """Return how often the sites' mean and a new site lie within their intervals."""
    rng, lines = np.random.default_rng([seed, n_sites, rows]), []

    def draw_lines(n: int) -> np.ndarray:
        return rng.normal([-1.5, 1], [spread, spread / 2], (n, 2))

    mean = np.mean([true_site(*line) for line in draw_lines(10_000)], axis=0)
    for _ in range(n_runs):
        sizes = (rows * rng.uniform(0.4, 1.6, n_sites)).astype(int)
        site, x = np.arange(n_sites).repeat(sizes), rng.normal(size=sizes.sum())
        intercept, slope = draw_lines(n_sites)[site].T
        y = rng.random(len(x)) < expit(intercept + slope * x)
        found = ROCReport.from_predictions(y, expit(x - 1.5), sites=site)
        pooled, new = pd.DataFrame(found.heterogeneity_), true_site(*draw_lines(1)[0])
        for k, scale in enumerate([logit, np.positive, np.log]):
            metric, value, lower, upper, _, low, high = pooled.iloc[k, 2:]
            value, lower, upper, low, high = scale([value, lower, upper, low, high])
            held = lower <= mean[k] <= upper, low <= new[k] <= high
            lines.append((metric, *held, upper - lower, value))
    names = "metric", "mean", "new site", "width", "value"
    by_metric = pd.DataFrame(lines, columns=names).groupby("metric")
    table = by_metric[["mean", "new site"]].mean()
    table["width"] = by_metric["width"].median() / (3.92 * by_metric["value"].std())
    return table.assign(sites=n_sites, rows=rows, spread=spread).reset_index()


def check_sites(n_runs: int, seed: int, n_jobs: int, coverage: float) -> np.ndarray:
    """Print each design's coverage, and return its chance at this true `coverage`."""
    designs = product([5, 10, 20], [100, 500], [0.0, 0.15, 0.4])
    tasks = (delayed(run_sites)(*design, n_runs, seed) for design in designs)
    table = pd.concat(Parallel(n_jobs)(tasks), ignore_index=True)
    print(table.round(3).to_string(index=False))
    held = table[["mean", "new site", "width"]]
    print(held.groupby(table["sites"]).agg(["min", "median", "max"]).round(3))
    return binom.cdf(np.round(held.iloc[:, :2] * n_runs), n_runs, coverage)
