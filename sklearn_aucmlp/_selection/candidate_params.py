"""The ``pos_label`` and ``threshold`` that candidates bring with them."""

from typing import Any

from .._cv.nested import own_pos_label, own_values
from .._table.target import Target
from .._utils.caller import warn_caller
from .candidates import Candidate


def settle_pos_label(
    pos_label: Any, candidates: list[Candidate], target: Target
) -> Target:
    """Adopt the candidates' positive class if the selector names none, or warn."""
    classes = target.classes.tolist()
    named = {
        classes.index(label): candidate
        for candidate in candidates
        for label in own_values(candidate.estimator, "pos_label")
        if label in classes
    }
    if pos_label is None and named.keys() == {0}:
        return target.toward(0)
    if (other := 1 - target.pos_index) in named:
        warn_caller(
            f"The candidate {named[other]} has pos_label={classes[other]!r}, but the "
            f"selector's cut-off is for {classes[target.pos_index]!r}. Give the "
            "selector and its candidates the same pos_label."
        )
    return target


def warn_if_threshold_is_dropped(threshold: Any, candidates: list[Candidate]) -> None:
    """Warn if a candidate was given a cut-off other than the selector's."""
    for candidate in candidates:
        for own in own_values(candidate.estimator, "threshold"):
            if repr(own) != repr(threshold):
                warn_caller(
                    f"The candidate {candidate} has threshold={own!r}, but the "
                    f"selector predicts by its own threshold={threshold!r}. Set the "
                    "cut-off on the selector."
                )
                return


def warn_if_constraints_are_reversed(
    candidates: list[Candidate], target: Target
) -> None:
    """Warn if a ``monotonic_cst`` refers to the selector's negative class."""
    if target.pos_index == 1:
        return
    positive, negative = target.classes.tolist()
    for candidate in candidates:
        model = candidate.estimator
        if own_values(model, "monotonic_cst") and own_pos_label(model) is None:
            warn_caller(
                f"The monotonic_cst of the candidate {candidate} refers to the "
                f"probability of {negative!r}, not of the selector's positive class "
                f"{positive!r}. Give the candidate pos_label={positive!r}. If it has "
                "no such parameter, check the signs."
            )
            return
