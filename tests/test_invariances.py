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
CLASSIFIER = AUCMLPClassifier(
    2, n_networks=2, max_iter=5, threshold="youden", random_state=0
)
SELECTOR = ROCModelSelector(LogisticRegression(tol=1e-10), threshold="youden", cv=2)
BLEND = ROCModelSelector(
    LogisticRegression(),
    {"class_weight": [None, "balanced"]},
    blend=True,
    threshold="youden",
    cv=2,
)
ESTIMATORS = [CLASSIFIER, SELECTOR, BLEND]
REPORT_TABLES = [
    "metrics_",
    "comparisons_",
    "operating_points_",
    "net_benefit_leads_",
    "net_benefit_",
    "heterogeneity_",
    "bands_",
    "stability_",
]
REPORT_FIGURES = [
    "value",
    "difference",
    "lower",
    "upper",
    "pvalue",
    "added_value_pvalue",
    "net_benefit",
    "share",
    "observed",
    "observed_lower",
    "likelihood_ratio",
    "risk_sd",
    "decisions_changed",
]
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


def figures(rows, *, cut=44, prevalence=None, repeat_counts=False, **options):
    """Return the figures of a report and of the metrics by name, but no row counts.

    `rows` is a dict as from `tables`. The `options` are weights, groups or pos_label.
    """
    y = rows["y"]
    score = rows["score"]
    point = find_threshold(y, score, **options)
    options["repeat_counts"] = repeat_counts
    report = ROCReport.from_predictions(
        y,
        {"risk": rows["risk"], "score": score},
        threshold={"score": cut},
        subgroups=rows["site"],
        prevalence=prevalence,
        operating_points=[0.3, TopShare(0.25), MinSensitivity(0.8)],
        **options,
    )
    return {
        **figures_of_report(report),
        **rates_at(y, score, cut, prevalence=prevalence, **options)._asdict(),
        "auc_interval": auc_interval(y, score, **options),
        "compare_auc": compare_auc(y, score, rows["risk"], **options),
        "best rates": [point.sensitivity, point.specificity, point.ppv, point.npv],
    }


def figures_of_report(report):
    return {
        f"{table} {column}": getattr(report, table)[column]
        for table in REPORT_TABLES
        for column in REPORT_FIGURES
        if column in getattr(report, table)
        # A band's limits are scores, which an increasing map moves.
        and not (table == "bands_" and column in ("lower", "upper"))
    }


def same(a, b, name=""):
    assert_allclose(a, b, rtol=1e-6, atol=1e-7, err_msg=name)


def same_figures(a, b):
    assert a.keys() == b.keys()
    for name in a:
        same(a[name], b[name], name)


def with_counts_times(factor, found):
    """Scale the four counts at a cut-off, which are sums of weights."""
    return found | {name: factor * found[name] for name in ("tp", "fp", "fn", "tn")}


def long_text(values):
    return np.char.add(LONG, values.astype(str))


@given(tables(), st.sampled_from(NUMBERS), st.sampled_from(TEXT), prevalences)
def test_containers_and_dtypes_of_a_report(rows, as_numbers, as_text, prevalence):
    expected = figures(
        rows | {"score": rows["score"] * 1.0},
        prevalence=prevalence,
        sample_weight=rows["weight"],
        groups=rows["patient"],
    )
    converted = {
        "y": as_text(long_text(rows["y"])),
        "score": as_numbers(rows["score"]),
        "site": as_text(long_text(rows["site"])),
    }
    found = figures(
        rows | converted,
        prevalence=prevalence,
        pos_label=LONG + "1",
        sample_weight=as_numbers(rows["weight"]),
        groups=as_text(long_text(rows["patient"])),
    )
    same_figures(found, expected)


