"""Predictions depend on a table's values, and not on what holds them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from sklearn_aucmlp import AUCMLPClassifier

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore::sklearn.exceptions.ConvergenceWarning"
)

POOLS = {
    "text": ["red", "Green", "dark blue", "é", "10 to 20"],
    "code": [1, 2, 10, -3],
    "whole": list(range(100)),
    "real": [i / 8 for i in range(-200, 200)],  # float32 holds these exactly
    "boolean": [True, False],
}
NUMBER_TYPES = {
    "whole": (
        ["Int8", "UInt64", "float32", "int64[pyarrow]", object],
        [pl.Int8, pl.UInt64, pl.Int64, pl.Float32, pl.Decimal(9, 0)],
    ),
    "real": (
        ["float32", "float64", "Float32", "double[pyarrow]", object],
        [pl.Float32, pl.Float64, pl.Decimal(9, 3)],
    ),
    "boolean": (
        ["boolean", "bool[pyarrow]", "float32", object, "string"],
        [pl.Boolean, pl.UInt8, pl.String],
    ),
}


def holdings(rng, values, kind):
    """Return a column as pandas and as Polars hold it, each in a random type."""
    if kind in ("text", "code"):
        order = [str(each) for each in rng.permutation(sorted({*values} - {None}))]
        text = [None if each is None else str(each) for each in values]
        in_pandas = [
            pd.Categorical(text, [*order, "unused"], ordered=rng.random() < 0.5)
        ]
        in_polars = [pl.Series(text, dtype=t) for t in (pl.Categorical, pl.Enum(order))]
        if kind == "text":
            in_pandas += [pd.array(text, t) for t in (object, "string[python]")]
            in_pandas += [pd.array(text, pd.ArrowDtype(pa.string()))]
            in_polars += [pl.Series(text)]
        else:
            for dtype in ("Int8", "Float32", "float64"):
                in_pandas += [pd.Series(values, dtype=dtype).astype("category")]
    else:
        pandas_types, polars_types = NUMBER_TYPES[kind]
        in_pandas = [pd.Series(values, dtype=each) for each in pandas_types]
        in_polars = [pl.Series(values).cast(each) for each in polars_types]
    return [each[rng.integers(len(each))] for each in (in_pandas, in_polars)]


@pytest.mark.parametrize("seed", range(20))
def test_the_library_the_types_and_the_order_of_categories_change_nothing(seed):
    rng = np.random.default_rng(seed)
    n_rows = int(rng.integers(30, 120))
    y = rng.permutation(n_rows) % 3 == 0
    columns = {}
    for j, kind in enumerate(rng.choice(list(POOLS), rng.integers(2, 7))):
        pool, gaps = POOLS[kind], rng.random(n_rows) < rng.choice([0, 0.2])
        values = [None if gap else pool[rng.integers(len(pool))] for gap in gaps]
        columns[f"{kind} {j}"] = values, kind
    frames = []
    for _ in range(2):
        held = {name: holdings(rng, *column) for name, column in columns.items()}
        frames.append(pd.DataFrame({name: each[0] for name, each in held.items()}))
        frames.append(pl.DataFrame({name: each[1] for name, each in held.items()}))
    frames.append(pa.Table.from_pandas(frames[0]))

    model = AUCMLPClassifier(4, n_networks=2, max_iter=3, random_state=seed)
    expected = model.fit(frames[0], y).predict_proba(frames[0])
    assert np.ptp(expected[:, 1]) > 0
    for X, later in zip(frames, [*frames[1:], frames[0]], strict=True):
        assert_array_equal(model.fit(X, y).predict_proba(later), expected)
