"""Plot the densities of ROC differences, as in Mwitondi and others' Figure 2."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy.stats import norm

from .._estimator.base import cut_off_of
from .._selector import ROCModelSelector
from .._utils.plotting import draw_legend, new_figure
from .._utils.typing import Array
from ..metrics._kde import GRID, N_STEPS, smooth_differences, smooth_steps
from ._common import check_sweep, line_styles, ranked_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEP_CENTRES = (GRID[1:] + GRID[:-1]) / 2
_RUG_QUANTILES = (np.arange(40) + 0.5) / 40  # A tick stands for a fortieth of a class.
_RUG_HEIGHT = 0.035  # as a share of the height of the curves
_Q_LABEL = "q = (TPR + FPR) / 2"


class _Candidates(NamedTuple):
    """What each panel draws."""

    differences: Array  # (n_candidates, 129)
    styles: list[dict[str, Any]]
    n_highlighted: int  # The first candidates also get rugs and dots.


class ROCDifferencesDisplay:
    """Densities of the candidates' ROC differences, with a column for each bandwidth.

    The top row has the densities of the sequential TP differences (solid) and FP
    differences (dashed) along the ROC curve: the further apart, the better the classes
    separate. Their rugs, TP above and FP below, mark equal shares of each class. The
    middle row has the smoothed D = TPR - FPR, whose peak is the separation. The bottom
    row has the density of the values of D, with those values as its rug.

    Use :meth:`from_estimator` to make one.

    Parameters
    ----------
    names : list of str
        The candidates, the chosen one first.
    differences : ndarray of shape (n_candidates, 129)
        D on an even grid of q = (TPR + FPR) / 2.
    bandwidths : ndarray of shape (n_bandwidths,)
        The bandwidths.

    Attributes
    ----------
    figure_ : matplotlib.figure.Figure
        The figure.
    axes_ : ndarray of matplotlib.axes.Axes, of shape (3, n_bandwidths)
        The panels.
    """

    def __init__(
        self, *, names: Sequence[str], differences: Array, bandwidths: Array
    ) -> None:
        self.names = names
        self.differences = differences
        self.bandwidths = bandwidths

    @classmethod
    def from_estimator(
        cls,
        selector: ROCModelSelector,
        *,
        bandwidths: Sequence[float] = (0.2, 0.1, 0.025),
        ax: Axes | Array | None = None,
        n_highlighted: int = 3,
    ) -> Self:
        """Plot the candidates of a fitted selector, averaged over its folds.

        Parameters
        ----------
        selector : ROCModelSelector
            A fitted selector. Candidates that failed are left out.
        bandwidths : sequence of float, default=(0.2, 0.1, 0.025)
            One for each column.
        ax : Axes or array of Axes of shape (3, n_bandwidths), default=None
            The panels, or one Axes to divide into them. None makes a new figure.
        n_highlighted : int, default=3
            How many of the best candidates get a colour, a name and rugs.

        Returns
        -------
        ROCDifferencesDisplay
            The display.
        """
        names, curves = ranked_curves(selector)
        differences = np.array([c["fold_differences"].mean(axis=0) for c in curves])
        if cut_off_of(selector).pos_index == 0:
            # The differences are stored for classes_[1]. The other class has the same
            # values, in the order of 1 - q.
            differences = differences[:, ::-1]
        sweep = check_sweep(bandwidths)
        display = cls(names=names, differences=differences, bandwidths=sweep)
        return display.plot(ax, n_highlighted=n_highlighted)

    def plot(self, ax: Axes | Array | None = None, *, n_highlighted: int = 3) -> Self:
        """Draw the panels.

        Parameters
        ----------
        ax : Axes or array of Axes of shape (3, n_bandwidths), default=None
            The panels, or one Axes to divide into them. None makes a new figure.
        n_highlighted : int, default=3
            How many of the first candidates get a colour, a name and rugs.

        Returns
        -------
        ROCDifferencesDisplay
            The display.
        """
        styles = line_styles(self.names, n_highlighted)
        axes = _panels(ax, len(self.bandwidths))
        candidates = _Candidates(
            differences=self.differences,
            styles=styles,
            n_highlighted=min(n_highlighted, len(styles)),
        )
        for (top, middle, bottom), h in zip(axes.T, self.bandwidths, strict=True):
            _draw_classes(top, candidates, h)
            _draw_smoothed(middle, candidates, h)
            _draw_values(bottom, candidates, h)
            top.set_title(f"Bandwidth {h:.3g}")
        axes[0, 0].set_ylabel("Density of TP (solid) and\nFP (dashed) differences")
        axes[1, 0].set_ylabel("Smoothed D")
        axes[2, 0].set_ylabel("Density of D")

        self.axes_ = axes
        self.figure_ = axes[0, 0].figure
        if ax is None:
            draw_legend(
                axes[1, 0],
                on_figure=True,
                loc="outside lower center",
                ncols=min(2, axes.shape[1]),
                frameon=False,
            )
        else:  # The figure belongs to the caller, so stay inside the panels.
            draw_legend(axes[1, 0], fontsize="x-small")
        return self


def _panels(ax: Any, n_columns: int) -> Array:
    """Return axes of shape (3, n_columns) from the argument ``ax`` of `plot`."""
    if ax is None:
        figure = new_figure(max(3.2 * n_columns, 5.5), 8.2)
        return figure.subplots(3, n_columns, squeeze=False)
    if hasattr(ax, "get_subplotspec"):
        ax.set_axis_off()
        if (area := ax.get_subplotspec()) is None:  # It was placed by add_axes.
            box = ax.get_position()
            area = ax.figure.add_gridspec(
                left=box.x0, right=box.x1, bottom=box.y0, top=box.y1
            )[0]
        return area.subgridspec(3, n_columns, hspace=0.3).subplots(squeeze=False)
    if np.shape(ax) == (3, n_columns) or (n_columns == 1 and np.shape(ax) == (3,)):
        return np.reshape(ax, (3, n_columns))
    raise ValueError(
        f"ax must be one Axes or have the shape (3, {n_columns}); got {np.shape(ax)}."
    )


def _draw_classes(ax: Axes, candidates: _Candidates, h: float) -> None:
    """Draw the top row: each class's density along q, at the bandwidth `h`."""
    differences, styles, n_rugs = candidates
    for rank, (curve, style) in enumerate(zip(differences, styles, strict=True)):
        tpr = GRID + curve / 2
        fpr = GRID - curve / 2
        ax.plot(_STEP_CENTRES, smooth_steps(tpr, h) * N_STEPS, "-", **style)
        ax.plot(_STEP_CENTRES, smooth_steps(fpr, h) * N_STEPS, "--", **style)
        if rank < n_rugs:
            # The two densities add up to 2. The rugs lie above and below that range.
            _draw_rug(ax, np.interp(_RUG_QUANTILES, tpr, GRID), rank, base=2, height=2)
            _draw_rug(ax, np.interp(_RUG_QUANTILES, fpr, GRID), rank, base=0, height=-2)
    ax.set(xlabel=_Q_LABEL, xlim=(0, 1), yticks=[0, 1, 2])


