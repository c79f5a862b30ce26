"""The STM32F4 peripherals that darter's drivers use."""

from collections.abc import Callable
from typing import ClassVar

from darter.errors import RunError
from darter.hil.emulator.chip import Cause, Chip
from darter.hil.emulator.registers import Peripheral, RegisterMap, field
from darter.hil.emulator.wire import Uart, to_half

R = RegisterMap("stm32f4/registers.h")

_INTERNAL_HZ = 16e6
_HZ_PER_WAIT_STATE = 30e6
_SOURCE_PLL = 2


class Stm32f4Peripheral(Peripheral):
    map = R
    chip: "Stm32f4"


class Flash(Stm32f4Peripheral):
    prefix = "FLASH"
    registers: ClassVar = {"ACR": 0}


class Rcc(Stm32f4Peripheral):
    prefix = "RCC"
    registers: ClassVar = {
        "CR": 0x83,
        "PLLCFGR": 0x24003010,
        "CFGR": 0,
        "AHB1ENR": 0x100000,
        "APB1ENR": 0,
        "APB2ENR": 0,
        "CSR": 0x0E000000,
    }

    def __init__(self, chip: "Stm32f4", cause: Cause) -> None:
        super().__init__(chip, R.RCC_BASE)
        self.core_hz = self.apb1_hz = self.apb2_hz = self.timer_hz = _INTERNAL_HZ
        self._gated: list[tuple[str, int, Peripheral]] = []
        if cause != "power":
            flags = {"software": R.RCC_CSR_SFTRSTF, "watchdog": R.RCC_CSR_WDGRSTF}
            self.values["CSR"] = R.RCC_CSR_PADRSTF | flags.get(cause, 0)

    def gate(self, register: str, bit: int, peripheral: Peripheral) -> None:
        """The peripheral answers once the firmware has set this bit to give it a clock."""
        self._gated.append((register, bit, peripheral))

    def _open_gates(self, value: int) -> None:
        for register, bit, peripheral in self._gated:
            if self.values[register] & bit:
                peripheral.connect()

    write_AHB1ENR = write_APB1ENR = write_APB2ENR = _open_gates

    def write_CR(self, value: int) -> None:
        value &= ~(R.RCC_CR_HSERDY | R.RCC_CR_PLLRDY)
        if value & R.RCC_CR_HSEON and self.chip.crystal_hz:
            value |= R.RCC_CR_HSERDY
        if value & R.RCC_CR_PLLON and self._pll_hz():
            value |= R.RCC_CR_PLLRDY
        self.values["CR"] = value

    def _pll_hz(self) -> float:
        """0 if the settings are outside the range in which it locks."""
        settings = self.values["PLLCFGR"]
        source = self.chip.crystal_hz if settings & R.RCC_PLLCFGR_PLLSRC else _INTERNAL_HZ
        reference = source / max(1, field(settings, R.RCC_PLLCFGR_PLLM))
        oscillator = reference * field(settings, R.RCC_PLLCFGR_PLLN)
        if not (1e6 <= reference <= 2e6 and 100e6 <= oscillator <= 432e6):
            return 0
        return oscillator / (2 + 2 * field(settings, R.RCC_PLLCFGR_PLLP))

    def write_CFGR(self, value: int) -> None:
        source = field(value, R.RCC_CFGR_SW)
        self.values["CFGR"] = value & ~R.RCC_CFGR_SWS | source << 2
        self.core_hz = self._pll_hz() if source == _SOURCE_PLL else _INTERNAL_HZ
        self.apb1_hz = self.core_hz / 2 ** max(0, field(value, R.RCC_CFGR_PPRE1) - 3)
        self.apb2_hz = self.core_hz / 2 ** max(0, field(value, R.RCC_CFGR_PPRE2) - 3)
        self.timer_hz = min(self.core_hz, 2 * self.apb1_hz)
        wait_states = field(self.chip.flash.values["ACR"], R.FLASH_ACR_LATENCY)
        fastest = (wait_states + 1) * _HZ_PER_WAIT_STATE
        if self.core_hz > min(fastest, 168e6) or self.apb1_hz > 42e6 or self.apb2_hz > 84e6:
            raise RunError("the firmware runs a bus or the flash of the STM32F4 too fast")

    def write_CSR(self, value: int) -> None:
        if value & R.RCC_CSR_RMVF:
            self.values["CSR"] = 0


