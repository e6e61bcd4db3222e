"""The blend: who its members are, what they share, and how they are weighed."""

import pickle
import threading
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saved_models import SAVED, load, rows
from scipy import sparse
from scipy.special import logit
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_aucmlp import AUCMLPClassifier, losses, solvers
from sklearn_aucmlp._network import network
from sklearn_aucmlp.losses import LogLoss
from sklearn_aucmlp.metrics import MinSensitivity
from sklearn_aucmlp.solvers import Adam, Solver

pytestmark = pytest.mark.filterwarnings("ignore:Training reached max_iter")

ALL_X, ALL_Y = make_classification(600, 6, flip_y=0.1, random_state=0)
X, X_new, y, y_new = ALL_X[:200], ALL_X[200:], ALL_Y[:200], ALL_Y[200:]
VALIDATION = {"X_val": X_new[:100], "y_val": y_new[:100]}
PAIR = [{"loss": "log_loss", "column_decay": 1, "column_dropout": 0.2}]


def fit(**params):
    return AUCMLPClassifier(random_state=0, **params).fit(X, y)


def watching(seen):
    """Return Adam, noting its learning rate and first weights for each member."""

    class Watched(Adam):
        def iterate(self, objective, weights, rng):
            seen.append((self.learning_rate, weights.copy()))
            return super().iterate(objective, weights, rng)

    return Watched()


class Idle(Solver):
    def iterate(self, objective, weights, rng):
        while True:
            yield weights


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"max_iter": 50, "tol": 0, "n_iter_no_change": 5, "auc_tol": 0},
        {"threshold": "youden", "pos_label": 0, "warm_start": True, "n_jobs": 2},
        {"n_networks": np.int64(8), "column_dropout": 0, "early_stopping": np.True_},
    ],
)
def test_auto_blends_while_the_network_has_its_defaults(params):
    model = fit(**params)
    assert len(model.blend_weights_) > 1
    assert model.blend_weights_.min() >= 0
    assert model.blend_weights_.sum() == pytest.approx(1)
    assert_array_equal(
        model.predict_proba(X), fit(blend=True, **params).predict_proba(X)
    )


@pytest.mark.parametrize(
    "params",
    [
        {"hidden_layer_sizes": 16},
        {"hidden_layer_sizes": np.array([4, 4])},
        {"activation": "tanh"},
        {"solver": "rprop"},
        {"solver": Adam()},
        {"loss": "auc"},
        {"alpha": 1},
        {"n_networks": 3},
        {"preprocessing": None},
        {"early_stopping": False},
        {"n_bins": 4},
        {"column_decay": 0},
        {"column_dropout": 0.1},
    ],
    ids=str,
)
def test_a_network_that_was_described_is_fitted_alone_unless_a_blend_is_asked(params):
    assert fit(**params).blend_weights_.tolist() == [1]
    blended = fit(blend=True, **params)
    assert len(blended.blend_weights_) > 1
    assert blended.score(X_new, y_new) > 0.85


def test_an_empty_list_is_no_blend():
    assert_array_equal(
        fit(blend=[]).predict_proba(X), fit(blend=False).predict_proba(X)
    )


def test_a_chosen_solver_holds_for_every_built_in_member():
    seen = []
    model = fit(blend=True, solver=watching(seen).set_params(learning_rate=0.0123))
    assert [rate for rate, _ in seen] == [0.0123] * len(model.blend_weights_)


def test_members_share_a_chosen_loss_the_folds_and_the_weights():
    seen = {}

    class Watched(LogLoss):
        def gradient(self, outputs, y, weight):
            seen.setdefault(self, np.sort(weight))  # members may shuffle the rows
            return super().gradient(outputs, y, weight)

    weight = np.random.default_rng(0).uniform(1, 2, 200)
    model = AUCMLPClassifier(blend=True, loss=Watched()).fit(X, y, weight)
    first, *others = seen.values()
    assert len(seen) == len(model.blend_weights_)
    assert (first == 0).any()
    assert first.max() > 1.9 * first[first > 0].min()
    assert_allclose(others, [first] * len(others))


def test_each_dict_changes_the_estimators_parameters_for_one_member():
    seen = []
    blend = [{"solver__learning_rate": 0.1}, {"n_networks": 3}, {"solver": "rprop"}]
    model = fit(blend=blend, solver=watching(seen).set_params(learning_rate=0.02))
    assert len(model.blend_weights_) == 4
    described = sorted((rate, len(weights)) for rate, weights in seen)
    assert described == [(0.02, 3), (0.02, 8), (0.1, 8)]
    assert model.solver.learning_rate == 0.02
    assert blend[0] == {"solver__learning_rate": 0.1}


