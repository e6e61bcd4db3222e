"""The progress bar behind ``verbose``."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    verbose: int, total: int, description: str, unit: str
) -> Iterator[Callable[[str], None]]:
    """Yield a function that advances a bar by one step and shows a short note."""
    if not verbose:
        yield lambda note: None
        return

    # The import is delayed because tqdm.auto probes for notebook widgets.
    from tqdm.auto import tqdm

    with tqdm(total=total, desc=description, unit=unit) as bar:

        def advance(note: str) -> None:
            bar.set_postfix_str(note, refresh=False)
            bar.update()

        yield advance
