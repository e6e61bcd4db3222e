"""Add the fitted steps of a pipeline to an ONNX graph.

`STEPS` lists the transformers that can be exported. A test runs each of them in ONNX
Runtime against Python, and any other is refused. Each has a function that takes the
graph, the fitted step and the step's input columns, and returns its output columns.

Which values a step rejects depends on its options and on scikit-learn's version. So
these functions try such values on the step itself, and tell the graph to give NaN for
the rows that hold them.
"""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import feature_selection, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from .._cv.reading import chosen_positions
from .._utils.caller import filtered_on_main_thread
from .._utils.typing import Array
from ._graph import Graph
from ._sources import Source, join, spell_cell, split

Sources = list[Source]
# The starts of the warnings that steps give for the values that are tried on them.
_EXPECTED = "Found unknown categories|Skipping features|No features were selected"


def add_step(graph: Graph, name: str, step: Any, columns: Sources) -> Sources:
    """Add a fitted step that reads `columns`, and return the columns that it makes."""
    if step == "drop" or not columns:
        return []
    if step in (None, "passthrough"):
        return columns
    # Types are compared exactly, because a subclass may transform in its own way.
    if type(step) is Pipeline:
        for inner, part in step.steps:
            columns = add_step(graph, f"{name}__{inner}", part, columns)
        return columns
    if type(step) is ColumnTransformer:
        return list(_column_transformer(graph, name, step, columns))
    try:
        if type(step) not in STEPS:
            known = ", ".join(sorted(each.__name__ for each in STEPS))
            raise ValueError(f"The steps that can are ColumnTransformer, {known}.")
        return STEPS[type(step)](graph, step, columns)
    except ValueError as error:
        raise ValueError(
            f"The step {name!r}, a {type(step).__name__}, cannot be exported. {error}"
        ) from error


def _column_transformer(
    graph: Graph, name: str, step: ColumnTransformer, columns: Sources
) -> Iterator[Source]:
    """Add each part on its own columns, and yield the results side by side."""
    names = getattr(step, "feature_names_in_", None)
    positions = pd.Series(range(len(columns)), index=names)
    for inner, part, key in step.transformers_:
        chosen = chosen_positions(key, positions)
        made = add_step(graph, f"{name}__{inner}", part, [columns[j] for j in chosen])
        if made and (weight := (step.transformer_weights or {}).get(inner)) is not None:
            made = split(graph.op("Mul", join(graph, made), float(weight)), len(made))
        yield from made


def _identity(
    graph: Graph, step: preprocessing.FunctionTransformer, columns: Sources
) -> Sources:
    if step.func is not None:
        raise ValueError("Its func is Python code.")
    _refuse_non_finite(graph, step, columns)
    return columns


def _select(
    graph: Graph, step: feature_selection.SelectorMixin, columns: Sources
) -> Sources:
    _refuse_non_finite(graph, step, columns)
    return [columns[j] for j in step.get_support(indices=True)]


def _scale(graph: Graph, step: Any, columns: Sources) -> Sources:
    """Repeat a scaler's operations in its order, so that they round as in Python.

    That matters if an encoder follows, which looks the results up. Sum stands for Add,
    which ONNX Runtime drops if the constant is zero in float32.
    """
    _refuse_non_finite(graph, step, columns)
    X = join(graph, columns)
    if type(step) is preprocessing.MinMaxScaler:
        X = graph.op("Sum", graph.op("Mul", X, step.scale_), step.min_)
    else:
        if getattr(step, "with_mean", False):
            X = graph.op("Sum", X, -step.mean_)
        if getattr(step, "with_centering", False):
            X = graph.op("Sum", X, -step.center_)
        if step.scale_ is not None:
            X = graph.op("Div", X, step.scale_)
    if getattr(step, "clip", False):  # ONNX does not say that Clip keeps NaN.
        low, high = getattr(step, "feature_range", (-1, 1))
        X = graph.op("Where", graph.op("IsNaN", X), X, graph.clip(X, low, high))
    return split(X, len(columns))


