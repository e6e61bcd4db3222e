"""`AUCMLPClassifier`: its parameters, its public methods and the steps of a fit.

The steps themselves are in the folders: `_table` reads the rows, `_ensemble` trains and
blends the members, and `_inspection` explains the result.
"""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, logit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._ensemble import discovery
from ._ensemble.blend import Blend
from ._ensemble.blending import fit_blend
from ._ensemble.calibration import IDENTITY, fit_recalibration
from ._ensemble.data import EncodedRows, LabelledTable, labelled_table
from ._ensemble.fitting import MemberFit
from ._ensemble.parallel import fit_members
from ._ensemble.parameters import refuse_nested_params
from ._ensemble.plan import Changes, Plan
from ._ensemble.recipe import refuse_warm_start
from ._ensemble.validation_set import read_validation_set
from ._ensemble.words import fit_word_scores
from ._estimator import decision, migration
from ._estimator.base import RankingClassifier
from ._inspection.background import learn_profile
from ._inspection.explanation import Explanation, explain_rows, importances
from ._inspection.shift import learn_histograms, measure_shift
from ._inspection.unusual import warn_if_unusual
from ._network.folds import choose_folds
from ._table.detection import learn_schema
from ._table.directions import feature_directions, read_directions
from ._table.frames import as_frame
from ._table.repeats import copy_groups
from ._table.rows import take_rows, usable_rows
from ._table.schema import Schema
from ._table.target import Target, check_target, require_pos_label
from ._table.vectors import check_lengths
from ._utils.columns import Columns, as_columns
from ._utils.parameters import check_flag, check_n_jobs_and_verbose, draw_seed
from ._utils.typing import Array
from .losses import Loss, PartialAUC
from .metrics._rules import depends_on_pos_label
from .solvers import Solver


