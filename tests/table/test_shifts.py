"""Shifts among rare levels, and values that differ only by their rounding."""

import numpy as np
import pandas as pd
import pytest

from sklearn_aucmlp import AUCMLPClassifier

pytestmark = pytest.mark.filterwarnings("ignore:Training", "ignore:Column 'zip'")


def fit(X):
    model = AUCMLPClassifier(2, n_networks=2, max_iter=2, random_state=0)
    return model.fit(X, np.arange(len(X)) % 2)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("rank", [30, 400, -3, None])
def test_a_move_to_three_rare_levels_is_a_shift(dtype, rank):
    rng = np.random.default_rng(1)
    codes = pd.Series([f"{i}xx" for i in rng.exponential(200, 9000).astype(int)])
    train, test = codes[:6000], codes[6000:]
    model = fit(pd.DataFrame({"zip": train.astype(dtype)}))
    assert model.input_shift(pd.DataFrame({"zip": test}))["psi"] < 0.03
    assert model.input_shift(pd.DataFrame({"zip": train}))["psi"] < 0.001
    rare = ["a", "b", "c"] if rank is None else train.value_counts().index[rank:][:3]
    moved = test.where(rng.random(3000) < 1 / 3, rng.choice(rare, 3000))
    assert model.input_shift(pd.DataFrame({"zip": moved}))["psi"] > 0.25


@pytest.mark.filterwarnings("error:Column")
@pytest.mark.parametrize("values", [[0.7, 1.1], [-0.1, 0.3], [1e8 + 3, 1e8 + 45]])
@pytest.mark.parametrize("types", [("f8", "f4"), ("f4", "f8")])
def test_the_training_rows_in_another_precision_are_in_range(values, types):
    rng = np.random.default_rng(1)
    X = rng.choice(values, (200, 2))
    assert fit(X.astype(types[0])).predict(X.astype(types[1])).shape == (200,)
