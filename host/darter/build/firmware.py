"""Builds a board's firmware around one brain's tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from darter.build import boards, formats, sources
from darter.build.boards import Board, Region
from darter.build.cache import cached
from darter.build.elf import Elf
from darter.build.embed import c_array
from darter.build.image import LABEL_FORMAT, Image, Label, pack_label, seal
from darter.build.stack import CallGraph
from darter.build.toolchain import TOOLCHAINS, Toolchain
from darter.errors import InputError, unknown
from darter.layout import FIRMWARE
from darter.progress import Progress, silent
from darter.tables import Tables

if TYPE_CHECKING:
    from darter.config import Config

_LANGUAGE = ("-std=c11", "-ffreestanding", "-Werror=vla", "-Werror=alloca")
_FAULT_FRAME_BYTES = 108  # the most that the core pushes on a fault, with the FPU's registers
_ALIGNMENT_BYTES = 8
_BUILT_SMALLER = ("dragonfly",)  # which is held to 32 KB; the others are mostly tables

# The linker is told of this much flash and RAM, so that darter can say by how much a model is over.
_ROOMY = 0x0800_0000


@dataclass(frozen=True)
class Firmware:
    board: Board
    elf: Elf

    @cached_property
    def image(self) -> Image:
        return Image.checked(self.board, self.elf.origin, self.elf.flatten())

    @property
    def flash_bytes(self) -> int:
        return self.elf.stored_bytes

    @property
    def ram_bytes(self) -> int:
        """With the stack. What is left over is room for tables that come over the link."""
        return self.elf.address("image_ram_used") - self.board.ram.origin

    @property
    def stack_bytes(self) -> int:
        """The most that any path through the code can use."""
        return self.elf.address("image_stack_top") - self.elf.address("image_stack_limit")

    @property
    def has_slow_tables(self) -> bool:
        """Whether they were too big for RAM, on a board whose flash is too slow to run from."""
        address, ram = self.elf.address("darter_embedded_tables"), self.board.ram
        return self.board.code_ram is not None and not ram.origin <= address < ram.end

    def save(self, folder: Path) -> dict[str, Path]:
        """Writes each format that applies, and gives the files by format."""
        contents = {
            "elf": self.elf.content,
            "bin": self.image.data,
            "hex": formats.to_hex(self.image),
        }
        if self.board.uf2_family:
            contents["uf2"] = formats.to_uf2(self.image, self.board.uf2_family)
        if self.board.px4_board_id is not None:
            contents["px4"] = formats.to_px4(self.image, self.board)
        folder.mkdir(parents=True, exist_ok=True)
        paths = {kind: folder / f"{self.board.name}.{kind}" for kind in contents}
        for kind, path in paths.items():
            path.write_bytes(contents[kind])
        return paths


def build_firmware(
    board_name: str,
    tables: Tables,
    config: "Config | None" = None,
    *,
    toolchain: str = "zig",
    defines: Sequence[str] = (),
    baud: int | None = None,
    progress: Progress = silent,
) -> Firmware:
    """Only a board with generated sources, such as a guard's limits, needs the configuration."""
    board = boards.load_board(board_name)
    if toolchain not in TOOLCHAINS:
        raise unknown("toolchain", toolchain, TOOLCHAINS)
    if baud and baud not in (board.baud, *board.bauds):
        rates = ", ".join(map(str, board.bauds or [board.baud]))
        raise InputError(f"{board.name} cannot run at {baud} baud: choose from {rates}")
    if len(tables.block) > board.flash.bytes:
        raise _too_big(board, "flash for its tables alone", len(tables.block), board.flash)
    if tables.shape.state_bytes + tables.shape.input_bytes > _ROOMY // 2:
        raise _too_big(board, "RAM for its state alone", tables.shape.state_bytes, board.ram)
    generated = resolve_name(board.generator)(config, tables) if board.generator else {}
    label = Label(LABEL_FORMAT, board.name, tables.hash, baud or board.baud)
    recipe = _Recipe(board, tables, label, TOOLCHAINS[toolchain], tuple(defines), generated)

    task = f"Building firmware for {board.name}"
    progress(task, 0, 1)
    firmware = Firmware(board, Elf(cached(recipe.ingredients(), recipe.make)))
    progress(task, 1, 1)
    if firmware.flash_bytes > board.flash.bytes:
        raise _too_big(board, "flash", firmware.flash_bytes, board.flash)
    if firmware.ram_bytes > board.ram.bytes:
        raise _too_big(board, "RAM", firmware.ram_bytes, board.ram)
    return firmware


def _too_big(board: Board, what: str, needed: int, region: Region) -> InputError:
    return InputError(
        f"this model needs {needed:,} bytes of {what}, and {board.name} has {region.bytes:,}"
    )


