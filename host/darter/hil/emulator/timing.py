"""Cycles estimated from the instruction timing tables in Arm's Technical Reference Manuals.

Memory is taken to have no wait states. Where a table gives a range, the middle is used.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from darter.build.thumb import Instruction


class Timing(NamedTuple):
    cycles: Callable[[Iterable[Instruction]], int]
    """Of straight-line code, without the cost of a jump at its end."""
    jump_cycles: int
    """What refilling the pipeline adds whenever the next instruction is not the one in line."""


_MULTIPLE = ("ldm", "stm", "push", "pop", "vldm", "vstm", "vpush", "vpop")
_M4_SLOW = (
    (("ldrd", "strd", "vmla", "vmls", "vnmla", "vnmls", "vfma", "vfms", "vfnm"), 3),
    (("tbb", "tbh", "vldr", "vstr"), 2),
    (("sdiv", "udiv"), 7),  # 2 to 12, by the operands
    (("vdiv", "vsqrt"), 14),
)


def _cortex_m4(instructions: Iterable[Instruction]) -> int:
    total, loaded = 0, ""
    for instruction in instructions:
        name = instruction.name
        first, _, rest = instruction.operands.partition(",")
        slow = next((cycles for names, cycles in _M4_SLOW if name.startswith(names)), 0)
        if name.startswith(_MULTIPLE):
            total += 1 + instruction.words_moved
        elif slow:
            total += slow
        elif name.startswith(("ldr", "str")):
            # An access overlaps the load before it, unless that load gives it its address. A store
            # to a constant offset goes through the write buffer.
            overlaps = loaded and loaded not in rest
            buffered = name.startswith("str") and (
                ("#" in rest and "lsl" not in rest) or "," not in rest
            )
            total += 1 if overlaps or buffered else 2
        else:
            total += 1
        loaded = first if name.startswith("ldr") and not slow else ""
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
