"""Encoded rows, which multiply themselves by the first layer's weights.

Ramps and levels are never written out as a matrix. `LookupInputs` looks their weights
up in a table instead, both for the product and for its gradient. `DenseInputs` has the
same methods for a plain matrix, which BLAS multiplies up to twice as fast.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._utils.typing import Array, Matrix
from ._first_layer import Lookup

CACHE_LINE = 64  # bytes, on x86-64 and most arm64 processors
ROWS_PER_SUM = 4096  # Longer sums in float32 would lose too many digits.


class Basis(NamedTuple):
    """What the inputs mean. The fields are those of the encoder."""

    first_knot: Array  # (n_curves + 1,)
    knots: Array  # (n_knots,)
    gain: Array  # (n_inputs,)
    mean: Array  # (n_inputs,)


class Entries(NamedTuple):
    """The inputs that are no curves, stored like the values of a CSR matrix."""

    start: Array  # (n_rows + 1,): where each row's entries start
    input: Array  # (n_entries,)
    value: Array  # (n_entries,)


class LookupInputs:
    """Encoded rows whose product with the first layer is computed by table lookup.

    Weights are passed in the shape (n_networks, n_weights). A network's weights start
    with its first layer, of shape (n_inputs + 1, n_units) and with the bias last. The
    inputs are curves, as `encoder` describes them, and then entries.

    Parameters
    ----------
    basis : Basis
    knot, fraction : ndarray of shape (n_rows, n_curves)
        The knot below each value, and the fraction of the way to the next knot.
    entries : Entries
    """

    def __init__(
        self, basis: Basis, knot: Array, fraction: Array, entries: Entries
    ) -> None:
        self.basis = basis
        self.knot = knot
        self.fraction = fraction
        self.start = np.ascontiguousarray(entries.start, np.int64)
        self.index = np.ascontiguousarray(entries.input, np.int32)
        self.value = entries.value
        self.n_rows, n_curves = fraction.shape
        self.n_inputs = len(basis.mean)
        # The multiplications for one row and one unit.
        self.terms_per_row = 2 * n_curves + len(self.index) / self.n_rows
        self._lookups: dict[int, Lookup] = {}

    def tables(self, weights: Array, width: int) -> Array:
        """Return the lookup tables of some weights, which `project` can reuse."""
        shape = len(weights), self.n_inputs + 1, width
        # A vector that straddles two cache lines costs twice as much.
        memory = np.empty(math.prod(shape) + CACHE_LINE, weights.dtype)
        skip = -memory.ctypes.data % CACHE_LINE // memory.itemsize
        tables = memory[skip : skip + math.prod(shape)].reshape(shape)
        self._lookup(weights).fill_tables(weights, tables)
        return tables

    def project(
        self,
        weights: Array,
        rows: Array,
        width: int,
        rectify: bool,
        tables: Array | None = None,
    ) -> Array:
        """Return the first layer's sums, of shape (n_networks, n_rows, width).

        `rows` has the shape (1, n_rows), or (n_networks, n_rows) if each network takes
        its own. `rectify` applies ReLU on the way, which saves a pass over the sums.
        """
        if tables is None and _side_by_side(len(weights), rows, width):
            joined = np.ascontiguousarray(weights[:, : self.n_inputs + 1].T)
            sums = self.project(joined.reshape(1, -1), rows, len(weights), rectify)
            return np.ascontiguousarray(sums.T)
        sums = np.empty((len(weights), rows.shape[1], width), weights.dtype)
        self._lookup(weights).project(
            weights=weights, tables=tables, rows=rows, rectify=rectify, sums=sums
        )
        return sums

    def backproject(self, delta: Array, rows: Array, gradient: Array) -> None:
        """Add the first layer's gradient to `gradient`, (n_networks, n_weights).

        `delta` is the gradient of the sums, in the shape that `project` returns.
        """
        if _side_by_side(len(delta), rows, delta.shape[2]):
            joined = np.zeros((self.n_inputs + 1, len(delta)), gradient.dtype)
            self.backproject(np.ascontiguousarray(delta.T), rows, joined.reshape(1, -1))
            gradient[:, : len(joined)] += joined.T
        else:
            self._lookup(delta).backproject(delta, rows, gradient)

    def _lookup(self, like: Array) -> Lookup:
        """Return the rows in the precision of `like`, which copies them if need be."""
        if like.itemsize not in self._lookups:
            self._lookups[like.itemsize] = Lookup(
                first=self.basis.first_knot,
                level=self.basis.knots,
                gain=self.basis.gain,
                mean=self.basis.mean,
                knot=self.knot,
                fraction=np.ascontiguousarray(self.fraction, like.dtype),
                start=self.start,
                index=self.index,
                value=np.ascontiguousarray(self.value, like.dtype),
            )
        return self._lookups[like.itemsize]


class DenseInputs:
    """A plain matrix of shape (n_rows, n_inputs). See `LookupInputs`."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        self.n_rows, self.n_inputs = matrix.shape
        self.terms_per_row = float(self.n_inputs)

    def tables(self, weights: Array, width: int) -> None:
        return None

    def project(
        self,
        weights: Array,
        rows: Array,
        width: int,
        rectify: bool,
        tables: Array | None = None,
    ) -> Array:
        layer = self._layer(weights, width)
        sums = self.matrix[rows].astype(weights.dtype, copy=False) @ layer[:, :-1]
        sums += layer[:, -1:]
        return np.maximum(sums, 0, out=sums) if rectify else sums

    def backproject(self, delta: Array, rows: Array, gradient: Array) -> None:
        layer = self._layer(gradient, delta.shape[2])
        taken = self.matrix[rows].astype(delta.dtype, copy=False)
        layer[:, :-1] += taken.transpose(0, 2, 1) @ delta
        layer[:, -1] += np.ones(rows.shape[1], delta.dtype) @ delta

    def _layer(self, weights: Array, width: int) -> Array:
        """Return a view of the first layer: (n_networks, n_inputs + 1, width)."""
        flat = weights[:, : (self.n_inputs + 1) * width]
        return flat.reshape(len(weights), -1, width)


