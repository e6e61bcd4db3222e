"""Keep the scores of finished fits on disk, for the selector's `memory`.

To keep the cache from going stale, a fit is stored only if all code that it runs has a
version. A hash cannot follow a user's own code into the globals, files and helpers that
it reads, so a fit that involves such code is not stored.
"""

import hashlib
import inspect
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import joblib
import numpy as np
from sklearn import get_config
from sklearn.utils.validation import check_memory

from .. import _version
from .._cv.data import FitArguments, Split
from .._cv.fitting import FoldScores
from .._utils.caller import warn_caller
from ..metrics._response import Response
from .candidates import Candidate

_THIS_PACKAGE = __name__.partition(".")[0]
_ALWAYS_INVOLVED = ("sklearn", "numpy", "scipy")
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class FitCache:
    """Out-of-fold scores, filed under a hash of all that they depend on.

    Only the process that calls ``fit`` reads and writes, so workers need no shared
    disk. Failed fits are not kept, since their cause may be temporary. Each entry
    starts with a checksum, since a damaged pickle may still load.
    """

    def __init__(
        self,
        memory: str | os.PathLike[str] | joblib.Memory | None,
        candidates: list[Candidate],
        data: FitArguments,
        splits: list[Split],
    ) -> None:
        self._keys: dict[int, str] = {}  # of the candidates whose fits can be kept
        if memory is None:
            return
        memory = os.fspath(memory) if isinstance(memory, os.PathLike) else memory
        self._entry = check_memory(memory).cache(_entry, ignore=["stored"], verbose=0)
        try:
            data_key = _data_key(data)
        except Exception as error:
            warn_caller(f"memory cannot keep fits on this data: {error}")
            return
        self._split_keys = [
            joblib.hash((data_key, split.train, split.test)) for split in splits
        ]
        for index, candidate in enumerate(candidates):
            try:
                self._keys[index] = _key_of(candidate.estimator)
            except Exception as error:
                example = f"{candidate}: {error}"
        if n_left_out := len(candidates) - len(self._keys):
            warn_caller(
                f"memory cannot keep the fits of {n_left_out} of the candidates, which "
                f"are fitted anew each time. One is {example}"
            )

    def load(self, candidate: int, fold: int) -> FoldScores | None:
        """Return the scores of a finished fit, if they are there and whole."""
        with suppress(Exception):  # not kept, missing, or damaged in any way
            key = self._keys[candidate] + self._split_keys[fold]
            stored = self._entry(key, None)
            content = stored[_CHECKSUM_SIZE:]
            if stored == _with_checksum(key, content):
                fields = pickle.loads(content)
                return FoldScores(
                    **fields | {"response": Response(**fields["response"])}
                )
        return None

    def save(self, candidate: int, fold: int, scores: FoldScores) -> None:
        """Keep the scores of a fit, in the place of any damaged ones."""
        if candidate in self._keys:
            key = self._keys[candidate] + self._split_keys[fold]
            fields = scores._asdict() | {"response": scores.response._asdict()}
            content = pickle.dumps(fields)
            # `call` overwrites an entry. A Memory without a folder may lack it.
            write = getattr(self._entry, "call", self._entry)
            write(key, _with_checksum(key, content))


def _entry(key: str, stored: bytes | None) -> bytes:
    """Let ``Memory.cache`` act as a store: it calls this only if `key` is missing."""
    if stored is None:
        raise KeyError(key)
    return stored


def _with_checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest() + content


def _data_key(data: FitArguments) -> str:
    """Hash the data, and what else every candidate's fit depends on."""
    X: Any = data.X
    if isinstance(X, np.ma.MaskedArray):  # which joblib cannot hash
        X = "masked", np.asarray(X.data), np.ma.getmaskarray(X), X.fill_value
    versions = [_version.__version__, *map(_version_of, _ALWAYS_INVOLVED)]
    return _key_of((versions, get_config(), X, data.target._asdict(), data.groups))


def _key_of(value: object) -> str:
    """Hash a value with the versions of its code. Raise if some of that has none."""
    with open(os.devnull, "wb") as nowhere:
        finder = _ModuleFinder(nowhere)
        finder.dump(value)
    versions = sorted({_version_of(module) for module in finder.modules})
    return joblib.hash((value, versions), coerce_mmap=True)


class _ModuleFinder(pickle.Pickler):
    """Collects the modules of the code that a pickle refers to by name only."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.modules: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        classes = (obj if inspect.isclass(obj) else type(obj)).__mro__
        self.modules.update(cls.__module__ for cls in classes)
        if callable(obj) and isinstance(getattr(obj, "__module__", None), str):
            self.modules.add(obj.__module__)  # a function, or a decorator's wrapper
        if isinstance(obj, np.ndarray) and not obj.dtype.hasobject:
            return tuple, ()  # numbers hold no code, and may be many
        return NotImplemented


def _version_of(module: str) -> str:
    """Return the name and version of the installed library that a module is from."""
    name = module.partition(".")[0]
    library = sys.modules.get(name)
    file = getattr(library, "__file__", None)
    comes_with_python = file is None or Path(file).is_relative_to(sys.base_prefix)
    if name in sys.stdlib_module_names and comes_with_python:
        return sys.version
    # A version number says nothing of code that is edited in place.
    folders = Path(file).parts if file and name != "__main__" else ()
    installed = "site-packages" in folders or "dist-packages" in folders
    version = getattr(library, "__version__", None)
    if name in (_THIS_PACKAGE, *_ALWAYS_INVOLVED) or (installed and version):
        return f"{name} {version}"
    if name.startswith("_cython_") or (installed and name.startswith("_")):
        return name  # a compiled part of a library, whose public part has the version
    raise ValueError(
        f"it involves code from {module!r}, which is not an installed library with a "
        "version, so an edit to it would go unseen."
    )
