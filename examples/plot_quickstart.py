"""
Quick start
===========

Rank breast tumours by how likely they are to be malignant. The measurements need no
scaling, and the labels may be words.
"""

# %%
# Cross-validate
# --------------
# The classifier's ``score`` is the area under the ROC curve.

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import RocCurveDisplay, recall_score
from sklearn.model_selection import cross_val_score, train_test_split

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp.metrics import MinSensitivity, auc_interval
from sklearn_aucmlp.plotting import TrainingCurveDisplay

data = load_breast_cancer()
X, y = data.data, data.target_names[data.target]

model = AUCMLPClassifier(
    threshold=MinSensitivity(0.95), pos_label="malignant", random_state=0
)
print(f"Cross-validated AUC: {cross_val_score(model, X, y).mean():.3f}")

# %%
# Fit, cut and test
# -----------------
# ``fit`` also finds the cut-off that catches 95% of the malignant tumours among the
# rows that its networks held out. On new rows, that share holds only roughly.

X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
model.fit(X_train, y_train)

risk = model.predict_proba(X_test)[:, 1]
result = auc_interval(y_test, risk, pos_label="malignant")
print(f"Test AUC: {result.auc:.3f} (95%: {result.lower:.3f} to {result.upper:.3f})")

specificity, sensitivity = recall_score(y_test, model.predict(X_test), average=None)
print(f"Cut-off: a risk of {model.threshold_:.2f}")
print(f"Test sensitivity {sensitivity:.2f}, specificity {specificity:.2f}")

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
TrainingCurveDisplay.from_estimator(model, ax=left)
RocCurveDisplay.from_predictions(
    y_test, risk, pos_label="malignant", name="Test rows", ax=right
)
plt.show()
