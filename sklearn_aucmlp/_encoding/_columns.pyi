from .._utils.typing import Array

CLIP: float

def describe(
    numbers: Array,
    low: Array,
    high: Array,
    n_low: Array,
    n_high: Array,
    n_missing: Array,
) -> None: ...
def fit_curves(
    ordered: Array, n_bins: int, scaling: Array, first: Array, knots: Array
) -> None: ...
def locate(
    numbers: Array,
    columns: Array,
    scaling: Array,
    first: Array,
    knots: Array,
    knot: Array,
    fraction: Array,
) -> None: ...
def list_entries(
    numbers: Array,
    flag_columns: Array,
    flag_values: Array,
    gap_columns: Array,
    levels: Array,
    first_input: int,
    start: Array,
    index: Array,
    value: Array,
) -> None: ...
