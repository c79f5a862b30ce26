"""A firmware image as flash holds it, with the label that says what it is and proves it whole."""

import struct
import zlib
from dataclasses import dataclass
from typing import NamedTuple

from darter.build.boards import Board
from darter.errors import InputError

LABEL_FORMAT = 1
LABEL_WITHIN = 512
"""The label follows the vector table, and ends within this many bytes of the start."""

_MAGIC = b"DARTERFW"
_LABEL = struct.Struct("<8sI16sIIII")  # the magic, then a Label
_CRC_BYTES = 4


class Label(NamedTuple):
    format: int
    board: str
    tables_hash: int
    baud: int
    bytes: int = 0
    crc: int = 0
    """Of the whole image, with zero in this field."""


def pack_label(label: Label) -> bytes:
    return _LABEL.pack(_MAGIC, label.format, label.board.encode(), *label[2:])


def find_label(start: bytes) -> Label | None:
    """The label among the first bytes of an image, if darter built it."""
    offset = start.find(_MAGIC, 0, LABEL_WITHIN)
    if offset < 0 or offset + _LABEL.size > len(start):
        return None
    _, version, board, *rest = _LABEL.unpack_from(start, offset)
    return Label(version, board.rstrip(b"\0").decode(errors="replace"), *rest)


def _relabel(data: bytes, label: Label) -> bytes:
    offset = data.index(_MAGIC)
    return data[:offset] + pack_label(label) + data[offset + _LABEL.size :]


def boot_stage_crc(code: bytes) -> bytes:
    """CRC-32/MPEG-2, which the RP2040's ROM checks: zlib's, mirrored and not inverted."""
    mirrored = bytes(int(f"{byte:08b}"[::-1], 2) for byte in code)
    return int(f"{zlib.crc32(mirrored) ^ 0xFFFFFFFF:032b}"[::-1], 2).to_bytes(_CRC_BYTES, "little")


def seal(board: Board, data: bytes, label: Label) -> bytes:
    """Fills in the lengths and checksums that only the linked image can give."""
    if board.boot_stage_bytes:
        code = data[: board.boot_stage_bytes - _CRC_BYTES]
        data = code + boot_stage_crc(code) + data[board.boot_stage_bytes :]
    label = label._replace(bytes=len(data))
    return _relabel(data, label._replace(crc=zlib.crc32(_relabel(data, label))))


@dataclass(frozen=True)
class Image:
    origin: int
    data: bytes
    label: Label

    @classmethod
    def checked(cls, board: Board, origin: int, data: bytes) -> "Image":
        """Refuses all but a whole image that darter built for this board. Drops any padding."""
        label = find_label(data)
        if label is None:
            raise InputError("this is not firmware that darter built")
        if label.format != LABEL_FORMAT:
            raise InputError("this firmware comes from a newer darter: upgrade to use it")
        if len(data) < label.bytes:
            raise InputError(f"the firmware is cut short: {len(data):,} of {label.bytes:,} bytes")
        data = data[: label.bytes]
        if not find_label(data) or zlib.crc32(_relabel(data, label._replace(crc=0))) != label.crc:
            raise InputError("the firmware is damaged: its CRC does not match")
        if label.board != board.name:
            raise InputError(f"this firmware is for {label.board}, not {board.name}")
        if origin != board.flash.origin:
            raise InputError(f"this firmware starts at {origin:#x}, not {board.flash.origin:#x}")
        return cls(origin, data, label)
