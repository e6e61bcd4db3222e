"""Build the Cython extensions. Everything else is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# AUCMLP_CHECKED=1 checks every memoryview index, and runs the baseline instruction set
# that a recent processor would otherwise never exercise.
CHECKED = os.environ.get("AUCMLP_CHECKED") == "1"

# These flags let loops vectorise and change no value. Never add fast-math: the kernels
# rely on NaN, infinities and signed zeros.
FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[source.parent.as_posix()],
        define_macros=[("AUCMLP_BASELINE", "1")] if CHECKED else [],
        extra_compile_args=[] if sys.platform == "win32" else FLAGS,
    )
    for source in sorted(Path("sklearn_aucmlp").rglob("*.pyx"))
]

setup(
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
)
