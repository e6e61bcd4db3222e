"""The four plots of a report. Each draws on the axes that it is given."""

import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._table.target import Target
from ..._utils.plotting import draw_legend, new_figure
from ..._utils.typing import Array, Mask
from ...metrics._intervals import normal_quantile
from ...metrics._rates import confusion_rates
from ...metrics._roc import ROCPoints, kept_points, precisions, roc_points
from .. import curves
from ..evaluation import Evaluation, Predictions
from ..fold_variance import widening

# Okabe and Ito's colours, which stay apart for colour-blind readers, with a darker
# yellow. Further models repeat them in other dashes.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7"),
    *("#d55e00", "#56b4e9", "#7a6a00", "#000000"),
)
DASHES = ("solid", "dashed", "dotted")
_GUIDE = {"color": "0.55", "linewidth": 0.9, "linestyle": ":", "zorder": 1}
_UNIT = (-0.02, 1.02)


class Line(NamedTuple):
    """One model's rows that have a score, and how it is drawn."""

    name: str
    predictions: Predictions
    rows: Mask
    target: Target
    roc: ROCPoints
    z: float
    style: dict[str, Any]


class Plots:
    """Draws the plots that an evaluation allows."""

    def __init__(self, evaluation: Evaluation, seed: int) -> None:
        self._evaluation, self._seed = evaluation, seed
        self.lines = list(_lines(evaluation))
        self._risks = [line for line in self.lines if line.predictions.is_probability]

    def available(self) -> dict[str, Callable[[Any], None]]:
        """Return the function that draws each plot, by its title."""
        plots: dict[str, Callable[[Any], None]]
        plots = {"ROC curve": self._roc, "Precision and recall": self._precision}
        if self._risks:
            plots |= {"Calibration": self._calibration, "Net benefit": self._benefit}
        return plots

    def figure(self) -> Any:
        """Return all plots in one figure, above a shared legend."""
        plots = self.available()
        names = [textwrap.fill(line.name, 45) for line in self.lines]
        n_columns = 4 if max(map(len, names)) <= 20 else 2
        legend_lines = sum(name.count("\n") + 1 for name in names) / n_columns
        n_rows = len(plots) // 2
        figure = new_figure(8.6, 4 * n_rows + 0.2 * legend_lines + 0.3)
        axes = figure.subplots(n_rows, 2).flat
        for ax, (title, draw) in zip(axes, plots.items(), strict=True):
            draw(ax)
            ax.set_title(title)
        key = figure.add_axes((0, 0, 1, 1))  # only to hold the legend's lines
        for line, name in zip(self.lines, names, strict=True):
            key.plot([], [], label=name, **line.style)
        place = {"loc": "outside lower center", "ncols": n_columns, "frameon": False}
        draw_legend(key, on_figure=True, **place)
        key.remove()
        return figure

    def _roc(self, ax: Any) -> None:
        first = self.lines[0]
        ranking = first.predictions.ranking[first.rows]
        if first.target.n_rarer >= 2:
            ax.fill_between(
                *curves.roc_band(first.target, ranking, first.roc, first.z, self._seed),
                color=first.style["color"],
                alpha=0.15,
                linewidth=0,
                label=f"{100 * self._evaluation.confidence:g}% band",
            )
        for line in self.lines:
            kept = kept_points(line.roc)
            ax.plot(line.roc.fpr[kept], line.roc.tpr[kept], **line.style)
        self._mark_cut_offs(
            ax, lambda r: (1 - r.specificity.value, r.sensitivity.value)
        )
        ax.plot([0, 1], [0, 1], label="chance", **_GUIDE)
        _finish(ax, "1 - specificity", "Sensitivity", "lower right")

    def _precision(self, ax: Any) -> None:
        for line in self.lines:
            kept = kept_points(line.roc)[1:]
            precision = precisions(line.roc)[kept - 1]
            # Steps, so that the area under them is the average precision.
            recall, precision = (
                np.r_[0, line.roc.tpr[kept]],
                precision[np.r_[0, : len(kept)]],
            )
            ax.plot(recall, precision, drawstyle="steps-pre", **line.style)
        self._mark_cut_offs(ax, lambda r: (r.sensitivity.value, r.ppv.value))
        ax.axhline(self.lines[0].roc.prevalence, label="chance", **_GUIDE)
        _finish(ax, "Recall (sensitivity)", "Precision (PPV)", "best")

    def _calibration(self, ax: Any) -> None:
        highest = 0.0
        for line in self._risks:
            risk, observed = curves.calibration_points(
                line.target, line.predictions.score[line.rows], line.z
            )
            share, lower, upper = observed.T
            ax.plot(risk, share, marker="o", markersize=4, **line.style)
            if line is self._risks[0]:
                ax.vlines(risk, lower, upper, color=line.style["color"], alpha=0.5)
                highest = upper.max()
            highest = max(highest, risk.max(), share.max())
        ax.plot([0, 1], [0, 1], label="perfect", **_GUIDE)
        _finish(ax, "Predicted risk", "Observed share of positives", "upper left")
        limits = np.multiply(_UNIT, min(1.1 * highest, 1) or 1)
        ax.set(xlim=limits, ylim=limits)

    def _benefit(self, ax: Any) -> None:
        table = curves.net_benefits(self._evaluation)
        benefits: Array = table["net_benefit"].reshape(len(self._risks), -1)
        for line, benefit in zip(self._risks, benefits, strict=True):
            ax.plot(curves.RISKS, benefit, **line.style)
        treat_all = table["treat_all"][: len(curves.RISKS)]
        ax.plot(
            curves.RISKS, treat_all, label="act on all", **_GUIDE | {"linestyle": "--"}
        )
        ax.axhline(0, label="act on none", **_GUIDE)
        _finish(ax, "Risk at which one would act", "Net benefit", "upper right")
        most = max(line.roc.prevalence for line in self._risks)
        ax.set(ylim=(-0.15 * most, 1.1 * most))

    def _mark_cut_offs(self, ax: Any, place: Callable[[Any], Any]) -> None:
        style = {"marker": "o", "markersize": 8, "markeredgecolor": "white"}
        marked = False
        for line in reversed(self.lines):
            if line.predictions.flagged is not None:
                rates = confusion_rates(
                    line.target, line.predictions.flagged[line.rows], line.z
                )
                ax.plot(*place(rates), color=line.style["color"], zorder=5, **style)
                marked = True
        if marked:
            ax.plot([], [], color="0.3", linestyle="none", label="cut-off", **style)


def _lines(evaluation: Evaluation) -> Iterator[Line]:
    for place, (name, predictions) in enumerate(evaluation.models.items()):
        rows = evaluation.usable(predictions)
        target = evaluation.target.take(rows)
        style = {
            "color": COLOURS[place % len(COLOURS)],
            "linestyle": DASHES[place // len(COLOURS) % len(DASHES)],
            "linewidth": 1.2 if place else 2.2,
            "zorder": 2 if place else 3,
        }
        roc = roc_points(target, predictions.ranking[rows])
        z = normal_quantile(evaluation.confidence) * widening(predictions)
        yield Line(name, predictions, rows, target, roc, z, style)


def _finish(ax: Any, xlabel: str, ylabel: str, legend_place: str) -> None:
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=_UNIT, ylim=_UNIT)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc=legend_place, fontsize="small", frameon=False)
