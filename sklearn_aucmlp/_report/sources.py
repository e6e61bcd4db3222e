"""Build an `Evaluation` from scores, from fitted models or by cross-validation."""

from typing import Any, NamedTuple

import numpy as np

from .._cv import splits
from .._cv.data import FitArguments, check_data
from .._cv.fit_keywords import misses_groups, warn_if_unweighted
from .._cv.fitting import fit_clone
from .._cv.nested import is_frozen, own_pos_label, own_values
from .._cv.reading import Reading, decide_readings
from .._estimator.base import was_fitted_on
from .._table.rows import filled_rows, keep_rows
from .._utils.caller import unusual_values_expected, warn_caller
from .._utils.spelling import listed
from .._utils.typing import Mask
from ..metrics._rules import is_rule
from ..metrics._threshold import cut_off_on
from . import arguments, classifiers, scorecard, wording
from .arguments import Arguments, check_order, new_evaluation, read_target
from .columns import describe_columns, hidden_levels
from .cross_validation import FoldFit, enter_folds, fit_folds
from .cut_offs import cut
from .evaluation import Evaluation, Predictions
from .inputs import for_each, named_scores, read_scores, with_risks
from .stability import sample_rows


class _Classifiers(NamedTuple):
    """A report's classifiers by name, the first being its subject, and their data."""

    models: dict[str, Any]
    readings: dict[str, Reading]
    data: FitArguments


def from_scores(
    given: Arguments, y_score: Any, threshold: Any, probability: Any
) -> Evaluation:
    """Evaluate scores that were made elsewhere."""
    scores, labels = named_scores(y_score, "model")
    check_order(given, {labels[name]: values for name, values in scores.items()})
    evaluation = new_evaluation(given, read_target(given), "given scores")
    thresholds = for_each(threshold, "threshold", scores, None)
    kinds = for_each(probability, "probability", scores, "auto")
    for name, values in scores.items():
        predictions = _given_scores(evaluation, values, labels[name], kinds[name])
        if not evaluation.models and np.isnan(predictions.score).any():
            raise ValueError(
                f"{labels[name]} contains NaN or a missing value. Only the scores that "
                "the first one is compared with may have any."
            )
        predictions = _cut_as_given(evaluation, name, predictions, thresholds[name])
        evaluation.models[name] = predictions
        evaluation.setup.append(wording.describe_scores(name, predictions))
    guessed = [name for name in scores if isinstance(kinds[name], str)]
    _remark_on_risks(evaluation, guessed, "pass probability=False")
    return evaluation


def from_fitted(given: Arguments, entries: dict[str, Any], X: Any) -> Evaluation:
    """Evaluate fitted models, and any vectors among the `entries`, on a test set."""
    kept = filled_rows(X, given.y)
    evaluation, (models, readings, data) = _start(
        given, entries, X, kept, are_fitted=True
    )
    first = evaluation.first_name
    if given.prevalence is None:
        arguments.refuse_enriched_rows(data.target, models[first])
    for name, model in models.items():
        try:
            evaluation.models[name] = classifiers.predict(model, data.X, data.target)
        except ValueError as error:
            error.args = (f"{name!r} cannot be tested. {error}",)
            raise
    _warn_of_training_rows(evaluation, models, data)
    _share_cut_off(evaluation, models)
    _describe_models(evaluation, models, in_folds=False)
    if (owner := scorecard.card_owner(models[first])) is not None:
        hidden = hidden_levels(data.X, readings[first])
        scorecard.enter_card(evaluation, owner, evaluation.models[first], hidden)
    return evaluation


def from_folds(
    given: Arguments,
    entries: dict[str, Any],
    X: Any,
    *,
    cv: Any,
    seed: Any,
    n_jobs: int | None,
    verbose: int,
) -> Evaluation:
    """Evaluate models by fitting them anew on each fold."""
    model = next(iter(entries.values()))
    if given.prevalence is None and (own := own_values(model, "prevalence")):
        # The model's prevalence says how these very rows were sampled.
        given = given._replace(prevalence=own[0])
    kept = filled_rows(X, given.y)
    evaluation, (models, readings, data) = _start(
        given, entries, X, kept, are_fitted=False
    )
    _refuse_unfit_models(models, data)
    cv = splits.renumber_splits(cv, kept)
    folds = splits.make_splits(cv, data, seed)
    splits.refuse_split_groups(folds, data.target)
    warn_if_unweighted(models.items(), data.target.weight)

    fold_models = {name: reading.fold_model for name, reading in readings.items()}
    sampled = sample_rows(data.target, folds)
    fits = fit_folds(fold_models, data, folds, sampled, n_jobs=n_jobs, verbose=verbose)
    enter_folds(evaluation, data, folds, sampled, fits)
    _share_cut_off(evaluation, models)
    _describe_models(evaluation, models, in_folds=True)
    evaluation.setup.append(wording.describe_folds(cv, seed))
    first = evaluation.first_name
    _enter_short_model(evaluation, model, fits[first], readings[first], data)
    return evaluation


