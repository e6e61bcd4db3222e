"""Keep a search from hanging when Dask gives up on a task."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from joblib.parallel import get_active_backend


@contextmanager
def lost_tasks_reported() -> Iterator[None]:
    """Make joblib's Dask backend, if it is active, raise the errors of Dask itself.

    Dask moves a dead worker's tasks to other workers, but gives up on a task that has
    killed several. The backend then marks the task's future as failed without calling
    back, and joblib waits for ever. This adds the missing call.
    """
    backend, _ = get_active_backend()
    if type(backend).__name__ != "DaskDistributedBackend":
        yield
        return

    name = "submit" if hasattr(backend, "submit") else "apply_async"  # before 1.5
    submit = getattr(backend, name)

    def submit_and_watch(batch: Any, callback: Callable[[Any], None]) -> Future[Any]:
        def report(future: Future[Any]) -> None:
            if (cause := future.exception()) is not None:
                error = RuntimeError(
                    "The cluster could not finish a fit, so no candidate was chosen. "
                    f"{type(cause).__name__}: {cause}"
                )
                error.__cause__ = cause
                callback(error)

        future = submit(batch, callback=callback)
        future.add_done_callback(report)
        return future

    setattr(backend, name, submit_and_watch)
    try:
        yield
    finally:
        setattr(backend, name, submit)
