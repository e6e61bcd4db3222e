"""Stopping, validation, warm starts, threads, progress and interruption."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp._network import objective
from sklearn_aucmlp.losses import AUCError, LogLoss, PartialAUC
from sklearn_aucmlp.metrics import auc_score
from sklearn_aucmlp.solvers import Adam, Backprop, Solver

pytestmark = pytest.mark.filterwarnings("ignore:Training reached max_iter")


def training_weights(X, y, params, **fit_params):
    """Return the row weights that the networks train with."""
    seen = []

    class Spy(LogLoss):
        def gradient(self, outputs, y, weight):
            seen.append(weight)
            return super().gradient(outputs, y, weight)

    model = AUCMLPClassifier(loss=Spy(), solver="rprop", max_iter=1, **params)
    for _ in range(1 + model.warm_start):
        model.fit(X, y, **fit_params)
    return seen


def test_each_network_holds_out_its_own_stratified_fold(cancer):
    X, _, y, _ = cancer
    held_out = training_weights(X, y, {"n_networks": 6})[0] == 0
    assert (held_out.sum(axis=0) == 1).all()
    assert np.ptp(held_out[:, y == 1].sum(axis=1)) <= 1


@pytest.mark.parametrize("n_groups", [3, 8, 40])
def test_folds_keep_groups_whole_and_hold_both_classes(n_groups):
    rng = np.random.default_rng(0)
    groups = rng.permutation(200) % n_groups
    # Groups of negatives, of both classes, and of positives.
    y = rng.random(200) < groups % 3 / 2
    names = np.char.add("patient ", groups.astype(str))
    weights = training_weights(rng.normal(size=(200, 2)), y, {}, groups=names)[0]
    assert (weights == 0).any(axis=0).all()
    for held_out in weights == 0:
        assert not set(groups[held_out]) & set(groups[~held_out])
        assert set(y[held_out]) == set(y[~held_out]) == {False, True}


def test_a_single_network_holds_out_a_fifth(cancer):
    X, _, y, _ = cancer
    (held_out,) = training_weights(X, y, {"n_networks": 1})[0] == 0
    assert_allclose([held_out[y == 0].mean(), held_out[y == 1].mean()], 0.2, atol=0.01)


def test_all_rows_train_given_validation_rows_or_no_early_stopping(cancer):
    X, X_val, y, y_val = cancer
    assert training_weights(X, y, {}, X_val=X_val, y_val=y_val)[0].all()
    assert training_weights(X, y, {"early_stopping": False})[0].all()


@pytest.mark.parametrize(
    ("loss", "max_fpr"), [("smooth_auc", 1), (PartialAUC(0.2), 0.2)]
)
def test_the_best_epoch_on_the_validation_rows_is_restored(loss, max_fpr):
    X, y = make_classification(400, flip_y=0.3, random_state=0)
    model = AUCMLPClassifier(
        loss=loss, blend=False, n_iter_no_change=7, tol=0, random_state=0
    )
    model.fit(X[:200], y[:200], X_val=X[200:], y_val=y[200:])
    scores = model.validation_scores_
    restored = auc_score(y[200:], model.decision_function(X[200:]), max_fpr=max_fpr)
    assert restored == pytest.approx(max(scores)) == scores[model.best_iter_ - 1]
    assert model.n_iter_ == len(model.loss_curve_) == np.argmax(scores) + 1 + 7


def test_auto_stopping_passes_over_a_lucky_peak_but_not_a_clear_one(cancer):
    X, _, y, _ = cancer

    def kept_epoch(peak, **params):
        curve = iter([0.7, peak, *[0.8] * 100])

        class Scripted(LogLoss):
            def validation_score(self, score, y, weight):
                return np.array([next(curve)])

        return AUCMLPClassifier(loss=Scripted(), **params).fit(X, y).best_iter_

    assert kept_epoch(0.801) == 30
    assert kept_epoch(0.9) == 2
    assert kept_epoch(0.801, n_iter_no_change=40) == 2


@pytest.mark.parametrize("solver", ["sa", "ga"])
@pytest.mark.slow
def test_random_searches_learn_from_wide_tables(solver):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = rng.random((200, 200)) < 0.3 + 0.4 * np.outer(y, np.arange(200) < 20)
    model = AUCMLPClassifier(solver=solver, random_state=0).fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.85


def test_without_early_stopping_the_training_loss_decides(cancer):
    X, _, y, _ = cancer
    model = AUCMLPClassifier(early_stopping=False, tol=1e-3, random_state=0).fit(X, y)
    assert model.validation_scores_ is None
    assert model.best_iter_ == np.argmin(model.loss_curve_) + 1
    assert model.n_iter_ < model.max_iter


@pytest.mark.parametrize("n_positive", [2, 3])
def test_fewer_positives_than_networks(n_positive):
    X = np.arange(n_positive + 2.0)[:, None]
    model = AUCMLPClassifier(random_state=0).fit(X, X[:, 0] >= 2)
    assert model.score(X, X[:, 0] >= 2) == 1


def test_a_single_positive_fits_with_a_warning():
    X = np.arange(20.0)[:, None]
    with pytest.warns(UserWarning, match="single row"):
        model = AUCMLPClassifier(random_state=0).fit(X, X[:, 0] == 19)
    assert model.validation_scores_ is None


def test_a_class_in_a_single_group_fits_with_a_warning():
    X = np.arange(20.0)[:, None]
    with pytest.warns(UserWarning, match="single group"):
        model = AUCMLPClassifier().fit(X, X[:, 0] >= 15, groups=X[:, 0] // 5)
    assert model.validation_scores_ is None


def test_reaching_max_iter_warns(cancer):
    X, _, y, _ = cancer
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        AUCMLPClassifier(max_iter=2).fit(X, y)


@pytest.mark.parametrize(
    "solver", [Adam(1e10), Backprop(1e10), Backprop(1e300)], ids=str
)
@pytest.mark.parametrize("loss", ["smooth_auc", "auc", "rms", "log_loss"])
def test_divergence_keeps_finite_weights_and_warns(cancer, solver, loss):
    X, _, y, _ = cancer
    with pytest.warns(ConvergenceWarning, match="divergence"):
        model = AUCMLPClassifier(solver=solver, loss=loss, random_state=0).fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all()


def test_late_divergence_keeps_the_best_weights(cancer):
    class Explodes(Solver):
        def iterate(self, objective, weights, rng):
            for _ in range(8):
                weights -= 0.3 * objective.gradient(weights)
                yield weights
            weights *= np.nan
            yield weights

    X, X_test, y, y_test = cancer
    with pytest.warns(ConvergenceWarning, match="diverged in epoch 9"):
        model = AUCMLPClassifier(solver=Explodes(), random_state=0).fit(X, y)
    assert model.score(X_test, y_test) > 0.95


def test_warm_start_continues_with_its_full_max_iter(cancer):
    X, _, y, _ = cancer
    params = {"solver": Backprop(0.05, momentum=0), "early_stopping": False}
    whole = AUCMLPClassifier(max_iter=10, random_state=0, **params).fit(X, y)
    halves = AUCMLPClassifier(max_iter=5, warm_start=True, random_state=0, **params)
    halves.fit(X, y).fit(X, y)
    assert halves.n_iter_ == 5
    assert_allclose(halves.loss_curve_, whole.loss_curve_[5:])
    assert_allclose(halves.predict_proba(X), whole.predict_proba(X))


def test_warm_start_keeps_the_folds(cancer):
    X, _, y, _ = cancer
    assert_array_equal(*training_weights(X, y, {"warm_start": True}))


@pytest.mark.parametrize(
    "change",
    [
        {"hidden_layer_sizes": 3},
        {"n_networks": 2},
        {"loss": "auc"},
        {"pos_label": 0},
        {"preprocessing": None},
    ],
)
def test_warm_start_refuses_another_shape(cancer, change):
    X, _, y, _ = cancer
    model = AUCMLPClassifier(warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match=f"cannot continue.*{next(iter(change))}"):
        model.set_params(**change).fit(X, y)


def test_n_jobs_does_not_change_the_result(monkeypatch):
    monkeypatch.setattr(objective, "MIN_WORK_PER_THREAD", 2**16)
    X, y = make_classification(6000, random_state=0)
    serial, threaded = (
        AUCMLPClassifier(max_iter=3, n_jobs=n_jobs, random_state=0).fit(X, y)
        for n_jobs in (1, 3)
    )
    assert_array_equal(serial.predict_proba(X), threaded.predict_proba(X))


def test_only_verbose_prints(cancer, capfd):
    X, _, y, _ = cancer
    AUCMLPClassifier().fit(X, y)
    assert capfd.readouterr() == ("", "")
    model = AUCMLPClassifier(blend=False, verbose=1).fit(X, y)
    assert (
        f"validation AUC {model.validation_scores_[-1]:.4f}" in capfd.readouterr().err
    )


ENDLESS_FIT = """
import signal
from sklearn.datasets import make_classification
from sklearn_aucmlp import AUCMLPClassifier
signal.signal(signal.SIGINT, signal.default_int_handler)
model = AUCMLPClassifier(max_iter=10**9, n_iter_no_change=10**9, n_jobs=2, verbose=1)
try:
    model.fit(*make_classification(50_000, 50))
