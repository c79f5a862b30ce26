"""A Raspberry Pi Pico, with the cable on UART0. Of the ROM, only its start of the boot stage."""

from ctypes import c_int32
from functools import partial
from typing import ClassVar

from darter.build.image import boot_stage_crc
from darter.errors import RunError
from darter.hil.emulator.chip import Cause, Chip
from darter.hil.emulator.machine import CODE_RAM, Machine
from darter.hil.emulator.registers import Peripheral, RegisterMap, field
from darter.hil.emulator.wire import Uart, to_half

R = RegisterMap("rp2040/registers.h")

_CRYSTAL_HZ = 12e6
_RING_OSCILLATOR_HZ = 6.5e6
_BANK_5, _BANK_BYTES = 0x2004_1000, 0x1000
_UART_DATA = R.UART0_BASE + R.UART0_UARTDR


class _Peripheral(Peripheral):
    map = R
    chip: "Board"


class Resets(_Peripheral):
    prefix = "RESETS"
    registers: ClassVar = {"RESET": 0x1FFFFFF, "RESET_DONE": 0}

    def write_RESET(self, held: int) -> None:
        released = ~held & ~self.values["RESET_DONE"]
        self.values["RESET_DONE"] = ~held & self.registers["RESET"]
        for bit, peripherals in self.chip.held_in_reset.items():
            if released & bit:
                for peripheral in peripherals:
                    peripheral.connect()


class Crystal(_Peripheral):
    prefix = "XOSC"
    registers: ClassVar = {"CTRL": 0, "STATUS": 0, "STARTUP": 0}

    def write_CTRL(self, value: int) -> None:
        enabled = field(value, R.XOSC_CTRL_ENABLE) == R.XOSC_CTRL_ENABLE_ENABLE
        self.values["STATUS"] = R.XOSC_STATUS_STABLE * enabled

    @property
    def hz(self) -> float:
        return _CRYSTAL_HZ if self.values["STATUS"] else 0


class Pll(_Peripheral):
    prefix = "PLL_SYS"
    registers: ClassVar = {"CS": 1, "PWR": 0x2D, "FBDIV_INT": 0, "PRIM": 0x77000}

    @property
    def _oscillator_hz(self) -> float:
        """0 unless it is on, and within the range in which it locks."""
        reference = self.chip.crystal.hz / field(self.values["CS"], R.PLL_SYS_CS_REFDIV)
        hz = reference * self.values["FBDIV_INT"]
        on = not self.values["PWR"] & (R.PLL_SYS_PWR_PD | R.PLL_SYS_PWR_VCOPD)
        return hz if on and 750e6 <= hz <= 1600e6 else 0

    def read_CS(self) -> int:
        return self.values["CS"] | R.PLL_SYS_CS_LOCK * bool(self._oscillator_hz)

    @property
    def hz(self) -> float:
        if self.values["PWR"] & R.PLL_SYS_PWR_POSTDIVPD:
            return 0
        first = field(self.values["PRIM"], R.PLL_SYS_PRIM_POSTDIV1)
        return self._oscillator_hz / first / field(self.values["PRIM"], R.PLL_SYS_PRIM_POSTDIV2)


class Clocks(_Peripheral):
    prefix = "CLOCKS"
    registers: ClassVar = {
        "CLK_REF_CTRL": 0,
        "CLK_REF_SELECTED": 1,
        "CLK_SYS_CTRL": 0,
        "CLK_SYS_SELECTED": 1,
        "CLK_PERI_CTRL": 0,
    }
    reference_hz = system_hz = _RING_OSCILLATOR_HZ

    def write_CLK_REF_CTRL(self, value: int) -> None:
        source = field(value, R.CLOCKS_CLK_REF_CTRL_SRC)
        self.values["CLK_REF_SELECTED"] = 1 << source
        if source == R.CLOCKS_CLK_REF_CTRL_SRC_XOSC_CLKSRC:
            self.reference_hz = self.chip.crystal.hz

    def write_CLK_SYS_CTRL(self, value: int) -> None:
        from_pll = value & R.CLOCKS_CLK_SYS_CTRL_SRC
        self.values["CLK_SYS_SELECTED"] = 1 << from_pll
        self.system_hz = self.chip.pll.hz if from_pll else self.reference_hz
        if not 0 < self.system_hz <= 133e6:
            raise RunError(f"the firmware runs the RP2040 at {self.system_hz:,.0f} Hz")

    @property
    def peripheral_hz(self) -> float:
        return self.system_hz * bool(self.values["CLK_PERI_CTRL"] & R.CLOCKS_CLK_PERI_CTRL_ENABLE)


