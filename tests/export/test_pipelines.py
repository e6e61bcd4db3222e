"""Exported pipelines, run by the real ONNX Runtime against Python."""

import sys

import numpy as np
import onnx
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import feature_selection as selection
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.export import onnx_inputs, to_onnx
from sklearn_aucmlp.export._steps import STEPS

if sys.version_info >= (3, 15):
    pytest.importorskip("onnxruntime", reason="it has no wheels for this Python")
import onnxruntime

# The rows are meant to be odd, and both libraries warn of that.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

N_ROWS = 120
RNG = np.random.default_rng(0)
NUMBERS = {
    "blood pressure": RNG.normal(120, 15, N_ROWS),
    "count": RNG.poisson(1.0, N_ROWS).astype(float),  # ties and zeros
    "dose": RNG.choice([-0.5, 0.0, 0.1, 2.5], N_ROWS, p=[0.3, 0.3, 0.35, 0.05]),
    "constant": np.full(N_ROWS, 3.0),
}
TEXT = {
    "ward": RNG.choice(
        ["a", "b", "None", "é", "?"], N_ROWS, p=[0.4, 0.3, 0.2, 0.05, 0.05]
    ),
    "sex": RNG.choice(["f", "m"], N_ROWS),
}
Y = (
    (NUMBERS["blood pressure"] - 120) / 8
    + NUMBERS["count"]
    + (TEXT["ward"] == "a")
    + RNG.normal(size=N_ROWS)
) > 1.5
ODD_NUMBERS = [0.0, -0.0, -1.0, 1e6, -1e6, np.nan, np.inf, -np.inf]
ODD_TEXT = ["unseen", "A", "", "?", "nan", np.nan, None]


def as_array(columns):
    return np.column_stack([np.array(cells, float) for cells in columns.values()])


def as_pandas(columns, gap=np.nan, dtype=object):
    """Return a frame with `gap` for the missing text. Pass ... to keep each kind."""

    def column(name, cells):
        if name not in TEXT:
            return np.array(cells, float)
        if gap is not ...:
            cells = [gap if pd.isna(cell) else cell for cell in cells]
        return pd.Series(cells, dtype=object).astype(dtype)

    return pd.DataFrame({name: column(name, cells) for name, cells in columns.items()})


def as_polars(columns):
    return pl.DataFrame(
        {
            name: [None if pd.isna(cell) else cell for cell in cells]
            for name, cells in columns.items()
        }
    )


CONTAINERS = {
    "array": as_array,
    "NaN": as_pandas,
    "None": lambda columns: as_pandas(columns, None),
    "NA": lambda columns: as_pandas(columns, dtype="string"),
    "category": lambda columns: as_pandas(columns, dtype="category"),
    "polars": as_polars,
}


def training_rows(columns, with_gaps):
    cells = {name: values.tolist() for name, values in columns.items()}
    for offset, name in enumerate(list(cells)[:2] if with_gaps else []):
        cells[name][offset::10] = [np.nan] * (N_ROWS // 10)
    return cells


def odd_rows(columns):
    """Return some rows of fit, a row of zeros, and rows with one odd cell each."""
    rows = pd.DataFrame(columns).head(4).to_dict("records")
    rows.append({**rows[0], **dict.fromkeys(NUMBERS.keys() & columns.keys(), 0.0)})
    for name in columns:
        odd = ODD_TEXT if name in TEXT else ODD_NUMBERS
        rows += [{**rows[1], name: value} for value in odd]
    return {name: [row[name] for row in rows] for name in columns}


def quick():
    return AUCMLPClassifier(blend=False, n_networks=2, max_iter=8, random_state=0)


def run(model, X):
    """Return the labels and probabilities that ONNX Runtime gives."""
    exported = to_onnx(model)
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported.SerializeToString(), options)
    return session.run(None, onnx_inputs(model, X))


def assert_same(model, X):
    """Compare row by row, since one row that Python refuses spoils a whole call."""
    labels, probabilities = run(model, X)
    expected = np.full((len(X), 2), np.nan)
    for i in range(len(X)):
        try:
            expected[i] = model.predict_proba(X[i : i + 1])[0]
        except (ValueError, TypeError):
            continue
    assert_allclose(probabilities, expected, rtol=0, atol=1e-7)
    is_scored = ~np.isnan(expected[:, 1])
    assert len(set(expected[is_scored, 1])) > 1
    scored = X.filter(is_scored) if isinstance(X, pl.DataFrame) else X[is_scored]
    assert_array_equal(labels[is_scored], model.predict(scored))
    return expected[:, 1]


