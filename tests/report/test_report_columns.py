"""The study on the page: the columns by class, the model, its rule and its seed."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from sklearn_aucmlp import AUCMLPClassifier, ROCReport
from sklearn_aucmlp.metrics import MinSensitivity

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
y = rng.random(500) < 0.3
age = rng.normal(60 + 6 * y, 10).round()
days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(400, size=500), "D")
WORDS = ["secret", "pain", "after", "fall", "at", "home", "with", "wife", "dizzy"]
X = pd.DataFrame(
    {
        "age": np.where(np.arange(500) % 10, age, np.nan),
        "cost": [f"${100 * a:,.2f}" for a in 200 - age],
        "<b>smoker": np.where(rng.random(500) < 0.2 + 0.3 * y, "<i>yes", "no"),
        "ward": pd.Categorical([*["Isolation"] * 9, *rng.choice(["A", "B", "C"], 491)]),
        "seen": days.strftime("%d/%m/%Y"),
        "name": [f"Person{k}Surname" for k in rng.permutation(500)],
        "comment": [" ".join(rng.choice(WORDS, 7)) for _ in y],
    }
)


def report_of(X, y=y, **options):
    return ROCReport.from_estimator(DummyClassifier().fit(X, y), X, y, **options)


def described(X, **options):
    return pd.DataFrame(report_of(X, **options).columns_).set_index("feature")


def test_a_raw_table_is_described_by_class():
    found = described(X)
    assert list(found.index) == list(X)
    assert list(found["type"]) == [
        *("number", "number", "category", "category", "date", "ignore", "text")
    ]
    quartiles = X["age"][y].quantile([0.5, 0.25, 0.75])
    assert found["positive"]["age"] == "{:g} ({:g} to {:g})".format(*quartiles)
    assert found["negative"]["seen"].startswith(str(pd.Series(days[~y]).median())[:10])
    smokes = X["<b>smoker"] != "no"
    assert f"<i>yes: {smokes[y].mean():.0%}" in found["positive"]["<b>smoker"]
    assert found["missing"].tolist() == [0.1, *[0] * 6]
    known = X["age"].notna()
    assert found["auc"][:3].tolist() == pytest.approx(
        [
            roc_auc_score(y[known], age[known]),
            *(roc_auc_score(y, s) for s in (age, smokes)),
        ]
    )


def test_flags_are_given_as_shares_and_long_numbers_are_rounded():
    table = pd.DataFrame({"flag": np.arange(500) % 5 == 0, "code": 123_456_700 + age})
    found = described(table, y=np.arange(500) < 100)["positive"]
    assert found["flag"] == "0: 80%, 1: 20%"
    assert found["code"].startswith("123,500,000 (")


def test_weights_count_in_the_description():
    weighted = described(X[["age", "<b>smoker"]], sample_weight=(age > 60) * 7)
    alone = described(X.loc[age > 60, ["age", "<b>smoker"]], y=y[age > 60])
    pd.testing.assert_frame_equal(weighted, alone)


def test_nothing_private_reaches_the_page_or_the_file():
    report = report_of(X)
    page = report._repr_html_()
    for text in page, str(report), str(pickle.dumps(report)):
        assert not any(word in text for word in ("Isolation", "Surname", "secret"))
    assert "&lt;b&gt;smoker" in page and "<b>" not in page and "<i>" not in page


def test_one_patients_level_and_a_class_of_few_rows_are_not_described():
    patient = np.arange(500) // 20
    table = pd.DataFrame({"illness": np.where(patient, "common", "unique"), "age": age})
    assert "unique" not in report_of(table, groups=patient)._repr_html_()
    assert set(described(table, y=np.arange(500) < 9)["positive"]) == {""}


def test_many_levels_of_noise_do_not_look_good():
    table = pd.DataFrame({"code": [f"c{k}" for k in rng.integers(45, size=500)]})
    assert described(table)["auc"]["code"] < 0.58


@pytest.mark.parametrize(
    "leak",
    [
        -2.0 * y + rng.normal(0, 0.5, 500),
        np.where(y, "died", rng.choice(["home", "hospice", "ward"], 500)),
        np.where(y, X["seen"], None),
        np.where(y, X["comment"], None),
    ],
)
def test_a_column_that_gives_the_outcome_away_gets_a_note(leak):
    notes = " ".join(report_of(X.assign(later=leak)).notes_)
    assert "being missing: 'later'. If" in notes
    assert "nearly decide" not in " ".join(report_of(X).notes_)


def test_arrays_and_polars_are_described_and_the_unreadable_is_not(library):
    assert list(described(np.c_[age, -age]).index) == ["x0", "x1"]
    assert described(library.frame({"age": age}))["auc"]["age"] > 0.6
    ambiguous = pd.DataFrame({"day": ["01/02/2020", "03/04/2021"] * 250})
    for other in sparse.csr_array(age[:, None]), list(X["comment"]), ambiguous:
        assert described(other).empty


def test_the_page_states_the_model_its_rule_and_the_seeds():
    model = AUCMLPClassifier(blend=False, threshold=MinSensitivity(0.8), random_state=7)
    page = ROCReport.from_cross_validation(
        model, age[:, None], y, cv=2, random_state=3, baselines={"b": GaussianNB()}
    )._repr_html_()
    for title, text in (
        ("Cut-off rule", "MinSensitivity(sensitivity=0.8)"),
        ("Seed of the model", "7"),
        ("Seed of the folds", "3"),
        ("Model &#x27;b&#x27;", "GaussianNB()"),
    ):
        assert f"<dt>{title}</dt><dd>{text}</dd>" in page
    assert "AUCMLPClassifier(blend=False" in page
