"""The classifier as a scikit-learn estimator."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, metrics
from sklearn_aucmlp.losses import AUCError, Loss, PartialAUC
from sklearn_aucmlp.metrics import Cost, MinSensitivity, MinSpecificity
from sklearn_aucmlp.solvers import Backprop, Solver

REASON = (
    "Held-out folds and quantile bins see a weighted row once, a repeated row often."
)
VALIDATION = {"X_val": np.eye(6), "y_val": [0, 1] * 3}


@parametrize_with_checks(
    [AUCMLPClassifier()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": REASON,
        "check_sample_weight_equivalence_on_sparse_data": REASON,
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


class Descent(Solver):
    def iterate(self, objective, weights, rng):
        while True:
            weights = weights - 0.1 * objective.gradient(weights)
            yield weights


class SquaredError(Loss):
    def value(self, outputs, y, weight):
        return (weight * (outputs[0] - y) ** 2).sum(axis=-1)

    def gradient(self, outputs, y, weight):
        return 2 * weight * (outputs - y)


@pytest.mark.parametrize(
    ("solver", "loss"),
    [
        *(
            (solver, loss)
            for solver in ["adam", "bp", "rprop", "sa", "ga", Descent()]
            for loss in ["smooth_auc", "auc", "rms", "log_loss"]
        ),
        ("adam", SquaredError()),
        ("adam", PartialAUC(0.2)),
        ("adam", AUCError(balanced=False)),
    ],
    ids=str,
)
@pytest.mark.slow
def test_every_solver_works_with_every_loss(cancer, solver, loss):
    X, X_test, y, y_test = cancer
    model = AUCMLPClassifier(solver=solver, loss=loss, random_state=0).fit(X, y)
    assert model.score(X_test, y_test) > 0.95


@pytest.mark.filterwarnings("ignore:Training reached max_iter")
@pytest.mark.parametrize(
    "solver", ["adam", "bp", "rprop", "sa", "ga", Descent()], ids=str
)
@pytest.mark.parametrize("loss", ["smooth_auc", "auc", "rms", "log_loss"])
def test_every_pair_takes_bins_column_scales_and_dropout(cancer, solver, loss):
    X, X_test, y, y_test = cancer
    model = AUCMLPClassifier(4, solver=solver, loss=loss, n_networks=2, random_state=0)
    model.set_params(n_bins=2, column_decay=1, column_dropout=0.2, max_iter=20)
    model.fit(X[:, :8], y)
    assert model.score(X_test[:, :8], y_test) > 0.9
    assert min(model.loss_curve_) < model.loss_curve_[0]


def test_more_bins_allow_sharper_effects():
    x = np.random.default_rng(0).random((1200, 1))
    y = np.floor(12 * x[:, 0]) % 2
    few, many = (
        AUCMLPClassifier((), n_bins=n_bins, alpha=0.1, random_state=0)
        .fit(x[:600], y[:600])
        .score(x[600:], y[600:])
        for n_bins in (1, 48)
    )
    assert few < 0.7
    assert many > 0.95


def test_column_decay_lets_useless_columns_fade():
    X = np.random.default_rng(0).normal(size=(300, 40))
    other = np.c_[X[:, :2], X[::-1, 2:]]

    def sway_of_noise(**params):
        model = AUCMLPClassifier(blend=False, random_state=0, **params)
        decision = model.fit(X, X[:, 0] > X[:, 1]).decision_function(X)
        return np.std(decision - model.decision_function(other)) / np.std(decision)

    assert sway_of_noise(column_decay=4) < sway_of_noise() / 2


def test_pipeline_and_cross_validation(cancer):
    X, _, y, _ = cancer
    pipeline = make_pipeline(StandardScaler(), AUCMLPClassifier(random_state=0))
    assert cross_val_score(pipeline, X, y, cv=3).min() > 0.97


def test_grid_search_over_a_solver_parameter(cancer):
    X, _, y, _ = cancer
    model = AUCMLPClassifier(solver=Backprop(), random_state=0)
    grid = {"solver__learning_rate": [1e-9, 0.1]}
    search = GridSearchCV(model, grid, scoring="roc_auc", n_jobs=2, cv=3).fit(X, y)
    assert search.best_params_ == {"solver__learning_rate": 0.1}
    assert model.solver.get_params() == Backprop().get_params()


def test_a_name_has_no_parameters():
    with pytest.raises(ValueError, match=r"Pass an instance.*solver=Backprop\(\)"):
        AUCMLPClassifier(solver="bp").set_params(solver__learning_rate=0.1)
    model = AUCMLPClassifier().set_params(solver=Backprop(), solver__momentum=0.5)
    assert model.solver.momentum == 0.5


def test_the_seed_fixes_the_model_and_pickling_keeps_it(cancer):
    X, X_test, y, _ = cancer
    model = AUCMLPClassifier(random_state=0).fit(X, y)
    expected = model.predict_proba(X_test)
    assert_array_equal(clone(model).fit(X, y).predict_proba(X_test), expected)
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(X_test), expected
    )
    other = AUCMLPClassifier(random_state=1).fit(X, y)
    assert (other.predict_proba(X_test) != expected).any()
    model.set_params(activation="tanh", loss="rms", preprocessing=None)
    assert_array_equal(model.predict_proba(X_test), expected)


@pytest.mark.filterwarnings("ignore:The cut-off [01] from")
@pytest.mark.parametrize("pos_label", ["benign", "malignant"])
@pytest.mark.parametrize("threshold", [0, 0.2, 1, "youden", "kde", Cost(1, 5)], ids=str)
def test_scores_probabilities_and_labels_agree(cancer, pos_label, threshold):
    X, X_test, y, y_test = cancer
    names = np.array(["malignant", "benign"])
    model = AUCMLPClassifier(threshold=threshold, pos_label=pos_label, random_state=0)
    model.fit(X, names[y])
    probability = model.predict_proba(X_test)[:, list(model.classes_).index(pos_label)]
    decision = model.decision_function(X_test)
    predicted = model.predict(X_test)

    assert_array_equal(predicted == pos_label, probability >= model.threshold_)
    assert_array_equal(predicted == "malignant", decision > 0)
    assert model.score(X_test, names[y_test]) == pytest.approx(
        roc_auc_score(y_test == 0, decision)
    )
    assert roc_auc_score(names[y_test] == pos_label, probability) > 0.97


@pytest.mark.parametrize(("rule", "label"), [(MinSensitivity, 1), (MinSpecificity, 0)])
def test_a_rule_keeps_its_promise_on_the_validation_rows(cancer, rule, label):
    X, X_val, y, y_val = cancer
    model = AUCMLPClassifier(threshold=rule(0.8), random_state=0)
    model.fit(X, y, X_val=X_val, y_val=y_val)
    assert recall_score(y_val, model.predict(X_val), pos_label=label) >= 0.8
    found = metrics.find_threshold(
        y_val, model.predict_proba(X_val)[:, 1], rule=rule(0.8)
    )
    assert model.threshold_ == pytest.approx(found.threshold)


@pytest.mark.parametrize("seed", range(5))
def test_twenty_positives(seed):
    X, benign = load_breast_cancer(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, benign == 0, random_state=seed)
    rows = np.r_[np.flatnonzero(y)[:20], np.flatnonzero(~y)]
    model = AUCMLPClassifier(random_state=seed).fit(X[rows], y[rows])
    assert model.score(X_test, y_test) > 0.95


@pytest.mark.parametrize("loss", ["smooth_auc", "auc"])
def test_two_percent_positives(loss):
    X, y = make_classification(6000, 8, weights=[0.98], flip_y=0, random_state=0)
    X, X_test, y, y_test = train_test_split(X, y, test_size=4000, random_state=0)
    model = AUCMLPClassifier(loss=loss, random_state=0).fit(X, y)
    probability = model.predict_proba(X_test)[:, 1]
    assert model.score(X_test, y_test) > 0.85
    assert brier_score_loss(y_test, probability) < y_test.var()
    assert probability.mean() == pytest.approx(y_test.mean(), abs=0.01)


def test_noise_gets_modest_probabilities():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 10)), rng.random(600) < 0.3
    probability = (
        AUCMLPClassifier(random_state=0).fit(X[:300], y[:300]).predict_proba(X[300:])
    )
    assert brier_score_loss(y[300:], probability[:, 1]) < y[300:].var() + 0.01
    assert len(np.unique(probability[:, 1])) == 300


def test_weights_decide_between_contrary_rows():
    x = np.tile(np.linspace(-1, 1, 100), 2)[:, None]
    y = np.r_[x[:100, 0] > 0, x[100:, 0] < 0]
    weight = np.repeat([1.0, 9.0], 100)
    model = AUCMLPClassifier(random_state=0).fit(x, y, weight)
    assert_allclose(model.predict_proba([[-0.7], [0.7]])[:, 1], [0.9, 0.1], atol=0.1)
    for scale in (1e200, 1e-200):
        scaled = clone(model).fit(x, y, scale * weight)
        assert_allclose(scaled.predict_proba(x), model.predict_proba(x), atol=1e-4)


def test_rows_of_zero_weight_are_as_good_as_absent(cancer):
    X, X_test, y, _ = cancer
    kept = np.arange(len(y)) % 3 > 0
    weighted = AUCMLPClassifier(random_state=0).fit(X, y, kept)
    dropped = AUCMLPClassifier(random_state=0).fit(X[kept], y[kept])
    assert_array_equal(weighted.predict_proba(X_test), dropped.predict_proba(X_test))


def test_more_classes_go_through_one_vs_rest():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match="OneVsRestClassifier"):
        AUCMLPClassifier().fit(X, y)
    assert (
        OneVsRestClassifier(AUCMLPClassifier(random_state=0)).fit(X, y).score(X, y)
        > 0.9
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hidden_layer_sizes", (8, 0)),
        ("hidden_layer_sizes", "big"),
        ("hidden_layer_sizes", (10**5, 10**5)),
        ("activation", "gelu"),
        ("solver", "sgd"),
        ("solver", Backprop),
        ("loss", "hinge"),
        ("alpha", -1),
        ("n_networks", 0),
        ("preprocessing", "scale"),
        ("n_bins", 0),
        ("n_bins", 251),
        ("n_bins", True),
        ("column_decay", -1),
        ("column_decay", "none"),
        ("column_dropout", 1),
        ("column_dropout", None),
        ("blend", None),
        ("blend", {"alpha": 1}),
        ("max_iter", 2.5),
        ("tol", np.nan),
        ("early_stopping", "yes"),
        ("n_iter_no_change", 0),
        ("auc_tol", -1),
        ("threshold", "roc_auc"),
        ("threshold", 1.5),
        ("pos_label", "yes"),
        ("n_jobs", 0),
        ("random_state", "seed"),
        ("verbose", -1),
    ],
)
def test_bad_parameter_is_named_and_nothing_looks_fitted(cancer, name, value):
    X, _, y, _ = cancer
    model = AUCMLPClassifier(**{name: value})
    with pytest.raises(ValueError, match=name):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1] * 6}, "only 1 class"),
        ({"y": [0, 1] * 4}, "X and y have inconsistent"),
        ({"y": [0, 1, 0, 1, None, 1]}, "missing label"),
        ({"sample_weight": [1, -1] * 3}, "negative weight"),
        ({"sample_weight": [1, 0] * 3}, "1 class whose sample_weight is"),
        ({"X": sparse.csr_array(np.full((6, 6), np.inf))}, "infinity"),
        ({"X": pd.DataFrame(np.eye(6)), "y": pd.Series([0, 1] * 3)[::-1]}, "index"),
        ({"groups": [1, 2]}, "groups has 2 entries"),
        ({"groups": [1, 2, None] * 2}, "groups contains a missing"),
        ({"groups": np.eye(6)}, r"groups must be one-dimensional.*6\)\.$"),
        ({"sample_weight_val": [1] * 6}, "sample_weight_val needs both"),
        (VALIDATION | {"sample_weight_val": [1]}, "sample_weight_val must have"),
        (
            VALIDATION | {"sample_weight_val": [0, 1] * 3},
            "1 class whose sample_weight_val",
        ),
        ({"X_val": np.eye(6)}, "together"),
        ({"X_val": np.eye(2), "y_val": [0, 1]}, "X_val.*2 features"),
        ({"X_val": np.eye(6), "y_val": [0, 1]}, "X_val and y_val have inconsistent"),
        ({"X_val": np.eye(6), "y_val": [0, 2] * 3}, r"y_val has labels \[2\]"),
        ({"X_val": np.eye(6), "y_val": [0] * 6}, "y_val has only 1 class"),
    ],
)
def test_bad_data_is_named_and_the_old_model_stays(cancer, change, message):
    X, X_test, y, _ = cancer
    model = AUCMLPClassifier(random_state=0).fit(X, y)
    expected = model.predict_proba(X_test)
    with pytest.raises(ValueError, match=message):
        model.fit(**{"X": np.eye(6), "y": [0, 1] * 3, **change})
    assert_array_equal(model.predict_proba(X_test), expected)


def test_eight_threads_get_the_serial_results(cancer):
    X, _, y, _ = cancer
    model = AUCMLPClassifier(random_state=0).fit(X, y)

    def work(seed):
        rng = np.random.default_rng(seed)
        rows = rng.integers(len(y), size=6000)
        score = model.predict_proba(X[rows] * rng.normal(1, 0.3, (6000, 30)))[:, 1]
        functions = [
            metrics.auc_score,
            metrics.binned_auc,
            metrics.auc_errors,
            metrics.auc_interval,
            metrics.separation_score,
            metrics.find_threshold,
        ]
        return np.hstack([score, *(function(y[rows], score) for function in functions)])

    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(list(pool.map(work, range(16))), list(map(work, range(16))))


@pytest.mark.parametrize("prevalence", [0.1, 1e-4])
def test_weights_take_a_case_control_sample_to_its_prevalence(prevalence):
    y = np.arange(600) % 2
    X = np.random.default_rng(0).normal(size=(600, 3)) + 0.5 * y[:, None]
    weight = np.where(y, prevalence, 1 - prevalence)
    risk = AUCMLPClassifier(random_state=0).fit(X, y, weight).predict_proba(X)[:, 1]
    assert np.average(risk, weights=weight) == pytest.approx(prevalence, rel=0.2)


@pytest.mark.parametrize("wrap", [lambda model: model, ROCModelSelector])
def test_masked_and_foreign_labels_are_refused(cancer, wrap):
    X, _, y, _ = cancer
    model = wrap(AUCMLPClassifier()).fit(X, y)
    with pytest.raises(ValueError, match=r"y has labels \[2\]"):
        model.score(X, y + 1)
    with pytest.raises(ValueError, match="X and y have inconsistent"):
        model.score(X, y[1:])
    masked = np.ma.array(y, mask=np.arange(len(y)) < 9)
    with pytest.raises(ValueError, match="y contains a missing"):
        model.fit(X, masked)
    with pytest.raises(ValueError, match=r"sample_weight contains .* a missing value"):
        model.fit(X, y, masked + 1)


@pytest.mark.parametrize("sizes", ["", True, np.array(5)])
def test_what_only_looks_like_layer_sizes_is_refused(cancer, sizes):
    with pytest.raises(ValueError, match="hidden_layer_sizes"):
        AUCMLPClassifier(sizes).fit(cancer[0], cancer[2])


@pytest.mark.parametrize(
    "params",
    [
        {"threshold": Cost(1, 5)},
        {"threshold": 0.2},
        {"prevalence": 0.1},
        {"monotonic_cst": {0: 1}},
        {"loss": PartialAUC(0.2)},
        {"blend": [{"loss": PartialAUC(0.2)}]},
    ],
    ids=str,
)
def test_a_one_sided_setting_needs_labels_that_name_the_positive_class(cancer, params):
    X, _, y, _ = cancer
    model = AUCMLPClassifier(4, random_state=0, **params)
    with pytest.raises(ValueError, match="pos_label='cancer' or pos_label='healthy'"):
        model.fit(X, np.where(y, "healthy", "cancer"))
    # "Yes" sorts before "no", and is the positive class all the same.
    by_word = model.fit(X, np.where(y, "no", "Yes")).predict_proba(X)[:, 0]
    assert_array_equal(by_word, model.fit(X, 1 - y).predict_proba(X)[:, 1])