@pytest.mark.parametrize(
    "changes",
    [
        {"preprocessing": None},
        {"loss": "rms", "activation": "logistic"},
        {"hidden_layer_sizes": (), "n_bins": 1},
        {"n_networks": 1},
        {"n_networks": 20},
        {"early_stopping": False},
    ],
    ids=str,
)
def test_members_may_be_built_very_differently(changes):
    model = fit(blend=[changes], threshold="youden")
    assert (model.predict(X_new) == y_new).mean() > 0.8
    assert model.predict_proba(X_new)[:, 1].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("blend", "message"),
    [
        ([{}, {"alpha": -1}], "entry 2 of blend: alpha must be"),
        ([{"threshold": 0.2}], "cannot set 'threshold'"),
        ([{"loss__max_fpr": 0.5}], "entry 1 of blend.*Pass an instance"),
        ([{"solver": Adam(), "solver__rate": 1}], "entry 1 of blend.*'rate'"),
        ([AUCMLPClassifier()], "list of dicts"),
    ],
)
def test_a_bad_entry_is_named_before_any_training(blend, message):
    seen = []
    with pytest.raises(ValueError, match=message):
        fit(blend=blend, solver=watching(seen))
    assert not seen


@pytest.mark.parametrize("blend", [True, PAIR], ids=["built in", "own"])
@pytest.mark.parametrize("given", [{}, VALIDATION], ids=["folds", "X_val"])
def test_the_attributes_describe_the_first_member(blend, given):
    blended, alone = (
        AUCMLPClassifier(blend=each, random_state=0).fit(X, y, **given)
        for each in (blend, False)
    )
    for name in [
        "alpha_",
        "n_iter_",
        "best_iter_",
        "loss_curve_",
        "validation_scores_",
    ]:
        assert getattr(blended, name) == getattr(alone, name)
    for name in ["coefs_", "intercepts_"]:
        np.testing.assert_equal(getattr(blended, name), getattr(alone, name))
    assert (blended.predict_proba(X) != alone.predict_proba(X)).all()


@pytest.mark.parametrize("given", [{}, VALIDATION], ids=["folds", "X_val"])
def test_a_member_that_has_learnt_nothing_gets_little_weight(given):
    model = AUCMLPClassifier(blend=[{"solver": Idle()}], random_state=0)
    assert model.fit(X, y, **given).blend_weights_[1] < 0.2


def test_a_member_that_has_learnt_its_rows_by_heart_gains_nothing_by_it():
    keen = {"alpha": 0, "n_bins": 50, "early_stopping": False, "max_iter": 150}
    assert fit(**keen).score(X, y) > 0.999
    assert fit(blend=[keen]).blend_weights_[1] < 0.5
    assert fit(blend=[keen], early_stopping=False).blend_weights_.tolist() == [0.5, 0.5]


def test_the_blend_is_calibrated_and_cut_on_the_validation_rows():
    model = AUCMLPClassifier(threshold=MinSensitivity(0.9), random_state=0)
    model.fit(X, y, X_val=X_new, y_val=y_new)
    risk = model.predict_proba(X_new)[:, 1]
    assert risk.mean() == pytest.approx(y_new.mean(), abs=1e-4)
    assert logit(risk) @ (y_new - risk) / len(risk) == pytest.approx(0, abs=0.03)
    assert 0.9 <= model.predict(X_new)[y_new == 1].mean() < 0.92


def test_a_filled_sparse_matrix_gives_what_its_array_gives():
    model = AUCMLPClassifier(random_state=0).fit(sparse.csc_array(X), y)
    assert_allclose(
        model.predict_proba(sparse.csr_array(X_new)), fit().predict_proba(X_new)
    )


def test_a_wide_and_mostly_empty_matrix_is_blended():
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 2
    words = np.c_[
        rng.integers(10, 2**20, (300, 3)), rng.integers(5, size=300) + 5 * labels
    ]
    counts = sparse.csr_array(
        (np.ones(1200), (np.arange(300).repeat(4), words.ravel())), (300, 2**20)
    )
    model = AUCMLPClassifier(random_state=0).fit(counts[:200], labels[:200])
    assert len(model.blend_weights_) > 1
    assert model.score(counts[200:], labels[200:]) > 0.99


