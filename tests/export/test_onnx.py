"""Exported models, run by the real ONNX Runtime."""

import pickle
import re
import sys
import unicodedata
import warnings

import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from saved_models import NETWORKS, rows
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp._network.activations import ACTIVATIONS
from sklearn_aucmlp.export import _graph, _spellings, onnx_inputs, to_onnx
from sklearn_aucmlp.losses import LogLoss
from sklearn_aucmlp.metrics import MinSensitivity

if sys.version_info >= (3, 15):
    pytest.importorskip("onnxruntime", reason="it has no wheels for this Python")
import onnxruntime

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:Column .* categor"
)

RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(size=(200, 4))
Y = NUMBERS[:, 0] + NUMBERS[:, 1] ** 2 + RNG.normal(size=200) > 1


def quick(**params):
    return AUCMLPClassifier(**{"max_iter": 8, "random_state": 0, **params})


def session_of(model):
    exported = to_onnx(model)
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported.SerializeToString(), options)


def feed(session, X):
    """Make the inputs as a caller in another language would, with text as it is."""
    if not isinstance(X, pd.DataFrame):
        return {"X": X.toarray() if sparse.issparse(X) else X}
    inputs = {}
    for each in session.get_inputs():
        column = X[each.name]
        if each.type == "tensor(string)":
            values = ["" if pd.isna(v) else str(v) for v in column.astype("O")]
            inputs[each.name] = np.array(values, object)[:, None]
        else:
            values = column.astype("Float64").to_numpy(float, na_value=np.nan)
            inputs[each.name] = values[:, None]
    return inputs


def assert_same(model, X, session=None):
    session = session or session_of(model)
    labels, probabilities = session.run(["label", "probabilities"], feed(session, X))
    assert_allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-7)
    away = np.abs(model.decision_function(X)) > 1e-6
    assert_array_equal(labels[away], model.predict(X)[away])
    made = session.run(["probabilities"], onnx_inputs(model, X))[0]
    assert_allclose(made, probabilities, rtol=0, atol=1e-7)
    return labels


def by_level(levels, dtype="category", **params):
    """Return a model whose score differs from level to level."""
    X = pd.DataFrame({"a": pd.Series(list(levels) * 12, dtype=object).astype(dtype)})
    y = np.arange(len(X)) % 5 < 2
    return quick(blend=False, **params).fit(X, y)


def asked(*values, dtype=object):
    return pd.DataFrame({"a": pd.Series(values, dtype=dtype)})


@pytest.mark.parametrize(
    "params",
    [
        {},
        *({"activation": name, "n_networks": 2} for name in ACTIVATIONS),
        {"hidden_layer_sizes": (), "loss": "rms"},
        {"hidden_layer_sizes": (5, 4, 3), "activation": "tanh", "loss": "auc"},
        {"activation": "logistic", "n_networks": 1, "n_bins": 1, "threshold": "youden"},
        {"pos_label": False, "threshold": MinSensitivity(0.8), "blend": False},
    ],
)
def test_arrays_with_gaps_flags_offsets_and_far_codes(params):
    X = np.column_stack(
        [
            NUMBERS[:, 0] + 1.7e9,  # float32 has steps of 128 here
            np.where(NUMBERS[:, 2] > 1.5, 999999999, NUMBERS[:, 1]),
            np.where(NUMBERS[:, 0] > 0.5, 3, 7),
            NUMBERS[:, 3] * 1e-200,
            NUMBERS[:, 1] * 1e307,
            np.ones(200),
        ]
    )
    X[::7, [0, 2, 5]] = np.nan
    model = quick(**params).fit(X, Y)
    with_new_gaps = np.where(NUMBERS[:, :1] > 1, np.nan, X)
    labels = assert_same(model, np.vstack([X, with_new_gaps, X / 2, -X, X + 2]))
    assert len(set(labels)) == 2


@pytest.mark.parametrize("blend", [False, [{"preprocessing": None}]])
def test_a_model_fitted_on_sparse_rows(blend):
    X = NUMBERS * (np.abs(NUMBERS) > [0, 1, 1, 9])
    if not blend:
        X[::9, 1] = np.nan
    model = quick(blend=blend).fit(sparse.csr_array(X), Y)
    assert_same(model, sparse.csr_array(np.vstack([X, 50 * X])))


def test_constant_columns_alone():
    assert_same(quick(blend=False).fit(np.ones((200, 2)), Y), NUMBERS[:, :2])


def test_rows_that_the_model_refuses_get_nan():
    X = np.array([[np.inf, 0, 0, 0], [0, np.nan, 0, 0], [0, 0, 0, 0]])
    for preprocessing, refused in ("auto", [0, 0, 0]), (None, [1, 1, 0]):
        model = quick(blend=False, preprocessing=preprocessing).fit(NUMBERS, Y)
        probabilities = session_of(model).run(None, {"X": X})[1]
        assert_array_equal(np.isnan(probabilities).all(axis=1), refused)


