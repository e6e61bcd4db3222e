"""Describe the columns of `X` by class, as the first table of a paper does."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._cv.data import FitArguments
from .._table.detection import learn_schema
from .._table.frames import as_frame
from .._table.matrices import matrix_as_frame
from .._utils.caller import unusual_values_expected
from .._utils.columns import Columns, as_columns
from .._utils.spelling import listed
from .._utils.typing import Array, Mask
from ..metrics._delong import MeasuredAUC, measure_auc
from .evaluation import Evaluation
from .inputs import spell_label

COLUMNS = "feature", "type", "negative", "positive", "missing", "auc"
MAX_COLUMNS = 2000  # This many take a few seconds, and nobody reads a longer table.
MAX_LEVELS = 5  # this many levels of a column fit on a line or two
# A column is reported as a likely leak if its AUC alone reaches LEAK_AUC, as few real
# predictors do. Its lower confidence limit must also be high, to rule out chance.
LEAK_AUC, LEAK_LOWER_LIMIT = 0.95, 0.8
_N_FOLDS = 5  # for the AUC of a category, as in scikit-learn's TargetEncoder


def describe_columns(
    evaluation: Evaluation, data: FitArguments, column_types: Any
) -> Columns:
    """Return the report's ``columns_``, and note any that give the outcome away.

    It is empty if `X` is sparse, very wide, or not a table that the package can read.
    """
    shape = getattr(data.X, "shape", ())
    if sparse.issparse(data.X) or math.prod(shape[1:]) > MAX_COLUMNS:
        return {}
    try:
        with unusual_values_expected():
            frame = as_frame(data.X)
            table = frame or matrix_as_frame(data.X, "X")
            schema = learn_schema(frame or data.X, data.target, column_types)
            columns = [schema.values(table, j) for j in range(schema.n_columns)]
    except (TypeError, ValueError):
        return {}

    usable, target, records, leaks = evaluation.usable(), evaluation.target, [], []
    for j, values in enumerate(columns):
        cells, aucs = ["", ""], []
        if values is None:  # free text or an identifier, of which nothing may be shown
            missing = table.column(j).factorize()[0] < 0
        else:
            missing = values.isna().to_numpy()
            if (known := usable & ~missing).any():
                cells = _describe(evaluation, values, known)
                aucs.append(_auc_alone(evaluation, values, known))
        auc = max(aucs[0].value, 1 - aucs[0].value) if aucs else math.nan
        if missing.any():  # a date of death gives the outcome away just by being there
            aucs.append(measure_auc(evaluation.take(usable), missing[usable] * 1.0))
        if any(_is_decisive(evaluation, each) for each in aucs):
            leaks.append(str(schema.labels[j]))
        share = float(np.average(missing, weights=target.weight))
        records.append(("", schema.reader(j).type, *cells, share, auc))
    if leaks:
        evaluation.notes.append(
            "These columns nearly decide the outcome alone, by their values or by "
            f"being missing: {listed(leaks, 10)}. If one is recorded after the "
            "outcome, it is a leak: drop it."
        )
    return as_columns(COLUMNS, records) | {"feature": schema.labels}


def _describe(evaluation: Evaluation, values: pd.Series, known: Mask) -> list[str]:
    """Return a column's commonest levels, or its median and quartiles, by class."""
    weight, positive = evaluation.target.weight_or_ones, evaluation.target.positive
    # The quartiles of a column of 0 and 1 say next to nothing.
    is_category = _is_category(values) or values[known].isin([0, 1]).all()
    levels = _levels(evaluation, values, known) if is_category else {}
    cells = []
    for rows in known & ~positive, known & positive:
        if not evaluation.can_show(rows):
            cells.append("")
        elif is_category:
            share = weight * rows / weight[rows].sum()
            cells.append(", ".join(f"{k}: {share @ v:.0%}" for k, v in levels.items()))
        else:
            lower, median, upper = _quartiles(values[rows], weight[rows])
            cells.append(f"{median} ({lower} to {upper})")
    return cells


def _levels(evaluation: Evaluation, values: pd.Series, known: Mask) -> dict[str, Mask]:
    """Return the rows of the commonest levels that cannot identify a person."""
    commonest = values[known].value_counts().index[:MAX_LEVELS]
    levels = {level: known & (values == level).to_numpy() for level in commonest}
    return {
        spell_label(level): rows
        for level, rows in levels.items()
        if evaluation.can_show(rows) and not evaluation.is_one_group(rows)
    }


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
    # Four digits are plenty, and do not spell out a number that identifies someone.
    rounded = (float(f"{quartile:.4g}") for quartile in found)
    return [f"{q:,.0f}" if 1e4 <= abs(q) < 1e9 else f"{q:g}" for q in rounded]


def _auc_alone(evaluation: Evaluation, values: pd.Series, known: Mask) -> MeasuredAUC:
    """Return a column's AUC on the rows that have it."""
    target, score = evaluation.take(known), _as_numbers(values[known])
    if not _is_category(values) or values.cat.ordered or score.max() < 2:
        return measure_auc(target, score)
    # A level scores its share of positives in the other folds. With its own rows, a
    # column of many levels would look good by chance.
    rng, codes = np.random.default_rng(0), score.astype(np.intp)
    folds = rng.integers(_N_FOLDS, size=len(known))[evaluation.observations[known]]
    totals = np.zeros((2, _N_FOLDS, codes.max() + 1))
    np.add.at(totals, (target.positive * 1, folds, codes), target.weight_or_ones)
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
