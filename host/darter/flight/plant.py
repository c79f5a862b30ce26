"""A trial on the quadrotor: pixels, brain, course, guard, and then rotorpy's Crazyflie."""

import math
import zlib
from collections import Counter, deque
from typing import TYPE_CHECKING, Any

import numpy as np

from darter import layout
from darter._core import Command, decode_command
from darter.config import Config
from darter.errors import InputError
from darter.flight import limits
from darter.flight._flight import Flight, Setpoint
from darter.flight.plan import pack_plan
from darter.flight.quadrotor import LONGEST_STEP_S, Quadrotor
from darter.sim.geometry import Floats, attitude
from darter.sim.trial import Outcome, Trial

if TYPE_CHECKING:
    from darter.hunt.loop import Pilot

# The vehicle's estimate of its own pose, which is all that the guard gets.
ESTIMATE_DELAY_S = 0.01
ESTIMATE_NOISE = (0.005,) * 6  # m and rad

ROOM_BEHIND_M = 0.25  # between the start of a trial and the margin of the largest fence
SETTLING_S = 1.0
AT_REST_MPS = 0.05
LONGEST_STOP_S = 5.0

_NOTHING_SEEN = decode_command(bytes(layout.struct("darter_command").itemsize))


def _arena(config: Config) -> tuple[Config, Floats]:
    """The configuration with the trials' fence, and where in that fence they start."""
    limits.check(config)
    guard = config.guard
    if guard.simulate_fence:
        return config, np.array([*guard.centre_m, -guard.takeoff_m])
    side = layout.constant("DARTER_MAX_FENCE_M")
    widest = config.updated({"guard": {"fence_m": (side,) * 3, "centre_m": (0, 0)}})
    return widest, np.array([guard.margin_m + ROOM_BEHIND_M - side / 2, 0, -side / 2])


class GuardedQuadrotor:
    """The guard and the vehicle, with the delays between them and a record of the extremes."""

    def __init__(self, config: Config, seed: int = 0) -> None:
        config, self.start = _arena(config)
        self.quadrotor = Quadrotor()
        self._flight = Flight(pack_plan(config))
        self._noise = np.random.default_rng(seed)
        self._steps = math.ceil(round(1 / config.camera.fps / LONGEST_STEP_S, 6))
        self._step_s = 1 / config.camera.fps / self._steps
        self._centre, self._fence = config.guard.centre_m, config.guard.fence_m
        self.time_s = 0.0
        self.setpoint = self._flight.step(self.time_s, enable=False)
        self._sent = self._delay_line(self.setpoint, config.body.delay_s)
        self._poses = self._delay_line(self._pose(), ESTIMATE_DELAY_S)
        self.fence_room_m = math.inf
        self.top_speed_mps = self.top_tilt = 0.0

    def _delay_line(self, first: Any, seconds: float) -> deque[Any]:
        length = round(seconds / self._step_s) + 1
        return deque([first] * length, length)

    def _pose(self) -> Floats:
        return np.concatenate([self.start + self.quadrotor.position, self.quadrotor.attitude])

    def arm(self) -> None:
        """Holds the enable for as long as arming takes, with the vehicle not yet following."""
        for _ in range(round(layout.constant("DARTER_ARMING_US") / 1e6 / self._step_s) + 3):
            self._guard(_NOTHING_SEEN, True, following=False)

    def _guard(self, command: Command | None, gyro: bool, following: bool) -> Setpoint:
        self.time_s += self._step_s
        estimate = (self._poses[0] + self._noise.standard_normal(6) * ESTIMATE_NOISE).tolist()
        return self._flight.step(
            self.time_s,
            command=command,
            gyro=gyro,
            position=estimate[:3],
            attitude=estimate[3:],
            enable=True,
            following=following,
        )

    def advance(self, command: Command | None, gyro: bool, following: bool = True) -> Floats:
        """Flies for one frame, and gives the mean body rate. None means that no frame came."""
        rate = np.zeros(3)
        for _ in range(self._steps):
            self.setpoint = self._guard(command, gyro, following)
            command, gyro = None, False
            self._sent.append(self.setpoint)
            self.quadrotor.fly(self._sent[0].velocity, self._sent[0].yaw_rate, self._step_s)
            self._poses.append(self._pose())
            self._measure(*self._poses[-1].tolist()[:5])
            rate += self.quadrotor.body_rate / self._steps
        return rate

    def _measure(self, x: float, y: float, z: float, roll: float, pitch: float) -> None:
        self.fence_room_m = min(
            self.fence_room_m,
            self._fence[0] / 2 - abs(x - self._centre[0]),
            self._fence[1] / 2 - abs(y - self._centre[1]),
            self._fence[2] + z,
            math.inf if self.setpoint.state in ("landing", "disarmed") else -z,
        )
        self.top_speed_mps = max(self.top_speed_mps, self.quadrotor.speed)
        self.top_tilt = max(self.top_tilt, math.acos(math.cos(roll) * math.cos(pitch)))

    def come_to_rest(self) -> None:
        """Frames stop, which is the harshest way for a flight to end."""
        end_s = self.time_s + LONGEST_STOP_S
        while self.time_s < end_s and (
            self.setpoint.state in ("watching", "flying") or self.quadrotor.speed > AT_REST_MPS
        ):
            self.advance(None, False)


