"""Fit one member: encode the rows, train its networks and calibrate their score."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from .._encoding.encoder import Encoder, encode, input_features
from .._encoding.inputs import Inputs, input_means
from .._model.blend import Blend
from .._model.calibration import IDENTITY, fit_line
from .._model.member import Member
from .._model.networks import Networks
from .._network.batches import Undersampler
from .._network.constraints import weight_signs
from .._network.folds import Folds
from .._network.network import Network
from .._network.objective import Problem, whole_objective
from .._network.parametrisation import Parametrisation
from .._network.training import History, Stopping, train
from .._network.validation import (
    Validator,
    fold_validator,
    held_out_scores,
    set_validator,
)
from .._table.target import Target
from .._utils.typing import Array
from ..metrics._auc import auc_and_errors
from ..solvers import Solver
from .data import EncodedRows
from .recipe import Recipe, count_rarer

# Unless it decides when to stop, the training loss only fills ``loss_curve_``. It is
# then measured on a sample of this many rows.
LOSS_ROWS = 1000
# With at most this many rows per input, a single row noticeably moves the inputs'
# means, so each network centres them on its own training rows. Set by judgement.
WIDE_ROWS_PER_INPUT = 10


class Runtime(NamedTuple):
    """How a member's fit runs. None of it changes the result."""

    map: Callable[..., Iterable[Any]]  # the built-in one, or a thread pool's
    advance: Callable[[str], None]  # the progress bar
    records_loss: bool  # whether to keep the loss of each epoch


class MemberFit(NamedTuple):
    """A trained member, and what the blend needs to know about its training."""

    member: Member
    # The log-odds of the validation rows if there are any, and else of the training
    # rows. Those are out of fold if folds were held out, and NaN for a row in none.
    log_odds: Array  # (n_samples,)
    # Each network's calibrated scores of the same few rows, up to a constant, in the
    # shape (n_networks, n_shared_rows). It is empty without held-out folds.
    by_network: Array
    auc: float  # of the log-odds; NaN if they are of training rows
    alpha: float = math.nan  # the weight decay that was used
    history: History | None = None  # Trees have none.


def fit_member(
    data: EncodedRows,
    folds: Folds,
    recipe: Recipe,
    rng: np.random.Generator,
    runtime: Runtime,
    previous: Networks | None = None,
) -> MemberFit:
    """Train the networks of a recipe, from scratch or from a `previous` member."""
    target = data.train.target
    n_rows = recipe.rows_for(target)
    if previous:
        n_bins = previous.n_bins
        encoder = previous.encoder
        inputs = data.inputs(encoder)
        sizes = previous.network.sizes
    else:
        n_bins = recipe.bins_for(n_rows)
        encoder = data.encoder(n_bins)
        inputs = data.inputs(encoder)
        sizes = recipe.sizes_for(n_rows, inputs.n_inputs)
    network = Network(sizes, recipe.activation)
    network.check_size(recipe.n_networks)
    folds = folds._replace(n_networks=recipe.n_networks)

    parametrisation = _parametrise(
        data=data,
        encoder=encoder,
        folds=folds,
        network=network,
        recipe=recipe,
        inputs=inputs,
    )
    if previous:
        start = previous.resume(parametrisation)
    else:
        start = parametrisation.start(network.initial_weights(recipe.n_networks, rng))
    alpha = recipe.alpha_for(n_rows, inputs.n_inputs)
    weight = np.ascontiguousarray(target.weight_or_ones, np.float64)
    undersampler = None
    if n_rows < inputs.n_rows:
        undersampler = Undersampler(target.positive, n_rows, rng)
        weight = undersampler.weights(weight)

    problem = Problem(
        network=network,
        parametrisation=parametrisation,
        loss=recipe.loss,
        inputs=inputs,
        positive=target.positive,
        weight=weight,
        folds=folds,
        decay=parametrisation.decay_rates(alpha / n_rows),
        undersampler=undersampler,
        map=runtime.map,
    )
    n_held_out = count_rarer(target) if folds.n_folds else 0
    history = _train(
        problem=problem,
        solver=recipe.solver,
        stopping=recipe.stopping_for(n_rows, n_held_out),
        start=start,
        validator=_make_validator(problem, data, encoder),
        rng=rng,
        runtime=runtime,
    )

    weights = parametrisation.weights(history.best_weights)
    layers = network.layers(weights)
    coefs = [layer[:, :-1].copy() for layer in layers]
    if encoder:
        encoder.centre_levels(coefs[0], data.schema)
    member = Networks(
        encoder=encoder,
        coefs=coefs,
        intercepts=[layer[:, -1].copy() for layer in layers],
        activation=recipe.activation,
        loss=recipe.loss,
        line=IDENTITY,
        offsets=np.zeros(recipe.n_networks),
        n_bins=n_bins,
        scales=parametrisation.scales(history.best_weights),
    )
    fit = _calibrate(member, data, problem, weights)
    return fit._replace(alpha=alpha, history=history)


