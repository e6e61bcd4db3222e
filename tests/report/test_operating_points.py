"""Operating points and prevalence, against other libraries and the truth."""

import numpy as np
import pandas as pd
import pytest
from lookup import figures, lines
from matplotlib import pyplot
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import class_likelihood_ratios

from sklearn_aucmlp import AUCMLPClassifier, ROCReport
from sklearn_aucmlp.metrics import MinSensitivity, TopShare, rates_at

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
odds = rng.normal(-1, 1.5, 2000)
y = rng.random(2000) < expit(odds)
risk = expit(odds)


def at(report, point, model="model"):
    found = lines(report.operating_points_, point=str(point), model=model)
    return found.set_index("metric")


def test_a_risk_and_a_share_get_their_metrics():
    report = ROCReport.from_predictions(y, risk, operating_points=[0.2, TopShare(0.1)])
    found = at(report, 0.2)
    rates = ["sensitivity", "specificity", "ppv", "npv"]
    assert list(found.index) == [
        "flagged",
        *rates,
        "positive_lr",
        "negative_lr",
        "net_benefit",
    ]
    expected = [getattr(rates_at(y, risk, 0.2), name) for name in rates]
    np.testing.assert_allclose(found.loc[rates, "value":], expected)
    assert found["value"]["net_benefit"] == pytest.approx(
        lines(report.net_benefit_, threshold=0.2)["net_benefit"].item()
    )
    top = at(report, TopShare(0.1))
    assert "net_benefit" not in top.index
    assert top["value"]["flagged"] == np.mean(risk >= top["threshold"].iloc[0]) == 0.1
    assert "Risk from 20%" in str(report) and "Top 10%" in report._repr_html_()


def test_figures_on_asah_equal_independent_ones(data_dir):
    table = pd.read_csv(data_dir / "reference/aSAH.csv")
    poor = table["outcome"] == "Poor"
    risk = expit(table["wfns"] - 3.2)
    report = ROCReport.from_predictions(poor, risk, operating_points=[0.2, 0.5])
    # The net benefits are those of dcurves 1.1.
    for point, benefit in (0.2, 0.2676991), (0.5, 0.1238938):
        found = at(report, point)["value"]
        assert found[["positive_lr", "negative_lr"]].tolist() == pytest.approx(
            class_likelihood_ratios(poor, risk >= point)
        )
        assert found["net_benefit"] == pytest.approx(benefit, abs=1e-6)
    assert figures(report)["value"]["observed_expected"] == pytest.approx(
        poor.sum() / risk.sum()
    )


def test_leads_are_paired_on_shared_rows():
    known = np.arange(2000) % 4 > 0
    scores = {
        "a": risk,
        "b": np.where(known, expit(odds + 1), np.nan),
        "test": odds,
        "marker": odds,
    }
    report = ROCReport.from_predictions(
        y, scores, threshold={"test": 0}, operating_points=0.2
    )
    leads = pd.DataFrame(report.net_benefit_leads_).set_index("baseline")
    assert list(leads.index) == ["b", "test", "(flag all)"]
    gains = (((risk >= 0.2) * 1 - (scores["b"] >= 0.2)) * np.where(y, 1, -0.25))[known]
    assert leads["difference"]["b"] == pytest.approx(gains.mean())
    width = leads["upper"]["b"] - leads["lower"]["b"]
    assert width == pytest.approx(3.92 * gains.std() / known.sum() ** 0.5, rel=0.08)


def test_cases_and_controls_give_the_populations_figures():
    odds = rng.normal(-4.5, 1.5, 400_000)
    y = rng.random(len(odds)) < expit(odds)
    risk = expit(odds)
    rows = np.r_[np.flatnonzero(y)[:3000], np.flatnonzero(~y)[:3000]]
    options = {
        "threshold": 0.05,
        "operating_points": [0.05, TopShare(0.1)],
        "confidence": 0.999,
    }
    whole = ROCReport.from_predictions(y, risk, **options)
    sampled = ROCReport.from_predictions(
        y[rows], risk[rows], prevalence=y.mean(), **options
    )
    for name in "metrics_", "operating_points_":
        truth = getattr(whole, name)["value"]
        found = getattr(sampled, name)
        assert ((found["lower"] <= truth) & (truth <= found["upper"])).all()
    assert sampled.counts_["n_positive"] == [3000]
    assert "weighted to a prevalence" in str(sampled)


def test_a_models_prevalence_is_taken_for_its_own_rows_and_asked_for_on_others():
    X = odds[:, None]
    model = AUCMLPClassifier(blend=False, prevalence=0.01)
    folds = ROCReport.from_cross_validation(model, X, y, cv=2)
    assert figures(folds)["value"]["observed_expected"] == pytest.approx(1, abs=0.15)
    with pytest.raises(ValueError, match=r"prevalence of 0\.01, but these rows"):
        ROCReport.from_estimator(model.fit(X, y), X, y)
    rows = np.r_[np.flatnonzero(y)[:3], np.flatnonzero(~y)[:97]]  # 3% by chance
    assert ROCReport.from_estimator(model, X[rows], y[rows]).counts_["n_rows"] == [100]


@pytest.mark.parametrize("intercept", [-7.3, -1])
def test_plots_follow_the_risks_and_the_band_holds_the_truth(intercept):
    odds = rng.normal(intercept, 1.5, 100_000)
    y = rng.random(len(odds)) < expit(odds)
    figure = ROCReport.from_predictions(y, expit(odds + 0.7)).plot()
    pyplot.close(figure)
    calibration, benefit = figure.axes[2:]
    risk, share = calibration.lines[0].get_data()
    middle = np.searchsorted(risk, np.median(expit(odds + 0.7)[y]))
    assert share[middle] == pytest.approx(
        expit(np.log(risk / (1 - risk)) - 0.7)[middle], rel=0.2
    )
    assert (
        (calibration.get_xscale() == "log")
        == (benefit.get_xlim()[1] < 0.3)
        == (intercept < -5)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"operating_points": [10]}, r"risks in \(0, 1\)"),
        ({"operating_points": "best"}, "or the rules 'youden'"),
        (
            {"operating_points": MinSensitivity(0.999, confidence=0.99)},
            "'LogisticRegression' has no operating point .* needs at least",
        ),
        ({"operating_points": np.linspace(0.1, 0.9, 101)}, "at most 100"),
        ({"prevalence": 2}, "prevalence must be a number in"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ROCReport.from_cross_validation(
            LogisticRegression(), odds[:, None], y, **options
        )


def test_a_risk_needs_probabilities():
    with pytest.raises(ValueError, match="no model gives probabilities"):
        ROCReport.from_predictions(y, odds, operating_points=[0.1])
