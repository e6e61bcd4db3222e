"""Categories: text that repeats, codes, and columns that are marked as categorical.

In fit, the spellings of a value become one level. Later, a value gets the level that it
equals or, failing that, the only level that has its `canonical` form.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from ..._utils.caller import warn_of_unusual_values
from ..._utils.spelling import (
    MISSING_WORDS,
    canonical,
    is_missing,
    listed,
    plain,
    tidy_text,
)
from ..._utils.typing import Array
from ..columns import Column
from .base import FEW_VALUES, MIN_PEOPLE, Feature, Reader, count_people

MAX_LEVELS = 100_000  # each has its own weights in every network

# The role decides whether rare values are pooled into one level. A category "found" in
# text pools them if it has over FEW_VALUES values. One that the user "marked" keeps
# every value and spelling. One that is "part" of another reader always pools them.
Role = Literal["found", "marked", "part"]


@dataclass(frozen=True)
class Category(Reader):
    """A column of levels. Missing and other values are numbered after the known ones.

    >>> column = Column(np.array(["Yes", "no", " yes", "Yes", "?"], dtype=object))
    >>> reader = Category.learn(column, None)
    >>> reader.levels, reader.read(column)
    (['no', 'Yes'], [array([1, 0, 1, 1, 2])])
    """

    type = "category"
    levels: list[Any]
    # Whether other values have a level of their own. If not, they count as missing.
    has_other_level: bool = False
    # The share of new rows that is expected to match no level.
    expected_other: float = 0.0
    expects_gaps: bool = True
    role: Role = "found"

    @classmethod
    def learn(cls, column: Column, groups: Array | None, role: Role = "found") -> Self:
        """Accept any column. Its `role` decides which values become levels."""
        is_marked = role == "marked"
        is_part = role == "part"
        values = column.distinct
        codes = _merged_codes(column, keeps_spellings=is_marked)
        n_people = count_people(codes, len(values), groups)

        has_many_values = np.count_nonzero(n_people) > FEW_VALUES
        pools = is_part or (has_many_values and not is_marked)
        fewest = MIN_PEOPLE if pools else 1
        is_kept = n_people >= fewest
        # A phrase that only one person has may be a private comment, so it is never
        # stored, even in a column with few values.
        if not is_marked:
            is_kept &= (n_people > 1) | ~np.array(column.map(_is_phrase), bool)
        if is_kept.sum() > MAX_LEVELS:
            raise ValueError(
                f"{column} has {is_kept.sum():,} categories; the limit is "
                f'{MAX_LEVELS:,}. Merge its rare values, or give it the type "ignore".'
            )

        kept = [values[code] for code in np.flatnonzero(is_kept)]
        is_gap = codes < 0
        # The share of rows whose level would not be kept without them estimates the
        # share of new rows that match no level (Good and Turing).
        is_rare = np.append(n_people <= fewest, False)
        return cls(
            levels=sorted(kept, key=_place),
            has_other_level=bool(is_gap.any() or not is_kept[codes].all()),
            expected_other=float(is_rare[codes].mean()),
            # If this is part of another reader, that one warns of missing values.
            expects_gaps=is_part or bool(is_gap.any()),
            role=role,
        )

    def relearn(self, column: Column, groups: Array | None) -> "Category":
        return Category.learn(column, groups, self.role)

    @property
    def features(self) -> list[Feature]:
        n_known = len(self.levels)
        n_levels = n_known + 1 + self.has_other_level
        return [Feature("level", n_levels=n_levels, n_known=n_known)]

    @property
    def detail(self) -> str:
        return f"{len(self.levels):,} levels"

    @property
    def levels_reader(self) -> Self:
        return self

    def label(self, place: int, value: float) -> str:
        return str([*self.levels, "missing", "other"][round(value)])

    def read(self, column: Column) -> list[Array]:
        return [np.minimum(self.match(column), len(self.levels) + self.has_other_level)]

    def match(self, column: Column) -> Array:
        """Return each row's level, always telling missing values from other ones.

        A missing value gets ``len(levels)``, and any other unknown value one more.
        """
        codes, values = column.factorized
        missing = len(self.levels)
        other = missing + 1
        found = [self._level_of(value) for value in values]
        levels = np.array([*found, missing])[codes]
        if other in found:
            others = [column.distinct[i] for i, at in enumerate(found) if at == other]
            has_pooled = self.has_other_level and self.expected_other
            if min(found) >= missing and not has_pooled:
                self._refuse_other_type(column, others)
            self._warn_if_unexpected(column, others, int((levels == other).sum()))
        if not self.expects_gaps and (n_missing := np.count_nonzero(levels == missing)):
            warn_of_unusual_values(
                f"{column} is missing in {n_missing:,} of {len(levels):,} rows, but "
                "never was in fit. Those rows count as an average category."
            )
        return levels

    @cached_property
    def by_canonical_form(self) -> dict[Any, int]:
        """Each level by its canonical form, unless several levels share that form."""
        keys = list(map(canonical, self.levels))
        counts = Counter(keys)
        return {key: level for level, key in enumerate(keys) if counts[key] == 1}

    @cached_property
    def _by_value(self) -> dict[Any, int]:
        return {value: level for level, value in enumerate(self.levels)}

    @cached_property
    def _by_tidy_text(self) -> dict[str, int]:
        return {tidy_text(str(value)): at for value, at in self._by_value.items()}

    def _level_of(self, value: Any) -> int:
        """Find a value as it is, or else by another spelling."""
        if (level := self._by_value.get(plain(value))) is not None:
            return level
        form = canonical(plain(value))
        level = self.by_canonical_form.get(form)
        # This finds " Aa" among "AA", "Aa" and "aa", and an Enum's member by its name.
        has_lookalikes = len(self.by_canonical_form) < len(self.levels)
        if level is None and (has_lookalikes or type(value) is not str):
            level = self._by_tidy_text.get(tidy_text(str(value)))
        if level is not None:
            return level
        return len(self.levels) if _is_gap(form) else len(self.levels) + 1

    def _warn_if_unexpected(self, column: Column, others: list[Any], n: int) -> None:
        expected = self.expected_other * len(column.array)
        if n > 2 * expected + 3 * math.sqrt(expected):  # well beyond chance
            warn_of_unusual_values(
                f"{column} has values that match no single category seen in fit: "
                f"{listed(others)}, in {n:,} of {len(column.array):,} rows. The "
                f"categories are {listed(self.levels) or 'none'}."
            )

    def _refuse_other_type(self, column: Column, values: list[Any]) -> None:
        """Refuse text where the levels are numbers, and numbers where they are text."""
        is_text = {isinstance(canonical(value), str) for value in values}
        was_text = {isinstance(canonical(value), str) for value in self.levels}
        if was_text and is_text.isdisjoint(was_text):
            now, then = ("text", "numbers") if True in is_text else ("numbers", "text")
            if all(isinstance(value, bool) for value in values):
                now = "booleans"
            raise ValueError(
                f"{column} holds {now} ({listed(values)}), but its categories in fit "
                f"were {then} ({listed(self.levels)}), so none matches. Write it as it "
                "was in fit."
            )


@dataclass(frozen=True)
class Ranks(Category):
    """An ordered category under a constraint, read as each level's place in order."""

    def relearn(self, column: Column, groups: Array | None) -> Category:
        return Category.learn(column, groups, "marked")  # a constraint ranks it again

    @property
    def features(self) -> list[Feature]:
        return [Feature("rank")]

    def read(self, column: Column) -> list[Array]:
        places = self.match(column)
        return [np.where(places < len(self.levels), places, np.nan)]