def _project(graph: Graph, step: PCA | TruncatedSVD, columns: Sources) -> Sources:
    """Add a PCA or a TruncatedSVD."""
    # The classifier rescales each component, and would magnify one that is nothing but
    # rounding error. The tolerance is that of numpy.linalg.matrix_rank, on variances.
    squares = step.singular_values_**2
    if squares.min() <= squares.max() * len(columns) * np.finfo(squares.dtype).eps:
        raise ValueError(
            "Its last component is rounding error, which differs between runtimes. "
            "Fit with a smaller n_components, or scale the columns first."
        )
    _refuse_non_finite(graph, step, columns)
    X = join(graph, columns)
    weights = step.components_.T  # (n_columns, n_components)
    if type(step) is PCA:
        X = graph.op("Sum", X, -step.mean_)
        if step.whiten:
            spread = np.sqrt(step.explained_variance_)  # PCA gives it a floor too.
            weights = weights / np.maximum(spread, np.finfo(spread.dtype).eps)
    return split(graph.op("MatMul", X, weights), weights.shape[1])


def _impute(graph: Graph, step: SimpleImputer, columns: Sources) -> Sources:
    """Fill each column's gaps, and then append any indicators of them."""
    mark = step.missing_values
    fills = step.statistics_.tolist()
    # A mark such as -1 or "?" is an ordinary value, so the input's own gap stays NaN.
    gap = mark if pd.isna(mark) or mark == "" else np.nan
    rejected_gaps = [each for each in (np.nan, pd.NA) if _rejects(step, each)]
    has_text = any(isinstance(fill, str) for fill in fills)
    filled = []
    masks = []
    numeric = []
    for source, fill in zip(columns, fills, strict=True):
        # A column that was empty in fit shows no type, so it takes that of the others.
        is_text = isinstance(fill, str) or (has_text and pd.isna(fill))
        if fill is None or (mark is None and not is_text):
            raise ValueError(
                f"With missing_values={mark!r} it fills only some kinds of missing "
                "value. Fit with missing_values=pandas.NA, which fills them all."
            )
        column = source.read(graph, is_text)
        graph.set_gap(source.tensor, gap)
        if is_text:
            for each in rejected_gaps:
                graph.refuse(_equals(graph, column, spell_cell(each, gap)))
            masks.append(_equals(graph, column, spell_cell(mark, gap)))
        else:
            numeric.append(source)
            masks.append(_equals(graph, column, mark))
        if not pd.isna(fill):  # The imputer drops a column that was empty in fit.
            constant = np.array(fill, object if is_text else float)
            result = graph.op("Where", masks[-1], constant, column)
            graph.set_gap(result, gap)
            filled.append(
                Source(result, is_text=is_text, is_computed=source.is_computed)
            )
    _refuse_non_finite(graph, step, numeric)
    indicated = step.indicator_.features_ if step.add_indicator else []
    return filled + [Source(graph.cast(masks[j], np.float64)) for j in indicated]


def _equals(graph: Graph, column: str, value: Any) -> str:
    """Return whether each cell is a text, a number, or a missing number."""
    if isinstance(value, str):
        return graph.op("Equal", column, np.array(value, object))
    if pd.isna(value):
        return graph.op("IsNaN", column)
    is_equal = graph.op("Equal", column, float(value))
    # A float32 table holds -99.9 rounded, and NumPy compares it in that type. Before
    # version 2, it compared a large integer in float64.
    with np.errstate(over="ignore"):
        rounded = np.array([value], np.float32)
        if rounded != value:
            return is_equal
    return graph.op("Or", is_equal, graph.op("Equal", column, rounded.item()))


def _encode_as_number(graph: Graph, step: Any, columns: Sources) -> Sources:
    """Add an encoder that gives one number for each level."""
    made = []
    for j, source in enumerate(columns):
        level, outputs = _read_level(graph, step, j, source)
        made.append(Source(graph.op("Gather", outputs[:, [j]].toarray()[:, 0], level)))
    return made


def _encode_one_hot(
    graph: Graph, step: preprocessing.OneHotEncoder, columns: Sources
) -> Sources:
    """Add a OneHotEncoder, with its dropped and its infrequent categories."""
    made: Sources = []
    for j, source in enumerate(columns):
        width = len(step.categories_[j])
        infrequent = getattr(step, "infrequent_categories_", None)
        if infrequent and infrequent[j] is not None:
            width -= len(infrequent[j]) - 1
        if step.drop_idx_ is not None and step.drop_idx_[j] is not None:
            width -= 1
        level, outputs = _read_level(graph, step, j, source)
        # A table of all outputs would grow with the square of the levels. So store
        # which output each level sets, counted from 1, with 0 for none.
        numbers = np.arange(1, width + 1)
        hot = (outputs[:, len(made) : len(made) + width] @ numbers).astype(int)
        is_hot = graph.op("Equal", graph.op("Gather", hot, level), numbers)
        made += split(graph.cast(is_hot, np.float64), width)
    return made


