"""Flashing an STM32F4 through the bootloader in its ROM, over USB, by dfu-util."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from darter.build.boards import Board
from darter.build.flash.route import WRITING, Connection, Place
from darter.build.image import Image
from darter.errors import InputError, RunError
from darter.progress import Progress

DESCRIPTION = "the STM32's ROM bootloader, over USB, through dfu-util"

_DEVICE = ("--device", "0483:df11", "--alt", "0")
# DFU gives no chip ID, only the flash's sectors, as the name of the interface.
_SECTORS = "/0x08000000/04*016Kg,01*064Kg,07*128Kg"


def _run(*arguments: str | Path, check: bool = True) -> str:
    command = ["dfu-util", *_DEVICE, *arguments]
    result = subprocess.run(command, capture_output=True, errors="replace")
    if check and result.returncode:
        raise RunError(f"dfu-util failed: {result.stderr.strip()}")
    return result.stdout


class _Dfu:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "flash.bin"

    def _upload(self, where: str, check: bool = True) -> None:
        self._file.unlink(missing_ok=True)  # dfu-util makes only new files
        _run("--dfuse-address", where, "--upload", self._file, check=check)

    def read(self, address: int, size: int) -> bytes:
        self._upload(f"{address:#x}:{size}")
        return self._file.read_bytes()

    def write(self, image: Image, progress: Progress) -> None:
        progress(WRITING, 0, 1)
        self._file.write_bytes(image.data)
        _run("--dfuse-address", f"{image.origin:#x}", "--download", self._file)
        progress(WRITING, 1, 1)

    def start(self, image: Image) -> None:
        # The chip leaves USB as it starts, which dfu-util may report as an error.
        self._upload(f"{image.origin:#x}:4:leave", check=False)


@contextmanager
def connect(board: Board, place: Place) -> Iterator[Connection]:
    if not shutil.which("dfu-util"):
        raise InputError("this route needs dfu-util on the PATH")
    found = [line for line in _run("--list").splitlines() if line.startswith("Found DFU")]
    if not found:
        raise InputError("no STM32 is in DFU mode: hold BOOT0 high and reset the board")
    if len(found) > 1:
        raise InputError("several STM32s are in DFU mode: leave only one connected")
    if f'{_SECTORS}"' not in found[0]:
        raise InputError(f"the chip in DFU mode lacks the flash of {board.name}: {found[0]}")
    with tempfile.TemporaryDirectory() as folder:
        yield _Dfu(Path(folder))
