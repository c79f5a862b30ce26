"""One flight: what the body senses, where it goes and how it ends."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from darter.config import Config
from darter.sim._body import Body
from darter.sim.geometry import Floats
from darter.sim.sensors import Frame, Rates, Sensors

TRUTH_COLUMNS = (
    *("hunter_x", "hunter_y", "hunter_z"),
    *("hunter_roll", "hunter_pitch", "hunter_yaw"),
    *("target_x", "target_y", "target_z"),
)


class Outcome(NamedTuple):
    success: bool  # caught, or in avoid mode passed clear
    caught: bool
    closest_m: float  # between centres
    duration_s: float
    turned: float  # rad between the first heading and the last

    @classmethod
    def of(cls, config: Config, closest_m: float, duration_s: float, turned: float) -> Self:
        absent = config.prey.kind == "none"
        caught = closest_m <= config.prey.catch_m and not absent
        clear = closest_m - config.prey.diameter_m / 2 > config.brain.clearance_m or absent
        success = clear if config.mode == "avoid" else caught
        return cls(success, caught, closest_m, float(duration_s), turned)


def make_body(config: Config) -> Body:
    body = config.body
    return Body(body.speed_mps, 1 / config.camera.fps, body.delay_s, body.lag_s, body.turn_limit)


class Trial:
    """Alternate `sense` with `advance` until `done`. There is one pass and no second try.

    `spheres` holds each frame's x, y, z, radius and grey level for every prey.
    """

    def __init__(
        self, config: Config, spheres: Floats, sensors: Sensors, dropped: frozenset[int]
    ) -> None:
        self.config, self.spheres = config, spheres
        self._sensors, self._dropped = sensors, dropped
        self._interval = 1 / config.camera.fps
        self._watch_steps = round(config.scene.watch_s * config.camera.fps)
        self.body = make_body(config)
        self._closest = np.full(spheres.shape[1], np.inf)
        self._catch_m = config.prey.catch_m
        self._rate: Rates = (0.0, 0.0, 0.0)
        self._choosing = spheres.shape[1] > 1 and config.mode == "intercept"
        self.target = 0
        self.step = 0
        self.dt = self._interval
        self.done = False

    @property
    def watching(self) -> bool:
        return self.step < self._watch_steps

    def sense(self) -> tuple[Frame, Rates | None]:
        """All that a controller may know: pixels, and the gyro's mean over the last `dt`."""
        frame = self._sensors.see(self.body.pose, self.spheres[self.step], self.step)
        return frame, self._sensors.feel(self._rate, self.step)

    def advance(self, yaw_rate: float, pitch_rate: float) -> None:
        """Flies to the next frame that is not dropped."""
        rates: list[Rates] = []
        while not rates or (self.step in self._dropped and not self.done):
            self.body.advance(yaw_rate, pitch_rate, self.watching)
            rates.append(self.body.rate)
            self._score()
        self.dt = len(rates) * self._interval
        self._rate = rates[0] if len(rates) == 1 else tuple(np.mean(rates, axis=0).tolist())

    def move(self, position: ArrayLike, rotation: ArrayLike, body_rate: ArrayLike) -> None:
        """Goes on one frame with a pose from another model of the body."""
        self.body.place(position, rotation, body_rate)
        self._rate = self.body.rate
        self._score()

    def _score(self) -> None:
        self.step += 1
        passed = self.body.approach(self.spheres, self.step, self._closest, 3 * self._catch_m)
        self.done = (
            bool(self._closest[self.target] <= self._catch_m)
            or bool(passed >> self.target & 1)
            or self.step == len(self.spheres) - 1
        )

    def images(self) -> Floats:
        """The true place of each prey in the frame, as x, y; NaN behind the camera."""
        camera, pose = self.config.camera, self.body.pose
        seen = (self.spheres[self.step, :, :3] - pose[3]) @ pose[:3]
        depth = np.where(seen[:, :1] > 0, seen[:, :1], np.nan)
        return np.asarray(camera.focal_px * seen[:, 1:] / depth + camera.centre_px)

    def choose(self, place: tuple[float, float] | None) -> None:
        """Told each frame where the pilot sees prey. In a hunt, the first that it picks counts."""
        if place and self._choosing:
            distances = np.linalg.norm(self.images() - place, axis=1)
            self.target = int(np.argmin(np.nan_to_num(distances, nan=np.inf)))
            self._choosing = False

    def truth(self) -> tuple[float, ...]:
        """The values of TRUTH_COLUMNS, for logs and reports only."""
        (xx, _, _), (yx, _, _), (zx, zy, zz), position = self.body.pose.tolist()
        angles = math.atan2(zy, zz), math.atan2(-zx, math.hypot(xx, yx)), math.atan2(yx, xx)
        return (*position, *angles, *self.spheres[self.step, self.target, :3].tolist())

    @property
    def outcome(self) -> Outcome:
        turned = math.acos(min(1.0, max(-1.0, self.body.pose[0, 0])))
        closest = float(self._closest[self.target])
        return Outcome.of(self.config, closest, self.step * self._interval, turned)
