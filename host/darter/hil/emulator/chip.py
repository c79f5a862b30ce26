"""What emulated chips share: booting, sleeping, virtual time, faults, the watchdog and resets."""

import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import partial
from typing import Literal

import unicorn
from unicorn import arm_const as arm

from darter.build.boards import Board
from darter.build.elf import ERASED
from darter.errors import RunError
from darter.hil.emulator.machine import CODE_RAM, NEVER, ROM, Fault, Machine
from darter.hil.emulator.registers import RegisterMap, field
from darter.hil.emulator.wire import Wire

Cause = Literal["power", "pin", "software", "watchdog"]

R = RegisterMap("common/registers.h")

_LONGEST_BURST_S = 0.05
_LONGEST_AWAKE_S = 30.0
_MOST_RESTARTS = 4  # without one sleep between them
_AIRCR_KEY = 0x05FA
_HARD_FAULT_VECTOR = 3
_IRQ_WORDS = 3
_POWER_ON_NOISE = b"\xc3"

# CFSR's IBUSERR, PRECISERR and UNDEFINSTR. Anything else that Unicorn raises counts as UNALIGNED.
_FAULT_STATUS = {
    unicorn.UC_ERR_FETCH_UNMAPPED: 1 << 8,
    unicorn.UC_ERR_FETCH_PROT: 1 << 8,
    unicorn.UC_ERR_READ_UNMAPPED: 1 << 9,
    unicorn.UC_ERR_WRITE_UNMAPPED: 1 << 9,
    unicorn.UC_ERR_WRITE_PROT: 1 << 9,
    unicorn.UC_ERR_INSN_INVALID: 1 << 16,
}
_UNALIGNED = 1 << 24


class _Restart(Exception):
    def __init__(self, cause: Cause) -> None:
        self.cause = cause


