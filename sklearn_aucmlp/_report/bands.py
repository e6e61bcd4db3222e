"""Divide the scores into bands, and give the share of positives in each.

Between deciles, that is a lift table. Between two cut-offs, it is a table of rule-out,
grey zone and rule-in.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array
from ..metrics._rates import predictive_value
from ..metrics._roc import flagged_shares, roc_points
from ..metrics._rules import ROUNDING, Rule, TopShare
from ..metrics._threshold import cut_below
from .cut_offs import cut, rule_cut_off
from .evaluation import MIN_SHOWN_ROWS, Evaluation, Predictions
from .operating_points import Cuts, Point
from .rates import level_of_rates

COLUMNS = (
    "model",
    "lower",
    "upper",
    "share",
    "observed",
    "observed_lower",
    "observed_upper",
    "likelihood_ratio",
)
_N_DECILES = 10


def measure_bands(evaluation: Evaluation, cuts: Cuts) -> Columns:
    """Return the report's ``bands_``: each model's, from the lowest scores up."""
    records = []
    for model, predictions in evaluation.models.items():
        if cuts[model]:
            edges, bands = _between_points(evaluation, predictions, cuts[model])
        else:
            edges, bands = _between_deciles(evaluation, predictions)
        is_tuned = any(each.tuned_cut_off for each in cuts[model].values())
        found = _measure(
            evaluation, predictions._replace(tuned_cut_off=is_tuned), edges, bands
        )
        records += [(model, *figures) for figures in found]
    return as_columns(COLUMNS, records)


def _between_points(
    evaluation: Evaluation, predictions: Predictions, cuts: dict[Point, Predictions]
) -> tuple[list[float], Array]:
    """Return the rising cut-offs, and each entry's band, which its own flags decide.

    If the folds have cut-offs of their own, the one returned is that for all rows.
    """
    usable = evaluation.usable(predictions)
    edges = [
        rule_cut_off(evaluation, predictions, point, usable)
        if isinstance(point, Rule) and math.isnan(each.threshold)
        else each.threshold
        for point, each in cuts.items()
    ]
    return sorted(edges), np.array([each.flagged for each in cuts.values()]).sum(axis=0)


def _between_deciles(
    evaluation: Evaluation, predictions: Predictions
) -> tuple[list[float], Array]:
    """Return the same for ten equal bands, or for fewer if they would be tiny."""
    usable = evaluation.usable(predictions)
    n_bands = int(min(evaluation.n_observed(usable) // MIN_SHOWN_ROWS, _N_DECILES))
    shares = [k / n_bands for k in range(1, n_bands)]
    roc = roc_points(evaluation.target.take(usable), predictions.score[usable])
    counts = np.searchsorted(flagged_shares(roc), np.add(shares, ROUNDING), "right") - 1
    # Ties may leave several deciles with one cut-off, or with none.
    share_of = {n: share for n, share in zip(counts, shares, strict=True) if n}
    edges = sorted(float(cut_below(roc.scores, count)) for count in share_of)
    if predictions.has_one_scale or not edges:
        return edges, np.searchsorted(edges, predictions.score, side="right")
    tops = [
        cut(evaluation, predictions, TopShare(s)).flagged for s in share_of.values()
    ]
    return edges, np.array(tops).sum(axis=0)


def _measure(
    evaluation: Evaluation, predictions: Predictions, edges: list[float], bands: Array
) -> Iterator[tuple[Any, ...]]:
    """Yield the limits and the figures of each band."""
    usable = evaluation.usable(predictions)
    target = evaluation.take(usable)
    bands = bands[usable]
    level = level_of_rates(evaluation, predictions)
    least, most = (0.0, 1.0) if predictions.is_probability else (-math.inf, math.inf)
    limits = np.clip([least, *edges, most], least, most).tolist()
    cells = 2 * bands + target.positive
    mass = np.bincount(cells, target.population_weight, 2 * len(edges) + 2).reshape(
        -1, 2
    )
    shares = mass.sum(axis=1) / mass.sum()
    of_negatives, of_positives = (mass / mass.sum(axis=0)).T
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = of_positives / of_negatives
    for band, (share, ratio) in enumerate(zip(shares, ratios, strict=True)):
        observed = predictive_value(target, bands == band, True, level)
        yield limits[band], limits[band + 1], share, *observed, ratio