class AUCMLPClassifier(RankingClassifier):
    """Rank the rows of a two-class table with small multilayer perceptrons.

    A *member* is a set of networks of one recipe, each holding out its own fold. By
    default a few differently built members are blended, and their held-out scores set
    the blend's weights, the probabilities and the cut-off. Scaling is built in. See
    the :ref:`manual <classifier>`.

    Parameters
    ----------
    hidden_layer_sizes : int, sequence of int or "auto", default="auto"
        Units in each hidden layer. "auto" is one layer of 16; of 32 from 300,000 rows;
        and of 8 above 20,000 inputs.
    activation : {"relu", "tanh", "logistic"}, default="relu"
        The function of the hidden units.
    solver : {"adam", "bp", "rprop", "sa", "ga"} or Solver, default="adam"
        How to improve the weights. Pass an instance to set its parameters.
    loss : {"smooth_auc", "auc", "rms", "log_loss"} or Loss, default="smooth_auc"
        What to minimise. Pass an instance to set its parameters.
    alpha : float or "auto", default="auto"
        Weight decay. The loss gains ``alpha / (2 * n_samples)`` times the sum of the
        squared weights. "auto" falls from 15 on the smallest tables toward 0.
    n_networks : int, default=8
        The number of networks in a member.
    preprocessing : "auto" or None, default="auto"
        "auto" scales and softly clips numbers, adds quantile features, and handles
        categories and missing values. None feeds `X` to the networks as it is.
    n_bins : int or "auto", default="auto"
        The most quantile bins for each numeric column, from 1 to 250. More bins allow
        sharper effects. "auto" is one for every 200 rows, from 4 to 48.
    column_decay : float, None or "auto", default="auto"
        With a number, each network learns a scale for each column, so that useless
        columns can fade. The scales decay by this many times `alpha`. None learns no
        scales. "auto" is 4 from 10,000 preprocessed rows, and otherwise None.
    column_dropout : float in [0, 1), default=0.0
        The chance that a network leaves out a column in a step of training.
    blend : "auto", bool or list of dict, default="auto"
        The members that join the one that these parameters describe: none if False,
        the built-in ones if True, or one for each dict of changes to the parameters.
        "auto" is True while `early_stopping` and all parameters above have their
        defaults. A `solver` or `loss` that you chose holds for built-in members too.
    monotonic_cst : array-like of int of shape (n_features,) or dict, default=None
        1 where the probability of `pos_label` may only rise with a column, -1 where
        it may only fall, and 0 for no constraint. A dict's keys are column names or
        positions. A category must be ordered. See :ref:`constraints`.
    max_iter : int, default=500
        The most epochs of each member in one call of `fit`.
    tol : float, default=1e-4
        The least change that counts as progress.
    early_stopping : bool, default=True
        Measure progress by the validation AUC. If False, nothing is held out and
        progress is measured by the training loss.
    n_iter_no_change : int or "auto", default="auto"
        Stop after this many epochs without progress, and keep the best epoch. "auto"
        sets the patience by the table's size. On held-out folds, it also keeps the
        latest epoch that is within noise of the best.
    auc_tol : float, default=1e-3
        The error allowed in the binned AUC, in validation and in ``loss="auc"``.
    threshold : float, {"youden", "kde"} or rule, default=0.5
        The probability of `pos_label` from which `predict` gives that class, or a rule
        of :func:`~sklearn_aucmlp.metrics.find_threshold`: ``MinSensitivity``,
        ``MinSpecificity``, ``MinPrecision``, ``TopShare`` or ``Cost``.
    pos_label : label, default=None
        The positive class. None means the one that the labels name, such as 1, True or
        "yes". Other labels need it wherever the result depends on it.
    warm_start : bool, default=False
        Continue the members of the previous fit, with their preprocessing.
    n_jobs : int, default=None
        Threads that share the members of a large fit. It never changes the result.
    random_state : int, RandomState or None, default=None
        Seeds the folds, the initial weights and the solver.
    verbose : int, default=0
        1 shows a progress bar with the validation AUC.
    prevalence : float, default=None
        The share of `pos_label` in the population, if the classes were sampled apart,
        as cases and controls are. The probabilities and the cut-off rule are then for
        that population. The networks train on the rows and weights as given.
    column_types : dict, default=None
        From a column's name or position to "number", "category", "date", "text",
        "ignore" or a date format such as "%d/%m/%Y". The types of the other columns
        are detected. See :ref:`tables`.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The sorted labels.
    columns_ : dict of arrays
        How each column of `X` is read: its name as ``feature``; its ``type``, in the
        words of `column_types`; and a ``detail``, such as the format, the unit, or why
        the column is ignored.
    recalibration_ : dict
        The ``intercept`` and ``slope`` that :meth:`recalibrate` applied to the
        log-odds. They are 0 and 1 after `fit`.
    threshold_ : float
        A row is positive when its probability of `pos_label` is at least this.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the absolute contributions that `explain` gives, on
        background rows whose columns are each distributed as in training. It is worked
        out whenever it is read.
    blend_weights_ : ndarray of shape (n_members,)
        Each member's share of the log-odds. The first member is the one that the
        parameters describe. The attributes from `alpha_` to `intercepts_` describe that
        member alone.
    members_ : dict of arrays
        One row for each member: ``params``, the changes to these parameters that
        describe it; its ``weight``; its held-out ``auc``; ``n_iter`` and ``best_iter``.
        ``auc`` is NaN if no rows were held out or given, and so is any figure that an
        older saved model did not keep.
    alpha_ : float
        The weight decay that was used.
    n_iter_ : int
        The epochs of the latest fit.
    best_iter_ : int
        The epoch, counted from 1, whose weights were kept.
    loss_curve_ : list of float
        The networks' mean training loss after each epoch, weight decay included. With
        early stopping, it is measured on a sample of about 1,000 rows.
    validation_scores_ : list of float or None
        The validation AUC after each epoch. None if nothing was held out or given.
    coefs_ : list of ndarray of shape (n_networks, n_inputs, n_outputs)
        The weights of each layer. The first acts on the preprocessed features.
    intercepts_ : list of ndarray of shape (n_networks, n_outputs)
        The biases of each layer.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if `X` had any.

    See Also
    --------
    ROCModelSelector : Choose among classifiers, and where to cut the winner's score.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn_aucmlp import AUCMLPClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> float(cross_val_score(AUCMLPClassifier(random_state=0), X, y).mean()) > 0.99
    True
    """

    _schema: Schema
    _blend: Blend

    # With metadata routing on, the groups that go to a splitter come here too.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        hidden_layer_sizes: ArrayLike | Literal["auto"] = "auto",
        *,
        activation: str = "relu",
        solver: str | Solver = "adam",
        loss: str | Loss = "smooth_auc",
        alpha: float | Literal["auto"] = "auto",
        n_networks: int = 8,
        preprocessing: Literal["auto"] | None = "auto",
        n_bins: int | Literal["auto"] = "auto",
        column_decay: float | Literal["auto"] | None = "auto",
        column_dropout: float = 0.0,
        blend: bool | Literal["auto"] | list[dict[str, Any]] = "auto",
        monotonic_cst: ArrayLike | dict[Any, int] | None = None,
        max_iter: int = 500,
        tol: float = 1e-4,
        early_stopping: bool = True,
        n_iter_no_change: int | Literal["auto"] = "auto",
        auc_tol: float = 1e-3,
        threshold: Any = 0.5,
        pos_label: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        prevalence: float | None = None,
        column_types: dict[Any, str] | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.loss = loss
        self.alpha = alpha
        self.n_networks = n_networks
        self.preprocessing = preprocessing
        self.n_bins = n_bins
        self.column_decay = column_decay
        self.column_dropout = column_dropout
        self.blend = blend
        self.monotonic_cst = monotonic_cst
        self.max_iter = max_iter
        self.tol = tol
        self.early_stopping = early_stopping
        self.n_iter_no_change = n_iter_no_change
        self.auc_tol = auc_tol
        self.threshold = threshold
        self.pos_label = pos_label
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.prevalence = prevalence
        self.column_types = column_types

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Train and blend the members, calibrate their score and find the cut-off.

        If it fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Numbers. A frame may also hold categories, dates, free text and
            identifiers, as ``read_csv`` gives them. Values may be missing.
        y : array-like of shape (n_samples,)
            Two labels of any type.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative row weights. Their scale does not matter.
        groups : array-like of shape (n_samples,), default=None
            Labels, such as patients, whose rows must stay in one fold.
        X_val, y_val : as `X` and `y`, default=None
            Rows for stopping, blending, calibration and the cut-off. With them, every
            network trains on all of `X`.
        sample_weight_val : array-like, default=None
            The weights of those rows.

        Returns
        -------
        self
        """
        given = {"X_val": X_val, "y_val": y_val, "sample_weight_val": sample_weight_val}
        self._fit(X, y, sample_weight, groups, **given)
        return self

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
        decision.check_threshold(self.threshold)
        X, target = self._check_new_rows(X, y, sample_weight, groups)
        table, counted = self._schema.read(X), target.weight_or_ones > 0
        check_lengths("X and y", table.levels, counted)
        table, target = table.take(counted), target.take(counted)
        odds = replace(self._blend, recalibration=IDENTITY).log_odds(table)
        line = fit_recalibration(odds, target, self.prevalence, slope)
        risk = expit(line[0] * odds + line[1])
        cut = decision.resolve_threshold(self.threshold, target, risk)
        if self.threshold != 0.5:  # The default may well flag no row of a rare class.
            tried = target.positive, risk
            decision.warn_if_threshold_fails(self.threshold, cut, tried)
        self._blend, self.threshold_ = replace(self._blend, recalibration=line), cut
        return self

    def input_shift(self, X: Any) -> dict[str, Array]:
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
        return measure_shift(self._schema, self._histograms, X)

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
            A named tuple. `values` has the shape of `X`, and is sparse if `X` is. A
            row's values and `base_value` add up to its log-odds. `feature_names` has
            the columns' names, or "x0", "x1" and so on.
        """
        check_is_fitted(self)
        table = self._schema.read(X)
        found = explain_rows(self._blend, self._schema, self._profile, table)
        if sparse.issparse(X) and not sparse.issparse(found.values):  # pairs are dense
            return found._replace(values=type(X.tocsr())(found.values))
        return found

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)  # its error is an AttributeError too
        return importances(self._blend, self._schema, self._profile)

    @property
    def columns_(self) -> Columns:
        check_is_fitted(self)
        return self._schema.describe()

    @property
    def recalibration_(self) -> dict[str, float]:
        check_is_fitted(self)
        slope, intercept = self._blend.recalibration.tolist()
        return {"intercept": intercept, "slope": slope}

    def set_params(self, **params: Any) -> Self:
        """Set parameters, including those of a solver or loss given as an instance."""
        refuse_nested_params(vars(self), params)
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.preprocessing is not None
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_blend" in state:
            state["_blend"] = self._blend.to_state()
            state["_schema"] = self._schema.to_state()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if saved := vars(self).get("_blend"):
            self._blend = Blend.from_state(saved)
            self._schema = Schema.from_state(vars(self)["_schema"])

    _migrations: ClassVar = migration.CLASSIFIER

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, **validation_set: Any
    ) -> tuple[LabelledTable, Array]:
        """Fit, and return the calibration rows with their log-odds.

        Those are the validation rows if any were given, and else the training rows,
        with out-of-fold log-odds if folds were held out. The selector's portfolio uses
        both results.
        """
        with self._all_or_nothing():
            check_flag("warm_start", self.warm_start)
            check_n_jobs_and_verbose(self.n_jobs, self.verbose)
            decision.check_threshold(self.threshold)
            seed = draw_seed(self.random_state)
            X, target = self._check_rows(X, y, sample_weight, groups)
            resume = self.warm_start and hasattr(self, "_blend")
            if not resume:
                self._start_afresh(X, target, seed)
            data = self._read_data(X, target, validation_set)
            # Free the columns that a `Frame` has parsed and cached, before training.
            del X
            is_sparse = sparse.issparse(data.train.table.numbers)
            if resume or is_sparse or not self._plan().discovers:
                log_odds = self._fit_blend(data, seed, resume)
            else:
                data, log_odds = self._discover(data, seed)
            self.threshold_ = self._fit_threshold(data, log_odds)
            if not resume:
                self._profile = learn_profile(self._blend, data.train.table.numbers)
                table, target = data.train
                weight = target.at_prevalence(self.prevalence).population_weight
                self._histograms = learn_histograms(self._schema, table, weight)
        return data.validation or data.train, log_odds

    def _check_rows(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[Any, Target]:
        """Check the labels, and drop the rows that are empty or have a weight of 0."""
        X, y, sample_weight, groups = usable_rows(
            X=X, y=y, sample_weight=sample_weight, groups=groups
        )
        target = check_target(y, self.pos_label, sample_weight, groups)
        # This call only checks the prevalence, so that a bad one fails before training.
        target.at_prevalence(self.prevalence)
        members = self.blend if isinstance(self.blend, list | tuple) else []
        losses = [self.loss, *(m.get("loss") for m in members if isinstance(m, dict))]
        one_sided = {
            f"threshold={self.threshold!r}": depends_on_pos_label(self.threshold),
            "prevalence": self.prevalence is not None,
            "monotonic_cst": self.monotonic_cst is not None,
            "PartialAUC": any(isinstance(loss, PartialAUC) for loss in losses),
        }
        for setting in filter(one_sided.get, one_sided):
            require_pos_label(target, self.pos_label, setting)
        if hasattr(X, "shape") and len(X.shape) == 2:
            check_lengths("X and y", range(X.shape[0]), target.positive)
            # Rows without weight must not add levels or words to the schema.
            if not target.weight_or_ones.all():
                rows = np.flatnonzero(target.weight_or_ones)
                X, target = take_rows(X, rows), target.take(rows)
        return as_frame(X) or X, target

    def _start_afresh(self, X: Any, target: Target, seed: int) -> None:
        """Learn the classes and the schema. A warm start keeps them and skips this."""
        self.classes_, self._pos_index = target.classes, target.pos_index
        settings = self.column_types, self.monotonic_cst
        is_raw = self.preprocessing is None
        self._schema = learn_schema(X, target, *settings, keep_numbers=is_raw)
        self.n_features_in_ = self._schema.n_columns
        self._set_feature_names(self._schema.names)
        # With other folds, a warm start would validate on rows that it has learnt.
        self._fold_seed = seed

    def _read_data(
        self, X: Any, target: Target, validation_set: dict[str, Any]
    ) -> EncodedRows:
        """Read the training and validation rows, and learn any words' weights."""
        if not np.array_equal(target.classes, self.classes_):
            refuse_warm_start(["the classes of y"])
        if target.pos_index != self._pos_index:
            refuse_warm_start(["pos_label"])
        table = self._schema.read(X)
        check_lengths("X and y", table.levels, target.positive)
        table = table.without_infinity() if self.preprocessing else table
        train = labelled_table(table, target)
        if target.groups is None:  # a copy in another fold would flatter the scores
            copies = copy_groups(train.table)
            train = train._replace(target=train.target._replace(groups=copies))
        self._schema = fit_word_scores(self._schema, X, train, self._fold_seed)
        validation = read_validation_set(validation_set, self._schema, train)
        return EncodedRows(self._schema, train, validation, self._fold_seed)

    def _plan(self) -> Plan:
        directions = feature_directions(self.monotonic_cst, self._schema)
        return Plan(self.get_params(deep=False), _DEFAULTS, directions)

    def _held_out_target(self, data: EncodedRows) -> Target:
        """Return the target of the calibration rows, weighted to any prevalence."""
        return (data.validation or data.train).target.at_prevalence(self.prevalence)

    def _discover(self, data: EncodedRows, seed: int) -> tuple[EncodedRows, Array]:
        """Fit, and fit again if other features would explain the held-out mistakes."""
        schema = self._schema
        directions = read_directions(self.monotonic_cst, schema)
        times = discovery.optional_times(schema, directions)
        log_odds = self._fit_blend(data.with_features(schema, times), seed)
        # The residuals need risks at the rows' own class balance, so undo the shift to
        # the prevalence.
        risk = expit(log_odds - self._held_out_target(data).prevalence_shift)
        rows = discovery.held_out_residuals(data.validation or data.train, risk, seed)
        unused = [time for time in times if not discovery.explains_mistakes(rows, time)]
        found = discovery.find_pairs(schema, rows, directions)
        if not found and unused == times:
            return data, log_odds
        self._schema = replace(schema, pairs=schema.pairs + found)
        data = data.with_features(self._schema, [])
        return data, self._fit_blend(data.with_features(self._schema, unused), seed)

    def _fit_blend(self, data: EncodedRows, seed: int, resume: bool = False) -> Array:
        """Fit the members and their blend, and return its held-out log-odds."""
        plan = self._plan()
        if not resume:
            self._other_members = plan.other_members(data)
        recipes = plan.recipes(self._other_members)
        previous = []
        if resume:
            plan.check_can_continue(self._other_members)
            first, *others = self._blend.members
            first = replace(first, coefs=self.coefs_, intercepts=self.intercepts_)
            previous = [first, *others]

        hold_out = self.early_stopping and data.validation is None
        n_networks = recipes[0].n_networks
        folds = choose_folds(data.train.target, n_networks, hold_out, self._fold_seed)
        fitted = fit_members(
            data, folds, recipes, previous, seed, self.n_jobs, self.verbose
        )
        self._blend, log_odds = fit_blend(fitted, self._held_out_target(data))
        self._describe(fitted, plan.changes(self._other_members))
        return log_odds

    def _fit_threshold(self, data: EncodedRows, log_odds: Array) -> float:
        """Find the cut-off on the held-out log-odds, and try it on the final model."""
        if self.threshold == 0.5:  # The default may well flag no row of a rare class.
            return 0.5
        scored = ~np.isnan(log_odds)
        held, risk = self._held_out_target(data).take(scored), expit(log_odds[scored])
        cut = decision.resolve_threshold(self.threshold, held, risk)
        table, target = data.train
        rows = decision.rows_to_try(target)
        tried = target.positive[rows], expit(self._blend.log_odds(table.take(rows)))
        found = None if data.validation else (held.positive, risk)
        decision.warn_if_threshold_fails(self.threshold, cut, tried, found)
        return cut

    def _describe(self, fitted: list[MemberFit], changes: list[Changes]) -> None:
        """Set the attributes that describe the members and their training."""
        first, history = fitted[0].member, fitted[0].history
        self.alpha_ = fitted[0].alpha
        self.coefs_, self.intercepts_ = first.coefs, first.intercepts
        self.n_iter_, self.best_iter_ = len(history.losses), history.best_epoch
        self.loss_curve_ = history.losses
        self.validation_scores_ = history.validation_scores or None

        self.blend_weights_ = self._blend.weights
        results = [(f.auc, len(f.history.losses), f.history.best_epoch) for f in fitted]
        members = zip(changes, self.blend_weights_, results, strict=True)
        rows = [(params, weight, *result) for params, weight, result in members]
        self.members_ = as_columns(migration.MEMBER_COLUMNS, rows)

    def _log_odds(self, X: Any) -> Array:
        """Return the log-odds of `pos_label`, of shape (n_samples,)."""
        # `check_is_fitted` would take a fifth of the time of predicting one row.
        if not hasattr(self, "_blend"):
            check_is_fitted(self)
        table = self._schema.read(X)
        warn_if_unusual(self._schema, self._histograms, table)
        return self._blend.log_odds(table)


_DEFAULTS = AUCMLPClassifier().get_params()
