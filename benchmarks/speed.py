"""Measure time and memory. Only "cores" uses more than one thread.

large    Fits of large made-up tables, beside boosting. It needs Linux.
cores    The classifier and the portfolio with n_jobs=2 against n_jobs=1.
one-row  predict_proba on one row, beside a logistic regression or skrub's pipeline.
auc      The AUC functions, beside other packages'.
report   How a report's time and page grow with the rows.
"""

import gc
import multiprocessing
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import (
    CLASSIFIER,
    MODELS,
    PORTFOLIO,
    Options,
    best_seconds,
    load_tables,
    make_parser,
    run_parts,
    show,
)
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from sklearn_aucmlp import ROCReport
from sklearn_aucmlp.export import onnx_inputs
from sklearn_aucmlp.metrics import auc_errors, auc_score, binned_auc

os.environ["POLARS_MAX_THREADS"] = "1"  # Polars reads this when it is first imported.


def product_table(n_rows: int) -> tuple[Any, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, 50), dtype=np.float32)
    return X, X[:, 0] * X[:, 1] + X[:, 2] + rng.standard_normal(n_rows) > 2.5


def mixed_table(n_rows: int) -> tuple[Any, np.ndarray]:
    """Thirty numbers, some skewed or missing, and ten categories of 3 to 200 levels."""
    effects = np.random.default_rng(0)
    rng = np.random.default_rng(1)
    X = rng.standard_normal((n_rows, 30), dtype=np.float32)
    X[:, 20:] = np.exp(X[:, 20:])
    sizes = [3, 5, 8, 12, 20, 30, 50, 80, 120, 200]
    codes = [(size * rng.random(n_rows) ** 2).astype(int) for size in sizes]
    log_odds = (
        sum(effects.normal(0, 0.4, sizes[j])[codes[j]] for j in range(1, 10, 2))
        + effects.normal(0, 0.7, (3, 8))[codes[0], codes[2]]
        + effects.normal(0, 0.6, 5)[codes[1]] * X[:, 2]
        + np.sin(2 * X[:, 0])
        + 1.5 * ((X[:, 1] > 0.5) & (X[:, 20] > 1))
        + X[:, 3:15] @ effects.normal(0, 0.15, 12)
    )
    X[:, :5][rng.random((n_rows, 5)) < 0.05] = np.nan
    categories = {f"c{j}": pd.Categorical(column) for j, column in enumerate(codes)}
    frame = pd.DataFrame(X).add_prefix("x").assign(**categories)
    return frame, log_odds + rng.logistic(size=n_rows) > 3


def sparse_table(n_rows: int) -> tuple[Any, np.ndarray]:
    rng = np.random.default_rng(0)
    width = min(n_rows, 100_000)
    columns = rng.integers(width, size=20 * n_rows)
    starts = np.arange(0, len(columns) + 1, 20)
    X = sparse.csr_array((np.ones(len(columns)), columns, starts), (n_rows, width))
    return X, X @ rng.normal(size=width) + rng.logistic(size=n_rows) > 2


TABLES = {"product": product_table, "mixed": mixed_table, "sparse": sparse_table}


def mebibytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024


def size_of(X: Any) -> int:
    if sparse.issparse(X):
        return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    return X.nbytes if isinstance(X, np.ndarray) else X.memory_usage().sum()


def measure_fit(table: str, n_rows: int, name: str, n_test: int) -> dict[str, float]:
    X, y = TABLES[table](n_rows + n_test)
    X, X_test = X[:n_rows], X[n_rows:]
    y, y_test = y[:n_rows], y[n_rows:]
    model = MODELS[name](0)
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # forgets this process's earlier peak
    with threadpool_limits(1):
        before = mebibytes("VmRSS")
        start = time.perf_counter()
        model.fit(X, y)
        fitted = time.perf_counter()
        peak = mebibytes("VmHWM")
        risk = model.predict_proba(X_test)[:, 1]
        predicted = time.perf_counter()
    return {
        "fit seconds": fitted - start,
        "predict seconds": predicted - fitted,
        "test AUC": roc_auc_score(y_test, risk),
        "extra memory / input": (peak - before) * 2**20 / size_of(X),
    }


