"""Find the roundest number, hour or date between two values."""

import math
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from .._table.readers.zones import Zone

MINUTES = 360, 180, 60, 30, 15, 5, 1  # ever finer steps of a time of day


def as_written(value: float) -> float:
    """Return the short decimal of which a value is the float32, or else the value."""
    short = float(f"{value:.6g}")  # A float32 keeps any six digits.
    with np.errstate(over="ignore"):
        return short if float(np.float32(short)) == value else value


def round_number(low: float, high: float, aim: float) -> float:
    """Return the roundest number above `low` and up to `high`, nearest to `aim`."""
    if low < 0 <= high:
        return 0.0
    coarsest = math.floor(math.log10(max(abs(low), abs(high))))
    # Decimal arithmetic gives 0.3, where that of floats gives 0.30000000000000004.
    units = (
        Decimal(multiple).scaleb(power)
        for power in range(coarsest, coarsest - 17, -1)
        for multiple in (10, 5, 1)
    )
    found = _first_multiple(units, low, high, aim)
    return high if found is None else found


def round_minute(low: float, high: float, aim: float) -> float | None:
    """Do what `round_number` does, for the minutes of a day."""
    return _first_multiple(map(Decimal, MINUTES), low, high, aim)


def round_date(low: float, high: float, zone: Zone | None) -> float | None:
    """Return the start of a year, month, day, hour or minute, in seconds from 1970."""
    clock = high + (zone.offsets_at(np.array(high)).item() if zone else 0)
    for unit in ("Y", "M", "D", "h", "m"):
        start = np.datetime64(math.floor(clock), "s").astype(f"datetime64[{unit}]")
        instant = float(start.astype("datetime64[s]").astype(np.int64))
        if zone:
            instant -= zone.offsets_on(np.array(instant)).item()
        if low < instant <= high:
            return instant
    return None


def _first_multiple(
    units: Iterable[Decimal], low: float, high: float, aim: float
) -> float | None:
    """Return a multiple of the first unit that has one in the interval."""
    exact_aim = Decimal(min(max(aim, low), high))
    for unit in units:
        below = math.floor(exact_aim / unit) * unit
        inside = [v for v in (float(below), float(below + unit)) if low < v <= high]
        if inside:
            return min(inside, key=lambda value: abs(value - aim))
    return None
