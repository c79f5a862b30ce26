"""Prints the branch coverage of the guard and the MAVLink code, and fails unless it is full."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

COVERED = ("guard", "envelope", "plan", "geometry", "mavlink", "companion")
TESTS = ("guard", "geometry", "mavlink", "companion")


def main() -> int:
    tests = [Path(__file__).parents[1] / f"tests/flight/test_{name}.py" for name in TESTS]
    with tempfile.TemporaryDirectory() as scratch:
        pytest = [sys.executable, "-m", "pytest", "-q", f"--basetemp={scratch}"]
        subprocess.run([*pytest, *tests], check=True)
        folder = Path(scratch, "native")
        gcov = ["gcov", "--branch-probabilities", "--json-format", *folder.glob("*.gcda")]
        subprocess.run(gcov, cwd=folder, check=True, capture_output=True)
        reports = [json.loads(gzip.decompress(p.read_bytes())) for p in folder.glob("*.json.gz")]
    sources = {Path(source["file"]): source for report in reports for source in report["files"]}
    short = False
    for path in sorted(p for p in sources if p.suffix == ".c" and p.stem in COVERED):
        lines = sources[path]["lines"]
        branches = [(line["line_number"], b["count"]) for line in lines for b in line["branches"]]
        missed = [number for number, count in branches if not count]
        where = f"  missed on lines {sorted(set(missed))}" if missed else ""
        print(f"{path.name:12} {len(branches) - len(missed):3} of {len(branches):3}{where}")
        short |= bool(missed)
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
