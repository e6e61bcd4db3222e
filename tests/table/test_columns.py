"""What each column of a frame becomes, and how values and names are matched.

These tests read tables without training. test_csv_files.py goes on to predictions.
"""

import datetime
import pickle
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold

from sklearn_aucmlp._table import levels
from sklearn_aucmlp._table.schema import Schema, learn_schema

pytestmark = pytest.mark.filterwarnings("error")


def learn(X):
    """Learn a schema, read its rows as a fit does, and take it through its state."""
    schema = learn_schema(X, None)
    schema.read(X)
    return Schema.from_state(schema.to_state())


def matched(schema, X):
    """Return the level that each row of the only category gets, None for missing."""
    (known,) = schema.categories.values()
    return [[*known, None][level] for level in schema.read(X).levels[:, 0]]


@pytest.mark.parametrize(
    "values",
    [
        ["round", "oval", "irregular"],
        ["+", "-", "none"],
        ["Jan", "Feb", "May"],
        ["1st", "2nd", "3rd"],
        ["<= 60", "> 60"],
        ["0-2", "3-5", "9-11", "12-14", "5-Sep"],
        ["1990-94", "1995-99"],
        ["0.2 mg", "1.0 mg", "5.0 mg", "placebo"],
        ["$11-$25k", ">$50k"],
        ["1", "2a", "2b"],
        ["9" * 5000, "none"],
        [f"c{i}" for i in range(30)],
        [f"{i}_type" for i in range(30)],
    ],
)
def test_text_is_a_category(library, values):
    X = library.frame({"a": values * 3})
    assert matched(learn(X), X) == values * 3


NUMBERS = [
    *("{}", " {}.5 ", "{},5", "1,{:03}.50", "1.{:03},50", "1 {:03}", "1'{:03}"),
    *("{}%", "{} %", "${}", "-${}", "{},50 €", "USD {}", "({})", "\u2212{}", "{}E-3"),
    *("{} kg", "{}.5mg/dL", "{}°C", "<{}", "1{:02}/80", '="{}"'),
]
DATES = [
    *("2020-01-{:02}", "{}/1/2020", "1/{}/20", "{:02}.01.2020", "2020/1/{}"),
    *("{}-Jan-20", "{} January 2020", "Jan {}, 2020", "Mon, {} Sep 2020", "{}JAN2020"),
    *("2020-01-{:02}T10:00:00Z", "1/{}/2020 3:05 PM", "{}. März 2020", "2020年1月{}日"),
    *("20{:02}-03", "Mar-{:02}", "10:{:02}"),
]


@pytest.mark.parametrize(
    ("spelling", "message"),
    [
        *((each, "mostly numbers.*decimal=") for each in NUMBERS),
        *((each, "dates or times.*days since") for each in DATES),
    ],
)
def test_numbers_and_dates_as_text_are_refused_unless_marked(
    library, spelling, message
):
    X = library.frame({"dose": [spelling.format(i) for i in range(1, 13)] * 5})
    with pytest.raises(ValueError, match=f"Column 'dose'.*{message}.*\"category\""):
        learn(X)
    assert len(learn(library.mark(X, "dose")).categories[0]) == 12


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["0", "1", "1", "?"], r"mostly numbers, such as '\?' among numbers"),
        (["dose", "1", "2"], "'dose' is the column's name.*skiprows"),
        (["0", "1", "1", "unknown"], "mostly numbers.*'unknown' among"),
        ([*map(str, range(12)), *["not done"] * 50], "mostly numbers"),
        ([f"P-{i}" for i in range(50)] + [None] * 50, "distinct in nearly every row"),
        ([f"P-{i % 5000}" for i in range(5100)], "'P-0'.*identifier"),
    ],
)
def test_other_text_that_is_no_category(library, values, message):
    X = library.frame({"dose": values})
    with pytest.raises(ValueError, match=f"Column 'dose'.*{message}"):
        learn(X)
    assert list(learn(library.mark(X, "dose")).categories) == [0]


@pytest.mark.parametrize("values", [[1.5, 2, "n.d."], [b"1.5", b"2", b"x"]])
def test_numbers_among_other_objects_are_refused(values):
    with pytest.raises(ValueError, match="mostly numbers"):
        learn(pd.DataFrame({"dose": values}))


def test_a_tiny_table_has_no_identifiers(library):
    assert list(learn(library.frame({"a": list("wxyz")})).categories) == [0]


