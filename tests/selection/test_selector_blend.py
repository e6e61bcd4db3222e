"""Blends of any candidates, and the built-in portfolio."""

import io
import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, plotting
from sklearn_aucmlp.metrics import MinSensitivity, auc_score

rng = np.random.default_rng(0)
ALL = rng.normal(size=(21_000, 4))
RISK = expit(1.2 * ALL[:, 0] + 2.5 * (ALL[:, 1] * ALL[:, 2] > 0.3) - 2)
LABELS = rng.random(len(RISK)) < RISK
X, y, X_new, y_new = ALL[:1000], LABELS[:1000], ALL[1000:], LABELS[1000:]
CANDIDATES = [
    ("ridge", RidgeClassifier()),
    ("forest", RandomForestClassifier(30, min_samples_leaf=3, random_state=0)),
]


class FailsOnAllRows(GaussianNB):
    def fit(self, X, y):
        if len(y) == 1000:
            raise MemoryError("too many rows")
        return super().fit(X, y)


def blend(candidates=CANDIDATES, **params):
    return ROCModelSelector(candidates, blend=True, **params)


def expected_failures(selector):
    reason = "a weight and a repeated row fall into different folds"
    kinds = "dense", "sparse"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@pytest.mark.slow
@parametrize_with_checks(
    [
        ROCModelSelector(threshold=0.5, cv=2),
        blend([("a", GaussianNB()), ("b", RidgeClassifier())], threshold=0.5, cv=2),
    ],
    expected_failed_checks=expected_failures,
)
@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("pos_label", [True, False])
def test_a_blend_beats_its_parts_is_calibrated_and_meets_its_rule(pos_label):
    selector = blend(threshold=MinSensitivity(0.9), pos_label=pos_label).fit(X, y)
    single = ROCModelSelector(CANDIDATES, pos_label=pos_label).fit(X, y)
    assert selector.blend_weights_.sum() == pytest.approx(1)
    assert selector.blend_weights_.min() > 0.1
    assert selector.best_params_ == single.best_params_
    assert single.blend_weights_.tolist() == [0, 1]
    assert selector.score(X_new, y_new) > single.score(X_new, y_new)
    assert log_loss(y_new, selector.predict_proba(X_new)) < log_loss(
        y_new, single.predict_proba(X_new)
    )
    found = recall_score(y_new, selector.predict(X_new), pos_label=pos_label)
    assert found == pytest.approx(0.9, abs=0.04)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The cut-off")
def test_thirty_candidates_find_nothing_in_noise():
    tree, aucs = DecisionTreeClassifier(max_features=2), []
    grid = {"max_depth": [1, 2, 4], "random_state": range(10)}
    for rng in map(np.random.default_rng, range(10)):
        X, y = rng.normal(size=(200, 10)), rng.random(200) < 0.5
        aucs.append(auc_score(y, blend(tree, param_grid=grid).fit(X, y).oof_scores_))
    assert np.mean(aucs) < 0.55


@pytest.mark.parametrize("failing", [LogisticRegression(tol=-1), FailsOnAllRows()])
def test_a_candidate_that_fails_drops_out_alone(failing):
    with pytest.warns(FitFailedWarning, match="1 of 3 candidates failed"):
        selector = blend([("bad", failing), *CANDIDATES]).fit(X, y)
    assert_allclose(selector.blend_weights_, [0, *blend().fit(X, y).blend_weights_])


def test_a_blend_with_lightgbm_takes_a_frame_with_categories():
    lightgbm = pytest.importorskip("lightgbm")
    frame = (
        pd.DataFrame(ALL)
        .add_prefix("x")
        .assign(x0=pd.qcut(ALL[:, 0], 9, labels=list("abcdefghi")))
    )
    candidates = [
        ("ours", AUCMLPClassifier(blend=False, random_state=0)),
        ("lgbm", lightgbm.LGBMClassifier(num_leaves=7, n_jobs=1, verbose=-1)),
    ]
    selector = blend(candidates).fit(frame[:1000], y)
    assert selector.blend_weights_.min() > 0
    assert selector.score(frame[1000:], y_new) > 0.75


