"""DeLong's interval and paired test, against the pairwise definition and pROC."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, t
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_aucmlp.metrics import auc_interval, compare_auc, find_threshold

scores = st.integers(-6, 6)
rows = st.tuples(st.booleans(), scores, scores, st.integers(0, 3))
# The fixed rows keep every variance above 0.
FIXED = [(0, -9, 9, 1), (0, 9, -9, 1), (1, 0, 1, 1), (1, 1, 0, 1)]
samples = st.lists(rows, max_size=30).map(lambda drawn: np.transpose(FIXED + drawn))


def wins(y, score):
    return (np.sign(score[y == 1, None] - score[y == 0]) + 1) / 2


def slow_variance(pairs):
    return sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))


def slow_newcombe(auc, m, n, z):
    """The true AUCs, on a fine grid, that the observed one is within z errors of."""
    true = np.linspace(0, 1, 100_001)
    half = (m + n) / 2 - 1
    spread = 1 + half * (1 - true) / (2 - true) + half * true / (1 + true)
    return true[(auc - true) ** 2 <= z**2 * true * (1 - true) * spread / m / n][[0, -1]]


@given(samples)
def test_interval_follows_the_pairwise_definition(sample):
    y, score, _, weight = sample
    pairs = wins(y.repeat(weight), score.repeat(weight))
    auc, variance = pairs.mean(), slow_variance(pairs)
    reach = np.array([-1, 1]) * norm.ppf(0.95) * np.sqrt(variance)
    odds = auc / (1 - auc) * np.exp(reach / (auc * (1 - auc)))
    limits = {"wald": np.clip(auc + reach, 0, 1), "logit": odds / (1 + odds)}
    if min(pairs.shape) < 50:
        both = [*limits["logit"], *slow_newcombe(auc, *pairs.shape, norm.ppf(0.95))]
        limits["logit"] = min(both), max(both)
    options = {"sample_weight": weight, "repeat_counts": True}
    for method, expected in limits.items():
        found = auc_interval(y, score, confidence=0.9, method=method, **options)
        assert found == pytest.approx((auc, *expected, variance), abs=2e-5)


@given(samples)
def test_comparison_follows_the_pairwise_definition(sample):
    y, a, b = (column.repeat(sample[3]) for column in sample[:3])
    pairs = wins(y, a) - wins(y, b)
    difference, spread = pairs.mean(), np.sqrt(slow_variance(pairs))
    law = t(min(pairs.shape) - 1) if min(pairs.shape) < 30 else norm
    limits = np.clip(difference + law.ppf([0.025, 0.975]) * spread, -1, 1)
    z = difference / spread
    assert compare_auc(
        *sample[:3], sample_weight=sample[3], repeat_counts=True
    ) == pytest.approx((difference, *limits, z, 2 * law.sf(abs(z))))


@given(samples)
def test_only_the_order_of_scores_matters(sample):
    y, a, b, _ = sample
    assert auc_interval(y, np.exp(a)) == pytest.approx(auc_interval(y, a))
    assert compare_auc(y, np.exp(a), b + 2**60) == pytest.approx(compare_auc(y, a, b))


def slow_grouped_variance(pairs, y, groups):
    """Obuchowski's S10 / M + S01 / N + 2 S11 / MN."""
    names, variance, sums = np.unique(groups), 0, []
    for axis, among in (1, groups[y == 1]), (0, groups[y == 0]):
        centred = (pairs.mean(axis) - pairs.mean()) / len(among)
        sums.append(np.array([centred[among == name].sum() for name in names]))
        variance += sums[-1] @ sums[-1] / (1 - 1 / len(set(among)))
    return variance + 2 * sums[0] @ sums[1] / (1 - 1 / len(names))


