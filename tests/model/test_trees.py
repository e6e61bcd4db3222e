"""``blend="trees"``: a member of trees, with every method of the classifier."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, logit
from sklearn.metrics import log_loss

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp._ensemble import forest
from sklearn_aucmlp._ensemble.tree_inputs import Cuts, rank_numbers
from sklearn_aucmlp._model.estimator import fitted_model
from sklearn_aucmlp._model.member import Rows
from sklearn_aucmlp._table.table import Table
from sklearn_aucmlp.export import onnx_inputs, to_onnx, to_scorecard

pytestmark = pytest.mark.filterwarnings("ignore:Column .* (lies outside|is missing)")


def make_rows(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "dose": rng.normal(size=n_rows),
            "grade": rng.integers(5, size=n_rows).astype(float),
            "debt": rng.lognormal(size=n_rows).round(2),
            "shop": rng.choice([*"abcdefghijklmnop", None], n_rows),
        }
    )
    odds = np.sin(2 * X["dose"]) + X["dose"] + (X["grade"] > 2) * (X["shop"] == "a")
    X.loc[rng.random(n_rows) < 0.15, "dose"] = np.nan
    odds += 2 * X["dose"].isna() - 0.3 * X["grade"]
    return X, (rng.random(n_rows) < expit(odds)).to_numpy()


def with_trees(**params):
    return AUCMLPClassifier(blend="trees", random_state=0, **params)


def trees_of(model):
    return fitted_model(model).blend.members[-1]


def leaves(trees, table):
    """Walk each row down each tree in Python. The result is (n_trees, n_rows)."""
    inputs = trees.encoder.encode(table, np.float64)
    node = np.repeat(trees.roots.reshape(-1, 1), len(inputs), axis=1)
    while trees.child[node].any():
        cell = inputs[np.arange(len(inputs)), trees.column[node]]
        right = np.where(
            np.isnan(cell), trees.missing_goes_right[node], cell > trees.threshold[node]
        )
        node = np.where(trees.child[node], trees.child[node] + right, node)
    return node


def assert_exported(model, X):
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    _, risks = session.run(None, onnx_inputs(model, X))
    assert_allclose(risks, model.predict_proba(X), rtol=0, atol=1e-6)


def assert_adds_up(model, X):
    values, base_value, _ = model.explain(X)
    total = np.ravel(values.sum(axis=1)) + base_value
    assert_allclose(expit(total), model.predict_proba(X)[:, 1], atol=1e-9)


X, y = make_rows(700)
X_new, y_new = make_rows(3000, seed=1)


@pytest.fixture(scope="module")
def model():
    return with_trees().fit(X, y)


def test_the_trees_join_the_default_networks(model):
    networks = AUCMLPClassifier(random_state=0).fit(X, y)
    assert_array_equal(model.coefs_[0], networks.coefs_[0])
    assert model.members_["params"][-1] == {"blend": "trees"}
    assert len(model.blend_weights_) == len(networks.blend_weights_) + 1
    assert 0.05 < model.blend_weights_[-1] < 0.6
    assert model.blend_weights_.sum() == pytest.approx(1)
    assert model.members_["auc"][-1] > 0.7
    assert model.score(X_new, y_new) > networks.score(X_new, y_new) - 0.005


def test_the_kernel_agrees_with_a_walk_in_python(model):
    trees = trees_of(model)
    table = fitted_model(model).schema.read(X_new)
    votes = trees.value[leaves(trees, table)].mean(axis=0, dtype=float)
    expected = trees.line[0] * logit(votes) + trees.line[1]
    assert_allclose(trees.log_odds(Rows(table)), expected, atol=1e-12)


@pytest.mark.parametrize("direction", [0, 1])
def test_a_cut_of_ranks_parts_the_rows_as_its_cut_of_numbers_does(direction):
    rng = np.random.default_rng(0)
    column = np.r_[rng.integers(4, size=300), rng.normal(size=600) * 1e300, np.nan]
    table = Table.of_numbers(column[:, None])
    numbers = rank_numbers(table, rng.random(901) < 0.5, np.array([direction]))
    assert len(numbers) == 1 + direction
    tried = np.r_[column, -np.inf, np.inf]
    for position, number in enumerate(numbers):
        ranks = number.values(tried)
        distinct = np.unique(ranks).astype(float)
        cuts = np.r_[distinct[:-1], (distinct[:-1] + distinct[1:]) / 2]
        splits = Cuts(numbers).translate(np.full(len(cuts), position), cuts)
        for cut, threshold, missing_right, mirrored in zip(cuts, *splits, strict=True):
            right = np.where(np.isnan(tried), missing_right, tried > threshold)
            assert_array_equal(right ^ mirrored, ranks > cut)


@pytest.mark.parametrize("weight", [None, np.arange(700) % 7 + 0.1])
def test_no_leaf_has_under_five_training_rows(weight):
    model = with_trees().fit(X, y, weight)
    trees = trees_of(model)
    table = fitted_model(model).schema.read(X)
    reached = np.bincount(leaves(trees, table).ravel(), minlength=len(trees.child))
    assert reached[trees.child == 0].min() >= 5


def test_contributions_add_up_and_ignore_an_unused_column():
    table = X.assign(constant=1.0)
    model = with_trees().fit(table, y)
    assert_adds_up(model, X_new.assign(constant=1.0))
    assert not model.explain(table).values[:, -1].any()
    assert model.feature_importances_.argmax() == 0
    assert model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.slow
def test_contributions_are_close_to_exact_shapley_values(data_dir):
    table = pd.read_csv(data_dir / "paper/pimadiab.csv")
    labels = table.pop("target")
    rows = table.to_numpy()
    model = with_trees().fit(rows, labels)
    explained, background = rows[:20], rows[::8]
    exact = np.zeros(explained.shape)
    for is_known in map(np.array, itertools.product([False, True], repeat=8)):
        mixed = np.where(is_known, explained[:, None], background).reshape(-1, 8)
        worth = model.decision_function(mixed).reshape(20, -1).mean(axis=1)
        others = is_known.sum() - is_known
        factor = np.where(is_known, 1, -1) / [8 * math.comb(7, n) for n in others]
        exact += np.outer(worth, factor)
    found = model.explain(explained).values
    assert np.corrcoef(found.ravel(), exact.ravel())[0, 1] > 0.97


def test_constraints_hold_for_every_input():
    model = with_trees(monotonic_cst={"dose": 1, "grade": 1, "debt": -1}).fit(X, y)
    trees = trees_of(model)
    assert model.blend_weights_[-1] > 0
    grid = np.r_[-np.inf, np.linspace(-4, 12, 120), np.inf]
    for name, direction in model.monotonic_cst.items():
        rows = X_new.iloc[np.arange(60).repeat(len(grid))].assign(
            **{name: np.tile(grid, 60)}
        )
        alone = trees.log_odds(Rows(fitted_model(model).schema.read(rows)))
        for log_odds in (model.decision_function(rows), alone):
            assert (direction * np.diff(log_odds.reshape(60, -1))).min() > -1e-9
    # A gap has no place in the order: here it is riskier than the median.
    gaps = Rows(fitted_model(model).schema.read(X_new.assign(dose=np.nan)))
    medians = Rows(fitted_model(model).schema.read(X_new.assign(dose=0.0)))
    assert np.mean(trees.log_odds(gaps) - trees.log_odds(medians)) > 0.5


def test_onnx_agrees_also_exactly_at_the_splits(model):
    trees = trees_of(model)
    is_split = (trees.child > 0) & np.isfinite(trees.threshold)
    rows = X_new[:900].copy()
    for j, name in enumerate(["dose", "grade", "debt"]):
        at = np.resize(np.unique(trees.threshold[is_split & (trees.column == j)]), 300)
        rows[name] = np.r_[at, np.nextafter(at, np.inf), np.nextafter(at, -np.inf)]
    assert_exported(model, rows)
    assert_exported(model, X_new.assign(debt=-np.inf, grade=np.nan))


def test_it_is_saved_and_recalibrated(model):
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.predict_proba(X_new), model.predict_proba(X_new))
    rarer = y_new & (np.arange(3000) % 3 == 0)
    copy.recalibrate(X_new, rarer)
    assert copy.predict_proba(X_new)[:, 1].mean() == pytest.approx(rarer.mean())
    assert_adds_up(copy, X_new)
    assert_exported(copy, X_new)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_rows(container):
    numbers = X[["grade", "debt"]].to_numpy()
    rows = container(numbers * (numbers > 2))
    model = with_trees().fit(rows, y)
    assert sparse.issparse(model.explain(rows).values)
    assert_adds_up(model, rows)
    assert_exported(model, rows)
    assert model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("params", "keywords"),
    [
        ({}, {"X_val": X_new[:500], "y_val": y_new[:500]}),
        ({"early_stopping": False, "max_iter": 30, "tol": 0.01}, {}),
        ({"n_networks": 2}, {}),
    ],
)
def test_other_ways_to_validate_keep_the_risks_calibrated(params, keywords):
    model = with_trees(**params).fit(X, y, **keywords)
    loss = log_loss(y_new, model.predict_proba(X_new))
    assert loss < log_loss(y_new, np.full(3000, y.mean())) - 0.1


@pytest.mark.filterwarnings("ignore:One class has a single row")
@pytest.mark.parametrize("labels", [[0, 1, 0, 1], [0, 0, 0, 1]])
@pytest.mark.parametrize("column", [[1.0, 2, 3, 4], [1.0, 1, 1, 1]])
def test_a_tiny_table(column, labels):
    rows = np.array(column)[:, None]
    model = with_trees().fit(rows, labels)
    assert_adds_up(model, rows)
    assert_exported(model, rows)


def test_a_patients_rows_are_held_out_together():
    rng = np.random.default_rng(0)
    patient = np.arange(150).repeat(8)
    rows = rng.normal(size=(150, 6))[patient] + rng.normal(0, 0.01, (1200, 6))
    ill = (rng.random(150) < 0.5)[patient]
    assert with_trees().fit(rows, ill, groups=patient).members_["auc"][-1] < 0.65
    assert with_trees().fit(rows, ill).members_["auc"][-1] > 0.95


def test_threads_change_nothing_and_undersampling_keeps_the_risks(monkeypatch):
    monkeypatch.setattr(forest, "MIN_ROWS_FOR_WORKERS", 0)
    monkeypatch.setattr(forest, "MAX_ROWS", 300)
    rare = y_new & (np.arange(3000) % 5 == 0)
    one, two = (with_trees(n_jobs=n).fit(X_new, rare) for n in (1, 2))
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))
    alone = expit(trees_of(one).log_odds(Rows(fitted_model(one).schema.read(X))))
    assert alone.mean() == pytest.approx(rare.mean(), abs=0.02)


def test_what_has_no_meaning_for_trees_is_refused():
    model = with_trees(warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match="a tree is grown whole"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="needs an additive model"):
        to_scorecard(with_trees(hidden_layer_sizes=()).fit(X, y))
    with pytest.raises(ValueError, match='blend must be "auto", "trees"'):
        AUCMLPClassifier(blend="forest").fit(X, y)
