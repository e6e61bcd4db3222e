"""Make the selector and its candidates agree on the settings that they share.

`pos_label` and `prevalence` may be given to either, and then hold for all. A conflict
is an error, since a guess could silently give wrong predictions.
"""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from .._cv.data import FitArguments
from .._cv.fit_keywords import misses_groups, warn_if_unweighted
from .._cv.nested import last_step, own_pos_label, own_values
from .._estimator.base import DurableEstimator
from .._estimator.decision import check_threshold
from .._table.target import Target, check_target, positive_index, require_pos_label
from ..metrics._rules import Rule, depends_on_pos_label
from ..metrics._scorers import MEASURES
from .candidates import Candidate
from .criterion import check_criterion
from .options import Options
from .winner import column_labels


def agree_on_target(
    candidates: list[Candidate],
    options: Options,
    *,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
) -> Target:
    """Check the labels, and give all candidates one `pos_label` and `prevalence`."""
    pos_label = _shared_setting("pos_label", options.pos_label, candidates)
    prevalence = _shared_setting("prevalence", options.prevalence, candidates)
    target = check_target(y, pos_label, sample_weight, groups).at_prevalence(prevalence)
    # A number as the cut-off has to suit whichever candidate wins.
    has_risks = any(hasattr(each.estimator, "predict_proba") for each in candidates)
    check_threshold(options.threshold, probability=has_risks or options.blends)
    check_criterion(options.criterion, target)
    if depends_on_pos_label(options.threshold):
        require_pos_label(target, pos_label, f"threshold={options.threshold!r}")
    if options.criterion not in MEASURES:
        require_pos_label(target, pos_label, "the criterion")
    if prevalence is not None:
        require_pos_label(target, pos_label, "prevalence")
    _check_constraint_classes(candidates, target)
    # The candidates are copies, so the user's own estimators stay as they are.
    for candidate in filter(is_ours, candidates):
        estimator = last_step(candidate.estimator)
        estimator.set_params(pos_label=pos_label, prevalence=prevalence)
    return target


def check_candidates(
    candidates: list[Candidate], data: FitArguments, options: Options
) -> None:
    """Refuse candidates that a search could not treat as the user expects."""
    _refuse_unused_thresholds(options.threshold, candidates)
    if options.blends:
        _require_equal_constraints(candidates, column_labels(data.X))
    _check_weights_and_groups(candidates, data)


def _shared_setting(name: str, value: Any, candidates: list[Candidate]) -> Any:
    """Return the one value that the selector or any candidate gives a parameter."""
    owner = "the selector"
    for candidate in candidates:
        for own in own_values(candidate.estimator, name):
            if value is None:
                value = own
                owner = f"the candidate {candidate}"
            elif own != value:
                raise ValueError(
                    f"The candidate {candidate} has {name}={own!r}, but {owner} has "
                    f"{name}={value!r}. Set it on the selector alone."
                )
    return value


def is_ours(candidate: Candidate) -> bool:
    """Tell whether a candidate is, or ends in, one of this package's estimators."""
    return isinstance(last_step(candidate.estimator), DurableEstimator)


def _refuse_unused_thresholds(
    threshold: float | Rule, candidates: list[Candidate]
) -> None:
    """Refuse a cut-off that was set on a candidate while the selector has its default.

    The user then expects that cut-off, but the selector predicts by its own.
    """
    for candidate in candidates:
        for own in own_values(candidate.estimator, "threshold"):
            if threshold == "kde" and own != threshold:
                raise ValueError(
                    f"The candidate {candidate} has threshold={own!r}, but the "
                    "selector predicts by its own threshold='kde'. Set it there."
                )


def _check_weights_and_groups(candidates: list[Candidate], data: FitArguments) -> None:
    """Warn if the weights cannot reach a candidate, and raise if the groups cannot."""
    named = ((each, each.estimator) for each in candidates)
    warn_if_unweighted(named, data.target.weight)
    for candidate in candidates:
        if data.groups is not None and misses_groups(candidate.estimator):
            raise ValueError(
                f"The candidate {candidate} cannot pass groups on to an estimator "
                "inside it, which would then be overconfident. Use that one by itself "
                "or at the end of a pipeline. Other wrappers need metadata routing."
            )


def _check_constraint_classes(candidates: list[Candidate], target: Target) -> None:
    """Refuse monotonic constraints that refer to the selector's negative class."""
    for candidate in candidates:
        # In other libraries, a constraint is always about the greater class.
        index = positive_index(target.classes, None) if is_ours(candidate) else 1
        is_unnamed = own_pos_label(candidate.estimator) is None
        if is_unnamed and index != target.pos_index and _constraints(candidate, None):
            raise ValueError(
                f"The constraints of the candidate {candidate} refer to the "
                f"probability of {target.classes.tolist()[index]!r}, not of the "
                f"selector's positive class {target.pos_label!r}. Give it a pos_label "
                f"or, if it takes none, fit on the labels y == {target.pos_label!r}."
            )


def _require_equal_constraints(
    candidates: list[Candidate], columns: list[Any] | None
) -> None:
    """Refuse to blend models unless all have the same monotonic constraints."""
    first, *others = candidates
    for other in others:
        if _constraints(other, columns) != _constraints(first, columns):
            raise ValueError(
                f"The candidates {first} and {other} have different monotonic "
                "constraints, which their blend would not keep. Give all the same "
                "ones, or choose one candidate with blend=False."
            )


def _constraints(candidate: Candidate, columns: list[Any] | None) -> dict[Any, Any]:
    """Return the direction of each constrained column, by its name if it has one."""
    # LightGBM and XGBoost have another name for the parameter.
    foreign = getattr(last_step(candidate.estimator), "monotone_constraints", None)
    own = own_values(candidate.estimator, "monotonic_cst")
    given = own[0] if own else foreign
    if given is None or isinstance(given, str):  # XGBoost also takes "(1,0)"
        return {given: 1} if given else {}
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    name_at = dict(enumerate(columns or []))
    return {name_at.get(key, key): sign for key, sign in pairs if sign}
