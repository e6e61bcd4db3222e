"""From the parameters that a solver moves to the weights of plain networks.

Column scales, column dropout, each network's own centring and monotonic constraints
all happen on this way. So every solver gets them, and prediction needs none of them.
"""

import numpy as np

from .._utils.typing import Array
from ._scaling import Scaling
from .network import Network

# A column's scale is this many times its parameter, so it moves that much faster.
SCALE_UNIT = 3.0


class Parametrisation:
    """Parameters have the shape (networks, weights + column scales).

    Parameters
    ----------
    columns : for each input, the column of `X` that it comes from
    shift : (networks, inputs), what each network subtracts from the inputs
    signs : for each weight the sign that it must have, or 0; None if all are free
    """

    def __init__(
        self,
        network: Network,
        columns: Array,
        shift: Array,
        *,
        column_decay: float | None,
        dropout: float,
        signs: Array | None,
    ) -> None:
        self.network, self.shift, self.dropout = network, shift, dropout
        self.column_decay = column_decay
        used, self.column = np.unique(columns, return_inverse=True)
        self.n_columns = len(used)
        self.n_scales = 0 if column_decay is None else self.n_columns
        self.n_parameters = network.n_weights + self.n_scales
        if signs is not None:  # a negative scale would turn a curve over
            signs = np.append(signs, np.isin(used, columns[_signed(network, signs)]))
            signs = signs[: self.n_parameters].astype(np.float32)
        self.signs = signs
        self._scaling = None
        if len(columns) and (self.n_scales or dropout or shift.any()):
            self._scaling = Scaling(
                self.column,
                shift,
                network.sizes[1],
                network.n_weights,
                SCALE_UNIT if self.n_scales else 0.0,
            )

    def weights(
        self, parameters: Array, first: int = 0, kept: Array | None = None
    ) -> Array:
        """Return the weights of some networks, of which `first` numbers the first."""
        parameters = self._with_signs(parameters)
        if self._scaling is None:
            return parameters
        weights = np.empty((len(parameters), self.network.n_weights), parameters.dtype)
        self._scaling.forward(parameters, first, kept, weights)
        return weights

    def slopes_for(self, gradient: Array) -> Array:
        """Return an array to which the weights' gradient can be added."""
        if self._scaling is None and self.signs is None:
            return gradient
        return np.zeros((len(gradient), self.network.n_weights), gradient.dtype)

    def pull_back(
        self,
        parameters: Array,
        first: int,
        kept: Array | None,
        slopes: Array,
        gradient: Array,
    ) -> None:
        """Add to the parameters' `gradient`, given what `slopes_for` has collected."""
        if self.signs is None:
            if self._scaling is not None:
                self._scaling.backward(parameters, first, kept, slopes, gradient)
            return
        signed, pulled = self._with_signs(parameters), slopes
        if self._scaling is not None:
            pulled = np.zeros_like(gradient)
            self._scaling.backward(signed, first, kept, slopes, pulled)
        gradient += np.where(signed == parameters, pulled, -pulled)

    def draw_kept(self, rng: np.random.Generator) -> Array | None:
        """Draw each network's factor on each column: 0, or enough to make up for it."""
        if not self.dropout:
            return None
        is_kept = rng.random((len(self.shift), self.n_columns)) >= self.dropout
        return is_kept * np.float32(1 / (1 - self.dropout))

    def decay_rates(self, rate: float) -> Array:
        """Return each parameter's rate of decay."""
        on_scales = rate * (self.column_decay or 0) * SCALE_UNIT**2
        rates = np.full(self.n_parameters, on_scales, np.float32)
        rates[: self.network.n_weights] = self.network.decay_rates(rate)
        return rates

    def start(self, weights: Array) -> Array:
        """Return parameters for untrained weights, with scales of 1."""
        scales = np.full((len(weights), self.n_scales), 1 / SCALE_UNIT, weights.dtype)
        return np.hstack([weights, scales])

    def scales(self, parameters: Array) -> Array:
        """Return each network's column scales, if it has any."""
        return SCALE_UNIT * self._with_signs(parameters)[:, self.network.n_weights :]

    def resume(self, weights: Array, scales: Array) -> Array:
        """Return the parameters that give trained weights, with their old scales."""
        parameters = self.start(weights)
        layer = self.network.layer(parameters, 0)
        layer[:, -1:] += self.shift[:, None] @ layer[:, :-1]
        if self.n_scales and scales.size:
            scales = np.where(np.abs(scales) > 1e-6, scales, 1e-6)
            parameters[:, self.network.n_weights :] = scales / SCALE_UNIT
            layer[:, :-1] /= scales[:, self.column, None]
        return parameters

    def _with_signs(self, parameters: Array) -> Array:
        if self.signs is None:
            return parameters
        return np.where(self.signs * parameters < 0, -parameters, parameters)


def _signed(network: Network, signs: Array) -> Array:
    """Tell which inputs have constrained weights."""
    return network.layer(signs[None], 0)[0, :-1, 0] != 0
