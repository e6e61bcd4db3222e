"""Other people's estimators as candidates: their weights, groups and own settings."""

import warnings
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import RFE, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.losses import PartialAUC
from sklearn_aucmlp.metrics import MinSensitivity, auc_scorer

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X, y = make_classification(120, 4, weights=[0.65], flip_y=0.15, random_state=0)
OUTCOME = np.array(["well", "dead"])[y]
WEIGHT = np.random.default_rng(0).exponential(size=len(y))
GROUPS = np.arange(len(y)) // 4
BAYES, NEIGHBOURS = GaussianNB(), KNeighborsClassifier()


@pytest.fixture(params=[False, True], ids=["unrouted", "routed"])
def routing(request):
    with config_context(enable_metadata_routing=request.param):
        yield request.param


@pytest.fixture
def routed():
    with config_context(enable_metadata_routing=True):
        yield


def scaled(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def vote(*members):
    return VotingClassifier([(str(i), m) for i, m in enumerate(members)], voting="soft")


def search(model, grid=None, cv=2):
    return GridSearchCV(model, grid or {}, scoring=auc_scorer, cv=cv)


def step_search(model):
    return search(Pipeline([("model", "passthrough")]), {"model": [model]})


def network(**params):
    return AUCMLPClassifier(2, n_networks=2, random_state=0, **params)


def winner(model, **metadata):
    return ROCModelSelector(model, cv=2).fit(X, y, **metadata).best_estimator_


class Subclass(GaussianNB):
    def fit(self, X, y, **kwargs):
        return super().fit(X, y, **kwargs)


class Deaf(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, **kwargs):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X[:, 0]


class TakesGroups(GaussianNB):
    """Fails unless it gets the groups that the last column of X holds."""

    def fit(self, X, y, sample_weight=None, groups=None):
        assert_array_equal(groups, X[:, -1])
        return super().fit(X[:, :-1], y, sample_weight)

    def predict_proba(self, X):
        return super().predict_proba(X[:, :-1])


class TakesBoth(TakesGroups):
    """Also fails unless it gets the weights that the first column holds."""

    def fit(self, X, y, sample_weight=None, groups=None):
        assert_array_equal(sample_weight, X[:, 0])
        return super().fit(X, y, sample_weight, groups)


class NetworkThatTakesGroups(AUCMLPClassifier):
    """Fails as `TakesGroups` does."""

    def fit(self, X, y, sample_weight=None, *, groups=None):
        assert_array_equal(groups, X[:, -1])
        return super().fit(X, y, sample_weight, groups=groups)


CHECKED_NETWORK = NetworkThatTakesGroups(2, n_networks=2, random_state=0)


@pytest.mark.parametrize(
    ("model", "keyword"),
    [
        (search(BAYES), "sample_weight"),
        (search(scaled(BAYES)), "model__sample_weight"),
        (scaled(search(scaled(BAYES))), "model__model__sample_weight"),
        (vote(BAYES, LogisticRegression()), "sample_weight"),
        (StackingClassifier([("a", BAYES)], cv=2), "sample_weight"),
        (CalibratedClassifierCV(BAYES, cv=2), "sample_weight"),
        (RFE(LogisticRegression()), "sample_weight"),
        (Subclass(), "sample_weight"),
    ],
)
def test_weights_reach_what_can_take_them(model, keyword):
    expected = clone(model).fit(X, y, **{keyword: WEIGHT}).predict_proba(X)
    assert_allclose(winner(model, sample_weight=WEIGHT).predict_proba(X), expected)


@pytest.mark.parametrize(
    "model",
    [
        TunedThresholdClassifierCV(BAYES, cv=2, thresholds=3),
        FixedThresholdClassifier(BAYES),
        OneVsRestClassifier(BAYES),
        vote(BAYES, NEIGHBOURS),
        vote(scaled(BAYES)),
        StackingClassifier([("a", BAYES)], NEIGHBOURS, cv=2),
        search(scaled(BAYES), {"model": [BAYES, NEIGHBOURS]}),
        Deaf(),
    ],
)
def test_what_cannot_take_weights_is_fitted_without_and_named(model):
    selector = ROCModelSelector([("dummy", DummyClassifier()), ("m", model)], cv=2)
    with pytest.warns(UserWarning, match=r"no sample_weight: {.estimator.: .m.}\."):
        selector.fit(X, y, WEIGHT)
    assert selector.best_params_ == {"estimator": "m"}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda m, s: m,
        lambda m, s: Pipeline([("scale", s), ("model", m)]),
        lambda m, s: search(Pipeline([("scale", s), ("model", m)])),
        lambda m, s: vote(Pipeline([("scale", s), ("model", m)]), clone(m)),
        lambda m, s: FixedThresholdClassifier(m),
    ],
)
@pytest.mark.parametrize("scaler_asks", [False, True])
@pytest.mark.parametrize("model_asks", [False, True])
def test_requests_are_met_as_in_grid_search(routed, wrap, scaler_asks, model_asks):
    model = wrap(
        LogisticRegression().set_fit_request(sample_weight=model_asks),
        StandardScaler().set_fit_request(sample_weight=scaler_asks),
    )
    expected = search(model).fit(X, y, sample_weight=WEIGHT)
    found = ROCModelSelector(model, criterion="auc", cv=StratifiedKFold(2))
    found.fit(X, y, WEIGHT)
    assert found.best_score_ == pytest.approx(expected.best_score_)
    assert_allclose(found.predict_proba(X), expected.predict_proba(X))