def held_out_auc(score: Array, target: Target) -> float:
    """Return the AUC of the rows that have a score."""
    scored = ~np.isnan(score)
    auc, _ = auc_and_errors(target.take(scored), score[scored])
    return auc


def _parametrise(
    *,
    data: EncodedRows,
    encoder: Encoder | None,
    inputs: Inputs,
    folds: Folds,
    network: Network,
    recipe: Recipe,
) -> Parametrisation:
    """Set up a member's constraints, centring, column scales and dropout."""
    columns = input_features(encoder, data.schema)
    signs = None
    if recipe.directions is not None:
        rising = 1 if encoder is None else encoder.input_directions()
        signs = weight_signs(network, recipe.directions[columns] * rising)
    shift = np.zeros((folds.n_networks, inputs.n_inputs), np.float32)
    is_wide = inputs.n_rows <= WIDE_ROWS_PER_INPUT * inputs.n_inputs
    if encoder and folds.n_folds and is_wide:
        # Centring on all rows would leak the held-out rows into training.
        trains = folds.trains_on(np.arange(inputs.n_rows))
        shift[:] = input_means(inputs, trains / trains.sum(axis=1, keepdims=True))
    decay = recipe.column_decay_for(recipe.rows_for(data.train.target))
    shown = None
    if folds.shown is not None:
        shown = folds.shown[folds.held_out_by % len(folds.shown)]
    return Parametrisation(
        network=network,
        columns=columns,
        shift=shift,
        column_decay=decay,
        dropout=recipe.column_dropout,
        signs=signs,
        shown=shown,
    )


def _make_validator(
    problem: Problem, data: EncodedRows, encoder: Encoder | None
) -> Validator | None:
    """Return what early stopping follows, or None if no rows can validate."""
    if data.validation is None:
        return fold_validator(problem) if problem.folds.n_folds else None
    table, target = data.validation
    try:
        inputs = encode(encoder, table, np.float32)
    except ValueError as error:
        raise ValueError(f"X_val cannot be used. {error}") from error
    return set_validator(problem, inputs, target)


def _calibrate(
    member: Networks, data: EncodedRows, problem: Problem, weights: Array
) -> MemberFit:
    """Score the held-out or the given rows, and fit the member's line to them."""
    table, target = data.validation or data.train
    if problem.folds.n_folds:
        score, by_network = held_out_scores(problem, weights)
        means = by_network.mean(axis=1, dtype=np.float64)
        member = replace(member, offsets=means - means.mean())
    else:
        # Score exactly as prediction does, so that a cut-off rule holds on these rows.
        score = Blend.of_one(member).score(table)
        by_network = np.empty((0, 0))
    line = fit_line(score, target)
    slope, intercept = line
    is_held_out = problem.folds.n_folds or data.validation
    return MemberFit(
        member=replace(member, line=line),
        log_odds=slope * score + intercept,
        by_network=slope * by_network,
        auc=held_out_auc(score, target) if is_held_out else math.nan,
    )


def _train(
    *,
    problem: Problem,
    solver: Solver,
    stopping: Stopping,
    start: Array,
    validator: Validator | None,
    rng: np.random.Generator,
    runtime: Runtime,
) -> History:
    """Run the solver from `start`, and return its best parameters and its history."""
    objective = whole_objective(problem, rng)
    follows_loss = validator is None or not stopping.on_validation
    n_recorded = problem.inputs.n_rows if follows_loss else LOSS_ROWS
    recorded = objective.sample(n_recorded, rng)

    def loss_of(parameters: Array) -> float:
        return float(recorded.value(parameters).sum()) / len(parameters)

    # On a small table, validation is a sixth of the work. A member whose curve is not
    # kept, and whose patience is automatic, is validated only in every other epoch.
    is_validated = cycle([True, runtime.records_loss or not stopping.min_iter])

    def score_of(parameters: Array) -> float:
        assert validator is not None
        if not next(is_validated):
            return -math.inf
        return validator(problem.parametrisation.weights(parameters))

    return train(
        epochs=solver.iterate(objective, start.copy(), rng),
        start=start,
        loss_of=loss_of if runtime.records_loss or follows_loss else None,
        validation_score_of=score_of if validator else None,
        stopping=stopping,
        advance=runtime.advance,
    )
