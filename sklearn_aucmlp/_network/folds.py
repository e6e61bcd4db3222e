"""Record which rows each network holds out of its training."""

from typing import NamedTuple

import numpy as np

from .._utils.typing import Array, Mask


class Folds(NamedTuple):
    """Each row's fold. Network ``k`` holds out the fold ``k % n_folds``."""

    of_row: Array  # (n_samples,)
    n_folds: int  # 0 if nothing is held out
    n_networks: int

    @property
    def held_out_by(self) -> Array:
        """Each network's fold, of shape (n_networks,); -1 if it trains on all rows."""
        if not self.n_folds:
            return np.full(self.n_networks, -1, np.int32)
        return np.arange(self.n_networks, dtype=np.int32) % self.n_folds

    def trains_on(self, rows: Array) -> Mask:
        """Return whether each network trains on each row: (n_networks, n_rows)."""
        return self.of_row[rows] != self.held_out_by[:, None]

    def held_out_rows(self, among: Array) -> tuple[Array, Mask]:
        """Return the rows of `among` that each network holds out.

        Folds differ in size, so the lists are padded with row 0, and a mask tells the
        real entries from the padding. Both have the shape (n_networks, longest list).
        """
        of_row = self.of_row[among]
        lists = [among[of_row == fold] for fold in self.held_out_by]
        lengths = np.array([len(rows) for rows in lists])
        is_real = np.arange(lengths.max()) < lengths[:, None]
        rows = np.zeros(is_real.shape, np.intp)
        rows[is_real] = np.concatenate(lists)
        return rows, is_real
