"""Portfolios of formats 3 and 4, which hold scikit-learn's own pickled trees."""

import gzip
import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from saved_models import SAVED, rows

from sklearn_aucmlp.plotting import ROCCurvesDisplay

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
    pytest.mark.skipif(
        np.__version__.startswith("1."),
        reason="NumPy 1 cannot open the random generator in a boosting of NumPy 2",
    ),
    pytest.mark.skipif(
        not sklearn.__version__.startswith(("1.7.", "1.8.", "1.9.")),
        reason="scikit-learn 1.10 cannot open its own trees of 1.9",
    ),
]

X, y = rows("frame")


@pytest.fixture(params=[3, 4], ids="format_{}".format)
def folder(request):
    if request.param == 3 and sklearn.__version__.startswith("1.7."):
        pytest.skip("scikit-learn 1.7 cannot run a logistic regression of 1.9")
    return SAVED / f"format_{request.param}" / "portfolios"


@pytest.fixture
def selector(folder):
    return pickle.loads(
        gzip.decompress((folder / "portfolio_frame.pkl.gz").read_bytes())
    )


def test_it_predicts_as_it_did_also_when_saved_again(selector, folder):
    with np.load(folder / "portfolio_frame.npz") as expected:
        for model in (selector, pickle.loads(pickle.dumps(selector))):
            risk = model.predict_proba(X)
            assert_allclose(risk, expected["predict_proba"], atol=1e-12)
            decision = model.decision_function(X)
            assert_allclose(decision, expected["decision_function"], atol=1e-9)
            assert_array_equal(model.predict(X), expected["predict"])


def test_it_keeps_its_results_and_its_other_methods(selector):
    assert len(selector.blend_weights_) == len(selector.cv_results_["params"]) >= 3
    assert np.isfinite(selector.oof_scores_).all()
    assert selector.input_shift(X)["feature"].tolist() == list(X)
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    assert ROCCurvesDisplay.from_estimator(selector, ax=axes).names[0] == "blend"
    risk = selector.recalibrate(X, y, slope=False).predict_proba(X)[:, 0]
    assert risk.mean() == pytest.approx(np.mean(y == "ill"), abs=0.01)
