"""Build an `Evaluation` from scores, from fitted models or by cross-validation."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._cv import splits
from .._cv.data import FitArguments, check_data
from .._cv.fit_keywords import misses_groups, warn_if_unweighted
from .._cv.fitting import fit_clone
from .._cv.nested import is_frozen, own_pos_label, own_values
from .._cv.reading import Reading, decide_readings
from .._estimator.base import was_fitted_on
from .._table.rows import filled_rows, keep_rows
from .._utils.caller import unusual_values_expected, warn_caller
from .._utils.parameters import is_auto
from .._utils.spelling import listed
from .._utils.typing import Mask
from ..metrics._rules import Rule, is_rule
from ..metrics._threshold import cut_off_on
from . import arguments, classifiers, scorecard, wording
from .arguments import Arguments, Entries, check_order, new_evaluation, read_target
from .columns import describe_columns, hidden_levels
from .cross_validation import FoldFit, enter_folds, fit_folds
from .cut_offs import cut
from .evaluation import Evaluation, Predictions
from .inputs import (
    Probability,
    Vectors,
    for_each,
    named_scores,
    read_scores,
    with_risks,
)
from .stability import sample_rows

Thresholds: TypeAlias = float | Rule | Mapping[str, float | Rule]


class _Classifiers(NamedTuple):
    """A report's classifiers by name, with how they read the data that they share."""

    models: dict[str, BaseEstimator]
    readings: dict[str, Reading]
    data: FitArguments


def from_scores(
    given: Arguments,
    y_score: Vectors,
    threshold: Thresholds | None,
    probability: Probability | Mapping[str, Probability],
) -> Evaluation:
    """Evaluate scores that were made elsewhere."""
    scores = named_scores(y_score, "model")
    names = [each.name for each in scores]
    check_order(given, {each.argument: each.values for each in scores})
    evaluation = new_evaluation(
        given, read_target(given), first_name=names[0], source="given scores"
    )
    thresholds = for_each(threshold, "threshold", names, None)
    kinds = for_each(probability, "probability", names, "auto")
    for name, argument, values in scores:
        predictions = _given_scores(evaluation, values, argument, kinds[name])
        if name == evaluation.first_name and np.isnan(predictions.score).any():
            raise ValueError(
                f"{argument} contains NaN or a missing value. Only the scores that "
                "the first one is compared with may have any."
            )
        predictions = _cut_as_given(evaluation, name, predictions, thresholds[name])
        evaluation.models[name] = predictions
        evaluation.setup.append(wording.describe_scores(name, predictions))
    guessed = [name for name in names if is_auto(kinds[name])]
    _remark_on_risks(evaluation, guessed, "pass probability=False")
    return evaluation


def from_fitted(given: Arguments, entries: Entries, X: Any) -> Evaluation:
    """Evaluate fitted models, and any vectors among the `entries`, on a test set."""
    first = entries.first_name
    kept = filled_rows(X, given.y)
    evaluation, (models, readings, data) = _start(
        given, entries, X, kept=kept, are_fitted=True
    )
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
        scorecard.enter_card(evaluation, owner, evaluation.first, hidden)
    return evaluation


def from_folds(
    given: Arguments,
    entries: Entries,
    X: Any,
    *,
    cv: Any,
    seed: int | np.random.RandomState | None,
    n_jobs: int | None,
    verbose: int,
) -> Evaluation:
    """Evaluate models by fitting them anew on each fold."""
    first = entries.first_name
    model = entries.by_name[first]
    if given.prevalence is None and (own := own_values(model, "prevalence")):
        # The model's prevalence says how these very rows were sampled.
        given = given._replace(prevalence=own[0])
    kept = filled_rows(X, given.y)
    evaluation, (models, readings, data) = _start(
        given, entries, X, kept=kept, are_fitted=False
    )
    _refuse_unfit_models(models, data)
    cv = splits.renumber_splits(cv, kept)
    folds = splits.make_splits(cv, data, seed)
    splits.refuse_split_groups(folds, data.target)
    warn_if_unweighted(models.items(), data.target.weight)

    fold_models = {name: reading.fold_model for name, reading in readings.items()}
    sampled = sample_rows(data.target, folds)
    fits = fit_folds(
        fold_models, data, splits=folds, sampled=sampled, n_jobs=n_jobs, verbose=verbose
    )
    enter_folds(evaluation, data, splits=folds, sampled=sampled, fits=fits)
    _share_cut_off(evaluation, models)
    _describe_models(evaluation, models, in_folds=True)
    evaluation.setup.append(wording.describe_folds(cv, seed))
    _enter_short_model(
        evaluation, model, fits=fits[first], reading=readings[first], data=data
    )
    return evaluation


