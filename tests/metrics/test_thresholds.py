"""Cut-off rules, against a search of every cut-off."""

import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binom, norm
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_aucmlp._estimator.decision import (
    check_threshold,
    resolve_threshold,
    signed_decision,
)
from sklearn_aucmlp._table.target import Target
from sklearn_aucmlp.metrics import (
    Cost,
    MinPrecision,
    MinSensitivity,
    MinSpecificity,
    TopShare,
    find_threshold,
)

RULES = ["youden", "kde", MinSensitivity(0.8), MinSpecificity(0.7), Cost(1, 3)]
CONFIDENT = MinSensitivity(0.9, confidence=0.95)
TIED_SCORES = st.integers(-8, 8)


@st.composite
def samples(draw, scores=TIED_SCORES, dtype=float):
    y = np.array([False, True, *draw(st.lists(st.booleans(), max_size=30))])
    size = {"min_size": len(y), "max_size": len(y)}
    score = np.array(draw(st.lists(scores, **size)), dtype=dtype)
    return y, score, np.array(draw(st.lists(st.integers(1, 4), **size)))


any_samples = st.one_of(
    samples(),
    samples(st.floats(allow_nan=False)),
    samples(st.floats(allow_nan=False, width=32), np.float32),
    samples(st.integers(0, 5).map(lambda k: 1 + k * 2.0**-23), np.float32),
    samples(st.integers(0, 5).map(lambda k: k * 5e-324)),
    samples(st.integers(2**60, 2**60 + 5), np.int64),
    samples(st.integers(2**64 - 5, 2**64 - 1), np.uint64),
    samples(st.booleans(), bool),
)


def rates(y, called, weight):
    return (
        np.average(called[y], weights=weight[y]),
        np.average(~called[~y], weights=weight[~y]),
    )


@given(any_samples, st.sampled_from(RULES))
def test_cut_off_gives_the_rates_reported_with_it(sample, rule):
    y, score, weight = sample
    assume(not isinstance(rule, MinSpecificity) or score[~y].max() != np.inf)
    point = find_threshold(y, score, rule=rule, sample_weight=weight)
    called = score >= point.threshold
    assert (point.sensitivity, point.specificity) == pytest.approx(
        rates(y, called, weight)
    )
    for value, rows, label in (point.ppv, called, True), (point.npv, ~called, False):
        right = (
            np.average(y[rows] == label, weights=weight[rows]) if rows.any() else None
        )
        assert np.isnan(value) if right is None else value == pytest.approx(right)


@given(samples(), st.integers(0, 10).map(lambda k: k / 10))
def test_each_rule_finds_the_best_of_all_cut_offs(sample, level):
    y, score, weight = sample
    cuts = [*np.unique(score), np.inf]
    sens, spec = np.transpose([rates(y, score >= cut, weight) for cut in cuts])

    def find(rule):
        point = find_threshold(y, score, rule=rule, sample_weight=weight)
        return point.sensitivity, point.specificity

    def cost(sens, spec):
        return 2 * weight[~y].sum() * (1 - spec) + 5 * weight[y].sum() * (1 - sens)

    assert sum(find("youden")) == pytest.approx(max(sens + spec))
    assert cost(*find(Cost(2, 5))) == pytest.approx(min(cost(sens, spec)))
    best = max(zip(spec[sens >= level], sens[sens >= level], strict=True))
    assert find(MinSensitivity(level))[::-1] == pytest.approx(best)
    best = max(zip(sens[spec >= level], spec[spec >= level], strict=True))
    assert find(MinSpecificity(level)) == pytest.approx(best)


@given(samples(), st.integers(0, 10).map(lambda k: k / 10))
def test_precision_and_share_rules_find_the_best_of_all_cut_offs(sample, level):
    y, score, weight = sample
    calls = [score >= cut for cut in [*np.unique(score), np.inf]]

    def called(rule):
        return (
            score >= find_threshold(y, score, rule=rule, sample_weight=weight).threshold
        )

    within = [rows for rows in calls if weight @ rows / weight.sum() <= level]
    np.testing.assert_array_equal(called(TopShare(level)), within[0])

    precise = [c for c in calls[:-1] if weight @ (c & y) / (weight @ c) >= level]
    if precise:
        best = max(precise, key=lambda rows: (weight @ (rows & y), -rows.sum()))
        np.testing.assert_array_equal(called(MinPrecision(level)), best)
    else:
        with pytest.raises(ValueError, match="the best precision of these scores is"):
            called(MinPrecision(level))