@given(samples, st.sampled_from([1, 1e-3]))
def test_grouped_variance_follows_the_definition(sample, scale):
    y, a, b, weight = sample
    groups = np.r_[0:4, np.arange(len(y) - 4) % 7]
    options = {"groups": groups.astype(str), "sample_weight": weight * scale}
    interval, test = auc_interval(y, a, **options), compare_auc(y, a, b, **options)

    y, a, b, groups = (column.repeat(weight) for column in (y, a, b, groups))
    variance = slow_grouped_variance(wins(y, a), y, groups)
    assert interval.variance == pytest.approx(variance)
    variance = slow_grouped_variance(wins(y, a) - wins(y, b), y, groups)
    assert test.statistic == pytest.approx(test.difference / variance**0.5)


@given(samples)
def test_copies_of_a_row_add_nothing_within_a_group(sample):
    y, score = sample[:2]
    copied = auc_interval(y.repeat(3), score.repeat(3), groups=np.r_[: 3 * len(y)] // 3)
    assert copied == pytest.approx(auc_interval(y, score))


def test_one_group_in_a_class_is_named():
    with pytest.warns(UndefinedMetricWarning, match="one positive row or group"):
        found = auc_interval([0, 0, 1, 1], [1, 3, 2, 4], groups=[1, 2, 3, 3])
    assert found[:3] == (0.75, 0, 1)


@pytest.mark.slow
def test_intervals_cover_the_true_auc():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 50)
    drawn = rng.standard_normal((2000, 100)) + np.sqrt(2) * norm.ppf(0.8) * y
    intervals = [auc_interval(y, score) for score in drawn]
    assert 0.93 <= np.mean([i.lower <= 0.8 <= i.upper for i in intervals]) <= 0.97


@pytest.mark.parametrize("n_positives", [5, 15])
@pytest.mark.parametrize("auc", [0.9, 0.97])
def test_few_positives_and_a_high_auc_are_covered(n_positives, auc):
    y = np.arange(200) < n_positives
    drawn = np.random.default_rng(0).normal(2**0.5 * norm.ppf(auc) * y, size=(400, 200))
    found = [auc_interval(y, score) for score in drawn]
    assert np.mean([each.lower <= auc <= each.upper for each in found]) >= 0.94


def test_survey_weights_are_covered_at_any_scale():
    rng, y, hits = np.random.default_rng(0), np.arange(400) < 120, []
    for _ in range(400):
        score, weight = y + rng.normal(size=400), rng.integers(20, 201, 400)
        found = auc_interval(y, score, sample_weight=weight)
        hits.append(found.lower <= norm.cdf(0.5**0.5) <= found.upper)
    assert 0.92 <= np.mean(hits) <= 0.98
    assert auc_interval(y, score, sample_weight=weight / 1e6) == pytest.approx(found)


def test_same_scores_do_not_differ():
    assert compare_auc([0, 1, 0, 1], [1, 2, 3, 4], [1, 2, 3, 4]) == (0, 0, 0, 0, 1)


@pytest.mark.parametrize("method", ["logit", "wald"])
@pytest.mark.parametrize(
    ("y", "score", "cause", "expected"),
    [
        ([0, 1, 0], [1, 2, 3], "more than one positive row", (0.5, 0, 1, np.nan)),
        ([1, 0, 1], [1, 2, 3], "more than one negative row", (0.5, 0, 1, np.nan)),
        ([1, 1], [1, 2], "one class", [np.nan] * 4),
    ],
)
def test_degenerate_interval_names_its_cause(y, score, cause, expected, method):
    with pytest.warns(UndefinedMetricWarning, match=cause):
        np.testing.assert_array_equal(auc_interval(y, score, method=method), expected)


@pytest.mark.parametrize(
    ("y", "score", "cause", "auc"),
    [
        ([0, 0, 1, 1], [1, 2, 3, 4], "AUC is 1", 1),
        ([1, 1, 0, 0], [1, 2, 3, 4], "AUC is 0", 0),
        ([0, 0, 1, 1], [1, 1, 1, 1], "variance is 0", 0.5),
    ],
)
def test_walds_interval_without_variance_is_a_point_and_told(y, score, cause, auc):
    with pytest.warns(UndefinedMetricWarning, match=cause):
        assert auc_interval(y, score, method="wald") == (auc, auc, auc, 0)


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [1, 1, 0, 0]])
def test_an_auc_of_0_or_1_gets_an_exact_bound(y):
    found = auc_interval(y, [1, 2, 3, 4])
    assert found.upper - found.lower == pytest.approx(1 - 0.025**0.5)


