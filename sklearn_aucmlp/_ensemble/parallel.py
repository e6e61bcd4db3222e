"""Fit the members of a blend: one after another, or side by side.

Members are independent once the folds are dealt, and each has its own random numbers.
So the result does not depend on how the work is shared out.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs, parallel_config
from sklearn.utils.parallel import Parallel, delayed

from .._network.folds import Folds
from .._network.training import warn_if_unfinished
from .._utils.progress import progress_bar
from .data import EncodedRows
from .fitting import MemberFit, Runtime, fit_member
from .member import Member
from .recipe import Recipe

# Rows of an epoch. A smaller fit is over before a worker process has started.
MIN_ROWS_FOR_WORKERS = 20_000


def fit_members(
    data: EncodedRows,
    folds: Folds,
    recipes: list[Recipe],
    previous: list[Member] | None,
    seed: int,
    *,
    n_jobs: int | None,
    verbose: int,
) -> list[MemberFit]:
    """Fit all members. A progress bar follows the epochs, so it needs them here."""
    for recipe, member in zip(recipes, previous or [], strict=False):
        recipe.check_can_continue(member)
    # Under Dask, joblib would answer with the threads of the whole cluster.
    with parallel_config(backend="threading"):
        n_workers = effective_n_jobs(n_jobs)
    fits = [
        partial(
            fit_member,
            data,
            folds,
            recipe,
            np.random.default_rng([seed, index + 1]),
            previous=previous[index] if previous else None,
        )
        for index, recipe in enumerate(recipes)
    ]
    is_large = recipes[0].rows_for(data.train.target) >= MIN_ROWS_FOR_WORKERS
    if min(n_workers, len(fits)) > 1 and is_large and not (previous or verbose):
        fitted = _side_by_side(fits, data, recipes, n_workers)
    else:
        n_epochs = sum(recipe.stopping.max_iter for recipe in recipes)
        fitted = _one_after_another(fits, n_epochs, n_workers, verbose)
    warn_if_unfinished([each.history for each in fitted])
    return fitted


def _side_by_side(
    fits: list[partial[MemberFit]],
    data: EncodedRows,
    recipes: list[Recipe],
    n_workers: int,
) -> list[MemberFit]:
    """Give each member to one of joblib's workers.

    These are processes by default. Threads gain less here, because a training step is
    too short to release the GIL for long.
    """
    target = data.train.target
    encoders = [data.encoder(each.bins_for(each.rows_for(target))) for each in recipes]
    results = Parallel(min(n_workers, len(fits)), max_nbytes=None)(
        delayed(fit)(Runtime(map, _ignore, records_loss=index == 0))
        for index, fit in enumerate(fits)
    )
    # A worker returns a copy of its encoder, but members are to share the original.
    return [
        fit._replace(member=replace(fit.member, encoder=encoder))
        for fit, encoder in zip(results, encoders, strict=True)
    ]


def _one_after_another(
    fits: list[partial[MemberFit]], n_epochs: int, n_threads: int, verbose: int
) -> list[MemberFit]:
    """Share each member's networks among threads, where a step is worth that."""
    fitted = []
    with (
        _threads(n_threads) as run,
        progress_bar(verbose, n_epochs, "Training", "epoch") as advance,
    ):
        for index, fit in enumerate(fits):
            label = f"member {index + 1}/{len(fits)}, " if len(fits) > 1 else ""
            # The first member's is the only loss curve that is kept.
            fitted.append(fit(Runtime(run, partial(_note, advance, label), index == 0)))
    return fitted


def _ignore(note: str) -> None:
    pass


def _note(advance: Callable[[str], None], label: str, note: str) -> None:
    advance(label + note)


@contextmanager
def _threads(n_threads: int) -> Iterator[Callable[..., Iterable[Any]]]:
    """Yield a `map` that runs on some threads.

    A step takes about a millisecond, which is too short for joblib's dispatch.
    """
    if n_threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(n_threads, initializer=lambda: np.seterr(all="ignore"))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
