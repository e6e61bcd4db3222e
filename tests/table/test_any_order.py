"""No order of the rows, fold or container changes how a column is read."""

import datetime
import pickle
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport
from sklearn_aucmlp._cv.reading import decide_readings
from sklearn_aucmlp._table.detection import detect_schema, learn_schema
from sklearn_aucmlp._table.target import check_target
from sklearn_aucmlp.export import to_onnx

pytestmark = pytest.mark.filterwarnings(
    "ignore:The model ignores", "ignore:Column", "ignore:Training", "ignore:The cut-off"
)


def day(number):
    return datetime.date(1990, 1, 1) + datetime.timedelta(number)


# Each spells a whole number as a cell. Many are close to the limit between two types.
CELLS = [
    int,
    lambda v: v / 8,
    lambda v: v**2,
    lambda v: 2**60 + v % 3,
    lambda v: f"{v * 7:,}",
    lambda v: f"${v * 7:,}" if v % 9 else "unknown",
    lambda v: f"{v}.5 {'CR' if v % 40 == 0 else ''}",
    lambda v: f"{v % 9}h {v % 60}m" if v % 3 else f"{v % 60}m",
    lambda v: f"{v}K" if v % 5 else f"see note-{v}",
    lambda v: f"V{v}" if v % 50 == 0 else f"{v}.1",
    lambda v: f"Ward {v}",
    lambda v: ["Yes", "yes", "NO", "no", "No."][v % 5],
    lambda v: (
        f"word{v % 7} and {chr(97 + v % 26)}{chr(97 + v % 23)} after {v % 90} days"
    ),
    lambda v: f"{day(v):%d/%m/%Y}",
    lambda v: f"{day(v % 13):%d/%m/%y}",
    lambda v: f"{day(v):%d %b %Y}" if v % 2 else f"{day(v):%m/%d/%Y} 10.30",
    lambda v: f"{day(v)} {v % 24}:00+0{1 + v % 2}:00",
    lambda v: f"{v % 25}:{v % 60:02}",
]
HEADERS = ["income", "id", "patient_no"]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    n_rows = draw(st.sampled_from([30, 120, 1100]))
    n_values = draw(st.sampled_from([12, n_rows // 3, n_rows, 45 * n_rows]))
    values = rng.choice(n_values, n_rows, replace=n_values < n_rows)
    cells = pd.Series(map(draw(st.sampled_from(CELLS)), values.tolist()))
    cells = cells.where(rng.random(n_rows) >= draw(st.sampled_from([0, 0.1])))
    y = rng.random(n_values)[values] < 0.5 if draw(st.booleans()) else values % 2 == 0
    y[:2] = False, True
    return cells.to_frame(draw(st.sampled_from(HEADERS))), y, values


def reader_of(X, y):
    reader = detect_schema(X, check_target(y, None, None, None)).reader(0)
    # An error quotes whichever cell it meets first.
    return "ambiguous" if "ambiguous" in reader.detail else reader


@settings(max_examples=max(settings().max_examples, 200))
@given(tables())
def test_the_order_of_the_rows_never_changes_the_reader(table):
    X, y, values = table
    expected = reader_of(X, y)
    for order in np.argsort(values), np.argsort(-values), np.argsort(y):
        assert reader_of(X.iloc[order], y[order]) == expected


def form(reader):
    """Return a reader without what it learns from its rows."""
    learnt = {"levels", "has_other_level", "expected_other", "expects_gaps"}
    learnt |= {"marks", "weights", "category"}
    fields = reader.__dataclass_fields__.keys() - learnt
    return type(reader), {name: getattr(reader, name) for name in fields}


@settings(max_examples=max(settings().max_examples, 120))
@given(tables())
def test_every_fold_reads_a_column_as_the_whole_table_does(table):
    X, y, values = table
    target = check_target(y, None, None, None)
    [reading] = decide_readings([AUCMLPClassifier()], X, target)
    whole = detect_schema(X, target).reader(0)
    for train, _ in KFold(3).split(X):
        rows = np.argsort(values)[train]
        types = reading.fold_model.column_types
        fold = detect_schema(X.iloc[rows], target.take(rows), types)
        assert form(fold.reader(0)) == form(whole)
        if whole.type in ("number", "date"):
            expected = detect_schema(X, target).read(X).numbers
            assert_array_equal(fold.read(X).numbers, expected)


@settings(max_examples=settings().max_examples // 4)
@given(tables())
def test_whatever_an_ignored_column_holds_changes_no_figure(table):
    ignored, y, values = table
    y[:4] = False, True, False, True  # enough of each class for two folds
    # Rows with the same value are copies, apart from any gaps in the ignored column.
    X = pd.DataFrame({"a": np.sin(values), "b": np.cos(values)})
    model = AUCMLPClassifier(2, n_networks=2, max_iter=2, random_state=0)
    expected = ROCReport.from_cross_validation(model, X, y, cv=2).metrics_
    model.set_params(column_types={ignored.columns.item(): "ignore"})
    found = ROCReport.from_cross_validation(model, ignored.join(X), y, cv=2).metrics_
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected))


def types(name, cells, y=None, groups=None):
    target = None if y is None else check_target(y, None, None, groups)
    return learn_schema(pd.DataFrame({name: cells}), target).describe()["type"].item()


@pytest.mark.parametrize(
    "name",
    [
        "income",
        "amount paid",
        "uric_acid",
        "Number of cells",
        "price index",
        3,
        "lipid",
        "prepaid",
        "Nr of units",
    ],
)
def test_a_sorted_measurement_is_kept(name):
    rng = np.random.default_rng(1)
    income = np.sort(rng.choice(100_000, 300, replace=False))
    assert types(name, income) == "number"
    assert types(name, income, income > 50_000, np.arange(300)) == "number"


@pytest.mark.parametrize(
    "name",
    [
        "id",
        "ID",
        "patient_no",
        "Lead Number",
        "Unnamed: 0",
        "CustomerId",
        "Order #",
        "Kundennummer",
        "Nr.",
        "N° dossier",
        "id_cliente",
        "index",
        "PATIENTID",
        "SK_ID_CURR",
        "patient_nbr",
        "MRN",
        "Número",
        "номер заказа",
        "订单编号",
    ],
)
def test_a_header_tells_a_sparse_key(name):
    rng = np.random.default_rng(1)
    key = rng.choice(10**7, 300, replace=False)
    assert types(name, key) == types(name, key.astype(str)) == "ignore"
    assert types(name, key + 0.5) == "number"


def test_keys_that_repeat_are_levels_or_people():
    rng = np.random.default_rng(1)
    shop = 1000 + 37 * rng.integers(20, size=900)
    assert types("shop_id", shop) == "category"
    assert types("visit number", rng.integers(1, 20, 900)) == "number"
    patient = np.arange(100).repeat(3)
    assert types("subject", patient, patient < 50) == "ignore"


def test_a_counter_in_a_sentence_is_not_used():
    cells = [f"this is {['first', 'later'][i % 2]} entry {i}" for i in range(200)]
    schema = learn_schema(pd.DataFrame({"a": cells}))
    assert len(schema.numeric) == 2  # the score and the number of words


@pytest.mark.parametrize(
    "pair",
    [
        ("HER2+", "HER2-"),
        ("ER+/PR+", "ER+/PR\u2212"),
        ("👍", "👎"),
        ("fine👍🏽", "fine👎🏽"),
        ("CRP ↑", "CRP ↓"),
        ("резус+", "резус-"),
        ("दिन", "दान"),
        ("கடி", "கடை"),
        ("อาหารดีมาก", "อาหารแย่มาก"),
    ],
)
def test_words_differ_by_their_signs_and_vowels(pair):
    rng = np.random.default_rng(1)
    y = rng.random(300) < 0.5
    filler = rng.choice([f"w{chr(97 + i)}" for i in range(26)], (300, 3))
    notes = [
        f"{a} {pair[int(k)]} {b}, {c}" for (a, b, c), k in zip(filler, y, strict=True)
    ]
    X = pd.DataFrame({"note": notes})
    model = AUCMLPClassifier(blend=False, random_state=0).fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.99


CODES = [2**60, 2**60 + 1, 2**60 + 2, None] * 25
QUICK = AUCMLPClassifier(blend=False, n_networks=2, random_state=0)


@pytest.mark.parametrize(
    "X",
    [
        pl.DataFrame({"a": CODES}),
        pl.DataFrame({"a": CODES}, {"a": pl.UInt64}),
        pa.table({"a": CODES}),
        pa.table({"a": pa.array(CODES).dictionary_encode()}),
        pd.DataFrame({"a": pd.array(CODES, "Int64")}),
        pd.DataFrame({"a": pd.array(CODES, "int64[pyarrow]")}),
        pd.DataFrame({"a": [code and str(code) for code in CODES]}),
    ],
)
@pytest.mark.parametrize("column_types", [None, {"a": "category"}])
def test_long_codes_with_a_gap_stay_apart(X, column_types):
    schema = learn_schema(X, None, column_types)
    assert schema.read(X).levels[:4, 0].tolist() == [0, 1, 2, 3]


RNG = np.random.default_rng(0)
AGE = RNG.uniform(20, 80, 200)
SICK = AGE + RNG.normal(0, 10, 200) > 50
BANDS = pd.DataFrame({"a": pd.cut(AGE, [0, 35, 50, 65, 99])})
VIEWS = pa.array(BANDS["a"].astype(str).tolist(), pa.string_view())


@pytest.mark.parametrize(
    "X",
    [
        pa.table({"a": VIEWS}),
        pa.record_batch({"a": VIEWS}),
        pd.DataFrame({"a": pd.arrays.ArrowExtensionArray(VIEWS)}),
        pa.table(BANDS),
        pa.table(BANDS.astype(pd.IntervalDtype("int64", "right"))),
    ],
)
def test_arrow_views_and_bands_go_through_folds(X):
    table = ROCReport.from_cross_validation(QUICK, X, SICK, cv=2).metrics_
    assert table["value"][table["metric"] == "auc"] > 0.8
    selector = ROCModelSelector(QUICK, cv=2).fit(X, SICK)
    assert roc_auc_score(SICK, selector.predict_proba(BANDS)[:, 1]) > 0.8


def test_no_code_of_ours_swaps_the_warning_filters_on_a_thread(monkeypatch):
    X = pd.DataFrame(
        {
            "note": [f"word{i % 7} and {chr(97 + i % 26)}x{i % 5}" for i in range(200)],
            "seen": [f"{day(i):%d/%m/%Y}" for i in range(200)],
        }
    )
    callers = set()

    class Watched(warnings.catch_warnings):
        def __enter__(self):
            if threading.current_thread() is not threading.main_thread():
                callers.add(sys._getframe(1).f_globals["__name__"])
            return super().__enter__()

    def use(_):
        selector = ROCModelSelector(QUICK, cv=KFold(2), n_jobs=2)
        with parallel_config("threading"):
            selector.fit(X, SICK, groups=np.arange(200) // 2)
        return pickle.loads(pickle.dumps(selector)).predict(X), to_onnx(selector)

    monkeypatch.setattr(warnings, "catch_warnings", Watched)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, range(4)))
    # pandas and scikit-learn swap the filters for an instant, in their checks of types.
    ours = ("sklearn_aucmlp", "sklearn.utils.parallel", "sklearn.linear_model")
    assert not [name for name in callers if name.startswith(ours)]
