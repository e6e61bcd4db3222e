"""``ROCModelSelector()``: the classifier, extra trees and boosting, on any table."""

import pickle
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, TimeSeriesSplit

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.metrics import auc_score

rng = np.random.default_rng(0)
ALL = rng.normal(size=(30_000, 4))
RISK = expit(1.2 * ALL[:, 0] + 2.5 * (ALL[:, 1] * ALL[:, 2] > 0.3) - 2)
LABELS = rng.random(len(RISK)) < RISK
X, y, X_new, y_new = ALL[:600], LABELS[:600], ALL[-5000:], LABELS[-5000:]


def portfolio(**params):
    return ROCModelSelector(random_state=0, **params)


def prefer(name):
    """Return a criterion by which one of the three candidates wins."""
    calls = iter(np.repeat(["networks", "extra trees", "boosting"], 5))
    return lambda y_true, y_score, sample_weight=None: next(calls) == name


@pytest.mark.filterwarnings("error")
def test_it_takes_a_sorted_file_as_it_comes(library):
    shops = np.random.default_rng(0).choice([*"abcdefghijklmnopqrstuvwxyz", None], 1600)
    frame = pd.DataFrame(ALL[:1600]).add_prefix("x").assign(shop=shops, empty=np.nan)
    frame.loc[::7, "x0"], frame["x3"] = np.nan, frame["x3"] * 1e300
    order = np.r_[np.lexsort((X[:, 0], y)), 600:1600]
    table = library.read_csv(frame.iloc[order].to_csv(index=False))
    labels = LABELS[order]
    selector = portfolio().fit(table[:600], labels[:600])
    assert len(selector.blend_weights_) == len(selector.cv_results_["params"]) == 3
    assert selector.score(table[600:], labels[600:]) > 0.7
    assert selector.input_shift(table[600:])["feature"].tolist() == list(frame)
    assert selector.columns_["type"].tolist()[-2:] == ["category", "ignore"]
    assert selector.feature_names_in_.tolist() == list(frame)
    reordered = table[["shop", "x3", "x2", "x1", "x0"]]
    assert_array_equal(selector.predict_proba(reordered), selector.predict_proba(table))


def test_a_saved_portfolio_names_only_modules_that_are_to_stay():
    saved = str(pickle.dumps(portfolio().fit(X, y), protocol=2))
    modules = set(re.findall(r"sklearn_aucmlp\._selection\.(\w+)", saved))
    assert modules == {"blend", "trees", "tree_inputs"}


def test_its_errors_give_advice_that_works():
    days = [f"0{1 + i % 9}/0{1 + i % 7}/2020" for i in range(600)]
    table = pd.DataFrame({"day": days, "x": X[:, 0]})
    with pytest.raises(ValueError, match=r"(?s)'day'.*pandas.to_datetime"):
        portfolio().fit(table, y)
    table["day"] = pd.to_datetime(table["day"], dayfirst=True)
    assert portfolio().fit(table, y).score(table, y) > 0.7
    with pytest.raises(ValueError, match="param_grid needs an estimator"):
        ROCModelSelector(param_grid={"C": [1]}).fit(X, y)


def test_it_gains_on_a_table_where_near_neighbours_tell_much(data_dir):
    table = pd.read_csv(next(data_dir.glob("large/phoneme.csv*")))
    table = table.sample(frac=1, random_state=0)
    labels = table.pop("target")
    networks, blend = (
        model.fit(table[:4000], labels[:4000]).score(table[4000:], labels[4000:])
        for model in (AUCMLPClassifier(random_state=0), portfolio())
    )
    assert blend > networks + 0.005


@pytest.mark.parametrize("name", ["extra trees", "boosting"])
@pytest.mark.parametrize("pos_label", [True, False])
def test_trees_that_win_alone_rank_the_right_way(name, pos_label):
    selector = portfolio(blend=False, criterion=prefer(name), pos_label=pos_label)
    selector.fit(X, y)
    assert selector.best_params_ == {"estimator": name}
    assert selector.score(X_new, y_new) > 0.75
    risk = selector.predict_proba(X_new)[:, 1]
    assert risk.mean() == pytest.approx(y_new.mean(), abs=0.04)