TREE = DecisionTreeClassifier(max_depth=3, random_state=0)  # accepts NaN
LENIENT = OneHotEncoder(handle_unknown="ignore")
UNKNOWN = {"handle_unknown": "use_encoded_value"}
CLIPPING = [MaxAbsScaler(clip=True)] if "clip" in MaxAbsScaler().get_params() else []

ON_NUMBERS_WITH_GAPS = [
    FunctionTransformer(),
    StandardScaler(),
    StandardScaler(with_mean=False),
    StandardScaler(with_std=False),
    RobustScaler(),
    RobustScaler(with_centering=False, quantile_range=(10, 90), unit_variance=True),
    RobustScaler(with_scaling=False),
    MinMaxScaler(),
    MinMaxScaler((-2, 5), clip=True),
    MaxAbsScaler(),
    *CLIPPING,
    SimpleImputer(),
    SimpleImputer(strategy="median", add_indicator=True),
    SimpleImputer(strategy="constant", fill_value=-9, missing_values=pd.NA),
    selection.VarianceThreshold(),
    selection.SelectFromModel(TREE),
]
ON_NUMBERS = [
    FunctionTransformer(validate=True),
    PCA(3),
    PCA(1, whiten=True),
    PCA(3, whiten=True),
    TruncatedSVD(2, random_state=0),
    SimpleImputer(missing_values=0, add_indicator=True),
    SimpleImputer(missing_values=3),  # drops the constant column
    SimpleImputer(missing_values=3, keep_empty_features=True),
    selection.SelectKBest(k=1),  # keeps only the first column
    selection.SelectKBest(k=2).set_output(transform="pandas"),
    selection.SelectPercentile(percentile=50),
    selection.SelectFpr(),
    selection.SelectFdr(),
    selection.SelectFwe(),
    selection.GenericUnivariateSelect(mode="k_best", param=2),
    selection.RFE(RidgeClassifier()),
    selection.RFECV(RidgeClassifier(), cv=2),
    selection.SequentialFeatureSelector(RidgeClassifier(), cv=2),
]
ON_CATEGORIES = [
    OneHotEncoder(),
    LENIENT,
    OneHotEncoder(drop="first", handle_unknown="ignore", sparse_output=False),
    OneHotEncoder(drop="if_binary", min_frequency=10, handle_unknown="warn"),
    OneHotEncoder(drop="first", max_categories=3, handle_unknown="infrequent_if_exist"),
    OrdinalEncoder(),
    OrdinalEncoder(**UNKNOWN, unknown_value=-1, encoded_missing_value=-2),
    OrdinalEncoder(**UNKNOWN, unknown_value=np.nan, min_frequency=10),
    TargetEncoder(),
    TargetEncoder(smooth=5.0),
]
CATEGORIES = {"ward": TEXT["ward"], "dose": NUMBERS["dose"], "sex": TEXT["sex"]}
CODES = {
    "count": NUMBERS["count"],
    "dose": NUMBERS["dose"],
    "constant": NUMBERS["constant"],
}

# Each case is a step, its columns, their containers, and whether fit sees gaps.
CASES = [
    *(
        (step, NUMBERS, ["array", "NaN", "polars"], True)
        for step in ON_NUMBERS_WITH_GAPS
    ),
    *((step, NUMBERS, ["array", "NaN"], False) for step in ON_NUMBERS),
    *(
        (step, CODES, ["array"], gaps)
        for step in ON_CATEGORIES
        for gaps in (False, True)
    ),
    *(
        (step, CATEGORIES, ["NaN", "None", "category", "polars"], gaps)
        for step in ON_CATEGORIES
        for gaps in (False, True)
    ),
]


def describe(argument):
    return "+".join(argument) if isinstance(argument, dict | list) else repr(argument)


def test_every_listed_step_has_a_case():
    assert {type(step) for step, *_ in CASES} == set(STEPS)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn.feature_selection")
@pytest.mark.parametrize(("step", "columns", "containers", "gaps"), CASES, ids=describe)
def test_each_step_gives_the_risks_of_python(step, columns, containers, gaps):
    for container in map(CONTAINERS.get, containers):
        X = container(training_rows(columns, gaps))
        model = make_pipeline(clone(step), quick()).fit(X, Y)
        assert_same(model, container(odd_rows(columns)))


def imputing(**params):
    imputer = SimpleImputer(**{"strategy": "most_frequent", **params})
    return make_pipeline(imputer, clone(LENIENT), quick())


