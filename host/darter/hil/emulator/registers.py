"""A chip's register map, read from the firmware's registers.h, and the base of its peripherals."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from darter.build.boards import FOLDER

if TYPE_CHECKING:
    from darter.hil.emulator.chip import Chip

_DEFINITION = re.compile(
    r"^#define (\w+) (BASE|IRQ|OFFSET|BITS?|CHOICE)\((\w+)(?:, (\w+))?\)", re.M
)


class RegisterMap:
    """Each definition in some headers under firmware/boards, as an attribute."""

    def __init__(self, *headers: str) -> None:
        self.kinds: dict[str, str] = {}
        for header in headers:
            for name, kind, first, width in _DEFINITION.findall((FOLDER / header).read_text()):
                value = int(first, 0)
                if kind.startswith("BIT"):
                    value = (2 ** int(width or 1) - 1) << value
                self.kinds[name] = kind
                setattr(self, name, value)

    def __getattr__(self, name: str) -> int:
        raise AttributeError(f"{name} is in no registers.h")


def field(value: int, mask: int) -> int:
    return (value & mask) // (mask & -mask)


class Peripheral:
    """Registers that hold what is written, unless a method `read_NAME` or `write_NAME` steps in.

    A write is stored in `values` before its method is called.
    """

    map: ClassVar[RegisterMap]
    prefix: ClassVar[str]
    registers: ClassVar[Mapping[str, int]]
    """By name without the prefix, with their values after a reset."""

    def __init__(self, chip: "Chip", base: int) -> None:
        self.chip, self.base = chip, base
        self.values = dict(self.registers)

    def address(self, name: str) -> int:
        return self.base + int(getattr(self.map, f"{self.prefix}_{name}"))

    def connect(self) -> None:
        """Puts it on the bus. Until then, the firmware may not touch it."""
        hooks = self.chip.machine.hooks
        for name in self.registers:
            stored = partial(self.values.__getitem__, name)
            hooks.readers[self.address(name)] = getattr(self, f"read_{name}", stored)
            hooks.writers[self.address(name)] = self._writer(name)

    def _writer(self, name: str) -> Callable[[int], None]:
        values, then = self.values, getattr(self, f"write_{name}", None)
        if then is None:
            return partial(values.__setitem__, name)

        def write(value: int) -> None:
            values[name] = value
            then(value)

        return write
