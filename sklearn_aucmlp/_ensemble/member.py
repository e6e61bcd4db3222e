"""A fitted member: several networks of one recipe, and all that they need to score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._encoding.encoder import Encoder
from .._encoding.inputs import Inputs
from .._network.network import Network
from .._utils.typing import Array
from ..losses import Loss
from ..losses._base import checked_score

SCORED_AT_A_TIME = 512  # The hidden units of this many rows stay in the cache.


@dataclass(frozen=True, eq=False)
class Member:
    """Plain networks, whose weights already hold any column scales and constraints."""

    encoder: Encoder | None  # None feeds the columns to the networks as they are
    coefs: list[Array]  # for each layer: (n_networks, n_inputs, n_outputs)
    intercepts: list[Array]  # for each layer: (n_networks, n_outputs)
    activation: str
    loss: Loss
    calibration: Array  # the slope and intercept from mean score to log-odds
    # Only a warm start needs these.
    n_bins: int | None
    scales: Array  # (n_networks, n_scales): the column scales, if there are any

    @cached_property
    def network(self) -> Network:
        sizes = [self.coefs[0].shape[1], *(coef.shape[2] for coef in self.coefs)]
        return Network(sizes, self.activation)

    def weights(self, dtype: type) -> Array:
        return self.network.join(self.coefs, self.intercepts, dtype)

    def total_score(self, inputs: Inputs) -> Array:
        """Return the sum of the networks' scores in float64, of shape (n_rows,)."""
        network, weights = self.network, self._float64_weights
        # The tables are built once, since for a few rows that is nearly all the work.
        if (tables := self.__dict__.get("_tables")) is None:
            tables = self.__dict__["_tables"] = inputs.tables(weights, network.sizes[1])
        parts = []
        for start in range(0, inputs.n_rows, SCORED_AT_A_TIME):
            rows = np.arange(start, min(start + SCORED_AT_A_TIME, inputs.n_rows))[None]
            outputs = network.forward(weights, inputs, rows, tables).outputs
            parts.append(np.add.reduce(checked_score(self.loss, outputs)))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    @cached_property
    def _float64_weights(self) -> Array:
        return self.weights(np.float64)
