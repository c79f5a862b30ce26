"""Firmware files: ELF, BIN, Intel HEX, UF2 and PX4."""

import base64
import io
import json
import struct
import zlib
from pathlib import Path

from darter.build.boards import Board
from darter.build.elf import ERASED, Elf
from darter.build.image import Image
from darter.errors import InputError, needs_extra

with needs_extra("firmware"):
    from elftools.common.exceptions import ELFError
    from intelhex import IntelHex, IntelHexError

MAX_FILE_BYTES = 64 << 20

_UF2_BLOCK = struct.Struct("<8I476sI")
_UF2_MAGICS = (0x0A324655, 0x9E5D5157, 0x0AB16F30)
_UF2_HAS_FAMILY = 0x2000
_UF2_PAYLOAD = 256


def to_hex(image: Image) -> bytes:
    records, text = IntelHex(), io.StringIO()
    records.frombytes(image.data, image.origin)
    records.write_hex_file(text)
    return text.getvalue().encode()


def to_uf2(image: Image, family: int) -> bytes:
    starts = range(0, len(image.data), _UF2_PAYLOAD)
    return b"".join(
        _UF2_BLOCK.pack(
            *_UF2_MAGICS[:2],
            *(_UF2_HAS_FAMILY, image.origin + start, _UF2_PAYLOAD, index, len(starts), family),
            image.data[start : start + _UF2_PAYLOAD].ljust(_UF2_PAYLOAD, bytes([ERASED])),
            _UF2_MAGICS[2],
        )
        for index, start in enumerate(starts)
    )


def to_px4(image: Image, board: Board) -> bytes:
    """What QGroundControl sends through a PX4 bootloader."""
    fields = {
        "magic": "PX4FWv1",
        "board_id": board.px4_board_id,
        "board_revision": 0,
        "image_size": len(image.data),
        "image_maxsize": board.flash.bytes,
        "image": base64.b64encode(zlib.compress(image.data)).decode(),
    }
    return json.dumps(fields, indent=1).encode()


def _from_uf2(content: bytes) -> list[tuple[int, bytes]]:
    pieces = []
    for first, second, _, address, length, *_, payload, last in _UF2_BLOCK.iter_unpack(content):
        if (first, second, last) != _UF2_MAGICS:
            raise ValueError("a UF2 block lacks its marks")
        pieces.append((address, payload[:length]))
    return pieces


def _from_hex(content: bytes) -> list[tuple[int, bytes]]:
    records = IntelHex(io.StringIO("\n".join(content.decode("utf-8-sig").split())))
    return [(start, records.gets(start, end - start)) for start, end in records.segments()]


def _pieces(content: bytes, board: Board) -> list[tuple[int, bytes]]:
    if content.startswith(b"\x7fELF"):
        return [(piece.stored_at, piece.data) for piece in Elf(content).pieces]
    if content.startswith(struct.pack("<2I", *_UF2_MAGICS[:2])):
        return _from_uf2(content)
    if content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b":"):
        return _from_hex(content)
    return [(board.flash.origin, content)]


def _join(pieces: list[tuple[int, bytes]]) -> tuple[int, bytes]:
    origin = min(address for address, _ in pieces)
    length = max(address + len(data) for address, data in pieces) - origin
    if length > MAX_FILE_BYTES:
        raise ValueError(f"it spans {length:,} bytes")
    flat = bytearray([ERASED]) * length
    for address, data in pieces:
        flat[address - origin : address - origin + len(data)] = data
    return origin, bytes(flat)


def read_image(path: Path, board: Board) -> Image:
    """Tells the format by the content, and refuses all but a whole image for this board."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a firmware file is at most {MAX_FILE_BYTES >> 20} MiB")
    try:
        return Image.checked(board, *_join(_pieces(path.read_bytes(), board)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ELFError, IntelHexError, struct.error, ValueError, OverflowError) as error:
        raise InputError(f"{path}: the firmware file is damaged: {error}") from None
