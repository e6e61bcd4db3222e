"""Plot how much each column contributes to a classifier's log-odds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from .._model.estimator import TableClassifier, fitted_model
from .._selector import ROCModelSelector
from .._table.table import dense_column
from .._utils.parameters import check_integer
from .._utils.plotting import new_figure
from .._utils.typing import Array, Mask
from ._common import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These limits were chosen by eye, to keep a figure legible and quick to draw.
MAX_BARS = 15
MAX_LEVELS = 12  # The commonest levels get a line each, and the rest share one.
MAX_DOTS = 2000
PANELS_PER_ROW = 3
_DOT_SIZE = 12
_MAX_ALPHA = 0.7
# A value this many interquartile ranges beyond a quartile, such as the code 9999, is
# drawn in the margin. On the axis it would squeeze all other dots into one line.
OUTLIER_IQRS = 10
# Without these, Matplotlib reads a name such as "$ per $" as a formula.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


class Effect(NamedTuple):
    """One column's values and contributions, row by row."""

    name: str
    values: Array  # (n_rows,): numbers, dates or positions in `levels`; NaN if missing
    contributions: Array  # (n_rows,)
    levels: list[str] | None = None
    ordered: bool = False


class ContributionsDisplay:
    """The columns' importances, and each leading column's effect.

    A bar is a column's mean absolute contribution to the log-odds. In a column's own
    panel, each dot is a row. Dots that spread vertically at one value show that other
    columns change its effect. Use :meth:`from_estimator` to make one.

    Parameters
    ----------
    importances : ndarray of shape (n_features,)
        The mean absolute contributions.
    feature_names : sequence of shape (n_features,)
        The columns' names.
    effects : list of named tuples
        The `name`, `values` and `contributions` of each leading column. For a
        category, `values` are positions in its `levels`, which may be `ordered`.

    Attributes
    ----------
    figure_ : matplotlib.figure.Figure
        The figure.
    ax_ : matplotlib.axes.Axes
        The axes of the importances.
    effect_axes_ : list of matplotlib.axes.Axes
        The axes of the effects.
    """

    def __init__(
        self,
        *,
        importances: Array,
        feature_names: Array | Sequence[str],
        effects: Sequence[Effect],
    ) -> None:
        self.importances = importances
        self.feature_names = feature_names
        self.effects = effects

    @classmethod
    def from_estimator(
        cls,
        estimator: TableClassifier | ROCModelSelector,
        X: Any,
        *,
        n_effects: int = 6,
        ax: Sequence[Axes] | None = None,
    ) -> Self:
        """Explain some rows, and plot the result.

        Parameters
        ----------
        estimator : AUCMLPClassifier or ROCModelSelector
            A fitted classifier, or a selector whose winner is one.
        X : array-like, sparse matrix or data frame
            The rows. All count toward the bars, and up to 2,000 are drawn as dots.
        n_effects : int, default=6
            How many of the most important columns get a panel. Free text and ignored
            columns get none, as they have no values to draw against.
        ax : sequence of matplotlib.axes.Axes, default=None
            One axes for the bars, then one for each panel. None makes a new figure.

        Returns
        -------
        ContributionsDisplay
            The display.
        """
        check_integer("n_effects", n_effects, 0)
        check_is_fitted(estimator)
        winner = getattr(estimator, "best_estimator_", estimator)
        if not (hasattr(estimator, "explain") and isinstance(winner, TableClassifier)):
            raise ValueError(
                "estimator must be an AUCMLPClassifier, or a ROCModelSelector whose "
                f"winner is one; got a {type(estimator).__name__}. Pass a search's "
                "best_estimator_, or a pipeline's last step with the transformed rows."
            )
        values, _, names = estimator.explain(X)
        n_rows = values.shape[0]
        importances = np.ravel(abs(values).sum(axis=0)) / n_rows
        drawn = np.sort(np.random.default_rng(0).permutation(n_rows)[:MAX_DOTS])
        read = _column if sparse.issparse(X) else fitted_model(winner).schema.values
        effects: list[Effect] = []
        for j in _largest(importances, len(names)):
            if len(effects) == n_effects:
                break
            if (cells := read(X, j)) is not None:
                contributions = _column(values[drawn], j).to_numpy()
                effects.append(_effect(str(names[j]), cells.iloc[drawn], contributions))
        display = cls(importances=importances, feature_names=names, effects=effects)
        return display.plot(ax)

    def plot(self, ax: Sequence[Axes] | None = None) -> Self:
        """Draw the bars and the panels.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, default=None
            One axes for the bars, then one for each panel. None makes a new figure.

        Returns
        -------
        ContributionsDisplay
            The display.
        """
        axes = (
            _new_axes(len(self.effects))
            if ax is None
            else np.ravel(np.array(ax, object)).tolist()
        )
        if len(axes) != 1 + len(self.effects):
            raise ValueError(
                f"ax must hold {1 + len(self.effects)} axes: one for the importances "
                f"and one for each effect; got {len(axes)}."
            )
        self.ax_ = axes[0]
        self.effect_axes_ = axes[1:]
        self.figure_ = self.ax_.figure
        leading = _largest(self.importances, MAX_BARS)
        self.ax_.barh(range(len(leading)), self.importances[leading])
        names = [shorten(str(self.feature_names[j])) for j in leading]
        self.ax_.set_yticks(range(len(leading)), names, **PLAIN_TEXT)
        self.ax_.set_ylim(max(len(leading), 5) - 0.4, -0.6)
        self.ax_.set_xlabel("Mean absolute contribution")
        if len(leading) < len(self.importances):
            title = f"The first {len(leading)} of {len(self.importances):,} columns"
            self.ax_.set_title(title, fontsize="medium")

        for panel, effect in zip(self.effect_axes_, self.effects, strict=True):
            panel.set_title(shorten(effect.name), fontsize="medium", **PLAIN_TEXT)
            draw = _draw_numbers if effect.levels is None else _draw_levels
            draw(panel, effect)
        return self