@few
@pytest.mark.parametrize("model", ESTIMATORS)
@given(tables(), st.sampled_from(NUMBERS), st.sampled_from(TEXT))
def test_containers_and_dtypes_of_a_fit(model, rows, as_numbers, as_text):
    X, y, weight, site = rows["score"][:, None], rows["y"], rows["weight"], rows["site"]
    expected = clone(model).fit(X, y, weight, groups=site).decision_function(X)
    labels, groups = (as_text(long_text(v)) for v in (y, site))
    for each in labels, as_numbers(y):
        found = clone(model).fit(X, each, as_numbers(weight), groups=groups)
        same(found.decision_function(X), expected)


@few
@given(tables(), st.permutations(range(N)), prevalences)
def test_the_order_of_the_rows(rows, order, prevalence):
    def of(rows):
        X = rows["score"][:, None]
        cv = PredefinedSplit(rows["site"])
        report = ROCReport.from_cross_validation(
            SELECTOR.estimator, X, rows["y"], cv=cv, prevalence=prevalence
        )
        selector = clone(SELECTOR).set_params(cv=cv).fit(X, rows["y"])
        found = figures(
            rows,
            prevalence=prevalence,
            sample_weight=rows["weight"],
            groups=rows["patient"],
        )
        in_folds = {f"folds: {k}": v for k, v in figures_of_report(report).items()}
        return found | in_folds | {"threshold": selector.threshold_}

    same_figures(of({name: column[order] for name, column in rows.items()}), of(rows))


@few
@given(tables())
def test_sorted_rows_are_as_good_as_shuffled_ones(rows):
    order = np.argsort(rows["score"])
    X, y = rows["score"][order, None], rows["y"][order]
    truth = auc_interval(y, X).auc
    report = ROCReport.from_cross_validation(LogisticRegression(), X, y)
    auc = report.metrics_["value"][report.metrics_["metric"] == "auc"].item()
    assert auc == pytest.approx(truth, abs=0.05)
    model = AUCMLPClassifier(blend=False, random_state=0).fit(X, y)
    assert model.members_["auc"][0] == pytest.approx(truth, abs=0.1)


@few
@given(tables(), st.sampled_from([np.log, lambda s: s + 2**40, lambda s: s**3 - 10**5]))
def test_an_increasing_map_of_the_scores(rows, rise):
    risen = rows | {"score": rise(rows["score"])}
    same_figures(figures(risen, cut=rise(np.int64(44))), figures(rows, cut=44))


@few
@given(tables(), prevalences, st.booleans())
def test_a_repeat_count_is_a_repeated_row(rows, prevalence, by_patient):
    weight = rows["weight"] - (np.arange(N) > 100)  # with some of 0
    groups = np.arange(N) if by_patient else None
    weighted = figures(
        rows,
        prevalence=prevalence,
        repeat_counts=True,
        sample_weight=weight,
        groups=groups,
    )
    repeated = {name: column.repeat(weight) for name, column in rows.items()}
    groups = groups.repeat(weight) if by_patient else None
    same_figures(weighted, figures(repeated, prevalence=prevalence, groups=groups))


@few
@given(tables(), prevalences, st.sampled_from([1e-6, 150]), st.booleans())
def test_the_scale_of_sampling_weights(rows, prevalence, scale, by_patient):
    def of(weight):
        groups = rows["patient"] if by_patient else None
        return figures(rows, prevalence=prevalence, sample_weight=weight, groups=groups)

    scaled = of(rows["weight"] * scale)
    same_figures(with_counts_times(1 / scale, scaled), of(rows["weight"]))


@few
@given(tables(), prevalences)
def test_equal_weights_are_no_weights(rows, prevalence):
    weighted = figures(rows, prevalence=prevalence, sample_weight=np.full(N, 32))
    same_figures(weighted, with_counts_times(32, figures(rows, prevalence=prevalence)))


@few
@pytest.mark.parametrize("model", [CLASSIFIER, BLEND])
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
    swapped = figures(rows | {"y": 1 - rows["y"]}, prevalence=prevalence, pos_label=0)
    same_figures(swapped, figures(rows, prevalence=prevalence))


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
