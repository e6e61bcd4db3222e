"""The RMS error and the AUC error of Ramos-Pollán and others.

Equation numbers refer to their paper. ``neurons`` are the two outputs after the
logistic function, of shape (2, n_networks, n_rows).
"""

import numpy as np

from .._utils.parameters import check_flag
from .._utils.typing import Array, Mask
from ..metrics._auc import batch_auc
from ._base import Loss, checked_score, logistic


class _TwoNeuronLoss(Loss):
    """A loss on two logistic neurons, one for each class: positive, then negative."""

    n_outputs = 2

    def score(self, outputs: Array) -> Array:
        """Return the score of eq. 2, which lies in [0, 1]."""
        return _score(logistic(outputs))


class RMSError(_TwoNeuronLoss):
    """The root mean square error of two output neurons: ``loss="rms"``.

    It is the baseline that the paper compares its AUC error with.
    """

    alpha_scale = 0.25  # The logistic function's slope is at most this.

    def value(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return the mean over rows of each row's RMS error (eq. 4)."""
        positive, negative = _distances(logistic(outputs), y) ** 2
        return (weight * np.sqrt((positive + negative) / 2)).sum(axis=-1)

    def gradient(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return the signal of eq. 5, which is not the derivative of :meth:`value`."""
        neurons = logistic(outputs)
        return _through_logistic(_distances(neurons, y), neurons, weight)


class AUCError(_TwoNeuronLoss):
    """One minus the binned AUC: ``loss="auc"``.

    Parameters
    ----------
    balanced : bool, default=True
        Give both classes the same weight in the gradient. False is eq. 10 as printed:
        there the larger class's errors outweigh the other's, and push every score
        toward that class until the outputs saturate.
    """

    # A tenth of RMSError's, because this gradient is also multiplied by the AUC error.
    alpha_scale = 0.025

    def __init__(self, balanced: bool = True) -> None:
        self.balanced = balanced

    def value(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return one minus the AUC (eq. 9)."""
        check_flag("balanced", self.balanced)
        return 1 - batch_auc(checked_score(self, outputs), y, weight, self.auc_tol)

    def gradient(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return the signal of eq. 10, which is not the derivative of :meth:`value`."""
        check_flag("balanced", self.balanced)
        neurons = logistic(outputs)
        errors = np.empty(weight.shape)
        batch_auc(_score(neurons), y, weight, tol=self.auc_tol, errors=errors)
        errors *= weight
        if self.balanced:
            # A class's errors sum to its share of the weight times 1 - AUC. Dividing by
            # that share gives both classes the same total.
            share = (weight @ y)[:, None]
            errors /= np.maximum(2 * np.where(y, share, 1 - share), 1e-15)
        distances = _distances(neurons, y)
        # The two distances have opposite signs. Where both are 0, so is the signal.
        total = np.maximum(np.abs(distances[0] - distances[1]), 1e-30)
        return _through_logistic(distances, neurons, errors / total)


def _score(neurons: Array) -> Array:
    return (neurons[0] - neurons[1]) / 2 + 0.5


def _distances(neurons: Array, y: Mask) -> Array:
    """Return how far each neuron is below its ideal value (eq. 1 and 3)."""
    return np.array([y, ~y])[:, None] - neurons


def _through_logistic(distances: Array, neurons: Array, factor: Array) -> Array:
    """Return the gradient of the outputs, with each row's multiplied by `factor`."""
    return distances * neurons * (neurons - 1) * factor
