"""Every cell with digits is some numbers and a mark."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp._table.detection import learn_schema
from sklearn_aucmlp._table.readers.cells import parse, split_cell
from sklearn_aucmlp.export import onnx_inputs, to_onnx

pytestmark = pytest.mark.filterwarnings("error")
nan = np.nan


def frame(cells, name="a"):
    return pd.DataFrame({name: cells})


def numbers(cells, later=None):
    table = learn_schema(frame(cells)).read(frame(cells if later is None else later))
    return table.numbers.T.tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["950", "12K", "1.5k"], [950, 12_000, 1500]),
        (["€275K", "€2.1M", "€0"], [275_000, 2_100_000, 0]),
        (["£1.2m", "£300k", "£2bn"], [1.2e6, 3e5, 2e9]),
        (["$1.5B", "-$20M", "($3K)"], [1.5e9, -2e7, -3000]),
        (["2,5 M€", "300 k€"], [2.5e6, 3e5]),
        (["₹ 12 K", "₹950"], [12_000, 950]),
        (["10K+", "<1K", "500"], [10_000, 1000, 500]),
        (["$50k/yr", "$62.5k/yr"], [50_000, 62_500]),
        (["1.8m", "1.65m"], [1.8, 1.65]),
        (["12 km", "5 km"], [12, 5]),
        (["72 m²", "110 m²"], [72, 110]),
        (["72 M2", "110 M2"], [72, 110]),
        (["4.5 x10^9/L", "11.2 x10^9/L"], [4.5, 11.2]),
        (["45M", "32F", "61M", "70F", "18F", "29M"], [45, 32, 61, 70, 18, 29]),
        (["(5.2)%", "3.1%", "(0.4%)"], [-5.2, 3.1, -0.4]),
        (["kr 640.67", "kr -3.50", "-kr 7.25"], [640.67, -3.5, -7.25]),
        (["640,67 zł", "1 200,50 zł"], [640.67, 1200.5]),
        (["R640.67", "R12.50", "R7.25"], [640.67, 12.5, 7.25]),
        (["636,961원", "12,500원"], [636_961, 12_500]),
        (["Rs. 1,20,000", "Rs. 500"], [120_000, 500]),
        (["CHF 1'200.50", "CHF 5.-"], [1200.5, 5]),
        (["Rp5.732.655", "Rp12.000", "Rp950"], [5_732_655, 12_000, 950]),
        (["FY2019", "FY2020"], [2019, 2020]),
        (["USD100", "USD250", "USD7"], [100, 250, 7]),
        (["1,234,567円", "980円"], [1_234_567, 980]),
        (["١٢٣٫٥", "۴۵", "१२"], [123.5, 45, 12]),  # noqa: RUF001
        (["\u200f\u22125.5", "\uff11\uff12"], [-5.5, 12]),
        (["1½", "¾", "2"], [1.5, 0.75, 2]),
        ([".5", "-.25", "1e3"], [0.5, -0.25, 1000]),
        (["150,000km", "20,000km"], [150_000, 20_000]),
        (["150.000 km", "20.000 km"], [150_000, 20_000]),
        (["12:00:00", "1 day, 3:00:00", "-1 day, 18:00:00"], [0.5, 1.125, -0.25]),
        (["36:00:00", "6:00:00", "1.03:00:00"], [1.5, 0.25, 1.125]),
        (["1:30:00", "45:00", "22:30"], [1 / 16, 1 / 32, 1 / 64]),
        (["2 days 06:00", "18:00", "3 days"], [2.25, 0.75, 3]),
    ],
)
def test_one_number(cells, expected):
    assert_allclose(numbers(cells), [expected], rtol=1e-15)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2h 39m", "45m", "3h"], [[2, 0, 3], [39, 45, 0]]),
        (["2H39M", "1H5M"], [[2, 1], [39, 5]]),
        (["2時間39分", "45分"], [[2, 0], [39, 45]]),
        (["7 lbs 3 oz", "8 lb"], [[7, 8], [3, 0]]),
        (["6'2\"", "5\u203211\u2033", "6'"], [[6, 5, 6], [2, 11, 0]]),
        (["Q3 1958", "Q1 2001"], [[3, 1], [1958, 2001]]),
        (["Q3-1958", "Q1-2001"], [[3, 1], [1958, 2001]]),
        (["Q3'58", "Q1'61"], [[3, 1], [58, 61]]),
        (["2020-W12", "2021-W03"], [[2020, 2021], [12, 3]]),
        (["$123k-$140k", "$90-$95k"], [[123e3, 90e3], [140e3, 95e3]]),
        (["10 \u2013 20", "-5--2"], [[10, -5], [20, -2]]),
        (["43.85, -1.38", "-3.5,100.25"], [[43.85, -3.5], [-1.38, 100.25]]),
        (["43,85; -1,38", "-3,5; 100,25"], [[43.85, -3.5], [-1.38, 100.25]]),
        (["POINT (-1.38 43.85)", "POINT (2.5 -7.1)"], [[-1.38, 2.5], [43.85, -7.1]]),
        (["12x30x45 cm", "10x20x5 cm"], [[12, 10], [30, 20], [45, 5]]),
        (["19 3/8", "2 1/4"], [[19, 2], [3, 1], [8, 4]]),
        (["5.2 ± 0.3", "6.1 ± 0.25"], [[5.2, 6.1], [0.3, 0.25]]),
    ],
)
def test_several_numbers(cells, expected):
    assert_array_equal(numbers(cells), expected)


@given(st.text("0123456789.,' -+()#$%kMe:/½²٣x<", max_size=12))
def test_any_cell_parses(text):
    splits = split_cell(text)
    for split in splits.with_point, splits.with_comma:
        cell = parse(split)
        assert not np.isnan(cell.numbers).any()
        assert not cell.numbers or cell.unit.count("#") == len(cell.numbers)


def test_digits_of_a_reference_are_no_weight():
    weights = [*map(str, range(100, 4000, 37)), "See ASN-93 (ID#:1281)", "Not weighed"]
    assert_array_equal(numbers(weights)[0][-3:], [3985, nan, nan])


@pytest.mark.parametrize(
    "other",
    [
        lambda rng: f"E{rng.integers(999)}",
        lambda rng: "".join(rng.choice(list("abcdefgh"), 6)),
        lambda rng: " ".join(rng.choice(WEEKDAYS, 4)),
    ],
    ids=["codes", "words", "sentences"],
)
def test_measurements_are_used_among_many_distinct_other_cells(other):
    rng = np.random.default_rng(0)
    values = rng.uniform(1, 500, 150).round(2).tolist()
    cells = [*map(str, values), *(other(rng) for _ in range(350))]
    assert values in [feature[:150] for feature in numbers(cells)]


def test_many_thousands_beside_hundreds_are_not_ambiguous():
    amounts = list(range(700, 3000, 70))
    assert numbers([f"{each:,}" for each in amounts]) == [amounts]


def test_a_multiplier_counts_after_a_fit_on_plain_numbers():
    later = ["120k", "1.2M", "$95K", "USD 70", "<5"]
    assert numbers([1000.0, 2000.0], later) == [[120e3, 1.2e6, 95e3, 70, 5]]


@pytest.mark.parametrize(
    "cell",
    [
        "0.5%",
        "5‰",
        "1.2 million",
        "$1.2m",
        "12万",
        "640.67 CR",
        "Dr 5.00",
        "160 lb",
        "1-2",
    ],
)
def test_a_unit_that_fit_did_not_have_is_told(cell):
    with pytest.warns(UserWarning, match="no unit in fit|count as missing"):
        numbers([0.1, 0.7], [cell])


def test_a_unit_that_the_header_names_is_not():
    schema = learn_schema(frame([70.0, 80.0], "weight_kg"))
    assert schema.read(frame(["75 kg"], "weight_kg")).numbers.item() == 75


MONTHS = {
    "French": "janvier février mars avril mai juin juillet août septembre octobre "
    "novembre décembre",
    "German": "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
    "Russian": "января февраля марта апреля мая июня июля августа сентября октября "
    "ноября декабря",
}
CURRENCIES = [f"{first}{second}X" for first in "ABCDE" for second in "FGHIJK"]
WEEKDAYS = ["lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche"]


def month(language, rng):
    return rng.choice(MONTHS[language].split())


# Each spells a value from 0 to 1 as a user might.
SPELLINGS = {
    "thousands": lambda v, r: (
        f"{10 ** (1 + 4 * v):.0f}" if v < 0.5 else f"{10 ** (4 * v - 2):.1f}K"
    ),
    "credit": lambda v, r: f"{abs(v - 0.5) * 999:.2f}{' CR' * (v < 0.5)}",
    "debit first": lambda v, r: f"{'Dr ' * (v < 0.5)}{abs(v - 0.5) * 999:.2f}",
    "arrows": lambda v, r: f"{'▼▲'[v > 0.5]}{abs(v - 0.5) * 20:.2f}%",
    "parentheses": lambda v, r: (
        f"({50 - 100 * v:.1f})%" if v < 0.5 else f"{100 * v - 50:.1f}%"
    ),
    "hours": lambda v, r: f"{v * 300 // 60:.0f}h {v * 300 % 60:.0f}m".removeprefix(
        "0h "
    ),
    "durations": lambda v, r: str(
        pd.Timedelta(seconds=int(v * 95_000)).to_pytimedelta()
    ),
    "quarters": lambda v, r: f"Q{r.integers(1, 5)} {1940 + 80 * v:.0f}",
    "salaries": lambda v, r: f"${40 + 99 * v:.0f}k-${50 + 99 * v + r.integers(9):.0f}k",
    "crowns": lambda v, r: f"kr {v * 50_000:.0f}",
    "rupees": lambda v, r: f"Rs.{v * 50_000:.0f}",
    "currencies": lambda v, r: f"{v * 999:.2f} {r.choice(CURRENCIES)}",
    "places": lambda v, r: f"{r.uniform(43, 50):.4f}, {v * 6 - 3:.4f}",
    "heights": lambda v, r: (
        f"{155 + 45 * v:.0f}cm"
        if r.random() < 0.7
        else "{}'{}\"".format(*divmod(round(61 + 17.7 * v), 12))
    ),
    "sentences": lambda v, r: (
        f"See DN-{r.integers(9999)} (ID#:{r.integers(9999)})"
        if abs(v - 0.5) < 0.2
        else f"{v * 5000:.0f}"
    ),
    "French": lambda v, r: (
        f"{r.integers(1, 29)} {month('French', r)} {1940 + 80 * v:.0f}"
    ),
    "German": lambda v, r: (
        f"{r.integers(1, 29)}-{month('German', r)}-{1940 + 80 * v:.0f}"
    ),
    "Russian": lambda v, r: (
        f"{r.integers(1, 29)} {month('Russian', r)} {1940 + 80 * v:.0f} года"
    ),
    "month and year": lambda v, r: f"{month('French', r)}-{1940 + 80 * v:.0f}",
    "weekdays": lambda v, r: f"{r.choice(WEEKDAYS)} {SPELLINGS['French'](v, r)}",
    "eras": lambda v, r: (
        f"昭和{1 + 62 * v:.0f}年{r.integers(1, 13)}月{r.integers(1, 29)}日"
    ),
    "prose": lambda v, r: (
        f"Seen on {r.choice(WEEKDAYS)} in {month('French', r)}, {50 + 60 * v:.1f} kg"
    ),
}


@pytest.mark.filterwarnings("ignore:Column")  # of marks that fit did not see
@pytest.mark.parametrize("name", SPELLINGS)
def test_the_signal_is_kept_from_the_cells_to_the_graph(name):
    rng = np.random.default_rng(0)
    values = rng.random(900)
    y = values + rng.normal(0, 0.25, 900) > 0.5
    X = frame([SPELLINGS[name](value, rng) for value in values.tolist()])
    model = AUCMLPClassifier(random_state=0).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > roc_auc_score(y[400:], values[400:]) - 0.04
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    exported = session.run(None, onnx_inputs(model, X))[1]
    assert_allclose(exported, model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    "spell",
    [
        "V{}".format,
        "FPQ-{}".format,
        "Ward {}".format,
        "E{}.9".format,
        "{}-KE-T01".format,
    ],
)
def test_codes_and_labels_that_repeat_are_categories(spell):
    X = frame([spell(100 + 7 * (i % 40)) for i in range(400)])
    assert learn_schema(X).describe()["type"] == "category"


@pytest.mark.parametrize(
    "spell",
    ["FPQ-{}".format, "555-123-{}".format, "+44 20 7946 {}".format, "1.2.3.{}".format],
)
def test_codes_that_are_mostly_distinct_are_told(spell):
    codes = 3000 + np.arange(300) ** 2 // 13
    for cells in codes, np.append(codes, [3000] * 100):
        with pytest.warns(UserWarning, match="The model ignores.*'a'"):
            learn_schema(frame(list(map(spell, cells))))


def test_amounts_in_a_category_type_are_numbers_unless_they_repeat():
    cells = [f"${each:,.2f}" for each in np.linspace(5, 5000, 50)]
    assert learn_schema(frame(pd.Categorical(cells))).describe()["type"] == "number"
    assert (
        learn_schema(frame(pd.Categorical(cells * 5))).describe()["type"] == "category"
    )


def test_a_tick_beside_empty_cells_is_no_constant():
    y = np.arange(100) % 3 == 0
    X = frame(np.where(y, "x", None))
    assert AUCMLPClassifier(random_state=0).fit(X, y).score(X, y) == 1


def test_features_and_their_values_have_plain_names():
    X = pd.DataFrame(
        {
            "age": [f"{i} {'weeks' if i % 2 else 'years'}" for i in range(40)],
            "seen": pd.date_range("2020-03-02", periods=40, freq="29D"),
        }
    )
    schema = learn_schema(X)
    names = [feature.name for feature in schema.features.values()]
    assert names == [
        "number",
        "unit",
        "time",
        "day of year",
        "day from July",
        "weekday",
    ]
    values = [1200.5, 1, 86_400, 72, 0, 0]
    labels = ["1,200.5", "= year", "1970-01-02", "14 March", "2 July", "Monday"]
    assert [schema.label(*each) for each in enumerate(values)] == labels


@pytest.mark.parametrize(
    "spell",
    ["CA-2014-{}", "Patient {}", "ID {}", "u{}@example.org", "https://a.org/{}"],
)
def test_names_with_a_serial_number_are_identifiers(spell):
    with pytest.warns(UserWarning, match="an identifier"):
        learn_schema(frame([spell.format(1000 + i**2) for i in range(200)]))


def test_fractions_after_a_fit_on_percentages_are_told():
    rates = ["5%", "7.5%", "12%"]
    assert numbers(rates, [6.5, 0.5]) == [[6.5, 0.5]]
    assert numbers(rates, ["0.5%"]) == [[0.5]]
    with pytest.warns(UserWarning, match="percentages in fit.*multiply them by 100"):
        numbers(rates, [0.065, 0.12])


def test_durations_have_one_scale_in_fit_and_later():
    later = ["18:00", "18:00:00", "0 days 18:00:00"]
    assert numbers(pd.to_timedelta(["1h", "30h"]), later) == [[0.75] * 3]
    cells = [f"{i % 24}:{i % 59:02}:00" for i in range(300)] + ["1 day, 3:00:00"]
    assert numbers(cells)[0][-1] == 1.125
