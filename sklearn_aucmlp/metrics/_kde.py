"""Gaussian smoothing of the ROC differences of Mwitondi, Moustafa and Hadi.

A ROC point stands at q = (TPR + FPR) / 2, the share of a balanced sample that it
calls positive, and has the height D = TPR - FPR.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .._utils.parameters import check_number
from .._utils.typing import Array
from ._roc import ROCPoints

Bandwidths: TypeAlias = float | Sequence[float] | Array | Literal["silverman"]

DEFAULT_BANDWIDTHS = (0.4, 0.2, 0.1, 0.05, 0.025)
N_STEPS = 128  # of the grid: the narrowest default bandwidth spans three of them
GRID = np.linspace(0, 1, N_STEPS + 1)

# Bandwidths are clipped to this range. In float64, a narrower kernel leaves a curve
# unchanged, and a wider one flattens it completely.
_NARROWEST = 0.05 / N_STEPS
_WIDEST = 3.0


def check_bandwidths(bandwidths: object) -> None:
    """Require "silverman", a positive number, or several positive numbers."""
    if isinstance(bandwidths, str) and bandwidths == "silverman":
        return
    values = np.atleast_1d(np.asarray(bandwidths, dtype=object))
    if isinstance(bandwidths, str) or values.ndim != 1 or len(values) == 0:
        raise ValueError(
            "bandwidths must be 'silverman', a positive number or a non-empty "
            f"sequence of positive numbers; got {bandwidths!r}."
        )
    for value in values:
        check_number("Each of bandwidths", value, 0, brackets="(]")


def silverman_bandwidth(roc: ROCPoints) -> float:
    """Return Silverman's bandwidth, 1.06 sigma n^(-1/5).

    sigma is the standard deviation of q, which is uniform. n = 4PN / (P + N) is the
    size of a balanced sample that is as precise as P positive and N negative rows.
    """
    inverse_n = (1 / roc.effective_positives + 1 / roc.effective_negatives) / 4
    return 1.06 * 12**-0.5 * inverse_n**0.2


def positions(roc: ROCPoints) -> Array:
    """Return q at each ROC point."""
    return (roc.tpr + roc.fpr) / 2


def grid_differences(roc: ROCPoints) -> Array:
    """Return D on the even grid of q, in the shape (N_STEPS + 1,)."""
    return np.interp(GRID, positions(roc), roc.tpr - roc.fpr)


def smooth_steps(curve: Array, bandwidth: float) -> Array:
    """Return the smoothed sequential differences of curves on the grid.

    `curve` has the shape (..., N_STEPS + 1), and the result (..., N_STEPS).
    """
    sigma = min(max(bandwidth, _NARROWEST), _WIDEST) * N_STEPS
    return gaussian_filter1d(np.diff(curve), sigma, mode="reflect", truncate=8)


def smooth_differences(differences: Array, bandwidth: float) -> Array:
    """Return the smoothed D on the grid, for one curve or one in each row."""
    # Smoothing is linear: smoothing the steps of D is smoothing the steps of TPR and
    # of FPR and subtracting them.
    smoothed = np.zeros_like(differences)
    steps = smooth_steps(differences, bandwidth)
    smoothed[..., 1:-1] = np.cumsum(steps, axis=-1)[..., :-1]  # both ends stay at 0
    return smoothed


def separation_at(differences: Array, bandwidth: float) -> Array:
    """Return the peak of the smoothed D, for one curve or one in each row."""
    peak = smooth_differences(differences, bandwidth).max(axis=-1)
    # Smoothing cannot raise the peak, but rounding could.
    return np.minimum(peak, differences.max(axis=-1))


def separation(roc: ROCPoints, bandwidths: Bandwidths) -> float:
    """Return the mean peak of the smoothed D over checked bandwidths."""
    if isinstance(bandwidths, str):
        bandwidths = silverman_bandwidth(roc)
    differences = grid_differences(roc)
    sweep = np.atleast_1d(np.asarray(bandwidths, dtype=float))
    return float(np.mean([separation_at(differences, h) for h in sweep]))
