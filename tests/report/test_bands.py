"""Rules as operating points, the bands between them, and a baseline's cut-off."""

import numpy as np
import pandas as pd
import pytest
from lookup import lines
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, KFold, RepeatedKFold

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport
from sklearn_aucmlp.metrics import (
    MinPrecision,
    MinSensitivity,
    MinSpecificity,
    find_threshold,
)

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X = rng.normal(size=(1000, 2))
risk = expit(1.2 * X[:, 0] - 1.3)
y = rng.random(1000) < risk
RULES = [MinSpecificity(0.9), MinSensitivity(0.9)]


class Fixed(ClassifierMixin, BaseEstimator):
    """Scores by the first column, plus a shift that may differ from fit to fit."""

    def __init__(self, drift=0):
        self.drift = drift

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.shift_ = self.drift * X.sum()
        return self

    def decision_function(self, X):
        return X[:, 0] + self.shift_

    def predict(self, X):
        return X[:, 0] > 0


def by_metric(table, **wanted):
    return lines(table, **wanted).set_index("metric")


def test_deciles_are_a_lift_table():
    bands = pd.DataFrame(ROCReport.from_predictions(y, risk).bands_)
    decile = pd.qcut(risk, 10, labels=False)
    np.testing.assert_array_equal(
        np.searchsorted(bands["upper"], risk, "right"), decile
    )
    assert [bands["lower"][0], bands["upper"][9]] == [0, 1]
    events = np.bincount(decile, y)
    np.testing.assert_allclose(bands["share"], 0.1)
    np.testing.assert_allclose(bands["observed"], events / 100)
    ratio = (events / y.sum()) / ((100 - events) / (~y).sum())
    np.testing.assert_allclose(bands["likelihood_ratio"], ratio)
    wilson = binomtest(int(events[9]), 100).proportion_ci(method="wilson")
    assert bands.loc[9, "observed_lower":"observed_upper"].tolist() == pytest.approx(
        wilson
    )


def test_ties_and_few_rows_give_fewer_bands():
    grades = np.digitize(risk, [0.2, 0.5])
    bands = ROCReport.from_predictions(y, grades).bands_
    np.testing.assert_allclose(bands["share"], np.bincount(grades) / 1000)
    assert len(ROCReport.from_predictions(y[:35], risk[:35]).bands_["share"]) == 3
    assert ROCReport.from_predictions(y, y * 0).bands_["share"] == [1]


def test_deciles_need_no_common_scale():
    bands = [
        ROCReport.from_cross_validation(Fixed(drift), X, y).bands_["observed"]
        for drift in (0, 1000)
    ]
    np.testing.assert_allclose(*bands)
    assert bands[1][-1] > 0.5


def test_on_a_test_set_a_rule_is_allowed_for_as_a_threshold_is():
    report = ROCReport.from_predictions(y, risk, operating_points=RULES)
    for rule in RULES:
        expected = by_metric(
            ROCReport.from_predictions(y, risk, threshold=rule).metrics_
        )
        found = by_metric(report.operating_points_, point=str(rule))
        part = slice("sensitivity", "npv"), slice("value", "upper")
        pd.testing.assert_frame_equal(found.loc[part], expected.loc[part])
    cuts = [find_threshold(y, risk, rule=rule).threshold for rule in RULES[::-1]]
    assert report.bands_["upper"].tolist() == [*cuts, 1]
    for text in str(report), report._repr_html_():
        assert (
            text.index("Rule-out: under")
            < text.index("Grey zone")
            < text.index("Rule-in")
        )


