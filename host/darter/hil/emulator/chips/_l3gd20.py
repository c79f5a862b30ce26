"""The L3GD20 gyro: its SPI commands, data rate, ranges, zero-rate offset, noise and FIFO."""

import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

_WHO_AM_I, _CTRL1, _CTRL4, _CTRL5, _FIFO_CTRL, _FIFO_SRC = 0x0F, 0x20, 0x23, 0x24, 0x2E, 0x2F
_OUTPUTS = range(0x28, 0x2E)
_READ, _INCREMENT, _POWER_AND_AXES, _FIFO_ON = 0x80, 0x40, 0x0F, 0x40
_STREAM_MODE = 2
_FIFO_SAMPLES = 32
_DEGREES_PER_COUNT = (0.00875, 0.0175, 0.07, 0.07)  # per second, by range
_OFFSET_DEG = np.array([9.0, -14.0, 5.0])  # within the data sheet's zero-rate level
_NOISE_DEG = 0.3  # 0.03°/s/√Hz over 100 Hz


class L3gd20:
    """`rate` gives, for a time, rad/s about the chip's own x, y and z."""

    def __init__(self) -> None:
        self.rate: Callable[[float], Sequence[float]] = lambda time_s: (0, 0, 0)
        self.alive = True
        self._registers = {_WHO_AM_I: 0xD4, _CTRL1: 0x07, _CTRL4: 0, _CTRL5: 0, _FIFO_CTRL: 0}
        self._fifo: deque[bytes] = deque(maxlen=_FIFO_SAMPLES)
        self._latest = bytes(len(_OUTPUTS))
        self._sampled_s = 0.0
        self._noise = np.random.default_rng(0)
        self._selected = False
        self._command: int | None = None

    def select(self, selected: bool, time_s: float) -> None:
        self._selected, self._command = selected, None
        if self._registers[_CTRL1] & _POWER_AND_AXES != _POWER_AND_AXES:
            self._sampled_s = time_s
        interval_s = 1 / (95 << (self._registers[_CTRL1] >> 6))
        while self._sampled_s + interval_s <= time_s:
            self._sampled_s += interval_s
            self._sample()

    def _sample(self) -> None:
        degrees = np.multiply(self.rate(self._sampled_s), 180 / math.pi)
        degrees += _OFFSET_DEG + self._noise.normal(0, _NOISE_DEG, 3)
        counts = degrees / _DEGREES_PER_COUNT[self._registers[_CTRL4] >> 4 & 3]
        self._latest = np.rint(counts).clip(-32768, 32767).astype("<i2").tobytes()
        if self._registers[_CTRL5] & _FIFO_ON and self._registers[_FIFO_CTRL] >> 5 == _STREAM_MODE:
            self._fifo.append(self._latest)

    def exchange(self, byte: int) -> int:
        """A line that nothing drives reads as ones."""
        command = self._command
        if command is None or not (self._selected and self.alive):
            self._command = byte
            return 0xFF
        self._command = command + bool(command & _INCREMENT)
        if command & _READ:
            return self._read(command & 0x3F)
        self._registers[command & 0x3F] = byte
        return 0xFF

    def _read(self, number: int) -> int:
        waiting = len(self._fifo)
        if number == _FIFO_SRC:
            return min(waiting, 31) | (waiting == 0) << 5 | (waiting == _FIFO_SAMPLES) << 6
        if number not in _OUTPUTS:
            return self._registers.get(number, 0)
        sample = self._fifo[0] if waiting else self._latest
        if waiting and number == _OUTPUTS[-1]:
            self._fifo.popleft()
        return sample[number - _OUTPUTS[0]]
