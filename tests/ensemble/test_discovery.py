"""Pairs of columns that the classifier finds in its own held-out mistakes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp.export import onnx_inputs, to_onnx

pytestmark = pytest.mark.filterwarnings("error", "ignore:Column")


def accounts(n_rows, seed):
    """Firms of all sizes, whose risk follows the ratio of two of their figures."""
    rng = np.random.default_rng(seed)
    size, ratio = rng.lognormal(0, 3, n_rows), rng.lognormal(0, 0.1, n_rows)
    X = pd.DataFrame({"debt": size * ratio, "assets": size, "age": rng.random(n_rows)})
    X.loc[:2, "assets"] = 0, np.nan, np.inf
    return X, rng.random(n_rows) < expit(30 * np.log(ratio))


def requests(n_rows, seed):
    """The risk follows the pair of a role and a resource, of which few are common."""
    risky = np.random.default_rng(99).random((300, 300)) < 0.5
    rng = np.random.default_rng(seed)
    role, resource = rng.zipf(1.3, (2, n_rows)) % 300
    X = pd.DataFrame({"age": rng.random(n_rows), "role": role, "resource": resource})
    X = X.astype({"role": "category", "resource": "category"})
    return X, rng.random(n_rows) < np.where(risky[role, resource], 0.85, 0.15)


def fit(*data, **params):
    return AUCMLPClassifier(random_state=0, **params).fit(*data)


@pytest.mark.parametrize(
    ("make", "n_rows", "pair"),
    [(accounts, 1500, "debt / assets"), (requests, 6000, "role & resource")],
)
def test_a_pair_is_found_saved_explained_and_exported(make, n_rows, pair):
    (X, y), (later, y_later) = make(n_rows, 0), make(2000, 1)
    model = pickle.loads(pickle.dumps(fit(X, y)))
    first = [model.pairs_[key][0] for key in ("left", "operation", "right")]
    assert " ".join(first) == pair
    assert (
        model.score(later, y_later)
        > fit(X, y, blend=False).score(later, y_later) + 0.02
    )
    risk = model.predict_proba(later)
    values, base_value, names = model.explain(later)
    assert_allclose(expit(values.sum(axis=1) + base_value), risk[:, 1])
    assert names[model.feature_importances_.argmin()] == "age"
    assert model.input_shift(later)["psi"].max() < 0.05
    assert model.set_params(warm_start=True).fit(X, y).score(later, y_later) > 0.65
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    exported = session.run(None, onnx_inputs(model, later))[1]
    assert_allclose(exported, model.predict_proba(later), rtol=0, atol=1e-7)


def test_arrays_and_validation_rows_find_pairs_too():
    (X, y), (X_val, y_val) = accounts(1500, 0), accounts(1500, 1)
    X, X_val = X.to_numpy(np.float32), X_val.to_numpy()[3:]
    model = AUCMLPClassifier(random_state=0).fit(X, y, X_val=X_val, y_val=y_val[3:])
    assert model.score(X_val, y_val[3:]) > 0.88
    thin = sparse.csr_array(X_val)
    assert_array_equal(model.predict_proba(thin), model.predict_proba(X_val))
    assert_allclose(model.explain(thin).values.toarray(), model.explain(X_val).values)


def test_a_constrained_column_joins_no_pair():
    X, y = accounts(1500, 0)
    model = fit(X, y, monotonic_cst={"debt": -1})
    rows = pd.DataFrame({"debt": np.geomspace(0.01, 100, 500), "assets": 1, "age": 0.5})
    assert (np.diff(model.predict_proba(rows)[:, 1]) <= 1e-12).all()
    with pytest.raises(ValueError, match="'debt' cannot gain a constraint"):
        fit(X, y, warm_start=True).set_params(monotonic_cst={"debt": 1}).fit(X, y)


@pytest.mark.slow
def test_noise_gives_no_pair_and_calibrated_risks():
    found, errors = [], []
    for seed, rng in enumerate(map(np.random.default_rng, range(40))):
        X = pd.DataFrame(rng.lognormal(size=(2500, 8)).round(seed % 3))
        X[["a", "b", "c"]] = rng.choice(list("abcdefghijkl"), (2500, 3))
        share = [0.5, 0.2, 0.03, 0.1][seed % 4]
        y = np.sort(rng.random(1500) < share)
        rows = np.arange(1500).repeat(1 + (seed % 5 == 0))
        model = fit(X.iloc[rows], y[rows])
        found.append(len(model.pairs_["left"]) > 0)
        errors.append(np.abs(model.predict_proba(X[1500:])[:, 1] - y.mean()).mean())
    assert np.mean(found) <= 0.05
    assert np.mean(errors) < 0.015


def test_members_side_by_side_give_the_same_model():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3))
    y = X[:, 0] + rng.normal(size=20_000) > 0
    shared, alone = fit(X, y, n_jobs=2, tol=1), fit(X, y, tol=1)
    assert_array_equal(shared.predict_proba(X), alone.predict_proba(X))
    assert shared.loss_curve_ == alone.loss_curve_
