"""``ROCModelSelector()``: the classifier with trees, at the selector's cut-off."""

import pickle
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import TimeSeriesSplit

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.export import onnx_inputs, to_onnx
from sklearn_aucmlp.metrics import auc_score
from sklearn_aucmlp.plotting import ROCCurvesDisplay

rng = np.random.default_rng(0)
ALL = rng.normal(size=(30_000, 4))
RISK = expit(1.2 * ALL[:, 0] + 2.5 * (ALL[:, 1] * ALL[:, 2] > 0.3) - 2)
LABELS = rng.random(len(RISK)) < RISK
X = ALL[:600]
y = LABELS[:600]
X_new = ALL[-5000:]
y_new = LABELS[-5000:]


def portfolio(**params):
    return ROCModelSelector(random_state=0, **params)


@pytest.mark.filterwarnings("error")
def test_it_takes_a_sorted_file_as_it_comes(library):
    shops = np.random.default_rng(0).choice([*"abcdefghijklmnopqrstuvwxyz", None], 1600)
    frame = pd.DataFrame(ALL[:1600]).add_prefix("x").assign(shop=shops, empty=np.nan)
    frame.loc[::7, "x0"] = np.nan
    frame["x3"] *= 1e300
    order = np.r_[np.lexsort((X[:, 0], y)), 600:1600]
    table = library.read_csv(frame.iloc[order].to_csv(index=False))
    labels = LABELS[order]
    selector = portfolio().fit(table[:600], labels[:600])
    assert len(selector.blend_weights_) == len(selector.cv_results_["params"]) == 1
    assert selector.score(table[600:], labels[600:]) > 0.7
    assert selector.input_shift(table[600:])["feature"].tolist() == list(frame)
    assert selector.columns_["type"].tolist()[-2:] == ["category", "ignore"]
    assert selector.feature_names_in_.tolist() == list(frame)
    reordered = table[["shop", "x3", "x2", "x1", "x0"]]
    assert_array_equal(selector.predict_proba(reordered), selector.predict_proba(table))


@pytest.mark.parametrize("cv", [None, 2])
def test_it_is_the_classifier_with_trees_at_the_selectors_cut_off(cv):
    selector = portfolio(cv=cv).fit(X, y)
    model = AUCMLPClassifier(blend="trees", random_state=0).fit(X, y)
    risk = model.predict_proba(X_new)
    assert_array_equal(selector.predict_proba(X_new), risk)
    assert_array_equal(selector.explain(X_new).values, model.explain(X_new).values)
    assert_array_equal(selector.risk_range(X_new), model.risk_range(X_new))
    assert_array_equal(selector.feature_importances_, model.feature_importances_)
    np.testing.assert_equal(selector.pairs_, model.pairs_)

    flagged = risk[:, 1] >= selector.threshold_
    assert selector.threshold_ == pytest.approx(y.mean(), abs=0.12)
    assert_array_equal(selector.predict(X_new), flagged)
    assert_array_equal(selector.best_estimator_.predict(X_new), model.predict(X_new))
    shift = selector.risk_shift(X_new)
    assert shift["flagged"] == flagged.mean()
    assert shift["flagged_in_fit"] == pytest.approx(flagged.mean(), abs=0.06)

    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(to_onnx(selector).SerializeToString())
    labels, exported = session.run(None, onnx_inputs(selector, X_new))
    assert_allclose(exported, risk, atol=1e-6)
    assert_array_equal(labels, flagged)


def test_as_a_candidate_it_offers_only_the_methods_that_work():
    selector = ROCModelSelector(portfolio(), cv=2).fit(X, y)
    inner = selector.best_estimator_
    assert_array_equal(selector.risk_range(X_new), inner.risk_range(X_new))
    assert not hasattr(selector, "risk_shift")


def test_the_range_of_a_frozen_winner_is_for_the_selectors_class():
    frozen = FrozenEstimator(AUCMLPClassifier(random_state=0).fit(X, y))
    selector = ROCModelSelector(frozen, pos_label=False).fit(X_new, y_new)
    lower, upper = selector.risk_range(X).T
    risk = selector.predict_proba(X)[:, 0]
    assert ((lower <= risk) & (risk <= upper)).all()


def test_its_file_names_no_other_librarys_estimator():
    saved = pickle.dumps(portfolio().fit(X, y), protocol=2)
    modules = set(re.findall(rb"c(sklearn[\w.]*)\n", saved))
    assert b"sklearn_aucmlp._classifier" in modules
    for module in modules:
        assert re.match(
            rb"sklearn_aucmlp\.(_classifier|_selector|losses|solvers)", module
        )


