"""Turn a user's table into the inputs of an exported model."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from .._model.estimator import TableClassifier, fitted_model
from .._model.model import FittedModel
from .._selector import ROCModelSelector
from .._table.columns import Column
from .._table.readers.base import Ignored, Reader
from .._table.schema import PLAIN, Schema
from .._utils.typing import Array
from ._graph import Input
from ._onnx import build_graph
from ._sources import spell_cell


class _Layout(NamedTuple):
    """The inputs of a graph, and the columns that they are made of."""

    schema: Schema  # It only finds the columns, and lets the unused ones be absent.
    inputs: dict[str, Input]
    positions: dict[str, list[int]]  # of the columns of fit, by `Input.column`
    gaps: dict[str, Any]  # see `Graph.set_gap`


# Building a graph takes far longer than reading a row. A fitted model never changes, so
# its layout is kept for as long as it lives.
_LAYOUTS: WeakKeyDictionary[FittedModel, _Layout] = WeakKeyDictionary()


def onnx_inputs(model: Any, X: Any) -> dict[str, Array]:
    """Return some rows as the inputs of a model's ONNX graph.

    The cells are parsed and the columns matched as in ``predict``. For a pipeline,
    each call builds the graph to learn its inputs, so pass many rows at a time.

    Parameters
    ----------
    model : AUCMLPClassifier, ScorecardClassifier, ROCModelSelector or Pipeline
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
    layout = _layout_of(model)
    frame, places = layout.schema.locate(X.toarray() if sparse.issparse(X) else X)
    tensors = {}
    for name, each in layout.inputs.items():
        columns = [frame.column(places[j]) for j in layout.positions[each.column]]
        gap = layout.gaps.get(name, pd.NA)
        tensors[name] = np.column_stack([_vector(each, c, gap) for c in columns])
    return tensors


def _layout_of(model: Any) -> _Layout:
    is_selector = isinstance(model, ROCModelSelector)
    classifier = getattr(model, "best_estimator_", None) if is_selector else model
    if not isinstance(classifier, TableClassifier):
        return _learn_layout(model)
    fitted = fitted_model(classifier)
    if fitted not in _LAYOUTS:
        _LAYOUTS[fitted] = _learn_layout(model)
    return _LAYOUTS[fitted]


def _learn_layout(model: Any) -> _Layout:
    graph, names, tensors = build_graph(model)
    positions: dict[str, list[int]] = {
        each.column: [] for each in graph.inputs.values()
    }
    unused: dict[int, Reader] = {}
    for position, tensor in enumerate(tensors):
        if tensor in positions:
            positions[tensor].append(position)
        else:
            unused[position] = Ignored("the graph does not read it")
    return _Layout(
        schema=Schema(len(tensors), names, unused, estimator=type(model).__name__),
        inputs=graph.inputs,
        positions=positions,
        gaps=graph.gaps,
    )


def _vector(tensor: Input, column: Column, gap: Any) -> Array:
    """Return one column of an input, in the shape (n_rows,)."""
    if tensor.make:
        return tensor.make(column)
    if tensor.dtype is object:
        return np.array([spell_cell(cell, gap) for cell in column.array], dtype=object)
    return PLAIN.read(column)[0]
