"""`ROCModelSelector`: its parameters and its public methods.

`fit` lists the steps, which are in `_selection`. `_cv` fits a candidate on a fold.
"""

import copy
import os
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._classifier import AUCMLPClassifier
from ._cv.data import FitArguments, input_tag
from ._cv.nested import templates
from ._cv.splits import renumber_splits
from ._estimator import decision
from ._estimator.base import RankingClassifier
from ._model.estimator import TableClassifier, check_new_rows
from ._model.explanation import Explanation
from ._selection import migration
from ._selection.blend import BlendedClassifier
from ._selection.candidates import Candidate, Estimators, Grids, list_candidates
from ._selection.choice import Choice, blend_all, choose_best, fit_portfolio
from ._selection.criterion import Criterion
from ._selection.options import Options
from ._selection.search import Search
from ._selection.settings import agree_on_target
from ._selection.winner import Winner, column_labels, positive_scores
from ._table.rows import check_same_index, filled_rows, keep_rows
from ._utils.caller import unusual_values_expected
from ._utils.columns import Columns
from ._utils.parameters import as_seed, is_auto
from ._utils.typing import Array, Mask
from .metrics._kde import DEFAULT_BANDWIDTHS, Bandwidths
from .metrics._rules import Rule


def _winner_has(
    method: str, kind: type = object
) -> Callable[["ROCModelSelector"], bool]:
    """Offer a method if the winner has it or, before fit, if the winner might.

    The winner must also be of this `kind`.
    """

    def check(selector: "ROCModelSelector") -> bool:
        if hasattr(selector, "best_estimator_"):
            models = [selector.best_estimator_]
        elif Options.of(selector).blends and method != "input_shift":
            # A blend has input_shift only if a candidate has.
            return hasattr(BlendedClassifier, method)
        else:
            models = _templates(selector.estimator)
        return any(isinstance(each, kind) and hasattr(each, method) for each in models)

    return check


def _templates(estimator: Estimators) -> list[BaseEstimator]:
    """Return the unfitted classifiers that decide a selector's tags and methods."""
    return templates(AUCMLPClassifier() if is_auto(estimator) else estimator)


def _list_candidates(options: Options) -> list[Candidate]:
    if not options.is_portfolio:
        return list_candidates(options.estimator, options.param_grid)
    portfolio = AUCMLPClassifier(
        blend="trees",
        column_types=options.column_types,
        random_state=as_seed(options.random_state),
    )
    return [Candidate(params={"estimator": "portfolio"}, estimator=portfolio)]


