"""Ask a fitted two-class classifier of any kind for its scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._table.vectors import as_vector
from .._utils.typing import Array


class Response(NamedTuple):
    """A classifier's scores of some rows. It has one kind or both."""

    decision: Array | None  # (n_samples,), for classes_[1]
    probabilities: Array | None  # (n_samples, 2)

    def ranking(self, index: int) -> Array:
        """Return what ranks the rows for one class.

        Decision scores come first, since probabilities that round to 0 or 1 tie.
        """
        if self.decision is None:
            return self.probability(index)
        return self.decision if index == 1 else -self.decision

    def probability(self, index: int) -> Array:
        assert self.probabilities is not None
        return self.probabilities[:, index]


METHODS = "decision_function", "predict_proba"


def get_response(model: Any, X: Any, methods: Sequence[str] = METHODS) -> Response:
    """Call those of `methods` that the model has, and return finite float64 scores."""
    scores = {
        method: np.array(getattr(model, method)(X), np.float64)
        for method in methods
        if hasattr(model, method)
    }
    if not scores:
        raise ValueError(
            f"{type(model).__name__} has neither decision_function nor predict_proba."
        )
    if any(np.isnan(score).any() for score in scores.values()):
        raise ValueError(f"The score of {type(model).__name__} contains NaN.")
    decision = scores.get("decision_function")
    probabilities = scores.get("predict_proba")
    if decision is not None:
        decision = np.nan_to_num(as_vector(decision, "decision_function"))
    if probabilities is not None and probabilities.shape[1:] != (2,):
        raise ValueError(
            f"predict_proba gave scores of the shape {probabilities.shape}; expected a "
            "column for each of two classes."
        )
    return Response(decision, probabilities)
