from .._utils.typing import Array

class Scaling:
    def __init__(
        self,
        column: Array,
        shift: Array,
        width: int,
        n_weights: int,
        scale_unit: float,
    ) -> None: ...
    def forward(
        self, parameters: Array, first: int, mask: Array | None, weights: Array
    ) -> None: ...
    def backward(
        self,
        parameters: Array,
        first: int,
        mask: Array | None,
        slopes: Array,
        gradient: Array,
    ) -> None: ...
