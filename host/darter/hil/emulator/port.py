"""An emulated chip's UART, behind the part of pyserial's interface that darter uses."""

from typing import Self

from darter.hil.emulator.chip import Chip


class EmulatedPort:
    """The chip runs within `write` until it has answered, so `read` never has to wait."""

    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.timeout: float | None = None
        self._wire = chip.wire

    @property
    def baudrate(self) -> int:
        return self._wire.baud

    @baudrate.setter
    def baudrate(self, baud: int) -> None:
        self._wire.baud = baud

    @property
    def in_waiting(self) -> int:
        return len(self._wire.to_host)

    def write(self, data: bytes) -> int:
        self._wire.to_chip += data
        self.chip.settle()
        return len(data)

    def read(self, size: int = 1) -> bytes:
        data = bytes(self._wire.to_host[:size])
        del self._wire.to_host[:size]
        return data

    def reset_input_buffer(self) -> None:
        self._wire.to_host.clear()

    def flush(self) -> None:
        """Nothing is ever left to send."""

    def close(self) -> None:
        """There is no device to release."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
