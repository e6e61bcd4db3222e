"""Choose a classifier and its cut-off from cross-validated ROC curves."""

import copy
from collections.abc import Callable
from contextlib import closing
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._classifier import AUCMLPClassifier
from ._cv.data import FitArguments, check_data, input_tag
from ._cv.nested import templates
from ._cv.parallel import off_the_cluster
from ._cv.scores import Failure
from ._cv.splits import (
    is_fold_count,
    make_splits,
    refuse_split_groups,
    require_both_classes,
)
from ._estimator.base import DurableEstimator, fitted_auc
from ._estimator.decision import (
    check_threshold,
    resolve_threshold,
    warn_if_threshold_fails,
)
from ._selection import comparison, results, winner
from ._selection.blend import BlendedClassifier, blend_candidates
from ._selection.candidate_params import (
    settle_pos_label,
    warn_if_constraints_are_reversed,
    warn_if_threshold_is_dropped,
)
from ._selection.candidates import (
    list_candidates,
    warn_if_ungrouped,
    warn_if_unweighted,
)
from ._selection.criterion import Criterion, check_criterion, criterion_column
from ._selection.migration import selector_from_1, selector_from_2
from ._selection.pool import CandidatePool, Portfolio
from ._selection.summary import Evaluator, Summary
from ._table.target import Target, check_new_target, check_target
from ._utils.parameters import (
    as_seed,
    check_flag,
    check_number,
    check_running,
    is_auto,
)
from ._utils.typing import Array
from .metrics._kde import DEFAULT_BANDWIDTHS, Bandwidths, check_bandwidths
from .metrics._rules import Rule


def _winner_has(method: str) -> Callable[["ROCModelSelector"], bool]:
    def check(selector: "ROCModelSelector") -> bool:
        if hasattr(selector, "best_estimator_"):
            return hasattr(selector.best_estimator_, method)
        if selector._blends() and method != "input_shift":
            return hasattr(BlendedClassifier, method)
        return any(hasattr(model, method) for model in selector._templates())

    return check