@pytest.mark.parametrize("model", [BAYES, Subclass()])
def test_a_classifier_that_made_no_request_gets_weights(model, routed):
    found = winner(model, sample_weight=WEIGHT).predict_proba(X)
    with config_context(enable_metadata_routing=False):
        assert_allclose(
            found, clone(model).fit(X, y, sample_weight=WEIGHT).predict_proba(X)
        )


@pytest.mark.parametrize("model", [NEIGHBOURS, AdaBoostClassifier(n_estimators=2)])
def test_what_cannot_be_routed_weights_is_named(model, routed):
    for candidate in (model, scaled(model)):
        if candidate is not model:
            candidate[0].set_fit_request(sample_weight=False)
        with pytest.warns(UserWarning, match="take no sample_weight"):
            winner(candidate, sample_weight=WEIGHT)


def test_a_scaler_gets_weights_that_its_classifier_cannot_take(routed):
    model = scaled(NEIGHBOURS)
    model[0].set_fit_request(sample_weight=True)
    mean = winner(model, sample_weight=WEIGHT)[0].mean_
    assert_allclose(mean, np.average(X, axis=0, weights=WEIGHT))


@pytest.mark.parametrize(
    "model",
    [
        TakesGroups(),
        Pipeline([("model", TakesGroups())]),
        search(Pipeline([("model", TakesGroups())])),
        ROCModelSelector(TakesGroups(), cv=2),
        # GroupKFold itself fails without groups.
        search(BAYES, cv=GroupKFold(2)),
        scaled(search(BAYES, cv=GroupKFold(2))),
        Pipeline([("model", CHECKED_NETWORK)]),
        search(Pipeline([("model", CHECKED_NETWORK)]), cv=GroupKFold(2)),
        CalibratedClassifierCV(CHECKED_NETWORK, cv=2),
    ],
)
@pytest.mark.filterwarnings("error::sklearn.exceptions.FitFailedWarning")
def test_groups_reach_what_takes_them(model, routing):
    warnings.filterwarnings("ignore", "Column .* outside its range")  # the groups'
    selector = ROCModelSelector(model, criterion="auc", cv=2)
    assert selector.fit(np.c_[X, GROUPS], y, groups=GROUPS).best_score_ > 0.6


@pytest.mark.parametrize("model", [search(BAYES), vote(BAYES), scaled(BAYES)])
def test_what_takes_no_groups_is_fitted_without_them(model, routing):
    expected = clone(model).fit(X, y).predict_proba(X)
    assert_allclose(winner(model, groups=GROUPS).predict_proba(X), expected)


@pytest.mark.parametrize(
    ("model", "routing_helps"),
    [
        (search(network(), cv=GroupKFold(2)), True),
        (scaled(vote(BAYES, scaled(network()))), True),
        (FixedThresholdClassifier(ROCModelSelector(BAYES, cv=2)), True),
        (StackingClassifier([("a", network())], cv=2), False),
        (step_search(network()), False),
    ],
)
def test_groups_that_cannot_reach_inner_folds_are_refused(
    model, routing_helps, routing
):
    selector = ROCModelSelector(model, criterion="auc", cv=2)
    refused = pytest.raises(ValueError, match="cannot pass groups on")
    with nullcontext() if routing and routing_helps else refused:
        assert selector.fit(X, y, groups=GROUPS).best_score_ > 0.6


@pytest.mark.parametrize("wrap", [lambda m: m, scaled])
def test_risks_of_new_patients_are_not_overconfident(wrap):
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(2120, 20))
    ill = traits[:, 0] + 2 * rng.normal(size=2120) > 0
    patient = np.arange(120).repeat(10)
    rows = traits[patient] + rng.normal(scale=0.05, size=(1200, 20))
    model = wrap(AUCMLPClassifier(16, n_networks=4, random_state=0))
    selector = ROCModelSelector(model, cv=2).fit(rows, ill[patient], groups=patient)
    risk = selector.predict_proba(traits[120:])[:, 1]
    assert brier_score_loss(ill[120:], risk) < 0.28  # 0.39 without groups


