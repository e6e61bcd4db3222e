"""Which rows each network holds out."""

from typing import NamedTuple

import numpy as np

from .._utils.typing import Array, Mask


class Folds(NamedTuple):
    of_row: Array
    n_folds: int  # 0 if nothing is held out
    n_networks: int

    @property
    def held_out_by(self) -> Array:
        """One fold for each network; -1 if it trains on every row."""
        if not self.n_folds:
            return np.full(self.n_networks, -1, np.int32)
        return np.arange(self.n_networks, dtype=np.int32) % self.n_folds

    def trains_on(self, rows: Array) -> Mask:
        """Tell for each network which of the rows it trains on."""
        return self.of_row[rows] != self.held_out_by[:, None]

    def held_out_rows(self, among: Array) -> tuple[Array, Mask]:
        """Return each network's rows, padded to one length, and which are real."""
        of_row = self.of_row[among]
        lists = [among[of_row == fold] for fold in self.held_out_by]
        lengths = np.array([len(rows) for rows in lists])
        is_real = np.arange(lengths.max()) < lengths[:, None]
        rows = np.zeros(is_real.shape, np.intp)
        rows[is_real] = np.concatenate(lists)
        return rows, is_real
