"""Join the networks, the loss, the rows and the penalties into a solver's objective.

A solver moves *parameters*, of shape (n_networks, n_parameters). `Parametrisation`
turns them into the networks' weights. The work is divided in two ways: the networks
into *parts*, which threads can share, and the rows into *blocks*, which bound the
memory.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._encoding.inputs import Inputs
from .._utils.typing import Array, Mask
from ..losses import Loss
from ..losses._base import as_float, check_result
from ..solvers._base import BatchSize
from .batches import Undersampler, auto_batch_size, count_subsets, stratified_batches
from .folds import Folds
from .network import ForwardPass, Network
from .parametrisation import Parametrisation

# A part must take about this many multiplications to be worth sending to a thread. At
# the default sizes, that starts at about 20,000 rows of 100 columns.
MIN_WORK_PER_THREAD = 2**22
# A rough cost, in multiplications, of what a unit does besides adding up its inputs.
WORK_PER_UNIT = 8
N_DROPOUT_MASKS = 8  # for solvers without batches; see `whole_objective`

# A slice of an objective's rows, and their dropout mask (n_networks, n_columns) if any.
Block = tuple[slice, Array | None]


@dataclass(frozen=True)
class Problem:
    """What all batches of one member's fit share."""

    network: Network
    parametrisation: Parametrisation
    loss: Loss
    inputs: Inputs
    positive: Mask  # (n_samples,)
    weight: Array  # (n_samples,): the sample weights
    folds: Folds
    decay: Array  # (n_parameters,): the L2 penalty on each parameter
    undersampler: Undersampler | None
    map: Callable[..., Iterable[Any]]  # the built-in map, or a thread pool's


def whole_objective(problem: Problem, rng: np.random.Generator) -> "NetworkObjective":
    """Return the objective of all rows.

    With column dropout, each batch draws a new mask. But a solver that takes no batches
    needs a function that stays the same. So here the rows are split at random among a
    few masks, which hold for the whole fit.
    """
    n_rows, parametrisation = len(problem.positive), problem.parametrisation
    if not parametrisation.dropout:
        return NetworkObjective(problem, np.arange(n_rows)[None], [None])
    masks = [parametrisation.draw_dropout_mask(rng) for _ in range(N_DROPOUT_MASKS)]
    return NetworkObjective(problem, rng.permutation(n_rows)[None], masks)


