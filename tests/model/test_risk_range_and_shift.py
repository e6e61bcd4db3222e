"""How far risks depend on the sample, and how far they have moved since."""

import numpy as np
import pytest
from loans import loans
from saved_models import SAVED, load, rows

from sklearn_aucmlp import AUCMLPClassifier, ScorecardClassifier
from sklearn_aucmlp.metrics import TopShare

NEW, _ = loans(3000, seed=100)


@pytest.mark.slow
@pytest.mark.parametrize("blend", ["auto", "trees"])
def test_the_range_holds_the_mean_risk_over_samples(blend):
    models = [
        AUCMLPClassifier(blend=blend, random_state=seed).fit(*loans(500, seed))
        for seed in range(25)
    ]
    mean_risk = np.mean([model.predict_proba(NEW)[:, 1] for model in models], axis=0)
    ranges = np.array([model.risk_range(NEW) for model in models])
    lower, upper = np.moveaxis(ranges, -1, 0)
    assert 0.9 < np.mean((lower <= mean_risk) & (mean_risk <= upper)) < 0.99


def test_the_range_narrows_with_more_rows_and_less_confidence():
    small = AUCMLPClassifier(random_state=0).fit(*loans(300))
    large = AUCMLPClassifier(random_state=0).fit(*loans(6000))
    lower, upper = small.risk_range(NEW).T
    risk = small.predict_proba(NEW)[:, 1]
    assert ((lower < risk) & (risk < upper)).all()
    assert (np.diff(small.risk_range(NEW, confidence=0.5))[:, 0] < upper - lower).all()
    assert np.diff(large.risk_range(NEW)).mean() < 0.6 * np.mean(upper - lower)


def test_a_range_needs_folds_and_a_confidence():
    X, y = loans(300)
    with pytest.raises(ValueError, match="confidence"):
        AUCMLPClassifier().fit(X, y).risk_range(X, confidence=95)
    with pytest.raises(ValueError, match="held out different folds"):
        AUCMLPClassifier().fit(X, y, X_val=X, y_val=y).risk_range(X)
    with pytest.raises(ValueError, match="before format 5"):
        load(SAVED / "format_4/classifier_frame.pkl").risk_range(rows("frame")[0])


@pytest.mark.parametrize(
    "model",
    [AUCMLPClassifier(), AUCMLPClassifier(blend="trees"), ScorecardClassifier()],
    ids=repr,
)
def test_a_shift_of_the_risks_is_seen_without_labels(model):
    X, y = loans(3000)
    model.set_params(threshold=TopShare(0.2), random_state=0).fit(X, y)
    same = model.risk_shift(NEW)
    assert same["psi"] < 0.03
    assert same["mean_risk_in_fit"] == pytest.approx(y.mean(), abs=0.01)
    assert same["flagged_in_fit"] == pytest.approx(same["flagged"], abs=0.03)

    younger = NEW.assign(age=18 + (NEW["age"] - 18) // 3)
    moved = model.risk_shift(younger)
    assert moved["psi"] > 0.25
    assert moved["mean_risk"] == pytest.approx(
        model.predict_proba(younger)[:, 1].mean()
    )
    assert moved["flagged"] == model.predict(younger).mean()


def test_an_older_model_gives_the_figures_that_it_can():
    shift = load(SAVED / "format_4/classifier_frame.pkl").risk_shift(rows("frame")[0])
    known = {name for name, figure in shift.items() if not np.isnan(figure)}
    assert known == {"mean_risk", "flagged"}
