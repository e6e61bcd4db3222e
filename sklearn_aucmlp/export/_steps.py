"""A pipeline's transformers in a graph.

skl2onnx converts one step at a time, so that a failure has a name. Imputers and the
encoders of categories are done here: it would give them ONNX's operators for float32,
which onnxruntime refuses in float64, and which know no missing text.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    TargetEncoder,
)

from .._table.vectors import is_missing
from .._utils.typing import Array
from ._graph import OPSETS, Graph
from ._sources import Source, join, split

_FLOAT32_ONLY = {"Binarizer", "Imputer", "Normalizer", "Scaler"}


def add_step(graph: Graph, name: str, step: Any, columns: list[Source]) -> list[Source]:
    """Return the columns that a fitted step makes of some."""
    is_identity = isinstance(step, FunctionTransformer) and step.func is None
    if step is None or isinstance(step, str) or is_identity or not columns:
        return [] if step == "drop" else columns
    if isinstance(step, Pipeline):
        for inner, part in step.steps:
            columns = add_step(graph, f"{name}__{inner}", part, columns)
        return columns
    if isinstance(step, ColumnTransformer):
        return [*_side_by_side(graph, name, step, columns)]
    try:
        if type(step) is SimpleImputer:
            return _impute(graph, step, columns)
        if type(step) in (OneHotEncoder, OrdinalEncoder, TargetEncoder):
            return _encode(graph, step, columns)
        return _convert(graph, step, columns)
    except ImportError:
        raise
    except Exception as error:  # converters raise errors of many kinds
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(
            f"The step {name!r}, a {type(step).__name__}, cannot be exported: {cause}"
        ) from error


def _side_by_side(
    graph: Graph, name: str, step: Any, columns: list[Source]
) -> Iterator[Source]:
    place_of = {key: j for j, key in enumerate(getattr(step, "feature_names_in_", []))}
    for inner, part, chosen in step.transformers_:
        if isinstance(chosen, slice):  # a slice of names includes its end
            stop = place_of[chosen.stop] + 1 if chosen.stop in place_of else chosen.stop
            taken = columns[
                place_of.get(chosen.start, chosen.start) : stop : chosen.step
            ]
        else:
            keys = np.atleast_1d(chosen).tolist()
            if keys and isinstance(keys[0], bool):
                keys = np.flatnonzero(keys).tolist()
            taken = [columns[place_of.get(key, key)] for key in keys]
        made = add_step(graph, f"{name}__{inner}", part, taken)
        if made and (weight := (step.transformer_weights or {}).get(inner)) is not None:
            made = split(graph.op("Mul", join(graph, made), float(weight)), len(made))
        yield from made


def _impute(graph: Graph, step: Any, columns: list[Source]) -> list[Source]:
    filled, gaps = [], []
    has_text = any(isinstance(value, str) for value in step.statistics_)
    for source, value in zip(columns, step.statistics_.tolist(), strict=True):
        is_text = isinstance(value, str) or (has_text and is_missing(value))
        column, mark = source.read(graph, is_text), step.missing_values
        if is_text:
            mark = np.array("" if is_missing(mark) else mark, object)
            gaps.append(graph.op("Equal", column, mark))
        elif is_missing(mark):
            gaps.append(graph.op("IsNaN", column))
        else:
            gaps.append(graph.op("Equal", column, float(mark)))
        if not is_missing(value):  # or else the column was empty, and is dropped
            fill = np.array(value, object if is_text else float)
            filled.append(Source(graph.op("Where", gaps[-1], fill, column)))
    marked = step.indicator_.features_ if step.add_indicator else []
    return filled + [Source(graph.cast(gaps[j], np.float64)) for j in marked]


def _encode(graph: Graph, step: Any, columns: list[Source]) -> list[Source]:
    """Look each column's outputs up in a table of what the step itself gives."""
    usual = np.array([[known[0] for known in step.categories_]], object)
    base = _transform(step, usual)[0]
    moved: dict[int, Source] = {}
    for j, (source, known) in enumerate(zip(columns, step.categories_, strict=True)):
        present = [value for value in known.tolist() if not is_missing(value)]
        is_text = any(isinstance(value, str) for value in present)
        unseen = max(present) + "?" if is_text else 2 * max(map(abs, present)) + 1
        gap = known[-1] if len(present) < len(known) else unseen
        probes = usual.repeat(len(present) + 2, axis=0)
        probes[:, j] = [*present, gap, unseen]
        table = np.vstack(
            [
                _transform(step, probes[:-2]),
                *(_transform(step, row[None], len(base)) for row in probes[-2:]),
            ]
        )

        column = source.read(graph, is_text)
        level = graph.look_up(
            column, {v: i for i, v in enumerate(present)}, len(present) + 1
        )
        is_gap = (
            graph.op("Equal", column, np.array("", object))
            if is_text
            else graph.op("IsNaN", column)
        )
        if "" not in present:
            level = graph.op("Where", is_gap, len(present), level)
        own = np.flatnonzero(((table != base) & ~np.isinf(table)).any(axis=0))
        found = graph.op("Gather", table[:, own], graph.op("Squeeze", level, [1]))
        moved.update(zip(own.tolist(), split(found, len(own)), strict=True))
    # An output that no category moves is a constant, which needs a value for each row.
    return [
        moved.get(place) or Source(graph.op("Mul", graph.ones(), value))
        for place, value in enumerate(base)
    ]


def _transform(step: Any, rows: Array, width: int | None = None) -> Array:
    """Given the `width`, a row that the step refuses is infinite, and its risk NaN."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of names and of unknown categories
        try:
            result = step.transform(rows)
        except ValueError:
            if width is None:
                raise
            return np.full((1, width), np.inf)
    return np.asarray(result.toarray() if sparse.issparse(result) else result, float)


def _convert(graph: Graph, step: Any, columns: list[Source]) -> list[Source]:
    try:
        from skl2onnx import convert_sklearn
        from skl2onnx.common.data_types import DoubleTensorType
    except ImportError as error:
        raise ImportError(
            "A pipeline needs skl2onnx. Install it with: "
            "pip install 'sklearn-aucmlp[onnx]'"
        ) from error
    inputs = [("X", DoubleTensorType([None, len(columns)]))]
    model = convert_sklearn(step, initial_types=inputs, target_opset=OPSETS)
    if narrow := _FLOAT32_ONLY & {node.op_type for node in model.graph.node}:
        raise ValueError(f"ONNX's {min(narrow)} does not compute in float64.")
    if hasattr(step, "get_feature_names_out"):
        width = len(step.get_feature_names_out())
    else:
        width = model.graph.output[0].type.tensor_type.shape.dim[1].dim_value
    return split(
        graph.cast(graph.include(model, join(graph, columns)), np.float64), width
    )