def test_too_many_levels_or_columns_are_refused(library, monkeypatch):
    monkeypatch.setattr(levels, "MAX_LEVELS", 2)
    with pytest.raises(ValueError, match="'a' has 3 categories; the limit is 2"):
        learn(library.frame({"a": list("xyz")}))
    for kind in (sparse.csr_array, sparse.coo_array):
        with pytest.raises(ValueError, match="columns; the limit is 16,777,216"):
            learn(kind((200, 2**28)))


@pytest.mark.parametrize(
    ("in_fit", "later"),
    [
        (["irregular", "round"], [" Irregular", "ROUND\xa0"]),
        (["very low", "café"], ["Very  Low", "cafe\u0301"]),
        ([1, 2], [1.0, 2.0]),
        ([1.0, 2.5], ["1", " 2.50"]),
        (["007", "8"], [7, 8]),
        ([2**60, 2**60 + 1], [str(2**60), str(2**60 + 1)]),
        ([0.1, 0.7], np.float32([0.1, 0.7])),
        (np.float32([0.1, 0.7]), [0.1, 0.7]),
        ([Decimal("1.0"), Decimal("2.5")], [Decimal("1.00"), Decimal("2.50")]),
        ([True, False], ["true", "FALSE"]),
        (["True", "False"], [True, False]),
        (["(0, 30]", "(30, inf]"], ["(0.0, 30.0]", "(30.0, inf]"]),
        (
            [datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)],
            [datetime.datetime(2020, 1, 1), datetime.datetime(2020, 1, 2)],
        ),
    ],
)
def test_levels_match_across_spellings_and_types(library, in_fit, later):
    X = library.mark(library.frame({"a": in_fit}), "a")
    schema = learn(X)
    expected = matched(schema, X)
    assert len(set(expected) - {None}) == 2
    assert matched(schema, library.frame({"a": later})) == expected
    assert matched(schema, library.frame({"a": later[1:]})) == expected[1:]


def test_intervals_match_by_their_edges():
    X, later = (
        pd.DataFrame({"age": pd.cut([10, 50], [0, edge, 90])}) for edge in (30, 30.0)
    )
    assert matched(learn(X), later) == ["(0, 30]", "(30, 90]"]


def test_levels_that_look_alike_stay_apart_and_are_told(library):
    X = library.frame({"gene": ["AA", "Aa", "aa", "b"] * 25})
    with pytest.warns(UserWarning, match="'gene'.*'AA', 'Aa', 'aa'.*kept apart"):
        schema = learn(X)
    assert matched(schema, X)[:4] == ["AA", "Aa", "aa", "b"]
    with pytest.warns(UserWarning, match="'gene'.*no single category.*'aA'"):
        found = matched(schema, library.frame({"gene": ["aA", *["B"] * 99]}))
    assert found[:2] == [None, "b"]


@pytest.mark.parametrize(("n_new", "n_old"), [(1, 0), (1, 5), (5, 95), (40, 9960)])
def test_an_unseen_level_is_missing_and_told(library, n_new, n_old):
    schema = learn(library.frame({"shape": ["oval", "round"] * 100}))
    later = library.frame({"shape": ["star"] * n_new + ["oval"] * n_old})
    with pytest.warns(UserWarning, match=f"'shape'.*'star'.*in {n_new} of") as told:
        assert matched(schema, later) == [None] * n_new + ["oval"] * n_old
    assert [each.filename for each in told] == [__file__]


@pytest.mark.parametrize("n_folds", [2, 5, 10])
def test_rare_levels_are_quiet_in_cross_validation(library, n_folds):
    sites = np.array([f"site {i}" for i in np.random.default_rng(0).zipf(2, 400)])
    n_unseen = 0
    for train, test in KFold(n_folds).split(sites):
        schema = learn(library.frame({"a": sites[train]}))
        n_unseen += matched(schema, library.frame({"a": sites[test]})).count(None)
    assert n_unseen > 5


@pytest.mark.parametrize(
    ("in_fit", "later", "message"),
    [
        (["yes", "no"], [True, False], "holds booleans.*were text"),
        (["yes", "no"], [1, 0], "holds numbers.*were text"),
        ([1, 2], ["yes", "no"], "holds text.*were numbers"),
        (["yes", "no"], [[1], [2]], "lists"),
    ],
)
def test_a_column_that_cannot_match_is_refused(library, in_fit, later, message):
    schema = learn(library.mark(library.frame({"a": in_fit}), "a"))
    with pytest.raises(ValueError, match=f"Column 'a'.*{message}"):
        schema.read(library.frame({"a": later}))


