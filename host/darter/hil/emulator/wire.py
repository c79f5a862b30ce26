"""The cable between a host and an emulated chip's UART."""

from abc import ABC, abstractmethod

BITS_PER_BYTE = 10
_TOLERANCE = 0.03  # of the baud rate, beyond which a receiver misreads


def to_half(left: int, length: int) -> int:
    """The items from here to the middle or the end of a ring, whichever comes first."""
    return left - length // 2 if left > length // 2 else left


class Uart(ABC):
    """A chip's end of the cable."""

    @abstractmethod
    def baud(self) -> float:
        """As its clock and divisor make it."""

    @abstractmethod
    def room(self) -> int:
        """How many bytes it takes before the core should have a turn; 0 if it is not receiving."""

    @abstractmethod
    def receive(self, data: bytes) -> None:
        """Takes no more bytes than it has room for."""


class Wire:
    def __init__(self, baud: int) -> None:
        self.baud = baud
        self.to_chip, self.to_host = bytearray(), bytearray()
        self.uart: Uart | None = None

    def _as_heard(self, data: bytes, uart: Uart) -> bytes:
        if abs(uart.baud() / self.baud - 1) <= _TOLERANCE:
            return data
        return bytes(byte | 0xF8 for byte in data)

    def send(self, uart: Uart, data: bytes) -> None:
        """From the chip to the host."""
        if uart is self.uart:
            self.to_host += self._as_heard(data, uart)

    def deliver(self, within_s: float) -> float:
        """Hands the chip one burst of the host's bytes, and gives the time that they took."""
        room = self.uart.room() if self.uart else 0
        count = min(room or len(self.to_chip), int(within_s * self.baud / BITS_PER_BYTE) + 1)
        burst = bytes(self.to_chip[:count])
        del self.to_chip[:count]
        if self.uart and room:
            self.uart.receive(self._as_heard(burst, self.uart))
        return len(burst) * BITS_PER_BYTE / self.baud
