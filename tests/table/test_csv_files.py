"""A table saved as people save it gives the clean result, or a message."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import StratifiedKFold, cross_val_score

from sklearn_aucmlp import AUCMLPClassifier

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore::sklearn.exceptions.ConvergenceWarning"
)

RNG = np.random.default_rng(0)
N = 60
HEADER = ["age", "dose", "shape", "smoker"]
ROWS = [
    [
        str(RNG.integers(20, 90)),
        f"{RNG.normal(5, 2):.2f}" if row % 7 else "",
        str(RNG.choice(["round", "oval", "very irregular"])) if row % 9 else "",
        str(RNG.random() < 0.5),
    ]
    for row in range(N)
]
Y = np.array([row[2] == "oval" for row in ROWS])


def saved(header=HEADER, above=(), **options):
    """Write the table. Other keywords change a column's cells, or the CSV dialect."""
    changes = [options.pop(name, str) for name in HEADER]
    rows = [[f(cell) for f, cell in zip(changes, row, strict=True)] for row in ROWS]
    file = io.StringIO()
    csv.writer(file, **options).writerows([*above, header, *rows])
    return file.getvalue()


def quick():
    return AUCMLPClassifier(4, n_networks=2, max_iter=3, random_state=0)


@pytest.fixture(scope="module")
def clean():
    X = pd.read_csv(io.StringIO(saved()))
    model = quick().fit(X, Y)
    return model, model.predict_proba(X)


SAME = {
    "plain": saved(),
    "capitals": saved(shape=str.upper, smoker=str.upper),
    "lower-case booleans": saved(smoker=str.lower),
    "stray spaces": saved(shape=" {} ".format, smoker=" {}".format),
    "no-break spaces": saved(shape=lambda cell: cell.replace(" ", "\xa0")),
    "invisible marks": saved(shape="\u200b{}\ufeff".format),
    "header": saved(header=["Age", " dose", "SHAPE ", "Smoker"]),
    "whole numbers with a point": saved(age="{}.0".format),
    "question marks in text": saved(shape=lambda cell: cell or "?"),
    "decimal commas": saved(dose=lambda cell: cell.replace(".", ",")),
    "question marks among numbers": saved(dose=lambda cell: cell or "?"),
    "spaces among numbers": saved(dose=lambda cell: cell or " "),
    "dollars": saved(age="${}.00".format),
    "full stops": saved(shape=lambda cell: cell and f"{cell}."),
    "full-width letters": saved(shape=lambda cell: cell.replace("o", "\uff4f")),
    "a space after each separator": saved().replace(",", ", "),
    "empty columns": saved().replace("\r\n", ",,,,,\r\n"),
    "NA in text": saved(shape=lambda cell: cell or "NA"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_the_clean_result(library, clean, text):
    model, expected = clean
    X = library.read_csv(text)
    assert_array_equal(model.predict_proba(X), expected)
    assert_array_equal(quick().fit(X, Y).predict_proba(X), expected)


@pytest.mark.parametrize("spell", ["{} y".format, "{}%".format])
def test_a_unit_gives_the_clean_result_but_is_told_if_fit_had_none(
    library, clean, spell
):
    model, expected = clean
    X = library.read_csv(saved(age=spell))
    assert_array_equal(quick().fit(X, Y).predict_proba(X), expected)
    with pytest.warns(UserWarning, match="'age' of X had no unit in fit"):
        assert_array_equal(model.predict_proba(X), expected)


TOLD = {
    "semicolons": (saved(delimiter=";"), "sep=';'"),
    "tabs": (saved(delimiter="\t"), r"sep='\\t'"),
    "thousands or decimals": (saved(age="{},250".format), "'age'.*ambiguous"),
    "title": (saved(above=[["Ward 3", "", "", ""]]), "title.*skiprows"),
    "empty first row": (saved(above=[[""] * 4]), "empty row above.*skiprows"),
}


@pytest.mark.parametrize(("text", "message"), TOLD.values(), ids=TOLD)
def test_a_message_that_names_the_cause(library, clean, text, message):
    X = library.read_csv(text)
    with pytest.raises(ValueError, match=message):
        quick().fit(X, np.arange(len(X)) % 2)
    with pytest.raises(ValueError, match=message):
        clean[0].predict(X)


def test_a_title_without_commas(clean):
    X = pd.read_csv(io.StringIO(saved(above=[["Ward 3"]])))
    with pytest.raises(ValueError, match="title above its header"):
        clean[0].predict(X)


def test_a_saved_index_is_ignored(library, clean):
    model, expected = clean
    X = library.read_csv(pd.read_csv(io.StringIO(saved())).to_csv())
    with pytest.warns(UserWarning, match="row number.*column_types"):
        assert_array_equal(quick().fit(X, Y).predict_proba(X), expected)
    assert_array_equal(model.predict_proba(X), expected)


def test_rows_that_are_empty_in_x_and_y_are_left_out(library, clean):
    X = library.read_csv(saved() + ",,,\r\n" * 2)
    weights = [1] * N + [None] * 2
    model = quick().fit(X, [*Y, None, None], weights)
    assert_array_equal(model.predict_proba(X[:N]), clean[1])
    with pytest.raises(ValueError, match=r"1 of 60 rows, at position 0"):
        quick().fit(X, [None, *Y[1:], None, None])


def test_columns_are_matched_by_name(library, clean):
    model, expected = clean
    X = pd.read_csv(io.StringIO(saved()))
    X = X[HEADER[::-1]].assign(loan_id=[f"L{i}" for i in range(N)])
    X = library.read_csv(X.to_csv(index=False))
    assert_array_equal(model.predict_proba(X), expected)
    assert model.explain(X).feature_names.tolist() == HEADER


def test_each_row_alone_in_a_file(library, clean):
    model, expected = clean
    header, *lines = saved().splitlines()
    for line, risk in zip(lines[:10], expected, strict=False):
        assert_allclose(
            model.predict_proba(library.read_csv(f"{header}\n{line}\n")), [risk]
        )


def test_a_row_taken_from_a_frame(clean):
    model, expected = clean
    X = pd.read_csv(io.StringIO(saved()))
    for row in (0, 1):
        assert_allclose(model.predict_proba(X.iloc[row].to_frame().T)[0], expected[row])


@pytest.mark.parametrize("other", ["Yes", "yes ", "YES"])
def test_a_label_spelt_two_ways_is_listed(library, other):
    y = library.frame({"y": ["yes", other, "no"] * 20})["y"]
    with pytest.raises(ValueError, match=f"{other!r}.*'no'|'no'.*{other!r}") as error:
        quick().fit(library.read_csv(saved()), y)
    assert "spell them alike" in str(error.value)
    assert "OneVsRest" not in str(error.value)


def test_mmass_straight_from_its_file(library, data_dir):
    table = library.read_csv((data_dir / "paper" / "mmass.csv").read_text())
    X, y = table[list(table.columns[:-1])], table["target"].to_numpy()
    model = AUCMLPClassifier(16, random_state=0)
    cv = StratifiedKFold(3, shuffle=True, random_state=0)
    with pytest.warns(UserWarning, match="'bi_rads' is missing"):  # in one fold only
        assert cross_val_score(model, X, y, cv=cv, error_score="raise").mean() > 0.88
