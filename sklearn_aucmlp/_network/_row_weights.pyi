from .._utils.typing import Array

def fill_row_weights(
    sample_weight: Array,
    fold_of_row: Array,
    held_out_by: Array,
    rows: Array,
    result: Array,
) -> None: ...
