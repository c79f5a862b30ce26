"""Flashing an STM32F4 through the bootloader in its ROM, on the link's UART, by stm32loader."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import accumulate
from typing import Any

from darter.build.boards import Board
from darter.build.flash.route import WRITING, Connection, Place, check_chip, tool
from darter.build.image import Image
from darter.errors import InputError, RunError
from darter.hil.ports import open_port
from darter.progress import Progress

DESCRIPTION = "the STM32's ROM bootloader, on the serial port"
TIMEOUT_S = 1.0
PARITY = "E"

_BAUD = 115_200
_PIECE_BYTES = 256
_SECTOR_STARTS = list(
    accumulate([size << 10 for size in [16] * 4 + [64] + [128] * 7], initial=0x0800_0000)
)


def sectors_of(image: Image) -> list[int]:
    end = image.origin + len(image.data)
    return [index for index, start in enumerate(_SECTOR_STARTS) if image.origin <= start < end]


class _Rom:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._loader.read_memory_data(address, size))

    def write(self, image: Image, progress: Progress) -> None:
        self._loader.extended_erase_memory(sectors_of(image))
        for offset in range(0, len(image.data), _PIECE_BYTES):
            piece = image.data[offset : offset + _PIECE_BYTES]
            self._loader.write_memory(image.origin + offset, piece)
            progress(WRITING, offset + len(piece), len(image.data))

    def start(self, image: Image) -> None:
        self._loader.go(image.origin)


@contextmanager
def connect(board: Board, place: Place) -> Iterator[Connection]:
    if place.port is None:
        others = " or ".join(route for route in board.flashing.routes if route != "serial")
        raise InputError(f"name the board's serial port with --port, or use --via {others}")
    library = tool("stm32loader.bootloader")
    with closing(open_port(place.port, _BAUD)) as port:
        port.apply_settings({"parity": PARITY, "timeout": TIMEOUT_S})
        port.reset_input_buffer()
        loader = library.Stm32Bootloader(port, device_family="F4", verbosity=0)
        try:
            loader.reset_from_system_memory()  # a plain port has no pins, so this only greets it
        except library.CommandError:
            raise InputError(
                f"no bootloader answers on {place.port}: hold BOOT0 high and reset the board"
            ) from None
        try:
            check_chip(board, loader.get_id())
            yield _Rom(loader)
        except (library.Stm32LoaderError, IndexError, OSError) as error:  # IndexError: no reply
            raise RunError(
                f"the bootloader on {place.port} failed ({error}): "
                "check the cable, and that the chip is not read- or write-protected"
            ) from None
