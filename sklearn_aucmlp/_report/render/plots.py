"""Draw the four plots of a report: ROC, precision, calibration and net benefit."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._table.target import Target
from ..._utils.parameters import check_option
from ..._utils.plotting import draw_legend, new_figure
from ..._utils.typing import Array, Mask
from ...metrics._intervals import Level
from ...metrics._rates import Rates, confusion_rates
from ...metrics._roc import ROCPoints, kept_points, precisions, roc_points
from .. import curves
from ..evaluation import Evaluation, Predictions

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

PANELS = {
    "roc": "ROC curve",
    "precision": "Precision and recall",
    "calibration": "Calibration",
    "net_benefit": "Net benefit",
}
_LEGEND_PLACES = {
    "roc": "lower right",
    "precision": "best",
    "calibration": "upper left",
    "net_benefit": "upper right",
}
# Okabe and Ito's colours, which stay apart for colour-blind readers, with a darker
# yellow. Further models repeat them in other dashes.
COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#7a6a00",
    "#000000",
)
DASHES = ("solid", "dashed", "dotted")
_GUIDE: dict[str, Any] = {
    "color": "0.55",
    "linewidth": 0.9,
    "linestyle": ":",
    "zorder": 1,
}
_DOT: dict[str, Any] = {"marker": "o", "markersize": 8, "markeredgecolor": "white"}
_UNIT = (-0.02, 1.02)  # the limits of an axis from 0 to 1
_NAME_WIDTH = 45  # characters, after which a legend wraps a name
_RARE = 0.05  # under this prevalence, calibration is drawn on log scales
_FEW_RISKS = 12  # a calibration curve of no more risks gets a dot at each
_N_BARS = 40  # of the histogram of risks


class Line(NamedTuple):
    """One model's rows that have a score, and how it is drawn."""

    name: str
    predictions: Predictions
    rows: Mask
    target: Target
    roc: ROCPoints
    level: Level
    style: dict[str, Any]

    @property
    def risk(self) -> Array:
        return self.predictions.score[self.rows]

    def draw(self, ax: Axes, x: Array, y: Array, **options: Any) -> Line2D:
        (curve,) = ax.plot(x, y, **self.style, **options)
        return curve


