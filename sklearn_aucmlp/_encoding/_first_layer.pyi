from .._utils.typing import Array

class Lookup:
    def __init__(
        self,
        *,
        first: Array,
        level: Array,
        gain: Array,
        mean: Array,
        knot: Array,
        fraction: Array,
        start: Array,
        index: Array,
        value: Array,
    ) -> None: ...
    def fill_tables(self, weights: Array, tables: Array) -> None: ...
    def project(
        self,
        weights: Array,
        tables: Array | None,
        rows: Array,
        rectify: bool,
        sums: Array,
    ) -> None: ...
    def backproject(self, delta: Array, rows: Array, gradient: Array) -> None: ...
