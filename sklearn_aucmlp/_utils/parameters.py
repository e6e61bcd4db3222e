"""Checks of scalar parameters. Each raises a ValueError that names the parameter."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def check_number(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    brackets: str = "[]",
) -> None:
    """Require a finite number in an interval; ``brackets="(]"`` opens its left end."""
    if isinstance(value, float | int | Real) and not isinstance(value, bool):
        number = float(value)
        above = number >= low if brackets[0] == "[" else number > low
        below = number <= high if brackets[1] == "]" else number < high
        if above and below and math.isfinite(number):
            return
    left = "(" if math.isinf(low) else brackets[0]
    right = ")" if math.isinf(high) else brackets[1]
    raise ValueError(
        f"{name} must be a number in {left}{low:g}, {high:g}{right}; got {value!r}."
    )


def is_integer(value: Any, low: int) -> bool:
    """Tell whether a value is a whole number of at least ``low``."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    return whole and value >= low


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def check_integer(
    name: str,
    value: Any,
    low: int,
    high: float = math.inf,
    *,
    others: Collection[str | None] = (),
) -> None:
    """Require a whole number from ``low`` to ``high``, or one of the ``others``."""
    if is_integer(value, low) and value <= high:
        return
    if not (isinstance(value, str | None) and value in others):
        span = f"of at least {low}" if math.isinf(high) else f"from {low} to {high}"
        options = " or ".join([f"an integer {span}", *map(repr, others)])
        raise ValueError(f"{name} must be {options}; got {value!r}.")


def check_flag(name: str, value: Any) -> None:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")


def check_option(name: str, value: Any, options: Collection[str | None]) -> None:
    """Require one of a few names."""
    if not (value is None or isinstance(value, str)) or value not in options:
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_n_jobs_and_verbose(n_jobs: Any, verbose: Any) -> None:
    if not isinstance(verbose, bool):
        check_integer("verbose", verbose, 0)
    if not isinstance(n_jobs, Integral | None) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer; got {n_jobs!r}.")


def draw_seed(random_state: Any) -> int:
    """Return a seed from anything that ``random_state`` may be."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise ValueError(f"random_state is not valid: {error}") from error


def as_seed(random_state: Any) -> int:
    """Return an integer as it is, and draw a seed from anything else."""
    drawn = draw_seed(random_state)
    return int(random_state) if is_integer(random_state, 0) else drawn
