"""The MT9V034 image sensor: its register interface, window, binning and frame timing.

Exposure and gain are not modelled: the scene's grey levels come out as they are.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from darter.errors import RunError

Picture = NDArray[np.uint8]

ADDRESS = 0xB8
WIDTH, HEIGHT = 752, 480

_VERSION, _COLUMN, _ROW, _WINDOW_HEIGHT, _WINDOW_WIDTH, _H_BLANK, _V_BLANK, _CONTROL = range(8)
_READ_MODE, _AUTOMATIC, _LOW_BYTE = 0x0D, 0xAF, 0xF0
_SHUTTER, _LONGEST_SHUTTER = 0x0B, 0xAD
_RUNNING = 0x0098, 0x0088  # a mask of the control register, and its value for free-running output
_LEAST_BLANK_CLOCKS = {1: 61, 2: 71, 4: 91}  # by column binning
_LEAST_ROW_CLOCKS = 690


class Mt9v034:
    """`scene` gives, for a time, a picture of any resolution that covers the whole array."""

    def __init__(self) -> None:
        self.scene: Callable[[float], Picture] = lambda time_s: np.full((1, 1), 128, np.uint8)
        self.alive = True
        self.registers = dict(enumerate([0x1324, 1, 4, HEIGHT, WIDTH, 94, 45, 0x0388]))
        self.registers |= {_READ_MODE: 0x0300, _SHUTTER: 480, _LONGEST_SHUTTER: 480, _AUTOMATIC: 3}
        self._received: list[int] = []

    def begin(self, address: int) -> bool:
        """Whether it acknowledges. A write starts with a register's number."""
        if not address & 1:
            self._received = []
        return self.alive and address & ~1 == ADDRESS

    def write(self, byte: int) -> None:
        self._received.append(byte)
        if len(self._received) == 3:
            number, high, low = self._received
            self.registers[number], self._received = high << 8 | low, [number + 1]

    def read(self) -> int:
        """A register's high byte. Its low byte is then that of register 0xF0."""
        value = self.registers.get(self._received[0], 0)
        self.registers[_LOW_BYTE] = value << 8 & 0xFF00
        return value >> 8

    @property
    def running(self) -> bool:
        return self.alive and self.registers[_CONTROL] & _RUNNING[0] == _RUNNING[1]

    def _binning(self) -> tuple[int, int]:
        mode = self.registers[_READ_MODE]
        return 1 << (mode >> 2 & 3), 1 << (mode & 3)

    def timing(self) -> tuple[int, int]:
        """Master clocks in a frame's read-out, and from one frame to the next."""
        values, (across, down) = self.registers, self._binning()
        row = values[_WINDOW_WIDTH] + values[_H_BLANK]
        if row < _LEAST_ROW_CLOCKS or values[_H_BLANK] < _LEAST_BLANK_CLOCKS[across]:
            raise RunError("the firmware gives the MT9V034 too little horizontal blanking")
        rows = values[_WINDOW_HEIGHT] // down
        exposure = values[_LONGEST_SHUTTER if values[_AUTOMATIC] & 1 else _SHUTTER]
        return rows * row, max(rows + values[_V_BLANK], exposure + 1) * row

    def picture(self, time_s: float) -> bytes:
        values, (across, down) = self.registers, self._binning()
        left, top = values[_COLUMN] - 1, values[_ROW] - 4
        width, height = values[_WINDOW_WIDTH], values[_WINDOW_HEIGHT]
        if not (0 <= left <= WIDTH - width and 0 <= top <= HEIGHT - height):
            raise RunError("the firmware puts the MT9V034's window outside its array")
        size = WIDTH // across, HEIGHT // down
        binned = cv2.resize(self.scene(time_s), size, interpolation=cv2.INTER_AREA)
        window = binned[top // down :, left // across :][: height // down, : width // across]
        row_step, column_step = (-1 if values[_READ_MODE] >> bit & 1 else 1 for bit in (4, 5))
        return window[::row_step, ::column_step].tobytes()
