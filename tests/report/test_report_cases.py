"""Data as it really comes: other types, sorted files, sites, time and rare outcomes."""

import pathlib
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from lookup import figures
from scipy.special import expit
from scipy.stats import norm
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    TimeSeriesSplit,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport
from sklearn_aucmlp.metrics import (
    MinPrecision,
    auc_interval,
    auc_score,
    compare_auc,
    find_threshold,
    rates_at,
)
from sklearn_aucmlp.plotting import SeparationDisplay

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
site = np.arange(1000) % 5
y = rng.random(1000) < 0.2 + 0.05 * site
marker = y + rng.normal(size=1000)
risk = expit(marker - 1.3)
X = marker[:, None]


def figure(report, metric, model=None, subgroup="all"):
    return tuple(figures(report, model, subgroup).loc[metric])


def covers(estimate, truth):
    return estimate[1] <= truth <= estimate[2]


def test_integer_scores_are_cut_on_their_own_scale(data_dir):
    table = pd.read_csv(data_dir / "reference/aSAH.csv")
    poor = table["outcome"] == "Poor"
    age = table["age"].astype(np.int64)
    report = ROCReport.from_predictions(poor, age, threshold=50)
    assert figure(report, "sensitivity")[0] == pytest.approx(0.634, abs=0.001)
    assert ROCReport.from_predictions(poor, age, threshold="youden").counts_[
        "threshold"
    ] == [50.5]


def test_float32_risks_may_reach_one():
    single = np.where(y & (marker > 2), 1, risk).astype(np.float32)
    reports = [ROCReport.from_predictions(y, s) for s in (single, single.astype(float))]
    assert str(reports[0]) == str(reports[1])


@pytest.mark.parametrize(
    "labels",
    [
        pa.array(["a", "b", None, "b"]).dictionary_encode(),
        pa.chunked_array([pa.array(["a", "b", None, "b"]).dictionary_encode()]),
        pa.array([0, 1, None, 1]).dictionary_encode(null_encoding="encode"),
        pa.table({"y": pa.array(["a", "b", None, "b"]).dictionary_encode()}),
    ],
)
def test_a_null_in_an_arrow_dictionary_is_a_missing_label(labels):
    warnings.filterwarnings("ignore", "A column-vector")
    for function in auc_score, ROCReport.from_predictions:
        with pytest.raises(ValueError, match="missing label"):
            function(labels, [1, 2, 3, 4])


@pytest.mark.parametrize("indexed", [0, 1])
def test_a_multiindex_may_meet_a_plain_one(indexed):
    parts = [pd.DataFrame(X), pd.Series(y)]
    parts[indexed].index = pd.MultiIndex.from_arrays([site, np.arange(1000)])
    report = ROCReport.from_estimator(GaussianNB().fit(X, y), *parts)
    assert report.counts_["n_rows"] == [1000]


def test_subgroups_that_are_spelt_two_ways_are_told():
    with pytest.warns(UserWarning, match="subgroups has .*'Male', 'male '"):
        ROCReport.from_predictions(
            y, risk, subgroups=np.array(["Male", "male ", "Female"])[site % 3]
        )


def test_the_report_says_how_it_understood_scores_and_weights():
    guessed = ROCReport.from_predictions(y, risk, sample_weight=site + 1)
    for text in str(guessed), guessed._repr_html_():
        words = " ".join(text.split())
        assert "taken for risks" in words and "probability=False" in words
        assert "sampling weights" in words and "repeat_counts=True" in words
    assert not guessed.notes_
    assert "taken for" not in str(ROCReport.from_predictions(y, risk, probability=True))


def test_a_model_has_no_lead_over_its_own_marker_across_sites():
    shifted = marker + site
    report = ROCReport.from_cross_validation(
        LogisticRegression(),
        shifted[:, None],
        y,
        cv=LeaveOneGroupOut(),
        groups=site,
        subgroups=site,
        baselines={"marker": shifted},
    )
    paired = report.comparisons_["baseline"] == "marker"
    assert not report.comparisons_["difference"][paired].any()
    assert (
        figure(report, "average_precision")[0]
        == figure(report, "average_precision", "marker")[0]
    )
    # Each site's interval comes from its own rows.
    alone = auc_interval(y[site == 2], marker[site == 2])
    assert figure(report, "auc", "marker", "2") == pytest.approx(alone[:3])


