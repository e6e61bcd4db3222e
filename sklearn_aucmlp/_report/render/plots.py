"""Draw the four plots of a report: ROC, precision, calibration and net benefit."""

import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._table.target import Target
from ..._utils.parameters import check_option
from ..._utils.plotting import draw_legend, new_figure
from ..._utils.typing import Array, Mask
from ...metrics._intervals import Level
from ...metrics._rates import confusion_rates
from ...metrics._roc import ROCPoints, kept_points, precisions, roc_points
from .. import curves
from ..evaluation import Evaluation, Predictions

PANELS = {
    "roc": "ROC curve",
    "precision": "Precision and recall",
    "calibration": "Calibration",
    "net_benefit": "Net benefit",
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
_GUIDE = {"color": "0.55", "linewidth": 0.9, "linestyle": ":", "zorder": 1}
_UNIT = (-0.02, 1.02)  # the limits of an axis from 0 to 1
_NAME_WIDTH = 45  # characters, after which a legend wraps a name
_RARE = 0.05  # under this prevalence, calibration is drawn on log scales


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


class Plots:
    """Draws the plots that an evaluation allows."""

    def __init__(self, evaluation: Evaluation, seed: int) -> None:
        self._evaluation = evaluation
        self._seed = seed
        self.lines = list(_lines(evaluation))
        self._risks = [line for line in self.lines if line.predictions.is_probability]

    def available(self) -> list[str]:
        """Return the names of the panels that can be drawn."""
        panels = ["roc", "precision"]
        if self._risks:
            panels.append("calibration")
        if self._risks and self._evaluation.with_all_risks().any():
            panels.append("net_benefit")
        return panels

    def check(self, panels: Any) -> list[str]:
        """Return a user's choice of panels as a list."""
        if panels is None:
            return self.available()
        is_many = np.iterable(panels) and not isinstance(panels, str)
        panels = list(panels) if is_many else [panels]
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

    def draw(self, panel: str, ax: Any, *, with_names: bool = False) -> None:
        """Draw one panel. Its legend names the models only `with_names`."""
        method, place = {
            "roc": (self._roc, "lower right"),
            "precision": (self._precision, "best"),
            "calibration": (self._calibration, "upper left"),
            "net_benefit": (self._benefit, "upper right"),
        }[panel]
        n_before = len(ax.lines)
        method(ax)
        # Each panel draws the models' curves first.
        shown = self.lines if panel in ("roc", "precision") else self._risks
        for line, curve in zip(
            shown if with_names else [], ax.lines[n_before:], strict=False
        ):
            curve.set_label(textwrap.fill(line.name, _NAME_WIDTH))
        ax.set_title(PANELS[panel])
        ax.spines[["top", "right"]].set_visible(False)
        draw_legend(ax, loc=place, fontsize="small", frameon=False)

    def on_axes(self, panels: list[str], ax: Any) -> Any:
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

    def figure(self, panels: list[str]) -> Any:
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
        place = {"loc": "outside lower center", "ncols": n_columns, "frameon": False}
        draw_legend(key, on_figure=True, **place)
        key.remove()
        return figure

    def _roc(self, ax: Any) -> None:
        """Draw the ROC curves, with a band around the first."""
        first = self.lines[0]
        ranked = self._evaluation.ranked(first.predictions)
        target = self._evaluation.take(ranked)
        ranking = first.predictions.ranking[ranked]
        if target.n_rarer >= 2:
            band = curves.roc_band(target, ranking, first.roc, first.level, self._seed)
            self._draw_band(ax, first, *band)
        for line in self.lines:
            kept = kept_points(line.roc)
            ax.plot(line.roc.fpr[kept], line.roc.tpr[kept], **line.style)
        self._mark_cut_offs(
            ax, lambda r: (1 - r.specificity.value, r.sensitivity.value)
        )
        ax.plot([0, 1], [0, 1], label="chance", **_GUIDE)
        _label(ax, "1 - specificity", "Sensitivity")

    def _precision(self, ax: Any) -> None:
        """Draw precision against recall."""
        for line in self.lines:
            kept = kept_points(line.roc)[1:]
            precision = precisions(line.roc)[kept - 1]
            # Steps, so that the area under them is the average precision.
            recall = np.r_[0, line.roc.tpr[kept]]
            precision = np.r_[precision[0], precision]
            ax.plot(recall, precision, drawstyle="steps-pre", **line.style)
        self._mark_cut_offs(ax, lambda r: (r.sensitivity.value, r.ppv.value))
        ax.axhline(self.lines[0].roc.prevalence, label="chance", **_GUIDE)
        _label(ax, "Recall (sensitivity)", "Precision (PPV)")
        # The precision of the first few flagged rows is noise, and must not set the
        # scale.
        highest = max(precisions(n.roc)[n.roc.tpr[1:] >= 0.1].max() for n in self.lines)
        ax.set(ylim=np.multiply(_UNIT, min(3 * highest, 1)))

    def _calibration(self, ax: Any) -> None:
        """Draw the observed share against the risk, above a histogram of the risks."""
        first, *others = self._risks
        risk, shares = curves.calibration_curve(first.target, first.risk, first.level)
        self._draw_band(ax, first, risk, *shares[1:])
        drawn = [(risk, shares[:1])]
        drawn += [curves.calibration_curve(line.target, line.risk) for line in others]
        for line, (x, (y,)) in zip(self._risks, drawn, strict=True):
            marker = "o" if len(x) <= 12 else None
            ax.plot(x, y, marker=marker, markersize=4, **line.style)
        ax.plot([0, 1], [0, 1], label="perfect", **_GUIDE)

        # Both axes span the curves, on log scales if the outcome is rare.
        values = np.concatenate([np.append(x, y) for x, y in drawn])
        low = 0.0
        high = min(1.1 * values.max(), 1) or 1
        scale = "linear"
        edges = np.linspace(low, high, 41)
        if first.roc.prevalence < _RARE and values.max() > 0:
            low = max(values.min(), min(first.roc.prevalence, high) / 100) / 1.5
            scale = "log"
            edges = np.geomspace(low, high, 41)
        _draw_histograms(ax, first, edges)
        _label(ax, "Predicted risk", "Observed share of positives")
        if scale == "log":
            ax.set(xlim=(low, high), ylim=(low * (low / high) ** 0.22, high))
            ax.set(xscale=scale, yscale=scale)
            for axis in ax.xaxis, ax.yaxis:
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
        else:
            ax.set(xlim=np.multiply(_UNIT, high), ylim=np.multiply((-0.22, 1.02), high))
            ax.set_yticks([t for t in ax.get_yticks() if 0 <= t <= 1.02 * high])

    def _benefit(self, ax: Any) -> None:
        """Draw the decision curves."""
        rows = self._evaluation.with_all_risks()
        target = self._evaluation.take(rows)
        most = np.average(target.positive, weights=target.population_weight) or 0.01
        # Acting from a risk above those of nearly all positive rows gains nothing, so
        # the axis ends a little beyond them.
        reach = max(np.quantile(n.risk[n.target.positive], 0.9) for n in self._risks)
        cuts = np.linspace(0, min(max(1.2 * reach, 3 * most), 0.99), 101)
        for line in self._risks:
            risk = line.predictions.score[rows]
            benefit, treat_all = curves.decision_curve(target, risk, cuts)
            ax.plot(cuts, benefit, **line.style)
        ax.plot(cuts, treat_all, label="act on all", **_GUIDE | {"linestyle": "--"})
        ax.axhline(0, label="act on none", **_GUIDE)
        _label(ax, "Risk at which one would act", "Net benefit")
        ax.set(xlim=np.multiply(_UNIT, cuts[-1]), ylim=(-0.15 * most, 1.1 * most))

    def _draw_band(self, ax: Any, line: Line, *band: Array) -> None:
        label = f"{100 * self._evaluation.confidence:g}% band"
        ax.fill_between(*band, color=line.style["color"], alpha=0.15, lw=0, label=label)

    def _mark_cut_offs(self, ax: Any, place: Callable[[Any], Any]) -> None:
        """Draw a dot for each model that has a cut-off, at the `place` of its rates."""
        style = {"marker": "o", "markersize": 8, "markeredgecolor": "white"}
        for line in reversed(self.lines):
            if (flagged := line.predictions.flagged) is not None:
                rates = confusion_rates(line.target, flagged[line.rows], line.level)
                ax.plot(*place(rates), color=line.style["color"], zorder=5, **style)
        if any(line.predictions.flagged is not None for line in self.lines):
            ax.plot([], [], color="0.3", linestyle="none", label="cut-off", **style)


def _lines(evaluation: Evaluation) -> Iterator[Line]:
    """Yield each model's curve and style. The first model's line is the boldest."""
    for place, (name, predictions) in enumerate(evaluation.models.items()):
        rows = evaluation.usable(predictions)
        ranked = evaluation.ranked(predictions)
        style = {
            "color": COLOURS[place % len(COLOURS)],
            "linestyle": DASHES[place // len(COLOURS) % len(DASHES)],
            "linewidth": 1.2 if place else 2.2,
            "zorder": 2 if place else 3,
        }
        roc = roc_points(evaluation.take(ranked), predictions.ranking[ranked])
        level = evaluation.level(predictions)
        yield Line(name, predictions, rows, evaluation.take(rows), roc, level, style)


def _draw_histograms(ax: Any, line: Line, edges: Array) -> None:
    """Draw each class's histogram of risks below a plot, with the positives upward."""
    style = {"step": "post", "transform": ax.get_xaxis_transform(), "linewidth": 0}
    risk, weight = line.risk.clip(edges[0], edges[-1]), line.target.weight_or_ones
    for rows, reach, colour, label in (
        (line.target.positive, 0.07, "0.35", "positive rows"),
        (~line.target.positive, -0.07, "0.75", "negative rows"),
    ):
        mass, _ = np.histogram(risk[rows], edges, weights=weight[rows])
        heights = 0.08 + reach * np.append(mass, 0) / mass.max()  # shares of the axis
        ax.fill_between(edges, 0.08, heights, color=colour, label=label, **style)


def _label(ax: Any, xlabel: str, ylabel: str) -> None:
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=_UNIT, ylim=_UNIT)
