"""Run the forward and backward passes of several perceptrons of one shape at once."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from .._encoding.inputs import Inputs
from .._utils.typing import Array
from ._last_layer import read_back, read_out
from .activations import ACTIVATIONS

MAX_WEIGHTS = 2**27  # Training keeps about ten copies in float32, which makes 5 GiB.
# This is 16 MiB in float32. Rows whose activations would exceed it run in chunks.
MAX_ACTIVATIONS = 2**22
MIN_CHUNK_ROWS = 16  # however wide the networks are
# A random first layer is noise that training has to undo, so it starts at this multiple
# of Glorot's scale.
FIRST_LAYER_SCALE = 0.5


class ForwardPass(NamedTuple):
    """The outputs of a forward pass, and all that the backward pass needs of it."""

    weights: Array  # (n_networks, n_weights)
    rows: Array  # (1, n_rows) or (n_networks, n_rows)
    hidden: list[Array]  # for each hidden layer, (n_networks, n_rows, n_units)
    outputs: Array  # (n_outputs, n_networks, n_rows), before any activation


class Network:
    """The architecture that some networks share. It holds no weights.

    Weights are passed in the shape (n_networks, n_weights), one layer after another. A
    layer is stored as (n_inputs + 1, n_outputs), with the bias last. An output layer
    that follows a hidden one is stored transposed, which suits its kernel.

    Parameters
    ----------
    sizes : list of int
        The number of inputs, of units in each hidden layer, and of outputs.
    activation : str
        The hidden units' key in `ACTIVATIONS`.
    """

    def __init__(self, sizes: list[int], activation: str) -> None:
        self.sizes = sizes
        self.activation = activation
        self._activate, self._derivative, _ = ACTIVATIONS[activation]
        # Layer i takes the weights from offsets[i] up to offsets[i + 1].
        self.offsets = [0, *accumulate((m + 1) * n for m, n in pairwise(sizes))]
        self.n_weights = self.offsets[-1]
        self.n_units = sum(sizes[1:])

    def layer(self, weights: Array, index: int) -> Array:
        """Return a view of one layer: (n_networks, n_inputs + 1, n_outputs)."""
        flat = weights[:, self.offsets[index] : self.offsets[index + 1]]
        n_outputs = self.sizes[index + 1]
        is_last = index == len(self.sizes) - 2
        if is_last and index > 0:
            return flat.reshape(len(flat), n_outputs, -1).transpose(0, 2, 1)
        return flat.reshape(len(flat), -1, n_outputs)

    def layers(self, weights: Array) -> list[Array]:
        return [self.layer(weights, index) for index in range(len(self.sizes) - 1)]

    def join(self, coefs: list[Array], intercepts: list[Array], dtype: type) -> Array:
        """Return flat weights from the layers' coefficients and intercepts."""
        weights: Array = np.empty((len(coefs[0]), self.n_weights), dtype)
        for i, layer in enumerate(self.layers(weights)):
            layer[:, :-1] = coefs[i]
            layer[:, -1] = intercepts[i]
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
        self.layer(weights, 0)[:] *= FIRST_LAYER_SCALE
        return weights

    def rows_per_chunk(self, n_networks: int) -> int:
        """Return for how many rows the activations fit in `MAX_ACTIVATIONS`."""
        return max(MAX_ACTIVATIONS // (n_networks * self.n_units), MIN_CHUNK_ROWS)

    def outputs(self, weights: Array, inputs: Inputs, rows: Array) -> Array:
        """Return the outputs of `forward` for any number of rows, in bounded memory."""
        size = self.rows_per_chunk(len(weights))
        chunks = (rows[:, i : i + size].copy() for i in range(0, rows.shape[1], size))
        parts = [self.forward(weights, inputs, chunk).outputs for chunk in chunks]
        return np.concatenate(parts, axis=2)

    def forward(
        self, weights: Array, inputs: Inputs, rows: Array, tables: Array | None = None
    ) -> ForwardPass:
        """Run the networks on some rows of `inputs`.

        `rows` has the shape (1, n_rows), or (n_networks, n_rows) if each network takes
        its own. `tables` are the first layer's lookup tables, if already made.
        """
        # The first layer's kernel can apply ReLU as it goes, which saves a pass.
        rectify = self.activation == "relu" and len(self.sizes) > 2
        sums = inputs.project(
            weights, rows, width=self.sizes[1], rectify=rectify, tables=tables
        )
        if len(self.sizes) == 2:
            return ForwardPass(weights, rows, [], sums.transpose(2, 0, 1).copy())
        hidden = [sums if rectify else self._activate(sums)]
        for index in range(1, len(self.sizes) - 2):
            layer = self.layer(weights, index)
            sums = hidden[-1] @ layer[:, :-1]
            sums += layer[:, -1:]
            hidden.append(self._activate(sums))
        outputs = np.empty((self.sizes[-1], *sums.shape[:2]), weights.dtype)
        read_out(hidden[-1], weights, outputs)
        return ForwardPass(weights, rows, hidden, outputs)

    def backward(
        self, run: ForwardPass, inputs: Inputs, signal: Array, gradient: Array
    ) -> None:
        """Back-propagate `signal`, and add the result to `gradient`.

        `signal` is the gradient with respect to the outputs, in their shape. `gradient`
        has the shape of the weights.
        """
        weights = run.weights
        rows = run.rows
        hidden = run.hidden
        signal = np.ascontiguousarray(signal, weights.dtype)
        # `delta` is the gradient with respect to the sums of the current layer, of
        # shape (n_networks, n_rows, n_units).
        if hidden:
            delta = np.empty_like(hidden[-1])
            read_back(
                hidden=hidden[-1],
                weights=weights,
                signal=signal,
                activation=self.activation,
                gradient=gradient,
                delta=delta,
            )
        else:
            delta = np.ascontiguousarray(signal.transpose(1, 2, 0))
        for index in range(len(hidden) - 1, 0, -1):
            below = hidden[index - 1]
            layer = self.layer(gradient, index)
            layer[:, :-1] += below.transpose(0, 2, 1) @ delta
            layer[:, -1] += np.ones(rows.shape[1], delta.dtype) @ delta
            delta = delta @ self.layer(weights, index)[:, :-1].transpose(0, 2, 1)
            delta *= self._derivative(below)
        inputs.backproject(delta, rows, gradient)
