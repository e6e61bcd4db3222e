"""Models that choose their columns by the labels must not believe their choice."""

import numpy as np
import pytest
from loans import loans
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, logit
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.pipeline import make_pipeline

from sklearn_aucmlp import AUCMLPClassifier, ScorecardClassifier
from sklearn_aucmlp.metrics import MinSensitivity

X, y = loans(900)
each_kind = pytest.mark.parametrize("kind", [AUCMLPClassifier, ScorecardClassifier])


def used_columns(model):
    return model.columns_["feature"][model.columns_["type"] != "ignore"].tolist()


@pytest.mark.parametrize("blend", ["auto", "trees", False])
def test_the_best_columns_are_kept_and_the_others_are_not_needed(blend):
    model = AUCMLPClassifier(blend=blend, max_columns=2, random_state=0).fit(X, y)
    assert used_columns(model) == ["age", "debt"]
    assert_array_equal(model.predict_proba(X[["debt", "age"]]), model.predict_proba(X))
    assert not model.explain(X).values[:, 2:].any()


def test_kept_columns_count_toward_the_limit():
    model = AUCMLPClassifier(max_columns=2, keep_columns=["noise"], random_state=0)
    assert used_columns(model.fit(X, y)) == ["debt", "noise"]


def test_two_measures_of_one_thing_are_not_both_chosen():
    twice = X.assign(cents=100 * X["debt"] + X["noise"])
    model = AUCMLPClassifier(max_columns=3, random_state=0).fit(twice, y)
    assert len({"debt", "cents"} & set(used_columns(model))) == 1


def test_a_limit_that_does_not_bind_changes_nothing():
    free = AUCMLPClassifier(random_state=0).fit(X, y)
    limited = AUCMLPClassifier(max_columns=5, random_state=0).fit(X, y)
    assert_allclose(limited.predict_proba(X), free.predict_proba(X))


def test_what_cannot_be_shortened_is_refused():
    model = AUCMLPClassifier(max_columns=2, warm_start=True)
    with pytest.raises(ValueError, match="dense table"):
        model.fit(sparse.csr_array(np.eye(40)), [0, 1] * 20)
    with pytest.raises(ValueError, match="warm_start cannot continue with max_columns"):
        model.fit(X, y).fit(X, y)


def wide_table(n_rows, strength, rng):
    X = rng.normal(size=(n_rows, 300))
    return X, rng.random(n_rows) < expit(strength * (X[:, 0] + X[:, 1]))


@pytest.mark.slow
@each_kind
def test_noise_gives_far_flatter_risks_than_after_a_naive_choice(kind):
    naive = make_pipeline(SelectKBest(k=5), AUCMLPClassifier(random_state=0))
    spreads = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        table = wide_table(200, 0, rng)
        new, _ = wide_table(2000, 0, rng)
        models = kind(max_columns=5, random_state=seed), naive
        spreads.append([m.fit(*table).predict_proba(new)[:, 1].std() for m in models])
    spread, naive_spread = np.mean(spreads, axis=0)
    assert spread < naive_spread / 3


@pytest.mark.slow
@each_kind
def test_two_useful_columns_give_calibrated_risks_and_the_sensitivity(kind):
    slopes, sensitivities = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        model = kind(max_columns=5, threshold=MinSensitivity(0.9), random_state=seed)
        model.fit(*wide_table(200, 1.2, rng))
        new, truth = wide_table(4000, 1.2, rng)
        log_odds = logit(model.predict_proba(new)[:, [1]])
        slopes.append(LogisticRegression().fit(log_odds, truth).coef_.item())
        sensitivities.append(recall_score(truth, model.predict(new)))
    assert 0.8 < np.median(slopes) < 1.25
    assert 0.88 < np.mean(sensitivities) < 0.94
