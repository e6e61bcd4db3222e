"""What ROCModelSelector chooses, reports and predicts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    PredefinedSplit,
    StratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_aucmlp import ROCModelSelector
from sklearn_aucmlp.metrics import (
    Cost,
    MinSensitivity,
    MinSpecificity,
    find_threshold,
    roc_scorer,
)

X, y = make_classification(200, 6, weights=[0.7], flip_y=0.2, random_state=0)
WEIGHT = np.random.default_rng(0).integers(0, 4, len(y))
TREE = DecisionTreeClassifier(random_state=0)
CV = StratifiedKFold()
GRID = [{"max_depth": [1, 3, None]}, {"min_samples_leaf": [5, 20]}]


def expected_failures(selector):
    reason = "the check's test folds are copies of its training rows"
    kinds = ("dense", "sparse")
    failures = {f"check_sample_weight_equivalence_on_{k}_data": reason for k in kinds}
    if selector.threshold != 0.5:
        failures["check_classifiers_train"] = "predict cuts at threshold_, not at 0.5"
    return failures


@parametrize_with_checks(
    [
        ROCModelSelector(LogisticRegression(), {"tol": [0.1, 1e-4]}, cv=2),
        ROCModelSelector([("a", GaussianNB()), ("b", TREE)], cv=2, threshold=0.5),
    ],
    expected_failed_checks=expected_failures,
)
@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weight", [None, WEIGHT])
@pytest.mark.parametrize("criterion", ["separation", "youden", "auc"])
def test_selector_agrees_with_grid_search(criterion, weight):
    search = GridSearchCV(TREE, GRID, scoring=roc_scorer, refit=criterion, cv=CV)
    search.fit(X, y, sample_weight=weight)
    selector = ROCModelSelector(TREE, GRID, criterion=criterion, cv=CV).fit(
        X, y, weight
    )

    assert selector.best_index_ == search.best_index_
    assert selector.best_params_ == search.best_params_
    assert selector.best_score_ == search.best_score_
    np.testing.assert_array_equal(selector.predict_proba(X), search.predict_proba(X))
    ours, theirs = (pd.DataFrame(s.cv_results_) for s in (selector, search))
    assert set(ours) == {*theirs, "var_delta"}
    untimed = [name for name in theirs if not name.endswith("_time")]
    pd.testing.assert_frame_equal(ours[untimed], theirs[untimed])
    errors = theirs.filter(regex=r"split\d_test_neg_error")
    np.testing.assert_allclose(ours["var_delta"], errors.var(axis=1, ddof=0))


def test_a_whole_number_weight_is_a_repeated_row():
    rows = np.arange(len(y)).repeat(WEIGHT)
    folds = np.arange(len(y)) % 3
    selector = ROCModelSelector(GaussianNB(), threshold="youden", criterion="auc")
    weighted = clone(selector).set_params(cv=PredefinedSplit(folds)).fit(X, y, WEIGHT)
    selector.set_params(cv=PredefinedSplit(folds[rows])).fit(X[rows], y[rows])
    assert weighted.best_score_ == pytest.approx(selector.best_score_)
    assert weighted.threshold_ == pytest.approx(selector.threshold_)


def test_each_candidate_is_fitted_once_per_fold(monkeypatch):
    sizes = []
    fit = GaussianNB.fit
    monkeypatch.setattr(
        GaussianNB, "fit", lambda s, X, y: sizes.append(len(y)) or fit(s, X, y)
    )
    ROCModelSelector(GaussianNB(), {"var_smoothing": [1e-9, 1]}, cv=4).fit(X, y)
    assert sorted(sizes) == [150] * 8 + [200]


@pytest.mark.parametrize("pos_label", ["ill", "well"])
@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("rule", ["kde", "youden", MinSensitivity(0.9), Cost(1, 2)])
def test_cut_off_comes_from_the_winners_out_of_fold_scores(rule, model, pos_label):
    labels = np.array(["well", "ill"])[y]
    has_proba = hasattr(model, "predict_proba")
    method = "predict_proba" if has_proba else "decision_function"

    def for_pos_label(output):
        if has_proba:
            return output[:, ["ill", "well"].index(pos_label)]
        return output if pos_label == "well" else -output

    candidates = [("stump", DecisionTreeClassifier(min_samples_leaf=99)), ("m", model)]
    selector = ROCModelSelector(candidates, threshold=rule, pos_label=pos_label, cv=CV)
    selector.fit(X, labels)
    assert selector.best_params_ == {"estimator": "m"}
    assert hasattr(selector, "predict_proba") == has_proba

    held_out = for_pos_label(cross_val_predict(model, X, labels, method=method))
    point = find_threshold(labels, held_out, rule=rule, pos_label=pos_label)
    assert selector.threshold_ == pytest.approx(point.threshold)
    score = for_pos_label(getattr(selector.best_estimator_, method)(X))
    predicted = selector.predict(X)
    np.testing.assert_array_equal(predicted == pos_label, score >= selector.threshold_)
    np.testing.assert_array_equal(
        selector.decision_function(X) > 0, predicted == "well"
    )
    auc = roc_auc_score(labels == pos_label, score)
    assert selector.score(X, labels) == pytest.approx(auc)


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("threshold", [0.0, 0.5, 1.0])
@pytest.mark.filterwarnings("ignore:The cut-off 0 ")
def test_score_on_the_cut_off_is_positive(threshold, pos_label):
    model = KNeighborsClassifier(2)
    selector = ROCModelSelector(model, threshold=threshold, pos_label=pos_label).fit(
        X, y
    )
    probability = selector.predict_proba(X)[:, pos_label]
    assert (probability == threshold).any()
    predicted = selector.predict(X)
    np.testing.assert_array_equal(predicted == pos_label, probability >= threshold)
    np.testing.assert_array_equal(selector.decision_function(X) > 0, predicted == 1)


@pytest.mark.filterwarnings("ignore:The cut-off 0.5 ")
def test_decision_keeps_the_order_of_tiny_probabilities():
    selector = ROCModelSelector(GaussianNB(priors=[1, 1e-40]), threshold=0.5).fit(X, y)
    expected = roc_auc_score(y, selector.predict_proba(X)[:, 1])
    assert selector.score(X, y) == pytest.approx(expected)


def test_repeating_the_folds_does_not_enlarge_the_sample():
    once = list(StratifiedKFold(4).split(X, y))
    cuts = [
        ROCModelSelector(GaussianNB(), cv=cv).fit(X, y).threshold_
        for cv in (once, once * 16)
    ]
    assert cuts[0] == cuts[1]


def test_stability_changes_the_choice_but_not_its_score():
    grid = {"max_depth": [1, 2, 3, 5], "min_samples_leaf": [1, 10, 30]}
    selector = ROCModelSelector(TREE, grid, stability=20).fit(X, y)
    folds = pd.DataFrame(selector.cv_results_).filter(regex=r"split\d_test_separation")
    mean = folds.mean(axis=1)
    assert selector.best_index_ == (mean - 20 * folds.sem(axis=1)).idxmax()
    assert selector.best_index_ != mean.idxmax()
    assert selector.best_score_ == pytest.approx(mean[selector.best_index_])


def test_comparison_is_the_corrected_paired_t_test():
    selector = ROCModelSelector([("tree", TREE), ("bayes", GaussianNB())]).fit(X, y)
    folds = pd.DataFrame(selector.cv_results_).filter(regex=r"split\d_test_separation")
    aucs = pd.DataFrame(selector.cv_results_).filter(regex=r"split\d_test_auc")
    expected = {"runner_up": "tree", "runner_up_index": 0, "criterion": "separation"}
    for prefix, table in {"": folds, "auc_": aucs}.items():
        lead = table.loc[1] - table.loc[0]
        student = stats.t(4, lead.mean(), lead.std() * np.sqrt(1 / 5 + 40 / 160))
        figures = lead.mean(), *student.interval(0.95), 2 * student.cdf(0)
        names = ("difference", "lower", "upper", "pvalue")
        expected |= {prefix + n: x for n, x in zip(names, figures, strict=True)}
    assert selector.comparison_ == pytest.approx(expected)


def test_comparison_without_enough_to_compare():
    twins = ROCModelSelector([("a", TREE), ("b", TREE)])
    assert twins.fit(X, y).best_index_ == 0
    assert twins.comparison_["pvalue"] == 1
    twins.set_params(cv=StratifiedShuffleSplit(1, random_state=0), stability=1)
    assert np.isnan(twins.fit(X, y).comparison_["pvalue"])
    assert ROCModelSelector(TREE).fit(X, y).comparison_ is None


def test_failed_candidate_is_never_chosen():
    with pytest.warns(
        FitFailedWarning, match=r"(?s)1 of 2.*'tol': -1.*must be a float"
    ):
        selector = ROCModelSelector(LogisticRegression(), {"tol": [-1, 1e-4]}).fit(X, y)
    assert selector.best_index_ == 1
    assert np.isnan(selector.cv_results_["mean_test_auc"][0])
    assert selector.cv_results_["rank_test_auc"].tolist() == [2, 1]


def test_all_candidates_failing_shows_the_cause_and_keeps_the_old_fit():
    selector = ROCModelSelector(LogisticRegression()).fit(X, y)
    before = selector.decision_function(X)
    with pytest.raises(ValueError, match=r"(?s)All 2 candidates.*must be a float"):
        selector.set_params(param_grid={"tol": [-1, -2]}).fit(X, y)
    np.testing.assert_array_equal(selector.decision_function(X), before)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_last_step_of_a_pipeline(routing):
    scaler = StandardScaler()
    model = LogisticRegression()
    expected = clone(model).fit(clone(scaler).fit_transform(X), y, WEIGHT).coef_
    with config_context(enable_metadata_routing=routing):
        if routing:
            scaler.set_fit_request(sample_weight=False)
            model.set_fit_request(sample_weight=True)
        selector = ROCModelSelector(make_pipeline(scaler, model)).fit(X, y, WEIGHT)
    np.testing.assert_allclose(selector.best_estimator_[-1].coef_, expected)


def test_candidate_without_weights_is_named():
    selector = ROCModelSelector([("neighbours", KNeighborsClassifier())])
    with pytest.warns(UserWarning, match=r"take no sample_weight: .*neighbours"):
        selector.fit(X, y, WEIGHT)


def test_selector_can_be_cross_validated():
    selector = ROCModelSelector([("tree", TREE), ("bayes", GaussianNB())], cv=3)
    own = cross_val_score(selector, X, y, cv=3)
    assert (own > 0.6).all()
    np.testing.assert_allclose(
        own, cross_val_score(selector, X, y, cv=3, scoring="roc_auc")
    )


def test_saved_selector_names_no_private_class():
    frame = pd.DataFrame(X, columns=list("abcdef"))
    selector = ROCModelSelector(TREE, GRID, threshold=MinSpecificity(0.9))
    saved = pickle.dumps(selector.fit(frame, pd.Series(y)))
    for module in (b"_selection", b"metrics._", b"_target", b"pandas"):
        assert module not in saved
    np.testing.assert_array_equal(
        pickle.loads(saved).predict(frame), selector.predict(frame)
    )