def _draw_smoothed(ax: Axes, candidates: _Candidates, h: float) -> None:
    """Draw the middle row: the smoothed D, with a dot at its peak."""
    differences, styles, n_dots = candidates
    smoothed = smooth_differences(differences, h)
    for rank, (curve, style) in enumerate(zip(smoothed, styles, strict=True)):
        marker = "o" if rank < n_dots else None
        ax.plot(GRID, curve, marker=marker, markevery=[curve.argmax()], **style)
    limits = min(differences.min(), 0.0), max(differences.max(), 0.05) * 1.05
    ax.set(xlabel=_Q_LABEL, xlim=(0, 1), ylim=limits)


def _draw_values(ax: Axes, candidates: _Candidates, h: float) -> None:
    """Draw the bottom row: a Gaussian kernel density of the values of D."""
    differences, styles, n_rugs = candidates
    values = np.linspace(differences.min() - 2 * h, differences.max() + 2 * h, 200)
    densities = norm.pdf(values[:, None], differences[:, None], h).mean(axis=2)
    # A candidate at chance level has a spike at 0, which must not set the scale.
    height = 1.05 * min(densities.max(), 3 * densities[:n_rugs].max())
    for rank, style in enumerate(styles):
        ax.plot(values, densities[rank], **style)
        if rank < n_rugs:
            _draw_rug(ax, differences[rank], rank, base=0, height=-height)
    ax.set_yticks([tick for tick in ax.get_yticks() if tick >= 0])
    bottom = -(n_rugs + 1) * _RUG_HEIGHT * height
    ax.set(xlabel="D = TPR - FPR", xlim=values[[0, -1]], ylim=(bottom, height))


def _draw_rug(ax: Axes, ticks: Array, rank: int, *, base: float, height: float) -> None:
    """Draw a candidate's strip of ticks. Strips are stacked outward from `base`.

    `height` is that of the curves, and is negative to stack downward.
    """
    start = base + height * _RUG_HEIGHT * (rank + 0.5)
    end = base + height * _RUG_HEIGHT * (rank + 1.35)
    ax.vlines(ticks, start, end, color=f"C{rank}", linewidth=0.6)
