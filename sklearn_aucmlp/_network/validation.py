"""Score the networks on validation rows: a set of their own, or held-out folds."""

import numpy as np

from .._encoding.inputs import DenseInputs, Inputs, input_means
from .._table.target import Target
from .._utils.typing import Array, Mask
from ..losses import Loss
from ..losses._base import check_result, checked_score
from .objective import Problem

OFFSET_ROWS = 500  # enough to compare the networks' mean scores
WATCHED_ROWS = 20_000  # of each class; more would not change when training stops


class SetValidator:
    """Validates the mean of the networks on one set of rows."""

    def __init__(self, problem: Problem, inputs: Inputs, target: Target) -> None:
        self.problem = problem
        self.inputs = inputs
        self.labels = target.positive[None], target.weight_or_ones[None]

    def result(self, weights: Array) -> float:
        network, loss, inputs = self.problem.network, self.problem.loss, self.inputs
        rows = np.arange(inputs.n_rows)[None]
        parts = [
            checked_score(loss, network.outputs(weights, inputs, rows[:, chunk])).mean(
                0
            )
            for chunk in network.chunks(len(weights), inputs.n_rows)
        ]
        return _mean_result(loss, np.concatenate(parts)[None], self.labels)


class FoldValidator:
    """Validates each network on the fold that it does not train on."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.rows, is_real = problem.folds.held_out_rows(_watched_rows(problem))
        weight = problem.weight[self.rows] * is_real
        self.labels = problem.positive[self.rows], weight

    def result(self, weights: Array) -> float:
        score = self._scores(weights, self.rows)
        return _mean_result(self.problem.loss, score, self.labels)

    def scores(self, weights: Array) -> tuple[Array, Array]:
        """Return each row's held-out score or NaN, and all networks' of some rows."""
        n_rows = self.problem.inputs.n_rows
        rows, is_real = self.problem.folds.held_out_rows(np.arange(n_rows))
        by_network = self._common_scores(weights)
        # Each network's typical score, which a pairwise loss leaves free.
        offsets = by_network.mean(axis=1, keepdims=True)
        score = self._scores(weights, rows) - (offsets - offsets.mean())
        total = np.bincount(rows[is_real], score[is_real], n_rows)
        count = np.bincount(rows[is_real], minlength=n_rows)
        return np.where(count, total, np.nan) / np.maximum(count, 1), by_network

    def _common_scores(self, weights: Array) -> Array:
        """Return every network's scores of the same few rows."""
        network, inputs = self.problem.network, self.problem.inputs
        n_rows = inputs.n_rows
        if inputs.n_inputs < n_rows:
            common = np.arange(0, n_rows, n_rows // OFFSET_ROWS + 1)[None]
            return self._scores(weights, common)
        # Rows learnt by heart score far out. New rows stay near the mean row's score.
        mean_row = DenseInputs(input_means(inputs, np.full((1, n_rows), 1 / n_rows)))
        outputs = network.outputs(weights, mean_row, np.zeros((1, 1), np.intp))
        return checked_score(self.problem.loss, outputs)

    def _scores(self, weights: Array, rows: Array) -> Array:
        problem = self.problem
        outputs = problem.network.outputs(weights, problem.inputs, rows)
        return checked_score(problem.loss, outputs)


def _watched_rows(problem: Problem) -> Array:
    """Thin out each class evenly, so that every fold keeps its share of both."""
    most = WATCHED_ROWS
    if problem.undersampler:  # or watching would cost more than training
        most = min(most, 2 * problem.undersampler.n_rows)
    if len(problem.positive) <= most:
        return np.arange(len(problem.positive))
    folds, parts = problem.folds, []
    for in_class in (problem.positive, ~problem.positive):
        step = np.count_nonzero(in_class) // most + 1
        for fold in range(folds.n_folds):
            parts.append(np.flatnonzero(in_class & (folds.of_row == fold))[::step])
    return np.sort(np.concatenate(parts))


def _mean_result(loss: Loss, score: Array, labels: tuple[Mask, Array]) -> float:
    results = loss.validation_score(score, *labels)
    if np.shape(results) != (1,):  # one result for all networks will do
        check_result(loss.validation_score, results, score.shape[:1])
    return float(np.sum(results)) / len(results)