def _largest(values: Array, count: int) -> Array:
    """Return the positions of the `count` largest values, the largest first."""
    return np.argsort(-values, kind="stable")[:count]


def _column(matrix: Any, position: int) -> pd.Series:
    if sparse.issparse(matrix):
        return pd.Series(dense_column(matrix.tocsc(), position))
    return pd.Series(matrix[:, position])


def _effect(name: str, cells: pd.Series, contributions: Array) -> Effect:
    if cells.dtype != "category":
        return Effect(name, cells.to_numpy(), contributions)
    codes = np.where(cells.isna(), np.nan, cells.cat.codes)
    levels = list(cells.cat.categories)
    return Effect(name, codes, contributions, levels=levels, ordered=cells.cat.ordered)


def _new_axes(n_effects: int) -> list[Axes]:
    """Return a tall axes for the bars, and to its right a grid of panels."""
    n_down = max(math.ceil(n_effects / PANELS_PER_ROW), 1)
    n_across = math.ceil(n_effects / n_down)
    figure = new_figure(4.2 + 3.1 * n_across, max(3 * n_down, 4))
    grid = figure.add_gridspec(n_down, 1 + n_across)
    panels = [grid[i // n_across, 1 + i % n_across] for i in range(n_effects)]
    return [figure.add_subplot(area) for area in (grid[:, 0], *panels)]


def _dots(ax: Axes, x: Array, y: Array, n_rows: int, *, color: str) -> None:
    """Draw some of a panel's `n_rows` dots: the more there are, the fainter."""
    alpha = min(_MAX_ALPHA, 10 / math.sqrt(n_rows))
    ax.scatter(x, y, s=_DOT_SIZE, alpha=alpha, linewidths=0, color=color)


def _draw_numbers(ax: Axes, effect: Effect) -> None:
    """Draw a dot for each row. Missing and far values go in the margins."""
    x = effect.values
    y = effect.contributions
    if x.dtype.kind == "M":
        from matplotlib import dates

        x = dates.date2num(x)
        locator = dates.AutoDateLocator(minticks=3, maxticks=5)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    distinct = np.unique(x[np.isfinite(x)])
    high = np.finfo(float).max
    low = -high
    if len(distinct) > 4:
        first, third = np.quantile(distinct, [0.25, 0.75], method="nearest")
        reach = OUTLIER_IQRS * (third - first)
        low = first - reach
        high = third + reach
    near = (low <= x) & (x <= high)
    _dots(ax, x[near], y[near], len(x), color="C0")
    if len(distinct) <= 2:
        ax.set_xticks(distinct)

    def in_margin(rows: Mask, place: float, **style: Any) -> None:
        """Draw some rows at a `place`, which is a share of the width of the axes."""
        if rows.any():
            ax.scatter(
                np.full(rows.sum(), place),
                y[rows],
                transform=ax.get_yaxis_transform(),
                s=_DOT_SIZE,
                alpha=_MAX_ALPHA,
                linewidths=0,
                **style,
            )

    in_margin(np.isnan(x), 0.03, label="missing", marker="o", color="C1")
    in_margin(x < low, 0.07, label="far below", marker="<", color="C2")
    in_margin(x > high, 0.97, label="far above", marker=">", color="C3")
    if not near.all():
        ax.margins(x=0.14)
        ax.legend(fontsize="small", handletextpad=0)
    ax.axhline(0, color="0.6", linewidth=0.8, zorder=0)
    ax.set_ylabel("Contribution to log-odds")


def _draw_levels(ax: Axes, effect: Effect) -> None:
    """Give each level a line of dots, by its order or else by its mean contribution."""
    x = effect.values
    y = effect.contributions
    levels = effect.levels or []
    places, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    common = np.sort(places[_largest(counts, MAX_LEVELS)])
    lines = [(shorten(levels[int(place)], 22), x == place) for place in common]
    if not effect.ordered:
        lines.sort(key=lambda line: -y[line[1]].mean())
    others = ~np.isin(x, common) & ~np.isnan(x)
    lines.append((f"({len(places) - len(common)} more)", others))
    lines.append(("(missing)", np.isnan(x)))
    lines = [(label, rows) for label, rows in lines if rows.any()]
    rng = np.random.default_rng(0)
    for place, (_, rows) in enumerate(lines):
        heights = place + rng.uniform(-0.25, 0.25, rows.sum())
        color = "C1" if np.isnan(x[rows][0]) else "C0"
        _dots(ax, y[rows], heights, len(x), color=color)
    labels = [label for label, _ in lines]
    ax.set_yticks(range(len(lines)), labels, fontsize="small", **PLAIN_TEXT)
    ax.set_ylim(len(lines) - 0.4, -0.6)
    ax.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    ax.set_xlabel("Contribution to log-odds")
