"""Numbers that come as text."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_aucmlp import AUCMLPClassifier, ROCReport
from sklearn_aucmlp._table.detection import learn_schema

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore::sklearn.exceptions.ConvergenceWarning"
)


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


SPELLINGS = [
    " {:.2f} ".format,
    "${:,.2f}".format,
    "{:.2f}%".format,
    "USD {:,.2f}".format,
    "{:.2f} kg".format,
    "{:.2f}mg/dL".format,
    "{:.2f} °C".format,
    '="{:.2f}"'.format,
    "{:.10e}".format,
    lambda x: european(f"{x:.2f}"),
    lambda x: european(f"{x:,.2f} €"),
    lambda x: f"{x:,.2f}".replace(",", "\u202f").replace("-", "\u2212"),
    lambda x: f"{x:,.2f}".replace(",", "'"),
    lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}",
    lambda x: f"$({-x:,.2f})" if x < 0 else f"${x:,.2f}",
    lambda x: f"{-x:.2f}-" if x < 0 else f"{x:.2f}",
    lambda x: f"{x:.2f}".encode(),
]


def read(cells, later=None, **column_types):
    schema = learn_schema(pd.DataFrame({"a": cells}), None, column_types)
    return schema.read(pd.DataFrame({"a": cells if later is None else later}))


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=15, unique=True),
    st.sampled_from(SPELLINGS),
    st.sampled_from([None, "?", " ", "-", "N/A", "unknown"]),
)
def test_any_spelling_gives_the_same_numbers_in_fit_and_later(cents, spell, gap):
    numbers = [*(each / 100 for each in cents), np.nan]
    cells = [*map(spell, numbers[:-1]), gap]
    for in_fit, later in (cells, cells), (cells, numbers), (numbers, cells):
        with warnings.catch_warnings():
            if in_fit is numbers:  # nothing then says which unit fit had
                warnings.filterwarnings("ignore", ".*had no unit in fit")
            table = read(in_fit, later)
        assert_array_equal(table.numbers[:, 0], numbers)
        assert table.numbers.shape[1] + table.levels.shape[1] == 1


@pytest.mark.parametrize("spell", SPELLINGS[:-1])
def test_the_spelling_does_not_change_the_model(library, spell):
    rng = np.random.default_rng(1)
    amount = rng.normal(500, 900, 80).round(2)
    y = amount + rng.normal(0, 500, 80) > 500
    model = AUCMLPClassifier(4, n_networks=2, max_iter=3, random_state=0)
    clean, typed = (library.frame({"a": v}) for v in (amount, list(map(spell, amount))))
    expected = model.fit(clean, y).predict_proba(clean)
    assert_array_equal(model.fit(typed, y).predict_proba(typed), expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,200", "$950"], [1200, 950]),
        (["1,200", "1,000,000+", "5+"], [1200, 1e6, 5]),
        (["1,200", "2,5"], [1.2, 2.5]),
        (["1.200", "2,5"], [1200, 2.5]),
        (["1.025", "1.010", "?"], [1.025, 1.01, np.nan]),
        (["1,20,000", "5"], [120_000, 5]),
        (["47:30", "102:15"], [47.5, 102.25]),
        (["1 year", "2 years"], [1, 2]),
        (pd.to_timedelta(["36h", "48h", None]), [1.5, 2, np.nan]),
        (["1 days 12:00:00", "2 days 00:00:00"], [1.5, 2]),
        (["inf", "1", "?"], [np.inf, 1, np.nan]),
        ([1.5, 2, "n.d."], [1.5, 2, np.nan]),
    ],
)
def test_values(cells, expected):
    assert_array_equal(read(cells).numbers[:, 0], expected)


@pytest.mark.parametrize(
    "cells", [["1,200", "950"], ["1.200 €", "950 €"], ["R$ 1.200", "R$ 9"]]
)
def test_two_readings_are_shown(cells):
    with pytest.raises(ValueError, match=r"may be 1(\.2|200) or 1.*column_types"):
        read(cells)
    with pytest.raises(ValueError, match="ambiguous"):
        read([1.5, 2.5], cells)


def test_the_separator_of_fit_holds_for_one_later_row():
    assert read(["2,5", "1,25"], ["1,200"]).numbers.item() == 1.2
    assert read(["2.5 g", "1,250 g"], ["1,200"]).numbers.item() == 1200
    assert read(["1,200", "950"], ["1,300"], a="number").numbers.item() == 1300


def test_other_units_or_words_than_in_fit_are_told():
    with pytest.warns(UserWarning, match="numbers in 'kg', so '160 lb' count as miss"):
        table = read(["70 kg", "80 kg"], ["160 lb", "75 kg"])
    assert_array_equal(table.numbers[:, 0], [np.nan, 75])
    with pytest.raises(ValueError, match="but holds 'low', 'high'"):
        read([1, 2], ["low", "high"])


def test_one_typing_error_does_not_change_the_other_cells():
    amounts = [f"${each:,}" for each in range(900, 1500)]
    assert read([*amounts, "$1,20"]).numbers[-2] == 1499
    assert read(amounts, ["$2,100", "$1,20"]).numbers[0] == 2100
    with pytest.raises(ValueError, match="ambiguous"):
        read([each[1:] for each in [*amounts, "$1,20"]])


def test_answers_among_numbers_are_not_gaps():
    levels = read(["1", "2", "3", "4", "none", "++", None] * 5).levels[:7, 0]
    assert len(set(levels[3:])) == 4


def test_a_constraint_holds_across_bounds():
    rng = np.random.default_rng(1)
    values = rng.integers(4, 40, 400)
    cells = np.where(np.arange(400) < 60, ">40", values.astype(str))
    model = AUCMLPClassifier(monotonic_cst={"a": 1}, random_state=0)
    model.fit(pd.DataFrame({"a": cells}), (values > 22) & (cells != ">40"))
    low, high = model.predict_proba(pd.DataFrame({"a": ["39", ">40"]}))[:, 1]
    assert low <= high


def risks(cells, y, later):
    model = AUCMLPClassifier(random_state=0).fit(pd.DataFrame({"a": cells}), y)
    return model.predict_proba(pd.DataFrame({"a": later}))[:, 1]


def test_a_bound_is_its_number_and_is_marked():
    rng = np.random.default_rng(1)
    cells = rng.choice(["<0.04", "0.04", "0.05", "0.3"], 400)
    assert read(["<0.04", "0.05"]).numbers[:, 0].tolist() == [0.04, 0.05]
    assert_allclose(
        risks(cells, cells == "<0.04", ["< 0.04", "0.04"]), [1, 0], atol=0.1
    )


def test_a_blood_pressure_is_two_numbers():
    rng = np.random.default_rng(1)
    high, low = rng.integers(100, 180, 400), rng.integers(60, 110, 400)
    cells = [f"{a}/{b}" for a, b in zip(high, low, strict=True)]
    assert_allclose(risks(cells, low > 85, ["140/105", "140/65"]), [1, 0], atol=0.1)


def test_units_that_vary_are_told_apart():
    rng = np.random.default_rng(1)
    count, unit = rng.integers(1, 12, 400), rng.choice(["weeks", "years"], 400)
    cells = [f"{a} {b}" for a, b in zip(count, unit, strict=True)]
    assert_allclose(
        risks(cells, unit == "years", ["1 year", "1 week"]), [1, 0], atol=0.1
    )


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame])
def test_infinity_is_the_end_of_the_range(convert):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(100, 2))
    y, infinite = X[:, 0] > 0, X.copy()
    X[:4, 0] = [X[4:, 0].max(), X[4:, 0].min()] * 2
    infinite[:4, 0] = [np.inf, -np.inf] * 2
    model = AUCMLPClassifier(random_state=0)
    expected = model.fit(convert(X), y).predict_proba(convert(X))
    assert_allclose(
        model.fit(convert(infinite), y).predict_proba(convert(infinite)), expected
    )
    with pytest.raises(ValueError, match="Column 0 of X contains infinity"):
        model.fit(sparse.csr_array(infinite), y)


def test_stage_codes_give_a_report():
    rng = np.random.default_rng(1)
    stage = rng.choice(["1", "3", "2a", "2b", "4s"], 200, p=[0.25, 0.25, 0.2, 0.2, 0.1])
    y = rng.random(200) < np.where(np.isin(stage, ["3", "2b"]), 0.9, 0.1)
    model = AUCMLPClassifier(blend=False, random_state=0)
    table = ROCReport.from_cross_validation(
        model, pd.DataFrame({"a": stage}), y
    ).metrics_
    assert table["value"][table["metric"] == "auc"] > 0.8
