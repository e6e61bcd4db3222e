"""The one operation that members and the calibration all end in."""

from .._utils.typing import Array
from ._graph import Graph


def add_line(graph: Graph, tensor: str, line: Array | tuple[float, float]) -> str:
    """Return ``slope * tensor + intercept``."""
    slope, intercept = line
    # onnxruntime drops an Add of a number that is 0 in float32, but no Sum.
    return graph.op("Sum", graph.op("Mul", tensor, float(slope)), float(intercept))
