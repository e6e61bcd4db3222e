"""The curves of a report, in a number of points that does not grow with the rows."""

import numpy as np
from scipy.special import ndtr

from .._table.target import Target
from .._utils.columns import Columns, as_columns
from .._utils.typing import Array
from ..metrics._rates import share_interval
from ..metrics._roc import ROCPoints, kept_points
from .evaluation import Evaluation

RISKS = np.arange(1, 100) / 100
_N_RESAMPLES = 1000
_MAX_BLOCKS = 500


def roc_band(
    target: Target, score: Array, roc: ROCPoints, z: float, seed: int
) -> tuple[Array, Array, Array]:
    """Return false positive rates, and bootstrap limits of the sensitivity at each.

    The rows are first counted between the points that are drawn, so the resampling
    takes the same time for any number of rows.
    """
    rng = np.random.default_rng(seed)
    cuts = roc.scores[kept_points(roc)[1:] - 1]
    cell = np.searchsorted(-cuts, -score) + len(cuts) * target.positive
    n_cells = 2 * len(cuts)
    if target.groups is None:
        counts = np.bincount(cell, target.weight, n_cells)
        drawn = rng.gamma(counts, size=(_N_RESAMPLES, n_cells))
    else:
        # Blocks of independent groups are independent too.
        n_groups = target.groups.max() + 1
        block = rng.permutation(n_groups)[target.groups] % _MAX_BLOCKS
        counts = np.bincount(
            block * n_cells + cell, target.weight, _MAX_BLOCKS * n_cells
        ).reshape(_MAX_BLOCKS, n_cells)
        drawn = rng.exponential(size=(_N_RESAMPLES, _MAX_BLOCKS)) @ counts
    totals = np.pad(drawn.reshape(-1, 2, len(cuts)), [(0, 0), (0, 0), (1, 0)]).cumsum(2)
    rates = totals / np.maximum(totals[..., -1:], np.finfo(float).tiny)
    grid = np.linspace(0, 1, 201) ** 2  # finer where the curve is steep
    sensitivities = [np.interp(grid, fpr, tpr) for fpr, tpr in rates]
    lower, upper = np.quantile(sensitivities, ndtr([-z, z]), axis=0)
    return grid, lower, upper


def calibration_points(
    target: Target, probability: Array, z: float
) -> tuple[Array, Array]:
    """Return the mean risk in up to ten bins, and each observed share's limits."""
    n_bins = int(np.clip(len(probability) // 30, 3, 10))
    # Bins of equal size would put most of a rare class in the last one. So each gets
    # an equal part of the rows and the expected positives together.
    ascending = np.sort(probability)
    total = np.cumsum(ascending + ascending.mean())
    edges = ascending[np.searchsorted(total, total[-1] * np.arange(1, n_bins) / n_bins)]
    place = np.searchsorted(edges, probability)
    bins = [place == number for number in np.unique(place)]
    risks = [np.average(probability[b], weights=target.weight_or_ones[b]) for b in bins]
    observed = [share_interval(target, target.positive, b, z) for b in bins]
    return np.array(risks), np.array(observed)


def net_benefits(evaluation: Evaluation) -> Columns:
    """Return each probability's net benefit at each risk (Vickers and Elkin, 2006)."""
    records = []
    for model, predictions in evaluation.models.items():
        if not predictions.is_probability:
            continue
        rows = evaluation.usable(predictions)
        target = evaluation.target.take(rows)
        share = target.weight_or_ones / target.weight_or_ones.sum()
        n_reached = np.searchsorted(RISKS, predictions.score[rows], side="right")
        tp, fp = (
            np.bincount(n_reached, share * kind, len(RISKS) + 1)[::-1].cumsum()[::-1]
            for kind in (target.positive, ~target.positive)
        )
        harm = RISKS / (1 - RISKS)
        benefits = zip(RISKS, tp[1:] - harm * fp[1:], tp[0] - harm * fp[0], strict=True)
        records += [(model, *benefit) for benefit in benefits]
    return as_columns(("model", "threshold", "net_benefit", "treat_all"), records)
