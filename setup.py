"""Compile each ``csrc/NAME.pyx`` into ``rselect._kernels.NAME``."""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

# RSELECT_CHECKED=1 turns on Cython's bounds checks, for the sanitizer build.
CHECKED = os.environ.get("RSELECT_CHECKED") == "1"
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]

extensions = [
    Extension(
        f"rselect._kernels.{source.stem}",
        [source.as_posix()],
        include_dirs=["csrc", numpy.get_include()],
        extra_compile_args=[] if CHECKED else FLAGS,
    )
    for source in sorted(Path("csrc").glob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=["csrc"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "show_performance_hints": not CHECKED,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