def _run_up(vehicle: GuardedQuadrotor, config: Config) -> Floats:
    """Reaches cruising speed, and gives the place that will be the trial's origin.

    A collision course is laid for a body that leaves the origin at full speed when the watch
    ends. From a standing start the ball would miss of its own accord.
    """
    speed = config.body.speed_mps
    if speed > config.guard.speed_mps:
        raise InputError(
            f"collision courses are laid for body.speed_mps = {speed:g}, and the guard allows "
            f"{config.guard.speed_mps:g}: make guard.speed_mps at least as high"
        )
    end_s = vehicle.time_s + speed / config.guard.acceleration_mps2 + SETTLING_S
    while vehicle.time_s < end_s:
        vehicle.advance(_NOTHING_SEEN, True)
    if vehicle.quadrotor.speed < 0.9 * speed:
        raise InputError(f"this fence is too short to meet a collision course at {speed:g} m/s")
    ahead = vehicle.quadrotor.speed * config.scene.watch_s
    return np.asarray(vehicle.quadrotor.position + np.array([ahead, 0, 0]))


def fly_trial(config: Config, trial: Trial, pilot: "Pilot") -> dict[str, Any]:
    """Flies a trial to its end and then to rest, with the camera fixed to the body.

    The result is what `trial.outcome` does not say.
    """
    if not config.gyro.present:
        raise InputError("the guard does not fly without a gyro: leave gyro.present true")
    vehicle = GuardedQuadrotor(config, zlib.crc32(trial.spheres[0].tobytes()))
    quadrotor, avoiding = vehicle.quadrotor, config.mode == "avoid"
    vehicle.arm()
    origin = _run_up(vehicle, config) if avoiding else np.zeros(3)
    trial.body.place(quadrotor.position - origin, attitude(*quadrotor.attitude[::-1]), np.zeros(3))
    pilot.reset()
    while not trial.done:
        command = pilot.step(*trial.sense(), trial.dt)
        trial.choose(command.prey)
        rate = vehicle.advance(command, True, avoiding or not trial.watching)
        trial.move(quadrotor.position - origin, attitude(*quadrotor.attitude[::-1]), rate)
    reason, tilt = vehicle.setpoint.reason, vehicle.top_tilt
    vehicle.come_to_rest()
    return {
        "fence_crossed": vehicle.fence_room_m < 0,
        "fence_room_m": vehicle.fence_room_m,
        "top_speed_mps": vehicle.top_speed_mps,
        "top_tilt_deg": math.degrees(tilt),
        "guard_reason": reason,
    }


class Plant:
    """Stands in for the point body's `fly`, and sums up what only a quadrotor's trials have."""

    def __init__(self) -> None:
        self._results: list[dict[str, Any]] = []

    def fly(self, trial: Trial, pilot: "Pilot") -> Outcome:
        self._results.append(fly_trial(trial.config, trial, pilot))
        return trial.outcome

    def summary(self) -> dict[str, Any]:
        columns = {name: [result[name] for result in self._results] for name in self._results[0]}
        return {
            "fence_crossings": sum(columns["fence_crossed"]),
            "least_fence_room_m": min(columns["fence_room_m"]),
            "top_speed_mps": max(columns["top_speed_mps"]),
            "top_tilt_deg": max(columns["top_tilt_deg"]),
            "guard_endings": dict(Counter(r for r in columns["guard_reason"] if r != "none")),
        }
