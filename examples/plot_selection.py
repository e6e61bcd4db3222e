"""
Choose a model and its cut-off
==============================

Three classifiers compete to tell malignant tumours from benign ones. The selector picks
one and cuts its score so that it finds 90% of the malignant ones. Rows that took no
part in either choice then say how good the result is.
"""

# %%
# Select
# ------
# Three of the thirty measurements are used, so that the candidates differ visibly.

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector
from sklearn_aucmlp.metrics import MinSensitivity, auc_interval
from sklearn_aucmlp.plotting import (
    ROCCurvesDisplay,
    ROCDifferencesDisplay,
    SeparationDisplay,
)

data = load_breast_cancer()
X = data.data[:, [1, 4, 5]]  # texture, smoothness and compactness
y = data.target_names[data.target]
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

candidates = [
    ("network", AUCMLPClassifier(random_state=0)),
    ("naive Bayes", GaussianNB()),
    ("tree", DecisionTreeClassifier(max_depth=3, random_state=0)),
]
selector = ROCModelSelector(
    candidates, threshold=MinSensitivity(0.9), pos_label="malignant"
).fit(X_train, y_train)
print(f"{selector.best_params_['estimator']}, cut at {selector.threshold_:.2f}")

# %%
# Is the winner really ahead?
# ---------------------------
# If the interval holds 0, the folds cannot tell the two apart.

lead = selector.comparison_
print(
    f"Lead over {candidates[lead['runner_up_index']][0]}: {lead['difference']:.3f} "
    f"({lead['lower']:.3f} to {lead['upper']:.3f})"
)

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4.6), layout="constrained")
ROCCurvesDisplay.from_estimator(selector, ax=left)
SeparationDisplay.from_estimator(selector, ax=right)

# %%
# Where the separation comes from
# -------------------------------
# The gap between a solid and a dashed density adds up to the curve below them.

ROCDifferencesDisplay.from_estimator(selector)

# %%
# Test
# ----
# The 90% was met on out-of-fold scores. On new rows it holds only roughly.

probability = selector.predict_proba(X_test)[:, 1]
result = auc_interval(y_test, probability, pos_label="malignant")
print(f"Test AUC: {result.auc:.3f} ({result.lower:.3f} to {result.upper:.3f})")

specificity, sensitivity = recall_score(y_test, selector.predict(X_test), average=None)
print(f"Sensitivity {sensitivity:.2f}, specificity {specificity:.2f}")
plt.show()
