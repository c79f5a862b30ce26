"""Street worlds, in which a car keeps its lane and avoids collisions.

x runs along the street and y to the right of it. Positive steering turns right.
"""

from darter.sim.street.expert import expert
from darter.sim.street.fleet import FRAME_SHAPE, MAX_STEERING, Fleet
from darter.sim.street.scene import CRUISE, DECISIONS, INTERVAL, WORLDS

__all__ = [
    "CRUISE",
    "DECISIONS",
    "FRAME_SHAPE",
    "INTERVAL",
    "MAX_STEERING",
    "WORLDS",
    "Fleet",
    "expert",
]
