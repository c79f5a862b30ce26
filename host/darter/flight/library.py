"""The bundle as a static library for a flight controller, with what it needs of that controller."""

import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from darter.build.elf import Elf
from darter.build.stack import CallGraph
from darter.build.toolchain import TOOLCHAINS, Toolchain
from darter.config import Config
from darter.errors import InputError
from darter.flight.bundle import CRAZYFLIE_APP, PUBLIC_HEADERS, bundle, write_files
from darter.layout import FIRMWARE
from darter.tables import Tables

# Both firmwares are built by arm-none-eabi-gcc, whose enums are as short as they can be.
_FLAGS = ("-std=c11", "-ffreestanding", "-fshort-enums")
_ARCHIVERS = {"zig": (sys.executable, "-m", "ziglang", "ar"), "gcc": ("arm-none-eabi-ar",)}
_LAYOUT = """SECTIONS {
    .text 0x08000000 : { *(.text .text.* .rodata .rodata.*) . = ALIGN(4); }
    .bss 0x20000000 (NOLOAD) : { *(.bss .bss.* COMMON) ram_end = .; }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}"""


class Host(NamedTuple):
    """A flight controller, and the room that its own firmware leaves."""

    name: str
    cpu: str
    flash_bytes: int | None = None
    ram_bytes: int | None = None
    adapters: tuple[str, ...] = ()


CRAZYFLIE = Host("crazyflie", "cortex-m4", 720_000, 36_000, (CRAZYFLIE_APP,))
PIXHAWK = Host("pixhawk", "cortex-m7")


def _link(host: Host, toolchain: Toolchain, archive: Path, entries: list[str]) -> Elf:
    """The library on its own, which is only for measuring."""
    folder = archive.parent
    (folder / "layout.ld").write_text(f"EXTERN({' '.join(entries)})\n{_LAYOUT}")
    runtime = toolchain.compile([FIRMWARE / "boards/common/runtime.c"], host.cpu, _FLAGS, folder)
    flags = ["-T", str(folder / "layout.ld"), f"-Wl,-e,{entries[0]}", *toolchain.bare_libraries]
    toolchain.link([*runtime, archive], host.cpu, flags, folder / "libdarter.elf")
    return Elf.load(folder / "libdarter.elf")


def _measure(host: Host, elf: Elf, entries: list[str]) -> dict[str, int]:
    calls = CallGraph(elf)
    flash_bytes, ram_bytes = elf.stored_bytes, elf.address("ram_end") - 0x2000_0000
    for what, needed, room in (
        ("flash", flash_bytes, host.flash_bytes),
        ("RAM", ram_bytes, host.ram_bytes),
    ):
        if room and needed > room:
            raise InputError(
                f"this model needs {needed:,} bytes of {what}, and the {host.name}'s firmware "
                f"leaves about {room:,}"
            )
    stack_bytes = max(calls.deepest(entry)[0] for entry in entries)
    return {"flash_bytes": flash_bytes, "ram_bytes": ram_bytes, "stack_bytes": stack_bytes}


def build_library(
    host: Host, config: Config, tables: Tables, out: Path, toolchain: str = "zig"
) -> dict[str, Any]:
    files = bundle(config, tables)
    entries = re.findall(r"^\w+ (darter_\w+)\(", files["darter.h"], re.M)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(files, folder)
        compiler, archive = TOOLCHAINS[toolchain], folder / "libdarter.a"
        objects = compiler.compile(sorted(folder.glob("*.c")), host.cpu, _FLAGS, folder)
        for path in objects:
            # GNU ld warns when only some objects have this empty section, and newlib's do not.
            path.write_bytes(path.read_bytes().replace(b".note.GNU-stack", b".note.no-stack_"))
        subprocess.run([*_ARCHIVERS[toolchain], "rcsD", archive, *objects], check=True)
        sizes = _measure(host, _link(host, compiler, archive, entries), entries)
        files["darter_build.h"] += f"#define DARTER_STACK_BYTES {sizes['stack_bytes']}\n"
        write_files({Path(name).name: files[name] for name in PUBLIC_HEADERS + host.adapters}, out)
        for name in ("libdarter.a", "libdarter.elf"):
            shutil.copyfile(folder / name, out / name)
    paths = {"library": out / "libdarter.a", "header": out / "darter.h"}
    return {"board": host.name, **paths, "elf": out / "libdarter.elf", **sizes}


build_crazyflie = partial(build_library, CRAZYFLIE)
build_pixhawk = partial(build_library, PIXHAWK)