def test_trees_that_win_alone_give_the_risks_of_the_population():
    selector = portfolio(blend=False, criterion=prefer("boosting"), prevalence=0.05)
    risk = selector.fit(X, y).predict_proba(X_new)[:, 1]
    weight = np.where(y_new, 0.05 / y_new.mean(), 0.95 / (1 - y_new.mean()))
    assert np.average(risk, weights=weight) == pytest.approx(0.05, abs=0.015)


def test_it_can_choose_one_on_splits_by_time_of_sparse_rows():
    thin = sparse.csr_array(ALL * (ALL > -0.5))
    selector = portfolio(blend=False, cv=TimeSeriesSplit(2)).fit(thin[:600], y)
    assert_array_equal(np.isnan(selector.oof_scores_), np.arange(600) < 200)
    assert sorted(selector.blend_weights_) == [0, 0, 1]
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
    assert_array_equal(np.isnan(found.oof_scores_), ~kept)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The cut-off")
@pytest.mark.parametrize("cv", [5, KFold(2, shuffle=True, random_state=0)])
@pytest.mark.parametrize("kind", ["text", "category", "number"])
def test_nothing_is_found_in_noise(kind, cv):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 220 if kind == "number" else 1)))
    if kind == "text":
        words = list(map("".join, rng.choice([*"aeioubdgklmnprst"], (500, 6))))
        table[1] = list(map(" ".join, rng.choice(words, (2000, 8))))
    elif kind == "category":
        table[1] = pd.Categorical(rng.integers(80, size=2000))
    labels = rng.random(2000) < 0.5
    selector = portfolio(cv=cv).fit(table, labels)
    assert selector.columns_["type"][-1] == kind
    assert selector.cv_results_["mean_test_auc"].max() < 0.55
    assert auc_score(labels, selector.oof_scores_) < 0.55


def test_boosting_stops_on_new_patients():
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(3300, 10))
    ill, patient = (
        traits[:, 0] + 2 * rng.normal(size=3300) > 0,
        np.arange(300).repeat(8),
    )
    rows = traits[patient] + rng.normal(scale=0.05, size=(2400, 10))
    selector = portfolio(blend=False, criterion=prefer("boosting"))
    selector.fit(rows, ill[patient], groups=patient)
    assert log_loss(ill[300:], selector.predict_proba(traits[300:])) < 0.69


@pytest.mark.slow
def test_a_second_worker_changes_nothing_and_undersampling_keeps_the_risks():
    rows, labels = ALL[:25_000], LABELS[:25_000]
    one, two = (portfolio(n_jobs=n).fit(rows, labels) for n in (1, 2))
    assert_array_equal(one.predict_proba(X_new), two.predict_proba(X_new))
    for model in (one, *one.best_estimator_.estimators_):
        risk = model.predict_proba(X_new)[:, 1]
        assert risk.mean() == pytest.approx(y_new.mean(), abs=0.03)


@pytest.mark.slow
def test_sparse_rows_are_never_dense_all_at_once():
    rng, (n_rows, n_columns) = np.random.default_rng(0), (25_000, 6000)
    cells = np.arange(n_rows).repeat(10), rng.integers(n_columns, size=10 * n_rows)
    rows = sparse.csr_array((rng.random(10 * n_rows), cells), (n_rows, n_columns))
    labels = rows[:, -150:].sum(axis=1) + rng.normal(size=n_rows) / 4 > 0.5
    tracemalloc.start()
    try:
        selector = portfolio(cv=2).fit(rows, labels)
        selector.predict(rows)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < n_rows * n_columns * 4 / 2  # half of a dense matrix in float32
    # The extra trees get 200 of the columns, and must find the ones that matter.
    assert selector.cv_results_["mean_test_auc"][1] > 0.7
