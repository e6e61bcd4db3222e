"""The parts of portfolios that were saved in formats 3 and 4. They only predict.

Those portfolios hold scikit-learn's own models, which split on exactly these inputs.
The trees of histogram boosting are private, so they cannot be turned into `Trees`.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from .._estimator.base import DurableEstimator, cut_off_of
from .._model.estimator import TableClassifier, fitted_model
from .._table.readers.base import Ignored
from .._table.table import Table
from .._utils.typing import Array
from .winner import both_classes, shift_log_odds

CHUNK_ROWS = 10_000  # Prediction makes this many rows dense at a time.
_MAX_FLAGS = 20  # for the levels of one category, in format 3


class TableMatrix(TransformerMixin, DurableEstimator):
    """The inputs of the scikit-learn models in a portfolio that was saved in format 3.

    Numbers are centred and scaled, with a flag for gaps. A category has a flag for each
    of its 20 commonest levels, and their frequency if it has more.
    """

    networks: TableClassifier

    def fit(self, X: Any, y: Any = None) -> None:
        raise ValueError("This step cannot be fitted anew. Fit the ROCModelSelector.")

    def transform(self, X: Any) -> Array:
        schema = fitted_model(self.networks).schema
        numbers, levels = schema.read(X)
        # Format 3 kept a column of gaps for each column that was empty in fit.
        if places := [schema.first_number(j) for j in sorted(schema.of_type(Ignored))]:
            numbers = np.insert(numbers, places, np.nan, axis=1)
        numbers = numbers[:, self.columns_]
        numbers = numbers.toarray() if sparse.issparse(numbers) else numbers
        with np.errstate(over="ignore"):
            scaled = (numbers.astype(np.float64) / 2 - self.centres_) / self.scales_
        scaled = np.nan_to_num(scaled.clip(-1e30, 1e30))
        parts = [scaled, np.isnan(numbers[:, self.gaps_])]
        for column, known in zip(levels.T, self.levels_, strict=True):
            n_flags = 1 if len(known) == 2 else _MAX_FLAGS
            parts.append(column[:, None] == known[:n_flags])
            if len(known) > _MAX_FLAGS:
                parts.append(np.log1p(self.counts_[column, None]))
        return np.hstack(parts, dtype=np.float32)


class TreeInputs(NamedTuple):
    """The inputs of one fold's trees in format 4.

    Attributes
    ----------
    numbers, categories, counted : ndarray of int
        The columns of a table's numbers that become ranks, and those of its levels that
        become shares and frequencies.
    ranks : list of (ndarray, ndarray, float)
        For each of `numbers`: its quantiles, their ranks, and the rank of a gap.
    shares, log_counts : ndarray of shape (n_levels,)
        Each level's share of positives, and the logarithm of its number of rows.
    """

    numbers: Array
    categories: Array
    counted: Array
    ranks: list[tuple[Array, Array, float]]
    shares: Array
    log_counts: Array

    def transform(self, table: Table) -> Array:
        kept = table.numbers[:, self.numbers]
        columns = (kept.toarray() if sparse.issparse(kept) else kept).T
        ranked = [
            np.where(np.isnan(column), gap, np.interp(column, quantiles, ranks))
            for column, (quantiles, ranks, gap) in zip(columns, self.ranks, strict=True)
        ]
        shares = self.shares[table.levels[:, self.categories]]
        log_counts = self.log_counts[table.levels[:, self.counted]]
        return np.column_stack([*ranked, shares, log_counts]).astype(np.float32)


class FoldModel(NamedTuple):
    """One fold's trees in format 4.

    The estimator's probability is moved toward the `overall` share of positives by the
    fraction `shrinkage`. The `shift` of its log-odds then corrects for any
    undersampling and for any prevalence.
    """

    inputs: TreeInputs
    estimator: BaseEstimator
    shift: float
    shrinkage: float
    overall: float

    def risk(self, table: Table) -> Array:
        parts = []
        for start in range(0, len(table.levels), CHUNK_ROWS):
            matrix = self.inputs.transform(table.take(slice(start, start + CHUNK_ROWS)))
            parts.append(self.estimator.predict_proba(matrix)[:, 1])
        risk = np.concatenate(parts)
        return shift_log_odds(risk + self.shrinkage * (self.overall - risk), self.shift)


class AveragedTrees:
    """The mean of the folds' models in format 4, on rows that `networks` reads."""

    networks: TableClassifier
    models: list[FoldModel]
    classes_: Array

    def predict_proba(self, X: Any) -> Array:
        table = fitted_model(self.networks).schema.read(X)
        risk = np.mean([model.risk(table) for model in self.models], axis=0)
        return both_classes(risk, cut_off_of(self.networks).pos_index)

    def predict(self, X: Any) -> Array:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
