"""Write a member of networks in ONNX operators: its preprocessing and its layers."""

import numpy as np

from .._encoding._columns import CLIP
from .._encoding.encoder import Encoder
from .._model.networks import Networks
from .._network.activations import ACTIVATIONS
from .._table.schema import Schema
from .._utils.typing import Array
from ..losses import Loss, RMSError
from ._graph import Graph
from ._line import add_line
from ._table import Tensors


def add_networks(
    graph: Graph, member: Networks, schema: Schema, matrix: str, table: Tensors
) -> str:
    """Return the member's log-odds as (n_rows, 1), given its `input_matrix`."""
    sums = _first_layer(graph, member, schema=schema, matrix=matrix, table=table)
    scores = _scores(graph, member.loss, _later_layers(graph, member, sums))
    total = graph.op("ReduceSum", scores, [0], keepdims=0)
    slope, intercept = member.line
    return add_line(graph, total, (slope / member.n_networks, intercept))


def input_matrix(graph: Graph, encoder: Encoder | None, table: Tensors) -> str:
    """Return the inputs that come from numbers, before their gains, and then a 1."""
    parts = [table.numbers] if table.numbers else []
    if encoder and table.numbers:
        parts = _encode(graph, encoder, table.numbers)
    elif table.numbers:  # A member without an encoder refuses NaN and infinity.
        graph.refuse(graph.op("IsNaN", graph.op("Mul", table.numbers, 0.0)))
    return graph.op("Concat", *parts, table.ones, axis=1)


def _encode(graph: Graph, encoder: Encoder, numbers: str) -> list[str]:
    """Return curves, flags, gaps and sparse columns, in the order of `Encoder`."""

    def missing(columns: Array) -> str:
        is_missing = graph.op("IsNaN", graph.columns(numbers, columns))
        return graph.cast(is_missing, np.float64)

    def scaled(columns: Array, fill: Array, centre: Array, scale: Array) -> str:
        """Fill and standardise columns. `centre` and `scale` come halved."""
        taken = graph.columns(numbers, columns)
        filled = graph.op("Where", graph.op("IsNaN", taken), fill, taken)
        # onnxruntime drops an Add or Sub of a number that is 0 in float32, but no Sum.
        moved = graph.op("Sum", graph.op("Mul", filled, 0.5), -centre)
        return graph.op("Div", moved, scale)

    dense = encoder.dense_columns
    mostly_empty = encoder.sparse_columns
    parts = []
    if len(encoder.curve_columns):
        centre, scale, median = encoder.curve_scaling.T
        standard = scaled(
            dense[encoder.curve_columns], fill=median, centre=centre, scale=scale
        )
        parts.append(_curves(graph, encoder, _clip_smoothly(graph, standard)))
    if len(encoder.flag_columns):
        usual, rare = encoder.flag_values.T
        flags = scaled(
            dense[encoder.flag_columns],
            fill=usual,
            centre=usual / 2,
            scale=rare / 2 - usual / 2,
        )
        parts.append(graph.clip(flags, 0, 1))
    if len(encoder.gap_columns):
        parts.append(missing(dense[encoder.gap_columns]))
    if len(mostly_empty):
        zeros = np.zeros(1)
        standard = scaled(
            mostly_empty, fill=zeros, centre=zeros, scale=encoder.sparse_scale / 2
        )
        parts.append(_clip_smoothly(graph, standard))
    if len(encoder.sparse_gap_columns):
        parts.append(missing(mostly_empty[encoder.sparse_gap_columns]))
    return parts


def _clip_smoothly(graph: Graph, standard: str) -> str:
    z = graph.clip(standard, -1e9, 1e9)
    square = graph.op("Mul", graph.op("Mul", z, z), 1 / CLIP**2)
    return graph.op("Div", z, graph.op("Sqrt", graph.op("Add", square, 1.0)))


def _curves(graph: Graph, encoder: Encoder, z: str) -> str:
    """Return a ramp for each knot. A curve's first rises over its whole range."""
    knots = encoder.knots
    first, last = _end_knots(encoder)
    low = np.roll(knots, 1)
    low[first] = knots[first]
    high = knots.copy()
    high[first] = knots[last]
    repeated = graph.columns(z, np.arange(len(first)).repeat(last - first + 1))
    return graph.clip(graph.op("Div", graph.op("Sub", repeated, low), high - low), 0, 1)


def _end_knots(encoder: Encoder) -> tuple[Array, Array]:
    """Return where the first and the last knot of each curve are among all knots."""
    return encoder.first_knot[:-1], encoder.first_knot[1:] - 1


def _first_layer(
    graph: Graph, member: Networks, *, schema: Schema, matrix: str, table: Tensors
) -> str:
    """Return the sums of all networks: (n_rows, n_networks * n_units)."""
    weights = np.hstack(list(member.coefs[0]), dtype=np.float64)
    bias = member.intercepts[0].astype(np.float64).ravel()
    if (encoder := member.encoder) is None:
        return graph.op("MatMul", matrix, np.vstack([weights, bias]))

    # Fold the gains and the centring into the weights.
    gain = encoder.gain.copy()
    mean = encoder.mean.copy()
    first, last = _end_knots(encoder)
    gain[first] = encoder.knots[last] - encoder.knots[first]
    mean[first] -= encoder.knots[first]
    bias -= mean @ weights
    weights *= gain[:, None]

    # Levels are looked up, since there may be too many for a column each.
    is_level = np.isin(encoder.input_features(schema), schema.categorical)
    sums = graph.op("MatMul", matrix, np.vstack([weights[~is_level], bias]))
    by_feature = np.split(weights[is_level], schema.first_level[1:])
    for levels, own in zip(table.levels, by_feature, strict=False):
        sums = graph.op("Add", sums, graph.op("Gather", own, levels))
    return sums


def _later_layers(graph: Graph, member: Networks, sums: str) -> str:
    """Return the outputs: (n_networks, n_rows, n_outputs)."""
    by_network = graph.op("Reshape", sums, [-1, *member.intercepts[0].shape])
    sums = graph.op("Transpose", by_network, perm=[1, 0, 2])
    for coef, bias in zip(member.coefs[1:], member.intercepts[1:], strict=True):
        hidden = graph.op(ACTIVATIONS[member.activation].onnx_operator, sums)
        sums = graph.op("Add", graph.op("MatMul", hidden, coef), bias[:, None])
    return sums


def _scores(graph: Graph, loss: Loss, outputs: str) -> str:
    """Return `loss.score`: (n_networks, n_rows, 1)."""
    if type(loss).score is Loss.score:
        return graph.op("Gather", outputs, [0], axis=2)
    if type(loss).score is RMSError.score:
        neurons = graph.op("Sigmoid", outputs)
        return graph.op("Add", graph.op("MatMul", neurons, [[0.5], [-0.5]]), 0.5)
    raise ValueError(
        f"The loss {type(loss).__name__} cannot be exported: it has a score method of "
        "its own, which is Python code."
    )
