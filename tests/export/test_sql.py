"""The query gives a card's points, risks and labels in two databases."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from loans import loans, odd_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.exceptions import NotFittedError

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ScorecardClassifier
from sklearn_aucmlp.export import onnx_inputs, to_sql
from sklearn_aucmlp.metrics import MinSensitivity

pytestmark = pytest.mark.filterwarnings("ignore:Column")
X, y = loans(1200)


def in_sqlite(query, rows, name):
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql(name, database, index=False)
        return pd.read_sql(query, database)


def in_duckdb(query, rows, name):
    with pytest.importorskip("duckdb").connect() as database:
        text = rows.select_dtypes(exclude=["number", "bool"])
        database.register(name, rows.astype(dict.fromkeys(text, object)))
        return database.execute(query).df()


@pytest.fixture(params=[in_sqlite, in_duckdb])
def assert_agrees(request):
    def check(model, rows, table=None, name="loans"):
        """`table` is what the database holds, if that is not `rows`."""
        result = request.param(
            to_sql(model, name), rows if table is None else table, name
        )
        card = getattr(model, "best_estimator_", model)
        assert_array_equal(result["points"], card.points(rows))
        positive = list(model.classes_).index(model.pos_label or 1)
        risk = model.predict_proba(rows)[:, positive]
        assert_allclose(result["risk"], risk, rtol=1e-9)
        assert_array_equal(result["label"], model.predict(rows))

    return check


def card(**params):
    return ScorecardClassifier(random_state=0, **params)


@pytest.mark.parametrize("scale", [None, (600, 50, 20)])
def test_gaps_edges_and_unseen_levels(assert_agrees, scale):
    model = card(scale=scale, threshold=MinSensitivity(0.8)).fit(X, y)
    rows = odd_rows(X, model.card_)
    assert_agrees(model, rows)
    assert_agrees(model.recalibrate(*loans(500, seed=1)), rows)


def test_float32_at_an_edge(assert_agrees):
    tenths = np.arange(600) % 12
    rows = pd.DataFrame({"ratio": tenths / 10}, dtype=np.float32)
    for edge in (6, 7):  # As a float32, 0.6 is a little more, and 0.7 a little less.
        assert_agrees(card(n_steps=1).fit(rows, tenths >= edge), rows)


def test_levels_as_people_type_them(assert_agrees):
    spellings = ["Rent", " RENT ", "", "n/a", "?", "Own", None]
    assert_agrees(card().fit(X, y), X.head(7).assign(home=spellings))


def test_quotes_and_markup_stay_text(assert_agrees):
    levels = {"rent": 'it\'s "let"; --', "own": "<i>Ökö</i>", "parents": "a\\b\n'"}
    names = {"home": 'the "home"\n-- x', "age": "age'); SELECT 1", "debt": "select"}
    odd = X.assign(home=X["home"].replace(levels)).rename(columns=names)
    labels = np.where(y, "won't pay", "pays")
    model = card(pos_label="won't pay", n_steps=20).fit(odd, labels)
    assert set(names.values()) <= set(model.card_["feature"])
    assert_agrees(model, odd, name='the "loans"')


def test_codes_and_ordered_levels(assert_agrees):
    grades = ["low", "middle", "high"]
    rows = X.assign(
        home=X["home"].map({"rent": 10, "own": 20, "mortgage": 30, "parents": 40}),
        debt=pd.qcut(X["debt"], 3, grades),
    )
    model = card(column_types={"home": "category"}, monotonic_cst={"debt": 1})
    model.fit(rows, y)
    assert {"home", "debt"} <= set(model.card_["feature"])
    assert_agrees(model, rows, table=rows.astype({"debt": object}))


def test_a_comment_lists_what_the_caller_derives(assert_agrees):
    rng = np.random.default_rng(0)
    booked = pd.Timestamp("1969-06-01") + pd.to_timedelta(
        rng.integers(700, size=1200), "D"
    )
    wait = rng.integers(60, size=1200)
    dose = rng.integers(1, 90, 1200)
    rows = pd.DataFrame({"booked": booked, "seen": booked + pd.to_timedelta(wait, "D")})
    rows["dose"] = [f"{'<' if i % 5 == 0 else ''}{mg} mg" for i, mg in enumerate(dose)]
    log_odds = wait / 15 + dose / 30 + 2 * (rows["seen"].dt.day_of_week >= 5) - 5
    log_odds += 2 * (np.arange(1200) % 5 == 0)
    model = card().fit(rows, rng.random(1200) < expit(log_odds))
    assert {"seen: weekday", "dose", "dose: mark"} <= set(model.card_["feature"])
    inputs = {name: values[:, 0] for name, values in onnx_inputs(model, rows).items()}
    comment = to_sql(model, "visits").partition("SELECT")[0]
    assert all(f'"{name}": ' in comment for name in inputs)
    assert_agrees(model, rows, table=pd.DataFrame(inputs))


def test_a_selector_keeps_its_own_cut_off(assert_agrees):
    selector = ROCModelSelector(card(), {"n_steps": [3, 6]}, cv=2).fit(X, y)
    assert (selector.predict(X) != selector.best_estimator_.predict(X)).any()
    assert_agrees(selector, X)


def test_the_tables_own_columns_follow_and_a_missing_one_is_an_error():
    query = to_sql(card().fit(X, y), ("main", "loans"))
    assert_array_equal(in_sqlite(query, X, "loans")["noise"], X["noise"])
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        in_sqlite(query, X.drop(columns="age"), "loans")


def test_what_has_no_query_is_refused():
    with pytest.raises(ValueError, match="takes a ScorecardClassifier"):
        to_sql(AUCMLPClassifier(), "loans")
    with pytest.raises(NotFittedError):
        to_sql(card(), "loans")
    with pytest.raises(ValueError, match="table must be a name"):
        to_sql(card().fit(X, y), X)
