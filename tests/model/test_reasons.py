"""A reason gives the cell as the user wrote it, and the side that it is on."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

from sklearn_aucmlp import AUCMLPClassifier, ScorecardClassifier

MODELS = {
    "networks": AUCMLPClassifier(random_state=0),
    "trees": AUCMLPClassifier(blend="trees", random_state=0),
    "card": ScorecardClassifier(random_state=0),
}


def accounts(n_rows=900):
    rng = np.random.default_rng(0)
    balance = rng.lognormal(8, 1, n_rows).round()
    year = rng.integers(1940, 2000, n_rows)
    X = pd.DataFrame(
        {
            "revol_bal": [f"${value:,.0f}" for value in balance],
            "born": [f"{each}-06-{1 + i % 28:02}" for i, each in enumerate(year)],
            "home": rng.choice(["rent", "own"], n_rows),
            "income": np.where(rng.random(n_rows) < 0.2, np.nan, rng.random(n_rows)),
        }
    )
    log_odds = 8 - np.log(balance) + (year - 1970) / 15 - 1.5
    log_odds += 1.5 * (X["home"] == "rent") + 2 * X["income"].isna()
    return X, rng.random(n_rows) < expit(log_odds)


@pytest.fixture(scope="module", params=MODELS)
def explanation(request):
    X, y = accounts()
    row = X[:1].assign(revol_bal="$310", born="1998-06-03", home="rent", income=np.nan)
    return MODELS[request.param].fit(X, y).explain(row)


@pytest.mark.filterwarnings("ignore:Column")
def test_a_reason_has_a_value_and_a_direction(explanation):
    reasons = pd.DataFrame(explanation.reasons()).fillna({"value": "NaN"})
    assert set(reasons[["feature", "value", "direction"]].itertuples(False, None)) == {
        ("revol_bal", "$310", "low"),
        ("born", "1998-06-03", "late"),
        ("home", "rent", ""),
        ("income", "NaN", "missing"),
    }


def test_an_excluded_column_gives_way_to_the_next(explanation):
    first, *others = explanation.reasons()["feature"]
    rest = explanation.reasons(2, exclude=[first])
    assert rest["feature"].tolist() == others[:2]
    assert rest["rank"].tolist() == [1, 2]
    with pytest.raises(ValueError, match="exclude names 'age'"):
        explanation.reasons(exclude=["age"])
    with pytest.raises(ValueError, match="exclude must list"):
        explanation.reasons(exclude=3)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_reasons_of_a_matrix_outlive_a_change_to_it(container):
    X = np.random.default_rng(0).normal(size=(400, 2))
    model = AUCMLPClassifier(random_state=0).fit(container(X), X[:, 0] > X[:, 1])
    row = container(np.array([[2.0, -1.0]]))
    explanation = model.explain(row)
    row[0, 0] = 9
    reasons = explanation.reasons()
    assert reasons["value"].tolist() == [2, -1]
    assert reasons["direction"].tolist() == ["high", "low"]
