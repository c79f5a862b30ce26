"""A Crazyflie on a loopback port, as far as cflib can tell.

It works in the firmware's own axes (x forward, y left, z up, degrees), with the signs found in
crtp_commander_generic.c and kalman_core.c, and knows nothing of darter's.
"""

import socket
import struct
import threading
import time

PARAM, MEMORY, LOG, SETPOINT, SUPERVISOR, PLATFORM, LINK = 2, 4, 5, 7, 9, 13, 15
TYPES = {"f": 7, "H": 2, "b": 4}
LEGACY_VELOCITY, VELOCITY = 1, 8
CAN_BE_ARMED, CAN_FLY = 1, 8


def wait_for(condition):
    deadline = time.perf_counter() + 10
    while not condition():
        assert time.perf_counter() < deadline
        time.sleep(0.0005)


class MockCrazyflie(threading.Thread):
    def __init__(self, protocol=12):
        super().__init__(daemon=True)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(0.001)
        self.uri = f"udp://127.0.0.1:{self.socket.getsockname()[1]}"
        self.protocol, self.silent, self.closed = protocol, False, False
        self.values = {f"stateEstimate.{n}": 0.0 for n in ("x", "y", "z", "roll", "pitch", "yaw")}
        self.values |= {f"gyro.{axis}": 0.0 for axis in "xyz"}
        self.values |= {f"kalman.varP{axis}": 1e-4 for axis in "XYZ"}
        self.values |= {"pm.vbat": 4.1, "pm.state": 0, "supervisor.info": CAN_FLY}
        self.formats = {"pm.state": "b", "supervisor.info": "H"}
        self.clock = time
        self.blocks, self.schedule = {}, {}
        self.setpoint = (0, 0, 0, 0)
        self.setpoints, self.orders = [], []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.closed = True
        self.join()
        self.socket.close()

    def run(self):
        last_s = 0
        while not self.closed:
            try:
                packet, self.peer = self.socket.recvfrom(64)
                self.take(packet[0] >> 4, packet[0] & 3, packet[1:])
                continue
            except TimeoutError:
                pass
            now_s = self.clock.perf_counter()
            for name, rate in zip(("x", "y", "z", "yaw"), self.setpoint, strict=True):
                self.values[f"stateEstimate.{name}"] += rate * (now_s - last_s)
            last_s = now_s
            self.report(now_s)

    def send(self, port, channel, data):
        if not self.silent:
            self.socket.sendto(bytes([port << 4 | channel]) + bytes(data), self.peer)

    def report(self, now_s):
        for block, (period_s, due_s) in self.schedule.items():
            if now_s >= due_s:
                self.schedule[block] = period_s, now_s + period_s * 0.99
                names = self.blocks[block]
                layout = "<" + "".join(self.formats.get(name, "f") for name in names)
                data = struct.pack(layout, *(self.values[name] for name in names))
                self.send(LOG, 2, bytes([block, 0, 0, 0]) + data)

    def take(self, port, channel, data):
        answers = {
            (LINK, 0): data,
            (LINK, 1): b"Bitcraze Crazyflie",
            (PLATFORM, 1): [0, self.protocol],
            (MEMORY, 0): [1, 0],
            (PARAM, 0): struct.pack("<BHI", 3, 0, 0),
        }
        if (port, channel) in answers:
            self.send(port, channel, answers[port, channel])
        elif port == LOG:
            self.send(port, channel, self.settle_block(data) if channel else self.describe(data))
        elif port == SETPOINT:
            self.take_setpoint(channel, data)
        elif port in (SUPERVISOR, PLATFORM) and data[0] == 1:
            self.orders.append("arm" if data[1] else "disarm")
            self.values["supervisor.info"] = CAN_FLY if data[1] else CAN_BE_ARMED

    def describe(self, request):
        if request[0] == 3:
            return struct.pack("<BHI", 3, len(self.values), 1)
        name = list(self.values)[request[1]]
        kind = TYPES[self.formats.get(name, "f")]
        return request[:3] + bytes([kind]) + name.replace(".", "\0").encode() + b"\0"

    def settle_block(self, request):
        order, block = request[0], request[1] if len(request) > 1 else 0
        if order == 6:
            indices = [index for _, index in struct.iter_unpack("<BH", request[2:])]
            self.blocks[block] = [list(self.values)[index] for index in indices]
        elif order == 3:
            self.schedule[block] = request[2] / 100, 0
        return [order, block, 0]

    def take_setpoint(self, channel, data):
        if channel == 0 and data[0] in (VELOCITY, LEGACY_VELOCITY):
            *velocity, yaw_rate = struct.unpack("<4f", data[1:])
            self.setpoint = (*velocity, yaw_rate if data[0] == VELOCITY else -yaw_rate)
            self.setpoints.append(self.setpoint)
        else:
            self.setpoint = (0, 0, 0, 0)
            self.orders.append("notify" if channel else "stop")
