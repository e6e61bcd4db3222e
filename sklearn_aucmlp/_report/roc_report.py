"""The report class, which computes its tables once and prints or draws them later."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from .._estimator.base import FORMAT_VERSION
from .._utils.columns import as_columns
from .._utils.parameters import check_n_jobs_and_verbose
from . import migration, sources
from .arguments import Arguments, Baselines, named_entries
from .bands import measure_bands
from .columns import ColumnSummary
from .comparisons import compare_all
from .curves import net_benefits
from .evaluation import Evaluation
from .heterogeneity import pool_models
from .inputs import Probability, Vectors
from .metrics import list_predictions, measure_models, tabulate_folds
from .notes import write_notes
from .operating_points import (
    Point,
    cut_at_points,
    measure_leads,
    measure_points,
    read_points,
)
from .render import page
from .render.methods import describe_methods
from .render.plots import Plots
from .render.tables import Tables
from .render.text import write_text
from .stability import Stability
from .wording import band_names, point_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class ROCReport:
    """A model's ranking, rates and calibration, with confidence intervals.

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
        ``ppv``, ``npv``, ``brier``, ``calibration_slope``, ``calibration_intercept``
        and ``observed_expected``. One that does not apply is left out. Limits that are
        withheld are NaN, and a note says why.
    comparisons_ : dict of arrays
        The AUC of ``model`` in ``subgroup`` minus that of ``baseline`` in
        ``baseline_subgroup``: ``n_rows``, ``difference``, ``lower``, ``upper`` and
        ``pvalue``, and the two sides, ``auc`` and ``baseline_auc``. The first model is
        compared with each baseline on the rows that they share, and then with itself
        between subgroups. ``added_value_pvalue`` is that of a one-sided test of whether
        the model's scores tell anything about the outcome that the baseline's do not.
        It is NaN between subgroups.
    counts_ : dict of arrays
        ``model``, ``subgroup``, ``n_rows``, ``n_positive``, ``threshold``, and the
        confusion counts ``tp``, ``fp``, ``fn`` and ``tn``, which are sums of weights.
        ``threshold`` is NaN if it is unknown or differs between folds.
    folds_ : dict of arrays
        ``model``, ``fold``, ``n_rows``, ``n_positive``, ``auc``, ``threshold``,
        ``sensitivity``, ``specificity`` and, if the folds are by site, the ``site``.
        It is empty without cross-validation.
    heterogeneity_ : dict of arrays
        For each ``model``, the ``metric`` pooled by random effects: ``value``,
        ``lower``, ``upper``, ``i_squared`` (from 0 to 1), and ``prediction_lower`` and
        ``prediction_upper`` for a new site. The metrics are ``auc``,
        ``calibration_slope`` and ``observed_expected``. ``by`` is ``"site"`` for
        `sites` or folds by site, and else the name of the subgroups, or ``"subgroup"``
        if they have none. The printout and the page show only sites. It is empty with
        fewer than three sites or labels.
    columns_ : dict of arrays
        Each ``feature`` of ``X`` and its ``type``. ``negative`` and ``positive`` give,
        as text, its median and quartiles in that class, or the count and share of each
        of up to ten levels. ``missing`` is a share. ``auc`` is its AUC alone, in the
        better direction and on the rows that have it. Free text is not described, and
        a column that the first model does not read has only the type ``"ignore"``. It
        is empty without ``X``, or if that is sparse or has over 2,000 columns.
    operating_points_ : dict of arrays
        ``model``, ``subgroup``, ``point`` (as text), ``threshold``, ``metric``,
        ``value``, ``lower`` and ``upper``. The metrics are ``flagged`` (a share),
        ``sensitivity``, ``specificity``, ``ppv``, ``npv``, ``positive_lr``,
        ``negative_lr`` and, at a risk, ``net_benefit``.
    bands_ : dict of arrays
        For each ``model``, the bands of scores between its operating points, or else
        between deciles: from ``lower`` to under ``upper``, the ``share`` of rows, their
        ``observed`` share of positives with ``observed_lower`` and ``observed_upper``,
        and the ``likelihood_ratio``. If each fold has its own cut-offs, those decide a
        row's band, and the limits shown are the ones for all rows.
    stability_ : dict of arrays
        For each cross-validated ``model``: ``risk_sd``, the root mean square of the
        standard deviation of a row's risk between the folds' fits, and
        ``decisions_changed``, the share of rows that two of them flag differently. It
        is empty without at least two folds.
    net_benefit_leads_ : dict of arrays
        The first ``model``'s lead in each ``subgroup`` and at each ``point`` that is a
        risk, over each ``baseline`` that has risks or a cut-off and over
        ``"(flag all)"``: the ``difference``, with paired limits ``lower`` and
        ``upper``.
    predictions_ : dict of arrays
        For each ``model`` and each ``row`` (a position in the input): the ``fold``
        if cross-validated, ``y_true``, the ``score`` (the probability of `pos_label`
        if there is one), the ``ranking`` that the curves are drawn from, and
        ``flagged``, which is 1, 0, or NaN without a cut-off.
    net_benefit_ : dict of arrays
        For each ``model`` with probabilities and each ``threshold`` from 0.01 to
        0.99: its ``net_benefit``, and ``treat_all``, that of flagging every row. All
        net benefits are measured on the rows for which every such model has a risk.
    notes_ : list of str
        What was left out and why, and what looks like a mistake in the input.

    Examples
    --------
    >>> from sklearn_aucmlp import ROCReport
    >>> y = [0, 0, 0, 1, 0, 1, 1, 1]
    >>> report = ROCReport.from_predictions(y, [1, 2, 3, 4, 5, 6, 7, 8], threshold=4)
    >>> report.metrics_["metric"][0], float(report.metrics_["value"][0])
    ('auc', 0.9375)
    """

    def __init__(
        self,
        evaluation: Evaluation,
        random_state: int | np.random.RandomState | None = None,
        points: Sequence[Point] = (),
    ) -> None:
        if not isinstance(evaluation, Evaluation):
            raise TypeError(
                "Make a report with ROCReport.from_cross_validation, "
                "ROCReport.from_estimator or ROCReport.from_predictions."
            )
        evaluation.forget_small_subgroups()
        self._evaluation = evaluation
        rng = check_random_state(0 if random_state is None else random_state)
        self._seed = int(rng.randint(2**31 - 1))
        self.metrics_, self.counts_ = measure_models(evaluation)
        self.comparisons_ = compare_all(evaluation)
        self.predictions_ = list_predictions(evaluation)
        self.net_benefit_ = net_benefits(evaluation)
        self.folds_ = tabulate_folds(evaluation)
        cuts = cut_at_points(evaluation, points)
        self.operating_points_ = measure_points(evaluation, cuts)
        self.net_benefit_leads_ = measure_leads(evaluation, points)
        self.bands_ = measure_bands(evaluation, cuts)
        self.heterogeneity_ = pool_models(evaluation)
        self.stability_ = evaluation.stability or as_columns(Stability._fields, [])
        self.columns_ = evaluation.columns or as_columns(ColumnSummary._fields, [])
        self.notes_ = write_notes(evaluation, self.metrics_)
        # The wording is stored as text, so that a saved report still describes the
        # methods that it was made by after they have changed.
        self._point_titles = {str(point): point_title(point) for point in points}
        self._band_names = band_names(points)
        self._methods = describe_methods(evaluation, points)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: Vectors,
        *,
        threshold: sources.Thresholds | None = None,
        probability: Probability | Mapping[str, Probability] = "auto",
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        repeat_counts: bool = False,
        groups: ArrayLike | None = None,
        subgroups: Vectors | None = None,
        sites: ArrayLike | None = None,
        confidence: float = 0.95,
        random_state: int | np.random.RandomState | None = None,
        prevalence: float | None = None,
        operating_points: Point | Sequence[Point] | None = None,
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
            applied to these same rows, and the intervals of the rates allow for that.
            None leaves out the rates.
        probability : "auto", bool or dict, default="auto"
            Whether the scores are probabilities of `pos_label`, and so have a
            calibration. "auto" takes them to be if they lie in [0, 1] and are not all
            0 or 1. A dict gives each name its own.
        pos_label : label, default=None
            The positive class. It is required unless the labels say which is positive,
            as 0 and 1 or "no" and "yes" do.
        sample_weight : array-like of shape (n_samples,), default=None
            Sampling weights. Each row is one observation, and their scale does not
            matter.
        repeat_counts : bool, default=False
            If True, a weight of 3 stands for three rows.
        groups : array-like of shape (n_samples,), default=None
            Labels, such as patients, of rows that belong together. The intervals
            then take the groups as independent, not the rows.
        subgroups : array-like of shape (n_samples,), dict or data frame, default=None
            Labels, such as the sex, for each of which the figures are given again.
            A dict or frame holds several such vectors, of up to 100 labels each. A
            label with under ten rows is left out.
        sites : array-like of shape (n_samples,) or str, default=None
            Each row's site, such as its hospital, or the name of one of the
            `subgroups`. The figures are pooled over three to 100 sites, with a
            prediction for a new one.
        confidence : float, default=0.95
            The level of the intervals, in (0, 1).
        random_state : int, RandomState or None, default=None
            Seeds the resampling behind the ROC curve's band. None means a fixed seed.
        prevalence : float, default=None
            The share of `pos_label` in the population, if the classes were sampled
            apart, as cases and controls are. Every figure but the counts, and every
            cut-off rule, is then for that population. The given risks are assumed to be
            for it too. Weights still count within each class.
        operating_points : list of floats or rules, default=None
            Risks from which one would act, or cut-off rules as for `threshold`.

        Returns
        -------
        ROCReport
            The report.
        """
        given = Arguments(
            y=y_true,
            sample_weight=sample_weight,
            groups=groups,
            subgroups=subgroups,
            sites=sites,
            pos_label=pos_label,
            repeat_counts=repeat_counts,
            confidence=confidence,
            prevalence=prevalence,
        )
        points = read_points(operating_points)
        evaluation = sources.from_scores(given, y_score, threshold, probability)
        return cls(evaluation, random_state, points)

    @classmethod
    def from_estimator(
        cls,
        fitted: BaseEstimator,
        X: Any,
        y: ArrayLike,
        *,
        baselines: Baselines | None = None,
        name: str | None = None,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        repeat_counts: bool = False,
        groups: ArrayLike | None = None,
        subgroups: Vectors | None = None,
        sites: ArrayLike | None = None,
        confidence: float = 0.95,
        random_state: int | np.random.RandomState | None = None,
        prevalence: float | None = None,
        operating_points: Point | Sequence[Point] | None = None,
    ) -> Self:
        """Report on a fitted classifier, on rows that it has not seen.

        Parameters
        ----------
        fitted : classifier
            It needs ``decision_function`` or ``predict_proba``. Its ``predict`` says
            which rows are flagged.
        X : array-like, data frame or sparse matrix
            The test rows. Without `groups`, the intervals count copies of a row once.
            If they are the training rows of one of our estimators, it warns.
        y : array-like of shape (n_samples,)
            Their labels, of two classes.
        baselines : dict, default=None
            What to compare with, by name: fitted classifiers, or vectors of scores
            such as a biomarker. A vector is higher for the positive class and may
            have missing values. One that lies in [0, 1] and is not all 0 or 1 is taken
            for a risk score, and also gets its calibration and net benefit. A baseline
            without a cut-off of its own gets the model's ``threshold``.
        name : str, default=None
            What to call the model. None means the name of its class.
        pos_label : label, default=None
            The positive class. None means the model's own ``pos_label``, or else the
            one that the labels say is positive.
        sample_weight, repeat_counts, groups, subgroups, confidence, random_state
            As in :meth:`from_predictions`.
        sites, prevalence, operating_points
            As in :meth:`from_predictions`.

        Returns
        -------
        ROCReport
            The report.
        """
        given = Arguments(
            y=y,
            sample_weight=sample_weight,
            groups=groups,
            subgroups=subgroups,
            sites=sites,
            pos_label=pos_label,
            repeat_counts=repeat_counts,
            confidence=confidence,
            prevalence=prevalence,
        )
        points = read_points(operating_points)
        entries = named_entries(fitted, baselines, name)
        return cls(sources.from_fitted(given, entries, X), random_state, points)

    @classmethod
    def from_cross_validation(
        cls,
        estimator: BaseEstimator,
        X: Any,
        y: ArrayLike,
        *,
        cv: Any = 5,
        baselines: Baselines | None = None,
        name: str | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        repeat_counts: bool = False,
        groups: ArrayLike | None = None,
        subgroups: Vectors | None = None,
        sites: ArrayLike | None = None,
        confidence: float = 0.95,
        random_state: int | np.random.RandomState | None = None,
        prevalence: float | None = None,
        operating_points: Point | Sequence[Point] | None = None,
    ) -> Self:
        """Report on a whole procedure, by fitting it anew on each fold.

        Each row is judged by its own fold's model and cut-off, so a search or a
        :class:`ROCModelSelector` is judged with its choices. The intervals are meant
        for the model that the procedure gives on all rows. With folds by time, or a
        single split, they are for the folds' own models.

        Parameters
        ----------
        estimator : classifier
            It is cloned, and needs ``decision_function`` or ``predict_proba``.
        X : array-like, data frame or sparse matrix
            Whatever the classifiers take. Its rows reach them unconverted.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        cv : int, splitter or iterable of splits, default=5
            An integer means that many shuffled, stratified folds, which keep each group
            whole. A splitter, such as one by site or by time, is taken as it is, but
            only one by time may split a group. No fit is tested on a copy of one of its
            training rows. A row that is tested several times still counts once.
        baselines : dict, default=None
            As in :meth:`from_estimator`, but classifiers are fitted on the same folds.
        name : str, default=None
            What to call the model. None means the name of its class.
        n_jobs : int, default=None
            The number of fits to run at once, on joblib's active backend.
        verbose : int, default=0
            1 shows a progress bar of the fits.
        pos_label, repeat_counts, subgroups, sites, confidence
            As in :meth:`from_estimator`.
        sample_weight, groups : array-like of shape (n_samples,), default=None
            As in :meth:`from_predictions`. They also go to each ``fit`` that takes
            them. A wrapper that keeps groups from an estimator of ours is refused.
        random_state : int, RandomState or None, default=None
            Seeds the folds of an integer `cv` and the ROC curve's band. None means a
            fixed seed. The classifiers keep their own seeds.
        prevalence, operating_points
            As in :meth:`from_predictions`. A `prevalence` of None means the
            classifier's own, if it has one. The report's prevalence is not passed to
            the fits. A ``TopShare`` is applied within each fold. Any other rule
            chooses a fold's cut-off on the held-out scores of the other folds.

        Returns
        -------
        ROCReport
            The report.
        """
        check_n_jobs_and_verbose(n_jobs, verbose)
        given = Arguments(
            y=y,
            sample_weight=sample_weight,
            groups=groups,
            subgroups=subgroups,
            sites=sites,
            pos_label=pos_label,
            repeat_counts=repeat_counts,
            confidence=confidence,
            prevalence=prevalence,
        )
        points = read_points(operating_points)
        entries = named_entries(estimator, baselines, name)
        evaluation = sources.from_folds(
            given, entries, X, cv=cv, seed=random_state, n_jobs=n_jobs, verbose=verbose
        )
        return cls(evaluation, random_state, points)

    def plot(
        self,
        panels: str | Sequence[str] | None = None,
        *,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> "Figure":
        """Draw the ROC curves, precision against recall, calibration and net benefit.

        The band around the first model's ROC curve is a pointwise interval of its
        sensitivity.

        Parameters
        ----------
        panels : str or list of str, default=None
            Any of "roc", "precision", "calibration" and "net_benefit". The last two
            need a model that gives probabilities. None means all that can be drawn.
        ax : matplotlib.axes.Axes or array of them, default=None
            One axes for each panel. None means a new figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that was drawn on.
        """
        plots = Plots(self._evaluation, self._seed)
        chosen = plots.check(panels)
        return plots.figure(chosen) if ax is None else plots.on_axes(chosen, ax)

    def save_html(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        outcome: str | None = None,
    ) -> None:
        """Write the participants, model, results and methods as one page.

        The page needs no other file, and lists no single rows. Without matplotlib, it
        has no plots.

        Parameters
        ----------
        path : str or path
            The file to write. If that fails, an older one stays whole.
        title : str, default=None
            The page's heading. None means one with the first model's name.
        outcome : str, default=None
            What the positive rows had, such as "a relapse within a year".
        """
        for name, text in {"title": title, "outcome": outcome}.items():
            if not (text is None or isinstance(text, str)):
                raise ValueError(f"{name} must be a string or None; got {text!r}.")
        contents = self._contents(title, outcome)
        document = page.write_document(page.write_fragment(contents), contents.title)
        page.save_document(document, path)

    def __getstate__(self) -> dict[str, Any]:
        plain = self._evaluation.to_state()
        return vars(self) | {"_evaluation": plain, "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = migration.current_state(state)
        vars(self).update(state)
        self._evaluation = Evaluation.from_state(state["_evaluation"])

    def __repr__(self) -> str:
        return write_text(self._evaluation, self._tables(), self.notes_)

    def _repr_html_(self) -> str:
        return page.write_fragment(self._contents())

    def _tables(self) -> Tables:
        return Tables(
            self._evaluation,
            metrics=self.metrics_,
            counts=self.counts_,
            comparisons=self.comparisons_,
            folds=self.folds_,
            points=self.operating_points_,
            leads=self.net_benefit_leads_,
            bands=self.bands_,
            heterogeneity=self.heterogeneity_,
            point_titles=self._point_titles,
            band_names=self._band_names,
        )

    def _contents(
        self, title: str | None = None, outcome: str | None = None
    ) -> page.Contents:
        return page.Contents(
            evaluation=self._evaluation,
            tables=self._tables(),
            columns=self.columns_,
            stability=self.stability_,
            notes=self.notes_,
            methods=self._methods,
            seed=self._seed,
            title=title or f"ROC report: {self._evaluation.first_name}",
            outcome=outcome,
        )
