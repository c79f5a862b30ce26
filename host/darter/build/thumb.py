"""Thumb machine code, decoded by Capstone."""

from typing import NamedTuple

from darter.errors import needs_extra

with needs_extra("firmware"):
    import capstone


class Instruction(NamedTuple):
    address: int
    bytes: int
    name: str
    operands: str

    @property
    def words_moved(self) -> int:
        """By an instruction with a list of registers."""
        registers = self.operands.partition("{")[2].split(", ")
        return sum(2 if register.startswith("d") else 1 for register in registers)


def decode(code: bytes, address: int) -> list[Instruction]:
    decoder = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
    decoder.skipdata = True
    return [Instruction(*fields) for fields in decoder.disasm_lite(code, address)]
