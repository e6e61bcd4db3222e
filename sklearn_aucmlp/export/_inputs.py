"""Turn a user's table into the inputs of an exported model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._table.readers.base import Ignored
from .._table.schema import PLAIN, Schema
from .._utils.typing import Array
from ._onnx import build_graph
from ._sources import spell_cell


def onnx_inputs(model: Any, X: Any) -> dict[str, Array]:
    """Return some rows as the inputs of a model's ONNX graph.

    The cells are parsed and the columns matched as in ``predict``. It builds the graph
    to learn its inputs, so pass many rows at a time.

    Parameters
    ----------
    model : AUCMLPClassifier, ROCModelSelector or Pipeline
        A fitted model that :func:`to_onnx` takes.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        Rows of the kind given to ``fit``.

    Returns
    -------
    dict of ndarray
        What ``onnxruntime.InferenceSession.run`` takes.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_aucmlp import AUCMLPClassifier
    >>> from sklearn_aucmlp.export import onnx_inputs
    >>> X = pd.DataFrame({"debt": ["$1,200.50", "$80"] * 10})
    >>> model = AUCMLPClassifier().fit(X, [1, 0] * 10)
    >>> onnx_inputs(model, X[:1])
    {'debt': array([[1200.5]])}
    """
    graph, names, tensors = build_graph(model)
    used = {each.column for each in graph.inputs.values()}
    unused: Any = {j: Ignored("") for j, name in enumerate(tensors) if name not in used}
    schema = Schema(len(tensors), names, unused)
    frame, places = schema.locate(X.toarray() if sparse.issparse(X) else X)
    columns_of: dict[str, list[Any]] = {}
    for tensor, place in zip(tensors, places, strict=True):
        if tensor in used:
            columns_of.setdefault(tensor, []).append(frame.column(place))

    def vector(name: str, column: Any) -> Array:
        _, dtype, _, make = graph.inputs[name]
        if make:
            return make(column)
        if dtype is not object:
            return PLAIN.read(column)[0]
        gap = graph.gaps.get(name, pd.NA)
        return np.array([spell_cell(cell, gap) for cell in column.array], dtype=object)

    return {
        name: np.column_stack([vector(name, c) for c in columns_of[each.column]])
        for name, each in graph.inputs.items()
    }
