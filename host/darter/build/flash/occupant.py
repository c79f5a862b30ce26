"""What a chip's flash holds already, and whether that may be written over."""

import struct

from darter.build.boards import Board
from darter.build.elf import ERASED
from darter.build.flash.route import Connection
from darter.build.image import LABEL_WITHIN, find_label
from darter.errors import InputError

_VECTORS = struct.Struct("<II")
_RAM_BANKS = (0x10, 0x20)  # the top byte of a stack's address; the first is the STM32F4's CCM


def _is_erased(data: bytes | None) -> bool:
    return data is not None and set(data) == {ERASED}


def _program_starts_at(address: int, board: Board, connection: Connection) -> bool:
    """Whether there is a vector table: a stack in RAM, then Thumb code after the table."""
    stack, entry = _VECTORS.unpack(connection.read(address, _VECTORS.size) or bytes(_VECTORS.size))
    in_flash = address < entry < board.flash.end
    return bool(stack >> 24 in _RAM_BANKS and stack % 4 == 0 and entry % 2 and in_flash)


def _bootloader_sign(board: Board, connection: Connection) -> str | None:
    word_at = board.flashing.bootloader_word_at
    if word_at is not None and not _is_erased(connection.read(word_at, 4)):
        return f"the chip records one at {word_at:#010x}"
    for address in board.flashing.applications_at:
        if _program_starts_at(address, board, connection):
            return f"a second program starts at {address:#010x}"
    return None


def check_occupant(board: Board, connection: Connection, overwrite: bool) -> str:
    """Says what is there. Refuses a bootloader always, and other firmware unless told."""
    start = connection.read(board.flash.origin, LABEL_WITHIN)
    if start is None:
        return "whatever was there"
    if label := find_label(start):
        return f"darter's firmware with tables {label.tables_hash:08x}"
    if _is_erased(start):
        return "blank flash"
    if sign := _bootloader_sign(board, connection):
        raise InputError(
            f"this board has a bootloader at {board.flash.origin:#010x} ({sign}), and darter "
            "never writes over one. Nothing was written"
        )
    if not overwrite:
        raise InputError("this board holds firmware that is not darter's: --overwrite replaces it")
    return "other firmware"
