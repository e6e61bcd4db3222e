"""The test of whether a model knows something that a baseline does not."""

import numpy as np
import pytest
from scipy.special import expit, ndtr
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from sklearn_aucmlp import ROCReport

pytestmark = pytest.mark.filterwarnings("error")


def pvalue(y, model, baseline, **options):
    scores = {"a": model, "b": baseline}
    report = ROCReport.from_predictions(y, scores, probability=False, **options)
    return report.comparisons_["added_value_pvalue"][0]


def study(rng, odds_ratio, n_rows=400):
    known, marker = rng.normal(size=(2, n_rows))
    y = rng.random(n_rows) < expit(known + np.log(odds_ratio) * marker - 0.7)
    return y, known, marker


def test_it_agrees_with_the_score_test_of_a_logistic_regression():
    y, known, marker = study(np.random.default_rng(0), 1.05, 20_000)
    baseline = LogisticRegression().fit(known[:, None], y)
    risk = baseline.predict_proba(known[:, None])[:, 1]
    z = (y - risk) @ marker / np.sqrt(risk * (1 - risk) @ marker**2)
    found = pvalue(y, known + marker, known)
    assert ndtr(-z - 0.4) < found < ndtr(-z + 0.4) < 0.5
    assert pvalue(y, known - marker, known) == pytest.approx(1 - found, abs=0.05)


def test_the_same_ranking_adds_nothing():
    y, known, _ = study(np.random.default_rng(0), 1)
    assert pvalue(y, expit(3 * known), known) == 1
    assert pvalue(y, -known, known) == 1
    assert pvalue(y, np.zeros(400), known) == 1
    assert pvalue(y, known, np.zeros(400)) < 1e-6


@pytest.mark.parametrize("curve", [np.abs, np.sign, lambda x: np.sin(4 * x)])
def test_a_curve_of_the_baseline_does_not_pass_for_added_value(curve):
    rng = np.random.default_rng(0)
    known = rng.normal(size=50_000)
    y = rng.random(50_000) < expit(2 * curve(known) - 1)
    assert pvalue(y, curve(known) + rng.normal(0, 0.1, 50_000), known) > 0.01


def test_subgroups_get_it_against_a_baseline_but_not_against_each_other():
    y, known, marker = study(np.random.default_rng(0), 3, 1000)
    side = np.arange(1000) % 2
    scores = {"a": known + marker * side, "b": np.where(known > -2, known, np.nan)}
    report = ROCReport.from_predictions(y, scores, subgroups=side)
    overall, without, within, between = report.comparisons_["added_value_pvalue"]
    assert max(overall, within) < 0.001 and without == 1 and np.isnan(between)
    assert "p-value of added value" in str(report)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["miscalibrated", "groups", "weights"])
def test_a_marker_is_found_and_a_useless_one_is_not(design):
    rng = np.random.default_rng(0)

    def is_found(odds_ratio):
        y, known, marker = study(rng, odds_ratio)
        rows = np.arange(400)
        options = {}
        if design == "groups":
            rows = options["groups"] = rows.repeat(rng.integers(1, 5, 400))
        elif design == "weights":
            options["sample_weight"] = rng.integers(1, 4, 400)
        model = known + 0.45 * marker
        baseline = expit(3 * known + 1) ** 2
        return pvalue(y[rows], model[rows], baseline[rows], **options) < 0.05

    assert np.mean([is_found(1.57) for _ in range(100)]) >= 0.7
    assert np.mean([is_found(1) for _ in range(400)]) <= 0.08


@pytest.mark.slow
def test_under_cross_validation_a_marker_is_found_and_a_useless_one_is_not():
    rng = np.random.default_rng(0)
    model = LogisticRegression()
    baseline = make_pipeline(make_column_transformer(("passthrough", [0])), model)

    def is_found(odds_ratio):
        y, known, marker = study(rng, odds_ratio)
        report = ROCReport.from_cross_validation(
            model, np.c_[known, marker], y, baselines={"b": baseline}
        )
        return report.comparisons_["added_value_pvalue"][0] < 0.05

    assert np.mean([is_found(1.57) for _ in range(40)]) >= 0.7
    assert np.mean([is_found(1) for _ in range(80)]) <= 0.08
