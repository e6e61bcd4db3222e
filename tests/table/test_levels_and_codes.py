"""New levels, far codes and unusual column types, through a whole fit."""

from enum import Enum

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_aucmlp import AUCMLPClassifier

rng = np.random.default_rng(0)
N = 4000
GRADES = ["low", "mid", "high"]
grade = rng.integers(0, 3, 300)
Y = rng.random(300) < 0.1 + 0.35 * grade


def risks(model, **columns):
    return model.predict_proba(pd.DataFrame(columns))[:, 1]


def fit(X, y=Y, **params):
    return AUCMLPClassifier(random_state=0, **params).fit(pd.DataFrame(X), y)


def test_a_new_shop_is_an_average_one_and_not_a_missing_one():
    rng = np.random.default_rng(1)
    shop = np.where(rng.random(N) < 0.04, None, rng.choice(list("abcdefgh"), N))
    model = fit({"shop": shop}, rng.random(N) < np.where(pd.isna(shop), 0.4, 0.02))
    with pytest.warns(UserWarning, match="'shop'.*'new'"):
        new, known, missing = risks(model, shop=["new", "a", None])
    assert missing > 0.25
    assert new == pytest.approx(known, abs=0.015)


def test_hashes_that_look_like_huge_numbers_stay_apart():
    model = fit({"id": np.where(Y, "12e34567", "ab12cd34")})
    with pytest.warns(UserWarning, match="'98e76543'"):
        first, new = risks(model, id=["12e34567", "98e76543"])
    assert new < first - 0.1


def test_a_column_that_was_empty_in_fit_is_ignored_when_it_holds_text():
    model = fit({"grade": grade, "note": np.nan})
    assert model.columns_["detail"].tolist() == ["", "empty"]
    assert risks(model, grade=[2], note=["late"]) == risks(model, grade=[2])


def test_true_and_false_may_be_joined_by_unknown():
    answers = np.where(Y, "true", "false").astype(object)
    with pytest.warns(UserWarning, match="'a' is missing"):
        unknown, missing = risks(fit({"a": answers}), a=["unknown", None])
    assert unknown == missing
    answers[0] = "unknown"
    assert len(set(risks(fit({"a": answers}), a=["true", "false", "unknown"]))) == 3


@pytest.mark.parametrize("codes", [(9999998, 9999999), (-999999, -999998)])
def test_codes_side_by_side_get_their_own_risks(codes):
    rng = np.random.default_rng(1)
    kind = rng.choice(3, N, p=[0.05, 0.05, 0.9])
    income = np.where(
        kind < 2, np.take(codes, kind % 2), rng.normal(4e4, 9e3, N).round()
    )
    model = fit({"income": income}, rng.random(N) < np.take([0.7, 0.02, 0.2], kind))
    assert_allclose(risks(model, income=[*codes, 4e4]), [0.7, 0.02, 0.2], atol=0.08)
    assert model.feature_importances_.tolist() == [1]


@pytest.mark.parametrize("kind", ["unsigned", "view", "ordered"])
@pytest.mark.parametrize("in_pandas", [True, False])
def test_arrow_columns_are_read_as_their_plain_kind(kind, in_pandas):
    gaps = np.arange(300) % 30 == 0
    plain = pd.Categorical.from_codes(
        np.where(gaps, -1, grade), GRADES, kind == "ordered"
    )
    column = pa.DictionaryArray.from_arrays(
        pa.array(grade, pa.uint8(), mask=gaps), GRADES, ordered=kind == "ordered"
    )
    if kind == "view":
        column = pa.array(column.to_pylist(), pa.string_view())
    X = (
        pd.DataFrame({"g": pd.arrays.ArrowExtensionArray(column)})
        if in_pandas
        else pa.table({"g": column})
    )
    params = {"blend": False, "monotonic_cst": {"g": 1} if kind == "ordered" else None}
    model = AUCMLPClassifier(random_state=0, **params).fit(X, Y)
    assert_array_equal(
        model.predict_proba(X)[:, 1], risks(fit({"g": plain}, **params), g=plain)
    )


def test_members_of_an_enum_are_their_values():
    members = Enum("Grade", dict(zip("ABC", GRADES, strict=True)), type=str)
    members, values = (
        pd.Series(each, dtype=object) for each in (list(members), GRADES)
    )
    expected = risks(fit({"g": values[grade]}), g=values)
    assert_array_equal(risks(fit({"g": values[grade]}), g=members), expected)
    assert_array_equal(risks(fit({"g": members[grade]}), g=values), expected)
    # Formats 1 and 2 kept the members' names.
    by_name = fit({"g": np.array(["Grade.A", "Grade.B", "Grade.C"])[grade]})
    assert_array_equal(
        risks(by_name, g=members), risks(by_name, g=list(map(str, members)))
    )
