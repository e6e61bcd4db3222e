"""A report's figures, against independent ones."""

import json

import numpy as np
import pandas as pd
import pytest
from lookup import figures, lines
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from sklearn_aucmlp import ROCReport
from sklearn_aucmlp.metrics import auc_interval, compare_auc, rates_at

pytestmark = pytest.mark.filterwarnings("error")

RATES = ["sensitivity", "specificity", "ppv", "npv"]
CALIBRATION = [
    "brier",
    "calibration_slope",
    "calibration_intercept",
    "observed_expected",
]

rng = np.random.default_rng(0)
odds = rng.normal(-0.5, 1.5, 400)
y = (rng.random(400) < expit(odds)).astype(int)
risk = expit(1.4 * odds + 0.3).round(3).clip(0.001, 0.999)  # with ties
marker = 50 + 4 * odds + rng.normal(0, 6, 400)
patients = rng.integers(0, 120, 400)
weights = rng.integers(0, 4, 400)
sex = rng.choice(["f", "m"], 400)


def logistic_fit(design, offset=0):
    def loss(b):
        linear = design @ b + offset
        return np.sum(np.logaddexp(0, linear) - y * linear)

    best = minimize(loss, np.zeros(design.shape[1]), jac="3-point").x
    fitted = expit(design @ best + offset)
    bread = np.linalg.inv(design.T * fitted * (1 - fitted) @ design)
    covariance = bread @ (design.T * (y - fitted) ** 2 @ design) @ bread
    return best[0] + np.array([0, -1, 1]) * norm.ppf(0.975) * covariance[0, 0] ** 0.5


def test_figures_equal_independent_ones():
    found = figures(ROCReport.from_predictions(y, risk, threshold=0.3))
    assert list(found.index) == ["auc", "average_precision", *RATES, *CALIBRATION]
    assert found["value"][["auc", "average_precision", "brier"]].tolist() == (
        pytest.approx(
            [f(y, risk) for f in (roc_auc_score, average_precision_score)]
            + [brier_score_loss(y, risk)]
        )
    )
    ones = np.ones((len(y), 1))
    expected = {
        "calibration_slope": logistic_fit(np.c_[logit(risk), ones]),
        "calibration_intercept": logistic_fit(ones, offset=logit(risk)),
    }
    for name, (value, lower, upper) in expected.items():
        assert found["value"][name] == pytest.approx(value, abs=1e-5)
        assert np.ptp(found.loc[name]) == pytest.approx(upper - lower, rel=0.07)
    assert found["value"]["observed_expected"] == pytest.approx(y.sum() / risk.sum())


@pytest.mark.parametrize("groups", [None, patients])
@pytest.mark.parametrize("sample_weight", [None, weights])
def test_intervals_equal_those_of_the_metrics(groups, sample_weight):
    options = {"groups": groups, "sample_weight": sample_weight, "confidence": 0.9}
    scores = {"model": risk, "marker": marker}
    report = ROCReport.from_predictions(y, scores, threshold={"model": 0.3}, **options)
    found = figures(report)
    rates = rates_at(y, risk, 0.3, **options)
    np.testing.assert_allclose(found.loc["auc"], auc_interval(y, risk, **options)[:3])
    np.testing.assert_allclose(found.loc[RATES], [getattr(rates, n) for n in RATES])
    for key in ("tp", "fp", "fn", "tn"):
        assert lines(report.counts_, model="model")[key].item() == getattr(rates, key)
    test = compare_auc(y, risk, marker, **options)
    for key in "difference", "lower", "upper", "pvalue":
        assert report.comparisons_[key] == pytest.approx([getattr(test, key)])
    assert list(figures(report, "marker").index) == ["auc", "average_precision"]


def test_figures_equal_procs(data_dir):
    table = pd.read_csv(data_dir / "reference/aSAH.csv")
    proc = json.loads((data_dir / "reference/aSAH_expected.json").read_text())
    report = ROCReport.from_predictions(
        table["outcome"],
        table[["wfns", "s100b", "ndka"]],
        threshold="youden",
        pos_label="Poor",
    )
    auc = figures(report, "wfns")["value"]["auc"]
    assert auc == pytest.approx(proc["auc"]["wfns"]["value"])
    best = proc["best_youden"]["s100b"]["value"]
    assert lines(report.counts_, model="s100b")["threshold"].item() == pytest.approx(
        best["threshold"]
    )
    for rate in ("sensitivity", "specificity"):
        assert figures(report, "s100b")["value"][rate] == pytest.approx(best[rate])
    assert list(report.comparisons_["baseline"]) == ["s100b", "ndka"]
    for line in pd.DataFrame(report.comparisons_).itertuples():
        test = proc["paired_delong_two_sided"][f"wfns_vs_{line.baseline}"]["value"]
        expected = (*test["difference_ci95"], test["p"])
        assert (line.lower, line.upper, line.pvalue) == pytest.approx(expected)


