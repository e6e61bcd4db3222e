"""
From one hospital to the next
=============================

Does a network predict a complication better than logistic regression, or than one
blood test? And does it still work at a second hospital? The table has numbers, text
and missing values, and most patients came several times.
"""

# %%
# The table
# ---------
# The data is generated. Both a low and a high sodium raise the risk, and CRP was not
# measured at a fifth of the visits. The second hospital has older patients, but fewer
# complications.

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector, ROCReport
from sklearn_aucmlp.metrics import MinSensitivity, TopShare

rng = np.random.default_rng(0)


def hospital(n, mean_age, intercept):
    patients = pd.DataFrame(
        {
            "age": rng.normal(mean_age, 12, n).round(),
            "sex": rng.choice(["female", "male"], n),
            "smoking": rng.choice(["never", "former", "current"], n),
            "sodium": rng.normal(139, 4, n),
            "crp": rng.lognormal(2, 0.9, n),
        }
    )
    log_odds = (
        0.04 * (patients["age"] - 62)
        + 0.8 * (patients["smoking"] == "current")
        + 0.05 * (patients["sodium"] - 139) ** 2
        + np.log(patients["crp"])
        + intercept
    )
    patients["outcome"] = np.where(
        rng.random(n) < expit(log_odds), "complication", "none"
    )

    X = patients.loc[patients.index.repeat(rng.integers(1, 4, n))].reset_index()
    patient, y = X.pop("index"), X.pop("outcome")
    X["sodium"] += rng.normal(0, 1, len(X))
    X["crp"] = (X["crp"] * rng.lognormal(0, 0.3, len(X))).mask(rng.random(len(X)) < 0.2)
    return X, y, patient


X, y, patient = hospital(500, 62, -4.2)
X.head()

# %%
# Two models with one rule
# ------------------------
# Both are cut to find 90% of the complications. The network takes the table as it is.
# Logistic regression needs it encoded, and gets its cut-off from a selector.

rule = {"threshold": MinSensitivity(0.9), "pos_label": "complication"}
network = AUCMLPClassifier(random_state=0, **rule)

encoder = make_column_transformer(
    (OneHotEncoder(), ["sex", "smoking"]),
    remainder=make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
)
logistic = ROCModelSelector(make_pipeline(encoder, LogisticRegression()), **rule)

# %%
# The report
# ----------
# ``groups`` keeps a patient's visits in one fold, and makes the intervals count
# patients.

report = ROCReport.from_cross_validation(
    network,
    X,
    y,
    name="network",
    baselines={"logistic": logistic, "CRP": X["crp"]},
    groups=patient,
    subgroups=X["sex"],
)
print(report)

# %%
# A second hospital
# -----------------
# The ranking holds, but the risks are too high. Without any labels, ``input_shift``
# shows that the ages differ.

network.fit(X, y, groups=patient)
X_new, y_new, patient_new = hospital(1500, 70, -5.7)
report = ROCReport.from_estimator(network, X_new, y_new, groups=patient_new)
print(report)
report.plot()
plt.show()
pd.DataFrame(network.input_shift(X_new)).round(2)

# %%
# Recalibrate, and validate again
# -------------------------------
# Those patients set the risks and the cut-off anew, so later ones judge the result.
# ``report.save_html("report.html")`` would write the page below.

network.recalibrate(X_new, y_new, groups=patient_new)
X_later, y_later, patient_later = hospital(1500, 70, -5.7)
ROCReport.from_estimator(
    network,
    X_later,
    y_later,
    groups=patient_later,
    baselines={"CRP": X_later["crp"]},
    operating_points=[0.1, TopShare(0.2)],
)
