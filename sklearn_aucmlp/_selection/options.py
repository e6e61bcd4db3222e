"""A selector's parameters, as the steps of its fit receive them."""

import os
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from .._utils.parameters import (
    check_flag,
    check_n_jobs_and_verbose,
    check_number,
    is_auto,
)
from ..metrics._kde import Bandwidths, check_bandwidths
from ..metrics._rules import Rule
from .candidates import Estimators, Grids
from .criterion import Criterion


@dataclass(frozen=True)
class Options:
    """The parameters of `ROCModelSelector`, which describes them."""

    estimator: Estimators
    param_grid: Grids | None
    criterion: Criterion
    threshold: float | Rule
    cv: Any
    bandwidths: Bandwidths
    stability: float
    pos_label: Any
    memory: str | os.PathLike[str] | joblib.Memory | None
    n_jobs: int | None
    verbose: int
    blend: bool | Literal["auto"]
    random_state: int | np.random.RandomState | None
    prevalence: float | None
    column_types: dict[Any, str] | None

    @classmethod
    def of(cls, selector: BaseEstimator) -> Self:
        return cls(**{each.name: getattr(selector, each.name) for each in fields(cls)})

    @property
    def is_portfolio(self) -> bool:
        return is_auto(self.estimator)

    @property
    def blends(self) -> bool:
        """Whether candidates are blended. The portfolio is a single candidate."""
        return not (self.is_portfolio or is_auto(self.blend)) and bool(self.blend)

    def check(self) -> None:
        """Check those that depend neither on the candidates nor on the data."""
        if not is_auto(self.blend):
            check_flag('blend, unless it is "auto",', self.blend)
        if self.is_portfolio and self.param_grid is not None:
            raise ValueError("param_grid needs an estimator: the portfolio has none.")
        if self.column_types is not None and not self.is_portfolio:
            raise ValueError(
                "The selector's column_types is for the portfolio. Set it on your own "
                "candidates."
            )
        check_bandwidths(self.bandwidths)
        check_number("stability", self.stability, 0)
        check_n_jobs_and_verbose(self.n_jobs, self.verbose)
