"""Measure how often auc_interval's 95% interval holds the true AUC.

Scores are normal with unit variance in both classes, shifted to give the true AUC.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from common import show
from scipy.special import ndtri
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_aucmlp.metrics import auc_interval

# True AUC, positives, negatives.
SETTINGS = [
    (0.8, 50, 50),
    (0.8, 50, 500),
    (0.8, 10, 100),
    (0.95, 50, 50),
    (0.95, 10, 100),
]


def coverage(auc: float, n_pos: int, n_neg: int, n_samples: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    y = np.repeat([1, 0], [n_pos, n_neg])
    shift = np.sqrt(2) * ndtri(auc) * y
    hits = dict.fromkeys(("logit", "wald"), 0)
    for _ in range(n_samples):
        score = shift + rng.standard_normal(len(y))
        for method in hits:
            interval = auc_interval(y, score, method=method)
            hits[method] += interval.lower <= auc <= interval.upper
    return {method: 100 * count / n_samples for method, count in hits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000)
    n_samples = parser.parse_args().samples
    # A sample with an AUC of 1 warns; its one-point interval counts as a miss.
    warnings.simplefilter("ignore", UndefinedMetricWarning)
    table = pd.DataFrame(
        [coverage(*setting, n_samples) for setting in SETTINGS],
        index=pd.MultiIndex.from_tuples(SETTINGS, names=["AUC", "pos.", "neg."]),
    )
    show(f"Coverage in percent, {n_samples} samples each", table, decimals=1)


if __name__ == "__main__":
    main()
