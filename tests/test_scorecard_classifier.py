"""The scorecard as a scikit-learn estimator, and among our other tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from loans import loans, odd_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_aucmlp import ROCModelSelector, ROCReport, ScorecardClassifier
from sklearn_aucmlp.export import onnx_inputs, to_onnx
from sklearn_aucmlp.metrics import MinSensitivity

pytestmark = pytest.mark.filterwarnings("ignore:Column", "ignore:The card is empty")
X, y = loans(700)
REASON = "Held-out folds and bands see a weighted row once, a repeated row often."


@parametrize_with_checks(
    [ScorecardClassifier()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": REASON
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_search():
    steps = make_pipeline(SimpleImputer(), ScorecardClassifier(random_state=0))
    search = GridSearchCV(steps, {"scorecardclassifier__n_steps": [1, 8]}, cv=3)
    search.fit(X.drop(columns="home"), y)
    assert search.best_params_ == {"scorecardclassifier__n_steps": 8}
    assert set(search.best_estimator_[-1].card_["feature"]) >= {"x0", "x1"}


def test_in_the_selector_and_the_report():
    card = ScorecardClassifier(random_state=0)
    selector = ROCModelSelector(card, {"n_steps": [1, 8]}, cv=3).fit(X, y)
    assert selector.best_params_ == {"n_steps": 8}
    assert_allclose(
        selector.predict_proba(X), selector.best_estimator_.predict_proba(X)
    )
    figures = pd.DataFrame(ROCReport.from_cross_validation(card, X, y, cv=3).metrics_)
    assert 0.72 < figures.set_index("metric")["value"]["auc"] < 0.85


@pytest.mark.parametrize("scale", [None, (600, 50, 20)])
def test_onnx_and_a_pickle_agree_also_after_a_recalibration(scale):
    runtime = pytest.importorskip("onnxruntime")
    model = ScorecardClassifier(
        scale=scale, threshold=MinSensitivity(0.8), random_state=0
    )
    model.fit(X, y).recalibrate(*loans(900, seed=1))
    rows = odd_rows(X, model.card_)
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    label, probabilities = session.run(None, onnx_inputs(model, rows))
    assert_allclose(probabilities, model.predict_proba(rows), atol=1e-9)
    assert_array_equal(label, model.predict(rows))

    loaded = pickle.loads(pickle.dumps(model))
    assert str(loaded) == str(model)
    assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))


def test_a_patients_rows_are_held_out_together():
    rng = np.random.default_rng(0)
    patient = np.arange(100).repeat(8)
    noise = rng.normal(size=(100, 20))[patient] + rng.normal(0, 0.01, (800, 20))
    ill = (np.arange(100) % 2)[patient]
    model = ScorecardClassifier(random_state=0)
    grouped = model.fit(noise, ill, groups=patient).predict_proba(noise)[:, 1]
    leaky = model.fit(noise, ill).predict_proba(noise)[:, 1]
    assert grouped.std() < leaky.std() / 2


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_steps": 0}, "n_steps"),
        ({"n_steps": 101}, "n_steps"),
        ({"n_steps": 1, "keep_columns": ["age", "debt"]}, "too few for the 2 keep_col"),
        ({"max_columns": 0}, "max_columns"),
        ({"max_columns": 1, "keep_columns": ["age", "debt"]}, "counts them too"),
        ({"keep_columns": ["wage"]}, "keep_columns.*'wage'"),
        ({"keep_columns": ["age"], "column_types": {"age": "ignore"}}, "ignores"),
        ({"scale": (600, 50)}, "points_to_double"),
        ({"keep_columns": [False, False, True, False, False]}, "names or positions"),
        ({"keep_columns": [["age"]]}, "names or positions"),
        ({"scale": (600, (50, 1), 20)}, "odds of scale"),
        ({"scale": (600, 0, 20)}, "odds of scale"),
        ({"scale": (600, 50, 1e9)}, "points to double"),
    ],
)
def test_bad_parameters_are_refused_by_name(params, message):
    with pytest.raises(ValueError, match=message):
        ScorecardClassifier(**params).fit(X, y)


def test_few_rows_are_refused_or_give_an_empty_card_and_sparse_ones_are_refused():
    with pytest.raises(ValueError, match="8 rows, which are too few"):
        ScorecardClassifier().fit(X[:8], [0, 1] * 4)
    with pytest.warns(UserWarning, match="card is empty"):
        model = ScorecardClassifier().fit(X[:16], [0, 1] * 8)
    assert_allclose(model.predict_proba(X), 0.5)
    with pytest.raises(TypeError, match="sparse"):
        ScorecardClassifier().fit(sparse.csr_array(np.eye(40)), [0, 1] * 20)
