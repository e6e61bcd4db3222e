"""What the displays share: the names and styles of candidates."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._utils.parameters import check_integer
from .._utils.typing import Array
from ..metrics._kde import check_bandwidths

_MAX_NAME_LENGTH = 40


def ranked_curves(selector: Any) -> tuple[list[str], list[dict[str, Array]]]:
    """Return the names and curves of a selector's candidates, the winner first."""
    check_is_fitted(selector)
    if not hasattr(selector, "_curves"):
        raise ValueError(
            f"selector must be a ROCModelSelector; got a {type(selector).__name__}."
        )
    params = selector.cv_results_["params"]
    names = _names(params) if params != [{}] else [type(selector.estimator).__name__]
    names.append("blend")  # which follows the candidates, if there is one
    return [names[index] for index in selector._curves], list(selector._curves.values())


def check_sweep(bandwidths: Any) -> Array:
    """Return the bandwidths of a plot as a vector."""
    if isinstance(bandwidths, str):
        raise ValueError(f"A plot's bandwidths must be numbers; got {bandwidths!r}.")
    check_bandwidths(bandwidths)
    return np.atleast_1d(np.asarray(bandwidths, dtype=float))


def line_styles(
    names: Sequence[str], n_highlighted: int, *, chosen: bool = True
) -> list[dict[str, Any]]:
    """Give the first candidates a colour and a label, and the rest one grey entry."""
    check_integer("n_highlighted", n_highlighted, 1)
    styles: list[dict[str, Any]] = [
        dict(color=f"C{rank}", linewidth=1.3, zorder=3 - rank / len(names), label=name)
        for rank, name in enumerate(names[:n_highlighted])
    ]
    styles[0]["linewidth"] = 2.2 if chosen else 1.3
    if chosen and len(names) > 1:
        styles[0]["label"] += " (chosen)"
    n_others = len(names) - len(styles)
    for rank in range(n_others):
        styles.append({"color": "0.8", "linewidth": 0.7, "zorder": 1})
        if rank == 0:
            styles[-1]["label"] = f"{n_others} other{'s' * (n_others > 1)}"
    return styles


def _names(params: list[dict[str, Any]]) -> list[str]:
    """Name each candidate by the settings that tell it from the others."""
    settings = [[(key, _show(value)) for key, value in p.items()] for p in params]
    common = set.intersection(*map(set, settings)) if len(params) > 1 else set()
    settings = [[item for item in items if item not in common] for items in settings]
    values = [", ".join(value for _, value in items) for items in settings]
    names = [
        ", ".join(
            value if key == "estimator" else f"{key.rpartition('__')[2]}={value}"
            for key, value in items
        )
        for items in settings
    ]
    if len(set(names)) == len(names) and all(
        0 < len(name) <= _MAX_NAME_LENGTH for name in names
    ):
        return names
    return [f"#{row}: {shorten(name)}" for row, name in enumerate(values)]


def _show(value: Any) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{float(value):.3g}"
    return value if isinstance(value, str) else " ".join(str(value).split())


def shorten(name: str, most: int = _MAX_NAME_LENGTH) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"
