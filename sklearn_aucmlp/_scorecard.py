"""`ScorecardClassifier`: its parameters, its `fit`, and its card.

`_card` finds the card, and `_model` holds it with the methods that all our classifiers
share.
"""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._card import display
from ._card.card import Card
from ._card.fitting import fit_card, schema_for_card
from ._card.parameters import MAX_STEPS, check_sizes, read_scale
from ._card.search import Rules
from ._card.wording import describe_card
from ._classifier import DEFAULTS
from ._ensemble.column_limit import read_column_limit
from ._ensemble.plan import Plan
from ._ensemble.trainer import Trainer
from ._ensemble.training_rows import check_rows, read_rows
from ._estimator import decision
from ._model.calibration import Calibration
from ._model.estimator import TableClassifier
from ._table.detection import learn_schema
from ._table.target import require_pos_label
from ._utils.caller import unusual_values_expected
from ._utils.columns import Columns
from ._utils.parameters import check_integer, check_n_jobs_and_verbose, draw_seed
from ._utils.typing import Array
from .metrics._rules import Rule


class ScorecardClassifier(TableClassifier):
    """A card of whole points, whose risk is exactly that of their sum.

    A *step* is one yes-or-no condition: a number from a round value on, a set of
    levels, or a missing value. A column's steps cut it into *bands*. The steps are
    chosen to follow the risks of the default :class:`AUCMLPClassifier`.
    ``print(model)`` shows the card. See the :ref:`manual <scorecard>`.

    Parameters
    ----------
    n_steps : int, default=12
        The most steps, from 1 to 100. A step that earns no whole point is left out.
    max_columns : int, default=None
        The most columns of `X` that the card may use, with `keep_columns` among them.
    keep_columns : list of column names or positions, default=()
        Columns that must have a step.
    scale : (points, odds, points_to_double), default=None
        ``(600, 50, 20)`` gives 600 points at odds of 50 negatives to one positive, and
        20 more points double those odds. None gives small points that start at 0 and
        rise with the risk.
    column_types : dict, default=None
        As in :class:`AUCMLPClassifier`. Free text is left out.
    monotonic_cst : array-like of int of shape (n_features,) or dict, default=None
        As in :class:`AUCMLPClassifier`: 1 where the risk may only rise with a column.
    threshold : float, {"youden", "kde"} or rule, default=0.5
        The probability of `pos_label` from which `predict` gives that class, or a rule
        of :func:`~sklearn_aucmlp.metrics.find_threshold`.
    pos_label : label, default=None
        The class whose risk the points count. None means the one that the labels name,
        such as 1, True or "yes".
    prevalence : float, default=None
        The share of `pos_label` in the population, if the classes were sampled apart.
    n_jobs : int, default=None
        Threads for the classifier that the card learns from. It never changes the card.
    random_state : int, RandomState or None, default=None
        Seeds that classifier and its folds.

    Attributes
    ----------
    card_ : dict of arrays
        One row for each band: the ``feature``, the ``band`` in words, its ``points``,
        its ``share`` of the training rows, and their ``observed`` share of `pos_label`.
        Both shares follow any weights and `prevalence`.
    risks_ : dict of arrays
        Every total of ``points`` that the card can give, and its ``risk``.
    threshold_ : float
        A row is positive when its risk is at least this.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the training rows' absolute contributions.
    columns_, recalibration_ : dict
        As in :class:`AUCMLPClassifier`. A column without points is ignored.
    classes_ : ndarray of shape (2,)
        The sorted labels.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if `X` had any.

    See Also
    --------
    sklearn_aucmlp.export.to_sql : The card as a query.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_aucmlp import ScorecardClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = ScorecardClassifier(5, pos_label=0, random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.98
    True
    """

    _card: Card  # as it was fitted, before any recalibration
    _positive_share: float  # in the training population, for a card without items

    def __init__(
        self,
        n_steps: int = 12,
        *,
        max_columns: int | None = None,
        keep_columns: Iterable[Hashable] = (),
        scale: tuple[float, float, float] | None = None,
        column_types: dict[Any, str] | None = None,
        monotonic_cst: ArrayLike | dict[Any, int] | None = None,
        threshold: float | Rule = 0.5,
        pos_label: Any = None,
        prevalence: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_steps = n_steps
        self.max_columns = max_columns
        self.keep_columns = keep_columns
        self.scale = scale
        self.column_types = column_types
        self.monotonic_cst = monotonic_cst
        self.threshold = threshold
        self.pos_label = pos_label
        self.prevalence = prevalence
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the classifier, find the card that follows it, and calibrate the points.

        If it fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table as ``read_csv`` gives it. Values may be missing.
        y : array-like of shape (n_samples,)
            Two labels of any type.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative row weights. Their scale does not matter.
        groups : array-like of shape (n_samples,), default=None
            Labels, such as patients, whose rows must stay in one fold.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            trainer = self._make_trainer()
            scale = read_scale(self.scale)
            if sparse.issparse(X):
                raise TypeError("A card needs a dense table, and X is sparse.")
            X, target = check_rows(
                self, X, y, sample_weight=sample_weight, groups=groups
            )
            if scale:
                require_pos_label(target, self.pos_label, "scale")
            schema = learn_schema(
                X,
                target,
                self.column_types,
                self.monotonic_cst,
                estimator=type(self).__name__,
            )
            schema = schema_for_card(schema)
            limit = read_column_limit(self.max_columns, self.keep_columns, schema)
            check_sizes(len(target.positive), self.n_steps, limit)

            data = read_rows(schema, X, target, trainer.seed)
            teacher = trainer.fit(data)
            directions = trainer.plan.directions(schema)
            if directions is None:  # No column is constrained.
                directions = np.zeros(schema.n_features)
            rules = Rules(
                n_steps=self.n_steps,
                limit=limit,
                sources=schema.sources,
                directions=directions,
            )
            self._card, fit = fit_card(trainer, teacher, rules, scale)

            self._model = trainer.make_model(fit)
            self.threshold_ = trainer.find_cut_off(self.threshold, fit)
            population = trainer.held_out_target(data)
            self._positive_share = float(
                np.average(population.positive, weights=population.population_weight)
            )
            self._describe_inputs(target)
        return self

    def points(self, X: Any) -> Array:
        """Add up each row's points.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            Rows of the kind given to `fit`. A frame needs only the card's columns.

        Returns
        -------
        ndarray of shape (n_samples,)
            Whole numbers, whose risks are in `risks_`.
        """
        check_is_fitted(self)
        slope, intercept = self._card_in_use().line
        return np.rint((self._model.score(X) - intercept) / slope).astype(np.int64)

    def risk_shift(self, X: Any) -> dict[str, float]:
        shift = super().risk_shift(X)
        if self._card_in_use() is not self._card:
            # The training rows' deciles are those of the points before recalibration.
            blend = self._card.as_blend(self._model.schema)
            as_fitted = replace(self._model, blend=blend)
            with unusual_values_expected():  # Any were reported above.
                shift["psi"] = as_fitted.risk_shift(X, self.threshold_)["psi"]
        return shift

    @property
    def card_(self) -> Columns:
        check_is_fitted(self)  # Its error is an AttributeError too.
        card = self._card_in_use()
        return describe_card(card, self._model, self._positive_share)

    @property
    def risks_(self) -> Columns:
        check_is_fitted(self)
        card = self._card_in_use()
        totals = card.totals()
        slope, intercept = card.line.tolist()
        log_odds = self._model.calibration.log_odds(slope * totals + intercept)
        return {"points": totals, "risk": expit(log_odds)}

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        schema = self._model.schema
        sizes = np.zeros(schema.n_features)
        for item in self._card_in_use().items:
            sizes[item.feature] = item.shares @ abs(item.points - item.mean_points)
        (by_column,) = schema.add_up_by_column(sizes[None])
        return by_column / (by_column.sum() or 1)

    def __str__(self) -> str:
        if not hasattr(self, "_card"):
            return repr(self)
        return display.card_text(self.card_, self.risks_)

    def _repr_html_(self) -> str | None:
        if not hasattr(self, "_card"):
            return None  # A notebook then shows the text.
        return display.card_html(self.card_, self.risks_)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = {"text/plain": str(self)}
        if page := self._repr_html_():
            bundle["text/html"] = page
        return bundle

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_card" in state:
            state["_card"] = self._card.to_state()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_card" in vars(self):
            self._card = Card.from_state(vars(self)["_card"])

    def _make_trainer(self) -> Trainer:
        check_integer("n_steps", self.n_steps, 1, MAX_STEPS)
        check_n_jobs_and_verbose(self.n_jobs, 0)
        decision.check_threshold(self.threshold)
        return Trainer(
            plan=Plan(DEFAULTS | {"monotonic_cst": self.monotonic_cst}, DEFAULTS),
            prevalence=self.prevalence,
            seed=draw_seed(self.random_state),
            n_jobs=self.n_jobs,
        )

    def _card_in_use(self) -> Card:
        """Return the card. After a recalibration, one with a scale has other points."""
        slope, intercept = self._model.calibration.recalibration
        if self._card.scale is None or (slope, intercept) == (1, 0):
            return self._card
        return self._card.rescaled(slope, intercept)

    def _set_calibration(self, calibration: Calibration) -> None:
        super()._set_calibration(calibration)
        if self._card.scale is None:
            return
        # The new points hold the recalibration already. So the calibration first undoes
        # it, and a later one still starts from the log-odds of the fit.
        slope, intercept = calibration.recalibration
        undone = replace(calibration, line=np.array([1 / slope, -intercept / slope]))
        blend = self._card_in_use().as_blend(self._model.schema)
        self._model = replace(self._model, blend=blend, calibration=undone)


def card_of(model: ScorecardClassifier) -> Card:
    """Return the card that a fitted model predicts by."""
    check_is_fitted(model)
    return model._card_in_use()
