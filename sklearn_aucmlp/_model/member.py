"""What a member of a blend must do. `Networks` and `Trees` are the two kinds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._encoding.inputs import raw_inputs
from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array

# What a fit notes about the training columns; see `background.py`.
Profile: TypeAlias = dict[str, Array]


class Rows:
    """A run of a table's rows. Members with the same encoder share its encoding."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._encoded: dict[Any, Any] = {}

    def __len__(self) -> int:
        return len(self.table.levels)

    def encoded_by(self, encoder: Any) -> Any:
        """Return the rows as an encoder gives them, or as they are if it is None."""
        if encoder not in self._encoded:
            if encoder is None:
                self._encoded[None] = raw_inputs(self.table.numbers, np.float64)
            else:
                self._encoded[encoder] = encoder.encode(self.table, np.float64)
        return self._encoded[encoder]


class Entries(NamedTuple):
    """Contributions to some cells of a table. The three arrays broadcast."""

    rows: Array
    features: Array
    values: Array


class Explainer(ABC):
    """Splits a member's log-odds among the features.

    A row's entries and `base_value` add up to its log-odds.
    """

    base_value: float

    @abstractmethod
    def entries(self, rows: Rows) -> Iterator[Entries]:
        """Yield the contributions. Those to the same cell are to be added."""


class Member(ABC):
    """The mean of several models of one recipe, each trained without its own fold.

    A member is a frozen dataclass of plain values and an ``encoder``, so that
    `state.py` can save it.
    """

    encoder: Any

    @abstractmethod
    def log_odds(self, rows: Rows) -> Array:
        """Return the log-odds of the positive class, of shape (n_rows,)."""

    @abstractmethod
    def explainer(self, schema: Schema, profile: Profile) -> Explainer:
        """Prepare to explain any number of rows."""

    @property
    @abstractmethod
    def by_fold(self) -> list["Member"]:
        """Each of its models as a member. The one at place k held out fold k."""

    @property
    @abstractmethod
    def is_additive(self) -> bool:
        """Whether its log-odds are a sum of one term for each feature."""
