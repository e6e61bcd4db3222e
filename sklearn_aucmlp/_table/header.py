"""Match a frame's column names with those of fit, and detect a misread file."""

import re
from collections import Counter
from typing import Any

from .._utils.caller import warn_caller
from .._utils.spelling import canonical, listed, means_missing, plain
from .frames import Frame

# What pandas and Polars call a column whose header cell is empty.
_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|")


def names_of(X: Any) -> list[Any] | None:
    """Return the names of a `Frame` or of another library's, as plain values."""
    labels = X.labels if isinstance(X, Frame) else getattr(X, "columns", None)
    if labels is None:
        return None
    labels = list(labels)
    if set(map(type, labels)) <= {str, int}:
        return labels
    return [tuple(map(plain, v)) if isinstance(v, tuple) else plain(v) for v in labels]


def are_strings(names: list[Any] | None) -> bool:
    return names is not None and all(isinstance(name, str) for name in names)


def match_names(
    names: list[Any] | None,
    fitted: list[Any] | None,
    *,
    optional: set[int],
    name: str,
    estimator: str,
) -> list[int] | None:
    """Return the position in `names` of each column of fit.

    An `optional` column that is absent gets -1. A result of None means that the columns
    are to be taken by position. Messages call the frame `name`, and the fitted model
    `estimator`.
    """
    if names == fitted:
        return None
    if names is not None and fitted is not None:
        places = _find(fitted, names)
        absent = [j for j, at in enumerate(places) if at < 0 and j not in optional]
        if not absent:
            return places
        now = list(map(_key, names))
        then = list(map(_key, fitted))
        if now == then:  # columns that share a name can only be told apart by position
            return None
        # 0, 1, 2... is what pandas calls columns that have no names.
        is_numbered = list(range(len(names))) in (names, fitted)
        if not is_numbered or not set(now).isdisjoint(then):
            raise ValueError(_mismatch(names, fitted, [fitted[j] for j in absent]))
    # scikit-learn's checks look for the first two of these messages.
    if are_strings(names):
        differs = f"has feature names, but {estimator} was fitted without feature names"
    elif are_strings(fitted):
        differs = (
            f"does not have valid feature names, but {estimator} was fitted with "
            "feature names"
        )
    elif names and fitted:
        differs = f"has the columns {listed(names)}, but fit had {listed(fitted)}"
    else:
        return None
    warn_caller(f"{name} {differs}. Its columns are taken by position.")
    return None


def refuse_empty(frame: Frame) -> None:
    if 0 in frame.shape:
        raise ValueError(f"{frame.name} is empty: its shape is {frame.shape}.")


def refuse_misread(frame: Frame) -> None:
    """Refuse a frame whose names show that its file was misread."""
    # A spreadsheet may save empty columns beside the table, which do no harm.
    labels = enumerate(frame.labels)
    names = [v for j, v in labels if not (_is_unnamed(v) and _is_empty(frame, j))]
    if frame.outside_block() and (hint := _misreading(names)):
        raise ValueError(hint)


def _is_empty(frame: Frame, position: int) -> bool:
    return all(map(means_missing, frame.column(position).distinct))


def _misreading(names: list[Any]) -> str:
    """Say how a file was misread, if its column names show it."""
    first = names[0] if names else None
    if len(names) == 1 and isinstance(first, str):
        for separator in ";\t|,":
            # A lone comma or bar may well be part of a name.
            fewest = 2 if separator in "|," else 1
            if first.count(separator) >= fewest:
                return (
                    f"The only column is called {listed(names)}, so the file seems to "
                    f"have another separator. Read it with sep={separator!r} "
                    "(separator in Polars)."
                )
    unnamed = [name for name in names[1:] if _is_unnamed(name)]
    if 2 * len(unnamed) >= len(names) > 1:
        return (
            f"Most columns have no name ({listed(names, 3)}), so the file seems to "
            "have a title or an empty row above its header. Skip that with skiprows "
            "(skip_rows in Polars)."
        )
    return ""


def _is_unnamed(name: Any) -> bool:
    return isinstance(name, str) and bool(_UNNAMED.fullmatch(name))


def _key(name: Any) -> Any:
    """Return what the spellings of a name share, such as "Age " and "age"."""
    return canonical(str(name))


def _find(wanted: list[Any], names: list[Any]) -> list[int]:
    """Return each wanted name's position in `names`, or -1 if it is absent or shared.

    A name is looked for as it is, and then under its other spellings.
    """
    places = [-1] * len(wanted)
    for key in (str, _key):
        keys = list(map(key, names))
        wanted_keys = list(map(key, wanted))
        counts = Counter(keys + wanted_keys)
        place_of = {each: at for at, each in enumerate(keys) if counts[each] == 2}
        found = zip(places, wanted_keys, strict=True)
        places = [place_of.get(each, -1) if at < 0 else at for at, each in found]
        if -1 not in places:
            break
    return places


def _mismatch(names: list[Any], fitted: list[Any], absent: list[Any]) -> str:
    """Word a mismatch as scikit-learn does."""
    lines = ["The feature names should match those that were passed during fit."]
    now = set(map(_key, names))
    then = set(map(_key, fitted))
    differences = {
        "unseen at fit time": [name for name in names if _key(name) not in then],
        "seen at fit time, yet now missing": [n for n in absent if _key(n) not in now],
        "that several columns share": [name for name in absent if _key(name) in now],
    }
    for what, listing in differences.items():
        if listing := sorted(set(map(str, listing))):
            shown = listing if len(listing) <= 5 else [*listing[:5], "..."]
            lines += [f"Feature names {what}:", *(f"- {n or repr(n)}" for n in shown)]
    hint = _misreading(names)
    if not hint and len(names) == 1 and now.isdisjoint(then):
        hint = "Has the file a title above its header, or another separator?"
    return "\n".join([*lines, hint])
