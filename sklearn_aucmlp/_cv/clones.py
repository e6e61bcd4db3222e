"""Fit a clone of any classifier, with the weights and groups that it takes."""

import warnings
from typing import Any

from sklearn.base import clone

from .data import FitArguments
from .fit_keywords import keywords_for, request_groups
from .parallel import off_the_cluster

# The start of the warning that MLPClassifier gives in place of a KeyboardInterrupt.
_SWALLOWED_INTERRUPT = "Training interrupted by user"


def fit_clone(estimator: Any, data: FitArguments) -> Any:
    """Return a fitted clone. The estimator itself is left as it is."""
    model = clone(estimator)
    if data.groups is not None:
        request_groups(model)
    metadata = {"sample_weight": data.target.weight, "groups": data.groups}
    arguments = {
        keyword: values
        for name, values in metadata.items()
        if values is not None
        for keyword in keywords_for(model, name)
    }
    with warnings.catch_warnings(), off_the_cluster():
        # Otherwise Ctrl-C would leave a half-trained model, and the search would go on.
        warnings.filterwarnings("error", _SWALLOWED_INTERRUPT)
        try:
            model.fit(data.X, data.target.labels, **arguments)
        except UserWarning as warning:
            if str(warning).startswith(_SWALLOWED_INTERRUPT):
                raise KeyboardInterrupt from None
            raise
    return model
