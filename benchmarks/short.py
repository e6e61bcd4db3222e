"""Measure the short models: a scorecard, and the classifier on a few columns.

peers  The short protocol: the first broad fold of the tables of tune and check that
       have 10 to 130 columns and 200 to 6,000 rows. optbinning keeps the eight columns
       of highest information value, with its default bins and a logistic regression on
       their weights of evidence. The lasso takes the weakest penalty at which at most
       five columns have a coefficient, and a logistic regression is fitted on those.
wide   Whether their risks and cut-offs hold on new rows, if they chose among 300
       columns on 200 rows.
"""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from common import (
    CLASSIFIER,
    Fold,
    Options,
    as_categories,
    load_tables,
    make_parser,
    run_parts,
    show,
    splits,
)
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import l1_min_c
from threadpoolctl import threadpool_limits

from sklearn_aucmlp import AUCMLPClassifier, ScorecardClassifier
from sklearn_aucmlp.metrics import MinSensitivity


def encoder() -> Any:
    """Return the broad protocol's preprocessing for a linear model."""
    numbers = SimpleImputer(strategy="median", add_indicator=True)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include=["number", "bool"])),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, StandardScaler())


class Lasso(BaseEstimator):
    """A logistic regression on the first columns to enter the lasso's path."""

    def __init__(self, n_columns: int) -> None:
        self.n_columns = n_columns

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "Lasso":
        blocks = [encoder().fit_transform(X[[name]]) for name in X]
        owner = np.repeat(X.columns, [block.shape[1] for block in blocks])
        matrix = np.hstack(blocks)
        self.columns_: list[Any] = []
        for strength in l1_min_c(matrix, y, loss="log") * np.geomspace(1, 1000, 150):
            used = pd.unique(owner[lasso(strength).fit(matrix, y).coef_[0] != 0])
            if len(used) > self.n_columns and self.columns_:
                break
            self.columns_ = list(used[: self.n_columns])
        self.model_ = make_pipeline(encoder(), LogisticRegression())
        self.model_.fit(X[self.columns_], y)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict_proba(X[self.columns_])


def lasso(strength: float) -> LogisticRegression:
    """Before scikit-learn 1.8, the kind of penalty has a parameter of its own."""
    has_penalty = LogisticRegression().get_params().get("penalty") == "l2"
    kind = {"penalty": "l1"} if has_penalty else {"l1_ratio": 1}
    return LogisticRegression(C=strength, solver="liblinear", random_state=0, **kind)


class OptBinning(BaseEstimator):
    """optbinning's scorecard on the columns of highest information value."""

    def __init__(self, n_columns: int) -> None:
        self.n_columns = n_columns

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "OptBinning":
        from optbinning import BinningProcess

        self.bins_ = BinningProcess(
            list(X),
            categorical_variables=list(X.select_dtypes("category")),
            selection_criteria={"iv": {"strategy": "highest", "top": self.n_columns}},
        )
        self.bins_.fit(as_objects(X), y)
        self.model_ = LogisticRegression().fit(self._evidence(X), y)
        summary = self.bins_.summary()
        self.n_steps_ = int((summary["n_bins"][summary["selected"]] - 1).sum())
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict_proba(self._evidence(X))

    def _evidence(self, X: pd.DataFrame) -> pd.DataFrame:
        return self.bins_.transform(as_objects(X), metric_missing="empirical")


