"""Build an `Evaluation` from scores, from fitted models or by cross-validation."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from .._cv.data import FitArguments, check_data
from .._cv.fit_keywords import misses_weights
from .._cv.nested import is_frozen, own_pos_label, own_values
from .._cv.splits import is_fold_count, known_groups, make_splits, refuse_split_groups
from .._table.rows import check_same_index, filled_rows, take_rows
from .._table.target import Target, check_target, positive_index, require_pos_label
from .._utils.caller import warn_caller
from .._utils.spelling import listed
from .._utils.typing import Array
from ..metrics._intervals import confidence_level, wilson_interval
from ..metrics._rates import is_cut_off
from ..metrics._roc import roc_points
from ..metrics._rules import RULES_IN_WORDS, depends_on_pos_label, is_rule
from ..metrics._threshold import operating_point
from . import classifiers, cross_validation
from .columns import describe_columns
from .evaluation import Evaluation, Predictions
from .inputs import named, read_scores, read_subgroups, with_risks

# Rows look sampled by class if their odds of being positive are over this many times
# those of a model's own prevalence, by three standard errors.
_ENRICHED_ODDS = 2.0


class Arguments(NamedTuple):
    """The arguments that all three constructors take, as the user gave them."""

    y: Any
    sample_weight: Any
    groups: Any
    subgroups: Any
    pos_label: Any
    repeat_counts: bool
    confidence: float
    prevalence: float | None


def from_scores(
    given: Arguments, y_score: Any, threshold: Any, probability: Any
) -> Evaluation:
    """Evaluate scores that were made elsewhere."""
    by_name = named(y_score, "y_score")
    scores = {"model": y_score} if by_name is None else by_name
    if not scores:
        raise ValueError("y_score is empty: there are no scores to report on.")
    labels = {n: "y_score" if by_name is None else f"y_score[{n!r}]" for n in scores}
    _check_order(given, {labels[name]: values for name, values in scores.items()})
    evaluation = _new_evaluation(given, _target(given), "given scores")
    thresholds = _for_each(threshold, "threshold", scores, None)
    kinds = _for_each(probability, "probability", scores, "auto")
    for name, values in scores.items():
        predictions = _given_scores(evaluation, values, labels[name], kinds[name])
        if not evaluation.models and np.isnan(predictions.score).any():
            raise ValueError(
                f"{labels[name]} contains NaN or a missing value. Only the scores that "
                "the first one is compared with may have any."
            )
        evaluation.models[name] = _cut(evaluation, name, predictions, thresholds[name])
    guessed = [name for name in scores if isinstance(kinds[name], str)]
    _remark_on_risks(evaluation, guessed, "pass probability=False")
    return evaluation


def from_fitted(
    given: Arguments, fitted: Any, X: Any, baselines: Any, name: Any
) -> Evaluation:
    """Evaluate fitted models on a test set."""
    evaluation, models, data = _start(given, fitted, X, baselines, name)
    if given.prevalence is None:
        _refuse_enriched_rows(data.target, fitted)
    for key, model in models.items():
        try:
            predictions = classifiers.predict(
                model, data.X, data.target, len(evaluation.rows)
            )
        except ValueError as error:
            error.args = (f"{key!r} cannot be tested. {error}",)
            raise
        evaluation.models[key] = predictions
    return evaluation


def from_folds(
    given: Arguments,
    estimator: Any,
    X: Any,
    baselines: Any,
    name: Any,
    *,
    cv: Any,
    random_state: Any,
    n_jobs: int | None,
    verbose: int,
) -> Evaluation:
    """Evaluate models by fitting them anew on each fold."""
    if given.prevalence is None and (own := own_values(estimator, "prevalence")):
        # The model's prevalence says how these very rows were sampled.
        given = given._replace(prevalence=own[0])
    evaluation, models, data = _start(given, estimator, X, baselines, name)
    if frozen := [key for key, model in models.items() if is_frozen(model)]:
        raise ValueError(
            f"{frozen[0]!r} is frozen, so it cannot be fitted anew on each fold. If it "
            "has not seen these rows, use from_estimator, or give its risks as a "
            "baseline."
        )
    splits = make_splits(cv, data, random_state)
    refuse_split_groups(splits, data.target)
    if is_fold_count(cv):
        evaluation.setup["Seed of the folds"] = repr(random_state or 0)
    elif hasattr(cv, "split"):
        evaluation.setup["Folds"] = repr(cv)
    if returning := sum(len(known_groups(split, data.target)) for split in splits):
        evaluation.remarks.append(
            f"{returning:,} test rows belong to a group that was seen earlier. The "
            "figures are for such a mix of returning and new groups."
        )
    unweighted = [key for key, model in models.items() if misses_weights(model)]
    if unweighted and data.target.weight is not None:
        warn_caller(
            f"{unweighted} take no sample_weight. They are judged with the weights but "
            "fitted without them."
        )
    fits = cross_validation.fit_folds(models, data, splits, n_jobs, verbose)

    order, tested = cross_validation.keep_tested(evaluation, splits)
    if data.groups is not None:
        evaluation.sites = cross_validation.site_names(evaluation, data.groups[tested])
    if is_prospective := cross_validation.is_prospective(splits):
        evaluation.remarks.append(
            "Each fold tests on rows that no fit had met, so the figures are those of "
            "the folds' own models, not of a fit on all rows."
        )
    for key, found in evaluation.models.items():
        if key in models:
            found = cross_validation.join_folds(fits[key], order)
            found = found._replace(cross_validated=not is_prospective)
        else:
            found = found._replace(
                score=found.score[tested], ranking=found.ranking[tested]
            )
        found = cross_validation.rank_in_folds(evaluation, found)
        if found.cross_validated:
            auc = evaluation.auc(found, evaluation.ranked(found))
            lowest = auc.interval(evaluation.level(found)).lower
            found = found._replace(near_chance=lowest < 0.5)
        evaluation.models[key] = found
    return evaluation


def _start(
    given: Arguments, model: Any, X: Any, baselines: Any, name: Any
) -> tuple[Evaluation, dict[str, Any], FitArguments]:
    """Return an evaluation, the classifiers by name, and the data for them.

    The evaluation has the predictions of the baselines that are vectors. Those of the
    classifiers are empty, and only keep their places in the order.
    """
    entries = _named_entries(model, baselines, name)
    models = {key: each for key, each in entries.items() if classifiers.is_model(each)}
    vectors = {f"baselines[{k!r}]": v for k, v in entries.items() if k not in models}
    _check_order(given, {"X": X, **vectors})
    kept = filled_rows(X, given.y)
    if kept is not None:
        n_rows, X = len(X), take_rows(X, kept)
        given = Arguments(**_keep(given._asdict(), kept, n_rows))
        vectors = _keep(vectors, kept, n_rows)
    if given.pos_label is None:
        given = given._replace(pos_label=own_pos_label(model))

    data = check_data(X, _target(given), given.groups)
    evaluation = _new_evaluation(given, data.target, "test set", data.copies)
    for key in entries:
        if key in models:
            _refuse_cut_for_other_class(key, models[key], data.target)
            evaluation.models[key] = Predictions(np.empty(0), np.empty(0))
        else:
            label = f"baselines[{key!r}]"
            evaluation.models[key] = _given_scores(evaluation, vectors[label], label)
    _remark_on_risks(evaluation, list(entries), "multiply them by 100")
    evaluation.setup = classifiers.describe(models)
    # In a pipeline, column_types is about the columns that the earlier steps make.
    types = [] if hasattr(model, "steps") else own_values(model, "column_types")
    evaluation.columns = describe_columns(evaluation, data, types[0] if types else None)
    if kept is not None:
        evaluation.rows = kept
    return evaluation, models, data


def _named_entries(model: Any, baselines: Any, name: Any) -> dict[str, Any]:
    """Return the model and then the baselines, by their names in the report."""
    classifiers.check_model(model, "The model")
    others = {} if baselines is None else named(baselines, "baselines")
    if others is None:
        raise ValueError(
            "baselines must be a dict of names and classifiers or vectors of scores; "
            f"got a {type(baselines).__name__}."
        )
    if name is None:
        name = classifiers.default_name(model)
        name += " (main)" * (name in others)
    elif str(name) in others:
        raise ValueError(f"name={name!r} is also the name of a baseline.")
    for key, entry in others.items():
        if isinstance(entry, type):
            classifiers.check_model(entry, f"baselines[{key!r}]")
    return {str(name): model, **others}


def _keep(values: Any, kept: Array, n_rows: int) -> Any:
    """Drop the empty rows from a vector, or from each vector of a dict."""
    if isinstance(values, dict):
        return {key: _keep(each, kept, n_rows) for key, each in values.items()}
    # Anything of another length is left to its own check.
    fits = np.shape(values)[:1] == (n_rows,)
    return take_rows(values, kept) if fits else values


def _check_order(given: Arguments, others: dict[str, Any]) -> None:
    subgroups = named(given.subgroups, "subgroups") or {}
    columns = {f"subgroups[{name!r}]": values for name, values in subgroups.items()}
    check_same_index(**given._asdict() | others | columns)


def _target(given: Arguments) -> Target:
    advice = (
        "make a report for each class against the rest: y == label, with its scores"
    )
    target = check_target(
        given.y,
        given.pos_label,
        given.sample_weight,
        given.groups,
        if_multiclass=advice,
    )
    require_pos_label(target, given.pos_label, "a report")
    return target


def _new_evaluation(
    given: Arguments, target: Target, source: str, copies: Array | None = None
) -> Evaluation:
    """Return an evaluation without models, with remarks on how its rows count."""
    confidence_level(given.confidence)
    rows, remarks = np.arange(len(target.positive)), []
    if given.repeat_counts and given.groups is None:
        # The user says that equal rows are separate observations.
        target, copies = target._replace(groups=None), None
    if copies is not None:
        remarks.append(
            f"{len(rows) - len(np.unique(copies)):,} rows are copies of others. The "
            "intervals count copies once."
        )
    if target.weight is not None and given.repeat_counts:
        remarks.append(
            f"The weights count as repeats, {target.weight.sum():,.6g} rows."
        )
    elif target.weight is not None:
        remarks.append(
            "Rows have sampling weights, and each is one observation. If a weight of 3 "
            "means three rows, pass repeat_counts=True."
        )
    target = target.for_intervals(given.repeat_counts).at_prevalence(given.prevalence)
    if target.prevalence is not None:
        remarks.append(
            "The classes are weighted to a prevalence of "
            f"{100 * target.prevalence:g}%. All figures but the counts are for that "
            "population."
        )
    return Evaluation(
        target=target,
        models={},
        groupings=read_subgroups(given.subgroups, len(rows)),
        confidence=given.confidence,
        source=source,
        rows=rows,
        observations=rows if copies is None else copies,
        grouped=given.groups is not None,
        remarks=remarks,
    )


def _refuse_enriched_rows(target: Target, model: Any) -> None:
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


def _refuse_cut_for_other_class(name: str, model: Any, target: Target) -> None:
    rule, own = classifiers.cut_off_rule(model), own_pos_label(model)
    if own is None:
        own = target.classes.tolist()[positive_index(target.classes, None)]
    if is_rule(rule) and depends_on_pos_label(rule) and own != target.pos_label:
        raise ValueError(
            f"The cut-off rule of {name!r} takes {own!r} for the positive class, but "
            f"this report takes {target.pos_label!r}. Give both the same pos_label."
        )


def _given_scores(
    evaluation: Evaluation, values: Any, label: str, probability: Any = "auto"
) -> Predictions:
    predictions = read_scores(values, label, len(evaluation.rows))
    if not evaluation.take(evaluation.usable(predictions)).has_both_classes:
        raise ValueError(f"{label} has values for only one of the two classes.")
    return with_risks(predictions, probability, label)


def _remark_on_risks(evaluation: Evaluation, names: list[str], remedy: str) -> None:
    if risks := [name for name in names if evaluation.models[name].is_probability]:
        evaluation.remarks.append(
            f"The scores of {listed(risks, 10)} lie in [0, 1], and were taken for "
            f"risks. If they are not, {remedy}."
        )


def _for_each(
    setting: Any, argument: str, scores: dict[str, Any], default: Any
) -> dict[str, Any]:
    """Give each score its entry of a dict, or the one setting that holds for all."""
    settings = named(setting, argument)
    if settings is None:
        return dict.fromkeys(scores, setting)
    if unknown := [name for name in settings if name not in scores]:
        raise ValueError(
            f"{argument} names {unknown}, but the scores are {list(scores)}."
        )
    return {name: settings.get(name, default) for name in scores}


def _cut(
    evaluation: Evaluation, name: str, predictions: Predictions, threshold: Any
) -> Predictions:
    """Flag the rows from a threshold, which may be a rule to apply to them."""
    if threshold is None:
        return predictions
    evaluation.setup[f"Cut-off rule of {name!r}"] = str(threshold)
    if is_rule(threshold):
        evaluation.remarks.append(
            f"The cut-off of {name!r} was chosen on these rows, by {threshold!r}. The "
            "intervals of its rates are widened for that."
        )
        rows = evaluation.usable(predictions)
        roc = roc_points(evaluation.target.take(rows), predictions.score[rows])
        threshold = operating_point(threshold, roc).threshold
        predictions = predictions._replace(tuned_cut_off=True)
    elif not is_cut_off(threshold):
        raise ValueError(
            f"The threshold of {name!r} must be None, a number, {RULES_IN_WORDS}; got "
            f"{threshold!r}."
        )
    return predictions._replace(
        flagged=predictions.score >= threshold, threshold=float(threshold)
    )
