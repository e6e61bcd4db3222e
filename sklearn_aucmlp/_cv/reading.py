"""Decide once, on the whole table, which columns a model reads and how.

A fold that detected the types by itself could differ from the final model: it may lack
the one cell that settles a date's format, or take an identifier for a measurement. So
each estimator of ours gets the whole table's readers as its ``column_types``. From
these a fold keeps only the form of a column, and learns levels and words from its own
rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaseEnsemble
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from .._estimator.base import DurableEstimator
from .._model.estimator import TableClassifier, fitted_model
from .._table.detection import detect_schema
from .._table.frames import Frame, as_frame
from .._table.header import names_of
from .._table.matrices import any_as_frame
from .._table.readers.base import Ignored, Reader
from .._table.rows import check_row_count, take_rows
from .._table.schema import PLAIN, Schema
from .._table.target import Target
from .._utils.caller import unusual_values_expected
from .._utils.typing import Mask
from .nested import fresh_copy, templates, tried_settings

NOT_READ = Ignored("the model does not read it")

# The columns that a model reads, by position. Each has the reader that one of our
# estimators uses for it, or None if it goes to any other code.
Uses = dict[int, Reader | None]


class Reading(NamedTuple):
    """How one model reads `X`.

    Attributes
    ----------
    fold_model : estimator
        What to fit on a fold, in place of the model. A fit on all rows takes the model
        itself, which keeps the user's parameters.
    is_read : ndarray of shape (n_columns,) or None
        Whether the model reads each column.
    schema : Schema or None
        How the columns are read, with `Ignored` for those that are not. A column that
        goes to another library has the reader that we would choose, which is `Ignored`
        for an identifier, and `Unreadable` for cells that we cannot read. Both
        attributes are None if `X` has no columns to tell apart, as with a sparse
        matrix or a list of texts.
    """

    fold_model: Any
    is_read: Mask | None = None
    schema: Schema | None = None


def decide_readings(
    models: Iterable[Any], X: Any, target: Target, *, are_fitted: bool = False
) -> list[Reading]:
    """Return the `Reading` of each model. `target` has the user's own groups, if any.

    With `are_fitted`, the models are taken as they were fitted, and none is cloned.
    """
    check_row_count(X, target.positive)
    if not target.weight_or_ones.all():  # as in a fit, these rows decide nothing
        rows = np.flatnonzero(target.weight_or_ones)
        X = take_rows(X, rows)
        target = target.take(rows)
    frame = any_as_frame(X)
    if frame is None:
        return [Reading(model) for model in models]
    table = _Table(X=X, frame=frame, target=target, is_fitted=are_fitted, schemas=[])
    with unusual_values_expected():
        return [_reading(model, table) for model in models]


class _Settings(NamedTuple):
    """The parameters of a model that decide its schema."""

    column_types: Any
    monotonic_cst: Any
    keep_numbers: bool


@dataclass(frozen=True)
class _Table:
    """The whole table, as it reaches a model or a step of a pipeline."""

    X: Any
    frame: Frame
    target: Target
    is_fitted: bool  # whether what it reaches has been fitted already
    # The schemas found so far. Candidates often share their settings.
    schemas: list[tuple[_Settings, Schema]]

    def all_columns(self) -> Uses:
        return dict.fromkeys(range(self.frame.shape[1]))

    @cached_property
    def default_schema(self) -> Schema:
        return self.schema(None)

    def schema(self, model: Any) -> Schema:
        """Return the schema that one of our estimators, or the default, would learn."""
        settings = _Settings(
            column_types=getattr(model, "column_types", None),
            monotonic_cst=getattr(model, "monotonic_cst", None),
            keep_numbers=getattr(model, "preprocessing", "auto") is None,
        )
        for known, schema in self.schemas:
            if all(map(_is_same, known, settings)):
                return schema
        # Types are detected only in a frame, but any table may be described.
        is_frame = as_frame(self.X) is not None
        is_described = model is None and self.frame.outside_block()
        schema = detect_schema(
            self.frame if is_frame or is_described else self.X,
            self.target,
            column_types=settings.column_types,
            monotonic_cst=settings.monotonic_cst,
            keep_numbers=settings.keep_numbers,
        )
        self.schemas.append((settings, schema))
        return schema


def _is_same(first: Any, second: Any) -> bool:
    are_dicts = isinstance(first, dict) and isinstance(second, dict)
    return first is second or (are_dicts and first == second)


def _reading(model: Any, table: _Table) -> Reading:
    """Follow one model's columns, and describe those that go to other libraries."""
    try:
        fold_model = model if table.is_fitted else fresh_copy(model)
        uses = _uses(fold_model, table)
    except Exception:  # a faulty model is reported when it is fitted
        fold_model = model
        uses = table.all_columns()
    n_columns = table.frame.shape[1]
    is_read = np.zeros(n_columns, bool)
    readers = {}
    for position in range(n_columns):
        reader = uses.get(position, NOT_READ)
        is_read[position] = not _is_ignored(reader)
        if reader is None:
            reader = table.default_schema.reader(position)
        if reader != PLAIN:
            readers[position] = reader
    schema = Schema(n_columns, names=names_of(table.frame), readers=readers)
    return Reading(fold_model, is_read=is_read, schema=schema)


