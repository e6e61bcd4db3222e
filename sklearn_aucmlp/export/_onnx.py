"""Check that a model can be exported, and assemble its ONNX graph."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._estimator.base import RankingClassifier, cut_off_of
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
    built = build_graph(model)
    return built.graph.model(type(model).__name__, built.tensors)


class BuiltGraph(NamedTuple):
    """A model's graph, and what its inputs stand for."""

    graph: Graph
    names: list[Any] | None  # those of the columns in fit, or None for an array
    tensors: list[str]  # the graph's input for each column


def build_graph(model: TableClassifier | ROCModelSelector | Pipeline) -> BuiltGraph:
    # `last` is the classifier or a selector, whose winner may be a pipeline too.
    outer_steps, last = _take_apart(model)
    winner = getattr(last, "best_estimator_", last)
    inner_steps, classifier = _take_apart(winner, is_winner=True)
    steps = outer_steps + inner_steps
    fitted = fitted_model(classifier)
    schema = fitted.schema

    # The first step that was fitted knows the columns.
    first = next(_fitted_steps(steps), None)
    if first is None:
        names = schema.names
        # An array whose columns have types gets an input for each, as a frame does.
        labels = schema.labels.tolist() if schema.names or schema.readers else None
        inputs = input_sources(labels, schema.n_columns)
    else:
        names = getattr(first, "feature_names_in_", None)
        inputs = input_sources(names, first.n_features_in_)

    graph = Graph()
    columns = inputs
    for name, step in steps:
        columns = add_step(graph, name, step, columns)
    log_odds = add_log_odds(graph, fitted, read_columns(graph, schema, columns))
    _add_outputs(graph, graph.nan_if_refused(log_odds), classifier, last)
    return BuiltGraph(
        graph=graph,
        names=None if names is None else list(names),
        tensors=[each.tensor for each in inputs],
    )


def _add_outputs(
    graph: Graph, log_odds: str, classifier: TableClassifier, last: RankingClassifier
) -> None:
    """Add the label and the probabilities, from the classifier's log-odds."""
    own = cut_off_of(classifier)
    signs = np.array([-1.0, 1.0] if own.pos_index == 1 else [1.0, -1.0])
    by_class = graph.op("Mul", log_odds, signs)
    # A selector has a positive class and a cut-off of its own.
    final = cut_off_of(last)
    positive = final.pos_index
    of_positive = graph.op("Gather", by_class, positive, axis=1)
    is_positive = graph.op("GreaterOrEqual", of_positive, cut_log_odds(final, own))
    labels = _plain_labels(last.classes_)[[1 - positive, positive]]
    label = graph.op("Gather", labels, graph.cast(is_positive, np.int64))

    label_name, probabilities_name = OUTPUTS
    graph.output(label_name, label, labels.dtype)
    graph.output(probabilities_name, graph.op("Sigmoid", by_class), np.float64, 2)


def _take_apart(
    model: Any, *, is_winner: bool = False
) -> tuple[list[tuple[str, Any]], Any]:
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
    if is_winner and not isinstance(model, TableClassifier):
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
