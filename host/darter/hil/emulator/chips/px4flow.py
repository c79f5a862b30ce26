"""The PX4Flow: an STM32F407, the buses to its camera and gyro, and MAVLink on USART3."""

import math
from typing import ClassVar

from darter.hil.emulator.chip import Cause
from darter.hil.emulator.chips._l3gd20 import L3gd20
from darter.hil.emulator.chips._mt9v034 import Mt9v034
from darter.hil.emulator.chips._stm32f4 import Stm32f4
from darter.hil.emulator.registers import Peripheral, RegisterMap, field

R = RegisterMap("stm32f4/registers.h", "px4flow/registers.h")

_CAMERA_PINS = "PA4 PA6 PB6 PB7 PC6 PC7 PE0 PE1 PE4 PE5 PE6"
_PWM_MODE = 6


class _Part(Peripheral):
    map = R
    chip: "Board"

    def wired(self, pins: str, function: int) -> bool:
        ports = self.chip.gpio
        return all(ports[pin[1]].function(int(pin[2:])) == function for pin in pins.split())


class _MasterClock(_Part):
    prefix = "TIM3"
    registers: ClassVar = dict.fromkeys(["CR1", "CCMR2_Output", "CCER", "ARR", "CCR3"], 0)

    @property
    def hz(self) -> float:
        """0 unless the pin toggles at a rate that the image sensor takes."""
        values = self.values
        hz = self.chip.rcc.timer_hz / (values["ARR"] + 1)
        toggles = (
            values["CR1"] & R.TIM3_CR1_CEN
            and values["CCER"] & R.TIM3_CCER_CC3E
            and field(values["CCMR2_Output"], R.TIM3_CCMR2_Output_OC3M) == _PWM_MODE
            and 0 < values["CCR3"] <= values["ARR"]
        )
        return hz if toggles and self.wired("PC8", 2) and 13e6 <= hz <= 27e6 else 0


class _Spi(_Part):
    prefix = "SPI2"
    registers: ClassVar = {"CR1": 0, "SR": 0, "DR": 0}
    _MODE_3_MASTER = R.SPI2_CR1_SPE | R.SPI2_CR1_MSTR | R.SPI2_CR1_CPOL | R.SPI2_CR1_CPHA

    def write_DR(self, byte: int) -> None:
        control = self.values["CR1"]
        hz = self.chip.rcc.apb1_hz / (2 << field(control, R.SPI2_CR1_BR))
        works = control & self._MODE_3_MASTER == self._MODE_3_MASTER and hz <= 10e6
        heard = works and self.wired("PB13 PB14 PB15", 5)
        self.values["DR"] = self.chip.gyro.exchange(byte) if heard else 0xFF
        self.values["SR"] = R.SPI2_SR_RXNE

    def read_DR(self) -> int:
        self.values["SR"] = 0
        return self.values["DR"]


class _I2c(_Part):
    """A master that writes bytes, or reads one."""

    prefix = "I2C2"
    registers: ClassVar = dict.fromkeys(["CR1", "CR2", "DR", "SR1", "SR2", "CCR", "TRISE"], 0)
    _reading = False

    def write_CR1(self, value: int) -> None:
        if value & R.I2C2_CR1_PE and value & R.I2C2_CR1_START:
            self.values["SR1"] = R.I2C2_SR1_SB
        self.values["CR1"] = value & ~(R.I2C2_CR1_START | R.I2C2_CR1_STOP)

    def _reaches_camera(self) -> bool:
        open_drain = self.chip.gpio["B"].values["OTYPER"] >> 10 & 3 == 3
        slow_enough = self.chip.rcc.apb1_hz <= 2 * self.values["CCR"] * 400e3
        return open_drain and slow_enough and self.wired("PB10 PB11", 4) and self.chip.clock.hz > 0

    def write_DR(self, byte: int) -> None:
        status = self.values["SR1"]
        if status & R.I2C2_SR1_SB:
            answered = self._reaches_camera() and self.chip.camera.begin(byte)
            self.values["SR1"] = R.I2C2_SR1_ADDR if answered else R.I2C2_SR1_AF
            self._reading = bool(byte & 1)
        elif not status & (R.I2C2_SR1_ADDR | R.I2C2_SR1_AF):
            self.chip.camera.write(byte)
            self.values["SR1"] = R.I2C2_SR1_BTF

    def read_SR2(self) -> int:
        if self.values["SR1"] & R.I2C2_SR1_ADDR:
            self.values["SR1"] = R.I2C2_SR1_RxNE if self._reading else 0
            self.values["DR"] = self.chip.camera.read() if self._reading else 0
        return 0


class _CameraInterface(_Part):
    """Snapshots alone. One begins with the next frame that the free-running sensor starts."""

    prefix = "DCMI"
    registers: ClassVar = dict.fromkeys(["CR", "RIS", "IER", "ICR"], 0)
    _SNAPSHOT = R.DCMI_CR_CAPTURE | R.DCMI_CR_CM | R.DCMI_CR_ENABLE

    def write_ICR(self, flags: int) -> None:
        self.values["RIS"] &= ~flags

    def write_CR(self, value: int) -> None:
        chip, hz = self.chip, self.chip.clock.hz
        if value == self._SNAPSHOT and hz and self.wired(_CAMERA_PINS, 13):
            reading_s, period_s = (clocks / hz for clocks in chip.camera.timing())
            start_s = math.ceil(chip.now / period_s) * period_s
            chip.schedule(self, start_s + reading_s - chip.now, lambda: self._finish(start_s))

    def _finish(self, exposed_s: float) -> None:
        chip = self.chip
        if not chip.camera.running:
            return
        picture, stream = chip.camera.picture(exposed_s), chip.dma[2].streams[1]
        room = stream.bytes_left if stream.serves(1, self.base + R.DCMI_DR, False) else 0
        if room:
            stream.store(picture[:room])
        self.values["RIS"] |= R.DCMI_RIS_FRAME_RIS | R.DCMI_RIS_OVR_RIS * (len(picture) > room)
        self.values["CR"] &= ~R.DCMI_CR_CAPTURE
        if self.values["RIS"] & self.values["IER"]:
            chip.interrupt(R.DCMI_IRQ)


class _CameraGate(_Part):
    """The one register of the clock controller that other boards have no use for."""

    prefix = "RCC"
    registers: ClassVar = {"AHB2ENR": 0}

    def write_AHB2ENR(self, value: int) -> None:
        if value & R.RCC_AHB2ENR_DCMIEN:
            _CameraInterface(self.chip, R.DCMI_BASE).connect()


class Board(Stm32f4):
    """Give `camera.scene` and `gyro.rate` a world to look at."""

    crystal_hz = 24e6
    usart = 3
    send_pin, receive_pin = "PD8", "PD9"

    def prepare(self) -> None:
        self.camera, self.gyro = Mt9v034(), L3gd20()
        self.on_pin = self._drive

    def _drive(self, pin: str, high: bool) -> None:
        if pin == "PB12":
            self.gyro.select(not high, self.now)

    def attach(self, cause: Cause) -> None:
        super().attach(cause)
        self.clock = _MasterClock(self, R.TIM3_BASE)
        self.rcc.gate("APB1ENR", R.RCC_APB1ENR_TIM3EN, self.clock)
        self.rcc.gate("APB1ENR", R.RCC_APB1ENR_SPI2EN, _Spi(self, R.SPI2_BASE))
        self.rcc.gate("APB1ENR", R.RCC_APB1ENR_I2C2EN, _I2c(self, R.I2C2_BASE))
        _CameraGate(self, R.RCC_BASE).connect()