def test_a_sorted_file_gives_the_figures_of_a_shuffled_one(data_dir):
    table = pd.read_csv(data_dir / "tune/grace_acs.csv.gz")
    labels = table.pop("target")
    report = ROCReport.from_cross_validation(
        LogisticRegression(), table[["age"]], labels
    )
    assert figure(report, "auc")[0] == pytest.approx(
        roc_auc_score(labels, table["age"]), abs=0.005
    )
    report = ROCReport.from_cross_validation(
        AUCMLPClassifier(random_state=0), table, labels
    )
    assert figure(report, "auc")[0] == pytest.approx(0.727, abs=0.02)


@pytest.mark.parametrize("n_grades", [2, 5])
def test_ties_stay_ties_across_folds(n_grades):
    grades = np.digitize(marker, np.linspace(-1, 2, n_grades + 1)[1:-1])
    report = ROCReport.from_cross_validation(LogisticRegression(), grades[:, None], y)
    expected = average_precision_score(y, grades)
    assert figure(report, "average_precision")[0] == pytest.approx(
        expected, abs=0.002 * n_grades
    )


def test_customers_may_return_in_splits_by_time():
    customer = np.arange(1000) % 300
    cv = TimeSeriesSplit(3)
    report = ROCReport.from_cross_validation(GaussianNB(), X, y, cv=cv, groups=customer)
    assert report.folds_["n_rows"].tolist() == [250] * 3
    assert "in 300 groups" in str(report)
    assert "belong to a group that was seen earlier" in str(report)
    selector = ROCModelSelector(GaussianNB(), cv=cv).fit(X, y, groups=customer)
    assert np.isnan(selector.oof_scores_).sum() == 250


def test_a_site_without_positives_counts_in_the_rates_but_not_in_the_ranking():
    labels = y & (site > 0)
    report = ROCReport.from_cross_validation(
        GaussianNB(), X, labels, cv=LeaveOneGroupOut(), groups=site
    )
    assert report.counts_["n_rows"] == [1000]
    assert figure(report, "auc")[0] == pytest.approx(
        np.nanmean(report.folds_["auc"]), abs=0.01
    )
    assert "Only one class is in 1 of the 5 test folds" in str(report)
    assert "<img" in report._repr_html_()
    with pytest.raises(ValueError, match="Every test fold of cv has only one class"):
        ROCReport.from_cross_validation(GaussianNB(), X[:40], y[:40], cv=LeaveOneOut())


def test_a_lead_over_a_baseline_with_gaps_shows_both_aucs_on_the_shared_rows():
    known = site > 1
    report = ROCReport.from_predictions(
        y, {"a": marker, "b": np.where(known, site, np.nan)}
    )
    both = [roc_auc_score(y[known], score[known]) for score in (marker, site)]
    assert [
        report.comparisons_[key][0] for key in ("auc", "baseline_auc")
    ] == pytest.approx(both)
    assert "{:.3f} and {:.3f}".format(*both) in str(report)


def test_a_frozen_model_is_told():
    frozen = FrozenEstimator(DecisionTreeClassifier().fit(X, y))
    with pytest.warns(UserWarning, match="FrozenEstimator.*rows that it had seen"):
        ROCModelSelector([("old", frozen), ("new", GaussianNB())]).fit(X, y)
    with pytest.raises(ValueError, match="is frozen"):
        ROCReport.from_cross_validation(frozen, X, y)


@pytest.mark.slow
def test_a_small_subgroup_raises_few_false_alarms():
    rng = np.random.default_rng(1)
    labels = np.arange(840) % 4 == 0
    small = np.arange(840) < 40
    scores = rng.normal(size=(600, 840)) + 2**0.5 * norm.ppf(0.9) * labels
    pvalues = [
        ROCReport.from_predictions(labels, s, subgroups=small).comparisons_["pvalue"]
        for s in scores
    ]
    assert np.mean(np.less(pvalues, 0.05)) <= 0.08


@pytest.mark.slow
@pytest.mark.parametrize("by_weights", [True, False])
def test_the_ppv_of_cases_and_controls_is_covered(by_weights):
    rng = np.random.default_rng(1)
    labels = np.arange(200) < 100
    weights = {"sample_weight": np.where(labels, 0.02, 0.98)}
    options = weights if by_weights else {"prevalence": 0.02}
    truth = 0.02 * 0.6 / (0.02 * 0.6 + 0.98 * 0.01)
    calls = rng.random((1500, 200)) < np.where(labels, 0.6, 0.01)
    assert (
        np.mean([covers(rates_at(labels, c, 1, **options).ppv, truth) for c in calls])
        >= 0.9
    )


