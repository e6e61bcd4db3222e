"""Each column's contribution to the log-odds, measured from an average row.

The first layer's sums have a term for each column, and `DeepLIFT` gives the slopes from
those sums to the score. A contribution is a term's change times the slopes.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._encoding.encoder import Encoder, input_features
from .._encoding.inputs import DenseInputs, Inputs, LookupInputs
from .._ensemble.blend import PREDICTION_CELLS, Blend
from .._ensemble.member import Member
from .._table.schema import Schema
from .._table.table import Table
from .._utils.columns import Columns
from .._utils.parameters import check_integer
from .._utils.typing import Array
from ._deeplift import weigh_terms
from .background import Profile, draw_background
from .deeplift import DeepLIFT

# Explaining this many hidden units at a time, over all rows and networks, keeps them in
# the processor's cache.
UNITS_AT_A_TIME = 2**15

Entries = tuple[Array, Array, Array]  # rows, columns and values, which broadcast


class Explanation(NamedTuple):
    """What :meth:`~sklearn_aucmlp.AUCMLPClassifier.explain` returns.

    Attributes
    ----------
    values : ndarray or CSR matrix of shape (n_samples, n_features)
        Each column's contribution to each row's log-odds. Sparse if `X` is.
    base_value : float
        The log-odds of the reference row, from which contributions are measured.
    feature_names : ndarray of shape (n_features,)
        The columns' names in `fit`, or "x0", "x1" and so on if they had none.
    """

    values: Any
    base_value: float
    feature_names: Array

    def reasons(self, n: int = 4) -> Columns:
        """List the columns that raise each row's risk most.

        Parameters
        ----------
        n : int, default=4
            The most reasons for a row. A row has fewer if fewer columns raise its risk.

        Returns
        -------
        dict of arrays
            A line for each reason: its ``row``, counted from 0; its ``rank`` in that
            row, from 1; the ``feature``; and its ``contribution`` to the log-odds.
        """
        check_integer("n", n, 1)
        cells = sparse.coo_array(self.values)
        order = np.lexsort((cells.col, -cells.data, cells.row))
        order = order[cells.data[order] > 0]
        row = cells.row[order].astype(np.intp)
        rank = np.arange(1, len(row) + 1) - row.searchsorted(row)
        is_kept = rank <= n
        return {
            "row": row[is_kept],
            "rank": rank[is_kept],
            "feature": self.feature_names[cells.col[order[is_kept]]],
            "contribution": cells.data[order[is_kept]],
        }


def explain_rows(
    blend: Blend, schema: Schema, profile: Profile | None, table: Table
) -> Explanation:
    """Explain a table's rows, in terms of the columns of `X`."""
    values, base_value = _contributions(blend, schema, profile, table)
    return Explanation(schema.add_up_by_column(values), base_value, schema.labels)


def importances(blend: Blend, schema: Schema, profile: Profile | None) -> Array:
    """Return each column's share of the absolute contributions, on background rows."""
    if profile is None:
        raise AttributeError(
            "This model has no feature_importances_: it was saved in format 1, which "
            "kept too little about sparse columns and about preprocessing=None. Fit it "
            "again, or average abs(model.explain(X).values) over your rows."
        )
    table, factors = draw_background(blend, schema, profile)
    values, _ = _contributions(blend, schema, profile, table)
    if sparse.issparse(values):
        sizes = factors * np.ravel(abs(values).sum(axis=0))
    else:
        sizes = np.abs(schema.add_up_by_column(values)).sum(axis=0)
    return sizes / (sizes.sum() or 1)


def _contributions(
    blend: Blend, schema: Schema, profile: Profile | None, table: Table
) -> tuple[Any, float]:
    """Return the contributions, of shape (n_rows, n_features), and the base value.

    They are sparse if the table is.
    """
    centre = (profile or {}).get("centre")  # for members without an encoder
    explainers: dict[Member, _Explainer] = {}
    parts = []
    for chunk in table.chunks(PREDICTION_CELLS):
        entries: list[Entries] = []
        for member, factor, inputs in blend.terms(chunk):
            if member not in explainers:
                explainers[member] = _Explainer(member, factor, schema, centre, inputs)
            entries.extend(explainers[member].entries(inputs))
        add_up = _sparse_sum if sparse.issparse(table.numbers) else _dense_sum
        parts.append(add_up(entries, (len(chunk.levels), schema.n_features)))
    base_value = blend.calibration[1] + sum(e.base_value for e in explainers.values())
    if sparse.issparse(table.numbers):  # an array or a matrix, as it came
        values = type(table.numbers)(sparse.vstack(parts, "csr"))
        changes = np.ravel(values.sum(axis=1))
        values.data *= blend.secants(base_value, changes).repeat(np.diff(values.indptr))
    else:
        values = np.concatenate(parts)
        values *= blend.secants(base_value, values.sum(axis=1))[:, None]
    return values, float(blend.adjusted(base_value))


