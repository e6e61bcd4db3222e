"""Features that are made of two others, such as the days between two dates."""

from typing import NamedTuple

import numpy as np

from .._utils.typing import Array
from .readers.base import Feature

# Each operation under the name that ONNX gives it.
OPERATIONS = {"Sub": np.subtract, "Div": np.divide, "Add": np.add, "Mul": np.multiply}
LEVELS = "Levels"  # the operation that joins two categories into one
NAMES = {
    "Sub": "difference",
    "Div": "ratio",
    "Add": "sum",
    "Mul": "product",
    LEVELS: "pair of levels",
}
# Two levels are joined as left * STRIDE + right. It exceeds the levels of any table,
# and the result is still exact in a float64, as ONNX needs.
STRIDE = 2**26


class Pair(NamedTuple):
    """An operation on two features, which `left` and `right` give by number."""

    operation: str
    left: int
    right: int
    # For `LEVELS`: the sorted results of `join_levels` that get a level of their own.
    # All others share one more level.
    known: tuple[int, ...] = ()

    @property
    def feature(self) -> Feature:
        # A shift is reported for the two columns, and not again for their pair.
        return Feature(
            name=NAMES[self.operation],
            n_levels=len(self.known) + 1 if self.operation == LEVELS else 0,
            n_known=len(self.known),
            drifts=True,
            keeps_its_range=self.operation == "Sub",
        )

    def compute(self, left: Array, right: Array) -> Array:
        """Return the pair's values, in the shape to which the operands broadcast."""
        if self.operation == LEVELS:
            known = np.array(self.known)
            found = join_levels(left, right)
            places = known.searchsorted(found).clip(max=len(known) - 1)
            return np.where(known[places] == found, places, len(known))
        with np.errstate(all="ignore"):  # infinity counts as the end of the range
            return OPERATIONS[self.operation](left, right, dtype=np.float64)


def join_levels(left: Array, right: Array) -> Array:
    """Return one number for each row's two levels."""
    return left.astype(np.int64) * STRIDE + right
