"""The estimators' cut-offs: on one ranking, at any scale of weights, or told."""

import warnings

import numpy as np
import pytest
from loans import loans
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ScorecardClassifier
from sklearn_aucmlp.metrics import (
    MinPrecision,
    MinSensitivity,
    MinSpecificity,
    TopShare,
    find_threshold,
)
from sklearn_aucmlp.plotting import ROCCurvesDisplay

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X, y = make_classification(300, 5, weights=[0.7], flip_y=0.2, random_state=0)
WEIGHT = np.random.default_rng(0).uniform(0.5, 2, len(y))
SURE = MinSensitivity(0.8, confidence=0.9)


def network(**params):
    return AUCMLPClassifier(4, n_networks=3, random_state=0, **params)


@pytest.mark.parametrize("weight", [np.ones(len(y)), WEIGHT])
@pytest.mark.parametrize("rule", ["kde", SURE])
@pytest.mark.parametrize("model", [ROCModelSelector(GaussianNB()), network()])
def test_scale_of_the_weights_does_not_move_the_cut_off(model, rule, weight):
    model = clone(model).set_params(threshold=rule)
    cuts = [model.fit(X, y, weight * s).threshold_ for s in (1, 1 / len(y), 1000)]
    assert cuts[1:] == pytest.approx(cuts[:1] * 2, rel=1e-4)


@pytest.mark.parametrize(
    "rule",
    [MinPrecision(0.7), TopShare(0.1), SURE, MinSpecificity(0.8, confidence=0.9)],
)
def test_rules_apply_to_the_out_of_fold_scores_with_weights_and_groups(rule):
    groups, cv = np.arange(len(y)) // 3, GroupKFold(3)
    selector = ROCModelSelector(GaussianNB(), threshold=rule, cv=cv)
    selector.fit(X, y, WEIGHT, groups=groups)
    point = find_threshold(
        y, selector.oof_scores_, rule=rule, sample_weight=WEIGHT, groups=groups
    )
    assert selector.threshold_ == point.threshold
    selector.set_params(cv=list(cv.split(X, y, groups)) * 3)
    assert selector.fit(X, y, WEIGHT, groups=groups).threshold_ == point.threshold


