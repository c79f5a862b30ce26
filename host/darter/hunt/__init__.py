"""Closed-loop trials: a pilot in the simulator, and their tally."""

from darter.hunt.loop import Pilot, fly, run_trials
from darter.hunt.score import Score, wilson_interval
from darter.hunt.worlds import check_fit, world_for

__all__ = ["Pilot", "Score", "check_fit", "fly", "run_trials", "wilson_interval", "world_for"]
