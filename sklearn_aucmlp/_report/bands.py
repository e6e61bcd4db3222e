"""Divide the scores into bands, and give the share of positives in each.

Between deciles, that is a lift table. Between two cut-offs, it is a table of rule-out,
grey zone and rule-in.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array
from ..metrics._intervals import Level
from ..metrics._rates import predictive_value
from ..metrics._roc import flagged_shares, roc_points
from ..metrics._rules import ROUNDING, Rule, TopShare
from ..metrics._threshold import cut_below
from .cut_offs import cut, rule_cut_off
from .evaluation import MIN_SHOWN_ROWS, Evaluation, Predictions
from .operating_points import Cuts, Point
from .rates import level_of_rates

_N_DECILES = 10


class Band(NamedTuple):
    """A line of ``bands_``."""

    model: str
    lower: float
    upper: float
    share: float
    observed: float
    observed_lower: float
    observed_upper: float
    likelihood_ratio: float


class _Division(NamedTuple):
    """A division of one model's scores into bands."""

    edges: list[float]  # the rising cut-offs between the bands
    bands: Array  # (n_entries,): each entry's band, from 0 for the lowest scores


def measure_bands(evaluation: Evaluation, cuts: Cuts) -> Columns:
    """Return the report's ``bands_``: each model's, from the lowest scores up."""
    lines: list[Band] = []
    for model, predictions in evaluation.models.items():
        if cuts[model]:
            division = _between_points(evaluation, predictions, cuts[model])
        else:
            division = _between_deciles(evaluation, predictions)
        is_tuned = any(each.tuned_cut_off for each in cuts[model].values())
        level = level_of_rates(evaluation, predictions._replace(tuned_cut_off=is_tuned))
        lines += _measure(evaluation, model, division, level)
    return as_columns(Band._fields, lines)


def _between_points(
    evaluation: Evaluation, predictions: Predictions, cuts: dict[Point, Predictions]
) -> _Division:
    """Divide the entries by the number of operating points that flag them.

    If the folds have cut-offs of their own, the edge is the cut-off for all rows.
    """
    usable = evaluation.usable(predictions)
    edges = [
        rule_cut_off(evaluation, predictions, point, usable)
        if isinstance(point, Rule) and math.isnan(each.threshold)
        else each.threshold
        for point, each in cuts.items()
    ]
    flags = np.array([each.flagged for each in cuts.values()])
    return _Division(edges=sorted(edges), bands=flags.sum(axis=0))


def _between_deciles(evaluation: Evaluation, predictions: Predictions) -> _Division:
    """Divide the entries into ten equal bands, or into fewer if those would be tiny."""
    usable = evaluation.usable(predictions)
    n_bands = int(min(evaluation.n_observed(usable) // MIN_SHOWN_ROWS, _N_DECILES))
    shares = [k / n_bands for k in range(1, n_bands)]
    roc = roc_points(evaluation.target.take(usable), predictions.score[usable])
    counts = np.searchsorted(flagged_shares(roc), np.add(shares, ROUNDING), "right") - 1
    # Ties may leave several deciles with one cut-off, or with none.
    share_of = {n: share for n, share in zip(counts, shares, strict=True) if n}
    edges = sorted(float(cut_below(roc.scores, count)) for count in share_of)
    if predictions.has_one_scale or not edges:
        return _Division(edges, np.searchsorted(edges, predictions.score, side="right"))
    tops = [
        cut(evaluation, predictions, TopShare(s)).flagged for s in share_of.values()
    ]
    return _Division(edges, np.array(tops).sum(axis=0))


def _measure(
    evaluation: Evaluation, model: str, division: _Division, level: Level
) -> Iterator[Band]:
    predictions = evaluation.models[model]
    usable = evaluation.usable(predictions)
    target = evaluation.take(usable)
    bands = division.bands[usable]
    n_bands = len(division.edges) + 1
    least, most = (0.0, 1.0) if predictions.is_probability else (-math.inf, math.inf)
    limits = np.clip([least, *division.edges, most], least, most).tolist()

    weight = target.population_weight
    negatives = np.bincount(bands, weight * ~target.positive, minlength=n_bands)
    positives = np.bincount(bands, weight * target.positive, minlength=n_bands)
    shares = (negatives + positives) / (negatives + positives).sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = (positives / positives.sum()) / (negatives / negatives.sum())
    for band in range(n_bands):
        observed = predictive_value(target, bands == band, True, level)
        yield Band(
            model=model,
            lower=limits[band],
            upper=limits[band + 1],
            share=shares[band],
            observed=observed.value,
            observed_lower=observed.lower,
            observed_upper=observed.upper,
            likelihood_ratio=ratios[band],
        )
