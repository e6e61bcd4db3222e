"""The networks and their kernels, through the objective that a solver sees."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp._encoding.encoder import fit_encoder
from sklearn_aucmlp._network import network, objective
from sklearn_aucmlp._network.activations import ACTIVATIONS
from sklearn_aucmlp._table.detection import learn_schema
from sklearn_aucmlp.solvers import Solver

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(size=(80, 4))
Y = NUMBERS[:, 0] + RNG.normal(size=80) > 0.5
SPARSE = sparse.csr_array(NUMBERS * (RNG.random((80, 4)) < [0.9, 0.3, 0.2, 0.1]))
FRAME = pd.DataFrame(
    {
        "curve": NUMBERS[:, 0],
        "gaps": np.where(NUMBERS[:, 1] > 1, np.nan, NUMBERS[:, 1]),
        "flag": NUMBERS[:, 2] > 0.5,
        "kind": pd.Categorical(RNG.choice(["a", "b", "c", None], 80)),
    }
)
COLUMNS = {"column_decay": 0.5, "column_dropout": 0.3}
EACH_KIND_OF_INPUT = pytest.mark.parametrize(
    ("X", "preprocessing"),
    [(NUMBERS, None), (SPARSE, None), (FRAME, "auto"), (SPARSE, "auto")],
)


def capture(X, **params):
    """Return the objective of a fit, and random float64 weights for it."""
    seen = []

    class Spy(Solver):
        def iterate(self, objective, weights, rng):
            seen.extend([objective, rng.normal(size=weights.shape) / 3])
            yield weights

    params = {"n_networks": 2, "loss": "log_loss", **params}
    model = AUCMLPClassifier(solver=Spy(), random_state=0, **params)
    model.fit(X, Y, sample_weight=1 + np.arange(80) % 3)
    return seen


def check_gradient(target, weights):
    direction = np.random.default_rng(0).normal(size=(20, *weights.shape))
    step = 1e-7 * direction
    slopes = (target.value(weights + step) - target.value(weights - step)) / 2e-7
    gradient = target.gradient(weights)
    assert_allclose((direction * gradient).sum(axis=-1), slopes, atol=1e-6)
    assert_allclose(target.gradient(weights.astype(np.float32)), gradient, atol=1e-5)


@pytest.mark.parametrize("activation", list(ACTIVATIONS))
@pytest.mark.parametrize("hidden", [(), (16,), (59,), (5, 9, 3)])
@EACH_KIND_OF_INPUT
def test_gradient_equals_finite_differences(X, preprocessing, hidden, activation):
    target, weights = capture(
        X, hidden_layer_sizes=hidden, activation=activation, preprocessing=preprocessing
    )
    check_gradient(target, weights)


@pytest.mark.parametrize("hidden", [(), (19,), (5, 3)])
@pytest.mark.parametrize(
    "params",
    [{"column_decay": 2}, {"column_dropout": 0.4}, COLUMNS | {"loss": "smooth_auc"}],
    ids=["scales", "dropout", "both"],
)
@EACH_KIND_OF_INPUT
def test_gradient_with_column_scales_and_dropout(X, preprocessing, params, hidden):
    target, weights = capture(
        X, hidden_layer_sizes=hidden, preprocessing=preprocessing, **params
    )
    check_gradient(target, weights)
    for size in (None, 40):
        for batch in target.batches(size, np.random.default_rng(0)):
            check_gradient(batch, weights)


def test_dropout_leaves_out_whole_columns_anew_in_each_batch():
    target, weights = capture(
        NUMBERS, hidden_layer_sizes=(), alpha=0, n_bins=3, column_dropout=0.25
    )
    rng = np.random.default_rng(0)
    batches = [target.batches(None, rng)[0] for _ in range(100)]
    gradients = np.concatenate([batch.gradient(weights) for batch in batches])
    (layer,) = target.problem.network.layers(gradients)
    is_unused = layer[:, :-1, 0] == 0  # The bias is last.
    for column in range(4):
        own = is_unused[:, target.problem.parametrisation.column == column]
        assert (own.all(axis=1) == own.any(axis=1)).all()
        assert own.mean() == pytest.approx(0.25, abs=0.1)
    first_network, second_network = is_unused[::2], is_unused[1::2]
    assert (first_network != second_network).any()


@pytest.mark.parametrize("loss", ["smooth_auc", "auc", "rms", "log_loss"])
@pytest.mark.parametrize("params", [{}, COLUMNS])
def test_a_population_takes_one_call(loss, params):
    target, weights = capture(FRAME, loss=loss, **params)
    population = np.stack([weights, -weights, 2 * weights])
    assert_allclose(
        target.value(population), [target.value(each) for each in population]
    )


@pytest.mark.parametrize("params", [{}, COLUMNS])
def test_chunks_of_rows_and_parts_of_networks_change_nothing(monkeypatch, params):
    target, weights = capture(FRAME, loss="smooth_auc", n_networks=5, **params)
    expected = target.value(weights), target.gradient(weights)
    monkeypatch.setattr(network, "MAX_ACTIVATIONS", 100)
    monkeypatch.setattr(objective, "MIN_WORK_PER_THREAD", 100)
    target, _ = capture(FRAME, loss="smooth_auc", n_networks=5, **params)
    assert_allclose(target.value(weights), expected[0])
    assert_allclose(target.gradient(weights), expected[1], atol=1e-12)


def test_weights_changed_in_place_are_seen():
    target, weights = capture(FRAME)
    fresh, _ = capture(FRAME)
    target.value(weights)  # The next gradient may reuse this forward pass.
    before = weights.copy()
    weights *= 2
    assert_allclose(target.gradient(before), fresh.gradient(before))
    assert_allclose(target.gradient(weights), fresh.gradient(weights))
    assert_allclose(target.value(weights), fresh.value(weights))


def test_batches_share_out_the_rows_and_hold_both_classes():
    target, _ = capture(FRAME)
    for size, count in [(20, 4), (1, Y.sum()), (None, 1)]:
        rows = [
            batch.rows[0] for batch in target.batches(size, np.random.default_rng(0))
        ]
        assert len(rows) == count
        assert sorted(np.concatenate(rows)) == list(range(80))
        assert all(0 < Y[each].mean() < 1 for each in rows)


def test_the_lookup_equals_expanded_features():
    features, _ = fit_encoder(
        learn_schema(NUMBERS, None).read(NUMBERS), 0, 4, np.random.default_rng(0)
    )
    columns = []
    for j, x in enumerate(NUMBERS.T):
        z = (x / 2 - features.curve_scaling[j, 0]) / features.curve_scaling[j, 1]
        z = z / np.sqrt(1 + (z / 3) ** 2)
        span = slice(*features.first_knot[j : j + 2])
        knots, heights = features.knots[span], features.gain[span][1:]
        assert_allclose(np.histogram(z, knots + 1e-9)[0], 20, atol=2)
        ramps = np.clip((z[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
        columns += [z[:, None], heights * ramps]
    expanded = np.hstack(columns)
    expanded -= expanded.mean(axis=0)

    layer = np.random.default_rng(0).normal(size=(expanded.shape[1] + 1, 43))
    inputs = features.encode(learn_schema(NUMBERS, None).read(NUMBERS), np.float64)
    sums = inputs.project(layer.reshape(1, -1), np.arange(80)[None], 43, False)
    assert_allclose(sums[0], expanded @ layer[:-1] + layer[-1], atol=1e-6)


@pytest.mark.parametrize("width", [1, 4, 8, 16, 32, 45])
@pytest.mark.parametrize(("n_networks", "n_lists"), [(1, 1), (3, 1), (4, 1), (4, 4)])
def test_every_kernel_of_the_first_layer_equals_a_matrix_product(
    width, n_networks, n_lists
):
    """With AVX-512, float32 and multiples of 16 units take kernels of their own."""
    rng = np.random.default_rng(0)
    schema = learn_schema(FRAME, None)
    encoder, inputs = fit_encoder(schema.read(FRAME), sum(schema.level_counts), 4, rng)
    size = inputs.n_inputs + 1
    # One unit in float64 runs the plain loops, and picks out one input.
    exact = encoder.encode(schema.read(FRAME), np.float64)
    columns = [
        exact.project(w[None], np.arange(80)[None], 1, False) for w in np.eye(size)
    ]
    rows = rng.integers(80, size=(n_lists, 37))
    expanded = np.concatenate(columns, axis=2)[0, rows]

    layers = rng.normal(size=(n_networks, size, width)).astype(np.float32)
    weights = layers.reshape(n_networks, -1)
    for tables in None, inputs.tables(weights, width):
        sums = inputs.project(weights, rows, width, True, tables)
        assert_allclose(sums, np.maximum(expanded @ layers, 0), atol=2e-5)
    delta = rng.normal(size=sums.shape).astype(np.float32)
    gradient = np.ones_like(weights)
    inputs.backproject(delta, rows, gradient)
    expected = 1 + expanded.transpose(0, 2, 1) @ delta
    assert_allclose(gradient.reshape(layers.shape), expected, atol=1e-4)


def test_the_plain_network_is_the_papers():
    model = AUCMLPClassifier(
        (9, 4),
        loss="auc",
        activation="logistic",
        alpha=0,
        n_networks=1,
        preprocessing=None,
        early_stopping=False,
        random_state=0,
    ).fit(NUMBERS, Y)
    assert [coef.shape for coef in model.coefs_] == [(1, 4, 9), (1, 9, 4), (1, 4, 2)]
    units = NUMBERS
    for coef, intercept in zip(model.coefs_, model.intercepts_, strict=True):
        units = expit(units @ coef[0] + intercept[0])
    score = (units[:, 0] - units[:, 1]) / 2 + 0.5
    assert np.corrcoef(score, model.decision_function(NUMBERS))[0, 1] > 1 - 1e-12
    assert min(model.loss_curve_) == pytest.approx(
        1 - model.score(NUMBERS, Y), abs=2e-3
    )
