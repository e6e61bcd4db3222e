"""Export a fitted model as a scorecard, or to ONNX with the extra ``onnx``."""

from ._inputs import onnx_inputs
from ._onnx import to_onnx
from ._scorecard import to_scorecard

__all__ = ["onnx_inputs", "to_onnx", "to_scorecard"]
