"""The boards: each is a folder under firmware/boards with a board.toml."""

import tomllib
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from darter.errors import InputError, unknown
from darter.layout import FIRMWARE

FOLDER = FIRMWARE / "boards"


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Region(_Part):
    origin: int
    bytes: int

    @property
    def end(self) -> int:
        return self.origin + self.bytes


class ChipId(_Part):
    """A word that a probe can read, and what it holds on the right chip."""

    address: int
    mask: int = 0xFFFF_FFFF
    value: int


class Flashing(_Part):
    routes: tuple[Literal["probe", "serial", "dfu", "uf2"], ...]
    """The first is the default."""
    pyocd_target: str = ""
    chip_id: ChipId | None = None
    uf2_board_id: str = ""
    applications_at: tuple[int, ...] = ()
    """Where the chip's usual bootloaders keep their application."""
    bootloader_word_at: int | None = None
    """A word that is erased unless there is a bootloader."""


class Board(_Part):
    """A board for which darter links the whole image."""

    name: str = Field(max_length=15)
    description: str
    cpu: str
    clock_hz: int
    baud: int
    bauds: tuple[int, ...] = ()
    flash: Region
    ram: Region
    code_ram: Region | None = None
    """Where a boot stage puts the code, if flash is too slow to run from. The tables then go into
    `ram`, if they fit."""
    sources: tuple[str, ...]
    defines: tuple[str, ...] = ()
    generator: str | None = None
    """`module:function`, which takes the configuration and tables and gives {file name: text}."""
    boot_stage_bytes: int = 0
    """The length of the RP2040's kind of boot stage, which comes first and ends in a CRC."""
    uf2_family: int | None = None
    px4_board_id: int | None = None
    link: bool = True
    """Whether it takes its inputs over darter's link, rather than from sensors of its own."""
    flashing: Flashing = Flashing(routes=())


class Library(_Part):
    """A target whose firmware is someone else's, into which darter's code is linked."""

    name: str
    description: str
    builder: str
    """`module:function`, which takes the configuration, tables, folder and toolchain's name."""


@cache
def _descriptions() -> dict[str, dict[str, Any]]:
    return {
        path.parent.name: tomllib.loads(path.read_text("utf-8"))
        for path in sorted(FOLDER.glob("*/board.toml"))
    }


def target_names() -> list[str]:
    return list(_descriptions())


def board_names() -> list[str]:
    """The boards that take their inputs over the link."""
    targets = map(load_target, _descriptions())
    return [target.name for target in targets if isinstance(target, Board) and target.link]


def load_target(name: str) -> Board | Library:
    if name not in _descriptions():
        raise unknown("board", name, _descriptions())
    fields = _descriptions()[name]
    return (Library if "builder" in fields else Board)(name=name, **fields)


def load_board(name: str) -> Board:
    board = load_target(name)
    if isinstance(board, Library):
        raise InputError(
            f"{name} has no image of its own: darter builds a library for its firmware"
        )
    return board


def check_takes_inputs(name: str) -> None:
    if not load_board(name).link:
        raise InputError(
            f"{name} has a camera of its own, and takes no frames from a host: "
            f"choose from {', '.join(board_names())}"
        )