@pytest.mark.parametrize("candidates", ["auto", CANDIDATES])
def test_workers_memory_and_a_pickle_change_nothing(candidates, tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    weight, groups = np.arange(300) % 4, np.arange(300) // 2

    def fitted(**params):
        return blend(candidates, cv=2, random_state=0, **params).fit(
            X[:300], y[:300], weight, groups=groups
        )

    expected = fitted().predict_proba(X)
    with (
        distributed.Client(
            processes=False, dashboard_address="127.0.0.1:0", n_workers=1
        ),
        parallel_config(backend="dask"),
    ):
        assert_allclose(
            fitted(n_jobs=2, verbose=1, memory=tmp_path).predict_proba(X), expected
        )
    assert "100%" in capsys.readouterr().err
    assert_allclose(
        pickle.loads(pickle.dumps(fitted(memory=tmp_path))).predict_proba(X), expected
    )


def test_the_displays_draw_the_blend_first_and_explain_says_why_not():
    selector = blend().fit(X, y)
    for name in "ROCCurvesDisplay", "SeparationDisplay", "ROCDifferencesDisplay":
        ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
        display = getattr(plotting, name).from_estimator(selector, ax=ax)
        assert display.names == ["blend", "forest", "ridge"]
    with pytest.raises(AttributeError, match="A blend of candidates has no explain"):
        selector.explain(X)


def test_the_portfolio_takes_a_sorted_file_as_it_comes(library):
    frame = (
        pd.DataFrame(ALL[:1600])
        .add_prefix("x")
        .assign(
            shop=rng.choice([*"abcdefghijklmnopqrstuvwxyz", None], 1600), empty=np.nan
        )
    )
    frame.loc[::7, "x0"], frame["x3"] = np.nan, frame["x3"] * 1e300
    order = np.r_[np.lexsort((ALL[:600, 0], LABELS[:600])), 600:1600]
    table, labels = (
        library.read_csv(frame.iloc[order].to_csv(index=False)),
        LABELS[order],
    )
    with warnings.catch_warnings(action="error"):
        selector = ROCModelSelector(random_state=0).fit(table[:600], labels[:600])
    assert len(selector.blend_weights_) == len(selector.cv_results_["params"]) == 4
    assert selector.score(table[600:], labels[600:]) > 0.7
    assert selector.input_shift(table[600:])["feature"].tolist() == list(frame)
    assert selector.feature_names_in_.tolist() == list(frame)
    # A saved portfolio names these modules, so they must stay importable.
    modules = set(
        re.findall(r"sklearn_aucmlp\._selection\.\w+", str(pickle.dumps(selector, 2)))
    )
    assert modules == {f"sklearn_aucmlp._selection.{m}" for m in ("blend", "portfolio")}


def test_the_portfolio_gives_the_classifiers_messages():
    table = pd.read_csv(io.StringIO("day,x\n" + "2020-01-31,1\n2020-02-01,2\n" * 9))
    with pytest.raises(ValueError, match=r"^Column 'day' of X holds dates"):
        ROCModelSelector().fit(table, table["x"])
    with pytest.raises(ValueError, match="param_grid needs an estimator"):
        ROCModelSelector(param_grid={"C": [1]}).fit(X, y)


def test_the_portfolio_can_choose_one_on_splits_by_time_of_sparse_rows():
    thin = sparse.csr_array(ALL * (ALL > -0.5))
    selector = ROCModelSelector(blend=False, cv=TimeSeriesSplit(2), random_state=0).fit(
        thin[:600], y[:600]
    )
    assert_array_equal(np.isnan(selector.oof_scores_), np.arange(600) < 200)
    assert sorted(selector.blend_weights_) == [0, 0, 0, 1]
    assert selector.score(thin[1000:], y_new) > 0.7
