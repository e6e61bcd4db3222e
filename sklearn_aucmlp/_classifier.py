"""`AUCMLPClassifier`: its parameters, its `fit`, and what only it can tell.

`_table` reads the rows, `_ensemble` trains the members, and `_model` holds the result
with the methods that all our classifiers share.
"""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._ensemble.built_in import OtherMembers
from ._ensemble.column_limit import read_column_limit
from ._ensemble.data import EncodedRows
from ._ensemble.parameters import refuse_nested_params
from ._ensemble.plan import Plan
from ._ensemble.shortening import fit_within_limit
from ._ensemble.trainer import Fit, Trainer
from ._ensemble.training_rows import check_rows, read_rows
from ._ensemble.validation_set import ValidationSet
from ._ensemble.warm_start import check_can_continue
from ._estimator import decision, migration
from ._model.estimator import TableClassifier
from ._table.detection import learn_schema
from ._utils.columns import Columns
from ._utils.parameters import (
    check_flag,
    check_n_jobs_and_verbose,
    check_number,
    draw_seed,
)
from ._utils.typing import Array
from .losses import Loss
from .metrics._rules import Rule
from .solvers import Solver


class AUCMLPClassifier(TableClassifier):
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
    blend : "auto", "trees", bool or list of dict, default="auto"
        The members that join the one that these parameters describe: none if False,
        the built-in ones if True, or one for each dict of changes to the parameters.
        "trees" adds a random forest to the built-in ones, for the best AUC. "auto" is
        True while `early_stopping` and all parameters above have their defaults. A
        `solver` or `loss` that you chose holds for built-in members too.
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
        Continue the members of the previous fit, with their preprocessing. Trees
        cannot be continued.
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
    max_columns : int, default=None
        Choose this many columns of `X`, and ignore the others. The probabilities and
        the cut-off allow for the choice. See the :ref:`manual <few-columns>`.
    keep_columns : list of column names or positions, default=()
        Columns that must be among the `max_columns`.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The sorted labels.
    columns_ : dict of arrays
        How each column of `X` is read: its name as ``feature``; its ``type``, in the
        words of `column_types`; and a ``detail``, such as the format, the unit, or why
        the column is ignored.
    pairs_ : dict of arrays
        Each feature that is made of two columns: their names as ``left`` and ``right``,
        and the ``operation``. That is "-", "/", "+" or "*" for numbers and dates, and
        "&" for the joint levels of two categories.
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
        older saved model did not keep. Any trees come last, with the ``params``
        ``{"blend": "trees"}`` and no epochs.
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

    coefs_: list[Array]
    intercepts_: list[Array]
    _fold_seed: int
    _other_members: OtherMembers
    _migrations: ClassVar = migration.CLASSIFIER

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
        blend: bool | Literal["auto", "trees"] | list[dict[str, Any]] = "auto",
        monotonic_cst: ArrayLike | dict[Any, int] | None = None,
        max_iter: int = 500,
        tol: float = 1e-4,
        early_stopping: bool = True,
        n_iter_no_change: int | Literal["auto"] = "auto",
        auc_tol: float = 1e-3,
        threshold: float | Rule = 0.5,
        pos_label: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        prevalence: float | None = None,
        column_types: dict[Any, str] | None = None,
        max_columns: int | None = None,
        keep_columns: Iterable[Hashable] = (),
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
        self.max_columns = max_columns
        self.keep_columns = keep_columns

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
        with self._all_or_nothing():
            trainer = self._make_trainer()
            X, target = check_rows(
                self, X, y, sample_weight=sample_weight, groups=groups
            )
            trainer.plan.check_losses(target)
            continues = self.warm_start and hasattr(self, "_model")
            if continues:
                check_can_continue(self, trainer.plan, target, self._other_members)
                schema = self._model.schema
            else:
                schema = learn_schema(
                    X,
                    target,
                    self.column_types,
                    self.monotonic_cst,
                    keep_numbers=self.preprocessing is None,
                )
                # With other folds, a warm start would validate on rows it has learnt.
                self._fold_seed = trainer.seed
            limit = read_column_limit(self.max_columns, self.keep_columns, schema)
            data = read_rows(
                schema,
                X,
                target,
                self._fold_seed,
                validation_set=ValidationSet(X_val, y_val, sample_weight_val),
                clips_infinity=self.preprocessing is not None,
            )
            del X  # This frees the columns that were parsed and cached.

            if continues:
                fit = self._train_further(trainer, data)
            else:
                fit = fit_within_limit(trainer, data, limit)
                self._model = trainer.make_model(fit)
            self.threshold_ = trainer.find_cut_off(self.threshold, fit)
            self.members_ = trainer.describe_members(fit)
            self._describe_training(fit)
            self._describe_inputs(target)
        return self

    def risk_range(self, X: Any, *, confidence: float = 0.95) -> Array:
        """Tell how far each risk depends on the sample that the model was fitted on.

        The range is meant to hold the row's mean risk over all the models that other
        samples of the same size would give. It is no interval for the true risk. See
        the :ref:`manual <risk-range>`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows of the kind given to `fit`.
        confidence : float, default=0.95
            The share of rows for which the range is to hold that mean.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and the upper limit of the probability of `pos_label`.
        """
        check_is_fitted(self)
        check_number("confidence", confidence, 0, 1, brackets="()")
        return self._model.risk_range(X, confidence)

    @property
    def pairs_(self) -> Columns:
        check_is_fitted(self)  # Its error is an AttributeError too.
        return self._model.describe_pairs()

    def set_params(self, **params: Any) -> Self:
        """Set parameters, including those of a solver or loss given as an instance."""
        refuse_nested_params(vars(self), params)
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.preprocessing is not None
        return tags

    def _make_trainer(self) -> Trainer:
        """Check the parameters that do not depend on the rows."""
        check_flag("warm_start", self.warm_start)
        check_n_jobs_and_verbose(self.n_jobs, self.verbose)
        decision.check_threshold(self.threshold)
        return Trainer(
            plan=Plan(self.get_params(deep=False), DEFAULTS),
            prevalence=self.prevalence,
            seed=draw_seed(self.random_state),
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def _train_further(self, trainer: Trainer, data: EncodedRows) -> Fit:
        """Continue the members of the previous fit, and replace its model."""
        earlier = self._model
        first, *others = earlier.blend.networks
        # The user may have set the first member's weights.
        first = first.with_layers(self.coefs_, self.intercepts_)
        fit = trainer.fit_networks(
            data, previous=[first, *others], other_members=self._other_members
        )
        # The preprocessing stays, and so does its description of the columns.
        self._model = replace(
            trainer.make_model(fit),
            profile=earlier.profile,
            histograms=earlier.histograms,
        )
        return fit

    def _describe_training(self, fit: Fit) -> None:
        """Set the attributes of the blend and of its first member."""
        self._other_members = fit.other_members
        self.blend_weights_ = fit.blend.weights
        first = fit.members[0]
        assert first.history is not None  # The first member is networks.
        self.alpha_ = first.alpha
        self.coefs_, self.intercepts_ = fit.blend.networks[0].layers()
        self.n_iter_ = len(first.history.losses)
        self.best_iter_ = first.history.best_epoch
        self.loss_curve_ = first.history.losses
        self.validation_scores_ = first.history.validation_scores or None


DEFAULTS = AUCMLPClassifier().get_params()
