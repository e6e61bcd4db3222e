"""Reports on classifiers: on a test set, and by cross-validation."""

import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from lookup import figures, lines, widths
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_aucmlp import (
    AUCMLPClassifier,
    ROCModelSelector,
    ROCReport,
    ScorecardClassifier,
)
from sklearn_aucmlp.metrics import MinPrecision, MinSensitivity, TopShare

pytestmark = pytest.mark.filterwarnings("error")

X, y = make_classification(400, 6, weights=[0.65], flip_y=0.15, random_state=0)
words = np.where(y, "dead", "well")
CONFIDENT = MinSensitivity(0.9, confidence=0.95)


class Drifting(ClassifierMixin, BaseEstimator):
    """Ranks by the first column, on a scale that differs from fit to fit."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.shift_ = 1000 * X.sum()
        return self

    def decision_function(self, X):
        return X[:, 0] + self.shift_

    def predict(self, X):
        return self.classes_[(X[:, 0] > 0).astype(int)]


def test_test_set_report_equals_that_of_the_predictions():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.3)
    model.fit(X[:200], y[:200])
    ridge = RidgeClassifier().fit(X[:200], y[:200])
    marker = 1 / (1 + np.exp(-X[200:, 0]))  # within [0, 1], so a known risk score
    report = ROCReport.from_estimator(
        model, X[200:], y[200:], baselines={"ridge": ridge, "marker": marker}, name="a"
    )
    expected = ROCReport.from_predictions(
        y[200:],
        {
            "a": model.predict_proba(X[200:])[:, 1],
            "ridge": ridge.decision_function(X[200:]),
            "marker": marker,
        },
        threshold={"a": 0.3, "ridge": 0, "marker": 0.3},
    )
    for name in "metrics_", "comparisons_", "counts_", "net_benefit_":
        tables = (pd.DataFrame(getattr(r, name)) for r in (report, expected))
        pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    "model",
    [
        AUCMLPClassifier(
            n_networks=2, threshold=CONFIDENT, pos_label="dead", random_state=0
        ),
        make_pipeline(
            StandardScaler(),
            ROCModelSelector(RidgeClassifier(), threshold=CONFIDENT, pos_label="dead"),
        ),
    ],
)
def test_the_models_own_positive_class_is_the_reports(model):
    warnings.filterwarnings("ignore", "The cut-off .* flags every")  # in half the rows
    warnings.filterwarnings("ignore", ".* was fitted on these very rows")
    model.fit(X, words)
    for report in (
        ROCReport.from_estimator(model, X, words),
        ROCReport.from_cross_validation(model, X, words, cv=2),
    ):
        assert figures(report)["value"]["auc"] > 0.75
        assert figures(report)["value"]["sensitivity"] > 0.85
        assert report.counts_["n_positive"] == [y.sum()]
    with pytest.raises(ValueError, match="takes 'dead' for the positive class"):
        ROCReport.from_estimator(model, X, words, pos_label="well")


@pytest.mark.parametrize(
    ("rule", "metric", "expected"),
    [(MinPrecision(0.8), "ppv", 0.8), (TopShare(0.2), "flagged", 0.2)],
)
def test_rules_hold_on_new_rows_in_both_estimators(rule, metric, expected):
    X, y = make_classification(12_000, 6, weights=[0.65], flip_y=0.15, random_state=0)
    for model in (
        AUCMLPClassifier(threshold=rule, random_state=0),
        ROCModelSelector(LogisticRegression(), threshold=rule),
    ):
        model.fit(X[:2000], y[:2000])
        report = ROCReport.from_estimator(model, X[2000:], y[2000:])
        found = {
            **figures(report)["value"],
            "flagged": report.predictions_["flagged"].mean(),
        }
        assert found[metric] == pytest.approx(expected, abs=0.07)


def test_each_row_is_judged_by_its_own_folds_model_and_cut_off(library):
    table = library.frame({f"x{i}": column for i, column in enumerate(X.T)})
    model = ROCModelSelector(GaussianNB(), threshold=MinSensitivity(0.8))
    cv = StratifiedKFold(shuffle=True, random_state=0)
    report = ROCReport.from_cross_validation(
        model, table, y, cv=cv, baselines={"x0": table["x0"]}
    )
    risk = cross_val_predict(model, X, y, cv=cv, method="predict_proba")[:, 1]
    calls = cross_val_predict(model, X, y, cv=cv)
    mine = lines(report.predictions_, model="ROCModelSelector")
    np.testing.assert_allclose(mine["score"], risk)
    np.testing.assert_array_equal(mine[["row", "flagged"]].T, [np.arange(400), calls])
    found = figures(report)["value"]
    assert found["sensitivity"] == pytest.approx(recall_score(y, calls))
    assert found["brier"] == pytest.approx(brier_score_loss(y, risk))
    by_fold = cross_val_score(model, X, y, cv=cv)
    np.testing.assert_allclose(
        lines(report.folds_, model="ROCModelSelector")["auc"], by_fold
    )
    assert found["auc"] == pytest.approx(by_fold.mean(), abs=0.001)
    by_fold = [roc_auc_score(y[test], X[test, 0]) for _, test in cv.split(X, y)]
    assert figures(report, "x0")["value"]["auc"] == pytest.approx(
        np.mean(by_fold), abs=0.001
    )

    fixed = ROCReport.from_predictions(y, mine["ranking"])
    assert widths(fixed)["auc"] < widths(report)["auc"] < 1.1 * widths(fixed)["auc"]


def test_fits_that_differ_by_the_order_of_rows_widen_a_rate_within_its_bounds():
    order = np.argsort(np.where(y, GaussianNB().fit(X, y).predict(X), 0), kind="stable")
    in_order, shuffled = (
        ROCReport.from_cross_validation(GaussianNB(), X[order], y[order], cv=cv)
        for cv in (StratifiedKFold(), 5)
    )
    assert widths(in_order)["sensitivity"] > 1.3 * widths(shuffled)["sensitivity"]
    rates = pd.DataFrame(in_order.metrics_).set_index("metric")["sensitivity":"npv"]
    assert rates["lower"].min() > 0
    assert rates["upper"].max() < 1


def test_a_patients_rows_stay_together_inside_the_classifier_too():
    rows = np.arange(100).repeat(4)
    model = AUCMLPClassifier(blend=False, random_state=0)
    report = ROCReport.from_cross_validation(model, X[rows], y[rows], groups=rows)
    test = report.predictions_["fold"] == 0
    model.fit(X[rows[~test]], y[rows[~test]], groups=rows[~test])
    risk = model.predict_proba(X[rows[test]])[:, 1]
    np.testing.assert_allclose(report.predictions_["score"][test], risk)


def test_folds_need_share_neither_a_scale_nor_a_class_balance():
    perfect = (y + np.random.default_rng(0).random(400) - 1)[:, None]
    order = np.argsort(y + np.linspace(0, 20, 400))
    order = np.r_[order[y[order] == 0][:150], order[y[order] == 1][:10]]
    rest = np.setdiff1d(np.arange(400), order)
    for cv in 5, [(order, rest), (rest, order)]:
        report = ROCReport.from_cross_validation(Drifting(), perfect, y, cv=cv)
        assert figures(report)["value"][["auc", "average_precision"]].tolist() == [1, 1]
    report = ROCReport.from_cross_validation(DummyClassifier(), X, y, cv=7)
    assert figures(report)["value"]["auc"] == pytest.approx(0.5)


def test_repeating_the_folds_does_not_narrow_the_intervals():
    once, repeated = (
        ROCReport.from_cross_validation(LogisticRegression(), X, y, cv=cv)
        for cv in (5, RepeatedStratifiedKFold(n_repeats=4, random_state=0))
    )
    for metric in "auc", "sensitivity", "brier":
        assert widths(repeated)[metric] == pytest.approx(widths(once)[metric], rel=0.1)
    assert repeated.counts_["n_rows"] == [400]
    assert repeated.counts_["tp"] + repeated.counts_["fn"] == pytest.approx([y.sum()])


def test_rows_that_are_never_tested_are_left_out_and_told():
    report = ROCReport.from_cross_validation(
        GaussianNB(), X, y, cv=TimeSeriesSplit(3), baselines={"x": X[:, 0]}
    )
    assert "100 rows are in no test fold" in str(report)
    assert figures(report, "x")["value"]["auc"] == pytest.approx(
        lines(report.folds_, model="x")["auc"].mean(), abs=0.005
    )


def test_a_seed_shuffles_the_folds_and_groups_stay_whole():
    groups = np.array([f"p{row // 4}" for row in range(400)])

    def folds(seed):
        return ROCReport.from_cross_validation(
            GaussianNB(), X, y, groups=groups, random_state=seed
        ).predictions_["fold"]

    assert np.ptp(folds(0).reshape(-1, 4), axis=1).max() == 0
    np.testing.assert_array_equal(folds(0), folds(0))
    assert np.mean(folds(0) != folds(1)) > 0.5


def test_weights_reach_the_fits_that_take_them():
    weight = np.where(y, 9, 1)
    knn = {"knn": KNeighborsClassifier()}
    with pytest.warns(UserWarning, match="take no sample_weight: 'knn'"):
        report = ROCReport.from_cross_validation(
            DummyClassifier(), X, y, sample_weight=weight, baselines=knn
        )
    expected = np.average(y, weights=weight)
    found = lines(report.predictions_, model="DummyClassifier")["score"]
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_workers_give_the_same_report_with_a_progress_bar(capsys):
    distributed = pytest.importorskip("distributed")
    serial = ROCReport.from_cross_validation(GaussianNB(), X, y)
    assert capsys.readouterr().err == ""
    free_port = "127.0.0.1:0"
    with (
        distributed.Client(processes=False, dashboard_address=free_port, n_workers=1),
        parallel_config(backend="dask"),
    ):
        parallel = ROCReport.from_cross_validation(
            GaussianNB(), X, y, n_jobs=2, verbose=1
        )
    assert "5/5" in capsys.readouterr().err
    assert str(parallel) == str(serial)


@pytest.mark.parametrize(
    "model",
    [
        AUCMLPClassifier(blend=False),
        make_pipeline(StandardScaler(), AUCMLPClassifier(blend=False)),
        ROCModelSelector(AUCMLPClassifier(blend=False), cv=2),
        AUCMLPClassifier(blend=False, max_columns=1),
        ScorecardClassifier(4),
        FixedThresholdClassifier(AUCMLPClassifier(blend=False), threshold=0.3),
    ],
)
def test_a_models_own_training_rows_are_told(model):
    model.fit(X[:200], y[:200])
    with pytest.warns(UserWarning, match="'a' was fitted on these very rows"):
        report = ROCReport.from_estimator(model, X[:200], y[:200], name="a")
    for text in str(report), report._repr_html_():
        assert "raining rows;" in text and "est set;" not in text
    assert "too good" in report.notes_[0]
    foreign = GaussianNB().fit(X[200:], y[200:])
    with pytest.warns(UserWarning, match="'b' was fitted on these very rows"):
        ROCReport.from_estimator(foreign, X[:200], y[:200], baselines={"b": model})
    assert "test set;" in str(ROCReport.from_estimator(model, X[200:], y[200:]))


def test_bad_models_are_named():
    model = GaussianNB().fit(X, y)
    with pytest.raises(NotFittedError, match="'other' cannot be tested"):
        ROCReport.from_estimator(model, X, y, baselines={"other": GaussianNB()})
    with pytest.raises(ValueError, match=r"fitted on the classes \[0, 1\]"):
        ROCReport.from_estimator(model, X, words, pos_label="dead")
    with pytest.raises(ValueError, match=r"numbers of samples: \[399, 400\]"):
        ROCReport.from_estimator(model, X[1:], y)
    with pytest.raises(ValueError, match="baselines must be a dict"):
        ROCReport.from_estimator(model, X, y, baselines=[model])
    with pytest.raises(ValueError, match="must be a classifier"):
        ROCReport.from_cross_validation(model, X, y, baselines={"a": GaussianNB})
    with pytest.raises(ValueError, match="tests on rows that it trains on"):
        ROCReport.from_cross_validation(model, X, y, cv=[(range(400), range(200))])
    with pytest.raises(ValueError, match=r"'GaussianNB' failed on a fold.*NaN"):
        ROCReport.from_cross_validation(model, X * np.nan, y)
