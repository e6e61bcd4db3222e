"""Contributions, importances and their display."""

import math
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from saved_models import NETWORKS, rows
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import LogisticRegression

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp._model import blend, network_explainer
from sklearn_aucmlp._model.explanation import Explanation
from sklearn_aucmlp._network.activations import ACTIVATIONS
from sklearn_aucmlp.losses import LogLoss
from sklearn_aucmlp.plotting import ContributionsDisplay

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(size=(400, 5))
Y = 2 * NUMBERS[:, 0] + NUMBERS[:, 1] ** 2 + RNG.normal(size=400) > 1


class Entangled(LogLoss):
    """A user's score, which is neither linear nor a sum over the outputs."""

    n_outputs = 2

    def score(self, outputs):
        return np.arctan(outputs[0]) * (2 + np.tanh(outputs[1]))

    def gradient(self, outputs, y, weight):
        return super().gradient(outputs, y, weight) * [[[1]], [[0]]]


def quick(**params):
    return AUCMLPClassifier(**{"max_iter": 15, "random_state": 0, **params})


def frame(numbers=NUMBERS):
    X = pd.DataFrame(
        {
            "ward": np.array(["a", "b", "c"])[np.digitize(numbers[:, 0], [-1, 0.3])],
            "dose": numbers[:, 1],
            "smokes": 1.0 * (numbers[:, 0] + numbers[:, 2] > 1),
            "site": np.where(numbers[:, 3] > 0, "north", "south"),
            "age": numbers[:, 4].round(),
        }
    )
    return X.mask(np.random.default_rng(1).random(X.shape) < 0.1)


def log_odds(model, X, positive=1):
    probabilities = model.predict_proba(X)
    return np.log(probabilities[:, positive] / probabilities[:, 1 - positive])


def assert_adds_up(model, X, positive=1):
    values, base_value, names = model.explain(X)
    assert values.shape == X.shape == (X.shape[0], len(names))
    totals = np.ravel(values.sum(axis=1)) + base_value
    assert_allclose(totals, log_odds(model, X, positive), rtol=0, atol=1e-8)
    return values


def shares(model, X):
    sizes = np.ravel(abs(model.explain(X).values).sum(axis=0))
    return sizes / sizes.sum()


@given(
    kind=st.sampled_from(["frame", "array", "sparse", "raw", "raw sparse"]),
    layers=st.sampled_from([(), (1,), (9,), (5, 3), (4, 17, 2)]),
    activation=st.sampled_from(list(ACTIVATIONS)),
    loss=st.sampled_from(["smooth_auc", "auc", "rms", Entangled()]),
    blend=st.sampled_from([False, False, True, [{"hidden_layer_sizes": ()}]]),
    pos_label=st.booleans(),
    stretch=st.sampled_from([0, 1, 3]),
)
def test_contributions_add_up(
    kind, layers, activation, loss, blend, pos_label, stretch
):
    def table(numbers):
        if kind == "frame":
            return frame(numbers)
        if "raw" not in kind:
            numbers = np.where(numbers[:, ::-1] > 1.2, np.nan, numbers)
        if "sparse" in kind:
            return sparse.csr_array(np.where(numbers < [-9, 0, 1, 1, 9], 0, numbers))
        return numbers.astype(np.float32)

    model = quick(hidden_layer_sizes=layers, activation=activation, loss=loss)
    model.set_params(blend=blend, pos_label=pos_label, max_iter=3, n_networks=3)
    model.set_params(preprocessing=None if "raw" in kind else "auto")
    model.fit(table(NUMBERS[:100]), Y[:100])
    assert_adds_up(model, table(stretch * NUMBERS[100:]), int(pos_label))


@pytest.mark.parametrize("preprocessing", ["auto", None])
def test_without_hidden_layers_they_are_the_centred_terms(preprocessing):
    X = frame() if preprocessing else pd.DataFrame(NUMBERS + 3)
    model = quick(hidden_layer_sizes=(), preprocessing=preprocessing).fit(X, Y)
    values = model.explain(X).values
    for j, name in enumerate(X):
        alone = X.iloc[[0] * len(X)].reset_index(drop=True)
        alone[name] = X[name]
        term = log_odds(model, alone)
        assert_allclose(values[:, j], term - term.mean(), atol=1e-5)


def test_they_are_close_to_shapley_values():
    X, n = NUMBERS[:, :4], 4
    model = AUCMLPClassifier(random_state=0).fit(X, Y)

    def worth(columns):
        inside = np.isin(range(n), columns)
        mixed = np.where(inside, X[:30, None], X[None, :100]).reshape(-1, n)
        return log_odds(model, mixed).reshape(30, -1).mean(axis=1)

    exact = np.zeros((30, n))
    for j in range(n):
        for size in range(n):
            for others in combinations(set(range(n)) - {j}, size):
                gain = worth([*others, j]) - worth(others)
                exact[:, j] += gain / (n * math.comb(n - 1, size))
    assert np.corrcoef(exact.flat, model.explain(X[:30]).values.flat)[0, 1] > 0.95


