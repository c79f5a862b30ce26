"""An nRF52840 DK, with the cable on UARTE0."""

from typing import ClassVar

from darter.hil.emulator.chip import Cause, Chip
from darter.hil.emulator.machine import ROM
from darter.hil.emulator.registers import Peripheral, RegisterMap
from darter.hil.emulator.wire import Uart, to_half

R = RegisterMap("nrf52840/registers.h")

_PERIPHERAL_HZ = 16e6
_SEND_PIN, _RECEIVE_PIN = 6, 8


class _Peripheral(Peripheral):
    map = R
    chip: "Board"


class Clock(_Peripheral):
    prefix = "CLOCK"
    registers: ClassVar = {"TASKS_HFCLKSTART": 0, "EVENTS_HFCLKSTARTED": 0}

    def write_TASKS_HFCLKSTART(self, value: int) -> None:
        self.values["EVENTS_HFCLKSTARTED"] = 1


class Power(_Peripheral):
    prefix = "POWER"
    registers: ClassVar = {"RESETREAS": 0}
    reasons = 0

    def read_RESETREAS(self) -> int:
        return self.reasons

    def write_RESETREAS(self, cleared: int) -> None:
        self.reasons &= ~cleared


class AccessProtection(_Peripheral):
    prefix = "APPROTECT"
    registers: ClassVar = {"DISABLE": 0}


class Nvmc(_Peripheral):
    prefix = "NVMC"
    registers: ClassVar = {"ICACHECNF": 0}


class Watchdog(_Peripheral):
    prefix = "WDT"
    registers: ClassVar = {"TASKS_START": 0, "CRV": 0xFFFFFFFF, "RR0": 0}

    def write_TASKS_START(self, value: int) -> None:
        self.write_RR0(R.WDT_RR0_RR_RELOAD)

    def write_RR0(self, key: int) -> None:
        if self.values["TASKS_START"] and key == R.WDT_RR0_RR_RELOAD:
            self.chip.feed_watchdog((self.values["CRV"] + 1) / 32768)


class Ppi(_Peripheral):
    prefix = "PPI"
    registers: ClassVar = {"CHENSET": 0, "CH0_EEP": 0, "CH0_TEP": 0}

    def joins(self, event: int, task: int) -> bool:
        ends = self.values["CH0_EEP"], self.values["CH0_TEP"]
        return bool(self.values["CHENSET"] & R.PPI_CHENSET_CH0) and ends == (event, task)


class Timer(_Peripheral):
    prefix = "TIMER"
    registers: ClassVar = (
        {"PRESCALER": 4}
        | dict.fromkeys(
            ["TASKS_START", "TASKS_CAPTURE0", "EVENTS_COMPARE1", "INTENSET", "MODE", "BITMODE"], 0
        )
        | {"CC0": 0, "CC1": 0}
    )
    _started = 0.0
    counted = 0

    @property
    def _hz(self) -> float:
        return _PERIPHERAL_HZ / (1 << self.values["PRESCALER"])

    def _count(self) -> int:
        if not self.values["TASKS_START"]:
            return 0
        timed = int((self.chip.now - self._started) * self._hz)
        bits = (16, 8, 24, 32)[self.values["BITMODE"]]
        return (self.counted if self.values["MODE"] else timed) % (1 << bits)

    def write_TASKS_START(self, value: int) -> None:
        self._started = self.chip.now

    def write_TASKS_CAPTURE0(self, value: int) -> None:
        self.values["CC0"] = self._count()

    def write_CC1(self, value: int) -> None:
        self.chip.schedule(self, (value - self._count()) % 2**32 / self._hz, self._match)

    def _match(self) -> None:
        if self.values["INTENSET"] & R.TIMER_INTENSET_COMPARE1 and self.base == R.TIMER0_BASE:
            self.chip.interrupt(R.TIMER0_IRQ)


