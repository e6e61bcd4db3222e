"""Which class is positive, and when the user has to say so."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer

from sklearn_aucmlp import ROCReport
from sklearn_aucmlp._table.target import check_target, require_pos_label
from sklearn_aucmlp.metrics import (
    Cost,
    MinSensitivity,
    auc_score,
    auc_scorer,
    find_threshold,
    rates_at,
)

CLEAR = [
    (0, 1),
    (-1.0, 1.0),
    (False, True),
    ("no", "Yes"),
    ("NO", "yes "),
    ("false", "TRUE"),
    ("negative", "Positive"),
    ("absent", "Present"),
    (b"n", b"Y"),
]


@pytest.mark.parametrize(("negative", "positive"), CLEAR)
def test_labels_that_say_which_is_positive(negative, positive):
    y = np.array([negative, positive, negative, positive])
    target = check_target(y, None, None)
    assert target.pos_label == positive
    require_pos_label(target, None, "a report")
    assert auc_score(y, [1, 2, 3, 4]) == 0.75


@pytest.mark.parametrize("y", [["cancer", "healthy"], [1, 2], ["no", "positive"]])
def test_other_labels_need_pos_label(y):
    with pytest.raises(ValueError, match=r"a report depends on it. Pass pos_label="):
        require_pos_label(check_target(y, None, None), None, "a report")
    require_pos_label(check_target(y, y[0], None), y[0], "a report")


def test_a_scorer_is_not_inverted_by_labels_that_sort_the_other_way():
    X = np.arange(8.0)[:, None]
    y = np.array(["no", "no", "Yes", "no", "Yes", "no", "Yes", "Yes"])
    model = LogisticRegression().fit(X, y)
    assert auc_scorer(model, X, y) == get_scorer("roc_auc")(model, X, y) > 0.5


@pytest.mark.parametrize(
    "function",
    [
        lambda *a, **k: find_threshold(*a, rule=MinSensitivity(0.9), **k),
        lambda *a, **k: find_threshold(*a, rule=Cost(1, 5), **k),
        lambda *a, **k: auc_score(*a, max_fpr=0.5, **k),
        lambda *a, **k: rates_at(*a, 2, **k)[:4],
        lambda *a, **k: ROCReport.from_predictions(*a, **k).metrics_["value"].tolist(),
    ],
)
def test_a_result_that_depends_on_the_positive_class_asks_for_it(function):
    y, score = np.array(["healthy", "cancer", "healthy", "cancer"]), [1, 2, 3, 4]
    with pytest.raises(ValueError, match="Pass pos_label='cancer' or"):
        function(y, score)
    assert function(y, score, pos_label="cancer") == function(y == "cancer", score)
