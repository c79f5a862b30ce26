"""Boards for the tests: the real node in this process, behind a line that can misbehave."""

import os
import pty
import select
import threading
import tty
from contextlib import contextmanager
from functools import cache

import numpy as np

from darter import Config
from darter._node import DesktopBoard
from darter.controller import tables_for
from darter.hil.client import Client
from darter.hil.targets import Target

SMALL = ("--set", "camera.width=21", "--set", "camera.height=21")


@cache
def config_of(side=21):
    return Config.preset("dragonfly").updated({"camera": {"width": side, "height": side}})


@cache
def tables_of(side=21):
    return tables_for(config_of(side))


def speck_frames(count, height=21, width=21):
    """A dark square drifting over a bright sky."""
    frames = np.full((count, height, width), 200, np.uint8)
    size = max(1, min(height, width) // 21)
    for i, frame in enumerate(frames):
        top, left = height // 2 - 3 * size, width // 2 + (i // 3 % 12 - 6) * size
        frame[top : top + 2 * size, left : left + 2 * size] = 20
    return frames


class Line:
    """`up` and `down` get each packet with its number, and return the bytes that arrive."""

    def __init__(self, tables, up=None, down=None, memory=1 << 18):
        self.tables, self.memory = tables, memory
        self.up = up or (lambda number, packet: packet)
        self.down = down or (lambda number, packet: packet)
        self.number = 0
        self.arrived = b""
        self.timeout = None
        self.reboot()

    def reboot(self):
        self.board = DesktopBoard(self.tables.block, self.memory)

    def write(self, packet):
        self.number += 1
        data = self.up(self.number, packet)
        self.board.write(data)
        if self.board.in_waiting:
            self.arrived += self.down(self.number, self.board.read(self.board.in_waiting))

    def read(self, size):
        data, self.arrived = self.arrived[:size], self.arrived[size:]
        return data

    @property
    def in_waiting(self):
        return len(self.arrived)

    def target(self, tables=None, load=False):
        """Its handshake and reset are packets 1 and 2."""
        client = Client(self)
        return Target("line", client, client.identify(), tables or self.tables, load)


class Pty:
    """A real pseudo-terminal. `respond` turns the bytes that it gets into those that it sends."""

    def __init__(self, respond):
        self.master, self.slave = pty.openpty()
        tty.setraw(self.slave)
        self.name = os.ttyname(self.slave)
        self.unplugged = False
        self.respond = respond

    def serve(self):
        while not self.unplugged:
            if select.select([self.master], [], [], 0.01)[0]:
                os.write(self.master, self.respond(os.read(self.master, 1 << 16)))
        os.close(self.master)


@contextmanager
def on_pty(respond):
    port = Pty(respond)
    thread = threading.Thread(target=port.serve)
    thread.start()
    try:
        yield port
    finally:
        port.unplugged = True
        thread.join()
        os.close(port.slave)


def responder(stream):
    def respond(data):
        stream.write(data)
        return stream.read(stream.in_waiting)

    return respond
