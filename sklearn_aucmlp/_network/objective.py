"""Join the networks, the loss, the rows and the penalties into a solver's objective.

A solver moves *parameters*, of shape (n_networks, n_parameters). `Parametrisation`
turns them into the networks' weights. The work is divided in two ways: the networks
into *parts*, which threads can share, and the rows into *blocks*, which bound the
memory.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._encoding.inputs import Inputs
from .._utils.typing import Array, Mask
from ..losses import Loss
from ..losses._base import as_float, check_result
from ..solvers._base import BatchSize
from ._row_weights import fill_row_weights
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


class Block(NamedTuple):
    """Some of an objective's rows, which share a dropout mask."""

    span: slice
    mask_number: int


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

    def row_weights(self, rows: Array) -> Array:
        """Return the weights that a loss gets for a batch, as (n_networks, n_rows)."""
        result = np.empty((self.folds.n_networks, rows.shape[1]))
        fill_row_weights(
            sample_weight=self.weight,
            fold_of_row=self.folds.of_row,
            held_out_by=self._held_out_by,
            rows=rows,
            result=result,
        )
        return result

    @cached_property
    def _held_out_by(self) -> Array:
        return self.folds.held_out_by


def whole_objective(problem: Problem, rng: np.random.Generator) -> "NetworkObjective":
    """Return the objective of all rows.

    With column dropout, each batch draws a new mask. But a solver that takes no batches
    needs a function that stays the same. So here the rows are split at random among a
    few masks, which hold for the whole fit.
    """
    n_rows = len(problem.positive)
    parametrisation = problem.parametrisation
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
    # These are the labels and the weights that a loss gets. They are worked out at the
    # first use, so that the batches of an epoch take little memory.
    _labels: tuple[Mask, Array] | None = None
    # The training loop asks for the value at some parameters, and a full-batch solver
    # then asks for the gradient at the same ones. Caching that forward pass, with the
    # parameters' bytes as its key, saves one pass in each epoch of a small table.
    _last_pass: tuple[bytes, ForwardPass] | None = None

    def value(self, weights: Array) -> Array:
        parameters = self._flatten(weights).copy()

        def value_of(part: slice) -> Array:
            first, outputs = self._run(parameters, part)
            if first.outputs.shape[1:] == (len(parameters), self.rows.shape[1]):
                self._last_pass = parameters.tobytes(), first
            method = self.problem.loss.value
            value = self._apply(method, outputs, part)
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
        problem = self.problem
        draw_mask = problem.parametrisation.draw_dropout_mask
        if batches := self._split(size, rng):
            return [
                NetworkObjective(problem, each, [draw_mask(rng)]) for each in batches
            ]
        if not problem.parametrisation.dropout:
            return [self]  # Adam takes this to mean that the gradient has no noise.
        masks = [draw_mask(rng)]
        return [NetworkObjective(problem, self.rows, masks, self._labels_for_loss())]

    def sample(self, size: int, rng: np.random.Generator) -> "NetworkObjective":
        """Return the objective of about `size` of the rows, without dropout."""
        step = self._count_batches(size)
        if step == 1 and self.masks[0] is None:
            return self
        rows = np.concatenate([rng.permutation(rows) for rows in self._rows_by_class])
        return NetworkObjective(self.problem, rows[None, ::step].copy(), [None])

    def _split(self, size: BatchSize, rng: np.random.Generator) -> list[Array]:
        """Return the rows of each batch, or an empty list if one batch takes all."""
        inputs = self.problem.inputs
        n_networks = self.problem.folds.n_networks
        if sampler := self.problem.undersampler:
            size = auto_batch_size(sampler.n_rows, inputs)
            return sampler.batches(size, n_networks, rng)
        n_rows = self.rows.shape[1]
        n_subsets = 1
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
        positives, negatives = self._rows_by_class
        return min(math.ceil(self.rows.shape[1] / size), len(positives), len(negatives))

    @cached_property
    def _rows_by_class(self) -> tuple[Array, Array]:
        rows = self.rows[0]
        positive = self.problem.positive[rows]
        return rows[positive], rows[~positive]

    def _labels_for_loss(self) -> tuple[Mask, Array]:
        if self._labels is None:
            positive = self.problem.positive.take(self.rows[0])
            self._labels = positive, self.problem.row_weights(self.rows)
        return self._labels

    def _apply(self, method: Callable[..., Any], outputs: Array, part: slice) -> Any:
        """Call a method of the loss on the outputs of a part."""
        positive, weight = self._labels_for_loss()
        return method(outputs, positive, _take_part(weight, part))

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
        parts = [slice(start, stop) for start, stop in pairwise(ends)]
        return list(self.problem.map(task, parts))

    def _blocks(self, part: slice) -> list[Block]:
        max_rows = self.problem.network.rows_per_chunk(part.stop - part.start)
        return _cut_into_blocks(self.rows.shape[1], len(self.masks), max_rows)

    def _forward(self, parameters: Array, part: slice, block: Block) -> ForwardPass:
        problem = self.problem
        mask = self.masks[block.mask_number]
        weights = problem.parametrisation.weights(parameters[part], part.start, mask)
        rows = self.rows if len(self.rows) == 1 else _take_part(self.rows, part)
        rows = np.ascontiguousarray(rows[:, block.span])
        return problem.network.forward(weights, problem.inputs, rows)

    def _run(self, parameters: Array, part: slice) -> tuple[ForwardPass, Array]:
        """Return the forward pass of the first block, and the outputs of all."""
        if self._last_pass is not None:
            key, kept = self._last_pass
            if key == parameters.tobytes():
                return kept, kept.outputs
        first_block, *other_blocks = self._blocks(part)
        first = self._forward(parameters, part, first_block)
        if not other_blocks:
            return first, first.outputs
        others = [
            self._forward(parameters, part, each).outputs for each in other_blocks
        ]
        return first, np.concatenate([first.outputs, *others], axis=2)

    def _add_gradient(self, parameters: Array, gradient: Array, part: slice) -> None:
        """Add the gradient of a part's loss to that part's rows of `gradient`."""
        problem = self.problem
        # A loss needs the outputs of all rows at once, but all hidden units may not fit
        # in memory. So every block but the first is run twice. Usually there is one.
        first, outputs = self._run(parameters, part)
        signal = self._apply(problem.loss.gradient, outputs, part)
        # The kernels check no bounds, so a wrong shape must not reach them.
        signal = check_result(problem.loss.gradient, signal, outputs.shape)
        total = gradient[part]
        for number, block in enumerate(self._blocks(part)):
            run = self._forward(parameters, part, block) if number else first
            buffer = problem.parametrisation.gradient_buffer(total)
            problem.network.backward(
                run, problem.inputs, signal[..., block.span], buffer
            )
            problem.parametrisation.backward(
                parameters=parameters[part],
                first=part.start,
                mask=self.masks[block.mask_number],
                buffer=buffer,
                gradient=total,
            )


@lru_cache  # Every step of training asks for the same few cuts.
def _cut_into_blocks(n_rows: int, n_masks: int, max_rows: int) -> list[Block]:
    """Cut the rows into blocks that each have one mask and fit in little memory."""
    ends = [n_rows * i // n_masks for i in range(n_masks + 1)]
    blocks = []
    for mask_number, (start, stop) in enumerate(pairwise(ends)):
        for first in range(start, stop, max_rows):
            span = slice(first, min(first + max_rows, stop))
            blocks.append(Block(span, mask_number))
    return blocks


def _take_part(by_network: Array, part: slice) -> Array:
    """Return a part's entries. In a population, the networks repeat in a cycle."""
    if part.stop <= len(by_network):
        return by_network[part]
    return by_network.take(range(part.start, part.stop), axis=0, mode="wrap")
