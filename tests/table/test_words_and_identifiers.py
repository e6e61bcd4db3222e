"""Free text, identifiers, and what a saved model gives away."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import StratifiedKFold, cross_val_score

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp.export import to_onnx

pytestmark = pytest.mark.filterwarnings("error")


def made_up_words(rng, n, length=7):
    return [
        "".join(row) for row in rng.choice(list("bcdfghklmnprstvaeiou"), (n, length))
    ]


def sentences(rng, n_rows, n_words=8):
    return [
        " ".join(row) for row in rng.choice(made_up_words(rng, 300), (n_rows, n_words))
    ]


def fit(X, y, groups=None, **params):
    return AUCMLPClassifier(random_state=0, **params).fit(X, y, groups=groups)


def cross_validated(X, y):
    cv = StratifiedKFold(4, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return cross_val_score(AUCMLPClassifier(random_state=0), X, y, cv=cv).mean()


def stored(model):
    return (pickle.dumps(model) + to_onnx(model).SerializeToString()).lower()


def test_words_that_tell_the_outcome_are_learnt_however_they_are_typed(library):
    rng = np.random.default_rng(0)
    y = rng.random(900) < 0.4
    verdict = np.where(y ^ (rng.random(900) < 0.1), "great", "awful")
    notes = [f"{a} {b}" for a, b in zip(sentences(rng, 900), verdict, strict=True)]
    model = fit(library.frame({"note": notes[:600]}), y[:600])
    assert model.columns_["type"] == "text"
    risk = model.predict_proba(library.frame({"note": notes[600:]}))
    shouted = [note.upper().replace(" ", ",  ") + "!" for note in notes[600:]]
    assert_array_equal(model.predict_proba(library.frame({"note": shouted})), risk)
    assert model.score(library.frame({"note": notes[600:]}), y[600:]) > 0.85
    # Scores of rows that the words were learnt from would make the risks too sure.
    assert risk.max(axis=1).mean() < 0.93


@pytest.mark.parametrize("n_copies", [1, 2])
def test_random_words_and_dates_do_not_raise_the_auc_on_noise(n_copies):
    held_out, tested = [], []
    for rng in map(np.random.default_rng, range(6)):
        dates = np.datetime64("2015-01-01") + rng.integers(0, 3000, (2, 600)).astype(
            "m8[D]"
        )
        X = pd.DataFrame({"note": sentences(rng, 600), "a": dates[0], "b": dates[1]})
        y, rows = rng.random(600) < 0.5, np.arange(300).repeat(n_copies)
        model = fit(X.iloc[rows], y[rows])
        held_out.append(model.members_["auc"].mean())
        tested.append(model.score(X[300:], y[300:]))
    assert np.mean(held_out) < 0.55
    assert np.mean(tested) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("n_rows", [60, 1000, 2000])
def test_job_titles_are_accepted_at_every_size(n_rows):
    rng = np.random.default_rng(0)
    rank, field = rng.choice(["Senior", "Junior"], n_rows), made_up_words(rng, 3000)
    titles = [
        f"{a} {b} officer" for a, b in zip(rank, rng.choice(field, n_rows), strict=True)
    ]
    model = fit(pd.DataFrame({"title": titles}), rank == "Senior")
    later = pd.DataFrame({"title": ["senior tax officer", "junior tax officer"]})
    assert model.predict(later).tolist() == [True, False]


@pytest.mark.parametrize(
    "numbering",
    [
        np.arange(300),
        np.arange(300) * 1.0 + 10**6,
        np.arange(300) ** 2,
        np.arange(100).repeat(3),
        np.r_[:299, 7],
        np.r_[:290, :10],
        np.r_[0, 0, np.arange(1, 299) ** 2],
        [str(i) for i in range(300)],
        ["pending", *map(str, range(299))],
        [f"{1000 + i}/21" for i in range(300)],
        [f"{i}A" for i in range(300)],
        [f"P-{i:04}" for i in range(300)],
        [f"{'Case' if i < 150 else 'Control'} {i}" for i in range(300)],
    ],
)
def test_a_row_number_of_a_file_sorted_by_class_is_ignored(numbering):
    noise, y = np.random.default_rng(0).normal(size=300), np.arange(300) < 150
    X = pd.DataFrame({"patient_no": numbering, "noise": noise})
    with pytest.warns(UserWarning, match="'patient_no'.*column_types"):
        model = fit(X, y)
    assert model.columns_["type"].tolist() == ["ignore", "number"]
    without = X[["noise"]]
    assert_array_equal(
        model.predict_proba(without), fit(without, y).predict_proba(without)
    )
    assert not model.explain(X).values[:, 0].any()
    assert model.feature_importances_.tolist() == [0, 1]
    assert cross_validated(X, y) == pytest.approx(0.5, abs=0.1)


def test_a_column_that_the_user_vouches_for_is_kept():
    X, y = pd.DataFrame({"day": np.arange(100)}), np.arange(100) > 50
    assert fit(X, y, column_types={"day": "number"}).score(X, y) == 1
    assert fit(X, y, monotonic_cst={"day": 1}).score(X, y) == 1


@pytest.mark.parametrize("n_values", [60, 200, 100_000])
def test_a_whole_measurement_that_decides_the_outcome_is_no_identifier(n_values):
    values = np.random.default_rng(0).integers(0, n_values, 400)
    X, y = pd.DataFrame({"a": values}), values > n_values / 2
    assert fit(X, y).score(X, y) > 0.99


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("n_visits", [3, 8])
def test_names_give_no_auc_and_are_not_stored(grouped, n_visits):
    rng = np.random.default_rng(0)
    first, last = made_up_words(rng, 30), made_up_words(rng, 120)
    names = np.array([f"{rng.choice(first)} {each}".title() for each in last])
    patient = rng.permutation(np.arange(120).repeat(n_visits))
    X = pd.DataFrame({"name": names[patient], "noise": rng.normal(size=len(patient))})
    y = (rng.random(120) < 0.5)[patient]
    with pytest.warns(UserWarning, match="'name'"):
        saved = stored(fit(X, y, patient if grouped else None))
    assert not any(word.encode() in saved for word in first + last)
    assert cross_validated(X, y) == pytest.approx(0.5, abs=0.1)
    with pytest.warns(UserWarning, match="'number'"):
        fit(X[["noise"]].assign(number=patient), y, patient if grouped else None)


@pytest.mark.parametrize("usual", [["none"], ["1.5", "12", *"23456789"]])
def test_rare_comments_are_not_stored(usual):
    rng = np.random.default_rng(0)
    comments = np.reshape(made_up_words(rng, 40), (-1, 5))
    comments = [" ".join(row) for row in comments] + made_up_words(
        rng, 8 * (len(usual) == 1)
    )
    cells = [*comments, *rng.choice(usual, 200)]
    saved = stored(fit(pd.DataFrame({"comment": cells}), np.arange(len(cells)) < 30))
    assert not any(word.encode() in saved for word in " ".join(comments).split())


def test_a_few_comments_are_not_stored_either():
    cells = [f"Mrs Name{i} has fallen" for i in range(6)] + ["none"] * 200
    assert b"fallen" not in stored(fit(pd.DataFrame({"a": cells}), np.arange(206) < 50))


def test_a_column_of_only_rare_values_is_told():
    X = pd.DataFrame(
        {"state": [f"s{i % 15}x" for i in range(45)], "b": np.sin(range(45))}
    )
    with pytest.warns(UserWarning, match="'state' .each value has too few rows"):
        fit(X, np.arange(45) % 2)


def test_chinese_text_is_read_by_its_characters():
    rng = np.random.default_rng(0)
    notes = [
        "".join(row) for row in rng.choice(list("好坏快慢大小新旧贵红蓝白"), (400, 6))
    ]
    X, y = pd.DataFrame({"note": notes}), np.array(["好" in note for note in notes])
    assert fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.95


def test_a_word_of_one_patients_many_rows_is_not_stored():
    rng = np.random.default_rng(0)
    patient, notes = np.arange(400) // 8, sentences(rng, 400)
    y = patient % 2 == 0
    notes = [
        f"{note} {'ill' if ill else ''}" for note, ill in zip(notes, y, strict=True)
    ]
    X = pd.DataFrame({"note": [f"{n} quixote" for n in notes[:8]] + notes[8:]})
    assert b"quixote" in stored(fit(X, y))
    assert b"quixote" not in stored(fit(X, y, patient))


def test_a_marked_category_keeps_its_rare_levels():
    X = pd.DataFrame({"ward": [f"ward{i % 40}" for i in range(80)]})
    model = fit(X, np.arange(80) % 2, column_types={"ward": "category"})
    assert model.columns_["detail"] == "40 levels"


def test_too_much_text_is_refused():
    X = pd.DataFrame(
        {"a": pd.Series([f"{i} " * 13_000_000 for i in range(4)], dtype=object)}
    )
    with pytest.raises(ValueError, match=r"'a'.*the limit is 100,000,000"):
        fit(X, [0, 1] * 2)
