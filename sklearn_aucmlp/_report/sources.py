"""Build an `Evaluation` from scores, from fitted models or by cross-validation."""

from typing import Any

import numpy as np

from .._cv.data import FitArguments, check_data
from .._cv.fit_keywords import misses_weights
from .._cv.nested import is_frozen, own_pos_label, own_values
from .._cv.splits import (
    is_fold_count,
    make_splits,
    refuse_split_groups,
    renumber_splits,
)
from .._table.rows import filled_rows, take_rows
from .._utils.caller import warn_caller
from .._utils.spelling import listed
from ..metrics._rates import is_cut_off
from ..metrics._roc import roc_points
from ..metrics._rules import RULES_IN_WORDS, is_rule
from ..metrics._threshold import operating_point
from . import arguments, classifiers
from .arguments import Arguments, check_order, new_evaluation, read_target
from .columns import describe_columns
from .cross_validation import enter_folds, fit_folds
from .evaluation import Evaluation, Predictions
from .inputs import named, read_scores, with_risks


def from_scores(
    given: Arguments, y_score: Any, threshold: Any, probability: Any
) -> Evaluation:
    """Evaluate scores that were made elsewhere."""
    by_name = named(y_score, "y_score")
    scores = {"model": y_score} if by_name is None else by_name
    if not scores:
        raise ValueError("y_score is empty: there are no scores to report on.")
    labels = {n: "y_score" if by_name is None else f"y_score[{n!r}]" for n in scores}
    check_order(given, {labels[name]: values for name, values in scores.items()})
    evaluation = new_evaluation(given, read_target(given), "given scores")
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
        arguments.refuse_enriched_rows(data.target, fitted)
    for key, model in models.items():
        try:
            evaluation.models[key] = classifiers.predict(model, data.X, data.target)
        except ValueError as error:
            error.args = (f"{key!r} cannot be tested. {error}",)
            raise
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
    if (kept := filled_rows(X, given.y)) is not None:
        cv = renumber_splits(cv, kept, len(X))
    splits = make_splits(cv, data, random_state)
    refuse_split_groups(splits, data.target)
    if is_fold_count(cv):
        evaluation.setup["Seed of the folds"] = repr(random_state or 0)
    elif hasattr(cv, "split"):
        evaluation.setup["Folds"] = repr(cv)
    unweighted = [key for key, model in models.items() if misses_weights(model)]
    if unweighted and data.target.weight is not None:
        warn_caller(
            f"{unweighted} take no sample_weight. They are judged with the weights but "
            "fitted without them."
        )
    fits = fit_folds(models, data, splits, n_jobs, verbose)
    enter_folds(evaluation, data, splits, fits)
    return evaluation


def _start(
    given: Arguments, model: Any, X: Any, baselines: Any, name: Any
) -> tuple[Evaluation, dict[str, Any], FitArguments]:
    """Return an evaluation, the classifiers by name, and the data for them.

    The evaluation has the predictions of the baselines that are vectors. Those of the
    classifiers are empty, and only keep their places in the order.
    """
    entries = arguments.named_entries(model, baselines, name)
    models = {key: each for key, each in entries.items() if classifiers.is_model(each)}
    vectors = {f"baselines[{k!r}]": v for k, v in entries.items() if k not in models}
    check_order(given, {"X": X, **vectors})
    kept = filled_rows(X, given.y)
    if kept is not None:
        n_rows, X = len(X), take_rows(X, kept)
        given = Arguments(**arguments.keep_rows(given._asdict(), kept, n_rows))
        vectors = arguments.keep_rows(vectors, kept, n_rows)
    if given.pos_label is None:
        given = given._replace(pos_label=own_pos_label(model))

    data = check_data(X, read_target(given), given.groups)
    evaluation = new_evaluation(given, data.target, "test set", data.copies)
    for key in entries:
        if key in models:
            arguments.refuse_other_pos_label(key, models[key], data.target)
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
