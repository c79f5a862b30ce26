"""What must be true of a Crazyflie on the floor, and of its camera, before it may fly."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from darter import layout
from darter.config import Config
from darter.flight.crazyflie import Health, Pose, Spin, Vehicle
from darter.hil.sources.base import Sample, Source

LISTEN_S = 1.0
LEAST_VOLTS = 3.7
MOST_TILT_DEG = 10.0
MOST_SPIN = 0.1  # rad/s
MOST_HEIGHT_M = 0.15
MOST_WANDER_M = 0.05
MOST_VARIANCE_CHANGE = 0.001  # m²; it grows without end when there is no position system
LEAST_CONTRAST = 8  # grey levels


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


def _steady(name: str, times_s: Sequence[float], start_s: float, end_s: float) -> Check:
    stale_ms = layout.constant("DARTER_STALE_US") / 1e3
    gap_ms = 1e3 * float(np.max(np.diff([start_s, *times_s, end_s])))
    rate = f"{len(times_s) / (end_s - start_s):.0f} a second"
    detail = f"{rate}, with gaps of up to {gap_ms:.0f} ms (the guard allows {stale_ms:.0f})"
    return Check(name, gap_ms < stale_ms, detail)


def _place(config: Config, poses: Sequence[Pose]) -> Iterator[Check]:
    guard, (x, y, z), (roll, pitch, _) = config.guard, poses[-1].position, poses[-1].attitude
    offsets = np.abs(np.subtract((x, y), guard.centre_m))
    room = float(np.min(np.divide(guard.fence_m[:2], 2) - offsets))
    where = f"at x = {x:.2f} m, y = {y:.2f} m (y is to the right)"
    yield Check("inside the fence", room >= guard.margin_m, where)
    yield Check("on the floor", abs(z) <= MOST_HEIGHT_M, f"at a height of {-z:.2f} m")
    tilt = math.degrees(math.acos(math.cos(roll) * math.cos(pitch)))
    yield Check("level", tilt <= MOST_TILT_DEG, f"tilted by {tilt:.0f}°")


def _settled(poses: Sequence[Pose], healths: Sequence[Health]) -> Check:
    wander = float(np.max(np.ptp([pose.position for pose in poses], axis=0)))
    change = float(np.ptp([health.position_variance for health in healths]))
    ever_ran = healths[-1].position_variance > 0
    detail = f"it wandered by {wander:.3f} m, and its variance by {change:.4f} m²"
    passed = ever_ran and wander <= MOST_WANDER_M and change <= MOST_VARIANCE_CHANGE
    return Check("position settled", passed, detail if ever_ran else "the Kalman estimator is off")


def _vehicle(spins: Sequence[Spin], health: Health) -> Iterator[Check]:
    spin = float(np.max(np.abs([sample.rate for sample in spins])))
    yield Check("still", spin <= MOST_SPIN, f"turning at up to {spin:.2f} rad/s")
    yield Check("battery", health.volts >= LEAST_VOLTS, f"{health.volts:.2f} V")
    ready = health.can_be_armed or health.can_fly
    yield Check("supervisor", ready, "ready" if ready else "locked or tumbled: restart it")


def preflight(config: Config, vehicle: Vehicle, camera: Source) -> list[Check]:
    """Listens for a second, and sends the vehicle nothing."""
    start_s, frames, frame_times_s = time.perf_counter(), [b"\0"], []
    while (end_s := time.perf_counter()) < start_s + LISTEN_S:
        item = next(camera.items)
        if isinstance(item, Sample) and item.data != frames[-1]:
            frames.append(item.data)
            frame_times_s.append(time.perf_counter())
    poses = [pose for pose in vehicle.poses.copy() if pose.time_s > start_s]
    spins = [spin for spin in vehicle.spins.copy() if spin.time_s > start_s]
    healths = [health for health in vehicle.healths.copy() if health.time_s > start_s]
    contrast = max(frames[-1]) - min(frames[-1])
    checks = [
        _steady("frames", frame_times_s, start_s, end_s),
        Check("picture", contrast >= LEAST_CONTRAST, f"it spans {contrast} grey levels"),
        _steady("poses", [pose.time_s for pose in poses], start_s, end_s),
        _steady("gyro", [spin.time_s for spin in spins], start_s, end_s),
    ]
    if not (poses and spins and healths):
        return [*checks, Check("telemetry", False, "the vehicle is not reporting all of it")]
    return [
        *checks,
        *_place(config, poses),
        _settled(poses, healths),
        *_vehicle(spins, healths[-1]),
    ]
