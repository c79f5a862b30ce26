"""Table blocks: a brain's quantized weights, as the core reads them and as files hold them."""

import zlib
from pathlib import Path
from typing import Self

from darter import layout
from darter._core import Core
from darter.errors import InputError

MAX_BYTES = 1 << 30

_HEADER = "darter_tables_header"


class Tables:
    """A block that the core's loader has accepted."""

    def __init__(self, block: bytes) -> None:
        self.shape = Core(block).shape
        self.block = block
        header = layout.unpack(_HEADER, block)
        self.brain: str = header["brain"].decode()
        self.hash = int(header["crc"])

    @classmethod
    def wrap(cls, brain: str, version: int, body: bytes) -> Self:
        """Puts the header on a brain's own tables."""
        header = layout.struct(_HEADER)
        fields = {
            "magic": layout.constant("DARTER_TABLES_MAGIC"),
            "bytes": header.itemsize + len(body),
            "format": layout.constant("DARTER_TABLES_FORMAT"),
            "brain_version": version,
            "brain": brain.encode(),
        }
        unchecked = header["magic"].itemsize + header["crc"].itemsize
        fields["crc"] = zlib.crc32(body, zlib.crc32(layout.pack(_HEADER, fields)[unchecked:]))
        return cls(layout.pack(_HEADER, fields) + body)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = Path(path)
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a table block is at most {MAX_BYTES >> 20} MiB")
        try:
            return cls(path.read_bytes())
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.block)

    @property
    def body(self) -> bytes:
        """The brain's own tables."""
        return self.block[layout.struct(_HEADER).itemsize :]