def test_ignored_columns_get_exactly_nothing():
    X = frame().assign(constant=0.1, blank=None, lone="same")
    model = quick().fit(X, Y)
    assert not assert_adds_up(model, X.assign(constant=5.0, blank=1.0))[:, 5:].any()
    assert not model.feature_importances_[5:].any()
    X = np.column_stack([NUMBERS, np.full(400, 0.1)])
    assert not quick(preprocessing=None).fit(X, Y).explain(X).values[:, -1].any()
    model = quick().fit(np.ones((400, 2)), Y)
    assert not assert_adds_up(model, NUMBERS[:, :2]).any()
    assert_array_equal(model.feature_importances_, [0, 0])


def test_the_names_are_the_users(library):
    X = library.frame({"b": NUMBERS[:, 0], "a": NUMBERS[:, 1]})
    for table, names in [
        (X, ["b", "a"]),
        (X.to_numpy(), ["x0", "x1"]),
        (pd.DataFrame(X.to_numpy(), columns=[7, 3]), [7, 3]),
    ]:
        found = quick(blend=False).fit(table, Y).explain(table)
        assert found.feature_names.tolist() == names


def test_a_rows_contributions_do_not_depend_on_the_other_rows(monkeypatch):
    model = quick().fit(frame(), Y)
    values = model.explain(frame()).values
    assert_allclose(model.explain(frame()[7:8]).values, values[7:8], atol=1e-12)
    monkeypatch.setattr(blend, "PREDICTION_CELLS", 500)
    monkeypatch.setattr(network_explainer, "UNITS_AT_A_TIME", 1)
    assert_allclose(model.explain(frame()).values, values, atol=1e-12)


@pytest.mark.parametrize("preprocessing", ["auto", None])
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.coo_matrix])
def test_sparse_rows_stay_sparse(container, preprocessing):
    places = np.arange(400).repeat(5), RNG.integers(20_000, size=2000)
    words = sparse.coo_array((np.ones(2000), places), shape=(400, 20_000))
    X = container(sparse.hstack([NUMBERS[:, :1], words]))
    model = quick(hidden_layer_sizes=2, max_iter=3, preprocessing=preprocessing)
    model.fit(X, Y)
    values = assert_adds_up(model, X)
    assert values.format == "csr"
    assert sparse.isspmatrix(values) == sparse.isspmatrix(X)
    assert values.nnz <= X.nnz
    few = X.tocsr()[:3].toarray()
    assert_allclose(model.explain(few).values, values[:3].toarray(), atol=1e-12)
    assert_array_equal(model.feature_importances_ > 0, shares(model, X) > 0)


def tables_of_all_kinds():
    mostly_empty = NUMBERS * (np.abs(NUMBERS) > [1, 0, 2, 1, 0])
    with_gaps = np.where(NUMBERS > [1, 9, 9, 9, 9], np.nan, mostly_empty)
    coded = np.where(NUMBERS > [9, 1, 9, 9, 9], 999999999, NUMBERS)
    return {
        "frame": (frame(), {}),
        "only gaps": (np.where(NUMBERS > 0.5, np.nan, 1), {"blend": False}),
        "far codes": (coded, {"blend": False}),
        "sparse": (sparse.csr_array(with_gaps), {"blend": False}),
        "sparse, but filled": (sparse.csr_array(NUMBERS * [1, 1, 0, 1, 1]), {}),
        "raw": (NUMBERS * [1, 1, 3, 0.1, 1] + 1, {"preprocessing": None}),
        "raw sparse": (sparse.csr_array(mostly_empty), {"preprocessing": None}),
        "mixed": (sparse.csr_array(mostly_empty), {"blend": [{"preprocessing": None}]}),
    }


@pytest.mark.parametrize("name", tables_of_all_kinds())
def test_importances_are_near_those_of_the_training_rows(name):
    X, params = tables_of_all_kinds()[name]
    model = quick(**params).fit(X, Y)
    assert_allclose(model.feature_importances_, shares(model, X), atol=0.06)
    assert model.feature_importances_.sum() == pytest.approx(1)
    reloaded = pickle.loads(pickle.dumps(model))
    assert_array_equal(reloaded.feature_importances_, model.feature_importances_)


