"""Run tasks on whichever joblib backend is active, Dask's included."""

import os
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import Any, NamedTuple, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config

T = TypeVar("T")
Tasks = Iterable[tuple[Any, ...]]  # the arguments of each call


class _Caller(NamedTuple):
    """The settings that a task takes over from the code that started it.

    scikit-learn's own ``Parallel`` passes them too, but it resets the warning filters
    on every thread, although all threads share them.
    """

    config: dict[str, Any]
    warning_filters: list[Any]
    process: int


def in_parallel(
    function: Callable[..., T], tasks: Tasks, n_jobs: int | None, **options: Any
) -> Generator[tuple[int, T], None, None]:
    """Yield the number of each task and ``function(*task)``, as they finish.

    The `options` go to joblib. Close the generator, with ``contextlib.closing``, to
    stop the workers on Ctrl-C.
    """
    caller = _Caller(
        config=get_config(), warning_filters=list(warnings.filters), process=os.getpid()
    )
    run = delayed(_run)
    calls = (run(number, function, task, caller) for number, task in enumerate(tasks))
    with _lost_tasks_reported():
        try:
            parallel = Parallel(n_jobs, return_as="generator_unordered", **options)
        except ValueError:  # some backends can only return all results at once
            parallel = Parallel(n_jobs, **options)
        yield from parallel(calls)


def run_all(
    function: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    bar: AbstractContextManager[Callable[[str], None]],
    **options: Any,
) -> list[T]:
    """Return the results of `in_parallel` in order, under a `progress_bar`."""
    finished = {}
    results = in_parallel(function, tasks, n_jobs, **options)
    with bar as advance, closing(results):
        for number, result in results:
            finished[number] = result
            advance("")
    return [finished[number] for number in range(len(tasks))]


def off_the_cluster() -> AbstractContextManager[Any]:
    """Under Dask, make ``n_jobs`` count this machine's threads, and None mean one.

    Dask's backend answers any ``n_jobs`` with the threads of the whole cluster.
    """
    return parallel_config("threading", n_jobs=1) if _on_dask() else nullcontext()


def _run(
    number: int, function: Callable[..., T], task: tuple[Any, ...], caller: _Caller
) -> tuple[int, T]:
    with config_context(**caller.config), _filters_of(caller), off_the_cluster():
        return number, function(*task)


@contextmanager
def _filters_of(caller: _Caller) -> Iterator[None]:
    """Give the caller's warning filters to a process that runs only this task."""
    is_main = threading.current_thread() is threading.main_thread()
    if os.getpid() == caller.process or not is_main:
        yield
        return
    with warnings.catch_warnings():
        warnings.resetwarnings()
        warnings.filters.extend(caller.warning_filters)  # type: ignore[attr-defined]
        yield


def _on_dask() -> bool:
    return type(get_active_backend()[0]).__name__ == "DaskDistributedBackend"


@contextmanager
def _lost_tasks_reported() -> Iterator[None]:
    """Make joblib's Dask backend, if it is active, raise the errors of Dask itself.

    Dask moves a dead worker's tasks to other workers, but gives up on a task that has
    killed several. The backend then marks the task's future as failed without calling
    back, and joblib waits for ever. This adds the missing call.
    """
    if not _on_dask():
        yield
        return

    backend, _ = get_active_backend()
    name = "submit" if hasattr(backend, "submit") else "apply_async"  # joblib < 1.5
    submit = getattr(backend, name)

    def submit_and_watch(batch: Any, callback: Callable[[Any], None]) -> Future[Any]:
        def report(future: Future[Any]) -> None:
            if (cause := future.exception()) is not None:
                reason = f"{type(cause).__name__}: {cause}"
                error = RuntimeError(f"The cluster could not finish a fit. {reason}")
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
