"""Build an `Evaluation` from scores, from fitted models or by cross-validation."""

from typing import Any

import numpy as np

from .._cv import splits
from .._cv.data import FitArguments, check_data
from .._cv.fit_keywords import warn_if_unweighted
from .._cv.nested import is_frozen, own_pos_label, own_values
from .._table.rows import filled_rows, keep_rows
from .._utils.spelling import listed
from .._utils.typing import Mask
from ..metrics._rules import is_rule
from ..metrics._threshold import cut_off_on
from . import arguments, classifiers
from .arguments import Arguments, check_order, new_evaluation, read_target
from .columns import describe_columns
from .cross_validation import enter_folds, fit_folds
from .evaluation import Evaluation, Predictions
from .inputs import for_each, named_scores, read_scores, with_risks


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
        evaluation.models[name] = _cut(evaluation, name, predictions, thresholds[name])
    guessed = [name for name in scores if isinstance(kinds[name], str)]
    _remark_on_risks(evaluation, guessed, "pass probability=False")
    return evaluation


def from_fitted(given: Arguments, entries: dict[str, Any], X: Any) -> Evaluation:
    """Evaluate fitted models, and any vectors among the `entries`, on a test set."""
    evaluation, models, data = _start(given, entries, X, filled_rows(X, given.y))
    if given.prevalence is None:
        arguments.refuse_enriched_rows(data.target, next(iter(models.values())))
    for key, model in models.items():
        try:
            evaluation.models[key] = classifiers.predict(model, data.X, data.target)
        except ValueError as error:
            error.args = (f"{key!r} cannot be tested. {error}",)
            raise
    return evaluation


def from_folds(
    given: Arguments,
    entries: dict[str, Any],
    X: Any,
    cv: Any,
    seed: Any,
    n_jobs: int | None,
    verbose: int,
) -> Evaluation:
    """Evaluate models by fitting them anew on each fold."""
    first, kept = next(iter(entries.values())), filled_rows(X, given.y)
    if given.prevalence is None and (own := own_values(first, "prevalence")):
        # The model's prevalence says how these very rows were sampled.
        given = given._replace(prevalence=own[0])
    evaluation, models, data = _start(given, entries, X, kept)
    if frozen := [key for key, model in models.items() if is_frozen(model)]:
        raise ValueError(
            f"{frozen[0]!r} is frozen, so it cannot be fitted anew on each fold. If it "
            "has not seen these rows, use from_estimator, or give its risks as a "
            "baseline."
        )
    cv = splits.renumber_splits(cv, kept)
    folds = splits.make_splits(cv, data, seed)
    splits.refuse_split_groups(folds, data.target)
    if splits.is_fold_count(cv):
        evaluation.setup["Seed of the folds"] = repr(seed or 0)
    elif hasattr(cv, "split"):
        evaluation.setup["Folds"] = repr(cv)
    warn_if_unweighted(models.items(), data.target.weight)
    fits = fit_folds(models, data, folds, n_jobs, verbose)
    enter_folds(evaluation, data, folds, fits)
    return evaluation


def _start(
    given: Arguments, entries: dict[str, Any], X: Any, kept: Mask | None
) -> tuple[Evaluation, dict[str, Any], FitArguments]:
    """Return an evaluation, the classifiers by name, and the data for them.

    The evaluation has the predictions of the baselines that are vectors. Those of the
    classifiers are empty, and only keep their places in the order.
    """
    model = next(iter(entries.values()))
    models = {key: each for key, each in entries.items() if classifiers.is_model(each)}
    vectors = {f"baselines[{k!r}]": v for k, v in entries.items() if k not in models}
    check_order(given, {"X": X, **vectors})
    X, vectors = keep_rows(X, kept), keep_rows(vectors, kept)
    given = Arguments(**keep_rows(given._asdict(), kept))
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
        evaluation.rows = np.flatnonzero(kept)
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
    target, score = evaluation.target.take(rows), predictions.score[rows]
    cut = float(cut_off_on(target, score, threshold, f"The threshold of {name!r}"))
    flagged, is_tuned = predictions.score >= cut, is_rule(threshold)
    return predictions._replace(flagged=flagged, threshold=cut, tuned_cut_off=is_tuned)
