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

SCALES = {"auc": logit, "calibration_slope": np.asarray, "observed_expected": np.log}


def true_site(intercept: float, slope: float) -> dict[str, float]:
    """Return a site's figures on the scales of the pooling.

    The marker is standard normal, and the model's log-odds are the marker less 1.5.
    """
    x = np.linspace(-6, 6, 601)
    density = np.exp(-(x**2) / 2)
    risk = expit(intercept + slope * x)
    positive = density * risk
    negative = density * (1 - risk)
    auc = (
        positive @ (negative.cumsum() - negative / 2) / positive.sum() / negative.sum()
    )
    return {
        "auc": logit(auc),
        "calibration_slope": slope,
        "observed_expected": np.log(positive.sum() / (density @ expit(x - 1.5))),
    }


def run_sites(
    n_sites: int, rows: int, spread: float, *, n_runs: int, seed: int
) -> pd.DataFrame:
    """Return how often the sites' mean and a new site lie within their intervals."""
    rng = np.random.default_rng([seed, n_sites, rows])
    lines = []

    def draw_lines(n: int) -> np.ndarray:
        return rng.normal([-1.5, 1], [spread, spread / 2], (n, 2))

    many_sites = [
        true_site(intercept, slope) for intercept, slope in draw_lines(10_000)
    ]
    mean = pd.DataFrame(many_sites).mean()
    for _ in range(n_runs):
        sizes = (rows * rng.uniform(0.4, 1.6, n_sites)).astype(int)
        site = np.arange(n_sites).repeat(sizes)
        x = rng.normal(size=sizes.sum())
        intercept, slope = draw_lines(n_sites)[site].T
        y = rng.random(len(x)) < expit(intercept + slope * x)
        report = ROCReport.from_predictions(y, expit(x - 1.5), sites=site)
        new_intercept, new_slope = draw_lines(1)[0]
        new = true_site(new_intercept, new_slope)
        for pooled in pd.DataFrame(report.heterogeneity_).itertuples():
            scale = SCALES[pooled.metric]
            lower, upper = scale([pooled.lower, pooled.upper])
            low, high = scale([pooled.prediction_lower, pooled.prediction_upper])
            lines.append(
                {
                    "metric": pooled.metric,
                    "mean": lower <= mean[pooled.metric] <= upper,
                    "new site": low <= new[pooled.metric] <= high,
                    "width": upper - lower,
                    "value": float(scale(pooled.value)),
                }
            )
    by_metric = pd.DataFrame(lines).groupby("metric")
    table = by_metric[["mean", "new site"]].mean()
    table["width"] = by_metric["width"].median() / (3.92 * by_metric["value"].std())
    return table.assign(sites=n_sites, rows=rows, spread=spread).reset_index()


def check_sites(n_runs: int, seed: int, n_jobs: int, coverage: float) -> np.ndarray:
    """Print each design's coverage, and return its chance at this true `coverage`."""
    designs = product([5, 10, 20], [100, 500], [0.0, 0.15, 0.4])
    tasks = (
        delayed(run_sites)(n_sites, rows, spread, n_runs=n_runs, seed=seed)
        for n_sites, rows, spread in designs
    )
    table = pd.concat(Parallel(n_jobs)(tasks), ignore_index=True)
    print(table.round(3).to_string(index=False))
    held = table[["mean", "new site", "width"]]
    print(held.groupby(table["sites"]).agg(["min", "median", "max"]).round(3))
    return binom.cdf(np.round(held[["mean", "new site"]] * n_runs), n_runs, coverage)