class Psm(_Peripheral):
    prefix = "PSM"
    registers: ClassVar = {"WDSEL": 0}


class ChipReset(_Peripheral):
    prefix = "VREG_AND_CHIP_RESET"
    registers: ClassVar = {"CHIP_RESET": 0}


class Watchdog(_Peripheral):
    prefix = "WATCHDOG"
    registers: ClassVar = {"CTRL": 0x7000000, "LOAD": 0, "REASON": 0, "TICK": 0x200}
    tick_hz = 0.0

    def write_TICK(self, value: int) -> None:
        if value & R.WATCHDOG_TICK_ENABLE:
            self.tick_hz = self.chip.clocks.reference_hz / field(value, R.WATCHDOG_TICK_CYCLES)

    def write_LOAD(self, value: int) -> None:
        if self.values["CTRL"] & R.WATCHDOG_CTRL_ENABLE and self.chip.psm.values["WDSEL"]:
            self.chip.feed_watchdog((self.values["LOAD"] & 0xFFFFFF) / 2 / self.tick_hz)

    write_CTRL = write_LOAD


class Timer(_Peripheral):
    prefix = "TIMER"
    registers: ClassVar = {"ALARM0": 0, "TIMERAWL": 0, "DBGPAUSE": 7, "INTR": 0, "INTE": 0}

    def read_TIMERAWL(self) -> int:
        return int(self.chip.now * self.chip.watchdog.tick_hz) % 2**32

    def write_ALARM0(self, value: int) -> None:
        seconds = (value - self.read_TIMERAWL()) % 2**32 / self.chip.watchdog.tick_hz
        self.chip.schedule(self, seconds, self._ring)

    def _ring(self) -> None:
        if self.values["INTE"] & R.TIMER_INTE_ALARM_0:
            self.chip.interrupt(R.TIMER_IRQ_0_IRQ)


class Pins(_Peripheral):
    prefix = "IO_BANK0"
    registers: ClassVar = dict.fromkeys(["GPIO0_CTRL", "GPIO1_CTRL", "GPIO2_CTRL"], 0x1F)


class Pads(_Peripheral):
    prefix = "PADS_BANK0"
    registers: ClassVar = {"GPIO1": 0x56}


class Sio(_Peripheral):
    prefix = "SIO"
    registers: ClassVar = dict.fromkeys(["GPIO_OUT_SET", "GPIO_OUT_CLR", "GPIO_OE_SET"], 0)

    def _drive(self, pins: int, high: bool) -> None:
        if self.chip.pins.values["GPIO2_CTRL"] == R.IO_BANK0_GPIO2_CTRL_FUNCSEL_SIO_2:
            self.chip.drive("GP{}", pins & self.values["GPIO_OE_SET"] & 1 << 2, high)

    def write_GPIO_OUT_SET(self, pins: int) -> None:
        self._drive(pins, True)

    def write_GPIO_OUT_CLR(self, pins: int) -> None:
        self._drive(pins, False)


