"""Models of format 4 predict as they did, on spellings that are now read otherwise.

The last release of that format ran this file as a script, to write their pickles.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_aucmlp import AUCMLPClassifier
from sklearn_aucmlp.export import onnx_inputs, to_onnx

FOLDER = Path(__file__).parents[1] / "saved" / "format_4" / "spellings"
INDEX = np.arange(80)
Y = INDEX % 7 < 3
LEVEL = 1 + (INDEX * 37 % 50) + 40 * Y
TIMES = pd.Timestamp("2021-03-01") + pd.to_timedelta(24 * INDEX + 5 * ~Y, "h")
BORN = pd.Timestamp("1925-01-13") + pd.to_timedelta(LEVEL * 77, "D")

# The cells of fit, and some later ones.
SPELLINGS = {
    "plain": (LEVEL, ["120k", "0.5%", "64 CR", "2h 39m", "(5.2)%", "7", "14:22:07"]),
    "multipliers": (
        [f"€{v}{'KM'[v % 2]}" for v in LEVEL],
        ["€275K", "€2.1M", "€50", "$5"],
    ),
    "one_unit": (
        [f"{v}.5{' CR' * (v % 2)}" for v in LEVEL],
        ["64.5", "64.5 CR", "64.5 DR"],
    ),
    "pressures": ([f"{v + 90}/{v % 9 + 70}" for v in LEVEL], ["120/75", "150", "1-2"]),
    "durations": (
        [f"{v % 24}:22:07" if v % 2 else f"{v} days, 3:00:00" for v in LEVEL],
        ["14:22:07", "1 day, 3:00:00"],
    ),
    "offsets": (
        TIMES.strftime("%Y-%m-%dT%H:%M:%S+09:00"),
        ["2021-05-17 03:00", "2021-05-17T03:00:00+09:00", "2021-05-17T03:00:00Z"],
    ),
    "zone": (
        TIMES.tz_localize("Asia/Tokyo"),
        ["2021-05-17 03:00", "17/05/2021 12.00", "Fri May 14 2021 09:45:04 GMT+0200"],
    ),
    "centuries": (BORN.strftime("%d/%m/%y"), ["15/06/44", "15/06/1944", "15/06/26"]),
    "words": (
        [
            f"tumour {i} is HER2{'+' if y else '-'} {'बड़ा' * int(y)}"
            for i, y in enumerate(Y)
        ],
        ["HER2+ 👍", "HER2- 👎", "बड़ा tumour"],
    ),
}

pytestmark = pytest.mark.filterwarnings("ignore:Column")


def risks(model, name):
    in_fit, later = SPELLINGS[name]
    frames = (pd.DataFrame({"a": cells}) for cells in (in_fit[:8], later))
    return np.concatenate([model.predict_proba(X)[:, 1] for X in frames])


def load(name):
    return pickle.loads((FOLDER / f"{name}.pkl").read_bytes())


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_risks_are_those_of_the_release(name):
    expected = json.loads((FOLDER / "risks.json").read_text())[name]
    assert np.ptp(expected) > 0.01
    assert_allclose(risks(load(name), name), expected, rtol=1e-6)
    saved_again = pickle.loads(pickle.dumps(load(name)))
    assert_allclose(risks(saved_again, name), expected, rtol=1e-6)


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_graph_gives_them_too(name):
    runtime = pytest.importorskip("onnxruntime")
    model, X = load(name), pd.DataFrame({"a": SPELLINGS[name][1]})
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    exported = session.run(None, onnx_inputs(model, X))[1]
    assert_allclose(exported, model.predict_proba(X), atol=1e-6)


def test_an_old_model_tells_that_it_drops_a_multiplier():
    with pytest.warns(UserWarning, match="saved by a version that drops 'k'"):
        load("plain").predict(pd.DataFrame({"a": ["0.05k"]}))


if __name__ == "__main__":
    found = {}
    for name, (cells, _) in SPELLINGS.items():
        model = AUCMLPClassifier(3, n_networks=2, random_state=0)
        model.fit(pd.DataFrame({"a": cells}), Y)
        (FOLDER / f"{name}.pkl").write_bytes(pickle.dumps(model))
        found[name] = risks(model, name).tolist()
    (FOLDER / "risks.json").write_text(json.dumps(found, indent=1) + "\n")
