"""The map from held-out scores to log-odds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from sklearn_aucmlp._model.calibration import fit_line
from sklearn_aucmlp._table.target import Target

RNG = np.random.default_rng(0)
SCORE = RNG.normal(size=20_000)
POSITIVE = RNG.random(20_000) < expit(1.5 * SCORE - 2)


def calibrate(score, positive, weight=None, groups=None):
    weight = np.ones(len(score)) if weight is None else weight
    return fit_line(score, Target(positive, weight, groups))


def risks(score, *arguments, **keywords):
    slope, intercept = calibrate(score, *arguments, **keywords)
    return expit(slope * score + intercept)


@pytest.mark.parametrize("weight", [None, RNG.uniform(0.1, 1, 20_000)])
def test_on_many_rows_it_is_logistic_regression(weight):
    peer = LogisticRegression(tol=1e-8).fit(SCORE[:, None], POSITIVE, weight)
    expected = peer.coef_.item(), peer.intercept_.item()
    assert_allclose(calibrate(SCORE, POSITIVE, weight), expected, atol=0.01)


@pytest.mark.parametrize(("scale", "offset"), [(1e-8, 0.5), (1e8, -1e9)])
def test_the_scale_of_the_scores_does_not_matter(scale, offset):
    moved = risks(scale * SCORE + offset, POSITIVE)
    assert_allclose(moved, risks(SCORE, POSITIVE), atol=1e-6)


def test_separable_classes_get_platts_targets():
    positive = np.arange(16) < 8
    assert_allclose(risks(1.0 * positive, positive)[[0, -1]], [0.9, 0.1], atol=1e-4)


@pytest.mark.parametrize("score", [-SCORE, np.full(20_000, 3.0)])
def test_a_reversed_or_constant_score_keeps_its_order_and_gets_the_prevalence(score):
    assert calibrate(score, POSITIVE)[0] > 0
    assert_allclose(risks(score, POSITIVE), POSITIVE.mean(), atol=1e-3)


def test_class_weights_move_only_the_intercept():
    weighted = calibrate(SCORE, POSITIVE, np.where(POSITIVE, 1e-3, 1))
    assert_allclose(weighted - calibrate(SCORE, POSITIVE), [0, np.log(1e-3)], atol=1e-9)


def test_rows_without_a_score_have_no_say():
    score = np.where(np.arange(20_000) < 500, SCORE, np.nan)
    assert_allclose(calibrate(score, POSITIVE), calibrate(SCORE[:500], POSITIVE[:500]))


def test_copies_of_a_patient_add_no_certainty():
    score, positive = SCORE[:30], POSITIVE[:30]
    patient = np.arange(30).repeat(10)
    copied = calibrate(score[patient], positive[patient], groups=patient)
    assert_allclose(copied, calibrate(score, positive))


def test_a_few_hospitals_take_no_certainty_away():
    by_hospital = calibrate(SCORE, POSITIVE, groups=np.arange(20_000) % 4)
    assert_allclose(by_hospital, calibrate(SCORE, POSITIVE))


@pytest.mark.parametrize("groups", [None, np.minimum(np.arange(1000), 10)])
def test_the_mean_risk_is_the_prevalence_however_little_evidence_there_is(groups):
    positive = np.arange(1000) < 2
    mean = risks(SCORE[:1000] + 3 * positive, positive, groups=groups).mean()
    assert logit(mean) == pytest.approx(logit(0.002), abs=0.01)
