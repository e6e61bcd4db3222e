"""How much the folds' fits differ, and what the intervals make of it."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from lookup import lines, widths
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, StratifiedKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import AUCMLPClassifier, ROCReport
from sklearn_aucmlp.metrics import MinSensitivity

pytestmark = pytest.mark.filterwarnings("error")

CV = StratifiedKFold(shuffle=True, random_state=0)


def study(n_rows, n_columns, intercept=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    return X, rng.random(n_rows) < expit(X[:, 0] + X[:, 1] + intercept)


def widening(report, y):
    """Return each interval's width over that of the same predictions on a test set."""
    fixed = ROCReport.from_predictions(y, report.predictions_["score"], threshold=0.5)
    return widths(report) / widths(fixed)


def risks_by_fit(model, X, y):
    fits = [clone(model).fit(X[train], y[train]) for train, _ in CV.split(X, y)]
    return np.array([fit.predict_proba(X)[:, 1] for fit in fits])


@pytest.mark.parametrize(
    ("n_rows", "intercept", "tolerance"), [(200, 0, 1e-9), (6000, -3, 0.3)]
)
def test_stability_is_that_of_the_folds_fits(n_rows, intercept, tolerance):
    X, y = study(n_rows, 30, intercept)
    model = LogisticRegression(class_weight="balanced")
    report = ROCReport.from_cross_validation(
        model, X, y, cv=CV, name="a", baselines={"b": LinearSVC(), "c": X[:, 0]}
    )
    risks = risks_by_fit(model, X, y)
    changed = np.mean([a != b for a, b in combinations(risks >= 0.5, 2)])
    found = pd.DataFrame(report.stability_).set_index("model")
    assert list(found.index) == ["a", "b"]
    assert found.loc["a"].tolist() == pytest.approx(
        [risks.var(axis=0, ddof=1).mean() ** 0.5, changed], rel=tolerance
    )
    assert np.isnan(found["risk_sd"]["b"]) and found["decisions_changed"]["b"] > 0
    assert "Stability of the risks" in report._repr_html_()


def test_the_widening_follows_the_rank_correlation_of_the_fits():
    X, y = study(300, 30)
    model = LogisticRegression()
    rho = spearmanr(risks_by_fit(model, X, y).T).statistic[np.triu_indices(5, 1)].mean()
    report = ROCReport.from_cross_validation(model, X, y, cv=CV)
    found = widening(report, y)["calibration_intercept"]
    assert 1.1 < found == pytest.approx((1 + 1.25 * 4 * (1 - rho)) ** 0.5, rel=1e-4)


def test_a_stable_model_gets_a_test_sets_intervals_and_a_tree_wider_ones():
    X, y = study(3000, 4)
    stable = widening(ROCReport.from_cross_validation(LogisticRegression(), X, y), y)
    assert stable.between(0.99, 1.05).all()
    tree = DecisionTreeClassifier(random_state=0)
    found = widening(ROCReport.from_cross_validation(tree, X, y), y)
    assert found["auc"] == pytest.approx(1.5, abs=0.03)


def test_a_difference_that_is_all_noise_gets_the_widest_interval():
    X, y = study(3000, 20)
    two = make_column_transformer(("passthrough", [0, 1]))
    baseline = make_pipeline(two, LogisticRegression())
    report = ROCReport.from_cross_validation(
        LogisticRegression(), X, y, name="a", baselines={"b": baseline}
    )
    a, b = (
        lines(report.predictions_, model=name)["ranking"].to_numpy() for name in "ab"
    )
    fixed = ROCReport.from_predictions(y, {"a": a, "b": b})
    spans = [r.comparisons_["upper"] - r.comparisons_["lower"] for r in (report, fixed)]
    assert spans[0] / spans[1] == pytest.approx(1.45, abs=0.1)