class ROCModelSelector(MetaEstimatorMixin, RankingClassifier):
    """Choose among classifiers or blend them, and find where to cut the score.

    Each candidate is fitted once on each fold. The one with the best mean criterion
    is refitted on all rows, and its cut-off is found on its pooled out-of-fold scores.
    With no arguments, it fits the built-in :ref:`portfolio <portfolio>`.

    The winner's own figures are optimistic, since it was chosen by them. For a fair
    estimate, cross-validate the selector itself.

    Parameters
    ----------
    estimator : classifier, list of (str, classifier) or "auto", default="auto"
        One classifier, to vary by `param_grid`, or named classifiers of any kind.
        Each needs ``decision_function`` or ``predict_proba``. "auto" is the portfolio,
        ``AUCMLPClassifier(blend="trees")``.
    param_grid : dict or list of dict, default=None
        The settings to try, as in :class:`~sklearn.model_selection.GridSearchCV`.
        With a list of classifiers, ``{name: grid}`` for any of their names.
    criterion : {"separation", "youden", "auc", "average_precision"} or callable, \
default="separation"
        The metric whose mean over folds picks the winner. In a tie, the first candidate
        wins. A function gets ``(y_true, y_score)``: 1 for `pos_label` and 0 for the
        other class, and the probability of `pos_label` or else its decision score. With
        weights or a `prevalence`, it must also take ``sample_weight``.
    threshold : float, {"kde", "youden"} or a rule object, default="kde"
        The cut-off, or a rule of :func:`~sklearn_aucmlp.metrics.find_threshold`:
        ``MinSensitivity`` or ``MinSpecificity``, with or without a ``confidence``,
        ``MinPrecision``, ``TopShare`` or ``Cost``. A candidate's own cut-off is not
        used. ``fit`` raises an error if the winner cannot meet the rule, and warns if
        the cut-off flags all rows or none.
    cv : int, splitter or iterable of splits, default=None
        An integer means shuffled, stratified folds that keep groups and copies of a row
        whole, and fewer of them if the smaller class cannot fill that many. With a
        splitter, the copies of a test row are left out of the training side. None
        means 5, except that the portfolio, which has no rival, is then fitted once.
    bandwidths : float, sequence of float or "silverman", \
default=(0.4, 0.2, 0.1, 0.05, 0.025)
        Those of :func:`~sklearn_aucmlp.metrics.separation_score`. The "kde" cut-off
        always uses Silverman's.
    stability : float, default=0.0
        How many standard errors, across folds, to subtract from each candidate's
        criterion before choosing.
    pos_label : label, default=None
        The class that `threshold` refers to. None means the one that the candidates
        name. If they name none, the labels must say which is positive, as 0 and 1 or
        "no" and "yes" do, unless no setting depends on it.
    memory : str, path or joblib.Memory, default=None
        Where to keep the scores of finished fits, so that a search can resume.
        Candidates that involve your own code are not kept.
    n_jobs : int, default=None
        The number of fits to run at once. None leaves it to
        :class:`joblib.parallel_config`, which means 1 outside such a block.
    verbose : int, default=0
        1 shows a progress bar of the fits.
    blend : "auto" or bool, default="auto"
        Average the candidates' calibrated log-odds, in place of choosing one. The
        weights minimise the out-of-fold Brier score. "auto" is False. The portfolio
        blends its own members, whatever this is.
    random_state : int, RandomState or None, default=None
        Seeds the folds of an integer `cv`, and the portfolio. None gives the
        same folds every time.
    prevalence : float, default=None
        The share of `pos_label` in the population, if the classes were sampled apart.
        The probabilities, the criterion and the cut-off rule are then for that
        population. None means the one that the candidates name, if any.
    column_types : dict, default=None
        The portfolio's, as in :class:`AUCMLPClassifier`. Your own candidates have
        theirs.

    Attributes
    ----------
    best_estimator_ : classifier
        The winner, refitted on all rows. Its own ``predict`` ignores `threshold_`, and
        another library's model ignores `prevalence`. With `blend` it is the fitted
        blend, and the other ``best_*`` attributes and `comparison_` describe the best
        single candidate.
    blend_weights_ : ndarray of shape (n_candidates,)
        The share of each row of `cv_results_`. Without `blend`, the winner has it all.
    best_index_ : int
        The winner's row in `cv_results_`.
    best_params_ : dict
        The winner's settings and, for a list of classifiers, ``"estimator": name``.
    best_score_ : float
        The winner's mean criterion, without the `stability` penalty.
    cv_results_ : dict of arrays
        The columns of ``GridSearchCV`` for the metrics ``auc``, ``youden``,
        ``separation`` and ``neg_error``, plus ``var_delta``, the variance of the error
        across folds. Other criteria add ``average_precision``, or ``score`` for a
        function. A candidate that failed on any fold has NaN. So has a test fold with
        one class, which the means leave out. So has the portfolio without a `cv`.
    comparison_ : dict or None
        The winner's lead over the ``runner_up``, which is in row ``runner_up_index``.
        For the ``criterion``, it has the mean ``difference``, its 95% limits ``lower``
        and ``upper``, and the ``pvalue`` of a corrected paired t-test across folds.
        ``auc_difference``, ``auc_lower``, ``auc_upper`` and ``auc_pvalue`` are the same
        for the AUC. None without a runner-up.
    threshold_ : float
        A row is positive when its probability of `pos_label` is at least this. It is a
        decision score for `pos_label` if the winner has no ``predict_proba`` or, with a
        warning, if its probabilities lose the ranking for which it was chosen.
    oof_scores_ : ndarray of shape (n_samples,)
        The winner's out-of-fold score of each row, on the scale of `threshold_`. A row
        that was in several test folds gets its mean, and one that was in none gets NaN.
        A blend's scores come from weights that were fitted without the row. They are
        saved with the selector, and are None in one that was saved in format 1.
        Without a `cv`, the portfolio's are all NaN.
    feature_importances_ : ndarray of shape (n_features,)
        The winner's, if it has them.
    columns_, pairs_, recalibration_ : dict
        As in :class:`AUCMLPClassifier`, if the winner or the blend has them.
    classes_ : ndarray of shape (2,)
        The sorted labels.
    n_splits_ : int
        The number of folds used, or 0 if the portfolio was not cross-validated.
    n_features_in_ : int
        The winner's, if it has one.
    feature_names_in_ : ndarray of str
        The column names of `X`, if it had any and all were strings. The columns of a
        later data frame are matched to those of fit by name.

    See Also
    --------
    sklearn_aucmlp.metrics.roc_scorer : The same metrics for scikit-learn's searches.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_aucmlp import ROCModelSelector
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ROCModelSelector(tree, {"min_samples_leaf": [10, 200]}).fit(X, y)
    >>> selector.best_params_
    {'min_samples_leaf': 10}
    """

    best_estimator_: BaseEstimator
    comparison_: dict[str, Any] | None
    oof_scores_: Array
    _curves: dict[int, dict[str, Array]]  # for the plots, by row of cv_results_
    _ranking: list[int]  # the keys of those curves, the best first
    _log_odds_shift: float  # moves the winner's log-odds to the prevalence
    _column_names: list[str] | None  # None if the winner matches columns itself

    _migrations: ClassVar = migration.SELECTOR

    # With metadata routing on, the selector needs these whatever its candidates ask.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __init__(
        self,
        estimator: Estimators = "auto",
        param_grid: Grids | None = None,
        *,
        criterion: Criterion = "separation",
        threshold: float | Rule = "kde",
        cv: Any = None,
        bandwidths: Bandwidths = DEFAULT_BANDWIDTHS,
        stability: float = 0.0,
        pos_label: Any = None,
        memory: str | os.PathLike[str] | joblib.Memory | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        blend: bool | Literal["auto"] = "auto",
        random_state: int | np.random.RandomState | None = None,
        prevalence: float | None = None,
        column_types: dict[Any, str] | None = None,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.criterion = criterion
        self.threshold = threshold
        self.cv = cv
        self.bandwidths = bandwidths
        self.stability = stability
        self.pos_label = pos_label
        self.memory = memory
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.blend = blend
        self.random_state = random_state
        self.prevalence = prevalence
        self.column_types = column_types

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Cross-validate the candidates, find the cut-off and refit the winner.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            Whatever the candidates take. It is not converted. Rows that are empty in
            both `X` and `y` are dropped.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for the fits, the metrics and the cut-off. In a pipeline they go
            to the last step, or, with metadata routing on, to the steps that ask.
        groups : array-like of shape (n_samples,), default=None
            Labels, such as patients, whose rows must stay on one side of each split,
            unless the splits run forward in time.
            Candidates that take ``groups`` get those of their training rows.

        Returns
        -------
        self : ROCModelSelector
            The fitted selector.
        """
        with self._all_or_nothing():
            options = Options.of(self)
            options.check()
            check_same_index(X=X, y=y, sample_weight=sample_weight, groups=groups)
            kept = filled_rows(X, y)
            cv = renumber_splits(self.cv, kept)
            X = keep_rows(X, kept)
            y = keep_rows(y, kept)
            sample_weight = keep_rows(sample_weight, kept)
            groups = keep_rows(groups, kept)

            candidates = _list_candidates(options)
            target = agree_on_target(
                candidates, options, y=y, sample_weight=sample_weight, groups=groups
            )
            data = FitArguments(X=X, target=target, groups=groups)
            if options.is_portfolio and cv is None:
                choice = fit_portfolio(candidates[0], data, options)
            else:
                search = Search(candidates, data, cv, options)
                summaries = search.cross_validate()
                decide = blend_all if options.blends else choose_best
                choice = decide(search, summaries)

            self.classes_ = target.classes
            self._set_feature_names(column_labels(X))
            self._set_winner(choice.winner)
            self._set_results(choice, kept)
        return self

    def decision_function(self, X: Any) -> Array:
        """Return each row's distance from the cut-off, toward ``classes_[1]``.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            Rows of the kind given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Above 0 exactly where `predict` gives ``classes_[1]``. In log-odds if
            `threshold_` is a probability, and else in the winner's decision scores.
        """
        return self._winner().decision_function(X)

    @available_if(_winner_has("predict_proba"))
    def predict_proba(self, X: Any) -> Array:
        """Return the winner's probabilities, if it has any, for the `prevalence`.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            Rows of the kind given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The probabilities, in the order of `classes_`.
        """
        return self._winner().predict_proba(X)

    @available_if(_winner_has("explain"))
    def explain(self, X: Any) -> Explanation:
        """Return the winner's explanation of each row, if it can give one.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix
            Rows of the kind given to `fit`.

        Returns
        -------
        Explanation
            ``values, base_value, feature_names``. A row's values and the base value
            add up to the log-odds of the selector's positive class.
        """
        return self._winner().explain(X, self.classes_)

    @available_if(_winner_has("recalibrate"))
    def recalibrate(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        slope: bool = True,
    ) -> Self:
        """Recalibrate the winner or the blend, and apply `threshold` to the new rows.

        It works in place, so copy the selector first to keep the original. If it fails,
        nothing changes. `oof_scores_`, `cv_results_` and the displays stay those of
        `fit`.

        Parameters
        ----------
        X, y, sample_weight, groups, slope
            As in :meth:`AUCMLPClassifier.recalibrate`.

        Returns
        -------
        self : ROCModelSelector
            The selector.
        """
        decision.check_threshold(self.threshold)
        winner = self._winner()
        X = winner.select_columns(X)
        model = copy.deepcopy(winner.estimator)
        model.recalibrate(X, y, sample_weight, groups=groups, slope=slope)
        X, target = check_new_rows(self, X, y, sample_weight, groups)
        with unusual_values_expected():  # The winner has reported any.
            risk = positive_scores(model, X, self._pos_index, probability=True)
        threshold = decision.fit_threshold(self.threshold, target, risk)
        # The model now gives the risks of the new site, so they need no shift.
        self._set_winner(
            winner._replace(
                estimator=model, threshold=threshold, cuts_probability=True, shift=0.0
            )
        )
        return self

    @available_if(_winner_has("input_shift"))
    def input_shift(self, X: Any) -> Columns:
        """Measure how far each column of new rows is from the training rows.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix
            Rows of the kind given to `fit`.

        Returns
        -------
        dict of arrays
            As from :meth:`AUCMLPClassifier.input_shift`.
        """
        winner = self._winner()
        return winner.estimator.input_shift(winner.select_columns(X))

    @available_if(_winner_has("risk_range"))
    def risk_range(self, X: Any, *, confidence: float = 0.95) -> Array:
        """Tell how far each risk depends on the sample that the winner was fitted on.

        Parameters
        ----------
        X, confidence
            As in :meth:`AUCMLPClassifier.risk_range`.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and the upper limit of the probability of `pos_label`.
        """
        return self._winner().risk_range(X, self.classes_, confidence)

    @available_if(_winner_has("risk_shift", TableClassifier))
    def risk_shift(self, X: Any) -> dict[str, float]:
        """Measure how far the risks of new rows are from those of the training rows.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix
            Rows of the kind given to `fit`.

        Returns
        -------
        dict of float
            As from :meth:`AUCMLPClassifier.risk_shift`, at the selector's cut-off.
        """
        return self._winner().risk_shift(X)

    def __getattr__(self, name: str) -> Any:
        """Pass on some of the winner's attributes, and say why a blend lacks others.

        Python calls this only for attributes that the selector itself does not have.
        """
        best = vars(self).get("best_estimator_")
        is_blend = isinstance(best, BlendedClassifier)
        if is_blend and name in ("explain", "feature_importances_"):
            raise AttributeError(
                f"A blend of candidates has no {name}. Explain an AUCMLPClassifier, or "
                "use sklearn.inspection.permutation_importance."
            )
        if name in ("feature_importances_", "columns_", "pairs_", "recalibration_"):
            check_is_fitted(self)  # its error is an AttributeError too
            return getattr(best, name)
        return object.__getattribute__(self, name)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, including those of a single `estimator`."""
        nested = [key for key in params if key.startswith("estimator__")]
        estimator = params.get("estimator", self.estimator)
        if nested and isinstance(estimator, list | tuple | str):
            raise ValueError(
                f"Cannot set {nested[0]}, because estimator is a list or 'auto'. Set "
                "it on the candidate itself, or pass a new list."
            )
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        models = _templates(self.estimator)
        # One candidate that takes an input is enough: the others fail and drop out.
        for name in ("sparse", "allow_nan", "string", "categorical"):
            setattr(tags.input_tags, name, any(input_tag(m, name) for m in models))
        for name in ("positive_only", "pairwise"):
            needed = bool(models) and all(input_tag(m, name) for m in models)
            setattr(tags.input_tags, name, needed)
        return tags

    # The fitted state is kept as plain attributes, so that a saved selector names none
    # of our private classes. These three methods convert to and from them.

    def _winner(self) -> Winner:
        check_is_fitted(self)
        return Winner(
            estimator=self.best_estimator_,
            pos_index=self._pos_index,
            threshold=self.threshold_,
            cuts_probability=self._cuts_probability,
            shift=self._log_odds_shift,
            column_names=self._column_names,
        )

    def _set_winner(self, winner: Winner) -> None:
        self.best_estimator_ = winner.estimator
        self._pos_index = winner.pos_index
        self.threshold_ = winner.threshold
        self._cuts_probability = winner.cuts_probability
        self._log_odds_shift = winner.shift
        self._column_names = winner.column_names
        self.__dict__.pop("n_features_in_", None)
        if hasattr(winner.estimator, "n_features_in_"):
            self.n_features_in_ = winner.estimator.n_features_in_

    def _set_results(self, choice: Choice, kept: Mask | None) -> None:
        standings = choice.standings
        self.cv_results_ = standings.cv_results
        self.n_splits_ = standings.n_splits
        self.best_index_ = standings.best_index
        self.best_params_ = standings.cv_results["params"][standings.best_index]
        self.best_score_ = standings.best_score
        self.comparison_ = standings.comparison
        self._ranking = standings.ranking
        self._curves = standings.curves
        self.blend_weights_ = choice.weights
        self.oof_scores_ = choice.oof_scores
        if kept is not None:  # The scores go by the user's own row numbers.
            self.oof_scores_ = np.full(len(kept), np.nan)
            self.oof_scores_[kept] = choice.oof_scores


def candidate_curves(selector: ROCModelSelector) -> list[tuple[int, dict[str, Array]]]:
    """Return each row of ``cv_results_`` that the plots draw, the best first."""
    check_is_fitted(selector)
    if not selector.n_splits_:
        raise ValueError(
            "The portfolio was not cross-validated, so it has no curves. Give the "
            "selector a cv, such as 5, or use ROCReport.from_cross_validation."
        )
    return [(index, selector._curves[index]) for index in selector._ranking]
