"""Write `FittedModel.log_odds` in ONNX operators: the members and the calibration."""

from .._encoding.encoder import Encoder
from .._model.calibration import Calibration
from .._model.model import FittedModel
from .._model.networks import Networks
from .._model.trees import Trees
from ._graph import Graph
from ._line import add_line
from ._networks import add_networks, input_matrix
from ._table import Tensors
from ._trees import add_trees


def add_log_odds(graph: Graph, model: FittedModel, table: Tensors) -> str:
    """Return the log-odds, in the shape (n_rows, 1)."""
    matrices: dict[Encoder | None, str] = {}  # Networks may share their inputs.
    terms = []
    for member, weight in model.blend.weighted:
        if isinstance(member, Networks):
            if member.encoder not in matrices:
                matrices[member.encoder] = input_matrix(graph, member.encoder, table)
            matrix = matrices[member.encoder]
            log_odds = add_networks(
                graph, member, model.schema, matrix=matrix, table=table
            )
        else:
            assert isinstance(member, Trees)
            log_odds = add_trees(graph, member, model.schema, table)
        terms.append(graph.op("Mul", log_odds, weight))
    return _calibrate(graph, model.calibration, graph.op("Sum", *terms))


def _calibrate(graph: Graph, calibration: Calibration, score: str) -> str:
    log_odds = add_line(graph, score, calibration.line)
    size, knot, width = calibration.curvature
    if size:
        offset = graph.op("Sub", log_odds, knot)
        square = graph.op("Add", graph.op("Mul", offset, offset), width**2)
        curve = graph.op("Mul", graph.op("Sqrt", square), size)
        log_odds = graph.op("Add", log_odds, curve)
    return add_line(graph, log_odds, calibration.recalibration)
