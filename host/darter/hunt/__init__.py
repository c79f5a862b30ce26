"""Closed-loop trials: a pilot in the simulator, and their tally."""

from darter.hunt.loop import Pilot, fly, run_trials
from darter.hunt.score import Score, wilson_interval

__all__ = ["Pilot", "Score", "fly", "run_trials", "wilson_interval"]
