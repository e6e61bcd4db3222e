"""Figures across sites: against R's metafor, against the truth, and as drawn."""

import re

import numpy as np
import pandas as pd
import pytest
from lookup import figures, lines, widths
from scipy.special import expit, logit
from scipy.stats import sem, t
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import LeaveOneGroupOut, TimeSeriesSplit

from sklearn_aucmlp import ROCReport
from sklearn_aucmlp._report.heterogeneity import random_effects
from sklearn_aucmlp.metrics import auc_interval
from sklearn_aucmlp.metrics._intervals import confidence_level

pytestmark = pytest.mark.filterwarnings("error")

LEVEL = confidence_level(0.95)
NAMES = np.array(["<Chile>", "Italy", "Norway", "Spain", "日本"])

rng = np.random.default_rng(0)
site = rng.integers(5, size=4000)
x = rng.normal(0, 1.2, 4000)
y = rng.random(4000) < expit(x - 1.5 + 0.35 * (site - 2))
risk = expit(x - 1.45)


def pooled(report):
    return pd.DataFrame(report.heterogeneity_).set_index("metric")


def test_the_bcg_trials_are_pooled_as_by_metafor():
    # The log risk ratios of dat.bcg, and rma(test="knha") of metafor 4.8 on them.
    values = [-0.8893, -1.5854, -1.3481, -1.4416, -0.2175, -0.7861, -1.6209]
    values += [0.012, -0.4694, -1.3713, -0.3394, 0.4459, -0.0173]
    variances = [0.3256, 0.1946, 0.4154, 0.02, 0.0512, 0.0069, 0.223, 0.004, 0.0564]
    variances += [0.073, 0.0124, 0.5325, 0.0714]
    mean, i_squared, new = random_effects(np.array(values), np.array(variances), LEVEL)
    assert mean == pytest.approx((-0.7145343, -1.1084505, -0.3206180), abs=1e-5)
    assert i_squared == pytest.approx(0.9209564)  # from Cochran's Q: method="DL"
    # metafor takes its estimate of the spread between the trials as known.
    assert new == pytest.approx((-1.996, 0.567), abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("n_sites", [5, 20])
@pytest.mark.parametrize("spread", [0.4, 2])
def test_the_mean_and_a_new_site_are_covered(n_sites, spread):
    rng = np.random.default_rng(0)
    hits = []
    for _ in range(500):
        errors = rng.uniform(0.5, 1.5, n_sites)
        values = rng.normal(0, np.hypot(spread, errors))
        mean, _, (low, high) = random_effects(values, errors**2, LEVEL)
        hits.append([mean.lower < 0 < mean.upper, low < rng.normal(0, spread) < high])
    of_mean, of_new_site = np.mean(hits, axis=0)
    assert 0.92 <= of_mean <= 0.985
    assert of_new_site >= 0.92


def test_the_sites_aucs_are_pooled_on_the_logit_scale():
    each = [auc_interval(y[site == k], risk[site == k]) for k in range(5)]
    auc, _, _, variance = np.transpose(each)
    mean, i_squared, _ = random_effects(
        logit(auc), variance / (auc - auc**2) ** 2, LEVEL
    )
    found = pooled(ROCReport.from_predictions(y, risk, subgroups={"land": site}))
    assert set(found["by"]) == {"land"}
    assert found.loc["auc", "value":"i_squared"].tolist() == pytest.approx(
        [*expit(mean), i_squared]
    )


def test_folds_by_site_show_what_the_overall_calibration_hides():
    report = ROCReport.from_cross_validation(
        LogisticRegression(),
        x[:, None],
        y,
        cv=LeaveOneGroupOut(),
        groups=NAMES[site],
        subgroups=NAMES[site],
    )
    assert report.folds_["site"].tolist() == NAMES.tolist()
    assert report.heterogeneity_["by"].tolist() == ["site"] * 3
    ratio = pooled(report).loc["observed_expected"]
    assert ratio["i_squared"] > 0.9 > pooled(report)["i_squared"]["auc"]
    assert ratio["prediction_lower"] < 0.6 and ratio["prediction_upper"] > 1.5
    assert "Pooled by site" in str(report)
    assert "<Chile>" not in report._repr_html_()


def test_the_aucs_interval_over_sites_is_that_of_the_mean_of_theirs():
    equal = np.arange(4000) % 5
    report = ROCReport.from_cross_validation(
        LogisticRegression(), x[:, None], y, cv=LeaveOneGroupOut(), groups=equal
    )
    margin = t.ppf(0.975, 4) * sem(report.folds_["auc"])
    assert widths(report)["auc"] == pytest.approx(2 * margin, rel=0.12)


def test_the_average_precision_of_grades_takes_in_the_sites_own():
    labels = np.arange(4000) % 2 == 0
    shift = 0.4 * (site - 2)
    grades = np.round((x + 1.5 * labels + shift) / 2)[:, None]
    report = ROCReport.from_cross_validation(
        LogisticRegression(), grades, labels, cv=LeaveOneGroupOut(), groups=site
    )
    own = [
        average_precision_score(labels[site == k], grades[site == k]) for k in range(5)
    ]
    found = figures(report).loc["average_precision"]
    assert found["lower"] < np.mean(own) < found["upper"]


def test_a_site_without_events_is_pooled_too():
    flat = np.random.default_rng(1).random(4000) < risk
    alike, one_off = (
        pooled(ROCReport.from_predictions(labels, risk, subgroups=site))["i_squared"]
        for labels in (flat, flat & (site > 0))
    )
    assert alike["observed_expected"] < 0.5 < 0.7 < one_off["observed_expected"]


def test_what_is_not_pooled():
    two = np.where(site < 2, site, None)  # the rows without a label are no third site
    assert not len(
        ROCReport.from_predictions(y, risk, subgroups=two).heterogeneity_["by"]
    )
    assert list(pooled(ROCReport.from_predictions(y, x, subgroups=site)).index) == [
        "auc"
    ]


def test_two_sites_get_a_note():
    report = ROCReport.from_predictions(y, risk, sites=site % 2)
    assert report.notes_ == ["Nothing is pooled by site, which needs 3 sites."]


def test_age_bands_have_no_new_site():
    bands = np.array(["young", "middle", "old"])[site % 3]
    report = ROCReport.from_cross_validation(
        LogisticRegression(), x[:, None], y, subgroups={"age": bands}
    )
    for text in str(report), report._repr_html_():
        assert "age: young" in text
        assert "Pooled" not in text and "Prediction" not in text


def test_months_have_no_new_site():
    month = np.arange(4000) // 800
    report = ROCReport.from_cross_validation(
        LogisticRegression(), x[:, None], y, cv=TimeSeriesSplit(4), groups=month
    )
    assert not len(report.heterogeneity_["by"])


@pytest.mark.parametrize("make", ["from_estimator", "from_cross_validation"])
def test_sites_are_pooled_when_the_folds_are_not_by_site(make):
    def report(**options):
        model = LogisticRegression().fit(x[:, None], y)
        return getattr(ROCReport, make)(model, x[:, None], y, **options)

    by_vector = report(sites=NAMES[site])
    by_name = report(sites="land", subgroups={"land": site, "third": site % 3})
    assert "Pooled by site" in str(by_vector) and "Norway" in by_vector._repr_html_()
    assert "Pooled by land" in str(by_name) and "by third" not in str(by_name)
    np.testing.assert_allclose(
        by_vector.heterogeneity_["lower"],
        lines(by_name.heterogeneity_, by="land")["lower"],
    )
    assert set(by_vector.metrics_["subgroup"]) == {"all"}


@pytest.mark.parametrize(
    ("sites", "message"),
    [
        ("land", "name of one of the subgroups"),
        (site[1:], "sites"),
        (x, "sites has 4,000 distinct values"),
    ],
)
def test_bad_sites_are_named(sites, message):
    with pytest.raises(ValueError, match=message):
        ROCReport.from_predictions(y, risk, sites=sites)


def test_the_forest_plots_draw_the_reports_figures():
    names = NAMES[site]
    report = ROCReport.from_predictions(y, risk, subgroups=names, sites=names)
    plots = re.findall('<table class="forest">.*?</table>', report._repr_html_())
    metrics = pd.DataFrame(report.metrics_).query("subgroup != 'all'")
    for plot, (metric, line) in zip(plots, pooled(report).iterrows(), strict=True):
        expected = [
            *metrics.loc[
                metrics["metric"] == metric, ["lower", "upper", "value"]
            ].values,
            line[["lower", "upper", "value"]].tolist(),
            line[["prediction_lower", "prediction_upper", "value"]].tolist(),
        ]
        low, high = map(float, re.findall(r"<span>([-\d.]+)</span>", plot))
        drawn = re.findall(r'<line x1="(.*?)%" x2="(.*?)%".*?cx="(.*?)%"', plot)
        np.testing.assert_allclose(
            low + (high - low) * np.array(drawn, float) / 100,
            np.clip(expected, low, high),
            atol=0.002,
        )
        assert re.findall('"row">(.*?)<', plot)[:5] == ["&lt;Chile&gt;", *NAMES[1:]]