def test_it_takes_column_types_and_no_grid():
    days = [f"0{1 + i % 9}/0{1 + i % 7}/2020" for i in range(600)]
    table = pd.DataFrame({"day": days, "x": X[:, 0]})
    with pytest.raises(ValueError, match=r"(?s)'day'.*column_types"):
        portfolio().fit(table, y)
    selector = portfolio(column_types={"day": "%d/%m/%Y"}).fit(table, y)
    assert selector.score(table, y) > 0.7
    with pytest.raises(ValueError, match="param_grid needs an estimator"):
        ROCModelSelector(param_grid={"C": [1]}).fit(X, y)
    with pytest.raises(ValueError, match="column_types is for the portfolio"):
        ROCModelSelector(AUCMLPClassifier(), column_types={}).fit(X, y)


def test_it_works_where_joblib_prefers_processes():
    expected = portfolio().fit(X, y).predict_proba(X_new)
    with parallel_config(prefer="processes"):
        assert_array_equal(portfolio().fit(X, y).predict_proba(X_new), expected)


def test_without_a_cv_it_gives_no_figure():
    selector = portfolio().fit(X, y)
    assert np.isnan(selector.oof_scores_).all()
    assert np.isnan(selector.best_score_)
    assert np.isnan(pd.DataFrame(selector.cv_results_)["mean_test_auc"]).all()
    assert selector.comparison_ is None
    with pytest.raises(ValueError, match="Give the selector a cv"):
        ROCCurvesDisplay.from_estimator(selector)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The cut-off")
def test_with_a_cv_its_figures_do_not_flatter_noise():
    aucs = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        labels = rng.random(200) < 0.5
        selector = portfolio(cv=3).fit(rng.normal(size=(200, 10)), labels)
        aucs.append(selector.cv_results_["mean_test_auc"][0])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.035)  # two standard errors


def test_it_gains_on_a_table_of_sharp_steps():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(6000, 8))
    a, b, c, d = table[:, :4].T
    is_risky = (a > 0.3) & (b < 0.7) | (c > 1) & (d > -0.4)
    labels = rng.random(6000) < np.where(is_risky, 0.95, 0.05)
    networks, blend = (
        model.fit(table[:600], labels[:600]).score(table[600:], labels[600:])
        for model in (AUCMLPClassifier(random_state=0), portfolio())
    )
    assert blend > networks + 0.005


def test_it_is_cross_validated_on_splits_by_time_of_sparse_rows():
    thin = sparse.csr_array(ALL * (ALL > -0.5))
    selector = portfolio(cv=TimeSeriesSplit(2)).fit(thin[:600], y)
    assert_array_equal(np.isnan(selector.oof_scores_), np.arange(600) < 200)
    assert selector.score(thin[-5000:], y_new) > 0.7


@pytest.mark.filterwarnings("ignore:One class has a single row")
def test_a_first_period_with_a_single_event_is_enough():
    labels = y & (np.arange(600) >= 200) | (np.arange(600) == 0)
    assert portfolio(cv=TimeSeriesSplit(2)).fit(X, labels).n_splits_ == 2


def test_rows_without_weight_and_the_scale_of_weights_change_nothing():
    weight = np.arange(600) % 3
    kept = weight > 0
    expected = portfolio().fit(X[kept], y[kept], weight[kept])
    found = portfolio().fit(X, y, weight * 1024)
    assert_allclose(found.predict_proba(X_new), expected.predict_proba(X_new))
    assert found.threshold_ == pytest.approx(expected.threshold_)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The cut-off")
@pytest.mark.parametrize("kind", ["text", "category", "number"])
def test_nothing_is_found_in_noise(kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 220 if kind == "number" else 1)))
    if kind == "text":
        words = list(map("".join, rng.choice([*"aeioubdgklmnprst"], (500, 6))))
        table[1] = list(map(" ".join, rng.choice(words, (2000, 8))))
    elif kind == "category":
        table[1] = pd.Categorical(rng.integers(80, size=2000))
    labels = rng.random(2000) < 0.5
    selector = portfolio(cv=2).fit(table, labels)
    assert selector.columns_["type"][-1] == kind
    assert selector.cv_results_["mean_test_auc"].max() < 0.55
    assert auc_score(labels, selector.oof_scores_) < 0.55


@pytest.mark.slow
def test_sparse_rows_are_never_dense_all_at_once():
    rng = np.random.default_rng(0)
    n_rows = 25_000
    n_columns = 6000
    cells = np.arange(n_rows).repeat(10), rng.integers(n_columns, size=10 * n_rows)
    rows = sparse.csr_array((rng.random(10 * n_rows), cells), (n_rows, n_columns))
    labels = rows[:, -150:].sum(axis=1) + rng.normal(size=n_rows) / 4 > 0.5
    tracemalloc.start()
    try:
        selector = portfolio().fit(rows, labels)
        selector.predict(rows)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < n_rows * n_columns * 4 / 2  # half of a dense matrix in float32
    # The extra trees get 200 of the columns, and must find the ones that matter.
    members = selector.best_estimator_.members_
    assert members["auc"][list(members["params"]).index({"blend": "trees"})] > 0.7