@pytest.mark.parametrize("word", ["", " ", "?", "NA", "n/a", "#N/A", "NULL", "nan"])
def test_words_for_missing_are_missing(library, word):
    schema = learn(library.frame({"a": ["x", "y", word], "b": [1, 2, 3]}))
    assert schema.categories[0].tolist() == ["x", "y"]
    table = schema.read(library.frame({"a": [word], "b": [word]}))
    assert table.levels.tolist() == [[2]]
    assert np.isnan(table.numbers).all()


def test_na_beside_empty_cells_is_a_level(library):
    X = library.frame({"region": ["EU", "NA", None]})
    assert matched(learn(X), X) == ["EU", "NA", None]


def test_booleans_may_come_as_text(library):
    frames = [
        library.frame({"a": values})
        for values in ([True, False, None], ["TRUE", " false", "?"], [1, 0, None])
    ]
    for X in frames:
        for later in frames:
            assert_array_equal(learn(X).read(later).numbers, [[1], [0], [np.nan]])
    with pytest.raises(ValueError, match=r"'a'.*empty in fit.*'yes' among"):
        learn(frames[0]).read(library.frame({"a": ["1", "yes"]}))


def test_a_text_column_that_was_empty_in_fit_is_ignored(library):
    X = library.frame({"note": [None, None, "late"], "b": [1, 2, 3]})
    with pytest.warns(UserWarning, match="'note'.*'late'.* count as missing"):
        assert_array_equal(learn(X[:2]).read(X[2:]).numbers, [[np.nan, 3]])


def test_numbers_of_all_types_keep_their_values_and_places():
    values = [1, 0, None]
    types = ["Int8", "Int64", "UInt64", "Int128", "Float32", "Boolean", "Float64"]
    series = [pl.Series(each, values).cast(getattr(pl, each)) for each in types]
    series.insert(2, pl.Series("decimal", values).cast(pl.Decimal(9, 2)))
    series.insert(3, pl.Series("text", list("xyz")))
    wide = pl.DataFrame(series)
    narrow = wide.drop("Int128")
    frames = [wide, *(wide.select(each) for each in types), narrow.to_arrow()]
    frames += [wide.select("Boolean", "Int8"), wide.select("Boolean", "Float32")]
    frames += [narrow.to_pandas(use_pyarrow_extension_array=b) for b in (True, False)]
    frames += [narrow.to_pandas().convert_dtypes()]
    for X in frames:
        numbers = learn(X).read(X).numbers
        assert numbers.dtype.kind == "f"
        assert_array_equal(numbers.T, [[1, 0, np.nan]] * numbers.shape[1])
    X = pl.DataFrame({"a": np.float32([0.5]), "b": np.int32([2**24 + 1])})
    for each in (X, X.to_pandas()):
        assert learn(each).read(each).numbers.tolist() == [[0.5, 2**24 + 1]]


def test_named_polars_categories_are_read():
    named = pl.Categorical(pl.Categories("ward"))
    X = pl.DataFrame({"ward": pl.Series(["2", "1"], dtype=named)})
    assert matched(learn(X), X) == ["2", "1"]


def test_an_arrow_table_has_its_named_index_as_a_column():
    frame = pd.DataFrame({"age": [50, 30, 41], "dose": [1, 2, 3]})
    X = pa.Table.from_pandas(frame.set_index("age"))
    assert learn(X).names == ["dose", "age"]
    assert learn(X).read(X).numbers.tolist() == [[1, 50], [2, 30], [3, 41]]
    shuffled = pa.RecordBatch.from_pandas(frame.iloc[[2, 0, 1]])
    assert learn(shuffled).names == ["age", "dose"]


class ForeignFrame:
    """The frame of a library that the package does not know."""

    def __init__(self, columns):
        self.columns, self.shape = list(columns), (1, len(columns))

    def __array__(self, dtype=None, copy=None):
        return np.ones(self.shape)


def named(*names, make=pd.DataFrame):
    return make({name: [1.0] for name in names})


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, ForeignFrame])
@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["b", "a"], "must be in the same order"),
        (["B", "A"], "must be in the same order"),
        (["a"], "yet now missing:\n- b"),
        (["a", "b", "target"], "unseen at fit time:\n- target"),
        (["a;b"], "sep=';'"),
    ],
)
def test_other_names_are_refused(make, names, message):
    schema = learn(named("a", "b", make=make))
    with pytest.raises(ValueError, match=message):
        schema.read(named(*names, make=make))


