"""A short model on the page: its scorecard, and the columns that the folds chose."""

import pickle
import re
from collections import Counter
from html import unescape

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sklearn_aucmlp import (
    AUCMLPClassifier,
    ROCModelSelector,
    ROCReport,
    ScorecardClassifier,
)

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(600, 5)), columns=["<age>", "crp", "a", "b", "c"])
y = rng.random(600) < expit(1.5 * X["<age>"] + X["crp"] - 1).to_numpy()
CARD = ScorecardClassifier(4, random_state=0)
TRAIN = slice(0, 400)
TEST = slice(400, None)


def section(report, title):
    """Return the texts under one of the page's headings."""
    part = report._repr_html_().split(f"<h3>{title}</h3>")[1].split("</figure>")[0]
    return [unescape(text.strip()) for text in re.split("<.*?>", part) if text.strip()]


def shown_risks(report):
    """Return the page's percentage for each total of points."""
    found = re.findall(r"<li><b>(.*?)</b> (.*?)%</li>", report._repr_html_())
    return {int(points): float(percent) for points, percent in found}


def assert_shows_the_card(report, card):
    texts = section(report, "Scorecard")
    for band in pd.DataFrame(card.card_).itertuples():
        line = [band.band, str(band.points), f"{band.share:.1%}"]
        assert band.feature in texts
        assert " | ".join(line) in " | ".join(texts)
    expected = dict(zip(card.risks_["points"], 100 * card.risks_["risk"], strict=True))
    assert shown_risks(report) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    "model",
    [
        CARD,
        make_pipeline("passthrough", CARD),
        ROCModelSelector(CARD, cv=2),
        FixedThresholdClassifier(CARD, threshold=0.3),
    ],
)
def test_the_page_shows_the_card_of_all_rows(model):
    report = ROCReport.from_cross_validation(model, X, y, cv=2)
    assert_shows_the_card(pickle.loads(pickle.dumps(report)), clone(CARD).fit(X, y))


def test_a_test_sets_page_shows_the_fitted_card():
    card = clone(CARD).fit(X[TRAIN], y[TRAIN])
    report = ROCReport.from_estimator(card, X[TEST], y[TEST])
    assert_shows_the_card(report, card)
    assert "folds chose" not in report._repr_html_()


@pytest.mark.parametrize("scale", [None, (600, 50, 20)])
def test_the_page_says_which_totals_are_flagged(scale):
    card = clone(CARD).set_params(scale=scale, threshold="youden")
    card.fit(X[TRAIN], y[TRAIN])
    page = ROCReport.from_estimator(card, X[TEST], y[TEST])._repr_html_()
    flagged = card.points(X)[card.predict(X)]
    if scale is None:
        assert f"flagged from {flagged.min()} points" in page
    else:
        assert f"flagged up to {flagged.max()} points" in page


def test_the_risks_are_those_of_the_reports_positive_class():
    card = clone(CARD).fit(X[TRAIN], y[TRAIN])
    report = ROCReport.from_estimator(card, X[TEST], y[TEST], pos_label=False)
    shown = shown_risks(report)
    found = [shown[points] for points in card.points(X)]
    assert found == pytest.approx(100 * card.predict_proba(X)[:, 0], abs=0.05)
    assert f"{1 - card.card_['observed'][0]:.1%}" in section(report, "Scorecard")


def test_a_card_whose_risks_a_wrapper_changes_is_left_out():
    card = FrozenEstimator(clone(CARD).fit(X[:200], y[:200]))
    calibrated = CalibratedClassifierCV(card).fit(X[200:400], y[200:400])
    for model, is_shown in [(card, True), (calibrated, False)]:
        page = ROCReport.from_estimator(model, X[TEST], y[TEST])._repr_html_()
        assert ("<h3>Scorecard</h3>" in page) == is_shown


@pytest.mark.parametrize(
    "model",
    [
        ScorecardClassifier(10, max_columns=3, random_state=0),
        AUCMLPClassifier(max_columns=3, random_state=0),
    ],
)
def test_the_page_counts_the_columns_that_the_folds_chose(model):
    cv = KFold(3)
    expected = Counter()
    for train, _ in cv.split(X):
        columns = clone(model).fit(X.iloc[train], y[train]).columns_
        expected.update(columns["feature"][columns["type"] != "ignore"])
    report = ROCReport.from_cross_validation(model, X, y, cv=cv)
    lines = section(report, "The columns that the folds chose")[2:]
    found = {
        column: int(times.removesuffix(" of 3 folds"))
        for times, columns in zip(lines[::2], lines[1::2], strict=True)
        for column in columns.split(", ")
    }
    assert found == expected


def test_other_models_get_no_card_and_no_further_fit():
    sizes = []

    class Counting(GaussianNB):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    page = ROCReport.from_cross_validation(Counting(), X, y)._repr_html_()
    assert sizes == [480] * 5
    assert "Scorecard" not in page and "folds chose" not in page


PERSON = np.arange(600) % 20
NAMED = X.assign(who=[f"Person {chr(65 + k)}" for k in PERSON])
BY_PERSON = rng.random(600) < np.where(PERSON < 3, 0.95, 0.1)


def assert_names_nobody(report):
    assert "Person" not in report._repr_html_() + str(pickle.dumps(report))


def test_a_card_names_no_level_of_a_column_that_has_more_than_ten():
    report = ROCReport.from_cross_validation(CARD, NAMED, BY_PERSON, cv=2)
    assert_names_nobody(report)
    assert {"who", "set 1", "set 2"} <= set(section(report, "Scorecard"))


def test_a_card_hides_its_levels_even_if_the_test_set_has_few_of_them():
    card = clone(CARD).fit(NAMED[TRAIN], BY_PERSON[TRAIN])
    assert "Person A" in str(card)
    few = (PERSON < 5) & (np.arange(600) >= 400)
    assert_names_nobody(ROCReport.from_estimator(card, NAMED[few], BY_PERSON[few]))


def test_a_card_hides_a_level_in_a_column_that_a_pipeline_made():
    steps = make_column_transformer((OneHotEncoder(sparse_output=False), ["who"]))
    model = make_pipeline(steps.set_output(transform="pandas"), CARD)
    report = ROCReport.from_cross_validation(model, NAMED, BY_PERSON, cv=2)
    assert_names_nobody(report)
    assert "onehotencoder__who_(a level)" in section(report, "Scorecard")