def _start(
    given: Arguments, entries: Entries, X: Any, *, kept: Mask | None, are_fitted: bool
) -> tuple[Evaluation, _Classifiers]:
    """Check the arguments, and describe the columns that the first model reads.

    Only the `kept` rows are used. The evaluation has the predictions of the baselines
    that are vectors. Those of the classifiers are empty, and hold their places in the
    order that the tables show.
    """
    first = entries.first_name
    models = {}
    vectors = {}
    for name, entry in entries.by_name.items():
        if classifiers.is_model(entry):
            models[name] = entry
        else:
            vectors[_as_argument(name)] = entry
    check_order(given, {"X": X, **vectors})
    X = keep_rows(X, kept)
    vectors = keep_rows(vectors, kept)
    given = Arguments(**keep_rows(given._asdict(), kept))
    if given.pos_label is None:
        given = given._replace(pos_label=own_pos_label(models[first]))

    target = read_target(given)
    decided = decide_readings(models.values(), X, target, are_fitted=are_fitted)
    readings = dict(zip(models, decided, strict=True))
    data = check_data(X, target, given.groups, decided)
    evaluation = new_evaluation(
        given, data.target, first_name=first, source="test set", copies=data.copies
    )
    for name in entries.by_name:
        if name in models:
            arguments.refuse_other_pos_label(name, models[name], data.target)
            predictions = Predictions(score=np.empty(0), ranking=np.empty(0))
        else:
            argument = _as_argument(name)
            predictions = _given_scores(evaluation, vectors[argument], argument)
        evaluation.models[name] = predictions
    _remark_on_risks(evaluation, list(entries.by_name), "multiply them by 100")
    evaluation.columns = describe_columns(evaluation, X, readings[first])
    if kept is not None:
        evaluation.rows = np.flatnonzero(kept)
    return evaluation, _Classifiers(models=models, readings=readings, data=data)


def _as_argument(baseline: str) -> str:
    """Return what a message calls a baseline."""
    return f"baselines[{baseline!r}]"


def _refuse_unfit_models(models: dict[str, BaseEstimator], data: FitArguments) -> None:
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
    evaluation: Evaluation, models: dict[str, BaseEstimator], data: FitArguments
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
    evaluation: Evaluation,
    values: ArrayLike,
    label: str,
    probability: Probability = "auto",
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
    evaluation: Evaluation,
    name: str,
    predictions: Predictions,
    threshold: float | Rule | None,
) -> Predictions:
    """Flag the rows from a threshold, which may be a rule to apply to them."""
    if threshold is None:
        return predictions
    rows = evaluation.usable(predictions)
    target = evaluation.target.take(rows)
    label = f"The threshold of {name!r}"
    found = float(cut_off_on(target, predictions.score[rows], threshold, label))
    if isinstance(threshold, Rule):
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


def _share_cut_off(evaluation: Evaluation, models: dict[str, BaseEstimator]) -> None:
    """Cut each baseline that has no cut-off of its own as the first model is cut.

    Otherwise their rates would differ by the cut-off, and not by the scores.
    """
    first = evaluation.first_name
    threshold = classifiers.threshold_to_share(models[first], evaluation.first)
    if threshold is None:
        return
    shared = []
    for name, predictions in evaluation.baselines.items():
        if not classifiers.takes_threshold(models.get(name), predictions, threshold):
            continue
        try:
            evaluation.models[name] = cut(evaluation, predictions, threshold)
        except ValueError as error:
            evaluation.notes.append(f"{name!r} cannot be cut as {first!r} is. {error}")
        else:
            shared.append(name)
    if shared and isinstance(threshold, Rule):
        has_folds = evaluation.n_folds > 1
        evaluation.remarks.append(
            f"The cut-off of {listed(shared, 10)} was also chosen for "
            f"{wording.rule_in_words(threshold)}, on "
            f"{'held-out scores' if has_folds else 'these rows'}."
        )


def _describe_models(
    evaluation: Evaluation, models: dict[str, BaseEstimator], *, in_folds: bool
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
    model: BaseEstimator,
    *,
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
