"""The base class of the column readers, and the limits that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from ..._utils.typing import Array
from ..columns import Column

if TYPE_CHECKING:
    from .category import Category

# A value or a word is not stored if fewer people than this have it. A person is a group
# if there are groups, and else a row. Five is the usual minimum cell size in published
# statistics.
MIN_PEOPLE = 5
# A column with up to this many distinct values is a usable category, whatever its
# values stand for, and is too coarse to single anybody out.
FEW_VALUES = 10
MIN_DISTINCT = 0.9  # the share of an identifier's cells that are distinct
SAMPLED_VALUES = 1000  # This many distinct values are enough to tell a column's type.
SCREENED_VALUES = 200  # These are enough to tell what most of its cells are like.


class Feature(NamedTuple):
    """One column of a `Table`. A reader makes none, one or several of its column."""

    name: str  # in plain words, such as "weekday" or "second number"
    n_levels: int = 0  # 0 for a number
    n_known: int = 0  # the levels, not counting those for missing and other values
    drifts: bool = False  # True if later rows are expected to differ, as with dates
    keeps_its_range: bool = False  # True if a value far outside it deserves a warning


class Reader(ABC):
    """How one column of `X` becomes features.

    A reader is a frozen dataclass of plain values, so that it can be saved. Its class
    method ``learn`` accepts a column and returns a reader, rejects it by returning
    None, or raises a ValueError if the column is ambiguous.
    """

    type: ClassVar[str]  # as in ``column_types``
    # Each subclass under the name by which a saved model knows it.
    by_name: ClassVar[dict[str, Callable[..., "Reader"]]] = {}

    def __init_subclass__(cls) -> None:
        Reader.by_name[cls.__name__] = cls

    @property
    @abstractmethod
    def features(self) -> list[Feature]:
        """The features, of which the first is missing wherever the cell is."""

    @property
    @abstractmethod
    def detail(self) -> str:
        """What ``columns_`` says about the column."""

    @abstractmethod
    def read(self, column: Column) -> list[Array]:
        """Return one array of shape (n_rows,) for each feature.

        It holds floats for a number, and levels counted from 0 for a category.
        """

    @property
    def levels_reader(self) -> "Category | None":
        """The `Category` behind this reader's one feature of levels, if it has any."""
        return None

    def label(self, place: int, value: float) -> str:
        """Return a value of the feature at `place` in words, such as "Monday"."""
        if self.features[place].n_levels:
            assert self.levels_reader is not None
            return self.levels_reader.label(0, value)
        return f"{value:,.10g}"

    def relearn(self, column: Column, groups: Array | None) -> "Reader":
        """Keep how the cells are parsed, but learn levels and words from these rows."""
        return self


@dataclass(frozen=True)
class Ignored(Reader):
    """A column that the model does not use, and that later frames may leave out."""

    type = "ignore"
    reason: str

    @property
    def features(self) -> list[Feature]:
        return []

    @property
    def detail(self) -> str:
        return self.reason

    def read(self, column: Column) -> list[Array]:
        return []


@dataclass(frozen=True)
class Unreadable(Ignored):
    """A column that a fit refuses. Its `reason` is the message of the error."""


def sampled_places(column: Column, size: int = SAMPLED_VALUES) -> list[int]:
    """Return where an even sample of the distinct values is, in any order of rows."""
    texts = column.map(str)
    places = column.remember(
        "order of the texts", lambda: sorted(range(len(texts)), key=texts.__getitem__)
    )
    return places[:: len(places) // size + 1]


def sample_of(column: Column) -> list[Any]:
    """Return a few of the distinct values, the same ones in any order of the rows."""
    return [column.distinct[place] for place in sampled_places(column, SCREENED_VALUES)]


def count_people(codes: Array, n_codes: int, groups: Array | None) -> Array:
    """Count the rows of each code, or its distinct groups if there are groups.

    `codes` has the shape (n_rows,), with -1 for a missing value. The result has the
    shape (n_codes,).
    """
    known = codes >= 0
    codes = codes[known].astype(np.int64)
    if groups is not None:
        codes = np.unique(groups[known] * np.int64(n_codes) + codes) % max(n_codes, 1)
    return np.bincount(codes, minlength=n_codes)
