"""Data sets, the measuring protocol and table output, shared by the benchmarks."""

import argparse
import os
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import sklearn
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import OneHotEncoder

N_FOLDS = {"paper": 10, "large": 5}


class Fold(NamedTuple):
    X_train: np.ndarray | pd.DataFrame
    y_train: np.ndarray
    X_test: np.ndarray | pd.DataFrame
    y_test: np.ndarray


def make_parser(description: str | None) -> argparse.ArgumentParser:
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
    return parser


def load_sets(
    data_dir: Path | None, group: str
) -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """Return the sets of one group by name, or scikit-learn's without a folder."""
    if data_dir is None:
        return _bundled_sets()
    # A user may name the group's own folder instead of its parent.
    folder = data_dir if data_dir.name == group else data_dir / group
    paths = sorted(folder.glob("*.csv*"))
    if not paths:
        raise SystemExit(f"No CSV files in {folder}.")
    return {path.name.split(".")[0]: _read(path) for path in paths}


def _read(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    try:
        table = pd.read_csv(path)
    except ValueError as error:
        raise SystemExit(f"{path} is not a CSV table: {error}") from error
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        # One stray word would turn a column of numbers into categories.
        numbers = pd.to_numeric(column, errors="coerce")
        if 2 * numbers.count() > column.count():
            words = column[numbers.isna()].dropna().tolist()[:3]
            raise SystemExit(f"Column {name!r} of {path} mixes numbers with {words}.")
    if "target" not in table or set(table["target"]) != {0, 1}:
        raise SystemExit(
            f"{path} must be comma-separated, with a header on its first line and a "
            "column 'target' that holds 0 or 1 in every row."
        )
    return table.drop(columns="target"), table["target"].to_numpy(dtype=int)


def _bundled_sets() -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    tasks = {
        "breast_cancer": (load_breast_cancer, lambda y: y == 0),
        "diabetes_high": (load_diabetes, lambda y: y > y.median()),
        "digit_8": (load_digits, lambda y: y == 8),
        "wine_1": (load_wine, lambda y: y == 1),
    }
    sets = {}
    for name, (load, is_positive) in tasks.items():
        X, y = load(return_X_y=True, as_frame=True)
        sets[name] = X, is_positive(y).to_numpy(dtype=int)
    return sets


def encode(
    X: pd.DataFrame,
    y: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    indicators: bool = False,
) -> Fold:
    """Impute medians and one-hot encode text, learning both from the training rows."""
    encoder = make_column_transformer(
        (
            SimpleImputer(strategy="median", add_indicator=indicators),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    X_train = encoder.fit_transform(X.iloc[train])
    return Fold(X_train, y[train], encoder.transform(X.iloc[test]), y[test])


def splits(y: np.ndarray, n_folds: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return StratifiedKFold(n_folds, shuffle=True, random_state=0).split(y, y)


def folds(X: pd.DataFrame, y: np.ndarray, n_folds: int) -> Iterator[Fold]:
    """Yield the encoded folds of the first paper's protocol."""
    for train, test in splits(y, n_folds):
        yield encode(X, y, train, test)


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
