"""Tables as users have them."""

import io
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import cross_val_score

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp._encoding import encoder
from sklearn_aucmlp._model import blend

RNG = np.random.default_rng(0)
N = 300
COLOUR = RNG.choice(["red", "green", "blue", None], N).tolist()
SIZE = [
    None if gap else int(x)
    for gap, x in zip(RNG.random(N) < 0.1, RNG.poisson(9, N), strict=True)
]
SMOKER = RNG.choice([True, False, None], N).tolist()
Y = np.array([c == "red" or s is None for c, s in zip(COLOUR, SIZE, strict=True)])


def fit(X, y=Y, **params):
    return AUCMLPClassifier(random_state=0, **params).fit(X, y)


def pandas_frame():
    frame = pd.DataFrame({"size": SIZE, "colour": COLOUR, "smoker": SMOKER})
    return frame.astype({"size": "Int64", "colour": "category", "smoker": "boolean"})


def polars_frame(colour_type=pl.Categorical):
    columns = {"size": SIZE, "colour": COLOUR, "smoker": SMOKER}
    return pl.DataFrame(columns, schema_overrides={"colour": colour_type})


@pytest.fixture(scope="module")
def model():
    return fit(pandas_frame())


def test_categories_and_gaps_are_learnt(model):
    assert model.score(pandas_frame(), Y) == 1
    assert model.feature_names_in_.tolist() == ["size", "colour", "smoker"]


@pytest.mark.parametrize(
    "frame",
    [
        polars_frame(),
        polars_frame(pl.Enum(["red", "unused", "green", "blue"])),
        pandas_frame().astype(
            {"colour": pd.CategoricalDtype(["red", "x", "green", "blue"])}
        ),
        pandas_frame().astype({"size": "Float32", "smoker": object}),
        pandas_frame().assign(size=[s if s is None else Decimal(s) for s in SIZE]),
        pd.read_csv(
            io.StringIO(pandas_frame().to_csv(index=False)), dtype={1: "category"}
        ),
    ],
)
def test_the_same_values_give_the_same_model(model, frame):
    expected = model.predict_proba(pandas_frame())
    assert_array_equal(model.predict_proba(frame), expected)
    assert_array_equal(fit(frame).predict_proba(frame), expected)


def test_a_known_category_may_come_as_text_and_a_gap_untyped(model):
    expected = model.predict_proba(pandas_frame())
    assert_array_equal(model.predict_proba(polars_frame(pl.String)), expected)
    for row in range(40):
        values = {"size": [SIZE[row]], "colour": [COLOUR[row]], "smoker": [SMOKER[row]]}
        for frame in (pd.DataFrame(values), pl.DataFrame(values)):
            assert_allclose(model.predict_proba(frame)[0], expected[row])


@pytest.mark.filterwarnings("ignore:.*input_shift")
@pytest.mark.parametrize("gaps_in_fit", [True, False])
def test_an_unseen_category_is_missing_unless_gaps_have_a_meaning(gaps_in_fit):
    frame = pandas_frame()
    rows = frame["colour"].notna().to_numpy() | gaps_in_fit
    model = fit(frame[rows], Y[rows])
    with pytest.warns(UserWarning, match="'colour'.*'mauve'"):
        unseen = model.predict_proba(frame.assign(colour="mauve"))
    missing = model.predict_proba(frame.assign(colour=None))
    assert np.array_equal(unseen, missing) != gaps_in_fit


def test_numeric_categories_match_across_number_types():
    codes = np.where(Y, 7, RNG.choice([3, 9], N))
    model = fit(pd.DataFrame({"code": pd.Categorical(codes)}))
    assert model.score(pd.DataFrame({"code": codes.astype(float)}), Y) == 1
    assert model.score(pd.DataFrame({"code": codes.astype(str)}), Y) == 1


def test_other_misuse_is_named(model):
    frame = pandas_frame()
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["colour", "size"]])
    with (
        pytest.raises(ValueError, match=r"holds numbers.*were text"),
        pytest.warns(UserWarning),
    ):
        model.predict(np.zeros((1, 3)))
    with pytest.raises(ValueError, match="Categorical columns need preprocessing"):
        fit(frame, preprocessing=None)
    with pytest.raises(ValueError, match="Missing values need preprocessing"):
        fit(frame[["size"]], preprocessing=None)
    with pytest.raises(ValueError, match="holds text"):
        fit(np.array(COLOUR, dtype=str)[:, None])


def test_constant_and_empty_columns_change_nothing(cancer):
    X, _, y, _ = cancer
    padded = np.c_[np.full(len(X), 1e300), X, np.full(len(X), np.nan)]
    model = fit(padded, y)
    padded[:, [0, -1]] = 5
    assert_array_equal(model.predict_proba(padded), fit(X, y).predict_proba(X))


def test_no_information_gives_the_base_rate():
    assert_allclose(
        fit(np.ones((N, 2))).predict_proba([[1, 2]])[0, 1], Y.mean(), atol=0.01
    )


@pytest.mark.parametrize("scale", [1e304, 1e-300, -1])
def test_the_scale_of_a_column_does_no_harm(cancer, scale):
    X, X_test, y, y_test = cancer
    assert fit(X * scale, y).score(X_test * scale, y_test) > 0.98


