"""A classifier, a model selector and a validation report for two-class tables."""

from importlib.util import find_spec as _find_spec

if _find_spec("._utils._cython_runtime", __name__) is None:
    raise ImportError(
        f"The copy of sklearn_aucmlp in {__path__[0]} is not compiled. Run "
        "`pip install -e .` in the folder above it. If you meant to import an "
        "installed copy, start Python from another folder."
    )

from ._classifier import AUCMLPClassifier
from ._model.explanation import Explanation
from ._report.roc_report import ROCReport
from ._scorecard import ScorecardClassifier
from ._selector import ROCModelSelector
from ._version import __version__

__all__ = [
    "AUCMLPClassifier",
    "Explanation",
    "ROCModelSelector",
    "ROCReport",
    "ScorecardClassifier",
    "__version__",
]
