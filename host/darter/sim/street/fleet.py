"""Several streets with a car in each, advanced together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from darter.sim.street._camera import HEIGHT, MAP_STEP, WIDTH, render
from darter.sim.street.scene import (
    CAR_HALF_LENGTH,
    CAR_HALF_WIDTH,
    CRUISE,
    DECISIONS,
    INTERVAL,
    LANE,
    LANE_WIDTH,
    LENGTH,
    START,
    Box,
    Floats,
    Kind,
    Obstacle,
    centre_line,
    make_scene,
)

FRAME_SHAPE = (HEIGHT, WIDTH)
WHEELBASE = 2.6  # m
MAX_STEERING = 0.5  # rad
SLEW = 4.0  # rad/s
BRAKING, ACCELERATION = 6.0, 3.0  # m/s²
ROAD_LIMIT = LANE_WIDTH - 0.3  # m, for the middle of the car
MIN_DISTANCE = 115.0  # m in a whole drive, so that standing still does not count
OUTCOMES = ("completed", "parked_car", "oncoming_car", "slow_car", "crosser", "off_road", "stalled")

_NO_BOX = Box(-1e3, 0, 0, 0, 0, 0, 0)


class Fleet:
    """Street i depends only on the world and on seeds[i]. A car stops where it first fails."""

    def __init__(self, world: str, seeds: Sequence[Sequence[int]]) -> None:
        scenes = [make_scene(world, np.random.default_rng(seed)) for seed in seeds]
        self.world = world
        self.bends = np.array([scene.bends for scene in scenes])
        most = max(len(scene.scenery) for scene in scenes)
        self.scenery = np.array([s.scenery + [_NO_BOX] * (most - len(s.scenery)) for s in scenes])
        most = max(len(scene.obstacles) for scene in scenes) + 1
        nothing = Obstacle(Kind.NOTHING, _NO_BOX)
        rows = [s.obstacles + [nothing] * (most - len(s.obstacles)) for s in scenes]
        self.kinds = np.array([[each.kind for each in row] for row in rows])
        self.obstacles = np.array([[each.box for each in row] for row in rows])
        self._velocities = np.array([[each.velocity for each in row] for row in rows])
        self._releases = np.array([[each.release for each in row] for row in rows])
        centre, heading = centre_line(self.bends[:, None], np.arange(0, LENGTH, MAP_STEP))
        self._map = np.stack([centre, np.cos(heading), np.sin(heading)], -1).astype(np.float32)

        errors = np.array([scene.start_error for scene in scenes])
        self.x = np.full(len(scenes), START)
        self.lateral = LANE + errors[:, 0]
        self.y = self.y_at(self.x, self.lateral)
        self.heading = centre_line(self.bends, self.x)[1] + errors[:, 1]
        self.steering = np.zeros(len(scenes))
        self.speed = np.full(len(scenes), CRUISE)
        self.decisions = np.zeros(len(scenes), np.int64)
        self.driving = np.ones(len(scenes), np.bool_)
        self._outcomes = np.zeros(len(scenes), np.int64)

    @property
    def outcomes(self) -> list[str]:
        """How each drive ended, once none is still driving."""
        return [OUTCOMES[outcome] for outcome in self._outcomes]

    @property
    def gaps(self) -> Floats:
        """How far ahead of its car each obstacle is, centre to centre."""
        return np.asarray(self.obstacles[..., 0] - self.x[:, None])

    @property
    def released(self) -> NDArray[np.bool_]:
        return self.x[:, None] > self._releases

    def y_at(self, x: Floats, lateral: Floats) -> Floats:
        centre, heading = centre_line(self.bends, x)
        return centre + lateral / np.cos(heading)

    def frames(self) -> NDArray[np.uint8]:
        """What each camera sees. The frames of cars that have stopped are black."""
        poses = np.stack([self.x, self.y, self.heading], -1)
        return render(poses, self._map, self.scenery, self.obstacles, self.driving.view(np.uint8))

    def advance(self, commands: Floats) -> None:
        """Takes a row a car: steering in rad, then speed in m/s, which only `crossers` obeys."""
        interval = np.where(self.driving, INTERVAL, 0.0)
        wanted = commands[:, 0].clip(-MAX_STEERING, MAX_STEERING)
        self.steering += (wanted - self.steering).clip(-SLEW * interval, SLEW * interval)
        if self.world == "crossers":
            change = commands[:, 1].clip(0, CRUISE) - self.speed
            self.speed += change.clip(-BRAKING * interval, ACCELERATION * interval)
        travel = self.speed * interval
        self.heading += travel * np.tan(self.steering) / WHEELBASE
        self.x += travel * np.cos(self.heading)
        self.y += travel * np.sin(self.heading)
        centre, heading = centre_line(self.bends, self.x)
        self.lateral = (self.y - centre) * np.cos(heading)
        self.decisions += self.driving
        self._move_obstacles(interval)
        self._judge()

    def _move_obstacles(self, interval: Floats) -> None:
        moving = self.released * interval[:, None]
        self.obstacles[..., :2] += self._velocities * moving[..., None]
        self.obstacles[..., 1].clip(-5.0, out=self.obstacles[..., 1])  # crossers stop at the kerb
        # The slow car, which is listed first, gives parked cars room too.
        apart = abs(self.obstacles[..., 0] - self.obstacles[:, :1, 0])
        nearest = np.where(self.kinds == Kind.PARKED, apart, np.inf).min(1)
        self.obstacles[:, 0, 1] = np.interp(nearest, (5, 10), (0.3, LANE))

    def _judge(self) -> None:
        aside = abs(self.obstacles[..., 1] - self.lateral[:, None])
        touching = abs(self.gaps) < self.obstacles[..., 2] + CAR_HALF_LENGTH
        touching &= aside < self.obstacles[..., 3] + CAR_HALF_WIDTH
        outcomes = (self.kinds * touching).max(1)
        finished = self.decisions == DECISIONS
        outcomes[finished & (self.x < START + MIN_DISTANCE)] = OUTCOMES.index("stalled")
        outcomes[~(abs(self.lateral) <= ROAD_LIMIT)] = OUTCOMES.index("off_road")
        self._outcomes = outcomes
        self.driving = (outcomes == 0) & ~finished
