"""Rare outcomes, tiny classes and copied rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp._ensemble.weights import blend_weights
from sklearn_aucmlp._model.calibration import (
    IDENTITY,
    Calibration,
    fit_curvature,
)
from sklearn_aucmlp._network.batches import Undersampler
from sklearn_aucmlp._table.detection import learn_schema
from sklearn_aucmlp._table.repeats import copy_groups
from sklearn_aucmlp._table.target import Target
from sklearn_aucmlp.metrics import TopShare


def linear(X):
    return X[:, :5] @ [0.8, 0.7, 0.6, 0.5, 0.4]


def curved(X):
    return (
        1.2 * abs(X[:, 0])
        + 0.8 * X[:, 1] * X[:, 2]
        + 1.5 * (X[:, 3] > 1)
        + 0.6 * X[:, 4]
    )


@pytest.mark.slow
@pytest.mark.parametrize("signal", [linear, curved])
def test_the_top_rows_get_their_true_risk_and_their_share(signal):
    n = 100_000
    results = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(2 * n, 20))
        odds = signal(X)
        true = expit(
            odds + brentq(lambda a, z: expit(z + a).mean() - 0.002, -30, 5, (odds,))
        )
        model = AUCMLPClassifier(threshold=TopShare(0.005), random_state=seed)
        risk = model.fit(X[:n], rng.random(n) < true[:n]).predict_proba(X[n:])[:, 1]
        top = risk >= np.quantile(risk, 0.99)
        results.append(
            (risk[top].sum() / true[n:][top].sum(), model.predict(X[n:]).sum())
        )
    assert np.mean(results, axis=0) == pytest.approx([1, 500], rel=0.15)


@pytest.mark.parametrize("rare_label", [True, False])
def test_every_network_gets_all_rare_rows_and_they_share_out_common_ones(rare_label):
    rng = np.random.default_rng(0)
    is_rare = np.arange(5000) % 100 == 0
    batches = Undersampler(is_rare == rare_label, 550, rng).batches(110, 8, rng)
    rows = np.hstack(batches)
    assert rows.shape == (8, 550)
    assert all(set(np.flatnonzero(is_rare)) <= set(own) for own in rows)
    assert len(np.unique(rows)) > 2000


def test_only_the_default_network_takes_its_decay_from_a_shortened_epoch():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    described = AUCMLPClassifier(n_networks=7, blend=True).fit(X, X[:, 0] > 2.4)
    default = AUCMLPClassifier().fit(X, X[:, 0] > 2.4)
    # The weight decay follows the rows of an epoch.
    assert described.alpha_ == pytest.approx(2000 / len(X))
    assert default.alpha_ == pytest.approx(
        140 / np.sqrt(31 * np.sum(X[:, 0] > 2.4)), 0.01
    )


def test_weights_keep_their_meaning_when_the_common_class_is_undersampled():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 5))
    y = rng.random(len(X)) < expit(linear(X) - 5.5)
    for weight in np.ones(len(y)), np.where(y, 20, 1):
        risk = AUCMLPClassifier(random_state=0).fit(X, y, weight).predict_proba(X)[:, 1]
        expected = np.average(y, weights=weight)
        assert np.average(risk, weights=weight) == pytest.approx(expected, rel=0.15)


def test_with_few_positives_the_weights_stay_near_their_prior():
    rng = np.random.default_rng(0)
    prior = np.array([0.8, 0.2])
    for n_positive, near in (3, True), (3000, False):
        y = np.arange(10_000) < n_positive
        odds = (
            logit(y.mean())
            + np.array([0.1 * y, 2.0 * y - 1])
            + rng.normal(0, 0.1, (2, len(y)))
        )
        assert (blend_weights(odds, Target(y), prior)[0] > 0.7) == near


def test_a_curvature_follows_the_truth_and_is_left_out_without_evidence():
    rng = np.random.default_rng(0)

    def calibration(score, true_log_odds):
        target = Target(rng.random(len(score)) < expit(true_log_odds))
        line, curvature = fit_curvature(score, target, IDENTITY)
        return Calibration(line, curvature)

    score = rng.normal(-5, 1.2, 300_000)
    true = score + 0.5 * np.maximum(score + 4, 0)
    top = score > np.quantile(score, 0.99)
    found = calibration(score, true).log_odds(score)
    assert found[top].mean() == pytest.approx(true[top].mean(), abs=0.1)
    score = rng.normal(0, 1.5, 300)
    assert not calibration(score, score).is_curved


@pytest.mark.slow
def test_two_or_three_positives_are_never_ranked_backwards():
    aucs = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = np.r_[np.arange(40) < 2 + seed % 2, np.arange(2000) < 1000]
        X = rng.normal(size=(len(y), 3)) + 1.5 * y[:, None]
        model = AUCMLPClassifier(random_state=seed).fit(X[:40], y[:40])
        aucs.append(model.score(X[40:], y[40:]))
    assert min(aucs) > 0.6
    assert np.mean(aucs) > 0.93


def test_copies_of_every_row_share_a_fold(data_dir):
    X = pd.read_csv(data_dir / "paper/pimadiab.csv")
    X, X_test, y, y_test = train_test_split(
        X.drop(columns="target"), X["target"], random_state=0
    )
    once, twice = (
        log_loss(
            y_test,
            AUCMLPClassifier(random_state=0)
            .fit(pd.concat([X] * n), np.tile(y, n))
            .predict_proba(X_test),
        )
        for n in (1, 2)
    )
    assert twice == pytest.approx(once, abs=0.03)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_equal_rows_are_copies_only_where_chance_does_not_explain_them(container):
    def groups(X):
        return copy_groups(learn_schema(container(X), None).read(container(X)))

    rng = np.random.default_rng(0)
    measured = rng.integers(0, 50, (200, 8)) * 1.0
    measured[::5, 0] = np.nan
    assert groups(measured) is None
    assert groups(measured[np.r_[:200, 3, 5]]).tolist() == [*range(200), 3, 5]
    narrow = rng.normal(size=(60, 2)).repeat(2, axis=0)
    assert groups(narrow).tolist() == np.arange(60).repeat(2).tolist()
    assert groups(rng.integers(0, 2, (200, 4)) * 1.0) is None
