"""What the benchmarks share: options, tables, folds, models and output."""

import argparse
import os
import platform
import timeit
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector

Options = argparse.Namespace
Tables = dict[str, tuple[pd.DataFrame, np.ndarray]]  # X and y, by name
Split = tuple[np.ndarray, np.ndarray]  # the positions of training and test rows
Maker = Callable[[int], Any]  # takes a seed, and returns an unfitted classifier

TINY_TABLES = 2
TINY_ROWS = 150
CLASSIFIER = "AUCMLPClassifier"
PORTFOLIO = "ROCModelSelector()"


class Fold(NamedTuple):
    X_train: np.ndarray | pd.DataFrame
    y_train: np.ndarray
    X_test: np.ndarray | pd.DataFrame
    y_test: np.ndarray


def classifier(**params: Any) -> Maker:
    return lambda seed: AUCMLPClassifier(random_state=seed, **params)


# Every model keeps its defaults, but for the seed, the threads and what it prints.
MODELS: dict[str, Maker] = {
    CLASSIFIER: classifier(),
    PORTFOLIO: lambda seed: ROCModelSelector(random_state=seed),
    "CatBoost": lambda seed: import_module("catboost").CatBoostClassifier(
        random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False
    ),
    "LightGBM": lambda seed: import_module("lightgbm").LGBMClassifier(
        random_state=seed, n_jobs=1, verbose=-1
    ),
    "logistic regression": lambda seed: make_pipeline(
        StandardScaler(), LogisticRegression()
    ),
    "histogram boosting": lambda seed: HistGradientBoostingClassifier(
        random_state=seed
    ),
    "random forest": lambda seed: RandomForestClassifier(random_state=seed),
    "MLPClassifier": lambda seed: make_pipeline(
        StandardScaler(), MLPClassifier(random_state=seed)
    ),
}


def make_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the options ``--data-dir`` and ``--tiny``."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--data-dir",
        type=Path,
        default=os.environ.get("AUCMLP_DATA_DIR"),
        help="folder with a subfolder for each group of tables (default: "
        "$AUCMLP_DATA_DIR, else data that ships with scikit-learn)",
    )
    parser.add_argument(
        "--tiny",
        action="store_true",
        help="only check that the script runs; the figures then mean nothing",
    )
    return parser


def run_parts(
    parser: argparse.ArgumentParser, *parts: Callable[[Options], None]
) -> None:
    """Run the functions that the command line names, or all, on one thread."""
    by_name = {part.__name__.replace("_", "-"): part for part in parts}
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(by_name)}")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(by_name):
        parser.error(f"there is no part {min(unknown)!r}; choose from {list(by_name)}")
    show_machine()
    with threadpool_limits(1):
        for name in options.parts or by_name:
            by_name[name](options)


def load_tables(options: Options, group: str, *names: str) -> Tables:
    """Return the named tables of a group, or all of them.

    Without a data folder, scikit-learn's own tables stand in, under their own names.
    """
    if options.data_dir is None:
        tables = dict(list(_bundled_tables().items())[: len(names) or None])
    else:
        folder = options.data_dir / group
        paths = {path.name.split(".")[0]: path for path in folder.glob("*.csv*")}
        if not paths or not paths.keys() >= set(names):
            raise SystemExit(f"{folder} must hold {', '.join(names) or 'CSV files'}.")
        chosen = (names or sorted(paths))[: TINY_TABLES if options.tiny else None]
        tables = {name: read_table(paths[name]) for name in chosen}
    if options.tiny:
        return {name: _shrink(*tables[name]) for name in list(tables)[:TINY_TABLES]}
    return tables


def read_table(path: Path, **keywords: Any) -> tuple[pd.DataFrame, np.ndarray]:
    table = pd.read_csv(path, low_memory=False, **keywords)
    if "target" not in table or set(table["target"]) != {0, 1}:
        raise SystemExit(
            f"{path} must be comma-separated, with a header on its first line and a "
            "column 'target' that holds 0 or 1 in every row."
        )
    return table.drop(columns="target"), table["target"].to_numpy(dtype=int)


def _shrink(X: pd.DataFrame, y: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Keep a few rows of each class, so that even a rare one fills every fold."""
    shuffled = pd.Series(y).sample(frac=1, random_state=0)
    rows = shuffled.groupby(shuffled).head(TINY_ROWS // 2).index
    return X.iloc[rows], y[rows]


def _bundled_tables() -> Tables:
    tasks = {
        "breast_cancer": (load_breast_cancer, lambda y: y == 0),
        "diabetes_high": (load_diabetes, lambda y: y > y.median()),
        "digit_8": (load_digits, lambda y: y == 8),
        "wine_1": (load_wine, lambda y: y == 1),
    }
    tables = {}
    for name, (load, is_positive) in tasks.items():
        X, y = load(return_X_y=True, as_frame=True)
        tables[name] = X, is_positive(y).to_numpy(dtype=int)
    return tables


def splits(y: np.ndarray, n_folds: int) -> Iterator[Split]:
    return StratifiedKFold(n_folds, shuffle=True, random_state=0).split(y, y)


def encode(
    X: pd.DataFrame, y: np.ndarray, split: Split, *, indicators: bool = False
) -> Fold:
    """Impute medians and one-hot encode text, learning both from the training rows."""
    train, test = split
    encoder = make_column_transformer(
        (
            SimpleImputer(strategy="median", add_indicator=indicators),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    X_train = encoder.fit_transform(X.iloc[train])
    return Fold(X_train, y[train], encoder.transform(X.iloc[test]), y[test])


def encoded_folds(
    X: pd.DataFrame, y: np.ndarray, n_folds: int, options: Options
) -> list[Fold]:
    """Return the folds of the first paper's protocol; in a tiny run, only one."""
    chosen = list(splits(y, n_folds))[: 1 if options.tiny else None]
    return [encode(X, y, split) for split in chosen]


def as_categories(X: pd.DataFrame) -> pd.DataFrame:
    text = X.select_dtypes(exclude=["number", "bool"]).columns
    return X.astype(dict.fromkeys(text, "category"))


def best_seconds(calls: dict[str, Callable[[], Any]], n_rounds: int) -> pd.Series:
    """Return each call's least time. They take turns, to share the machine's noise."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(n_rounds):
        for name, call in calls.items():
            seconds = timeit.timeit(call, number=1)
            if (n_calls := int(0.05 / seconds)) > 1:  # too short to time singly
                seconds = timeit.timeit(call, number=n_calls) / n_calls
            best[name] = min(best[name], seconds)
    return pd.Series(best)


def penalty(alpha: float) -> dict[str, float]:
    """Return LogisticRegression's penalty, which is 1 / C before scikit-learn 1.10."""
    has_alpha = hasattr(LogisticRegression(), "alpha")
    return {"alpha": alpha} if has_alpha else {"C": 1 / alpha}


def show(title: str, table: pd.DataFrame, decimals: int = 3) -> None:
    print(f"\n{title}\n{table.to_string(float_format=f'{{:.{decimals}f}}'.format)}")


def show_machine() -> None:
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, Python "
        f"{platform.python_version()}, NumPy {np.__version__}, "
        f"scikit-learn {sklearn.__version__}"
    )
