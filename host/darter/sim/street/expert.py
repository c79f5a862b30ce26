"""The teacher: pure pursuit on the simulator's true state. It only labels frames."""

import numpy as np

from darter.sim.street.fleet import MAX_STEERING, WHEELBASE, Fleet
from darter.sim.street.scene import CRUISE, LANE, Floats, Kind

LOOK_AHEAD = 11.0  # m

# By kind: the gaps (m) between which the aim point moves back, stays out and moves out; and how far
# left it goes. Ramps rather than steps, since a camera of 64 pixels cannot tell 16 m from 15.
_SWERVES = {
    Kind.PARKED: ((-1, 3, 18, 24), 2.15),
    Kind.SLOW: ((-3, 1, 13, 19), 2 * LANE),
}
_STOPPING_GAP = 7.0  # m
_SPEED_PER_GAP = 0.6  # 1/s


def expert(fleet: Fleet) -> Floats:
    """A row a car: steering in rad and speed in m/s."""
    gaps = fleet.gaps
    shifts = [
        (np.interp(gaps, ramps, (0, shift, shift, 0)) * (fleet.kinds == kind)).max(1)
        for kind, (ramps, shift) in _SWERVES.items()
    ]
    aside = fleet.y_at(fleet.x + LOOK_AHEAD, LANE - np.maximum(*shifts)) - fleet.y
    bearing = np.arctan2(aside, LOOK_AHEAD) - fleet.heading
    steering = np.arctan2(2 * WHEELBASE * np.sin(bearing), np.hypot(aside, LOOK_AHEAD))

    crossing = (fleet.kinds == Kind.CROSSER) & fleet.released & (fleet.obstacles[..., 1] > -0.3)
    room = np.where(crossing & (gaps > 0), gaps - _STOPPING_GAP, np.inf).min(1)
    speed = (room * _SPEED_PER_GAP).clip(0, CRUISE)
    return np.stack([steering.clip(-MAX_STEERING, MAX_STEERING), speed], -1)
