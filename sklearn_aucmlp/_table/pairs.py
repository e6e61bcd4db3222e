"""Features that are made of two others, such as the days between two dates."""

from typing import NamedTuple

import numpy as np

from .._utils.typing import Array

# Each operation under the name that ONNX gives it.
OPERATIONS = {"Sub": np.subtract, "Div": np.divide, "Add": np.add, "Mul": np.multiply}


class Pair(NamedTuple):
    """An operation on two of a table's `numbers`, which are known by position."""

    operation: str
    left: int
    right: int

    def compute(self, numbers: Array) -> Array:
        with np.errstate(all="ignore"):  # infinity counts as the end of the range
            return OPERATIONS[self.operation](
                numbers[:, self.left], numbers[:, self.right], dtype=np.float64
            )