class Chip(ABC):
    """A chip with an image in its flash. It runs only within `settle`, `idle` and `reset`.

    Its time is virtual: estimated cycles while awake, and whatever it waits for while asleep.
    """

    def __init__(self, board: Board, image: bytes, baud: int) -> None:
        self.board = board
        code = board.code_ram or board.flash
        self.machine = Machine(board.cpu, code.origin, code.end)
        flash = self.machine.add_memory(board.flash.origin, board.flash.bytes, ROM)
        flash[:] = image.ljust(board.flash.bytes, bytes([ERASED]))
        self.machine.add_memory(board.ram.origin, board.ram.bytes)
        if board.code_ram:
            self.machine.add_memory(code.origin, code.bytes, CODE_RAM)
        self.wire = Wire(baud)
        self.on_pin: Callable[[str, bool], object] = lambda pin, high: None
        """Told when the firmware drives an output, such as the marker."""
        self._hooks = self.machine.hooks
        self._asleep_s = 0.0
        self._next_address = 0
        self._events: dict[Hashable, tuple[float, Callable[[], object]]] = {}
        self.prepare()
        self._fresh_core = self.machine.engine.context_save()
        self.reset("power")

    def prepare(self) -> None:  # noqa: B027
        """Makes what outlasts a reset."""

    @abstractmethod
    def attach(self, cause: Cause) -> None:
        """Makes the peripherals, as they are after a reset."""

    @staticmethod  # noqa: B027
    def attach_arithmetic(machine: Machine) -> None:
        """Makes the peripherals that a brain's own code uses, even when it is called alone."""

    def boot(self) -> tuple[int, int]:
        """The stack pointer and address at which the image starts."""
        origin = self.board.flash.origin
        return self.machine.word(origin), self.machine.word(origin + 4)

    @property
    def instructions(self) -> int:
        return self._hooks.instructions

    @property
    def cycles(self) -> int:
        return self._hooks.cycles

    @property
    def now(self) -> float:
        return self._asleep_s + self._hooks.cycles / self.board.clock_hz

    def interrupt(self, irq: int) -> None:
        self._pending |= 1 << irq

    def drive(self, naming: str, pins: int, high: bool) -> None:
        """Sets the pins in a mask, whose numbers `naming` formats."""
        while pins:
            pin = pins.bit_length() - 1
            pins ^= 1 << pin
            self.on_pin(naming.format(pin), high)

    def schedule(self, key: Hashable, seconds: float, callback: Callable[[], object]) -> None:
        """Calls back after this long, once the core sleeps. It replaces any event of that key."""
        self._events[key] = (self.now + seconds, callback)

    def feed_watchdog(self, seconds: float) -> None:
        """The chip is reset after this long, unless it is fed again."""
        self._starves_at = self.now + seconds
        self._hooks.deadline = self._hooks.cycles + int(seconds * self.board.clock_hz)

    def reset(self, cause: Cause = "pin") -> None:
        self._restart(cause)
        self._run()

    def settle(self) -> None:
        """Runs until the chip has had all of the host's bytes, and sleeps."""
        while self.wire.to_chip:
            self._asleep_s += self.wire.deliver(_LONGEST_BURST_S)
            if self._sleep(until=self.now + _LONGEST_BURST_S):
                self._run()

    def idle(self, seconds: float) -> None:
        """Lets virtual time pass."""
        until = self.now + seconds
        self.settle()
        while self.now < until and self._sleep(until):
            self._run()

    def _sleep(self, until: float) -> bool:
        """Passes time until something wakes the core, and says whether anything did."""
        events = self._events
        while True:
            awake = self._pending & self._enabled
            key = min(events, key=lambda key: events[key][0], default=None)
            due = math.inf if key is None else events[key][0]
            now = self.now
            if awake and due > now:
                return True
            self._asleep_s += max(0.0, min(due, until, self._starves_at) - now)
            if self._starves_at <= min(due, until):
                self._restart("watchdog")
                return True
            if due > max(until, now):
                return False
            events.pop(key)[1]()

    def _run(self) -> None:
        """Runs until the core sleeps."""
        for _ in range(_MOST_RESTARTS):
            try:
                return self._run_to_sleep()
            except _Restart as restart:
                self._restart(restart.cause)
        raise RunError(f"the firmware on the emulated {self.board.name} restarts again and again")

    def _run_to_sleep(self) -> None:
        hooks = self._hooks
        if self._starves_at == math.inf:
            hooks.deadline = hooks.cycles + int(_LONGEST_AWAKE_S * self.board.clock_hz)
        try:
            self._next_address = self.machine.run(self._next_address)
        except Fault as fault:
            self._take(fault)
        if hooks.cycles >= hooks.deadline:
            if self._starves_at == math.inf:
                raise RunError(f"the firmware on the emulated {self.board.name} never sleeps")
            raise _Restart("watchdog")

    def _take(self, fault: Fault) -> None:
        """Enters the hard fault handler. Of the stacked frame, only the address is filled in."""
        machine = self.machine
        frame = (machine.engine.reg_read(arm.UC_ARM_REG_SP) - 32) & ~7
        if self.board.ram.origin <= frame <= self.board.ram.end - 32:
            machine.write(frame, struct.pack("<24xI4x", fault.address))
        machine.engine.context_restore(self._fresh_core)
        machine.engine.reg_write(arm.UC_ARM_REG_SP, frame)
        self._fault_status = _FAULT_STATUS.get(fault.kind, _UNALIGNED)
        try:
            handler = machine.word(self._vectors + 4 * _HARD_FAULT_VECTOR)
            self._next_address = machine.run(handler)
        except Fault:
            raise RunError(f"the emulated {self.board.name} locked up: {fault}") from None

    def _restart(self, cause: Cause) -> None:
        self._hooks.readers.clear()
        self._hooks.writers.clear()
        self._hooks.deadline = NEVER
        self._events.clear()
        self._starves_at = math.inf
        self._enabled = self._pending = self._fault_status = 0
        self._vectors = self.board.flash.origin
        self.wire.uart = None
        if cause == "power":
            self.machine.write(self.board.ram.origin, _POWER_ON_NOISE * self.board.ram.bytes)
        self._attach_core()
        self.attach_arithmetic(self.machine)
        self.attach(cause)
        self.machine.engine.context_restore(self._fresh_core)
        stack, self._next_address = self.boot()
        self.machine.engine.reg_write(arm.UC_ARM_REG_SP, stack)

    def _attach_core(self) -> None:
        readers, writers = self._hooks.readers, self._hooks.writers
        for word in range(_IRQ_WORDS):
            writers[R.PPB_BASE + R.PPB_NVIC_ISER + 4 * word] = partial(self._enable, 32 * word)
            writers[R.PPB_BASE + R.PPB_NVIC_ICPR + 4 * word] = partial(self._dismiss, 32 * word)
        writers[R.PPB_BASE + R.PPB_VTOR] = partial(setattr, self, "_vectors")
        writers[R.PPB_BASE + R.PPB_AIRCR] = self._request_restart
        if self.board.cpu != "cortex-m0plus":
            readers[R.PPB_BASE + R.PPB_CFSR] = lambda: self._fault_status
            writers[R.PPB_BASE + R.PPB_CPACR] = lambda access: None  # Unicorn's FPU is always on

    def _enable(self, first: int, lines: int) -> None:
        self._enabled |= lines << first

    def _dismiss(self, first: int, lines: int) -> None:
        self._pending &= ~(lines << first)

    def _request_restart(self, value: int) -> None:
        if field(value, R.PPB_AIRCR_VECTKEY) == _AIRCR_KEY and value & R.PPB_AIRCR_SYSRESETREQ:
            raise _Restart("software")
