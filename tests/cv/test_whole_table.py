"""A report and a selector judge the model that a fit on the whole table would give."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport

pytestmark = pytest.mark.filterwarnings(
    "ignore:The model ignores", "ignore:The cut-off", "ignore:Training"
)

rng = np.random.default_rng(0)
QUICK = AUCMLPClassifier(blend=False, n_networks=3, random_state=0)


def typed(**column_types):
    return clone(QUICK).set_params(column_types=column_types)


def in_a_report(model, X, y, groups=None):
    table = ROCReport.from_cross_validation(model, X, y, groups=groups).metrics_
    return table["value"][table["metric"] == "auc"].item()


def in_a_selector(model, X, y, groups=None):
    selector = ROCModelSelector(model, criterion="auc", cv=5)
    return selector.fit(X, y, groups=groups).best_score_


@pytest.fixture(params=[in_a_report, in_a_selector])
def auc(request):
    return request.param


# Noise, with each positive row four times.
ROWS = rng.permutation(np.append(np.arange(100).repeat(4), np.arange(100, 500)))
NOISE = pd.DataFrame(rng.normal(size=(500, 20))[ROWS]).add_prefix("x")
COPIED = ROWS < 100
FOREST = make_pipeline(
    make_column_transformer(("passthrough", list(NOISE))),
    RandomForestClassifier(20, random_state=0),
)
DAYS = np.array([f"{1 + i % 12}/{1 + i % 11}/2020" for i in range(500)])


@pytest.mark.parametrize(
    ("model", "cells"),
    [
        (FOREST, rng.choice(["1,200", "2,500"], 800)),
        (FOREST, rng.normal(size=800)),
        (typed(extra="ignore"), rng.choice(["1,200", "2,500"], 800)),
        (typed(extra="ignore"), rng.normal(size=800)),
        (typed(extra="%d/%m/%Y"), DAYS[ROWS]),
    ],
)
def test_copied_noise_stays_noise_beside_any_column(auc, model, cells):
    assert auc(model, NOISE.assign(extra=cells), COPIED) == pytest.approx(0.5, abs=0.08)


def test_a_group_for_each_row_changes_nothing(auc):
    groups = np.arange(800)
    assert auc(QUICK, NOISE, COPIED, groups) == auc(QUICK, NOISE, COPIED)
    with_groups, without = (
        clone(QUICK).fit(NOISE, COPIED, groups=each).predict_proba(NOISE)
        for each in (groups, None)
    )
    assert_array_equal(with_groups, without)


@pytest.mark.parametrize("name", ["id", "a"])
def test_folds_ignore_the_identifier_that_the_model_ignores(auc, name):
    rng = np.random.default_rng(1)
    key = rng.choice(45_000 if name == "id" else 33_000, 1000, replace=False)
    X = pd.DataFrame({name: key, "noise": rng.normal(size=1000)})
    y = key + rng.normal(0, 9000, 1000) > key.mean()
    assert clone(QUICK).fit(X, y).columns_["type"][0] == "ignore"
    assert auc(QUICK, X, y) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    "cells",
    [[*DAYS[:199], "25/1/2020"], [f"1,{100 + i}" for i in range(199)] + ["1,000,000"]],
)
def test_one_cell_settles_the_reading_for_every_fold(auc, cells):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"a": cells, "b": rng.normal(size=200)})
    assert auc(QUICK, X, X["b"] > 0) > 0.9


@pytest.mark.parametrize(
    "cells",
    [
        COPIED[:300],
        np.arange(300),
        [[i] for i in range(300)],
        [{"a": None}] * 300,
        ["1,200", "01/02/2020", None] * 100,
        [np.inf, np.nan, 0] * 100,
        [f"Mrs Name{i % 40}" for i in range(300)],
    ],
)
def test_an_ignored_column_changes_no_figure(cells):
    X, y = NOISE.iloc[:300, :4], COPIED[:300]
    tables = (QUICK, X), (typed(extra="ignore"), X.assign(extra=cells))
    reports = [ROCReport.from_cross_validation(*each, y, cv=3) for each in tables]
    pd.testing.assert_frame_equal(*(pd.DataFrame(each.metrics_) for each in reports))
    selectors = [ROCModelSelector(model, cv=3).fit(table, y) for model, table in tables]
    assert_array_equal(*(each.oof_scores_ for each in selectors))
    assert selectors[0].threshold_ == selectors[1].threshold_
