"""The rows of a search, and the parts of them that a fold trains and tests on."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_consistent_length, get_tags

from .._table.matrices import refuse_non_tables
from .._table.target import Target
from .._table.vectors import as_vector
from .._utils.typing import Array


class Split(NamedTuple):
    """The row numbers of one fold."""

    train: Array
    test: Array


class Data(NamedTuple):
    """Rows to fit on. ``X`` and ``groups`` are as the user gave them.

    As a tuple it travels with each task. Joblib would scatter bare arrays to Dask's
    workers, where they are lost for good if a worker dies.
    """

    X: Any
    target: Target
    groups: Array | None = None


def check_data(X: Any, target: Target, groups: Any) -> Data:
    """Require a row of ``X`` for each label."""
    # A Series or a list of dicts may be just what a candidate takes.
    if isinstance(X, Mapping | str) or not hasattr(X, "__len__"):
        refuse_non_tables(X, "X")
    check_consistent_length(X, target.positive)
    return Data(X, target, None if groups is None else as_vector(groups, "groups"))


def split_data(estimator: Any, data: Data, split: Split) -> tuple[Data, Any]:
    """Return the training data and the test rows of ``X``, as an estimator needs."""
    X, target, groups = data
    train, test = split
    X_train, X_test = take_rows(X, train), take_rows(X, test)
    if input_tag(estimator, "pairwise"):
        X_train, X_test = (take_rows(part.T, train).T for part in (X_train, X_test))
    groups = None if groups is None else groups[train]
    return Data(X_train, target.take(train), groups), X_test


def take_rows(X: Any, rows: Array) -> Any:
    """Return some rows in a container of the same kind."""
    if hasattr(X, "iloc") or hasattr(X, "num_rows"):  # pandas or Arrow
        return X.take(rows)
    if sparse.issparse(X):
        return (X if X.format in ("csr", "csc") else X.tocsr())[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    return (X if hasattr(X, "__getitem__") else np.asarray(X))[rows]


def input_tag(estimator: Any, name: str) -> bool:
    """Return one of an estimator's input tags; False if it has no tags."""
    try:
        return bool(getattr(get_tags(estimator).input_tags, name))
    except (AttributeError, TypeError):
        return False
