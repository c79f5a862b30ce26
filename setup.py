"""Compiles the C core once and links it into every Cython module under ext/."""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

CORE = Path("firmware/core")
SOURCES = sorted(map(str, CORE.rglob("*.c")))
HEADERS = sorted(map(str, CORE.rglob("*.h")))
BRAINS = sorted(folder.name for folder in (CORE / "brains").iterdir() if any(folder.glob("*.c")))
OPTIMIZE = [] if sys.platform == "win32" else ["-O3", "-fno-math-errno", "-fno-trapping-math"]
COVERAGE = (
    ["--coverage", "-O0"] if "DARTER_COVERAGE" in os.environ else []
)  # tools/core_coverage.py


def extension(source: Path) -> Extension:
    """ext/sim/camera.pyx becomes darter.sim._camera."""
    package = source.relative_to("ext").parent.parts
    return Extension(
        ".".join(["darter", *package, f"_{source.stem}"]),
        [str(source)],
        include_dirs=[str(CORE), numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=OPTIMIZE,
        extra_link_args=COVERAGE,
        depends=SOURCES + HEADERS,
    )


core_library = {
    "sources": SOURCES,
    "include_dirs": [str(CORE)],
    "macros": [("DARTER_BRAINS(X)", "".join(f"X({name})" for name in BRAINS))],
    "cflags": COVERAGE or OPTIMIZE,
    "obj_deps": {"": HEADERS},
}

setup(
    packages=[*find_packages("host"), "darter.firmware"],
    package_dir={"": "host", "darter.firmware": "firmware"},
    include_package_data=False,
    package_data={
        "": ["*.pyi", "py.typed", "**/*.toml", "**/*.j2", "**/*.js", "**/*.css"],
        "darter.firmware": ["boards/**/*", "core/**/*", "adapters/**/*"],
    },
    libraries=[("darter_core", core_library)],
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("ext").rglob("*.pyx"))],
        build_dir="build/cython",
        include_path=["ext"],
        compiler_directives={"language_level": 3},
    ),
)
