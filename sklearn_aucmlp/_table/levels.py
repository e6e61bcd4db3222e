"""The levels of a categorical column: learn them, and match values to them.

A value gets the level that it equals. Failing that, it gets the level that has its
`canonical` form, if only one has. Any other value is missing or unseen.
"""

from collections import Counter
from enum import Enum
from typing import Any

import numpy as np

from .._utils.caller import warn_caller
from .._utils.spelling import (
    canonical,
    describe_lookalikes,
    fold,
    listed,
    lookalikes,
    plain,
)
from .._utils.typing import Array
from .columns import Column, PandasColumn
from .vectors import check_lengths, is_missing

MAX_LEVELS = 100_000
MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})


def means_missing(value: Any) -> bool:
    """Tell whether a value is missing, or is a usual way to write that."""
    return fold(value) in MISSING_WORDS if isinstance(value, str) else is_missing(value)


def count_values(codes: Array, values: list[Any], weight: Array | None) -> Counter[Any]:
    """Count the rows of each value that is not missing, among the rows with weight."""
    if weight is not None:
        check_lengths("X and y", codes, weight)
        codes = codes[weight > 0]
    n_missing, *sizes = np.bincount(codes + 1, minlength=len(values) + 1).tolist()
    counts: Counter[Any] = Counter()
    for value, size in zip(values, sizes, strict=True):
        # Beside empty cells, "NA" may well be North America.
        if size and (
            not means_missing(value) or (n_missing and canonical(value) == "na")
        ):
            counts[value] += size
    return counts


def learn_levels(counts: Counter[Any], label: Any) -> Array:
    """Return a column's levels, in an order that its type and spelling do not move."""
    if len(counts) > MAX_LEVELS:
        raise ValueError(
            f"Column {label!r} has {len(counts):,} categories; the limit is "
            f"{MAX_LEVELS:,}. Drop it if it is an identifier, or merge its rare values."
        )
    levels = sorted(counts, key=_place)
    if alike := lookalikes(levels):
        warn_caller(describe_lookalikes(f"Column {label!r}", alike))
    return np.array(levels, dtype=object)


def match_levels(
    column: Column,
    known: Array,
    n_rows_in_fit: int,
    n_lone: int,
    name: str,
    counts_as: str,
) -> Array:
    """Return each row's level, and tell of unknown values.

    Two more levels follow the known ones: for missing values, and for unseen ones.
    `n_lone` counts the levels that had only one row in fit.
    """
    codes, values = column.factorize()
    missing = len(known)
    level_of = dict(zip(known.tolist(), range(missing), strict=True))
    levels = [level_of.get(value, missing) for value in values]
    if missing not in levels:
        return np.array([*levels, missing])[codes]

    by_canonical: dict[Any, int] = _enum_levels(column, level_of)
    for value, level in level_of.items():
        key = canonical(value)
        by_canonical[key] = missing if key in by_canonical else level
    unknown = []
    for code, value in enumerate(values):
        if levels[code] == missing and not is_missing(value):
            levels[code] = by_canonical.get(canonical(value), missing)
            if levels[code] == missing and not means_missing(value):
                unknown.append(code)

    if unknown:
        where = f"Column {column.name!r} of {name}"
        strange = [values[code] for code in unknown]
        n_unknown = int(np.isin(codes, unknown).sum())
        ambiguous = any(canonical(value) in by_canonical for value in strange)
        if min(levels) == missing and not ambiguous:
            _refuse_other_type(strange, known, where)
        if ambiguous or not _is_chance(n_unknown, len(codes), n_rows_in_fit, n_lone):
            warn_caller(
                f"{where} has values that match no single category seen in fit: "
                f"{listed(strange)}. They count as {counts_as}, in {n_unknown:,} of "
                f"{len(codes):,} rows. The categories are {listed(known) or 'none'}."
            )
    found = np.array([*levels, missing])
    found[unknown] += 1
    return found[codes]


def _enum_levels(column: Column, level_of: dict[Any, int]) -> dict[Any, int]:
    """Formats 1 and 2 named the members of an Enum as in "Colour.RED"."""
    values = column.series.unique() if isinstance(column, PandasColumn) else []
    members = [v for v in values if isinstance(v, Enum) and str(v) in level_of]
    return {canonical(plain(member)): level_of[str(member)] for member in members}


def _place(value: Any) -> tuple[bool, Any, str]:
    key = canonical(value)
    return isinstance(key, str), key, repr(value)


def _is_chance(n_unknown: int, n_rows: int, n_rows_in_fit: int, n_lone: int) -> bool:
    """Tell whether a test fold could well have this many rows of unseen levels.

    The share of rows that were alone in their level estimates the share of new rows
    with a new level (Good and Turing). A few rows are no fold, and are always told of.
    """
    if not 0 < n_rows_in_fit <= 20 * n_rows:
        return False
    expected = n_rows * n_lone / n_rows_in_fit
    return n_unknown <= min(2 + 2 * expected, n_rows / 5)


def _refuse_other_type(values: list[Any], known: Array, where: str) -> None:
    is_text = {isinstance(canonical(value), str) for value in values}
    was_text = {isinstance(canonical(value), str) for value in known}
    if was_text and is_text.isdisjoint(was_text):
        now, then = ("text", "numbers") if True in is_text else ("numbers", "text")
        if all(isinstance(value, bool) for value in values):
            now = "booleans"
        raise ValueError(
            f"{where} holds {now} ({listed(values)}), but its categories in fit were "
            f"{then} ({listed(known)}), so none matches. Write it as it was in fit."
        )