def large(options: Options) -> None:
    sizes, n_test = ([500], 500) if options.tiny else (options.rows, 200_000)
    cases = [
        (table, n_rows, name)
        for table in ("product", "mixed")
        for n_rows in sizes
        for name in (CLASSIFIER, "histogram boosting", "LightGBM")
    ]
    cases.append(("sparse", sizes[0], CLASSIFIER))
    # Each case gets a fresh process, so that none reuses another's memory.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        rows = {
            case: pool.submit(measure_fit, *case, n_test).result() for case in cases
        }
    show(f"One fit each, and {n_test:,} rows predicted", pd.DataFrame(rows).T, 4)


def cores(options: Options) -> None:
    tables = load_tables(options, "paper", "pimadiab")
    tables |= load_tables(options, "large", "adult")
    n_rounds = 1 if options.tiny else 3
    rows = {}
    MODELS[CLASSIFIER](0).fit(*next(iter(tables.values())))  # to load all code first
    for table, (X, y) in tables.items():
        for name in CLASSIFIER, PORTFOLIO:
            one, two = (MODELS[name](0).set_params(n_jobs=n) for n in (1, 2))
            fits = {
                "n_jobs=1": partial(one.fit, X, y),
                "n_jobs=2": partial(two.fit, X, y),
            }
            # The first round is also shown alone, since it may have to start workers.
            rounds = pd.DataFrame([best_seconds(fits, 1) for _ in range(n_rounds)])
            best = rounds.min()
            rows[table, name] = {
                **best,
                "speed-up": best["n_jobs=1"] / best["n_jobs=2"],
                "in the first round": rounds["n_jobs=1"][0] / rounds["n_jobs=2"][0],
                "same risks": np.array_equal(
                    one.predict_proba(X), two.predict_proba(X)
                ),
            }
    table = pd.DataFrame.from_dict(rows, orient="index")
    show(f"Seconds for a fit on all rows, the best of {n_rounds} rounds", table, 2)


def one_row(options: Options) -> None:
    containers = {
        "array of 30": (np.asarray, 30),
        "pandas frame of 300": (lambda X: pd.DataFrame(X).add_prefix("x"), 300),
        "Polars frame of 300": (import_module("polars").DataFrame, 300),
    }
    n_rows, n_rounds = (100, 1) if options.tiny else (1000, 15)
    rows = {}
    for name, (convert, n_columns) in containers.items():
        rng = np.random.default_rng(0)
        numbers = rng.normal(size=(n_rows, n_columns))
        # On so weak a signal no member stands out, so the blend skips none.
        y = 0.1 * numbers[:, 0] + rng.normal(size=n_rows) > 0
        X = convert(numbers)
        ours = MODELS[CLASSIFIER](0).fit(X, y)
        peer = LogisticRegression().fit(X, y)
        calls = {
            "ours": partial(ours.predict_proba, X[:1]),
            "LogisticRegression": partial(peer.predict_proba, X[:1]),
        }
        best = 1e6 * best_seconds(calls, n_rounds)
        rows[name] = {
            "members used": np.count_nonzero(ours.blend_weights_),
            **best,
            "ratio": best["ours"] / best["LogisticRegression"],
        }
    show(f"Microseconds, the best of {n_rounds} rounds", pd.DataFrame(rows).T, 2)
    _one_raw_row(options, n_rounds)


