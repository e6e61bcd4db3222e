"""Check the arguments of a classifier's ``fit``, and read its rows."""

from typing import Any

from numpy.typing import ArrayLike

from .._model.estimator import TableClassifier, without_weightless_rows
from .._table.frames import as_frame
from .._table.repeats import independent_units
from .._table.rows import usable_rows
from .._table.schema import Schema
from .._table.target import Target, check_target, require_pos_label
from .._table.vectors import check_lengths
from ..metrics._rules import depends_on_pos_label
from .data import EncodedRows, labelled_table
from .validation_set import ValidationSet, read_validation_set
from .words import fit_word_scores


def check_rows(
    estimator: TableClassifier,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
) -> tuple[Any, Target]:
    """Check the labels against the parameters, and drop empty and weightless rows."""
    X, y, sample_weight, groups = usable_rows(
        X=X, y=y, sample_weight=sample_weight, groups=groups
    )
    pos_label = estimator.pos_label
    target = check_target(y, pos_label, sample_weight, groups)
    # This call only checks the prevalence, so that a bad one fails before training.
    target.at_prevalence(estimator.prevalence)
    if depends_on_pos_label(estimator.threshold):
        require_pos_label(target, pos_label, f"threshold={estimator.threshold!r}")
    for name in ("prevalence", "monotonic_cst"):
        if getattr(estimator, name) is not None:
            require_pos_label(target, pos_label, name)
    if len(getattr(X, "shape", ())) == 2:
        check_lengths("X and y", range(X.shape[0]), target.positive)
        # Rows without weight must not add levels or words to the schema.
        X, target = without_weightless_rows(X, target)
    return as_frame(X) or X, target


def read_rows(
    schema: Schema,
    X: Any,
    target: Target,
    seed: int,
    *,
    validation_set: ValidationSet | None = None,
    clips_infinity: bool = True,
) -> EncodedRows:
    """Read the training rows and any validation rows, and learn the words' weights."""
    table = schema.read(X)
    check_lengths("X and y", table.levels, target.positive)
    if clips_infinity:
        table = table.without_infinity()
    train = labelled_table(table, target)
    # A copy in another fold would flatter the held-out scores.
    units = independent_units(train.table, train.target.groups)
    train = train._replace(target=train.target._replace(groups=units))
    schema = fit_word_scores(schema, X, train, seed)
    validation = validation_set and read_validation_set(validation_set, schema, train)
    return EncodedRows(schema, train, validation, seed)