class Gpio(Stm32f4Peripheral):
    prefix = "GPIO"
    registers: ClassVar = dict.fromkeys(
        ["MODER", "OTYPER", "OSPEEDR", "PUPDR", "IDR", "BSRR", "AFRL", "AFRH"], 0
    )

    def __init__(self, chip: "Stm32f4", letter: str) -> None:
        super().__init__(chip, getattr(R, f"GPIO{letter}_BASE"))
        self.letter = letter
        self._outputs = 0

    def _mode(self, pin: int) -> int:
        return self.values["MODER"] >> 2 * pin & 3

    def function(self, pin: int) -> int | None:
        """The alternate function that a pin has been given."""
        functions = self.values["AFRH"] << 32 | self.values["AFRL"]
        return functions >> 4 * pin & 15 if self._mode(pin) == 2 else None

    def write_MODER(self, value: int) -> None:
        self._outputs = sum(1 << pin for pin in range(16) if self._mode(pin) == 1)

    def write_BSRR(self, value: int) -> None:
        self.chip.drive(f"P{self.letter}{{}}", value >> 16 & self._outputs, False)
        self.chip.drive(f"P{self.letter}{{}}", value & self._outputs, True)


class Timer(Stm32f4Peripheral):
    prefix = "TIM2"
    registers: ClassVar = dict.fromkeys(["CR1", "DIER", "SR", "CNT", "ARR", "CCR1"], 0)
    _started = 0.0

    def write_CR1(self, value: int) -> None:
        self._started = self.chip.now

    def read_CNT(self) -> int:
        if not self.values["CR1"] & R.TIM2_CR1_CEN:
            return 0
        ticks = int((self.chip.now - self._started) * self.chip.rcc.timer_hz)
        return ticks % (self.values["ARR"] + 1)

    def write_CCR1(self, value: int) -> None:
        seconds = (value - self.read_CNT()) % 2**32 / self.chip.rcc.timer_hz
        self.chip.schedule(self, seconds, self._match)

    def _match(self) -> None:
        if self.values["DIER"] & R.TIM2_DIER_CC1IE:
            self.chip.interrupt(R.TIM2_IRQ)


class Watchdog(Stm32f4Peripheral):
    prefix = "IWDG"
    registers: ClassVar = {"KR": 0, "PR": 0, "RLR": 0xFFF}
    _running = False

    def write_KR(self, key: int) -> None:
        self._running |= key == 0xCCCC
        if self._running and key in (0xCCCC, 0xAAAA):
            self.chip.feed_watchdog((4 << self.values["PR"]) * (self.values["RLR"] + 1) / 32e3)

    def write_PR(self, value: int) -> None:
        if self.values["KR"] != 0x5555:
            raise RunError("the firmware set the STM32F4's watchdog without unlocking it")

    write_RLR = write_PR


class Dma(Stm32f4Peripheral):
    """The flags of a controller's streams."""

    prefix = "DMA"
    registers: ClassVar = dict.fromkeys(["LISR", "HISR", "LIFCR", "HIFCR"], 0)

    def __init__(self, chip: "Stm32f4", base: int) -> None:
        super().__init__(chip, base)
        self.streams = [Stream(self, index) for index in range(8)]

    def connect(self) -> None:
        super().connect()
        for stream in self.streams:
            stream.connect()

    def write_LIFCR(self, flags: int) -> None:
        self.values["LISR"] &= ~flags

    def write_HIFCR(self, flags: int) -> None:
        self.values["HISR"] &= ~flags


class Stream(Stm32f4Peripheral):
    """Moves a burst at once, where the chip would move an item for each request."""

    prefix = "DMA"
    registers: ClassVar = dict.fromkeys(["S0CR", "S0NDTR", "S0PAR", "S0M0AR"], 0)

    def __init__(self, dma: Dma, index: int) -> None:
        super().__init__(dma.chip, dma.base + index * (R.DMA_S1CR - R.DMA_S0CR))
        self._flags, self._flags_name = dma.values, "LISR" if index < 4 else "HISR"
        self._complete = R.DMA_LISR_TCIF0 << (0, 6, 16, 22)[index % 4]
        self._item_bytes, self._length = 1, 0
        self.on_start: Callable[[], object] = lambda: None

    def write_S0CR(self, value: int) -> None:
        if value & R.DMA_S0CR_EN:
            if self._flags[self._flags_name] & self._complete:
                raise RunError("the firmware started a DMA stream without clearing its flags")
            self._item_bytes = 1 << field(value, R.DMA_S0CR_PSIZE)
            self._length = self.values["S0NDTR"]
            self.on_start()

    def serves(self, channel: int, register: int, to_peripheral: bool) -> bool:
        """Whether it is running between memory and this peripheral's register."""
        control = self.values["S0CR"]
        return (
            bool(control & R.DMA_S0CR_EN and control & R.DMA_S0CR_MINC)
            and field(control, R.DMA_S0CR_CHSEL) == channel
            and field(control, R.DMA_S0CR_DIR) == to_peripheral
            and self.values["S0PAR"] == register
        )

    @property
    def bytes_left(self) -> int:
        return self.values["S0NDTR"] * self._item_bytes

    @property
    def bytes_to_half(self) -> int:
        return to_half(self.values["S0NDTR"], self._length) * self._item_bytes

    def _advance(self, size: int) -> int:
        values = self.values
        address = values["S0M0AR"] + (self._length - values["S0NDTR"]) * self._item_bytes
        values["S0NDTR"] -= size // self._item_bytes
        if not values["S0NDTR"]:
            self._flags[self._flags_name] |= self._complete
            if values["S0CR"] & R.DMA_S0CR_CIRC:
                values["S0NDTR"] = self._length
            else:
                values["S0CR"] &= ~R.DMA_S0CR_EN
        return address

    def store(self, data: bytes) -> None:
        """From the peripheral to memory: no more than `bytes_left`."""
        self.chip.machine.write(self._advance(len(data)), data)

    def fetch(self) -> bytes:
        """From memory to the peripheral: all that is left."""
        size = self.bytes_left
        return self.chip.machine.read(self._advance(size), size)


