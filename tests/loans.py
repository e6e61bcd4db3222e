"""A made-up table of loans, and a reader of cards who knows only their words."""

import json
import re

import numpy as np
import pandas as pd
from scipy.special import expit

HOMES = ["rent", "own", "mortgage", "parents"]


def loans(n_rows, seed=0):
    """Return whole numbers, gaps, levels and a flag, with who defaulted."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "debt": rng.lognormal(7, 1, n_rows).round(2),
            "home": rng.choice(HOMES, n_rows, p=[0.4, 0.3, 0.2, 0.1]),
            "late": rng.random(n_rows) < 0.2,
            "noise": rng.normal(size=n_rows),
        }
    )
    has_no_debt = rng.random(n_rows) < 0.1
    log_odds = (
        -0.04 * (X["age"] - 45)
        + np.where(has_no_debt, 2, 0.8 * (np.log(X["debt"]) - 7))
        + 1.0 * (X["home"] == "rent")
        + 1.2 * X["late"]
        - 2
    )
    X.loc[has_no_debt, "debt"] = np.nan
    return X, (rng.random(n_rows) < expit(log_odds)).to_numpy()


def odd_rows(X, card):
    """Return rows with gaps, unseen levels, extremes, and values at a card's edges."""
    parts = [X.head(30).assign(**{name: np.nan}) for name in ("age", "debt", "home")]
    parts.append(X.head(30).assign(home="boat"))
    parts.append(X.head(30).assign(age=-5, debt=1e12))
    for name, band in zip(card["feature"], card["band"], strict=True):
        if name in ("age", "debt") and (edge := re.match(r"under ([\d.]+)", band)):
            at = float(edge[1])
            parts.append(X.head(2).assign(**{name: [at, np.nextafter(at, 0)]}))
    return pd.concat([X, *parts], ignore_index=True).astype({"home": object})


def is_in_interval(value, band):
    if pd.isna(value):
        return band == "missing" or band.endswith(", or missing")
    band = band.removesuffix(", or missing")
    if match := re.fullmatch(r"(\S+) to under (\S+)", band):
        return float(match[1]) <= value < float(match[2])
    if match := re.fullmatch(r"under (\S+)", band):
        return value < float(match[1])
    if match := re.fullmatch(r"(\S+) or more", band):
        return value >= float(match[1])
    if re.fullmatch(r"-?\d+", band):
        return value == int(band)
    return band == "any value"


def names_in(band):
    names = re.findall(r'"(?:[^"\\]|\\.)*"|[^, ][^,]*', band)
    return [json.loads(name) if name.startswith('"') else name for name in names]


def band_of(value, bands):
    """Return the position of the one band whose words fit a value."""
    if not any("other" in names_in(band) for band in bands):
        fits = [is_in_interval(value, band) for band in bands]
        if not any(fits):  # It goes with the next band below it, or else the first.
            starts = [re.match(r"[-\d.]+", band) for band in bands]
            below = [i for i, at in enumerate(starts) if at and float(at[0]) < value]
            return max(below, default=0)
    else:
        word = "missing" if pd.isna(value) else str(value)
        if not any(word in names_in(band) for band in bands):
            word = "other"
        fits = [word in names_in(band) for band in bands]
    assert sum(fits) == 1, (value, bands)
    return fits.index(True)


def points_by_hand(card, X):
    total = np.zeros(len(X), int)
    for name, lines in pd.DataFrame(card).groupby("feature"):
        bands = lines["band"].tolist()
        total += lines["points"].to_numpy()[[band_of(cell, bands) for cell in X[name]]]
    return total