@pytest.mark.parametrize(
    "names",
    [
        [0, 1],
        [7, 3],
        ["a", 1],
        ["a", "A"],
        [("x", 1), ("x", 2)],
        [pd.Timestamp("2020-01-01"), pd.Timestamp("2020-01-02")],
        [np.nan, 1.5],
    ],
)
def test_names_of_any_type_are_checked_and_saved_plainly(names):
    schema = learn(named(*names))
    with pytest.raises(ValueError, match="same order"):
        schema.read(named(*names[::-1]))
    assert b"pandas" not in pickle.dumps(schema.to_state())


def test_names_match_apart_from_case_spaces_and_type(library):
    later = named("AGE ", " blood  Pressure", make=library.frame)
    assert learn(named("age", "blood pressure")).read(later).numbers.shape == (1, 2)
    later = named("0", "1", make=library.frame)
    assert learn(named(0, 1)).read(later).numbers.shape == (1, 2)


def test_duplicate_names_are_read_by_position():
    X = pd.DataFrame([[1, "x", 2]], columns=["a", "a", "a"])
    assert learn(X).read(X).numbers.tolist() == [[1, 2]]
    with pytest.raises(ValueError, match="2 columns, but fit had 3"):
        learn(X).read(X.iloc[:, :2])


@pytest.mark.parametrize(
    ("X", "later", "message"),
    [
        (named("a"), np.ones((1, 1)), "does not have valid feature names"),
        (named("a"), named(0), "does not have valid feature names"),
        (np.ones((1, 1)), named("a"), "fitted without feature names"),
        (named(0), named("a"), "fitted without feature names"),
        (named(1, 2), named(0, 1), "taken by position"),
    ],
)
def test_names_on_one_side_only_are_told(X, later, message):
    with pytest.warns(UserWarning, match=message):
        learn(X).read(later)


@pytest.mark.parametrize("name", ["Unnamed: 0", "", "ID", "patient_id", "PassengerId"])
def test_row_numbers_are_told(library, name):
    with pytest.warns(UserWarning, match=f"{name!r}.*row number.*index_col"):
        learn(library.frame({name: range(20), "lipid": range(20)}))
    assert learn(library.frame({name: [1, 2] * 10, "b": range(20)})).n_columns == 2


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.Series({"a": 1.0, "b": "x"}), r"Series.*iloc\[\[i\]\]"),
        (pl.Series([1.0, 2.0]), "Series.*to_frame"),
        ([{"a": 1.0, "b": "x"}], r"list of dicts.*DataFrame\(X\)"),
        ({"a": 1.0, "b": "x"}, r"dict.*DataFrame\(\[X\]\)"),
        (pl.LazyFrame({"a": [1.0]}), r"X\.collect\(\)"),
        (np.zeros(2, [("a", float)]), "structured array.*DataFrame"),
        ("patients.csv", "read_csv"),
    ],
)
def test_what_is_no_table_gets_a_remedy(X, message):
    with pytest.raises(ValueError, match=message):
        learn(X)
    for fitted in (named("a", "b"), pd.DataFrame({"a": [1], "b": ["x"]})):
        with pytest.raises(ValueError, match=message):
            learn(fitted).read(X)


@pytest.mark.parametrize("n_rows", [2, 40_000])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array, pd.DataFrame])
def test_infinity_is_named_by_its_column(convert, n_rows):
    X = np.full((n_rows, 3), np.nan)
    X[-1, 1] = -np.inf
    with pytest.raises(ValueError, match="Column 1 of X contains infinity"):
        learn(convert(X))


@pytest.mark.parametrize("value", ["red", datetime.date(2020, 1, 1)])
@pytest.mark.parametrize("convert", [list, lambda rows: np.array(rows, object)])
def test_text_in_an_array_is_named_by_its_column(convert, value):
    with pytest.raises(ValueError, match=r"Column 1 of X holds text.*data frame"):
        learn(convert([[1.0, value]]))


def test_a_list_of_rows_may_hold_any_missing_value():
    rows = [[1, None, pd.NA, np.nan]]
    assert_array_equal(learn(rows).read(rows).numbers, [[1, np.nan, np.nan, np.nan]])


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame])
def test_a_float32_table_is_not_copied(convert):
    numbers = np.ones((50_000, 20), np.float32)
    X = convert(numbers)
    tracemalloc.start()
    try:
        learn(X)
        assert tracemalloc.get_traced_memory()[1] < numbers.nbytes / 10
    finally:
        tracemalloc.stop()
