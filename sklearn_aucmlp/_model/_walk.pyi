from .._utils.typing import Array

class Walker:
    def __init__(
        self,
        roots: Array,
        child: Array,
        column: Array,
        threshold: Array,
        missing_goes_right: Array,
        value: Array,
    ) -> None: ...
    def add_leaves(self, inputs: Array, total: Array) -> None: ...
    def add_paths(self, inputs: Array, changes: Array) -> None: ...
