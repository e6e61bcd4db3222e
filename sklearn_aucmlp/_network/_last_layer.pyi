from .._utils.typing import Array

def read_out(hidden: Array, weights: Array, outputs: Array) -> None: ...
def read_back(
    hidden: Array,
    weights: Array,
    signal: Array,
    activation: str,
    gradient: Array,
    delta: Array,
) -> None: ...
