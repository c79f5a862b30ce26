"""A Cortex-M core in Unicorn, with memory, registers that Python answers for, and counters."""

import ctypes
import mmap
from typing import NoReturn

import unicorn
from unicorn import arm_const as arm
from unicorn.unicorn_py3.unicorn import Uc, UcError, uclib

from darter.build import thumb
from darter.errors import RunError, unknown
from darter.hil.emulator._hooks import REGISTERS_ORIGIN, Hooks
from darter.hil.emulator.timing import TIMINGS

THUMB = 1
NEVER = 2**63

# Stores to memory that may hold code are many times slower, so ordinary RAM may not.
RAM = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
ROM = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
CODE_RAM = RAM | ROM

# The M0+ has the M0's instructions.
_MODELS = {"cortex-m4": arm.UC_CPU_ARM_CORTEX_M4, "cortex-m0plus": arm.UC_CPU_ARM_CORTEX_M0}


class Fault(Exception):
    """The core met something on which real silicon takes a hard fault."""

    def __init__(self, error: UcError, address: int) -> None:
        super().__init__(f"{error} near {address:#010x}")
        self.kind: int = error.errno
        self.address = address


class Machine:
    """It starts with no memory. Only the code between two addresses is counted."""

    def __init__(self, cpu: str, code_start: int, code_end: int) -> None:
        if cpu not in _MODELS:
            raise unknown("emulated CPU", cpu, _MODELS)
        # With UC_MODE_MCLASS, Unicorn would run a Cortex-M33 whatever the model.
        self.engine = Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self.engine.ctl_set_cpu_model(_MODELS[cpu])
        self.engine.ctl_exits_enabled(True)
        self._regions: list[tuple[int, int, mmap.mmap]] = []
        timing = TIMINGS[cpu]

        def measure(address: int, size: int) -> tuple[int, int]:
            block = thumb.decode(self.read(address, size), address)
            return len(block), timing.cycles(block)

        stop = ctypes.cast(uclib.uc_emu_stop, ctypes.c_void_p).value or 0
        code_bytes = code_end - code_start
        self.hooks = Hooks(stop, code_start, code_bytes, timing.jump_cycles, measure, _no_register)
        self._connect_hooks()

    def _connect_hooks(self) -> None:
        """Unicorn's Python classes take only Python callbacks, so this goes beneath them."""
        on_block, on_read, on_write, context = map(ctypes.c_void_p, self.hooks.addresses)
        engine, wide = self.engine._uch, ctypes.c_uint64
        handle, everywhere = ctypes.byref(ctypes.c_size_t()), (wide(1), wide(0))
        failed = uclib.uc_hook_add(
            engine, handle, unicorn.UC_HOOK_BLOCK, on_block, context, *everywhere
        ) or uclib.uc_mmio_map(
            engine, REGISTERS_ORIGIN, 2**32 - REGISTERS_ORIGIN, on_read, context, on_write, context
        )
        if failed:
            raise UcError(failed)

    def add_memory(self, origin: int, size: int, access: int = RAM) -> mmap.mmap:
        memory = mmap.mmap(-1, size)
        pointer = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        self.engine.mem_map_ptr(origin, size, access, pointer)
        self._regions.append((origin, origin + size, memory))
        return memory

    def _locate(self, address: int, size: int) -> tuple[mmap.mmap, slice]:
        for start, end, memory in self._regions:
            if start <= address and address + size <= end:
                return memory, slice(address - start, address - start + size)
        raise RunError(f"the emulated chip has no {size} bytes of memory at {address:#010x}")

    def read(self, address: int, size: int) -> bytes:
        memory, span = self._locate(address, size)
        return memory[span]

    def write(self, address: int, data: bytes) -> None:
        memory, span = self._locate(address, len(data))
        memory[span] = data

    def word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 4), "little")

    def run(self, address: int) -> int:
        """Runs until the core sleeps or reaches the hooks' deadline. Gives the next address."""
        try:
            self.engine.emu_start(address | THUMB, 0)
        except UcError as error:
            raise Fault(error, self.engine.reg_read(arm.UC_ARM_REG_PC)) from None
        if failure := self.hooks.error:
            self.hooks.error = None
            raise failure
        return int(self.engine.reg_read(arm.UC_ARM_REG_PC))


def _no_register(address: int) -> NoReturn:
    raise RunError(
        f"the firmware used a register at {address:#010x} that the emulated chip lacks, "
        "or whose peripheral is switched off"
    )
