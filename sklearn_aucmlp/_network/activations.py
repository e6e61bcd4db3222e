"""The activation functions of the hidden units.

The output layer's kernel, `_last_layer.pyx`, has its own copy of each derivative.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils.typing import Array
from ..losses._base import logistic


class Activation(NamedTuple):
    """An activation function. It must be increasing, for monotonic constraints."""

    apply: Callable[[Array], Array]  # It may overwrite its argument.
    derivative: Callable[[Array], Array]  # It takes the function's output, not input.
    onnx_operator: str  # ONNX Runtime must have it in float64.


ACTIVATIONS = {
    "logistic": Activation(logistic, lambda h: (1 - h) * h, "Sigmoid"),
    "tanh": Activation(np.tanh, lambda h: (1 - h) * (1 + h), "Tanh"),
    "relu": Activation(lambda x: np.maximum(x, 0, out=x), lambda h: h > 0, "Relu"),
}
