"""Exported pipelines, run by the real ONNX Runtime."""

import sys

import numpy as np
import onnx
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.export import to_onnx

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
    if not isinstance(X, pd.DataFrame):
        return {"X": X.toarray() if sparse.issparse(X) else X}
    inputs = {}
    for each, (_, column) in zip(session.get_inputs(), X.items(), strict=True):
        if each.type == "tensor(string)":
            text = [
                "" if pd.isna(value) else str(value) for value in column.astype("O")
            ]
            inputs[each.name] = np.array(text, object)[:, None]
        else:
            inputs[each.name] = column.astype("Float64").to_numpy(
                float, na_value=np.nan
            )
            inputs[each.name] = inputs[each.name][:, None]
    return inputs


def assert_same(model, X, session=None):
    session = session or session_of(model)
    labels, probabilities = session.run(["label", "probabilities"], feed(session, X))
    assert_allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-7)
    away = np.abs(model.decision_function(X)) > 1e-6
    assert_array_equal(labels[away], model.predict(X)[away])
    return labels


FRAME = pd.DataFrame(NUMBERS, columns=["blood pressure", "b", "c", "d"]).assign(
    b=np.where(NUMBERS[:, 1] > 1, np.nan, NUMBERS[:, 1]),
    ward=np.array(["x", "y", "z", np.nan], object)[np.arange(200) % 4],
    code=np.arange(200) % 3 / 2,
)
NUMERIC = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
LENIENT = OneHotEncoder(handle_unknown="ignore")


@pytest.mark.parametrize(
    "step",
    [
        make_column_transformer(
            (NUMERIC, ["blood pressure", "b"]), (LENIENT, ["ward", "code"])
        ),
        make_column_transformer(
            (make_pipeline(SimpleImputer(strategy="most_frequent"), LENIENT), ["ward"]),
            remainder="passthrough",
        ),
        make_column_transformer(
            (PCA(1), slice("c", "d")),
            (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), [4]),
            ("drop", ["b"]),
        ),
        make_column_transformer(
            (NUMERIC, make_column_selector("^b")), remainder="passthrough"
        ).set_output(transform="pandas"),
        make_column_transformer((TargetEncoder(), ["ward"]), (MinMaxScaler(), ["c"])),
    ],
)
def test_a_pipeline_on_a_frame(step):
    pipeline = make_pipeline(step, quick()).fit(FRAME, Y)
    session, X = session_of(pipeline), FRAME.replace({"ward": {"z": "new"}})
    used = X[[each.name for each in session.get_inputs()]]
    label, risk = session.run(None, feed(session, used))
    assert_allclose(risk, pipeline.predict_proba(X), atol=1e-9)
    assert_array_equal(label, pipeline.predict(X))


def test_a_pipeline_on_an_array_also_around_or_inside_a_selector():
    steps = StandardScaler(), PCA(3), "passthrough"
    assert_same(make_pipeline(*steps, quick()).fit(NUMBERS, Y), NUMBERS)
    assert_same(
        make_pipeline(*steps, ROCModelSelector(quick(), cv=2)).fit(NUMBERS, Y), NUMBERS
    )
    assert_same(
        ROCModelSelector(make_pipeline(*steps, quick()), cv=2).fit(NUMBERS, Y), NUMBERS
    )


def test_a_step_that_cannot_be_converted_is_named():
    inner = make_column_transformer((FunctionTransformer(np.tanh), [0]))
    with pytest.raises(
        ValueError, match="'columntransformer__functiontransformer', a Fun"
    ):
        to_onnx(make_pipeline(inner, quick()).fit(NUMBERS, Y))
