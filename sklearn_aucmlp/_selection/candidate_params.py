"""Make the selector and its candidates agree on the settings that they share.

`pos_label` and `prevalence` may be given to either, and then hold for all. Whatever
cannot be reconciled is an error, since any guess could give wrong calls in silence.
"""

from collections.abc import Mapping
from typing import Any

from .._cv.nested import last_step, own_pos_label, own_values
from .._estimator.base import DurableEstimator
from .._table.target import Target, positive_index
from .candidates import Candidate


def shared_setting(name: str, value: Any, candidates: list[Candidate]) -> Any:
    """Return the one value that the selector or any candidate gives a parameter."""
    owner = "the selector"
    for candidate in candidates:
        for own in own_values(candidate.estimator, name):
            if value is None:
                value, owner = own, f"the candidate {candidate}"
            elif own != value:
                raise ValueError(
                    f"The candidate {candidate} has {name}={own!r}, but {owner} has "
                    f"{name}={value!r}. Set it on the selector alone."
                )
    return value


def takes_settings(candidate: Candidate) -> bool:
    """Tell whether a candidate is, or ends in, one of this package's estimators."""
    return isinstance(last_step(candidate.estimator), DurableEstimator)


def pass_settings_down(candidates: list[Candidate], **settings: Any) -> None:
    """Set parameters on those candidates that take them. They are our own copies."""
    for candidate in filter(takes_settings, candidates):
        last_step(candidate.estimator).set_params(**settings)


def refuse_unused_thresholds(threshold: Any, candidates: list[Candidate]) -> None:
    """Refuse a cut-off that was set on a candidate while the selector has its default.

    The user then expects that cut-off, but the selector predicts by its own.
    """
    for candidate in candidates if threshold == "kde" else []:
        for own in own_values(candidate.estimator, "threshold"):
            if own != threshold:
                raise ValueError(
                    f"The candidate {candidate} has threshold={own!r}, but the "
                    f"selector predicts by its own threshold={threshold!r}. Set the "
                    "cut-off on the selector."
                )


def check_constraints(
    candidates: list[Candidate], target: Target, columns: list[str], blend: bool
) -> None:
    """Refuse monotonic constraints that the selector's risk would not keep."""
    constraints = [_constraints(c.estimator, columns) for c in candidates]
    for candidate, own in zip(candidates, constraints, strict=True):
        if blend and own != constraints[0]:
            raise ValueError(
                f"The candidates {candidates[0]} and {candidate} have different "
                "monotonic constraints, which their blend would not keep. Give all "
                "candidates the same constraints, or choose one with blend=False."
            )
        # In other libraries, a constraint is always about the greater class.
        index = positive_index(target.classes, None) if takes_settings(candidate) else 1
        is_unnamed = own_pos_label(candidate.estimator) is None
        if own and is_unnamed and index != target.pos_index:
            raise ValueError(
                f"The monotonic constraints of the candidate {candidate} refer to the "
                f"probability of {target.classes.tolist()[index]!r}, not of the "
                f"selector's positive class {target.pos_label!r}. Give the candidate "
                "its pos_label or, if it has none, fit on the labels "
                f"y == {target.pos_label!r}."
            )


def _constraints(model: Any, columns: list[str]) -> dict[str, Any]:
    """Return the direction of each constrained column, however it was written."""
    # LightGBM, XGBoost and CatBoost have another name for the parameter.
    foreign = getattr(last_step(model), "monotone_constraints", None)
    given = next(iter(own_values(model, "monotonic_cst")), foreign)
    if given is None or isinstance(given, str):  # XGBoost also takes "(1,0)"
        return {given: 1} if given else {}
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    name_at = dict(enumerate(columns))
    return {name_at.get(key, str(key)): sign for key, sign in pairs if sign}
