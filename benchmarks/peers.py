"""The classifiers that the benchmarks compare, each at its defaults.

Only the seed, the number of threads and the output are set.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_aucmlp import AUCMLPClassifier, ROCModelSelector

# Takes a seed and returns an unfitted classifier.
Maker = Callable[[int], Any]

OURS, PORTFOLIO = "AUCMLPClassifier", "ROCModelSelector()"


def classifier(**params: Any) -> Maker:
    return lambda seed: AUCMLPClassifier(random_state=seed, **params)


def _catboost(seed: int) -> Any:
    return import_module("catboost").CatBoostClassifier(
        random_seed=seed,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )


def _lightgbm(seed: int) -> Any:
    lightgbm = import_module("lightgbm")
    return lightgbm.LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)


MODELS: dict[str, Maker] = {
    OURS: classifier(),
    PORTFOLIO: lambda seed: ROCModelSelector(random_state=seed),
    "blend=False": classifier(blend=False),
    **({"CatBoost": _catboost} if find_spec("catboost") else {}),
    **({"LightGBM": _lightgbm} if find_spec("lightgbm") else {}),
    "histogram boosting": lambda seed: HistGradientBoostingClassifier(
        random_state=seed
    ),
    "random forest": lambda seed: RandomForestClassifier(random_state=seed),
    "MLPClassifier": lambda seed: make_pipeline(
        StandardScaler(), MLPClassifier(random_state=seed)
    ),
    "logistic regression": lambda seed: make_pipeline(
        StandardScaler(), LogisticRegression()
    ),
}