@dataclass(frozen=True)
class _Recipe:
    board: Board
    tables: Tables
    label: Label
    toolchain: Toolchain
    defines: tuple[str, ...]
    generated: dict[str, str]

    def ingredients(self) -> Iterator[bytes]:
        """Everything that the result depends on, this package's own code included."""
        yield self.tables.block
        yield repr((self.board, self.label, self.defines, self.generated)).encode()
        yield repr(self.toolchain.version()).encode()
        files = [
            *sources.core_sources(self.tables.brain),
            *sources.board_sources(self.board),
            *sorted(FIRMWARE.rglob("*.h")),
            *sorted(FIRMWARE.rglob("*.ld")),
            *sorted(Path(__file__).parent.glob("*.py")),
        ]
        yield from (path.read_bytes() for path in files)

    def make(self, folder: Path) -> bytes:
        objects = self._compile(folder)
        draft = Firmware(self.board, self._link(objects, folder, 0, "flash"))
        deepest, _ = CallGraph(draft.elf).deepest("cortex_m_start")
        stack_bytes = -(-(deepest + _FAULT_FRAME_BYTES) // 8) * 8
        spare = self.board.ram.bytes - draft.ram_bytes - stack_bytes
        in_ram = self.board.code_ram and len(self.tables.block) < spare - _ALIGNMENT_BYTES
        elf = self._link(objects, folder, stack_bytes, "ram" if in_ram else "flash")
        return elf.with_contents(seal(self.board, elf.flatten(), self.label)).content

    def _compile(self, folder: Path) -> list[Path]:
        brain, cpu, shape = self.tables.brain, self.board.cpu, self.tables.shape
        embedded = (
            '#include "common/embedded.h"\n'
            + '__attribute__((section(".tables")))\n'
            + c_array("darter_embedded_tables", self.tables.block)
            + '__attribute__((section(".label"), used))\n'
            + c_array("darter_label", pack_label(self.label))
        )
        for name, text in {"embedded.c": embedded, **self.generated}.items():
            (folder / name).write_text(text, "utf-8")
        facts = {
            "BOARD_NAME": f'"{self.board.name}"',
            "BAUD": self.label.baud,
            "TABLES_BYTES": len(self.tables.block),
            "INPUT_BYTES": shape.input_bytes,
            "OUTPUT_BYTES": shape.output_bytes,
            "STATE_BYTES": shape.state_bytes,
            "WIDTH": shape.width,
            "HEIGHT": shape.height,
        }
        # The core's flags name nothing particular to these tables, so zig reuses its objects.
        core_flags = [
            *_LANGUAGE,
            *self.toolchain.compact_flags,
            *(self.toolchain.smaller_flags if brain in _BUILT_SMALLER else ()),
            *sources.core_flags(brain),
            *(f"-D{d}" for d in self.defines),
        ]
        board_flags = [
            *core_flags,
            f"-I{boards.FOLDER}",
            f"-I{folder}",
            *(f"-D{define}" for define in self.board.defines),
            *(f"-DDARTER_{name}={value}" for name, value in facts.items()),
        ]
        own_sources = [*sources.board_sources(self.board), *sorted(folder.glob("*.c"))]
        return [
            *self.toolchain.compile(own_sources, cpu, board_flags, folder),
            *self.toolchain.compile(sources.core_sources(brain), cpu, core_flags, folder),
        ]

    def _link(self, objects: list[Path], folder: Path, stack_bytes: int, tables_in: str) -> Elf:
        code = self.board.code_ram
        layout = (boards.FOLDER / "common/image.ld").read_text("utf-8")
        script, output = folder / "image.ld", folder / "image.elf"
        script.write_text(
            "MEMORY {\n"
            f"    FLASH : ORIGIN = {self.board.flash.origin:#x}, LENGTH = {_ROOMY:#x}\n"
            f"    RAM : ORIGIN = {self.board.ram.origin:#x}, LENGTH = {_ROOMY:#x}\n"
            + (f"    CODE : ORIGIN = {code.origin:#x}, LENGTH = {code.bytes:#x}\n" if code else "")
            + ("}\n" if code else '}\nREGION_ALIAS("CODE", FLASH);\n')
            + f"image_stack_bytes = {stack_bytes};\n"
            f"image_ram_end = {self.board.ram.end:#x};\n"
            + layout.replace(f".tables_in_{tables_in})", ".tables)"),
            "utf-8",
        )
        # With larger pages, the file's own headers would be loaded below an image's origin.
        flags = ["-T", str(script), "-Wl,-e,cortex_m_start", "-Wl,-z,max-page-size=256"]
        flags += self.toolchain.bare_libraries
        self.toolchain.link(objects, self.board.cpu, flags, output)
        return Elf.load(output)
