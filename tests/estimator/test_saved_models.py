"""Models saved in every released format must open whole and predict as they did."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saved_models import SAVED, load, rows, unfitted_models
from sklearn.base import clone

from sklearn_aucmlp import AUCMLPClassifier, ScorecardClassifier
from sklearn_aucmlp._estimator import base
from sklearn_aucmlp.plotting import SeparationDisplay, TrainingCurveDisplay

each_saved_model = pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.pkl")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)


def test_every_format_has_its_models():
    for version in range(1, base.FORMAT_VERSION + 1):
        names = {path.stem for path in SAVED.glob(f"format_{version}/*.pkl")}
        assert {"classifier_frame", "selector_frame"} <= names
    assert names == set(unfitted_models())


@each_saved_model
def test_a_saved_model_predicts_as_it_did(path):
    model = pickle.loads(path.read_bytes())
    X, _ = rows(path.stem)
    with np.load(path.with_suffix(".npz")) as expected:
        assert_allclose(model.predict_proba(X), expected["predict_proba"], atol=1e-12)
        decision = model.decision_function(X)
        assert_allclose(decision, expected["decision_function"], atol=1e-9)
        assert_array_equal(model.predict(X), expected["predict"])


@each_saved_model
def test_a_saved_model_has_all_the_state_of_a_new_one(path):
    model = load(path)
    assert vars(model).keys() == vars(clone(model).fit(*rows(path.stem))).keys()


@each_saved_model
def test_a_saved_model_can_be_shown(path):
    model = load(path)
    if isinstance(model, ScorecardClassifier):
        assert model.card_["band"][0] in str(model)
        return
    model = model.best_estimator_ if "portfolio" in path.stem else model
    is_network = isinstance(model, AUCMLPClassifier)
    display = TrainingCurveDisplay if is_network else SeparationDisplay
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    assert display.from_estimator(model, ax=axes).ax_.lines


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(base, "FORMAT_VERSION", base.FORMAT_VERSION + 1)
        saved = pickle.dumps(AUCMLPClassifier())
    with pytest.raises(ValueError, match="Upgrade sklearn-aucmlp"):
        pickle.loads(saved)
