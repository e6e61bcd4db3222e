"""The log loss, which all members of the default blend but the first minimise."""

import numpy as np

from .._utils.typing import Array, Mask
from ._base import Loss, logistic


class LogLoss(Loss):
    """The cross-entropy of one logistic output: ``loss="log_loss"``."""

    def value(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return the mean negative log-likelihood."""
        logit = outputs[0]
        errors = np.maximum(logit, 0) - y * logit + np.log1p(np.exp(-np.abs(logit)))
        return (weight * errors).sum(axis=-1)

    def gradient(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return the derivative of :meth:`value`."""
        gradient = logistic(outputs)
        gradient -= y.astype(gradient.dtype)
        gradient *= weight.astype(gradient.dtype)  # NumPy is slow on mixed types.
        return gradient
