"""Blends of any candidates, and the built-in portfolio."""

import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, recall_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, plotting
from sklearn_aucmlp.metrics import MinSensitivity, auc_score

rng = np.random.default_rng(0)
ALL = rng.normal(size=(21_000, 4))
RISK = expit(1.2 * ALL[:, 0] + 2.5 * (ALL[:, 1] * ALL[:, 2] > 0.3) - 2)
LABELS = rng.random(len(RISK)) < RISK
X = ALL[:1000]
y = LABELS[:1000]
X_new = ALL[1000:]
y_new = LABELS[1000:]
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
    reason = "the check's test folds are copies of its training rows"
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
    tree = DecisionTreeClassifier(max_features=2)
    aucs = []
    grid = {"max_depth": [1, 2, 4], "random_state": range(10)}
    for rng in map(np.random.default_rng, range(10)):
        X = rng.normal(size=(200, 10))
        y = rng.random(200) < 0.5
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
    weight = np.arange(300) % 4
    groups = np.arange(300) // 2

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


def boosting(constraints):
    return HistGradientBoostingClassifier(max_iter=20, monotonic_cst=constraints)


def lightgbm(constraints):
    module = pytest.importorskip("lightgbm")
    return module.LGBMClassifier(monotone_constraints=constraints, n_jobs=1, verbose=-1)


@pytest.mark.parametrize("make_other", [boosting, lightgbm])
def test_a_blend_keeps_its_candidates_constraints_or_is_refused(make_other):
    frame = pd.DataFrame(X, columns=list("abcd"))
    ours = AUCMLPClassifier(4, n_networks=2, monotonic_cst={"b": 1}, random_state=0)
    for other in (RidgeClassifier(), make_other(None), make_other([0, -1, 0, 0])):
        with pytest.raises(ValueError, match="different monotonic constraints"):
            blend([("ours", make_pipeline(ours)), ("other", other)]).fit(frame, y)
    selector = blend([("ours", ours), ("other", make_other([0, 1, 0, 0]))], cv=2)
    selector.fit(frame, y)
    risks = [selector.predict_proba(frame.assign(b=b))[:, 1] for b in (-2, -1, 0, 1, 2)]
    assert (np.diff(risks, axis=0) >= 0).all()


@pytest.mark.parametrize("make_model", [boosting, lightgbm])
def test_a_constraint_on_the_other_class_is_refused(make_model):
    selector = ROCModelSelector(make_model([1, 0, 0, 0]))
    with pytest.raises(ValueError, match=r"probability of 'no', not .* y == 'Yes'"):
        selector.fit(X, np.where(y, "Yes", "no"))
