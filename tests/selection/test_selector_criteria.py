"""Further criteria, grids for named candidates, and the out-of-fold scores."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from saved_models import SAVED, rows
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score, brier_score_loss, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import ROCModelSelector

X, y = make_classification(200, 6, weights=[0.7], flip_y=0.2, random_state=0)
LABELS = np.array(["well", "ill"])[y]
WEIGHT = np.random.default_rng(0).integers(0, 4, len(y))
CV = StratifiedKFold()
TREE = DecisionTreeClassifier(max_depth=2, random_state=0)


def neg_brier(y_true, y_score, sample_weight=None):
    return -brier_score_loss(y_true, y_score, sample_weight=sample_weight)


@pytest.mark.parametrize("weight", [None, WEIGHT])
@pytest.mark.parametrize("pos_label", ["ill", "well"])
@pytest.mark.parametrize(
    ("model", "grid"),
    [(TREE, {"max_depth": [1, 3]}), (RidgeClassifier(), {"alpha": [1, 900]})],
)
def test_average_precision_agrees_with_grid_search(model, grid, pos_label, weight):
    scorer = make_scorer(
        average_precision_score,
        response_method=("decision_function", "predict_proba"),
        pos_label=pos_label,
    )
    search = GridSearchCV(model, grid, scoring=scorer, cv=CV)
    selector = ROCModelSelector(
        model, grid, criterion="average_precision", pos_label=pos_label, cv=CV
    ).fit(X, LABELS, weight)
    expected = search.fit(X, LABELS, sample_weight=weight).cv_results_
    found = selector.cv_results_["mean_test_average_precision"]
    assert_allclose(found, expected["mean_test_score"])
    assert selector.best_params_ == search.best_params_


def test_a_function_gets_probabilities_and_weights():
    model = LogisticRegression()
    grid = {"fit_intercept": [False, True]}
    search = GridSearchCV(model, grid, scoring="neg_brier_score")
    search.fit(X, y, sample_weight=WEIGHT)
    selector = ROCModelSelector(
        model, grid, criterion=neg_brier, pos_label="ill", cv=CV
    )
    found = selector.fit(X, LABELS, WEIGHT).cv_results_["mean_test_score"]
    assert_allclose(found, search.cv_results_["mean_test_score"])
    assert selector.best_score_ == found.max()
    assert selector.comparison_["criterion"] == "neg_brier"
    with pytest.raises(ValueError, match="criterion <lambda> takes no sample_weight"):
        selector.set_params(criterion=lambda y, s: s[y == 1].mean())
        selector.fit(X, LABELS, WEIGHT)


@pytest.mark.parametrize(
    "criterion", [neg_brier, lambda y, s: 1 if s.min() >= 0 else np.nan]
)
def test_a_candidate_that_the_function_cannot_judge_fails_alone(criterion):
    candidates = [("ridge", RidgeClassifier()), ("tree", TREE)]
    with pytest.warns(FitFailedWarning, match="1 of 2"):
        selector = ROCModelSelector(candidates, criterion=criterion).fit(X, y)
    assert selector.best_index_ == 1


def test_each_named_candidate_may_have_a_grid():
    bag = BaggingClassifier(n_estimators=2, random_state=0)
    candidates = [("tree", TREE), ("bayes", GaussianNB()), ("bag", bag)]
    grids = {"bag": {"estimator": [TREE]}, "tree": [{"max_depth": [1, 3]}]}
    results = ROCModelSelector(candidates, grids, cv=CV).fit(X, y).cv_results_
    assert results["params"] == [
        {"estimator": "tree", "max_depth": 1},
        {"estimator": "tree", "max_depth": 3},
        {"estimator": "bayes"},
        {"estimator": "bag", "estimator__estimator": TREE},
    ]
    alone = ROCModelSelector(candidates[:1], {"tree": grids["tree"]}, cv=CV).fit(X, y)
    search = GridSearchCV(TREE, grids["tree"], scoring="roc_auc").fit(X, y)
    assert_allclose(results["mean_test_auc"][:2], search.cv_results_["mean_test_score"])
    assert (
        alone.comparison_["runner_up"]
        == f"tree (max_depth={3 - 2 * alone.best_index_})"
    )


@pytest.mark.parametrize("order", [1, -1])
def test_out_of_fold_scores_are_the_winners_by_row(order):
    candidates = [("tree", TREE), ("logistic", LogisticRegression())][::order]
    cvs = [KFold(4, shuffle=True, random_state=seed) for seed in (0, 1)]
    splits = [split for cv in cvs for split in cv.split(X)]
    selector = ROCModelSelector(candidates, cv=splits, pos_label="ill").fit(X, LABELS)
    expected = [
        cross_val_predict(selector.best_estimator_, X, y, cv=cv, method="predict_proba")
        for cv in cvs
    ]
    assert_allclose(selector.oof_scores_, np.mean(expected, axis=0)[:, 1])
    selector.set_params(cv=TimeSeriesSplit(3)).fit(X, LABELS)
    assert np.isnan(selector.oof_scores_).tolist() == [True] * 50 + [False] * 150


@pytest.mark.parametrize("name", ["selector_frame", "selector_plain"])
@pytest.mark.filterwarnings("ignore")
def test_a_selector_of_format_1_gets_the_whole_comparison(name):
    old = pickle.loads((SAVED / "format_1" / f"{name}.pkl").read_bytes())
    lead = old.comparison_
    results = old.cv_results_
    new = clone(old).set_params(pos_label="ill").fit(*rows(name))
    assert lead.keys() == new.comparison_.keys()
    aucs = np.array([results[f"split{fold}_test_auc"] for fold in (0, 1)])
    leads = aucs[:, old.best_index_] - aucs[:, lead["runner_up_index"]]
    reach = 12.7062 * leads.std(ddof=1) * np.sqrt(1 / 2 + 1)  # two equal folds
    assert lead["auc_upper"] == pytest.approx(leads.mean() + reach, rel=1e-5)
    assert old.oof_scores_ is None