except KeyboardInterrupt:
    print("fitted" if hasattr(model, "classes_") else "unfitted")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_fit_and_leaves_it_unfitted(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_FIT], cwd=tmp_path, **pipes
    ) as run:
        try:
            next(line for line in run.stderr if "validation AUC" in line)
            run.send_signal(signal.SIGINT)
            assert run.communicate(timeout=60)[0] == "unfitted\n"
        finally:
            run.kill()


def spoilt_loss(base, method, spoil):
    """Return a loss whose one method passes its result through `spoil`."""

    def spoilt(self, *arguments):
        return spoil(getattr(base, method)(self, *arguments))

    spoilt.__qualname__ = f"Spoilt.{method}"
    return type("Spoilt", (base,), {method: spoilt})()


@pytest.mark.parametrize("given", [False, True], ids=["folds", "X_val"])
@pytest.mark.parametrize("base", [LogLoss, AUCError])
@pytest.mark.parametrize("method", ["value", "gradient", "score", "validation_score"])
@pytest.mark.parametrize("spoil", [np.sum, lambda result: result[None], np.diff])
def test_a_loss_that_returns_the_wrong_shape_is_refused(
    cancer, base, method, spoil, given
):
    X, X_val, y, y_val = cancer
    validation = {"X_val": X_val, "y_val": y_val} if given else {}
    model = AUCMLPClassifier(loss=spoilt_loss(base, method, spoil))
    message = rf"Spoilt\.{method} returned the shape \(.*\); expected \(\d"
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, **validation)


