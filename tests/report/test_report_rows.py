"""Which rows a report counts and shows: copies, gaps, time and small subgroups."""

import pickle

import numpy as np
import pandas as pd
import pytest
from lookup import figures, lines
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, LeaveOneGroupOut, TimeSeriesSplit

from sklearn_aucmlp import ROCReport

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(600, 4)), columns=list("abcd"))
risk = expit(1.5 * X["a"].to_numpy() - 1)
y = rng.random(600) < risk
fitted = LogisticRegression().fit(X, y)


@pytest.mark.parametrize("cv", [5, KFold(shuffle=True, random_state=0)])
def test_noise_that_is_entered_twice_stays_noise(cv):
    forest = RandomForestClassifier(20, random_state=0)
    rows = np.arange(600).repeat(2)
    noise = X[["b", "c", "d"]].to_numpy()
    report = ROCReport.from_cross_validation(forest, noise[rows], y[rows], cv=cv)
    assert figures(report)["value"]["auc"] == pytest.approx(0.5, abs=0.07)


def test_fits_on_noise_get_no_interval_for_their_calibration_slope():
    report = ROCReport.from_cross_validation(fitted, X[["b"]], y)
    assert figures(report)["lower"].isna().to_dict()["calibration_slope"]
    assert "Its interval is withheld" in " ".join(report.notes_)
    assert "(withheld)" in str(report) and "nan" not in str(report)


def test_intervals_count_copies_once_unless_they_are_said_to_be_repeats():
    once = figures(ROCReport.from_estimator(fitted, X, y))
    X_thrice = pd.concat([X] * 3)
    y_thrice = np.tile(y, 3)
    report = ROCReport.from_estimator(fitted, X_thrice, y_thrice)
    np.testing.assert_allclose(figures(report), once, atol=1e-6)
    assert "1,200 rows are copies" in str(report)
    repeats = figures(
        ROCReport.from_estimator(fitted, X_thrice, y_thrice, repeat_counts=True)
    )
    assert np.ptp(repeats.loc["auc"]) < 0.6 * np.ptp(once.loc["auc"])


def test_a_splitter_that_splits_groups_is_refused():
    with pytest.raises(ValueError, match="groups on both sides"):
        ROCReport.from_cross_validation(
            fitted, X, y, cv=KFold(), groups=np.arange(600) % 50
        )


def test_folds_by_time_are_test_sets_of_their_own_models():
    report = ROCReport.from_cross_validation(fitted, X, y, cv=TimeSeriesSplit())
    rows = report.predictions_["row"]
    risks = report.predictions_["score"]
    test_set = ROCReport.from_predictions(y[rows], risks, threshold=0.5)
    by_rank = ["auc", "average_precision"]  # which compare only rows of one fold
    found, expected = (figures(each).drop(by_rank) for each in (report, test_set))
    np.testing.assert_allclose(found, expected)
    assert "the folds' own models" in " ".join(str(report).split())


@pytest.mark.parametrize("make", ["from_estimator", "from_cross_validation"])
def test_rows_that_are_empty_in_X_and_y_are_dropped(make):
    table = X.assign(y=y * 1, weight=1 + (X["b"] > 0), side=np.sign(X["c"]), risk=risk)

    def report(table):
        return getattr(ROCReport, make)(
            fitted.fit(X, y * 1),
            table[list("abcd")],
            table["y"],
            sample_weight=table["weight"],
            subgroups=table[["side"]],
            baselines={"known": table["risk"]},
        )

    gappy = report(table.reindex([-1, *range(600), -2]))
    np.testing.assert_allclose(gappy.metrics_["lower"], report(table).metrics_["lower"])
    assert lines(gappy.predictions_, model="known")["row"].tolist() == list(
        range(1, 601)
    )


@pytest.mark.parametrize("argument", ["y", "sample_weight", "groups", "subgroups"])
def test_a_vector_in_another_order_is_refused(argument):
    arguments = {"y": pd.Series(y)} | {argument: pd.Series(y * 1)[::-1]}
    with pytest.raises(ValueError, match="same index in different orders"):
        ROCReport.from_cross_validation(fitted, X, **arguments)


