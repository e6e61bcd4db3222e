"""Several multilayer perceptrons of one shape, computed together."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._encoding.inputs import Inputs
from .._utils.typing import Array
from ._last_layer import read_back, read_out
from .activations import ACTIVATIONS

MAX_WEIGHTS = 2**27  # training keeps about ten float32 copies: 5 GiB
MAX_ACTIVATIONS = 2**22  # held at a time; more rows are taken in chunks


class Trace(NamedTuple):
    """What a forward pass leaves for the backward pass."""

    hidden: list[Array]  # each (networks, rows, units)
    outputs: Array  # (outputs, networks, rows)


class Network:
    """The shape of the networks. Their weights are always passed in.

    Weights have the shape (networks, weights per network), one layer after another. A
    layer is stored as (inputs + 1, outputs) with the bias last. An output layer that
    follows a hidden one is stored transposed, which suits its kernel.
    """

    def __init__(self, sizes: list[int], activation: str) -> None:
        self.sizes = sizes
        self.activation = activation
        self._activate, self._derivative, _ = ACTIVATIONS[activation]
        self.bounds = [0]
        for n_inputs, n_outputs in pairwise(sizes):
            self.bounds.append(self.bounds[-1] + (n_inputs + 1) * n_outputs)
        self.n_weights = self.bounds[-1]
        self.n_units = sum(sizes[1:])

    def layer(self, weights: Array, index: int) -> Array:
        """Return a view of one layer: (networks, inputs + 1, outputs), bias last."""
        flat = weights[:, self.bounds[index] : self.bounds[index + 1]]
        n_outputs = self.sizes[index + 1]
        if 0 < index == len(self.sizes) - 2:
            return flat.reshape(len(flat), n_outputs, -1).transpose(0, 2, 1)
        return flat.reshape(len(flat), -1, n_outputs)

    def layers(self, weights: Array) -> list[Array]:
        return [self.layer(weights, index) for index in range(len(self.sizes) - 1)]

    def join(self, coefs: list[Array], intercepts: list[Array], dtype: type) -> Array:
        """Return flat weights from the layers' coefficients and intercepts."""
        weights: Array = np.empty((len(coefs[0]), self.n_weights), dtype)
        for layer, coef, bias in zip(
            self.layers(weights), coefs, intercepts, strict=True
        ):
            layer[:, :-1], layer[:, -1] = coef, bias
        return weights

    def check_size(self, n_networks: int) -> None:
        if n_networks * self.n_weights > MAX_WEIGHTS:
            raise ValueError(
                f"{n_networks:,} networks with layers of {self.sizes} units have "
                f"{n_networks * self.n_weights:,} weights; the limit is "
                f"{MAX_WEIGHTS:,}. Lower hidden_layer_sizes or n_networks, or pass "
                "fewer columns."
            )

    def initial_weights(self, n_networks: int, rng: np.random.Generator) -> Array:
        """Draw Glorot-uniform weights, with biases of 0."""
        weights = 2 * rng.random((n_networks, self.n_weights), dtype=np.float32) - 1
        for layer in self.layers(weights):
            layer *= np.sqrt(6 / sum(layer.shape[1:]))
            layer[:, -1] = 0
        # A random start in the first layer is noise that training has to undo.
        self.layer(weights, 0)[:] *= 0.5
        return weights

    def decay_rates(self, rate: float) -> Array:
        """Return each weight's rate of decay. Biases do not decay."""
        rates = np.full((1, self.n_weights), rate, np.float32)
        for layer in self.layers(rates):
            layer[:, -1] = 0
        return rates[0]

    def rows_at_a_time(self, n_networks: int) -> int:
        """Return for how many rows the activations fit in little memory."""
        return max(MAX_ACTIVATIONS // (n_networks * self.n_units), 16)

    def chunks(self, n_networks: int, n_rows: int) -> list[slice]:
        size = self.rows_at_a_time(n_networks)
        return [slice(start, start + size) for start in range(0, n_rows, size)]

    def outputs(self, weights: Array, inputs: Inputs, rows: Array) -> Array:
        """Return the outputs for any number of rows."""
        parts = [
            self.forward(weights, inputs, np.ascontiguousarray(rows[:, chunk])).outputs
            for chunk in self.chunks(len(weights), rows.shape[1])
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)

    def forward(
        self, weights: Array, inputs: Inputs, rows: Array, tables: Array | None = None
    ) -> Trace:
        """Run the networks. `rows` holds one list for all of them, or one for each."""
        rectify = self.activation == "relu" and len(self.sizes) > 2
        sums = inputs.project(weights, rows, self.sizes[1], rectify, tables)
        if len(self.sizes) == 2:
            return Trace([], np.ascontiguousarray(sums.transpose(2, 0, 1)))
        hidden = [sums if rectify else self._activate(sums)]
        for index in range(1, len(self.sizes) - 2):
            layer = self.layer(weights, index)
            sums = hidden[-1] @ layer[:, :-1]
            sums += layer[:, -1:]
            hidden.append(self._activate(sums))
        outputs = np.empty((self.sizes[-1], *sums.shape[:2]), weights.dtype)
        read_out(hidden[-1], weights, outputs)
        return Trace(hidden, outputs)

    def backward(
        self,
        weights: Array,
        inputs: Inputs,
        rows: Array,
        trace: Trace,
        signal: Array,
        gradient: Array,
    ) -> None:
        """Back-propagate a signal on the outputs, and add the result to `gradient`."""
        signal = np.ascontiguousarray(signal, weights.dtype)
        if trace.hidden:
            delta = np.empty_like(trace.hidden[-1])
            read_back(
                trace.hidden[-1], weights, signal, self.activation, gradient, delta
            )
        else:
            delta = np.ascontiguousarray(signal.transpose(1, 2, 0))
        for index in range(len(trace.hidden) - 1, 0, -1):
            below, layer = trace.hidden[index - 1], self.layer(gradient, index)
            layer[:, :-1] += below.transpose(0, 2, 1) @ delta
            layer[:, -1] += np.ones(rows.shape[1], delta.dtype) @ delta
            delta = delta @ self.layer(weights, index)[:, :-1].transpose(0, 2, 1)
            delta *= self._derivative(below)
        inputs.backproject(delta, rows, gradient)
