"""The functions of the hidden units.

The output layer's kernel, `_last_layer.pyx`, has each one's derivative too.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils.typing import Array


class Activation(NamedTuple):
    """An increasing function, as monotonic constraints need."""

    apply: Callable[[Array], Array]  # in place
    derivative: Callable[[Array], Array]  # from the function's value
    onnx_operator: str  # one that ONNX Runtime has in float64


def _logistic(sums: Array) -> Array:
    """Go through tanh, which is fast and cannot overflow."""
    sums *= 0.5
    np.tanh(sums, out=sums)
    sums *= 0.5
    sums += 0.5
    return sums


ACTIVATIONS = {
    "logistic": Activation(_logistic, lambda h: (1 - h) * h, "Sigmoid"),
    "tanh": Activation(
        lambda x: np.tanh(x, out=x), lambda h: (1 - h) * (1 + h), "Tanh"
    ),
    "relu": Activation(lambda x: np.maximum(x, 0, out=x), lambda h: h > 0, "Relu"),
}
