"""The whole table decides which columns a model reads and how, for every fold."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp._cv.data import check_data
from sklearn_aucmlp._cv.reading import decide_readings
from sklearn_aucmlp._table.repeats import independent_units, linked_groups
from sklearn_aucmlp._table.table import Table
from sklearn_aucmlp._table.target import check_target

pytestmark = pytest.mark.filterwarnings("ignore:The model ignores", "ignore:Training")

rng = np.random.default_rng(0)
y = np.arange(120) % 2
TARGET = check_target(y, None, None, None)
X = pd.DataFrame(
    {
        "id": rng.permutation(120),
        "age": rng.normal(50, 9, 120),
        "name": [f"person {i % 12}" for i in rng.permutation(120)],
        "seen": [f"0{1 + i % 9}/0{1 + i % 7}/2020" for i in range(119)]
        + ["25/01/2020"],
    }
)
QUICK = AUCMLPClassifier(blend=False, n_networks=2, max_iter=3, random_state=0)
NO_NAME = clone(QUICK).set_params(column_types={"name": "ignore"})
LOGISTIC = LogisticRegression()


def columns(*parts, **options):
    return make_column_transformer(*parts, **options).set_output(transform="pandas")


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (QUICK, "age name seen"),
        (NO_NAME, "age seen"),
        (LOGISTIC, "id age name seen"),
        (make_pipeline(columns((StandardScaler(), ["age"])), LOGISTIC), "age"),
        (make_pipeline(columns(("passthrough", slice(0, 2))), LOGISTIC), "id age"),
        (make_pipeline(columns(("passthrough", slice(0, 2))), QUICK), "age"),
        (
            make_pipeline(
                make_column_transformer(
                    (OneHotEncoder(), [2]),
                    ("passthrough", make_column_selector(dtype_include=float)),
                ),
                LOGISTIC,
            ),
            "age name",
        ),
        (
            make_pipeline(columns(("drop", "name"), remainder="passthrough"), QUICK),
            "age seen",
        ),
        (make_pipeline(FunctionTransformer(lambda X: X[["age"]]), LOGISTIC), "age"),
        (make_pipeline(FunctionTransformer(), NO_NAME), "age seen"),
        (GridSearchCV(NO_NAME, {"alpha": [1, 2]}), "age seen"),
        (CalibratedClassifierCV(NO_NAME), "age seen"),
        (VotingClassifier([("a", NO_NAME), ("b", QUICK)]), "age name seen"),
        (StackingClassifier([("a", NO_NAME)], passthrough=True), "id age name seen"),
    ],
)
def test_which_columns_a_model_reads(model, expected):
    [reading] = decide_readings([model], X, TARGET)
    assert " ".join(X.columns[reading.is_read]) == expected


def test_a_fitted_model_reads_as_it_did_in_fit():
    model, later = clone(NO_NAME).fit(X, y), X.iloc[:100, ::-1]
    target = TARGET.take(np.arange(100))
    [fitted] = decide_readings([model], later, target, are_fitted=True)
    [frozen] = decide_readings([FrozenEstimator(model)], later, target)
    for reading in fitted, frozen:
        types = reading.schema.describe()["type"].tolist()
        assert types == ["date", "ignore", "number", "ignore"]


@pytest.mark.parametrize(
    "model",
    [
        QUICK,
        make_pipeline(columns(("drop", "name"), remainder="passthrough"), QUICK),
        GridSearchCV(QUICK, {"alpha": [1.0]}, cv=2),
        GridSearchCV(Pipeline([("model", LOGISTIC)]), {"model": [QUICK]}, cv=2),
        VotingClassifier([("a", QUICK)], voting="soft"),
    ],
)
def test_a_fold_needs_no_cell_that_settles_the_format(model):
    with pytest.raises(ValueError, match="ambiguous"):
        clone(model).fit(X[:100], y[:100])
    [reading] = decide_readings([model], X, TARGET)
    assert clone(reading.fold_model).fit(X[:100], y[:100]).predict(X).shape == (120,)
    assert QUICK.column_types is None


def test_a_fold_learns_levels_and_words_from_its_own_rows():
    notes = [f"word{i % 8} of note {chr(97 + i % 26)}{i}" for i in range(100)]
    table = pd.DataFrame(
        {"site": ["a", "b"] * 50 + ["c"] * 20, "note": notes + ["only later"] * 20}
    )
    model = clone(QUICK).set_params(column_types={"note": "text"})
    [reading] = decide_readings([model], table, TARGET)
    own = clone(model).fit(table[:100], y[:100])
    fold = clone(reading.fold_model).fit(table[:100], y[:100])
    assert_array_equal(fold.columns_["detail"], own.columns_["detail"])
    assert_array_equal(fold.predict_proba(table[:99]), own.predict_proba(table[:99]))


ROWS = np.arange(60).repeat(2)
NOISE = pd.DataFrame(rng.normal(size=(60, 3))[ROWS], columns=list("abc"))


@pytest.mark.parametrize(
    "cells",
    [
        [f"{1 + i % 9},2{i}1"[:5] for i in range(10, 70)],
        [f"0{1 + i % 9}/0{1 + i % 7}/2020" for i in range(60)],
        [[i, i] for i in range(60)],
        [{"a": i} for i in range(60)],
    ],
)
@pytest.mark.parametrize("model", [QUICK, LOGISTIC])
def test_no_column_switches_off_the_search_for_copies(model, cells):
    table = NOISE.assign(odd=[cells[row] for row in ROWS])
    readings = decide_readings([model], table, TARGET)
    assert_array_equal(check_data(table, TARGET, None, readings).copies, ROWS)


def test_copies_are_found_in_the_columns_that_each_model_reads():
    table = NOISE.assign(key=rng.normal(size=120))
    blind = clone(QUICK).set_params(column_types={"key": "ignore"})
    readings = decide_readings([QUICK, blind], table, TARGET)
    assert check_data(table, TARGET, None, readings[:1]).copies is None
    assert_array_equal(check_data(table, TARGET, None, readings).copies, ROWS)


@pytest.mark.parametrize(
    "rows",
    [
        NOISE.to_dict("records"),
        NOISE.to_numpy().reshape(120, 3, 1),
        NOISE.to_numpy().astype(str),
        [[*row, "word"] for row in NOISE.to_numpy().tolist()],
    ],
)
def test_copies_are_found_in_what_only_another_model_can_read(rows):
    readings = decide_readings([LOGISTIC], rows, TARGET)
    assert_array_equal(check_data(rows, TARGET, None, readings).copies, ROWS)


def test_copies_join_people_but_not_sites():
    table = Table.of_numbers(NOISE.to_numpy())
    assert_array_equal(independent_units(table, np.arange(120)), ROWS)
    people = np.arange(120) // 3
    assert_array_equal(independent_units(table, people), np.arange(120) // 6)
    sites = np.arange(120) // 15
    assert_array_equal(linked_groups(sites, ROWS), sites)
    units = independent_units(table, sites)
    assert units.max() == 7
    assert_array_equal(units[::2], units[1::2])
