"""Where predictions come from: given scores, a fitted model, or cross-validation."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from .._cv.data import check_data
from .._cv.fit_keywords import misses_weights
from .._cv.nested import is_frozen, own_pos_label, own_values
from .._table.target import Target, check_target
from .._utils.caller import warn_caller
from .._utils.spelling import listed
from .._utils.typing import Array
from ..metrics._intervals import confidence_level
from ..metrics._rates import is_cut_off
from ..metrics._roc import roc_points
from ..metrics._rules import RULES_IN_WORDS, is_rule
from ..metrics._threshold import operating_point
from . import classifiers
from .cross_validation import choose_splits, fit_folds, keep_tested, pool, rank_in_folds
from .evaluation import Evaluation, Predictions
from .inputs import named, read_scores, read_subgroups, warn_if_reordered
from .notes import describe_weights


class Arguments(NamedTuple):
    """The arguments that all three ways take, as the user gave them."""

    y: Any
    pos_label: Any
    sample_weight: Any
    groups: Any
    subgroups: Any
    confidence: float
    prevalence: float | None


def from_scores(
    rows: Arguments, y_score: Any, threshold: Any, probability: Any
) -> Evaluation:
    """Evaluate scores that were made elsewhere."""
    given = named(y_score, "y_score")
    scores = {"model": y_score} if given is None else given
    if not scores:
        raise ValueError("y_score is empty: there are no scores to report on.")
    labels = {n: "y_score" if given is None else f"y_score[{n!r}]" for n in scores}
    evaluation, _ = _start(
        rows, {labels[n]: v for n, v in scores.items()}, "given scores"
    )
    thresholds = _for_each(threshold, "threshold", scores, None)
    kinds = _for_each(probability, "probability", scores, "auto")
    for name, values in scores.items():
        predictions = _marker(evaluation, values, labels[name])
        if not evaluation.models and np.isnan(predictions.score).any():
            raise ValueError(
                f"{labels[name]} contains NaN or a missing value. Only the scores that "
                "the first one is compared with may have any."
            )
        is_risk = _is_probability(predictions.score, kinds[name], labels[name])
        predictions = predictions._replace(is_probability=is_risk)
        evaluation.models[name] = _cut(evaluation, name, predictions, thresholds[name])
    risks = [name for name, each in evaluation.models.items() if each.is_probability]
    if guessed := [name for name in risks if isinstance(kinds[name], str)]:
        evaluation.remarks.append(
            f"The scores of {listed(guessed, 10)} lie in [0, 1], and were taken for "
            "risks. If they are not, pass probability=False."
        )
    return evaluation


def from_fitted(
    rows: Arguments, fitted: Any, X: Any, baselines: Any, name: Any
) -> Evaluation:
    """Evaluate fitted models on a test set."""
    entries, evaluation, target = _start_with_models(rows, fitted, X, baselines, name)
    evaluation.source = "test set"
    for key, entry in entries.items():
        if classifiers.is_model(entry):
            try:
                predictions = classifiers.predict(
                    entry, X, target, len(evaluation.rows)
                )
            except ValueError as error:
                error.args = (f"{key!r} cannot be tested. {error}",)
                raise
        else:
            predictions = _marker(evaluation, entry, f"baselines[{key!r}]")
        evaluation.models[key] = predictions
    return evaluation


def from_folds(
    rows: Arguments,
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
    entries, evaluation, target = _start_with_models(
        rows, estimator, X, baselines, name
    )
    models = {k: entry for k, entry in entries.items() if classifiers.is_model(entry)}
    markers = {
        k: _marker(evaluation, v, f"baselines[{k!r}]")
        for k, v in entries.items()
        if k not in models
    }
    data = check_data(X, target, rows.groups)
    splits = choose_splits(cv, data, random_state)
    left = [k for k in models if evaluation.weighted and misses_weights(models[k])]
    if left:
        warn_caller(
            f"{left} take no sample_weight. They are judged with the weights but "
            "fitted without them."
        )
    fits = fit_folds(models, data, splits, n_jobs, verbose)

    order = keep_tested(evaluation, splits)
    for key, entry in entries.items():
        if key in models:
            predictions = pool(fits[key], order)
        else:
            marker, tested = markers[key], evaluation.rows
            predictions = Predictions(marker.score[tested], marker.ranking[tested])
        evaluation.models[key] = rank_in_folds(evaluation, predictions)
        if is_frozen(entry):
            evaluation.notes.append(
                f"{key!r} is frozen, so it was not fitted anew on each fold. If it was "
                "fitted on these rows, all its figures are flattered."
            )
    return evaluation


def _start(
    rows: Arguments, others: dict[str, Any], source: str
) -> tuple[Evaluation, Target]:
    confidence_level(rows.confidence)
    advice = (
        "make a report for each class against the rest: y == label, with its scores"
    )
    target = check_target(
        rows.y, rows.pos_label, rows.sample_weight, rows.groups, if_multiclass=advice
    )
    n_rows = len(target.positive)
    evaluation = Evaluation(
        target=target.at_prevalence(rows.prevalence),
        models={},
        groupings=read_subgroups(rows.subgroups, n_rows),
        confidence=rows.confidence,
        source=source,
        rows=np.arange(n_rows),
        grouped=rows.groups is not None,
        weighted=target.weight is not None,
    )
    evaluation.remarks += describe_weights(evaluation)
    subgroups = named(rows.subgroups, "subgroups") or {}
    columns = {f"subgroups[{name!r}]": v for name, v in subgroups.items()}
    warn_if_reordered(rows._asdict() | others | columns)
    return evaluation, target


def _start_with_models(
    rows: Arguments, model: Any, X: Any, baselines: Any, name: Any
) -> tuple[dict[str, Any], Evaluation, Target]:
    """Return the model and the baselines by name, and the rows as they see them."""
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
    entries = {str(name): model, **others}

    if rows.pos_label is None:
        rows = rows._replace(pos_label=own_pos_label(model))
    vectors = {f"baselines[{key!r}]": entry for key, entry in others.items()}
    evaluation, target = _start(rows, {"X": X, **vectors}, "")
    for key, entry in entries.items():
        if classifiers.is_model(entry) and classifiers.has_rule_object(entry):
            _warn_if_cut_for_other_class(evaluation, target, key, entry)
        if classifiers.is_model(entry) and rows.prevalence is None:
            _note_other_prevalence(evaluation, key, entry)
    return entries, evaluation, target


def _note_other_prevalence(evaluation: Evaluation, name: str, model: Any) -> None:
    if own := own_values(model, "prevalence"):
        share = np.average(evaluation.target.positive, weights=evaluation.target.weight)
        if abs(logit(share) - logit(own[0])) > math.log(2):
            evaluation.notes.append(
                f"{name!r} gives risks for a prevalence of {own[0]:g}, but {share:.1%} "
                "of these rows are positive. If they were sampled by class, give the "
                "report the prevalence too."
            )


def _warn_if_cut_for_other_class(
    evaluation: Evaluation, target: Target, name: str, model: Any
) -> None:
    own = own_pos_label(model)
    own = target.classes.tolist()[1] if own is None else own
    if own != evaluation.target.pos_label:
        evaluation.notes.append(
            f"The cut-off rule of {name!r} takes {own!r} for the positive class, but "
            f"this report takes {target.pos_label!r}. Give both the same pos_label."
        )
        warn_caller(evaluation.notes[-1])


def _marker(evaluation: Evaluation, values: Any, label: str) -> Predictions:
    predictions = read_scores(values, label, len(evaluation.rows))
    if not evaluation.take(evaluation.usable(predictions)).has_both_classes:
        raise ValueError(f"{label} has values for only one of the two classes.")
    return predictions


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


def _is_probability(score: Array, setting: Any, label: str) -> bool:
    known = score[~np.isnan(score)]
    in_range = bool(known.min() >= 0 and known.max() <= 1)
    if isinstance(setting, str) and setting == "auto":
        return in_range and not np.isin(known, (0, 1)).all()  # not a yes-or-no test
    if not isinstance(setting, bool | np.bool_):
        raise ValueError(f"probability must be 'auto', True or False; got {setting!r}.")
    if setting and not in_range:
        raise ValueError(f"{label} has values outside [0, 1], so is no probability.")
    return bool(setting)


def _cut(
    evaluation: Evaluation, name: str, predictions: Predictions, threshold: Any
) -> Predictions:
    if threshold is None:
        return predictions
    if is_rule(threshold):
        rows = evaluation.usable(predictions)
        target = evaluation.target.take(rows)
        roc = roc_points(target, predictions.score[rows])
        evaluation.notes.append(
            f"A cut-off by the rule {threshold!r} was chosen on these same rows, which "
            "flatters the rates at it."
        )
        threshold = operating_point(threshold, roc).threshold
    elif not is_cut_off(threshold):
        raise ValueError(
            f"The threshold of {name!r} must be None, a number, {RULES_IN_WORDS}; got "
            f"{threshold!r}."
        )
    return predictions._replace(
        flagged=predictions.score >= threshold, threshold=float(threshold)
    )
