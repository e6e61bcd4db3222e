from .._utils.typing import Array

def weigh_terms(
    slopes: Array,
    table: Array,
    first: Array,
    knot: Array,
    fraction: Array,
    start: Array,
    index: Array,
    value: Array,
    of_curves: Array,
    of_entries: Array,
) -> None: ...
def relu_secants(change: Array, before: Array, rise: Array) -> None: ...