def test_feature_selection_finds_an_interaction():
    y = NUMBERS[:, 1] * NUMBERS[:, 3] > 0
    model = AUCMLPClassifier(blend=False, random_state=0)
    for selection in SelectFromModel(model), RFE(model, n_features_to_select=2):
        assert_array_equal(selection.fit(NUMBERS, y).get_support(indices=True), [1, 3])


def test_an_unfitted_model_explains_nothing():
    assert not hasattr(quick(), "feature_importances_")
    with pytest.raises(NotFittedError):
        quick().explain(NUMBERS)


@pytest.mark.parametrize("pos_label", [False, True])
def test_a_selector_explains_its_own_positive_class(pos_label):
    selector = ROCModelSelector(quick(blend=False), cv=2, pos_label=pos_label)
    assert_adds_up(selector.fit(frame(), Y), frame(), int(pos_label))
    expected = selector.best_estimator_.feature_importances_
    assert_array_equal(selector.feature_importances_, expected)


@pytest.mark.parametrize("path", NETWORKS, ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_a_saved_model_is_explained_and_has_importances_if_it_kept_enough(path):
    model, (X, _) = pickle.loads(path.read_bytes()), rows(path.stem)
    assert_adds_up(model, X, model._pos_index)
    kept_too_little = path.stem in ("classifier_plain", "classifier_sparse")
    if kept_too_little and path.parent.name == "format_1":
        with pytest.raises(AttributeError, match=r"format 1.*explain"):
            model.feature_importances_  # noqa: B018
    else:
        assert_allclose(model.feature_importances_, shares(model, X), atol=0.15)


@pytest.fixture
def figures():
    yield
    pyplot.close("all")


def texts(labels):
    return [label.get_text() for label in labels]


def test_the_display_shows_importances_and_effects(figures):
    X = frame().rename(columns={"dose": "$ per $_"})
    X.loc[:4, "$ per $_"] = 999999999
    X["ward"] = pd.Categorical(X["ward"], ["c", "b", "a"], ordered=True)
    model = quick(monotonic_cst={"ward": -1}).fit(X, Y)
    display = ContributionsDisplay.from_estimator(model, X)
    display.figure_.canvas.draw()  # a name that was read as a formula would raise

    values = pd.DataFrame(model.explain(X).values, columns=X.columns)
    sizes = values.abs().mean().sort_values(ascending=False)
    assert_allclose([bar.get_width() for bar in display.ax_.patches], sizes)
    assert texts(display.ax_.get_yticklabels()) == list(sizes.index)
    panels = {ax.get_title(): ax for ax in display.effect_axes_}
    assert list(panels) == list(sizes.index)
    dots = pd.concat([X["age"], values["age"]], axis=1).dropna()
    assert_allclose(panels["age"].collections[0].get_offsets(), dots)
    assert texts(panels["$ per $_"].get_legend().texts) == ["missing", "far above"]
    assert panels["$ per $_"].get_xlim()[1] < 10
    assert texts(panels["ward"].get_yticklabels()) == ["c", "b", "a", "(missing)"]
    line = texts(panels["site"].get_yticklabels()).index("south")
    dots = panels["site"].collections[line].get_offsets()
    assert_allclose(dots[:, 0], values["site"][X["site"] == "south"])


def test_the_display_of_a_selector_on_sparse_rows_and_given_axes(figures):
    X = sparse.csr_matrix(NUMBERS * (NUMBERS > 0.5))
    selector = ROCModelSelector(quick(blend=False), cv=2).fit(X, Y)
    _, axes = pyplot.subplots(1, 2)
    display = ContributionsDisplay.from_estimator(selector, X, n_effects=1, ax=axes)
    assert display.effect_axes_ == [axes[1]]
    assert axes[1].get_title() == "x0"
    bars_only = ContributionsDisplay.from_estimator(selector, X, n_effects=0)
    assert not bars_only.effect_axes_
    with pytest.raises(ValueError, match="ax must hold 2 axes"):
        display.plot(axes[0])
    with pytest.raises(ValueError, match="got a LogisticRegression"):
        ContributionsDisplay.from_estimator(LogisticRegression().fit(X, Y), X)


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix])
def test_reasons_are_the_columns_that_raise_a_risk_most(container):
    values = container([[0.1, -2, 0.7, 0.3], [-1, 0, -3, 0], [0, 0.2, -1, 0]])
    explanation = Explanation(values, 0.0, np.array(list("abcd"), dtype=object))
    reasons = {name: each.tolist() for name, each in explanation.reasons(2).items()}
    assert reasons == {
        "row": [0, 0, 2],
        "rank": [1, 2, 1],
        "feature": ["c", "d", "b"],
        "contribution": [0.7, 0.3, 0.2],
        "value": [None] * 3,
        "direction": [""] * 3,
    }
    with pytest.raises(ValueError, match="n must be"):
        explanation.reasons(0)