class Plots:
    """Draws the plots that an evaluation allows.

    Each panel has a method, which returns the curve that it drew for each model.
    """

    def __init__(self, evaluation: Evaluation, seed: int) -> None:
        self._evaluation = evaluation
        self._seed = seed
        self.lines = list(_lines(evaluation))
        self._first = next(n for n in self.lines if n.name == evaluation.first_name)
        self._risks = [line for line in self.lines if line.predictions.is_probability]

    def available(self) -> list[str]:
        """Return the names of the panels that can be drawn."""
        panels = ["roc", "precision"]
        if self._risks:
            panels.append("calibration")
        if self._risks and self._evaluation.with_all_risks().any():
            panels.append("net_benefit")
        return panels

    def check(self, panels: str | Sequence[str] | None) -> list[str]:
        """Return a user's choice of panels as a list."""
        if panels is None:
            return self.available()
        if isinstance(panels, str) or not np.iterable(panels):
            panels = [panels]
        panels = list(panels)
        if not panels:
            raise ValueError("panels is empty: there is nothing to draw.")
        for panel in panels:
            check_option("Each of panels", panel, tuple(PANELS))
            if panel not in self.available():
                raise ValueError(
                    f"The panel {panel!r} needs probabilities, and rows for which "
                    "every model with probabilities has one."
                )
        return panels

    def draw(self, panel: str, ax: Axes, *, with_names: bool = False) -> None:
        """Draw one panel. Its legend names the models only `with_names`."""
        draw = {
            "roc": self._roc,
            "precision": self._precision,
            "calibration": self._calibration,
            "net_benefit": self._benefit,
        }[panel]
        for name, curve in draw(ax).items():
            if with_names:
                curve.set_label(textwrap.fill(name, _NAME_WIDTH))
        ax.set_title(PANELS[panel])
        ax.spines[["top", "right"]].set_visible(False)
        draw_legend(ax, loc=_LEGEND_PLACES[panel], fontsize="small", frameon=False)

    def on_axes(self, panels: list[str], ax: Axes | Sequence[Axes]) -> Figure:
        """Draw each panel on one of a user's axes, and return their figure."""
        axes = np.ravel(np.asarray(ax, dtype=object))
        if len(axes) != len(panels) or not all(hasattr(each, "plot") for each in axes):
            raise ValueError(
                f"ax must hold one Matplotlib axes for each of the panels {panels}. To "
                "draw one plot, name it, as in plot('roc', ax=ax)."
            )
        for panel, each in zip(panels, axes, strict=True):
            self.draw(panel, each, with_names=True)
        return axes[0].figure

    def figure(self, panels: list[str]) -> Figure:
        """Return some panels in a new figure. Several share a legend of the models."""
        if len(panels) == 1:
            return self.on_axes(panels, new_figure(4.8, 4.4).add_subplot())
        names = [textwrap.fill(line.name, _NAME_WIDTH) for line in self.lines]
        n_columns = 4 if max(map(len, names)) <= 20 else 2
        legend_lines = sum(name.count("\n") + 1 for name in names) / n_columns
        n_rows = (len(panels) + 1) // 2
        figure = new_figure(8.6, 4 * n_rows + 0.2 * legend_lines + 0.3)
        for number, panel in enumerate(panels, start=1):
            self.draw(panel, figure.add_subplot(n_rows, 2, number))
        key = figure.add_axes((0, 0, 1, 1))  # only to hold the legend's lines
        for line, name in zip(self.lines, names, strict=True):
            key.plot([], [], label=name, **line.style)
        draw_legend(
            key,
            on_figure=True,
            loc="outside lower center",
            ncols=n_columns,
            frameon=False,
        )
        key.remove()
        return figure

    def _roc(self, ax: Axes) -> dict[str, Line2D]:
        """Draw the ROC curves, with a band around the first."""
        first = self._first
        ranked = self._evaluation.ranked(first.predictions)
        target = self._evaluation.take(ranked)
        ranking = first.predictions.ranking[ranked]
        if target.n_rarer >= 2:
            band = curves.roc_band(
                target, ranking, roc=first.roc, level=first.level, seed=self._seed
            )
            self._draw_band(ax, first, band)
        drawn = {}
        for line in self.lines:
            kept = kept_points(line.roc)
            drawn[line.name] = line.draw(ax, line.roc.fpr[kept], line.roc.tpr[kept])
        self._mark_cut_offs(
            ax, lambda rates: (1 - rates.specificity.value, rates.sensitivity.value)
        )
        ax.plot([0, 1], [0, 1], label="chance", **_GUIDE)
        _label(ax, "1 - specificity", "Sensitivity")
        return drawn

    def _precision(self, ax: Axes) -> dict[str, Line2D]:
        """Draw precision against recall."""
        drawn = {}
        for line in self.lines:
            kept = kept_points(line.roc)[1:]
            precision = precisions(line.roc)[kept - 1]
            # Steps, so that the area under them is the average precision.
            recall = np.r_[0, line.roc.tpr[kept]]
            precision = np.r_[precision[0], precision]
            drawn[line.name] = line.draw(ax, recall, precision, drawstyle="steps-pre")
        self._mark_cut_offs(ax, lambda r: (r.sensitivity.value, r.ppv.value))
        ax.axhline(self._first.roc.prevalence, label="chance", **_GUIDE)
        _label(ax, "Recall (sensitivity)", "Precision (PPV)")
        # The precision of the first few flagged rows is noise, and must not set the
        # scale.
        highest = max(
            precisions(line.roc)[line.roc.tpr[1:] >= 0.1].max() for line in self.lines
        )
        ax.set(ylim=np.multiply(_UNIT, min(3 * highest, 1)))
        return drawn

    def _calibration(self, ax: Axes) -> dict[str, Line2D]:
        """Draw the observed share against the risk, above a histogram of the risks."""
        first = self._risks[0]  # It gets the band and the histogram.
        drawn = {}
        values = []
        for line in self._risks:
            level = line.level if line is first else None
            curve = curves.calibration_curve(line.target, line.risk, level)
            if curve.limits is not None:
                self._draw_band(ax, line, curve.limits)
            marker = "o" if len(curve.risk) <= _FEW_RISKS else None
            drawn[line.name] = line.draw(
                ax, curve.risk, curve.observed, marker=marker, markersize=4
            )
            values += [curve.risk, curve.observed]
        ax.plot([0, 1], [0, 1], label="perfect", **_GUIDE)
        _label(ax, "Predicted risk", "Observed share of positives")
        edges = _span_risks(ax, np.concatenate(values), first.roc.prevalence)
        _draw_histograms(ax, first, edges)
        return drawn

    def _benefit(self, ax: Axes) -> dict[str, Line2D]:
        """Draw the decision curves."""
        rows = self._evaluation.with_all_risks()
        target = self._evaluation.take(rows)
        most = np.average(target.positive, weights=target.population_weight) or 0.01
        # Acting from a risk above those of nearly all positive rows gains nothing, so
        # the axis ends a little beyond them.
        reach = max(
            np.quantile(line.risk[line.target.positive], 0.9) for line in self._risks
        )
        cuts = np.linspace(0, min(max(1.2 * reach, 3 * most), 0.99), 101)
        drawn = {}
        for line in self._risks:
            risk = line.predictions.score[rows]
            benefit, treat_all = curves.decision_curve(target, risk, cuts)
            drawn[line.name] = line.draw(ax, cuts, benefit)
        dashed: dict[str, Any] = _GUIDE | {"linestyle": "--"}
        ax.plot(cuts, treat_all, label="act on all", **dashed)
        ax.axhline(0, label="act on none", **_GUIDE)
        _label(ax, "Risk at which one would act", "Net benefit")
        ax.set(xlim=np.multiply(_UNIT, cuts[-1]), ylim=(-0.15 * most, 1.1 * most))
        return drawn

    def _draw_band(self, ax: Axes, line: Line, band: curves.Limits) -> None:
        ax.fill_between(
            band.x,
            band.lower,
            band.upper,
            color=line.style["color"],
            alpha=0.15,
            linewidth=0,
            label=f"{100 * self._evaluation.confidence:g}% band",
        )

    def _mark_cut_offs(
        self, ax: Axes, place: Callable[[Rates], tuple[float, float]]
    ) -> None:
        """Draw a dot for each model that has a cut-off, at the `place` of its rates."""
        for line in reversed(self.lines):  # so that the first model's lies on top
            if (flagged := line.predictions.flagged) is not None:
                rates = confusion_rates(line.target, flagged[line.rows], line.level)
                x, y = place(rates)
                ax.plot(x, y, color=line.style["color"], zorder=5, **_DOT)
        if any(line.predictions.flagged is not None for line in self.lines):
            ax.plot([], [], color="0.3", linestyle="none", label="cut-off", **_DOT)


