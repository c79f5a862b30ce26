"""The guard's C on a bench: every input can be cut, and a point follows its setpoints."""

import ctypes
from collections import deque

import numpy as np

from darter import Config, layout
from darter.flight.plan import pack_plan

ONE = layout.constant("DARTER_FLIGHT_ONE")
STATES, REASONS = layout.enum("darter_state"), layout.enum("darter_reason")
GOT = {
    name.removeprefix("DARTER_GOT_").lower(): bit
    for name, bit in layout.constants().items()
    if name.startswith("DARTER_GOT_")
}
STEADY = ("frame", "gyro", "position", "attitude", "enable", "following")
SETPOINT = layout.struct("darter_setpoint")


def memory():
    """Room for any one of the flight structs."""
    return (ctypes.c_uint64 * 256)()


def plan_of(mode="intercept", **guard):
    return pack_plan(Config().updated({"mode": mode, "guard": guard, "body": {"speed_mps": 3}}))


def altered(plan, **fields):
    record = np.frombuffer(bytearray(plan), layout.struct("darter_plan"))
    for name, value in fields.items():
        record[name] = value
    return record.tobytes()


class Rig:
    def __init__(self, native, plan=None, sole=False, time_us=0, step_us=20_000, late_s=0.0):
        self.native, self.guard = native, memory()
        self.allowed = native.darter_guard_start(self.guard, plan or plan_of(), int(sole))
        self.time_us, self.step_us = time_us, step_us
        self.position = np.array([0.0, 0.0, 0.0 if sole else -1.0])
        self.yaw, self.sticks = 0.0, (0, 0, 0, 0)
        self.wish = (0.0, 0.0, 0.0, 0.0)
        self.tracking, self.prey_radius = False, 1.0
        self.inputs = np.zeros((), layout.struct("darter_inputs"))
        self.on_their_way = deque([np.zeros(3)] * round(late_s * 1e6 / step_us))

    def step(self, cut=(), add=()):
        self.time_us += self.step_us
        inputs = self.inputs
        inputs["time_us"] = self.time_us % 2**32
        inputs["got"] = sum(GOT[name] for name in {*STEADY, *add} - {*cut})
        inputs["command"]["tracking"] = self.tracking
        inputs["command"]["prey_radius"] = self.prey_radius * 256
        inputs["position"] = self.position * ONE
        inputs["attitude"][2] = self.yaw * ONE
        inputs["sticks"] = np.multiply(self.sticks, ONE)
        self.native.darter_guard_sense(self.guard, inputs.tobytes())
        wish = (np.array(self.wish) * ONE).astype(np.int32).tobytes()
        self.read(self.native.darter_guard_steer(self.guard, wish))
        self.on_their_way.append(self.velocity)
        self.position += self.on_their_way.popleft() * self.step_us / 1e6

    def read(self, address):
        setpoint = np.frombuffer(ctypes.string_at(address, SETPOINT.itemsize), SETPOINT)[0]
        self.velocity = setpoint["motion"]["velocity"] / ONE
        self.yaw_rate = setpoint["motion"]["yaw_rate"] / ONE
        self.state, self.reason = STATES[setpoint["state"]], REASONS[setpoint["reason"]]

    @property
    def still(self):
        return not self.velocity.any() and not self.yaw_rate

    def run(self, seconds, **changes):
        """Gives the states passed through."""
        states = []
        for _ in range(round(seconds * 1e6 / self.step_us)):
            self.step(**changes)
            states += [self.state] * (self.state not in states[-1:])
        return states

    def until(self, state, **changes):
        """Gives the seconds that it took."""
        start_us = self.time_us
        while self.state != state:
            self.step(**changes)
            assert self.time_us - start_us < 60e6, f"still {self.state}, not {state}"
        return (self.time_us - start_us) / 1e6

    def release(self):
        self.step(cut=["enable"], add=["release"])

    def reach(self, state):
        """Gets to a state by the usual way, moving if it is one that moves."""
        self.release()
        if state in ("arming", "takeoff", "watching"):
            self.until(state)
        elif state != "disarmed":
            self.until("watching")
            self.tracking, self.wish = True, (0.6, 0.3, -0.1, 1.0)
            self.run(0.4)
        if state == "manual":
            self.sticks = (1, 0, 0, 0)
            self.run(0.2, add=["sticks"])
        elif state in ("hover", "landing"):
            self.prey_radius = 50
            self.until(state)
        if state in ("takeoff", "watching", "landing"):
            self.run(0.2)
        assert self.state == state
        return self
