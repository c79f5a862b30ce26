"""Emulated boards, which run the very bytes that get flashed. Each is a module under chips/."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from darter.build.boards import Board, check_takes_inputs
from darter.build.firmware import build_firmware
from darter.build.image import Image
from darter.errors import InputError, needs_extra
from darter.progress import Progress, silent
from darter.tables import Tables

with needs_extra("firmware"):
    from darter.hil.emulator.chip import Chip
    from darter.hil.emulator.port import EmulatedPort

if TYPE_CHECKING:
    from darter.config import Config


def chip_of(board: Board) -> type[Chip]:
    module = f"{__name__}.chips.{board.name}"
    if find_spec(module) is None:
        raise InputError(f"there is no emulator for {board.name}")
    chip: type[Chip] = import_module(module).Board
    return chip


def open_image(board: Board, image: Image) -> EmulatedPort:
    """Boots an image."""
    return EmulatedPort(chip_of(board)(board, image.data, image.label.baud))


def open_board(
    board_name: str,
    tables: Tables,
    config: "Config | None" = None,
    *,
    toolchain: str = "zig",
    defines: Sequence[str] = (),
    progress: Progress = silent,
) -> EmulatedPort:
    """Builds a board's firmware, unless the cache has it, and boots it."""
    check_takes_inputs(board_name)
    firmware = build_firmware(
        board_name, tables, config, toolchain=toolchain, defines=defines, progress=progress
    )
    return open_image(firmware.board, firmware.image)