@pytest.mark.parametrize(
    ("params", "container", "gaps"),
    [
        ({}, "NaN", True),
        ({"add_indicator": True}, "category", True),
        ({"strategy": "constant"}, "NaN", True),
        ({}, "polars", False),
        ({"missing_values": None}, "None", True),
        ({"missing_values": None}, "polars", True),
        ({"missing_values": "?"}, "NaN", False),
        ({"missing_values": ""}, "NaN", False),
        *(({"missing_values": pd.NA}, each, True) for each in list(CONTAINERS)[1:]),
    ],
    ids=repr,
)
def test_imputed_text_with_each_kind_of_gap_later(params, container, gaps):
    X = CONTAINERS[container](training_rows(TEXT, gaps))
    model = imputing(**params).fit(X, Y)
    for later in list(CONTAINERS.values())[1:]:
        assert_same(model, later(odd_rows(TEXT)))


@pytest.mark.parametrize("gap", [np.nan, None, ""])
def test_an_encoder_knows_only_the_kind_of_gap_that_it_saw(gap):
    X = as_pandas(training_rows(TEXT, True), gap)
    model = make_pipeline(OneHotEncoder(), quick()).fit(X, Y)
    later = pd.DataFrame({"ward": ["a", np.nan, None, ""], "sex": "f"}, dtype=object)
    assert np.isnan(assert_same(model, later)).sum() == 2


def test_a_caller_writes_the_gap_of_fit_as_empty_text():
    for container, missing_values in ("NaN", np.nan), ("polars", None):
        X = CONTAINERS[container](training_rows(TEXT, True))
        model = imputing(missing_values=missing_values).fit(X, Y)
        session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
        inputs = {"ward": [[""]], "sex": [[X["sex"][0]]]}
        assert_allclose(session.run(None, inputs)[1], model.predict_proba(X[:1]))


@pytest.mark.parametrize(
    "later",
    [
        [PCA(2)],
        [MinMaxScaler(clip=True)],
        [SimpleImputer()],
        [selection.SelectKBest(k=1)],
        [make_column_transformer(("passthrough", [-1, -2]))],
    ],
    ids=repr,
)
def test_a_refused_row_gives_nan_whatever_follows(later):
    steps = OneHotEncoder(sparse_output=False), *map(clone, later)
    model = make_pipeline(*steps, quick()).fit(as_pandas(TEXT), Y)
    risks = assert_same(
        model, as_pandas({"ward": ["a", "b", "new"], "sex": list("fmf")})
    )
    assert_array_equal(np.isnan(risks), [False, False, True])


NUMERIC = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
IMPUTED = make_pipeline(SimpleImputer(strategy="most_frequent"), LENIENT)


@pytest.mark.parametrize(
    "step",
    [
        make_column_transformer(
            (NUMERIC, ["blood pressure", "count"]), (LENIENT, ["ward", "dose"])
        ),
        make_column_transformer((IMPUTED, ["ward", "count"]), (NUMERIC, ["dose"])),
        make_column_transformer(
            (PCA(1), slice("dose", "constant")),
            (OrdinalEncoder(**UNKNOWN, unknown_value=-1), [4]),
            ("drop", ["count"]),
            (StandardScaler(), slice(2)),
            (Binarizer(), []),
        ).set_params(transformer_weights={"pca": 0.1}),
        make_column_transformer(
            (NUMERIC, make_column_selector(dtype_include="number")),
            remainder="passthrough",
        ).set_output(transform="pandas"),
        make_column_transformer(
            (TargetEncoder(), np.arange(6) > 3),
            (make_pipeline(MinMaxScaler(), LENIENT), pd.Index(["dose"])),
            remainder=RobustScaler(),
        ),
    ],
)
def test_a_column_transformer(step):
    columns = NUMBERS | TEXT
    model = make_pipeline(step, quick()).fit(as_pandas(training_rows(columns, True)), Y)
    assert_same(model, as_pandas(odd_rows(columns)))


def test_steps_around_or_inside_a_selector():
    X, steps = as_array(NUMBERS), (StandardScaler(), PCA(3), "passthrough")
    for model in (
        make_pipeline(*steps, ROCModelSelector(quick(), cv=2)),
        ROCModelSelector(make_pipeline(*steps, quick()), cv=2),
    ):
        assert_same(model.fit(X, Y), as_array(odd_rows(NUMBERS)))


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler(), MaxAbsScaler()])
@pytest.mark.parametrize("unit", [1e-50, 1e50])
def test_a_lone_column_beyond_float32_survives_the_optimiser(scaler, unit):
    X = unit * as_array(NUMBERS)[:, :1]
    assert_same(make_pipeline(scaler, PCA(), quick()).fit(X, Y), X[:20])


