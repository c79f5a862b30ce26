"""Prints the branch coverage of the C core under the tests, from a copy built for gcov.

It fails below 95%, or if any branch of the guard or the MAVLink code is missed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FULLY_COVERED = ("guard", "envelope", "plan", "geometry", "mavlink", "companion")
TESTS = (
    *("core", "dragonfly", "hunt", "mlp/test_core.py", "moth/test_moth_core.py"),
    *("connectome/test_integer_driver.py", "hil/test_framing.py", "hil/test_targets.py"),
    *("hil/test_other_brains.py", "flight/test_course.py"),
    *(f"flight/test_{name}.py" for name in ("guard", "geometry", "mavlink", "companion")),
)


def run_tests(scratch: Path) -> None:
    for name in ("ext", "firmware", "host"):
        shutil.copytree(ROOT / name, scratch / name, ignore=shutil.ignore_patterns("*.so"))
    for name in ("README.md", "pyproject.toml", "setup.py"):
        shutil.copy(ROOT / name, scratch)
    build = [sys.executable, "setup.py", "build_clib", "build_ext", "--inplace"]
    environment = os.environ | {"DARTER_COVERAGE": "1", "PYTHONPATH": str(scratch / "host")}
    subprocess.run(build, cwd=scratch, env=environment, check=True, capture_output=True)
    pytest = [sys.executable, "-m", "pytest", "-q", f"--basetemp={scratch / 'tests'}"]
    selected = ["-k", "not budget", *(f"tests/{name}" for name in TESTS)]
    subprocess.run([*pytest, *selected], cwd=ROOT, env=environment, check=True)


def branch_counts(scratch: Path) -> Counter[tuple[str, int, int]]:
    """How often each branch was taken, by file, line and place in that line."""
    counts: Counter[tuple[str, int, int]] = Counter()
    for data in scratch.rglob("*.gcda"):
        gcov = ["gcov", "--branch-probabilities", "--json-format", "--stdout", data]
        for source in json.loads(subprocess.check_output(gcov, cwd=scratch))["files"]:
            _, in_core, name = source["file"].partition("firmware/core/")
            for line in source["lines"] if in_core and name.endswith(".c") else ():
                for place, branch in enumerate(line["branches"]):
                    counts[name, line["line_number"], place] += branch["count"]
    return counts


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        run_tests(Path(scratch))
        counts = branch_counts(Path(scratch))
    missed = sorted(branch for branch, count in counts.items() if not count)
    for name, total in sorted(Counter(name for name, _, _ in counts).items()):
        lines = [line for file, line, _ in missed if file == name]
        where = f"  missed on lines {sorted(set(lines))}" if lines else ""
        print(f"{name:34} {total - len(lines):3} of {total:3}{where}")
    share = 1 - len(missed) / len(counts)
    print(f"{share:.1%} of {len(counts):,} branches")
    return int(share < 0.95 or any(Path(name).stem in FULLY_COVERED for name, _, _ in missed))


if __name__ == "__main__":
    sys.exit(main())
