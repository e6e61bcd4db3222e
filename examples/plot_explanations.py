"""
Explanations and known directions
=================================

Rank patients with diabetes by the risk that the disease advances fast, hold the model
to what is known about three hazards, and give the reasons for a patient's risk.
"""

# %%
# Fit with constraints
# --------------------
# The risk may never fall as body mass, blood pressure or triglycerides rise.

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp.plotting import ContributionsDisplay

X, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X = X.rename(
    columns={
        "bmi": "body mass index",
        "bp": "blood pressure",
        "s1": "cholesterol",
        "s2": "LDL",
        "s3": "HDL",
        "s4": "cholesterol / HDL",
        "s5": "log triglycerides",
        "s6": "glucose",
    }
)
X["sex"] = X["sex"].astype(int).astype("category")
y = progression > progression.median()
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

rising = {"body mass index": 1, "blood pressure": 1, "log triglycerides": 1}
model = AUCMLPClassifier(monotonic_cst=rising, random_state=0).fit(X_train, y_train)
print(f"Test AUC: {model.score(X_test, y_test):.3f}")

# %%
# What the model has learnt
# -------------------------
# The bars rank the columns. In a column's panel, each dot is a patient.

ContributionsDisplay.from_estimator(model, X)
plt.show()

# %%
# One patient's top reasons
# -------------------------
# A row's contributions and the base value add up to its log-odds.

explanation = model.explain(X_test)
values, base_value, names = explanation
row = np.argmax(values.sum(axis=1))  # the patient with the highest risk

reasons = pd.DataFrame(explanation.reasons(3))
print(reasons[reasons["row"] == row].round(2))
print(f"Risk: {expit(base_value + values[row].sum()):.2f}")
lower, upper = model.risk_range(X_test)[row]
print(f"Other samples of patients would move it between {lower:.2f} and {upper:.2f}")
print(f"Risk of the reference, an average row: {expit(base_value):.2f}")

# %%
# Plots from ``shap``
# -------------------
# If you have ``shap`` installed, its plots take the same numbers:
#
# .. code-block:: python
#
#     import shap
#
#     explanation = shap.Explanation(
#         values,
#         base_values=np.full(len(values), base_value),
#         data=X_test.to_numpy(),
#         feature_names=list(names),
#     )
#     shap.plots.waterfall(explanation[row])
#     shap.plots.beeswarm(explanation)
