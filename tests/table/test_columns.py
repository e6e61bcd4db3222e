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

from sklearn_aucmlp import AUCMLPClassifier, ScorecardClassifier
from sklearn_aucmlp._table.detection import learn_schema
from sklearn_aucmlp._table.schema import Schema

pytestmark = pytest.mark.filterwarnings("error")


def learn(X, **column_types):
    """Learn a schema, read its rows as a fit does, and take it through its state."""
    schema = learn_schema(X, None, column_types)
    schema.read(X)
    return Schema.from_state(pickle.loads(pickle.dumps(schema.to_state())))


def matched(schema, X):
    """Return the level that each row of the first column gets, or None for none."""
    known = schema.readers[0].levels
    return [[*known, None, None][level] for level in schema.read(X).levels[:, 0]]


@pytest.mark.parametrize(
    "values",
    [
        ["round", "oval", "irregular"],
        ["+", "-", "none"],
        ["Jan", "Feb", "May"],
        ["1st", "2nd", "3rd"],
        ["0-2", "3-5", "9-11", "12-14", "5-Sep"],
        ["1990-94", "1995-99"],
        ["0.2 mg", "1.0 mg", "5.0 mg", "placebo"],
        ["$11-$25k", ">$50k"],
        ["<=2cm", ">2cm"],
        ["1", "2a", "2b"],
        ["1", "3", "2a", "2b", "4s"],
        ["V57", "V58", "E885", *(f"250.{i}" for i in range(1, 40, 2))],
        [f"{i}xx" for i in range(600, 630)],
        ["9" * 5000, "none"],
        [f"c{i}" for i in range(30)],
        [f"{i}_type" for i in range(30)],
    ],
)
def test_text_is_a_category(library, values):
    X = library.frame({"a": values * 5})
    assert matched(learn(X), X) == values * 5


def test_a_tiny_table_has_no_identifiers(library):
    assert learn(library.frame({"a": list("wxyz")})).describe()["type"] == "category"


def test_too_many_levels_or_columns_are_refused():
    with pytest.raises(ValueError, match="100,001 categories; the limit is 100,000"):
        learn(pd.DataFrame({"a": range(100_001)}), a="category")
    for kind in (sparse.csr_array, sparse.coo_array):
        with pytest.raises(ValueError, match="columns; the limit is 16,777,216"):
            learn(kind((200, 2**28)))


def test_one_error_lists_every_column_that_cannot_be_read(library):
    X = library.frame(
        {"a": ["01/02/2020", "03/04/2020"], "b": ["1,200", "950"], "c": [[1], [2]]}
    )
    with pytest.raises(ValueError, match=r"(?s)'a'.*'b'.*'c'.*lists.*column_types"):
        learn(X)
    schema = learn(X, a="%d/%m/%Y", b="number", c="ignore")
    assert schema.describe()["type"].tolist() == ["date", "number", "ignore"]


@pytest.mark.parametrize(
    ("column_types", "message"),
    [
        (["number"], "must be a dict"),
        ({"z": "number"}, r"names \['z'\], which are not columns"),
        ({"a": "float"}, "must hold 'number'.*got 'float'"),
        ({"a": "number"}, "'a'.*cannot be read as 'number'.*'x'"),
        ({"a": "%d/%m/%Y"}, "'a'.*cannot be read as '%d/%m/%Y'"),
        ({"a": "text", 0: "text"}, "twice"),
    ],
)
def test_wrong_column_types_are_named(column_types, message):
    with pytest.raises(ValueError, match=message):
        learn_schema(pd.DataFrame({"a": ["x", "y"]}), None, column_types)


@pytest.mark.parametrize("convert", [list, lambda rows: np.array(rows, object)])
def test_an_array_takes_column_types_by_position(convert):
    X = convert([[3, 0.5, "x"], [7, 1.5, "y"]])
    table = learn_schema(X, None, {0: "category", 2: "ignore"}).read(X)
    assert (table.numbers.tolist(), table.levels.tolist()) == (
        [[0.5], [1.5]],
        [[0], [1]],
    )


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


def test_spellings_of_a_level_are_one_level_in_fit(library):
    X = library.frame({"a": ["Yes", "Yes", " yes", "YES.", "\uff39es", '"yes"', "no"]})
    assert matched(learn(X), X) == ["Yes"] * 6 + ["no"]
    assert len(learn(library.mark(X, "a")).readers[0].levels) == 6


def test_levels_stay_apart_if_only_their_case_differs(library):
    X = library.frame({"gene": ["AA", "Aa", "aa", "Aa", " Aa"] * 25})
    schema = learn(X)
    assert matched(schema, X)[:5] == ["AA", "Aa", "aa", "Aa", "Aa"]
    with pytest.warns(UserWarning, match="'gene'.*no single category.*'aA'"):
        assert matched(schema, library.frame({"gene": ["aA", "aa "]})) == [None, "aa"]


@pytest.mark.parametrize(("n_new", "n_old"), [(1, 0), (2, 48), (5, 95), (1, 9999)])
def test_an_unseen_level_is_missing_and_told(library, n_new, n_old):
    schema = learn(library.frame({"shape": ["oval", "round"] * 100}))
    later = library.frame({"shape": ["star"] * n_new + ["oval"] * n_old})
    with pytest.warns(UserWarning, match=f"'shape'.*'star'.*in {n_new} of") as told:
        assert matched(schema, later) == [None] * n_new + ["oval"] * n_old
    assert [each.filename for each in told] == [__file__]


