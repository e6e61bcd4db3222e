"""Pairwise logistic losses: smooth surrogates for the AUC and the partial AUC."""

import numpy as np

from .._table.target import Target
from .._utils.parameters import check_number
from .._utils.typing import Array, Mask
from ..metrics._auc import partial_auc
from ._base import Loss
from ._pairwise import pairwise_logistic


class SmoothAUC(Loss):
    """The pairwise logistic loss: ``loss="smooth_auc"``.

    It is the mean of ``log(1 + exp(negative - positive))`` over all pairs of a
    positive and a negative score. A row's gradient is the share of its pairs that are
    ranked wrongly, with a sigmoid in place of the step. The scores are interpolated on
    a grid, so the cost grows with the number of rows, not of pairs.
    """

    def value(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return the mean loss of the pairs."""
        return self._evaluate(outputs[0], y, weight, None)

    def gradient(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return the derivative of :meth:`value`."""
        gradient = np.empty(outputs.shape, outputs.dtype)
        self._evaluate(outputs[0], y, weight, gradient[0])
        return gradient

    def _evaluate(
        self, score: Array, y: Mask, weight: Array, gradient: Array | None
    ) -> Array:
        """Return the value for scores (n_networks, n_rows), and fill any `gradient`."""
        if weight.shape != score.shape or y.shape != score.shape[1:]:
            raise ValueError("outputs, y and weight must describe the same rows.")
        value = np.empty(len(score))
        pairwise_logistic(
            np.ascontiguousarray(score),
            positive=np.ascontiguousarray(y, bool).view(np.uint8),
            weight=np.ascontiguousarray(weight, np.float64),
            value=value,
            gradient=gradient,
        )
        return value


class PartialAUC(SmoothAUC):
    """The pairwise logistic loss against the highest-scoring negatives only.

    Use it when only a few false alarms are affordable. Early stopping follows the
    partial AUC up to `max_fpr`.

    The loss counts the highest ``sqrt(max_fpr)`` of the negatives. Counting only
    `max_fpr` of them ranks worse: they outscore so many positives that the loss is
    least when all scores are alike. The square root was chosen on eight tables.

    Parameters
    ----------
    max_fpr : float in (0, 1], default=0.1
        The highest false positive rate that matters.
    """

    def __init__(self, max_fpr: float = 0.1) -> None:
        self.max_fpr = max_fpr

    def validation_score(self, score: Array, y: Mask, weight: Array) -> Array:
        """Return each network's standardised partial AUC."""
        areas = [
            partial_auc(Target(y[network], weight[network]), own, self.max_fpr)
            for network, own in enumerate(score)
        ]
        return np.array(areas)

    def _evaluate(
        self, score: Array, y: Mask, weight: Array, gradient: Array | None
    ) -> Array:
        check_number("max_fpr", self.max_fpr, 0, 1, brackets="(]")
        # Walk down each network's negatives from the highest score, and take away the
        # weight of those beyond the share that counts.
        negatives = np.flatnonzero(~y)
        descending = negatives[np.argsort(-score[:, negatives], axis=1)]
        running = np.take_along_axis(weight, descending, axis=1).cumsum(axis=1)
        kept = np.minimum(running, np.sqrt(self.max_fpr) * running[:, -1:])
        weight = weight.copy()
        np.put_along_axis(weight, descending, np.diff(kept, axis=1, prepend=0), axis=1)
        return super()._evaluate(score, y, weight, gradient)
