"""Calls C functions on an emulated core, and counts what they cost."""

import struct
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from unicorn import arm_const as arm

from darter.build.elf import Elf
from darter.build.toolchain import TOOLCHAINS
from darter.errors import RunError
from darter.hil.emulator._hooks import REGISTERS_ORIGIN
from darter.hil.emulator.machine import ROM, THUMB, Fault, Machine

MAX_CYCLES = 10**10

_MEMORY_BYTES = 16 << 20
_RAM = 0x2000_0000
_STACK, _STACK_BYTES = 0x3000_0000, 1 << 20
_HEAP = 0x3100_0000
_UNUSED_STACK = b"\xa5"

# Code outside the program is not counted, so these two cost the caller nothing.
_STUBS = 0x3F00_0000
_ON_RETURN, _CALLBACK = _STUBS, _STUBS + 2
_STUB_CODE = struct.pack("<3H", 0xBF30, 0x6001, 0x4770)  # wfi; str r1, [r0]; bx lr

_ARGUMENTS = (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2, arm.UC_ARM_REG_R3)

_SCRIPT = f"""
SECTIONS {{
    .text 0x08000000 : {{ *(.text .text.* .rodata .rodata.*) . = ALIGN(4); }}
    . = {_RAM:#x};
    .data : {{ *(.data .data.*) }}
    .bss : {{ *(.bss .bss.* COMMON) end = .; }}
    /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab* .init_array* .fini_array*) }}
}}
"""


class Cost(NamedTuple):
    result: int
    instructions: int
    """Counted exactly. One that an IT block skips counts, since it takes its cycle."""
    cycles: int
    """Estimated."""


class Program:
    """A linked program with its data in place, and no peripherals. No start-up code is run."""

    def __init__(self, elf: Elf, cpu: str) -> None:
        self.elf = elf
        self.flash_bytes = sum(len(piece.data) for piece in elf.pieces)
        start, code = elf.code
        self.machine = machine = Machine(cpu, start, start + len(code))
        self.read, self.write, self.address = machine.read, machine.write, elf.address
        machine.add_memory(elf.origin, _MEMORY_BYTES, ROM)
        if start > _RAM:
            machine.add_memory(start, _MEMORY_BYTES, ROM)
        machine.add_memory(_RAM, start - _RAM if start > _RAM else _MEMORY_BYTES)
        machine.add_memory(_HEAP, _MEMORY_BYTES)
        self._stack = machine.add_memory(_STACK, _STACK_BYTES)
        self._stack[:] = _UNUSED_STACK * _STACK_BYTES
        machine.add_memory(_STUBS, 4096, ROM)
        self.write(_STUBS, _STUB_CODE)
        for piece in elf.pieces:
            self.write(piece.used_at, piece.data)
        self._free = _HEAP

    @classmethod
    def compile(
        cls,
        sources: Sequence[Path],
        entries: Sequence[str],
        cpu: str = "cortex-m4",
        toolchain: str = "zig",
        flags: Sequence[str] = (),
    ) -> Self:
        """Keeps the entries and what they use. GCC links its C library, and zig has none."""
        compiler = TOOLCHAINS[toolchain]
        with tempfile.TemporaryDirectory() as work:
            script, output = Path(work, "program.ld"), Path(work, "program.elf")
            script.write_text("".join(f'EXTERN("{entry}")\n' for entry in entries) + _SCRIPT)
            objects = compiler.compile([Path(s) for s in sources], cpu, flags, Path(work))
            link_flags = ["-T", str(script), f"-Wl,-e,{entries[0]}", *compiler.hosted_libraries]
            compiler.link(objects, cpu, link_flags, output)
            return cls(Elf.load(output), cpu)

    def put(self, data: bytes) -> int:
        """Copies bytes into RAM, aligned to 8, and gives their address."""
        address = self._free
        self.write(address, data)
        self._free += -(-len(data) // 8) * 8
        return address

    def callback(self, listener: Callable[[int], object]) -> tuple[int, int]:
        """A C `void function(void *context, unsigned value)` that tells Python, and its context."""
        context = REGISTERS_ORIGIN + 4 * len(self.machine.hooks.writers)
        self.machine.hooks.writers[context] = listener
        return _CALLBACK | THUMB, context

    def call(self, function: str | int, *arguments: int) -> Cost:
        """Calls a function, by name or address, with integers and pointers."""
        engine, hooks = self.machine.engine, self.machine.hooks
        words = [argument & 0xFFFFFFFF for argument in arguments]
        for register, word in zip(_ARGUMENTS, words, strict=False):
            engine.reg_write(register, word)
        stacked = words[len(_ARGUMENTS) :]
        top = _STACK + _STACK_BYTES - (len(stacked) + 1) // 2 * 8
        self.write(top, struct.pack(f"<{len(stacked)}I", *stacked))
        engine.reg_write(arm.UC_ARM_REG_SP, top)
        engine.reg_write(arm.UC_ARM_REG_LR, _ON_RETURN | THUMB)
        instructions, cycles = hooks.instructions, hooks.cycles
        hooks.deadline = cycles + MAX_CYCLES
        try:
            end = self.machine.run(
                self.address(function) if isinstance(function, str) else function
            )
        except Fault as fault:
            raise RunError(f"a fault in {self.function_at(fault.address)}: {fault}") from None
        if end != _ON_RETURN + 2:
            raise RunError(f"the call stopped in {self.function_at(end)} without returning")
        result = engine.reg_read(arm.UC_ARM_REG_R0)
        return Cost(result, hooks.instructions - instructions, hooks.cycles - cycles)

    @property
    def peak_stack(self) -> int:
        return len(self._stack[:].lstrip(_UNUSED_STACK))

    def function_at(self, address: int) -> str:
        functions = self.elf.functions
        return functions[bisect_right(functions, address, key=lambda f: f.address) - 1].name

    def by_function(self) -> Counter[str]:
        """The instructions run so far. Those of an inlined function count as its caller's."""
        totals: Counter[str] = Counter()
        for address, instructions in self.machine.hooks.by_block().items():
            totals[self.function_at(address)] += instructions
        return totals
