"""The one rule for folds: shuffled, with whole groups, and no test on a copy."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from sklearn_aucmlp import ROCModelSelector, plotting
from sklearn_aucmlp.metrics import MinSensitivity

pytestmark = pytest.mark.filterwarnings("ignore:The cut-off")  # of no use on noise

rng = np.random.default_rng(0)
NOISE, COIN = rng.normal(size=(400, 6)), rng.random(400) < 0.5
TWICE = rng.permutation(np.arange(400).repeat(2))
X = rng.normal(size=(1000, 2))
y = 1.5 * X[:, 0] + rng.logistic(size=1000) > 0
FOREST = RandomForestClassifier(15, random_state=0)


def held_out_auc(model, X, y, groups=None, **params):
    selector = ROCModelSelector(model, criterion="auc", **params)
    return selector.fit(X, y, groups=groups).best_score_


@pytest.mark.parametrize(
    "cv", [3, KFold(3, shuffle=True, random_state=0), ShuffleSplit(3, random_state=0)]
)
@pytest.mark.parametrize("model", [FOREST, "auto"])
def test_noise_with_every_row_twice_stays_noise(model, cv):
    auc = held_out_auc(model, NOISE[TWICE], COIN[TWICE], cv=cv, random_state=0)
    assert auc == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pl.DataFrame,
        sparse.csr_array,
        np.ndarray.tolist,
        lambda X: np.where(X > 1, np.nan, X),
    ],
)
def test_copies_are_found_in_any_container(convert):
    auc = held_out_auc(FOREST, convert(NOISE[TWICE]), COIN[TWICE])
    assert auc == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("convert", [list, pd.Series])
def test_copies_are_found_among_texts(convert):
    words = np.random.default_rng(0).integers(3000, size=(400, 8))
    texts = [" ".join(f"w{word}" for word in words[row]) for row in TWICE]
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    assert held_out_auc(model, convert(texts), COIN[TWICE]) == pytest.approx(
        0.5, abs=0.1
    )


def test_a_copy_in_another_group_does_not_leak():
    auc = held_out_auc(FOREST, NOISE[TWICE], COIN[TWICE], np.arange(800) // 4)
    assert auc == pytest.approx(0.5, abs=0.1)


def test_copies_count_once_toward_a_confidence():
    rule = MinSensitivity(0.9, confidence=0.95)
    selector = ROCModelSelector(GaussianNB(), threshold=rule)
    with pytest.raises(ValueError, match="at least 29 positive"):
        selector.fit(NOISE[TWICE], TWICE < 20)


@pytest.mark.filterwarnings("error")
def test_a_file_sorted_by_its_best_column_gives_the_true_auc():
    order = np.argsort(X[:, 0])
    auc = held_out_auc(LogisticRegression(), X[order], y[order])
    assert auc == pytest.approx(roc_auc_score(y, X[:, 0]), abs=0.01)


def test_the_folds_follow_the_seed_and_not_the_labels_spelling():
    def scores(labels, **params):
        return ROCModelSelector(GaussianNB(), **params).fit(X, labels).oof_scores_

    assert_array_equal(scores(y), scores(y))
    assert_allclose(scores(np.where(y, "ill", "well"), pos_label="ill"), scores(y))
    assert_allclose(scores(y, pos_label=False), 1 - scores(y))
    assert not np.allclose(scores(y, random_state=1), scores(y))


def test_rows_without_weight_do_not_change_the_folds():
    kept = np.arange(1000) % 7 > 0
    found = ROCModelSelector(GaussianNB()).fit(X, y, 1.0 * kept).oof_scores_
    expected = ROCModelSelector(GaussianNB()).fit(X[kept], y[kept]).oof_scores_
    assert_allclose(found[kept], expected, rtol=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize("cv", [TimeSeriesSplit(4), LeaveOneGroupOut()])
def test_a_fold_without_events_ranks_nothing_but_counts_for_the_cut_off(cv, blend):
    site = np.arange(1000) // 200
    labels = y & (site != 2)
    quiet = 1 if isinstance(cv, TimeSeriesSplit) else 2  # the split that tests on it
    candidates = [("logistic", LogisticRegression()), ("bayes", GaussianNB())]
    selector = ROCModelSelector(
        candidates, criterion="auc", cv=cv, blend=blend, stability=1
    ).fit(X, labels, groups=site)

    folds = pd.DataFrame(selector.cv_results_).filter(regex=r"split\d_test_auc")
    assert folds.isna().any().tolist() == [k == quiet for k in range(folds.shape[1])]
    assert_allclose(selector.cv_results_["mean_test_auc"], folds.mean(axis=1))
    assert selector.best_score_ == pytest.approx(roc_auc_score(y, X[:, 0]), abs=0.03)
    assert np.isfinite(selector.comparison_["pvalue"])
    assert not np.isnan(selector.oof_scores_[site == 2]).any()
    assert recall_score(labels, selector.predict(X)) > 0.6
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    lines = plotting.SeparationDisplay.from_estimator(selector, ax=ax).ax_.lines
    assert np.isfinite(lines[0].get_ydata()).all()
