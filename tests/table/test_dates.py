"""Dates in any spelling, their differences, and rows from a later time."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp._table.detection import learn_schema

pytestmark = pytest.mark.filterwarnings("error")

DAYS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%d-%b-%y",
    "%d %B %Y",
    "%b %d, %Y",
    "%a, %d %b %Y",
    "%d%b%Y",
    "%m/%d/%y",
    "%d/%m/%y",
]
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p"]


def seconds(cells, later=None, **column_types):
    schema = learn_schema(pd.DataFrame({"a": cells}), None, column_types)
    assert schema.describe()["type"] == "date"
    return schema.read(pd.DataFrame({"a": cells if later is None else later})).numbers[
        :, 0
    ]


def truth(*cells):
    return [np.nan if c is None else pd.Timestamp(c).timestamp() for c in cells]


@given(
    st.lists(st.integers(0, 45 * 365 * 1440), min_size=2, max_size=8),
    st.sampled_from(DAYS),
    st.sampled_from(TIMES),
    st.sampled_from([str, str.upper, str.lower, " {} ".format]),
)
def test_any_spelling_gives_the_same_times_in_fit_and_later(minutes, day, time, case):
    times = pd.Timestamp("1950-01-31") + pd.to_timedelta([0, 1440 * 45, *minutes], "m")
    times = times if time else times.normalize()
    cells = [case(text) for text in times.strftime(day + time)]
    for in_fit, later in (cells, cells), (cells, times), (times, cells):
        assert_array_equal(seconds(in_fit, later), truth(*times))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["2021-03-31T10:00:00Z", "2021-03-31T10:00:00+02:00"],
            ["2021-03-31 10:00", "2021-03-31 08:00"],
        ),
        (
            ["2021-03-31", "2021-04-01 10:30", "ongoing"],
            ["2021-03-31", "2021-04-01 10:30", None],
        ),
        (
            ["31/3/2021", "2021-04-01", "2 April 2021"],
            ["2021-03-31", "2021-04-01", "2021-04-02"],
        ),
        (["1st May 2020", "22nd June 2020"], ["2020-05-01", "2020-06-22"]),
        (["2020年1月5日", "2020年12月5日"], ["2020-01-05", "2020-12-05"]),
        (["19DEC2021:17:17:21", "01JAN2022:00:00:00"], ["2021-12-19 17:17:21", "2022"]),
        (
            ["Sun Dec 19 17:17:21 2021", "Sat Jan 01 00:00:00 2022"],
            ["2021-12-19 17:17:21", "2022"],
        ),
        (["2021-12-19 17:17 EST", "20 Sept 2018"], ["2021-12-19 17:17", "2018-09-20"]),
        (["Mar-21", "Dec-99"], ["2021-03-01", "1999-12-01"]),
        (["17:20", "8:05"], ["1900-01-01 17:20", "1900-01-01 08:05"]),
        (pd.period_range("2020-01", periods=2, freq="M"), ["2020-01-01", "2020-02-01"]),
        (
            pd.to_datetime(["2020-01-01", "2020-07-01"]).date,
            ["2020-01-01", "2020-07-01"],
        ),
    ],
)
def test_values(cells, expected):
    assert_array_equal(seconds(cells), truth(*expected))


def test_days_under_13_show_both_readings_and_take_a_format():
    cells = ["01/02/2020", "03/04/2020"]
    with pytest.raises(ValueError, match=r"2020-02-01.*2020-01-02.*column_types"):
        seconds(cells)
    assert_array_equal(seconds(cells, a="%d/%m/%Y"), truth("2020-02-01", "2020-04-03"))
    assert_array_equal(seconds(cells, a="%m/%d/%Y"), truth("2020-01-02", "2020-03-04"))
    assert seconds([20200131, 20200201], a="%Y%m%d")[0] == truth("2020-01-31")[0]


def test_the_order_of_fit_holds_for_one_later_row():
    in_fit = ["31/01/2020", "28/02/2020"]
    for later in "01/02/2020", "1.2.20", "2020-02-01":
        assert seconds(in_fit, [later]) == truth("2020-02-01")


@pytest.mark.parametrize(
    ("in_fit", "later"),
    [
        (["31/01/2020", "28/02/2020"], ["01/02/2020", "01/31/2020"]),
        (["2020-01-31", "2020-02-28"], ["01/02/2020"]),
        (["31/01/2020", "30/01/2020", "01/31/2020", "01/02/2020"], None),
        (["21-03-31", "21-03-05", "21-04-17"], None),
    ],
)
def test_an_order_that_is_in_doubt_is_refused(in_fit, later):
    with pytest.raises(ValueError, match=r"ambiguous.*column_types"):
        seconds(in_fit, later)


def test_a_date_that_does_not_exist_is_missing_and_told():
    cells = [f"{day}/02/2021" for day in range(10, 30)]
    with pytest.warns(UserWarning, match="'29/02/2021' count as missing"):
        assert np.isnan(seconds(cells)).tolist() == [False] * 19 + [True]


def test_dates_that_partly_parse_are_refused_and_fiscal_years_are_levels():
    days = pd.date_range("2020", periods=300).strftime("%d/%m/%Y")
    with pytest.raises(ValueError, match=r"but also '43831'.*to_datetime"):
        seconds([*days, *map(str, range(43831, 43900))])
    years = pd.DataFrame({"a": [f"20{i:02}-{i + 1:02}" for i in range(5, 13)] * 5})
    assert learn_schema(years).describe()["type"] == "category"


def test_birth_dates_that_fill_a_century_are_in_the_past():
    born = pd.date_range(end="2024-06-30", periods=1150, freq="31D")
    assert_array_equal(seconds(born.strftime("%d/%m/%y")), truth(*born))


def test_a_time_without_a_zone_is_in_that_of_fit():
    local = pd.date_range("2020-03-02 15:00", periods=3, freq="7h")
    zoned = pd.DataFrame({"a": local.tz_localize("Asia/Tokyo")})
    for later in local, local.strftime("%Y-%m-%d %H:%M"):
        assert_array_equal(seconds(zoned["a"], later), truth(*zoned["a"]))
    for later in pa.table(zoned), pl.from_pandas(zoned):
        numbers = learn_schema(zoned).read(later).numbers
        assert_array_equal(numbers[:, 0], truth(*zoned["a"]))


def stays(n_rows, seed, first="2015-01-01"):
    """The outcome follows the length of a stay, which neither date shows alone."""
    rng = np.random.default_rng(seed)
    admitted = np.datetime64(first) + rng.integers(0, 2000, n_rows).astype("m8[D]")
    length = rng.integers(0, 20, n_rows)
    X = pd.DataFrame({"admitted": admitted, "left": admitted + length.astype("m8[D]")})
    return X, rng.random(n_rows) < expit(length - 10)


@pytest.fixture(scope="module")
def model():
    return AUCMLPClassifier(random_state=0).fit(*stays(400, 0))


@pytest.mark.parametrize("format", [None, "%Y-%m-%d", "%d/%m/%Y", "%d-%b-%y"])
def test_one_model_for_all_spellings_finds_the_difference(library, model, format):
    (X, y), (later, y_later) = stays(400, 0), stays(400, 1)
    cells = {
        name: X[name].dt.strftime(format).tolist()
        if format
        else X[name].to_numpy("M8[ms]")
        for name in X
    }
    spelt = AUCMLPClassifier(random_state=0).fit(library.frame(cells), y)
    assert_array_equal(spelt.predict_proba(pa.table(later)), model.predict_proba(later))
    assert spelt.score(later, y_later) > 0.95
    assert spelt.columns_["detail"].tolist() == [format or ""] * 2


def test_a_difference_is_shared_between_its_columns(model):
    X, _ = stays(100, 1)
    values, base_value, _ = model.explain(X)
    assert_allclose(
        expit(values.sum(axis=1) + base_value), model.predict_proba(X)[:, 1]
    )
    assert np.corrcoef(values.T)[0, 1] > 0.9
    assert_allclose(model.feature_importances_, 0.5, atol=0.1)


def test_a_stay_unlike_any_in_fit_is_told(model):
    with pytest.warns(UserWarning, match="'left' less 'admitted' lies outside"):
        model.predict(pd.DataFrame({"admitted": ["2019-03-31"], "left": "2199-12-31"}))


def test_later_years_are_no_shift_and_keep_their_risks(model):
    X, y = stays(4000, 1, "2030-01-01")
    assert model.input_shift(X)["psi"].max() < 0.01
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.02)


@pytest.mark.parametrize(
    "is_positive",
    [
        lambda t: t.dt.day_of_week >= 5,
        lambda t: t.dt.month.isin([12, 1]),
        lambda t: t.dt.hour < 6,
        lambda t: t.dt.year >= 2018,
    ],
    ids=["weekend", "winter", "night", "trend"],
)
def test_the_calendar_and_a_real_trend_are_learnt(is_positive):
    hours = np.random.default_rng(0).integers(0, 50_000, 1000)
    X = pd.DataFrame({"seen": np.datetime64("2015-01-01T00") + hours.astype("m8[h]")})
    y = is_positive(X["seen"])
    assert (
        AUCMLPClassifier(random_state=0).fit(X[:600], y[:600]).score(X[600:], y[600:])
        > 0.97
    )


def test_a_constraint_on_a_date_holds():
    X, y = stays(400, 0)
    model = AUCMLPClassifier(monotonic_cst={"left": -1}, random_state=0).fit(X, y)
    days = pd.date_range("2014-01-01", periods=3000)
    risk = model.predict_proba(pd.DataFrame({"admitted": days[900], "left": days}))[
        :, 1
    ]
    assert (np.diff(risk) <= 1e-12).all()


def test_the_differences_grow_with_the_dates_and_not_with_their_square():
    X = pd.DataFrame(
        {j: pd.date_range("2020", periods=3) + pd.Timedelta(days=j) for j in range(40)}
    )
    assert 40 <= len(learn_schema(X).pairs) <= 3 * 40


def test_a_missing_date_is_told_of_once_beside_an_ignored_column():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(99, size=200), "D")
    end = start + pd.to_timedelta(rng.integers(30, size=200), "D")
    X = pd.DataFrame({"start": start, "end": end, "constant": 1})
    model = AUCMLPClassifier(blend=False).fit(X, (end - start).days > 15)
    X.loc[0, "end"] = pd.NaT
    with pytest.warns(UserWarning, match="'end' is missing in 1 of 200") as caught:
        model.predict(X)
    assert "less" not in str(caught[0].message)


def test_reading_dates_on_many_threads_leaves_the_warning_filters_alone():
    days = pd.date_range("2020", periods=60)
    X = pd.DataFrame({"seen": days})
    model = AUCMLPClassifier(blend=False).fit(X, np.arange(60) % 2)
    later = pd.DataFrame({"seen": days.strftime("%d/%m/%Y")})
    before = list(warnings.filters)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(model.predict, [later] * 200))
    assert warnings.filters == before