def test_a_frame_has_an_input_for_each_column():
    grades = pd.cut(NUMBERS[:, 0], [-9, 0, 1, 9], labels=["low", "mid", "top"])
    X = pd.DataFrame(
        {
            "ward": np.array(["a", "b", None])[np.arange(200) % 3],
            "body mass/kg": NUMBERS[:, 1],
            "smokes": pd.array(NUMBERS[:, 2] > 0, "boolean"),
            "grade": grades,
            "band": grades,
            "code": pd.Categorical(np.arange(200) % 4),
            "yes": pd.Categorical(NUMBERS[:, 3] > 0),
            "blank": None,
            "void": pd.Categorical([None] * 200, ["x"]),
        }
    )
    X.iloc[::11, 1:7] = None
    model = quick(monotonic_cst={"grade": 1}, pos_label="ill").fit(
        X, np.where(Y, "ill", "wéll")
    )
    session = session_of(model)
    text = [each.name for each in session.get_inputs() if "string" in each.type]
    assert [each.name for each in session.get_inputs()] == list(X)[:-2]
    assert text == ["ward", "grade", "band"]
    assert set(assert_same(model, X, session)) == {"ill", "wéll"}
    assert_same(model, X[:1], session)
    assert_same(model, X.assign(ward="new", grade=" MID", code=7), session)
    assert session.run(None, feed(session, X[:0]))[1].shape == (0, 2)


@pytest.mark.parametrize(
    ("levels", "matching", "unknown"),
    [
        (
            ["low", "very high"],
            [" Low", "low.", "VERY \t high\xa0"],
            ["veryhigh", "lo", "", "?"],
        ),
        (["AA", "Aa", "b"], ["AA", "Aa", "B "], ["aa", "aA"]),
        (["Straße", "MASSE", "Été"], ["STRASSE", "Maße", "e\u0301TE\u0301"], ["ete"]),
        (["İzmir", "ΟΔΟΣ", "a.b", "c+("], ["İZMIR", "οδοσ", "C+("], ["izmir", "axb"]),
        (["1", "0", "-2.5", "0.1"], ["01", "1.0", "True", "-0", "-2.50", ".1"], ["10"]),
        (["x", 3, 0.1], ["3.0", "0.10000000149011612"], ["30", "0.11"]),
        (
            ["(30, 40.5]", "(-inf, 30]"],
            ["(30.0,40.50]", "(-inf, 30.0]"],
            ["[30, 40.5]"],
        ),
        (["2020-01-01", "x"], ["2020-01-01 00:00:00"], ["2020-01-01 00:00:01"]),
        ([2**60, 2**60 + 1], [2**60 + 1, 2**60], [2**60 + 2]),
        ([0.1, 0.0, 250000], [float(np.float32(0.1)), -0.0], [250000.001, 0.2]),
    ],
)
def test_levels_are_matched_as_in_python(levels, matching, unknown):
    model = by_level(levels)
    X = asked(*matching, *unknown, None)
    assert_same(model, X)
    risk = model.predict_proba(X)[:, 1]
    assert_array_equal(risk != risk[-1], np.arange(len(X)) < len(matching))


@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.text("aAß1 .É|\\(", min_size=1, max_size=3), min_size=2, max_size=9))
def test_any_text_is_matched_as_in_python(texts):
    model = by_level(["x", *texts[::2]], max_iter=1, n_networks=2)
    others = [unicodedata.normalize("NFD", f" {text.upper()}") for text in texts]
    assert_same(model, asked("x", *texts, *others))


@pytest.mark.parametrize("n_levels", [700, 8000])
def test_many_levels_run_in_silence(n_levels, capfd):
    levels = [f"Shop {i}" for i in range(n_levels)]
    X = pd.DataFrame({"a": pd.Categorical(levels)})
    model = quick(hidden_layer_sizes=2, n_networks=2).fit(X, np.arange(n_levels) % 2)
    assert_same(model, asked(*map(str.upper, levels[::37]), "Shop 9100"))
    assert capfd.readouterr().err == ""


def test_the_spaces_are_pythons():
    text = "".join(map(chr, range(0x4000))).replace("\u200b", "")
    assert re.findall(_spellings.SPACE, text) == list(filter(str.isspace, text))


@pytest.mark.parametrize(
    "classes",
    [[3, -1], [0.0, 1.0], np.array([4, 9], np.uint8), np.array(["b", "a"], "O")],
)
def test_labels_keep_their_kind(classes):
    y = np.asarray(classes)[Y.astype(int)]
    labels = assert_same(quick(blend=False).fit(NUMBERS, y), NUMBERS)
    assert type(labels.tolist()[0]) is type(y.tolist()[0])


