"""A Crazyflie on the end of cflib, in darter's axes and units.

Its own axes are x forward, y left and z up, in degrees. Its pitch angle alone is inverted (nose
up is positive, as here), while its pitch rate is not.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from darter.errors import InputError, RunError, needs_extra
from darter.flight._flight import Setpoint

ANSWER_S = 3.0
CONNECT_S = 30.0  # a first connection downloads the lists of variables
HISTORY = 400  # samples kept of each kind

Triple = tuple[float, float, float]

_CAN_BE_ARMED, _CAN_FLY = 0x01, 0x08  # bits of supervisor.info
_LOW_POWER = (3, 4)  # values of pm.state


class Pose(NamedTuple):
    time_s: float
    position: Triple
    attitude: Triple


class Spin(NamedTuple):
    time_s: float
    rate: Triple


class Health(NamedTuple):
    time_s: float
    volts: float
    battery_low: bool
    can_be_armed: bool
    can_fly: bool
    position_variance: float  # m², of the worst axis


def _pose(time_s: float, x: float, y: float, z: float, *angles: float) -> Pose:
    roll, pitch, yaw = map(math.radians, angles)
    return Pose(time_s, (x, -y, -z), (roll, pitch, -yaw))


def _spin(time_s: float, *rates: float) -> Spin:
    x, y, z = map(math.radians, rates)
    return Spin(time_s, (x, -y, -z))


def _health(time_s: float, volts: float, power: int, info: int, *variances: float) -> Health:
    flags = power in _LOW_POWER, bool(info & _CAN_BE_ARMED), bool(info & _CAN_FLY)
    return Health(time_s, volts, *flags, max(variances))


class Vehicle:
    """Made by `connect`. cflib's thread appends to `poses`, `spins` and `healths`."""

    def __init__(self, link: Any) -> None:
        self._link = link
        self.poses: deque[Pose] = deque(maxlen=HISTORY)
        self.spins: deque[Spin] = deque(maxlen=HISTORY)
        self.healths: deque[Health] = deque(maxlen=HISTORY)
        estimates = [f"stateEstimate.{name}" for name in ("x", "y", "z", "roll", "pitch", "yaw")]
        variances = [f"kalman.varP{axis}" for axis in "XYZ"]
        self._subscribe(self.poses, _pose, 10, estimates)
        self._subscribe(self.spins, _spin, 10, ["gyro.x", "gyro.y", "gyro.z"])
        self._subscribe(
            self.healths, _health, 50, ["pm.vbat", "pm.state", "supervisor.info", *variances]
        )

    def _subscribe(
        self, history: deque[Any], read: Callable[..., Any], period_ms: int, names: list[str]
    ) -> None:
        from cflib.crazyflie.log import LogConfig

        def arrived(timestamp: int, values: Mapping[str, float], block: Any) -> None:
            history.append(read(time.perf_counter(), *(values[name] for name in names)))

        block = LogConfig(names[0], period_ms)
        for name in names:
            if self._link.log.toc.get_element_by_complete_name(name) is None:
                raise RunError(f"this Crazyflie does not report {name}: update its firmware")
            block.add_variable(name)
        self._link.log.add_config(block)
        block.data_received_cb.add_callback(arrived)
        block.start()

    def follow(self, setpoint: Setpoint) -> None:
        """cflib picks the packet, and so the sign of yaw, that the firmware's version expects."""
        forward, right, down = setpoint.velocity
        left_deg = -math.degrees(setpoint.yaw_rate)
        self._link.commander.send_velocity_world_setpoint(forward, -right, -down, left_deg)

    def arm(self) -> None:
        """Brushless models wait for this, and then idle their motors."""
        self._link.supervisor.send_arming_request(True)

    def stop_motors(self) -> None:
        self._link.commander.send_stop_setpoint()
        self._link.supervisor.send_arming_request(False)
        self._link.commander.send_notify_setpoint_stop()


def check_uri(uri: str) -> None:
    if uri.partition("://")[0] not in ("radio", "usb", "udp", "tcp"):
        raise InputError(f"a link is a cflib URI such as radio://0/80/2M/E7E7E7E7E7, not {uri!r}")


@contextmanager
def connect(uri: str) -> Iterator[Vehicle]:
    """Opens the one link that is named. It never scans."""
    check_uri(uri)
    with needs_extra("drone"):
        from cflib import crtp
        from cflib.crazyflie import Crazyflie

    logging.getLogger("cflib").setLevel(logging.CRITICAL)  # it logs tracebacks for lost links
    if not crtp.CLASSES:
        crtp.init_drivers()
    link = Crazyflie()
    answered, settled = threading.Event(), threading.Event()
    causes: list[str] = []

    def failed(uri: str, cause: str) -> None:
        causes.append(cause.split("\n\n")[0].replace("\n", ". "))
        answered.set()
        settled.set()

    link.link_established.add_callback(lambda uri: answered.set())
    link.connected.add_callback(lambda uri: settled.set())
    link.connection_failed.add_callback(failed)
    link.connection_lost.add_callback(failed)
    try:
        link.open_link(uri)
        if not (answered.wait(ANSWER_S) and settled.wait(CONNECT_S)) or causes:
            cause = causes[0] if causes else "is it switched on, and at that address?"
            raise RunError(f"no Crazyflie answers at {uri}: {cause}")
        yield Vehicle(link)
    finally:
        link.close_link()