def test_constant_scores_get_newcombes_interval():
    found = auc_interval([0, 0, 1, 1], [1, 1, 1, 1])
    limits = slow_newcombe(0.5, 2, 2, norm.ppf(0.975))
    assert (found.lower, found.upper) == pytest.approx(limits, abs=2e-5)


def test_degenerate_comparison_names_its_cause():
    with pytest.warns(UndefinedMetricWarning, match="variance of the difference is 0"):
        assert compare_auc([0, 0, 1, 1], [1, 2, 3, 4], [4, 3, 2, 1]).difference == 1
    with pytest.warns(UndefinedMetricWarning, match="one positive row"):
        assert np.isnan(compare_auc([0, 0, 1], [1, 2, 3], [3, 1, 2]).pvalue)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="confidence"):
        auc_interval([0, 1], [1, 2], confidence=95)
    with pytest.raises(ValueError, match="method"):
        auc_interval([0, 1], [1, 2], method="bootstrap")
    with pytest.raises(ValueError, match="repeat_counts must be True or False"):
        auc_interval([0, 1], [1, 2], repeat_counts=[2, 3])
    with pytest.raises(ValueError, match="same index in different orders"):
        auc_interval(pd.Series([0, 1]), pd.Series([1, 2], index=[1, 0]))
    with pytest.raises(ValueError, match="score_b contains NaN"):
        compare_auc([0, 1], [1, 2], [1, np.nan])


@pytest.fixture(scope="module")
def asah(data_dir):
    expected = json.loads((data_dir / "reference/aSAH_expected.json").read_text())
    return pd.read_csv(data_dir / "reference/aSAH.csv"), expected


@pytest.mark.parametrize("marker", ["s100b", "wfns", "ndka"])
def test_interval_equals_proc(asah, marker):
    table, proc = asah
    expected = (
        (proc["auc"] | proc["auc_full_precision"])[marker]["value"],
        *proc["delong_ci95"][marker]["value"],
        proc["delong_variance"][marker]["value"],
    )
    found = auc_interval(table["outcome"], table[marker], method="wald")
    assert found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("pair", ["wfns_vs_s100b", "wfns_vs_ndka", "ndka_vs_s100b"])
def test_paired_test_equals_proc(asah, pair):
    table, proc = asah
    value = proc["paired_delong_two_sided"][pair]["value"]
    found = compare_auc(table["outcome"], *(table[m] for m in pair.split("_vs_")))
    expected = (*value["difference_ci95"], value["z"], value["p"])
    assert found[1:] == pytest.approx(expected, abs=1e-7)


def test_youden_cut_off_equals_proc(asah):
    table, proc = asah
    found = find_threshold(table["outcome"], table["s100b"])._asdict()
    expected = proc["best_youden"]["s100b"]["value"]
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("alike", [0.0, 0.5, 0.9])
def test_a_few_patients_of_several_rows_get_no_needless_width(alike):
    rng = np.random.default_rng(0)
    truth = 0.5 * (1 + math.erf(0.5))  # of classes that are one deviation apart
    hits = []
    for _ in range(600):
        patient = np.arange(70).repeat(rng.integers(1, 9, 70))
        labels = patient < 28
        score = labels + alike**0.5 * rng.normal(size=70)[patient]
        score += (1 - alike) ** 0.5 * rng.normal(size=len(patient))
        found = auc_interval(labels, score, groups=patient)
        hits.append(found.lower < truth < found.upper)
    assert 0.92 <= np.mean(hits) <= 0.98
