"""Fit the members of a blend: one after another, or side by side on threads.

Members are independent once the folds are dealt, and each has its own random numbers.
So the result does not depend on how the work is shared out. Processes would gain a
little more than threads, but take as long to start as most fits take to finish.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import Any

import numpy as np
from joblib import effective_n_jobs, parallel_config

from .._model.networks import Networks
from .._network.folds import Folds
from .._network.training import warn_if_unfinished
from .._utils.progress import progress_bar
from .data import EncodedRows
from .fitting import MemberFit, Runtime, fit_member
from .recipe import Recipe
from .warm_start import check_same_shape

# With fewer rows in an epoch, a training step releases the GIL too briefly for threads
# to help.
MIN_ROWS_FOR_WORKERS = 20_000


def fit_members(
    data: EncodedRows,
    folds: Folds,
    recipes: list[Recipe],
    *,
    previous: Sequence[Networks],
    seed: int,
    n_jobs: int | None,
    verbose: int,
) -> list[MemberFit]:
    """Fit all members under one progress bar. A warm start has `previous` ones."""
    for recipe, member in zip(recipes, previous, strict=False):
        check_same_shape(recipe, member)
    n_rows = [recipe.rows_for(data.train.target) for recipe in recipes]
    n_bins = list(map(Recipe.bins_for, recipes, n_rows))
    # Members with more bins take longer, so starting with them keeps all threads busy.
    # It also lets those with the same bins follow each other, and share their inputs.
    order = sorted(range(len(recipes)), key=lambda index: -(n_bins[index] or 0))
    side_by_side = len(recipes) > 1 and n_rows[0] >= MIN_ROWS_FOR_WORKERS
    n_epochs = sum(recipe.stopping.max_iter for recipe in recipes)
    with (
        progress_bar(verbose, n_epochs, "Training", "epoch") as advance,
        thread_pool(n_jobs) as (threads, is_over),
    ):
        # The threads share the members or, if there is only one, its networks.
        map_members = threads if side_by_side else map
        map_networks = map if side_by_side else threads

        def fit(index: int) -> MemberFit:
            label = f"member {index + 1}/{len(recipes)}, " if len(recipes) > 1 else ""

            def after_epoch(note: str) -> None:
                if is_over.is_set():  # after an error elsewhere, or Ctrl-C
                    raise CancelledError
                advance(label + note)

            # Only the first member's loss curve is kept.
            runtime = Runtime(map_networks, after_epoch, records_loss=index == 0)
            return fit_member(
                data=data,
                folds=folds,
                recipe=recipes[index],
                rng=np.random.default_rng([seed, index + 1]),
                runtime=runtime,
                previous=previous[index] if previous else None,
            )

        fitted = dict(zip(order, map_members(fit, order), strict=True))
    in_order = [fitted[index] for index in range(len(recipes))]
    warn_if_unfinished([each.history for each in in_order if each.history])
    return in_order


@contextmanager
def thread_pool(
    n_jobs: int | None,
) -> Iterator[tuple[Callable[..., Iterator[Any]], Event]]:
    """Yield a `map` that runs on `n_jobs` threads, and an event that ends their work.

    A step takes about a millisecond, which is too short for joblib's dispatch.
    """
    # Under Dask, joblib would answer with the threads of the whole cluster.
    with parallel_config(backend="threading"):
        n_threads = effective_n_jobs(n_jobs)
    is_over = Event()
    pool = ThreadPoolExecutor(n_threads, initializer=lambda: np.seterr(all="ignore"))
    try:
        yield (pool.map if n_threads > 1 else map), is_over
    finally:
        is_over.set()
        pool.shutdown(cancel_futures=True)