def test_net_benefit_worked_by_hand():
    report = ROCReport.from_predictions([1, 0, 1, 0, 0], [0.9, 0.6, 0.2, 0.2, 0.1])
    table = pd.DataFrame(report.net_benefit_).set_index("threshold")
    # At 0.2, four rows are flagged, and each of the two false alarms costs 0.2 / 0.8.
    assert table["net_benefit"][0.2] == pytest.approx((2 - 2 / 4) / 5)
    assert table["treat_all"][0.2] == pytest.approx((2 - 3 / 4) / 5)
    assert table["net_benefit"][[0.5, 0.75, 0.95]].tolist() == pytest.approx(
        [0, 0.2, 0]
    )


def test_interval_of_the_average_precision_agrees_with_the_jackknife():
    left_out = [
        average_precision_score(np.delete(y, row), np.delete(risk, row))
        for row in range(len(y))
    ]
    _, lower, upper = figures(ROCReport.from_predictions(y, risk)).loc[
        "average_precision"
    ]
    error = np.std(left_out) * len(y) ** 0.5
    assert upper - lower == pytest.approx(2 * 1.96 * error, rel=0.03)


def test_repeat_counts_are_repeated_rows():
    weighted = ROCReport.from_predictions(
        y, risk, threshold=0.3, sample_weight=weights, repeat_counts=True
    )
    repeated = ROCReport.from_predictions(
        y.repeat(weights), risk.repeat(weights), threshold=0.3
    )
    pd.testing.assert_frame_equal(figures(weighted), figures(repeated))
    benefits = [report.net_benefit_["net_benefit"] for report in (weighted, repeated)]
    np.testing.assert_allclose(*benefits, atol=1e-12)
    assert "count as repeats" in str(weighted)


def test_copies_of_a_row_add_nothing_within_a_group():
    risk = expit(odds)
    copied = ROCReport.from_predictions(
        y.repeat(5), risk.repeat(5), threshold=0.3, groups=np.arange(2000) // 5
    )
    plain = ROCReport.from_predictions(y, risk, threshold=0.3)
    np.testing.assert_allclose(figures(copied), figures(plain), atol=0.02)


def test_marker_with_gaps_is_compared_on_the_rows_that_have_it(library):
    known = np.arange(400) % 4 > 0
    gappy = [value if has else None for value, has in zip(marker, known, strict=True)]
    table = library.frame({"model": risk, "marker": gappy})
    report = ROCReport.from_predictions(y, table)
    test = compare_auc(y[known], risk[known], marker[known])
    assert report.comparisons_["pvalue"] == pytest.approx([test.pvalue])
    assert report.comparisons_["n_rows"] == [300]
    assert list(report.counts_["n_rows"]) == [400, 300]
    assert "'marker' is missing in 100 of 400 rows" in str(report)


def test_grades_with_gaps_keep_their_order():
    grades = pd.Categorical(
        ["none", "mild", None, "mild", "severe"], ["none", "mild", "severe"], True
    )
    scores = {"model": [1, 2, 3, 4, 5], "grade": pd.Series(grades)}
    report = ROCReport.from_predictions([0, 0, 0, 1, 1], scores)
    assert figures(report, "grade")["value"]["auc"] == 0.875


def test_subgroups_are_reports_of_their_own_and_are_compared():
    report = ROCReport.from_predictions(y, risk, threshold=0.3, subgroups=sex)
    assert list(report.counts_["subgroup"]) == ["all", "f", "m"]
    areas = []
    for name in "fm":
        rows = sex == name
        alone = ROCReport.from_predictions(y[rows], risk[rows], threshold=0.3)
        pd.testing.assert_frame_equal(figures(report, subgroup=name), figures(alone))
        areas.append(auc_interval(y[rows], risk[rows]))
    a, b = areas
    lower = a.auc - b.auc - np.hypot(a.auc - a.lower, b.upper - b.auc)
    assert report.comparisons_["lower"] == pytest.approx([lower])
    # At the level of the p-value, the interval just reaches 0.
    level = 1 - report.comparisons_["pvalue"][0]
    found = ROCReport.from_predictions(y, risk, subgroups=sex, confidence=level)
    limits = found.comparisons_["lower"], found.comparisons_["upper"]
    assert np.abs(limits).min() < 1e-9


