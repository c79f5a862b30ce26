"""One flight of a Crazyflie from a laptop. However it ends, the guard lands the vehicle first."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from darter._core import Command, decode_command, encode_sense
from darter.config import Config
from darter.flight._flight import Flight, Setpoint
from darter.flight.crazyflie import Pose, Spin, Triple, Vehicle
from darter.flight.keyboard import Keyboard
from darter.flight.plan import pack_plan
from darter.hil.recorder import Recorder
from darter.hil.sources.base import Item, Sample

SEND_S = 0.01
WAIT_FOR_OPERATOR_S = 60.0

Sent = Callable[[float, Setpoint, Pose], None]
"""Told of each setpoint, with the seconds since the start and the latest pose. It may not raise."""


def mean_rate(spins: Sequence[Spin], start_s: float, end_s: float) -> Triple:
    """The body's mean rate over an interval. The latest sample holds until the next."""
    times_s, rates = zip(*spins, strict=True)
    moments = start_s + (np.arange(8) + 0.5) / 8 * (end_s - start_s)
    x, y, z = (float(np.interp(moments, times_s, axis).mean()) for axis in zip(*rates, strict=True))
    return x, y, z


class Eye:
    """Gives each new frame to the brain, with the gyro's readings from when it was taken."""

    def __init__(
        self, frames: Iterator[Item], vehicle: Vehicle, recorder: Recorder, delay_s: float
    ) -> None:
        self._frames, self._vehicle, self._recorder = frames, vehicle, recorder
        self._delay_s = delay_s
        self._data, self._taken_s = b"", 0.0

    def look(self) -> Command | None:
        """Waits only briefly. A receiver that has lost its signal repeats its last picture, so a
        frame that is the same as the one before does not count."""
        sample = next(self._frames)
        if not isinstance(sample, Sample) or sample.data == self._data or not sample.captured_s:
            return None
        before_s, self._taken_s = self._taken_s, sample.captured_s - self._delay_s
        interval_s, self._data = min(self._taken_s - before_s, 1.0), sample.data
        spins = self._vehicle.spins.copy()
        while len(spins) > 1 and spins[1].time_s < before_s:
            spins.popleft()
        rate = mean_rate(spins, self._taken_s - interval_s, self._taken_s)
        reply = self._recorder.feed(sample._replace(sense=encode_sense(rate, interval_s)))
        return decode_command(reply.output)


class Session:
    """On a dry run everything is worked out and reported, and the vehicle is sent nothing."""

    def __init__(
        self, config: Config, vehicle: Vehicle, keyboard: Keyboard, sent: Sent, dry_run: bool
    ) -> None:
        self._vehicle, self._keyboard, self._sent = vehicle, keyboard, sent
        self._dry_run = dry_run
        self._flight = Flight(pack_plan(config), sole=True)
        self._start_s = self._sent_s = time.perf_counter()
        keyboard.read()  # what was typed ahead is no enable
        self._setpoint = self._flight.step(self._start_s, enable=False)
        self._pose, self._spin = vehicle.poses[-1], vehicle.spins[-1]
        self._armed_s: float | None = None
        self._asked_to_arm = False
        self._stopped_by: str | None = None

    def fly(self, look: Callable[[], Command | None]) -> dict[str, Any]:
        try:
            while not self._over:
                self._step(look())
        finally:
            self._stopped_by = self._stopped_by or (None if self._over else "error")
            try:
                while not self._over:
                    time.sleep(SEND_S / 2)
                    self._step(None)
            finally:
                if not self._dry_run:
                    self._vehicle.stop_motors()
        return {
            "flew": self._armed_s is not None,
            "flight_s": time.perf_counter() - self._armed_s if self._armed_s else 0.0,
            "reason": self._stopped_by or self._setpoint.reason,
        }

    def stop(self, cause: str) -> None:
        """Lands as though the enable had been released."""
        self._stopped_by = self._stopped_by or cause

    @property
    def _over(self) -> bool:
        if self._stopped_by == "motors_cut" or (self._stopped_by and self._dry_run):
            return True
        done = self._armed_s is not None or self._stopped_by is not None
        return done and not self._setpoint.armed

    def _step(self, command: Command | None) -> None:
        vehicle, orders, now_s = self._vehicle, self._keyboard.read(), time.perf_counter()
        pose, spin, health = vehicle.poses[-1], vehicle.spins[-1], vehicle.healths[-1]
        if orders.kill:
            self._stopped_by = "motors_cut"
            return
        if orders.quit or health.battery_low:
            self.stop("interrupted" if orders.quit else "battery_low")
        if self._armed_s is None and now_s > self._start_s + WAIT_FOR_OPERATOR_S:
            self.stop("never_armed")
        moved, before = pose is not self._pose, self._setpoint
        self._setpoint = self._flight.step(
            now_s,
            command=command,
            gyro=spin is not self._spin,
            position=pose.position if moved else None,
            attitude=pose.attitude if moved else None,
            enable=False if self._stopped_by else orders.enable,
            sticks=orders.sticks,
            following=health.can_fly or self._dry_run,
        )
        self._pose, self._spin = pose, spin
        if self._setpoint.armed and self._armed_s is None:
            self._armed_s = now_s
        changed = (self._setpoint.state, self._setpoint.reason) != (before.state, before.reason)
        if changed or now_s >= self._sent_s + SEND_S:
            self._sent_s = now_s
            if not self._dry_run:
                self._send(self._setpoint)
            self._sent(now_s - self._start_s, self._setpoint, pose)

    def _send(self, setpoint: Setpoint) -> None:
        if setpoint.armed:
            self._vehicle.follow(setpoint)
        elif setpoint.state == "arming" and setpoint.reason == "not_following":
            if not self._asked_to_arm:
                self._vehicle.arm()
            self._asked_to_arm = True
        elif setpoint.state == "disarmed" and self._asked_to_arm:
            self._vehicle.stop_motors()
            self._asked_to_arm = False