def _is_ignored(reader: Reader | None) -> bool:
    return type(reader) is Ignored


def _uses(model: Any, table: _Table) -> Uses:
    """Return what a model reads, and hand the readers to our estimators in it."""
    if isinstance(model, FrozenEstimator):
        return _uses(model.estimator, replace(table, is_fitted=True))
    if isinstance(model, Pipeline):
        return _uses_of_steps([step for _, step in model.steps], table)
    if table.is_fitted and isinstance(model, TableClassifier):
        schema = fitted_model(model).schema
        _, places = schema.locate(table.X)
        return {at: schema.reader(j) for j, at in enumerate(places) if at >= 0}
    if members := _members(model, table.is_fitted):
        return _union(_uses(member, table) for member in members)
    if not isinstance(model, DurableEstimator):
        return table.all_columns()
    schema = table.schema(model)
    takes_types = hasattr(model, "column_types") and not table.is_fitted
    if takes_types and (as_frame(table.X) or model.column_types):
        model.column_types = schema.as_column_types()
    return {position: schema.reader(position) for position in range(schema.n_columns)}


def _members(model: Any, is_fitted: bool) -> list[Any]:
    """Return the models to which a wrapper passes its table as it is."""
    if isinstance(model, BaseEnsemble | SelectorMixin):  # they pass parts of an array
        return []
    if is_fitted and hasattr(model, "best_estimator_"):
        return [model.best_estimator_]
    if is_fitted and hasattr(model, "named_estimators_"):
        members = list(model.named_estimators_.values())
    else:
        inner = getattr(model, "estimators", getattr(model, "estimator", None))
        members = templates(getattr(model, "estimator_", inner) if is_fitted else inner)
    members = [member for member in members if hasattr(member, "fit")]
    if members and getattr(model, "passthrough", False):  # a stack's last model
        members.append(None)
    return _with_tried_settings(members, tried_settings(model))


def _with_tried_settings(members: list[Any], tried: list[tuple[str, Any]]) -> list[Any]:
    """Return a search's model with each setting that may change what it reads."""
    changes = [
        (key, value)
        for key, value in tried
        if hasattr(value, "fit") or _is_no_step(value) or key.endswith("column_types")
    ]
    if len(members) != 1 or not changes:
        return members
    # A classifier in the grid is itself handed the readers. With other changes only a
    # clone is, since the readers of one setting would not suit the next.
    return [fresh_copy(members[0]).set_params(**{key: value}) for key, value in changes]


def _is_no_step(step: Any) -> bool:
    return isinstance(step, str) and step == "passthrough"


