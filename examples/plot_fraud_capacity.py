"""
Fraud with a review capacity
============================

A team can review one payment in a hundred. How much of the fraud will it find, and how
many of its reviews will be wasted?
"""

# %%
# The payments
# ------------
# The data is generated. Fraud is likelier with large amounts, with young accounts, at
# night, and with tiny online payments that try out a stolen card.

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit

from sklearn_aucmlp import AUCMLPClassifier, ROCReport
from sklearn_aucmlp.metrics import MinPrecision, TopShare, find_threshold, rates_at

rng = np.random.default_rng(0)
n = 40_000
X = pd.DataFrame(
    {
        "amount": rng.lognormal(3.5, 1.3, n).round(2),
        "account_days": rng.exponential(500, n).round(),
        "hour": rng.normal(14, 5, n).round() % 24,
        "channel": rng.choice(["shop", "online", "phone"], n, p=[0.6, 0.3, 0.1]),
    }
)
log_odds = (
    1.5 * np.log(X["amount"] / 80).clip(0)
    + 3 * (X["account_days"] < 30)
    + 2 * (X["hour"] < 5)
    + 5 * ((X["channel"] == "online") & (X["amount"] < 3))
    - 7
)
y = rng.random(n) < expit(log_odds)
print(f"{y.mean():.1%} of the payments are fraud")

# %%
# Fit on the past, and test on what came later
# --------------------------------------------
# :class:`~sklearn_aucmlp.metrics.TopShare` sets the cut-off that fills the capacity.
# The baseline reviews the largest amounts.

past = slice(0, n // 2)
later = slice(n // 2, n)
model = AUCMLPClassifier(threshold=TopShare(0.01), random_state=0)
model.fit(X[past], y[past])
print(f"{model.predict(X[later]).mean():.1%} of the later payments are flagged")

report = ROCReport.from_estimator(
    model, X[later], y[later], baselines={"amount": X["amount"][later]}
)
print(report)
report.plot()
plt.show()

# %%
# The sensitivity is the share of the fraud that is found, and the PPV the share of the
# reviews that find some.
#
# What would another capacity bring?
# ----------------------------------
# The last rule asks instead that every second review finds fraud. These cut-offs are
# chosen on the rows that judge them, so they are for planning.

risk = model.predict_proba(X[later])[:, 1]
for rule in TopShare(0.005), TopShare(0.01), TopShare(0.03), MinPrecision(0.5):
    rates = rates_at(
        y[later], risk, find_threshold(y[later], risk, rule=rule).threshold
    )
    found, lower, upper = rates.sensitivity
    print(
        f"{rule}: {rates.tp + rates.fp} reviews find {found:.0%} of the fraud "
        f"({lower:.0%} to {upper:.0%})"
    )