def _lines(evaluation: Evaluation) -> Iterator[Line]:
    """Yield each model's curve and style. The first model's line is the boldest."""
    for place, (name, predictions) in enumerate(evaluation.models.items()):
        rows = evaluation.usable(predictions)
        ranked = evaluation.ranked(predictions)
        is_first = name == evaluation.first_name
        style = {
            "color": COLOURS[place % len(COLOURS)],
            "linestyle": DASHES[place // len(COLOURS) % len(DASHES)],
            "linewidth": 2.2 if is_first else 1.2,
            "zorder": 3 if is_first else 2,
        }
        yield Line(
            name=name,
            predictions=predictions,
            rows=rows,
            target=evaluation.take(rows),
            roc=roc_points(evaluation.take(ranked), predictions.ranking[ranked]),
            level=evaluation.level(predictions),
            style=style,
        )


def _span_risks(ax: Axes, risks: Array, prevalence: float) -> Array:
    """Make both axes span some risks, and return the edges of a histogram of them.

    The scales are logarithmic if the outcome is rare. The bottom of the plot stays free
    for the histogram.
    """
    high = min(1.1 * risks.max(), 1) or 1
    if prevalence >= _RARE or not risks.any():
        ax.set(xlim=np.multiply(_UNIT, high), ylim=np.multiply((-0.22, 1.02), high))
        ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= 1.02 * high])
        return np.linspace(0, high, _N_BARS + 1)
    low = max(risks.min(), min(prevalence, high) / 100) / 1.5
    ax.set(xlim=(low, high), ylim=(low * (low / high) ** 0.22, high))
    ax.set(xscale="log", yscale="log")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    return np.geomspace(low, high, _N_BARS + 1)


def _draw_histograms(ax: Axes, line: Line, edges: Array) -> None:
    """Draw each class's histogram of risks below a plot, with the positives upward."""
    risk = line.risk.clip(edges[0], edges[-1])
    weight = line.target.weight_or_ones
    base = 0.08  # Heights are shares of the axes.

    def draw(rows: Mask, *, reach: float, color: str, label: str) -> None:
        mass, _ = np.histogram(risk[rows], edges, weights=weight[rows])
        ax.fill_between(
            edges,
            base,
            base + reach * np.append(mass, 0) / mass.max(),
            step="post",
            transform=ax.get_xaxis_transform(),
            linewidth=0,
            color=color,
            label=label,
        )

    draw(line.target.positive, reach=0.07, color="0.35", label="positive rows")
    draw(~line.target.positive, reach=-0.07, color="0.75", label="negative rows")


def _label(ax: Axes, xlabel: str, ylabel: str) -> None:
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=_UNIT, ylim=_UNIT)
