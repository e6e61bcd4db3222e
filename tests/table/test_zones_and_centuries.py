"""Local clocks, zones, centuries and far years."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from sklearn_aucmlp import AUCMLPClassifier, ScorecardClassifier
from sklearn_aucmlp._table.detection import learn_schema
from sklearn_aucmlp._table.schema import Schema
from sklearn_aucmlp.export import onnx_inputs, to_onnx, to_scorecard

pytestmark = pytest.mark.filterwarnings("error")

HOURS = np.random.default_rng(0).integers(0, 24 * 700, 600)
LOCAL = pd.Timestamp("2020-01-01") + pd.to_timedelta(HOURS[HOURS % 24 != 2], "h")


def frame(cells):
    return pd.DataFrame({"a": cells})


def features(cells, later=None, **column_types):
    """Return the features of the later cells by name, through a saved schema."""
    schema = learn_schema(frame(cells), None, column_types)
    schema = Schema.from_state(pickle.loads(pickle.dumps(schema.to_state())))
    assert schema.describe()["type"] == "date"
    later = cells if later is None else later
    table = schema.read(later if hasattr(later, "columns") else frame(later))
    names = [feature.name for feature in schema.features.values()]
    return dict(zip(names, table.numbers.T.tolist(), strict=True))


def seconds(*parts):
    return datetime.datetime(*parts, tzinfo=datetime.UTC).timestamp()


@pytest.mark.parametrize(
    "format",
    [
        "%Y-%m-%d 07:45:04+00",
        "%Y-%m-%d 13:15:04.000000000 +05:30",
        "%Y-%m-%d 07:45:04 +0000 UTC",
        "%Y-%m-%dT09:45:04+02:00[Europe/Paris]",
        "%Y%m%dT074504Z",
        "%Y%m%d_074504",
        "%d.%m.%Y \u0433. 07:45:04",
        "%a, %d %b %Y 07:45:04 +0000",
        "%a, %d %b %Y 07:45:04 GMT",
        "%a %b %d %Y 09:45:04 GMT+0200",
        "%a %b %d %Y 09:45:04 GMT+0200 (Central European Summer Time)",
        "%a %b %d 00:45:04 -0700 %Y",
        "%a %b %d 07:45:04 UTC %Y",
        "%d/%b/%Y:03:45:04 -0400",
        "%A, %B %d, %Y at 7:45:04 a.m.",
        "%m/%d/%Y 3:45:04 PM UTC+8",
        "%d.%m.%Y, 07:45:04 Uhr",
        "%d-%b-%y 07.45.04 AM",
        "%d-%b-%y 07.45.04.000000000 AM",
        "07:45:04 %d/%m/%Y",
        "%Y:%m:%d 07:45:04",
        "%Y. %m. %d. 07:45:04",
        "%Y년 %m월 %d일 07:45:04",
    ],
)
def test_times_as_programs_write_them(format):
    cells = [datetime.date(2021, 5, day).strftime(format) for day in (14, 29)]
    expected = [seconds(2021, 5, day, 7, 45, 4) for day in (14, 29)]
    assert features(cells)["time"] == expected


def test_a_date_may_be_known_only_in_part():
    found = features(["2015-07-27", "2016-02-01", "2014-03", "2013"])["time"]
    assert found[2:] == [seconds(2014, 3, 1), seconds(2013, 1, 1)]


def test_two_formats_in_one_column():
    cells = ["7/27/2015 6:00 AM", "10-02-2014 12.00", "٢٠١٦/٠٣/٠١"]  # noqa: RUF001
    expected = [seconds(2015, 7, 27, 6), seconds(2014, 10, 2, 12), seconds(2016, 3, 1)]
    assert features(cells)["time"] == expected


@pytest.mark.parametrize("format", ["%Y%m%d%H%M%z", "%d/%m/%Y %H:%M %z"])
def test_a_given_format_may_have_an_offset(format):
    times = LOCAL[:20].tz_localize("Asia/Tokyo")
    assert features(times.strftime(format), a=format) == features(times)


@pytest.mark.parametrize("cells", [LOCAL, LOCAL.strftime("%d/%m/%Y %H:%M")])
def test_dates_in_a_category_type_are_dates(cells):
    assert features(pd.Categorical(cells)) == features(LOCAL)


@pytest.mark.parametrize(
    "zone",
    [
        "Europe/Berlin",
        "dateutil/Europe/Berlin",
        "Asia/Kolkata",
        "America/Phoenix",
        "+09:00",
    ],
)
@pytest.mark.parametrize("as_text", [False, True])
def test_cycles_follow_the_clock_and_the_time_follows_the_zone(zone, as_text):
    try:
        zoned = LOCAL.tz_localize(zone)
    except AttributeError:
        pytest.skip("this pandas cannot use this dateutil's zones")
    cells = zoned.astype(str) if as_text else zoned
    found = features(cells)
    assert found["weekday"] == LOCAL.day_of_week.tolist()
    assert found["minute of day"] == (60 * LOCAL.hour).tolist()
    assert found["time"] == [time.timestamp() for time in zoned]
    for later in LOCAL, LOCAL.astype(str), zoned, zoned.tz_convert("UTC"):
        assert features(cells, later) == found


def test_the_zone_of_a_type_holds_in_later_years_and_other_libraries():
    zoned = LOCAL.tz_localize("Europe/Berlin")
    later = features(zoned, ["2030-01-15 03:00", "2030-07-15 03:00"])
    assert later["time"] == [seconds(2030, 1, 15, 2), seconds(2030, 7, 15, 1)]
    for X in pl.from_pandas(frame(zoned)), pa.table(frame(zoned)):
        assert features(zoned, X) == features(zoned)


def test_a_fit_in_utc_or_without_a_zone_keeps_its_clock():
    stored = LOCAL.tz_localize("UTC")
    assert features(stored, stored.tz_convert("Asia/Tokyo")) == features(stored)
    assert features(LOCAL, LOCAL.tz_localize("Asia/Tokyo")) == features(LOCAL)


def test_risky_nights_under_several_offsets():
    offsets = np.random.default_rng(1).choice(["+09:00", "-05:00", "Z"], len(LOCAL))
    X, y = frame(LOCAL.astype(str) + offsets.astype(object)), LOCAL.hour < 6
    model = AUCMLPClassifier(random_state=0).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.99
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    inputs = onnx_inputs(model, X)
    assert list(inputs) == ["a", "a:clock"]
    assert_allclose(session.run(None, inputs)[1], model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("first", [1925, 1960, 1995, 2024, 2031])
def test_a_year_has_one_reading_with_two_digits_or_four(first):
    born = pd.date_range(f"{first}-01-15", periods=200, freq="36D")
    short, full = born.strftime("%d/%m/%y"), born.strftime("%d/%m/%Y")
    found = features(short)
    assert features(short, full) == features(short, born) == found
    assert features(full, short) == features(full)
    assert_allclose(np.diff(found["time"]), 36 * 86_400)
    if first < 2020:
        assert found == features(full)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("9999-12-31", seconds(9999, 12, 31)),
        ("9999-12-31 23:59:59.9999999", seconds(9999, 12, 31, 23, 59, 59, 999_999)),
        ("31/12/2999", seconds(2999, 12, 31)),
        ("0001-01-01", seconds(1, 1, 1)),
        ("14 May 1607", seconds(1607, 5, 14)),
    ],
)
def test_a_far_year_is_a_date_with_any_pandas(cell, expected):
    cells = [*pd.date_range("2021", periods=30).strftime("%Y-%m-%d"), cell]
    found = features(cells)
    assert found["time"][-1] == pytest.approx(expected, abs=1e-3)
    assert "day of year" not in found
    assert features(cells, ["15/06/22"])["time"] == [seconds(2022, 6, 15)]


def test_no_end_in_new_york():
    zoned = LOCAL[LOCAL.hour > 2].tz_localize("America/New_York").as_unit("us")
    expected = seconds(9999, 12, 31, 5)
    assert features(zoned, ["9999-12-31"])["time"] == [expected]
    instants = np.append(zoned.asi8, int(expected) * 10**6)
    column = pa.array(instants, pa.timestamp("us", "America/New_York"))
    for X in pa.table({"a": column}), pl.DataFrame({"a": pl.from_arrow(column)}):
        assert learn_schema(X).read(X).numbers[-1, 0] == expected


@pytest.mark.slow
@pytest.mark.parametrize("n_years", [5, 60])
def test_a_date_of_birth_is_as_good_as_the_age(n_years):
    losses = []
    for rng in map(np.random.default_rng, range(10)):
        days = rng.integers(0, 365 * n_years, 2300)
        other = rng.normal(size=2300)
        y = rng.random(2300) < expit(0.6 * (days - days.mean()) / days.std() + other)
        scores = []
        for cells in days * 1.001, np.datetime64("2005-01-01") - days.astype("m8[D]"):
            X = frame(cells).assign(other=other)
            model = AUCMLPClassifier(random_state=0).fit(X[:300], y[:300])
            scores.append(model.score(X[300:], y[300:]))
        losses.append(scores[0] - scores[1])
    assert np.mean(losses) < (0.003 if n_years == 60 else 0.015)


def test_risky_mondays_are_found_among_decades():
    days = np.random.default_rng(0).integers(0, 15_000, 800).astype("m8[D]")
    X = frame(np.datetime64("1980-01-01") + days)
    y = X["a"].dt.day_of_week == 0
    model = AUCMLPClassifier(random_state=0).fit(X[:400], y[:400])
    assert_array_equal(model.predict(X[400:]), y[400:])


def test_a_scorecard_names_the_local_weekday():
    midnights = pd.date_range("2021-01-01", periods=400, tz="Europe/Berlin")
    model = ScorecardClassifier(n_steps=1, random_state=0)
    card = to_scorecard(model.fit(frame(midnights), midnights.day_of_week == 0))
    riskiest = card["band"][card["points"].argmax()]
    assert riskiest == "Monday"


def test_words_among_dates_are_told_from_gaps():
    kind = np.random.default_rng(0).choice(["date", "ongoing", None], len(LOCAL))
    X = frame(np.where(kind == "date", LOCAL.strftime("%Y-%m-%d"), kind))
    model = AUCMLPClassifier(random_state=0).fit(X, kind == "ongoing")
    assert model.columns_["detail"] == "%Y-%m-%d; marks: '=', 'ongoing'"
    later = frame(["Ongoing", None, "2021-05-01"])
    assert model.predict(later).tolist() == [True, False, False]
    assert not model.predict(frame(pd.to_datetime([None, "2021-05-01"]))).any()
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    exported = session.run(None, onnx_inputs(model, later))[1]
    assert_allclose(exported, model.predict_proba(later), atol=1e-6)
