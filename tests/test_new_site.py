"""Carrying a model to another site or prevalence, and seeing that the rows differ."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saved_models import SAVED, rows
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport
from sklearn_aucmlp.metrics import MinSensitivity, TopShare

pytestmark = pytest.mark.filterwarnings("error")


def site(n, rng, intercept=0.0, slope=1.0):
    X = rng.normal(size=(n, 4))
    odds = X @ [1.2, 0.8, 0.5, 0] - 1
    return X, rng.random(n) < expit(intercept + slope * odds)


def metrics(model, X, y):
    table = ROCReport.from_estimator(model, X, y).metrics_
    return dict(zip(table["metric"], table["value"], strict=True))


RNG = np.random.default_rng(0)
HOME, AWAY = site(600, RNG), site(600, RNG, -1.5, 0.6)
RULE = {"threshold": MinSensitivity(0.9), "random_state": 0}
MODELS = [
    AUCMLPClassifier(**RULE),
    ROCModelSelector(AUCMLPClassifier(blend=False, random_state=0), cv=2, **RULE),
    ROCModelSelector(LogisticRegression(), {"tol": [0.1, 1e-4]}, blend=True, **RULE),
]


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_recalibration_suits_the_risks_and_the_cut_off_to_a_new_site(model):
    found = []
    for rng in map(np.random.default_rng, range(5)):
        model.fit(*site(2000, rng)).recalibrate(*site(6000, rng, -1.5, 0.6))
        found.append(metrics(model, *site(20_000, rng, -1.5, 0.6)))
    mean = pd.DataFrame(found).mean()
    assert_allclose(mean[["calibration_slope", "observed_expected"]], 1, atol=0.1)
    assert 0.86 < mean["sensitivity"] < 0.94


@pytest.mark.parametrize("model", MODELS)
def test_a_second_call_replaces_the_first_and_the_ranking_stays(model):
    X, y = AWAY
    before = model.fit(*HOME).decision_function(X)
    once = model.recalibrate(X, y, slope=False).decision_function(X)
    assert np.ptp(once - before) < 1e-9
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean())
    model.recalibrate(X, y)
    assert metrics(model, X, y)["calibration_slope"] == pytest.approx(1)
    assert_allclose(model.recalibrate(X, y, slope=False).decision_function(X), once)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@pytest.mark.parametrize("model", MODELS)
def test_a_recalibration_that_fails_leaves_the_model_as_it_was(model):
    X, y = AWAY
    before = model.fit(*HOME).decision_function(X)
    failures = {
        "only 1 class": (X, y & False),
        "Too few rows.* 3 are positive": (X, y & (np.cumsum(y) <= 3)),
        "backwards": (X, ~y),
        "beside the classes": (X, y + 1),
        "inconsistent numbers": (X[1:], y),
    }
    for message, arguments in failures.items():
        with pytest.raises(ValueError, match=message):
            model.recalibrate(*arguments)
    model.set_params(threshold=MinSensitivity(0.99, confidence=0.95))
    with pytest.raises(ValueError, match="needs at least 299 positive rows"):
        model.recalibrate(X, y)
    model.set_params(**RULE)
    assert_array_equal(model.decision_function(X), before)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*_frame.pkl")), ids=str)
def test_a_model_of_any_format_can_be_recalibrated_and_explained(path):
    warnings.simplefilter("ignore")
    model = pickle.loads(path.read_bytes())
    X, y = rows(path.stem)
    risk = model.recalibrate(X, y, 1, slope=False).predict_proba(X)
    # On a lenders' scale, the intercept moves by whole points.
    tolerance = 0.005 if getattr(model, "scale", None) else 1e-6
    assert risk[:, 0].mean() == pytest.approx(np.mean(y == "ill"), abs=tolerance)
    risk = model.recalibrate(X, y, 1).predict_proba(X)[:, model._pos_index]
    if "blend" not in path.stem:
        values, base_value, _ = model.explain(X)
        assert_allclose(expit(values.sum(axis=1) + base_value), risk)
    assert model.input_shift(X)["missing"][2] == X["c"].isna().mean()


def test_a_winner_that_cannot_be_recalibrated_has_no_such_method():
    selector = ROCModelSelector(LogisticRegression()).fit(*HOME)
    assert not hasattr(selector, "recalibrate")
    assert not hasattr(selector, "input_shift")


def test_cases_and_controls_give_the_risks_of_their_population():
    X, y = site(200_000, np.random.default_rng(0), -3.5)
    chosen = np.r_[np.flatnonzero(y)[:1500], np.flatnonzero(~y)[:1500]]
    model = AUCMLPClassifier(
        prevalence=y.mean(), threshold=TopShare(0.1), random_state=0
    )
    model.fit(X[chosen], y[chosen])
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.15)
    assert model.predict(X).mean() == pytest.approx(0.1, abs=0.02)
    plain = AUCMLPClassifier(random_state=0).fit(X[chosen], y[chosen])
    assert (
        np.ptp(model.decision_function(X[:99]) - plain.decision_function(X[:99])) < 1e-9
    )
    with pytest.raises(ValueError, match=r"50.0% of these rows.*sample_weight=1"):
        model.recalibrate(X[chosen], y[chosen])
    model.recalibrate(X[chosen], y[chosen], sample_weight=1)
    assert model.predict_proba(X[chosen])[:, 1].mean() == pytest.approx(0.5)
    with pytest.raises(ValueError, match="prevalence must be a number in"):
        AUCMLPClassifier(prevalence=2).fit(*HOME)


def ward(n, rng):
    return pd.DataFrame(
        {
            "creatinine": rng.lognormal(0, 0.3, n),
            "ward": rng.choice(["a", "b"], n),
            "smoker": rng.random(n) < 0.95,
        }
    )


@pytest.fixture(scope="module")
def clinical():
    X = ward(2000, RNG)
    return AUCMLPClassifier(random_state=0).fit(
        X, X["creatinine"] > RNG.normal(1.2, 0.3, 2000)
    )


def test_the_index_is_near_one_worked_by_hand(clinical):
    X = ward(20_000, RNG)
    assert clinical.input_shift(X)["psi"].max() < 0.02
    X["ward"] = np.repeat(["a", "b", "new", None], 5000)
    X["smoker"] = np.arange(20_000) % 2
    X["creatinine"] *= np.exp(0.15)
    shift = pd.DataFrame(clinical.input_shift(X)).set_index("feature")
    assert list(shift) == ["psi", "missing", "missing_in_fit", "unseen"]
    assert shift.loc["ward", "missing":].tolist() == [0.25, 0, 0.25]
    assert shift["psi"]["smoker"] == pytest.approx(0.45 * np.log(0.95 / 0.05), rel=0.1)
    # For normal values that move by d standard deviations, it is about d squared.
    assert shift["psi"]["creatinine"] == pytest.approx(0.25, rel=0.2)


def test_sparse_and_dense_rows_shift_alike():
    X, y = HOME[0] * (HOME[0] > 0.5), HOME[1]
    for container in np.asarray, sparse.csr_array:
        model = AUCMLPClassifier(blend=False).fit(container(X), y)
        moved = X * [1, 1, 100, 1]
        dense, thin = (
            model.input_shift(each) for each in (moved, sparse.csr_array(moved))
        )
        assert_allclose(dense["psi"], thin["psi"], atol=1e-6)
        assert dense["unseen"].tolist() == [0, 0, np.mean(X[:, 2] > 0), 0]


@pytest.mark.parametrize("n_rows", [1, 200])
def test_predict_tells_of_what_fit_never_saw_in_any_number_of_rows(clinical, n_rows):
    X = ward(n_rows, np.random.default_rng(1))
    clinical.predict(X)
    changes = {
        "'creatinine' lies outside its range.* as at 88": ("creatinine", 88.0),
        "'creatinine' is missing in 1 of": ("creatinine", np.nan),
        "'ward' of X is missing in 1 of": ("ward", None),
        "'ward'.*'c', in 1 of": ("ward", "c"),
    }
    for message, (name, value) in changes.items():
        changed = X.copy()
        changed.loc[0, name] = value
        with pytest.warns(UserWarning, match=message):
            clinical.predict(changed)


def test_predict_tells_of_a_batch_that_has_moved_or_emptied():
    X = pd.DataFrame({"age": RNG.uniform(20, 90, 600), "bmi": RNG.normal(25, 3, 600)})
    X.loc[0, "bmi"] = np.nan
    model = AUCMLPClassifier(blend=False).fit(X, HOME[1])
    model.predict(X.assign(age=95, bmi=np.nan)[:5])
    with pytest.warns(UserWarning, match="'age' lies outside.*'bmi' is missing"):
        model.predict(X.assign(age=95, bmi=np.nan))
    with pytest.warns(UserWarning, match="as at 700"):
        model.predict(X.assign(age=700)[1:2])


def psi(X, later, sample_weight=None, **params):
    model = AUCMLPClassifier((), n_networks=1, tol=1, **params)
    model.fit(pd.DataFrame({"a": X}), np.arange(len(X)) % 2, sample_weight)
    return model.input_shift(pd.DataFrame({"a": later}))["psi"].item()


def test_another_precision_is_no_shift():
    doses = np.tile([0.1, 0.2, 0.3], 100)
    assert psi(doses, np.float32(doses)) == psi(np.float32(doses), doses) == 0


def test_a_shift_among_rare_grades_is_seen():
    then, now = np.array([9200, 700, 100]), np.array([9200, 50, 750])
    by_hand = ((now - then) / 10_000 * np.log(now / then)).sum()
    grades = (np.repeat([1, 2, 3], counts) for counts in (then, now))
    assert psi(*grades) == pytest.approx(by_hand, abs=0.001)


@pytest.mark.parametrize("dtype", ["category", object])
def test_a_holdout_of_thousands_of_levels_is_no_shift(dtype):
    shops = pd.Series([f"shop{i}" for i in RNG.integers(0, 4000, 6000)], dtype=dtype)
    with warnings.catch_warnings(action="ignore"):  # of the rare values
        assert psi(shops[:4500], shops[4500:]) < 0.05


def test_the_population_that_the_weights_stand_for_is_no_shift():
    sample, population = RNG.normal(1, 1, 20_000), RNG.normal(0, 1, 20_000)
    assert psi(sample, population) > 0.8
    assert psi(sample, population, np.exp(-sample)) < 0.01


def test_recalibration_is_shown_and_its_advice_works():
    model, (X, y) = AUCMLPClassifier(blend=False).fit(*HOME), AWAY
    assert model.recalibration_ == {"intercept": 0, "slope": 1}
    before = model.decision_function(X)
    line = model.recalibrate(X, y).recalibration_
    assert_allclose(
        model.decision_function(X), line["slope"] * before + line["intercept"]
    )
    with pytest.raises(ValueError, match=r"Collect more\.$"):
        model.recalibrate(X, y & (np.cumsum(y) <= 2))
    with pytest.raises(ValueError, match="slope=False"):
        model.recalibrate(X, y & (np.cumsum(y) <= 7))
    model.recalibrate(X, y & (np.cumsum(y) <= 7), slope=False)


@pytest.mark.slow
def test_shuffled_folds_of_real_tables_show_no_shift(data_dir):
    warnings.simplefilter("ignore")
    indexes = []
    for path in sorted((data_dir / "tune").iterdir()):
        X = pd.read_csv(path, dtype_backend="numpy_nullable")
        y, text = X.pop("target"), X.select_dtypes("string").columns
        X = X.astype(dict.fromkeys(text, "category"))
        for train, test in StratifiedKFold(shuffle=True, random_state=0).split(X, y):
            model = AUCMLPClassifier((), max_iter=1).fit(X.iloc[train], y[train])
            indexes += model.input_shift(X.iloc[test])["psi"].tolist()
    assert np.mean(np.array(indexes) > 0.25) < 0.03


def test_recalibration_ignores_weightless_rows_and_the_scale_of_weights():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y, weight = X[:, 0] + rng.normal(size=200) > 0, rng.random(200)
    model = AUCMLPClassifier(preprocessing=None, random_state=0).fit(X, y)
    expected = model.recalibrate(X[1:], y[1:], weight[1:]).recalibration_
    X[0], weight[0] = np.nan, 0
    for scale in 1, 1e308:
        found = model.recalibrate(X, y, weight * scale).recalibration_
        assert found == pytest.approx(expected)