@pytest.mark.parametrize("edge", [-1e-17, np.float32(1) + np.finfo(np.float32).eps])
def test_risks_that_rounding_pushed_over_the_edge_are_risks(edge):
    row = np.flatnonzero(y == (edge > 0.5))[0]
    pushed = risk.copy()
    exact = risk.copy()
    pushed[row] = edge
    exact[row] = round(edge)
    found = figures(ROCReport.from_predictions(y, pushed))
    assert "calibration_slope" in found.index
    assert found.equals(figures(ROCReport.from_predictions(y, exact)))


def test_tiny_scores_of_both_signs_are_no_risks():
    assert "brier" not in figures(ROCReport.from_predictions(y, X["a"] * 1e-8)).index


def test_a_risk_that_rules_out_what_happened_has_no_calibration_slope():
    report = ROCReport.from_predictions(
        y, np.where(np.arange(600) == y.argmax(), 0, risk)
    )
    assert list(figures(report).index) == [
        "auc",
        "average_precision",
        "brier",
        "observed_expected",
    ]
    assert "no calibration slope or intercept" in report.notes_[0]


def test_net_benefits_are_compared_on_the_same_rows():
    gappy = np.where(y | (np.arange(600) % 3 == 0), risk, np.nan)
    report = ROCReport.from_predictions(
        y, {"a": risk, "b": gappy}, operating_points=0.3
    )
    a, b = (lines(report.net_benefit_, model=name)["net_benefit"] for name in "ab")
    np.testing.assert_allclose(a, b)
    on_curves = lines(report.net_benefit_, threshold=0.3)["net_benefit"]
    at_point = lines(report.operating_points_, metric="net_benefit")["value"]
    np.testing.assert_allclose(at_point, on_curves)


def test_risk_scores_without_common_rows_still_get_a_page():
    half = np.arange(600) < 300
    scores = {"a": risk, "b": np.where(half, risk, np.nan)}
    report = ROCReport.from_predictions(y, scores | {"c": np.where(half, np.nan, risk)})
    assert report._repr_html_().count("<img") == 3


def test_a_cut_off_that_was_tuned_on_the_rows_gets_wider_intervals():
    tuned = ROCReport.from_predictions(y, risk, threshold="youden")
    fixed = ROCReport.from_predictions(y, risk, threshold=tuned.counts_["threshold"][0])
    widths = [np.ptp(figures(each).loc["sensitivity"]) for each in (tuned, fixed)]
    assert widths[0] == pytest.approx(1.2 * widths[1], rel=0.02)


def test_hospitals_are_not_miscounted():
    hospital = np.minimum(rng.geometric(0.03, 600), 111)
    report = ROCReport.from_predictions(y, risk, groups=hospital)
    assert f"in {len(set(hospital))} groups" in str(report)
    assert not report.notes_


@pytest.mark.parametrize("n_rows", [1, 9, 10])
def test_no_subgroup_or_site_of_under_ten_rows_is_named_or_saved(n_rows):
    ward = np.array(["east", "west", "north"], dtype=object)[np.arange(600) % 3]
    ward[:n_rows] = "Ann Private"
    by_site = {"groups": ward, "cv": LeaveOneGroupOut()}
    for options in {"subgroups": ward}, {"sites": ward}, by_site:
        report = ROCReport.from_cross_validation(
            fitted, X, y, operating_points=0.3, **options
        )
        for text in str(report) + report._repr_html_(), str(pickle.dumps(report)):
            assert "north" in text
            assert ("Ann Private" in text) == (n_rows >= 10)


def test_a_baseline_gets_no_figures_from_its_few_rows_in_a_subgroup():
    side = np.where(np.arange(600) < 50, "few", "many")
    scores = {"a": risk, "b": np.where(np.arange(600) < 47, np.nan, risk)}
    report = ROCReport.from_predictions(y, scores, subgroups=side, operating_points=0.3)
    for table, key in (
        (report.metrics_, "model"),
        (report.operating_points_, "model"),
        (report.comparisons_, "baseline"),
        (report.net_benefit_leads_, "baseline"),
    ):
        assert set(table["subgroup"][table[key] == "b"]) == {"all", "many"}