Inputs = LookupInputs | DenseInputs


def _side_by_side(n_networks: int, rows: Array, width: int) -> bool:
    """Tell whether several one-unit networks can run as the units of one network.

    That takes one pass over the rows, and requires that all networks take the same
    rows.
    """
    return width == 1 and len(rows) == 1 and n_networks > 1


def input_means(inputs: Inputs, shares: Array) -> Array:
    """Return weighted means of the inputs, of shape (n_lists, n_inputs).

    `shares` has the shape (n_lists, n_rows), and each list of them sums to 1.
    """
    n_lists = len(shares)
    rows = np.arange(inputs.n_rows)
    means = np.zeros((n_lists, inputs.n_inputs))
    for start in range(0, inputs.n_rows, ROWS_PER_SUM):
        run = slice(start, start + ROWS_PER_SUM)
        delta = np.ascontiguousarray(shares[:, run].T, np.float32)[None]
        part = np.zeros((1, (inputs.n_inputs + 1) * n_lists), np.float32)
        inputs.backproject(delta, rows[None, run], part)
        means += part.reshape(-1, n_lists)[:-1].T
    return means


def raw_inputs(numbers: Matrix, dtype: type) -> Inputs:
    """Return a dense or CSR matrix as it is, for ``preprocessing=None``."""
    values = numbers.data if sparse.issparse(numbers) else numbers
    if values.size and np.isnan(values.min()):
        raise ValueError('X contains NaN. Missing values need preprocessing="auto".')
    if values.size and max(-values.min(), values.max()) > np.finfo(dtype).max:
        raise ValueError(
            "X contains infinity or a value too large for float32. Scale it, or use "
            'preprocessing="auto".'
        )
    if not sparse.issparse(numbers):
        return DenseInputs(numbers)
    n_rows, n_inputs = numbers.shape
    no_curves = Basis(
        first_knot=np.zeros(1, np.int32),
        knots=np.empty(0),
        gain=np.ones(n_inputs),
        mean=np.zeros(n_inputs),
    )
    return LookupInputs(
        basis=no_curves,
        knot=np.empty((n_rows, 0), np.uint8),
        fraction=np.empty((n_rows, 0), dtype),
        entries=Entries(numbers.indptr, numbers.indices, values),
    )
