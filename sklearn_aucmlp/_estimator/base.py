"""What both estimators inherit: all-or-nothing fits and a numbered saved format."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeAlias

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._table.target import rows_of_class
from .._table.vectors import check_lengths
from ..metrics._auc import auc_score

# Raise it whenever fitted state changes shape or meaning, migrate the format
# before, and add pickles of the new format to tests/saved.
FORMAT_VERSION = 4

# For each older format, from the first, what turns its state into the next one's.
Migrations: TypeAlias = dict[int, Callable[[dict[str, Any]], None]]


class DurableEstimator(BaseEstimator):
    """An estimator whose fitted state survives failed fits and later versions."""

    _migrations: ClassVar[Migrations] = {}

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put every attribute back if the block fails or is interrupted."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrated(state, type(self).__name__, self._migrations))


def migrated(
    state: dict[str, Any], name: str, migrations: Migrations
) -> dict[str, Any]:
    """Return a saved state, fitted or not, in today's format."""
    state = dict(state)
    version = state.pop("_format_version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This {name} was saved in format {version}, but this version of "
            f"sklearn-aucmlp reads formats up to {FORMAT_VERSION}. "
            "Upgrade sklearn-aucmlp."
        )
    for older, migrate in migrations.items():
        if version <= older:
            migrate(state)
    return state


def fitted_auc(model: Any, X: Any, y: ArrayLike, sample_weight: Any) -> float:
    """Return the ``score`` of either estimator."""
    decision = model.decision_function(X)
    is_second = rows_of_class(y, model.classes_, 1, "y")
    check_lengths("X and y", decision, is_second)
    return auc_score(is_second, decision, sample_weight=sample_weight)
