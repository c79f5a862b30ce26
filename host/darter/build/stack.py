"""An upper bound on a program's stack, from its machine code.

A function's frame is all that it ever pushes or reserves. A call through a pointer may reach any
function whose address appears in the program, except one that was itself reached that way.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from darter.build import thumb
from darter.build.elf import Elf
from darter.errors import RunError

_BRANCH = re.compile(r"(bl?|cbn?z)(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(\.w)?")
_RESERVE = re.compile(r"sp, (?:sp, )?#(\w+)")
_STORE_AND_RESERVE = re.compile(r"\[sp, #-(\w+)\]!")
_LITERAL = re.compile(r"(\w+), \[pc, #(\w+)\]")


@dataclass
class Function:
    name: str
    frame_bytes: int = 0
    callees: set[int] = field(default_factory=set)
    calls_pointer: bool = False


class CallGraph:
    def __init__(self, elf: Elf) -> None:
        self._elf = elf
        self._origin, self._code = elf.code
        self.functions = {symbol.address: Function(symbol.name) for symbol in elf.functions}
        self._starts = sorted(self.functions)
        self._low_halves: dict[int, set[int]] = defaultdict(set)
        self._high_halves: dict[int, set[int]] = defaultdict(set)
        for start, end in self._code_spans():
            code = self._code[start - self._origin : end - self._origin]
            self._read(thumb.decode(code, start))
        stored = self._code + elf.initial_data
        pointers = set(np.frombuffer(stored, "<u4", len(stored) // 4).tolist()) | {
            high << 16 | low
            for owner, highs in self._high_halves.items()
            for high in highs
            for low in self._low_halves[owner]
        }
        self._pointed_at = frozenset(start for start in self._starts if start | 1 in pointers)

    def _code_spans(self) -> list[tuple[int, int]]:
        """The assembler marks where code ($t) and data ($d) begin."""
        marks = {s.address: s.name[:2] for s in self._elf.symbols if s.name[:2] == "$d"}
        marks |= {s.address: "$t" for s in self._elf.symbols if s.name[:2] == "$t" or s.is_function}
        end = self._origin + len(self._code)
        for function in self._elf.functions:
            if function.bytes:  # the padding after it would read as branches
                marks.setdefault(function.address + function.bytes, "$d")
        places = sorted(place for place in marks if self._origin <= place < end)
        spans = zip(places, [*places[1:], end], strict=True)
        return [span for span in spans if marks[span[0]] == "$t"]

    def _owner(self, address: int) -> int:
        return self._starts[bisect_right(self._starts, address) - 1]

    def _read(self, code: list[thumb.Instruction]) -> None:
        owner = self._owner(code[0].address) if code else self._starts[0]
        function = self.functions[owner]
        literals: dict[str, int] = {}
        for instruction in code:
            address, _, name, operands = instruction
            function.frame_bytes += _reserved(instruction, literals)
            literals.pop(operands.partition(",")[0], None)
            if name == "ldr" and (match := _LITERAL.fullmatch(operands)):
                place = (address + 4 & ~3) + int(match[2], 0) - self._origin
                literals[match[1]] = int.from_bytes(
                    self._code[place : place + 4], "little", signed=True
                )
            elif name.startswith(("movw", "movt")):
                halves = self._low_halves if name.startswith("movw") else self._high_halves
                halves[owner].add(int(operands.partition("#")[2], 0))
            elif name.startswith(("blx", "bx")):
                function.calls_pointer |= operands != "lr"
            elif match := _BRANCH.fullmatch(name):
                target = int(operands.partition("#")[2], 0)
                if self._owner(target) != owner or (target == owner and match[1] == "bl"):
                    function.callees.add(self._owner(target))

    def deepest(self, entry: str) -> tuple[int, tuple[str, ...]]:
        """The bound in bytes, and the chain of calls that gives it."""
        under_way: set[tuple[int, frozenset[int]]] = set()

        @cache
        def depth(address: int, reachable: frozenset[int]) -> tuple[int, tuple[str, ...]]:
            function = self.functions[address]
            if (address, reachable) in under_way:
                raise RunError(f"{function.name} is recursive, so the stack has no bound")
            under_way.add((address, reachable))
            below = [depth(callee, reachable) for callee in function.callees]
            if function.calls_pointer:
                below += [depth(callee, reachable - {callee}) for callee in reachable]
            size, chain = max(below, default=(0, ()))
            return function.frame_bytes + size, (function.name, *chain)

        start = self._elf.address(entry)
        return depth(start, self._pointed_at - {start})


def _reserved(instruction: thumb.Instruction, literals: dict[str, int]) -> int:
    """The bytes by which an instruction lowers the stack pointer."""
    name, operands = instruction.name, instruction.operands
    if name.startswith(("push", "vpush")):
        return 4 * instruction.words_moved
    if name.startswith("sub") and (match := _RESERVE.fullmatch(operands)):
        return int(match[1], 0)
    if match := _STORE_AND_RESERVE.search(operands):
        return int(match[1], 0)
    if name == "add" and operands.startswith("sp, "):  # how the M0+ makes a large frame
        return max(0, -literals.get(operands.rpartition(" ")[2], 0))
    return 0
