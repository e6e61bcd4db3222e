"""Tables as read_csv gives them, through everything that a fitted model does."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from saved_models import rows
from scipy.special import expit
from sklearn.model_selection import train_test_split

from sklearn_aucmlp import AUCMLPClassifier, ROCReport
from sklearn_aucmlp.export import onnx_inputs, to_onnx

pytestmark = pytest.mark.filterwarnings("ignore:The model ignores", "ignore:Column")

NAMES = [
    "air_crashes",
    "arsenic_wells",
    "clothing_reviews",
    "insurance_fraud",
    "kidney_disease",
    "lending_club",
    "medical_noshow",
    "play_store",
    "rain_australia",
    "shelter_animals",
    "telco_churn",
    "titanic",
]


def use_in_every_way(model, X):
    risk = model.predict_proba(X)
    model = pickle.loads(pickle.dumps(model))
    for row in range(5):
        assert_allclose(model.predict_proba(X[row : row + 1])[0], risk[row])
    values, base_value, names = model.explain(X)
    assert list(names) == list(model.input_shift(X)["feature"]) == list(X.columns)
    assert_allclose(expit(values.sum(axis=1) + base_value), risk[:, 1])
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    for part in slice(None), slice(1):
        exported = session.run(None, onnx_inputs(model, X[part]))[1]
        assert_allclose(exported, risk[part], rtol=0, atol=1e-6)


@pytest.mark.parametrize("params", [{}, {"hidden_layer_sizes": 4}], ids=str)
def test_every_type_of_column(library, params):
    X, y = rows("raw_frame")
    X["pressure"] = [f"{100 + i % 23}/{60 + i % 17}" for i in range(60)]
    X["grade"] = pd.Categorical([1, 2, None] * 20)
    model = AUCMLPClassifier(random_state=0, **params).fit(X, y)
    assert model.columns_["type"].tolist()[4:] == [
        "category",
        "ignore",
        "number",
        "date",
        "date",
        "text",
        "number",
        "category",
    ]
    X.iloc[::3, 4:] = None
    X.loc[1, ["site", "dose", "note"]] = None, "pending", "words never seen"
    use_in_every_way(model, X)
    use_in_every_way(model, library.read_csv(X.to_csv(index=False)))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_public_table_needs_no_clean_up(data_dir, name):
    X = pd.read_csv(data_dir / "raw" / f"{name}.csv.gz", low_memory=False)
    y = X.pop("target")
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    model = AUCMLPClassifier(random_state=0).fit(X, y)
    assert model.score(X_test, y_test) > 0.65
    assert np.max(model.input_shift(X_test)["psi"]) < 0.2
    use_in_every_way(model, X_test)
    with warnings.catch_warnings():
        # A fit tells of cells that it cannot read, but a test fold is never unusual.
        warnings.filterwarnings("error", ".*(is missing in|match no|lies outside)")
        quick = AUCMLPClassifier(blend=False, random_state=0)
        table = ROCReport.from_cross_validation(quick, X, y, cv=3).metrics_
    assert table["value"][table["metric"] == "auc"] > 0.65


# Each table, with some columns and the types that their owner would give them.
MESSY = {
    "aid_shipments_late": {
        "ID": "ignore",
        "PQ #": "category",
        "Weight (Kilograms)": "number",
        "Freight Cost (USD)": "number",
    },
    "fifa_reputation": {"Height": "number", "Value": "number", "Joined": "date"},
    "french_restaurant_hygiene": {"geores": "number", "Numero_inspection": "ignore"},
    "german_used_cars": {"odometer": "number", "price": "number", "name": "text"},
    "melbourne_grants": {"Sponsor.Code": "category", "Person.ID.1": "category"},
    "pipeline_shutdown": {"Accident Date/Time": "date", "Report Number": "ignore"},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MESSY)
def test_a_messy_table_needs_no_clean_up(data_dir, name):
    X = pd.read_csv(data_dir / "messy" / f"{name}.csv.gz", low_memory=False)
    y = X.pop("target")
    X, X_test, y, y_test = train_test_split(
        X, y, train_size=1500, test_size=1000, stratify=y, random_state=0
    )
    model = AUCMLPClassifier(blend="trees", random_state=0).fit(X, y)
    types = dict(zip(X.columns, model.columns_["type"], strict=True))
    assert {column: types[column] for column in MESSY[name]} == MESSY[name]
    assert model.score(X_test, y_test) > 0.6
    use_in_every_way(model, X_test)
    quick = AUCMLPClassifier(blend=False, random_state=0)
    table = ROCReport.from_cross_validation(quick, X, y, cv=2).metrics_
    assert table["value"][table["metric"] == "auc"] > 0.55
