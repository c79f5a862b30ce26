import ctypes
import subprocess
from pathlib import Path

import pytest

from darter import layout

BENCH = Path(__file__).with_name("companion_bench.c")


@pytest.fixture(scope="session")
def native(tmp_path_factory):
    """firmware/core/flight as a shared library. tools/guard_coverage.py reads its counters."""
    folder = tmp_path_factory.mktemp("native", numbered=False)
    core = layout.FIRMWARE / "core"
    sources = [*sorted(core.glob("flight/*.c")), core / "fixed.c", BENCH]
    flags = ["-std=c11", "-O0", "--coverage", "-shared", "-fPIC", f"-I{core}"]
    subprocess.run(["gcc", *flags, *sources, "-o", "flight.so"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "flight.so"))
    for name in ("guard_start", "plan_allowed", "from_float", "companion_start"):
        getattr(library, f"darter_{name}").restype = ctypes.c_bool
    for name in ("guard_steer", "flight_step", "mav_parse"):
        getattr(library, f"darter_{name}").restype = ctypes.c_void_p
    library.darter_to_float.restype = ctypes.c_uint32
    return library
