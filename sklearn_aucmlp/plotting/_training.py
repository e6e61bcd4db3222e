"""Plot a classifier's training loss and validation AUC by epoch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from sklearn.utils.validation import check_is_fitted

from .._classifier import AUCMLPClassifier
from .._utils.plotting import new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


class TrainingCurveDisplay:
    """The training loss and the validation AUC after each epoch.

    Use :meth:`from_estimator` to make one.

    Parameters
    ----------
    loss_curve : sequence of float
        The training loss of each epoch.
    validation_scores : sequence of float, default=None
        The validation AUC of each epoch, if there was validation.
    best_iter : int, default=None
        The epoch, counted from 1, whose weights were kept. It may follow the peak of
        the validation AUC, since a later epoch that is about as good is preferred.

    Attributes
    ----------
    figure_ : matplotlib.figure.Figure
        The figure.
    ax_ : matplotlib.axes.Axes
        The axes of the loss.
    validation_ax_ : matplotlib.axes.Axes or None
        The twin axes of the validation AUC.
    lines_ : list of matplotlib.lines.Line2D
        The loss curve, then the validation curve if there is one.
    """

    def __init__(
        self,
        *,
        loss_curve: Sequence[float],
        validation_scores: Sequence[float] | None = None,
        best_iter: int | None = None,
    ) -> None:
        self.loss_curve = loss_curve
        self.validation_scores = validation_scores
        self.best_iter = best_iter

    @classmethod
    def from_estimator(
        cls, estimator: AUCMLPClassifier, *, ax: Axes | None = None
    ) -> Self:
        """Plot the history of a fitted classifier.

        Parameters
        ----------
        estimator : AUCMLPClassifier
            A fitted classifier.
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        TrainingCurveDisplay
            The display.
        """
        check_is_fitted(estimator)
        if not (hasattr(estimator, "loss_curve_") and hasattr(estimator, "best_iter_")):
            raise ValueError(
                "estimator must be an AUCMLPClassifier; got a "
                f"{type(estimator).__name__}. Pass a pipeline's last step, or a "
                "search's best_estimator_."
            )
        return cls(
            loss_curve=estimator.loss_curve_,
            validation_scores=estimator.validation_scores_,
            best_iter=estimator.best_iter_,
        ).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        TrainingCurveDisplay
            The display.
        """
        if ax is None:
            ax = new_figure(6.4, 4.4).subplots()
        self.lines_ = [_draw(ax, self.loss_curve, "Training loss", "C0")]
        self.validation_ax_ = None
        if self.validation_scores is not None:
            twin = ax.twinx()
            self.validation_ax_ = twin
            self.lines_ += [_draw(twin, self.validation_scores, "Validation AUC", "C1")]
        entries = list(self.lines_)
        if self.best_iter:
            label = f"Kept epoch ({self.best_iter})"
            entries += [ax.axvline(self.best_iter, color="0.4", ls=":", label=label)]
        ax.set_xlabel("Epoch")
        ax.locator_params(axis="x", integer=True)
        # The legend goes above the axes, since the two curves leave no corner free.
        ax.legend(
            handles=entries,
            ncols=len(entries),
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            fontsize="small",
            frameon=False,
        )
        self.ax_ = ax
        self.figure_ = ax.figure
        return self


def _draw(ax: Axes, values: Sequence[float], label: str, color: str) -> Line2D:
    ax.set_ylabel(label, color=color)
    ax.ticklabel_format(axis="y", useOffset=False)
    marker = "." if len(values) < 30 else None
    epochs = range(1, len(values) + 1)
    return ax.plot(epochs, values, color=color, marker=marker, label=label)[0]
