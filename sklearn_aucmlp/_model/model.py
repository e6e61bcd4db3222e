"""`FittedModel`: all that is needed to score, explain and monitor rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, stats
from scipy.special import expit

from .._inspection.shift import Histograms, measure_shift
from .._inspection.unusual import warn_if_unusual
from .._table.pairs import LEVELS
from .._table.schema import Schema
from .._table.table import Table
from .._utils.columns import Columns
from .._utils.typing import Array, Matrix
from .background import draw_background
from .blend import Blend
from .calibration import Calibration
from .cells import describe_cells
from .explanation import Explanation
from .member import Profile
from .risk_shift import RiskSummary

SIGNS = {"Sub": "-", "Div": "/", "Add": "+", "Mul": "*", LEVELS: "&"}


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A schema reads the rows, a blend scores them, and a calibration gives log-odds.

    The other fields describe the training rows. One is None if the model was saved in a
    format that did not keep it.

    Attributes
    ----------
    n_folds : int or None
        The folds that the members held out, or 0 if they trained on all rows.
    profile : dict or None
        What explanations need to know of the columns, beyond the members' encoders.
    histograms : dict
        The distribution of each feature.
    risks : RiskSummary or None
        The distribution of the risks, before any recalibration.
    fingerprint : ndarray or None
        A few totals by which the training rows can be recognised.
    """

    schema: Schema
    blend: Blend
    calibration: Calibration
    n_folds: int | None
    profile: Profile | None
    histograms: Histograms
    risks: RiskSummary | None
    fingerprint: Array | None

    def read(self, X: Any) -> Table:
        """Read new rows, and warn of values that are unlike any in fit."""
        table = self.schema.read(X)
        warn_if_unusual(self.schema, self.histograms, table)
        return table

    def score(self, X: Any) -> Array:
        """Return the scores before calibration, of shape (n_rows,)."""
        return self.blend.score(self.read(X))

    def log_odds(self, table: Table) -> Array:
        """Return the log-odds of the positive class, of shape (n_rows,)."""
        return self.calibration.log_odds(self.blend.score(table))

    def explain(self, X: Any) -> Explanation:
        table = self.schema.read(X)
        by_feature, base_value = self._contributions(table)
        values = self.schema.add_up_by_column(by_feature)
        if sparse.issparse(X) and not sparse.issparse(values):  # Pairs are dense.
            values = type(X.tocsr())(values)
        cells = describe_cells(
            X, table, by_feature, schema=self.schema, histograms=self.histograms
        )
        return Explanation(values, base_value, self.schema.labels).with_cells(cells)

    def importances(self) -> Array:
        """Return each column's share of the absolute contributions."""
        if self.profile is None:
            raise AttributeError(
                "This model has no feature_importances_: it was saved in format 1, "
                "which kept too little about sparse columns and about "
                "preprocessing=None. Fit it again, or average "
                "abs(model.explain(X).values) over your rows."
            )
        encoders = self.blend.network_encoders
        table, factors = draw_background(encoders, self.schema, self.profile)
        values, _ = self._contributions(table)
        if sparse.issparse(values):
            sizes = factors * np.ravel(abs(values).sum(axis=0))
        else:
            sizes = np.abs(self.schema.add_up_by_column(values)).sum(axis=0)
        return sizes / (sizes.sum() or 1)

    def risk_range(self, X: Any, confidence: float) -> Array:
        """Return the limits of each row's risk over other samples, as (n_rows, 2).

        The folds' models each lack a part of the rows, so their spread gives the
        jackknife's estimate of the variance. The folds are stratified, and so all have
        the same base rate, whose own variance must be added.
        """
        n_models = self._count_fold_models()
        table = self.read(X)
        by_fold = self.calibration.log_odds(self.blend.fold_scores(table, n_models))
        n_folds = self.n_folds
        assert n_folds
        variance = by_fold.var(axis=0, ddof=1) * (n_folds - 1) ** 2 / n_folds
        error = np.sqrt(variance + self.calibration.base_variance)
        margin = stats.t.ppf((1 + confidence) / 2, n_models - 1) * error
        log_odds = self.log_odds(table)
        return expit(np.column_stack([log_odds - margin, log_odds + margin]))

    def risk_shift(self, X: Any, threshold: float) -> dict[str, float]:
        """Compare the risks of new rows with the training rows' held-out risks."""
        table = self.schema.read(X)
        risk = expit(self.log_odds(table))
        psi = math.nan
        mean_risk_in_fit = math.nan
        flagged_in_fit = math.nan
        if self.risks is not None:
            psi = self.risks.stability(self._score_as_if_held_out(table))
            risk_in_fit = expit(self.calibration.recalibrated(self.risks.log_odds))
            mean_risk_in_fit = float(self.risks.shares @ risk_in_fit)
            flagged_in_fit = float(self.risks.shares @ (risk_in_fit >= threshold))
        return {
            "psi": psi,
            "mean_risk": float(risk.mean()),
            "mean_risk_in_fit": mean_risk_in_fit,
            "flagged": float(np.mean(risk >= threshold)),
            "flagged_in_fit": flagged_in_fit,
        }

    def input_shift(self, X: Any) -> Columns:
        return measure_shift(self.schema, self.histograms, X)

    def describe_pairs(self) -> Columns:
        """Return the classifier's ``pairs_``."""
        schema = self.schema
        left, right = schema.labels[schema.sources[schema.first_feature[-1] :]].T
        signs = [SIGNS[pair.operation] for pair in schema.pairs]
        return {"left": left, "operation": np.array(signs, object), "right": right}

    def _contributions(self, table: Table) -> tuple[Matrix, float]:
        """Return each feature's contributions to the log-odds, and the base value."""
        values, base = self.blend.contributions(table, self.schema, self.profile or {})
        secants = self.calibration.secants(base, np.ravel(values.sum(axis=1)))
        if sparse.issparse(values):
            values.data *= secants.repeat(np.diff(values.indptr))
        else:
            values *= secants[:, None]
        return values, float(self.calibration.log_odds(base))

    def _score_as_if_held_out(self, table: Table) -> Array:
        """Return each fold's scores, as (n_models, n_rows).

        Those scatter more than their mean does. So they, and not the mean, compare
        with the held-out scores of the training rows.
        """
        if not self.n_folds:
            return self.blend.score(table)[None]
        n_models = max(len(member.by_fold) for member in self.blend.members)
        return self.blend.fold_scores(table, min(n_models, self.n_folds))

    def _count_fold_models(self) -> int:
        """Count the folds that every member has a model for, and require two."""
        if self.n_folds is None:
            raise ValueError(
                "This model has no risk_range: it was saved before format 5, and kept "
                "too little about its folds. Fit it again."
            )
        fewest = min(len(member.by_fold) for member, _ in self.blend.weighted)
        n_models = min(self.n_folds, fewest)
        if n_models < 2:
            raise ValueError(
                "risk_range compares models that held out different folds, and this "
                "fit has no two of them. Fit with early_stopping=True, without X_val, "
                "with n_networks above 1, and on two rows or groups of each class."
            )
        return n_models
