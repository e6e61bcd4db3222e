"""A short model on the page: its scorecard, and the columns that the folds chose."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from sklearn_aucmlp import ROCModelSelector, ROCReport

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["<age>", "crp", "noise"])
y = rng.random(600) < expit(1.5 * X["<age>"] + X["crp"] - 1).to_numpy()


class Card(ClassifierMixin, BaseEstimator):
    """Gives a point for the first column, and chooses a second by its training rows."""

    band = "from 0"

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        names = np.array(X.columns, dtype=object)
        is_kept = [True, 0 in X.index, False]
        self.columns_ = {
            "feature": names,
            "type": np.where(is_kept, "number", "ignore"),
        }
        self.card_ = {
            "feature": names[[0, 0]],
            "band": np.array([f"rest of {len(y)}", self.band], dtype=object),
            "points": np.array([0, 7]),
            "share": np.array([0.55, 0.45]),
            "observed": np.array([0.11, 0.61]),
        }
        self.risks_ = {"points": np.array([0, 7]), "risk": np.array([0.125, 0.625])}
        return self

    def predict_proba(self, X):
        risk = np.where(X.iloc[:, 0] >= 0, 0.625, 0.125)
        return np.c_[1 - risk, risk]

    def predict(self, X):
        return self.predict_proba(X)[:, 1] > 0.5


class NamingCard(Card):
    band = "Person B, other"


def section(report, title):
    """Return the texts under one of the page's headings."""
    part = report._repr_html_().split(f"<h3>{title}</h3>")[1].split("</figure>")[0]
    return [text.strip() for text in re.split("<.*?>", part) if text.strip()]


@pytest.mark.parametrize(
    "model", [Card(), make_pipeline("passthrough", Card()), ROCModelSelector(Card())]
)
def test_the_page_shows_the_card_of_all_rows_and_the_folds_choices(model):
    report = ROCReport.from_cross_validation(model, X, y, cv=KFold(3))
    report = pickle.loads(pickle.dumps(report))
    card = section(report, "Scorecard")
    assert card[4:9] == ["&lt;age&gt;", "rest of 600", "0", "55.0%", "11.0%"]
    assert card[9:13] == ["from 0", "7", "45.0%", "61.0%"]
    assert section(report, "Points, and their risk") == ["0", "12.5%", "7", "62.5%"]
    chosen = section(report, "The columns that the folds chose")
    assert chosen[2:] == ["3 of 3 folds", "&lt;age&gt;", "2 of 3 folds", "crp"]


def test_a_test_sets_page_shows_the_fitted_card():
    report = ROCReport.from_estimator(Card().fit(X[:200], y[:200]), X[200:], y[200:])
    assert "rest of 200" in section(report, "Scorecard")
    assert "folds chose" not in report._repr_html_()


def test_other_models_get_no_card_and_no_further_fit():
    sizes = []

    class Counting(GaussianNB):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    page = ROCReport.from_cross_validation(Counting(), X, y)._repr_html_()
    assert sizes == [480] * 5
    assert "Scorecard" not in page and "folds chose" not in page


def test_a_level_in_a_column_that_a_pipeline_made_is_not_named():
    table = X.assign(who=[f"Person {chr(65 + k % 20)}" for k in range(600)])
    steps = make_column_transformer(("passthrough", ["crp", "who", "noise"]))
    model = make_pipeline(steps.set_output(transform="pandas"), NamingCard())
    report = ROCReport.from_estimator(model.fit(table, y), table, y)
    assert "Person" not in report._repr_html_() + str(pickle.dumps(report))
    assert "rest of 600" in section(report, "Scorecard")
