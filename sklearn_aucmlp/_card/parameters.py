"""Check what only a scorecard asks of its parameters and its rows."""

import numpy as np

from .._ensemble.column_limit import ColumnLimit
from .._utils.parameters import check_number
from .bins import MIN_BAND_ROWS
from .card import Scale

MAX_STEPS = 100  # More would be no card, and the search grows with their cube.
# Beyond these, totals would be too many to list, or too large to add up exactly.
MAX_POINTS_TO_DOUBLE = 1000
MAX_SCALE_POINTS = 1e6


def read_scale(scale: tuple[float, float, float] | None) -> Scale | None:
    if scale is None:
        return None
    if np.asarray(scale, dtype=object).shape != (3,):
        raise ValueError(
            "scale must be None or (points, odds, points_to_double), such as "
            f"(600, 50, 20); got {scale!r}."
        )
    points, odds, to_double = scale
    check_number("The points of scale", points, -MAX_SCALE_POINTS, MAX_SCALE_POINTS)
    check_number("The odds of scale", odds, 0, brackets="()")
    check_number("The points to double of scale", to_double, 1, MAX_POINTS_TO_DOUBLE)
    return Scale(float(points), float(odds), float(to_double))


def check_sizes(n_rows: int, n_steps: int, limit: ColumnLimit) -> None:
    if n_rows < MIN_BAND_ROWS:
        raise ValueError(
            f"X has {n_rows} rows, which are too few for a card. A band needs "
            f"{MIN_BAND_ROWS}, and so a step needs {2 * MIN_BAND_ROWS}."
        )
    if len(limit.kept) > n_steps:
        raise ValueError(
            f"n_steps={n_steps} is too few for the {len(limit.kept)} keep_columns, "
            "each of which needs a step."
        )