@pytest.mark.parametrize("cv", [KFold(), RepeatedKFold(n_repeats=2, random_state=0)])
def test_no_rows_own_label_chooses_its_cut_offs(cv):
    report = ROCReport.from_cross_validation(
        Fixed(), X, y, cv=cv, operating_points=RULES
    )
    score = X[:, 0]
    bands = []
    labels = []
    for train, test in cv.split(X):
        cuts = [find_threshold(y[train], score[train], rule=r).threshold for r in RULES]
        bands += list(np.searchsorted(sorted(cuts), score[test], "right"))
        labels += list(y[test])
    counts = np.bincount(bands)
    np.testing.assert_allclose(report.bands_["share"], counts / len(bands))
    np.testing.assert_allclose(
        report.bands_["observed"], np.bincount(bands, labels) / counts
    )
    final = [find_threshold(y, score, rule=rule).threshold for rule in RULES[::-1]]
    assert report.bands_["lower"].tolist() == [-np.inf, *final]


def test_a_rule_finds_nothing_in_noise():
    leads = []
    for seed in range(20):
        noise = np.random.default_rng(seed).normal(size=(100, 1))
        report = ROCReport.from_cross_validation(
            Fixed(), noise, y[:100], operating_points="youden"
        )
        rates = by_metric(report.operating_points_)["value"]
        leads.append(rates["sensitivity"] + rates["specificity"] - 1)
    assert abs(np.mean(leads)) < 0.06  # on the same rows, it is about 0.13


def test_an_empty_band_keeps_its_place():
    report = ROCReport.from_predictions(y, risk, operating_points=[0.3, 0.999])
    assert report.bands_["share"][2] == 0 and np.isnan(report.bands_["observed"][2])
    assert "nan" not in str(report)


def test_a_baseline_that_cannot_meet_a_rule_gets_a_note():
    scores = {"a": risk, "b": np.round(X[:, 1] / 3).clip(0, 1)}
    report = ROCReport.from_predictions(y, scores, operating_points=MinPrecision(0.6))
    assert set(report.operating_points_["model"]) == {"a"}
    assert "'b' has no operating point" in report.notes_[0]


@pytest.mark.parametrize("in_folds", [True, False])
def test_a_baseline_without_a_cut_off_gets_the_models_rule(in_folds):
    model = ROCModelSelector(LogisticRegression(), threshold=MinSensitivity(0.9))
    models = {
        "equal": LogisticRegression(),
        "ours": AUCMLPClassifier(blend=False, random_state=0),
        "own": FixedThresholdClassifier(LogisticRegression(), threshold=0.5),
    }
    rows = slice(None) if in_folds else slice(500, None)
    vectors = {"marker": X[rows, 0], "test": X[rows, 0] > 0}
    make = ROCReport.from_cross_validation if in_folds else ROCReport.from_estimator
    for each in [] if in_folds else [model, *models.values()]:
        each.fit(X[:500], y[:500])
    report = make(model, X[rows], y[rows], baselines=models | vectors)
    found = pd.DataFrame(report.metrics_).query("metric == 'sensitivity'")
    found = found.set_index("model")["value"]
    assert found[["equal", "ours", "marker"]].between(0.88, 0.92).all()
    assert found["own"] < 0.5 and "test" not in found
    words = " ".join(str(report).split())
    assert "'equal', 'ours', 'marker' was also chosen for a sensitivity of" in words


def test_a_baseline_gets_the_models_risk_too():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2)
    baselines = {"equal": LogisticRegression(), "marker": X[:, 0]}
    counts = ROCReport.from_cross_validation(model, X, y, baselines=baselines).counts_
    np.testing.assert_array_equal(counts["threshold"], [0.2, 0.2, np.nan])
    assert counts["tp"][0] == counts["tp"][1]


def test_catboost_with_categories_is_a_baseline():
    catboost = pytest.importorskip("catboost")
    table = pd.DataFrame({"x": X[:, 0], "ward": np.where(X[:, 1] > 0, "east", "west")})
    baseline = catboost.CatBoostClassifier(
        20, cat_features=["ward"], verbose=0, allow_writing_files=False, thread_count=1
    )
    report = ROCReport.from_cross_validation(
        AUCMLPClassifier(blend=False), table, y * 1, cv=2, baselines={"cat": baseline}
    )
    assert report.comparisons_["baseline_auc"] > 0.7
    assert "cat_features: ward" in report._repr_html_()
