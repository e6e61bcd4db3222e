"""A card says all that its model does, in words that a reader can follow."""

import numpy as np
import pandas as pd
import pytest
from loans import band_of, loans, odd_rows, points_by_hand
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from sklearn_aucmlp import ScorecardClassifier
from sklearn_aucmlp.export import to_scorecard, to_sql

pytestmark = pytest.mark.filterwarnings("ignore:Column")
X, y = loans(1400)
SCALE = (600, 50, 20)


def fit(X=X, y=y, sample_weight=None, **params):
    return ScorecardClassifier(random_state=0, **params).fit(X, y, sample_weight)


def assert_card_gives_the_risks(model):
    rows = odd_rows(X, model.card_)
    points = points_by_hand(model.card_, rows)
    assert_array_equal(model.points(rows), points)
    risk_of = dict(zip(model.risks_["points"], model.risks_["risk"], strict=True))
    risks = [risk_of[total] for total in points]
    assert_allclose(model.predict_proba(rows)[:, 1], risks, rtol=1e-12)


@pytest.mark.parametrize(
    "params",
    [{}, {"n_steps": 1}, {"n_steps": 40}, {"scale": SCALE}, {"prevalence": 0.02}],
    ids=str,
)
def test_adding_up_by_hand_gives_the_points_and_the_risk(params):
    assert_card_gives_the_risks(fit(**params))


@pytest.mark.parametrize("scale", [None, SCALE])
def test_the_card_follows_a_recalibration(scale):
    model = fit(scale=scale)
    later, defaulted = loans(6000, seed=1)
    defaulted = defaulted & (np.arange(6000) % 2 == 0)
    risk = model.recalibrate(later, defaulted).predict_proba(later)[:, 1]
    assert risk.mean() == pytest.approx(defaulted.mean(), rel=0.03)
    assert_card_gives_the_risks(model)
    # A later call replaces an earlier one, so their roundings do not pile up.
    printed = str(model)
    model.recalibrate(X[:200], y[:200]).recalibrate(later, defaulted)
    assert str(model) == printed
    if scale:
        odds = 50 * 2 ** ((model.points(later) - 600) / 20)
        assert_allclose(risk, 1 / (1 + odds))


def test_points_start_at_zero_and_rise_with_the_risk():
    model = fit()
    by_feature = pd.DataFrame(model.card_).groupby("feature")["points"]
    assert (by_feature.min() == 0).all()
    assert by_feature.max().max() <= 20
    assert (np.diff(model.risks_["risk"]) > 0).all()
    assert (by_feature.size() - 1).sum() <= model.n_steps + 1  # Gaps may add a line.


def test_the_lenders_scale():
    risks = fit(scale=SCALE).risks_
    assert_allclose(1 / risks["risk"] - 1, 50 * 2 ** ((risks["points"] - 600) / 20))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_shares_and_observed_rates_are_those_of_the_bands_rows(is_weighted):
    weight = 1.0 + is_weighted * (np.arange(len(X)) % 5)
    card = pd.DataFrame(fit(sample_weight=weight, n_steps=30).card_)
    for name, lines in card.groupby("feature"):
        band = [band_of(cell, lines["band"].tolist()) for cell in X[name]]
        totals = np.bincount(band, weight)
        assert_allclose(lines["share"], totals / weight.sum())
        assert_allclose(lines["observed"], np.bincount(band, weight * y) / totals)
        assert np.bincount(band).min() >= 10
        intervals = lines["points"][lines["band"] != "missing"]
        assert np.diff(intervals).all()  # No band repeats its neighbour.


def test_it_uses_only_the_columns_with_signal_and_ranks_new_rows_well():
    model = fit()
    assert set(model.card_["feature"]) == {"age", "debt", "home", "late"}
    assert model.score(*loans(20_000, seed=2)) > 0.79


@pytest.mark.parametrize("scale", [None, SCALE])
def test_constraints_hold_even_against_the_data(scale):
    directions = {"age": 1, "debt": 1, "noise": -1}
    model = fit(n_steps=30, monotonic_cst=directions, keep_columns=["age"], scale=scale)
    for name, direction in directions.items():
        rising = np.sort(X[name].dropna())
        rows = X.iloc[[0] * len(rising)].assign(**{name: rising})
        assert (direction * np.diff(model.predict_proba(rows)[:, 1]) >= 0).all()


def test_cases_and_controls_give_the_populations_risks():
    population, defaulted = loans(20_000, seed=3)
    rows = np.r_[np.flatnonzero(defaulted)[:600], np.flatnonzero(~defaulted)[:600]]
    model = fit(population.iloc[rows], defaulted[rows], prevalence=defaulted.mean())
    risk = model.predict_proba(population)[:, 1]
    assert risk.mean() == pytest.approx(defaulted.mean(), rel=0.08)


