import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_demo_runs_from_a_wheel_built_from_the_sdist(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("ext", "firmware", "host"):
        shutil.copytree(
            ROOT / name, source / name, ignore=shutil.ignore_patterns("*.so", "*.egg-info")
        )
    for name in ("MANIFEST.in", "README.md", "pyproject.toml", "setup.py"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    shutil.rmtree(source)

    script = (
        "import sys\n"
        "sys.meta_path[:] = [f for f in sys.meta_path if 'editable' not in repr(f).lower()]\n"
        "from darter import cli, layout\n"
        f"assert layout.FIRMWARE.is_relative_to({str(site)!r})\n"
        "cli.main(['demo', '--out', 'demo', '--trials', '2', '--json'])"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}
    )
    assert json.loads(output)["mismatches"] == 0
    assert (tmp_path / "demo" / "report.html").stat().st_size > 10_000
