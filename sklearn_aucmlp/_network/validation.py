"""Score the networks on validation rows: a separate set, or their held-out folds.

Early stopping follows a *validator*: a function from the weights of all networks, of
shape (n_networks, n_weights), to one result, of which higher is better.
"""

from collections.abc import Callable

import numpy as np

from .._encoding.inputs import DenseInputs, Inputs, input_means
from .._table.target import Target
from .._utils.typing import Array, Mask
from ..losses import Loss
from ..losses._base import check_result, checked_score
from .objective import Problem

# These two limits only save time. This many rows are enough to compare the networks'
# mean scores.
MAX_SHARED_ROWS = 500
# Scoring more rows of each class would not change when training stops.
MAX_MONITORED_ROWS = 20_000

Validator = Callable[[Array], float]


def set_validator(problem: Problem, inputs: Inputs, target: Target) -> Validator:
    """Validate the networks' mean score on a separate set of rows."""
    rows = np.arange(inputs.n_rows)[None]
    loss = problem.loss
    positive = target.positive[None]
    weight = target.weight_or_ones[None]

    def validate(weights: Array) -> float:
        score = _scores(problem, weights, inputs, rows).mean(axis=0)
        return _mean_result(loss, score[None], positive, weight)

    return validate


def fold_validator(problem: Problem) -> Validator:
    """Validate each network on the fold that it does not train on."""
    rows, is_real = problem.folds.held_out_rows(_monitored_rows(problem))
    positive = problem.positive[rows]
    weight = problem.weight[rows] * is_real

    def validate(weights: Array) -> float:
        score = _scores(problem, weights, problem.inputs, rows)
        return _mean_result(problem.loss, score, positive, weight)

    return validate


def held_out_scores(problem: Problem, weights: Array) -> tuple[Array, Array]:
    """Return the out-of-fold scores, which weigh and calibrate the blend.

    Returns
    -------
    held_out : ndarray of shape (n_samples,)
        Each row's mean score from the networks that held it out; NaN if none did.
    shared : ndarray of shape (n_networks, n_shared_rows)
        Every network's scores of the same few rows.
    """
    inputs = problem.inputs
    n_rows = problem.inputs.n_rows
    rows, is_real = problem.folds.held_out_rows(np.arange(n_rows))
    shared_inputs, shared_rows = _shared_rows(inputs)
    shared = _scores(problem, weights, shared_inputs, shared_rows)
    # A pairwise loss ignores a constant added to a network's scores. So give the
    # networks the same mean score before their folds are pooled.
    offsets = shared.mean(axis=1, keepdims=True)
    offsets -= offsets.mean()
    score = _scores(problem, weights, inputs, rows) - offsets
    total = np.bincount(rows[is_real], score[is_real], n_rows)
    count = np.bincount(rows[is_real], minlength=n_rows)
    return np.where(count, total, np.nan) / np.maximum(count, 1), shared


def _scores(problem: Problem, weights: Array, inputs: Inputs, rows: Array) -> Array:
    """Return the scores of some rows, of shape (n_networks, n_rows)."""
    return checked_score(problem.loss, problem.network.outputs(weights, inputs, rows))


def _shared_rows(inputs: Inputs) -> tuple[Inputs, Array]:
    """Return inputs, and a few rows of them, on which to compare the networks."""
    n_rows = inputs.n_rows
    if inputs.n_inputs < n_rows:
        return inputs, np.arange(0, n_rows, n_rows // MAX_SHARED_ROWS + 1)[None]
    # With more inputs than rows, a network memorises its training rows and gives them
    # extreme scores. New rows score close to the mean row, so use that instead.
    mean_row = input_means(inputs, np.full((1, n_rows), 1 / n_rows))
    return DenseInputs(mean_row), np.zeros((1, 1), np.intp)


def _monitored_rows(problem: Problem) -> Array:
    """Return the rows that early stopping scores in each epoch.

    Each class is thinned out evenly, so that every fold keeps its share of both.
    """
    limit = MAX_MONITORED_ROWS
    folds = problem.folds
    parts = []
    if problem.undersampler:  # Otherwise validation would cost more than training.
        limit = min(limit, 2 * problem.undersampler.n_rows)
    if len(problem.positive) <= limit:
        return np.arange(len(problem.positive))
    for in_class in (problem.positive, ~problem.positive):
        step = np.count_nonzero(in_class) // limit + 1
        for fold in range(folds.n_folds):
            parts.append(np.flatnonzero(in_class & (folds.of_row == fold))[::step])
    return np.sort(np.concatenate(parts))


def _mean_result(loss: Loss, score: Array, y: Mask, weight: Array) -> float:
    results = loss.validation_score(score, y, weight)
    if np.shape(results) != (1,):  # A loss may also give one result for all networks.
        check_result(loss.validation_score, results, score.shape[:1])
    return float(np.add.reduce(results)) / len(results)
