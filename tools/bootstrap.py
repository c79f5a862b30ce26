"""Installs darter into .venv, then runs its demo or its tests. Further arguments go to those.

python3 tools/bootstrap.py demo
python3 tools/bootstrap.py test
"""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
JOBS = {
    "demo": ("firmware", ["darter", "demo", "--out", str(ROOT / "out" / "demo")]),
    "test": ("test", ["pytest"]),
}


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        print(__doc__, file=sys.stderr)
        return 2
    extra, job = JOBS[sys.argv[1]]
    builder = venv.EnvBuilder(with_pip=True, symlinks=sys.platform != "win32")
    is_new = not ENVIRONMENT.exists()
    python = builder.ensure_directories(ENVIRONMENT).env_exe
    if is_new or not Path(python).exists():
        builder.create(ENVIRONMENT)
    print(f"Installing darter and its `{extra}` extra into {ENVIRONMENT}", file=sys.stderr)
    install = [python, "-m", "pip", "install", "--editable", f".[{extra}]"]
    return subprocess.call(install, cwd=ROOT, stdout=sys.stderr) or subprocess.call(
        [python, "-m", *job, *sys.argv[2:]], cwd=ROOT
    )


if __name__ == "__main__":
    sys.exit(main())
