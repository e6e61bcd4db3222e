"""The public face of a report."""

import os
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._estimator.base import FORMAT_VERSION, migrated
from .._utils.parameters import check_running
from . import sources
from .comparisons import compare_all
from .curves import net_benefits
from .evaluation import Evaluation
from .metrics import list_predictions, measure_models
from .notes import write_notes
from .render import page
from .render.methods import headline
from .render.plots import Plots
from .render.tables import Tables
from .render.text import write_text
from .study import report_from_2


class ROCReport:
    """How well a model ranks, cuts and is calibrated, with intervals.

    Make one with :meth:`from_cross_validation`, :meth:`from_estimator` or
    :meth:`from_predictions`. Print it for a short table. A notebook shows the page
    that :meth:`save_html` writes.

    Each table is a dict of columns that loads into pandas or Polars. The first model
    and the subgroup ``"all"`` come first.

    Attributes
    ----------
    metrics_ : dict of arrays
        ``model``, ``subgroup``, ``metric``, ``value``, ``lower`` and ``upper``. The
        metrics are ``auc``, ``average_precision``, ``sensitivity``, ``specificity``,
        ``ppv``, ``npv``, ``brier``, ``calibration_slope`` and
        ``calibration_intercept``. One that does not apply is left out.
    comparisons_ : dict of arrays
        The AUC of ``model`` in ``subgroup`` minus that of ``baseline`` in
        ``baseline_subgroup``: ``n_rows``, ``difference``, ``lower``, ``upper`` and
        ``pvalue``. The first model is compared with each baseline on the same rows,
        and then with itself between subgroups.
    counts_ : dict of arrays
        ``model``, ``subgroup``, ``n_rows``, ``n_positive``, ``threshold``, and the
        confusion counts ``tp``, ``fp``, ``fn`` and ``tn``, which are sums of weights.
        ``threshold`` is NaN if it is unknown or differs between folds.
    predictions_ : dict of arrays
        For each ``model`` and each ``row`` (a position in the input): the ``fold``
        if cross-validated, ``y_true``, the ``score`` (the probability of `pos_label`
        if there is one), the ``ranking`` that the AUC is computed from, and
        ``flagged``, which is 1, 0, or NaN without a cut-off.
    net_benefit_ : dict of arrays
        For each ``model`` with probabilities and each ``threshold`` from 0.01 to
        0.99: its ``net_benefit``, and ``treat_all``, that of flagging every row.
    notes_ : list of str
        What is too small to trust, and what else to know before quoting a figure.

    Examples
    --------
    >>> from sklearn_aucmlp import ROCReport
    >>> y = [0, 0, 0, 1, 0, 1, 1, 1]
    >>> report = ROCReport.from_predictions(y, [1, 2, 3, 4, 5, 6, 7, 8], threshold=4)
    >>> report.metrics_["metric"][0], float(report.metrics_["value"][0])
    ('auc', 0.9375)
    """

    def __init__(self, evaluation: Evaluation, random_state: Any = None) -> None:
        if not isinstance(evaluation, Evaluation):
            raise TypeError(
                "Make a report with ROCReport.from_cross_validation, "
                "ROCReport.from_estimator or ROCReport.from_predictions."
            )
        self._evaluation = evaluation
        rng = check_random_state(0 if random_state is None else random_state)
        self._seed = int(rng.randint(2**31 - 1))
        self.metrics_, self.counts_ = measure_models(evaluation)
        self.comparisons_ = compare_all(evaluation)
        self.predictions_ = list_predictions(evaluation)
        self.net_benefit_ = net_benefits(evaluation)
        self.notes_ = write_notes(evaluation, self.metrics_)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: Any,
        *,
        threshold: Any = None,
        probability: Any = "auto",
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        subgroups: Any = None,
        confidence: float = 0.95,
        random_state: Any = None,
    ) -> Self:
        """Report on scores that were not fitted to these rows.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            Labels of two classes.
        y_score : array-like of shape (n_samples,), dict or data frame
            Scores, higher for the positive class, or several by name. The first is
            compared with each of the others, which may have missing values.
        threshold : float, rule or dict, default=None
            A row is flagged when its score is at least this. A dict gives each name
            its own. A rule of :func:`~sklearn_aucmlp.metrics.find_threshold` is
            applied to these same rows, which flatters it. None leaves out the rates.
        probability : "auto", bool or dict, default="auto"
            Whether the scores are probabilities of `pos_label`, and so have a
            calibration. "auto" takes them to be if they lie in [0, 1] and are not all
            0 or 1. A dict gives each name its own.
        pos_label : label, default=None
            The positive class. None means the greater label.
        sample_weight : array-like of shape (n_samples,), default=None
            Repeat counts. With `groups`, their scale does not matter.
        groups : array-like of shape (n_samples,), default=None
            Labels, such as patients, of rows that belong together. The intervals
            then take the groups as independent, not the rows.
        subgroups : array-like of shape (n_samples,), dict or data frame, default=None
            Labels, such as the sex, for each of which the figures are given again.
            A dict or frame holds several such vectors, of up to 100 labels each.
        confidence : float, default=0.95
            The level of the intervals, in (0, 1).
        random_state : int, RandomState or None, default=None
            Seeds the resampling behind the ROC curve's band. None means a fixed seed.

        Returns
        -------
        ROCReport
            The report.
        """
        rows = sources.Arguments(
            y_true, pos_label, sample_weight, groups, subgroups, confidence
        )
        return cls(
            sources.from_scores(rows, y_score, threshold, probability), random_state
        )

    @classmethod
    def from_estimator(
        cls,
        fitted: Any,
        X: Any,
        y: ArrayLike,
        *,
        baselines: Any = None,
        name: str | None = None,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        subgroups: Any = None,
        confidence: float = 0.95,
        random_state: Any = None,
    ) -> Self:
        """Report on a fitted classifier, on rows that it has not seen.

        Parameters
        ----------
        fitted : classifier
            It needs ``decision_function`` or ``predict_proba``. Its ``predict`` says
            which rows are flagged.
        X : array-like, data frame or sparse matrix
            The test rows.
        y : array-like of shape (n_samples,)
            Their labels, of two classes.
        baselines : dict, default=None
            What to compare with, by name: fitted classifiers, or vectors of scores
            such as a biomarker. A vector is higher for the positive class and may
            have missing values. It gets an AUC and an average precision only.
        name : str, default=None
            What to call the model. None means the name of its class.
        pos_label : label, default=None
            The positive class. None means the model's own ``pos_label``, or else the
            greater label.
        sample_weight, groups, subgroups, confidence, random_state
            As in :meth:`from_predictions`.

        Returns
        -------
        ROCReport
            The report.
        """
        rows = sources.Arguments(
            y, pos_label, sample_weight, groups, subgroups, confidence
        )
        return cls(sources.from_fitted(rows, fitted, X, baselines, name), random_state)

    @classmethod
    def from_cross_validation(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        cv: Any = 5,
        baselines: Any = None,
        name: str | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        subgroups: Any = None,
        confidence: float = 0.95,
        random_state: Any = None,
    ) -> Self:
        """Report on a whole procedure, by fitting it anew on each fold.

        Each row is judged by its own fold's model and cut-off, so a search or a
        :class:`ROCModelSelector` is judged with its choices. The intervals are meant
        for the model that the procedure gives on all rows.

        Parameters
        ----------
        estimator : classifier
            It is cloned, and needs ``decision_function`` or ``predict_proba``.
        X : array-like, data frame or sparse matrix
            Whatever the classifiers take. Its rows margin them unconverted.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        cv : int, splitter or iterable of splits, default=5
            As in :class:`ROCModelSelector`. A row that is tested several times still
            counts once.
        baselines : dict, default=None
            As in :meth:`from_estimator`, but classifiers are fitted on the same folds.
        name : str, default=None
            What to call the model. None means the name of its class.
        n_jobs : int, default=None
            The number of fits to run at once, on joblib's active backend.
        verbose : int, default=0
            1 shows a progress bar of the fits.
        pos_label, subgroups, confidence
            As in :meth:`from_estimator`.
        sample_weight, groups : array-like of shape (n_samples,), default=None
            As in :meth:`from_predictions`. They also go to each ``fit`` that takes
            them, and a group's rows stay in one fold.
        random_state : int, RandomState or None, default=None
            Shuffles the folds of an integer `cv`, which None leaves in order, and
            seeds the ROC curve's band. The classifiers keep their own seeds.

        Returns
        -------
        ROCReport
            The report.
        """
        check_running(n_jobs, verbose)
        rows = sources.Arguments(
            y, pos_label, sample_weight, groups, subgroups, confidence
        )
        evaluation = sources.from_folds(
            rows,
            estimator,
            X,
            baselines,
            name,
            cv=cv,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        return cls(evaluation, random_state)

    def plot(self) -> Any:
        """Draw the ROC curves, precision against recall, calibration and net benefit.

        The last two are left out if no model gives probabilities. The band holds the
        first model's sensitivity at each specificity, one at a time.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure.
        """
        return Plots(self._evaluation, self._seed).figure()

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write the tables, plots and method as one page that needs no other file.

        The page lists no single rows. Without matplotlib, it has no plots.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        document = page.write_document(self._repr_html_(), self._tables().models[0])
        Path(path).write_text(document, encoding="utf-8", errors="xmlcharrefreplace")

    def __getstate__(self) -> dict[str, Any]:
        plain = self._evaluation.to_state()
        return vars(self) | {"_evaluation": plain, "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {"_format_version": 2} | state  # which had no number
        vars(self).update(migrated(state, "ROCReport", {2: report_from_2}))
        self._evaluation = Evaluation.from_state(vars(self)["_evaluation"])

    def __repr__(self) -> str:
        return write_text(headline(self._evaluation), self._tables(), self.notes_)

    def _repr_html_(self) -> str:
        return page.write_fragment(
            self._evaluation, self._tables(), self.notes_, self._seed
        )

    def _tables(self) -> Tables:
        return Tables(self._evaluation, self.metrics_, self.counts_, self.comparisons_)
