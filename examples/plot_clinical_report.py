"""
From a raw table to a model that can be published
=================================================

Eight hospitals sent their patients' records. The aim is a risk of a complication that a
reader can work out by hand, a fair comparison with the score now in use, and an answer
to the question of how it would do at a ninth hospital.
"""

# %%
# The table
# ---------
# The data is generated, and written as a file would have it: units in text, a word
# for missing values, and an identifier. Both a low and a high sodium raise the
# risk, and the hospitals differ in ways that no column records.

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import LeaveOneGroupOut

from sklearn_aucmlp import AUCMLPClassifier, ROCReport, ScorecardClassifier
from sklearn_aucmlp.metrics import MinSensitivity

rng = np.random.default_rng(0)
n = 3000
names = ["Aarhus", "Bergen", "Cork", "Dresden", "Évora", "Florence", "Ghent", "Haifa"]
site = rng.choice(8, n, p=[0.2, 0.2, 0.15, 0.15, 0.1, 0.1, 0.05, 0.05])
age = rng.normal(62 + site, 12).round()
sodium = rng.normal(139, 4, n).round()
crp = rng.lognormal(2, 0.9, n)
smoking = rng.choice(["never", "former", "current"], n)
log_odds = 0.04 * (age - 65) + 0.03 * (sodium - 139) ** 2 + 0.8 * np.log(crp) - 4.2
log_odds += 0.8 * (smoking == "current") + rng.normal(0, 0.5, 8)[site]

X = pd.DataFrame(
    {
        "record": [f"R{number:05}" for number in rng.permutation(n)],
        "hospital": np.take(names, site),
        "age": age,
        "sex": rng.choice(["female", "male"], n),
        "smoking": smoking,
        "sodium": [f"{value:.0f} mmol/L" for value in sodium],
        "crp": np.where(rng.random(n) < 0.15, "n/a", crp.round(1).astype(str)),
        "old score": expit(0.04 * (age - 65) + 0.8 * (smoking == "current") - 1.6),
        "outcome": np.where(rng.random(n) < expit(log_odds), "complication", "none"),
    }
)
X.head()

# %%
# Hospital by hospital
# --------------------
# The model is a card of ten steps, cut to find 90% of the complications. It would
# ignore the identifier by itself, with a warning; ``column_types`` says that this is
# meant. The full classifier shows what so short a model gives up.

y = X.pop("outcome")
hospital = X.pop("hospital")
old_score = X.pop("old score")
settings = {
    "threshold": MinSensitivity(0.9),
    "pos_label": "complication",
    "column_types": {"record": "ignore"},
    "random_state": 0,
}
card = ScorecardClassifier(n_steps=10, **settings)

# %%
# Each hospital is judged by a card of the other seven. On all rows together the risks
# look right. The figures pooled by site show that they are not: the AUC holds
# everywhere, but a new hospital may see far more or fewer complications than expected,
# and should :doc:`recalibrate </new_site>`.
#
# ``report.save_html("report.html")`` would write the page below.

ROCReport.from_cross_validation(
    card,
    X,
    y,
    cv=LeaveOneGroupOut(),
    groups=hospital,
    name="scorecard",
    baselines={"old score": old_score, "classifier": AUCMLPClassifier(**settings)},
    subgroups=X["sex"],
    operating_points=[0.1],
)

# %%
# The card to publish
# -------------------
# It is fitted on all hospitals. Add up a patient's points, and look up the risk.

card.fit(X, y)
