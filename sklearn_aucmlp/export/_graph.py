"""A builder of ONNX graphs, and the only module that imports onnx."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._table.columns import Column
from .._utils.typing import Array
from .._version import __version__

# The first opsets that have RegexFullMatch, and a LabelEncoder with float64 keys.
OPSETS = {"": 20, "ai.onnx.ml": 4}
# A protocol buffer holds 2 GiB, of which 16 MiB are left for the nodes.
MAX_BYTES = 2**31 - 2**24
INNER = "sklearn_aucmlp/"  # keeps the names of inner tensors apart from columns' names


class Input(NamedTuple):
    """An input of the shape (n_rows, width), and how Python makes it."""

    column: str  # the name of the user's column, or "X" for a whole matrix
    dtype: type
    width: int
    make: Callable[[Column], Array] | None = None  # None passes the cells as they are


def is_same_gap(first: Any, second: Any) -> bool:
    """Tell whether two missing values, such as None, NaN or "", are of one kind."""
    return any(
        isinstance(first, kind) and isinstance(second, kind)
        for kind in (float | np.floating, str, type(second))
    )


class Graph:
    """An ONNX graph under construction. Tensors are names, with rows on axis 0."""

    def __init__(self) -> None:
        try:
            import onnx
        except ImportError as error:
            advice = "Install it with: pip install 'sklearn-aucmlp[onnx]'"
            raise ImportError(f"to_onnx needs onnx. {advice}") from error
        self._onnx = onnx
        self._helper = onnx.helper
        self.inputs: dict[str, Input] = {}
        self._outputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._refusals: list[str] = []
        self._n_bytes = 0
        self.gaps: dict[str, Any] = {}  # by tensor; see `set_gap`

    def input(self, name: str, dtype: type, width: int) -> str:
        """Declare an input that takes columns unchanged, if it is not declared yet."""
        if self.inputs.setdefault(name, Input(name, dtype, width)).dtype != dtype:
            raise ValueError(f"Column {name!r} is used both as text and as numbers.")
        return name

    def input_made_by(
        self, column: str, suffix: str, dtype: type, make: Callable[[Column], Array]
    ) -> str:
        """Declare an input that `make` derives from a column.

        If a pipeline step has already declared that input, its declaration stays.
        """
        name = column + suffix
        if self.inputs.setdefault(name, Input(column, dtype, 1, make)).column != column:
            raise ValueError(f"Two inputs would be called {name!r}. Rename a column.")
        return self.input(name, dtype, 1)

    def output(self, name: str, tensor: str, dtype: Any, *shape: int) -> None:
        self._outputs.append(self._describe(name, dtype, *shape))
        self._nodes.append(self._helper.make_node("Identity", [tensor], [name]))

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node and return its result's name. Non-string inputs are constants."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        result = f"{INNER}{operator}_{len(self._nodes)}"
        # The node takes its result's name, since ONNX Runtime 1.18 fails to merge some
        # nodes that have none.
        node = self._helper.make_node(operator, names, [result], result, **attributes)
        self._nodes.append(node)
        return result

    def cast(self, tensor: str, dtype: type) -> str:
        return self.op("Cast", tensor, to=self._type(dtype))

    def clip(self, tensor: str, low: float, high: float) -> str:
        return self.op("Clip", tensor, float(low), float(high))

    def columns(self, tensor: str, positions: Array) -> str:
        return self.op("Gather", tensor, positions, axis=1)

    def look_up(self, tensor: str, values: dict[Any, int], default: int) -> str:
        """Replace text or numbers by their `values`, and all else by `default`."""
        keys = np.array(list(values), object)
        if not isinstance(keys[0], str):
            keys = keys.astype(np.float64)
        return self.op(
            "LabelEncoder",
            tensor,
            domain="ai.onnx.ml",
            keys_tensor=self._tensor(keys),
            values_tensor=self._tensor(list(values.values())),
            default_tensor=self._tensor([default]),
        )

    def split_words(self, tensor: str) -> tuple[str, str]:
        """Return the words (n_rows, 1, most words) of some text, and their counts."""
        words = self.op("StringSplit", tensor)
        counts = f"{words}_counts"
        self._nodes[-1].output.append(counts)
        return words, counts

    def ones(self) -> str:
        """Return a column of ones, with as many rows as the inputs."""
        any_input = next(iter(self.inputs))
        n_rows = self.op("Shape", any_input, end=1)
        return self.op("Expand", 1.0, self.op("Concat", n_rows, [1], axis=0))

    def set_gap(self, tensor: str, gap: Any) -> None:
        """Record which of Python's missing values the gaps in a tensor stand for.

        scikit-learn's steps tell None, NaN and empty text apart, but a caller of the
        graph has one way to write a missing value.
        """
        first = self.gaps.setdefault(tensor, gap)
        if not is_same_gap(first, gap):
            raise ValueError(
                f"The pipeline treats {first!r} and {gap!r} as different values of one "
                "column, and ONNX has one kind of missing value. Make them alike "
                "before fit. SimpleImputer(missing_values=pandas.NA) fills both NaN "
                "and None, which is Polars' null."
            )

    def refuse(self, mask: str) -> None:
        """Refuse the rows where any cell of `mask`, (n_rows, n_columns), is true.

        A graph cannot raise an error, and a later operator could hide a NaN. So such
        rows are noted here, and `nan_if_refused` marks them at the very end.
        """
        nan_or_zero = self.op("Where", mask, np.nan, 0.0)
        self._refusals.append(self.op("ReduceSum", nan_or_zero, [1]))

    def nan_if_refused(self, tensor: str) -> str:
        """Return a tensor of shape (n_rows, 1) with NaN in the refused rows."""
        return self.op("Sum", tensor, *self._refusals)

    def model(self, name: str, order: list[str]) -> Any:
        """Return the model, with its inputs in the `order` of their columns."""
        place_of = {column: place for place, column in enumerate(order)}
        ordered = sorted(self.inputs.items(), key=lambda item: place_of[item[1].column])
        inputs = [self._describe(key, each.dtype, each.width) for key, each in ordered]
        helper = self._helper
        opsets = [
            helper.make_opsetid(domain, version) for domain, version in OPSETS.items()
        ]
        return helper.make_model(
            helper.make_graph(
                nodes=self._nodes,
                name=name,
                inputs=inputs,
                outputs=self._outputs,
                initializer=self._constants,
            ),
            opset_imports=opsets,
            # The default is the newest, which runtimes take months to accept.
            ir_version=helper.find_min_ir_version_for(opsets),
            producer_name="sklearn-aucmlp",
            producer_version=__version__,
        )

    def _constant(self, value: Any) -> str:
        name = f"{INNER}constant_{len(self._constants)}"
        self._constants.append(self._tensor(value, name))
        return name

    def _tensor(self, value: Any, name: str | None = None) -> Any:
        """Return an array as ONNX stores it, with numbers in 64 bits."""
        array = np.asarray(value)
        wide = {"i": np.int64, "f": np.float64}.get(array.dtype.kind, array.dtype)
        array = array.astype(wide, copy=False)
        self._n_bytes += array.nbytes
        if self._n_bytes > MAX_BYTES:
            raise ValueError(
                "The model's weights need more than the 2 GiB that an ONNX file holds. "
                "Fit it with blend=False, or with fewer networks, units or columns."
            )
        return self._onnx.numpy_helper.from_array(array, name)

    def _type(self, dtype: Any) -> int:
        return self._helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

    def _describe(self, name: str, dtype: Any, *shape: int) -> Any:
        kind = self._type(dtype)
        return self._helper.make_tensor_value_info(name, kind, ["rows", *shape])
