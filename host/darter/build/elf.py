"""What darter reads from a linked ELF file, and the bytes that it writes into one."""

import io
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from darter.errors import needs_extra

with needs_extra("firmware"):
    from elftools.elf.elffile import ELFFile


ERASED = 0xFF


class Symbol(NamedTuple):
    name: str
    address: int
    bytes: int
    is_function: bool


class Piece(NamedTuple):
    """Bytes that are stored at one address, and that the program uses at another or the same."""

    stored_at: int
    used_at: int
    file_offset: int
    data: bytes


class Elf:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self._file = ELFFile(io.BytesIO(content))

    @classmethod
    def load(cls, path: Path) -> "Elf":
        return cls(path.read_bytes())

    @cached_property
    def pieces(self) -> list[Piece]:
        return sorted(
            Piece(segment["p_paddr"], segment["p_vaddr"], segment["p_offset"], segment.data())
            for segment in self._file.iter_segments("PT_LOAD")
            if segment["p_filesz"]
        )

    @property
    def origin(self) -> int:
        return self.pieces[0].stored_at

    @property
    def stored_bytes(self) -> int:
        return self.pieces[-1].stored_at + len(self.pieces[-1].data) - self.origin

    @cached_property
    def code(self) -> tuple[int, bytes]:
        """The address and bytes of the code and its constants, where the program runs them."""
        section = self._file.get_section_by_name(".text")
        assert section is not None
        return section["sh_addr"], section.data()

    @property
    def initial_data(self) -> bytes:
        section = self._file.get_section_by_name(".data")
        return section.data() if section else b""

    def flatten(self) -> bytes:
        """What goes into flash, from the origin on."""
        flat = bytearray([ERASED]) * self.stored_bytes
        for piece in self.pieces:
            start = piece.stored_at - self.origin
            flat[start : start + len(piece.data)] = piece.data
        return bytes(flat)

    def with_contents(self, flat: bytes) -> "Elf":
        """The same file, with other bytes for flash."""
        content = bytearray(self.content)
        for piece in self.pieces:
            start, length = piece.stored_at - self.origin, len(piece.data)
            content[piece.file_offset : piece.file_offset + length] = flat[start : start + length]
        return Elf(bytes(content))

    @cached_property
    def symbols(self) -> list[Symbol]:
        """By address. A function's is that of its first instruction, without the Thumb bit."""
        found = []
        for table in self._file.iter_sections("SHT_SYMTAB"):
            for entry in table.iter_symbols():  # type: ignore[attr-defined]
                is_function = entry["st_info"]["type"] == "STT_FUNC"
                address = entry["st_value"] & ~int(is_function)
                found.append(Symbol(entry.name, address, entry["st_size"], is_function))
        return sorted(found, key=lambda symbol: symbol.address)

    @cached_property
    def functions(self) -> list[Symbol]:
        return [symbol for symbol in self.symbols if symbol.is_function]

    @cached_property
    def _addresses(self) -> dict[str, int]:
        return {symbol.name: symbol.address for symbol in self.symbols}

    def address(self, name: str) -> int:
        return self._addresses[name]
