"""List the *steps* that a card can choose from: yes-or-no conditions on one feature."""

from typing import NamedTuple

import numpy as np

from .._utils.typing import Array, Mask
from .bins import MIN_BAND_ROWS, Bins

# A level's mean risk is drawn toward the overall one, as by this many rows.
PRIOR_ROWS = 5.0


class Steps(NamedTuple):
    """The steps of one feature.

    Attributes
    ----------
    holds : ndarray of shape (n_steps, n_bins), bool
        Whether each step holds in each bin.
    n_below : ndarray of shape (n_steps,)
        The rows on the low side of each step. Two steps leave as many rows between them
        as these differ. It is NaN for the step of missing values, which cuts no band.
    """

    holds: Mask
    n_below: Array


def list_steps(bins: Bins, counts: Array, weights: Array, totals: Array) -> Steps:
    """Return the steps that leave enough rows on either side.

    The arrays have the shape (n_bins,). They hold each bin's number of rows, and its
    sums of the weights and of the weighted risks that the card is to follow.
    """
    overall = totals.sum() / weights.sum()
    risks = (totals + PRIOR_ROWS * overall) / (weights + PRIOR_ROWS)
    if bins.edges is None:
        ranks = np.argsort(np.argsort(risks, kind="stable"))
        return _ordered_steps(ranks, counts)

    # The last bin of a number holds its missing values.
    known = counts.copy()
    known[-1] = 0
    positions = np.arange(len(counts))
    positions[-1] = _position_of_gaps(risks, weights)
    steps = _ordered_steps(positions, known)
    if min(counts[-1], known.sum()) < MIN_BAND_ROWS:
        return steps
    is_missing = np.arange(len(counts)) == len(counts) - 1
    return Steps(np.vstack([steps.holds, is_missing]), np.append(steps.n_below, np.nan))


def _ordered_steps(positions: Array, counts: Array) -> Steps:
    """Return a step from each position on, given each bin's position in an order."""
    holds = positions >= np.arange(1, positions.max() + 1)[:, None]
    n_above = holds @ counts
    n_below = counts.sum() - n_above
    is_usable = np.minimum(n_below, n_above) >= MIN_BAND_ROWS
    return Steps(holds[is_usable], n_below[is_usable].astype(np.float64))


def _position_of_gaps(risks: Array, weights: Array) -> int:
    """Return the bin that missing values join, unless they get a step of their own.

    It is where the trend over the known values meets their risk. Without any missing
    values, that risk is the overall one, and so the bin is the middle one.
    """
    known = weights[:-1] + 1e-12
    positions = np.arange(len(known))
    middle = np.average(positions, weights=known)
    mean = np.average(risks[:-1], weights=known)
    offsets = positions - middle
    trend = offsets * (known * offsets @ risks[:-1]) / (known @ offsets**2 + 1e-12)
    if not weights[-1] or not trend.any():
        return round(middle)
    return int(np.abs(mean + trend - risks[-1]).argmin())
