"""The brain, its tables and the guard as C sources in one folder, which need no compiler flags."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from darter.build.embed import c_array
from darter.build.sources import CORE
from darter.config import Config
from darter.errors import InputError
from darter.flight.plan import plan_initializer
from darter.hunt import check_fit
from darter.layout import FIRMWARE
from darter.tables import Tables

PUBLIC_HEADERS = ("darter.h", "darter_build.h")
CRAZYFLIE_APP = "crazyflie/darter_app.c"

_ADAPTERS = FIRMWARE / "adapters"
_INCLUDE = re.compile(r'#include "(.+?)"')


def _flat_name(path: Path) -> str:
    if path.is_relative_to(CORE):
        return "_".join(["darter", *path.relative_to(CORE).parts[-2:]])
    return path.name


def _gather(path: Path, found: dict[str, str]) -> str:
    """Adds a file, what it includes and the sources of those headers. Gives its new name."""

    def rename(include: re.Match[str]) -> str:
        places = [folder / include[1] for folder in (path.parent, CORE)]
        header = next((place for place in places if place.exists()), None)
        return f'#include "{_gather(header.resolve(), found)}"' if header else include[0]

    name = _flat_name(path)
    if name not in found:
        found[name] = ""
        found[name] = _INCLUDE.sub(rename, path.read_text("utf-8"))
        if path.with_suffix(".c").exists():
            _gather(path.with_suffix(".c"), found)
    return name


def bundle(config: Config, tables: Tables) -> dict[str, str]:
    """Each file's text, by its name."""
    plan, shape = plan_initializer(config), tables.shape
    check_fit(config, tables)
    files: dict[str, str] = {}
    for path in (_ADAPTERS / "library/darter.c", *(CORE / "brains" / tables.brain).rglob("*.c")):
        _gather(path, files)
    loader = _flat_name(CORE / "tables.c")
    files[loader] = f"#define DARTER_BRAINS(X) X({tables.brain})\n{files[loader]}"
    files["darter_build.h"] = (
        f"#define DARTER_FRAME_WIDTH {shape.width}\n#define DARTER_FRAME_HEIGHT {shape.height}\n"
    )
    files["darter_tables_block.h"] = (
        f"/* The {tables.brain} brain's tables, hash {tables.hash:08x}. */\n"
        f"#define FLIGHT_PLAN {plan}\n#define STATE_WORDS {max(1, -(-shape.state_bytes // 4))}\n"
        f"static {c_array('tables', tables.block)}"
    )
    files[CRAZYFLIE_APP] = (_ADAPTERS / CRAZYFLIE_APP).read_text("utf-8")
    return dict(sorted(files.items()))


def write_files(files: Mapping[str, str], folder: Path) -> None:
    """Replaces an earlier bundle, unless its adapter, which users edit, would lose changes."""
    for name, text in files.items():
        path = folder / name
        is_adapter = path.name == Path(CRAZYFLIE_APP).name and path.exists()
        if is_adapter and path.read_text("utf-8", "replace") != text:
            raise InputError(f"{path} has been changed: move it, or give another --out")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def export_c(config: Config, tables: Tables, out: Path) -> dict[str, Any]:
    """Writes the bundle, unless the configuration is beyond the guard's limits."""
    files = bundle(config, tables)
    write_files(files, out)
    return {"out": out, "files": list(files), "brain": tables.brain, "hash": f"{tables.hash:08x}"}
