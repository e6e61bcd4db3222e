"""Export a fitted model as a scorecard, as SQL, or to ONNX with the extra ``onnx``."""

from ._inputs import onnx_inputs
from ._onnx import to_onnx
from ._scorecard import to_scorecard
from ._sql import to_sql

__all__ = ["onnx_inputs", "to_onnx", "to_scorecard", "to_sql"]
