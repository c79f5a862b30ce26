"""Rates of success, with their uncertainty."""

from collections.abc import Sequence
from math import sqrt
from statistics import median
from typing import NamedTuple, Self

from darter.sim import Outcome

_Z = 1.96  # 95%
TURNED = 0.02  # rad; about a degree


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a rate."""
    middle = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return max(0.0, middle - half), min(1.0, middle + half)


class Score(NamedTuple):
    trials: int
    capture_rate: float  # in avoid mode, of collisions
    success_rate: float  # caught, or in avoid mode passed clear
    interval: tuple[float, float]  # 95%, of success_rate
    turn_rate: float  # the share of trials that left their first heading
    median_closest_m: float
    median_duration_s: float

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        trials, successes = len(outcomes), sum(outcome.success for outcome in outcomes)
        return cls(
            trials,
            sum(outcome.caught for outcome in outcomes) / trials,
            successes / trials,
            wilson_interval(successes, trials),
            sum(outcome.turned > TURNED for outcome in outcomes) / trials,
            median(outcome.closest_m for outcome in outcomes),
            median(outcome.duration_s for outcome in outcomes),
        )
