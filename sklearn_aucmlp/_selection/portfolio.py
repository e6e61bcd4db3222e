"""The built-in candidates: our classifier, and three of scikit-learn's.

The others get one matrix, made from the table as the classifier has read it.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .._estimator.base import DurableEstimator
from .._table.table import Table
from .._table.target import Target
from .._utils.typing import Array
from .candidates import Candidate

# On few rows the networks are best, yet their held-out scores are of single networks
# and understate them. So the weights keep close to these, as if from so many rows.
PORTFOLIO_ROWS = 150
PRIOR = {
    "networks": 0.62,
    "logistic regression": 0.08,
    "extra trees": 0.2,
    "boosting": 0.1,
}
MOST_LEVELS = 20  # of a column get a flag each; all get their frequency
MOST_COLUMNS = 1000  # of a sparse table, the fullest, are made dense
SAMPLED_ROWS = 20_000  # that medians are taken of
SMALL, LARGE = 2000, 10_000  # rows


def list_portfolio(networks: Any, target: Target, seed: int) -> list[Candidate]:
    """Return the candidates, which follow the size of the table."""
    n_rows = len(target.positive)
    n_rarer = int(np.bincount(target.positive).min())
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_features=0.3,
        l2_regularization=5,
        max_leaf_nodes=8,
        early_stopping=False,
        random_state=seed,
    )
    if n_rows >= SMALL and n_rarer >= SMALL / 10:
        boosting.set_params(
            max_iter=1000, max_leaf_nodes=31, early_stopping=True, n_iter_no_change=20
        )
    trees = ExtraTreesClassifier(
        min_samples_leaf=3,
        max_features=0.3,
        bootstrap=n_rows > 2 * LARGE,
        max_samples=LARGE if n_rows > 2 * LARGE else None,
        random_state=seed,
    )
    logistic = LogisticRegression()  # scikit-learn 1.10 replaces C by its inverse
    logistic.set_params(**{"alpha": 10.0} if hasattr(logistic, "alpha") else {"C": 0.1})
    linear = make_pipeline(StandardScaler(), logistic)
    models = networks, linear, trees, boosting
    return [
        Candidate({"estimator": name}, model)
        for name, model in zip(PRIOR, models, strict=True)
    ]


class TableMatrix(TransformerMixin, DurableEstimator):
    """Turns what a fitted classifier takes into a dense matrix without gaps."""

    def __init__(self, networks: Any) -> None:
        self.networks = networks

    def fit(self, X: Any, y: Any = None) -> Self:
        return self.fit_table(self.networks._schema.read(X))

    def fit_table(self, table: Table) -> Self:
        numbers = table.numbers
        self.columns_ = np.arange(numbers.shape[1])
        if sparse.issparse(numbers):
            filled = np.bincount(numbers.indices, minlength=numbers.shape[1])
            self.columns_ = np.sort(np.argsort(-filled, kind="stable")[:MOST_COLUMNS])
        sample = self._dense(numbers[:: numbers.shape[0] // SAMPLED_ROWS + 1])
        self.gaps_ = np.flatnonzero(np.isnan(sample).any(axis=0))
        sample = np.where(np.isnan(sample).all(axis=0), 0, sample)
        # Trees compute in float32, so each column is brought near 0 and 1 first.
        self.centres_ = np.nanmedian(sample / 2, axis=0)
        distances = np.abs(sample / 2 - self.centres_) / len(sample)  # no overflow
        self.scales_ = np.nanmean(distances, axis=0) * len(sample)
        self.scales_[self.scales_ == 0] = 1
        n_levels = sum(self.networks._schema.level_counts)
        self.counts_ = np.bincount(table.levels.ravel(), minlength=n_levels)
        distinct = [np.unique(column) for column in table.levels.T]
        self.levels_ = [
            own[np.argsort(-self.counts_[own], kind="stable")] for own in distinct
        ]
        return self

    @property
    def n_features_in_(self) -> int:
        return self.networks.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.networks.feature_names_in_

    def transform(self, X: Any) -> Array:
        table = self.networks._schema.read(X)
        numbers = self._dense(table.numbers)
        with np.errstate(over="ignore"):
            scaled = np.clip((numbers / 2 - self.centres_) / self.scales_, -1e30, 1e30)
        parts = [np.nan_to_num(scaled), np.isnan(numbers[:, self.gaps_])]
        for column, levels in zip(table.levels.T, self.levels_, strict=True):
            n_flags = 1 if len(levels) == 2 else MOST_LEVELS
            parts.append(column[:, None] == levels[:n_flags])
            if len(levels) > MOST_LEVELS:
                parts.append(np.log1p(self.counts_[column, None]))
        return np.hstack(parts, dtype=np.float32)

    def _dense(self, numbers: Any) -> Array:
        kept = numbers[:, self.columns_]
        dense = kept.toarray() if sparse.issparse(kept) else kept
        return dense.astype(np.float64, copy=False)