class Usart(Stm32f4Peripheral, Uart):
    prefix = "USART"
    registers: ClassVar = {"SR": 0xC0, "BRR": 0, "CR1": 0, "CR3": 0}

    _CHANNEL, _FUNCTION = 4, 7
    # By USART: its DMA controller, and the streams that receive and send.
    _STREAMS: ClassVar = {1: (2, 2, 7), 2: (1, 5, 6), 3: (1, 1, 3)}

    def __init__(self, chip: "Stm32f4", number: int) -> None:
        super().__init__(chip, getattr(R, f"USART{number}_BASE"))
        dma, receiving, sending = self._STREAMS[number]
        self._receiving = chip.dma[dma].streams[receiving]
        self._sending = chip.dma[dma].streams[sending]
        self._sending.on_start = self._send

    def _works(self, direction: int, request: int, pin: str) -> bool:
        return bool(
            self.values["CR1"] & R.USART_CR1_UE
            and self.values["CR1"] & direction
            and self.values["CR3"] & request
            and self.chip.gpio[pin[1]].function(int(pin[2:])) == self._FUNCTION
        )

    def baud(self) -> float:
        divisor = self.values["BRR"]
        if self.values["CR1"] & R.USART_CR1_OVER8:
            divisor = divisor // 16 * 8 + divisor % 8
        rcc = self.chip.rcc
        return (rcc.apb2_hz if self.base == R.USART1_BASE else rcc.apb1_hz) / max(1, divisor)

    def room(self) -> int:
        works = self._works(R.USART_CR1_RE, R.USART_CR3_DMAR, self.chip.receive_pin)
        served = self._receiving.serves(self._CHANNEL, self.base + R.USART_DR, False)
        return self._receiving.bytes_to_half if works and served else 0

    def receive(self, data: bytes) -> None:
        self._receiving.store(data)

    def _send(self) -> None:
        works = self._works(R.USART_CR1_TE, R.USART_CR3_DMAT, self.chip.send_pin)
        if works and self._sending.serves(self._CHANNEL, self.base + R.USART_DR, True):
            self.chip.wire.send(self, self._sending.fetch())


class Stm32f4(Chip):
    """A board says what is wired to the chip, and adds its own peripherals in `attach`."""

    crystal_hz = 0.0
    usart = 1
    send_pin, receive_pin = "PA9", "PA10"

    def attach(self, cause: Cause) -> None:
        self.rcc, self.flash = Rcc(self, cause), Flash(self, R.FLASH_BASE)
        for always_on in (self.rcc, self.flash, Watchdog(self, R.IWDG_BASE)):
            always_on.connect()
        self.gpio = {letter: Gpio(self, letter) for letter in "ABCDE"}
        for letter, port in self.gpio.items():
            self.rcc.gate("AHB1ENR", getattr(R, f"RCC_AHB1ENR_GPIO{letter}EN"), port)
        self.dma = {1: Dma(self, R.DMA1_BASE), 2: Dma(self, R.DMA2_BASE)}
        self.rcc.gate("AHB1ENR", R.RCC_AHB1ENR_DMA1EN, self.dma[1])
        self.rcc.gate("AHB1ENR", R.RCC_AHB1ENR_DMA2EN, self.dma[2])
        self.rcc.gate("APB1ENR", R.RCC_APB1ENR_TIM2EN, Timer(self, R.TIM2_BASE))
        self.wire.uart = usart = Usart(self, self.usart)
        bus = "APB2ENR" if self.usart == 1 else "APB1ENR"
        self.rcc.gate(bus, getattr(R, f"RCC_{bus}_USART{self.usart}EN"), usart)
