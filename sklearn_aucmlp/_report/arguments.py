"""Check the arguments that all of a report's constructors share."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.base import BaseEstimator

from .._cv.nested import own_pos_label, own_values
from .._table.rows import check_same_index
from .._table.target import Target, check_target, positive_index, require_pos_label
from .._utils.typing import Array
from ..metrics._intervals import confidence_level, wilson_interval
from ..metrics._rules import depends_on_pos_label, is_rule
from . import classifiers
from .evaluation import Evaluation
from .inputs import Vectors, named, read_sites, read_subgroups

# Rows are suspected to be sampled by class if their odds of being positive exceed this
# multiple of the odds of the model's prevalence, by three standard errors.
_ENRICHED_ODDS = 2.0

Baselines: TypeAlias = Mapping[str, BaseEstimator | ArrayLike]


class Arguments(NamedTuple):
    """The arguments that all three constructors take, as the user gave them."""

    y: ArrayLike
    sample_weight: ArrayLike | None
    groups: ArrayLike | None
    subgroups: Vectors | None
    sites: ArrayLike | None
    pos_label: Any
    repeat_counts: bool
    confidence: float
    prevalence: float | None


class Entries(NamedTuple):
    """A report's subject and its baselines."""

    first_name: str
    by_name: dict[str, BaseEstimator | ArrayLike]  # the subject too


def named_entries(
    model: BaseEstimator, baselines: Baselines | None, name: str | None
) -> Entries:
    """Give the model and the baselines their names in the report."""
    classifiers.check_model(model, "The model")
    others = {} if baselines is None else named(baselines, "baselines")
    if others is None:
        raise ValueError(
            "baselines must be a dict of names and classifiers or vectors of scores; "
            f"got a {type(baselines).__name__}."
        )
    if name is None:
        name = classifiers.default_name(model)
        if name in others:
            name += " (main)"
    elif str(name) in others:
        raise ValueError(f"name={name!r} is also the name of a baseline.")
    for key, entry in others.items():
        if isinstance(entry, type):
            classifiers.check_model(entry, f"baselines[{key!r}]")
    return Entries(first_name=str(name), by_name={str(name): model, **others})


def check_order(given: Arguments, others: dict[str, Any]) -> None:
    """Refuse pandas inputs whose indexes hold the same rows in different orders."""
    subgroups = named(given.subgroups, "subgroups") or {}
    columns = {f"subgroups[{name!r}]": values for name, values in subgroups.items()}
    inputs = given._asdict() | others | columns
    check_same_index(**inputs)


def read_target(given: Arguments) -> Target:
    """Check the labels, weights and groups, and require a known positive class."""
    advice = "make a report for each class against the rest: y == label"
    target = check_target(
        given.y, given.pos_label, given.sample_weight, given.groups, if_many=advice
    )
    require_pos_label(target, given.pos_label, "a report")
    return target


def new_evaluation(
    given: Arguments,
    target: Target,
    *,
    first_name: str,
    source: str,
    copies: Array | None = None,
) -> Evaluation:
    """Return an evaluation without models, with remarks on how its rows count."""
    confidence_level(given.confidence)
    rows = np.arange(len(target.positive))
    remarks = []
    if given.repeat_counts and given.groups is None:
        # The user says that equal rows are separate observations.
        target = target._replace(groups=None)
        copies = None
    if copies is not None and given.groups is None:
        remarks.append(
            f"{len(rows) - len(np.unique(copies)):,} rows are copies of others. The "
            "intervals count copies once."
        )
    if target.weight is not None and given.repeat_counts:
        n_rows = target.weight.sum()
        remarks.append(f"The weights count as repeats, {n_rows:,.6g} rows.")
    elif target.weight is not None:
        remarks.append(
            "Rows have sampling weights, and each is one observation. If a weight of 3 "
            "means three rows, pass repeat_counts=True."
        )
    target = target.for_intervals(given.repeat_counts).at_prevalence(given.prevalence)
    if target.prevalence is not None:
        remarks.append(
            f"The classes are weighted to a prevalence of {100 * target.prevalence:g}%."
            " All figures but the counts are for that population."
        )
    groupings = read_subgroups(given.subgroups, len(rows))
    return Evaluation(
        target=target,
        first_name=first_name,
        models={},
        groupings=groupings,
        site_groupings=read_sites(given.sites, groupings, len(rows)),
        confidence=given.confidence,
        source=source,
        rows=rows,
        observations=rows if copies is None else copies,
        grouped=given.groups is not None,
        remarks=remarks,
    )


def refuse_enriched_rows(target: Target, model: BaseEstimator) -> None:
    """Ask for the prevalence if a model's own is far below the test rows' share."""
    if own := own_values(model, "prevalence"):
        share = float(np.average(target.positive, weights=target.weight))
        least = wilson_interval(share, target.n_units(), 3).lower
        if logit(least) - logit(own[0]) > math.log(_ENRICHED_ODDS):
            raise ValueError(
                f"The model's risks are for a prevalence of {own[0]:g}, but these rows "
                f"have {share:.3g}. Give the report a prevalence: the former if they "
                "were sampled by class, or the latter if they were drawn at random."
            )


def refuse_other_pos_label(name: str, model: BaseEstimator, target: Target) -> None:
    """Refuse a model whose one-sided rule or prevalence is about the other class."""
    rule = classifiers.cut_off_rule(model)
    own = own_pos_label(model)
    if own is None:
        own = target.classes.tolist()[positive_index(target.classes, None)]
    is_one_sided = is_rule(rule) and depends_on_pos_label(rule)
    if own != target.pos_label and (is_one_sided or own_values(model, "prevalence")):
        raise ValueError(
            f"{name!r} takes {own!r} for the positive class, but this report "
            f"takes {target.pos_label!r}. Give both the same pos_label."
        )
