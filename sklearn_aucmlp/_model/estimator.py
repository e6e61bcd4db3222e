"""The public methods of the estimators that hold a calibrated model as ``_model``."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.utils.validation import check_is_fitted

from .._estimator import decision
from .._estimator.base import RankingClassifier
from .._table.rows import take_rows, usable_rows
from .._table.target import Target, check_new_target
from .._table.vectors import check_lengths
from .._utils.caller import unusual_values_expected
from .._utils.columns import Columns
from .._utils.parameters import check_flag
from .._utils.typing import Array
from ..metrics._rules import Rule
from .calibration import Calibration
from .explanation import Explanation
from .fingerprint import are_same_rows, take_fingerprint
from .model import FittedModel
from .recalibration import fit_recalibration, refuse_other_prevalence
from .state import model_state, saved_model


class RiskClassifier(RankingClassifier):
    """A classifier whose risks are a calibrated score.

    Its ``_model`` is a dataclass with a method ``score`` and a field ``calibration``.
    """

    _model: Any
    threshold: float | Rule
    prevalence: float | None

    def decision_function(self, X: Any) -> Array:
        """Return the log-odds of ``classes_[1]``, measured from the cut-off.

        The result has the shape (n_samples,), and is positive exactly where
        :meth:`predict` gives that class. It still ranks the rows whose probabilities
        have rounded to 0 or 1.
        """
        log_odds = self._log_odds(X)
        cut = logit(np.clip(self.threshold_, 1e-300, 1 - 1e-16))
        is_positive = expit(log_odds) >= self.threshold_
        return decision.signed_decision(log_odds - cut, is_positive, self._pos_index)

    def predict_proba(self, X: Any) -> Array:
        """Return the calibrated probabilities of `classes_`, as (n_samples, 2)."""
        log_odds = self._log_odds(X)
        signs = [-1, 1] if self._pos_index == 1 else [1, -1]
        return expit(np.outer(log_odds, signs))

    def recalibrate(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        slope: bool = True,
    ) -> Self:
        """Adjust the probabilities and the cut-off to another site or period.

        The ranking does not change. A second call replaces the first. If it fails, the
        estimator stays as it was. See the :ref:`manual <new-site>`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows of the kind given to `fit`. Their class balance is taken to be that of
            the new population, since `prevalence` applies only to the rows of `fit`.
        y : array-like of shape (n_samples,)
            Their labels: at least 10 of each class, or 5 without the slope.
        sample_weight, groups : array-like of shape (n_samples,), default=None
            As in `fit`. Weights can bring cases and controls to their true balance.
        slope : bool, default=True
            Refit the slope of the log-odds too, not only the intercept.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        check_flag("slope", slope)
        decision.check_threshold(self.threshold)
        X, target = check_new_rows(
            self, X, y, sample_weight=sample_weight, groups=groups
        )
        refuse_other_prevalence(self.prevalence, target)
        score = self._model.score(X)
        check_lengths("X and y", score, target.positive)
        calibration = fit_recalibration(
            self._model.calibration, score, target, fits_slope=slope
        )
        with self._all_or_nothing():
            self._set_calibration(calibration)
            with unusual_values_expected():  # Any were reported above.
                risk = expit(self._log_odds(X))
            self.threshold_ = decision.fit_threshold(self.threshold, target, risk)
        return self

    @property
    def recalibration_(self) -> dict[str, float]:
        check_is_fitted(self)  # Its error is an AttributeError too.
        slope, intercept = self._model.calibration.recalibration.tolist()
        return {"intercept": intercept, "slope": slope}

    def _set_calibration(self, calibration: Calibration) -> None:
        self._model = replace(self._model, calibration=calibration)

    def _log_odds(self, X: Any) -> Array:
        """Return the log-odds of `pos_label`, of shape (n_samples,)."""
        # `check_is_fitted` would take a fifth of the time of predicting one row.
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        return self._model.calibration.log_odds(self._model.score(X))


