"""The Youden index and the separation, against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import roc_curve

from sklearn_aucmlp.metrics import separation_score, youden_index

METRICS = [youden_index, separation_score]
rows = st.tuples(st.booleans(), st.integers(-20, 20), st.integers(1, 4))
samples = st.lists(rows, max_size=40).map(
    lambda drawn: np.transpose([(0, 0, 1), (1, 3, 2), *drawn])
)


def slow_separation(y, score, weight, h):
    """Smooth each class's masses with explicit mirror images of a Gaussian."""
    fpr, tpr, _ = roc_curve(y, score, sample_weight=weight)
    grid = np.linspace(0, 1, 129)
    centres = (grid[1:] + grid[:-1]) / 2
    images = [side * centres + shift for side in (1, -1) for shift in range(-6, 7, 2)]
    kernel = sum(np.exp(-0.5 * ((centres[:, None] - c) / h) ** 2) for c in images)
    kernel /= kernel.sum(axis=0)
    tp, fp = (kernel @ np.diff(np.interp(grid, (tpr + fpr) / 2, r)) for r in (tpr, fpr))
    return max(np.cumsum(tp - fp).max(), 0)


@given(samples)
def test_youden_index_is_the_peak_of_the_roc_curve(sample):
    y, score, weight = sample
    fpr, tpr, _ = roc_curve(y, score, sample_weight=weight)
    assert youden_index(y, score, sample_weight=weight) == pytest.approx(max(tpr - fpr))


@given(samples)
def test_separation_follows_its_definition(sample):
    y, score, weight = sample
    sweep = [slow_separation(*sample, h) for h in (0.4, 0.2, 0.1, 0.05, 0.025)]
    found = separation_score(y, score, sample_weight=weight)
    assert found == pytest.approx(np.mean(sweep), abs=1e-9)

    p, n = (w.sum() ** 2 / (w @ w) for w in (weight[y == 1], weight[y == 0]))
    silverman = 1.06 * 12**-0.5 * (4 * p * n / (p + n)) ** -0.2
    found = separation_score(y, score, sample_weight=weight, bandwidths="silverman")
    assert found == pytest.approx(slow_separation(*sample, silverman), abs=1e-9)


@given(samples)
def test_separation_rises_to_the_youden_index_as_the_bandwidth_shrinks(sample):
    y, score, _ = sample
    youden = youden_index(y, score)
    sweep = [separation_score(y, score, bandwidths=h) for h in (1e9, 0.3, 0.03, 1e-300)]
    assert sweep[0] == pytest.approx(0, abs=1e-9)
    assert all(0 <= value <= youden + 1e-15 for value in sweep)
    assert (np.diff(sweep) >= -1e-12).all()
    assert sweep[-1] >= youden - 1 / 128 - 1e-12


@pytest.mark.parametrize("metric", METRICS)
@given(samples)
def test_only_the_order_of_scores_matters(metric, sample):
    y, score, _ = sample
    expected = metric(y, score)
    assert metric(y, np.exp(score)) == expected
    assert metric(y, score + 2**60) == expected
    assert metric(y[::-1], score[::-1]) == expected
    assert metric(y, -score, pos_label=0) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", METRICS)
@given(samples, st.sampled_from([1e-200, 1.0, 1e200]))
def test_weights_of_any_scale_equal_repeated_rows(metric, sample, scale):
    y, score, weight = sample
    assert metric(y, score, sample_weight=weight * scale) == pytest.approx(
        metric(y.repeat(weight), score.repeat(weight)), abs=1e-12
    )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("score", [[1, 1], [0.0, -0.0], [np.inf, -np.inf]])
def test_constant_or_inverted_scores_do_not_separate(metric, score):
    assert metric([0, 1], score) == 0


@pytest.mark.parametrize("metric", METRICS)
def test_bad_input(metric):
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metric([0, 1], [1, 2], sample_weight=[0, 1]))
    with pytest.raises(ValueError, match="y_score contains NaN"):
        metric([0, 1], [1, np.nan])


@pytest.mark.parametrize("bandwidths", [0, [], [0.1, -1], "scott", None, [[0.1]]])
def test_bad_bandwidths_are_refused(bandwidths):
    with pytest.raises(ValueError, match="bandwidths"):
        separation_score([0, 1], [1, 2], bandwidths=bandwidths)


def test_weights_count_within_a_class_however_light_it_is():
    rng = np.random.default_rng(0)
    score, weight = rng.normal(size=200), rng.random(200)
    y = score + rng.normal(size=200) > 0
    extreme = weight * np.where(y, 1e-200, 1e200)
    expected = youden_index(y, score, sample_weight=weight)
    assert youden_index(y, score, sample_weight=extreme) == pytest.approx(expected)