def _read_level(
    graph: Graph, step: Any, j: int, source: Source
) -> tuple[str, sparse.csr_array]:
    """Number the values of an encoder's column `j`, and ask the encoder about each.

    Returns
    -------
    level : tensor of shape (n_rows, 1)
        The position among the column's categories. Unseen values come last.
    outputs : sparse array of shape (n_categories + 1, n_outputs)
        What the encoder gives for each level, with the other columns held fixed.
    """
    categories = step.categories_[j]
    known = list(categories.astype(object))
    present = [value for value in known if not pd.isna(value)]
    is_text = categories.dtype.kind in "OU" and all(isinstance(v, str) for v in present)
    is_number = categories.dtype.kind not in "mM" and all(
        isinstance(value, Real) and float(value) == value for value in present
    )
    if not is_text and not is_number:
        raise ValueError(
            "Its categories must be text, or numbers that float64 holds exactly; got "
            f"{categories[-1]!r}. Convert the column to text and fit again."
        )
    keys = {}
    for i, value in enumerate(known):
        if pd.isna(value) or value == "":
            graph.set_gap(source.tensor, value)
            value = "" if is_text else np.nan
        keys[value] = i
    column = source.read(graph, is_text)
    if categories.dtype == np.float32 and not source.is_input:
        # An imputer's fill is then rounded, but arithmetic would round at each step.
        if source.is_computed:
            raise ValueError(
                "Its categories were computed in float32, which a graph would round "
                "differently. Fit the pipeline on float64."
            )
        column = graph.cast(graph.cast(column, np.float32), np.float64)
    level = graph.look_up(column, keys, default=len(known))
    if categories.dtype.kind in "biuf":  # Among objects, infinity is merely unseen.
        graph.refuse(graph.op("IsInf", column))

    rows = np.array([[each[0] for each in step.categories_]] * (len(known) + 1), object)
    rows[:, j] = [*known, object()]
    if (outputs := _try_transform(step, rows)) is None:
        graph.refuse(graph.op("Equal", level, len(known)))
        rows[-1] = rows[0]
        outputs = _try_transform(step, rows)
    outputs = outputs if sparse.issparse(outputs) else np.asarray(outputs, float)
    return level, sparse.csr_array(outputs)


def _refuse_non_finite(graph: Graph, step: Any, columns: Sources) -> None:
    """Refuse the rows with NaN or with infinity, if the step does."""
    for operator, value in ("IsNaN", np.nan), ("IsInf", np.inf):
        if columns and _rejects(step, value):
            graph.refuse(graph.op(operator, join(graph, columns)))


def _rejects(step: Any, value: Any) -> bool:
    return _try_transform(step, np.full((1, step.n_features_in_), value)) is None


def _try_transform(step: Any, rows: Array) -> Any:
    """Return the step's result for some rows, or None if it raises an error."""
    if hasattr(step, "feature_names_in_"):
        rows = pd.DataFrame(rows, columns=step.feature_names_in_, dtype=rows.dtype)
    with filtered_on_main_thread("ignore", _EXPECTED), np.errstate(all="ignore"):
        try:
            return step.transform(rows)
        except (ValueError, TypeError):
            return None


STEPS: dict[type, Callable[[Graph, Any, Sources], Sources]] = {
    preprocessing.FunctionTransformer: _identity,
    preprocessing.StandardScaler: _scale,
    preprocessing.RobustScaler: _scale,
    preprocessing.MinMaxScaler: _scale,
    preprocessing.MaxAbsScaler: _scale,
    PCA: _project,
    TruncatedSVD: _project,
    SimpleImputer: _impute,
    preprocessing.OneHotEncoder: _encode_one_hot,
    preprocessing.OrdinalEncoder: _encode_as_number,
    preprocessing.TargetEncoder: _encode_as_number,
    feature_selection.VarianceThreshold: _select,
    feature_selection.SelectKBest: _select,
    feature_selection.SelectPercentile: _select,
    feature_selection.SelectFpr: _select,
    feature_selection.SelectFdr: _select,
    feature_selection.SelectFwe: _select,
    feature_selection.GenericUnivariateSelect: _select,
    feature_selection.SelectFromModel: _select,
    feature_selection.RFE: _select,
    feature_selection.RFECV: _select,
    feature_selection.SequentialFeatureSelector: _select,
}