def test_wild_outliers_do_no_harm(cancer):
    X, X_test, y, y_test = cancer
    wild = np.outer([1.7e308, -1.7e308], np.ones(30))
    model = fit(np.r_[X, wild], np.r_[y, 0, 1])
    assert model.score(X_test, y_test) > 0.97
    assert np.isfinite(model.decision_function(wild)).all()


def auc_with_code(make, spread, code, share):
    """Return the AUC on new rows, if `code` replaces some of the useful values."""
    rng = np.random.default_rng(0)
    useful, noise = rng.normal(size=(2, 2600))
    y = 3.5 * useful + rng.logistic(size=2600) > 0
    coded = np.where(rng.random(2600) < share, rng.choice(code, 2600), spread(useful))
    X = make({"useful": coded, "noise": noise})
    return fit(X[:600], y[:600], blend=False).score(X[600:], y[600:])


@pytest.mark.parametrize("spread", [np.asarray, np.exp, np.round, np.sign])
@pytest.mark.parametrize(
    ("code", "share"),
    [([999999999], 0.05), ([-999], 0.3), ([1e300], 0.6), ([-9999, 9998, 9999], 0.1)],
)
def test_a_code_for_missing_leaves_its_column_usable(library, spread, code, share):
    with_nan = auc_with_code(library.frame, spread, [np.nan], share)
    assert with_nan > 0.65
    assert auc_with_code(library.frame, spread, code, share) > with_nan - 0.02


@pytest.mark.filterwarnings("error")
def test_cross_validation_of_a_clean_table_prints_nothing(library, capfd):
    X = library.frame({"size": SIZE, "colour": COLOUR})
    model = AUCMLPClassifier(random_state=0)
    assert cross_val_score(model, X, Y, cv=2, error_score="raise").min() > 0.99
    assert capfd.readouterr() == ("", "")


def test_memory_layout_changes_nothing(cancer, tmp_path):
    X, _, y, _ = cancer
    X = X.astype(np.float32).astype(np.float64)
    np.save(tmp_path / "X.npy", X)
    expected = fit(X, y).predict_proba(X)
    for other in (
        X.astype(np.float32),
        X.astype(">f8"),
        X.tolist(),
        np.asfortranarray(X),
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        X.repeat(2, axis=1)[:, ::2],
        np.ma.masked_array(X),
        sparse.csc_matrix(X),
    ):
        assert_allclose(fit(other, y).predict_proba(other), expected)


def test_chunks_of_a_prediction_change_nothing(model, monkeypatch):
    expected = model.predict_proba(pandas_frame())
    monkeypatch.setattr(blend, "PREDICTION_CELLS", 50)
    assert_array_equal(model.predict_proba(pandas_frame()), expected)


def test_a_rare_value_outside_the_sample_is_not_lost(monkeypatch):
    monkeypatch.setattr(encoder, "SAMPLE_SIZE", 2)
    X = np.zeros((N, 1))
    X[-20:, 0] = np.arange(20) + 5
    assert fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) == 1


@pytest.mark.parametrize("preprocessing", ["auto", None])
def test_sparse_input_stays_sparse(preprocessing):
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.3
    words = rng.integers(20, 5000, size=(4000, 4))
    words[:, 0] = rng.integers(10, size=4000) + 10 * y
    X = sparse.csr_array(
        (np.ones(16000), words.ravel(), np.arange(0, 16001, 4)), (4000, 5000)
    )
    model = AUCMLPClassifier(
        4, n_networks=2, preprocessing=preprocessing, random_state=0
    )
    tracemalloc.start()
    try:
        auc = model.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert auc > 0.99
    assert peak < 2000 * 5000  # a quarter of either half as dense float32
    assert_allclose(model.predict_proba(X[:99].toarray()), model.predict_proba(X[:99]))


def test_a_sparse_matrix_with_stray_indices_is_refused():
    X = sparse.csr_array(np.eye(N))
    X.indices[0] = 10**6
    with pytest.raises(ValueError, match="not a valid sparse matrix"):
        fit(X, preprocessing=None)


@pytest.mark.parametrize("n_gaps", [90, 200])
def test_gaps_in_a_sparse_column_are_flagged(n_gaps):
    y = np.arange(300) < n_gaps
    X = sparse.csr_array(np.where(y, np.nan, 0.0)[:, None])
    assert AUCMLPClassifier(random_state=0).fit(X, y).score(X, y) == 1


def test_a_level_that_has_no_weight_is_unseen():
    X = pd.DataFrame({"site": pd.Categorical(["lone", *["a", "b", None] * 20])})
    y = X["site"].isna()
    weighted = AUCMLPClassifier(random_state=0).fit(X, y, np.arange(61) > 0)
    dropped = AUCMLPClassifier(random_state=0).fit(X[1:], y[1:])
    assert_allclose(weighted.predict_proba(X), dropped.predict_proba(X))


def test_na_in_an_object_array_is_a_gap():
    X = np.array([[0.5], [pd.NA], [1.5], [None]] * 10, dtype=object)
    y = np.arange(40) % 2
    assert AUCMLPClassifier(random_state=0).fit(X, y).score(X, y) == 1


def test_an_arrow_table_keeps_its_categories():
    arrow = pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"code": pd.Categorical([1, 2, 3] * 20)})
    y = frame["code"] == 2
    fits = [
        AUCMLPClassifier(random_state=0).fit(X, y).predict_proba(X)
        for X in (frame, arrow.Table.from_pandas(frame))
    ]
    assert_allclose(*fits)
