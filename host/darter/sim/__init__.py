"""The simulator. World axes: x along the hunter's first heading, y to its right, z down."""

from darter.sim.trial import TRUTH_COLUMNS, Outcome, Trial
from darter.sim.world import World

__all__ = ["TRUTH_COLUMNS", "Outcome", "Trial", "World"]