def test_without_several_fits_there_is_no_stability():
    X, y = study(200, 2)
    once = ShuffleSplit(1, random_state=0)
    for report in (
        ROCReport.from_predictions(y, X[:, 0]),
        ROCReport.from_cross_validation(LogisticRegression(), X, y, cv=once),
    ):
        assert list(report.stability_) == ["model", "risk_sd", "decisions_changed"]
        assert not len(report.stability_["model"])


def test_an_early_fit_is_not_asked_about_later_rows():
    _, y = study(400, 2)
    # The last level is in no test fold, and a fit would refuse it.
    X = np.where(np.arange(400) < 300, np.arange(400) % 3, 9)[:, None]
    model = make_pipeline(OneHotEncoder(), LogisticRegression())
    cv = list(TimeSeriesSplit(3).split(X))[:2]
    report = ROCReport.from_cross_validation(model, X, y, cv=cv)
    assert report.stability_["risk_sd"] > 0


def test_a_kernel_is_scored_on_its_own_training_columns():
    X, y = study(200, 3)
    reports = [
        ROCReport.from_cross_validation(SVC(kernel="precomputed"), X @ X.T, y),
        ROCReport.from_cross_validation(SVC(kernel="linear"), X, y),
    ]
    np.testing.assert_allclose(widths(reports[0]), widths(reports[1]), rtol=1e-3)


def test_a_wrapper_that_keeps_groups_from_our_classifier_is_refused():
    X, y = study(200, 2)
    vote = VotingClassifier([("ours", AUCMLPClassifier())], voting="soft")
    groups = np.arange(200) // 4
    with pytest.raises(ValueError, match="'VotingClassifier' cannot pass groups on"):
        ROCReport.from_cross_validation(vote, X, y, groups=groups)
    with pytest.raises(ValueError, match="'vote' cannot pass groups on"):
        ROCReport.from_cross_validation(
            LogisticRegression(), X, y, groups=groups, baselines={"vote": vote}
        )


def test_a_rules_rates_take_in_those_at_the_cut_off_of_all_rows():
    # The top grade has 80.4% of the positives, but under 80% in some sets of folds.
    y = np.arange(2000) < 1000
    is_top = np.r_[np.arange(1000) < 804, np.arange(1000) < 100]
    is_low = np.arange(2000) >= 1500
    grades = (1.0 + is_top - is_low)[:, None]
    report = ROCReport.from_cross_validation(
        LogisticRegression(),
        grades,
        y,
        baselines={"grade": grades[:, 0]},
        operating_points=MinSensitivity(0.8),
    )
    points = pd.DataFrame(report.operating_points_).query("metric == 'specificity'")
    assert (points["value"] < 0.85).all()  # so the folds were cut at different grades
    assert (points["upper"] > 0.91).all()  # and 0.9 is that of the top grade


def test_the_rates_of_a_tree_do_not_depend_on_how_near_to_0_its_risks_are():
    class Floored(DecisionTreeClassifier):
        def predict_proba(self, X):
            return super().predict_proba(X).clip(0.001, 0.999)

    X, y = study(1000, 5)
    plain, floored = (
        widths(
            ROCReport.from_cross_validation(
                kind(min_samples_leaf=20, random_state=0), X, y
            )
        )
        for kind in (DecisionTreeClassifier, Floored)
    )
    assert plain["sensitivity"] == pytest.approx(floored["sensitivity"], rel=0.15)


@pytest.mark.slow
def test_on_asah_no_interval_jumps_with_the_folds_or_the_seed(data_dir):
    table = pd.read_csv(data_dir / "reference/aSAH.csv")
    X = table[["age", "gender", "wfns", "s100b", "ndka"]]
    found = pd.DataFrame(
        widths(
            ROCReport.from_cross_validation(
                AUCMLPClassifier(hidden_layer_sizes=(), random_state=seed),
                X,
                table["outcome"] == "Poor",
                cv=n_folds,
                random_state=seed,
            )
        )
        for n_folds, seed in product([5, 10], range(5))
    )
    assert (found.max(skipna=False) < 2 * found.min()).all()
