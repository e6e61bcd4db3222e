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
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_aucmlp import ROCModelSelector, _version

X, y = make_classification(90, 4, flip_y=0.2, random_state=0)
REFIT = 1


@pytest.fixture
def fits(monkeypatch):
    """The value of C in each fit of a logistic regression."""
    log, fit = [], LogisticRegression.fit

    def logged_fit(self, X, y, sample_weight=None):
        log.append(self.C)
        return fit(self, X, y, sample_weight)

    monkeypatch.setattr(LogisticRegression, "fit", logged_fit)
    return log


@pytest.fixture
def selector(tmp_path):
    return ROCModelSelector(
        LogisticRegression(), {"C": [0.1, 1]}, cv=3, memory=tmp_path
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
        param_grid={"C": [9, 1, 0.1]}, threshold="youden", bandwidths=0.3
    )
    selector.fit(X, y)
    assert fits[:-REFIT] == [9, 9, 9]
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
        ({"estimator__tol": 0.1}, {}),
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


def test_edited_function_is_fitted_again(fits, tmp_path, monkeypatch):
    notebook = types.ModuleType("a_notebook")
    monkeypatch.setitem(sys.modules, "a_notebook", notebook)
    for factor in (2, 2, 3):
        exec(f"def scale(X): return {factor} * X", vars(notebook))
        model = make_pipeline(FunctionTransformer(notebook.scale), LogisticRegression())
        ROCModelSelector(model, cv=3, memory=tmp_path).fit(X, y)
    assert len(fits) == 2 * 3 + 3 * REFIT


def test_candidate_that_does_not_pickle_is_not_kept(fits, tmp_path):
    model = make_pipeline(FunctionTransformer(lambda X: X), LogisticRegression())
    with pytest.warns(UserWarning, match="memory cannot keep"):
        ROCModelSelector(model, cv=3, memory=tmp_path).fit(X, y).fit(X, y)
    assert len(fits) == 2 * (3 + REFIT)


def test_failed_fits_are_tried_again(selector, fits):
    with pytest.warns(FitFailedWarning):
        selector.set_params(param_grid={"C": [-1, 1]}).fit(X, y).fit(X, y)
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
grid = {"C": [0.1, 1]}
ROCModelSelector(LogisticRegression(), grid, cv=3, memory=sys.argv[1]).fit(X, y)
"""


def test_killed_search_fits_only_what_was_left(selector, fits, tmp_path):
    command = [sys.executable, "-c", KILLED_SEARCH, str(tmp_path)]
    killed = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert abs(killed.returncode) == 9, killed.stderr
    selector.fit(X, y)
    assert fits[:-REFIT] == [1, 1]
    fresh = sklearn.clone(selector).set_params(memory=None).fit(X, y)
    assert (selector.best_score_, selector.threshold_) == (
        fresh.best_score_,
        fresh.threshold_,
    )


def test_progress_is_shown_only_on_request(selector, capsys):
    selector.fit(X, y)
    assert capsys.readouterr() == ("", "")
    selector.set_params(verbose=1, param_grid={"C": [0.1, 1, 9]}).fit(X, y)
    assert "9/9" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "step"),
    [
        (LogisticRegression(), "sklearn.linear_model.LogisticRegression.fit"),
        # It catches the interrupt and returns as if it had finished.
        (MLPClassifier(), "sklearn.neural_network._multilayer_perceptron.gen_batches"),
    ],
)
def test_ctrl_c_ends_the_search_at_once(model, step, monkeypatch):
    calls = []

    def interrupt(*args, **kwargs):
        calls.append(args)
        raise KeyboardInterrupt

    monkeypatch.setattr(step, interrupt)
    selector = ROCModelSelector(model)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, y)
    assert len(calls) == 1
    assert not hasattr(selector, "cv_results_")