def as_objects(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype(dict.fromkeys(X.select_dtypes("category"), object))


MODELS: dict[str, Callable[[], Any]] = {
    CLASSIFIER: lambda: AUCMLPClassifier(random_state=0),
    "classifier, 5 columns": lambda: AUCMLPClassifier(max_columns=5, random_state=0),
    "card, 20 steps, 8 columns": lambda: ScorecardClassifier(
        20, max_columns=8, random_state=0
    ),
    "card, 10 steps": lambda: ScorecardClassifier(10, random_state=0),
    "optbinning, 8 columns": lambda: OptBinning(8),
    "lasso, 5 columns": lambda: Lasso(5),
}


def short_folds(options: Options) -> dict[str, Fold]:
    folds = {}
    tables = load_tables(options, "tune") | load_tables(options, "check")
    for name, (X, y) in tables.items():
        if options.tiny or (10 <= X.shape[1] <= 130 and 200 <= len(X) <= 6000):
            train, test = next(splits(y, 5))
            X = as_categories(X)
            folds[name] = Fold(X.iloc[train], y[train], X.iloc[test], y[test])
    return folds


def count_steps(model: Any) -> float:
    if isinstance(model, ScorecardClassifier):
        features = model.card_["feature"]
        return len(features) - len(set(features))
    return getattr(model, "n_steps_", np.nan)


def measure(model: Any, fold: Fold) -> dict[str, float]:
    with threadpool_limits(1):
        start = time.perf_counter()
        model.fit(fold.X_train, fold.y_train)
        seconds = time.perf_counter() - start
        risk = model.predict_proba(fold.X_test)[:, 1]
    return {
        "AUC": roc_auc_score(fold.y_test, risk),
        "log loss": log_loss(fold.y_test, risk),
        "steps": count_steps(model),
        "seconds": seconds,
    }


def peers(options: Options) -> None:
    names = list(dict.fromkeys([CLASSIFIER, *options.models]))
    fits = pd.DataFrame(
        {"table": table, "model": name, **measure(MODELS[name](), fold)}
        for table, fold in short_folds(options).items()
        for name in names
    )
    summary = fits.groupby("model", sort=False)[["AUC", "log loss", "steps"]].mean()
    seconds = fits.pivot_table("seconds", "table", "model", sort=False)
    ratios = seconds.div(seconds[CLASSIFIER], axis=0)
    summary["time"] = np.exp(np.log(ratios).mean())
    summary["worst time"] = ratios.max()
    n_tables = fits["table"].nunique()
    show(f"{n_tables} tables; the times are ratios to {CLASSIFIER}'s", summary, 4)


def wide_table(
    n_rows: int, strength: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    X = rng.normal(size=(n_rows, 300))
    return X, rng.random(n_rows) < expit(strength * (X[:, 0] + X[:, 1]))


def measure_wide(model: Any, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    model.fit(*wide_table(200, 0, rng))
    X, _ = wide_table(4000, 0, rng)
    spread = model.predict_proba(X)[:, 1].std()

    model.fit(*wide_table(200, 1.2, rng))
    X, y = wide_table(4000, 1.2, rng)
    risk = model.predict_proba(X)[:, 1]
    return {
        "spread on noise": spread,
        "AUC": roc_auc_score(y, risk),
        "slope": LogisticRegression().fit(logit(risk)[:, None], y).coef_.item(),
        "sensitivity": recall_score(y, model.predict(X)),
    }


def wide(options: Options) -> None:
    params = {"threshold": MinSensitivity(0.9), "random_state": 0}
    models = {
        CLASSIFIER: AUCMLPClassifier(**params),
        "classifier, 5 columns": AUCMLPClassifier(max_columns=5, **params),
        "card": ScorecardClassifier(**params),
        "SelectKBest(k=5), then the classifier": make_pipeline(
            SelectKBest(k=5), AUCMLPClassifier(**params)
        ),
    }
    seeds = range(100, 101 if options.tiny else 120)
    medians = {
        name: pd.DataFrame(measure_wide(model, seed) for seed in seeds).median()
        for name, model in models.items()
    }
    show(f"Medians over {len(seeds)} draws", pd.DataFrame(medians).T)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Defaults stay as they are, converged or not.
    parser = make_parser(__doc__)
    parser.add_argument("--models", nargs="*", choices=MODELS, default=list(MODELS))
    run_parts(parser, peers, wide)
