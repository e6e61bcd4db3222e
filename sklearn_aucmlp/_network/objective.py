"""Networks, loss, data and regularisers, as the one object that a solver sees."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._encoding.inputs import Inputs
from .._utils.typing import Array, Mask
from ..losses import Loss
from ..losses._base import check_result
from ..solvers._base import BatchSize
from .batches import Undersampler, auto_batch_size, auto_shares, deal_shares
from .folds import Folds
from .network import Network, Trace
from .parametrisation import Parametrisation

# Multiplications that make some of the networks worth a call, and a thread, of its own.
THREAD_WORK = 2**22
DROPOUT_BLOCKS = 8


@dataclass(frozen=True)
class Problem:
    """What all batches of one member's fit share."""

    network: Network
    parametrisation: Parametrisation
    loss: Loss
    inputs: Inputs
    positive: Mask
    weight: Array
    folds: Folds
    decay: Array
    undersampler: Undersampler | None
    map: Callable[..., Iterable[Any]]  # the built-in map, or a thread pool's


class _Block(NamedTuple):
    """Rows that go through the networks together."""

    place: slice  # among the objective's rows
    kept: Array | None  # their dropout mask


def whole_objective(problem: Problem, rng: np.random.Generator) -> "NetworkObjective":
    """Return the objective of all rows.

    Each batch drops other columns. A solver that takes no batches needs a function
    that stays the same, so here blocks of rows drop their own columns for good.
    """
    n_rows, parametrisation = len(problem.positive), problem.parametrisation
    if not parametrisation.dropout:
        return NetworkObjective(problem, np.arange(n_rows)[None], [None])
    masks = [parametrisation.draw_kept(rng) for _ in range(DROPOUT_BLOCKS)]
    return NetworkObjective(problem, rng.permutation(n_rows)[None], masks)


