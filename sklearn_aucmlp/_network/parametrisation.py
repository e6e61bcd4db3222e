"""Turn the parameters that a solver moves into the weights of plain networks.

This step applies the column scales, the column dropout, each network's centring of the
inputs and the monotonic constraints. So they work with every solver, and prediction
needs none of them.
"""

import numpy as np

from .._utils.typing import Array, Mask
from ._scaling import Scaling
from .network import Network

# A column's scale is this multiple of its parameter. Adam moves all parameters by steps
# of about the same size, so the scales learn this much faster than the weights.
SCALE_UNIT = 3.0
MIN_SCALE = 1e-6  # A warm start divides by the scales.


class Parametrisation:
    """The map from parameters to weights, and its gradient.

    Parameters have the shape (n_networks, n_weights + n_scales): the unscaled weights,
    and then one entry for each column if the columns have scales.

    Parameters
    ----------
    network : Network
        The architecture.
    columns : ndarray of shape (n_inputs,)
        The column that each input comes from. Its inputs are scaled or dropped as one.
    shift : ndarray of shape (n_networks, n_inputs)
        What each network subtracts from the inputs.
    column_decay : float or None
        The penalty on the scales, relative to that on weights. None means no scales.
    dropout : float
        The chance that a column is left out of a batch.
    signs : ndarray of shape (n_weights,) or None
        The sign that each weight must have, or 0 if it is free. None if all are free.
    shown : ndarray of shape (n_networks, n_features) or None
        Whether each network sees each column. None if all see all.
    """

    def __init__(
        self,
        network: Network,
        columns: Array,
        shift: Array,
        column_decay: float | None,
        dropout: float,
        signs: Array | None,
        shown: Mask | None = None,
    ) -> None:
        self.network = network
        self.shift = shift
        self.dropout = dropout
        self.column_decay = column_decay
        used, self.column = np.unique(columns, return_inverse=True)
        self.n_columns = len(used)
        self.n_scales = 0 if column_decay is None else self.n_columns
        self.n_parameters = network.n_weights + self.n_scales
        if signs is not None:
            # A constrained column's scale must be positive, or it would flip the curve.
            is_constrained = network.layer(signs[None], 0)[0, :-1, 0] != 0
            signs = np.append(signs, np.isin(used, columns[is_constrained]))
            signs = signs[: self.n_parameters].astype(np.float32)
        self.signs = signs
        self._shown = None
        if shown is not None:
            self._shown = np.ascontiguousarray(shown[:, used], np.float32)
        self._scaling = None
        has_masks = dropout or shown is not None
        if len(columns) and (self.n_scales or has_masks or shift.any()):
            self._scaling = Scaling(
                column=self.column,
                shift=shift,
                width=network.sizes[1],
                n_weights=network.n_weights,
                scale_unit=SCALE_UNIT if self.n_scales else 0.0,
            )

    def weights(
        self, parameters: Array, first: int = 0, mask: Array | None = None
    ) -> Array:
        """Return the weights of the networks that start at number `first`.

        `mask` is one that `draw_dropout_mask` drew, for all networks.
        """
        parameters = self._with_signs(parameters)
        if self._scaling is None:
            return parameters
        weights = np.empty((len(parameters), self.network.n_weights), parameters.dtype)
        self._scaling.forward(parameters, first, self._factors(mask), weights)
        return weights

    def gradient_buffer(self, gradient: Array) -> Array:
        """Return an array in which to add up the gradient of the weights.

        If the parameters are the weights, this is their own `gradient`, and `backward`
        has nothing left to do.
        """
        if self._scaling is None and self.signs is None:
            return gradient
        return np.zeros((len(gradient), self.network.n_weights), gradient.dtype)

    def backward(
        self,
        parameters: Array,
        first: int,
        mask: Array | None,
        buffer: Array,
        gradient: Array,
    ) -> None:
        """Apply the chain rule to a filled `gradient_buffer`, and add to `gradient`."""
        signed = self._with_signs(parameters)
        result = buffer
        if self._scaling is not None:
            result = gradient if self.signs is None else np.zeros_like(gradient)
            self._scaling.backward(
                parameters=signed,
                first=first,
                mask=self._factors(mask),
                slopes=buffer,
                gradient=result,
            )
        if self.signs is not None:
            gradient += np.where(signed == parameters, result, -result)

    def draw_dropout_mask(self, rng: np.random.Generator) -> Array | None:
        """Draw a factor on each column, of shape (n_networks, n_columns).

        It is 0 for a dropped column. The others are raised so that the mean stays 1.
        """
        if not self.dropout:
            return None
        is_kept = rng.random((len(self.shift), self.n_columns)) >= self.dropout
        return is_kept * np.float32(1 / (1 - self.dropout))

    def decay_rates(self, rate: float) -> Array:
        """Return the L2 penalty on each parameter, of shape (n_parameters,)."""
        rates = np.full((1, self.n_parameters), rate, np.float32)
        for layer in self.network.layers(rates):
            layer[:, -1] = 0  # Biases do not decay.
        on_scales = rate * (self.column_decay or 0) * SCALE_UNIT**2
        rates[:, self.network.n_weights :] = on_scales
        return rates[0]

    def start(self, weights: Array) -> Array:
        """Return parameters for untrained weights, with scales of 1."""
        scales = np.full((len(weights), self.n_scales), 1 / SCALE_UNIT, weights.dtype)
        return np.hstack([weights, scales])

    def scales(self, parameters: Array) -> Array:
        """Return the column scales, of shape (n_networks, n_scales)."""
        return SCALE_UNIT * self._with_signs(parameters)[:, self.network.n_weights :]

    def resume(self, weights: Array, scales: Array) -> Array:
        """Invert `weights` for a warm start, given the scales that the weights hold."""
        parameters = self.start(weights)
        layer = self.network.layer(parameters, 0)
        layer[:, -1:] += self.shift[:, None] @ layer[:, :-1]
        if self.n_scales and scales.size:
            scales = np.where(np.abs(scales) > MIN_SCALE, scales, MIN_SCALE)
            parameters[:, self.network.n_weights :] = scales / SCALE_UNIT
            layer[:, :-1] /= scales[:, self.column, None]
        return parameters

    def _factors(self, mask: Array | None) -> Array | None:
        """Add to a dropout mask the columns that a network never sees."""
        if self._shown is None:
            return mask
        return self._shown if mask is None else mask * self._shown

    def _with_signs(self, parameters: Array) -> Array:
        """Flip the parameters that have the wrong sign. Solvers see no constraint."""
        if self.signs is None:
            return parameters
        return np.where(self.signs * parameters < 0, -parameters, parameters)
