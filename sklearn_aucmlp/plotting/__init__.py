"""Plot a fitted selector or classifier, or any scores. This needs matplotlib."""

from ._contributions import ContributionsDisplay
from ._differences import ROCDifferencesDisplay
from ._roc_curves import ROCCurvesDisplay
from ._separation import SeparationDisplay
from ._training import TrainingCurveDisplay

__all__ = [
    "ContributionsDisplay",
    "ROCCurvesDisplay",
    "ROCDifferencesDisplay",
    "SeparationDisplay",
    "TrainingCurveDisplay",
]
