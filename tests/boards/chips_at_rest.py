"""Stand-ins for a chip that waits to be flashed. Once started, it runs what its flash holds."""

import struct
from functools import reduce
from operator import xor

from darter.build.boards import load_board
from darter.build.image import Image
from darter.hil.emulator import open_image

ACK, NACK = b"\x79", b"\x1f"
SECTOR_KB = [16, 16, 16, 16, 64, 128, 128, 128, 128, 128, 128, 128]


class RestingChip:
    def __init__(self, name):
        self.board = load_board(name)
        self.origin = self.board.flash.origin
        self.flash = bytearray(b"\xff" * self.board.flash.bytes)
        self.words = {self.board.flashing.chip_id.address: self.board.flashing.chip_id.value}
        self.stuck_at = None
        self.port = None

    def put(self, address, data):
        self.flash[address - self.origin : address - self.origin + len(data)] = data

    def put_program(self, address):
        self.put(address, struct.pack("<II", 0x20010000, address + 0x199) + bytes(600))

    def read(self, address, size):
        if not 0 <= address - self.origin < len(self.flash):
            return struct.pack("<I", self.words.get(address, 0xFFFFFFFF))
        return bytes(self.flash[address - self.origin : address - self.origin + size])

    def program(self, address, data):
        """As in real flash, this can only clear bits."""
        self.put(
            address, bytes(a & b for a, b in zip(self.read(address, len(data)), data, strict=True))
        )
        if self.stuck_at is not None:
            self.flash[self.stuck_at] = 0xFF

    def start(self):
        self.port = open_image(
            self.board, Image.checked(self.board, self.origin, bytes(self.flash))
        )

    def respond(self, data):
        if self.port is None:
            return b""
        self.port.write(data)
        return self.port.read(self.port.in_waiting)


class Stm32Rom(RestingChip):
    """Speaks the USART protocol of ST's AN3155."""

    def __init__(self):
        super().__init__("stm32f405")
        self.product, self.protected, self.erased = 0x413, False, []
        self._heard, self._said = bytearray(), bytearray()
        self._serving = self._serve()

    def respond(self, data):
        if self.port:
            return super().respond(data)
        self._heard += data
        next(self._serving)
        said, self._said = bytes(self._said), bytearray()
        return said

    def _take(self, count):
        while len(self._heard) < count:
            yield
        taken = bytes(self._heard[:count])
        del self._heard[:count]
        return taken

    def _address(self):
        field = yield from self._take(5)
        assert reduce(xor, field) == 0
        self._said += ACK
        return int.from_bytes(field[:4])

    def _serve(self):
        assert (yield from self._take(1)) == b"\x7f"
        self._said += ACK
        while True:
            command, complement = yield from self._take(2)
            if command ^ complement != 0xFF or (self.protected and command != 0x02):
                self._said += NACK
                continue
            self._said += ACK
            yield from getattr(self, f"_command_{command:02x}")()

    def _command_02(self):
        self._said += b"\x01" + self.product.to_bytes(2) + ACK
        yield from ()

    def _command_11(self):
        address = yield from self._address()
        count, _ = yield from self._take(2)
        self._said += ACK + self.read(address, count + 1)

    def _command_21(self):
        assert (yield from self._address()) == self.origin
        self.start()

    def _command_31(self):
        address = yield from self._address()
        [count] = yield from self._take(1)
        data = yield from self._take(count + 2)
        assert reduce(xor, data, count) == 0
        self.program(address, data[:-1])
        self._said += ACK

    def _command_44(self):
        count = int.from_bytes((yield from self._take(2))) + 1
        self.erased = list(struct.unpack(f">{count}Hx", (yield from self._take(2 * count + 1))))
        for sector in self.erased:
            self.put(
                self.origin + 1024 * sum(SECTOR_KB[:sector]), b"\xff" * 1024 * SECTOR_KB[sector]
            )
        self._said += ACK