def test_the_default_fits_as_wide_a_table_as_its_first_member_does(monkeypatch):
    filled = sparse.csr_array(
        (np.ones(120_000), np.arange(120_000), np.arange(0, 120_001, 6000))
    )
    # Room for 8 networks of 8 units, and no more.
    monkeypatch.setattr(network, "MAX_WEIGHTS", 8 * 8 * 121_000)
    model = AUCMLPClassifier(max_iter=1).fit(filled, np.arange(20) % 2)
    assert model.coefs_[0].shape == (8, 120_000, 8)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "table",
    [np.ones((40, 3)), np.full((40, 1), np.nan), sparse.csr_array((40, 9))],
    ids=["constant", "missing", "empty"],
)
def test_a_table_without_information_gives_the_prevalence(table):
    model = AUCMLPClassifier(random_state=0).fit(table, np.arange(40) < 10)
    assert_allclose(model.predict_proba(table)[:, 1], 0.25, atol=0.02)


@pytest.mark.filterwarnings("ignore:One class has a single row")
@pytest.mark.parametrize(
    "labels", [[0, 1], [0, 0, 1], [0, 0, 1, 1], [0] * 50 + [1]], ids=len
)
def test_the_smallest_tables_fit(labels):
    column = np.add(labels, np.linspace(0, 0.5, len(labels)))[:, None]
    assert (
        AUCMLPClassifier(random_state=0).fit(column, labels).score(column, labels) == 1
    )


@pytest.mark.parametrize("blend", ["auto", PAIR], ids=["built in", "own"])
def test_a_warm_start_begins_where_each_member_ended(blend):
    model = fit(blend=blend, warm_start=True)
    weights, expected = model.blend_weights_, model.predict_proba(X_new)
    model = pickle.loads(pickle.dumps(model)).set_params(solver=Idle()).fit(X, y)
    assert_allclose(model.blend_weights_, weights, atol=1e-3)
    assert_allclose(model.predict_proba(X_new), expected, atol=1e-3)


def test_a_warm_start_on_other_rows_begins_with_the_same_networks():
    model = fit(blend=False, column_decay=1, warm_start=True)
    before = model.decision_function(X_new)
    model.set_params(solver=Idle(), column_decay=None).fit(X_new[:60] + 1, y_new[:60])
    assert np.corrcoef(before, model.decision_function(X_new))[0, 1] > 1 - 1e-9


@pytest.mark.parametrize(
    "change",
    [
        {"alpha": 1},
        {"loss": "log_loss"},
        {"column_decay": 1},
        {"early_stopping": False},
    ],
    ids=str,
)
def test_a_warm_start_keeps_its_members_when_auto_would_choose_others(change):
    model = fit(warm_start=True, max_iter=2)
    n_members = len(model.blend_weights_)
    model.set_params(max_iter=30, **change).fit(X_new, y_new, X_val=X, y_val=y)
    assert len(model.blend_weights_) == n_members > 1
    assert model.score(X, y) > 0.9

    model = fit(warm_start=True, **change)
    model.set_params(**{name: AUCMLPClassifier().get_params()[name] for name in change})
    assert len(model.fit(X, y).blend_weights_) == 1


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("blend", "other"), [(True, False), (False, True), (PAIR, [{"solver": Adam()}])]
)
def test_a_warm_start_refuses_another_blend(blend, other):
    model = fit(blend=blend, warm_start=True).fit(X, y)
    n_members = len(model.blend_weights_)
    with pytest.raises(ValueError, match="because blend changed"):
        model.set_params(blend=other).fit(X, y)
    assert len(model.blend_weights_) == n_members


def test_an_interrupted_warm_start_leaves_every_member_as_it_was():
    started = []

    class Interrupted(Adam):
        def iterate(self, objective, weights, rng):
            started.append(self)
            if len(started) == 2:
                raise KeyboardInterrupt
            return super().iterate(objective, weights, rng)

    model = fit(warm_start=True)
    saved = pickle.loads(pickle.dumps(model))
    with pytest.raises(KeyboardInterrupt):
        model.set_params(solver=Interrupted()).fit(X, y)
    assert_array_equal(model.predict_proba(X_new), saved.predict_proba(X_new))
    model.set_params(solver="adam").fit(X, y)
    assert_array_equal(model.predict_proba(X_new), saved.fit(X, y).predict_proba(X_new))