def alternating(n):
    """Return n rows of each class, in which every gain in one rate costs the other."""
    return np.arange(2 * n) % 2, np.arange(2 * n)


@pytest.mark.parametrize("n", [29, 45, 46, 100, 1000])
def test_confidence_cuts_at_the_binomial_order_statistic(n):
    needed = (binom.ppf(0.95, n, 0.9) + 1) / n
    point = find_threshold(*alternating(n), rule=CONFIDENT)
    assert point.sensitivity == pytest.approx(needed)
    point = find_threshold(*alternating(n), rule=MinSpecificity(0.9, confidence=0.95))
    assert point.specificity == pytest.approx(needed)


def test_confident_sensitivity_holds_on_new_rows():
    y = np.repeat([0, 1], 100)
    drawn = np.random.default_rng(0).normal(size=(1000, 200)) + 1.5 * y
    true = norm.sf(
        [find_threshold(y, s, rule=CONFIDENT).threshold - 1.5 for s in drawn]
    )
    assert np.mean(true >= 0.9) >= 0.94
    assert true.mean() < 0.965


@pytest.mark.parametrize("weights", [(1e-3, 1e-3), (1000, 1000), (1, 0.05)])
def test_confidence_counts_rows_at_any_scale_of_weights(weights):
    y, score = alternating(100)
    point = find_threshold(y, score, rule=CONFIDENT, sample_weight=np.take(weights, y))
    assert point.sensitivity == pytest.approx(0.96)


def test_confidence_counts_a_group_as_one_row():
    y, score = (column.repeat(5) for column in alternating(100))
    assert find_threshold(y, score, rule=CONFIDENT, groups=score).sensitivity == 0.96


def test_too_few_rows_for_a_confidence_are_counted():
    with pytest.raises(ValueError, match=r"at least 29 positive rows; got 28\."):
        find_threshold(*alternating(28), rule=CONFIDENT)
    with pytest.raises(ValueError, match="at least 29 positive rows; got 1"):
        weight = np.r_[1, 1000, np.ones(198)]
        find_threshold(*alternating(100), rule=CONFIDENT, sample_weight=weight)


@pytest.mark.parametrize(("level", "confidence"), [(0.9, 95), (0.9, 1), (1, 0.9)])
def test_impossible_confidence_is_refused(level, confidence):
    with pytest.raises(ValueError, match="confidence"):
        MinSpecificity(level, confidence=confidence)


def test_rule_saved_without_a_confidence_still_works():
    rule = pickle.loads(
        b"\x80\x02csklearn_aucmlp.metrics\nMinSensitivity\n)\x81"
        b"}X\x0b\x00\x00\x00sensitivityG?\xe0\x00\x00\x00\x00\x00\x00sb."
    )
    assert {rule} == {MinSensitivity(0.5)}
    assert repr(rule) == "MinSensitivity(sensitivity=0.5)"
    assert find_threshold(*alternating(10), rule=rule).sensitivity == 0.5


@given(samples(), st.sampled_from(RULES))
def test_increasing_maps_change_only_the_cut_off_value(sample, rule):
    y, score, _ = sample
    plain = find_threshold(y, score, rule=rule)
    np.testing.assert_equal(find_threshold(y, np.exp(score), rule=rule)[1:], plain[1:])


@given(samples(), st.sampled_from(RULES))
def test_weights_are_repeats_and_zero_drops_a_row(sample, rule):
    y, score, weight = sample
    weight[2:] -= 1
    np.testing.assert_allclose(
        find_threshold(y, score, rule=rule, sample_weight=weight),
        find_threshold(y.repeat(weight), score.repeat(weight), rule=rule),
    )


@pytest.mark.parametrize("scale", [1e-200, 0.1, 1e200, 5e307])
@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "kde"])
def test_scale_of_weights_is_ignored(rule, scale):
    y, score, weight = [0, 1, 0, 1], [1, 2, 3, 4], np.array([2, 1, 1, 3])
    np.testing.assert_allclose(
        find_threshold(y, score, rule=rule, sample_weight=weight * scale),
        find_threshold(y, score, rule=rule, sample_weight=weight),
    )


