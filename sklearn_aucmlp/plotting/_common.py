"""Name and style a selector's candidates, for the displays that draw them."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._selector import ROCModelSelector, candidate_curves
from .._utils.parameters import check_integer
from .._utils.typing import Array
from ..metrics._kde import check_bandwidths

_MAX_NAME_LENGTH = 40  # characters; a longer name would not fit in a legend


def ranked_curves(
    selector: ROCModelSelector,
) -> tuple[list[str], list[dict[str, Array]]]:
    """Return the names and curves of a selector's candidates, the winner first.

    Any blend comes before the candidates. Each entry has ``fpr`` and ``tpr`` of shape
    (n_points,), ``cut_point`` of shape (2,), and ``fold_differences`` of shape
    (n_folds, 129).
    """
    if not isinstance(selector, ROCModelSelector):
        raise ValueError(
            f"selector must be a ROCModelSelector; got a {type(selector).__name__}."
        )
    ranked = candidate_curves(selector)
    params = selector.cv_results_["params"]
    names = _names(params) if params != [{}] else [type(selector.estimator).__name__]
    names.append("blend")  # A blend's index follows those of the candidates.
    return [names[index] for index, _ in ranked], [curves for _, curves in ranked]


def check_sweep(bandwidths: Sequence[float] | Array) -> Array:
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
    if chosen and len(names) > 1:
        styles[0].update(linewidth=2.2, label=f"{names[0]} (chosen)")
    if n_others := len(names) - len(styles):
        grey = {"color": "0.8", "linewidth": 0.7, "zorder": 1}
        label = "1 other" if n_others == 1 else f"{n_others} others"
        styles.append(grey | {"label": label})
        styles += [grey] * (n_others - 1)
    return styles


def _names(params: list[dict[str, Any]]) -> list[str]:
    """Name each candidate by the settings in which it differs from the others.

    If those names are long or not distinct, use the row of ``cv_results_`` and the
    settings' values instead.
    """
    settings = [[(key, _format_value(p[key])) for key in p] for p in params]
    common = set.intersection(*map(set, settings)) if len(params) > 1 else set()
    settings = [[item for item in items if item not in common] for items in settings]
    values = [", ".join(value for _, value in items) for items in settings]
    names = [
        ", ".join(_format_setting(key, value) for key, value in items)
        for items in settings
    ]
    fit_in_legend = all(0 < len(name) <= _MAX_NAME_LENGTH for name in names)
    if fit_in_legend and len(set(names)) == len(names):
        return names
    return [f"#{row}: {shorten(name)}" for row, name in enumerate(values)]


def _format_setting(key: str, value: str) -> str:
    return value if key == "estimator" else f"{key.rpartition('__')[2]}={value}"


def _format_value(value: object) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{float(value):.3g}"
    return value if isinstance(value, str) else " ".join(str(value).split())


def shorten(name: str, max_length: int = _MAX_NAME_LENGTH) -> str:
    return name if len(name) <= max_length else name[: max_length - 1] + "…"
