"""Inputs that AUC functions are known to get wrong, with the right values."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import roc_auc_score

from sklearn_aucmlp.metrics import (
    auc_errors,
    auc_interval,
    auc_score,
    binned_auc,
    find_threshold,
)

Y = [0, 1, 0, 1]
SCORE = np.array([1.0, 2, 3, 4])
FUNCTIONS = [auc_score, binned_auc, auc_errors]


@pytest.mark.parametrize("convert", [lambda values: values, np.asarray])
@pytest.mark.parametrize(
    ("y", "score", "expected"),
    [
        ([0, 0, 1, 1], np.float32([100, 101, 102, 103]), 1),
        (Y, [1e-12, 2e-12, 3e-12, 1e9], 0.75),
        (Y, 2**60 + np.arange(4), 0.75),
        (Y, pd.Series(2**60 + np.arange(4), dtype="Int64"), 0.75),
        (Y, [1, 1, 2, 3], 0.625),
        (Y, [7.0] * 4, 0.5),
        (Y, [-0.0, 0.0, -0.0, 0.0], 0.5),
        (Y, [-np.inf, 0, 1, np.inf], 0.75),
        (Y, SCORE[:, None], 0.75),
        (Y, SCORE.repeat(2)[::2], 0.75),
        (Y, SCORE.astype(">f8"), 0.75),
        (Y, SCORE.astype(object), 0.75),
        (Y, pl.Series(SCORE), 0.75),
        ([0, 1], [1, 0], 0),
    ],
)
def test_scores(y, score, expected, convert):
    y, score = convert(y), convert(score)
    assert auc_score(y, score) == expected
    assert binned_auc(y, score) == (expected, expected, expected)
    assert auc_errors(y, score).mean() == 1 - expected


@pytest.mark.parametrize(
    "y",
    [
        *(np.array([1, 2, 1, 2], dtype) for dtype in "bBhHiIlLqQefd"),
        *(np.array([-1, 1, -1, 1], dtype) for dtype in "bhilqefd"),
        *(np.array([-2, -1, -2, -1], dtype) for dtype in "bhilqefd"),
        np.array([1, 200, 1, 200], np.uint8),
        np.array([1, 256, 1, 256], ">i2"),
        np.array([-0.0, 1, 0.0, 1]),
        2**60 + np.array(Y),
        np.array(Y, dtype=bool),
        np.array(Y, dtype="datetime64[D]"),
        ["no", "yes", "no", "yes"],
        np.array(["no", "yes", "no", "yes"]),
        pd.Categorical(["no", "yes", "no", "yes"], categories=["yes", "no"]),
        pd.Series(Y, dtype="Int64"),
        pd.Series(Y, dtype="boolean"),
        pl.Series(["no", "yes", "no", "yes"], dtype=pl.Categorical),
    ],
)
def test_the_greater_label_is_positive(y):
    assert auc_score(y, SCORE) == 0.75
    assert auc_score(np.asarray(y)[::-1].copy(), SCORE[::-1].copy()) == 0.75


GRADES = ["none", "mild", "mild", "severe"]
ORDER = ["none", "mild", "severe"]
ORDERED = pd.Series(pd.Categorical(GRADES, ORDER, ordered=True))


@pytest.mark.parametrize(
    "score",
    [
        ORDERED,
        ORDERED.array,
        ORDERED.to_frame(),
        pd.CategoricalIndex(ORDERED),
        pd.Categorical([3, 2, 2, 1], [3, 2, 1], ordered=True),
        pd.Categorical([1, 2, 2, 3], [3, 1, 2]),  # unordered numbers are numbers
        pd.cut([1, 15, 16, 120], [0, 9, 20, 200]),
        pl.Series(GRADES, dtype=pl.Enum(ORDER)),
        pl.Series(GRADES, dtype=pl.Enum(ORDER)).to_frame(),
        pa.array(ORDERED),
        pa.table({"grade": ORDERED}),
        pa.table({"grade": ORDERED}).to_pandas(types_mapper=pd.ArrowDtype)["grade"],
    ],
)
def test_ordered_categories_rank_by_their_order(score):
    y = [0, 0, 1, 1]
    assert auc_score(y, score) == binned_auc(y, score).auc == 0.875
    assert auc_interval(y, score).auc == 0.875


def test_a_cut_off_on_rising_numeric_grades_is_a_grade():
    grades = [10, 20, 40, 50]
    found = find_threshold([0, 0, 1, 1], pd.Categorical(grades, ordered=True))
    assert found == find_threshold([0, 0, 1, 1], grades)


def test_the_order_of_categories_does_not_choose_the_positive_label():
    y = pd.Categorical(["low", "high", "low", "high"], ["low", "high"], ordered=True)
    assert auc_score(y, SCORE) == roc_auc_score(y, SCORE) == 0.25
    assert auc_score(y, SCORE, pos_label="high") == 0.75


def test_pos_label():
    assert auc_score(["cancer", "ok"], [0.9, 0.1], pos_label="cancer") == 1


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200, np.array([1e200, 1e-200] * 2)])
def test_weights_of_any_scale(scale):
    weight = np.array([2, 1, 1, 3]) * scale
    assert auc_score(Y, SCORE, sample_weight=weight) == pytest.approx(11 / 12)
    assert binned_auc(Y, SCORE, sample_weight=weight).auc == pytest.approx(11 / 12)
    errors = auc_errors(Y, SCORE, sample_weight=weight)
    assert errors == pytest.approx([0, 1 / 3, 1 / 4, 0])


def test_partial_auc():
    assert auc_score([1, 0, 1, 0], [4, 3, 2, 1], max_fpr=0.2) == pytest.approx(13 / 18)


@pytest.mark.parametrize("max_fpr", [0.01, 0.25, 0.9, 1])
def test_partial_auc_equals_scikit_learn(max_fpr):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 200)
    score = np.round(rng.normal(size=200) + y, 1)
    options = {"sample_weight": rng.random(200), "max_fpr": max_fpr}
    assert auc_score(y, score, **options) == pytest.approx(
        roc_auc_score(y, score, **options)
    )


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("y", "score", "options", "message"),
    [
        (np.array(Y), np.array([1, np.nan, 3, 4]), {}, "y_score contains NaN"),
        (np.arange(9000) % 2, np.r_[np.ones(8999), np.nan], {}, "y_score contains NaN"),
        (Y, np.array([1, np.nan, 3, 4], np.longdouble), {}, "y_score contains NaN"),
        (Y, [1, None, 3, 4], {}, "y_score contains NaN"),
        (Y, np.ma.masked_equal(SCORE, 2), {}, "masked"),
        (np.array([0, np.nan, 0, 1]), SCORE, {}, "missing label"),
        (np.array([0, np.nan, 0, np.nan]), SCORE, {}, "missing label"),
        (["a", np.nan, "a", np.nan], SCORE, {}, "missing label"),
        (pd.Series([0, None, 0, 1], dtype="boolean"), SCORE, {}, "missing label"),
        (Y, SCORE, {"sample_weight": [1, -1, 1, 1]}, "negative weight"),
        (Y, SCORE, {"sample_weight": [1, np.nan, 1, 1]}, "sample_weight contains NaN"),
        (Y, SCORE, {"sample_weight": [1, 1]}, "one weight for each row"),
        (np.array([0, 1, 0, 2]), SCORE, {}, "3 classes"),
        (["no", "yes", "no", "yes "], SCORE, {}, "'yes', 'yes ' differ only in"),
        (Y, ORDERED.where(ORDERED != "none"), {}, "missing value"),
        (Y, pl.Series([None, *ORDER], dtype=pl.Enum(ORDER)), {}, "missing value"),
        (Y, pd.Categorical(GRADES), {}, "got text.*ordered categorical"),
        (np.array([0, 1, 0]), SCORE, {}, "inconsistent numbers of samples"),
        (np.array([]), np.array([]), {}, "no rows"),
        (np.array(Y), np.ones((4, 2)), {}, "positive class's column"),
        (Y, ["1", "2", "3", "4"], {}, "real numbers"),
        (Y, SCORE + 0j, {}, "real numbers"),
        (Y, SCORE, {"pos_label": 2}, "pos_label=2 is not one of"),
    ],
)
def test_bad_input_is_named(function, y, score, options, message):
    with pytest.raises(ValueError, match=message):
        function(y, score, **options)


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [
        (binned_auc, "tol", -1),
        (auc_errors, "tol", np.nan),
        (auc_score, "max_fpr", 0),
        (auc_score, "max_fpr", 1.5),
    ],
)
def test_bad_option_is_named(function, name, value):
    with pytest.raises(ValueError, match=name):
        function(Y, SCORE, **{name: value})


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(("y", "weight"), [(np.ones(4), None), (Y, [1, 0, 1, 0])])
def test_one_class_gives_nan_and_a_warning(function, y, weight):
    with pytest.warns(UndefinedMetricWarning, match="one class"):
        assert np.isnan(function(y, SCORE, sample_weight=weight)).all()


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize("n_rows", [50, 9000])
def test_the_counting_pass_finds_a_fault_in_the_last_row(dtype, n_rows):
    y = (np.arange(n_rows) % 2 * 3).astype(dtype)
    score = np.arange(n_rows, dtype=float)
    assert auc_score(y, score) == pytest.approx(0.5 + 1 / n_rows)
    for scores in (score, 10 ** (score / n_rows * 300), score.astype("f4")):
        with pytest.raises(ValueError, match="NaN"):
            binned_auc(y, np.append(scores[:-1], scores.dtype.type("nan")))
    y[-1] = 1
    with pytest.raises(ValueError, match="3 classes"):
        binned_auc(y, score)


@pytest.mark.parametrize(
    "levels",
    [
        ["low", "mid", "high", None],
        ["low", "mid", "high", "low"],
        [3.0, 1.0, 2.0, np.nan],
        pa.array(["low", "mid", "high", None], pa.string_view()),
    ],
)
def test_an_arrow_dictionary_keeps_its_order_despite_nulls_and_repeats(levels):
    codes, y = np.arange(30) % 3, np.arange(30) % 3 + np.arange(30) % 2 > 1
    grades = pa.DictionaryArray.from_arrays(codes.astype("u1"), levels, ordered=True)
    assert auc_score(y, grades) == auc_score(y, codes)
