"""What must not change a figure: containers, order, scales, repeats and names."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport
from sklearn_aucmlp.metrics import (
    MinSensitivity,
    TopShare,
    auc_interval,
    compare_auc,
    find_threshold,
    rates_at,
)

pytestmark = pytest.mark.filterwarnings("ignore")
few = settings(max_examples=12)

N = 120
LONG = "a label of more than fifteen letters: "
NUMBERS = [
    list,
    pd.Series,
    pl.Series,
    pa.array,
    np.ma.array,
    *(lambda v, t=t: v.astype(t) for t in (np.int64, np.uint8, np.float32, object)),
    *(
        lambda v, t=t: pd.Series(v).astype(t)
        for t in ("Int64", "category", "double[pyarrow]")
    ),
    lambda v: pa.chunked_array([pa.array(v).dictionary_encode()]),
]
TEXT = [
    list,
    pl.Series,
    lambda v: v.astype(getattr(np.dtypes, "StringDType", np.dtypes.ObjectDType)()),
    lambda v: pl.Series(v, dtype=pl.Categorical),
    lambda v: pa.array(v.tolist(), pa.string_view()),
    lambda v: pa.array(v.tolist()).dictionary_encode(),
    *(lambda v, t=t: pd.Series(v).astype(t) for t in (object, "string", "category")),
]
ESTIMATORS = [
    AUCMLPClassifier(2, n_networks=2, max_iter=5, threshold="youden", random_state=0),
    ROCModelSelector(LogisticRegression(tol=1e-10), threshold="youden", cv=2),
    ROCModelSelector(
        LogisticRegression(),
        {"class_weight": [None, "balanced"]},
        blend=True,
        threshold="youden",
        cv=2,
    ),
]
BAND_FIGURES = ("share", "observed", "observed_lower", "likelihood_ratio")
prevalences = st.sampled_from([None, 0.03])


@st.composite
def tables(draw):
    """Rows with whole-number scores that tie, and sites whose means differ."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    site = np.arange(N) % 3
    y = rng.permutation(N) < draw(st.sampled_from([30, 60]))
    y[:12] = np.arange(12) >= 6
    score = np.rint(40 + 2 * site + 4 * y + rng.normal(0, 3, N)).astype(int)
    columns = {
        "y": y * 1,
        "score": score,
        "site": site,
        "weight": rng.integers(1, 4, N),
    }
    return columns | {"risk": expit((score - 44) / 3), "patient": np.arange(N) // 2}


def figures(y, score, risk, site, cut=44, prevalence=None, repeats=False, **options):
    """Return all figures of a report and of the metrics, but those that count rows."""
    cut_off = find_threshold(y, score, **options)
    options["repeat_counts"] = repeats
    report = ROCReport.from_predictions(
        y,
        {"risk": risk, "score": score},
        threshold={"score": cut},
        subgroups=site,
        prevalence=prevalence,
        operating_points=[0.3, TopShare(0.25), MinSensitivity(0.8)],
        **options,
    )
    return np.hstack(
        [
            flat(report),
            auc_interval(y, score, **options),
            compare_auc(y, score, risk, **options),
            *rates_at(y, score, cut, prevalence=prevalence, **options),
            cut_off[1:],
        ]
    )


def flat(report):
    tables = (
        report.metrics_,
        report.comparisons_,
        report.operating_points_,
        report.net_benefit_leads_,
        report.net_benefit_,
        report.heterogeneity_,
    )
    keys = "value", "difference", "lower", "upper", "pvalue", "net_benefit"
    found = [table[key] for table in tables for key in keys if key in table]
    found += [report.bands_[key] for key in BAND_FIGURES]
    found += [report.stability_[key] for key in ("risk_sd", "decisions_changed")]
    return np.hstack([*found, report.comparisons_["added_value_pvalue"]])


def core(rows):
    return [rows[name] for name in ("y", "score", "risk", "site")]


def same(a, b):
    assert_allclose(a, b, rtol=1e-6, atol=1e-7)


@given(tables(), st.sampled_from(NUMBERS), st.sampled_from(TEXT), prevalences)
def test_containers_and_dtypes_of_a_report(rows, as_numbers, as_text, prevalence):
    y, score, risk, site = core(rows)
    weight, groups = rows["weight"], rows["patient"]
    expected = figures(
        y, score * 1.0, risk, site, 44, prevalence, sample_weight=weight, groups=groups
    )
    y, site, groups = (
        as_text(np.char.add(LONG, v.astype(str))) for v in (y, site, groups)
    )
    found = figures(
        y,
        as_numbers(score),
        risk,
        site,
        44,
        prevalence,
        pos_label=LONG + "1",
        sample_weight=as_numbers(weight),
        groups=groups,
    )
    same(found, expected)


@few
@pytest.mark.parametrize("model", ESTIMATORS)
@given(tables(), st.sampled_from(NUMBERS), st.sampled_from(TEXT))
def test_containers_and_dtypes_of_a_fit(model, rows, as_numbers, as_text):
    X, y, weight, site = rows["score"][:, None], rows["y"], rows["weight"], rows["site"]
    expected = clone(model).fit(X, y, weight, groups=site).decision_function(X)
    labels, groups = (as_text(np.char.add(LONG, v.astype(str))) for v in (y, site))
    for each in labels, as_numbers(y):
        found = clone(model).fit(X, each, as_numbers(weight), groups=groups)
        same(found.decision_function(X), expected)


@few
@given(tables(), st.permutations(range(N)), prevalences)
def test_the_order_of_the_rows(rows, order, prevalence):
    def of(rows):
        options = {"sample_weight": rows["weight"], "groups": rows["patient"]}
        X, cv = rows["score"][:, None], PredefinedSplit(rows["site"])
        folds = ROCReport.from_cross_validation(
            ESTIMATORS[1].estimator, X, rows["y"], cv=cv, prevalence=prevalence
        )
        selector = clone(ESTIMATORS[1]).set_params(cv=cv).fit(X, rows["y"])
        return np.r_[
            figures(*core(rows), 44, prevalence, **options),
            flat(folds),
            selector.threshold_,
        ]

    same(of({name: column[order] for name, column in rows.items()}), of(rows))


@few
@given(tables())
def test_sorted_rows_are_as_good_as_shuffled_ones(rows):
    order = np.argsort(rows["score"])
    X, y = rows["score"][order, None], rows["y"][order]
    truth = auc_interval(y, X).auc
    report = ROCReport.from_cross_validation(LogisticRegression(), X, y)
    assert report.metrics_["value"][0] == pytest.approx(truth, abs=0.05)
    model = AUCMLPClassifier(blend=False, random_state=0).fit(X, y)
    assert model.members_["auc"][0] == pytest.approx(truth, abs=0.1)


@few
@given(tables(), st.sampled_from([np.log, lambda s: s + 2**40, lambda s: s**3 - 10**5]))
def test_an_increasing_map_of_the_scores(rows, rise):
    y, score, risk, site = core(rows)
    same(
        figures(y, rise(score), risk, site, rise(np.int64(44))),
        figures(y, score, risk, site),
    )


@few
@given(tables(), prevalences, st.booleans())
def test_a_repeat_count_is_a_repeated_row(rows, prevalence, by_patient):
    weight = rows["weight"] - (np.arange(N) > 100)  # with some of 0
    groups = np.arange(N) if by_patient else None
    weighted = figures(
        *core(rows), 44, prevalence, True, sample_weight=weight, groups=groups
    )
    repeated = [column.repeat(weight) for column in core(rows)]
    groups = groups.repeat(weight) if by_patient else None
    same(weighted, figures(*repeated, 44, prevalence, groups=groups))


@few
@given(tables(), prevalences, st.sampled_from([1e-6, 150]), st.booleans())
def test_the_scale_of_sampling_weights(rows, prevalence, scale, by_patient):
    def of(weight):
        groups = rows["patient"] if by_patient else None
        found = figures(
            *core(rows), 44, prevalence, sample_weight=weight, groups=groups
        )
        return np.delete(found, range(-20, -16))  # the four counts are sums of weights

    same(of(rows["weight"] * scale), of(rows["weight"]))


@few
@given(tables(), prevalences)
def test_equal_weights_are_no_weights(rows, prevalence):
    weighted = figures(*core(rows), 44, prevalence, sample_weight=np.full(N, 32))
    weighted[-20:-16] /= 32
    same(weighted, figures(*core(rows), 44, prevalence))


@few
@pytest.mark.parametrize("model", [ESTIMATORS[0], ESTIMATORS[2]])
@given(tables(), st.booleans())
def test_a_weight_is_a_repeated_row_in_recalibration(model, rows, slope):
    X, y, weight = rows["score"][:, None], rows["y"], rows["weight"]
    model = clone(model).fit(X, y)
    weighted = model.recalibrate(X, y, weight, slope=slope).decision_function(X)
    model.recalibrate(X.repeat(weight, 0), y.repeat(weight), slope=slope)
    same(model.decision_function(X), weighted)


@few
@given(tables())
def test_a_prevalence_gives_the_values_of_its_weights(rows):
    y = rows["y"]
    weight = np.where(y, 0.03 / y.mean(), 0.97 / (1 - y.mean()))
    a, b = (
        ROCReport.from_predictions(
            y,
            rows["risk"],
            threshold="youden",
            subgroups=rows["site"],
            operating_points=[0.3, TopShare(0.1)],
            **options,
        )
        for options in ({"prevalence": 0.03}, {"sample_weight": weight})
    )
    same(a.metrics_["value"], b.metrics_["value"])
    same(a.operating_points_["value"], b.operating_points_["value"])


@few
@given(tables(), prevalences)
def test_swapping_the_labels_with_pos_label(rows, prevalence):
    y, *others = core(rows)
    same(
        figures(1 - y, *others, 44, prevalence, pos_label=0),
        figures(y, *others, 44, prevalence),
    )


@few
@pytest.mark.parametrize("model", ESTIMATORS)
@given(tables(), prevalences)
def test_swapping_the_labels_of_a_fit(model, rows, prevalence):
    X, y = rows["score"][:, None], rows["y"]
    model = clone(model).set_params(threshold=MinSensitivity(0.8))
    if isinstance(model, AUCMLPClassifier):
        model.set_params(prevalence=prevalence)
    else:
        model.set_params(cv=PredefinedSplit(rows["site"]))
    swapped = clone(model).set_params(pos_label=0).fit(X, 1 - y)
    assert_array_equal(1 - swapped.predict(X), model.fit(X, y).predict(X))
    assert_allclose(
        swapped.predict_proba(X)[:, ::-1], model.predict_proba(X), atol=1e-4
    )


@few
@given(tables(), st.booleans(), prevalences)
def test_a_model_against_its_own_score(rows, by_site, prevalence):
    report = ROCReport.from_cross_validation(
        LogisticRegression(),
        rows["score"][:, None],
        rows["y"],
        cv=PredefinedSplit(rows["site"]) if by_site else 3,
        baselines={"own": rows["score"]},
        subgroups=rows["patient"] % 2,
        prevalence=prevalence,
        operating_points=[TopShare(0.3)],
    )
    paired = report.comparisons_["baseline"] == "own"
    assert report.comparisons_["pvalue"][paired].tolist() == [1, 1, 1]
    for table in report.metrics_, report.operating_points_:
        values = (
            pd.DataFrame(table)
            .pivot(index=["subgroup", "metric"], columns="model", values="value")
            .dropna()
        )
        same(values["own"], values["LogisticRegression"])
