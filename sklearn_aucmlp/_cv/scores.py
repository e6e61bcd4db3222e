"""Fit one candidate on one fold. This is what runs on a worker."""

import time
import traceback
from typing import Any, NamedTuple

import numpy as np

from .._table.vectors import check_lengths
from .._utils.caller import unusual_values_expected
from .._utils.typing import Array
from ..metrics._response import Response, get_response
from .clones import fit_clone
from .data import FitArguments, Split, split_data
from .nested import is_frozen


class FoldScores(NamedTuple):
    """A candidate's scores on one test fold."""

    response: Response
    fit_time: float
    score_time: float


class Failure(NamedTuple):
    """Why a fit gave no scores. It is text, as not every exception can be pickled."""

    traceback: str


def fit_fold(estimator: Any, data: FitArguments, split: Split) -> FoldScores | Failure:
    """Fit a clone on the training rows and score the test rows."""
    try:
        training, X_test = split_data(estimator, data, split)
        started = time.perf_counter()
        with unusual_values_expected():
            model = fit_clone(estimator, training)
            fitted = time.perf_counter()
            response = get_response(model, X_test)
        _check_classes(model, data.target.classes)
        check_lengths("The scores and the test fold", response.ranking(1), split.test)
        return FoldScores(response, fitted - started, time.perf_counter() - fitted)
    except Exception:
        return Failure(traceback.format_exc())


def _check_classes(model: Any, classes: Array) -> None:
    """Require two classes. A frozen model may have been fitted on other labels."""
    own = np.asarray(getattr(model, "classes_", ())).tolist()
    if len(own) != 2 or (is_frozen(model) and own != classes.tolist()):
        raise ValueError(
            f"The fitted candidate has the classes {own}, but y has the two classes "
            f"{classes.tolist()}."
        )
