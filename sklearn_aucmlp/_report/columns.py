"""Describe the columns of `X` by class, as the first table of a paper does."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._cv.reading import Reading
from .._table.columns import Column
from .._table.frames import Frame, as_frame
from .._table.matrices import any_as_frame
from .._table.readers.base import Reader
from .._table.schema import Schema
from .._utils.caller import unusual_values_expected
from .._utils.columns import Columns, as_columns
from .._utils.spelling import listed
from .._utils.typing import Array, Mask
from ..metrics._delong import MeasuredAUC, measure_auc
from .evaluation import Evaluation
from .inputs import spell_label

MAX_COLUMNS = 2000  # This many take a few seconds, and nobody reads a longer table.
# A column with more levels may well hold names or addresses, so none of them is shown.
MAX_LEVELS = 10
_FEW_NUMBERS = 5  # The quartiles of a column with no more values say next to nothing.
# A column is reported as a likely leak if its AUC alone reaches LEAK_AUC, as few real
# predictors do. Its lower confidence limit must also be high, to rule out chance.
LEAK_AUC = 0.95
LEAK_LOWER_LIMIT = 0.8
_N_FOLDS = 5  # for the AUC of a category, as in scikit-learn's TargetEncoder


class ColumnSummary(NamedTuple):
    """A line of ``columns_``."""

    feature: str
    type: str
    negative: str = ""
    positive: str = ""
    missing: float = math.nan
    auc: float = math.nan


def describe_columns(evaluation: Evaluation, X: Any, reading: Reading) -> Columns:
    """Return the report's ``columns_``, and note any that give the outcome away.

    It is empty if `X` is sparse, very wide, or no table.
    """
    schema = reading.schema
    if schema is None or reading.is_read is None or schema.n_columns > MAX_COLUMNS:
        return {}
    frame = any_as_frame(X)
    assert frame is not None
    labels = _labels(X, schema)
    lines = []
    leaks = []
    for j, label in enumerate(labels):
        if not reading.is_read[j]:
            lines.append(ColumnSummary(feature="", type="ignore"))
            continue
        values = _values(schema, frame, j)
        line, is_leak = _describe(evaluation, values, frame.column(j), schema.reader(j))
        lines.append(line)
        if is_leak:
            leaks.append(str(label))
    if leaks:
        evaluation.notes.append(
            "These columns nearly decide the outcome alone, by their values or by "
            f"being missing: {listed(leaks, 10)}. If one is recorded after the "
            "outcome, it is a leak: drop it."
        )
    # The labels keep their own types, which may be mixed.
    return as_columns(ColumnSummary._fields, lines) | {"feature": labels}


def hidden_levels(X: Any, reading: Reading) -> dict[str, list[str]]:
    """Return, for each column by name, the levels that the page may not show."""
    schema = reading.schema
    if schema is None or reading.is_read is None or (frame := any_as_frame(X)) is None:
        return {}
    hidden: dict[str, list[str]] = {}
    for j, label in enumerate(_labels(X, schema)):
        hidden[str(label)] = []
        reader = schema.reader(j)
        if reading.is_read[j] and reader.type not in ("number", "date"):
            _, seen = frame.column(j).factorize()
            known = _known_levels(reader)
            if max(len(seen), len(known)) > MAX_LEVELS:
                hidden[str(label)] = [spell_label(level) for level in (*seen, *known)]
    return hidden


def _known_levels(reader: Reader) -> list[Any]:
    """Return the levels of a model's training rows, which a test set may lack."""
    category = reader.levels_reader
    return [] if category is None else list(category.levels)


def _labels(X: Any, schema: Schema) -> Array:
    """Return the names of a frame's columns, or "x0", "x1" and so on."""
    return (schema if as_frame(X) else Schema(schema.n_columns)).labels


def _values(schema: Schema, frame: Frame, position: int) -> pd.Series | None:
    """Return a column as it is read, or None if nothing of it may or can be shown."""
    try:
        with unusual_values_expected():
            return schema.values(frame, position)
    except (TypeError, ValueError):  # the model itself will say so, if it minds
        return None


def _describe(
    evaluation: Evaluation, values: pd.Series | None, column: Column, reader: Reader
) -> tuple[ColumnSummary, bool]:
    """Return a column's line, without its name, and whether it may be a leak."""
    usable = evaluation.usable()
    negative = positive = ""
    auc = math.nan
    is_leak = False
    missing = column.factorize()[0] < 0 if values is None else values.isna().to_numpy()
    if values is not None and (known := usable & ~missing).any():
        n_levels = _count_levels(values, column, reader)
        if n_levels > MAX_LEVELS:
            negative = positive = f"{n_levels:,} levels"
        else:
            negative, positive = _by_class(evaluation, values, known)
        alone = _auc_alone(evaluation, values, known)
        auc = max(alone.value, 1 - alone.value)
        is_leak = _is_decisive(evaluation, alone)
    if missing.any():  # a date of death gives the outcome away just by being there
        of_gaps = measure_auc(evaluation.take(usable), missing[usable] * 1.0)
        is_leak = is_leak or _is_decisive(evaluation, of_gaps)
    line = ColumnSummary(
        feature="",
        type=reader.type,
        negative=negative,
        positive=positive,
        missing=float(np.average(missing, weights=evaluation.target.weight)),
        auc=auc,
    )
    return line, is_leak


