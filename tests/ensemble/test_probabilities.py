"""The classifier's risks and cut-offs hold on new rows, or the user is told."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    cross_validate,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.metrics import MinSensitivity, MinSpecificity

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

with_and_without_blend = pytest.mark.parametrize("blend", ["auto", False])


def shifted(rng, n_positive, n_negative, shift, n_columns=3, n_useful=1):
    """Return normal columns, of which the first few are higher in positive rows."""
    y = np.repeat([1, 0], [n_positive, n_negative])
    X = rng.normal(size=(len(y), n_columns))
    X[:, :n_useful] += shift * y[:, None]
    return X, y


@with_and_without_blend
@pytest.mark.parametrize(
    ("sizes", "shift", "rule", "least_rates"),
    [
        ((15, 45), 2, MinSpecificity(0.9), (0.6, 0.85)),
        ((45, 15), 2, MinSensitivity(0.9), (0.85, 0.5)),
        ((30, 30), 1.5, MinSensitivity(0.9), (0.85, 0.6)),
    ],
    ids=["few positives", "few negatives", "even"],
)
@pytest.mark.slow
def test_wide_tables_keep_their_risks_and_rates(sizes, shift, rule, least_rates, blend):
    results = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        model = AUCMLPClassifier(blend=blend, threshold=rule, random_state=seed)
        model.fit(*shifted(rng, *sizes, shift, 1000, 10))
        X, y = shifted(rng, *np.multiply(5, sizes), shift, 1000, 10)
        risk = model.predict_proba(X)[:, 1]
        is_right = (risk >= model.threshold_) == y
        results.append([risk.mean(), is_right[y == 1].mean(), is_right[y == 0].mean()])
    risk, sensitivity, specificity = np.mean(results, axis=0)
    assert risk == pytest.approx(y.mean(), abs=0.05)
    assert sensitivity > least_rates[0]
    assert specificity > least_rates[1]


@with_and_without_blend
def test_sample_weight_val_takes_a_case_control_sample_to_its_prevalence(blend):
    rng = np.random.default_rng(0)
    (X, y), (X_val, y_val) = shifted(rng, 300, 300, 1), shifted(rng, 300, 300, 1)
    weight = np.where(y, 0.05, 0.95)
    model = AUCMLPClassifier(blend=blend, random_state=0)
    model.fit(X, y, weight, X_val=X_val, y_val=y_val, sample_weight_val=weight)
    risk = model.predict_proba(shifted(rng, 100, 1900, 1)[0])[:, 1]
    assert risk.mean() == pytest.approx(0.05, abs=0.01)
    with pytest.raises(ValueError, match="without sample_weight_val"):
        model.fit(X, y, weight, X_val=X_val, y_val=y_val)


def test_validation_weights_count_by_their_ratios_and_zero_drops_a_row(cancer):
    X, X_val, y, y_val = cancer
    kept = np.arange(len(y_val)) % 3 > 0
    model = AUCMLPClassifier(threshold="youden", random_state=0)
    model.fit(X, y, np.full(len(y), 7), X_val=X_val[kept], y_val=y_val[kept])
    expected = model.decision_function(X)
    model.fit(X, y, X_val=X_val, y_val=y_val, sample_weight_val=1e-9 * kept)
    assert_allclose(model.decision_function(X), expected)


def patients(rng, n_patients, n_rows):
    """Return X, y and groups, with nearly equal rows for each patient."""
    X, y = shifted(rng, 2 * n_patients // 5, 3 * n_patients // 5, 0.7, 20)
    groups = np.arange(n_patients).repeat(n_rows)
    return X[groups] + rng.normal(0, 0.05, (len(groups), 20)), y[groups], groups


@pytest.mark.parametrize(
    "model",
    [
        AUCMLPClassifier(random_state=0),
        AUCMLPClassifier(blend=False, random_state=0),
        ROCModelSelector(
            AUCMLPClassifier(blend=False, random_state=0), cv=2, threshold=0.5
        ),
    ],
    ids=["blend", "one member", "selector"],
)
def test_groups_keep_the_risks_of_new_patients_modest(model):
    rng = np.random.default_rng(0)
    X, y, groups = patients(rng, 120, 10)
    X_new, y_new, _ = patients(rng, 2000, 1)
    risk = model.fit(X, y, groups=groups).predict_proba(X_new)[:, 1]
    assert brier_score_loss(y_new, risk) < 0.25  # a constant has 0.24


def test_hospitals_as_groups_leave_the_risks_of_a_rare_class_alone():
    rng = np.random.default_rng(0)
    model = AUCMLPClassifier(random_state=0)
    ratios = []
    for _ in range(6):
        X, y = shifted(rng, 50, 950, 2)
        X_new, _ = shifted(rng, 100, 1900, 2)
        plain = model.fit(X, y).predict_proba(X_new)[:, 1]
        risk = model.fit(X, y, groups=np.arange(1000) % 5).predict_proba(X_new)[:, 1]
        assert risk.mean() == pytest.approx(0.05, abs=0.015)
        ratios.append(np.sort(risk)[-40:].mean() / np.sort(plain)[-40:].mean())
    # Counting each hospital as one observation would flatten the top risks.
    assert np.mean(ratios) > 0.8


@pytest.mark.slow
def test_new_patients_of_park_get_a_better_log_loss_than_a_constant(data_dir):
    X = pd.read_csv(data_dir / "paper" / "park.csv")
    y = X.pop("target").to_numpy()
    groups = pd.read_csv(data_dir / "reference" / "park_subjects.csv")["subject"]
    gains = []
    for train, test in GroupShuffleSplit(10, random_state=0).split(X, y, groups):
        model = AUCMLPClassifier(random_state=0)
        model.fit(X.iloc[train], y[train], groups=groups.iloc[train])
        with warnings.catch_warnings(action="ignore"):  # one patient is an outlier
            risks = (
                np.full(len(test), y[train].mean()),
                model.predict_proba(X.iloc[test]),
            )
        constant, ours = (log_loss(y[test], risk, labels=[0, 1]) for risk in risks)
        gains.append(constant - ours)
    assert np.mean(gains) > 0


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_groups_arrive_through_cross_validation(routing, in_pipeline):
    X, y, groups = patients(np.random.default_rng(0), 40, 3)
    model = AUCMLPClassifier(blend=False, random_state=0)
    wrapped = make_pipeline("passthrough", model) if in_pipeline else model
    key = "aucmlpclassifier__groups" if in_pipeline and not routing else "groups"
    with config_context(enable_metadata_routing=routing):
        result = cross_validate(
            wrapped,
            X,
            y,
            cv=GroupKFold(2),
            groups=None if routing else groups,
            params={key: groups},
            return_estimator=True,
            return_indices=True,
        )
    train = result["indices"]["train"][0]
    risk = result["estimator"][0].predict_proba(X)
    model.fit(X[train], y[train], groups=groups[train])
    assert_array_equal(risk, model.predict_proba(X))
    assert (risk != model.fit(X[train], y[train]).predict_proba(X)).any()


@pytest.mark.parametrize("given", [True, False])
def test_a_search_routes_groups_to_its_winner_if_there_are_any(given):
    X, y, groups = patients(np.random.default_rng(0), 40, 3)
    keywords = {"groups": groups} if given else {}
    model = AUCMLPClassifier(alpha=5, random_state=0)
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(model, {"alpha": [5]}, cv=2).fit(X, y, **keywords)
    expected = model.fit(X, y, **keywords).predict_proba(X)
    assert_array_equal(search.predict_proba(X), expected)


@pytest.mark.parametrize("step", [StandardScaler(), MinMaxScaler(), PCA()], ids=str)
@pytest.mark.parametrize("n_flags", [0, 20])
def test_validation_rows_that_bypassed_a_transformer_are_refused(cancer, step, n_flags):
    rng = np.random.default_rng(0)
    X, X_val = (
        np.c_[x[:, :3], rng.random((len(x), n_flags)) < 0.3] for x in cancer[:2]
    )
    steps = [("step", step), ("model", AUCMLPClassifier(blend=False))]
    pipeline = Pipeline(steps, transform_input=None)  # the default before 1.10
    with pytest.raises(ValueError, match=r"X_val.*transform_input"):
        pipeline.fit(X, cancer[2], model__X_val=X_val, model__y_val=cancer[3])


def test_sparse_validation_rows_that_bypassed_a_scaler_are_refused(cancer):
    X, X_val, y, y_val = cancer
    scaled = MaxAbsScaler().fit_transform(sparse.csr_array(X))
    with pytest.raises(ValueError, match=r"X_val.*transform_input"):
        AUCMLPClassifier(blend=False).fit(
            scaled, y, X_val=sparse.csr_array(X_val), y_val=y_val
        )


def test_transform_input_takes_the_validation_rows_through_a_pipeline(cancer):
    X, X_val, y, y_val = cancer
    with config_context(enable_metadata_routing=True):
        model = AUCMLPClassifier(random_state=0).set_fit_request(X_val=True, y_val=True)
        pipeline = make_pipeline(StandardScaler(), model, transform_input=["X_val"])
        pipeline.fit(X, y, X_val=X_val, y_val=y_val)
    assert (pipeline.predict(X_val) == y_val).mean() > 0.9


@pytest.mark.parametrize("sizes", [(2, 2), (5, 200), (200, 5)])
def test_few_later_or_otherwise_mixed_validation_rows_are_quiet(sizes):
    rng = np.random.default_rng(0)
    (X, y), (X_val, y_val) = (
        shifted(rng, 100, 100, 3, 6, 6),
        shifted(rng, *sizes, 3, 6, 6),
    )
    X_val[:, 0] += 10  # as a date would be
    model = AUCMLPClassifier(blend=False, random_state=0)
    assert model.fit(X, y, X_val=X_val, y_val=y_val).score(X, y) > 0.95
