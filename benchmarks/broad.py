"""The default classifier and its peers on many tables, as they come, on one thread.

--rare makes the positives of the larger tables rare: one for each 200 negatives.
With --results, each fit is saved as it ends, and a second run does only what is left.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import Fold, encode, load_sets, make_parser, show, show_machine, splits
from peers import MODELS, OURS, PORTFOLIO
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

READ_CATEGORIES = (OURS, PORTFOLIO, "blend=False", "CatBoost", "LightGBM")
KEY = ["model", "table", "fold"]


def prepare(model: str, X: pd.DataFrame, y: np.ndarray, split: tuple) -> Fold:
    """Leave categories and missing values to the models that take them."""
    train, test = split
    if model not in READ_CATEGORIES:
        return encode(X, y, train, test, indicators=True)
    text = X.select_dtypes(exclude=["number", "bool"]).columns
    if model == "CatBoost":
        X = X.fillna(dict.fromkeys(text, "(missing)"))
    X = X.astype(dict.fromkeys(text, "category"))
    if model == "LightGBM":  # it refuses some characters in names
        X = X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)
    return Fold(X.iloc[train], y[train], X.iloc[test], y[test])


def measure(model: str, fold: Fold) -> dict[str, float]:
    estimator, keywords = MODELS[model](0), {}
    if model == "CatBoost":
        keywords["cat_features"] = list(fold.X_train.select_dtypes("category"))
    start = time.perf_counter()
    estimator.fit(fold.X_train, fold.y_train, **keywords)
    seconds = time.perf_counter() - start
    risk = estimator.predict_proba(fold.X_test)[:, 1]
    return {
        "AUC": roc_auc_score(fold.y_test, risk),
        "average precision": average_precision_score(fold.y_test, risk),
        "log loss": log_loss(fold.y_test, risk),
        "seconds": seconds,
    }


def broad_splits(y: np.ndarray) -> Iterable[tuple]:
    return islice(splits(y, 5), 5 if len(y) < 1500 else 2 if len(y) < 10_000 else 1)


def rare_sets(data_dir: Path | None) -> dict:
    """Return the larger tables, with the smaller class as the positive one."""
    sets = load_sets(data_dir, "tune") | load_sets(data_dir, "large")
    return {
        name: (X, y if y.mean() <= 0.5 else 1 - y)
        for name, (X, y) in sets.items()
        if len(X) >= 5000 and X.shape[1] < 100
    }


def rare_splits(y: np.ndarray) -> Iterable[tuple]:
    train, test = next(splits(y, 3))
    train = np.random.default_rng(0).permutation(train)
    negatives = train[y[train] == 0][:20_000]
    positives = train[y[train] == 1][: max(50, len(negatives) // 200)]
    return [(np.sort(np.r_[negatives, positives]), test)]


def run(
    sets: dict,
    split: Callable[..., Iterable[tuple]],
    models: list[str],
    done: set[tuple],
) -> Iterator[dict[str, Any]]:
    """Yield a record for each fit not yet done. Models take turns, to share noise."""
    for table, (X, y) in sets.items():
        for index, rows in enumerate(split(y)):
            for model in models:
                if (key := (model, table, index)) not in done:
                    result = measure(model, prepare(model, X, y, rows))
                    yield dict(zip(KEY, key, strict=True), rows=len(y), **result)


def read_records(path: Path | None) -> list[dict[str, Any]]:
    return json.loads(path.read_text()) if path and path.exists() else []


def save_records(records: list[dict[str, Any]], path: Path) -> None:
    draft = path.with_suffix(".part")  # so that an interruption spoils nothing
    draft.write_text(json.dumps(records))
    draft.replace(path)


def summarise(records: pd.DataFrame) -> pd.DataFrame:
    """Average over folds, then over tables, and compare with ours table by table."""
    tables = records.groupby(["table", "model"], sort=False).mean().unstack(sort=False)
    summary = pd.DataFrame(
        {name: tables[name].mean() for name in ("AUC", "average precision", "log loss")}
    )
    lead = tables["AUC"].rsub(tables["AUC"][OURS], axis=0)
    seconds = np.exp(np.log(tables["seconds"]).mean())
    return summary.assign(
        lead=lead.mean(),
        se=lead.sem(),
        wins=(lead > 0).sum(),
        seconds=seconds,
        time=seconds / seconds[OURS],
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peers", nargs="*", choices=list(MODELS), default=MODELS)
    parser.add_argument("--results", type=Path, help="JSON file to save in and resume")


def collect(
    sets: dict, split: Callable[..., Iterable[tuple]], args: argparse.Namespace
) -> pd.DataFrame:
    """Return a record of each fit of each model."""
    show_machine()
    warnings.simplefilter("ignore")  # defaults stay as they are, converged or not
    models = list(dict.fromkeys([OURS, *args.peers]))
    records = read_records(args.results)
    done = {tuple(record[name] for name in KEY) for record in records}
    with threadpool_limits(1):
        for record in run(sets, split, models, done):
            records.append(record)
            if args.results:
                save_records(records, args.results)
    fits = pd.DataFrame(records)
    return fits[fits["model"].isin(models) & fits["table"].isin(sets)]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--group", default="tune", help="a subfolder of the data")
    parser.add_argument("--rare", action="store_true", help="the rare protocol")
    add_options(parser)
    args = parser.parse_args()
    sets = (
        rare_sets(args.data_dir) if args.rare else load_sets(args.data_dir, args.group)
    )
    fits = collect(sets, rare_splits if args.rare else broad_splits, args)
    show(
        f"{len(sets)} tables; lead, wins and time are those of {OURS}",
        summarise(fits),
        4,
    )
    sizes = pd.cut(fits["rows"], [0, 1500, 10_000, np.inf], right=False)
    for size, part in fits.groupby(sizes, observed=True):
        show(f"{part['table'].nunique()} tables of {size} rows", summarise(part), 4)


if __name__ == "__main__":
    main()
