"""Time zones, kept as plain numbers so that a saved model needs no library's tables.

An *instant* is seconds from 1970 in UTC, and a *clock* is the same count for the time
as it is written. The clock less the instant is the *offset*.
"""

import re
from collections import Counter
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._utils.typing import Array

HOUR = 3600.0  # seconds
DAY = 24 * HOUR
YEAR = 365.2425 * DAY
# Every version of pandas can handle the instants of 1700 to 2200.
EARLIEST = -270 * YEAR
LATEST = 230 * YEAR
MAX_CHANGES_PER_YEAR = 4  # Offsets that change more often are those of several places.

_OFFSET = (
    r"(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?::(?P<seconds>\d\d))?"
)
_OFFSET_LAST = re.compile(rf" ?(?:{_OFFSET}|(?P<utc>Z))$")
# What may follow a time of day. A name such as "EST" is dropped, since many are shared.
_ZONE = re.compile(
    r"(?:(?<=\d:\d\d)|(?<=\dT\d{6})|(?<=\d \d\d\.\d\d))"
    r"(?P<kept>(?:[.,]\d+)?(?: ?[ap]m)?) ?"
    rf"(?:(?:gmt|utc)? ?{_OFFSET}|(?P<utc>z|gmt|utc)|[a-z]{{2,4}}(?<![ap]m))"
    r"(?: [a-z]{3,4}| ?\(.*\)| ?\[.*\])?(?= \d{4}$|$)",
    re.IGNORECASE,
)
_SPAN_OF_HOURS = re.compile(r"\d\d?:\d\d ?- ?\d\d?:\d\d")


class Zone(NamedTuple):
    """A place's offsets, and the instants at which each but the first begins."""

    offsets: tuple[float, ...] = (0.0,)
    changes: tuple[float, ...] = ()

    def offsets_at(self, instants: Array) -> Array:
        """Return the offsets that hold at some instants."""
        return np.take(self.offsets, np.searchsorted(self.changes, instants, "right"))

    def offsets_on(self, clocks: Array) -> Array:
        """Return the offsets that hold when the local clock shows some times."""
        changes = np.add(self.changes, self.offsets[1:])
        return np.take(self.offsets, np.searchsorted(changes, clocks, "right"))


def split_offset(text: str, is_expected: bool = False) -> tuple[str, float]:
    """Return a time without its zone, and its offset, or NaN if it gives none.

    With `is_expected`, a format says that the text ends in an offset.

    >>> split_offset("Fri May 14 2021 09:45:04 GMT+0200 (CEST)")
    ('Fri May 14 2021 09:45:04', 7200.0)
    """
    found = _ZONE.search(text)
    if found is None and is_expected and ":" not in text[:-3]:
        found = _OFFSET_LAST.search(text)
    if found is None or _SPAN_OF_HOURS.fullmatch(text):
        return text, np.nan
    rest = (
        text[: found.start()] + found.groupdict().get("kept", "") + text[found.end() :]
    )
    if not found["sign"]:
        return rest, 0.0 if found["utc"] else np.nan
    size = int(found["hours"]) * HOUR + int(found["minutes"] or 0) * 60
    size += int(found["seconds"] or 0)
    return rest, size if found["sign"] == "+" else -size


def offsets_in(zone: tzinfo, instants: Array) -> Array:
    """Ask a library's zone for its offsets, also at NaN and in years such as 9999."""
    if (fixed := zone.utcoffset(None)) is not None:
        return np.full(len(instants), fixed.total_seconds())
    seconds = np.floor(np.nan_to_num(instants).clip(EARLIEST, LATEST))
    times = pd.DatetimeIndex(seconds.astype(np.int64).astype("datetime64[s]"), tz="UTC")
    return times.tz_convert(zone).tz_localize(None).as_unit("s").asi8 - seconds


def zone_of_type(zone: tzinfo) -> Zone:
    """Write down a library's zone, from 1900 to 2100."""
    probes = np.arange(-70 * YEAR, 130 * YEAR, 14 * DAY).round()
    offsets = offsets_in(zone, probes)
    steps = np.flatnonzero(np.diff(offsets))
    before = probes[steps]
    after = probes[steps + 1]
    while (after - before > 1).any():  # bisect down to the second of each change
        middle = (before + after) // 2
        has_changed = offsets_in(zone, middle) != offsets[steps]
        before = np.where(has_changed, before, middle)
        after = np.where(has_changed, middle, after)
    return _zone_with_changes(offsets, steps, after)


def zone_of_cells(instants: Array, offsets: Array) -> tuple[Zone, bool]:
    """Return the zone that some written offsets show, and whether one place has all.

    Times from several places get their commonest offset.
    """
    order = np.lexsort([offsets, instants])
    instants = instants[order]
    offsets = offsets[order]
    steps = np.flatnonzero(np.diff(offsets))
    n_years = len(np.unique(instants // YEAR))
    if np.ptp(offsets) > HOUR or len(steps) > MAX_CHANGES_PER_YEAR * n_years:
        [(commonest, _)] = Counter(offsets.tolist()).most_common(1)
        return Zone(offsets=(commonest,)), False
    changes = (instants[steps] + instants[steps + 1]) / 2
    return _zone_with_changes(offsets, steps, changes), True


def _zone_with_changes(offsets: Array, steps: Array, changes: Array) -> Zone:
    """Return the zone of some offsets in time, which change after each of `steps`."""
    firsts = np.append(0, steps + 1)
    return Zone(
        offsets=tuple(offsets[firsts].tolist()), changes=tuple(changes.tolist())
    )