class Divider:
    """Part of the SIO. The firmware always writes the dividend first."""

    def __init__(self, machine: Machine) -> None:
        self._dividend = self._quotient = self._remainder = 0
        readers, writers = machine.hooks.readers, machine.hooks.writers
        writers[R.SIO_BASE + R.SIO_DIV_UDIVIDEND] = partial(setattr, self, "_dividend")
        writers[R.SIO_BASE + R.SIO_DIV_SDIVIDEND] = partial(setattr, self, "_dividend")
        writers[R.SIO_BASE + R.SIO_DIV_UDIVISOR] = self._divide
        writers[R.SIO_BASE + R.SIO_DIV_SDIVISOR] = self._divide_signed
        readers[R.SIO_BASE + R.SIO_DIV_QUOTIENT] = partial(getattr, self, "_quotient")
        readers[R.SIO_BASE + R.SIO_DIV_REMAINDER] = partial(getattr, self, "_remainder")

    def _divide(self, divisor: int) -> None:
        if not divisor:
            raise RunError("the firmware divided by zero")
        self._quotient, self._remainder = divmod(self._dividend, divisor)

    def _divide_signed(self, divisor: int) -> None:
        dividend, divisor = c_int32(self._dividend).value, c_int32(divisor).value
        self._dividend = abs(dividend)
        self._divide(abs(divisor))
        quotient = self._quotient if (dividend < 0) == (divisor < 0) else -self._quotient
        self._quotient, self._remainder = quotient % 2**32, (dividend - quotient * divisor) % 2**32


class Channel(_Peripheral):
    """Moves a burst at once, where the chip would move an item for each request."""

    prefix = "DMA_CH0"
    registers: ClassVar = dict.fromkeys(
        ["READ_ADDR", "WRITE_ADDR", "TRANS_COUNT", "CTRL_TRIG", "AL1_CTRL", "AL2_WRITE_ADDR_TRIG"],
        0,
    )
    _control = left = 0

    def read_TRANS_COUNT(self) -> int:
        return self.left

    def read_CTRL_TRIG(self) -> int:
        return self._control | R.DMA_CH0_CTRL_TRIG_BUSY * bool(self.left)

    def write_AL1_CTRL(self, control: int) -> None:
        self._control = control

    def write_CTRL_TRIG(self, control: int) -> None:
        self._control = control
        self._start()

    def write_AL2_WRITE_ADDR_TRIG(self, address: int) -> None:
        self.values["WRITE_ADDR"] = address
        self._start()

    def _is(self, request: int, size: int, increments: int) -> bool:
        both = R.DMA_CH0_CTRL_TRIG_INCR_READ | R.DMA_CH0_CTRL_TRIG_INCR_WRITE
        return (
            field(self._control, R.DMA_CH0_CTRL_TRIG_TREQ_SEL) == request
            and 1 << field(self._control, R.DMA_CH0_CTRL_TRIG_DATA_SIZE) == size
            and self._control & both == increments
        )

    def _start(self) -> None:
        values, machine = self.values, self.chip.machine
        self.left = values["TRANS_COUNT"] * (self._control & R.DMA_CH0_CTRL_TRIG_EN)
        if self._is(R.DMA_CH0_CTRL_TRIG_TREQ_SEL_UART0_TX, 1, R.DMA_CH0_CTRL_TRIG_INCR_READ):
            if values["WRITE_ADDR"] == _UART_DATA:
                self.chip.uart.send(machine.read(values["READ_ADDR"], self.left))
                self._finish()
        elif self._is(R.DMA_CH0_CTRL_TRIG_TREQ_SEL_UART0_RX, 1, R.DMA_CH0_CTRL_TRIG_INCR_WRITE):
            if values["READ_ADDR"] == _UART_DATA:
                self.chip.uart.channel = self
        elif self._is(R.DMA_CH0_CTRL_TRIG_TREQ_SEL_PERMANENT, 4, 0) and self.left == 1:
            machine.hooks.writers[values["WRITE_ADDR"]](machine.word(values["READ_ADDR"]))
            self._finish()

    def store(self, data: bytes) -> None:
        self.chip.machine.write(self.values["WRITE_ADDR"], data)
        self.values["WRITE_ADDR"] += len(data)
        self.left -= len(data)
        if not self.left:
            self._finish()

    def _finish(self) -> None:
        self.left = 0
        following = self.chip.channels[field(self._control, R.DMA_CH0_CTRL_TRIG_CHAIN_TO)]
        if following is not self:
            following._start()


