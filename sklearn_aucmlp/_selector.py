"""`ROCModelSelector`: its parameters, its public methods and the steps of a fit.

The steps themselves are in the folders: `_cv` fits a candidate on a fold, and
`_selection` runs the search, ranks the candidates and blends them.
"""

import copy
import math
from collections.abc import Callable
from contextlib import closing
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._classifier import AUCMLPClassifier
from ._cv.data import FitArguments, check_data, input_tag
from ._cv.fitting import Failure, fit_clone
from ._cv.nested import templates
from ._cv.parallel import off_the_cluster
from ._cv.reading import decide_readings
from ._cv.splits import renumber_splits
from ._estimator import decision
from ._estimator.base import RankingClassifier, cut_off_of
from ._model.estimator import TableClassifier, check_new_rows, fitted_model
from ._selection import comparison, migration, results, settings, winner
from ._selection.blend import BlendedClassifier, blend_candidates
from ._selection.candidates import Candidate, list_candidates
from ._selection.criterion import Criterion, check_criterion, criterion_column
from ._selection.search import Search
from ._selection.summary import Evaluator, Summaries, Summary
from ._table.rows import check_same_index, filled_rows, keep_rows, take_rows
from ._table.target import Target, check_target, require_pos_label
from ._utils import parameters
from ._utils.caller import unusual_values_expected
from ._utils.parameters import as_seed, is_auto
from ._utils.typing import Array
from .metrics._kde import DEFAULT_BANDWIDTHS, Bandwidths, check_bandwidths
from .metrics._rules import Rule, depends_on_pos_label
from .metrics._scorers import MEASURES