def test_any_number_of_threads_gives_the_same_blend():
    threads = set()

    class Watched(LogLoss):
        def gradient(self, outputs, y, weight):
            threads.add(threading.get_ident())
            return super().gradient(outputs, y, weight)

    table, labels = make_classification(3000, 30, random_state=0)
    results = []
    for n_jobs in (1, 2, 3):
        threads.clear()
        model = AUCMLPClassifier(
            blend=True, loss=Watched(), solver=Adam(batch_size=None)
        )
        model.set_params(max_iter=3, n_jobs=n_jobs, random_state=0).fit(table, labels)
        results.append(model.predict_proba(table[:100]))
        assert (threads == {threading.get_ident()}) == (n_jobs == 1)
    assert_array_equal(results[1:], results[:1] * 2)


def test_all_members_share_one_progress_bar(capfd):
    n_members = len(fit(verbose=1).blend_weights_)
    printed = capfd.readouterr().err
    assert printed.count("\n") == 1
    assert f"/{n_members}, validation AUC" in printed


def test_a_blend_is_cloned_searched_and_pickled():
    blend = [{"solver": Adam(0.05), "loss": LogLoss(), "n_bins": 9}]
    model = fit(blend=blend)
    expected = model.predict_proba(X_new)
    assert model.blend is blend
    assert_array_equal(clone(model).fit(X, y).predict_proba(X_new), expected)
    search = GridSearchCV(clone(model), {"blend": [False, True, blend]}, cv=2).fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 3

    blend[0].clear()
    model.set_params(blend=False, n_bins=2)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X_new), expected)


@pytest.mark.parametrize(
    "name", ["classifier_frame", "classifier_plain", "classifier_sparse"]
)
def test_a_model_of_format_1_is_one_member_whose_weights_a_warm_start_takes(name):
    model = load(SAVED / "format_1" / f"{name}.pkl")
    assert model.blend_weights_.tolist() == [1]
    coefs = model.coefs_
    model.set_params(warm_start=True, solver=Idle()).fit(*rows(name))
    assert model.blend_weights_.tolist() == [1]
    assert_allclose(model.coefs_[0], coefs[0])


def test_a_saved_blend_names_only_public_classes(tmp_path):
    named = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("sklearn_aucmlp"):
                named.add(name)
            return super().find_class(module, name)

    model = fit(threshold=MinSensitivity(0.9))
    model.predict(X)
    (tmp_path / "model").write_bytes(pickle.dumps(model))
    with (tmp_path / "model").open("rb") as file:
        Reader(file).load()
    assert (
        {"AUCMLPClassifier"}
        < named
        <= {"AUCMLPClassifier", "MinSensitivity", *losses.__all__, *solvers.__all__}
    )


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline], ids=["", "pipe"])
@pytest.mark.parametrize(
    ("params", "data", "message"),
    [
        ({"max_iter": 2}, {}, "improving (member 1, 2"),
        ({"blend": True, "solver": Adam(1e10)}, {}, "diverged in epoch 1"),
        ({"threshold": 1.0}, {}, "flags no training row"),
        ({}, {"y": np.arange(200) == 0}, "single row"),
        ({}, {"groups": y}, "single group"),
    ],
)
def test_a_warning_comes_once_and_points_at_the_users_line(wrap, params, data, message):
    model = wrap(AUCMLPClassifier(random_state=0, **params))
    prefix = "aucmlpclassifier__" if hasattr(model, "steps") else ""
    keywords = {prefix + name: value for name, value in data.items() if name != "y"}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, data.get("y", y), **keywords)
    assert [w.filename for w in caught if message in str(w.message)] == [__file__]


def test_members_describe_the_blend(cancer):
    X, X_val, y, y_val = cancer
    others = [{"hidden_layer_sizes": (), "max_iter": 200}]
    model = AUCMLPClassifier(blend=others, random_state=0)
    members = model.fit(X, y, X_val=X_val, y_val=y_val).members_
    assert list(members) == ["params", "weight", "auc", "n_iter", "best_iter"]
    assert list(members["params"]) == [{}, *others]
    assert list(members["weight"]) == list(model.blend_weights_)
    assert members["n_iter"][0] == model.n_iter_
    assert members["best_iter"][0] == model.best_iter_
    model.set_params(blend=False).fit(X, y, X_val=X_val, y_val=y_val)
    assert members["auc"][0] == pytest.approx(model.score(X_val, y_val))
    assert np.isnan(model.set_params(early_stopping=False).fit(X, y).members_["auc"])


def test_members_of_an_older_model_are_nan_where_nothing_was_kept():
    model = pickle.loads((SAVED / "format_2/classifier_default_frame.pkl").read_bytes())
    members = model.members_
    assert [each.get("n_bins") for each in members["params"]] == [None, 4, 2, 12, 12]
    assert members["n_iter"][0] == model.n_iter_
    assert np.isnan([*members["auc"], *members["n_iter"][1:]]).all()
