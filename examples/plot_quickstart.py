"""
Quick start
===========

Rank patients with diabetes by their risk of being in the worse half a year later, and
see how far the ranking can be trusted. The measurements need no scaling.
"""

# %%
# From a data frame to a report
# -----------------------------
# The cut-off is to find 90% of those patients. Cross-validation judges the model
# and its cut-off together, and compares it with body mass index alone.

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes

from sklearn_aucmlp import AUCMLPClassifier, ROCReport
from sklearn_aucmlp.metrics import MinSensitivity

data = load_diabetes(scaled=False)
X = data.data
y = data.target > 140
bmi = X[:, data.feature_names.index("bmi")]

model = AUCMLPClassifier(threshold=MinSensitivity(0.9), random_state=0)
report = ROCReport.from_cross_validation(model, X, y, baselines={"BMI": bmi})
print(report)
figure = report.plot()

# %%
# Fit the model for use
# ---------------------
# The report fitted copies. The model to keep is fitted on all rows.

model.fit(X, y)
print(f"Cut-off: a risk of {model.threshold_:.2f}")
print("Risks:", model.predict_proba(X[:3])[:, 1].round(2))
print("Flagged:", model.predict(X[:3]))
plt.show()
