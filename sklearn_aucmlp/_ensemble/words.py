"""Learn from the labels what each word of a text column says about the outcome."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from .._network.folds import deal_folds
from .._table.readers.text import Text
from .._table.schema import Schema
from .._table.target import Target
from .._utils.typing import Array
from .data import LabelledTable

N_FOLDS = 5  # as in scikit-learn's TargetEncoder, which cross-fits for the same reason
INVERSE_PENALTY = 2.0  # the C of the logistic regression, chosen on the raw tables
# The optimiser stops as that of LogisticRegression does.
MAX_STEPS = 100
TOLERANCE = 1e-4
# The words are kept only if the held-out scores' correlation with the labels, times the
# square root of the number of rows or groups, exceeds this. For random words that
# statistic has a variance of about 2, so about 2% pass.
MIN_EVIDENCE = 3.0


def fit_word_scores(schema: Schema, X: Any, train: LabelledTable, seed: int) -> Schema:
    """Return a schema with the words' weights, and put their scores into `train`.

    A training row's score comes from a fit without that row's fold. Otherwise it would
    look better than a new row's, and the networks would trust it too much.
    """
    readers = dict(schema.readers)
    for position, reader in schema.of_type(Text).items():
        if not reader.weights:
            continue
        frame, places = schema.locate(X)
        counts = reader.word_counts(frame.column(places[position]))
        weights, score = _cross_fit(counts, train.target, seed)
        # Stored words may be private, so they are dropped unless they help.
        is_useful = _evidence(score, train.target) > MIN_EVIDENCE
        weight_of = dict(zip(reader.vocabulary, weights.tolist(), strict=True))
        readers[position] = replace(reader, weights=weight_of if is_useful else {})
        cells = train.table.numbers[:, schema.first_number(position)]
        cells[~np.isnan(cells)] = score[~np.isnan(cells)] * is_useful
    return replace(schema, readers=readers)


def _cross_fit(
    counts: sparse.csr_matrix, target: Target, seed: int
) -> tuple[Array, Array]:
    """Return the folds' mean weights (n_words,), and held-out scores (n_rows,)."""
    n_rows, n_words = counts.shape
    weights = np.zeros(n_words)
    score = np.zeros(n_rows)
    folds = deal_folds(target, N_FOLDS, seed)
    if folds is None:
        return weights, score
    row_weight = target.weight_or_ones / target.weight_or_ones.mean()
    n_folds = folds.max() + 1
    for fold in range(n_folds):
        held = folds == fold
        found = _fit_logistic(counts[~held], target.positive[~held], row_weight[~held])
        score[held] = counts[held] @ found
        weights += found / n_folds
    return weights, score


def _fit_logistic(
    counts: sparse.csr_matrix, positive: Array, row_weight: Array
) -> Array:
    """Return the coefficients of a ridge logistic regression, without its intercept.

    This is the problem that scikit-learn's LogisticRegression solves. That one swaps
    the process's warning filters as it runs, which is not safe on a thread.
    """
    share = row_weight / row_weight.sum()
    penalty = 1 / (INVERSE_PENALTY * row_weight.sum())
    transposed = counts.T

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        weights = parameters[:-1]
        intercept = parameters[-1]
        odds = counts @ weights + intercept
        loss = share @ (np.logaddexp(0, odds) - positive * odds)
        error = share * (expit(odds) - positive)
        gradient = np.append(transposed @ error + penalty * weights, error.sum())
        return loss + penalty * (weights @ weights) / 2, gradient

    start = np.zeros(counts.shape[1] + 1)
    options = {"maxiter": MAX_STEPS, "gtol": TOLERANCE, "ftol": 0}
    found = minimize(
        loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options
    )
    return found.x[:-1]


def _evidence(score: Array, target: Target) -> float:
    """Return the statistic that `MIN_EVIDENCE` limits."""
    if not np.ptp(score):
        return 0.0
    n_units = len(score) if target.groups is None else len(np.unique(target.groups))
    return float(np.corrcoef(score, target.positive)[0, 1] * np.sqrt(n_units))