@pytest.mark.parametrize(
    "convert",
    [lambda score: (10 * score).astype(int), np.float16, np.ndarray.tolist],
    ids=["int", "float16", "list"],
)
def test_a_loss_may_score_in_any_type_of_number(cancer, convert):
    X, X_test, y, y_test = cancer
    loss = spoilt_loss(LogLoss, "score", convert)
    model = AUCMLPClassifier(loss=loss, random_state=0).fit(X, y)
    assert model.score(X_test, y_test) > 0.95


@pytest.mark.parametrize(("name", "value"), [("n_outputs", 0), ("alpha_scale", -1)])
def test_a_bad_attribute_of_a_loss_is_named(cancer, name, value):
    loss = type("Odd", (LogLoss,), {name: value})()
    with pytest.raises(ValueError, match=f"loss's {name} must be"):
        AUCMLPClassifier(loss=loss).fit(cancer[0], cancer[2])


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"solver": Adam(True)}, "learning_rate of Adam"),
        ({"loss": PartialAUC(True)}, "max_fpr"),
        ({"loss": AUCError("no")}, "balanced"),
    ],
)
def test_a_bad_parameter_of_a_part_is_named_in_any_member(cancer, changes, name):
    for params in (changes, {"blend": [changes]}):
        with pytest.raises(ValueError, match=f"{name} must be"):
            AUCMLPClassifier(**params).fit(cancer[0], cancer[2])


def test_untrained_weights_are_never_returned_in_silence(cancer):
    X, _, y, _ = cancer

    class Idle(Solver):
        def iterate(self, objective, weights, rng):
            yield from ()

    class Blind(LogLoss):
        def validation_score(self, score, y, weight):
            return np.full(len(score), np.nan)

    with pytest.raises(ValueError, match="yielded no weights"):
        AUCMLPClassifier(solver=Idle()).fit(X, y)
    with pytest.raises(ValueError, match="validation_score is NaN"):
        AUCMLPClassifier(loss=Blind()).fit(X, y)
