"""Searches that resume, show their progress and stop when asked."""

import subprocess
import sys
import types

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, _version

X, y = make_classification(90, 4, flip_y=0.2, random_state=0)
REFIT = 1


@pytest.fixture
def fits(monkeypatch):
    """The value of tol in each fit of a logistic regression."""
    log = []
    fit = LogisticRegression.fit

    def logged_fit(self, X, y, sample_weight=None):
        log.append(self.tol)
        return fit(self, X, y, sample_weight)

    monkeypatch.setattr(LogisticRegression, "fit", logged_fit)
    return log


@pytest.fixture
def selector(tmp_path):
    return ROCModelSelector(
        LogisticRegression(), {"tol": [0.1, 0.01]}, cv=3, memory=tmp_path
    )


@pytest.mark.parametrize(
    "convert", [np.array, pd.DataFrame, pl.DataFrame, sparse.csr_array]
)
def test_rerun_only_refits_the_winner(selector, fits, convert):
    data = convert(X)
    first = selector.fit(data, y).cv_results_
    selector.fit(data, y).fit(convert(X.copy()), y.copy())
    assert len(fits) == 6 + 3 * REFIT
    pd.testing.assert_frame_equal(
        pd.DataFrame(selector.cv_results_), pd.DataFrame(first)
    )


def test_new_rules_and_a_wider_grid_reuse_the_fits(selector, fits, tmp_path):
    selector.set_params(memory=joblib.Memory(tmp_path)).fit(X, y)
    fits.clear()
    selector.set_params(
        param_grid={"tol": [0.2, 0.01, 0.1]},
        threshold="youden",
        bandwidths=0.3,
    )
    selector.fit(X, y)
    assert sorted(fits) == sorted([0.2] * 3 + [selector.best_params_["tol"]])
    fresh = sklearn.clone(selector).set_params(memory=None).fit(X, y)
    assert (selector.best_score_, selector.threshold_) == (
        fresh.best_score_,
        fresh.threshold_,
    )


@pytest.mark.parametrize(
    ("params", "data"),
    [
        ({}, {"X": X + np.eye(90, 4) * 1e-9}),
        ({}, {"y": 1 - y}),
        ({}, {"sample_weight": np.full(90, 2)}),
        ({"estimator__max_iter": 50}, {}),
        ({"pos_label": 0}, {}),
        ({"cv": StratifiedKFold(3, shuffle=True, random_state=0)}, {}),
    ],
)
def test_changed_data_or_parameters_are_fitted_again(selector, fits, params, data):
    selector.fit(X, y).set_params(**params).fit(**{"X": X, "y": y, **data})
    assert len(fits) == 2 * (6 + REFIT)


@pytest.mark.parametrize("module", [_version, sklearn])
def test_new_version_is_fitted_again(selector, fits, monkeypatch, module):
    selector.fit(X, y)
    monkeypatch.setattr(module, "__version__", module.__version__ + ".post1")
    selector.fit(X, y)
    assert len(fits) == 2 * (6 + REFIT)


STEP = """
class Step(TransformerMixin, BaseEstimator):
    {}
    def fit(self, X, y): return self
    def transform(self, X): return X[:, [self.column]]
step = Step()
"""
FUNCTION = "{}\nstep = FunctionTransformer(pick)"
OWN_CODE = {
    "body": FUNCTION.format("def pick(X): return X[:, [COLUMN]]"),
    "default": FUNCTION.format("def pick(X, c=COLUMN): return X[:, [c]]"),
    "global": FUNCTION.format("c = COLUMN\ndef pick(X): return X[:, [c]]"),
    "decorated": FUNCTION.format(
        "@np.errstate(all='ignore')\ndef pick(X): return X[:, [COLUMN]]"
    ),
    "partial": FUNCTION.format(
        "def take(X): return X[:, [COLUMN]]\npick = functools.partial(take)"
    ),
    "attribute": STEP.format("column = COLUMN"),
    "property": STEP.format("column = property(lambda self: COLUMN)"),
}


@pytest.mark.parametrize("source", OWN_CODE.values(), ids=OWN_CODE)
@pytest.mark.filterwarnings("ignore:The cut-off")  # one of the columns is noise
def test_edits_to_your_own_code_give_new_scores(source, tmp_path, monkeypatch):
    notebook = types.ModuleType("a_notebook")
    notebook.__version__ = "1.0"  # which an edit does not change
    monkeypatch.setitem(sys.modules, "a_notebook", notebook)
    exec("import functools, numpy as np; from sklearn.base import *", vars(notebook))
    notebook.FunctionTransformer = FunctionTransformer
    for column in (0, 1):
        exec(source.replace("COLUMN", str(column)), vars(notebook))
        model = make_pipeline(notebook.step, LogisticRegression())
        with pytest.warns(UserWarning, match="(?s)memory cannot keep.*'a_notebook'"):
            found = ROCModelSelector(model, cv=2, memory=tmp_path).fit(X, y)
        expected = ROCModelSelector(LogisticRegression(), cv=2).fit(X[:, [column]], y)
        assert found.best_score_ == expected.best_score_