class ROCModelSelector(ClassifierMixin, MetaEstimatorMixin, DurableEstimator):
    """Choose among classifiers or blend them, and find where to cut the score.

    Each candidate is fitted once on each fold. The one with the best mean criterion
    is refitted on all rows, and its cut-off is found on its pooled out-of-fold scores.
    With no arguments, a built-in portfolio is blended. See the :ref:`manual
    <portfolio>`.

    The winner's own figures are optimistic, since they chose it. For a fair estimate,
    cross-validate the selector itself.

    Parameters
    ----------
    estimator : classifier, list of (str, classifier) or "auto", default="auto"
        One classifier, to vary by `param_grid`, or named classifiers of any kind.
        Each needs ``decision_function`` or ``predict_proba``. "auto" is the portfolio:
        :class:`AUCMLPClassifier`, logistic regression, extra trees and boosting. It
        takes any table that the first of these takes.
    param_grid : dict or list of dict, default=None
        The settings to try, as in :class:`~sklearn.model_selection.GridSearchCV`.
        With a list of classifiers, ``{name: grid}`` for any of their names.
    criterion : {"separation", "youden", "auc", "average_precision"} or callable, \
default="separation"
        What the winner has most of, averaged over folds. Of equals, the first wins.
        A function gets ``(y_true, y_score)``: 1 for `pos_label` and 0 for the other
        class, and the probability of `pos_label` or else its decision score. It also
        gets ``sample_weight`` if it has that parameter.
    threshold : float, {"kde", "youden"} or a rule object, default="kde"
        The cut-off, or a rule of :func:`~sklearn_aucmlp.metrics.find_threshold`:
        ``MinSensitivity`` or ``MinSpecificity``, with or without a ``confidence``,
        ``MinPrecision``, ``TopShare`` or ``Cost``. A candidate's own cut-off is not
        used. ``fit`` raises an error if the winner cannot meet the rule, and warns if
        the cut-off flags all rows or none.
    cv : int, splitter or iterable of splits, default=5
        Every fold must hold both classes. An integer means
        ``StratifiedKFold``, or ``StratifiedGroupKFold`` with ``groups``, with fewer
        folds if the smaller class cannot fill that many.
    bandwidths : float, sequence of float or "silverman", \
default=(0.4, 0.2, 0.1, 0.05, 0.025)
        Those of :func:`~sklearn_aucmlp.metrics.separation_score`. The "kde" cut-off
        always uses Silverman's.
    stability : float, default=0.0
        How many standard errors, across folds, to subtract from each candidate's
        criterion before choosing.
    pos_label : label, default=None
        The class that `threshold` refers to. None means the one that the candidates
        name as their ``pos_label``, or else the greater label.
    memory : str, path or joblib.Memory, default=None
        Where to keep the scores of finished fits, so that a search can resume.
        Candidates that involve your own functions or classes are not kept.
    n_jobs : int, default=None
        The number of fits to run at once. None leaves it to
        :class:`joblib.parallel_config`, which means 1 outside such a block.
    verbose : int, default=0
        1 shows a progress bar of the fits.
    blend : "auto" or bool, default="auto"
        Average the candidates' calibrated log-odds, in place of choosing one. The
        weights minimise the out-of-fold Brier score. "auto" blends only the portfolio.
    random_state : int, RandomState or None, default=None
        Shuffles the folds of an integer `cv`, and seeds the portfolio, whose folds are
        always shuffled. For your own candidates, None keeps the folds of
        ``GridSearchCV``, and warns if the order of the rows makes them unlike.

    Attributes
    ----------
    best_estimator_ : classifier
        The winner, refitted on all rows. Its own ``predict`` ignores `threshold_`.
        With `blend` it is the fitted blend, and the other ``best_*`` attributes and
        `comparison_` describe the best single candidate.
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
        function. A candidate that failed on any fold has NaN.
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
        The winner's out-of-fold score of each row, on the scale of `threshold_`. The
        mean for a row that was in several test folds, and NaN for one in none. None
        in a selector that was saved without them. A blend's come from weights that
        were fitted without the row.
    feature_importances_ : ndarray of shape (n_features,)
        The winner's, if it has them.
    classes_ : ndarray of shape (2,)
        The sorted labels.
    n_splits_ : int
        The number of folds used.
    n_features_in_ : int
        The winner's, if it has one.
    feature_names_in_ : ndarray of str
        The winner's, if it has them.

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
    classes_: Array
    _pos_index: int
    _curves: dict[int, dict[str, Array]]

    # The selector has a use for them whatever its candidates are.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __init__(
        self,
        estimator: Any = "auto",
        param_grid: Any = None,
        *,
        criterion: Criterion = "separation",
        threshold: float | Rule = "kde",
        cv: Any = 5,
        bandwidths: Bandwidths = DEFAULT_BANDWIDTHS,
        stability: float = 0.0,
        pos_label: Any = None,
        memory: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        blend: bool | Literal["auto"] = "auto",
        random_state: int | np.random.RandomState | None = None,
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
            Whatever the candidates take. Its rows reach them unconverted.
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
            self._check_parameters(weighted=sample_weight is not None)
            data, pool = self._make_pool(X, y, sample_weight, groups)
            require_both_classes(pool.splits, data.target, "train", "test")
            refuse_split_groups(pool.splits, data.target)
            evaluator = Evaluator(
                data,
                pool.splits,
                criterion=self.criterion,
                threshold=self.threshold,
                bandwidths=self.bandwidths,
            )
            summaries = self._evaluate(pool, evaluator)
            fit_best = self._blend if self._blends() else self._choose
            held_out = fit_best(pool, summaries, evaluator)
            results.warn_if_frozen(pool.candidates, self.blend_weights_)
            self._adopt(data)
            self._try_cut_off(data, evaluator.tested, held_out)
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
        check_is_fitted(self)
        winner.warn_of_other_names(X, self._unchecked_names)
        scale = self._pos_index, self._cuts_probability
        score = winner.cut_scores(self.best_estimator_, X, *scale)
        return winner.distance(score, self.threshold_, *scale)

    @available_if(_winner_has("predict_proba"))
    def predict_proba(self, X: Any) -> Array:
        """Return the winner's probabilities, if it has any.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            Rows of the kind given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The probabilities, in the order of `classes_`.
        """
        check_is_fitted(self)
        winner.warn_of_other_names(X, self._unchecked_names)
        return self.best_estimator_.predict_proba(X)

    def predict(self, X: Any) -> Array:
        """Give `pos_label` to the rows whose score is at least `threshold_`.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            Rows of the kind given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.
        """
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(np.intp)]

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the ROC AUC, which does not depend on the cut-off.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            Rows of the kind given to `fit`.
        y : array-like of shape (n_samples,)
            Their labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.

        Returns
        -------
        float
            The AUC of `decision_function`.
        """
        return fitted_auc(self, X, y, sample_weight)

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
        check_is_fitted(self)
        return winner.explain(self.best_estimator_, X, self.classes_, self._pos_index)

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

        If it fails, the selector stays as it was. `oof_scores_`, `cv_results_` and the
        displays stay those of `fit`.

        Parameters
        ----------
        X, y, sample_weight, groups, slope
            As in :meth:`AUCMLPClassifier.recalibrate`.

        Returns
        -------
        self : ROCModelSelector
            The selector.
        """
        check_is_fitted(self)
        check_threshold(self.threshold)
        model = copy.deepcopy(self.best_estimator_)
        model.recalibrate(X, y, sample_weight, groups=groups, slope=slope)
        target = check_new_target(
            y, self.classes_, self._pos_index, sample_weight, groups
        )
        risk = winner.cut_scores(model, X, self._pos_index, probability=True)
        cut = resolve_threshold(self.threshold, target, risk)
        warn_if_threshold_fails(self.threshold, cut, risk, default=None)
        self.best_estimator_, self.threshold_, self._cuts_probability = model, cut, True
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
        check_is_fitted(self)
        return self.best_estimator_.input_shift(X)

    def __getattr__(self, name: str) -> Any:
        """Say why a blend lacks a method. Python calls this only for what is absent."""
        is_blend = isinstance(vars(self).get("best_estimator_"), BlendedClassifier)
        if is_blend and name in ("explain", "feature_importances_"):
            raise AttributeError(
                f"A blend of candidates has no {name}. Explain an AUCMLPClassifier, or "
                "use sklearn.inspection.permutation_importance."
            )
        return object.__getattribute__(self, name)

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)  # its error is an AttributeError too
        return self.best_estimator_.feature_importances_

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
        return is_auto(self.estimator) if is_auto(self.blend) else bool(self.blend)

    def _templates(self) -> list[Any]:
        return (
            [AUCMLPClassifier()]
            if is_auto(self.estimator)
            else templates(self.estimator)
        )

    def _check_parameters(self, weighted: bool) -> None:
        if not is_auto(self.blend):
            check_flag('blend, unless it is "auto",', self.blend)
        if is_auto(self.estimator) and self.param_grid is not None:
            raise ValueError(
                "param_grid needs an estimator: the portfolio has no grid."
            )
        check_criterion(self.criterion, weighted=weighted)
        check_bandwidths(self.bandwidths)
        check_number("stability", self.stability, 0)
        check_running(self.n_jobs, self.verbose)

    def _make_pool(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[FitArguments, CandidatePool]:
        if is_auto(self.estimator):
            check_threshold(self.threshold)
            target = check_target(y, self.pos_label, sample_weight, groups)
            data, seed = (
                FitArguments(X, target, target.groups),
                as_seed(self.random_state),
            )
            if not is_fold_count(self.cv):
                data = check_data(X, target, groups)
            networks = AUCMLPClassifier(
                pos_label=self.pos_label, n_jobs=self.n_jobs, random_state=seed
            )
            return data, Portfolio(networks, data, self.cv, seed)

        candidates = list_candidates(self.estimator, self.param_grid)
        # A number has to suit whichever candidate wins.
        probability = any(hasattr(c.estimator, "predict_proba") for c in candidates)
        check_threshold(self.threshold, probability=probability or self._blends())
        target = check_target(y, self.pos_label, sample_weight, groups)
        target = settle_pos_label(self.pos_label, candidates, target)
        warn_if_constraints_are_reversed(candidates, target)
        data = check_data(X, target, groups)
        splits = make_splits(self.cv, data, self.random_state)
        warn_if_threshold_is_dropped(self.threshold, candidates)
        if target.weight is not None:
            warn_if_unweighted(candidates)
        if groups is not None:
            warn_if_ungrouped(candidates)
        return data, CandidatePool(candidates, data, splits)

    def _evaluate(
        self, pool: CandidatePool, evaluator: Evaluator
    ) -> list[Summary | Failure]:
        search = pool.cross_fit(
            memory=self.memory, n_jobs=self.n_jobs, verbose=self.verbose
        )
        with closing(search):  # stops the workers on Ctrl-C
            summaries = ((i, evaluator.summarise(outcomes)) for i, outcomes in search)
            return results.collect(
                summaries, None if self._blends() else self._best_first
            )

    def _best_first(self, finished: dict[int, Summary]) -> dict[int, Summary]:
        column = criterion_column(self.criterion)
        return results.best_first(finished, column, self.stability)

    def _choose(
        self,
        pool: CandidatePool,
        summaries: list[Summary | Failure],
        evaluator: Evaluator,
    ) -> Array:
        """Refit the best candidate, and return the scores that gave its cut-off."""
        ranked = self._tabulate(pool, summaries)
        results.check_rule_is_met(pool.candidates, ranked)
        best = ranked[self.best_index_]
        assert best.pooled is not None  # the leader keeps its scores
        self.best_estimator_ = pool.refit(self.best_index_)
        self.blend_weights_ = 1.0 * (np.arange(len(summaries)) == self.best_index_)
        self.oof_scores_ = evaluator.by_row(best.pooled)
        self.threshold_, self._cuts_probability = best.threshold, best.cuts_probability
        if best.rankings_differ:
            results.warn_of_two_rankings(
                pool.candidates[self.best_index_], best.cuts_probability
            )
        return best.pooled

    def _blend(
        self,
        pool: CandidatePool,
        summaries: list[Summary | Failure],
        evaluator: Evaluator,
    ) -> Array:
        """Blend the candidates, and return the scores that the cut-off came from."""
        fitted = blend_candidates(pool, summaries, evaluator)
        self.best_estimator_, self.blend_weights_, self.oof_scores_ = fitted
        self._tabulate(pool, summaries)
        pooled = self.oof_scores_[evaluator.rows]
        self.threshold_, self._cuts_probability = evaluator.cut(pooled, True), True
        # The plots draw it first, in the place after the last row of cv_results_.
        self._curves = {
            len(summaries): evaluator.curves_of(pooled, self.threshold_),
            **self._curves,
        }
        return pooled

    def _tabulate(
        self, pool: CandidatePool, summaries: list[Summary | Failure]
    ) -> dict[int, Summary]:
        """Set what describes the single candidates, and return them from the best."""
        candidates, splits = pool.candidates, pool.splits
        results.report_failures(candidates, summaries)
        ranked = self._best_first(
            {i: s for i, s in enumerate(summaries) if isinstance(s, Summary)}
        )
        best, *others = ranked
        column = criterion_column(self.criterion)

        self.n_splits_ = len(splits)
        self.cv_results_ = results.results_table(
            candidates, summaries, len(splits), column
        )
        self.comparison_ = None
        if others:
            overlap = float(np.mean([len(test) / len(train) for train, test in splits]))
            self.comparison_ = comparison.compare(
                self.cv_results_, best, others[0], self.criterion, overlap
            )
        self.best_index_ = best
        self.best_params_ = candidates[best].params
        self.best_score_ = float(self.cv_results_[f"mean_test_{column}"][best])
        # What the plots draw, by row of cv_results_ and with the winner first.
        self._curves = {index: summary.curves for index, summary in ranked.items()}
        return ranked

    def _adopt(self, data: FitArguments) -> None:
        """Take over the classes and the columns of the refitted model."""
        model = self.best_estimator_
        self.classes_, self._pos_index = data.target.classes, data.target.pos_index
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))
        is_checked = is_auto(self.estimator)
        self._unchecked_names = (
            None if is_checked else winner.unchecked_names(model, data.X)
        )

    def _try_cut_off(self, data: FitArguments, tested: Target, held_out: Array) -> None:
        """Warn if the final model's scores of all rows cast doubt on the cut-off."""
        target, scale = data.target, (self._pos_index, self._cuts_probability)
        with off_the_cluster():
            score = winner.cut_scores(self.best_estimator_, data.X, *scale)
        counted, was_counted = target.weight_or_ones > 0, tested.weight_or_ones > 0
        warn_if_threshold_fails(
            self.threshold,
            self.threshold_,
            score[counted],
            positive=target.positive[counted],
            held_out=(tested.positive[was_counted], held_out[was_counted]),
            default=None,
        )

    _migrations: ClassVar = {1: selector_from_1, 2: selector_from_2}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        models = self._templates()
        # One candidate that takes an input is enough: the others fail and drop out.
        for name in ("sparse", "allow_nan", "string", "categorical"):
            setattr(tags.input_tags, name, any(input_tag(m, name) for m in models))
        for name in ("positive_only", "pairwise"):
            needed = bool(models) and all(input_tag(m, name) for m in models)
            setattr(tags.input_tags, name, needed)
        return tags
