"""Measure the time and peak memory of default fits on large made-up tables (Linux).

With a data folder, also compare `adult` as it comes with the protocol's encoding of it.
"""

import gc
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import encode, load_sets, make_parser, show, show_machine
from scipy import sparse
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from sklearn_aucmlp import AUCMLPClassifier

TEST_ROWS = 20_000


def dense_table(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, 50), dtype=np.float32)
    signal = X[:, :10].sum(axis=1) / 3 + X[:, 10] * X[:, 11] + np.abs(X[:, 12])
    return X, signal + rng.logistic(size=n_rows) > 3


def sparse_table(n_rows: int) -> tuple[Any, np.ndarray]:
    rng = np.random.default_rng(0)
    columns = rng.integers(100_000, size=20 * n_rows)
    starts = np.arange(0, len(columns) + 1, 20)
    X = sparse.csr_array((np.ones(len(columns)), columns, starts), (n_rows, 100_000))
    return X, X @ rng.normal(size=100_000) + rng.logistic(size=n_rows) > 2


def mebibytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024


def measure(is_sparse: bool, n_rows: int, n_jobs: int) -> dict[str, float]:
    X, y = (sparse_table if is_sparse else dense_table)(n_rows + TEST_ROWS)
    X, y, X_test, y_test = X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # forgets this process's earlier peak
    before, start = mebibytes("VmRSS"), time.perf_counter()
    with threadpool_limits(1):
        model = AUCMLPClassifier(n_jobs=n_jobs, random_state=0).fit(X, y)
    seconds, peak = time.perf_counter() - start, mebibytes("VmHWM")
    arrays = [X.data, X.indices, X.indptr] if is_sparse else [X]
    return {
        "seconds": seconds,
        "epochs": model.n_iter_,
        "input MiB": sum(array.nbytes for array in arrays) / 2**20,
        "extra MiB": peak - before,
        "process peak MiB": peak,
        "test AUC": model.score(X_test, y_test),
    }


def adult_as_it_comes(data_dir: Path) -> pd.DataFrame:
    X, y = load_sets(data_dir, "large")["adult"]
    frame = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    model, rows = AUCMLPClassifier(random_state=0), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        fold = encode(X, y, train, test)
        encoded = model.fit(fold.X_train, fold.y_train).score(fold.X_test, fold.y_test)
        native = model.fit(frame.iloc[train], y[train]).score(frame.iloc[test], y[test])
        rows.append({"protocol's encoding": encoded, "categories and gaps": native})
    return pd.DataFrame(rows).agg(["mean"])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    show_machine()
    cases = {
        "10^5 x 50": (False, 10**5, 1),
        "10^6 x 50": (False, 10**6, 1),
        "10^6 x 50, n_jobs=2": (False, 10**6, 2),
        "sparse 10^5 x 10^5": (True, 10**5, 1),
    }
    # A fresh process for each case, so that none reuses another's memory.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        rows = [
            {"case": name, **pool.submit(measure, *case).result()}
            for _ in range(args.rounds)
            for name, case in cases.items()
        ]
    rounds = pd.DataFrame(rows).groupby("case", sort=False)
    table = rounds.max().assign(seconds=rounds["seconds"].min())
    show("Default fits: the least time and the most memory", table)
    if args.data_dir:
        show("Test AUC on adult", adult_as_it_comes(args.data_dir), 4)


if __name__ == "__main__":
    main()
