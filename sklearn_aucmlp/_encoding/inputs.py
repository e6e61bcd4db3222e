"""Encoded rows, which multiply themselves by the first layer's weights.

Ramps and levels are never written out as a matrix, so each kind of `Inputs` brings its
own product, and that of the gradient.
"""

import math
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from .._utils.typing import Array
from ._first_layer import Lookup

CACHE_LINE = 64  # bytes


class Inputs(Protocol):
    """Rows for networks whose flat weights have the shape (networks, weights).

    A network's weights start with its first layer: (inputs + 1, units), bias last.
    """

    n_rows: int
    n_inputs: int
    terms_per_row: float  # multiplications for each row and unit

    def tables(self, weights: Array, width: int) -> Array | None:
        """Return lookup tables for these weights, which later calls can reuse."""

    def project(
        self,
        weights: Array,
        rows: Array,
        width: int,
        rectify: bool,
        tables: Array | None = None,
    ) -> Array:
        """Return the sums (networks, rows, units). `rows` is (1 or networks, rows).

        `rectify` applies ReLU on the way, which saves a pass over the sums.
        """

    def backproject(self, delta: Array, rows: Array, gradient: Array) -> None:
        """Add the first layer's gradient, given that of its sums on these rows."""


class DenseInputs:
    """A plain matrix."""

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
        sums = self._take(rows, weights) @ layer[:, :-1]
        sums += layer[:, -1:]
        return np.maximum(sums, 0, out=sums) if rectify else sums

    def backproject(self, delta: Array, rows: Array, gradient: Array) -> None:
        layer = self._layer(gradient, delta.shape[2])
        layer[:, :-1] += self._take(rows, delta).transpose(0, 2, 1) @ delta
        layer[:, -1] += np.ones(rows.shape[1], delta.dtype) @ delta

    def _layer(self, weights: Array, width: int) -> Array:
        return weights[:, : (self.n_inputs + 1) * width].reshape(
            len(weights), -1, width
        )

    def _take(self, rows: Array, like: Array) -> Array:
        return self.matrix[rows].astype(like.dtype, copy=False)


class LookupInputs:
    """Curves and sparse entries, as `_first_layer` describes them."""

    def __init__(
        self,
        first: Array,
        level: Array,
        gain: Array,
        mean: Array,
        curves: tuple[Array, Array],
        entries: tuple[Array, Array, Array],
    ) -> None:
        start, index, value = entries
        self.basis = first, level, gain, mean
        self.knot, self.fraction = curves
        self.start = np.ascontiguousarray(start, np.int64)
        self.index = np.ascontiguousarray(index, np.int32)
        self.value = value
        self.n_rows, self.n_inputs = len(self.fraction), len(gain)
        self.terms_per_row = 2 * self.fraction.shape[1] + len(index) / self.n_rows
        self._lookups: dict[int, Lookup] = {}

    def tables(self, weights: Array, width: int) -> Array:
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
        if tables is None and _side_by_side(len(weights), rows, width):
            joined = np.ascontiguousarray(weights[:, : self.n_inputs + 1].T)
            sums = self.project(joined.reshape(1, -1), rows, len(weights), rectify)
            return np.ascontiguousarray(sums.T)
        sums = np.empty((len(weights), rows.shape[1], width), weights.dtype)
        self._lookup(weights).project(weights, tables, rows, rectify, sums)
        return sums

    def backproject(self, delta: Array, rows: Array, gradient: Array) -> None:
        if _side_by_side(len(delta), rows, delta.shape[2]):
            joined = np.zeros((self.n_inputs + 1, len(delta)), gradient.dtype)
            self.backproject(np.ascontiguousarray(delta.T), rows, joined.reshape(1, -1))
            gradient[:, : len(joined)] += joined.T
        else:
            self._lookup(delta).backproject(delta, rows, gradient)

    def _lookup(self, like: Array) -> Lookup:
        """Return the rows in the precision of `like`, which copies them if need be."""
        if like.itemsize not in self._lookups:
            fraction = np.ascontiguousarray(self.fraction, like.dtype)
            value = np.ascontiguousarray(self.value, like.dtype)
            self._lookups[like.itemsize] = Lookup(
                *self.basis, self.knot, fraction, self.start, self.index, value
            )
        return self._lookups[like.itemsize]


def _side_by_side(n_networks: int, rows: Array, width: int) -> bool:
    """Tell whether networks of one unit can share a pass, as the units of one."""
    return width == len(rows) == 1 < n_networks


def input_means(inputs: Inputs, shares: Array) -> Array:
    """Return the inputs' means under each list of row `shares`, which sums to 1."""
    n_lists, rows = len(shares), np.arange(inputs.n_rows)
    means = np.zeros((n_lists, inputs.n_inputs))
    # In the inputs' own precision, which is exact enough for a run of rows.
    for start in range(0, inputs.n_rows, 4096):
        run = slice(start, start + 4096)
        delta = np.ascontiguousarray(shares[:, run].T, np.float32)[None]
        part = np.zeros((1, (inputs.n_inputs + 1) * n_lists), np.float32)
        inputs.backproject(delta, rows[None, run], part)
        means += part.reshape(-1, n_lists)[:-1].T
    return means


def raw_inputs(numbers: Any, dtype: type) -> Inputs:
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
    return LookupInputs(
        np.zeros(1, np.int32),
        np.empty(0),
        np.ones(n_inputs),
        np.zeros(n_inputs),
        (np.empty((n_rows, 0), np.uint8), np.empty((n_rows, 0), dtype)),
        (numbers.indptr, numbers.indices, numbers.data),
    )