def _is_gap(form: Any) -> bool:
    """Tell whether a `canonical` form means a missing value."""
    return form in MISSING_WORDS or is_missing(form)


def _is_phrase(value: Any) -> bool:
    """Tell whether a value has three or more words."""
    return len(str(value).split(maxsplit=2)) > 2


def _merged_codes(column: Column, *, keeps_spellings: bool) -> Array:
    """Return each row's code, in which a value stands under its commonest spelling.

    The result has the shape (n_rows,), with -1 for any way to write a missing value.
    """
    values = column.distinct
    forms = column.map(canonical)
    keys = values if keeps_spellings else _merge_spellings(values, forms)
    n_rows = count_people(column.codes, len(values), groups=None).tolist()
    commonest_first = sorted(
        range(len(values)), key=lambda code: (-n_rows[code], str(values[code]))
    )
    has_empty_cells = column.n_filled < len(column.codes)
    code_of_key: dict[Any, int] = {}
    merged = np.full(len(values) + 1, -1)
    for code in commonest_first:
        # Beside empty cells, "NA" may well be North America.
        is_named_na = has_empty_cells and forms[code] == "na"
        if is_named_na or not _is_gap(forms[code]):
            merged[code] = code_of_key.setdefault(keys[code], code)
    return merged[column.codes]


def _merge_spellings(values: list[Any], keys: list[Any]) -> list[Any]:
    """Return what each value's spellings share, given their `canonical` forms."""
    distinct = {key for key in keys if not _is_gap(key)}
    if len(distinct) == 1:  # only the letter case tells "AA", "Aa" and "aa" apart
        return [tidy_text(str(value)) for value in values]
    return keys


def _place(value: Any) -> tuple[bool, Any, str]:
    """Return a sort key for a level that does not depend on its type or spelling."""
    key = canonical(value)
    return isinstance(key, str), key, tidy_text(str(value))
