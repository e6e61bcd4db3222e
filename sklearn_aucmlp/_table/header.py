"""Column names: compare them with those of fit, and see what they say of the file."""

import re
from typing import Any

import numpy as np

from .._utils.caller import warn_caller
from .._utils.spelling import canonical, listed, plain
from .frames import Frame
from .text import MANY

ESTIMATOR = "AUCMLPClassifier"  # as scikit-learn's wording names it

# What pandas and Polars call a column whose header cell is empty.
_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|")
_IDENTIFIER = re.compile(
    r"(?i:(?:.*[ _.])?id|index|level_0|row[ _.]?(?:names|number|nr)?)|.*[a-z]I[dD]"
)


def plain_names(labels: list[Any]) -> list[Any]:
    """Return labels as numbers, strings and tuples of those."""
    if set(map(type, labels)) <= {str, int}:
        return labels
    return [
        tuple(map(plain, label)) if isinstance(label, tuple) else plain(label)
        for label in labels
    ]


def are_strings(names: list[Any] | None) -> bool:
    return names is not None and all(isinstance(name, str) for name in names)


def check_names(names: list[Any] | None, fitted: list[Any] | None, name: str) -> None:
    """Refuse other names than in fit, and warn where only one side has names."""
    if names == fitted:
        return
    if names is not None and fitted is not None:
        now, then = _canonical_names(names), _canonical_names(fitted)
        if now == then and len(set(then)) == len(set(map(str, fitted))):
            return
        # 0, 1, 2... is what pandas calls columns that have no names.
        numbered = list(range(len(names))) in (names, fitted)
        if not numbered or set(now) == set(then):
            raise ValueError(_mismatch(names, fitted))
        if not (are_strings(names) or are_strings(fitted)):
            warn_caller(
                f"{name} has the columns {listed(names)}, but {ESTIMATOR} was fitted "
                f"on {listed(fitted)}. They are taken by position."
            )
    if are_strings(names):
        warn_caller(
            f"{name} has feature names, but {ESTIMATOR} was fitted without feature "
            "names"
        )
    elif are_strings(fitted):
        warn_caller(
            f"{name} does not have valid feature names, but {ESTIMATOR} was fitted "
            "with feature names"
        )


def misreading(names: list[Any]) -> str:
    """Say how a file was misread, if its column names show it."""
    first = names[0] if names else None
    if len(names) == 1 and isinstance(first, str):
        for separator in ";\t|,":
            # A lone comma or bar may well be part of a name.
            if first.count(separator) > (separator in "|,"):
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


def warn_of_row_numbers(frame: Frame, names: list[Any], others: list[int]) -> None:
    """Warn of numeric columns that, by name and values, only number the rows."""
    for position, name in enumerate(names):
        suspect = _is_unnamed(name) or _IDENTIFIER.fullmatch(str(name).strip())
        if not suspect or position in others:
            continue
        values = frame.column(position).numbers()
        whole = np.unique(values[values == np.floor(values)])
        if len(whole) == len(values) >= MANY:
            warn_caller(
                f"Column {name!r} has a different whole number in each row, like a "
                "row number or an identifier. The model would learn from the order of "
                "the file. Drop the column, or read the file with index_col."
            )


def _is_unnamed(name: Any) -> bool:
    return isinstance(name, str) and bool(_UNNAMED.fullmatch(name))


def _canonical_names(names: list[Any]) -> list[Any]:
    return [canonical(str(name)) for name in names]


def _mismatch(names: list[Any], fitted: list[Any]) -> str:
    """Word a mismatch as scikit-learn does."""
    lines = ["The feature names should match those that were passed during fit."]
    differences = {
        "Feature names unseen at fit time:": _absent(names, fitted),
        "Feature names seen at fit time, yet now missing:": _absent(fitted, names),
    }
    for heading, absent in differences.items():
        if absent:
            shown = absent if len(absent) <= 5 else [*absent[:5], "..."]
            lines += [heading, *(f"- {name or repr(name)}" for name in shown)]
    if len(lines) == 1 and len(names) == len(fitted):
        lines.append("Feature names must be in the same order as they were in fit.")
    elif len(lines) == 1:
        lines.append(f"There are {len(names)} columns, but fit had {len(fitted)}.")
    hint = misreading(names)
    if not hint and len(names) == 1 < len(fitted) and _absent(names, fitted):
        hint = "Has the file a title above its header, or another separator?"
    return "\n".join([*lines, hint])


def _absent(names: list[Any], others: list[Any]) -> list[str]:
    present = set(_canonical_names(others))
    return sorted({str(name) for name in names if canonical(str(name)) not in present})
