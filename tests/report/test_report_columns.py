"""The study on the page: the columns by class, the model, its rule and its seed."""

import pickle
from html import unescape

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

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
    assert (
        f"<i>yes: {smokes[y].sum()} ({smokes[y].mean():.0%})"
        in found["positive"]["<b>smoker"]
    )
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
    assert found["flag"] == "0: 80 (80%); 1: 20 (20%)"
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
    assert described(ambiguous)["positive"].tolist() == [""]
    for other in sparse.csr_array(age[:, None]), list(X["comment"]):
        assert described(other).empty


def test_the_page_states_the_model_its_rule_and_the_seeds():
    model = AUCMLPClassifier(blend=False, threshold=MinSensitivity(0.8), random_state=7)
    page = ROCReport.from_cross_validation(
        model, age[:, None], y, cv=2, random_state=3, baselines={"b": GaussianNB()}
    )._repr_html_()
    for text in (
        "AUCMLPClassifier (blend: False; random_state: 7).",
        "on its training rows, for a sensitivity of at least 80%.",
        "shuffled with the seed 3.",
        "'b' is GaussianNB.",
    ):
        assert text in unescape(page)
    assert "MinSensitivity(" not in page


def test_the_page_states_the_cut_off_in_use():
    model = AUCMLPClassifier(blend=False, random_state=0).fit(age[:250, None], y[:250])
    model.set_params(threshold=0.2)
    report = ROCReport.from_estimator(
        model, age[250:, None], y[250:], baselines={"b": age[250:] / 200}
    )
    about = report._repr_html_().split("<h2>Model</h2>")[1].split("<h2>")[0]
    assert "from a risk of 0.5." in about and "0.2" not in about
    np.testing.assert_array_equal(report.counts_["threshold"], [0.5, np.nan])


def test_a_treatment_coded_1_and_2_gets_counts_and_shares():
    arms = pd.DataFrame({"arm": 1 + np.arange(500) % 2})
    found = described(arms, y=np.arange(500) < 100).loc["arm"]
    assert found["negative"] == "1: 200 (50%); 2: 200 (50%)"
    assert found["positive"] == "1: 50 (50%); 2: 50 (50%)"


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(make_column_transformer(("passthrough", ["age"])), GaussianNB()),
        AUCMLPClassifier(blend=False, column_types={"who": "ignore", "ward": "ignore"}),
    ],
)
def test_only_the_columns_that_the_model_reads_are_described(model):
    table = pd.DataFrame(
        {
            "who": [f"Person{k // 12}" for k in range(480)],
            "ward": np.where(y[:480], "Hospice", "Home"),
            "age": age[:480],
        }
    )
    folds = ROCReport.from_cross_validation(model, table, y[:480], cv=2)
    model.fit(table[::2], y[:480:2])
    for report in folds, ROCReport.from_estimator(model, table[1::2], y[1:480:2]):
        assert report.columns_["type"].tolist() == ["ignore", "ignore", "number"]
        page = report._repr_html_()
        assert ">age<" in page and ">ward<" not in page
        for text in page, str(report), str(pickle.dumps(report)):
            assert "Person" not in text and "Hospice" not in text
        assert "nearly decide" not in page


@pytest.mark.parametrize("n_levels", [10, 11, 40])
def test_no_level_is_named_of_a_column_that_has_more_than_ten(n_levels):
    names = [f"Person {chr(65 + k % 26)}{'ab'[k // 26]}" for k in range(n_levels)]
    report = report_of(pd.DataFrame({"who": np.resize(names, 500)}))
    for text in report._repr_html_(), str(pickle.dumps(report)):
        assert ("Person" in text) == (n_levels == 10)
    assert n_levels == 10 or report.columns_["positive"][0] == f"{n_levels} levels"