@dataclass(eq=False)
class NetworkObjective:
    """The :class:`~sklearn_aucmlp.solvers.Objective` of some rows.

    Attributes
    ----------
    problem : Problem
        The networks and the data.
    rows : ndarray of shape (1, n_rows) or (n_networks, n_rows)
        The row numbers, laid out as a batch of the module `batches`.
    masks : list of ndarray of shape (n_networks, n_columns), or [None]
        The dropout masks. Each applies to an equal stretch of the rows.
    """

    problem: Problem
    rows: Array
    masks: list[Array | None]
    # The training loop asks for the value at some parameters, and a full-batch solver
    # then asks for the gradient at the same ones. Caching that forward pass, with the
    # parameters' bytes as its key, saves one pass in each epoch of a small table.
    _last_pass: tuple[bytes, ForwardPass] | None = None

    def value(self, weights: Array) -> Array:
        parameters, method = self._flatten(weights).copy(), self.problem.loss.value

        def value_of(part: slice) -> Array:
            first, outputs = self._run(parameters, part)
            if first.outputs.shape[1:] == (len(parameters), len(self._y)):
                self._last_pass = parameters.tobytes(), first
            value = method(outputs, self._y, _take_part(self._sample_weight, part))
            return check_result(method, value, outputs.shape[1:2])

        values = np.concatenate(self._map_parts(value_of, len(parameters)))
        penalty = 0.5 * (np.square(parameters) @ self.problem.decay)
        return (values + penalty).reshape(weights.shape[:-1])

    def gradient(self, weights: Array) -> Array:
        parameters = self._flatten(weights)
        gradient = self.problem.decay * parameters
        task = partial(self._add_gradient, parameters, gradient)
        self._map_parts(task, len(parameters))
        return gradient.reshape(weights.shape)

    def batches(
        self, size: BatchSize, rng: np.random.Generator
    ) -> list["NetworkObjective"]:
        problem, draw = self.problem, self.problem.parametrisation.draw_dropout_mask
        if batches := self._split(size, rng):
            return [NetworkObjective(problem, rows, [draw(rng)]) for rows in batches]
        if not problem.parametrisation.dropout:
            return [self]  # Adam takes this to mean that the gradient has no noise.
        batch = NetworkObjective(problem, self.rows, [draw(rng)])
        batch._y, batch._sample_weight = self._y, self._sample_weight  # to save time
        return [batch]

    def sample(self, size: int, rng: np.random.Generator) -> "NetworkObjective":
        """Return the objective of about `size` of the rows, without dropout."""
        step = self._count_batches(size)
        if step == 1 and self.masks[0] is None:
            return self
        rows = np.concatenate([rng.permutation(rows) for rows in self._rows_by_class])
        return NetworkObjective(self.problem, rows[None, ::step].copy(), [None])

    def _split(self, size: BatchSize, rng: np.random.Generator) -> list[Array]:
        """Return the rows of each batch, or an empty list if one batch takes all."""
        inputs, n_networks = self.problem.inputs, self.problem.folds.n_networks
        if sampler := self.problem.undersampler:
            size = auto_batch_size(sampler.n_rows, inputs)
            return sampler.batches(size, n_networks, rng)
        n_rows, n_subsets = self.rows.shape[1], 1
        if size == "auto":
            size = auto_batch_size(n_rows, inputs)
            n_subsets = count_subsets(n_rows, n_networks)
        if size is None or size >= n_rows or len(self.rows) > 1:
            return []
        shuffled = [rng.permutation(rows) for rows in self._rows_by_class]
        n_batches = self._count_batches(size)
        return stratified_batches(shuffled, n_batches, n_subsets, n_networks)

    def _count_batches(self, size: int) -> int:
        """Return the number of batches, each of which needs a row of either class."""
        return min(math.ceil(self.rows.shape[1] / size), *map(len, self._rows_by_class))

    @cached_property
    def _y(self) -> Mask:
        return self.problem.positive[self.rows[0]]

    @cached_property
    def _rows_by_class(self) -> tuple[Array, Array]:
        return self.rows[0, self._y], self.rows[0, ~self._y]

    @cached_property
    def _sample_weight(self) -> Array:
        """The weights that a loss gets, of shape (n_networks, n_rows)."""
        problem, rows = self.problem, self.rows
        weight = problem.folds.trains_on(rows) * problem.weight[rows]
        return weight / np.maximum(weight.sum(axis=1, keepdims=True), 1e-300)

    def _flatten(self, weights: Array) -> Array:
        """Check a solver's array, and stack the members of a population as networks."""
        shape = self.problem.folds.n_networks, self.problem.parametrisation.n_parameters
        if weights.shape[-2:] != shape:
            raise ValueError(
                f"The solver passed weights of shape {weights.shape}; expected {shape}."
            )
        return np.ascontiguousarray(as_float(weights)).reshape(-1, shape[1])

    def _map_parts(self, task: Callable[[slice], Any], n_networks: int) -> list[Any]:
        """Run a task on each part of the networks.

        The parts do not depend on ``n_jobs``, and so neither does the rounding.
        """
        per_unit = self.problem.inputs.terms_per_row + WORK_PER_UNIT
        work = self.rows.shape[1] * self.problem.network.n_units * per_unit
        n_parts = n_networks // math.ceil(MIN_WORK_PER_THREAD / work)
        if n_parts < 2:
            return [task(slice(0, n_networks))]
        ends = [n_networks * i // n_parts for i in range(n_parts + 1)]
        return list(self.problem.map(task, map(slice, ends, ends[1:])))

    def _blocks(self, part: slice) -> list[Block]:
        """Cut the rows into blocks that each have one mask and fit in little memory."""
        n_rows, masks = self.rows.shape[1], self.masks
        size = self.problem.network.rows_per_chunk(part.stop - part.start)
        ends = [n_rows * i // len(masks) for i in range(len(masks) + 1)]
        return [
            (slice(first, min(first + size, stop)), mask)
            for start, stop, mask in zip(ends, ends[1:], masks, strict=False)
            for first in range(start, stop, size)
        ]

    def _forward(self, parameters: Array, part: slice, block: Block) -> ForwardPass:
        problem, (span, mask) = self.problem, block
        weights = problem.parametrisation.weights(parameters[part], part.start, mask)
        rows = self.rows if len(self.rows) == 1 else _take_part(self.rows, part)
        rows = np.ascontiguousarray(rows[:, span])
        return problem.network.forward(weights, problem.inputs, rows)

    def _run(self, parameters: Array, part: slice) -> tuple[ForwardPass, Array]:
        """Return the forward pass of the first block, and the outputs of all."""
        if self._last_pass and self._last_pass[0] == parameters.tobytes():
            return self._last_pass[1], self._last_pass[1].outputs
        runs = (self._forward(parameters, part, block) for block in self._blocks(part))
        first = next(runs)
        outputs = [first.outputs, *(run.outputs for run in runs)]
        return first, np.concatenate(outputs, axis=2)

    def _add_gradient(self, parameters: Array, gradient: Array, part: slice) -> None:
        """Add the gradient of a part's loss to that part's rows of `gradient`."""
        # A loss needs the outputs of all rows at once, but all hidden units may not fit
        # in memory. So every block but the first is run twice. Usually there is one.
        first, outputs = self._run(parameters, part)
        problem, total = self.problem, gradient[part]
        method, parametrisation = problem.loss.gradient, problem.parametrisation
        signal = method(outputs, self._y, _take_part(self._sample_weight, part))
        # The kernels check no bounds, so a wrong shape must not reach them.
        signal = check_result(method, signal, outputs.shape)
        for i, (span, mask) in enumerate(self._blocks(part)):
            run = self._forward(parameters, part, (span, mask)) if i else first
            buffer = parametrisation.gradient_buffer(total)
            problem.network.backward(run, problem.inputs, signal[..., span], buffer)
            parametrisation.backward(parameters[part], part.start, mask, buffer, total)


def _take_part(by_network: Array, part: slice) -> Array:
    """Return a part's entries. In a population, the networks repeat in a cycle."""
    if part.stop <= len(by_network):
        return by_network[part]
    return by_network.take(range(part.start, part.stop), axis=0, mode="wrap")
