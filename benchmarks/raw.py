"""Tables as read_csv gives them: the classifier against skrub's tabular_pipeline.

Each table is read with no clean-up but the removal of copied rows. The folds are five
shuffled, stratified ones. All are used under 1,500 rows, two under 10,000, else one.
"""

import time
import tracemalloc
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from common import make_parser
from sklearn.base import BaseEstimator
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from sklearn_aucmlp import AUCMLPClassifier

# For the split by time: each table's dates, of which the last orders its rows.
DATES = {
    "medical_noshow": ["ScheduledDay", "AppointmentDay"],
    "rain_australia": ["Date"],
    "made_up": ["opened", "seen"],
}


def made_up(n_rows: int, n_words: int = 10, n_dates: int = 2) -> pd.DataFrame:
    """Return a raw table whose outcome follows an amount, a word and a waiting time."""
    rng = np.random.default_rng(0)
    days = rng.integers(0, 1000, (n_dates, n_rows)).cumsum(axis=0)
    names = ["opened", "seen", *(f"date {j}" for j in range(2, n_dates))]
    words = rng.zipf(1.3, (n_rows, n_words)) % 5000
    amount = rng.gamma(2, 900, n_rows)
    odds = amount / 1500 + (words[:, :10] == 3).any(axis=1) - (days[1] - days[0]) / 300
    letters = str.maketrans("0123456789", "abcdefghij")
    return pd.DataFrame(
        {
            name: (np.datetime64("2020-01-01") + each.astype("m8[D]")).astype(str)
            for name, each in zip(names, days, strict=True)
        }
    ).assign(
        amount=[f"${each:,.2f}" for each in amount],
        note=[" ".join(map(str, row)).translate(letters) for row in words],
        target=(odds + rng.logistic(size=n_rows) > 0).astype(int),
    )


def tables(
    data_dir: Path | None, folder: str = "raw"
) -> Iterator[tuple[str, pd.DataFrame]]:
    if data_dir is None:
        yield "made_up", made_up(300)
        return
    for path in sorted((data_dir / folder).glob("*.csv*")):
        table = pd.read_csv(path, low_memory=False).drop_duplicates()
        yield path.name.split(".")[0], table


def measure(
    model: BaseEstimator, train: pd.DataFrame, test: pd.DataFrame
) -> dict[str, float]:
    started = time.perf_counter()
    model.fit(train.drop(columns="target"), train["target"])
    seconds = time.perf_counter() - started
    risk = model.predict_proba(test.drop(columns="target"))[:, 1]
    y = test["target"]
    return {
        "AUC": roc_auc_score(y, risk),
        "log loss": log_loss(y, risk),
        "observed/expected": y.mean() / risk.mean(),
        "seconds": seconds,
    }


def compare(data_dir: Path | None, folder: str) -> pd.DataFrame:
    from skrub import tabular_pipeline

    rows = []
    for name, table in tables(data_dir, folder):
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        n_used = 5 if len(table) < 1500 else 2 if len(table) < 10_000 else 1
        for train, test in islice(folds.split(table, table["target"]), n_used):
            models = {
                "classifier": AUCMLPClassifier(random_state=0),
                "skrub": tabular_pipeline("classifier"),
            }
            for label, model in models.items():
                figures = measure(model, table.iloc[train], table.iloc[test])
                rows.append({"table": name, "model": label, **figures})
    means = pd.DataFrame(rows).pivot_table(["AUC", "seconds"], "table", "model")
    return pd.concat([means, means.mean().to_frame("mean").T])


def without_the_time(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Replace the dates by all that the classifier derives from them but the time."""
    derived = {}
    dates = [pd.to_datetime(table[name]) for name in names]
    for name, date in zip(names, dates, strict=True):
        derived[f"{name} weekday"] = date.dt.day_of_week
        derived[f"{name} minute"] = 60 * date.dt.hour + date.dt.minute
        if (date.max() - date.min()).days > 550:
            derived[f"{name} season"] = date.dt.day_of_year
            derived[f"{name} season from July"] = (date.dt.day_of_year + 182) % 365
    derived["wait"] = (dates[-1] - dates[0]).dt.total_seconds()
    return table.drop(columns=names).assign(**derived)


def by_time(data_dir: Path | None) -> pd.DataFrame:
    """Train on the first three quarters of the rows. Each figure is of five seeds."""
    rows = []
    for name, table in tables(data_dir):
        if name not in DATES:
            continue
        table = table.sort_values(DATES[name][-1], kind="stable")
        forms = {"dates": table, "no time": without_the_time(table, DATES[name])}
        cut = len(table) * 3 // 4
        for form, each in forms.items():
            for seed in range(5):
                model = AUCMLPClassifier(random_state=seed)
                figures = measure(model, each[:cut], each[cut:])
                rows.append({"table": name, "inputs": form, **figures})
    return pd.DataFrame(rows).groupby(["table", "inputs"]).mean()


def growth(n_rows: int) -> pd.DataFrame:
    """Return the cost of ten times the rows, words or dates, as a ratio."""

    def cost(table: pd.DataFrame) -> pd.Series:
        seconds = measure(AUCMLPClassifier(random_state=0), table, table)["seconds"]
        tracemalloc.start()
        measure(AUCMLPClassifier(random_state=0), table, table)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return pd.Series({"time": seconds, "memory": peak})

    base = cost(made_up(n_rows))
    larger = {
        "rows": made_up(10 * n_rows),
        "words": made_up(n_rows, n_words=100),
        "date columns": made_up(n_rows, n_dates=20),
    }
    ratios = {name: cost(table) / base for name, table in larger.items()}
    return pd.DataFrame(ratios).T


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parts = "compare", "messy", "time", "growth"
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    data_dir = None if args.tiny else args.data_dir
    warnings.simplefilter("ignore")  # of identifiers and of stray values
    with threadpool_limits(1):
        for part in args.parts:
            if part == "growth":
                result = growth(100 if args.tiny else 5000)
            elif part == "time":
                result = by_time(data_dir)
            else:
                result = compare(data_dir, "raw" if part == "compare" else "messy")
            print(f"\n{result.round(4).to_string()}")
