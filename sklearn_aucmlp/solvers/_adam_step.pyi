from ._base import Weights

def adam_step(
    weights: Weights,
    gradient: Weights,
    mean: Weights,
    square: Weights,
    average: Weights,
    rate: float,
    beta_1: float,
    beta_2: float,
    epsilon: float,
    new_share: float,
) -> None: ...
