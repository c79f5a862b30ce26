"""What stands and moves in one street. Places are x and `lateral`, metres right of the centre."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from darter.errors import unknown

Floats = NDArray[np.float64]

WORLDS = ("empty", "traffic", "crossers")
INTERVAL = 0.05  # s between decisions
DECISIONS = 500
CRUISE = 8.0  # m/s, of the driver and of oncoming cars
SLOW = 3.0  # m/s, of the car to overtake
START = 5.0  # m
LENGTH = 340.0  # m: a whole drive, and the view from its end
LANE_WIDTH = 3.5
LANE = LANE_WIDTH / 2  # the middle of the driver's lane
CAR_HALF_LENGTH, CAR_HALF_WIDTH = 2.1, 0.9


class Kind(IntEnum):
    NOTHING = 0
    PARKED = 1
    ONCOMING = 2
    SLOW = 3
    CROSSER = 4


class Box(NamedTuple):
    """An upright box that lies along the road. The camera reads these fields in this order."""

    x: float
    lateral: float
    half_length: float
    half_width: float
    bottom: float
    top: float
    albedo: float


class Obstacle(NamedTuple):
    """Something to avoid. It sets off when the driver passes `release`."""

    kind: Kind
    box: Box
    velocity: tuple[float, float] = (0.0, 0.0)
    release: float = 0.0


@dataclass(frozen=True)
class Scene:
    bends: Floats  # rows: amplitude, rad/m and phase of the centre line's three sinusoids
    scenery: list[Box]
    obstacles: list[Obstacle]
    start_error: Floats  # m from the lane's middle, rad from its direction


def centre_line(bends: Floats, x: Floats) -> tuple[Floats, Floats]:
    """The centre line's y and heading at x. Leading axes of `bends` broadcast against x."""
    amplitude, frequency, phase = (bends[..., row, :] for row in range(3))
    angle = frequency * x[..., None] + phase
    slope = (amplitude * frequency * np.cos(angle)).sum(-1)
    return (amplitude * np.sin(angle)).sum(-1), np.arctan(slope)


def make_scene(world: str, rng: np.random.Generator) -> Scene:
    if world not in WORLDS:
        raise unknown("world", world, WORLDS)
    bends = rng.uniform([[1.5], [0.018], [0.0]], [[4.5], [0.048], [2 * np.pi]], (3, 3))
    scenery = [box for side in (-1, 1) for box in _roadside(side, rng)]
    start_error = rng.uniform(-1, 1, 2) * (0.6, 0.05)
    obstacles = [] if world == "empty" else _obstacles(world == "crossers", rng)
    return Scene(bends, scenery, obstacles, start_error)


def _roadside(side: int, rng: np.random.Generator) -> Iterator[Box]:
    for post in range(20, int(LENGTH), 25):
        yield Box(post, 5.0 * side, 0.12, 0.12, 0.0, 5.0, 0.55)
    x = 10.0
    while x < LENGTH:
        length, depth, height, albedo, gap = rng.uniform((8, 6, 4, 0.35, 0), (20, 14, 18, 0.8, 6))
        if rng.random() < 0.85:
            lateral = side * (6 + depth / 2)
            yield Box(x + length / 2, lateral, length / 2, depth / 2, 0.0, height, albedo)
        x += length + gap


def _car(x: float, lateral: float, albedo: float) -> Box:
    return Box(x, lateral, CAR_HALF_LENGTH, CAR_HALF_WIDTH, 0.0, 1.5, albedo)


def _obstacles(crossers: bool, rng: np.random.Generator) -> list[Obstacle]:
    """Traffic that a driver at cruising speed can get through without waiting for a gap."""
    overtake = START + CRUISE * (rng.uniform(5, 7) if crossers else rng.uniform(6, 11))
    parked = np.arange(45, LENGTH, rng.uniform(38, 52)) + rng.uniform(-6, 6)
    parked = parked[abs(parked - overtake) > 30]
    crossings = overtake + np.cumsum(rng.uniform(40, 50, 2 if crossers else 0))
    if crossers:
        # Braking shifts where oncoming cars are met, so the lane stays wide until it is over.
        parked = parked[(parked < overtake) | (parked > crossings[-1] + 25)]
    slow_start = overtake - SLOW * (overtake - START) / CRUISE
    return [
        Obstacle(Kind.SLOW, _car(slow_start, LANE, 0.95), (SLOW, 0.0)),
        *(Obstacle(Kind.PARKED, _car(x, rng.uniform(2.4, 2.9), 0.9)) for x in parked),
        *_oncoming(overtake, parked, rng),
        *(_crosser(x, rng) for x in crossings),
    ]


def _oncoming(overtake: float, parked: Floats, rng: np.random.Generator) -> Iterator[Obstacle]:
    meeting = START + rng.uniform(8, 20)
    while meeting < START + CRUISE * INTERVAL * DECISIONS + 8:
        if -44 < meeting - overtake < 28 or np.any(abs(parked - meeting) < 14):
            meeting += 3.2
        else:
            yield Obstacle(Kind.ONCOMING, _car(2 * meeting - START, -LANE, 0.15), (-CRUISE, 0.0))
            meeting += rng.uniform(14.4, 28)


def _crosser(x: float, rng: np.random.Generator) -> Obstacle:
    """A cart that leaves the kerb so as to be mid-lane when a car that does not brake arrives."""
    kerb, warning = 4.5, rng.uniform(20, 26)
    speed = (kerb - LANE) * CRUISE / warning
    cart = Box(x, kerb, 0.5, 0.6, 0.0, 1.7, 0.05)
    return Obstacle(Kind.CROSSER, cart, (0.0, -speed), x - warning)
