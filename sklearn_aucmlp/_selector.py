"""Choose a classifier and its cut-off from cross-validated ROC curves."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._cv.clones import fit_clone
from ._cv.data import Data, Split, check_data, input_tag
from ._cv.nested import templates
from ._cv.parallel import off_the_cluster
from ._cv.scores import Failure
from ._cv.splits import (
    are_unlike,
    is_fold_count,
    make_splits,
    refuse_split_groups,
    require_both_classes,
)
from ._estimator.base import DurableEstimator, fitted_auc
from ._estimator.decision import check_threshold, warn_if_threshold_fails
from ._selection import comparison, results, winner
from ._selection.candidate_params import (
    settle_pos_label,
    warn_if_constraints_are_reversed,
    warn_if_threshold_is_dropped,
)
from ._selection.candidates import (
    Candidate,
    list_candidates,
    warn_if_ungrouped,
    warn_if_unweighted,
)
from ._selection.criterion import Criterion, check_criterion, criterion_column
from ._selection.migration import selector_from_1, selector_from_2
from ._selection.search import cross_fit
from ._selection.summary import Evaluator, Summary
from ._table.target import check_target
from ._utils.caller import warn_caller
from ._utils.parameters import check_number, check_running
from ._utils.typing import Array
from .metrics._kde import DEFAULT_BANDWIDTHS, Bandwidths, check_bandwidths
from .metrics._rules import Rule


def _winner_has(method: str) -> Callable[["ROCModelSelector"], bool]:
    def check(selector: "ROCModelSelector") -> bool:
        if hasattr(selector, "best_estimator_"):
            return hasattr(selector.best_estimator_, method)
        return any(hasattr(model, method) for model in templates(selector.estimator))

    return check


class ROCModelSelector(ClassifierMixin, MetaEstimatorMixin, DurableEstimator):
    """Choose among classifiers, and where to cut the winner's score.

    Each candidate is fitted once on each fold. The one with the best mean criterion
    is refitted on all rows, and its cut-off is found on its pooled out-of-fold scores.

    The winner's own figures are optimistic, since they chose it. For a fair estimate,
    cross-validate the selector itself.

    Parameters
    ----------
    estimator : classifier or list of (str, classifier)
        One classifier, to vary by `param_grid`, or named classifiers of any kind.
        Each needs ``decision_function`` or ``predict_proba``.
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
    random_state : int, RandomState or None, default=None
        Shuffles the folds of an integer `cv`. None keeps those of ``GridSearchCV``, and
        warns if the order of the rows makes them unlike.

    Attributes
    ----------
    best_estimator_ : classifier
        The winner, refitted on all rows. Its own ``predict`` ignores `threshold_`.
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
        in a selector that was saved without them.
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

    # The selector has a use for them whatever its candidates are.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __init__(
        self,
        estimator: Any,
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
            candidates = list_candidates(self.estimator, self.param_grid)
            self._check_parameters(candidates, weighted=sample_weight is not None)
            target = check_target(y, self.pos_label, sample_weight, groups)
            target = settle_pos_label(self.pos_label, candidates, target)
            warn_if_constraints_are_reversed(candidates, target)
            data = check_data(X, target, groups)
            splits = make_splits(self.cv, data, self.random_state)
            require_both_classes(splits, target, "train", "test")
            refuse_split_groups(splits, target)
            evaluator = Evaluator(
                data,
                splits,
                criterion=self.criterion,
                threshold=self.threshold,
                bandwidths=self.bandwidths,
            )
            warn_if_threshold_is_dropped(self.threshold, candidates)
            if target.weight is not None:
                warn_if_unweighted(candidates)
            if groups is not None:
                warn_if_ungrouped(candidates)

            summaries = self._evaluate(candidates, data, splits, evaluator)
            results.report_failures(candidates, summaries)
            best = self._choose(candidates, summaries, splits)
            assert best.pooled is not None  # the leader keeps its scores
            self.oof_scores_ = evaluator.by_row(best.pooled)

            chosen = candidates[self.best_index_]
            score = self._refit(chosen, data)
            if best.rankings_differ:
                results.warn_of_two_rankings(chosen, best.cuts_probability)
            results.warn_if_frozen(chosen, candidates)
            in_order = is_fold_count(self.cv) and self.random_state is None
            if in_order and groups is None and are_unlike(splits, target, score):
                warn_caller(
                    "The rows seem to be sorted, so the folds are unlike each other, "
                    "and the choice and the cut-off may be far off. Shuffle the folds "
                    "with random_state=0, or pass a cv by site or by time if that is "
                    "meant."
                )
            counted = slice(None) if target.weight is None else target.weight > 0
            tested = evaluator.tested.weight_or_ones > 0
            warn_if_threshold_fails(
                self.threshold,
                self.threshold_,
                score[counted],
                positive=target.positive[counted],
                held_out=(evaluator.tested.positive[tested], best.pooled[tested]),
                default=None,
            )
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

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)  # its error is an AttributeError too
        return self.best_estimator_.feature_importances_

    def set_params(self, **params: Any) -> Self:
        """Set parameters, including those of a single `estimator`."""
        nested = [key for key in params if key.startswith("estimator__")]
        if nested and isinstance(params.get("estimator", self.estimator), list | tuple):
            raise ValueError(
                f"Cannot set {nested[0]}, because estimator is a list. Set it on the "
                "candidate itself, or pass a new list."
            )
        return super().set_params(**params)

    def _check_parameters(self, candidates: list[Candidate], weighted: bool) -> None:
        check_criterion(self.criterion, weighted=weighted)
        # A number has to suit whichever candidate wins.
        probability = any(hasattr(c.estimator, "predict_proba") for c in candidates)
        check_threshold(self.threshold, probability=probability)
        check_bandwidths(self.bandwidths)
        check_number("stability", self.stability, 0)
        check_running(self.n_jobs, self.verbose)

    def _evaluate(
        self,
        candidates: list[Candidate],
        data: Data,
        splits: list[Split],
        evaluator: Evaluator,
    ) -> list[Summary | Failure]:
        search = cross_fit(
            candidates,
            data,
            splits,
            memory=self.memory,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        with closing(search):  # stops the workers on Ctrl-C
            summaries = ((i, evaluator.summarise(outcomes)) for i, outcomes in search)
            return results.collect(summaries, self._best_first)

    def _best_first(self, finished: dict[int, Summary]) -> dict[int, Summary]:
        column = criterion_column(self.criterion)
        return results.best_first(finished, column, self.stability)

    def _choose(
        self,
        candidates: list[Candidate],
        summaries: list[Summary | Failure],
        splits: list[Split],
    ) -> Summary:
        ranked = self._best_first(
            {i: s for i, s in enumerate(summaries) if isinstance(s, Summary)}
        )
        results.check_rule_is_met(candidates, ranked)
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
        self.threshold_ = ranked[best].threshold
        self._cuts_probability = ranked[best].cuts_probability
        # What the plots draw, by row of cv_results_ and with the winner first.
        self._curves = {index: summary.curves for index, summary in ranked.items()}
        return ranked[best]

    def _refit(self, chosen: Candidate, data: Data) -> Array:
        """Fit the winner on all rows, and return its scores of them."""
        self.best_estimator_ = model = fit_clone(chosen.estimator, data)
        self.classes_ = data.target.classes
        self._pos_index = data.target.pos_index
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))
        self._unchecked_names = winner.unchecked_names(model, data.X)
        with off_the_cluster():
            return winner.cut_scores(
                model, data.X, self._pos_index, self._cuts_probability
            )

    _migrations: ClassVar = {1: selector_from_1, 2: selector_from_2}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        models = templates(self.estimator)
        # One candidate that takes an input is enough: the others fail and drop out.
        for name in ("sparse", "allow_nan", "string", "categorical"):
            setattr(tags.input_tags, name, any(input_tag(m, name) for m in models))
        for name in ("positive_only", "pairwise"):
            needed = bool(models) and all(input_tag(m, name) for m in models)
            setattr(tags.input_tags, name, needed)
        return tags
