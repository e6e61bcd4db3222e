"""Plot ROC curves and their cut-offs, for a selector's candidates or any scores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._report.inputs import for_each, named_scores
from .._selector import ROCModelSelector
from .._table.target import require_pos_label
from .._utils.plotting import draw_legend, new_figure
from .._utils.typing import Array
from ..metrics._roc import curve_and_point, roc_points
from ..metrics._rules import Rule, depends_on_pos_label, is_rule
from ..metrics._threshold import cut_off_on
from ..metrics._validation import check_ranking
from ._common import line_styles, ranked_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


class ROCCurvesDisplay:
    """ROC curves, each with a dot at its cut-off.

    Use :meth:`from_estimator` for the out-of-fold curves of a selector's candidates,
    or :meth:`from_predictions` for any scores.

    Parameters
    ----------
    names : list of str
        The candidates, the chosen one first.
    fpr, tpr : list of ndarray of shape (n_points,)
        Each candidate's curve.
    cut_points : list of ndarray of shape (2,)
        Each candidate's false and true positive rate at its cut-off; NaN for none.
    chosen : bool, default=True
        Whether to mark the first curve as the chosen one.

    Attributes
    ----------
    figure_ : matplotlib.figure.Figure
        The figure.
    ax_ : matplotlib.axes.Axes
        The axes.
    lines_ : list of matplotlib.lines.Line2D
        The curves, in the order of `names`.
    """

    def __init__(
        self,
        *,
        names: Sequence[str],
        fpr: Sequence[Array],
        tpr: Sequence[Array],
        cut_points: Sequence[Array],
        chosen: bool = True,
    ) -> None:
        self.names = names
        self.fpr = fpr
        self.tpr = tpr
        self.cut_points = cut_points
        self.chosen = chosen

    @classmethod
    def from_estimator(
        cls,
        selector: ROCModelSelector,
        *,
        ax: Axes | None = None,
        n_highlighted: int = 5,
    ) -> Self:
        """Plot the candidates of a fitted selector.

        Parameters
        ----------
        selector : ROCModelSelector
            A fitted selector. Candidates that failed are left out.
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.
        n_highlighted : int, default=5
            How many of the best candidates get a colour and a name.

        Returns
        -------
        ROCCurvesDisplay
            The display.
        """
        names, curves = ranked_curves(selector)
        display = cls._from_curves(names, curves, chosen=True)
        return display.plot(ax, n_highlighted=n_highlighted)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike | Mapping[str, ArrayLike],
        *,
        threshold: float | Rule | Mapping[str, float | Rule] | None = None,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        ax: Axes | None = None,
        n_highlighted: int = 10,
    ) -> Self:
        """Plot one or several scores of the same rows.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            Labels of two classes.
        y_score : array-like of shape (n_samples,), or dict of them
            Scores, higher for the positive class, or ``{name: scores}``.
        threshold : float, cut-off rule or dict of them, default=None
            Where to put each curve's dot: at a number, or by a rule of
            :func:`~sklearn_aucmlp.metrics.find_threshold`. ``{name: threshold}`` gives
            some of the curves their own. None draws no dots.
        pos_label : label, default=None
            The positive class, as in :func:`~sklearn_aucmlp.metrics.find_threshold`.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights.
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.
        n_highlighted : int, default=10
            How many of the first scores get a colour and a name.

        Returns
        -------
        ROCCurvesDisplay
            The display.
        """
        scores = named_scores(y_score, "score")
        names = [each.name for each in scores]
        thresholds = for_each(threshold, "threshold", names, None)
        curves = []
        for name, argument, values in scores:
            target, score = check_ranking(
                y_true,
                values,
                pos_label=pos_label,
                sample_weight=sample_weight,
                score_name=argument,
            )
            if not target.has_both_classes:
                raise ValueError("y_true has only one class; a ROC curve needs both.")
            rule = thresholds[name]
            if is_rule(rule) and depends_on_pos_label(rule):
                require_pos_label(target, pos_label, f"the rule {rule}")
            cut = cut_off_on(target, score, rule, "threshold")
            curves.append(curve_and_point(roc_points(target, score), cut))
        display = cls._from_curves(names, curves, chosen=False)
        return display.plot(ax, n_highlighted=n_highlighted)

    @classmethod
    def _from_curves(
        cls, names: list[str], curves: list[dict[str, Array]], *, chosen: bool
    ) -> Self:
        return cls(
            names=names,
            fpr=[curve["fpr"] for curve in curves],
            tpr=[curve["tpr"] for curve in curves],
            cut_points=[curve["cut_point"] for curve in curves],
            chosen=chosen,
        )

    def plot(self, ax: Axes | None = None, *, n_highlighted: int = 5) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.
        n_highlighted : int, default=5
            How many of the first candidates get a colour and a name.

        Returns
        -------
        ROCCurvesDisplay
            The display.
        """
        styles = line_styles(self.names, n_highlighted, chosen=self.chosen)
        if ax is None:
            ax = new_figure(5.6, 5.4).subplots()
        self.lines_: list[Line2D] = []
        for rank, style in enumerate(styles):
            self.lines_ += ax.plot(self.fpr[rank], self.tpr[rank], **style)
            dot = {"color": style["color"], "markersize": 3, "zorder": 1}
            if rank < n_highlighted:  # A large dot, above all curves.
                dot.update(markersize=9, mec="white", zorder=style["zorder"] + 2)
            fpr, tpr = self.cut_points[rank]
            ax.plot(fpr, tpr, marker="o", **dot)
        ax.plot([0, 1], [0, 1], color="0.4", linestyle=":", linewidth=1, zorder=0)
        if not np.isnan(self.cut_points).all():
            ax.plot([], [], "o", color="0.3", label="cut-off")
        ax.set_xlabel("False positive rate (1 - specificity)")
        ax.set_ylabel("True positive rate (sensitivity)")
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
        draw_legend(ax, loc="lower right", fontsize="small", framealpha=1)
        self.ax_ = ax
        self.figure_ = ax.figure
        return self
