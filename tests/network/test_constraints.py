"""Monotonic constraints hold for every input, even against the data."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp._network.activations import ACTIVATIONS
from sklearn_aucmlp.losses import LogLoss, PartialAUC
from sklearn_aucmlp.solvers import Backprop, GeneticAlgorithm

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore:Column .* outside its range",
)

RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(size=(300, 5))
Y = np.sin(2 * NUMBERS).sum(axis=1) + NUMBERS[:, 0] * NUMBERS[:, 1] > 0
FAR = np.array([4, 10, 1e3, 999999999, 1e30])
SWEEP = np.r_[-FAR[::-1], np.linspace(-3, 3, 25), FAR]
GRADES = ["none", "mild", "rare", "severe"]


def quick(**params):
    return AUCMLPClassifier(**{"max_iter": 5, "random_state": 0, **params})


def worst_step(model, rows, column, direction):
    """Return the greatest move against a direction, as a share of the log-odds."""
    swept = rows.repeat(len(SWEEP), axis=0)
    swept[:, column] = np.tile(SWEEP, len(rows))
    # Unlike a probability, it does not saturate. It is that of the greater label.
    odds = model.decision_function(swept).reshape(len(rows), -1)
    odds *= -direction if model.pos_label in (None, True) else direction
    size = np.abs(odds[:, 1:]) + np.abs(odds[:, :-1]) + 1
    return (np.diff(odds) / size).max()


@pytest.mark.filterwarnings("ignore:.*input_shift")  # the sweep leaves the range
@given(
    directions=st.lists(st.sampled_from([-1, 0, 1]), min_size=5, max_size=5).filter(
        any
    ),
    kind=st.sampled_from(["dense", "sparse", "raw", "raw sparse", "wide"]),
    solver=st.sampled_from(["adam", "bp", "rprop", "sa", "ga"]),
    loss=st.sampled_from(["smooth_auc", "auc", "rms", "log_loss", PartialAUC()]),
    layers=st.sampled_from([(), (1,), (8,), (3, 4), (4, 1, 3)]),
    activation=st.sampled_from(list(ACTIVATIONS)),
    blend=st.sampled_from([False, False, True, [{"hidden_layer_sizes": ()}]]),
    column_decay=st.sampled_from([None, 50]),
    pos_label=st.booleans(),
)
def test_no_row_breaks_a_constraint(directions, kind, layers, **params):
    X = NUMBERS[:100].copy()
    X[:, 2], X[:, 3] = X[:, 2] > 0.7, X[:, 3] > -0.7  # flags, with either value rare
    X[X[:, 4] < 0.5, 4] = 0
    if "raw" not in kind:
        X[::7, 1:], X[::9, 0] = np.nan, 999999999
    if kind == "wide":
        X = np.hstack([X, np.random.default_rng(1).normal(size=(100, 60))])
    model = quick(hidden_layer_sizes=layers, n_networks=2, max_iter=3, **params)
    model.set_params(monotonic_cst=dict(enumerate(directions)))
    model.set_params(preprocessing=None if "raw" in kind else "auto")
    model.fit(sparse.csr_array(X) if "sparse" in kind else X, Y[:100])
    for column in np.flatnonzero(directions):
        rows = np.vstack([X[:8], -5 * X[:8]])
        assert worst_step(model, rows, column, directions[column]) < 1e-9


def test_a_constraint_binds_only_its_own_column_and_direction():
    y = NUMBERS[:, 0] - NUMBERS[:, 1] + NUMBERS[:, 2] ** 2 > 1
    model = AUCMLPClassifier(monotonic_cst=[1, -1, 0, 0, 0], random_state=0)
    assert model.fit(NUMBERS[:200], y[:200]).score(NUMBERS[200:], y[200:]) > 0.97
    assert worst_step(model, NUMBERS[:9], 0, 1) < 1e-9
    for column, direction in (0, -1), (1, 1), (2, 1), (2, -1):
        assert worst_step(model, NUMBERS[:9], column, direction) > 0.01


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"solver": Backprop(learning_rate=1e12)},  # it diverges at once
        {"solver": GeneticAlgorithm(), "column_decay": 0, "column_dropout": 0.5},
    ],
)
def test_a_warm_start_keeps_the_constraints_that_it_is_given(params):
    model = quick(warm_start=True, **params).fit(NUMBERS, Y)
    for direction in 1, 1, -1:
        model.set_params(monotonic_cst={0: direction}).fit(NUMBERS, Y)
        assert worst_step(model, NUMBERS[:9], 0, direction) < 1e-9


def test_all_ways_to_give_them_agree():
    X = pd.DataFrame(NUMBERS[:, :3], columns=["a", "b", "c"])

    def scores(X, given):
        return quick(blend=False, monotonic_cst=given).fit(X, Y).decision_function(X)

    expected = scores(X, [0, -1, 1])
    named = {"c": 1, "b": -1}
    for same in named, pd.Series(named), {1: -1, 2: 1}, np.array([0.0, -1.0, 1.0]):
        assert_array_equal(scores(X, same), expected)
    assert_array_equal(scores(X.set_axis([2, 0, 1], axis=1), {0: -1, 1: 1}), expected)
    assert_array_equal(scores(X, [0, 0, 0]), scores(X, None))


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow"])
@pytest.mark.parametrize("direction", [1, -1])
def test_an_ordered_category_is_read_as_its_rank(library, direction):
    ranks = np.array([0, 1, 3, np.nan])[np.digitize(NUMBERS[:, 0], [-0.5, 0.5, 1.5])]
    grades = [None if np.isnan(rank) else GRADES[int(rank)] for rank in ranks]
    others = {"ward": np.where(NUMBERS[:, 1] > 0, "a", "b"), "x": NUMBERS[:, 2]}
    X = pd.DataFrame({**others, "grade": pd.Categorical(grades, GRADES, ordered=True)})
    if library == "polars":
        X = pl.DataFrame({**others, "grade": pl.Series(grades, dtype=pl.Enum(GRADES))})
    elif library == "arrow":
        X = pa.table(X)
    model = quick(monotonic_cst={"grade": direction})
    as_numbers = pd.DataFrame({**others, "grade": ranks})
    expected = model.fit(as_numbers, Y).predict_proba(as_numbers)
    model = pickle.loads(pickle.dumps(model.fit(X, Y)))
    assert_array_equal(model.predict_proba(X), expected)

    # Later rows are matched by value, and a level without training rows has its place.
    new = pd.DataFrame({"ward": "a", "x": 0.0, "grade": ["None", *GRADES[1:]]})
    assert (direction * np.diff(model.decision_function(new)) > 0).all()
    with pytest.warns(UserWarning, match="'grave'"):
        unknown = model.predict_proba(new.assign(grade="grave"))
    assert_array_equal(unknown, model.predict_proba(new.assign(grade=None)))


def test_ordered_numbers_go_by_their_order_and_not_their_size():
    stage = pd.Categorical(np.digitize(NUMBERS[:, 0], [-1, 1]), [2, 1, 0], ordered=True)
    model = quick(monotonic_cst=[1]).fit(pd.DataFrame({"stage": stage}), Y)
    odds = model.decision_function(pd.DataFrame({"stage": [2, 1, 0]}))
    assert (np.diff(odds) > 0).all()
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(model.decision_function(np.array([[2], [1], [0]])), odds)


class Reversed(LogLoss):
    def score(self, outputs):
        return -outputs[0]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"monotonic_cst": {"ward": 1}}, "'ward'.* without an order"),
        ({"monotonic_cst": [0, 0, -1]}, "'site'.* without an order"),
        ({"monotonic_cst": {"Age": 1}}, r"\['Age'\], which are not columns"),
        ({"monotonic_cst": {3: 1}}, r"\[3\], which are not columns"),
        ({"monotonic_cst": {"age": 1, 0: -1}}, "'age' twice"),
        ({"monotonic_cst": [1, 0]}, "each of the 3 columns"),
        ({"monotonic_cst": "age"}, "each of the 3 columns"),
        ({"monotonic_cst": [2, 0, 0]}, "-1, 0 or 1; got 2"),
        ({"monotonic_cst": [pd.NA, 0, 0]}, "-1, 0 or 1; got <NA>"),
        ({"monotonic_cst": {"age": "up"}}, "-1, 0 or 1; got 'up'"),
        ({"monotonic_cst": {"age": [1]}}, r"-1, 0 or 1; got \[1\]"),
        ({"loss": Reversed()}, "cannot be kept with the loss Reversed"),
        ({"blend": [{"loss": Reversed()}]}, "entry 1 of blend.* Reversed"),
    ],
)
def test_refusals_come_before_training(params, message, monkeypatch):
    monkeypatch.delattr("sklearn_aucmlp._ensemble.fitting.train")
    text = np.where(NUMBERS[:, 1] > 0, "a", "b")
    X = pd.DataFrame({"age": NUMBERS[:, 0], "ward": text, "site": pd.Categorical(text)})
    with pytest.raises(ValueError, match=message):
        quick(**{"monotonic_cst": {"age": 1}, **params}).fit(X, Y)


def test_a_selector_refuses_constraints_on_its_other_class():
    model = quick(blend=False, monotonic_cst={0: 1})
    with pytest.raises(ValueError, match=r"probability of True, not .* class False"):
        ROCModelSelector(model, pos_label=False, cv=2).fit(NUMBERS, Y)
    with warnings.catch_warnings(action="error", category=UserWarning):
        warnings.simplefilter("ignore", ConvergenceWarning)
        for label in True, False:
            model.set_params(pos_label=None if label else False)
            ROCModelSelector(model, pos_label=label, cv=2).fit(NUMBERS, Y)


def test_a_name_must_belong_to_one_column():
    with pytest.raises(ValueError, match="'a', which is the name of several"):
        quick(monotonic_cst={"a": 1}).fit(pd.DataFrame(NUMBERS, columns=[*"aabcd"]), Y)
    with pytest.raises(ValueError, match="no column names, so give positions"):
        quick(monotonic_cst={"age": 1}).fit(NUMBERS, Y)