def _start(
    given: Arguments,
    entries: dict[str, Any],
    X: Any,
    kept: Mask | None,
    *,
    are_fitted: bool,
) -> tuple[Evaluation, _Classifiers]:
    """Check the arguments, and describe the columns that the first model reads.

    The evaluation has the predictions of the baselines that are vectors. Those of the
    classifiers are empty, and only keep their places in the order.
    """
    first = next(iter(entries))
    models = {key: each for key, each in entries.items() if classifiers.is_model(each)}
    vectors = {f"baselines[{k!r}]": v for k, v in entries.items() if k not in models}
    check_order(given, {"X": X, **vectors})
    X = keep_rows(X, kept)
    vectors = keep_rows(vectors, kept)
    given = Arguments(**keep_rows(given._asdict(), kept))
    if given.pos_label is None:
        given = given._replace(pos_label=own_pos_label(models[first]))

    target = read_target(given)
    readings = decide_readings(models.values(), X, target, are_fitted=are_fitted)
    data = check_data(X, target, given.groups, readings)
    evaluation = new_evaluation(given, data.target, "test set", data.copies)
    for key in entries:
        if key in models:
            arguments.refuse_other_pos_label(key, models[key], data.target)
            evaluation.models[key] = Predictions(np.empty(0), np.empty(0))
        else:
            label = f"baselines[{key!r}]"
            evaluation.models[key] = _given_scores(evaluation, vectors[label], label)
    _remark_on_risks(evaluation, list(entries), "multiply them by 100")
    evaluation.columns = describe_columns(evaluation, X, readings[0])
    if kept is not None:
        evaluation.rows = np.flatnonzero(kept)
    by_name = dict(zip(models, readings, strict=True))
    return evaluation, _Classifiers(models, by_name, data)


def _refuse_unfit_models(models: dict[str, Any], data: FitArguments) -> None:
    """Refuse a model that cannot be fitted on a fold as it should be."""
    for name, model in models.items():
        if is_frozen(model):
            raise ValueError(
                f"{name!r} is frozen, so it cannot be fitted anew on each fold. If it "
                "has not seen these rows, use from_estimator, or give its risks as a "
                "baseline."
            )
        if data.groups is not None and misses_groups(model):
            raise ValueError(
                f"{name!r} cannot pass groups on to an estimator inside it, which "
                "would then be overconfident. Use that one by itself or at the end of "
                "a pipeline. Other wrappers need metadata routing."
            )


def _warn_of_training_rows(
    evaluation: Evaluation, models: dict[str, Any], data: FitArguments
) -> None:
    """Say so if the rows are known to be those that a model was fitted on."""
    for name, model in models.items():
        if was_fitted_on(model, data.X, data.target.labels):
            note = (
                f"{name!r} was fitted on these very rows, so its figures are too good. "
                "Use other rows, or from_cross_validation."
            )
            warn_caller(note)
            evaluation.notes.append(note)
            if name == evaluation.first_name:
                evaluation.source = "training rows"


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


def _cut_as_given(
    evaluation: Evaluation, name: str, predictions: Predictions, threshold: Any
) -> Predictions:
    """Flag the rows from a threshold, which may be a rule to apply to them."""
    if threshold is None:
        return predictions
    rows = evaluation.usable(predictions)
    target = evaluation.target.take(rows)
    label = f"The threshold of {name!r}"
    found = float(cut_off_on(target, predictions.score[rows], threshold, label))
    if is_rule(threshold):
        evaluation.remarks.append(
            f"The cut-off of {name!r} was chosen on these rows, for "
            f"{wording.rule_in_words(threshold)}. The intervals of its rates are "
            "widened for that."
        )
    return predictions._replace(
        flagged=predictions.score >= found,
        threshold=found,
        tuned_cut_off=is_rule(threshold),
    )


def _share_cut_off(evaluation: Evaluation, models: dict[str, Any]) -> None:
    """Cut each baseline that has no cut-off of its own as the first model is cut.

    Otherwise their rates would differ by the cut-off, and not by the scores.
    """
    (first, own), *baselines = evaluation.models.items()
    threshold = classifiers.threshold_to_share(models[first], own)
    if threshold is None:
        return
    shared = []
    for name, predictions in baselines:
        if not classifiers.takes_threshold(models.get(name), predictions, threshold):
            continue
        try:
            evaluation.models[name] = cut(evaluation, predictions, threshold)
        except ValueError as error:
            evaluation.notes.append(f"{name!r} cannot be cut as {first!r} is. {error}")
        else:
            shared.append(name)
    if shared and is_rule(threshold):
        has_folds = evaluation.n_folds > 1
        evaluation.remarks.append(
            f"The cut-off of {listed(shared, 10)} was also chosen for "
            f"{wording.rule_in_words(threshold)}, on "
            f"{'held-out scores' if has_folds else 'these rows'}."
        )


def _describe_models(
    evaluation: Evaluation, models: dict[str, Any], *, in_folds: bool
) -> None:
    for name, predictions in evaluation.models.items():
        if name in models:
            text = wording.describe_model(
                name, models[name], predictions, in_folds=in_folds
            )
        else:
            text = wording.describe_scores(name, predictions)
        evaluation.setup.append(text)


def _enter_short_model(
    evaluation: Evaluation,
    model: Any,
    fits: list[FoldFit],
    reading: Reading,
    data: FitArguments,
) -> None:
    """Count the columns that a model's fits chose, and keep any scorecard of it."""
    choices = [fit.chosen for fit in fits if fit.chosen is not None]
    if not choices:
        return
    hidden = hidden_levels(data.X, reading)
    evaluation.chosen = scorecard.count_choices(choices, hidden)
    if not any(fit.has_card for fit in fits):
        return
    # Each fold has a card of its own, but the one to publish is that of all rows.
    fitted = fit_clone(model, data)
    if (owner := scorecard.card_owner(fitted)) is not None:
        with unusual_values_expected():
            predictions = classifiers.predict(fitted, data.X, data.target)
        scorecard.enter_card(evaluation, owner, predictions, hidden)
