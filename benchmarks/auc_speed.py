"""Time the AUC functions against their peers, on one thread, in one run."""

import argparse
import os
import timeit
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
from common import show, show_machine
from sklearn.metrics import roc_auc_score

from sklearn_aucmlp.metrics import auc_errors, auc_score, binned_auc

Call = Callable[[], object]


def numpy_auc(y: np.ndarray, score: np.ndarray) -> float:
    """The fastest plain NumPy form: sorted queries keep searchsorted in the cache."""
    is_positive = y == 1
    negatives = np.sort(score.compress(~is_positive))
    positives = np.sort(score.compress(is_positive))
    below = negatives.searchsorted(positives, "left").sum()
    not_above = negatives.searchsorted(positives, "right").sum()
    return (below + not_above) / (2 * len(positives) * len(negatives))


def contenders(y: np.ndarray, score: np.ndarray) -> dict[str, Call]:
    calls: dict[str, Call] = {
        "roc_auc_score": partial(roc_auc_score, y, score),
        "NumPy": partial(numpy_auc, y, score),
        "auc_score": partial(auc_score, y, score),
        "binned_auc": lambda: binned_auc(y, score).auc,
        "auc_errors": lambda: 1 - auc_errors(y, score).mean(),
    }
    # The packages get labels in the type that they prefer, converted beforehand.
    if find_spec("scors"):
        calls["scors"] = partial(import_module("scors").roc_auc, y == 1, score)
    if find_spec("rapidstats"):
        roc_auc = import_module("rapidstats.metrics").roc_auc
        calls["rapidstats"] = partial(roc_auc, y == 1, score)
    return calls


def best_seconds(calls: dict[str, Call], rounds: int) -> pd.Series:
    """Take turns, so that a slow spell of the machine hits every contender."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            number = max(1, int(0.05 / timeit.timeit(call, number=1)))
            best[name] = min(best[name], timeit.timeit(call, number=number) / number)
    return pd.Series(best)


def awkward_scores(y: np.ndarray, logit: np.ndarray) -> dict[str, np.ndarray]:
    share = 1 / (1 + np.exp(-logit))
    index = np.arange(len(y))
    return {
        "logits": logit,
        "float32 logits": logit.astype(np.float32),
        "probabilities near 0": 1 / (1 + np.exp(8 - 3 * logit)),
        "one 1e300 outlier": np.where(index == 0, 1e300, logit),
        "1% infinities": np.where(index % 100, logit, np.copysign(np.inf, logit)),
        "600 orders of magnitude": 10 ** (600 * share - 300),
        "denormals": share * 1e-310,
        "piled at 0 and 1": np.where(
            logit > 0.5, 1 - 1e-12 * (1 - share), 1e-12 * share
        ),
        "five distinct values": np.clip(np.round(logit), -2, 2),
    }


def sample(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = (rng.random(n_rows) < 0.3).astype(np.int64)
    return y, rng.normal(size=n_rows) + y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    os.environ["POLARS_MAX_THREADS"] = "1"  # rapidstats runs on Polars
    show_machine()

    seconds = {}
    for n_rows in (300, 10_000, 1_000_000):
        calls = contenders(*sample(n_rows))
        values = [call() for call in calls.values()]
        np.testing.assert_allclose(values, values[0], atol=1e-3)
        seconds[n_rows] = best_seconds(calls, rounds)
    table = pd.DataFrame(seconds)
    show("Nanoseconds per row", 1e9 * table / table.columns, 2)
    for name in ("binned_auc", "auc_score"):
        show(f"Time as a multiple of {name}'s", table / table.loc[name], 1)

    y, logit = sample(1_000_000)
    cases = awkward_scores(y, logit)
    times = {
        function.__name__: best_seconds(
            {name: partial(function, y, score) for name, score in cases.items()}, rounds
        )
        for function in (binned_auc, auc_score)
    }
    show("Nanoseconds per row on 10^6 awkward scores", 1e3 * pd.DataFrame(times), 1)


if __name__ == "__main__":
    main()
