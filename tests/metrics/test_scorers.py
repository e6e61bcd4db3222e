"""The scorers inside scikit-learn's own searches."""

import copy
import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import metrics
from sklearn_aucmlp.metrics import (
    auc_scorer,
    roc_scorer,
    separation_scorer,
    youden_scorer,
)

X, y = make_classification(150, 5, weights=[0.8], flip_y=0.2, random_state=0)
SCORERS = {"auc": auc_scorer, "youden": youden_scorer, "separation": separation_scorer}


class CountingBayes(GaussianNB):
    n_calls = 0

    def predict_proba(self, X):
        self.n_calls += 1
        return super().predict_proba(X) * (np.nan if self.var_smoothing == 1 else 1)


@pytest.mark.parametrize(
    "model", [RidgeClassifier(alpha=1e6), GaussianNB(priors=[1 - 1e-9, 1e-9])]
)
def test_scores_are_used_even_if_predict_is_constant(model):
    labels = np.array(["well", "ill"])[y]
    model.fit(X, labels)
    assert len(set(model.predict(X))) == 1
    expected = get_scorer("roc_auc")(model, X, labels)
    assert auc_scorer(model, X, labels) == pytest.approx(expected)
    assert expected > 0.7


def test_roc_scorer_gives_every_metric_from_one_prediction():
    model = CountingBayes().fit(X, y)
    found = roc_scorer(model, X, y)
    assert model.n_calls == 1
    score = model.predict_proba(X)[:, 1]
    least_error = min(np.mean((score >= cut) != y) for cut in [*score, np.inf])
    assert found.pop("neg_error") == pytest.approx(-least_error)
    assert found == {name: scorer(model, X, y) for name, scorer in SCORERS.items()}
    assert found["separation"] == metrics.separation_score(y, score)
    assert found["youden"] == metrics.youden_index(y, score)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("scoring", [youden_scorer, roc_scorer, SCORERS])
def test_search_hands_weights_to_the_scorers(scoring, routing):
    weight = np.random.default_rng(0).exponential(size=len(y))
    train, test = np.arange(75), np.arange(75, 150)
    model = LogisticRegression().fit(X[train], y[train], weight[train])
    score = model.decision_function(X[test])
    expected = metrics.youden_index(y[test], score, sample_weight=weight[test])
    assert expected != metrics.youden_index(y[test], score)

    with config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True)
        search = GridSearchCV(
            model, {}, scoring=scoring, refit="youden", cv=[(train, test)]
        )
        assert search.fit(X, y, sample_weight=weight).best_score_ == expected


@pytest.mark.parametrize("alias", [True, False, "test_weight"])
def test_score_request_is_that_of_scikit_learns_scorers(alias):
    weight = np.random.default_rng(0).exponential(size=len(y))
    params = {"sample_weight": weight}
    if alias == "test_weight":
        params[alias] = weight[::-1]
    found = []
    with config_context(enable_metadata_routing=True):
        model = GaussianNB().set_fit_request(sample_weight=True)
        for scorer in (copy.copy(auc_scorer), get_scorer("roc_auc")):
            assert scorer.set_score_request(sample_weight=alias) is scorer
            loaded = pickle.loads(pickle.dumps(scorer))
            found.append(cross_val_score(model, X, y, scoring=loaded, params=params))
    np.testing.assert_allclose(*found)
    assert auc_scorer.get_metadata_routing().score.requests == {"sample_weight": True}
    with pytest.raises(RuntimeError, match="metadata routing is enabled"):
        auc_scorer.set_score_request(sample_weight=alias)


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_candidate_that_cannot_be_scored_does_not_end_the_search():
    grid = {"var_smoothing": [1, 1e-9]}
    search = GridSearchCV(CountingBayes(), grid, scoring=roc_scorer, refit="separation")
    with pytest.warns(UserWarning, match="contains NaN"):
        search.fit(X, y)
    assert search.best_index_ == 1
    assert np.isnan(search.cv_results_["mean_test_neg_error"][0])


def test_search_recipe_can_be_cross_validated():
    tree, grid = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]}
    search = GridSearchCV(tree, grid, scoring=roc_scorer, refit="separation", cv=3)
    assert np.isfinite(cross_val_score(search, X, y, cv=3)).all()


@pytest.mark.parametrize("scorer", [*SCORERS.values(), roc_scorer])
def test_scorers_pickle(scorer):
    model, loaded = GaussianNB().fit(X, y), pickle.loads(pickle.dumps(scorer))
    assert loaded(model, X, y) == scorer(model, X, y)


@pytest.mark.parametrize("model", [GaussianNB(), LinearRegression()])
def test_other_models_are_refused(model):
    with pytest.raises(ValueError, match="two classes"):
        auc_scorer(model.fit(X, np.arange(len(y)) % 3), X, y)
