"""Propose a format for the shape of a date. pandas then decides whether it parses.

pandas can guess formats too, but it knows fewer, and warns as it guesses. A warning can
only be silenced for the whole process, and so not safely on a thread.
"""

import re
from functools import lru_cache

ORDERS = "dmy", "mdy", "ymd"  # of the fields, in a date that is all digits

# A weekday, the "st" of "1st", the "t" of "Sept", and the dot of "a.m".
_DECORATIONS = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b"
    r"|(?<=[\d ][ap])\. ?(?=m\b)",
    re.IGNORECASE,
)
_ZEROS = str.maketrans("123456789", "0" * 9)
# These patterns match a `shape`, in which every digit is a zero.
_TIME = re.compile(
    r"""(?<!0) 00? :00 (?::00(?:[.,]0+)?)? (?![:0]) (?:[ ]?[ap]m\b)?
      | (?<=0[ t]) 00? [.h]00 (?:\.00(?:\.0+)?)? (?:[ ]?[ap]m)? $
      | (?<![0.]) 00? (?:\.00)? [ ]?[ap]m $
      | (?<=0{8}[t_ ]) 0000(?:00)? $
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TOKEN = re.compile(r"0+|[^\W\d_]+|.")
_JOINING = re.compile(r"[-/.,:'_ ]|t|at|of", re.IGNORECASE)
# Three short numbers are a date if one sign joins them, unlike "19 3/8" or "1,2,3".
_EVENLY_JOINED = re.compile(r"0([^0,]+)0+\1'?0")
_FIELD = re.compile(r"%[dmyY]")


def undecorated(text: str) -> str:
    return _DECORATIONS.sub("", text)


def shape(text: str) -> str:
    """Return what all dates of one format share, apart from the month's name."""
    return text.translate(_ZEROS)


def has_day(format: str) -> bool:
    """Tell the format of a date from that of a time of day."""
    return bool(_FIELD.search(format))


def order_of(format: str) -> str | None:
    """Return a format's entry in `ORDERS`, or None if its order cannot be mistaken."""
    fields = "".join(field[1] for field in _FIELD.findall(format))
    return fields.lower() if fields.lower() in ORDERS and fields[0] != "Y" else None


@lru_cache(maxsize=4096)
def format_of(shape: str, order: str) -> str | None:
    """Return the format of an `undecorated` date, with doubtful fields in `order`.

    >>> format_of(shape("7/27/2015 6:00 AM"), "mdy")
    '%m/%d/%Y %I:%M %p'
    >>> format_of(shape("14-May-21 12.00"), "mdy")
    '%d-%b-%y %H.%M'
    """
    times = list(_TIME.finditer(shape))
    if not times:
        return _day_format(shape, order)
    time = times[-1]
    if time[0] == shape:
        return _time_format(shape)
    day = _day_format(f"{shape[: time.start()]}\0{shape[time.end() :]}", order)
    return day and day.replace("\0", _time_format(time[0]))


def _time_format(shape: str) -> str:
    clock, n_halves = re.subn("[ap]m", "%p", shape, flags=re.IGNORECASE)
    fields = iter(["%I" if n_halves else "%H", "%M", "%S", "%f"])
    return re.sub(r"(?<=[:.]00[.,])0+|00?", lambda _: next(fields), clock)


def _day_format(shape: str, order: str) -> str | None:
    """Return the format of a day, in which a null character stands for any time."""
    tokens = _TOKEN.findall(shape)
    widths = [len(token) for token in tokens if token[0] == "0"]
    words = [
        token
        for token in tokens
        if token[0] not in "0\0" and not _JOINING.fullmatch(token)
    ]
    if len(widths) == 3 and widths[0] == 4 and not any(map(str.isascii, words)):
        fields = ["%Y", "%m", "%d"]  # with any signs between them, as in "2020年1月5日"
    elif not words or (widths[2:] == [4] and not any(map(str.isascii, words))):
        fields = _numbered_fields(widths, order, shape)
    elif len(words) == 1 and words[0].isascii() and words[0].isalpha():
        month = "%b" if len(words[0]) == 3 else "%B"
        tokens[tokens.index(words[0])] = month
        fields = _fields_beside_month(widths, shape)
    else:
        return None
    if not fields:
        return None
    return "".join(fields.pop(0) if token[0] == "0" else token for token in tokens)


def _numbered_fields(widths: list[int], order: str, shape: str) -> list[str]:
    """Return the fields of a day that is all digits, or none if it cannot be one."""
    match widths:
        case [4] if shape == "0000":  # a date of which only the year is known
            return ["%Y"]
        case [8]:
            return ["%Y%m%d"]
        case [4, 1 | 2] if shape[4] in "-/":
            return ["%Y", "%m"]
        case [1 | 2, 4] if shape[widths[0]] in "-/":
            return ["%m", "%Y"]
        case [1 | 2, 1 | 2, 4] if order != "ymd":
            return [f"%{order[0]}", f"%{order[1]}", "%Y"]
        case [1 | 2, 1 | 2, 1 | 2] if _EVENLY_JOINED.search(shape):
            return [f"%{letter}" for letter in order]
    return []


def _fields_beside_month(widths: list[int], shape: str) -> list[str]:
    match widths:
        case [4]:
            return ["%Y"]
        case [2] if re.fullmatch("[a-zA-Z]+(?:-| ?')00", shape):  # "Mar-21"
            return ["%y"]
        case [4, 1 | 2]:
            return ["%Y", "%d"]
        case [1 | 2, 2 | 4]:
            return ["%d", "%Y" if widths[1] == 4 else "%y"]
    return []
