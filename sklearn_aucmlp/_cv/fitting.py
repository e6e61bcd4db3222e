"""Fit a clone of any classifier, and score it on a fold. This runs on the workers."""

import time
import traceback
from typing import Any, NamedTuple

import numpy as np

from .._table.vectors import check_lengths
from .._utils.caller import filtered_on_main_thread, unusual_values_expected
from .._utils.typing import Array
from ..metrics._response import Response, get_response
from .data import FitArguments, Split, split_data
from .fit_keywords import keywords_for, request_groups
from .nested import fresh_copy, is_frozen
from .parallel import off_the_cluster

# The start of the warning that MLPClassifier gives in place of a KeyboardInterrupt.
# It is a plain UserWarning, so only its text tells it from others.
_SWALLOWED_INTERRUPT = "Training interrupted by user"


class FoldScores(NamedTuple):
    """A candidate's scores on one test fold."""

    response: Response
    fit_time: float
    score_time: float


class Failure(NamedTuple):
    """Why a fit gave no scores. It is text, as not every exception can be pickled."""

    traceback: str


def fit_clone(estimator: Any, data: FitArguments) -> Any:
    """Return a fitted clone. The estimator itself is left as it is."""
    model = fresh_copy(estimator)
    if data.groups is not None:
        request_groups(model)
    arguments: dict[str, Array] = {}
    for name, values in ("sample_weight", data.target.weight), ("groups", data.groups):
        if values is not None:
            arguments |= dict.fromkeys(keywords_for(model, name), values)
    # Otherwise Ctrl-C, which only the main thread gets, would leave a half-trained
    # model, and the search would go on.
    with filtered_on_main_thread("error", _SWALLOWED_INTERRUPT), off_the_cluster():
        try:
            model.fit(data.X, data.target.labels, **arguments)
        except UserWarning as warning:
            if str(warning).startswith(_SWALLOWED_INTERRUPT):
                raise KeyboardInterrupt from None
            raise
    return model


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
        return FoldScores(
            response, fit_time=fitted - started, score_time=time.perf_counter() - fitted
        )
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
