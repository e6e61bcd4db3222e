"""The data to cross-validate on, and the parts of it that one fold trains and tests on.

`X` is never converted here, since only the model knows what it can read.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils import check_consistent_length, get_tags

from .._table.matrices import refuse_non_tables
from .._table.repeats import find_copies
from .._table.rows import take_rows
from .._table.target import Target
from .._table.vectors import as_vector
from .._utils.typing import Array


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


def check_data(X: Any, target: Target, groups: Any) -> FitArguments:
    """Require a row of `X` for each label, and find the rows that are copies."""
    # A Series or a list of dicts may be just what a candidate takes.
    if isinstance(X, Mapping | str) or not hasattr(X, "__len__"):
        refuse_non_tables(X, "X")
    check_consistent_length(X, target.positive)
    words = HashingVectorizer(norm=None, alternate_sign=False)
    copies = find_copies(words.transform(X) if _is_corpus(X) else X)
    if groups is None:
        return FitArguments(X, target._replace(groups=copies), None, copies)
    return FitArguments(X, target, as_vector(groups, "groups"), copies)


def split_data(
    model: Any, data: FitArguments, split: Split
) -> tuple[FitArguments, Any]:
    """Return the arguments for a fit on the training rows, and the test rows of `X`."""
    train, test = split
    X_train, X_test = take_rows(data.X, train), take_rows(data.X, test)
    if input_tag(model, "pairwise"):  # a kernel has a column for each training row
        X_train, X_test = (take_rows(part.T, train).T for part in (X_train, X_test))
    groups = take_rows(data.groups, train)
    return FitArguments(X_train, data.target.take(train), groups), X_test


def input_tag(estimator: Any, name: str) -> bool:
    """Return one of an estimator's input tags, or False if it has no tags."""
    try:
        return bool(getattr(get_tags(estimator).input_tags, name))
    except (AttributeError, TypeError):
        return False


def _is_corpus(X: Any) -> bool:
    """Tell whether `X` is a sequence of texts, as a vectorizer takes."""
    is_vector = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return is_vector and all(isinstance(text, str) for text in X)
