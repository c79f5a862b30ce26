"""Which part may use which, as docs/architecture.md draws it."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from darter import layout

PACKAGE = Path(__file__).resolve().parents[2] / "host" / "darter"
CORE = layout.FIRMWARE / "core"
BRAINS = sorted(path.name for path in (CORE / "brains").iterdir())
STRICT = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]


def imports():
    """Pairs of a module and one of darter's that it imports, as tuples of names."""
    for path in PACKAGE.rglob("*.py"):
        module = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "darter":
                yield from (
                    (module, (*node.module.split(".")[1:], name.name)) for name in node.names
                )


@pytest.mark.parametrize(
    ("part", "allowed"),
    [
        ("config", {"errors", "layout"}),
        ("tabular", {"errors", "progress"}),
        ("sim", {"config", "errors", "progress", "tabular"}),
    ],
)
def test_the_lowest_parts_stand_alone(part, allowed):
    used = {target[0] for module, target in imports() if module[0] == part}
    assert used - {part} <= allowed


def test_brains_do_not_use_each_other():
    crossings = [
        (module, target)
        for module, target in imports()
        if module[0] == target[0] == "brains" and len({module[1], *target[1:2]} & set(BRAINS)) == 2
    ]
    assert not crossings


def test_nothing_uses_the_command_line():
    assert {module[0] for module, target in imports() if target[0] == "cli"} == {"cli", "__main__"}


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from darter.cli import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'pydantic', 'rich'} & set(sys.modules)"
    )
    assert b"hunt" in subprocess.check_output([sys.executable, "-c", script])


@pytest.fixture(scope="module")
def core_flags():
    return [f"-I{CORE}", "-DDARTER_BRAINS(X)=" + "".join(f"X({name})" for name in BRAINS)]


def test_the_core_has_no_warnings_heap_or_mutable_globals(core_flags, tmp_path):
    sources = sorted(CORE.rglob("*.c"))
    library = tmp_path / "core.o"
    subprocess.run(
        [
            "cc",
            *STRICT,
            *core_flags,
            "-fno-pie",
            "-fno-stack-protector",
            "-r",
            *sources,
            "-o",
            library,
        ],
        check=True,
    )
    symbols = re.findall(r" (\w) (\S+)$", subprocess.check_output(["nm", library], text=True), re.M)
    assert not [name for kind, name in symbols if kind in "bBdDC"]
    assert all(name.startswith("darter_") for kind, name in symbols if kind in "TR")
    assert {name for kind, name in symbols if kind == "U"} <= {
        "memcpy",
        "memmove",
        "memset",
        "__cpu_model",
    }


@pytest.mark.skipif(not shutil.which("cppcheck"), reason="cppcheck is not installed")
def test_the_core_is_clean_under_cppcheck(core_flags):
    checks = ["--enable=warning,performance,portability", "--error-exitcode=1", "--quiet"]
    result = subprocess.run(
        ["cppcheck", *checks, *core_flags, CORE], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
