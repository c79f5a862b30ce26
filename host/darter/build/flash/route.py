"""What every way into a chip's flash offers."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Protocol

from darter.build.boards import Board
from darter.build.image import Image
from darter.errors import InputError, needs_extra
from darter.progress import Progress

WRITING = "Writing flash"


@dataclass(frozen=True)
class Place:
    """Where the board is. Each route looks at its own field."""

    port: str | None = None
    probe: str | None = None
    drive: str | None = None


class Connection(Protocol):
    """To a chip that has been recognised as the board's."""

    def read(self, address: int, size: int) -> bytes | None:
        """None if this route cannot read."""

    def write(self, image: Image, progress: Progress) -> None:
        """Erases only the sectors that the image needs."""

    def start(self, image: Image) -> None: ...


def check_chip(board: Board, word: int) -> None:
    expected = board.flashing.chip_id
    if expected and word & expected.mask != expected.value:
        raise InputError(
            f"the connected chip is no {board.name}: its ID is {word & expected.mask:#x}, "
            f"not {expected.value:#x}. Nothing was written"
        )


def tool(module: str) -> ModuleType:
    with needs_extra("flash"):
        return import_module(module)