class NetworkObjective:
    """The `solvers.Objective` of some rows.

    `rows` holds one list for all networks, or one for each. Lists have the same
    class in the same place, since a loss takes one vector of labels.
    """

    def __init__(
        self, problem: Problem, rows: Array, masks: list[Array | None]
    ) -> None:
        self._problem = problem
        self._rows = rows
        self._masks = masks
        self._latest: tuple[Array, Array, Trace] | None = None

    def value(self, weights: Array) -> Array:
        flat, loss = self._checked(weights), self._problem.loss

        def part_value(part: slice) -> Array:
            outputs = self._outputs(flat[part], part)
            value = loss.value(outputs, self._y, _select(self._weight, part))
            return check_result(loss.value, value, outputs.shape[1:2])

        values = np.concatenate(self._in_threads(part_value, len(flat)))
        penalty = 0.5 * (np.square(flat) @ self._problem.decay)
        return (values + penalty).reshape(weights.shape[:-1])

    def gradient(self, weights: Array) -> Array:
        flat = self._checked(weights)
        gradient = self._problem.decay * flat
        self._in_threads(
            lambda part: self._add_gradient(flat[part], part, gradient[part]), len(flat)
        )
        return gradient.reshape(weights.shape)

    def batches(
        self, size: BatchSize, rng: np.random.Generator
    ) -> list["NetworkObjective"]:
        problem = self._problem
        if sampler := problem.undersampler:
            size = auto_batch_size(sampler.n_rows, problem.inputs)
            lists = sampler.batches(size, problem.folds.n_networks, rng)
        elif not (lists := self._deal(size, rng)):
            return [self._with_new_mask(rng)]
        draw = problem.parametrisation.draw_kept
        return [NetworkObjective(problem, rows, [draw(rng)]) for rows in lists]

    def sample(self, size: int, rng: np.random.Generator) -> "NetworkObjective":
        """Return the objective of about `size` of the rows, without dropout."""
        count = min(math.ceil(self._rows.shape[1] / size), *map(len, self._classes))
        if count == 1 and self._masks[0] is None:
            return self
        rows = np.concatenate([rng.permutation(rows) for rows in self._classes])
        return NetworkObjective(self._problem, rows[None, ::count].copy(), [None])

    def _deal(self, size: BatchSize, rng: np.random.Generator) -> list[Array]:
        """Return the rows of each batch, or nothing if one takes them all."""
        n_rows, n_networks = self._rows.shape[1], self._problem.folds.n_networks
        n_shares = 1
        if size == "auto":
            size = auto_batch_size(n_rows, self._problem.inputs)
            n_shares = auto_shares(n_rows, n_networks)
        if size is None or size >= n_rows or len(self._rows) > 1:
            return []
        count = min(math.ceil(n_rows / size), *map(len, self._classes))
        decks = [rng.permutation(rows) for rows in self._classes]
        if 1 < n_shares <= count:
            lists = deal_shares(decks, count // n_shares, n_shares)
            return [_select(rows, slice(0, n_networks)) for rows in lists]
        # Dealing each shuffled class out in turn stratifies the batches.
        deck = np.concatenate(decks)
        return [deck[None, i::count].copy() for i in range(count)]

    def _with_new_mask(self, rng: np.random.Generator) -> "NetworkObjective":
        if (kept := self._problem.parametrisation.draw_kept(rng)) is None:
            return self
        twin = NetworkObjective(self._problem, self._rows, [kept])
        twin._y, twin._weight = self._y, self._weight
        return twin

    @cached_property
    def _y(self) -> Mask:
        return self._problem.positive[self._rows[0]]

    @cached_property
    def _classes(self) -> tuple[Array, Array]:
        return self._rows[0, self._y], self._rows[0, ~self._y]

    @cached_property
    def _weight(self) -> Array:
        problem, rows = self._problem, self._rows
        weight: Array = problem.folds.trains_on(rows) * problem.weight[rows]
        weight /= np.maximum(weight.sum(axis=1, keepdims=True), 1e-300)
        return weight

    def _checked(self, weights: Array) -> Array:
        problem = self._problem
        shape = problem.folds.n_networks, problem.parametrisation.n_parameters
        if weights.shape[-2:] != shape:
            raise ValueError(
                f"The solver passed weights of shape {weights.shape}; expected {shape}."
            )
        dtype = np.float32 if weights.dtype == np.float32 else np.float64
        return np.ascontiguousarray(weights, dtype).reshape(-1, shape[1])

    def _in_threads(self, task: Callable[[slice], Any], n_networks: int) -> list[Any]:
        """Run a task on parts of the networks. The parts never depend on `n_jobs`."""
        problem = self._problem
        work = (
            self._rows.shape[1]
            * problem.network.n_units
            * (problem.inputs.terms_per_row + 8)
        )
        size = math.ceil(THREAD_WORK / work)
        if n_networks < 2 * size:
            return [task(slice(0, n_networks))]
        count = n_networks // size
        ends = [n_networks * i // count for i in range(count + 1)]
        return list(problem.map(task, map(slice, ends, ends[1:])))

    def _blocks(self, n_networks: int) -> list[_Block]:
        n_rows, masks = self._rows.shape[1], self._masks
        most = self._problem.network.rows_at_a_time(n_networks)
        if len(masks) == 1 and n_rows <= most:
            return [_Block(slice(None), masks[0])]
        ends = [n_rows * i // len(masks) for i in range(len(masks) + 1)]
        return [
            _Block(slice(at, min(at + most, stop)), kept)
            for start, stop, kept in zip(ends, ends[1:], masks, strict=False)
            for at in range(start, stop, most)
        ]

    def _block_rows(self, part: slice, block: _Block) -> Array:
        rows = self._rows if len(self._rows) == 1 else _select(self._rows, part)
        return np.ascontiguousarray(rows[:, block.place])

    def _run(
        self, parameters: Array, part: slice, block: _Block
    ) -> tuple[Array, Trace]:
        """Return the weights that a block of rows meets, and their forward pass."""
        problem = self._problem
        weights = problem.parametrisation.weights(parameters, part.start, block.kept)
        rows = self._block_rows(part, block)
        return weights, problem.network.forward(weights, problem.inputs, rows)

    def _outputs(self, parameters: Array, part: slice) -> Array:
        blocks = self._blocks(len(parameters))
        if len(blocks) > 1:
            parts = [self._run(parameters, part, each)[1].outputs for each in blocks]
            return np.concatenate(parts, axis=2)
        # The training loop asks for the value of the very parameters at which a
        # full-batch solver next takes the gradient, so keep the pass.
        parameters = parameters.copy()
        weights, trace = self._run(parameters, part, blocks[0])
        if len(parameters) == len(self._weight) and part.start == 0:
            self._latest = parameters, weights, trace
        return trace.outputs

    def _recall(self, parameters: Array, part: slice) -> tuple[Array, Trace] | None:
        if part.start == 0 and (latest := self._latest):
            seen, weights, trace = latest
            if seen.dtype == parameters.dtype and np.array_equal(seen, parameters):
                return weights, trace
        return None

    def _signal(self, outputs: Array, part: slice) -> Array:
        method = self._problem.loss.gradient
        signal = method(outputs, self._y, _select(self._weight, part))
        return check_result(method, signal, outputs.shape)  # the kernels trust it

    def _add_gradient(self, parameters: Array, part: slice, gradient: Array) -> None:
        problem, blocks = self._problem, self._blocks(len(parameters))
        # A loss needs all outputs at once. Running twice spares holding every trace.
        only = None
        if len(blocks) == 1:
            only = self._recall(parameters, part)
            only = only or self._run(parameters, part, blocks[0])
        outputs = only[1].outputs if only else self._outputs(parameters, part)
        signal = self._signal(outputs, part)
        for block in blocks:
            weights, trace = only or self._run(parameters, part, block)
            rows, own = self._block_rows(part, block), signal[..., block.place]
            slopes = problem.parametrisation.slopes_for(gradient)
            problem.network.backward(weights, problem.inputs, rows, trace, own, slopes)
            problem.parametrisation.pull_back(
                parameters, part.start, block.kept, slopes, gradient
            )


def _select(by_network: Array, part: slice) -> Array:
    if part.stop <= len(by_network):
        return by_network[part]
    # A population repeats the networks.
    return by_network.take(range(part.start, part.stop), axis=0, mode="wrap")