def test_groups_can_be_declined_and_the_candidate_is_left_alone(routed):
    model = TakesGroups()
    ROCModelSelector(model, cv=2).fit(np.c_[X, GROUPS], y, groups=GROUPS)
    assert model.get_metadata_routing().fit.requests["groups"] is None
    selector = ROCModelSelector(model.set_fit_request(groups=False), cv=2)
    with pytest.raises(ValueError, match="Arrays are not equal"):
        selector.fit(np.c_[X, GROUPS], y, groups=GROUPS)


def test_groups_and_weights_reach_a_nested_selector(routing):
    selector = ROCModelSelector(TakesBoth(), cv=2)
    results = cross_validate(
        selector,
        np.c_[WEIGHT, X, GROUPS],
        y,
        cv=GroupKFold(2),
        params={"groups": GROUPS, "sample_weight": WEIGHT},
        error_score="raise",
        **({} if routing else {"groups": GROUPS}),
    )
    assert results["test_score"].min() > 0.6


@pytest.mark.parametrize("wrap", [lambda m: m, scaled, search, step_search])
def test_a_stack_has_scores_only_once_it_is_fitted(wrap):
    stack = wrap(StackingClassifier([("a", BAYES)], cv=2))
    selector = ROCModelSelector(stack, cv=2).fit(X, y)
    flagged = selector.predict_proba(X)[:, 1] >= selector.threshold_
    assert_array_equal(selector.predict(X), flagged)


def test_frozen_models_are_scored_as_they_are(routing):
    models = [GaussianNB(var_smoothing=v).fit(X[:30], y[:30]) for v in (9, 0)]
    frozen = FrozenEstimator(models[0])
    selector = ROCModelSelector(frozen, cv=2).fit(X, y, WEIGHT, groups=GROUPS)
    assert_allclose(selector.oof_scores_, models[0].predict_proba(X)[:, 1])
    selector.set_params(
        param_grid={"estimator": list(map(FrozenEstimator, models))}
    ).fit(X, y)
    assert len(set(selector.cv_results_["mean_test_auc"])) == 2
    assert frozen.estimator is models[0]
    with pytest.raises(ValueError, match=r"has the classes \[0, 1\]"):
        selector.fit(X, OUTCOME)


class Unclonable(GaussianNB):
    def __init__(self, columns=()):
        super().__init__()
        self.columns = list(columns)

    def __sklearn_clone__(self):
        raise TypeError("Cannot clone")


@pytest.mark.parametrize("fault", [{"scoring": "typo"}, {"param_grid": None}])
def test_a_faulty_search_fails_alone(fault, routing):
    candidates = [("bad", search(BAYES).set_params(**fault)), ("good", BAYES)]
    with pytest.warns(FitFailedWarning, match="1 of 2"):
        assert ROCModelSelector(candidates).fit(X, y, groups=GROUPS).best_index_ == 1


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        ([("bad", Unclonable([0])), ("good", BAYES)], None),
        (scaled(BAYES), {"model": [Unclonable([0]), BAYES]}),
    ],
)
def test_a_candidate_that_cannot_be_cloned_fails_alone(estimator, grid, routing):
    with pytest.warns(FitFailedWarning, match="(?s)1 of 2.*Cannot clone"):
        assert ROCModelSelector(estimator, grid).fit(X, y).best_index_ == 1


@pytest.mark.parametrize(
    "wrap", [lambda m: m, scaled, search, step_search, ROCModelSelector]
)
def test_a_candidates_pos_label_is_adopted(wrap):
    model = wrap(FixedThresholdClassifier(BAYES, pos_label="dead"))
    selector = ROCModelSelector(model, threshold=MinSensitivity(0.9), cv=2)
    found = selector.fit(X, OUTCOME).predict(X)
    assert np.mean(found[y == 1] == "dead") > 0.85
    assert_array_equal(
        found, selector.set_params(pos_label="dead").fit(X, OUTCOME).predict(X)
    )


def test_settings_in_the_grid_of_a_nested_search_are_seen():
    model = Pipeline([("keep", VarianceThreshold()), ("model", network())])
    grid = {"model__pos_label": ["dead"], "keep__threshold": [0.01]}
    selector = ROCModelSelector(search(model, grid), cv=2).fit(X, OUTCOME)
    assert roc_auc_score(OUTCOME == "dead", selector.oof_scores_) > 0.7
    with pytest.raises(ValueError, match=r"has threshold=0.4"):
        winner(search(model, {"model__threshold": [0.4]}))


