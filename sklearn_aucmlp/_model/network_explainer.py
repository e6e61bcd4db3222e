"""Explain networks: each feature's term in the first layer, times `DeepLIFT`'s slopes.

Contributions are measured from a *reference row*, the mean of the encoded training
rows. The first layer's sums have a term for each feature, and a contribution is that
term's change times the slopes from the sums to the log-odds.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from .._encoding.encoder import Encoder, input_features
from .._encoding.inputs import DenseInputs, LookupInputs
from .._table.schema import Schema
from .._utils.typing import Array
from ._deeplift import weigh_terms
from .deeplift import DeepLIFT
from .member import Entries, Explainer, Rows

# Explaining this many hidden units at a time, over all rows and networks, keeps them in
# the processor's cache.
UNITS_AT_A_TIME = 2**15


class NetworkExplainer(Explainer):
    """The contributions to a member of networks.

    Parameters
    ----------
    encoder : Encoder or None
        The member's.
    first_layer : ndarray of shape (n_inputs + 1, n_networks * n_units)
        The networks' first layers side by side, with the biases last.
    upper_layers : callable
        Takes the first layer's sums for the reference row, and gives the `DeepLIFT`.
    schema : Schema
        The model's.
    centre : ndarray of shape (n_features,) or None
        The reference row of a member without an encoder. None means zeros.
    """

    def __init__(
        self,
        *,
        encoder: Encoder | None,
        first_layer: Array,
        upper_layers: Callable[[Array], DeepLIFT],
        schema: Schema,
        centre: Array | None,
    ) -> None:
        self._encoder = encoder
        self._layer = first_layer
        self._schema = schema
        self._columns = input_features(encoder, schema)
        if encoder:
            self._reference = _reference_inputs(encoder, self._columns, schema)
            centred = self._reference - encoder.mean
        else:
            self._reference = np.zeros(schema.n_features) if centre is None else centre
            centred = self._reference
        self._deeplift = upper_layers(centred @ first_layer[:-1] + first_layer[-1])
        self.base_value = self._deeplift.at_reference
        self._is_tabulated = False

    def entries(self, rows: Rows) -> Iterator[Entries]:
        inputs = rows.encoded_by(self._encoder)
        size = max(UNITS_AT_A_TIME // self._layer.shape[1], 16)
        runs = [slice(start, start + size) for start in range(0, inputs.n_rows, size)]
        if isinstance(inputs, DenseInputs):
            return self._matrix_entries(inputs.matrix, runs)
        if not self._is_tabulated:
            self._tabulate(inputs)
            self._is_tabulated = True
        return self._lookup_entries(inputs, runs)

    def _tabulate(self, inputs: LookupInputs) -> None:
        """Make a lookup table that gives the sums' changes from the reference."""
        self._tables = inputs.tables(self._layer.reshape(1, -1), self._layer.shape[1])
        table = self._tables[0]
        weights = self._layer[:-1]
        # Every row has a term for each curve and category, so the reference's term can
        # be subtracted in the table itself.
        always = np.isin(self._columns, self._schema.categorical)
        always[: inputs.basis.first_knot[-1]] = True
        _, place, terms = self._reference_terms(always, weights)
        table[:-1][always] -= terms[place]
        # A flag or a sparse column has no term in a row where it is 0, though the
        # reference has one. That difference is kept as a constant offset.
        others = ~always & (self._reference != 0)
        self._offset_columns, _, terms = self._reference_terms(others, weights)
        self._offsets = -terms
        table[-1] = self._offsets.sum(axis=0)

    def _reference_terms(self, chosen: Array, weights: Array) -> tuple[Array, ...]:
        """Sum the reference's terms over the `chosen` inputs of each column.

        Return those columns, each chosen input's position among them, and the sums, of
        shape (n_columns, n_networks * n_units).
        """
        columns, place = np.unique(self._columns[chosen], return_inverse=True)
        entries = self._reference[chosen], (place, np.flatnonzero(chosen))
        by_column = sparse.csr_array(entries, shape=(len(columns), len(weights)))
        return columns, place, by_column @ weights

    def _matrix_entries(self, matrix: Array, runs: list[slice]) -> Iterator[Entries]:
        """Yield the contributions to a member without an encoder."""
        values = matrix - self._reference
        weights = self._layer[:-1]
        for run in runs:
            slopes = self._deeplift.slopes(values[run] @ weights)
            values[run] *= slopes @ weights.T
        yield Entries(np.arange(len(values))[:, None], self._columns, values)

    def _lookup_entries(
        self, inputs: LookupInputs, runs: list[slice]
    ) -> Iterator[Entries]:
        """Yield the contributions of the curves, the offsets and the entries."""
        rows = np.arange(inputs.n_rows)
        first = inputs.basis.first_knot
        fraction = inputs.fraction
        value = np.asarray(inputs.value, float)
        of_curves = np.empty(fraction.shape)
        of_entries = np.empty(value.shape)
        of_offsets = np.empty((len(rows), len(self._offsets)))
        weights = self._layer.reshape(1, -1)
        width = self._layer.shape[1]
        tables = self._tables
        for run in runs:
            change = inputs.project(
                weights, rows[None, run], width=width, rectify=False, tables=tables
            )
            slopes = self._deeplift.slopes(change[0])
            weigh_terms(
                slopes=slopes,
                table=tables,
                first=first,
                knot=inputs.knot[run],
                fraction=fraction[run],
                start=inputs.start[run.start :],
                index=inputs.index,
                value=value,
                of_curves=of_curves[run],
                of_entries=of_entries,
            )
            of_offsets[run] = slopes @ self._offsets.T
        yield Entries(rows[:, None], self._columns[first[:-1]], of_curves)
        yield Entries(rows[:, None], self._offset_columns, of_offsets)
        stored = slice(inputs.start[0], inputs.start[-1])
        columns = self._columns[inputs.index[stored]]
        yield Entries(rows.repeat(np.diff(inputs.start)), columns, of_entries[stored])


def _reference_inputs(encoder: Encoder, columns: Array, schema: Schema) -> Array:
    """Return the inputs' means, but 0 for mostly empty columns, which stay empty."""
    reference = encoder.mean.copy()
    n_sparse = len(encoder.sparse_columns) + len(encoder.sparse_gap_columns)
    reference[len(reference) - n_sparse :] = 0
    # The means were rounded. A lone level must have a share of exactly 1.
    levels = np.isin(columns, schema.categorical)
    totals = np.bincount(columns[levels], reference[levels])
    reference[levels] /= totals[columns[levels]]
    reference[levels] *= encoder.gain[levels]
    return reference
