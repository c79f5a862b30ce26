"""Flashing by copying a file to the drive that a UF2 bootloader shows."""

import os
import string
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path

from darter.build.boards import Board
from darter.build.flash.route import WRITING, Connection, Place
from darter.build.formats import to_uf2
from darter.build.image import Image
from darter.errors import InputError
from darter.progress import Progress

DESCRIPTION = "the bootloader's USB drive"

MOUNTS = (
    [f"{letter}:/" for letter in string.ascii_uppercase[2:]]
    if os.name == "nt"
    else ["/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*"]
)


def _board_id(drive: Path) -> str | None:
    with suppress(OSError):
        for line in (drive / "INFO_UF2.TXT").read_text("ascii", "replace").splitlines():
            if line.startswith("Board-ID:"):
                return line.partition(":")[2].strip()
    return None


class _Drive:
    def __init__(self, path: Path, family: int) -> None:
        self._path, self._family = path, family

    def read(self, address: int, size: int) -> None:
        return None

    def write(self, image: Image, progress: Progress) -> None:
        progress(WRITING, 0, 1)
        file = (self._path / "darter.uf2").open("wb")
        file.write(to_uf2(image, self._family))
        file.flush()
        with suppress(OSError), file:  # the drive vanishes as its last block arrives
            os.fsync(file.fileno())
        progress(WRITING, 1, 1)

    def start(self, image: Image) -> None:
        """The bootloader does that by itself."""


@contextmanager
def connect(board: Board, place: Place) -> Iterator[Connection]:
    wanted = board.flashing.uf2_board_id
    mounts = [place.drive] if place.drive else [m for pattern in MOUNTS for m in glob(pattern)]  # noqa: PTH207
    drives = [mount for mount in mounts if _board_id(Path(mount)) == wanted]
    if place.drive and not drives:
        other = _board_id(Path(place.drive))
        problem = f"belongs to {other!r}, not {wanted}" if other else "has no INFO_UF2.TXT"
        raise InputError(f"{place.drive} {problem}. Nothing was written")
    if not drives:
        raise InputError(
            f"no {wanted} drive is mounted: hold BOOTSEL while plugging the board in, "
            "or name its folder with --drive"
        )
    if len(drives) > 1:
        raise InputError(
            f"several boards show a drive: pass --drive with one of {', '.join(drives)}"
        )
    yield _Drive(Path(drives[0]), board.uf2_family or 0)
