"""Draw forest plots as HTML tables, so that the browser writes the sites' names."""

from collections.abc import Iterator
from html import escape

import numpy as np

from ..._utils.columns import Columns, as_records
from ...metrics._intervals import Estimate
from ..evaluation import Evaluation, Grouping
from ..heterogeneity import site_estimates
from .tables import TITLES

_TICK = 0.05  # the ends of an axis are multiples of this


def write_forests(
    evaluation: Evaluation, pooled: Columns, grouping: Grouping
) -> Iterator[str]:
    """Yield the first model's plot of each metric that was pooled over some sites."""
    first = evaluation.first
    level = evaluation.level(first) if grouping.widened else evaluation.level()
    for r in as_records(pooled):
        if r["model"] == evaluation.first_name and r["by"] == grouping.title:
            sites = site_estimates(evaluation, first, grouping, r["metric"], level)
            mean = Estimate(r["value"], r["lower"], r["upper"])
            new = Estimate(r["value"], r["prediction_lower"], r["prediction_upper"])
            guide = mean.value if r["metric"] == "auc" else 1.0
            yield _forest(TITLES[r["metric"]], sites, mean=mean, new=new, guide=guide)


def _forest(
    title: str,
    sites: dict[str, Estimate],
    *,
    mean: Estimate,
    new: Estimate,
    guide: float,
) -> str:
    """Return one plot: the sites, their `mean`, and the interval for a `new` site.

    A vertical line is drawn at `guide`.
    """
    # A tiny site's interval runs off the plot, and does not squeeze the others.
    shown = [*sites.values(), mean, new, Estimate(guide, guide, guide)]
    values, lowers, uppers = np.transpose(shown)
    reach = 2 * np.median(uppers - lowers)
    low = np.floor(max(lowers.min(), values.min() - reach) / _TICK) * _TICK
    high = np.floor(min(uppers.max(), values.max() + reach) / _TICK + 1) * _TICK

    def x(value: float) -> str:
        return f"{100 * np.clip((value - low) / (high - low), 0, 1):.1f}%"

    def line(name: str, figure: Estimate, kind: str) -> str:
        return (
            f'<tr class="{kind}"><th scope="row">{escape(name)}</th><td><svg>'
            f'<line class="guide" x1="{x(guide)}" x2="{x(guide)}" y2="100%"/>'
            f'<line x1="{x(figure.lower)}" x2="{x(figure.upper)}" y1="50%" y2="50%"/>'
            f'<circle cx="{x(figure.value)}" cy="50%" r="3.5"/></svg></td>'
            f"<td>{figure.value:z.2f} <span>({figure.lower:z.2f} to "
            f"{figure.upper:z.2f})</span></td></tr>"
        )

    lines = [line(name, figure, "site") for name, figure in sites.items()]
    lines += [line("Pooled", mean, "pooled"), line("Prediction", new, "new")]
    return (
        f'<table class="forest"><caption>{title}</caption>{"".join(lines)}'
        f'<tr><th></th><td class="axis"><span>{low:z.2f}</span><span>{high:z.2f}</span>'
        "</td></tr></table>"
    )
