"""Plot each candidate's separation against the bandwidth of the smoothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from .._selector import ROCModelSelector
from .._utils.plotting import draw_legend, new_figure
from .._utils.typing import Array
from ..metrics._kde import separation_at
from ._common import check_sweep, line_styles, ranked_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SeparationDisplay:
    """Each candidate's separation, averaged over folds, against the bandwidth.

    Toward the left a curve reaches the candidate's Youden index. A candidate that
    stays on top does not owe its lead to one narrow peak. Use :meth:`from_estimator`
    to make one.

    Parameters
    ----------
    names : list of str
        The candidates, the chosen one first.
    bandwidths : ndarray of shape (n_bandwidths,)
        The bandwidths.
    separations : ndarray of shape (n_candidates, n_bandwidths)
        The separation at each.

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
        self, *, names: Sequence[str], bandwidths: Array, separations: Array
    ) -> None:
        self.names = names
        self.bandwidths = bandwidths
        self.separations = separations

    @classmethod
    def from_estimator(
        cls,
        selector: ROCModelSelector,
        *,
        bandwidths: Sequence[float] | None = None,
        ax: Axes | None = None,
        n_highlighted: int = 5,
    ) -> Self:
        """Plot the candidates of a fitted selector.

        Parameters
        ----------
        selector : ROCModelSelector
            A fitted selector. Candidates that failed are left out.
        bandwidths : sequence of float, default=None
            Where to measure. None means 25 values from 0.00625 to 0.4.
        ax : matplotlib.axes.Axes, default=None
            Where to draw. None makes a new figure.
        n_highlighted : int, default=5
            How many of the best candidates get a colour and a name.

        Returns
        -------
        SeparationDisplay
            The display.
        """
        names, curves = ranked_curves(selector)
        if bandwidths is None:
            sweep = np.geomspace(0.00625, 0.4, 25)
        else:
            sweep = np.sort(check_sweep(bandwidths))
        differences = np.array([curve["fold_differences"] for curve in curves])
        by_bandwidth = [separation_at(differences, h).mean(axis=1) for h in sweep]
        separations = np.transpose(by_bandwidth)
        display = cls(names=names, bandwidths=sweep, separations=separations)
        return display.plot(ax, n_highlighted=n_highlighted)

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
        SeparationDisplay
            The display.
        """
        styles = line_styles(self.names, n_highlighted)
        if ax is None:
            ax = new_figure(6.4, 4.8).subplots()
        marker = "o" if len(self.bandwidths) < 10 else None
        self.lines_ = [
            ax.plot(self.bandwidths, separation, marker=marker, **style)[0]
            for separation, style in zip(self.separations, styles, strict=True)
        ]
        ax.set(xscale="log", xlabel="Bandwidth", ylabel="Separation (mean over folds)")
        ax.set_ylim(bottom=0)
        n_ticks = min(len(self.bandwidths), 7)
        ticks = np.geomspace(min(self.bandwidths), max(self.bandwidths), n_ticks)
        ax.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
        ax.minorticks_off()
        draw_legend(ax, loc="best", fontsize="small", framealpha=1)
        self.ax_ = ax
        self.figure_ = ax.figure
        return self