class TableClassifier(RiskClassifier):
    """A classifier that reads raw tables, and whose model is a `FittedModel`."""

    _model: FittedModel
    pos_label: Any

    # With metadata routing on, the groups that go to a splitter come here too.
    __metadata_request__fit: ClassVar = {"groups": True}

    def explain(self, X: Any) -> Explanation:
        """Return each column's contribution to each row's log-odds of `pos_label`.

        Contributions are measured from an average training row. They tell what the
        model does, not what causes the outcome. See the :ref:`manual <explaining>`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows of the kind given to `fit`.

        Returns
        -------
        Explanation
            A named tuple. `values` has a column for each column of `fit`, and is sparse
            if `X` is. A row's values and `base_value` add up to its log-odds.
            `feature_names` has the columns' names, or "x0", "x1" and so on.
        """
        check_is_fitted(self)
        return self._model.explain(X)

    def input_shift(self, X: Any) -> Columns:
        """Measure how far each column of new rows is from the training rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows of the kind given to `fit`. They need no labels.

        Returns
        -------
        dict of arrays
            Each has the shape (n_features,). ``feature`` names the column, and ``psi``
            is its population stability index, with missing and unseen values as bins.
            ``missing`` and ``missing_in_fit`` are the shares of missing values in `X`
            and in training. ``unseen`` is the share of new levels, or of numbers
            outside the training range. A figure that an older saved model did not keep
            is NaN.
        """
        check_is_fitted(self)
        return self._model.input_shift(X)

    def risk_shift(self, X: Any) -> dict[str, float]:
        """Measure how far the risks of new rows are from those of the training rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows of the kind given to `fit`. They need no labels.

        Returns
        -------
        dict of float
            ``psi`` is the population stability index of the risk, by its deciles in
            training. ``mean_risk`` is the mean probability of `pos_label` in `X`, and
            ``flagged`` the share of rows that `predict` gives that class.
            ``mean_risk_in_fit`` and ``flagged_in_fit`` are the same for the training
            rows, under the present calibration and cut-off. A figure that an older
            saved model did not keep is NaN.
        """
        check_is_fitted(self)
        return self._model.risk_shift(X, self.threshold_)

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        return self._model.importances()

    @property
    def columns_(self) -> Columns:
        check_is_fitted(self)
        return self._model.schema.describe()

    def _describe_inputs(self, target: Target) -> None:
        """Record the classes and the columns seen in fit."""
        self.classes_ = target.classes
        self._pos_index = target.pos_index
        self.n_features_in_ = self._model.schema.n_columns
        self._set_feature_names(self._model.schema.names)

    def _was_fitted_on(self, X: Any, y: Any) -> bool:
        model = self._model
        if model.fingerprint is None:
            return False
        X, target = check_new_rows(self, X, y)
        with unusual_values_expected():
            table = model.schema.read(X)
        fingerprint = take_fingerprint(model.schema, table, target.positive)
        return are_same_rows(model.fingerprint, fingerprint)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_model" in state:
            state["_model"] = model_state(self._model)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_model" in vars(self):
            self._model = saved_model(vars(self)["_model"])


def fitted_model(estimator: TableClassifier) -> FittedModel:
    """Return an estimator's model. Exports and plots know it only by this."""
    check_is_fitted(estimator)
    return estimator._model


def check_new_rows(
    estimator: RankingClassifier,
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> tuple[Any, Target]:
    """Check labelled rows for a fitted estimator. Drop empty and weightless ones."""
    X, y, sample_weight, groups = usable_rows(
        X=X, y=y, sample_weight=sample_weight, groups=groups
    )
    target = check_new_target(
        y,
        classes=estimator.classes_,
        pos_index=estimator._pos_index,
        weight=sample_weight,
        groups=groups,
    )
    return without_weightless_rows(X, target)


def without_weightless_rows(X: Any, target: Target) -> tuple[Any, Target]:
    """Drop the rows of weight 0, whose cells may be anything."""
    if target.weight_or_ones.all():
        return X, target
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    check_lengths("X and y", range(n_rows), target.positive)
    rows = np.flatnonzero(target.weight_or_ones)
    return take_rows(X, rows), target.take(rows)
