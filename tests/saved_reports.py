"""Run this once for each new format. It adds that format's reports to tests/saved."""

import pickle
import re

import numpy as np
from saved_models import SAVED, rows
from sklearn.model_selection import LeaveOneGroupOut, RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB

from sklearn_aucmlp import ROCModelSelector, ROCReport, ScorecardClassifier
from sklearn_aucmlp._estimator.base import FORMAT_VERSION
from sklearn_aucmlp.metrics import MinSensitivity, MinSpecificity, TopShare


def reports():
    """Between them, they hold every kind of state that a report can save."""
    X, y = rows("plain")
    index = np.arange(len(y))
    marker = np.where(index % 9 > 0, -X[:, 0], np.nan)
    side = np.where(index % 2, "left", "right")
    selector = ROCModelSelector(
        GaussianNB(), threshold=MinSensitivity(0.8), cv=2, pos_label="well"
    )
    repeated = RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)
    return {
        "scores": ROCReport.from_predictions(
            y,
            {"risk": (1 - X[:, 0]) / 2.5 + 0.1, "marker": marker},
            threshold={"risk": "youden"},
            pos_label="well",
            sample_weight=index % 3,
            subgroups={"side": side},
            confidence=0.9,
            prevalence=0.2,
            operating_points=[0.3, TopShare(0.2)],
        ),
        "test_set": ROCReport.from_estimator(
            GaussianNB().fit(X[:20], y[:20]), X, y, pos_label="ill", groups=index // 2
        ),
        "folds": ROCReport.from_cross_validation(
            selector, X, y, baselines={"marker": marker}, subgroups=side
        ),
        "bands": ROCReport.from_cross_validation(
            GaussianNB(),
            X,
            y,
            baselines={"marker": marker},
            sites=index % 3,
            pos_label="well",
            operating_points=[MinSensitivity(0.9), MinSpecificity(0.9)],
        ),
        "scorecard": ROCReport.from_cross_validation(
            ScorecardClassifier(3, pos_label="well", random_state=0), X, y, cv=2
        ),
        "repeats": ROCReport.from_cross_validation(
            GaussianNB(), X, y, cv=repeated, pos_label="well"
        ),
        "sites": ROCReport.from_cross_validation(
            GaussianNB(), X, y, cv=LeaveOneGroupOut(), groups=index % 3, pos_label="ill"
        ),
    }


def page_text(report):
    """Return the texts of a report's page, one to a line."""
    page = report._repr_html_().partition("</style>")[2]
    return "".join(f"{text}\n" for text in re.split("<.*?>", page) if text.strip())


if __name__ == "__main__":
    folder = SAVED / f"format_{FORMAT_VERSION}" / "reports"
    folder.mkdir(parents=True)  # fails rather than rewrite a released format
    for name, report in reports().items():
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(report, protocol=4))
        (folder / f"{name}.txt").write_text(f"{report}\n", encoding="utf-8")
        (folder / f"{name}.page.txt").write_text(page_text(report), encoding="utf-8")