def test_min_specificity_is_met_exactly():
    y, score = np.repeat([0, 1], [100, 20]), np.r_[0:100, 90:110]
    assert find_threshold(y, score, rule=MinSpecificity(0.95))[:3] == (94.5, 0.75, 0.95)
    assert find_threshold(y, score, rule=MinSpecificity(0.93)).specificity == 0.93


def test_highest_of_equal_cut_offs_is_chosen():
    assert find_threshold([0, 1, 0, 1], [1, 2, 3, 4]) == (3.5, 0.5, 1, 1, 2 / 3)


def test_pos_label_names_the_class_with_high_scores():
    point = find_threshold(["cancer", "ok"], [0.9, 0.1], pos_label="cancer")
    assert point == (0.5, 1, 1, 1, 1)


def test_kde_prefers_a_broad_peak_to_a_slightly_higher_spike():
    y = np.r_[[1] * 21, [0] * 21, [1] * 20, [0, 1] * 20, [0] * 20]
    score = -np.arange(len(y))
    assert find_threshold(y, score).threshold == -20.5
    assert -102 < find_threshold(y, score, rule="kde").threshold < -62


def test_every_row_or_none_may_be_positive():
    y, score = [1, 0], [1.0, 2.0]
    assert find_threshold(y, score, rule=MinSensitivity(1)).threshold == -np.inf
    assert find_threshold(y, score, rule=MinSpecificity(1)).threshold == np.inf


def test_unreachable_specificity_is_refused():
    with pytest.raises(ValueError, match="negative rows score infinity"):
        find_threshold([1, 0], [1, np.inf], rule=MinSpecificity(1))


def test_one_class_gives_nan():
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(find_threshold([1, 1], [1, 2])).all()


@pytest.mark.parametrize(
    "rule", [MinSensitivity, MinSpecificity, MinPrecision, TopShare]
)
@pytest.mark.parametrize("level", [-0.1, 90, np.nan, "0.9"])
def test_constraint_outside_the_unit_interval_is_refused(rule, level):
    with pytest.raises(ValueError, match=rf"{rule.__name__}.*\[0, 1\]"):
        rule(level)


@pytest.mark.parametrize("costs", [(-1, 1), (1, np.inf), (0, 0)])
def test_bad_costs_are_refused(costs):
    with pytest.raises(ValueError, match="Cost's false_"):
        Cost(*costs)


@pytest.mark.parametrize("rule", ["roc_auc", None, MinSensitivity, [0.5]])
def test_unknown_rule_lists_the_rules(rule):
    listed = "'youden', 'kde', MinSensitivity.*MinSpecificity.*Cost"
    with pytest.raises(ValueError, match=listed):
        find_threshold([0, 1], [1, 2], rule=rule)
    with pytest.raises(ValueError, match=listed):
        check_threshold(rule)


@pytest.mark.parametrize(
    "rule", [*RULES[2:], MinPrecision(0.5), TopShare(0.1), CONFIDENT]
)
def test_rules_are_saved_under_their_public_name(rule):
    saved = pickle.dumps(rule)
    assert b"metrics._" not in saved
    assert pickle.loads(saved) == rule


@pytest.mark.parametrize("probability", [True, False])
@pytest.mark.parametrize("highest", [0.6, 1.0])
def test_estimators_keep_extreme_cut_offs_finite(probability, highest):
    rows = Target(np.array([True, False])), np.array([0.2, highest])
    low = resolve_threshold(MinSensitivity(1), *rows, probability=probability)
    high = resolve_threshold(MinSpecificity(1), *rows, probability=probability)
    assert 0 <= low <= 0.2
    assert highest < high <= np.nextafter(1, 2)


@pytest.mark.parametrize("pos_index", [0, 1])
def test_decision_has_the_sign_of_the_prediction_on_the_cut_off(pos_index):
    margin = np.array([-2, 1e-17, 0, -1e-17, 2])
    is_positive = np.array([False, False, True, True, True])
    decision = signed_decision(margin, is_positive, pos_index)
    np.testing.assert_array_equal(decision > 0, is_positive == pos_index)
    np.testing.assert_allclose(decision, margin * (2 * pos_index - 1), atol=1e-16)