def test_two_positive_classes_are_refused():
    model = FixedThresholdClassifier(BAYES, pos_label="dead")
    for selector in (
        ROCModelSelector(model, pos_label="well"),
        ROCModelSelector(model, {"pos_label": ["dead", "well"]}),
    ):
        with pytest.raises(ValueError, match=r"pos_label='\w+', but .* pos_label='"):
            selector.fit(X, OUTCOME)


def test_a_pos_label_among_recoded_labels_is_not_adopted():
    member = FixedThresholdClassifier(BAYES, pos_label=1)  # means the label 2
    selector = ROCModelSelector(BaggingClassifier(member, 2, random_state=0), cv=2)
    assert roc_auc_score(y, selector.fit(X, y + 1).oof_scores_) > 0.7


def test_a_candidates_threshold_is_refused_unless_the_selector_has_one():
    model = scaled(FixedThresholdClassifier(BAYES, threshold=0.2))
    with pytest.raises(ValueError, match=r"threshold=0.2, but .* threshold='kde'"):
        ROCModelSelector(model).fit(X, y)
    assert ROCModelSelector(model, threshold=0.3).fit(X, y).threshold_ == 0.3
    no_cut_off = SelfTrainingClassifier(BAYES, threshold=0.9)
    with pytest.warns(UserWarning, match="no unlabeled samples"):
        assert ROCModelSelector(no_cut_off).fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize(
    "params",
    [
        {"threshold": MinSensitivity(0.9)},
        {"threshold": 0.2},
        {"prevalence": 0.1},
        {"criterion": "average_precision"},
    ],
)
@pytest.mark.parametrize("estimator", ["auto", BAYES])
def test_a_one_sided_setting_needs_pos_label(estimator, params):
    with pytest.raises(ValueError, match="Pass pos_label='dead' or pos_label='well'"):
        ROCModelSelector(estimator, **params).fit(X, OUTCOME)


def test_labels_that_name_the_positive_class_need_no_pos_label():
    selector = ROCModelSelector(BAYES, threshold=MinSensitivity(0.9))
    found = selector.fit(X, np.where(y, "Yes", "no")).predict(X)
    assert_array_equal(found == "Yes", selector.fit(X, y).predict(X))


def test_the_selectors_pos_label_reaches_a_copy_of_our_own_classifier():
    model = scaled(network(loss=PartialAUC(0.3)))
    selector = ROCModelSelector(model, pos_label="dead", cv=2).fit(X, OUTCOME)
    assert selector.best_estimator_[-1].pos_label == "dead"
    assert model[-1].pos_label is None


class Reasons(NamedTuple):
    values: np.ndarray
    base_value: float
    feature_names: list


class Explains(ClassifierMixin, BaseEstimator):
    def __init__(self, pos_label=None):
        self.pos_label = pos_label

    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def decision_function(self, X):
        return self.model_.decision_function(X)

    def explain(self, X):
        sign = -1 if self.pos_label == "dead" else 1
        model = self.model_
        return Reasons(sign * X * model.coef_, sign * model.intercept_[0], list("abcd"))


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("pos_label", ["dead", "well"])
def test_explanation_is_for_the_selectors_positive_class(is_named, pos_label):
    own = pos_label if is_named else None
    selector = ROCModelSelector(Explains(own), pos_label=pos_label, cv=2)
    values, base_value, names = selector.fit(X, OUTCOME).explain(X)
    log_odds = LogisticRegression().fit(X, pos_label == OUTCOME).decision_function(X)
    assert_allclose(values.sum(axis=1) + base_value, log_odds, atol=1e-6)
    assert names == list("abcd")


@pytest.mark.parametrize("pos_label", ["dead", "well"])
def test_a_network_is_explained_through_the_selector(pos_label):
    selector = ROCModelSelector(network(), pos_label=pos_label, cv=2)
    values, base_value, _ = selector.fit(X, OUTCOME).explain(X)
    risk = selector.predict_proba(X)[:, int(pos_label == "well")]
    assert_allclose(expit(values.sum(axis=1) + base_value), risk, atol=1e-5)
    importances = selector.best_estimator_.feature_importances_
    assert_array_equal(selector.feature_importances_, importances)
    assert selector.columns_["type"].tolist() == ["number"] * 4
    assert selector.recalibration_ == {"intercept": 0, "slope": 1}


def test_explanations_and_importances_are_the_winners_or_absent():
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    selector = ROCModelSelector(tree)
    assert not hasattr(selector, "feature_importances_")
    expected = clone(tree).fit(X, y).feature_importances_
    assert_array_equal(selector.fit(X, y).feature_importances_, expected)
    assert not hasattr(selector, "explain")
    assert not hasattr(ROCModelSelector(BAYES).fit(X, y), "feature_importances_")
