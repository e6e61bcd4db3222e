"""Place two-digit years by the dates of a column alone, and never by today's date.

All times are seconds from 1970, in arrays of shape (n_times,) that may hold NaN.
"""

import numpy as np

from ..._utils.typing import Array
from .zones import YEAR

# Two-digit years get the latest century that puts their middle in this year or before.
# A wrong century does no harm, since full years are then moved into the same one.
LATEST_MIDDLE = 2030


def first_year(clocks: Array, lacks_century: bool) -> int:
    """Return the first of the hundred years that are centred on some known times."""
    years = 1970 + clocks / YEAR
    if not lacks_century:
        return int(years.min() + years.max()) // 2 - 50
    # Arrange the years on a circle, and cut it in the middle of its widest gap.
    years = np.sort(years % 100)
    gaps = np.diff(years, append=years[0] + 100)
    first = round(years[gaps.argmax()] + gaps.max() / 2)
    latest = LATEST_MIDDLE - 50
    return latest - (latest - first) % 100


def into_century(clocks: Array, first: int) -> Array:
    """Move times by a century if that puts them in the 100 years from `first`."""
    days = np.floor(np.nan_to_num(clocks)).astype(np.int64).astype("datetime64[s]")
    months = days.astype("datetime64[M]")
    centuries = (months.astype(np.int64) // 12 + 1970 - first) // 100
    centuries[np.abs(centuries) > 1] = 0  # such as 9999 for "no end"
    moved = months - (1200 * centuries).astype("timedelta64[M]")
    shift = moved.astype("datetime64[s]") - months.astype("datetime64[s]")
    return clocks + shift.astype(np.int64)