def test_columns_without_points_are_not_needed_later():
    model = fit(max_columns=2, keep_columns=["noise"])
    used = sorted(set(model.card_["feature"]))
    assert len(used) == 2 and "noise" in used
    assert_array_equal(model.points(X[used]), model.points(X))
    assert list(model.columns_["type"]).count("ignore") == 3


def test_contributions_are_the_centred_points():
    model = fit()
    values, base_value, _ = model.explain(X)
    log_odds = logit(model.predict_proba(X)[:, 1])
    assert_allclose(base_value + values.sum(axis=1), log_odds)
    per_point, _ = np.polyfit(model.points(X), log_odds, 1)
    for name, lines in pd.DataFrame(model.card_).groupby("feature"):
        points = points_by_hand(lines, X)
        centred = per_point * (points - points.mean())
        assert_allclose(values[:, X.columns.get_loc(name)], centred, atol=1e-6)
    sizes = np.abs(values).sum(axis=0)
    assert_allclose(model.feature_importances_, sizes / sizes.sum())


def test_derived_features_are_named_in_words_and_free_text_is_left_out():
    rng = np.random.default_rng(0)
    booked = pd.Timestamp("2021-01-04") + pd.to_timedelta(
        rng.integers(700, size=1500), "D"
    )
    wait = rng.integers(60, size=1500)
    seen = booked + pd.to_timedelta(wait, "D")
    missed = rng.random(1500) < expit(wait / 15 - 3 + 2 * (seen.day_of_week >= 5))
    notes = [f"said {'no' if m else 'yes'} on call {i}" for i, m in enumerate(missed)]
    visits = pd.DataFrame({"booked": booked, "seen": seen, "note": notes})
    card = pd.DataFrame(fit(visits, missed, n_steps=5).card_)
    assert set(card["feature"]) == {"days from booked to seen", "seen: weekday"}
    assert "Saturday to Sunday" in card["band"].tolist()


def bands_of(model, name):
    bands = model.card_["band"][model.card_["feature"] == name]
    return [band.removesuffix(", or missing") for band in bands]


def test_flags_and_counts_show_their_values_and_any_other_number_has_a_band():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "smoker": rng.random(2000) < 0.4,
            "sex": rng.integers(1, 3, 2000),
            "falls": rng.integers(0, 4, 2000),
        }
    )
    model = fit(rows, rng.random(2000) < expit(rows.sum(axis=1).astype(float) - 3))
    assert bands_of(model, "smoker") == ["0", "1"]
    assert bands_of(model, "sex") == ["1", "2"]
    assert bands_of(model, "falls") == ["0", "1", "2", "3 or more"]
    odd = pd.DataFrame(dict.fromkeys(rows, (-1, 0, 0.5, 1, 1.9, 2, 2.5, 7, np.nan)))
    assert_array_equal(model.points(odd), points_by_hand(model.card_, odd))


def test_float32_gives_the_card_and_the_points_of_the_numbers_as_written():
    rng = np.random.default_rng(0)
    written = pd.DataFrame({"ratio": rng.integers(12, size=600) / 10})
    stored = written.astype(np.float32)  # Here 0.7 becomes 0.69999999.
    model = fit(stored, written["ratio"] >= 0.7, n_steps=1)
    assert bands_of(model, "ratio") == ["under 0.7", "0.7 or more"]
    for rows in (stored, written):
        assert_array_equal(model.points(rows), points_by_hand(model.card_, written))


def test_a_duration_has_its_unit():
    hours = np.arange(600) % 24
    rows = pd.DataFrame({"stay": pd.to_timedelta(hours, "h")})
    model = fit(rows, hours >= 12, n_steps=1)
    assert bands_of(model, "stay") == ["under 0.5 days", "0.5 days or more"]
    assert '"stay": the duration in days' in to_sql(model, "visits")


@pytest.mark.parametrize("scale", [None, SCALE])
def test_a_recalibration_is_no_shift_of_the_rows(scale):
    model = fit(scale=scale)
    later, _ = loans(500, seed=1)
    before = model.risk_shift(later.assign(late=True))["psi"]
    model.recalibrate(X, y, np.where(y, 0.2, 1))
    assert model.risk_shift(X)["psi"] == 0
    assert model.risk_shift(later.assign(late=True))["psi"] == before > 0.25


def test_the_printout_and_the_notebook_show_the_card_as_text():
    name, level = "<b>home</b>", "<script>$1, $2</script>"
    marked = X.assign(home=X["home"].replace("rent", level)).rename(
        columns={"home": name}
    )
    model = fit(marked)
    assert name in str(model) and level in str(model)
    page = model._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt;home" in page and "&lt;script&gt;" in page
    assert "<b>" not in page and "<script>" not in page
    assert_array_equal(points_by_hand(model.card_, marked), model.points(marked))
    assert str(ScorecardClassifier(5)) == "ScorecardClassifier(n_steps=5)"


def test_to_scorecard_gives_the_card():
    model = fit()
    assert pd.DataFrame(to_scorecard(model)).equals(pd.DataFrame(model.card_))
