"""Cycles estimated from the instruction timing tables in Arm's Technical Reference Manuals.

Memory is taken to have no wait states. Where a table gives a range, the middle is used.
"""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

from darter.build.thumb import Instruction


class Timing(NamedTuple):
    cycles: Callable[[Iterable[Instruction]], int]
    """Of straight-line code, without the cost of a jump at its end."""
    jump_cycles: int
    """What refilling the pipeline adds whenever the next instruction is not the one in line."""


_MULTIPLE = ("ldm", "stm", "push", "pop", "vldm", "vstm", "vpush", "vpop")
_WRITE_NO_ADDRESS = (*_MULTIPLE, "ldrd", "str", "cmp", "cmn", "tst", "teq")
_M4_SLOW = (
    (("ldrd", "strd", "vmla", "vmls", "vnmla", "vnmls", "vfma", "vfms", "vfnm"), 3),
    (("tbb", "tbh"), 3),
    (("vldr", "vstr"), 2),
    (("sdiv", "udiv"), 7),  # 2 to 12, by the operands
    (("vdiv", "vsqrt"), 14),
)


def _m4_access(instruction: Instruction, before: Instruction | None) -> int:
    """A single load or store."""
    address = re.findall(r"[a-z]\w+", instruction.operands.partition("[")[2])
    # A store to a constant offset goes through the write buffer.
    cycles = 1 if instruction.name.startswith("str") and len(address) == 1 else 2
    if before is None or before.name.startswith(_WRITE_NO_ADDRESS):
        return cycles
    needs_result = before.operands.partition(",")[0] in address
    if before.name.startswith("ldr"):
        return cycles if needs_result else 1  # it overlaps that load
    return cycles + needs_result  # nothing forwards a sum to the address


def _cortex_m4(instructions: Iterable[Instruction]) -> int:
    total = 0
    for before, instruction in pairwise([None, *instructions]):
        assert instruction is not None
        name = instruction.name
        if name.startswith(_MULTIPLE):
            total += 1 + instruction.words_moved
        elif slow := [cycles for names, cycles in _M4_SLOW if name.startswith(names)]:
            total += slow[0]
        else:
            total += _m4_access(instruction, before) if name.startswith(("ldr", "str")) else 1
    return total


def _cortex_m0plus(instructions: Iterable[Instruction]) -> int:
    """With the single-cycle multiplier, which the RP2040 has."""
    total = 0
    for instruction in instructions:
        name = instruction.name
        if name.startswith(_MULTIPLE):
            total += 1 + instruction.words_moved
        elif name in ("dmb", "dsb", "isb", "mrs", "msr"):
            total += 3
        else:
            total += 2 if name.startswith(("ldr", "str")) or name == "bl" else 1
    return total


TIMINGS = {
    "cortex-m4": Timing(_cortex_m4, jump_cycles=2),
    "cortex-m0plus": Timing(_cortex_m0plus, jump_cycles=1),
}
