"""The rates at a cut-off, against SciPy's Wilson intervals and known truths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_aucmlp.metrics import MinSensitivity, auc_interval, rates_at

CELL_LABELS, CELL_SCORES = np.array([1, 0, 1, 0]), np.array([1, 1, 0, 0])


@given(st.tuples(*[st.integers(0, 40)] * 2, *[st.integers(1, 40)] * 2))
def test_intervals_equal_scipys(counts):
    tp, fp, fn, tn = counts
    y, score = CELL_LABELS.repeat(counts), CELL_SCORES.repeat(counts)
    rates = rates_at(y, score, 1, confidence=0.9)
    assert (rates.tp, rates.fp, rates.fn, rates.tn) == counts
    for found, right, wrong in [
        (rates.sensitivity, tp, fn),
        (rates.specificity, tn, fp),
        (rates.ppv, tp, fp),
        (rates.npv, tn, fn),
    ]:
        if right + wrong == 0:
            assert np.isnan(found).all()
        else:
            test = binomtest(right, right + wrong)
            limits = test.proportion_ci(0.9, "wilson")
            assert found == pytest.approx((test.statistic, *limits))

    weighted = rates_at(
        CELL_LABELS,
        CELL_SCORES,
        1,
        confidence=0.9,
        sample_weight=counts,
        repeat_counts=True,
    )
    np.testing.assert_allclose(np.hstack(weighted), np.hstack(rates))
    alone = rates_at(y, score, 1, confidence=0.9, groups=np.arange(len(y)))
    np.testing.assert_allclose(np.hstack(alone), np.hstack(rates))


@pytest.mark.parametrize("missed", [0, 10])
def test_copies_of_a_row_add_nothing_within_a_group(missed):
    counts = [50 - missed, 20, missed, 30]
    y, score = CELL_LABELS.repeat(counts), CELL_SCORES.repeat(counts)
    copied = rates_at(y.repeat(9), score.repeat(9), 1, groups=np.arange(900) // 9)
    single = rates_at(y, score, 1)
    for name in "sensitivity", "specificity", "ppv", "npv":
        assert getattr(copied, name) == pytest.approx(getattr(single, name), abs=0.01)


def test_one_group_says_nothing():
    rates = rates_at([1, 1, 0, 0], [1, 0, 0, 0], 1, groups=list("aabc"))
    assert rates.sensitivity == (0.5, 0, 1)


@pytest.mark.slow
def test_intervals_by_patient_cover_the_truth():
    rng = np.random.default_rng(0)
    hits = []
    for _ in range(800):
        groups = np.arange(70).repeat(rng.integers(1, 9, 70))
        y = (rng.random(70) < 0.45)[groups]
        noise = rng.normal(size=70)[groups] * 0.8 + rng.normal(size=len(y)) * 0.6
        score = 1.2 * y + noise
        auc = auc_interval(y, score, groups=groups)
        rate = rates_at(y, score, 0.5, groups=groups).sensitivity
        truths = (auc, norm.cdf(1.2 / 2**0.5)), (rate, norm.cdf(0.7))
        hits.append([found.lower <= truth <= found.upper for found, truth in truths])
    np.testing.assert_allclose(np.mean(hits, axis=0), 0.95, atol=0.03)


def test_pos_label_names_the_class_with_high_scores():
    rates = rates_at(["dead", "ok", "ok"], [3, 2, 1], 2, pos_label="dead")
    assert (rates.tp, rates.fp, rates.fn, rates.tn) == (1, 1, 0, 1)


@pytest.mark.parametrize("threshold", [np.nan, None, "youden", MinSensitivity(0.9)])
def test_threshold_must_be_a_number(threshold):
    with pytest.raises(ValueError, match="threshold must be a number"):
        rates_at([0, 1], [1, 2], threshold)


def test_one_class_gives_nan():
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(np.hstack(rates_at([1, 1], [1, 2], 2))).all()
