"""DeepLIFT's rescale rule: the networks as a linear map between a reference and a row.

Each unit's function is replaced by its secant, the straight line through its values at
the reference and at the row. The slopes then give the change of the score exactly.
"""

import numpy as np

from .._network.activations import ACTIVATIONS
from .._utils.typing import Array
from ..losses import Loss
from ..losses._base import checked_score
from ._deeplift import relu_secants

TINY = 1e-300  # added to a divisor, it turns 0 / 0 into 0 and changes nothing else


class DeepLIFT:
    """The layers of a member above the first, as a linear map from the first's sums.

    Arrays have the shape (n_rows, n_networks, n_units). `reference` holds the first
    layer's sums for the reference row, in the shape (n_networks, n_units), and `line`
    takes the networks' mean score to log-odds.
    """

    def __init__(
        self,
        *,
        coefs: list[Array],
        intercepts: list[Array],
        activation: str,
        loss: Loss,
        line: Array,
        reference: Array,
    ) -> None:
        self._loss = loss
        self._activation = activation
        self._coefs = [coef.astype(np.float64) for coef in coefs]
        self._transposed = [coef.transpose(0, 2, 1).copy() for coef in self._coefs]
        self._sums = [reference[None]]
        for coef, bias in zip(self._coefs, intercepts, strict=True):
            hidden = ACTIVATIONS[activation].apply(self._sums[-1].copy())
            self._sums.append(_product(hidden, coef) + bias)
        self._scores = self._score(self._sums[-1])
        slope, intercept = line
        self._factor = slope / self._scores.size
        self.at_reference = float(self._factor * self._scores.sum() + intercept)

    def slopes(self, change: Array) -> Array:
        """Return the slopes from the first sums to the log-odds.

        `change` holds the sums less those of the reference, and is overwritten. It and
        the result have the shape (n_rows, n_networks * n_units).
        """
        change = change.reshape(len(change), self._scores.size, -1)
        is_linear = type(self._loss).score is Loss.score
        secants = []
        for before, coef in zip(self._sums, self._coefs, strict=False):
            rise = self._rescale(change, before)
            secants.append(change)
            if not (is_linear and coef is self._coefs[-1]):
                change = _product(rise, coef)

        # A linear score has the same slopes for every row, so one row of them is enough
        # until they are multiplied by a secant.
        if is_linear:
            slopes = np.zeros_like(self._sums[-1] if secants else change)
            slopes[..., 0] = self._factor
        else:
            slopes = self._factor * self._score_secants(change)
        for coef, secant in zip(self._transposed[::-1], secants[::-1], strict=True):
            secant *= _product(slopes, coef)
            slopes = secant
        return slopes.reshape(len(slopes), -1)

    def _rescale(self, change: Array, before: Array) -> Array:
        """Return the change of the units' outputs. `change` becomes the secants."""
        if self._activation == "relu":
            rise = np.empty_like(change)
            relu_secants(change, before, rise)
            return rise
        activate = ACTIVATIONS[self._activation].apply
        rise = activate(before + change) - activate(before.copy())
        np.divide(rise, change + TINY, out=change)
        return rise

    def _score_secants(self, change: Array) -> Array:
        """Return the secants of any loss's score, by moving one output at a time."""
        outputs = self._sums[-1].repeat(len(change), axis=0)
        secants = np.empty_like(change)
        before = self._scores
        for k in range(change.shape[2]):
            outputs[..., k] += change[..., k]
            after = self._score(outputs)
            secants[..., k] = (after - before) / (change[..., k] + TINY)
            before = after
        return secants

    def _score(self, outputs: Array) -> Array:
        return checked_score(self._loss, outputs.T.copy()).T


def _product(units: Array, coef: Array) -> Array:
    """Multiply each network's units by its own matrix."""
    product = np.empty((len(units), len(coef), coef.shape[2]))
    np.matmul(units.swapaxes(0, 1), coef, out=product.swapaxes(0, 1))
    return product