def test_repeats_and_groups_give_no_confidence():
    rule = MinSensitivity(0.9, confidence=0.95)
    selector = ROCModelSelector(GaussianNB(), threshold=rule)
    few = np.arange(len(y)) < 20
    with pytest.raises(ValueError, match="at least 29 positive rows; got 20"):
        selector.set_params(cv=RepeatedStratifiedKFold(n_repeats=3)).fit(X, few)
    with pytest.raises(ValueError, match="at least 29 positive"):
        selector.set_params(cv=3).fit(X, y, groups=np.arange(len(y)) // 15)


def test_only_the_winner_must_meet_the_rule():
    candidates = [("dummy", DummyClassifier()), ("bayes", GaussianNB())]
    selector = ROCModelSelector(candidates, threshold=MinPrecision(0.7)).fit(X, y)
    assert y[selector.oof_scores_ >= selector.threshold_].mean() >= 0.7
    assert selector.comparison_["runner_up"] == "dummy"
    with pytest.raises(ValueError, match=r"winner.*'dummy'.*'bayes'. can.*best precis"):
        selector.set_params(criterion=lambda y, score: -score.std()).fit(X, y)


def test_a_loser_that_cannot_meet_the_rule_has_no_dot():
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    candidates = [("dummy", DummyClassifier()), ("bayes", GaussianNB())]
    selector = ROCModelSelector(candidates, threshold=MinPrecision(0.7)).fit(X, y)
    points = ROCCurvesDisplay.from_estimator(selector, ax=ax).cut_points
    assert np.isnan(points).all(axis=1).tolist() == [False, True]


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("loss", ["modified_huber", "log_loss"])
def test_the_ranking_that_was_chosen_is_the_one_that_is_cut(loss, pos_label):
    X, y = load_breast_cancer(return_X_y=True)
    model = SGDClassifier(loss=loss, random_state=0)
    selector = ROCModelSelector(
        model, criterion="auc", pos_label=pos_label, cv=StratifiedKFold()
    )
    with pytest.warns(UserWarning, match="threshold_ is a decision score.*predict_pro"):
        selector.fit(X, y)
    decision = selector.best_estimator_.decision_function(X)
    assert selector.score(X, y) == pytest.approx(roc_auc_score(y, decision))
    score = decision if pos_label else -decision
    assert_array_equal(selector.predict(X) == pos_label, score >= selector.threshold_)

    by_decision = selector.best_score_
    with pytest.warns(UserWarning, match="judged and cut by predict_proba"):
        selector.set_params(threshold=0.5).fit(X, y)
    folds = [test for _, test in StratifiedKFold().split(X, y)]
    aucs = [roc_auc_score(y[t] == pos_label, selector.oof_scores_[t]) for t in folds]
    assert selector.best_score_ == pytest.approx(np.mean(aucs))
    assert selector.best_score_ < by_decision - 0.01


@pytest.mark.parametrize(
    ("threshold", "fault"),
    [(1.0, "no"), (0.0, "every"), (TopShare(0), "no"), (TopShare(1), "every")],
)
@pytest.mark.parametrize("model", [ROCModelSelector(LogisticRegression()), network()])
def test_a_cut_off_that_flags_all_or_none_is_told(model, threshold, fault):
    with pytest.warns(UserWarning, match=f"flags {fault} training row"):
        clone(model).set_params(threshold=threshold).fit(X, y)


def weak_signal(rng, n_positive, n_negative):
    y = np.repeat([1, 0], [n_positive, n_negative])
    X = rng.normal(size=(len(y), 5))
    X[:, 0] += 0.36 * y  # an AUC of 0.6
    return X, y


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [ROCModelSelector(network(), cv=3), network(), AUCMLPClassifier(random_state=0)],
)
def test_a_rule_is_told_when_it_misses_its_share_and_mostly_only_then(model):
    model = clone(model).set_params(threshold=MinSpecificity(0.9))
    told, missed = np.zeros((2, 24), bool)
    for seed in range(24):
        rng = np.random.default_rng(seed)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model.fit(*weak_signal(rng, 15, 200))
        told[seed] = any("The cut-off" in str(each.message) for each in caught)
        share = model.predict(weak_signal(rng, 150, 2000)[0]).mean()
        missed[seed] = not 0.02 < share < 0.3
    assert np.sum(missed & ~told) <= 1
    assert told[~missed].mean() < 0.4


@pytest.mark.parametrize("rule", ["kde", MinSpecificity(0.8), MinSensitivity(0.5)])
@pytest.mark.parametrize("model", [LogisticRegression(), ExtraTreesClassifier(20)])
def test_unbalanced_tables_and_close_fits_are_quiet(model, rule):
    X, y = make_classification(500, 8, weights=[0.95], flip_y=0.03, random_state=0)
    model = clone(model).set_params(random_state=0)
    flagged = ROCModelSelector(model, threshold=rule, cv=3).fit(X, y).predict(X)
    assert flagged.any()


def test_the_classifiers_default_cut_off_is_quiet_even_if_it_flags_none():
    X, y = weak_signal(np.random.default_rng(0), 15, 400)
    assert not network().fit(X, y).predict(X).any()


@pytest.mark.parametrize(
    "kind", [AUCMLPClassifier, ScorecardClassifier, ROCModelSelector]
)
def test_the_cut_off_of_a_fitted_model_can_be_assigned(kind):
    X, y = loans(400)
    model = kind(random_state=0).fit(X, y)
    risk = model.predict_proba(X)[:, 1]
    model.threshold_ = 0.07
    assert np.array_equal(model.predict_proba(X)[:, 1], risk)
    assert np.array_equal(model.predict(X), risk >= 0.07)