class Pl011(_Peripheral, Uart):
    prefix = "UART0"
    registers: ClassVar = {"UARTCR": 0x300} | dict.fromkeys(
        ["UARTRSR", "UARTIBRD", "UARTFBRD", "UARTLCR_H", "UARTDMACR"], 0
    )
    channel: Channel | None = None
    _divisor = 1.0

    def write_UARTRSR(self, value: int) -> None:
        self.values["UARTRSR"] = 0

    def write_UARTLCR_H(self, value: int) -> None:
        """This is what puts a new divisor in force."""
        self._divisor = self.values["UARTIBRD"] + self.values["UARTFBRD"] / 64

    def baud(self) -> float:
        return self.chip.clocks.peripheral_hz / 16 / self._divisor

    def _works(self, direction: int, request: int, pin: str) -> bool:
        return bool(
            self.values["UARTCR"] & R.UART0_UARTCR_UARTEN
            and self.values["UARTCR"] & direction
            and self.values["UARTDMACR"] & request
            and field(self.values["UARTLCR_H"], R.UART0_UARTLCR_H_WLEN) == 3
            and self.chip.pins.values[pin] == R.IO_BANK0_GPIO0_CTRL_FUNCSEL_UART0_TX
        )

    def room(self) -> int:
        if self.channel and self._works(R.UART0_UARTCR_RXE, R.UART0_UARTDMACR_RXDMAE, "GPIO1_CTRL"):
            return to_half(self.channel.left, self.channel.values["TRANS_COUNT"])
        return 0

    def receive(self, data: bytes) -> None:
        if self.channel:
            self.channel.store(data)

    def send(self, data: bytes) -> None:
        if self._works(R.UART0_UARTCR_TXE, R.UART0_UARTDMACR_TXDMAE, "GPIO0_CTRL"):
            self.chip.wire.send(self, data)


class Board(Chip):
    @staticmethod
    def attach_arithmetic(machine: Machine) -> None:
        Divider(machine)

    def prepare(self) -> None:
        self.machine.add_memory(_BANK_5, _BANK_BYTES, CODE_RAM)
        self.machine.add_memory(R.SSI_BASE, _BANK_BYTES)

    def boot(self) -> tuple[int, int]:
        stage = self.machine.read(self.board.flash.origin, self.board.boot_stage_bytes)
        if boot_stage_crc(stage[:-4]) != stage[-4:]:
            raise RunError("the RP2040's ROM would not start this image: its boot stage is damaged")
        address = _BANK_5 + _BANK_BYTES - len(stage)
        self.machine.write(address, stage)
        self.machine.write(R.SSI_BASE, bytes(_BANK_BYTES))
        return address, address

    def attach(self, cause: Cause) -> None:
        self.crystal, self.pll = Crystal(self, R.XOSC_BASE), Pll(self, R.PLL_SYS_BASE)
        self.clocks, self.psm = Clocks(self, R.CLOCKS_BASE), Psm(self, R.PSM_BASE)
        self.watchdog, self.pins = Watchdog(self, R.WATCHDOG_BASE), Pins(self, R.IO_BANK0_BASE)
        self.wire.uart = self.uart = Pl011(self, R.UART0_BASE)
        stride = R.DMA_CH1_READ_ADDR - R.DMA_CH0_READ_ADDR
        self.channels = [Channel(self, R.DMA_BASE + stride * index) for index in range(12)]
        self.held_in_reset: dict[int, list[Peripheral]] = {
            R.RESETS_RESET_DMA: list(self.channels),
            R.RESETS_RESET_IO_BANK0: [self.pins],
            R.RESETS_RESET_PADS_BANK0: [Pads(self, R.PADS_BANK0_BASE)],
            R.RESETS_RESET_PLL_SYS: [self.pll],
            R.RESETS_RESET_TIMER: [Timer(self, R.TIMER_BASE)],
            R.RESETS_RESET_UART0: [self.uart],
        }
        self.watchdog.values["REASON"] = R.WATCHDOG_REASON_TIMER * (cause == "watchdog")
        history = ChipReset(self, R.VREG_AND_CHIP_RESET_BASE)
        history.values["CHIP_RESET"] = (
            R.VREG_AND_CHIP_RESET_CHIP_RESET_HAD_RUN
            if cause == "pin"
            else R.VREG_AND_CHIP_RESET_CHIP_RESET_HAD_POR
        )
        always_on = (self.crystal, self.clocks, self.psm, self.watchdog, history)
        for peripheral in (*always_on, Resets(self, R.RESETS_BASE), Sio(self, R.SIO_BASE)):
            peripheral.connect()
