"""Cases and controls that were sampled apart, from a population with a rare outcome."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.metrics import Cost, MinPrecision, TopShare

PREVALENCE = 0.078
rng = np.random.default_rng(0)


def people(ill):
    return rng.normal(size=(len(ill), 3)) + np.outer(ill, [1.5, 0.8, 0]), ill


X, y = people(np.arange(1000) < 500)
X_all, y_all = people(rng.random(30_000) < PREVALENCE)
TRUE_RISK = expit(X_all @ [1.5, 0.8, 0] - 1.445 + np.log(PREVALENCE / (1 - PREVALENCE)))


def network(**params):
    return AUCMLPClassifier(4, n_networks=3, random_state=0, **params)


KNOWS = network(prevalence=PREVALENCE)
GIVEN = {"prevalence": PREVALENCE}
SELECTORS = {
    "candidate's": (KNOWS, {}),
    "in a pipeline": (make_pipeline(StandardScaler(), KNOWS), {}),
    "in a search": (GridSearchCV(KNOWS, {}, cv=2), {}),
    "calibrated anew": (CalibratedClassifierCV(KNOWS, cv=2), {}),
    "one of two": ([("a", KNOWS), ("b", LogisticRegression())], {}),
    "blend": ([("a", KNOWS), ("b", network(**GIVEN, alpha=1))], {"blend": True}),
    "mixed blend": ([("a", KNOWS), ("b", RidgeClassifier())], {"blend": True}),
    "selector's": (network(), GIVEN),
    "both": (KNOWS, GIVEN),
    "other library": (LogisticRegression(), GIVEN),
    "portfolio": ("auto", GIVEN),
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("estimator", "params"), SELECTORS.values(), ids=SELECTORS)
def test_the_risks_and_the_rule_are_for_the_population(estimator, params):
    selector = ROCModelSelector(
        estimator, threshold=MinPrecision(0.4), cv=3, random_state=0, **params
    ).fit(X, y)
    risk = selector.predict_proba(X_all)[:, 1]
    flagged = selector.predict(X_all)
    assert risk.mean() == pytest.approx(PREVALENCE, abs=0.012)
    assert np.abs(risk - TRUE_RISK).mean() < 0.025
    # The rule sees about 50 false alarms among the controls, so the PPV has a standard
    # error of about 0.04. Without the prevalence it would be under 0.1.
    assert y_all[flagged].mean() == pytest.approx(0.4, abs=0.08)
    assert (flagged == (risk >= selector.threshold_)).all()
    weight = np.where(y, PREVALENCE, 1 - PREVALENCE)
    held_out = np.average(selector.oof_scores_, weights=weight)
    assert held_out == pytest.approx(PREVALENCE, abs=0.012)


@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize("model", [LogisticRegression(), network()])
def test_the_prevalence_is_that_of_pos_label(model, blend):
    selector = ROCModelSelector(
        model, pos_label="ill", threshold=Cost(1, 4), blend=blend, **GIVEN
    ).fit(X, np.where(y, "ill", "well"))
    risk = selector.predict_proba(X_all)[:, 0]
    assert risk.mean() == pytest.approx(PREVALENCE, abs=0.012)
    flagged = selector.predict(X_all) == "ill"
    assert flagged.mean() == pytest.approx(np.mean(TRUE_RISK > 0.2), abs=0.05)
    # Flagging nobody would err on the prevalence alone.
    assert -PREVALENCE < selector.cv_results_["mean_test_neg_error"][0] < -0.04


def test_a_winner_without_probabilities_is_cut_for_the_population():
    selector = ROCModelSelector(RidgeClassifier(), threshold=TopShare(0.1), **GIVEN)
    assert selector.fit(X, y).predict(X_all).mean() == pytest.approx(0.1, abs=0.03)


def test_the_criterion_is_for_the_population():
    folds = np.arange(1000) % 2
    selector = ROCModelSelector(
        LogisticRegression(),
        criterion="average_precision",
        cv=PredefinedSplit(folds),
        **GIVEN,
    ).fit(X, y)
    weight = np.where(y, PREVALENCE, 1 - PREVALENCE)
    expected = [
        average_precision_score(y[k], selector.oof_scores_[k], sample_weight=weight[k])
        for k in (folds == 0, folds == 1)
    ]
    assert selector.best_score_ == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("blend", [False, True])
def test_recalibration_replaces_the_prevalence_but_not_by_mistake(blend):
    selector = ROCModelSelector(network(), blend=blend, cv=2, **GIVEN).fit(X, y)
    assert selector.recalibration_ == {"intercept": 0, "slope": 1}
    with pytest.raises(ValueError, match="sampled by class too"):
        selector.recalibrate(X, y)
    selector.recalibrate(X, y, sample_weight=1)
    assert_allclose(selector.predict_proba(X)[:, 1].mean(), 0.5, atol=1e-3)


@pytest.mark.parametrize(
    "selector",
    [
        ROCModelSelector(KNOWS, prevalence=0.2),
        ROCModelSelector(network(), {"prevalence": [0.2, PREVALENCE]}),
    ],
)
def test_two_prevalences_are_refused(selector):
    with pytest.raises(ValueError, match=r"prevalence=0.078, but .* prevalence=0.2"):
        selector.fit(X, y)