def _union(all_uses: Iterable[Uses]) -> Uses:
    """Join the uses of several models. The first that reads a column says how."""
    joined: Uses = {}
    for uses in all_uses:
        for position, reader in uses.items():
            if position not in joined or _is_ignored(joined[position]):
                joined[position] = reader
    return joined


def _uses_of_steps(steps: list[Any], table: _Table) -> Uses:
    """Follow the columns that a pipeline's steps leave unchanged to its last step."""
    step, *later_steps = steps
    if not later_steps:
        return _uses(step, table)
    if step is None or _is_no_step(step) or hasattr(step, "fit_resample"):
        return _uses_of_steps(later_steps, table)
    if isinstance(step, Pipeline):
        return _uses_of_steps([each for _, each in step.steps] + later_steps, table)

    changed, passed = _taken_by(step, table)
    made = _output(step, table) if _is_worth_running(step, later_steps, table) else None
    if made is None:
        return changed | passed
    later_uses = _uses_of_steps(later_steps, made)
    if isinstance(step, SelectorMixin):  # each fold chooses anew among all columns
        return changed
    origins: dict[Any, list[int]] = {}
    for position in changed | passed:
        origins.setdefault(table.frame.column(position).digest(), []).append(position)
    found: list[Uses] = []
    for position, reader in later_uses.items():
        if same := origins.get(made.frame.column(position).digest()):
            found.append(dict.fromkeys(same, reader))
        elif not _is_ignored(reader):
            found.append(changed)
    return _union(found)


def _taken_by(step: Any, table: _Table) -> tuple[Uses, Uses]:
    """Return the columns that a step may change, and those that it just passes on."""
    if not isinstance(step, ColumnTransformer):
        return table.all_columns(), {}
    positions = pd.Series(range(table.frame.shape[1]), index=table.frame.labels)
    parts = []
    remainder = table.all_columns()
    for _, part, key in step.transformers:
        chosen = chosen_positions(key(table.X) if callable(key) else key, positions)
        parts.append((part, chosen))
        for position in chosen:
            remainder.pop(position, None)
    changed: Uses = {}
    passed: Uses = {}
    for part, chosen in [*parts, (step.remainder, list(remainder))]:
        if _is_no_step(part):
            passed |= dict.fromkeys(chosen)
        elif not isinstance(part, str):  # the only other word is "drop"
            changed |= dict.fromkeys(chosen)
    return changed, passed


def chosen_positions(key: Any, positions: pd.Series) -> list[int]:
    """Resolve a ColumnTransformer's choice of columns. `positions` is by name."""
    key = [key] if np.isscalar(key) else key
    key = key if isinstance(key, slice) else list(key)
    ends = [key.start, key.stop] if isinstance(key, slice) else key
    if any(isinstance(each, str) for each in ends):
        return positions.loc[key].tolist()
    return positions.to_numpy()[key].tolist()


def _is_worth_running(step: Any, later_steps: list[Any], table: _Table) -> bool:
    """Tell whether a step's output can show more than its parameters do."""
    is_frame = as_frame(table.X) is not None
    if _holds_ours(later_steps[-1]):
        return is_frame or isinstance(step, ColumnTransformer | FunctionTransformer)
    # A function, or a class of the user's, may do nothing but drop columns.
    is_own_code = not type(step).__module__.startswith("sklearn.")
    return is_frame and (is_own_code or isinstance(step, FunctionTransformer))


def _holds_ours(model: Any) -> bool:
    parts = model.get_params().values() if hasattr(model, "get_params") else []
    return any(isinstance(part, DurableEstimator) for part in (model, *parts))


def _output(step: Any, table: _Table) -> _Table | None:
    """Return what a step makes of the whole table, or None if that is no table."""
    # A user's function may change its argument.
    X = table.X.copy() if isinstance(table.X, pd.DataFrame | np.ndarray) else table.X
    if table.is_fitted:
        made = step.transform(X)
    else:
        made = fresh_copy(step).fit_transform(X, table.target.labels)
    frame = any_as_frame(made)
    return replace(table, X=made, frame=frame, schemas=[]) if frame else None