class Uarte(_Peripheral, Uart):
    prefix = "UARTE0"
    registers: ClassVar = {
        "PSEL_TXD": 0xFFFFFFFF,
        "PSEL_RXD": 0xFFFFFFFF,
        "BAUDRATE": 0x04000000,
        **dict.fromkeys(["TASKS_STARTRX", "TASKS_STARTTX", "EVENTS_ENDTX", "SHORTS", "ENABLE"], 0),
        **dict.fromkeys(["ERRORSRC", "RXD_PTR", "RXD_MAXCNT", "TXD_PTR", "TXD_MAXCNT"], 0),
    }
    _next = _left = 0

    def _works(self, selector: str, pin: int) -> bool:
        enabled = self.values["ENABLE"] == R.UARTE0_ENABLE_ENABLE_ENABLED
        return enabled and self.values[selector] == pin

    def baud(self) -> float:
        return self.values["BAUDRATE"] * _PERIPHERAL_HZ / 2**32

    def write_TASKS_STARTRX(self, value: int) -> None:
        if self._works("PSEL_RXD", _RECEIVE_PIN):
            self._next, self._left = self.values["RXD_PTR"], self.values["RXD_MAXCNT"]

    def room(self) -> int:
        return to_half(self._left, self.values["RXD_MAXCNT"])

    def receive(self, data: bytes) -> None:
        self.chip.machine.write(self._next, data)
        self._next += len(data)
        self._left -= len(data)
        counter = self.chip.counter
        if self.chip.ppi.joins(self.address("EVENTS_RXDRDY"), counter.address("TASKS_COUNT")):
            counter.counted += len(data)
        if not self._left and self.values["SHORTS"] & R.UARTE0_SHORTS_ENDRX_STARTRX:
            self.write_TASKS_STARTRX(1)

    def write_TASKS_STARTTX(self, value: int) -> None:
        address = self.values["TXD_PTR"]
        in_ram = address >= self.chip.board.ram.origin  # EasyDMA cannot read flash
        if in_ram and self._works("PSEL_TXD", _SEND_PIN):
            self.chip.wire.send(self, self.chip.machine.read(address, self.values["TXD_MAXCNT"]))
            self.values["EVENTS_ENDTX"] = 1


class Port(_Peripheral):
    prefix = "P0"
    registers: ClassVar = {"OUTSET": 0, "OUTCLR": 0, "DIRSET": 0, "PIN_CNF8": 2}
    _outputs = 0

    def write_DIRSET(self, pins: int) -> None:
        self._outputs |= pins

    def write_OUTSET(self, pins: int) -> None:
        self.chip.drive("P0.{:02}", pins & self._outputs, True)

    def write_OUTCLR(self, pins: int) -> None:
        self.chip.drive("P0.{:02}", pins & self._outputs, False)


class Board(Chip):
    def prepare(self) -> None:
        """The UICR, as pyOCD leaves it after unlocking a chip."""
        self.machine.add_memory(R.UICR_BASE, 0x1000, ROM)[:] = b"\xff" * 0x1000
        self.machine.write(
            R.UICR_BASE + R.UICR_APPROTECT, bytes([R.UICR_APPROTECT_PALL_HWDISABLED])
        )

    def attach(self, cause: Cause) -> None:
        power = Power(self, R.POWER_BASE)
        power.reasons = {
            "power": 0,
            "pin": R.POWER_RESETREAS_RESETPIN,
            "software": R.POWER_RESETREAS_SREQ,
            "watchdog": R.POWER_RESETREAS_DOG,
        }[cause]
        self.ppi, self.counter = Ppi(self, R.PPI_BASE), Timer(self, R.TIMER1_BASE)
        self.wire.uart = uarte = Uarte(self, R.UARTE0_BASE)
        for peripheral in (
            *(power, self.ppi, self.counter, uarte),
            Clock(self, R.CLOCK_BASE),
            AccessProtection(self, R.APPROTECT_BASE),
            Nvmc(self, R.NVMC_BASE),
            Watchdog(self, R.WDT_BASE),
            Timer(self, R.TIMER0_BASE),
            Port(self, R.P0_BASE),
        ):
            peripheral.connect()
