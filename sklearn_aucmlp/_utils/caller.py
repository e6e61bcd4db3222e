"""Give warnings that point at the user's line, or silence expected ones."""

import inspect
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

_LIBRARIES = ("sklearn_aucmlp.", "sklearn.", "joblib.")
_reports_unusual_values = ContextVar("reports_unusual_values", default=True)


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the first line outside this package, scikit-learn and joblib."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_unusual_values(message: str) -> None:
    """Warn of values that are unlike those of fit, unless they are expected."""
    if _reports_unusual_values.get():
        warn_caller(message)


@contextmanager
def unusual_values_expected() -> Iterator[None]:
    """Silence `warn_of_unusual_values` in this thread.

    A test fold often holds the only row with some level or missing value. That is no
    mistake of the user's, so a warning would not help.
    """
    token = _reports_unusual_values.set(False)
    try:
        yield
    finally:
        _reports_unusual_values.reset(token)


@contextmanager
def filtered_on_main_thread(
    action: Literal["ignore", "error"], message: str
) -> Iterator[None]:
    """Filter the warnings that start with a pattern, but only on the main thread.

    The filters belong to the whole process. If two threads swapped them at once, one
    would put back the other's, and leave them changed for good.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with warnings.catch_warnings():
        warnings.filterwarnings(action, message)
        yield
