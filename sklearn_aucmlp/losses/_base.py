"""The contract between a loss and the classifier, and the checks that enforce it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._utils.typing import Array, Mask
from ..metrics._auc import batch_auc


class Loss(BaseEstimator, ABC):
    """Base class of losses. A subclass implements :meth:`value` and :meth:`gradient`.

    The methods handle several networks at once. Their arguments are:

    - `outputs`, of shape (n_outputs, n_networks, n_rows): the last layer's sums, before
      any activation, in float32 or float64.
    - `y`, of shape (n_rows,): True for the positive rows.
    - `weight`, of shape (n_networks, n_rows): the sample weights, which sum to 1 for
      each network. They are 0 on the rows that a network holds out, so a loss must
      apply them.

    A method must not change its arguments or the loss, since several threads may call
    it at once, each with some of the networks. A result of the wrong shape raises a
    ValueError that names the method. Store the arguments of ``__init__`` unchanged, as
    in any scikit-learn estimator.

    Attributes
    ----------
    n_outputs : int
        Output neurons that the loss needs; 1 unless a subclass says otherwise.
    alpha_scale : float
        Factor on ``alpha="auto"``, for a loss whose gradient is much weaker or stronger
        than the log loss's; 1 unless a subclass says otherwise.
    auc_tol : float
        Error allowed in a binned AUC. The classifier sets it, on its own copy of the
        loss, to its parameter of that name.
    """

    n_outputs = 1
    alpha_scale = 1.0
    auc_tol = 1e-3

    @abstractmethod
    def value(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return each network's error, of shape (n_networks,). Lower is better."""

    @abstractmethod
    def gradient(self, outputs: Array, y: Mask, weight: Array) -> Array:
        """Return the gradient to back-propagate, in the shape of `outputs`.

        It is usually, but need not be, the derivative of :meth:`value`.
        """

    def score(self, outputs: Array) -> Array:
        """Return the scores that rank the rows, of shape (n_networks, n_rows)."""
        return outputs[0]

    def validation_score(self, score: Array, y: Mask, weight: Array) -> Array:
        """Return what early stopping follows, for each network: by default the AUC.

        Networks validate on different rows, so `score`, `y` and `weight` all have the
        shape (n_networks, n_rows). The result has the shape (n_networks,), and higher
        is better.
        """
        return batch_auc(score, y, weight, self.auc_tol)


def check_result(method: Callable, result: Any, shape: tuple[int, ...]) -> Array:
    """Check the shape of what a loss's `method` returned, and return it as floats."""
    if np.shape(result) != shape:
        raise ValueError(
            f"The loss's {method.__qualname__} returned the shape {np.shape(result)}; "
            f"expected {shape}."
        )
    return as_float(result)


def as_float(values: Any) -> Array:
    """Return an array of float32 or float64, the two types that the kernels take."""
    array = np.asarray(values)
    return array if array.dtype == np.float32 else array.astype(float, copy=False)


def checked_score(loss: Loss, outputs: Array) -> Array:
    return check_result(loss.score, loss.score(outputs), outputs.shape[1:])


def logistic(x: Array) -> Array:
    """Return 1 / (1 + exp(-x)). In float32, tanh is several times faster than expit."""
    return 0.5 + 0.5 * np.tanh(0.5 * x)
