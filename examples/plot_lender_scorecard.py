"""
From a lender's table to a card in production
=============================================

A credit committee wants a card that it can read. Each declined applicant is owed
reasons, the decision has to run in a database, and someone must notice when the
applicants change.
"""

# %%
# The applications
# ----------------
# The data is generated, and written as a file would have it: money and percentages in
# text, a word for missing values, and an identifier.

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
from scipy.special import expit

from sklearn_aucmlp import ScorecardClassifier
from sklearn_aucmlp.export import onnx_inputs, to_sql
from sklearn_aucmlp.metrics import Cost

rng = np.random.default_rng(0)


def applications(n_rows, typical_income=52_000):
    income = typical_income * rng.lognormal(0, 0.5, n_rows)
    used = 100 * rng.beta(2, 2.5, n_rows)
    years = rng.geometric(0.15, n_rows) - 1
    has_no_job = rng.random(n_rows) < 0.06
    enquiries = rng.poisson(0.9, n_rows)
    home = rng.choice(["rent", "mortgage", "own"], n_rows, p=[0.45, 0.4, 0.15])
    log_odds = (
        -1.1 * np.log(income / 52_000)
        + 0.03 * (used - 45)
        + np.where(has_no_job, 1.2, -0.4 * np.log1p(years))
        + 0.4 * enquiries
        + 0.6 * (home == "rent")
        - 3
    )
    X = pd.DataFrame(
        {
            "application": [f"A{number:06}" for number in rng.permutation(n_rows)],
            "income": [f"${value:,.0f}" for value in income.round(-2)],
            "credit used": [f"{value:.1f}%" for value in used],
            "years in job": np.where(has_no_job, "n/a", years.astype(str)),
            "enquiries": enquiries,
            "home": home,
            "amount": rng.integers(2, 60, n_rows) * 500,
        }
    )
    return X, rng.random(n_rows) < expit(log_odds)


X, defaulted = applications(12_000)
X.head()

# %%
# The card
# --------
# 600 points stand for odds of 50 good loans to one bad, and 20 more double those odds.
# The committee also asks that a higher income never loses points.

card = ScorecardClassifier(
    scale=(600, 50, 20),
    monotonic_cst={"income": -1, "credit used": 1},
    column_types={"application": "ignore"},
    random_state=0,
)
card.fit(X, defaulted)

# %%
# A cut-off by amounts
# --------------------
# A bad loan loses 60% of its amount, and a good one earns 9%. The amounts are the
# weights, and the cut-off is chosen on loans that the card has not seen.
# :meth:`~sklearn_aucmlp.ScorecardClassifier.recalibrate` applies it, and makes the
# risks those of a dollar lent.

recent, recent_defaulted = applications(6000)
card.set_params(threshold=Cost(false_positive=0.09, false_negative=0.6))
card.recalibrate(recent, recent_defaulted, sample_weight=recent["amount"])
print(f"Decline from a risk of {card.threshold_:.1%}")

later, later_defaulted = applications(6000)
profit = later["amount"] * np.where(later_defaulted, -0.6, 0.09)
is_declined = card.predict(later)
print(f"Profit without the card: ${profit.sum():,.0f}")
print(f"With it: ${profit[~is_declined].sum():,.0f}, {is_declined.mean():.0%} declined")

# %%
# Reasons for a decline
# ---------------------

declined = later[is_declined].head(2)
reasons = pd.DataFrame(card.explain(declined).reasons(3))
reasons[["row", "feature", "value", "direction"]]

# %%
# In the database
# ---------------

query = to_sql(card, "applications")
print(query)

# %%
# A database holds numbers as numbers, and gives the same points.

inputs = {name: values[:, 0] for name, values in onnx_inputs(card, later).items()}
with closing(sqlite3.connect(":memory:")) as database:
    pd.DataFrame(inputs).to_sql("applications", database)
    scored = pd.read_sql(query, database)
print("Same points:", np.array_equal(scored["points"], card.points(later)))

# %%
# Next month
# ----------
# A campaign has brought poorer applicants. No loan has gone bad yet, but the risks have
# moved, and the columns show why.

next_month, _ = applications(2000, typical_income=36_000)
print(pd.Series(card.risk_shift(next_month)).round(3))
pd.DataFrame(card.input_shift(next_month))[["feature", "psi"]].round(3)
