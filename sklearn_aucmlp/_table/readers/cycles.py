"""A time's place in the year, the week and the day."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._utils.typing import Array
from .zones import DAY, YEAR

# A season can be told from a trend only if a good part of the year repeats.
MIN_SEASON_SPAN = 1.5 * YEAR


class Cycle(NamedTuple):
    """A feature that tells how far a time is through a period."""

    period: float  # in seconds
    start: float  # of one period, in seconds from 1970
    step: float  # the feature counts whole steps of this many seconds
    spell: Callable[[pd.Timestamp], str]

    def phase(self, seconds: Array) -> Array:
        """Count the steps since the period began, with the operators that ONNX has."""
        since = seconds - self.start
        since = since - np.floor(since / self.period) * self.period
        return np.floor(since / self.step)

    def label(self, phase: float) -> str:
        """Return a phase in words, such as "Monday", "14 March" or "06:30"."""
        return self.spell(pd.Timestamp(self.start + phase * self.step, unit="s"))


def _day_and_month(time: pd.Timestamp) -> str:
    return f"{time.day} {time.month_name()}"


# A reader saves the names of its cycles, in the order of its features.
# The day of the year jumps at New Year although the season does not, so it is also
# counted from July. Weeks start on Monday, which first came on 5 January 1970.
CYCLES = {
    "day of year": Cycle(period=YEAR, start=0.0, step=DAY, spell=_day_and_month),
    "day from July": Cycle(period=YEAR, start=YEAR / 2, step=DAY, spell=_day_and_month),
    "weekday": Cycle(
        period=7 * DAY, start=4 * DAY, step=DAY, spell=pd.Timestamp.day_name
    ),
    "minute of day": Cycle(period=DAY, start=0.0, step=60.0, spell="{:%H:%M}".format),
}


def varying_cycles(clocks: Array) -> tuple[str, ...]:
    """Return the names of the cycles in which some times differ."""
    return tuple(
        name
        for name, cycle in CYCLES.items()
        if np.ptp(cycle.phase(clocks)) > 0
        and (cycle.period < YEAR or np.ptp(clocks) > MIN_SEASON_SPAN)
    )
