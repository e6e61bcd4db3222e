"""Check that a model can be exported, and assemble its ONNX graph."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._estimator.base import cut_off_of
from .._model.estimator import TableClassifier, fitted_model
from .._selection.blend import BlendedClassifier
from .._selection.winner import cut_log_odds
from .._selector import ROCModelSelector
from .._utils.spelling import listed
from .._utils.typing import Array
from ._graph import Graph
from ._model import add_log_odds
from ._sources import OUTPUTS, input_sources
from ._steps import add_step
from ._table import read_columns


def to_onnx(model: TableClassifier | ROCModelSelector | Pipeline) -> Any:
    """Return a fitted model in ONNX's standard operators.

    The graph holds the preprocessing, the blend, the calibration and the cut-off. See
    the :ref:`manual <deploying>`.

    Parameters
    ----------
    model : AUCMLPClassifier, ScorecardClassifier, ROCModelSelector or Pipeline
        A fitted classifier, a selector whose winner is one, or a pipeline that ends in
        either. The manual lists the steps that a pipeline may have.

    Returns
    -------
    onnx.ModelProto
        For a model fitted on an array, the input is the float64 matrix ``X``. For a
        frame, each used column is an input of the shape (rows, 1), under its own name.
        :func:`onnx_inputs` makes them. The outputs are ``label`` and
        ``probabilities``, as `predict` and `predict_proba` give them.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_aucmlp import AUCMLPClassifier
    >>> from sklearn_aucmlp.export import to_onnx
    >>> model = AUCMLPClassifier().fit(*load_breast_cancer(return_X_y=True))
    >>> [output.name for output in to_onnx(model).graph.output]
    ['label', 'probabilities']
    """
    graph, _, tensors = build_graph(model)
    return graph.model(type(model).__name__, tensors)


def build_graph(model: Any) -> tuple[Graph, list[Any] | None, list[str]]:
    """Return a model's graph, the names of its columns, and each one's input."""
    steps, last = _take_apart(model)
    inner, classifier = _take_apart(getattr(last, "best_estimator_", last), within=last)
    graph = Graph()
    fitted = fitted_model(classifier)
    schema = fitted.schema
    # The first step that was fitted knows the columns.
    first = next(_fitted_steps(steps + inner), None)
    names = schema.names if first is None else getattr(first, "feature_names_in_", None)
    if first is None:  # an array whose columns have types gets an input for each
        labels = schema.labels.tolist() if schema.names or schema.readers else None
        inputs = input_sources(labels, schema.n_columns)
    else:
        inputs = input_sources(names, first.n_features_in_)
    columns = inputs
    for name, step in steps + inner:
        columns = add_step(graph, name, step, columns)
    table = read_columns(graph, schema, columns)
    log_odds = add_log_odds(graph, fitted, table)
    log_odds = graph.nan_if_refused(log_odds)

    own = cut_off_of(classifier)
    signs = np.array([-1.0, 1.0] if own.pos_index == 1 else [1.0, -1.0])
    by_class = graph.op("Mul", log_odds, signs)
    # A selector has a positive class and a cut-off of its own.
    final = cut_off_of(last)
    positive = final.pos_index
    own_log_odds = graph.op("Gather", by_class, positive, axis=1)
    is_positive = graph.op("GreaterOrEqual", own_log_odds, cut_log_odds(final, own))
    labels = _plain_labels(last.classes_)[[1 - positive, positive]]
    label = graph.op("Gather", labels, graph.cast(is_positive, np.int64))

    graph.output(OUTPUTS[0], label, labels.dtype)
    graph.output(OUTPUTS[1], graph.op("Sigmoid", by_class), np.float64, 2)
    names = None if names is None else list(names)
    return graph, names, [each.tensor for each in inputs]


def _take_apart(model: Any, within: Any = None) -> tuple[list[tuple[str, Any]], Any]:
    """Return a model's transformers, and the classifier or selector at its end."""
    steps = []
    while isinstance(model, Pipeline):
        steps += model.steps[:-1]
        model = model.steps[-1][1]
    if isinstance(model, BlendedClassifier):
        raise ValueError(
            "A blend of candidates cannot be exported, since it may hold any "
            'models. Fit an AUCMLPClassifier, for trees with blend="trees", or save '
            "the selector with pickle."
        )
    if within is not None and not isinstance(model, TableClassifier):
        raise ValueError(
            f"The selector's winner is a {type(model).__name__}, and only an "
            "AUCMLPClassifier or a ScorecardClassifier can be exported. For others, "
            "try skl2onnx."
        )
    if not isinstance(model, TableClassifier | ROCModelSelector):
        raise ValueError(
            "to_onnx takes an AUCMLPClassifier or a ScorecardClassifier, a "
            "ROCModelSelector whose winner is one, or a pipeline that ends in any of "
            f"them; got a {type(model).__name__}. "
            "Pass a search's best_estimator_."
        )
    check_is_fitted(model)
    return steps, model


def _fitted_steps(steps: list[tuple[str, Any]]) -> Iterator[Any]:
    for _, step in steps:
        if isinstance(step, Pipeline):
            yield from _fitted_steps(step.steps)
        elif hasattr(step, "n_features_in_"):
            yield step


def _plain_labels(classes: Array) -> Array:
    """Return the classes as strings, booleans, int64 or float64."""
    labels = np.array(classes.tolist())
    kinds = {"U": object, "b": bool, "i": np.int64, "f": np.float64}
    if classes.dtype.kind in "mM" or labels.dtype.kind not in kinds:
        raise ValueError(
            f"The classes {listed(classes)} cannot be exported. Fit with labels that "
            "are text, numbers or booleans."
        )
    return labels.astype(kinds[labels.dtype.kind])