class _Explainer:
    """One member's part of the contributions.

    Its networks' first layers are laid side by side as one layer, of the shape
    (n_inputs + 1, n_networks * n_units). `factor` multiplies the member's log-odds in
    the blend. `centre` is the reference row of a member without an encoder.
    """

    def __init__(
        self,
        member: Member,
        factor: float,
        schema: Schema,
        centre: Array | None,
        inputs: Inputs,
    ) -> None:
        layers = np.concatenate([member.coefs[0], member.intercepts[0][:, None]], 1)
        self._layer = layer = np.hstack(list(layers), dtype=np.float64)
        self._columns = input_features(member.encoder, schema)
        if encoder := member.encoder:
            self._reference = _reference_inputs(encoder, self._columns, schema)
        else:
            self._reference = np.zeros(schema.n_features) if centre is None else centre
        centred = self._reference - (encoder.mean if encoder else 0)
        slope, intercept = factor * member.calibration
        self._deeplift = DeepLIFT(member, centred @ layer[:-1] + layer[-1], slope)
        self.base_value = self._deeplift.at_reference + intercept
        if isinstance(inputs, LookupInputs):
            self._tabulate(inputs, schema)

    def entries(self, inputs: Inputs) -> Iterator[Entries]:
        """Yield contributions. Those to the same cell are to be added."""
        size = max(UNITS_AT_A_TIME // self._layer.shape[1], 16)
        runs = [slice(start, start + size) for start in range(0, inputs.n_rows, size)]
        if isinstance(inputs, DenseInputs):
            return self._matrix_entries(inputs.matrix, runs)
        return self._lookup_entries(inputs, runs)

    def _tabulate(self, inputs: LookupInputs, schema: Schema) -> None:
        """Make a lookup table that gives the sums' changes from the reference."""
        self._tables = inputs.tables(self._layer.reshape(1, -1), self._layer.shape[1])
        table, weights = self._tables[0], self._layer[:-1]
        # Every row has a term for each curve and category, so the reference's term can
        # be subtracted in the table itself.
        always = np.isin(self._columns, schema.categorical)
        always[: inputs.basis[0][-1]] = True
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
        values, weights = matrix - self._reference, self._layer[:-1]
        for run in runs:
            slopes = self._deeplift.slopes(values[run] @ weights)
            values[run] *= slopes @ weights.T
        yield np.arange(len(values))[:, None], self._columns, values

    def _lookup_entries(
        self, inputs: LookupInputs, runs: list[slice]
    ) -> Iterator[Entries]:
        """Yield the contributions of the curves, the offsets and the entries."""
        rows, first = np.arange(inputs.n_rows), inputs.basis[0]
        fraction, value = inputs.fraction, np.asarray(inputs.value, float)
        of_curves, of_entries = np.empty(fraction.shape), np.empty(value.shape)
        of_offsets = np.empty((len(rows), len(self._offsets)))
        weights, width = self._layer.reshape(1, -1), self._layer.shape[1]
        tables = self._tables
        for run in runs:
            change = inputs.project(weights, rows[None, run], width, False, tables)
            slopes = self._deeplift.slopes(change[0])
            curves = first, inputs.knot[run], fraction[run]
            entries = inputs.start[run.start :], inputs.index, value
            results = of_curves[run], of_entries
            weigh_terms(slopes, tables, *curves, *entries, *results)
            of_offsets[run] = slopes @ self._offsets.T
        yield rows[:, None], self._columns[first[:-1]], of_curves
        yield rows[:, None], self._offset_columns, of_offsets
        stored = slice(inputs.start[0], inputs.start[-1])
        columns = self._columns[inputs.index[stored]]
        yield rows.repeat(np.diff(inputs.start)), columns, of_entries[stored]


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


def _dense_sum(entries: list[Entries], shape: tuple[int, int]) -> Array:
    total = np.zeros(shape[0] * shape[1])
    for rows, columns, values in entries:
        np.add.at(total, (rows * shape[1] + columns).ravel(), values.ravel())
    return total.reshape(shape)


def _sparse_sum(entries: list[Entries], shape: tuple[int, int]) -> Any:
    alike = zip(*(np.broadcast_arrays(*each) for each in entries), strict=True)
    rows, columns, values = (np.concatenate(each, axis=None) for each in alike)
    return sparse.csr_array((values, (rows, columns)), shape=shape)
