"""Write a member of trees with ONNX's operator for them."""

import numpy as np

from .._model.trees import TreeEncoder, Trees
from .._table.schema import Schema
from ._graph import Graph
from ._line import add_line
from ._table import Tensors


def add_trees(graph: Graph, member: Trees, schema: Schema, table: Tensors) -> str:
    """Return the member's log-odds, in the shape (n_rows, 1)."""
    inputs = _input_matrix(graph, member.encoder, schema, table)
    score = _sum_of_leaves(graph, member, inputs)
    if member.averages_risks:
        risk = graph.op("Mul", score, 1 / member.roots.size)
        score = graph.op("Log", graph.op("Div", risk, graph.op("Sub", 1.0, risk)))
    return add_line(graph, score, member.line)


def _input_matrix(
    graph: Graph, encoder: TreeEncoder, schema: Schema, table: Tensors
) -> str:
    """Return what `TreeEncoder.encode` gives, and a 1 so that it is never empty."""
    parts = []
    if table.numbers and len(encoder.numbers):
        parts.append(graph.columns(table.numbers, encoder.numbers))
    for place, offset in zip(encoder.categories, encoder.offsets, strict=True):
        start = offset + schema.first_level[place]
        by_level = encoder.looked_up[start : start + schema.level_counts[place]]
        parts.append(graph.op("Gather", by_level[:, None], table.levels[place]))
    return graph.op("Concat", *parts, table.ones, axis=1)


def _sum_of_leaves(graph: Graph, member: Trees, inputs: str) -> str:
    """Compare the inputs in float64, so that a value at a split goes as in Python."""
    from onnx.numpy_helper import from_array

    roots = member.roots.ravel()
    nodes = np.arange(len(member.child))
    tree = roots.searchsorted(nodes, "right") - 1
    # The operator numbers the nodes within each tree.
    node = nodes - roots[tree]
    is_leaf = member.child == 0
    left = np.where(is_leaf, 0, member.child - roots[tree])

    # The operator gives float32. The sum of the leaves' distances from their roots is
    # far smaller than that of the leaves, and so loses fewer digits. Whole points lose
    # none, and are measured from 0.
    value = member.value.astype(np.float64)
    origins = value[roots] if member.averages_risks else np.zeros(len(roots))
    distance = (value - origins[tree])[is_leaf]
    total = graph.op(
        "TreeEnsembleRegressor",
        inputs,
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=tree.tolist(),
        nodes_nodeids=node.tolist(),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=member.column.tolist(),
        nodes_values_as_tensor=from_array(member.threshold),
        nodes_truenodeids=left.tolist(),
        nodes_falsenodeids=np.where(is_leaf, 0, left + 1).tolist(),
        nodes_missing_value_tracks_true=(1 - member.missing_goes_right).tolist(),
        target_treeids=tree[is_leaf].tolist(),
        target_nodeids=node[is_leaf].tolist(),
        target_ids=[0] * len(distance),
        target_weights_as_tensor=from_array(distance),
    )
    return add_line(graph, graph.cast(total, np.float64), (1.0, origins.sum()))
