"""Risks worked out from a scorecard alone, as a reader would."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.export import onnx_inputs, to_scorecard

pytestmark = pytest.mark.filterwarnings("ignore:Column", "ignore:The model ignores")


def by_hand(card, features):
    card = pd.DataFrame(card)
    assert card["feature"][0] == "intercept"
    total = np.full(len(features), card["log_odds"][0])
    for name, lines in card[1:].groupby("feature"):
        known, values = lines[lines["value"].notna()], features[name]
        missing = lines["log_odds"][lines["value"].isna()].item()
        if values.dtype.kind in "biuf":
            effect = np.interp(values, known["value"].astype(float), known["log_odds"])
        elif values.dtype.kind == "M":
            days = (
                pd.to_datetime(v).to_numpy("M8[s]").astype(float)
                for v in (values, known["value"])
            )
            effect = np.interp(*days, known["log_odds"])
        else:
            table = dict(zip(known["value"], known["log_odds"], strict=True))
            effect = [table.get(v, table.get("(other)", missing)) for v in values]
        total += np.where(values.isna(), missing, effect)
    return expit(total)


def additive(**params):
    return AUCMLPClassifier(hidden_layer_sizes=(), random_state=0, **params)


def patients(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 90, n_rows),
            "crp": np.where(
                rng.random(n_rows) < 0.1, np.nan, rng.lognormal(1, 1, n_rows)
            ),
            "income": np.where(
                rng.random(n_rows) < 0.1, -999, rng.normal(4e4, 9e3, n_rows)
            ),
            "smoker": rng.random(n_rows) < 0.3,
            "ward": rng.choice(["a", "b", "c", None], n_rows),
            "unused": 1,
        }
    )
    odds = (X["age"] - 50) ** 2 / 600 + np.log(X["crp"].fillna(9)) + (X["ward"] == "a")
    return X, rng.random(n_rows) < expit(odds - 2)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"loss": "log_loss", "n_bins": 20},
        {"n_bins": 1},
        {"prevalence": 0.05},
        {"pos_label": False},
    ],
    ids=str,
)
def test_risks_by_hand_are_the_models_also_after_recalibration(params):
    model, (X, y) = additive(**params).fit(*patients(500, 0)), patients(2000, 1)
    X.loc[:3, ["age", "ward"]] = [[5, "new"], [150, "a"], [50, None], [60, "b"]]
    positive = int(params.get("pos_label", True))
    for each in (
        model,
        additive(**params).fit(X, y).recalibrate(X, y & (X["age"] > 30), 1),
    ):
        errors = by_hand(to_scorecard(each), X) - each.predict_proba(X)[:, positive]
        assert np.abs(errors).max() <= 0.01


def test_a_long_tail_is_followed_closely():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"level": rng.lognormal(0, 1, 2000)})
    X.loc[:2, "level"] = 300, 2000, 40_000
    model = additive().fit(X, rng.random(2000) < expit(X["level"] / 3 - 3))
    errors = by_hand(to_scorecard(model), X) - model.predict_proba(X)[:, 1]
    assert np.abs(errors).max() <= 0.01


def test_twenty_points_double_the_odds_and_values_are_few_and_round():
    card = pd.DataFrame(to_scorecard(additive().fit(*patients(500, 0))))
    assert card["points"].dtype.kind == "i"
    assert np.abs(card["points"] - 20 * card["log_odds"] / np.log(2)).max() <= 0.5
    ages = card["value"][card["feature"] == "age"].tolist()
    assert ages[-1] is None
    assert len(ages) < 15
    assert all(age == round(age) for age in ages[:-1])
    assert "unused" not in set(card["feature"])


def test_constraints_show_in_the_card():
    X, y = patients(500, 0)
    X["ward"] = pd.Categorical(X["ward"], ["c", "b", "a"], ordered=True)
    model = additive(monotonic_cst={"age": 1, "ward": 1}).fit(X, y)
    card = pd.DataFrame(to_scorecard(model))
    for name in "age", "ward":
        lines = card[(card["feature"] == name) & card["value"].notna()]
        assert lines["log_odds"].is_monotonic_increasing
    assert lines["value"].tolist() == ["c", "b", "a"]
    assert np.abs(by_hand(card, X) - model.predict_proba(X)[:, 1]).max() <= 0.01


def test_what_is_derived_from_a_raw_column_gets_its_own_lines():
    rng = np.random.default_rng(0)
    booked = pd.Series(
        np.datetime64("2020-01-01") + rng.integers(0, 300, 600).astype("m8[D]")
    )
    wait, dose = rng.integers(0, 40, 600), rng.integers(1, 30, 600)
    is_bound = rng.random(600) < 0.2
    X = pd.DataFrame({"booked": booked, "seen": booked + pd.to_timedelta(wait, "D")})
    X["dose"] = [
        f"{'<' if b else ''}{d} mg" for b, d in zip(is_bound, dose, strict=True)
    ]
    model = additive().fit(X, rng.random(600) < expit(wait / 10 + is_bound - 2))
    features = X.assign(
        **{f"{name}: weekday": X[name].dt.day_of_week for name in ("booked", "seen")},
        **{"dose": dose, "dose: mark": np.where(is_bound, "<", "=")},
        **{"days from booked to seen": wait},
    )
    errors = by_hand(to_scorecard(model), features) - model.predict_proba(X)[:, 1]
    assert np.abs(errors).max() <= 0.01


def test_a_selector_gives_its_winners_card():
    X, y = patients(300, 0)
    selector = ROCModelSelector(additive(), {"n_bins": [1, 3]}, cv=2).fit(X, y)
    errors = by_hand(to_scorecard(selector), X) - selector.predict_proba(X)[:, 1]
    assert np.abs(errors).max() <= 0.01


def test_any_other_model_is_refused_with_the_call_that_works():
    X, y = patients(100, 0)
    numbers = X[["age", "smoker"]].to_numpy(float)
    others = [
        AUCMLPClassifier().fit(X, y),
        additive(blend=True).fit(X, y),
        additive(loss="rms").fit(X, y),
        additive(preprocessing=None).fit(numbers, y),
        additive().fit(sparse.csr_array(numbers), y),
        make_pipeline(additive()).fit(X, y),
    ]
    for model in others:
        with pytest.raises(
            ValueError, match=r"AUCMLPClassifier\(hidden_layer_sizes=\(\)\)"
        ):
            to_scorecard(model)
    with pytest.raises(ValueError, match=r"column_types=\{'ward': 'ignore'}"):
        to_scorecard(additive(column_types={"ward": "text"}).fit(X, y))
    with pytest.raises(NotFittedError):
        to_scorecard(additive())


def test_the_papers_tables(data_dir):
    for path in sorted((data_dir / "paper").iterdir()):
        X = pd.read_csv(path)
        model = additive().fit(X.drop(columns="target"), X["target"])
        errors = by_hand(to_scorecard(model), X) - model.predict_proba(X)[:, 1]
        assert np.abs(errors).max() <= 0.01, path.name


@pytest.mark.parametrize("name", ["kidney_disease", "telco_churn", "lending_club"])
def test_raw_tables(data_dir, name):
    X = pd.read_csv(data_dir / "raw" / f"{name}.csv.gz")
    y = X.pop("target")
    model = additive().fit(X, y)
    # A reader would parse the cells by eye. The inputs of ONNX are such plain values.
    inputs = onnx_inputs(model, X).items()
    features = pd.DataFrame({key.replace(":", ": "): v[:, 0] for key, v in inputs})
    features = features.mask(features == "")
    errors = by_hand(to_scorecard(model), features) - model.predict_proba(X)[:, 1]
    assert np.abs(errors).max() <= 0.01
