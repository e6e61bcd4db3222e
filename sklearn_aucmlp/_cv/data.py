"""The data to cross-validate on, and the parts of it that one fold trains and tests on.

`X` is never converted here, since only the model knows what it can read.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sklearn.utils import get_tags

from .._table.repeats import find_copies
from .._table.rows import check_row_count, take_rows
from .._table.target import Target
from .._table.vectors import as_vector
from .._utils.typing import Array
from .reading import Reading


class Split(NamedTuple):
    """The row numbers of one fold, of the shapes (n_train,) and (n_test,)."""

    train: Array
    test: Array


class FitArguments(NamedTuple):
    """What a model's ``fit`` is called with.

    It is a tuple so that it travels with each task. Joblib would scatter bare arrays
    to Dask's workers, where they are lost for good if a worker dies.

    Attributes
    ----------
    X : any
        The rows, as the user gave them.
    target : Target
        The labels and weights. Its ``groups`` number the independent units: the user's
        groups or, without those, the sets of copies.
    groups : ndarray of shape (n_samples,) or None
        The user's own group labels, for splitters and for models that take them.
    copies : ndarray of shape (n_samples,) or None
        A number that the copies of a row share. None if no row has a copy.
    """

    X: Any
    target: Target
    groups: Array | None = None
    copies: Array | None = None


def check_data(
    X: Any, target: Target, groups: Any, readings: Sequence[Reading] = ()
) -> FitArguments:
    """Require a row of `X` for each label, and find the rows that are copies.

    Rows are compared in the columns that each model reads, by its entry in `readings`.
    Without any, they are compared in all columns but the identifiers.
    """
    check_row_count(X, target.positive)
    copies = find_copies(X, [reading.schema for reading in readings] or [None])
    # A group for each row says no more than no groups do.
    if copies is not None and not target.has_shared_groups:
        target = target._replace(groups=copies)
    labels = None if groups is None else as_vector(groups, "groups")
    return FitArguments(X, target, groups=labels, copies=copies)


def split_data(
    model: Any, data: FitArguments, split: Split
) -> tuple[FitArguments, Any]:
    """Return the arguments for a fit on the training rows, and the test rows of `X`."""
    train, test = split
    X_train = take_rows(data.X, train)
    X_test = take_rows(data.X, test)
    if input_tag(model, "pairwise"):  # a kernel has a column for each training row
        X_train = take_rows(X_train.T, train).T
        X_test = take_rows(X_test.T, train).T
    groups = take_rows(data.groups, train)
    return FitArguments(X_train, data.target.take(train), groups), X_test


def input_tag(estimator: Any, name: str) -> bool:
    """Return one of an estimator's input tags, or False if it has no tags."""
    try:
        return bool(getattr(get_tags(estimator).input_tags, name))
    except (AttributeError, TypeError):
        return False
