"""Build the Cython extensions. Everything else is in pyproject.toml."""

import gc
import hashlib
import os
import re
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGE = Path("sklearn_aucmlp")

# AUCMLP_CHECKED=1 checks every memoryview index, and runs the baseline instruction set
# that a recent processor would otherwise never exercise.
CHECKED = os.environ.get("AUCMLP_CHECKED") == "1"

# These flags let loops vectorise and change no value. Never add fast-math: the kernels
# rely on NaN, infinities and signed zeros.
KERNEL_FLAGS = ["-O3", "-fno-math-errno", "-fno-trapping-math"]

# Cython's own runtime is most of the generated C, so one module holds it for all.
RUNTIME = "sklearn_aucmlp._utils._cython_runtime"
RUNTIME_FLAGS = ["-Og"]  # it has no hot loop

# Shortcuts for handling Python objects, which take long to compile and which no
# kernel's loop uses.
MACROS = [("CYTHON_USE_PYLONG_INTERNALS", "0"), ("CYTHON_USE_UNICODE_INTERNALS", "0")]
if CHECKED:
    MACROS.append(("AUCMLP_BASELINE", "1"))


def extension(name: str, sources: list[Path], flags: list[str]) -> Extension:
    return Extension(
        name,
        [source.as_posix() for source in sources],
        include_dirs=[(PACKAGE / "_utils").as_posix()],
        # Cython follows cimports, but not one header's #include of another.
        depends=[header.as_posix() for header in sorted(PACKAGE.rglob("*.h"))],
        define_macros=MACROS,
        extra_compile_args=[] if sys.platform == "win32" else [*flags, "-g0"],
    )


def spare_wrappers(c_file: Path) -> None:
    """Tell GCC to take little trouble over the functions that only unpack arguments."""
    code, n_marked = re.subn(
        rb"(?m)^static (?=PyObject \*\w*__pyx_(pw|ff)_)",
        # Not `cold`, which would spread to the loops that these functions call.
        b'static __attribute__((optimize("Og"))) ',
        c_file.read_bytes(),
    )
    if n_marked:
        c_file.write_bytes(code)


kernels = [
    extension(".".join(source.with_suffix("").parts), [source], KERNEL_FLAGS)
    for source in sorted(PACKAGE.rglob("*.pyx"))
]

# Cython does not notice a change of settings, so each set gets its own folder.
settings = hashlib.sha256(Path(__file__).read_bytes() + bytes([CHECKED])).hexdigest()
build_dir = f"build/{settings[:8]}"

gc.disable()  # or Cython spends a third of its time looking for garbage
extensions = cythonize(
    [*kernels, extension(RUNTIME, [], RUNTIME_FLAGS)],
    build_dir=build_dir,
    shared_utility_qualified_name=RUNTIME,
    compiler_directives={
        "language_level": 3,
        "auto_pickle": False,
        "binding": False,
        "boundscheck": CHECKED,
        "initializedcheck": CHECKED,
        "wraparound": False,
        "cdivision": True,
    },
)
if sys.platform == "linux":
    for module in extensions:
        spare_wrappers(Path(module.sources[0]))

setup(
    ext_modules=extensions,
    options={
        "build": {"build_base": build_dir},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