def test_an_array_of_text():
    X = as_pandas(TEXT).to_numpy()
    assert_same(make_pipeline(LENIENT, quick()).fit(X, Y), X[:20])


def test_one_hot_tables_do_not_grow_with_the_square_of_the_levels():
    X = pd.DataFrame({"shop": [f"shop {i}" for i in range(2000)]})
    encoder = make_pipeline(LENIENT, TruncatedSVD(2, random_state=0))
    model = make_pipeline(encoder, quick()).fit(X, np.arange(2000) % 2)
    assert to_onnx(model).ByteSize() < 2000**2 / 10


class Doubler(StandardScaler):
    def transform(self, X):
        return 2 * super().transform(X)


@pytest.mark.parametrize(
    "step",
    [
        Binarizer(),
        Normalizer(),
        PolynomialFeatures(),
        KMeans(2, random_state=0),
        QuantileTransformer(n_quantiles=100),
        KNNImputer(),
        PCA(),  # of which one component is rounding error
        FunctionTransformer(np.tanh),
        make_union(StandardScaler()),
        Doubler(),
    ],
    ids=repr,
)
def test_any_other_step_is_refused_by_name(step):
    inner = make_column_transformer((step, [0, 3]))
    model = make_pipeline(inner, quick()).fit(as_array(NUMBERS), Y)
    kind = type(step).__name__
    with pytest.raises(
        ValueError, match=f"'columntransformer__{kind.lower()}', a {kind}"
    ):
        to_onnx(model)


TWO_GAPS = {"ward": ["a", "b", "a", None, np.nan] * 24}
MOSTLY_NULL = {"ward": ["a", "b", None, None, None] * 24}
WARD_AND_DOSE = {"ward": TEXT["ward"], "dose": NUMBERS["dose"]}


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (imputing(), as_polars(training_rows(TEXT, True)), "onehot.*nan and None"),
        (imputing(), as_pandas(training_rows(TEXT, True), None), "onehot.*pandas.NA"),
        (imputing(), as_polars(MOSTLY_NULL), "simpleimputer.*pandas.NA"),
        (imputing(missing_values=None), as_pandas(WARD_AND_DOSE), "imputer.*pandas.NA"),
        (imputing(strategy="constant"), as_pandas(WARD_AND_DOSE), "onehot.*fill_value"),
        (imputing()[1:], as_pandas(TWO_GAPS, ...), "onehot.*None and nan"),
        (
            imputing()[1:],
            as_pandas(WARD_AND_DOSE).to_numpy(),
            "onehot.*text and as num",
        ),
        (imputing()[1:], 2**60 + np.arange(N_ROWS)[:, None] % 3, "onehot.*exactly"),
        (
            imputing()[1:],
            pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2021-01-01"] * 60)}),
            "onehot.*Convert the column to text",
        ),
    ],
)
def test_what_one_input_cannot_hold_is_refused_by_name(model, X, message):
    model.fit(X, Y)
    with pytest.raises(ValueError, match=message):
        to_onnx(model)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("mark", [-99.9, 1e20, 99_999_999])
@pytest.mark.parametrize("later", [None, OneHotEncoder(handle_unknown="ignore")])
def test_a_mark_for_gaps_that_float32_rounds_is_filled(dtype, convert, mark, later):
    doses = np.where(Y, mark, NUMBERS["dose"])
    X = convert(np.column_stack([doses, NUMBERS["count"]]).astype(dtype))
    imputer = SimpleImputer(missing_values=mark, add_indicator=True)
    network = AUCMLPClassifier(4, n_networks=2, random_state=0)
    model = make_pipeline(imputer, clone(later, safe=False), network).fit(X, Y)
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    exported = session.run(None, onnx_inputs(model, X))[1]
    assert_allclose(exported, model.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler(), RobustScaler()])
def test_levels_of_numbers_that_were_scaled_in_float32_are_refused(scaler):
    X = np.column_stack([NUMBERS["dose"], NUMBERS["count"]]).astype(np.float32)
    network = AUCMLPClassifier(4, n_networks=2, random_state=0)
    model = make_pipeline(scaler, OneHotEncoder(handle_unknown="ignore"), network)
    with pytest.raises(ValueError, match="computed in float32"):
        to_onnx(model.fit(X, Y))