@pytest.mark.parametrize("n_folds", [2, 5, 10])
def test_rare_levels_are_quiet_in_cross_validation(library, n_folds):
    sites = np.array([f"site{i}" for i in np.random.default_rng(0).zipf(2, 400)])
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
    assert schema.readers[0].levels == ["x", "y"]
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
    with pytest.warns(UserWarning, match=r"'a'.*'yes' count as missing"):
        learn(frames[0]).read(library.frame({"a": ["1", "yes"]}))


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
    X = pl.DataFrame({"a": np.float32([0.5, 0]), "b": np.int32([2**24 + 1, 0])})
    for each in (X, X.to_pandas()):
        assert learn(each).read(each).numbers[0].tolist() == [0.5, 2**24 + 1]


@pytest.mark.skipif(not hasattr(pl, "Categories"), reason="this Polars has none")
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
        self.columns, self.shape = list(columns), (2, len(columns))
        self.rows = np.array(list(columns.values())).T

    def __array__(self, dtype=None, copy=None):
        return self.rows


def named(*names, make=pd.DataFrame):
    return make({name: [0.5, len(str(name).strip())] for name in names})


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, ForeignFrame])
@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a"], "yet now missing:\n- b"),
        (["a", "target"], "unseen at fit time:\n- target"),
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
def test_names_of_any_type_are_matched_and_saved_plainly(names):
    X = named(*names) * [1, 10]
    schema = learn(X)
    assert_array_equal(schema.read(X.iloc[:, ::-1]).numbers, X)
    assert b"pandas" not in pickle.dumps(schema.to_state())


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, ForeignFrame])
def test_the_order_of_columns_is_free_and_extra_ones_are_passed_over(make):
    schema = learn(named("a", "bb", make=make))
    later = named("other", "BB", "a", make=make)
    assert schema.read(later).numbers.tolist() == [[0.5, 0.5], [1, 2]]


def test_names_match_apart_from_case_spaces_and_type(library):
    later = named("AGE ", " blood  Pressure", make=library.frame)
    found = learn(named("blood pressure", "age")).read(later)
    assert found.numbers[1].tolist() == [len("blood  Pressure"), len("AGE")]
    later = named("10", "0", make=library.frame)
    assert learn(named(0, 10)).read(later).numbers[1].tolist() == [1, 2]


def test_duplicate_names_are_read_by_position():
    X = pd.DataFrame([[1, "x", 2], [3, "y", 4]], columns=["a", "a", "a"])
    assert learn(X).read(X).numbers.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match="several columns share"):
        learn(X).read(X.iloc[:, :2])


@pytest.mark.parametrize(
    ("X", "later", "message"),
    [
        (named("a"), np.ones((1, 1)), "does not have valid feature names"),
        (named("a"), named(0), "does not have valid feature names"),
        (np.ones((1, 1)), named("a"), "fitted without feature names"),
        (named(0), named("a"), "fitted without feature names"),
        (named(3, 2), named(0, 1), "taken by position"),
    ],
)
def test_names_on_one_side_only_are_told(X, later, message):
    with pytest.warns(UserWarning, match=message):
        learn(X).read(later)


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
    numbers = np.random.default_rng(0).random((50_000, 20), np.float32)
    X = convert(numbers)
    tracemalloc.start()
    try:
        learn(X)
        assert tracemalloc.get_traced_memory()[1] < numbers.nbytes / 10
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("estimator", [AUCMLPClassifier, ScorecardClassifier])
def test_messages_name_the_estimator_that_was_fitted(estimator):
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = pickle.loads(pickle.dumps(estimator().fit(X, X[:, 0] > 0)))
    with pytest.raises(ValueError, match=f"but {estimator.__name__} is expecting 2"):
        model.predict(X[:, :1])
    with pytest.warns(UserWarning, match=f"but {estimator.__name__} was fitted"):
        model.predict(pd.DataFrame(X, columns=["a", "b"]))


def test_one_row_of_arrow_views_in_pandas_is_read():
    views = pa.array(["own", "rent"] * 5, pa.string_view())
    X = pd.DataFrame({"home": pd.arrays.ArrowExtensionArray(views)})
    assert matched(learn(X), X[1:2]) == ["rent"]


def test_arrow_lists_of_views_are_refused_by_name():
    tags = pa.array([["a"], ["b"]] * 10, pa.list_(pa.string_view()))
    with pytest.raises(ValueError, match="'tags' of X holds lists"):
        AUCMLPClassifier().fit(pa.table({"tags": tags}), [0, 1] * 10)


@pytest.mark.parametrize("text_dtype", [object, "string", "category"])
def test_one_row_is_read_as_it_is_among_many(text_dtype):
    X = pd.DataFrame(
        {
            "code": 2**60 + np.arange(120) % 3,
            "share": np.linspace(0, 1, 120, dtype=np.float32),
            "flag": np.arange(120) % 2 == 0,
            "home": pd.Series(["rent", None, "own"] * 40, dtype=text_dtype),
            "dose": pd.Series(["<5 mg", "7 mg", None] * 40, dtype=text_dtype),
        }
    )
    for table in X, X[["code", "share"]]:
        schema = learn_schema(table)
        whole = schema.read(table)
        for row in range(3):
            alone = schema.read(table[row : row + 1])
            assert_array_equal(alone.numbers[0], whole.numbers[row])
            assert_array_equal(alone.levels[0], whole.levels[row])