def test_subgroups_that_share_groups_are_compared_as_pairs():
    both = np.r_[odds, odds + rng.normal(0, 0.5, 400)]
    eyes = np.repeat(["left", "right"], 400)
    report = ROCReport.from_predictions(
        np.tile(y, 2), both, subgroups=eyes, groups=np.tile(np.arange(400), 2)
    )
    test = compare_auc(y, both[:400], both[400:])
    assert report.comparisons_["upper"] == pytest.approx([test.upper], abs=0.002)


def test_odd_subgroups_are_kept_and_named(library):
    ward = np.where(y == 1, "all", "rest").astype(object)
    ward[:12] = None
    sites = np.arange(400) % 7
    table = library.frame({"ward": list(ward), "site": sites})
    report = ROCReport.from_predictions(y, risk, threshold=0.3, subgroups=table["ward"])
    assert list(report.counts_["subgroup"]) == ["all", "'all'", "rest", "(missing)"]
    assert list(figures(report, subgroup="rest").index) == [
        *RATES[1:],
        "brier",
        "observed_expected",
    ]
    assert "without both classes" in report.notes_[0]

    report = ROCReport.from_predictions(y, risk, subgroups=table)
    assert list(report.comparisons_["baseline_subgroup"]) == ["site: 0"] * 6


def test_subgroups_keep_the_order_of_their_categories():
    bands = pd.Categorical(np.where(sex == "f", "low", "high"), ["low", "mid", "high"])
    report = ROCReport.from_predictions(y, risk, subgroups=bands)
    assert list(report.counts_["subgroup"]) == ["all", "low", "high"]
    assert lines(report.counts_, subgroup="low")["n_rows"].item() == np.sum(sex == "f")


@pytest.mark.parametrize(
    ("score", "probability", "calibrated"),
    [
        (marker, "auto", False),
        (risk > 0.5, "auto", False),
        (risk, False, False),
        (risk, {"model": True}, True),
    ],
)
def test_only_probabilities_are_calibrated(score, probability, calibrated):
    report = ROCReport.from_predictions(y, score, probability=probability)
    assert ("brier" in figures(report).index) == calibrated
    assert bool(len(report.net_benefit_["model"])) == calibrated


def test_a_perfect_ranking_of_few_rows_keeps_its_doubt():
    report = ROCReport.from_predictions([0, 0, 1, 1], [0.1, 0.2, 0.7, 0.9])
    found = figures(report)
    assert found.loc["auc"].tolist() == pytest.approx([1, 0.025**0.5, 1])
    assert found["lower"]["average_precision"] < 0.5
    assert "calibration_slope" not in found.index


@pytest.mark.parametrize(
    ("score", "threshold", "note"),
    [
        (-marker, None, "worse than chance"),
        (risk, 20, "flags no row"),
        (risk.round(1), None, "exactly 0 or 1"),
        (np.full(400, 0.4), 0.1, "flags every row"),
    ],
)
def test_notes_name_what_could_mislead(score, threshold, note):
    (found,) = ROCReport.from_predictions(y, score, threshold=threshold).notes_
    assert note in found


def test_indexes_are_ignored_but_a_reordering_is_refused():
    labels = pd.Series(y, index=np.arange(400)[::-1] + 1000)
    found = figures(ROCReport.from_predictions(labels, pd.Series(risk)))
    assert found["value"]["auc"] == pytest.approx(roc_auc_score(y, risk))
    with pytest.raises(ValueError, match="same index in different orders"):
        ROCReport.from_predictions(labels, pd.Series(risk, labels.index).sort_index())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_score": {}}, "y_score is empty"),
        ({"y_score": np.r_[np.nan, risk[1:]]}, "y_score contains NaN"),
        ({"y_score": np.c_[risk, risk]}, r"predict_proba\(X\)\[:, 1\]"),
        ({"y_score": {"a": risk, "b": risk[1:]}}, r"y_score\['b'\] has 399 entries"),
        ({"y_score": {"a": risk, "b": np.where(y, risk, np.nan)}}, "only one of"),
        ({"y_score": {1: risk, "1": risk}}, "more than once"),
        ({"y_score": marker, "probability": True}, r"outside \[0, 1\]"),
        ({"threshold": {"modle": 0.5}}, "threshold names"),
        ({"threshold": np.nan}, "threshold of 'model' must be"),
        ({"subgroups": marker}, "at most 100"),
        ({"subgroups": "sex"}, "Pass the column itself"),
        ({"groups": "patient"}, "Pass the column itself"),
        ({"subgroups": [y, y]}, r"got shape \(2, 400\)\.$"),
        ({"confidence": 95}, "confidence"),
        ({"pos_label": "dead"}, "pos_label"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        ROCReport.from_predictions(y, **{"y_score": risk} | changes)


def test_the_constructor_names_the_ways_to_make_a_report():
    with pytest.raises(TypeError, match="from_predictions"):
        ROCReport(y, risk)