@pytest.mark.slow
def test_the_intercept_of_overconfident_risks_is_covered():
    rng = np.random.default_rng(1)
    hits = []
    for _ in range(400):
        odds = rng.normal(0, 1.5, 300)  # symmetric, so the true intercept is 0
        report = ROCReport.from_predictions(
            rng.random(300) < expit(odds), expit(4 * odds)
        )
        hits.append(covers(figure(report, "calibration_intercept"), 0))
    assert np.mean(hits) >= 0.92


@pytest.mark.slow
def test_a_rare_confident_error_among_few_controls_is_allowed_for():
    rng = np.random.default_rng(1)
    labels = np.arange(60) < 30
    hits = []

    def risks(marker):
        return expit(10 * marker - 17)

    cases, controls = (risks(rng.normal(mean, 1, 10**6)) for mean in (2.7, 0))
    brier = 0.03 * np.mean((1 - cases) ** 2) + 0.97 * np.mean(controls**2)
    ratio = 0.03 / (0.03 * cases.mean() + 0.97 * controls.mean())
    for _ in range(200):
        report = ROCReport.from_predictions(
            labels, risks(rng.normal(2.7 * labels)), prevalence=0.03
        )
        truths = {"brier": brier, "observed_expected": ratio}
        hits.append([covers(figure(report, k), v) for k, v in truths.items()])
    assert np.mean(hits, axis=0).min() >= 0.92


def test_a_perfect_ranking_gets_the_same_answers_everywhere():
    labels = np.arange(20) >= 10
    score = np.arange(20)
    flat = np.zeros(20)
    report = ROCReport.from_predictions(labels, {"a": score, "b": flat})
    assert (
        auc_interval(labels, score)[:3]
        == figure(report, "auc")
        == (1, pytest.approx(0.025**0.1), 1)
    )
    with pytest.warns(UserWarning, match="no test"):
        test = compare_auc(labels, score, flat)
    for key in "difference", "lower", "upper", "pvalue":
        np.testing.assert_array_equal(report.comparisons_[key], [getattr(test, key)])


def test_a_precision_that_is_met_exactly_is_reported_exactly():
    labels = np.repeat([1, 0, 1, 0], [176, 44, 31, 749])
    score = np.repeat([1, 0], [220, 780])
    assert find_threshold(labels, score, rule=MinPrecision(0.8)).ppv == 0.8


def test_a_report_keeps_its_own_copy_of_the_input():
    score = risk.copy()
    weight = site + 1.0
    labels = y.copy()
    report = ROCReport.from_predictions(labels, score, sample_weight=weight)
    before = report._repr_html_()
    score[::2] = 0.5
    weight[::3] = 9
    labels[::5] = True
    assert report._repr_html_() == before


def test_a_full_disk_leaves_the_older_page_whole(tmp_path, monkeypatch):
    path = tmp_path / "page.html"
    write = pathlib.Path.write_text
    path.write_text("older")

    def write_a_little(self, text, **options):
        write(self, text[:1000], **options)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pathlib.Path, "write_text", write_a_little)
    with pytest.raises(OSError, match=r"No space.*page\.html'"):
        ROCReport.from_predictions(y, marker).save_html(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["older"]


def test_three_classes_get_advice_that_suits_a_report():
    model = OneVsRestClassifier(GaussianNB()).fit(X, site % 3)
    with pytest.raises(
        ValueError, match="a report for each class against the rest"
    ) as error:
        ROCReport.from_estimator(model, X, site % 3)
    assert "OneVsRest" not in str(error.value)


@pytest.mark.parametrize("cv", [2, GroupKFold(2)])
def test_rfecv_is_a_candidate_with_groups(cv):
    selector = ROCModelSelector(RFECV(LogisticRegression(), cv=cv))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        assert (
            selector.fit(np.c_[X, site], y, groups=np.arange(1000) // 4).best_score_ > 0
        )


@pytest.mark.parametrize(
    "bandwidths", [None, np.linspace(0.01, 0.4, 40), [0.01, 0.3, 0.31, 0.32]]
)
def test_the_separation_displays_ticks_stay_apart(bandwidths):
    selector = ROCModelSelector(
        GaussianNB(), {"var_smoothing": np.geomspace(1e-9, 9, 30)}
    ).fit(X, y)
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    SeparationDisplay.from_estimator(selector, bandwidths=bandwidths, ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) > 1
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