def _count_levels(values: pd.Series, column: Column, reader: Reader) -> int:
    """Count a category's levels. Numbers and dates have none."""
    if not _is_category(values):
        return 0
    # Rare levels are read as one, so only the cells show how many there are.
    is_pooled = "(other)" in values.cat.categories
    seen = column.factorize()[1] if is_pooled else values.cat.categories
    return max(len(seen), len(_known_levels(reader)))


def _by_class(evaluation: Evaluation, values: pd.Series, known: Mask) -> list[str]:
    """Return a column's levels, or its median and quartiles, in each class."""
    weight = evaluation.target.weight_or_ones
    positive = evaluation.target.positive
    has_levels = _is_category(values) or _has_few_numbers(values, known)
    levels = _levels(evaluation, values, known) if has_levels else {}
    cells = []
    for rows in known & ~positive, known & positive:
        if not evaluation.can_show(rows):
            cells.append("")
        elif has_levels:
            cells.append(_counts_and_shares(evaluation, levels, rows))
        else:
            lower, median, upper = _quartiles(values[rows], weight[rows])
            cells.append(f"{median} ({lower} to {upper})")
    return cells


def _has_few_numbers(values: pd.Series, known: Mask) -> bool:
    is_date = values.dtype.kind == "M"
    return not is_date and len(pd.unique(values.to_numpy()[known])) <= _FEW_NUMBERS


def _levels(evaluation: Evaluation, values: pd.Series, known: Mask) -> dict[str, Mask]:
    """Return the rows of the levels that cannot identify a person, in their order."""
    present = values[known].drop_duplicates().sort_values()
    levels = {level: known & (values == level).to_numpy() for level in present}
    return {
        level if isinstance(level, str) else f"{level:g}": rows
        for level, rows in levels.items()
        if evaluation.can_show(rows) and not evaluation.is_one_group(rows)
    }


def _counts_and_shares(
    evaluation: Evaluation, levels: dict[str, Mask], rows: Mask
) -> str:
    counts = evaluation.target.row_counts * rows
    shares = evaluation.target.weight_or_ones * rows
    shares /= shares.sum()
    return "; ".join(
        f"{name}: {counts @ has_it:,.0f} ({shares @ has_it:.0%})"
        for name, has_it in levels.items()
    )


def _quartiles(values: pd.Series, weight: Array) -> list[str]:
    """Return weighted quartiles as text. With equal weights they are NumPy's."""
    numbers = _as_numbers(values)
    order = np.argsort(numbers)
    below = np.cumsum(weight[order]) - weight[order]
    found = np.interp(np.array([0.25, 0.5, 0.75]) * below[-1], below, numbers[order])
    if values.dtype.kind == "M":
        times = pd.DatetimeIndex(found.astype(values.dtype))
        is_time_of_day = times[0].date() == times[-1].date() and times[0] != times[-1]
        return list(times.strftime("%H:%M" if is_time_of_day else "%Y-%m-%d"))
    return list(map(_rounded, found))


def _rounded(number: float) -> str:
    """Write four digits, which are plenty, and too few to identify someone."""
    number = float(f"{number:.4g}")
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e9 else f"{number:g}"


def _auc_alone(evaluation: Evaluation, values: pd.Series, known: Mask) -> MeasuredAUC:
    """Return a column's AUC on the rows that have it."""
    target = evaluation.take(known)
    score = _as_numbers(values[known])
    if not _is_category(values) or values.cat.ordered or score.max() < 2:
        return measure_auc(target, score)
    # A level scores its share of positives in the other folds. With its own rows, a
    # column of many levels would look good by chance.
    codes = score.astype(np.intp)
    rng = np.random.default_rng(0)
    folds = rng.integers(_N_FOLDS, size=len(known))[evaluation.observations[known]]
    totals = np.zeros((2, _N_FOLDS, codes.max() + 1))
    np.add.at(
        totals, (target.positive.astype(np.intp), folds, codes), target.weight_or_ones
    )
    negative, positive = totals.sum(axis=1, keepdims=True) - totals
    shares = positive / np.maximum(negative + positive, np.finfo(float).tiny)
    auc = measure_auc(target, shares[folds, codes], folds)
    return auc._replace(value=max(auc.value, 0.5))


def _is_category(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _as_numbers(values: pd.Series) -> Array:
    if _is_category(values):
        return values.cat.codes.to_numpy(np.float64)
    return values.to_numpy().astype(np.float64)


def _is_decisive(evaluation: Evaluation, auc: MeasuredAUC) -> bool:
    """Tell whether an AUC is that of a likely leak, in either direction. NaN is not."""
    if not abs(auc.value - 0.5) >= LEAK_AUC - 0.5:
        return False
    _, lower, upper = auc.interval(evaluation.level())
    return max(lower, 1 - upper) > LEAK_LOWER_LIMIT