def _one_raw_row(options: Options, n_rounds: int) -> None:
    [(name, (X, y))] = load_tables(options, "raw", "lending_club").items()
    ours = MODELS[CLASSIFIER](0).fit(X, y)
    peer = import_module("skrub").tabular_pipeline("classifier").fit(X, y)
    calls = {
        "ours": partial(ours.predict_proba, X[:1]),
        "onnx_inputs": partial(onnx_inputs, ours, X[:1]),
        "skrub": partial(peer.predict_proba, X[:1]),
    }
    with threadpool_limits(1):
        best = 1e6 * best_seconds(calls, n_rounds)
    table = pd.DataFrame({"microseconds": best, "ratio": best / best["skrub"]})
    show(f"One row of {name}, as read_csv gives it", table, 2)


def numpy_auc(y: np.ndarray, score: np.ndarray) -> float:
    """The fastest plain NumPy form: sorted queries keep searchsorted in the cache."""
    is_positive = y == 1
    negatives = np.sort(score.compress(~is_positive))
    positives = np.sort(score.compress(is_positive))
    below = negatives.searchsorted(positives, "left").sum()
    not_above = negatives.searchsorted(positives, "right").sum()
    return (below + not_above) / (2 * len(positives) * len(negatives))


def auc_calls(y: np.ndarray, score: np.ndarray) -> dict[str, Callable[[], float]]:
    return {
        "binned_auc": lambda: binned_auc(y, score).auc,
        "auc_score": partial(auc_score, y, score),
        "auc_errors": lambda: 1 - auc_errors(y, score).mean(),
        "NumPy": partial(numpy_auc, y, score),
        # These two get labels in the type that they prefer, converted beforehand.
        "scors": partial(import_module("scors").roc_auc, y == 1, score),
        "rapidstats": partial(
            import_module("rapidstats.metrics").roc_auc, y == 1, score
        ),
        "roc_auc_score": partial(roc_auc_score, y, score),
    }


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


def normal_scores(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = (rng.random(n_rows) < 0.3).astype(np.int64)
    return y, rng.normal(size=n_rows) + y


def auc(options: Options) -> None:
    sizes, n_rounds = ([300], 1) if options.tiny else ([300, 10**4, 10**6], 7)
    seconds = {}
    for n_rows in sizes:
        calls = auc_calls(*normal_scores(n_rows))
        values = [call() for call in calls.values()]
        np.testing.assert_allclose(values, values[0], atol=1e-3)
        seconds[n_rows] = best_seconds(calls, n_rounds)
    table = pd.DataFrame(seconds)
    show("Nanoseconds per row", 1e9 * table / table.columns, 2)
    show("Time as a multiple of binned_auc's", table / table.loc["binned_auc"], 1)

    y, logit = normal_scores(sizes[-1])
    cases = awkward_scores(y, logit)
    seconds = {}
    for function in binned_auc, auc_score:
        calls = {name: partial(function, y, score) for name, score in cases.items()}
        seconds[function.__name__] = best_seconds(calls, n_rounds)
    table = 1e9 * pd.DataFrame(seconds) / len(y)
    show(f"Nanoseconds per row on {len(y):,} awkward scores", table, 1)


def measure_report(n_rows: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    odds = rng.normal(-3, 1.5, n_rows)
    y = rng.random(n_rows) < expit(odds)
    start = time.process_time()
    report = ROCReport.from_predictions(y, expit(odds), threshold=0.1)
    figured = time.process_time()
    page = report._repr_html_()
    return {
        "figures (s)": figured - start,
        "with the page (s)": time.process_time() - start,
        "page (MB)": len(page.encode()) / 1e6,
    }


def report(options: Options) -> None:
    sizes, n_rounds = ((1000, 2000), 1) if options.tiny else ((10**5, 10**6), 5)
    rounds = [
        pd.DataFrame({n: measure_report(n) for n in sizes}) for _ in range(n_rounds)
    ]
    table = pd.concat(rounds).groupby(level=0, sort=False).min()
    table["ratio"] = table[sizes[1]] / table[sizes[0]]
    show(f"Processor time, the least of {n_rounds} rounds", table)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument(
        "--rows", type=int, nargs="+", default=[10**5, 10**6], help="for large"
    )
    run_parts(parser, large, cores, one_row, auc, report)