@pytest.mark.parametrize("pos_label", [True, False])
@pytest.mark.filterwarnings("ignore:The candidate")
def test_a_selector_keeps_its_own_class_and_cut_off(pos_label):
    winner = quick(blend=False, threshold=0.4)
    rule = MinSensitivity(0.95)
    selector = ROCModelSelector(winner, threshold=rule, pos_label=pos_label, cv=2)
    labels = assert_same(selector.fit(NUMBERS, Y), NUMBERS)
    assert (labels != selector.best_estimator_.predict(NUMBERS)).any()
    # As after a search in which the probabilities were too saturated to be cut.
    selector._cuts_probability, selector.threshold_ = False, 0.3
    assert len(set(assert_same(selector, NUMBERS))) == 2


@pytest.mark.parametrize("path", NETWORKS, ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_saved_models(path):
    model, X = pickle.loads(path.read_bytes()), rows(path.stem)[0]
    risks = session_of(model).run(None, onnx_inputs(model, X))[1]
    assert_allclose(risks, model.predict_proba(X), rtol=0, atol=1e-7)


def test_adult_with_unseen_levels(data_dir):
    X = pd.read_csv(next((data_dir / "large").glob("adult.csv*")), nrows=4000)
    y = X.pop("target")
    model = quick().fit(X[:2000], y[:2000])
    for offset, name in enumerate(X.select_dtypes(exclude="number")):
        X.loc[offset::20, name] = "never seen"
    assert_same(model, X[2000:])


class Cubed(LogLoss):
    def score(self, outputs):
        return outputs[0] ** 3


def test_what_cannot_be_exported_is_named(monkeypatch):
    def fitted(names=None, y=Y, **params):
        X = NUMBERS if names is None else pd.DataFrame(NUMBERS, columns=names)
        with warnings.catch_warnings(action="ignore"):
            return quick(blend=False, **params).fit(X, y)

    refusals = {
        "Cubed .* score method": fitted(loss=Cubed()),
        "got a LogisticRegression": make_pipeline(LogisticRegression()),
        "A blend of candidates": ROCModelSelector(LogisticRegression(), blend=True).fit(
            NUMBERS, Y
        ),
        "winner is a Logistic": ROCModelSelector(LogisticRegression()).fit(NUMBERS, Y),
        "names 'label' cannot": fitted(["a", "b", "c", "label"]),
        "names '' cannot": fitted(["a", "b", "c", ""]),
        "'1' both as text and": by_level([1, "1", "x"]),
        "classes .*2020": fitted(
            y=np.datetime64("2020-01-01", "ns") + Y.astype(int).astype("m8[ns]")
        ),
    }
    for message, model in refusals.items():
        with pytest.raises(ValueError, match=message):
            to_onnx(model)
    with pytest.raises(NotFittedError):
        to_onnx(quick())
    monkeypatch.setattr(_graph, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="2 GiB"):
        to_onnx(fitted())
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r"sklearn-aucmlp\[onnx\]"):
        to_onnx(fitted())


def test_unseen_and_missing_levels_stay_apart_and_marks_are_invisible():
    levels = ["ab\u200bc", "(+, -)", "12e34567", "007", None]
    X = pd.DataFrame({"a": np.array(levels, object)[np.arange(200) % 5]})
    model = quick().fit(X, Y | X["a"].isna())
    values = [
        "abc",
        "A\xadBC\ufeff",
        "(+, -)",
        "98e76543",
        "\ufeff7",
        "n/a",
        "new",
        None,
    ]
    with warnings.catch_warnings(action="ignore"):
        assert_same(model, pd.DataFrame({"a": values}))


def test_a_lone_column_of_tiny_values_survives_the_optimiser():
    X = 1e-50 * (NUMBERS[:, :1] + 5)
    assert_same(quick().fit(X, Y), X)


def test_a_bend_and_a_recalibration_are_exported_and_explained():
    model = quick(threshold="youden", prevalence=0.3).fit(NUMBERS, Y)
    model._model.calibration.curvature[:] = 0.5, -1, 0.7
    with warnings.catch_warnings(action="ignore"):
        model.recalibrate(NUMBERS, Y & (np.arange(200) % 3 > 0))
    assert_same(model, NUMBERS)
    values, base_value, _ = model.explain(NUMBERS)
    assert_allclose(
        expit(values.sum(axis=1) + base_value), model.predict_proba(NUMBERS)[:, 1]
    )


def test_the_inputs_follow_a_later_fit():
    X = pd.DataFrame({"debt": ["$1,200.50", "$80"] * 10, "age": [30, 40] * 10})
    model = AUCMLPClassifier(blend=False, random_state=0)
    assert list(onnx_inputs(model.fit(X, [1, 0] * 10), X)) == ["debt", "age"]
    assert list(onnx_inputs(model.fit(X[["age"]], [1, 0] * 10), X)) == ["age"]
