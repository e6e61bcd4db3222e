"""Enforce monotonic constraints, by fixing the signs of weights."""

import numpy as np

from .._utils.typing import Array
from ..losses import Loss, RMSError
from .network import Network


def check_keeps_order(loss: Loss) -> None:
    """Require a score that rises with the first output and falls with the second."""
    if type(loss).score not in (Loss.score, RMSError.score):
        raise ValueError(
            f"monotonic_cst cannot be kept with the loss {type(loss).__name__}, whose "
            "own score method may reorder the networks' outputs."
        )


def weight_signs(network: Network, input_directions: Array) -> Array:
    """Return the sign that each weight must have, or 0 if it is free.

    In each layer, the even units raise the score and the odd ones lower it. A weight is
    positive if it joins two units of the same kind, and negative otherwise. Since all
    activations increase, every path from an input to the score then has the input's
    direction.

    `input_directions` holds 1, -1 or 0, in the shape (n_inputs,). The result has the
    shape (n_weights,).
    """
    signs = np.zeros((1, network.n_weights), np.float32)
    below = input_directions
    for layer in network.layers(signs):
        above = 1 - 2 * (np.arange(layer.shape[2]) % 2)
        layer[0, :-1] = np.outer(below, above)
        below = above
    return signs[0]
