"""`Explanation`: each column's contribution to the log-odds, and a row's reasons."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from .._utils.columns import Columns
from .._utils.parameters import check_integer
from .._utils.spelling import listed
from .._utils.typing import Array, Matrix
from .cells import Cells


class _Fields(NamedTuple):
    values: Matrix
    base_value: float
    feature_names: Array


class Explanation(_Fields):
    """What :meth:`~sklearn_aucmlp.AUCMLPClassifier.explain` returns: a named tuple.

    Attributes
    ----------
    values : ndarray or CSR matrix of shape (n_samples, n_features)
        Each column's contribution to each row's log-odds. Sparse if `X` is.
    base_value : float
        The log-odds of the reference row, from which contributions are measured.
    feature_names : ndarray of shape (n_features,)
        The columns' names in `fit`, or "x0", "x1" and so on if they had none.
    """

    # The cells are no field, because users unpack the tuple.
    _cells: Cells | None = None

    def with_cells(self, cells: Cells | None) -> Self:
        self._cells = cells
        return self

    def rescaled(self, sign: int, shift: float) -> Self:
        """Return the explanation of ``sign * log_odds + shift``."""
        base_value = sign * self.base_value + shift
        changed = self._replace(values=sign * self.values, base_value=base_value)
        return changed.with_cells(self._cells)

    def reasons(self, n: int = 4, *, exclude: Iterable[Hashable] = ()) -> Columns:
        """List the columns that raise each row's risk most.

        Parameters
        ----------
        n : int, default=4
            The most reasons for a row. A row has fewer if fewer columns raise its risk.
        exclude : iterable of column names, default=()
            Columns that are never given as a reason. The next ones move up.

        Returns
        -------
        dict of arrays
            A line for each reason: its ``row``, counted from 0; its ``rank`` in that
            row, from 1; the ``feature``; its ``contribution`` to the log-odds; the
            cell's ``value``, as it stands in `X`; and its ``direction``. That is "low"
            or "high" against the training median, "early" or "late" for a date,
            "missing", or "" if the value has no order or its order is not the reason.
        """
        check_integer("n", n, 1)
        cells = sparse.coo_array(self.values)
        is_reason = (cells.data > 0) & ~np.isin(cells.col, self._positions(exclude))
        # The reasons are sorted by their rows, and within a row from the largest down.
        order = np.lexsort((cells.col, -cells.data, cells.row))
        order = order[is_reason[order]]
        row = cells.row[order].astype(np.intp)
        rank = np.arange(1, len(row) + 1) - row.searchsorted(row)
        is_kept = rank <= n
        row = row[is_kept]
        column = cells.col[order[is_kept]]

        if self._cells is None:  # The tuple was made by hand.
            value = np.full(len(row), None)
            direction = np.full(len(row), "", dtype=object)
        else:
            value, direction = self._cells.describe(row, column)
        return {
            "row": row,
            "rank": rank[is_kept],
            "feature": self.feature_names[column],
            "contribution": cells.data[order[is_kept]],
            "value": value,
            "direction": direction,
        }

    def _positions(self, exclude: Iterable[Hashable]) -> list[int]:
        """Return the positions of the excluded columns, and refuse unknown names."""
        if not np.iterable(exclude):
            raise ValueError(f"exclude must list columns' names; got {exclude!r}.")
        wanted = [exclude] if isinstance(exclude, str) else list(exclude)
        if not wanted:
            return []
        names = self.feature_names.tolist()
        if unknown := [name for name in wanted if name not in names]:
            raise ValueError(
                f"exclude names {listed(unknown)}, which the model does not have. Its "
                f"columns are {listed(names)}."
            )
        return [position for position, name in enumerate(names) if name in wanted]
