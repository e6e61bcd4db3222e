"""Type aliases shared by the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
# An array or a CSR matrix. It is no union, as mypy cannot follow `sparse.issparse`.
Matrix: TypeAlias = Any
Arrays: TypeAlias = tuple[Array, ...]