@pytest.mark.filterwarnings("error")
def test_library_functions_and_this_package_are_kept(tmp_path):
    network = AUCMLPClassifier(2, n_networks=2, random_state=0)
    model = make_pipeline(FunctionTransformer(np.tanh), network)
    selector = ROCModelSelector(model, cv=2, memory=tmp_path)
    times = [selector.fit(X, y).cv_results_["mean_fit_time"] for _ in range(2)]
    assert times[0] == times[1]


def zeroed(content):
    middle = len(content) // 2
    return content[: middle - 150] + bytes(300) + content[middle + 150 :]


@pytest.mark.parametrize("damage", [zeroed, lambda c: c[:-99], lambda c: b""])
def test_damaged_entry_is_fitted_again_and_mended(selector, fits, tmp_path, damage):
    expected = selector.fit(X, y).oof_scores_
    for path in tmp_path.rglob("output.pkl"):
        path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(selector.fit(X, y).oof_scores_, expected)
    selector.fit(X, y)
    assert len(fits) == 2 * 6 + 3 * REFIT


def test_masked_array_is_keyed_with_its_mask(selector, fits):
    for mask in (False, False, X > 2):
        selector.fit(np.ma.array(X, mask=mask), y)
    assert len(fits) == 2 * 6 + 3 * REFIT


def test_data_changed_in_place_is_fitted_again(selector, fits):
    weight = np.ones(90)
    selector.fit(X, y, weight)
    weight[:30] = 5
    selector.fit(X, y, weight)
    assert len(fits) == 2 * (6 + REFIT)


def test_candidate_that_does_not_pickle_is_not_kept(fits, tmp_path):
    model = make_pipeline(FunctionTransformer(lambda X: X), LogisticRegression())
    with pytest.warns(UserWarning, match="memory cannot keep"):
        ROCModelSelector(model, cv=3, memory=tmp_path).fit(X, y).fit(X, y)
    assert len(fits) == 2 * (3 + REFIT)


def test_failed_fits_are_tried_again(selector, fits):
    with pytest.warns(FitFailedWarning):
        selector.set_params(param_grid={"tol": [-1, 0.1]}).fit(X, y).fit(X, y)
    assert fits.count(-1) == 6


KILLED_SEARCH = """
import os, sys
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn_aucmlp import ROCModelSelector

fit, started = LogisticRegression.fit, []

def fit_or_die(self, X, y):
    started.append(self)
    if len(started) == 5:
        os.kill(os.getpid(), 9)
    return fit(self, X, y)

LogisticRegression.fit = fit_or_die
X, y = make_classification(90, 4, flip_y=0.2, random_state=0)
grid = {"tol": [0.1, 0.01]}
ROCModelSelector(LogisticRegression(), grid, cv=3, memory=sys.argv[1]).fit(X, y)
"""


def test_killed_search_fits_only_what_was_left(selector, fits, tmp_path):
    command = [sys.executable, "-c", KILLED_SEARCH, str(tmp_path)]
    killed = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert abs(killed.returncode) == 9, killed.stderr
    selector.fit(X, y)
    assert len(fits) == 6 - 4 + REFIT  # It died in its fifth fit.
    fresh = sklearn.clone(selector).set_params(memory=None).fit(X, y)
    assert (selector.best_score_, selector.threshold_) == (
        fresh.best_score_,
        fresh.threshold_,
    )


def test_progress_is_shown_only_on_request(selector, capsys):
    selector.fit(X, y)
    assert capsys.readouterr() == ("", "")
    selector.set_params(verbose=1, param_grid={"tol": [0.1, 0.01, 0.2]}).fit(X, y)
    assert "9/9" in capsys.readouterr().err


class Interrupts(np.random.RandomState):
    """Acts as Ctrl-C in the first epoch of a network, which shuffles its rows."""

    def __deepcopy__(self, memo):
        return self

    def shuffle(self, rows):
        self.n_calls = getattr(self, "n_calls", 0) + 1
        raise KeyboardInterrupt


def shuffled_bayes(random_state):
    step = FunctionTransformer(lambda X: random_state.shuffle(X))
    return make_pipeline(step, GaussianNB())


# MLPClassifier catches the interrupt, and returns as if it had finished.
@pytest.mark.parametrize("make_model", [MLPClassifier, shuffled_bayes])
def test_ctrl_c_ends_the_search_at_once(make_model):
    random_state = Interrupts(0)
    selector = ROCModelSelector(make_model(random_state=random_state))
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, y)
    assert random_state.n_calls == 1
    assert not hasattr(selector, "cv_results_")