def _winner_has(method: str) -> Callable[["ROCModelSelector"], bool]:
    """Offer a method if the winner has it or, before fit, if the winner might."""

    def check(selector: "ROCModelSelector") -> bool:
        if hasattr(selector, "best_estimator_"):
            return hasattr(selector.best_estimator_, method)
        if selector._blends() and method != "input_shift":
            return hasattr(BlendedClassifier, method)
        return any(hasattr(model, method) for model in selector._templates())

    return check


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
        weights minimise the out-of-fold Brier score. "auto" is False.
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

    best_estimator_: Any
    comparison_: dict[str, Any] | None
    oof_scores_: Array
    _curves: dict[int, dict[str, Array]]  # for the plots, by row of cv_results_
    _log_odds_shift: float  # moves the winner's log-odds to the prevalence
    _column_names: list[str] | None  # None if the winner matches columns itself

    # With metadata routing on, the selector needs these whatever its candidates ask.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __init__(
        self,
        estimator: Any = "auto",
        param_grid: Any = None,
        *,
        criterion: Criterion = "separation",
        threshold: float | Rule = "kde",
        cv: Any = None,
        bandwidths: Bandwidths = DEFAULT_BANDWIDTHS,
        stability: float = 0.0,
        pos_label: Any = None,
        memory: Any = None,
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
            self._check_parameters()
            inputs = {"X": X, "y": y, "sample_weight": sample_weight, "groups": groups}
            check_same_index(**inputs)
            kept = filled_rows(X, y)
            self._fit(cv=renumber_splits(self.cv, kept), **keep_rows(inputs, kept))
            if kept is not None:  # oof_scores_ goes by the user's own row numbers
                scores, self.oof_scores_ = self.oof_scores_, np.full(len(X), np.nan)
                self.oof_scores_[kept] = scores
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
        score = self._positive_scores(X)
        scale = self._pos_index, self._cuts_probability
        return winner.distance(score, self.threshold_, *scale)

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
        X = self._select_columns(X)
        both = self.best_estimator_.predict_proba(X)
        if not self._log_odds_shift:
            return both
        risk = winner.shift_log_odds(both[:, self._pos_index], self._log_odds_shift)
        return winner.both_classes(risk, self._pos_index)

    @available_if(_winner_has("explain"))
    def explain(self, X: Any) -> Any:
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
        X, model = self._select_columns(X), self.best_estimator_
        shift = self._log_odds_shift
        return winner.explain(model, X, self.classes_, self._pos_index, shift)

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
        X = self._select_columns(X)
        model = copy.deepcopy(self.best_estimator_)
        model.recalibrate(X, y, sample_weight, groups=groups, slope=slope)
        X, target = check_new_rows(self, X, y, sample_weight, groups)
        with unusual_values_expected():  # The winner has reported any.
            risk = winner.positive_scores(model, X, self._pos_index, probability=True)
        self.threshold_ = decision.fit_threshold(self.threshold, target, risk)
        self.best_estimator_ = model
        self._cuts_probability = True
        self._log_odds_shift = 0.0  # the winner now gives the risks of the new site
        return self

    @available_if(_winner_has("input_shift"))
    def input_shift(self, X: Any) -> dict[str, Array]:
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
        X = self._select_columns(X)
        return self.best_estimator_.input_shift(X)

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
        X = self._select_columns(X)
        limits = self.best_estimator_.risk_range(X, confidence=confidence)
        return winner.shift_log_odds(limits, self._log_odds_shift)

    @available_if(_winner_has("risk_shift"))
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
        X = self._select_columns(X)
        model = self.best_estimator_
        cut = winner.cut_log_odds(cut_off_of(self), cut_off_of(model))
        return fitted_model(model).risk_shift(X, float(expit(cut)))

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

    def _blends(self) -> bool:
        """Tell whether candidates are blended. The portfolio is a single one."""
        return not (is_auto(self.estimator) or is_auto(self.blend)) and bool(self.blend)

    def _templates(self) -> list[Any]:
        """Return the unfitted classifiers that decide the tags and the methods."""
        is_portfolio = is_auto(self.estimator)
        return templates(AUCMLPClassifier() if is_portfolio else self.estimator)

    def _select_columns(self, X: Any) -> Any:
        check_is_fitted(self)
        return winner.select_columns(X, self._column_names)

    def _positive_scores(self, X: Any) -> Array:
        """Return the scores of the positive class, on the scale of `threshold_`."""
        X, model = self._select_columns(X), self.best_estimator_
        probability = self._cuts_probability
        score = winner.positive_scores(model, X, self._pos_index, probability)
        return winner.shift_log_odds(score, self._log_odds_shift if probability else 0)

    def _check_parameters(self) -> None:
        if not is_auto(self.blend):
            parameters.check_flag('blend, unless it is "auto",', self.blend)
        if is_auto(self.estimator) and self.param_grid is not None:
            raise ValueError("param_grid needs an estimator: the portfolio has none.")
        if self.column_types is not None and not is_auto(self.estimator):
            raise ValueError(
                "The selector's column_types is for the portfolio. Set it on your own "
                "candidates."
            )
        check_bandwidths(self.bandwidths)
        parameters.check_number("stability", self.stability, 0)
        parameters.check_n_jobs_and_verbose(self.n_jobs, self.verbose)

    def _fit(self, *, cv: Any, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        """Run the steps of `fit`, on rows of which none is empty."""
        candidates = self._list_candidates()
        target = self._check_target(candidates, y, sample_weight, groups)
        if is_auto(self.estimator) and cv is None:
            self._fit_portfolio(candidates[0], FitArguments(X, target, groups))
            return

        readings = decide_readings([each.estimator for each in candidates], X, target)
        data = check_data(X, target, groups, readings)
        settings.refuse_unused_thresholds(self.threshold, candidates)
        if self._blends():
            settings.require_equal_constraints(candidates, winner.column_labels(X))
        settings.check_weights_and_groups(candidates, data)

        search = Search(
            candidates=candidates,
            fold_models=[reading.fold_model for reading in readings],
            data=data,
            cv=cv,
            random_state=self.random_state,
        )
        evaluator = Evaluator(
            target=data.target,
            splits=search.splits,
            criterion=self.criterion,
            threshold=self.threshold,
            bandwidths=self.bandwidths,
        )
        summaries = self._cross_validate(search, evaluator)
        fit_best = self._blend if self._blends() else self._choose
        pooled = fit_best(search, summaries, evaluator)
        results.warn_if_frozen(candidates, self.blend_weights_)
        self._describe_inputs(data)
        self._try_cut_off(data, evaluator.tested, pooled)

    def _list_candidates(self) -> list[Candidate]:
        if not is_auto(self.estimator):
            return list_candidates(self.estimator, self.param_grid)
        portfolio = AUCMLPClassifier(
            blend="trees",
            column_types=self.column_types,
            random_state=as_seed(self.random_state),
        )
        return [Candidate({"estimator": "portfolio"}, portfolio)]

    def _fit_portfolio(self, portfolio: Candidate, data: FitArguments) -> None:
        """Fit the portfolio once, with a cut-off from its own held-out folds.

        Those folds also stop its networks and weigh its members, so their scores
        flatter it: on noise they have an AUC well above 0.5. No figure is made of them.
        """
        portfolio.estimator.set_params(
            threshold=self.threshold, n_jobs=self.n_jobs, verbose=self.verbose
        )
        model = fit_clone(portfolio.estimator, data)
        self.threshold_ = model.threshold_
        # Like any winner, it predicts at 0.5 by itself.
        model.threshold = model.threshold_ = decision.DEFAULT_THRESHOLD
        self.best_estimator_ = model
        self._cuts_probability = True
        self._log_odds_shift = 0.0
        self._describe_inputs(data)

        self.blend_weights_ = np.ones(1)
        self.best_index_ = 0
        self.best_params_ = portfolio.params
        self.best_score_ = math.nan
        self.n_splits_ = 0
        self.cv_results_ = results.untested_table(portfolio, self.criterion)
        self.comparison_ = None
        self.oof_scores_ = np.full(len(data.target.positive), np.nan)
        self._curves = {}

    def _check_target(
        self, candidates: list[Candidate], y: Any, weight: Any, groups: Any
    ) -> Target:
        """Check the labels, with the one `pos_label` and `prevalence` of all models."""
        pos_label = settings.shared_setting("pos_label", self.pos_label, candidates)
        prevalence = settings.shared_setting("prevalence", self.prevalence, candidates)
        target = check_target(y, pos_label, weight, groups).at_prevalence(prevalence)
        # A number as the cut-off has to suit whichever candidate wins.
        probability = any(hasattr(c.estimator, "predict_proba") for c in candidates)
        probability = probability or self._blends()
        decision.check_threshold(self.threshold, probability=probability)
        check_criterion(self.criterion, target)
        if depends_on_pos_label(self.threshold):
            require_pos_label(target, pos_label, f"threshold={self.threshold!r}")
        if self.criterion not in MEASURES:
            require_pos_label(target, pos_label, "the criterion")
        if prevalence is not None:
            require_pos_label(target, pos_label, "prevalence")
        settings.check_constraint_classes(candidates, target)
        settings.pass_down(candidates, pos_label=pos_label, prevalence=prevalence)
        return target

    def _cross_validate(self, search: Search, evaluator: Evaluator) -> Summaries:
        """Return the summary or the failure of each candidate."""
        summaries: dict[int, Summary | Failure] = {}
        with_scores: dict[int, Summary] = {}
        finished = search.cross_validate(self.memory, self.n_jobs, self.verbose)
        with closing(finished):  # which stops the workers on Ctrl-C
            for index, outcomes in finished:
                knows_prevalence = settings.is_ours(search.candidates[index])
                summary = evaluator.summarise(outcomes, knows_prevalence)
                summaries[index] = summary
                if isinstance(summary, Summary):
                    with_scores[index] = summary
                # Without a blend, only the best candidate so far needs its scores.
                # Dropping the others' bounds the memory of a long search.
                if not self._blends() and len(with_scores) > 1:
                    _, loser = self._best_first(with_scores)
                    summaries[loser] = with_scores.pop(loser)._replace(pooled=None)
        return [summaries[index] for index in sorted(summaries)]

    def _best_first(self, finished: dict[int, Summary]) -> dict[int, Summary]:
        column = criterion_column(self.criterion)
        return results.best_first(finished, column, self.stability)

    def _choose(
        self, search: Search, summaries: Summaries, evaluator: Evaluator
    ) -> Array:
        """Refit the best candidate, and return the scores that gave its cut-off."""
        ranked = self._tabulate(search, summaries, evaluator)
        results.check_rule_is_met(search.candidates, ranked)
        best = ranked[self.best_index_]
        assert best.pooled is not None  # the leader keeps its scores
        shift = best.shift if best.cuts_probability else 0
        pooled = winner.shift_log_odds(best.pooled, shift)
        self.best_estimator_ = search.refit(self.best_index_)
        self.blend_weights_ = 1.0 * (np.arange(len(summaries)) == self.best_index_)
        self.oof_scores_, self._log_odds_shift = evaluator.by_row(pooled), best.shift
        self.threshold_, self._cuts_probability = best.threshold, best.cuts_probability
        if best.rankings_differ:
            candidate = search.candidates[self.best_index_]
            results.warn_of_two_rankings(candidate, best.cuts_probability)
        return pooled

    def _blend(
        self, search: Search, summaries: Summaries, evaluator: Evaluator
    ) -> Array:
        """Blend the candidates, and return the scores that gave the cut-off."""
        fitted = blend_candidates(search, summaries, evaluator)
        self.best_estimator_ = fitted.classifier
        self.blend_weights_ = fitted.weights
        self.oof_scores_ = fitted.out_of_fold_risk
        self._tabulate(search, summaries, evaluator)
        pooled = self.oof_scores_[evaluator.rows]
        self.threshold_ = evaluator.find_cut_off(pooled, probability=True)
        self._cuts_probability, self._log_odds_shift = True, 0.0
        # The plots draw the blend first, under the index after the last candidate's.
        own_curves = evaluator.curves(pooled, self.threshold_)
        self._curves = {len(summaries): own_curves, **self._curves}
        return pooled

    def _tabulate(
        self, search: Search, summaries: Summaries, evaluator: Evaluator
    ) -> dict[int, Summary]:
        """Set the attributes about single candidates, and return those best first."""
        candidates, splits = search.candidates, search.splits
        results.report_failures(candidates, summaries)
        ranked = self._best_first(results.succeeded(summaries))
        best, *others = ranked
        column = criterion_column(self.criterion)

        self.n_splits_ = len(splits)
        self.cv_results_ = results.results_table(candidates, summaries, evaluator)
        self.comparison_ = None
        if others:
            overlap = float(np.mean([len(test) / len(train) for train, test in splits]))
            pair, table = (best, others[0]), self.cv_results_
            self.comparison_ = comparison.compare(table, pair, self.criterion, overlap)
        self.best_index_ = best
        self.best_params_ = candidates[best].params
        self.best_score_ = float(self.cv_results_[f"mean_test_{column}"][best])
        self._curves = {index: summary.curves for index, summary in ranked.items()}
        return ranked

    def _describe_inputs(self, data: FitArguments) -> None:
        """Record the classes and the columns seen in fit."""
        self.classes_, self._pos_index = data.target.classes, data.target.pos_index
        self.__dict__.pop("n_features_in_", None)
        if hasattr(self.best_estimator_, "n_features_in_"):
            self.n_features_in_ = self.best_estimator_.n_features_in_
        self._set_feature_names(labels := winner.column_labels(data.X))
        # Our classifiers match columns themselves, and can do without ignored ones.
        needs_order = labels and not isinstance(self.best_estimator_, TableClassifier)
        self._column_names = list(map(str, labels or ())) if needs_order else None

    def _try_cut_off(self, data: FitArguments, tested: Target, pooled: Array) -> None:
        """Try the cut-off on the final model's training rows, and warn if it fails."""
        rows = decision.rows_to_try(data.target)
        is_all = len(rows) == len(data.target.positive)
        X = data.X if is_all else take_rows(data.X, rows)
        with off_the_cluster(), unusual_values_expected():
            tried = data.target.positive[rows], self._positive_scores(X)
        counted = tested.weight_or_ones > 0
        found = tested.positive[counted], pooled[counted]
        decision.warn_if_threshold_fails(self.threshold, self.threshold_, tried, found)

    _migrations: ClassVar = migration.SELECTOR

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        models = self._templates()
        # One candidate that takes an input is enough: the others fail and drop out.
        for name in ("sparse", "allow_nan", "string", "categorical"):
            setattr(tags.input_tags, name, any(input_tag(m, name) for m in models))
        for name in ("positive_only", "pairwise"):
            needed = bool(models) and all(input_tag(m, name) for m in models)
            setattr(tags.input_tags, name, needed)
        return tags


def candidate_curves(selector: ROCModelSelector) -> dict[int, dict[str, Array]]:
    """Return what the plots draw, by row of ``cv_results_`` and with the best first."""
    check_is_fitted(selector)
    if not selector.n_splits_:
        raise ValueError(
            "The portfolio was not cross-validated, so it has no curves. Give the "
            "selector a cv, such as 5, or use ROCReport.from_cross_validation."
        )
    return selector._curves
